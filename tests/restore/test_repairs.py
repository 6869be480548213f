"""Each row is a sync and the file that `restore` must make of it, byte for byte."""

import pytest

from carrycheck import audit
from carrycheck.languages.go.structure import GO
from tests.support import Mode


def go(*statements, imports=(), signature="Run(c Config) error", after="", package="app"):
    body = "".join(f"\t{line}\n" if line else "\n" for each in statements for line in each.split("\n"))
    block = "import (\n" + "".join(f"\t{each}\n" if each else "\n" for each in imports) + ")\n\n" if imports else ""
    return f"package {package}\n\n{block}func {signature} {{\n{body}}}\n{after}"


def restored(fork, *trees, with_warnings=False):
    """The repairs, and the head's files once git has applied the patch."""
    fork.sync(*trees)
    only = [each.id for each in fork.verify("carries").findings if each.severity != "note"] if with_warnings else []
    done = audit.restore(audit.Scope(fork.path, fork.revisions), only)
    fork.git("checkout", "--quiet", "sync")
    if done.patch:
        fork.git("apply", stdin=done.patch)
    return done.repairs, lambda path: (fork.path / path).read_bytes().decode()


GATE = "if !c.Ready() {\n\treturn wait(c)\n}"
END = "return nil"
BUILDS = (("js", "a(c)"), ("wasm", "a(c)"), ("js", "b(c)"), ("wasm", "b(c)"))
STRUCT = "package app\n\ntype Config struct {{\n{}}}\n"
LITERAL = "package app\n\nvar defaults = Config{{\n{}}}\n"
POD = "kind: Pod\nmetadata:\n  name: app\nspec:\n  containers:\n  - name: app\n    image: app:{}\n{}"
MODULE = "module example.com/app\n\ngo 1.22\n\nrequire (\n{})\n{}"
ROLE = "kind: Role\nmetadata:\n  name: {}\nrules:\n- resources: [pods]\n  verbs: [{}]\n"

