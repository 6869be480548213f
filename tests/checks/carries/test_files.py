"""Carries outside Go. Each row is one file in the four trees, and the findings that it must give."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Fork, Mode, shown

LOST, QUIET = [("error", "carry-lost")], []


def pod(*env, image="op:v1.0.0"):
    entries = "".join(f"        - {{name: {name}, value: '{value}'}}\n" for name, value in env)
    containers = f"  containers:\n    - name: op\n      image: {image}\n      env:\n{entries}"
    return f"apiVersion: v1\nkind: Pod\nmetadata: {{name: op}}\nspec:\n{containers}"


def role(*rules):
    rows = "".join(f"- {{apiGroups: [''], resources: [{what}], verbs: [{verbs}]}}\n" for what, verbs in rules)
    return f"apiVersion: v1\nkind: Role\nmetadata: {{name: op}}\nrules:\n{rows}"


def mod(*lines):
    return "module a.example/a\n\ngo 1.24\n" + "".join(f"{line}\n" for line in lines)


A, B, C = ("A", 1), ("B", 2), ("C", 3)
NET = "require x.example/net v0.{}.0"
ROWS = {
    "env kept in another order": ("a.yaml", pod(A), pod(A, B), pod(A, C), pod(C, B, A), QUIET),
    "env lost": ("a.yaml", pod(A), pod(A, B), pod(A, C), pod(A, C), LOST),
    "env commented out": ("a.yaml", pod(A), pod(A, B), pod(A, C), pod(A, C) + "#        - {name: B}\n", LOST),
    "env doubled": ("a.yaml", pod(A), pod(A, B), pod(B, A), pod(B, A, B), [("error", "carry-doubled")]),
    "key doubled": ("a.yaml", "a: 1", "a: 1\nb: 2", "b: 3\na: 1", "b: 3\na: 1\nb: 2", [("error", "carry-doubled")]),
    "env absorbed": ("a.yaml", pod(A), pod(A, B), pod(B, A, C), pod(B, A, C), QUIET),
    "env resurrected": ("a.yaml", pod(A, B), pod(A), pod(A, B, C), pod(A, B, C), [("error", "carry-resurrected")]),
    "upstream's env left out": ("a.yaml", pod(A), pod(A, B), pod(A, C), pod(A, B), [("error", "upstream-change-lost")]),
    "pin raised by upstream": ("a.yaml", pod(A), pod(A, image="op:v1.0.5"), *[pod(A, image="op:v1.1.0")] * 2, QUIET),
    "pin downgraded": (
        *("a.yaml", pod(A), pod(A, image="op:v1.2.0"), *[pod(A, image="op:v1.1.0")] * 2),
        LOST,
    ),
    "a time stamp renewed": (
        "a.yaml",
        "a: 1",
        "a: 1\nat: 2026-01-02T03:04:05Z",
        "a: 2",
        "a: 2\nat: 2026-03-04T05:06:07Z",
        QUIET,
    ),
    "a listed image's tag replaced by upstream": (
        "a.yaml",
        "- x/op:main-6e4a",
        "- x/op:stable",
        *["- x/op:latest"] * 2,
        LOST,
    ),
    "a listed image's tag undone": ("a.yaml", "- x/op:main", "- x/op:stable", *["- x/op:main\n- b"] * 2, LOST),
    "an owner lost": ("DOWNSTREAM_OWNERS", "- a", "- a\n- b", "- a\n- c", "- a\n- c", [("warning", "carry-lost")]),
    "toolchain tidied away": (
        "go.mod",
        mod(),
        mod("toolchain go1.25.3"),
        *[mod(NET.format(1))] * 2,
        [("warning", "carry-lost")],
    ),
    "a module that only the fork still needs": (
        "go.mod",
        mod(NET.format(1)),
        mod(NET.format(1), "exclude a v1.0.0"),
        mod(),
        mod(NET.format(1), "exclude a v1.0.0"),
        QUIET,
    ),
    "upstream's module tidied away": (
        "go.mod",
        mod(),
        mod(),
        mod(NET.format(1)),
        mod(),
        QUIET,
    ),
    "upstream's module held back": (
        "go.mod",
        *[mod(NET.format(1))] * 2,
        mod(NET.format(2)),
        mod(NET.format(1)),
        [("error", "upstream-change-lost")],
    ),
    "registry lost in a bump": (
        "a.yaml",
        pod(A),
        pod(A, image="our/op:v1.0.0"),
        *[pod(A, image="op:v1.1.0")] * 2,
        LOST,
    ),
    "rules merged": (
        *("a.yaml", role(("pods", "get")), role(("pods", "get"), ("secrets", "get")), role(("pods, jobs", "get"))),
        *(role(("jobs, pods, secrets", "get")), QUIET),
    ),
    "verb lost": (
        "a.yaml",
        role(("pods", "get")),
        role(("pods", "get, list")),
        *[role(("pods, jobs", "get"))] * 2,
        LOST,
    ),
    "an entry like upstream's new one": ("a.yml", "b: [main]", "b: [main, r-1.0]", *["b: [main, r-2.0]"] * 2, LOST),
    "an empty mapping lost": ("a.yaml", "a: 1", "a: 1\nemptyDir: {}", "a: 2", "a: 2", LOST),
    "an empty mapping filled": ("a.yaml", "a: 1", "a: 1\nb: {}", *["a: 1\nb: {c: 1}"] * 2, QUIET),
    "a setting under the wrong entry": (
        *("a.yaml", "c: [{name: a}, {name: b}]", "c: [{name: a, x: 1}, {name: b}]", "c: [{name: a}, {name: b, y: 1}]"),
        *("c: [{name: a}, {name: b, x: 1, y: 1}]", [("error", "carry-lost")]),
    ),
    "a prerequisite lost": ("Makefile", "all: a\n", "all: a sign\n", "all: a b\n", "all: a b\n", LOST),
    "a command broken in two": ("a.sh", "a\n", "a\nget x y\n", "b\n", "b\nget \\\n  x y\n", QUIET),
    "json reformatted": ("a.json", '{"a": 1}', '{"a": 1, "b": 2}', '{"a": 3}', '{\n\t"b": 2,\n\t"a": 3\n}', QUIET),
    "json lost": ("a.json", '{"a": 1}', '{"a": 1, "b": 2}', '{"a": 3}', '{"a": 3}', LOST),
    "template line lost": ("t.yaml", "a: {{ .A }}", "a: {{ .A }}\nb: {{ .B }}", *["a: {{ .C }}"] * 2, LOST),
    "requirement in another block": (
        *("go.mod", mod(), mod(NET.format(1)), mod("require a.example/b v1.0.0")),
        *(mod("require (", "x.example/net v0.1.0", "a.example/b v1.0.0", ")"), QUIET),
    ),
    "requirement overtaken": ("go.mod", *(mod(NET.format(n)) for n in (1, 9, 10, 10)), QUIET),
    "requirement downgraded": (
        "go.mod",
        *(mod(NET.format(n)) for n in (1, 10, 9, 9)),
        LOST,
    ),
    "requirement reverted": ("go.mod", *(mod(NET.format(n)) for n in (1, 9, 1, 1)), LOST),
    "replace lost": (
        "go.mod",
        mod(),
        mod("replace x.example/net => y.example/net v1.0.0"),
        *[mod(NET.format(1))] * 2,
        LOST,
    ),
    "replace of an unlisted module": (
        "go.mod",
        mod(),
        mod("replace x.example/a => x.example/a v1.0.0"),
        mod(),
        mod(),
        LOST,
    ),
    "replace outgrown": (
        *("go.mod", mod(NET.format(1)), mod(NET.format(1), "replace x.example/net => x.example/net v0.2.0")),
        *(*[mod(NET.format(3))] * 2, QUIET),
    ),
    "go.sum is not compared": ("go.sum", "a\n", "a\nb\n", "c\n", "c\n", QUIET),
    "recipe line lost": (
        "Makefile",
        "a:\n\tbuild\n",
        "a:\n\tbuild\n\tsign\n",
        *["a:\n\tbuild\nb:\n\tsign\n"] * 2,
        LOST,
    ),
    "one line edited by both": ("a.sh", *(f"run --name op {x}\n" for x in ("", "--fips", "-v", "-v --fips")), QUIET),
    "a flag lost from that line": ("a.sh", *(f"run --name op {x}\n" for x in ("", "--fips", "-v", "-v")), LOST),
    "line commented out": ("a.py", "a()\n", "a()\ncheck()\n", "a()\nb()\n", "a()\n# check()\nb()\n", LOST),
    "crlf": ("Dockerfile", "FROM a\n", "FROM a\nUSER 1\n", "FROM a\nRUN b\n", b"FROM a\r\nRUN b\r\nUSER 1\r\n", QUIET),
    "latin-1 lines that differ": (
        "a.cfg",
        b"a\n",
        b"a\ncaf\xe9\n",
        b"a\nb\n",
        b"a\nb\ncaf\xe8\n",
        [("warning", "carry-changed")],
    ),
    "utf-16": ("a.cfg", *(text.encode("utf-16") for text in ("a\n", "a\nours\n", "a\nb\n", "a\nb\n")), LOST),
    "latin-1": ("a.cfg", b"a\n", b"a\ncaf\xe9\n", b"a\nb\n", b"a\nb\n", LOST),
    "docs are a warning": ("README.md", "a\n", "a\nours\n", "a\nb\n", "a\nb\n", [("warning", "carry-lost")]),
    "so is a comment alone": ("a.sh", "a\n", "# ours\na\n", "a\nb\n", "a\nb\n", [("warning", "carry-lost")]),
    "a comment beside kept code": ("a.sh", "a\n", "a\n# why\nc\n", "a\nb\n", "a\nb\nc\n", QUIET),
    "whole file": ("ours.yaml", None, "a: 1\n", None, None, LOST),
    "empty file": ("keep/.gitkeep", None, "", None, None, LOST),
    "deleted file is back": ("ci.sh", "a\n", None, "b\n", "b\n", [("error", "carry-resurrected")]),
    "deleted file stays deleted": ("ci.sh", "a\n", None, "b\n", None, QUIET),
    "upstream's new file left out": ("new.yaml", None, None, "a: 1\n", None, [("error", "upstream-change-lost")]),
    "a stray file": ("tmp/role.yaml", None, None, None, "a: 1\n", [("warning", "new-divergence")]),
    "binary": ("logo.bin", b"\0a", b"\0b", b"\0a", b"\0a", LOST),
    "upstream's run bit": ("a.sh", "a\n", "a\n", Mode("100755", "a\n"), "a\n", [("error", "upstream-change-lost")]),
    "run bit": ("a.sh", "a\n", Mode("100755", "a\n"), "b\n", "b\n", LOST),
    "symlink": ("link", *(Mode("120000", target) for target in ("a", "../../etc", "a", "a")), LOST),
    "submodule": ("lib", *(Mode("160000", digit * 40) for digit in "1211"), LOST),
    "generated code": (
        "zz.go",
        *(f"// Code generated by x. DO NOT EDIT.\npackage a\nvar v = {n}\n" for n in "1211"),
        QUIET,
    ),
    "conflict markers": (
        *("a.sh", "a\n", "b\n", "c\n", "<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> v1\n"),
        [("error", "conflict-unresolved")],
    ),
}


@pytest.mark.parametrize(("path", "old", "base", "upstream", "head", "expected"), ROWS.values(), ids=ROWS)
def test_fates(fork, path, old, base, upstream, head, expected):
    fork.sync({path: old, "NOTES": "1"}, {path: base}, {path: upstream, "NOTES": "2"}, {path: head})
    report = fork.verify("carries")
    assert [row[:2] for row in shown(report)] == expected
    assert bool(report.not_checked) == (("error", "conflict-unresolved") in expected)


def test_a_manifest_follows_upstreams_rename(fork):
    sides = {"base": {"a/pod.yaml": pod(A, B)}, "upstream": {"a/pod.yaml": None, "b/operator.yaml": pod(A, C)}}
    fork.sync({"a/pod.yaml": pod(A)}, **sides, head={"b/operator.yaml": pod(A, B, C)})
    assert shown(fork.verify("carries")) == []
    fork.sync({"a/pod.yaml": pod(A)}, **sides)
    assert shown(fork.verify("carries")) == [("error", "carry-lost", "b/operator.yaml", "Pod/op")]


def test_many_lost_files_of_one_folder_are_one_finding(fork):
    fork.sync({"a": "1"}, {f"ours/deploy/{n}.yaml": f"key{n}: {n}" for n in range(9)}, {"a": "2"})
    (finding,) = fork.verify("carries").findings
    assert (finding.path, finding.message, len(finding.places)) == ("ours/deploy", "The sync lost 9 whole files.", 9)


def test_a_vendored_file_counts_only_where_it_was_patched_by_hand(fork):
    def vendored(version, *calls):
        return {
            "vendor/modules.txt": version,
            "vendor/x/x.go": "package x\n\nfunc F() {\n" + "\n".join(calls) + "\n}\n",
        }

    old = fork.commit("Release 1", {"a": "1"})
    tool = fork.commit("Vendor", vendored("v1", "first()"), old)
    base = fork.commit("Patch x", vendored("v1", "first()", "limit()"), tool)
    upstream = fork.commit("Release 2", {"a": "2"}, old)
    for before, expected in ((tool, []), (base, [("error", "carry-lost", "vendor/x/x.go", "F")])):
        head = fork.commit("Merge", vendored("v2", "second()"), before, upstream, tree_of=upstream)
        report = fork.verify("carries", old_upstream=old, base=before, upstream=upstream, head=head)
        assert shown(report) == expected


def test_vendoring_is_no_patch_where_a_merge_hides_it_from_the_manifests_history(fork):
    def vendored(version, call):
        return {"vendor/modules.txt": version, "vendor/x/x.go": f"package x\n\nfunc F() {{\n{call}\n}}\n"}

    old = fork.commit("Release 1", {"a": "1"})
    first = fork.commit("Vendor", vendored("v1", "first()"), old)
    earlier = fork.commit("Vendor again", vendored("v2", "other()"), first)
    replayed = fork.commit("Vendor once more", vendored("v2", "second()"), first)
    base = fork.commit("Merge the rebase", {}, earlier, replayed, tree_of=replayed)
    upstream = fork.commit("Release 2", {"a": "2"}, old)
    head = fork.commit("Merge", vendored("v3", "third()"), base, upstream, tree_of=upstream)
    assert shown(fork.verify("carries", old_upstream=old, base=base, upstream=upstream, head=head)) == []


def test_a_missing_blob_is_not_checked_and_hides_nothing_else(fork):
    fork.sync({"a.sh": "a\n", "b.sh": "b\n"}, {"a.sh": "a\nours\n", "b.sh": "b\nours too\n"}, {"c": "c"})
    blob = fork.git("rev-parse", f"{fork.revisions['base']}:a.sh")
    (fork.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    report = fork.verify("carries")
    assert shown(report) == [("error", "carry-lost", "b.sh", "")]
    assert [(each.path, "not in this clone" in each.reason) for each in report.not_checked] == [("a.sh", True)]


def test_yaml_that_the_sync_broke_is_not_passed(fork):
    fork.sync({"a.yaml": "a: 1\n"}, {"a.yaml": "a: 1\nb: 2\n"}, {"c": "c"}, {"a.yaml": "a: 1\nb: 2\n  c: [\n"})
    assert [each.reason[:7] for each in fork.verify("carries").not_checked] == ["line 3:"]


STATEMENTS = st.lists(st.sampled_from(["a()", "b(x)", "x := c()", "if x { return }", "y = T{K: 1}"]), max_size=5)
CONTENT = {
    ".go": STATEMENTS.map(
        lambda lines: "package p\n\nfunc F{}() {{\n" + "\n".join(lines).replace("{", "{{").replace("}", "}}") + "\n}}\n"
    ),
    ".yaml": st.dictionaries(st.sampled_from("abc"), st.integers(0, 2)).map(
        lambda d: "".join(f"{k}{{0}}: {v}\n" for k, v in d.items())
    ),
    ".sh": st.lists(st.sampled_from(["run a", "run b", "# note", "fi"])).map("\n".join),
}


def trees(*numbers):
    files = {
        f"d{n}/f{ending}": st.none() | text.map(lambda t, n=n: t.format(n))
        for n in numbers
        for ending, text in CONTENT.items()
    }
    return st.fixed_dictionaries({}, optional=files)


@settings(max_examples=30)
@given(old=trees(1, 2), ours=trees(1), theirs=trees(2))
def test_a_clean_merge_of_changes_to_different_files_gives_no_error(tmp_path_factory, old, ours, theirs):
    fork = Fork(tmp_path_factory.mktemp("merge") / "fork")
    report = fork.sync({"README": "a", **old}, ours, theirs, head=ours).verify()
    assert not report.failed, shown(report)
    assert report == fork.verify()


@settings(max_examples=15)
@given(old=trees(1, 2), ours=trees(1, 2))
def test_a_sync_that_changes_nothing_gives_no_finding(tmp_path_factory, old, ours):
    fork = Fork(tmp_path_factory.mktemp("same") / "fork")
    assert shown(fork.sync({"README": "a", **old}, ours, head=ours).verify()) == []


def test_the_run_bit_of_data_is_only_a_note(fork):
    report = fork.sync({"a.gz": b"\0"}, {"a.gz": Mode("100755", b"\0")}, {"b": "1"}).verify("carries")
    assert [(each.severity, each.symbol) for each in report.findings] == [("note", "run bit")]


LOCKS = {
    "package-lock.json": '{{"packages": {{"node_modules/parser": {{\n "version": "{}"}}}}}}',
    "yarn.lock": 'parser@^1.0.0:\n  version "{}"\n',
    "pnpm-lock.yaml": "packages:\n  parser@{}:\n    resolution: x\n",
    "Cargo.lock": '[[package]]\nname = "parser"\nversion = "{}"\n',
    "Gemfile.lock": "GEM\n  specs:\n    parser ({})\n",
}


@pytest.mark.parametrize("path", LOCKS)
@pytest.mark.parametrize(("theirs", "expected"), [("1.0.0", LOST), ("1.0.2", LOST), ("1.1.0", QUIET)])
def test_an_upgrade_that_only_a_lock_file_had(fork, path, theirs, expected):
    fork.sync(*({path: LOCKS[path].format(each), "N": each} for each in ("1.0.0", "1.0.9", theirs)))
    assert [row[:2] for row in shown(fork.verify("carries")) if row[2] == path] == expected


def test_a_lock_file_of_an_unknown_form_is_not_checked(fork):
    report = fork.sync(*({"mix.lock": each} for each in "abc")).verify("carries")
    assert [each.path for each in report.not_checked] == ["mix.lock"]


@pytest.mark.parametrize(("marked_in", "expected"), [(0, [("warning", "carry-lost")]), (3, LOST)])
def test_only_the_base_can_mark_a_file_as_generated(fork, marked_in, expected):
    trees = [{"a.yaml": "a: 1\n"}, {"a.yaml": "a: 1\nours: strict\n"}, {"a.yaml": "a: 2\n"}, {}]
    trees[marked_in][".gitattributes"] = "a.yaml linguist-generated\n"
    assert [row[:2] for row in shown(fork.sync(*trees).verify("carries")) if row[2] == "a.yaml"] == expected
