import pytest

from carrycheck import limits
from carrycheck.forge.pull_request import PullRequest

TEMPLATE = "<!-- Thanks! -->\n## Why?\n\nPlease say why:\n\n## Checks\n- [ ] Tests pass\n- [ ] Not tested\n"
OLD = {".github/pull_request_template.md": TEMPLATE, "a.txt": "first line\nsecond line\n", "docs/a.txt": "text\n"}
NEW = {"a.txt": "first line\nsecond line\nthe fix\n", "b.txt": "new file\n", "docs/b.txt": "more text\n"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, []),
        ({"branch": "sync-1.1.0", "title": "Sync from v1.0.0 to v1.1.0"}, []),
        ({"branch": "release-1.1", "title": "Sync for product 4.16.0, with Go 1.25.1"}, []),
        ({"branch": "sync/upstream-1.1.1", "title": "Sync v1.1.0"}, ["branch"]),
        ({"branch": "sync-v1-0-0", "title": "Rebase on 1.0"}, ["branch", "title"]),
        ({"body": ""}, ["description"]),
        ({"body": "<!-- auto-generated comment -->A summary.<!-- end of auto-generated comment -->"}, ["description"]),
        ({"body": TEMPLATE.replace("\n", "\r\n")}, ["checklist", "description"]),
        ({"body": TEMPLATE.replace("[ ] T", "[x] T")}, ["description"]),
        ({"body": "Takes the fix.\n" + TEMPLATE}, ["checklist"]),
        ({"body": "Takes the fix.\n" + TEMPLATE.replace("[ ] T", "[X] T")}, []),
        ({"body": "Takes the fix.\n```\n- [ ] code\n```\n"}, []),
    ],
)
def test_the_pull_request(fork, given, expected):
    findings = fork.sync(OLD, upstream=NEW).verify("hygiene", pull_request=PullRequest(**given)).findings
    assert sorted(finding.symbol for finding in findings) == expected
    assert all(finding.severity == "warning" for finding in findings)


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ({}, {"a.txt": OLD["a.txt"] + "a carry\n"}, ("a.txt:3", "+ the fix")),
        ({}, {"b.txt": None}, ("b.txt (added)",)),
        ({}, {"a.txt": "a carry\nfirst line\nsecond line\n  the   fix\n"}, None),
        ({}, {"b.txt": None, "moved.txt": NEW["b.txt"]}, None),
        ({"docs/a.txt": None}, {"docs/a.txt": None, "docs/b.txt": None}, None),
    ],
)
def test_the_content_of_the_tag(fork, base, head, expected):
    findings = fork.sync(OLD, base, NEW, head).verify("hygiene").findings
    assert [(f.symbol, f.evidence) for f in findings] == ([("v1.1.0", expected)] if expected else [])


def test_a_file_that_cannot_be_compared_is_not_checked(fork):
    upstream = {"a.txt": "first line\n" + "\n" * limits.FILE_BYTES}
    report = fork.sync(OLD, upstream=upstream, head={"a.txt": OLD["a.txt"] + "a carry\n"}).verify("hygiene")
    assert (report.findings, [item.path for item in report.not_checked]) == ((), ["a.txt"])


@pytest.mark.parametrize(("title", "expected"), [("Sync for Acme 1.4.2", []), ("Sync app 1.4.2", ["title"])])
def test_the_forks_tags_name_its_own_product(fork, title, expected):
    fork.sync(OLD, upstream=NEW)
    fork.commit("Release", {"c.txt": "ours\n"}, fork.revisions["base"], ref="refs/tags/acme-v1.3.0")
    assert [f.symbol for f in fork.verify("hygiene", pull_request=PullRequest(title=title)).findings] == expected


def test_a_later_tag_that_the_title_claims(fork):
    fork.sync(OLD, upstream=NEW)
    fork.commit("Release 1.1.1", {"c.txt": "late\n"}, fork.revisions["upstream"], ref="refs/tags/v1.1.1")
    findings = fork.verify("hygiene", pull_request=PullRequest(title="Sync v1.1.1")).findings
    assert [(f.rule, f.symbol) for f in findings] == [("tag-incomplete", "v1.1.1"), ("pr-wrong-version", "title")]


@pytest.mark.parametrize(("head", "behind"), [({"c.txt": ""}, True), (NEW, False)])
def test_a_head_that_is_behind(fork, head, behind):
    start = fork.commit("Start", OLD)
    base = fork.commit("Later work", NEW, start)
    fork.revisions = {"base": base, "head": fork.commit("Sync", head, start)}
    assert [(f.message, f.evidence, f.commits[0].subject) for f in fork.verify("hygiene").findings] == [
        (
            "The head lacks 1 commit of the target branch, whose changes to 3 files are pending.",
            ("a.txt:3", "+ the fix", "b.txt (added)", "docs/b.txt (added)"),
            "Later work",
        )
    ] * behind
