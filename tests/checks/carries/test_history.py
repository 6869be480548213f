"""History tells a loss from a choice."""

import pytest

from carrycheck import audit
from tests.support import shown


def server(*calls):
    return {"server.go": "package main\n\nfunc main() {\n" + "\n".join(calls) + "\n}\n"}


OLD, CARRIED = server("listen()"), server("useTLS()", "listen()")
THEIRS, MERGED = server("listen()", "drain()"), server("useTLS()", "listen()", "drain()")


class History:
    def __init__(self, fork, subject="Serve TLS"):
        self.fork = fork
        self.old = fork.commit("Release 1", {**OLD, "go.mod": "module a\n"})
        self.base = fork.commit(subject, CARRIED, self.old)
        self.upstream = fork.commit("Release 2", {**THEIRS, "new.txt": "new\n"}, self.old)

    def merge(self, files, into=None):
        return self.fork.commit("Merge upstream", files, into or self.base, self.upstream, tree_of=self.upstream)

    def verify(self, head, base=None):
        trees = {"old_upstream": self.old, "base": base or self.base, "upstream": self.upstream, "head": head}
        report = self.fork.verify("carries", **trees)
        return [(f.severity.value, f.rule, [f"{c.label} {c.subject}" for c in f.commits]) for f in report.findings]


@pytest.fixture
def history(fork):
    return History(fork)


def test_a_removal_on_the_target_branch_is_a_note(history):
    choice = history.fork.commit("TLS ends at the proxy now", OLD, history.base)
    head = history.fork.commit("Merge main", THEIRS, history.merge(MERGED), choice)
    assert history.verify(head) == [
        ("note", "carry-retired", ["added by Serve TLS", "removed by TLS ends at the proxy now"])
    ]


def test_a_carry_taken_out_to_ease_the_merge_is_lost(history):
    head = history.merge({}, into=history.fork.commit("Prepare the merge", OLD, history.base))
    assert history.verify(head) == [("error", "carry-lost", ["added by Serve TLS", "lost in Prepare the merge"])]


def test_what_the_target_had_when_the_sync_landed_is_the_targets(history):
    choice = history.fork.commit("TLS ends at the proxy now", OLD, history.base)
    branch = history.merge({}, into=choice)
    head = history.fork.commit("Merge the sync", {}, choice, branch, tree_of=branch)
    assert [row[:2] for row in history.verify(head)] == [("note", "carry-retired")]


def test_a_side_branch_of_a_sync_that_landed_on_the_base_is_not_the_targets(history):
    fork = history.fork
    branch = fork.commit("Merge the clean-up", THEIRS, history.merge(MERGED), fork.commit("Tidy", OLD, history.base))
    head = fork.commit("Merge the sync", {}, history.base, branch, tree_of=branch)
    assert history.verify(head) == [("error", "carry-lost", ["added by Serve TLS", "lost in Tidy"])]


@pytest.mark.parametrize(
    ("subject", "severity", "rule"),
    [
        *(
            (subject, "error", "carry-lost")
            for subject in ("Remove TLS", "Fix lint", "fix tests", "drop: the listener")
        ),
        ("<drop>: TLS ends at the proxy", "note", "carry-retired"),
    ],
)
def test_only_a_mark_makes_a_removal_on_the_sync_branch_a_choice(history, subject, severity, rule):
    head = history.fork.commit(subject, THEIRS, history.merge(MERGED))
    ((got, named, commits),) = history.verify(head)
    assert (got, named) == (severity, rule)
    assert commits[1].endswith(subject)


def test_a_squash_with_one_parent_is_the_sync(history):
    head = history.fork.commit("Update to 2", {}, history.base, tree_of=history.upstream)
    assert history.verify(head) == [("error", "carry-lost", ["added by Serve TLS", "lost in Update to 2"])]


def test_a_carry_restored_later_is_kept(history):
    assert history.verify(history.fork.commit("Restore", MERGED, history.merge({}))) == []


def test_a_commit_left_out_of_a_rebase_is_lost_not_pending(history):
    head = history.fork.commit("Another carry", {"ours.txt": "x"}, history.upstream)
    assert history.verify(head) == [("error", "carry-lost", ["added by Serve TLS"])]


