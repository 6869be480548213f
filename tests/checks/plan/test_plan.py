"""The fork calls `guard` in `Serve`. Each test is something that upstream does next."""

import json

import pytest

from carrycheck import audit
from carrycheck.errors import CarrycheckError
from carrycheck.report import FORMATS, json_report, render
from tests.checks.crd.samples import with_fields
from tests.support import carrycheck, shown

FILE, OWN, LIB = "app/serve.go", "app/own.go", "lib/tls/tls.go"
SERVE = """package app

func Serve(c *Config) {
	addr := c.Address()
	prepare(c)
	if c.Secure {
		listen(addr)
		announce(c)
		count(c)
	}
	flush(c)
	finish(c)
}
"""
RUN = "package app\n\nfunc Run(c *Config) {\n\tServe(c)\n}\n"
OTHER = "\nfunc Other() int {\n\treturn 1\n}\n"
TLS = """package tls

type Options struct {
	MinVersion int
	Name       string
}

func Wrap(addr string) string {
	checked := check(addr)
	record(checked)
	return seal(checked)
}
"""
USES = """package app

import "example.com/pump/lib/tls"

func Own(o tls.Options) {
	use(tls.Wrap("a"), o.MinVersion)
}
"""
OLD = {FILE: SERVE + OTHER, "app/run.go": RUN, LIB: TLS, "go.mod": "module example.com/pump\n"}
GUARDED = SERVE.replace("\t\tcount", "\t\tguard(addr)\n\t\tcount")
CARRY = {FILE: GUARDED + OTHER}


def plan(fork, upstream, base=CARRY, old=None):
    fork.sync(OLD | (old or {}), base, upstream)
    report = audit.plan(fork.path, upstream="v1.1.0")
    assert not report.crashes, report.crashes
    assert not report.not_checked
    return report


def edited(before, after):
    assert before in SERVE
    return {FILE: SERVE.replace(before, after) + OTHER}


@pytest.mark.parametrize(
    ("upstream", "rule", "words", "is_flagged"),
    [
        (edited("count(c)", "tally(c)"), "rewritten", "changed the same lines of Serve", True),
        (edited("c.Secure", "c.Mode == Strict"), "rewritten", 'replaced the block "if c.Secure"', False),
        (edited("addr", "host"), "rewritten", "removed addr from Serve", False),
        ({FILE: "package app\n\nfunc Serve(c *Config) {\n\tc.Go()\n}\n" + OTHER}, "rewritten", "rewrote Serve", True),
        ({FILE: "package app\n" + OTHER}, "deleted", "deleted Serve", True),
        ({FILE: None}, "deleted", "deleted the file", True),
        ({FILE: "package app\n" + OTHER, "app/http.go": SERVE}, "moved", "moved Serve to app/http.go", True),
        ({FILE: None, "web/web.go": SERVE + OTHER}, "moved", "moved Serve to web/web.go", True),
        (edited("func Serve", "func Listen"), "moved", "renamed Serve to Listen", False),
        ({"app/run.go": RUN.replace("Serve", "serveAll")}, "unused", "no longer calls Serve", False),
    ],
)
def test_what_upstream_does_to_the_function(fork, upstream, rule, words, is_flagged):
    report = plan(fork, upstream)
    assert shown(report) == [("warning", f"plan-{rule}", FILE, "Serve")]
    finding, [carry] = report.findings[0], report.carries
    assert words in finding.message
    assert "the call to guard" in finding.message
    assert ("git will not flag this." not in finding.evidence) == is_flagged
    assert (finding.line, carry.title, carry.fate, carry.findings) == (
        9,
        "Serve: adds the call to guard",
        "at-risk",
        (finding.id,),
    )


