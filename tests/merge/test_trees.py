"""Merges of whole repositories. The Go that comes out is built by the real compiler."""

import os
import subprocess

import pytest

from carrycheck import audit
from carrycheck.git.repository import Repository
from carrycheck.matching.trees import Trees
from carrycheck.merge.trees import Merge
from tests.support import Mode

MODULE = {"go.mod": "module example.com/app\n\ngo 1.21\n"}
FETCH = "\nfunc Fetch(url string) string {\n\tbody := get(url)\n\tnote(body)\n\tnote(url)\n\treturn body\n}\n"
HELPERS = "\nfunc get(url string) string { return url }\n\nfunc note(string) {}\n"
TRIMMED = FETCH.replace("\tnote(url)\n", "\tbody = strings.TrimSpace(body)\n\tnote(url)\n")
CUT = "\nfunc Fetch(url string) string {\n\treturn load(url)\n}\n"
STRINGS = '\nimport "strings"\n'


def builds(folder):
    env = os.environ | {"GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false", "GOPROXY": "off", "CGO_ENABLED": "0"}
    done = subprocess.run(["go", "vet", "./..."], cwd=folder, env=env, capture_output=True, text=True)
    layout = subprocess.run(["gofmt", "-l", "."], cwd=folder, capture_output=True, text=True)
    assert (done.stderr, layout.stdout) == ("", "")


def synced(fork, old, base, upstream):
    """The status of each file that is told of, and the files afterwards."""
    fork.sync(old, base, upstream).git("checkout", "--quiet", "--force", "main")
    done = audit.sync(audit.Scope(fork.path, {"upstream": "v1.1.0", "old_upstream": "v1.0.0"}))
    return {each.path: each.status for each in done.files}, lambda path: (fork.path / path).read_text()


def package(text, name="app"):
    return f"package {name}\n{text}"


def test_a_carry_follows_its_function_into_another_file(fork):
    old = MODULE | {"a.go": package(FETCH + HELPERS)}
    upstream = {"a.go": package(HELPERS), "b.go": package(FETCH.replace("body", "reply"))}
    told, read = synced(fork, old, {"a.go": package(STRINGS + TRIMMED + HELPERS)}, upstream)
    assert told == {"a.go": "resolved", "b.go": "resolved"}
    assert read("b.go") == package(STRINGS + TRIMMED.replace("body", "reply"))
    builds(fork.path)


def test_upstreams_change_follows_a_function_that_the_fork_moved(fork):
    old, base = MODULE | {"a.go": package(FETCH + HELPERS)}, {"a.go": package(HELPERS), "b.go": package(FETCH)}
    _, read = synced(fork, old, base, {"a.go": package(STRINGS + TRIMMED + HELPERS)})
    assert read("b.go") == package(STRINGS + TRIMMED)
    builds(fork.path)