# The path, then the old upstream, the base, upstream (which the sync took whole), and the right result.
ROWS = {
    "an import that only the removed code used": (
        "a.py",
        *(
            f"{imports}\n\ndef run(c):\n{body}    serve(c)\n\n\ndef other():\n    return {number}\n"
            for number in (1, 2)
            for imports, body in (("import os\nimport spy\n", "    spy.report(c)\n"), ("import os\n", ""))
        ),
    ),
    "a build constraint with its older form": (
        "a.go",
        *(f"//go:build {os}\n// +build {os}\n\n" + go(call, END) for os, call in BUILDS),
    ),
    "between the statements that surrounded it": (
        "a.go",
        go("load(c)", "serve(c)", END),
        go("load(c)", "", "// Not before it is ready.", GATE, "", "serve(c)", END),
        go("open(c)", "load(c)", "serve(c)", "note(c)", END),
        go("open(c)", "load(c)", "", "// Not before it is ready.", GATE, "", "serve(c)", "note(c)", END),
    ),
    "after the check that upstream gave its neighbour": (
        "a.go",
        go("err := load(c)", "return err"),
        go("err := load(c)", "audit(c)", "return err"),
        go("err := load(c)", "if err != nil {\n\treturn wrap(err)\n}", "return err"),
        go("err := load(c)", "if err != nil {\n\treturn wrap(err)\n}", "audit(c)", "return err"),
    ),
    "inside the block that upstream put around it": (
        "a.go",
        go("first(c)", "last(c)", END),
        go("first(c)", "audit(c)", "last(c)", END),
        go("if c.On {\n\tfirst(c)\n\tlast(c)\n}", END),
        go("if c.On {\n\tfirst(c)\n\taudit(c)\n\tlast(c)\n}", END),
    ),
    "around a statement that upstream changed": (
        "a.go",
        go("send(c, 1)", END),
        go("if c.Consent {\n\tsend(c, 1)\n}", END),
        go("send(c, 1, true)", END),
        go("if c.Consent {\n\tsend(c, 1, true)\n}", END),
    ),
    "into a function that upstream renamed": (
        "a.go",
        go("one(c)", "two(c)", "three(c)", END),
        go("one(c)", "two(c)", "audit(c)", "three(c)", END),
        go("one(c)", "two(c)", "three(c)", END, signature="Start(c Config) error"),
        go("one(c)", "two(c)", "audit(c)", "three(c)", END, signature="Start(c Config) error"),
    ),
    "into a function that upstream cut out": (
        "a.go",
        go("pod := build(c)", "create(pod)", END),
        go("pod := build(c)", "inject(pod)", "create(pod)", END),
        go("place(c)", END, after="\nfunc place(c Config) {\n\tpod := build(c)\n\tcreate(pod)\n}\n"),
        go("place(c)", END, after="\nfunc place(c Config) {\n\tpod := build(c)\n\tinject(pod)\n\tcreate(pod)\n}\n"),
    ),
    "an option beside upstream's": (
        "a.go",
        go("return New(c, WithA())"),
        go("return New(c, WithA(), WithTLS())"),
        go("return New(c, WithA(), WithB())"),
        go("return New(c, WithA(), WithB(), WithTLS())"),
    ),
    "where upstream now declares err": (
        "a.go",
        go("start()", "load()", END),
        go("start()", "load()", "err := audit()", "note(err)", END),
        go("err := start()", "use(err)", "load()", END),
        go("err := start()", "use(err)", "load()", "err = audit()", "note(err)", END),
    ),
    "a build constraint": (
        "a.go",
        go(END),
        "//go:build linux\n\n" + go(END),
        go("return work()"),
        "//go:build linux\n\n" + go("return work()"),
    ),
    "an else": (
        "a.go",
        go("if c.On {\n\tstart(c)\n}", END),
        go("if c.On {\n\tstart(c)\n} else {\n\tstop(c)\n}", END),
        go("if c.On {\n\tstart(c, 2)\n}", END),
        go("if c.On {\n\tstart(c, 2)\n} else {\n\tstop(c)\n}", END),
    ),
    "a case": (
        "a.go",
        go("switch c.Kind {\ncase 1:\n\tone()\n}", END),
        go("switch c.Kind {\ncase 7:\n\tseven()\ncase 1:\n\tone()\n}", END),
        go("switch c.Kind {\ncase 1:\n\tone()\ncase 2:\n\ttwo()\n}", END),
        go("switch c.Kind {\ncase 7:\n\tseven()\ncase 1:\n\tone()\ncase 2:\n\ttwo()\n}", END),
    ),
    "an argument beside upstream's new one": (
        "a.go",
        go('dial(c, "http")', END),
        go('dial(c, "https")', END),
        go('dial(c, "http", 3)', END),
        go('dial(c, "https", 3)', END),
    ),
    "under the local's new name": (
        "a.go",
        go("pod := build(c)", "return create(pod)"),
        go("pod := build(c)", "inject(pod)", "return create(pod)"),
        go("made := build(c)", "return create(made)"),
        go("made := build(c)", "inject(made)", "return create(made)"),
    ),
    "with its import and helper": (
        "a.go",
        go("fmt.Println(c)", END, imports=['"fmt"']),
        go("limit(c)", "fmt.Println(c)", END, imports=['"fmt"', '"os"'], after="\nfunc limit(Config) { os.Exit(1) }\n"),
        go("fmt.Println(c, time.Now())", END, imports=['"fmt"', '"time"']),
        go(
            "limit(c)",
            "fmt.Println(c, time.Now())",
            END,
            imports=['"fmt"', '"os"', '"time"'],
            after="\nfunc limit(Config) { os.Exit(1) }\n",
        ),
    ),
    "beside an import on one line": (
        "a.go",
        'package app\n\nimport "os"\n\nvar pid = os.Getpid()\n',
        'package app\n\nimport (\n\t"flag"\n\t"os"\n)\n\nvar pid = os.Getpid()\n\nvar TLS = flag.Bool("tls")\n',
        'package app\n\nimport "os"\n\nvar pid = os.Getppid()\n',
        'package app\n\nimport (\n\t"flag"\n\t"os"\n)\n\nvar pid = os.Getppid()\n\nvar TLS = flag.Bool("tls")\n',
    ),
    "under the head's import alias": (
        "a.go",
        go("use(core.Pod{})", END, imports=['core "k8s.io/api/core/v1"']),
        go("use(core.Pod{})", "guard(core.Secret{})", END, imports=['core "k8s.io/api/core/v1"']),
        go("use(corev1.Pod{})", END, imports=['corev1 "k8s.io/api/core/v1"']),
        go("use(corev1.Pod{})", "guard(corev1.Secret{})", END, imports=['corev1 "k8s.io/api/core/v1"']),
    ),
    "without the import that it replaced": (
        "a.go",
        go("c.Sum = md5.Sum(c.Data)", END, imports=['"crypto/md5"']),
        go("c.Sum = sha256.Sum256(c.Data)", END, imports=['"crypto/sha256"']),
        go("c.Sum = md5.Sum(c.Data)", "note(c)", END, imports=['"crypto/md5"']),
        go("c.Sum = sha256.Sum256(c.Data)", "note(c)", END, imports=['"crypto/sha256"']),
    ),
    "a field, lined up": (
        "a.go",
        STRUCT.format("\tName string\n"),
        STRUCT.format('\tName       string\n\tTLSProfile int `json:"tls"`\n'),
        STRUCT.format("\tID   int // Unique.\n\tName string\n"),
        STRUCT.format('\tID         int // Unique.\n\tName       string\n\tTLSProfile int `json:"tls"`\n'),
    ),
    "an entry, lined up": (
        "a.go",
        LITERAL.format("\tPort: 80,\n"),
        LITERAL.format("\tPort:   80,\n\tSecure: true,\n"),
        LITERAL.format("\tID:   1,\n\tPort: 80,\n"),
        LITERAL.format("\tID:     1,\n\tPort:   80,\n\tSecure: true,\n"),
    ),
    "what the fork had deleted": (
        "a.go",
        go("load(c)", "phoneHome(c)", END),
        go("load(c)", END),
        go("load(c, 2)", "phoneHome(c)", END),
        go("load(c, 2)", END),
    ),
    "YAML, with its comments": (
        "pod.yaml",
        POD.format(1, ""),
        POD.format(1, "    # For FIPS.\n    env:\n    - name: FIPS\n      value: 'on'\n"),
        POD.format(2, "  - name: other  # New.\n"),
        POD.format(2, "    # For FIPS.\n    env:\n    - name: FIPS\n      value: 'on'\n  - name: other  # New.\n"),
    ),
    "YAML that upstream indented anew": (
        "values.yaml",
        "server:\n  port: 80\n",
        "server:\n  port: 80\n  tls: true\n",
        "server:\n    port: 81\n",
        "server:\n    port: 81\n    tls: true\n",
    ),
    "a list on one line": (
        "role.yaml",
        ROLE.format("a", "get"),
        ROLE.format("a", "delete, get"),
        ROLE.format("a", "get, watch"),
        ROLE.format("a", "delete, get, watch"),
    ),
    "a sorted list": (
        "kustomization.yaml",
        "resources:\n- a.yaml\n- z.yaml\n",
        "resources:\n- a.yaml\n- m.yaml\n- z.yaml\n",
        "resources:\n- a.yaml\n- c.yaml\n- z.yaml\n",
        "resources:\n- a.yaml\n- c.yaml\n- m.yaml\n- z.yaml\n",
    ),
    "a list that the fork had emptied": (
        "values.yaml",
        "peers:\n- a\nsize: 1\n",
        "peers: []\nsize: 1\n",
        "peers:\n- a\nsize: 2\n",
        "peers: []\nsize: 2\n",
    ),
    "a local, and its use": (
        "a.go",
        go("return serve(Config{})"),
        go("own := Config{}", "own.Harden()", "return serve(own)"),
        go("note(c)", "return serve(Config{})"),
        go("note(c)", "own := Config{}", "own.Harden()", "return serve(own)"),
    ),
    "a document": (
        "roles.yaml",
        ROLE.format("a", "get"),
        ROLE.format("a", "get") + "---\n# Ours.\n" + ROLE.format("b", "list"),
        ROLE.format("a", "get, watch"),
        ROLE.format("a", "get, watch") + "---\n# Ours.\n" + ROLE.format("b", "list"),
    ),
    "JSON, with its commas": (
        "deploy/a.json",
        '{\n  "a": 1\n}\n',
        '{\n  "a": 1,\n  "tls": true\n}\n',
        '{\n  "z": 0,\n  "a": 1\n}\n',
        '{\n  "z": 0,\n  "a": 1,\n  "tls": true\n}\n',
    ),
    "go.mod": (
        "go.mod",
        MODULE.format("\ta.io/a v1.0.0\n", ""),
        MODULE.format("\ta.io/a v1.0.0\n", "\n// For a CVE.\nreplace b.io/b => c.io/b v1.2.3\n"),
        MODULE.format("\ta.io/a v1.1.0\n", ""),
        MODULE.format("\ta.io/a v1.1.0\n", "\n// For a CVE.\nreplace b.io/b => c.io/b v1.2.3\n"),
    ),
    "a block of its own in a/go.mod": (
        "a/go.mod",
        *(
            MODULE.format(f"\ta.io/a v1.{minor}.0\n", more)
            for minor in (0, 1)
            for more in ("", "\nreplace (\n\tb.io/b => c.io/b v1.2.3\n\td.io/d => c.io/d v1.0.0\n)\n")
        ),
    ),
    "a Dockerfile's long command": (
        "Dockerfile",
        "FROM a:1\nRUN prepare && \\\n    build\nUSER 1\n",
        "FROM a:1\nRUN prepare && \\\n    build && \\\n    harden --all\nUSER 1\n",
        "FROM a:2\nRUN prepare && \\\n    build\nUSER 1\n",
        "FROM a:2\nRUN prepare && \\\n    build && \\\n    harden --all\nUSER 1\n",
    ),
    "an image that upstream moved": (
        "pod.yaml",
        *(POD.format(1, "").replace("app:1", f"{host}/app:1") for host in ("a.io", "own.io", "b.io", "own.io")),
    ),
    "a block with its end": (
        "a.c",
        "int f() {\n  one();\n  two();\n}\n",
        "int f() {\n  one();\n  two();\n}\n\nint own() {\n  audit();\n}\n",
        "int f() {\n  one(1);\n  two();\n}\n",
        "int f() {\n  one(1);\n  two();\n}\n\nint own() {\n  audit();\n}\n",
    ),
    "a Makefile": (
        "Makefile",
        "all: build\n\nbuild:\n\tgo build\n",
        "all: build sign\n\nbuild:\n\tgo build\n\n.PHONY: sign\nsign:\n\tcosign it\n",
        "all: vet build\n\nbuild:\n\tgo build -v\n",
        "all: vet build sign\n\nbuild:\n\tgo build -v\n\n.PHONY: sign\nsign:\n\tcosign it\n",
    ),
    "CRLF, a byte-order mark and no last newline": (
        "app.conf",
        "\ufeffa=1\r\nb=2".encode(),
        "\ufeffa=1\r\nb=2\r\ntls=on".encode(),
        "\ufeffa=3\r\nb=2".encode(),
        "\ufeffa=3\r\nb=2\r\ntls=on",
    ),
}


