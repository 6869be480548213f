"""Upstream builds what the fork had carried, each time beside the real loss that looks like it."""

import pytest

from tests.checks.carries.test_adapting import findings, func, go
from tests.support import shown


def levels(fork, *trees):
    return [severity for severity, _, _ in findings(fork, *trees)]


def pool(dial, *declarations):
    return {"pkg/a.go": go(func("Dial()", "open()", *dial, "ready()")), "pkg/b.go": go(*declarations)}


@pytest.mark.parametrize(
    ("theirs", "level"), [(("releaseStream", "isOrphaned"), "warning"), (("countStream", "isBusy"), "error")]
)
def test_upstream_has_the_names_that_the_commit_coined(fork, theirs, level):
    def helpers(*names):
        return [func(f"{name}()", "work()") for name in names]

    old, upstream = pool([]), pool(["watch(limit)"], *helpers(*theirs))
    base = pool(["tellOwner(pool)"], *helpers("releaseStream", "isOrphaned"))
    report = fork.sync(old, base, upstream).verify("carries")
    [finding] = [each for each in report.findings if each.symbol == "Dial"]
    assert finding.severity == level
    assert any("Upstream now has isOrphaned and releaseStream" in x for x in finding.evidence) == (level == "warning")


@pytest.mark.parametrize(
    ("theirs", "level"), [("useCreds(cfg.TLSConfig)", "warning"), ("useCreds(cfg.Token)", "error")]
)
def test_both_sides_bring_one_new_word_to_a_place(fork, theirs, level):
    def dial(*lines):
        return go(func("Dial()", "open()", *lines, "ready()"))

    assert levels(fork, dial(), dial("secure(opts.EnableTLS, opts.Bundle)"), dial(theirs), dial(theirs)) == [level]


def test_a_word_that_the_file_had_tells_nothing(fork):
    def dial(*lines):
        return go(func("Dial()", "open()", *lines, "ready()"), func("loadTLS()", "read()"))

    theirs = dial("useCreds(cfg.TLSConfig)")
    assert levels(fork, dial(), dial("secure(opts.EnableTLS, opts.Bundle)"), theirs, theirs) == ["error"]


def test_both_sides_add_one_of_several_like_lines(fork):
    def run(*lines):
        return {"a.py": "def run(x):\n    start()\n" + "".join(f"    {line}\n" for line in lines)}

    same = ("if x:", "    fill(x.keys)", "else:", "    fill(x.keys)", "    seal(x)")
    old, ours = run("fill(x.keys)", "seal(x)"), run(*same, "keep(x)")
    assert findings(fork, old, ours, run(*same), ours) == []


@pytest.mark.parametrize(
    ("index", "expected"), [('export { guard } from "./guard";', []), ("export function guard() {}", ["error"])]
)
def test_an_import_goes_through_an_index(fork, index, expected):
    def app(source):
        return f'import {{ guard }} from "{source}";\n\nexport function run() {{\n  guard();\n}}\n'

    ours = {"src/auth/guard.ts": "export function guard() {\n  deny();\n}\n", "src/auth/index.ts": index}
    old, base = {"src/app.ts": "export function run() {\n}\n"}, ours | {"src/app.ts": app("./auth/guard")}
    report = fork.sync(old, base, {"NOTES": "2"}, ours | {"src/app.ts": app("@auth")}).verify("carries")
    assert [severity for severity, *_ in shown(report)] == expected


def test_a_subject_that_upstream_has_too_excuses_no_loss(fork):
    subject = "Upgrade the client of the object store"
    old = fork.commit("Release 1.0", {"a.go": go(func("Run()", "open()", "done()")), "b.go": go(func("seal()", "x()"))})
    base = fork.commit(subject, {"a.go": go(func("Run()", "open()", "seal()", "done()"))}, old)
    upstream = fork.commit(subject, {"NOTES": "2"}, old)
    head = fork.commit("Merge", {}, base, upstream, tree_of=upstream)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    [finding] = fork.verify("carries").findings
    assert finding.severity == "error"
    assert (
        f"Its commit was an early copy of upstream's {upstream[:9]}, which was merged without this." in finding.evidence
    )