USER = '\nimport "example.com/app/{0}"\n\nvar {1} = {2}("a")\n'
LIBRARY = MODULE | {"web/a.go": package(FETCH + HELPERS, "web")}
# The fork's files, upstream's, and a file with a text that it must then have.
FOLLOWED = {
    "a function that upstream renamed": (
        {"own.go": package(USER.format("web", "own", "web.Fetch"))},
        {"web/a.go": package(FETCH.replace("Fetch", "Load") + HELPERS, "web")},
        ("own.go", "web.Load("),
    ),
    "a function that the fork renamed": (
        {"web/a.go": package(FETCH.replace("Fetch", "Load") + HELPERS, "web")},
        {"new.go": package(USER.format("web", "theirs", "web.Fetch"))},
        ("new.go", "web.Load("),
    ),
    "a package that upstream moved": (
        {"own.go": package(USER.format("web", "own", "web.Fetch"))},
        {"web/a.go": None, "pkg/web/a.go": LIBRARY["web/a.go"]},
        ("own.go", '"example.com/app/pkg/web"'),
    ),
    "a function that upstream moved to another package": (
        {"own.go": package(USER.format("web", "own", "web.Fetch"))},
        {"web/a.go": package(HELPERS, "web"), "client/b.go": package(FETCH + HELPERS, "client")},
        ("own.go", "client.Fetch("),
    ),
    "a function that upstream renamed, under the fork's alias": (
        {"own.go": package(USER.format("web", "own", "w.Fetch").replace("import", "import w"))},
        {"web/a.go": package(FETCH.replace("Fetch", "Load") + HELPERS, "web")},
        ("own.go", "w.Load("),
    ),
    "a package that upstream moved, under the fork's alias": (
        {"own.go": package(USER.format("web", "web", "w.Fetch").replace("import", "import w"))},
        {"web/a.go": None, "pkg/web/a.go": LIBRARY["web/a.go"]},
        ("own.go", 'import w "example.com/app/pkg/web"\n\nvar web = w.Fetch('),
    ),
    "a folder that the fork moved, with upstream's new file": (
        {"web/a.go": None, "pkg/web/a.go": LIBRARY["web/a.go"]},
        {"web/new.go": package('\nvar theirs = Fetch("a")\n', "web")},
        ("pkg/web/new.go", "var theirs = Fetch("),
    ),
    "the fork's module path": (
        {"go.mod": MODULE["go.mod"].replace("example.com", "fork.example")},
        {"new.go": package(USER.format("web", "theirs", "web.Fetch"))},
        ("new.go", '"fork.example/app/web"'),
    ),
    "the fork's module path, for a package that upstream added": (
        {"go.mod": MODULE["go.mod"].replace("example.com", "fork.example")},
        {"new.go": package(USER.format("dial", "theirs", "dial.Fetch")), "dial/a.go": package(FETCH + HELPERS, "dial")},
        ("new.go", '"fork.example/app/dial"'),
    ),
    "a local that upstream renamed": (
        {"web/a.go": package(STRINGS + TRIMMED + HELPERS, "web")},
        {"web/a.go": package(FETCH.replace("body", "reply") + HELPERS, "web")},
        ("web/a.go", "reply = strings.TrimSpace(reply)"),
    ),
    "a function that upstream took, into another file": (
        {"web/own.go": package("\nfunc Limit() int { return 1 }\n\nvar own = Limit()\n", "web")},
        {"web/b.go": package("\nfunc Limit() int { return 1 }\n", "web")},
        ("web/own.go", "package web\n\nvar own"),
    ),
    "statements that upstream cut out": (
        {"web/a.go": package(STRINGS + TRIMMED + HELPERS, "web")},
        {"web/a.go": package(CUT + HELPERS + FETCH.replace("Fetch", "load"), "web")},
        ("web/a.go", TRIMMED.replace("Fetch", "load")),
    ),
}


@pytest.mark.parametrize(("base", "upstream", "expected"), FOLLOWED.values(), ids=FOLLOWED)
def test_it_follows(fork, base, upstream, expected):
    told, read = synced(fork, LIBRARY, base, upstream)
    assert told[expected[0]] == "resolved" and expected[1] in read(expected[0])
    builds(fork.path)


def test_a_rename_leaves_a_package_of_the_same_name_alone(fork):
    old = LIBRARY | {"api/web/a.go": package(FETCH + HELPERS, "web")}
    own = package(USER.format("api/web", "own", "web.Fetch"))
    _, read = synced(fork, old, {"own.go": own}, {"web/a.go": LIBRARY["web/a.go"].replace("Fetch", "Load")})
    assert read("own.go") == own
    builds(fork.path)


def test_an_outside_test_goes_on_naming_its_package(fork):
    name = package("\nfunc Name(url string) string { return url }\n", "web")
    test = package(USER.format("web", "theirs", "web.Name") + '\nvar more = web.Fetch("b")\n', "web_test")
    base = {"web/a.go": package(HELPERS, "web"), "client/b.go": package(FETCH + HELPERS, "client")}
    _, read = synced(fork, LIBRARY | {"web/b.go": name}, base, {"web/a_test.go": test})
    assert 'web.Name("a")\n\nvar more = client.Fetch(' in read("web/a_test.go")
    builds(fork.path)