@pytest.mark.parametrize(("path", "old", "base", "upstream", "right"), ROWS.values(), ids=ROWS)
def test_it_comes_back(fork, path, old, base, upstream, right):
    repairs, read = restored(fork, {path: old}, {path: base}, {path: upstream})
    assert {(each.status, each.reason[:8]) for each in repairs} == {("restored", "Put back")}, [
        each.reason for each in repairs
    ]
    assert read(path) == right


GUARDED = "if c.Consent {\n\tnote(c)\n\tsend(c)\n}"
# The old upstream's and the base's statements, and the head's. Upstream only adds a last one.
MANGLED = {
    "commented out": (["load(c)"], ["load(c)", "audit(c)"], ["load(c)", "// audit(c)"]),
    "out of its guard": (["send(c)"], [GUARDED], ["if c.Consent {\n\tnote(c)\n}", "send(c)"]),
    "swapped back": (["copyTree(c.A, c.B)"], ["copyTree(c.B, c.A)"], ["copyTree(c.A, c.B)"]),
    "in upstream's order": (["serve(c)", "secure(c)"], ["secure(c)", "serve(c)"], ["serve(c)", "secure(c)"]),
    "half a block": (["load(c)"], ["load(c)", GUARDED], ["load(c)", "if c.Consent {\n\tnote(c)\n}"]),
}


@pytest.mark.parametrize(("old", "base", "head"), MANGLED.values(), ids=MANGLED)
def test_a_mangled_carry_is_made_right(fork, old, base, head):
    trees = go(*old, END), go(*base, END), go(*old, "tail(c)", END), go(*head, "tail(c)", END)
    _, read = restored(fork, *({"a.go": each} for each in trees))
    assert read("a.go") == go(*base, "tail(c)", END)


def test_upstreams_change_comes_back(fork):
    base = {"a.go": go("audit(c)", "load(c)", END)}
    repairs, read = restored(fork, {"a.go": go("load(c)", END)}, base, {"a.go": go("load(c)", GATE, END)}, base)
    assert ([each.status for each in repairs], read("a.go")) == (["restored"], go("audit(c)", "load(c)", GATE, END))


def test_what_both_sides_had_comes_back(fork):
    trees = go("lock(c)", "load(c)", END), go("lock(c)", "load(c)", "audit(c)", END), go("lock(c)", "load(c, 2)", END)
    _, read = restored(fork, *({"a.go": each} for each in (*trees, go("load(c, 2)", "audit(c)", END))))
    assert read("a.go") == go("lock(c)", "load(c, 2)", "audit(c)", END)


