import pytest

from carrycheck import audit
from carrycheck.report import render

SERVE = 'package main\n\nimport "flag"\n\nfunc main() {\n\tfs := flag.NewFlagSet("a", 0)\n@}\n'
POD = "kind: Deployment\nmetadata: {name: a}\nspec:\n  containers:\n  - {name: app, ports: [{containerPort: 80}]}\n@"
# The file with `@` where members go, a member with its name and key left open, the key, and how it is told.
SETS = {
    "a.h": ("typedef enum {\n\tA = 1,\n\tB = 2, /* = 3 */\n@} kind;\n", "\t{name} = 0x{key},\n", "value 3 in kind"),
    "b.h": ("#define MSG_A 1\n#define MSG_B 2\n@", "#define MSG_{name} {key}\n", "value 3 in MSG_*"),
    "A.java": ('enum A {\n  A(1, "a"),\n@  B(2, "b");\n  A(int n) {}\n}\n', '  {name}({key}, "x"),\n', "value 3 in A"),
    "a.ts": ("export const enum A {\n  A = 1,\n@}\n", "  {name} = {key},\n", "value 3 in A"),
    "a.py": ("class A(enum.IntEnum):\n    A = 1  # One.\n@", "    {name} = {key}\n", "value 3 in A"),
    "a.go": ("package a\n\nconst (\n\tA Kind = 1\n@)\n", "\t{name} Kind = {key} // A.\n", "value 3 in Kind"),
    "a.proto": (
        "message A {\n  message B { int32 b = 3; }\n  oneof o {\n@  }\n}\n",
        "    string {name} = {key} [deprecated = true];\n",
        "number 3 in A",
    ),
    "flag.go": (SERVE, '\tflag.IntVar(&o.{name}, "n{key}", 0, "")\n', "flag --n3"),
    "set.go": (SERVE, '\tfs.BoolP("{name}", "{key}", false, "")\n', "flag -3"),
    "cli.py": ("def main():\n    p = Parser()\n@", '    p.add_argument("--n{key}", help="{name}")\n', "flag --n3"),
    "metric.go": (
        "package a\n\n@",
        'var {name} = promauto.NewCounter(prometheus.CounterOpts{{\n\tNamespace: "a",\n\tName: "n{key}",\n}})\n',
        "metric n3",
    ),
    "route.go": (SERVE, '\tmux.HandleFunc("GET /{key}", {name})\n', "route GET /3"),
    "route.py": ("app = App()\n@", '@app.post("/{key}")\ndef {name}(): ...\n', "route POST /3"),
    "route.ts": ("const app = express();\n@", "app.get('/{key}', {name});\n", "route GET /3"),
    "pod.yaml": (POD, "  - {{name: {name}, ports: [{{containerPort: {key}}}]}}\n", "port 3/TCP in Deployment a"),
}


def both_add(fork, path, around, ours, theirs, merged=None):
    old, base, upstream, head = ({path: around.replace("@", x)} for x in ("", ours, theirs, merged or theirs + ours))
    return fork.sync(old, base, upstream, head).verify("references").findings


@pytest.mark.parametrize("path", SETS)
def test_one_key_taken_by_both(fork, path):
    around, member, told = SETS[path]
    ours, theirs = (member.format(name=name, key=3) for name in ("Ours", "Theirs"))
    [finding] = both_add(fork, path, around, ours, theirs)
    assert (finding.severity, finding.rule, finding.path) == ("error", "claimed-by-both", path)
    assert f"both take the {told}," in finding.message
    assert "Ours" in "".join(fork.files[fork.revisions["head"]][path].split("\n")[finding.line - 1 :][:2])
    assert [each.subject for each in finding.commits] == ["Add the carry", "Release 1.1"]

    plan = audit.plan(fork.path, upstream="v1.1.0", base="main", old_upstream="v1.0.0")
    [warning] = (each for each in plan.findings if each.rule == "plan-claimed-by-both")
    assert (warning.check, warning.severity, warning.message) == ("plan", "warning", finding.message)
    assert "Identifiers that both sides claim" in render(plan, "terminal")

    for merged in (theirs + member.format(name="Ours", key=4), theirs):
        assert not both_add(fork, path, around, ours, theirs, merged)