@pytest.mark.parametrize(("kind", "value"), [("bool", "nil"), ("Disk", "store"), ("[]int", "Disk{}")])
def test_a_merged_call_with_a_value_of_another_kind_is_a_conflict(fork, kind, value):
    takers = f"\nfunc open(any) int {{ return 1 }}\n\nfunc load(x {kind}) int {{ return 2 }}\n"
    types = package("\ntype Store interface{}\n\ntype Disk struct{}\n\nvar store Store\n" + takers)
    calls = ({"b.go": package(f"\nvar n = {each}\n")} for each in ("open(x)", f"open({value})", "load(x)"))
    told, _ = synced(fork, MODULE | {"a.go": types} | next(calls), *calls)
    assert told == {"b.go": "conflict"}


def test_a_merged_call_that_fits_no_function_is_a_conflict(fork):
    """The fork calls another function, and upstream gives the old one more."""
    user, own = package('\nvar page = Fetch("a")\n'), package("\nfunc Cached(url string) string { return url }\n")
    old = MODULE | {"a.go": package(FETCH + HELPERS), "b.go": user}
    base = {"b.go": user.replace("Fetch", "Cached"), "own.go": own}
    upstream = {
        "a.go": old["a.go"].replace("Fetch(url string", "Fetch(url string, n int"),
        "b.go": user[:-2] + ", 3)\n",
    }
    told, read = synced(fork, old, base, upstream)
    assert told == {"b.go": "conflict"} and '<<<<<<< fork\nvar page = Cached("a")\n' in read("b.go")


def test_a_closing_bracket_on_its_own_line_keeps_its_comma(fork):
    call = package("\nvar least = min({})\n")
    texts = ("1, 2", "0, 1,\n\t2+7,\n", "0, 1, 2")
    told, read = synced(fork, MODULE | {"a.go": call.format(texts[0])}, *({"a.go": call.format(x)} for x in texts[1:]))
    assert told == {"a.go": "resolved"} and "2+7,\n)" in read("a.go")
    builds(fork.path)


@pytest.mark.parametrize("path", ["a_test.go", "b_test.go"])
def test_two_tests_of_one_name_both_survive(fork, path):
    test = package('\nimport "testing"\n\nfunc TestAuth(t *testing.T) {{\n\t{}\n}}\n')
    ours, theirs = 't.Log("ours", 1, 2)', 'if t.Failed() {\n\t\tt.Skip("theirs")\n\t}'
    _, read = synced(fork, MODULE, {"a_test.go": test.format(ours)}, {path: test.format(theirs)})
    assert f"TestAuthFork(t *testing.T) {{\n\t{ours}" in read("a_test.go") and theirs in read(path)
    builds(fork.path)


def test_a_patch_that_upstream_put_elsewhere_stands_once(fork):
    patch, old = '\tif url == "" {\n\t\treturn get("default")\n\t}\n', FETCH + HELPERS
    ours, theirs = old.replace("\tbody :=", patch + "\tbody :="), old.replace("\treturn body", patch + "\treturn body")
    told, read = synced(fork, *({"a.go": package(each)} for each in (old, ours, theirs)))
    assert (told, read("a.go")) == ({"a.go": "resolved"}, package(theirs))


def test_what_would_not_build_is_a_conflict(fork):
    old = package("\nfunc f() {\n\tn := size()\n\tuse(n)\n\tlast()\n}\n")
    ours, theirs = old.replace("\tlast()", "\taudit(n)\n\tlast()"), old.replace("\tn := size()\n\tuse(n)\n", "")
    told, read = synced(fork, *({"a.go": each} for each in (old, ours, theirs)))
    assert told == {"a.go": "conflict"} and "audit(n)" in read("a.go")


@pytest.mark.parametrize(
    "tops",
    [
        [f"{each}package app\n" for each in ("", "//go:build !fips\n\n", "//go:build linux\n\n")],
        [f'package app\n\nimport "example.com/{each}"\n' for each in ("tls", "own/tls", "tls/v2")],
    ],
)
def test_two_build_constraints_or_two_imports_of_one_name_are_a_conflict(fork, tops):
    told, _ = synced(fork, *({"a.go": f"{top}\nvar A = tls.Dial()\n"} for top in tops))
    assert told == {"a.go": "conflict"}


