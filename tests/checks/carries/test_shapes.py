"""Patches applied twice, lines that upstream moved, patched vendored files and patch files."""

import difflib

import pytest

from carrycheck import audit
from tests.support import Mode, shown


def body(*lines, name="int finish(void)"):
    return f"{name}\n{{\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"


def go(*lines):
    return "package a\n\n" + body(*lines, name="func Settle()").replace("\n{", " {")


FEE = ("if foreign {", "\tfee()", "}")
TWICE = {
    "in one place": (
        ("a()", *FEE, "b()", "c()"),
        ("a()", *FEE, "b()", "c()"),
        ("a()", *FEE, *FEE, "b()", "c()"),
        "error",
    ),
    "a little further on": (
        ("a()", *FEE, "b()", "c()"),
        ("a()", "b()", *FEE, "c()"),
        ("a()", *FEE, "b()", *FEE, "c()"),
        "error",
    ),
    "a call that the function had": (
        ("a()", "b()", "c()", "a()"),
        ("a()", "b()", "c()", "a()"),
        ("a()", "b()", "c()", "a()", "a()"),
        "error",
    ),
    "an exit that each side added": (
        ("a()", "b()", "if own {", "\ta()", "}", "c()"),
        ("a()", "b()", "c()", "if late {", "\ta()", "}"),
        ("a()", "b()", "if own {", "\ta()", "}", "c()", "if late {", "\ta()", "}"),
        None,
    ),
    "once": (("a()", *FEE, "b()", "c()"), ("a()", "b()", *FEE, "c()"), ("a()", "b()", *FEE, "c()"), None),
    "one call at two places": (
        ("f()", "a()", "b()", "c()"),
        ("a()", "b()", "c()", "f()"),
        ("f()", "a()", "b()", "c()", "f()"),
        "warning",
    ),
    "two statements with a part in common": (
        ("a()", "put(1, f())", "b()", "c()"),
        ("a()", "put(2, f())", "b()", "c()"),
        ("a()", "put(1, f())", "put(2, f())", "b()", "c()"),
        None,
    ),
    "under two conditions": (
        ("a()", *FEE, "b()", "c()"),
        ("a()", "if late {", *FEE[1:], "b()", "c()"),
        ("a()", *FEE, "if late {", *FEE[1:], "b()", "c()"),
        None,
    ),
}


@pytest.mark.parametrize(("path", "write"), [("a.go", go), ("a.c", body), ("a.ts", None)])
@pytest.mark.parametrize(("base", "upstream", "head", "severity"), TWICE.values(), ids=TWICE)
def test_a_patch_applied_twice(fork, path, write, base, upstream, head, severity):
    def script(*lines):
        return body(*lines, name="function f()").replace("if ", "if (").replace(" {\n\t\t", ") {\n\t\t")

    fork.sync(*({path: (write or script)(*each)} for each in (("a()", "b()", "c()"), base, upstream, head)))
    assert [each[:2] for each in shown(fork.verify("carries"))] == [(severity, "carry-applied-twice")] * bool(severity)


STAYS = body("keep_this();", name="int other(void)")
LINES = ("open_link(url);", "send(url, PLAIN);", "read_reply();", "close_link();")


@pytest.mark.parametrize(
    "ours", [("send(url, TLS);",), ("check_peer();", LINES[1]), ()], ids=["edit", "new", "removal"]
)
def test_a_line_goes_along_into_another_file(fork, ours):
    carried = body(LINES[0], *ours, *LINES[2:])
    upstream = {"a.c": STAYS, "link.c": body(*LINES)}
    fork.sync({"a.c": STAYS + body(*LINES)}, {"a.c": STAYS + carried}, upstream, {"link.c": carried})
    assert shown(fork.verify("carries")) == []


def test_a_line_that_did_not_go_along_names_its_new_file(fork):
    carried = body(LINES[0], "send(url, TLS);", *LINES[2:])
    fork.sync({"a.c": STAYS + body(*LINES)}, {"a.c": STAYS + carried}, {"a.c": STAYS, "link.c": body(*LINES)})
    (finding,) = fork.verify("carries").findings
    assert (finding.severity, finding.rule) == ("error", "carry-lost")
    assert "Upstream moved the lines around it to link.c, where it now belongs." in finding.evidence


DIAL = "vendor/example.com/wire/dial.go"