def test_it_follows_a_function_into_another_package(fork):
    module, body = {"go.mod": "module example.com/app\n"}, ["body := read(c)", "check(body)", "return parse(body)"]
    helper = "\nfunc Limit(string) {}\n"
    util = {"util/util.go": "package util\n\nfunc Trim(string) {}\n"}
    imports = ['"example.com/app/util"']
    _, read = restored(
        fork,
        module | util | {"util/fetch.go": go(*body, package="util")},
        {"util/fetch.go": go(body[0], "Trim(body)", "Limit(body)", *body[1:], package="util", after=helper)},
        {"util/fetch.go": None, "web/fetch.go": go("util.Trim(c)", *body, package="web", imports=imports)},
    )
    right = go("util.Trim(c)", body[0], "util.Trim(body)", "Limit(body)", *body[1:], package="web", imports=imports)
    assert read("web/fetch.go") == right + helper


def test_whole_files_links_and_run_bits(fork):
    ours = {"deploy/é x.yaml": "a: 1\n", "logo.bin": b"\0\1", "link.sh": Mode("120000", "run.sh")}
    ours |= {"run.sh": Mode("100755", "#!/bin/sh\n"), "deploy/spy.yaml": None}
    repairs, _ = restored(fork, {"run.sh": "#!/bin/sh\n", "deploy/spy.yaml": "spy: true\n"}, ours, {"NOTES": "2"})
    fork.git("add", "--all")
    assert {each.status for each in repairs} == {"restored"}
    assert fork.git("diff", "--cached", "--name-only", "main") == "NOTES"


def test_a_second_copy_goes_if_it_is_the_same(fork):
    trees = "a: 1\n", "a: 1\ntls: true\n", "tls: true\na: 1\n", "tls: true\na: 1\ntls: true\n"
    assert restored(fork, *({"values.yaml": each} for each in trees))[1]("values.yaml") == "tls: true\na: 1\n"


HELPER = "\nfunc check({}) {{}}\n"
GENERATED = "// Code generated by mockgen. DO NOT EDIT.\n"
# The old upstream, the base, upstream, and a part of the reason.
MANUAL = {
    "a signature changed": (
        go(END, after=HELPER.format("a int")),
        go("check(1)", END, after=HELPER.format("a int")),
        go(END, after=HELPER.format("a string")),
        "check would not take 1",
    ),
    "a signature changed, and syntax does not tell the argument's type": (
        go(END, after=HELPER.format("a int")),
        go("check(c.Level)", END, after=HELPER.format("a int")),
        go(END, after=HELPER.format("a string")),
        "the head has changed check",
    ),
    "a variable is gone": (
        go("n := size(c)", "use(n)", "last(c)", END),
        go("n := size(c)", "use(n)", "last(c)", "audit(n)", END),
        go("last(c)", END),
        "the local n would not be declared",
    ),
    "the results changed": (
        go("load(c)", END),
        go(GATE, "load(c)", END),
        go("load(c)", "return 0, nil", signature="Run(c Config) (int, error)"),
        "the results",
    ),
    "both sides changed one argument": (
        go("dial(c, plain())", END),
        go("dial(c, secure())", END),
        go("dial(c, pooled())", END),
        "both sides changed `dial(c, plain())`",
    ),
    "its neighbours are gone": (
        go("start(c)", "one(c)", "two(c)", "stop(c)", END),
        go("start(c)", "one(c)", "audit(c)", "two(c)", "stop(c)", END),
        go("start(c)", "x := plan()", "x.Do()", "stop(c)", END),
        "what stood around it",
    ),
    "a field of a type that the function declares is gone": (
        go("type out struct {\n\tName, Port string\n}", "var o out", "load(c)", "return send(o)"),
        go("type out struct {\n\tName, Port string\n}", "var o out", "load(c)", "audit(o.Port)", "return send(o)"),
        go("type out struct {\n\tName string\n}", "var o out", "load(c)", "return send(o)"),
        "the head has no o.Port",
    ),
}


@pytest.mark.parametrize(("old", "base", "upstream", "reason"), MANUAL.values(), ids=MANUAL)
def test_what_has_no_one_reading_is_left_to_do_by_hand(fork, old, base, upstream, reason):
    [repair], read = restored(fork, {"a.go": old}, {"a.go": base}, {"a.go": upstream})
    assert (repair.status, read("a.go")) == ("manual", upstream)
    assert reason in repair.reason
    assert repair.line and repair.lines[0].startswith("+ ")
    assert [each.subject for each in repair.commits] == ["Add the carry"]


@pytest.mark.parametrize(
    ("path", "frame", "values"),
    [
        ("Dockerfile", "FROM {}\nRUN build\n", ("golang:1.23", f"own.io/go:1.23@sha256:{'a' * 64}", "golang:1.24")),
        ("deploy/run.sh", "HOST={}\npush\n", ("a.io", "own.io", "${HOST:-b.io}")),
        ("deploy/job.yaml", "run: {}\n", ("test all", "test own", "test race")),
    ],
)
def test_a_setting_is_not_put_over_what_upstream_meant_for_it_too(fork, path, frame, values):
    repairs, read = restored(fork, *({path: frame.format(each)} for each in values), with_warnings=True)
    assert ([each.status for each in repairs], read(path)) == (["manual"], frame.format(values[2]))


def test_a_base_image_stays_the_forks_when_upstream_raises_its_own(fork):
    images = ("alpine:3.19", "a"), ("own.io/ubi:9.5", "a"), ("alpine:3.21", "b")
    trees = ({"Dockerfile": f"FROM {image}\nCOPY {name} /\n"} for image, name in images)
    repairs, read = restored(fork, *trees, with_warnings=True)
    assert ([each.status for each in repairs], read("Dockerfile")) == (["restored"], "FROM own.io/ubi:9.5\nCOPY b /\n")