def test_a_new_local_in_an_old_ones_position_is_no_rename(fork):
    old = package("\nfunc f() {\n\ttx, err := get()\n\tnote(err)\n\tone()\n\ttwo(tx)\n}\n")
    ours = old.replace("\ttwo(", "\taudit(tx)\n\ttwo(")
    theirs = old.replace("tx, err", "found, _, err").replace("two(tx)", "two(found)")
    told, read = synced(fork, *({"a.go": each} for each in (old, ours, theirs)))
    assert told == {"a.go": "conflict"} and "audit(tx)" in read("a.go")


def test_a_new_call_that_does_not_fit_the_forks_function_is_a_conflict(fork):
    base = {"web/a.go": LIBRARY["web/a.go"].replace("Fetch(url string)", "Fetch(url string, limit int)")}
    told, _ = synced(fork, LIBRARY, base, {"new.go": package(USER.format("web", "theirs", "web.Fetch"))})
    assert (told, fork.git("status", "--porcelain")) == ({"new.go": "conflict"}, "UA new.go")


def test_where_git_is_clean_the_result_is_gits(fork):
    old = {"a.go": package(FETCH + HELPERS), "run.sh": "a\nb\nc\n", "gone": "1\n"}
    base = {
        "a.go": package("\n\n// Odd   layout.\n" + FETCH + HELPERS),
        "run.sh": Mode("100755", "a\nb\nc\n"),
        "gone": None,
    }
    told, _ = synced(fork, old, base, {"a.go": package(FETCH + HELPERS + "var  x = 1"), "run.sh": "a\nb\nd\n"})
    tree = fork.git("write-tree")
    fork.git("merge", "--abort")
    fork.git("merge", "--no-commit", "v1.1.0")
    assert (told, tree) == ({}, fork.git("write-tree"))


LINES = "".join(f"line number {n}\n" for n in range(9))
# The old upstream's, the fork's and upstream's files.
AS_GIT_LEAVES_THEM = {
    "changed and deleted": ({"a": "1\n"}, {"a": "2\n"}, {"a": None}),
    "deleted and changed": ({"a": "1\n"}, {"a": None}, {"a": "2\n"}),
    "added twice": ({}, {"a.sh": "1\n"}, {"a.sh": "2\n"}),
    "binary": ({"a": b"\0a"}, {"a": b"\0b"}, {"a": b"\0c"}),
    "a link": tuple({"a": Mode("120000", target)} for target in "xyz"),
    "a submodule": tuple({"a": Mode("160000", digit * 40)} for digit in "123"),
    "deleted and renamed": ({"a": LINES}, {"a": None}, {"a": None, "b": LINES + "more\n"}),
}


@pytest.mark.parametrize(("old", "base", "upstream"), AS_GIT_LEAVES_THEM.values(), ids=AS_GIT_LEAVES_THEM)
def test_the_index_has_gits_stages(fork, old, base, upstream):
    told, _ = synced(fork, old | {"README": "1\n"}, base, upstream)
    stages = fork.git("ls-files", "--unmerged")
    fork.git("merge", "--abort")
    fork.git("merge", "v1.1.0", check=False)
    assert (list(told.values()), stages) == (["conflict"], fork.git("ls-files", "--unmerged"))


def test_a_file_in_the_way_of_a_folder(fork):
    told, read = synced(fork, {"README": "1\n"}, {"a": "ours\n"}, {"a/b": "theirs\n"})
    assert (told["a~fork"], read("a~fork"), read("a/b")) == ("conflict", "ours\n", "theirs\n")