@pytest.mark.parametrize(
    ("upstream", "words"),
    [
        ({LIB: TLS.partition("\nfunc")[0]}, "Wrap, which upstream deleted"),
        ({LIB: TLS.replace("Wrap", "Secure")}, "Wrap, which upstream renamed to Secure"),
        ({LIB: None, "pkg/crypto/tls.go": TLS}, "which upstream moved to pkg/crypto/tls.go"),
        ({LIB: TLS.replace("addr string", "addr string, port int")}, "Wrap, whose signature upstream changed"),
        ({LIB: TLS.replace(") string {", ") (string, error) {")}, "Wrap, whose signature upstream changed"),
        ({LIB: TLS.replace("\tMinVersion int\n", "")}, "Options.MinVersion, which upstream removed"),
        ({LIB: TLS.replace("addr string", "addr string, more ...string")}, None),
        ({LIB: TLS.replace("addr", "address")}, None),
        ({LIB: TLS.replace("Wrap(addr string)", "Wrap[T ~string](addr T)")}, None),
        ({LIB: None, "lib/tls/wrap.go": TLS}, None),
        ({"other/tls/tls.go": None}, None),
    ],
)
def test_what_upstream_does_to_what_the_carry_uses(fork, upstream, words):
    report = plan(fork, upstream, {OWN: USES}, {"other/tls/tls.go": TLS})
    assert shown(report) == [("warning", "plan-need-changed", OWN, "Own")] * bool(words)
    assert (words or "untouched") in report.findings[0].message


@pytest.mark.parametrize(
    ("base", "upstream", "expected"),
    [
        ({OWN: USES}, {OWN: "package app\n" + OTHER}, ("plan-collision", OWN, "Own")),
        ({OWN: USES}, {"app/new.go": "package app\n\nfunc Own() {}\n"}, ("plan-collision", OWN, "Own")),
        ({LIB: None}, {LIB: TLS + OTHER}, ("plan-comes-back", "lib", "")),
        ({"a.cfg": "x=1\nours=2\n"}, {"a.cfg": "x=1\ntheirs=2\n"}, ("plan-rewritten", "a.cfg", "")),
        ({"a.cfg": "x=2\n"}, {"a.cfg": "x=3\n"}, ("plan-rewritten", "a.cfg", "")),
        ({"a.cfg": "x=2\n"}, {"a.cfg": None, "etc/a.cfg": "x=1\n"}, ("plan-moved", "a.cfg", "")),
    ],
)
def test_whole_files(fork, base, upstream, expected):
    assert shown(plan(fork, upstream, base, {"a.cfg": "x=1\n"})) == [("warning", *expected)]


def test_a_carry_that_merges_by_itself_in_a_file_that_does_not(fork):
    report = plan(fork, {FILE: SERVE + OTHER.replace("1", "3")}, {FILE: GUARDED + OTHER.replace("1", "2")})
    assert shown(report) == [
        ("warning", "plan-rewritten", FILE, "Other"),
        ("warning", "plan-beside-conflict", FILE, "Serve"),
    ]


PYTHON = {
    "app/tls.py": "def wrap(address):\n    return seal(address)\n",
    "app/own.py": "from app.tls import wrap\n\n\ndef own():\n    use(wrap('a'))\n",
}
BY_MODULE = PYTHON | {"app/own.py": "from app import tls\n\n\ndef own():\n    use(tls.wrap('a'))\n"}
TYPESCRIPT = {
    "app/tls.ts": "export function wrap(address) {\n  return seal(address);\n}\n",
    "app/own.ts": "import { wrap } from './tls';\n\nexport function own() {\n  use(wrap('a'));\n}\n",
}


@pytest.mark.parametrize("files", [PYTHON, BY_MODULE, TYPESCRIPT])
@pytest.mark.parametrize(
    ("before", "after", "is_at_risk"),
    [
        ("wrap", "secure", True),
        ("wrap(address", "wrap(address, port", True),
        ("wrap(address", "wrap(address, port=1", False),
    ],
)
def test_other_languages(fork, files, before, after, is_at_risk):
    (theirs, text), (ours, own) = files.items()
    report = plan(fork, {theirs: text.replace(before, after)}, {ours: own}, {theirs: text})
    assert shown(report) == [("warning", "plan-need-changed", ours, "own")] * is_at_risk


def test_a_patch_to_a_vendored_file(fork):
    path = "vendor/example.org/dep/dep.go"
    report = plan(fork, {"go.mod": "module example.com/pump\n\ngo 1.25\n"}, {path: GUARDED}, {path: SERVE})
    assert shown(report) == [("warning", "plan-vendored-patch", path, "Serve")]