def test_a_block_does_not_come_back_without_its_end(fork):
    own = ".own {{\n  color: red;\n{}}}\n"
    trees = "", own.format("  .inner {\n    margin: 2px;\n    cursor: pointer;\n  }\n"), "", own.format("")
    frames = (f".a {{\n  top: {n};\n}}\n" for n in (1, 1, 2, 2))
    _, read = restored(fork, *({"a.scss": frame + each} for frame, each in zip(frames, trees, strict=True)))
    assert read("a.scss").count("{") == read("a.scss").count("}")


def test_a_part_is_not_put_beside_upstreams_form_of_it(fork):
    steps = ["one(c)", "two(c)", "three(c)", "four(c)", "five(c)"]
    ours, theirs = (f'flag.{kind}Var(&c.{kind}, "tls", "Whether to serve TLS.")' for kind in ("String", "Bool"))
    upstream = go("dial(c, pooled())", *steps, theirs, "six(c)", END)
    trees = (
        go("dial(c, plain())", *steps, "six(c)", END),
        go("dial(c, secure())", *steps, "six(c)", ours, END),
        upstream,
    )
    repairs, read = restored(fork, *({"a.go": each} for each in trees), with_warnings=True)
    assert ({each.status for each in repairs}, read("a.go")) == ({"manual"}, upstream)


def test_a_changed_line_comes_back_in_a_function_that_moved(fork):
    body = "def gather(a):\n    n = count(a)\n    out = empty(\n        n,\n        on={},\n    )\n    return out\n"
    old, base = ({"a/random.py": body.format(each) + "\n\ndef seed():\n    one()\n"} for each in ("cuda()", "chosen()"))
    upstream = {"a/random.py": "def seed():\n    one()\n", "b/utils.py": body.format("cuda()")}
    repairs, read = restored(fork, old, base, upstream)
    assert ([each.status for each in repairs], read("b/utils.py")) == (["restored"], body.format("chosen()"))


def test_a_method_of_an_interface_comes_back_with_its_implementation(fork):
    face = "package app\n\ntype Store interface {{\n\tOpen() error\n{}}}\n"
    kind = "package app\n\ntype Disk struct{}\n\nfunc (Disk) Open() error { return nil }\n"
    own = "\nfunc (Disk) Seal() error { return nil }\n\nfunc (Disk) Wipe() {}\n"
    fork.sync(
        {"a.go": face.format(""), "disk.go": kind},
        {"a.go": face.format("\tSeal() error\n\tWipe()\n"), "disk.go": kind + own},
        {"N": "2"},
    )
    only = [each.id for each in fork.verify("carries").findings if each.path == "a.go"]
    assert audit.restore(audit.Scope(fork.path, fork.revisions), only).files == ("a.go", "disk.go")


def test_a_type_comes_back_with_the_methods_that_nothing_names(fork):
    kind = "package app\n\nfunc other() {}\n"
    own = '\ntype denied struct{}\n\nfunc (denied) Error() string { return "denied" }\n'
    base = {"a.go": go("if !c.Allowed {\n\treturn denied{}\n}", END), "b.go": kind + own}
    fork.sync({"a.go": go(END), "b.go": kind}, base, {"N": "2"})
    done = audit.restore(audit.Scope(fork.path, fork.revisions))
    assert b"+func (denied) Error() string" in done.patch and b"+\t\treturn denied{}" in done.patch


@pytest.mark.parametrize("use", ["var first = op{run: load}", "func first() step { return load }", "var _ = add(load)"])
def test_a_function_keeps_the_type_that_it_is_handed_on_as(fork, use):
    def files(kind, *more):
        table = f"package app\n\ntype step func(c {kind})\n\ntype op struct{{ run step }}\n"
        table += "\nfunc add(s step) int { return 1 }\n"
        return {"table.go": table, "a.go": go("open(c)", *more, signature=f"load(c {kind})", after=f"\n{use}\n")}

    fork.sync(files("int"), files("int64", "audit(c >> 40)"), {"N": "2"})
    only = [each.id for each in fork.verify("carries").findings if each.path == "a.go"]
    done = audit.restore(audit.Scope(fork.path, fork.revisions), only)
    assert (done.patch, {each.status for each in done.repairs}) == (b"", {"manual"})


SWITCH = "switch {}{{\ncase {}:\n\tfull(c)\n}}"
TABLE = 'tests := []struct {{\n\tname string\n{}}}{{\n\t{{\n\t\tname: "a",\n{}\t}},\n}}\nuse(tests)'
SINK = "package app\n\ntype Sink interface {{\n\tOpen()\n{}}}\n\nfunc register(s Sink) {{}}\n"
OWN_SINK = "package app\n\ntype own struct{}\n\nfunc (own) Open() {}\n"
# The old upstream, the base and upstream. The base's line alone would not compile in upstream's code.
UNFIT = {
    "a case of a switch that has no value now": (
        {"a.go": go(SWITCH.format("c.Mode ", "Full"), END)},
        {"a.go": go(SWITCH.format("c.Mode ", "Full, Archive"), END)},
        {"a.go": go(SWITCH.format("", "Full"), END)},
    ),
    "a field that an unnamed struct no longer has": (
        {"a.go": go(TABLE.format("\twant string\n", ""), END)},
        {"a.go": go(TABLE.format("\twant string\n", "\t\twant: expected(c),\n"), END)},
        {"a.go": go(TABLE.format("", ""), END)},
    ),
    "a type that lacks upstream's new method": (
        {"a.go": go(END), "b.go": SINK.format("")},
        {"a.go": go("register(&own{})", END), "own.go": OWN_SINK},
        {"b.go": SINK.format("\tFlush()\n"), "own.go": OWN_SINK},
    ),
    "a value without a key, where the others have got one": (
        {"a.go": go("use(lib.Limits{\n\tone,\n\ttwo,\n})", END)},
        {"a.go": go("use(lib.Limits{\n\tone,\n\ttwo,\n\town(c),\n})", END)},
        {"a.go": go("use(lib.Limits{\n\tOne: one,\n\tTwo: two,\n})", END)},
    ),
}