def test_a_generated_or_lock_file_names_its_command(fork):
    header = "// Code generated by mockgen. DO NOT EDIT.\n\npackage a\n\nconst a = "
    trees = [{"mock.go": f"{header}{n}\n", "api/go.sum": f"{n}\n"} for n in range(3)]
    fork.sync(trees[0] | {"Makefile": "generate:\n\tmockgen\n"}, *trees[1:])
    done = audit.sync(audit.Scope(fork.path, {"upstream": "v1.1.0", "base": "main"}), dry_run=True)
    assert [(each.status, each.how.split("`")[1]) for each in done.files] == [
        ("regenerate", "cd api && go mod tidy"),
        ("regenerate", "make generate"),
    ]


def test_upstreams_work_comes_in_after_a_reverted_sync(fork):
    old = fork.commit("Release 1.0", {"a": "1\n", "b": "1\n", "c": "1\n"}, ref="refs/tags/v1.0.0")
    base = fork.commit("Add the carry", {"own": "1\n"}, old)
    first = fork.commit("Release 1.1", {"a": "2\n", "b": "2\n"}, old, ref="refs/tags/v1.1.0")
    merge = fork.commit("Merge v1.1.0", {"a": "2\n", "b": "2\n"}, base, first)
    fork.commit('Revert "Merge v1.1.0"', {}, merge, tree_of=base, ref="refs/heads/main")
    fork.commit("Release 1.2", {"c": "2\n"}, first, ref="refs/tags/v1.2.0")
    done = audit.sync(audit.Scope(fork.path, {"upstream": "v1.2.0", "base": "main"}), dry_run=True)
    assert [fork.git("show", f"{done.tree}:{path}") for path in ("a", "c", "own")] == ["2", "2", "1"]
    assert [each.path for each in done.files] == ["a", "b"]


def test_restored_go_builds(fork):
    own = "\nfunc limit(text string) string { return strings.TrimSpace(text) }\n"
    base = package(STRINGS + FETCH.replace("\tnote(url)", "\tbody = limit(body)\n\tnote(url)") + HELPERS + own)
    upstream = {"a.go": package(HELPERS), "b.go": package(FETCH.replace("body", "reply"))}
    fork.sync(MODULE | {"a.go": package(FETCH + HELPERS)}, {"a.go": base}, upstream).git("checkout", "-qf", "sync")
    assert not audit.restore(audit.Scope(fork.path, fork.revisions), apply=True).manual
    assert "reply = limit(reply)" in (fork.path / "b.go").read_text()
    builds(fork.path)


def test_several_processes_give_the_same_merge(fork):
    def files(one, other):
        return {f"{n}.go": package(f"\nvar v{n} = f({one}, {other if n % 3 else one})\n") for n in range(12)}

    fork.sync(files("a", "b"), files("ours", "b"), files("a", "theirs") | {"0.go": package("\nvar v0 = f(x, x)\n")})
    with Repository(fork.path) as repo:
        old, base, upstream = (repo.snapshot(fork.revisions[each]) for each in ("old_upstream", "base", "upstream"))
        merges = [Merge(Trees(repo, old, base, upstream, upstream), may_fork) for may_fork in (True, False)]
        apart, alone = ({path: (e.how, merge.read(e.result)) for path, e in merge.files.items()} for merge in merges)
    assert apart == alone and b"f(ours, theirs)" in apart["1.go"][1] and b"<<<<<<<" in apart["0.go"][1]


def test_a_function_of_the_forks_does_not_follow_its_namesake(fork):
    def main(*names):
        imports = "".join(f'\t"example.com/app/{each}"\n' for each in names)
        calls = "".join(f"\t{each.rpartition('/')[2]}.New()\n" for each in names)
        return package(f"\nimport (\n{imports})\n\nfunc Run() {{\n{calls}}}\n")

    store = package("\nvar size int\n\nfunc New() {\n\tsize = 1\n\tsize *= 2\n\tprintln(size)\n}\n", "store")
    pool = package('\nfunc New() (kind string, err error) {\n\treturn "bundle", nil\n}\n', "pool")
    old = MODULE | {"app.go": main("trie/store"), "trie/store/store.go": store}
    base = {"app.go": main("pool", "trie/store"), "pool/pool.go": pool}
    upstream = {"app.go": main("store"), "trie/store/store.go": None, "store/store.go": store}
    _, read = synced(fork, old, base, upstream)
    assert read("app.go") == main("pool", "store")
    builds(fork.path)