GENERATED = "// Code generated by stringer. DO NOT EDIT.\n\npackage app\n\nconst a = %d\n"
PIN = "module example.com/pump\n\nrequire example.org/dep v1.%d.0\n"


@pytest.mark.parametrize(
    ("old", "base", "upstream", "notes"),
    [
        ({}, CARRY, {LIB: TLS + OTHER}, []),
        ({}, CARRY, edited("finish(c)", "stop(c)"), ["nearby"]),
        ({}, CARRY, CARRY, ["absorbed"]),
        ({}, CARRY, {FILE: GUARDED.replace("finish", "stop") + OTHER}, ["absorbed"]),
        ({"go.mod": PIN % 1}, {"go.mod": PIN % 2}, {"go.mod": PIN % 3}, ["absorbed", "no-carry"]),
        ({OWN: GENERATED % 1}, {OWN: GENERATED % 2}, {OWN: GENERATED % 3}, ["regenerate"]),
        ({"go.sum": "a\n"}, {"go.sum": "b\n"}, {"go.sum": "c\n"}, ["regenerate"]),
        ({"README.md": "a\n"}, {"README.md": "b\n"}, {"README.md": "c\n"}, ["rewritten"]),
    ],
)
def test_what_needs_little_care(fork, old, base, upstream, notes):
    report = plan(fork, upstream, base, old)
    assert shown(report) == []
    assert sorted(each.rule.removeprefix("plan-") for each in report.findings) == sorted([*notes, "untouched"])


def test_a_pin_that_is_newer_than_upstreams_is_at_risk(fork):
    report = plan(fork, {"go.mod": PIN % 2}, {"go.mod": PIN % 3}, {"go.mod": PIN % 1})
    assert shown(report) == [("warning", "plan-rewritten", "go.mod", "")]


def test_what_git_will_not_flag_comes_first(fork):
    upstream = edited("count(c)", "tally(c)") | {LIB: TLS.replace("Wrap", "Secure")}
    report = plan(fork, upstream, CARRY | {OWN: USES, "NOTICE": "Ours.\n"})
    assert [rule for _, rule, *_ in shown(report)] == ["plan-need-changed", "plan-rewritten"]
    assert report.fates == {"at-risk": 2, "kept": 1}


def test_crds_and_the_rollout_are_judged_by_upstreams_change(fork):
    crd = "config/crd/pumps.yaml"
    role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: pump}\n"
    role += "rules: [{apiGroups: [''], verbs: [get], resources: [%s]}]\n"
    old = {crd: with_fields("size", "colour"), "config/role.yaml": role % "pods"}
    upstream = {crd: with_fields("size"), "config/role.yaml": role % "pods, secrets"}
    report = plan(fork, upstream, {crd: with_fields("ours", "size", "colour")}, old)
    others = [(each.rule, each.symbol) for each in report.findings if each.check != "plan"]
    assert others == [("crd-field-removed", ".spec.colour"), ("rbac-widened", "pump")]


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_in_the_middle_of_it_git_names_the_revisions(fork, command):
    base, upstream = CARRY | {"go.mod": PIN % 2}, edited("count(c)", "tally(c)") | {"go.mod": PIN % 3}
    fork.sync(OLD | {"go.mod": PIN % 1}, base, upstream)
    fork.git("checkout", "--quiet", "--force", "main")
    fork.git(command, "v1.1.0", check=False)
    state = fork.git("status", "--porcelain"), fork.git("for-each-ref"), fork.git("count-objects")
    report = audit.plan(fork.path)
    assert {tree: each.sha for tree, each in report.revisions.items()}.items() < fork.revisions.items()
    assert report.findings[0].message == "git has a conflict in this file. At stake: the call to guard."
    assert ("plan-no-carry", "go.mod") in [(each.rule, each.path) for each in report.findings]
    assert any("--ours" in each for each in report.remarks) == (command == "rebase")
    assert (fork.git("status", "--porcelain"), fork.git("for-each-ref"), fork.git("count-objects")) == state


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "No merge or rebase is under way"),
        ({"upstream": "v9"}, "no commit 'v9'"),
        ({"upstream": "v1.0.0", "base": "sync", "old_upstream": "v1.1.0"}, "v1.0.0 is older than v1.1.0"),
    ],
)
def test_bad_input(fork, options, words):
    with pytest.raises(CarrycheckError, match=words):
        audit.plan(fork.sync(OLD, CARRY, {LIB: TLS + OTHER}).path, **options)