@pytest.mark.parametrize(("old", "base", "upstream"), UNFIT.values(), ids=UNFIT)
def test_a_line_that_its_new_surroundings_refuse_stays_out(fork, old, base, upstream):
    repairs, read = restored(fork, old, base, upstream, with_warnings=True)
    assert {each.status for each in repairs} == {"manual"} and read("a.go") == (old | upstream)["a.go"]


def test_the_errors_of_a_file_that_need_each_other_come_back_together(fork):
    metrics = "package app\n\ntype Metrics struct {{\n\t{0} Counter\n}}\n"
    metrics += "".join(
        f"\nfunc {x}() *Metrics {{{{\n\treturn &Metrics{{{{\n\t\t{{0}}: {x.lower()}.NewCounter(),\n\t}}}}\n}}}}\n"
        for x in ("Real", "Nop")
    )
    old, base = (metrics.format(name) for name in ("RejectedTxs", "EvictedAndExpired"))
    repairs, read = restored(fork, {"a.go": old}, {"a.go": base}, {"N": "2"})
    assert {each.status for each in repairs} == {"restored"} and read("a.go") == base


def test_a_new_error_elsewhere_stops_only_the_repair_that_has_its_names(fork):
    store = "export class Store {{\n  open() {{\n    connect();\n{}  }}\n{}}}\n"
    old = {"store.ts": store.format("    this.purgeCache();\n", "\n  purgeCache() {\n    wipe();\n  }\n")}
    old["gate.ts"] = "export function gate() {\n  serve();\n}\n"
    base = {"store.ts": store.format("", ""), "gate.ts": old["gate.ts"].replace("  serve", "  authorize();\n  serve")}
    new = {"new.ts": "export function reset(store) {\n  store.purgeCache();\n}\n"}
    repairs, _ = restored(fork, old, base, new, with_warnings=True)
    assert {(each.path, each.status) for each in repairs} == {("store.ts", "manual"), ("gate.ts", "restored")}
    assert any("a new error in new.ts" in each.reason for each in repairs)


def test_an_import_is_not_turned_to_a_twin_of_its_package(fork):
    twins = {f"{folder}/query/q.go": "package query\n\ntype Query struct{}\n" for folder in ("libs", "internal")}
    old, new = (
        go(END, imports=[f'"example.com/app/{x}/query"'], signature="Run(q query.Query) error")
        for x in ("libs", "internal")
    )
    repairs, _ = restored(fork, twins | {"go.mod": MODULE.format("", ""), "a.go": old}, {"a.go": new}, {"N": "2"})
    assert [(each.status, "would have other types" in each.reason) for each in repairs] == [("manual", True)]


def test_a_parameter_comes_back_with_the_arguments_that_have_lines_of_their_own(fork):
    call = "return open(\n\tc,\n{})"
    old = {"a.go": go("load(c)", END, signature="open(c Config) error"), "a_test.go": go(call.format(""))}
    base = {
        "a.go": go("load(c)", "guard(c, limit)", END, signature="open(c Config, limit int) error"),
        "a_test.go": go(call.format("\t3,\n")),
    }
    fork.sync(old, base, {"NOTES": "2"})
    only = [each.id for each in fork.verify("carries").findings if each.path == "a.go"]
    assert b"+\t\t3,\n" in audit.restore(audit.Scope(fork.path, fork.revisions), only).patch


def test_a_field_comes_back_with_the_line_that_sets_it(fork):
    old = {"a.go": STRUCT.format("\tName string\n"), "b.go": LITERAL.format('\tName: "a",\n')}
    base = {"a.go": STRUCT.format("\tName string\n\tPort int\n"), "b.go": LITERAL.format('\tName: "a",\n\tPort: 1,\n')}
    fork.sync(old, base, {"NOTES": "2"})
    only = [each.id for each in fork.verify("carries").findings if each.path == "a.go"]
    assert audit.restore(audit.Scope(fork.path, fork.revisions), only).files == ("a.go", "b.go")


@pytest.mark.parametrize("literal", ['Config{"a"}', '[]Config{{"a"}}', 'map[string]*Config{"one": {"a"}}'])
def test_a_field_stays_out_while_a_literal_gives_the_fields_by_position(fork, literal):
    old, used = {"a.go": STRUCT.format("\tName string\n")}, go("listen(c.Port)", END)
    base = {"a.go": STRUCT.format("\tName string\n\tPort int\n"), "run.go": used}
    fork.sync(old, base, {"b.go": f"package app\n\nvar all = {literal}\n"}, {"run.go": used})
    [repair] = audit.restore(audit.Scope(fork.path, fork.revisions)).repairs
    assert (repair.path, repair.status) == ("a.go", "manual")
    assert "Config{...}" in repair.reason


def test_a_value_keeps_the_type_that_its_takers_ask_for(fork):
    kinds = "\ntype Plain struct{}\n\ntype Sealed struct{}\n\nfunc plain() Plain { return Plain{} }\n"
    kinds += "\nfunc sealed() Sealed { return Sealed{} }\n"
    old = {"a.go": go("s := plain()", "s.Open()", "load(c)", END), "b.go": "package app\n" + kinds}
    upstream = {"a.go": go("s := plain()", "s.Open()", "load(c)", "keep(s)", END, after="\nfunc keep(s Plain) {}\n")}
    [repair], _ = restored(fork, old, {"a.go": old["a.go"].replace("plain", "sealed")}, upstream)
    assert repair.status == "manual"
    assert "keep would not take s" in repair.reason


def test_a_pointer_does_not_come_back_where_the_head_takes_a_value(fork):
    def tree(star, first, *more):
        after = "\ntype Item struct{}\n\nfunc keep(item Item) {}\n"
        return {"a.go": go(first, "load()", *more, signature=f"run(items []{star}Item)", after=after)}

    [repair], _ = restored(
        fork, tree("", "open(&items[0])"), tree("*", "open(items[0])"), tree("", "open(&items[0])", "keep(items[0])")
    )
    assert repair.status == "manual" and "keep would not take" in repair.reason