def test_a_package_that_the_fork_renamed_keeps_its_name_beside_a_move(fork):
    def main(engine, store):
        imports = "".join(f'\t"example.com/app/{each}"\n' for each in sorted({engine, store}))
        return package(f"\nimport (\n{imports})\n\nfunc Run() {{\n\t{engine}.Start()\n}}\n\nvar _ = {store}.Fetch\n")

    start = "\nfunc Start() {\n\tprintln(1)\n}\n"
    old = MODULE | {"app.go": main("pow", "web"), "pow/pow.go": package(start, "pow")}
    old |= {"web/web.go": package(FETCH + HELPERS + "\nvar Port int\n", "web")}
    own = main("work", "web") + "\nvar own = web.Fetch\n"
    base = {"app.go": own, "pow/pow.go": None, "work/pow.go": package(start, "work")}
    upstream = {"app.go": main("pow", "net"), "net/net.go": package(FETCH + HELPERS, "net")}
    _, read = synced(fork, old, base, upstream | {"web/web.go": package("\nvar Port int\n", "web")})
    assert read("app.go") == main("work", "net") + "\nvar own = net.Fetch\n"
    builds(fork.path)


def test_a_moved_name_gets_its_import_beside_a_local_of_that_name(fork):
    body = '\tnet := struct{ URL string }{web.Fetch("")}\n\tprintln(net.URL)\n'
    own = f'\nimport "example.com/app/web"\n\nfunc Own() {{\n{body}}}\n'
    old = MODULE | {"web/web.go": package(FETCH + HELPERS + "\nvar Port int\n", "web")}
    upstream = {"web/web.go": package("\nvar Port int\n", "web"), "net/net.go": package(FETCH + HELPERS, "net")}
    _, read = synced(fork, old, {"own.go": package(own)}, upstream)
    assert '"example.com/app/net"' in read("own.go")
    builds(fork.path)


def test_a_parameter_that_both_sides_added_does_not_stand_twice(fork):
    def dial(*names, body):
        parameters = "".join(f"\t{each} string,\n" for each in names)
        return {"app.go": package(f"\nfunc Dial(\n{parameters}) {{\n\tprintln({body})\n}}\n")}

    old = MODULE | dial("host", "port", body="1, 2")
    base, upstream = dial("tls", "host", "port", body="3, 2"), dial("host", "port", "tls", body="1, 4")
    assert synced(fork, old, base, upstream)[0] == {"app.go": "conflict"}


def test_a_var_does_not_repeat_a_name_that_the_other_side_declared(fork):
    old = "\nfunc Span(n int) int {\n%s\tprintln(n)\n\tprintln(1)\n%s\treturn n\n}\n"
    ours, theirs = "\tupper := n\n\tprintln(upper)\n", "\tvar upper, lower int\n\tprintln(upper, lower)\n"
    texts = old % ("", ""), (old % (ours, "")).replace("(1)", "(1, 2)"), (old % ("", theirs)).replace("(1)", "(0, 1)")
    first, base, upstream = ({"a.go": package(text)} for text in texts)
    assert synced(fork, MODULE | first, base, upstream)[0] == {"a.go": "conflict"}


def test_the_root_package_of_a_renamed_module_keeps_its_name(fork):
    old = MODULE | {"a.go": package(FETCH + HELPERS)}
    base = {"go.mod": MODULE["go.mod"].replace("app", "ours"), "a.go": package(FETCH + HELPERS, "ours")}
    new = package('\nimport "example.com/app"\n\nvar Get = app.Fetch\n', "web")
    _, read = synced(fork, old, base, {"web/web.go": new})
    assert read("web/web.go") == new.replace('"example.com/app"', 'app "example.com/ours"')
    builds(fork.path)