def test_a_commit_marked_to_drop_may_be_left_out(fork):
    history = History(fork, "UPSTREAM: <drop>: Serve TLS")
    assert [row[:2] for row in history.verify(history.upstream)] == [("note", "carry-retired")]


def test_what_the_target_gained_since_is_pending(history):
    later = history.fork.commit("Add a step", {"Makefile": "a:\n\tsign\n"}, history.base)
    assert history.verify(history.merge(MERGED), base=later) == [
        ("warning", "carry-pending", ["changed by Add a step"])
    ]


def test_a_sync_that_was_merged_and_reverted_hides_neither_author_nor_loss(history):
    fork, botched = history.fork, history.merge({})
    landed = fork.commit("Merge the sync", {}, history.base, botched, tree_of=botched)
    reverted = fork.commit('Revert "Merge the sync"', {}, landed, tree_of=history.base)
    head = fork.commit("Try again", {"ours.txt": "x"}, botched)
    assert history.verify(head, base=reverted) == [
        ("error", "carry-lost", ["added by Serve TLS", "lost in Merge upstream"])
    ]


def test_an_early_pick_that_upstream_reworked_is_absorbed(history):
    fork = history.fork
    taken = fork.commit("Serve TLS (#7)", CARRIED, history.old)
    history.upstream = fork.commit("Rework TLS", server("configure(tlsOptions())", "listen()"), taken)
    assert [row[:2] for row in history.verify(history.merge({}))] == [("note", "carry-absorbed")]


def test_an_early_pick_that_upstream_merged_in_another_form_is_lost(fork):
    history = History(fork, "UPSTREAM: 7: Serve TLS")
    history.upstream = fork.commit("Read TLS from the environment (#7)", server("fromEnv()", "listen()"), history.old)
    assert [row[:2] for row in history.verify(history.merge({}))] == [("error", "carry-lost")]


def test_the_loss_of_an_unrelated_test_is_not_blamed(fork):
    test = {"server_test.go": "package main\n\nfunc TestColour(t *testing.T) { paint() }\n"}
    report = fork.sync(OLD, CARRIED | test, THEIRS).verify("carries")
    assert "tests went" not in " ".join(report.findings[0].evidence)


def test_a_loss_says_when_its_tests_went_too(fork):
    test = {"server_test.go": "package main\n\nfunc TestTLS(t *testing.T) { dial() }\n"}
    report = fork.sync(OLD, CARRIED | test, THEIRS).verify("carries")
    assert [row[2] for row in shown(report)] == ["server.go", "server_test.go"]
    assert "Its tests went too, so CI stays green." in report.findings[0].evidence
    assert {finding.group for finding in report.findings} == {"Add the carry"}


def test_the_inventory_names_each_carry_and_its_commit(fork):
    fork.sync({**OLD, "OWNERS": "a: b"}, {**CARRIED, "OWNERS": None, "ours.yaml": "a: 1"})
    found, _ = audit.inventory(fork.path, head="main", upstream="v1.0.0")
    assert [(c.path, c.symbol, c.change, c.summary, c.commits[0].subject) for c in found.carries] == [
        ("server.go", "main", "changed", "adds the call to useTLS", "Add the carry"),
        ("ours.yaml", "", "added", "", "Add the carry"),
        ("OWNERS", "", "deleted", "", "Add the carry"),
    ]


def test_a_replayed_commit_that_drops_upstreams_change_is_the_sync(history):
    head = history.fork.commit("Serve TLS", CARRIED, history.upstream)
    assert history.verify(head) == [("error", "upstream-change-lost", ["upstream's Release 2", "lost in Serve TLS"])]


def test_a_later_commit_that_removes_a_file_of_the_forks_own_is_a_warning(fork):
    ours = {"ui/app-1.js.gz": b"\0old", "ui/logo.txt": "logo"}
    merged = fork.sync({"a": "1"}, ours, {"a": "2"}, ours).revisions["head"]
    head = fork.commit("Build the assets", {"ui/app-1.js.gz": None, "ui/app-2.js.gz": b"\0new"}, merged)
    assert [each[:2] for each in shown(fork.verify("carries", head=head))] == [("warning", "carry-retired")]