def vendoring(version, *lines, path=DIAL):
    return {"vendor/modules.txt": f"# example.com/wire {version}\n", DIAL: None, path: go(*lines)}


def bumped(fork, first, patch, bump, subject="Bump wire"):
    start = fork.commit("Start", {"main.go": "package main\n", **first})
    base = fork.commit(*patch, start, ref="refs/heads/main")
    fork.revisions = {"base": base, "head": fork.commit(subject, bump, base, ref="refs/heads/sync")}
    return fork


PATCH = ("Check the peer", {DIAL: go("verify()", "open()")})
BUMPS = {
    "overwritten": (PATCH, vendoring("v2", "open()", "greet()"), [("error", "carry-lost")]),
    "vendored again": (PATCH, {DIAL: go("open()")}, [("error", "carry-lost")]),
    "the release has it": (PATCH, vendoring("v2", "verify()", "open()", "greet()"), []),
    "it has it in another file": (PATCH, vendoring("v2", "verify()", "open()", path=DIAL.replace("dial", "b")), []),
    "no patch": (("Bump wire", vendoring("v1.1", "verify()", "open()")), vendoring("v2", "open()"), []),
}


@pytest.mark.parametrize(("patch", "bump", "found"), BUMPS.values(), ids=BUMPS)
def test_a_bump_of_vendored_code(fork, patch, bump, found):
    report = bumped(fork, vendoring("v1", "open()"), patch, bump | {"main.go": "package other\n"}).verify("carries")
    assert [each[:2] for each in shown(report)] == found


def test_a_bump_that_wipes_out_a_vendored_file_of_the_forks(fork):
    own = DIAL.replace("dial", "own")
    bump = vendoring("v2", "open()", "greet()") | {own: None}
    bumped(fork, vendoring("v1", "open()"), ("Harden it", {own: "package a\n\nfunc init() { harden() }\n"}), bump)
    assert [each[:3] for each in shown(fork.verify("carries"))] == [("error", "carry-lost", own)]


def test_a_vendored_patch_that_is_removed_on_purpose(fork):
    bumped(fork, vendoring("v1", "open()"), PATCH, {DIAL: go("open()")}, "<drop>: The patch to wire")
    assert [(each.severity, each.rule) for each in fork.verify("carries").findings] == [("note", "carry-retired")]


@pytest.mark.parametrize(("subject", "found"), [("Update wire to 1.1", 0), ("Check the peer", 1)])
def test_a_vendored_folder_that_no_tool_lists(fork, subject, found):
    versions = ({"vendor/wire.py": f"def dial():\n    {call}()\n"} for call in ("first", "second", "third"))
    bumped(fork, next(versions), (subject, next(versions)), next(versions))
    assert len(shown(fork.verify("carries"))) == found


def test_a_bump_on_the_sync_branch_retires_nothing(fork):
    fork.sync(vendoring("v1", "open()"), PATCH[1], {"NEWS": "1"}, PATCH[1])
    fork.revisions["head"] = fork.commit("Bump wire", vendoring("v2", "open()", "greet()"), fork.revisions["head"])
    assert shown(fork.verify("carries")) == [("error", "carry-lost", DIAL, "Settle")]


def test_an_overwritten_patch_is_restored(fork):
    bumped(fork, vendoring("v1", "open()"), PATCH, vendoring("v2", "open()", "greet()"))
    assert b"+\tverify()\n \topen()\n \tgreet()" in audit.restore(audit.Scope(fork.path, fork.revisions)).patch


def text(words):
    return "".join(f"{word}\n" for word in words.split())


def diff(old, new, path="src/a.c"):
    return "".join(
        difflib.unified_diff(text(old).splitlines(True), text(new).splitlines(True), f"a/{path}", f"b/{path}")
    )


OLD, PATCHED = "one two three four five six seven", "one two three FOUR five six seven"
OURS = {"patches/own.patch": diff(OLD, PATCHED), "Makefile": "all:\n\tpatch -p1 < patches/own.patch\n"}
STALE = [("error", "patch-stale")]
TARGETS = {
    "shifted": ({"src/a.c": text(f"zero {OLD}")}, [], ""),
    "changed": ({"src/a.c": text(OLD.replace("four", "4"))}, STALE, "no longer applies to src/a.c"),
    "other context": ({"src/a.c": text(OLD.replace("one", "1"))}, [("warning", "patch-stale")], "only with fuzz"),
    "moved": ({"src/a.c": None, "lib/a.c": text(OLD)}, STALE, "has moved to lib/a.c"),
    "deleted": ({"src/a.c": None}, STALE, "is gone"),
    "absorbed": ({"src/a.c": text(PATCHED)}, [("note", "patch-absorbed")], "now has what this patch did"),
    "absorbed beside more": ({"src/a.c": text(PATCHED.replace("one", "1"))}, [("note", "patch-absorbed")], "now has"),
}