WRITER = "\ntype Chain struct{}\n\nfunc %s(n int) {\n\tprintln(n, 1)\n\tprint(n, 2)\n\tpanic(n)\n}\n"


@pytest.mark.parametrize(
    ("now", "use"),
    [("(c Chain) StoreHeader", "raw.WriteHeader(1)"), ("WriteChainHeader", "Chain{}.WriteHeader(raw.Size)")],
    ids=["a package's function of that name", "it became a function"],
)
def test_a_renamed_method_is_followed_only_where_that_is_right(fork, now, use):
    raw = package("\nconst Size = 1\n\nfunc WriteHeader(int) {}\n", "raw")
    old = MODULE | {"a.go": package(WRITER % "(c Chain) WriteHeader"), "raw/raw.go": raw}
    own = package(f'\nimport "example.com/app/raw"\n\nfunc Own() {{\n\t{use}\n}}\n')
    assert synced(fork, old, {"own.go": own}, {"a.go": package(WRITER % now)})[1]("own.go") == own


def test_a_type_does_not_follow_an_unlike_namesake(fork):
    def account(*names):
        return "\ntype Account struct {\n" + "".join(f"\t{each} int\n" for each in names) + "}\n"

    old = MODULE | {"snap/a.go": package("\nvar Depth int\n" + account(*"ABC"), "snap")}
    own = package("\nvar Own Account\n", "snap")
    upstream = {"snap/a.go": package("\nvar Depth int\n", "snap"), "api/a.go": package(account(*"XYZ"), "api")}
    assert synced(fork, old, {"snap/own.go": own}, upstream)[1]("snap/own.go") == own


def test_a_move_is_not_followed_into_an_import_cycle(fork):
    old = MODULE | {"web/web.go": package("\nvar Port int\n" + FETCH + HELPERS, "web")}
    moved = package('\nimport "example.com/app/web"\n\nvar _ = web.Port\n' + FETCH + HELPERS, "net")
    own = package("\nvar Own = Fetch\n", "web")
    upstream = {"web/web.go": package("\nvar Port int\n", "web"), "net/net.go": moved}
    assert synced(fork, old, {"web/own.go": own}, upstream)[1]("web/own.go") == own


def test_a_commit_that_the_fork_picked_gives_way_to_upstreams_later_form(fork):
    def version(limit):
        return {"a.go": package(f"\nfunc Limit(size int) int {{\n\treturn {limit}\n}}\n")}

    old = fork.commit("Release 1.0", MODULE | version("size"), ref="refs/tags/v1.0.0")
    fork.commit("Pick the limit", version("min(size, 1024*1024)"), old, ref="refs/heads/main")
    picked = fork.commit("Limit the size", version("min(size, 1024*1024)"), old)
    fork.commit("Lower the limit", version("max(1, min(size, 4096))"), picked, ref="refs/tags/v1.1.0")
    fork.git("checkout", "--quiet", "--force", "main")
    (told,) = audit.sync(audit.Scope(fork.path, {"upstream": "v1.1.0", "old_upstream": "v1.0.0"})).files
    assert (told.status, told.how) == ("resolved", "Upstream had the fork's lines, and has changed them since.")
    assert (fork.path / "a.go").read_text() == version("max(1, min(size, 4096))")["a.go"]
    builds(fork.path)


def test_an_image_that_upstream_had_by_mistake_is_not_given_up(fork):
    def version(image):
        return {"pod.yaml": f"kind: Pod\nmetadata:\n  name: app\nspec:\n  containers:\n  - image: {image}\n"}

    old = fork.commit("Release 1.0", version("ghcr.io/community/app:4.22"), ref="refs/tags/v1.0.0")
    base = fork.commit("Use our image", version("quay.io/product/app:5.0"), old, ref="refs/heads/main")
    mistake = fork.commit("Bump", version("quay.io/product/app:5.0"), old)
    upstream = fork.commit("Use our image", version("ghcr.io/community/app:5.0"), mistake, ref="refs/tags/v1.1.0")
    fork.git("checkout", "--quiet", "--force", "main")
    (told,) = audit.sync(audit.Scope(fork.path, {"upstream": "v1.1.0", "old_upstream": "v1.0.0"})).files
    assert told.status == "conflict"
    head = fork.commit("Merge upstream", {}, base, upstream, tree_of=upstream)
    report = fork.verify("carries", old_upstream=old, base=base, upstream=upstream, head=head)
    assert [(each.severity, each.rule) for each in report.findings] == [("error", "carry-lost")]


