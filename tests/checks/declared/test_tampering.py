import pytest

from tests.checks.declared.support import FILES, declaring, edited, words
from tests.support import shown

CALL = {"call": "proxy.Inject", "in": "buildPod", "reachable-from": "Reconcile"}
SYMBOL = {"symbol": "ProxyReady"}
NETWORK = {"sources": ["go.mod"], "flows": [{"id": "names", "from": "internet", "to": "dns"}]}
BASE = declaring(CALL, SYMBOL)


def pull_request(fork, base, head):
    first = fork.commit("Declare", FILES | base)
    fork.revisions = {"base": first, "head": fork.commit("Change", head, first)}
    return fork.verify("declared")


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (declaring(SYMBOL, CALL, {"file": "go.mod"}), []),
        (declaring(CALL | {"in": "Reconciler.buildPod", "with": ["$$$"]}, SYMBOL), []),
        ({"carries.yaml": BASE["carries.yaml"].replace("id: carry", "id: other")}, []),
        ({"carries.yaml": None, "carries.yml": BASE["carries.yaml"]}, []),
        ({"carries.yaml": None}, [("error", "declaration-dropped")]),
        ({"carries.yaml": "version: 1"}, [("error", "declaration-dropped")]),
        (declaring(CALL), [("error", "declaration-weakened")]),
        (declaring({"call": "proxy.Inject", "in": "buildPod"}, SYMBOL), [("error", "declaration-weakened")]),
        (declaring(CALL | {"in": "createPod"}, SYMBOL), [("error", "declaration-weakened")]),
        (
            declaring(CALL | {"in": "makePod"}, SYMBOL) | edited("buildPod", "makePod"),
            [("warning", "declaration-changed")],
        ),
        (declaring(CALL, SYMBOL, **{"build-tags": ["ignore"]}), [("warning", "declaration-changed")]),
    ],
)
def test_what_the_head_no_longer_asks(fork, head, expected):
    report = pull_request(fork, BASE, head)
    assert [row[:2] for row in shown(report)] == expected
    assert all(finding.pinned for finding in report.findings if finding.severity != "note")


def test_a_careless_sync_deletes_the_file_and_the_carry(fork):
    site = "proxy.Inject(pod, api.Strict)"
    (finding,) = fork.sync(FILES | edited(site, ""), base=FILES | BASE).verify("declared").findings
    assert "deletes carries.yaml" in finding.message
    assert "it no longer holds: Reconciler.buildPod does not call proxy.Inject." in words(finding)


def test_a_narrower_absence_is_weaker(fork):
    base, head = ({"absent": {"call": "os.Exit", **extra}} for extra in ({}, {"in": "buildPod"}))
    assert [row[1] for row in shown(pull_request(fork, declaring(base), declaring(head)))] == ["declaration-weakened"]


def test_a_dropped_flow(fork):
    report = pull_request(fork, declaring(SYMBOL, network=NETWORK), declaring(SYMBOL, network=NETWORK | {"flows": []}))
    assert shown(report) == [("error", "declaration-dropped", "carries.yaml", "names")]


def test_only_a_waiver_accepts_it(fork):
    hiding = {"ignore": ["*"], "rules": {"declaration-weakened": "off", "gate-loosened": "off"}}
    assert pull_request(fork, BASE, declaring(CALL, **hiding)).failed
    waiver = {"rule": "declaration-weakened", "match": "carry", "reason": "Upstream has it."}
    report = pull_request(fork, BASE, declaring(CALL, waivers=[waiver]))
    assert not report.failed
    assert [finding.rule for finding in report.findings if finding.pinned] == ["declaration-weakened", "waiver-added"]


def test_what_the_base_gained_since_is_not_dropped(fork):
    first = fork.commit("Declare", FILES | declaring(CALL))
    fork.revisions = {"base": fork.commit("Declare more", BASE, first), "head": fork.commit("Work", {"a": "b"}, first)}
    assert shown(fork.verify("declared")) == []


def test_a_broken_file_on_the_base_can_be_repaired(fork):
    report = pull_request(fork, {"carries.yaml": "carrys: []"}, BASE)
    assert (shown(report), [each.path for each in report.not_checked if each.path]) == ([], ["carries.yaml"])


def botched(fork, base, head):
    fork.sync({"run.sh": "a\n"}, base={"run.sh": "a\nours\n"} | base, upstream={"run.sh": "a\nb\n"}, head=head)


@pytest.mark.parametrize("named", [["head"], ["base", "head"]])
def test_a_head_that_names_the_fork_as_upstream_is_still_compared(fork, named):
    botched(fork, {}, {"carries.yaml": "upstream: {url: 'https://example.com/us/fork'}"})
    fork.git("remote", "add", "origin", "https://example.com/us/fork")
    fork.git("update-ref", "refs/remotes/origin/main", "main")
    fork.revisions = {tree: {"base": "main", "head": "sync"}[tree] for tree in named}
    assert sorted(shown(fork.verify("carries", "declared"))) == [
        ("error", "carry-lost", "run.sh", ""),
        ("error", "declaration-changed", "carries.yaml", "upstream"),
    ]


def test_a_broken_file_on_the_target_branch_excuses_no_new_ignore(fork):
    botched(fork, {"carries.yaml": "waviers: []"}, {"carries.yaml": "ignore: [run.sh]"})
    report = fork.verify("carries", "declared")
    assert ("error", "gate-loosened", "carries.yaml", "run.sh") in shown(report)
    assert [each.path for each in report.not_checked] == ["carries.yaml"]


def test_a_sync_that_says_upstream_lives_elsewhere(fork):
    botched(fork, {}, {"carries.yaml": "upstream: {prefix: copy}", "copy/run.sh": "a\nb\n"})
    assert shown(fork.verify("declared")) == [("error", "declaration-changed", "carries.yaml", "upstream.prefix")]