@pytest.mark.parametrize(
    ("path", "around", "ours", "theirs"),
    [
        ("a.h", "#define MAX_A 64\n#define MAX_B 4096\n@", "#define MAX_C 8\n", "#define MAX_D 8\n"),
        ("A.java", "enum A {\n  A(1),\n  B(1),\n@}\n", "  C(2),\n", "  D(2),\n"),
        ("a.go", "package a\n\nconst (\n@)\n", "\tA time.Duration = 3\n", "\tB time.Duration = 3\n"),
        ("a.proto", "enum A {\n  option allow_alias = true;\n@}\n", "  B = 1;\n", "  C = 1;\n"),
        ("a.ts", "const schema = {\n  enum: [\n@  ],\n  a: { b: 1 },\n};\n", "'a',\n", "'b',\n"),
        ("a.go", SERVE, '\tfs.Bool("a", false, "")\n', '\tflag.Bool("a", false, "")\n'),
        ("a.go", SERVE, '\tr.Get("/a", get)\n', '\tr.Post("/a", post)\n'),
        ("a.go", SERVE, '\tif a {\n\t\tr.Get("/a", a)\n\t}\n', '\tif b {\n\t\tr.Get("/a", b)\n\t}\n'),
        ("a.go", SERVE, '\t// flag.Bool("a", false, "")\n', '\tflag.Bool("a", true, "")\n'),
        ("a.yaml", POD, "  - ports: [{containerPort: 53}]\n", "  - ports: [{containerPort: 53, protocol: UDP}]\n"),
    ],
)
def test_keys_that_are_equal_by_chance(fork, path, around, ours, theirs):
    assert not both_add(fork, path, around, ours, theirs)


def test_a_number_that_upstream_reserved(fork):
    [finding] = both_add(fork, "a.proto", "message A {\n@}\n", "  int32 a = 7;\n", "  reserved 5 to 9;\n")
    assert (finding.symbol, finding.severity) == ("a", "error")


def test_the_two_may_be_in_two_files_of_a_package(fork):
    ours, theirs = ({f"a/{name}.go": f"package a\n\nconst {name} Kind = 3\n"} for name in ("Ours", "Theirs"))
    elsewhere = {"b/b.go": "package b\n\nconst Other Kind = 3\n"}
    [finding] = fork.sync({"README": "a"}, ours, theirs | elsewhere, ours).verify("references").findings
    assert (finding.path, finding.line, finding.places[0].path) == ("a/Ours.go", 3, "a/Theirs.go")


@pytest.mark.parametrize(
    ("path", "around", "member"),
    [
        ("a.go", "package a\n\nconst (\n\t_ Kind = iota\n\t// The first.\n\tA\n\n@)\n", "\t{}\n"),
        ("a.h", "enum kind {\n\tA = 1,\n@};\n", "\t{},\n"),
    ],
)
def test_a_value_that_the_merge_shifted(fork, path, around, member):
    ours, theirs = member.format("Ours"), member.format("Theirs")
    [finding] = both_add(fork, path, around, ours, theirs)
    assert (finding.severity, finding.rule) == ("warning", "value-shifted")
    assert finding.message == "The merge moved the fork's Ours from 2 to 3. 2 is now Theirs."
    assert not both_add(fork, path, around, ours, theirs, ours + theirs)


@pytest.mark.parametrize(
    "names",
    [
        ["db/migrations/000{}_{}.up.sql", "db/migrations/000{}_{}.down.sql"],
        ["sql/V1_{}__{}.sql"],
        ["migrations/0{}_{}/up.sql", "migrations/0{}_{}/down.sql"],
    ],
)
def test_a_migrations_number(fork, names):
    def migration(number, name):
        return {each.format(number, name): f"-- {name}\n" for each in names}

    sides = migration(1, "start"), migration(2, "ours"), migration(2, "theirs")
    [finding] = fork.sync(*sides, sides[1]).verify("references").findings
    assert (finding.severity, finding.path) == ("error", names[0].format(2, "ours"))
    assert "ours" in finding.message and "theirs" in finding.message and len(finding.commits) == 2
    assert not fork.sync(*sides, migration(3, "ours")).verify("references").findings


@pytest.mark.parametrize(
    "text", ["class Migration:\n    dependencies = [{1}]\n", "revision = '{0}'\ndown_revision = ({1})\n"]
)
def test_migrations_that_name_their_parents(fork, text):
    def migration(name, *parents):
        return {f"app/migrations/{name}.py": text.format(name, ", ".join(map(repr, parents)))}

    sides = migration("0001_a"), migration("0002_ours", "0001_a"), migration("0002_theirs", "0001_a")
    [finding] = fork.sync(*sides, sides[1]).verify("references").findings
    assert (finding.severity, finding.symbol) == ("error", "0002_ours")
    joined = sides[1] | migration("0003_merge", "0002_ours", "0002_theirs")
    assert not fork.sync(*sides, joined).verify("references").findings


@pytest.mark.parametrize("path", ["a.c", "A.java"])
@pytest.mark.parametrize(
    ("end", "is_error"),
    [("", True), ("\t\tbreak;\n", False), ("\t\t/* fall through */\n", False), ("\t\treturn f(\n\t\t\t1);\n", False)],
)
def test_two_cases_with_one_break(fork, path, end, is_error):
    around = "void f() {\n\tswitch (a) {\n\tcase A:\n\t\ta();\n\tcase B:\n\t\tb();\n\t\tbreak;\n@\t}\n}\n"
    ours, theirs = "\tcase OURS:\n\t\tours();\n", "\tcase THEIRS:\n\t\ttheirs();\n\t\tbreak;\n"
    found = both_add(fork, path, around, f"{ours}\t\tbreak;\n", theirs, ours + end + theirs)
    assert [(each.severity, each.symbol, each.line) for each in found] == [("error", "case OURS", 8)] * is_error