def test_a_folder_that_the_fork_had_deleted_goes_whole(fork):
    files = {f"ui/{number}.yaml": f"page: {number}\n" for number in range(6)}
    files |= {"ui/README.md": "The pages.\n", "ui/all.yaml": "# Code generated by pack. DO NOT EDIT.\npages: 6\n"}
    trees = (
        files | {f"{name}.go": go(END, signature=f"{name}()") for name in "abcd"},
        dict.fromkeys(files),
        {"ui/new.yaml": "page: new\n"},
        {"ui/own.txt": "Ours.\n"},
    )
    [repair], _ = restored(fork, *trees)
    assert repair.status == "restored" and [each.name for each in (fork.path / "ui").iterdir()] == ["own.txt"]


def test_a_generated_file_names_its_generator(fork):
    old = {"Makefile": "generate:\n\tmockgen all\n", "a.go": go(END)}
    [repair], _ = restored(fork, old, {"mock.go": GENERATED + go(END, signature="Mock() error")}, {"NOTES": "2"})
    assert (repair.status, repair.commands) == ("manual", ("make generate",))


@pytest.mark.parametrize("line", ["c.Lock()", 'log.Info("locked")'])
def test_a_line_that_neither_side_touched_comes_back(fork, line):
    old, head = (go(f"if c.On {{\n\t{each}\n\twork(c)\n}}", END) for each in (line, "// " + line))
    fork.sync({"a.go": old}, {"OWNERS": "us"}, {"NOTES": "2"}, {"a.go": head, "OWNERS": "us"})
    scope = audit.Scope(fork.path, fork.revisions)
    done = audit.restore(scope, [each.id for each in fork.verify("carries").findings])
    assert [each.status for each in done.repairs] == ["restored"]
    assert f"-\t\t// {line}\n+\t\t{line}\n".encode() in done.patch


def test_what_the_fork_retired_stays_out_of_a_block_that_comes_back(fork):
    one, two = (f"    - name: {name}\n      value: set\n" for name in ("KEPT", "RETIRED"))
    old = fork.commit("Release 1.0", {"pod.yaml": POD.format(1, "")})
    base = fork.commit("Add settings", {"pod.yaml": POD.format(1, "    env:\n" + one + two)}, old)
    chosen = fork.commit("Remove a setting", {"pod.yaml": POD.format(1, "    env:\n" + one)}, base)
    upstream = fork.commit("Release 1.1", {"pod.yaml": POD.format(2, "")}, old)
    branch = fork.commit("Merge", {}, chosen, upstream, tree_of=upstream)
    head = fork.commit("Merge the sync", {}, chosen, branch, tree_of=branch)
    revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    patch = audit.restore(audit.Scope(fork.path, revisions)).patch
    assert b"KEPT" in patch and b"RETIRED" not in patch


def test_a_line_that_two_findings_share_comes_back_in_place_of_its_comment(fork):
    old, base = (go("open(c)", "", f"note(c{more})", "", END) for more in ("", ", c.Own()"))
    head = base.replace("note", "// note")
    repairs, read = restored(fork, {"a.go": old}, {"a.go": base}, {"NOTES": "2"}, {"a.go": head})
    assert ([each.status for each in repairs], read("a.go")) == (["restored"] * 2, base)


@pytest.mark.parametrize(
    ("path", "frame", "values"),
    [
        (
            "Dockerfile",
            "FROM {} AS build\nRUN build\n",
            ("go:1.23-slim", "own.io/kit:1.23", "go:1.24-slim", "own.io/kit:1.24"),
        ),
        ("ui.yaml", "images:\n  - lab/notebook:{}\n", ("main-1a2b", "v1.6.0", "latest", "v1.6.0")),
        (
            "package.json",
            '{{\n\t"dependencies": {{\n\t\t"glob": "{}",\n\t\t"z": "1"\n\t}}\n}}\n',
            ("9.0.2", "9.1.0", "9.0.3", "9.1.0"),
        ),
    ],
)
def test_a_setting_that_both_sides_changed_stays_the_forks(fork, path, frame, values):
    repairs, read = restored(fork, *({path: frame.format(each)} for each in values[:3]), with_warnings=True)
    assert ([each.status for each in repairs], read(path)) == (["restored"], frame.format(values[3]))


def test_a_directive_gets_a_block_where_the_head_has_none(fork):
    lone, pins = "replace a.io/a => ../a\n", "\tb.io/b => c.io/b v1.2.3\n\td.io/d => c.io/d v1.0.0\n"
    old, base = (
        MODULE.format("\ta.io/a v1.0.0\n", "\n" + each) for each in (lone, f"replace (\n\t{lone[8:]}{pins})\n")
    )
    upstream = old.replace("1.22", "1.23")
    _, read = restored(fork, *({"go.mod": each} for each in (old, base, upstream)))
    assert read("go.mod") == f"{upstream}\nreplace (\n{pins})\n"


def test_a_pin_does_not_take_back_upstreams_update(fork):
    old, upstream = (MODULE.format(f"\ta.io/a {each}\n", "") for each in ("v1.4.0", "v1.9.0"))
    trees = old, old + "\nreplace a.io/a => a.io/a v1.3.0\n", upstream
    repairs, read = restored(fork, *({"go.mod": each} for each in trees), with_warnings=True)
    assert ([each.status for each in repairs], read("go.mod")) == (["manual"], upstream)


def test_an_error_check_is_known_by_the_call_before_it(fork):
    check = 'if err != nil {{\n\tlog.Fatalf("Cannot read {}: %v", err)\n}}'
    volume, keys = ["err = loadVolume(c)", check.format("it")], ["keys, err := readKeys(dir)", check.format("keys")]
    trees = (volume, "c"), (keys, "c"), ([volume[0], check.format("the volume")], "c, 2")
    trees = [go("err := open(c)", *steps, f"serve({given})", "return err") for steps, given in trees]
    repairs, read = restored(fork, *({"a.go": each} for each in trees), with_warnings=True)
    assert ({each.status for each in repairs}, read("a.go")) == ({"manual"}, trees[2])
    assert "both sides changed `err = loadVolume(c)`" in repairs[0].reason