def test_a_file_that_moved_beside_a_namesake_of_a_type_goes_on_naming_the_original(fork):
    def cases(prefix, *sizes):
        listed = "".join(f"\t&{prefix}Machine{{\n\t\tSize: {each},\n\t}},\n" for each in sizes)
        return f"\nvar Cases = []*{prefix}Machine{{\n{listed}}}\n" + FETCH + HELPERS

    old = MODULE | {"api/types.go": package("\ntype Machine struct{ Size int }\n", "api")}
    moved = {
        "api/cases.go": None,
        "hooks/cases.go": package('\nimport "example.com/app/api"\n' + cases("api.", 1, 2), "hooks"),
        "hooks/hook.go": package("\ntype Machine struct{}\n", "hooks"),
    }
    before, carried = ({"api/cases.go": package(cases("", *each), "api")} for each in ((1, 2), (1, 2, 3)))
    _, read = synced(fork, old | before, carried, moved)
    assert cases("api.", 1, 2, 3) in read("hooks/cases.go")
    builds(fork.path)


@pytest.mark.parametrize(("body", "status"), [("", "resolved"), ("\tm := 1\n\tnote(string(rune(m)))\n", "conflict")])
def test_a_carry_in_a_method_whose_type_and_receiver_have_new_names(fork, body, status):
    def version(receiver, kind, carry=""):
        steps = "".join(f"\tnote({receiver}.name + {each})\n" for each in ('"a"', '"b"', '"c"'))
        method = f"\nfunc ({receiver} *{kind}) prepare() {{\n{steps}{carry}}}\n"
        return {"a.go": package(f"\ntype {kind} struct{{ name string }}\n" + method + HELPERS)}

    carry = body + "\tget(w.name)\n"
    told, read = synced(fork, MODULE | version("w", "worker"), version("w", "worker", carry), version("m", "Miner"))
    assert told == {"a.go": status}
    if status == "resolved":
        assert read("a.go") == version("m", "Miner", "\tget(m.name)\n")["a.go"]


@pytest.mark.parametrize("upstreams", [["v5"], ["v4", "v5"]])
def test_an_import_that_each_side_raised_to_another_version(fork, upstreams):
    def version(name, release):
        return {"a.go": package(f'\nimport {name} "example.org/machines/api/{release}"\n\nvar Own {name}.Machine\n')}

    tip = fork.commit("Release 1.0", MODULE | version("types", "v1"), ref="refs/tags/v1.0.0")
    fork.commit("Pick the new API", version("api4", "v4"), tip, ref="refs/heads/main")
    for each in upstreams:
        tip = fork.commit("Update", version("api4" if each == "v4" else "types", each), tip, ref="refs/tags/v1.1.0")
    fork.git("checkout", "--quiet", "--force", "main")
    (told,) = audit.sync(audit.Scope(fork.path, {"upstream": "v1.1.0", "old_upstream": "v1.0.0"})).files
    assert (told.status, "api/v5" in (fork.path / "a.go").read_text()) == ("conflict", True)


def test_a_carried_error_does_not_fit_a_function_with_a_new_result(fork):
    def version(results, end, carry=""):
        return {
            "a.go": package(
                f'\nimport "errors"\n\nvar _ = errors.New\n\nfunc Stop(x int) {results} {{\n{carry}\t{end}\n}}\n'
            )
        }

    carried = version("error", "return nil", '\tif x < 0 {\n\t\treturn errors.New("negative")\n\t}\n')
    told, _ = synced(
        fork, MODULE | version("error", "return nil"), carried, version("(bool, error)", "return true, nil")
    )
    assert told == {"a.go": "conflict"}