def test_an_upstream_that_is_merged_already(fork):
    report = audit.plan(fork.sync(OLD, CARRY, {LIB: TLS + OTHER}, CARRY).path, upstream="v1.1.0", base="sync")
    assert report.remarks == ("The fork is built on v1.1.0 already, so there is nothing to merge.",)


def test_an_upstream_that_was_squashed_in(fork):
    release = {f"app/new{n}.go": "package app\n" for n in range(3)}
    fork.sync(OLD, CARRY | release, release)
    assert "nothing to merge" in audit.plan(fork.path, upstream="v1.1.0").remarks[0]


def test_code_that_does_not_parse_is_not_checked(fork):
    report = audit.plan(fork.sync(OLD, CARRY, edited("flush(c)", "flush(c")).path, upstream="v1.1.0")
    assert [each.path for each in report.not_checked] == [FILE]


def test_a_file_that_the_clone_lacks_is_not_checked(fork):
    fork.sync(OLD, {OWN: USES}, {LIB: TLS + OTHER})
    blob = fork.git("rev-parse", f"v1.1.0:{LIB}")
    (fork.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert LIB in [each.path for each in audit.plan(fork.path, upstream="v1.1.0").not_checked]


def test_every_format(fork):
    report = plan(fork, {FILE: None, "web/web.go": SERVE + OTHER})
    assert [form for form in FORMATS if "web/web.go" not in render(report, form)] == []
    checklist = render(report, "markdown")
    assert "### Serve: adds the call to guard\n\n- [ ]" in checklist
    assert f"- [ ] <code>{FILE}:9</code>: Upstream moved Serve to web/web.go." in checklist
    done = carrycheck("plan", "v1.1.0", "--repo", fork.path, "--format", "json", "--fail-on", "warning")
    assert (done.returncode, json.loads(done.stdout)["revisions"]["head"]) == (1, None)
    assert render(json_report.parse(done.stdout.encode()), "markdown") == checklist


def test_a_long_checklist_fits_a_comment(fork):
    old, base, upstream = ({f"etc/{'long' * 40}{n}.cfg": f"x={value}\n" for n in range(400)} for value in (1, 2, 3))
    checklist = render(plan(fork, upstream, base, old), "markdown")
    assert len(checklist) <= 65_536
    assert "more, left out here" in checklist


@pytest.mark.parametrize(
    "options", [{}, {"base": "main", "head": "main"}, {"base": "main", "head": "main", "old_upstream": "v1.0.0"}]
)
def test_verify_points_here_before_the_merge(fork, options):
    fork.sync(OLD, CARRY, edited("count(c)", "tally(c)")).git("checkout", "--quiet", "--force", "main")
    fork.git("branch", "--delete", "--force", "sync")
    report = audit.verify(fork.path, upstream="v1.1.0", **options)
    assert shown(report) == []
    assert ["`carrycheck plan v1.1.0`" in each.reason for each in report.not_checked] == [True]


def test_verify_in_a_rebase_says_to_go_on_with_it(fork):
    fork.sync(OLD, CARRY, edited("count(c)", "tally(c)"))
    fork.commit("Add a notice", {"NOTICE": "Ours.\n"}, fork.revisions["base"], ref="refs/heads/main")
    fork.git("checkout", "--quiet", "--force", "main")
    fork.git("rebase", "v1.1.0", check=False)
    report = audit.verify(fork.path)
    assert shown(report) == [("error", "conflict-unresolved", FILE, "")]
    assert any("git rebase --continue" in each for each in report.remarks)


@pytest.mark.parametrize("options", [{}, {"base": "main"}])
def test_verify_finds_nothing_resurrected_in_upstreams_own_tag(fork, options):
    fork.sync(OLD, {LIB: None} | CARRY, {"NEWS": "1.1\n"})
    assert [
        each for each in audit.verify(fork.path, head="v1.1.0", **options).findings if each.check == "carries"
    ] == []