def test_a_block_comes_out_of_its_comment_with_its_end(fork):
    base = go("open(c)", "if c.Block == nil {\n\tc.Block = latest()\n}", "load(c)", END)
    head = go("open(c)", "// if c.Block == nil {", "// \tc.Block = latest()", "// }", "load(c)", END)
    _, read = restored(fork, {"a.go": go("open(c)", "load(c)", END)}, {"a.go": base}, {"NOTES": "2"}, {"a.go": head})
    assert read("a.go") == base


def test_a_second_copy_goes_beside_another_repair_of_its_file(fork):
    trees = "a: 1\n", "own: 1\na: 1\ntls: true\n", "tls: true\na: 1\n", "tls: true\na: 1\ntls: true\n"
    repairs, read = restored(fork, *({"values.yaml": each} for each in trees))
    assert {each.status for each in repairs} == {"restored"}
    assert sorted(read("values.yaml").splitlines()) == ["a: 1", "own: 1", "tls: true"]


def test_a_caller_does_not_hand_a_value_to_a_function_that_stays_without_its_use(fork):
    def app(made, given, taken, server):
        serve = f"\nfunc serve(c Config{taken}) {{\n\topen(c)\n\tlisten(c, {server})\n}}\n"
        return {"a.go": go("load(c)", *made, f"serve(c{given})", END, after=serve)}

    base = app(["keys := readKeys(c)"], ", keys", ", keys Keys", "secure(keys)")
    upstream = app([], "", "", "pooled()")
    repairs, read = restored(fork, app([], "", "", "plain()"), base, upstream, with_warnings=True)
    assert ({each.status for each in repairs}, read("a.go")) == ({"manual"}, upstream["a.go"])


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ("if c.Head == nil {\n\treturn nil\n}", "if c.Head == nil {\n\treturn missing(c)\n}", "would stand twice"),
        ("err = accept(c)", "c.Mode, err = mode()", "overwritten unread"),
    ],
)
def test_neighbours_that_compile_and_undo_each_other(first, second, reason):
    merged, *sides = (
        go("err := open(c)", "note(err)", *each, "return err").encode() for each in ([first, second], [first], [second])
    )
    [slip] = GO.slips(merged, sides)
    assert reason in slip.reason


def test_code_for_a_replaced_module_brings_the_replacement(fork):
    module, swap = MODULE.format("\ta.io/lib v1.0.0\n", ""), "\nreplace a.io/lib => own.io/lib v1.0.1\n"
    base = {"go.mod": module + swap, "a.go": go("lib.Own(c)", "load(c)", END, imports=['"a.io/lib"'])}
    fork.sync({"go.mod": module, "a.go": go("load(c)", END)}, base, {"NOTES": "2"})
    only = [each.id for each in fork.verify("carries").findings if each.path == "a.go"]
    assert audit.restore(audit.Scope(fork.path, fork.revisions), only).files == ("a.go", "go.mod")


def test_a_field_is_not_set_by_its_namesake(fork):
    fake = "package app\n\ntype Fake struct{ Port int }\n\nvar fake = Fake{Port: 2}\n"
    load = "\nfunc Load(c *Config) {{\n\tc.Name = name()\n{}}}\n"
    old = {"a.go": STRUCT.format("\tName string\n") + load.format(""), "fake.go": fake}
    base = STRUCT.format("\tName string\n\tPort int\n") + load.format("\tc.Port = port()\n")
    fork.sync({**old, "b.go": "package app\n\nfunc port() int { return 1 }\n"}, {"a.go": base}, {"NOTES": "2"})
    only = [each.id for each in fork.verify("carries").findings if "field Port" in each.message]
    assert only and b"+\tc.Port = port()" in audit.restore(audit.Scope(fork.path, fork.revisions), only).patch


def test_a_call_that_the_fork_moved_and_guarded_is_not_doubled(fork):
    guarded = "if c.Audited {\n\tsend(c)\n}"
    trees = {"a.go": go("send(c)", "wait(c)", END)}, {"a.go": go("wait(c)", guarded, END)}, {"NOTES": "2"}
    repairs, read = restored(fork, *trees)
    assert repairs and read("a.go").count("send(c)") == 1


def test_a_package_does_not_stand_in_for_a_local_of_its_name(fork):
    check, count = "if bytes.Equal(c.A, c.B) {\n\treturn nil\n}", ("bytes := 0", "fill(c, &bytes)")
    old, base, upstream = (
        {"a.go": go(check, *middle, "send(c)", END, imports=['"bytes"'])}
        for middle in (count, (*count, "send(c.Meter, bytes)"), ())
    )
    [repair], read = restored(fork, old, base, upstream, with_warnings=True)
    assert repair.status == "manual" and "c.Meter" not in read("a.go")


@pytest.mark.parametrize(("number", "status"), [("0x7", "manual"), ("8", "restored")])
@pytest.mark.parametrize(
    ("holder", "entry"),
    [
        ("handlers := map[int]func(){{\n{}}}\nserve(handlers)", "\t{}: {},\n"),
        ("switch c.Kind {{\n{}}}", "case {}:\n\t{}()\n"),
    ],
)
def test_a_key_does_not_come_back_beside_another_constant_of_its_value(fork, holder, entry, number, status):
    def app(*entries):
        return {"a.go": go(holder.format("".join(entry.format(*each) for each in entries)), END)}

    first, last = ("1", "ping"), ("99", "quit")
    ours, theirs = {"own.go": "package app\n\nconst Audit = 7\n"}, {"new.go": f"package app\n\nconst Blob = {number}\n"}
    upstream = app(first, last, ("Blob", "store")) | theirs
    base = app(first, ("Audit", "record"), last) | ours
    repairs, _ = restored(fork, app(first, last), base, upstream, upstream | ours)
    assert [each.status for each in repairs] == [status]
    assert ("the same key" in repairs[0].reason) == (status == "manual")