def patched(fork, ours, upstream, head=None, old=None):
    fork.sync(old or {"src/a.c": text(OLD), "a": "a"}, ours, upstream, ours | (head or {}))
    findings = fork.verify("carries").findings
    return [(each.severity, each.rule) for each in findings], " ".join(each.message for each in findings)


@pytest.mark.parametrize(("upstream", "found", "said"), TARGETS.values(), ids=TARGETS)
def test_a_patch_files_target(fork, upstream, found, said):
    rules, messages = patched(fork, OURS, upstream)
    assert rules == found
    assert said in messages


@pytest.mark.parametrize(
    ("build", "change", "severity"),
    [("git apply patches/*", "other context", "error"), ("true", "changed", "warning")],
)
def test_how_the_build_applies_it(fork, build, change, severity):
    assert patched(fork, OURS | {"Makefile": f"all:\n\t{build}\n"}, TARGETS[change][0])[0] == [
        (severity, "patch-stale")
    ]


@pytest.mark.parametrize(
    ("change", "rule"), [("deleted", "plan-deleted"), ("changed", "plan-rewritten"), ("absorbed", "plan-absorbed")]
)
def test_a_plan_foresees_it(fork, change, rule):
    patched(fork, OURS, TARGETS[change][0])
    findings = audit.plan(fork.path, upstream="v1.1.0", base="main", old_upstream="v1.0.0").findings
    assert [each.rule for each in findings if each.path == "patches/own.patch"] == [rule]


def test_a_refreshed_patch_has_lost_nothing(fork):
    old, new = (f"zero {each}".replace("two", "2") for each in (OLD, PATCHED))
    upstream = {"src/a.c": None, "lib/a.c": text(old)}
    assert patched(fork, OURS, upstream, {"patches/own.patch": diff(old, new, "lib/a.c")})[0] == []


SERIES = {
    "debian/patches/series": "z-first\n# left-out.patch\na-second -p1\n",
    "debian/patches/z-first": diff(OLD, PATCHED),
    "debian/patches/left-out.patch": diff("eight nine ten", "eight NINE ten"),
}


def test_a_series_is_applied_in_its_order(fork):
    ours = SERIES | {"debian/patches/a-second": diff(f"{PATCHED} eight", f"{PATCHED} eight".replace("seven", "7"))}
    old = {"src/a.c": text(f"{OLD} eight nine ten")}
    patched(fork, ours, {"src/a.c": text(f"{OLD} eight 9 ten".replace("seven", "sieben"))}, old=old)
    errors = [each[2] for each in shown(fork.verify("carries")) if each[0] == "error"]
    assert errors == ["debian/patches/a-second"]


def test_an_absorbed_patch_may_go_with_its_line_in_the_series(fork):
    ours = {"patches/series": "own.patch\n", "patches/own.patch": diff(OLD, PATCHED)}
    rules, _ = patched(fork, ours, {"src/a.c": text(PATCHED)}, {"patches/series": "\n", "patches/own.patch": None})
    assert {severity for severity, _ in rules} == {"note"}


def test_a_patch_for_a_subfolder_or_for_other_sources(fork):
    ours = OURS | {"patches/own.patch": diff(OLD, PATCHED, "a.c"), "patches/zlib.patch": diff("x", "y", "zlib/a.c")}
    assert patched(fork, ours, {"src/a.c": None})[0] == STALE


@pytest.mark.parametrize(
    ("ours", "upstream", "reason"),
    [
        ({"own.patch": diff(OLD, PATCHED).replace(" five\n", "five\n")}, {"src/a.c": "new\n"}, "no sound unified diff"),
        ({"own.patch": diff(OLD, PATCHED, "b.c")}, {"lib": Mode("160000", "1" * 40)}, "submodule"),
    ],
)
def test_a_patch_that_cannot_be_judged_is_named(fork, ours, upstream, reason):
    patched(fork, ours, upstream)
    assert [(each.path, reason in each.reason) for each in fork.verify("carries").not_checked] == [("own.patch", True)]
