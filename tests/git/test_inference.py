"""With no flags, the four trees are found in every workflow."""

import pytest

from carrycheck import audit
from carrycheck.errors import CarrycheckError
from carrycheck.forge.pull_request import PullRequest
from tests.support import Fork, shown

FILES = {f"f{n}.sh": f"step {n}\n" for n in range(4)}
CARRY = {"f0.sh": "step 0\nauthenticate\n", "ours.sh": "ours\n"}
LOSS = [("error", "carry-lost", "f0.sh", "")]


class World:
    """Upstream has made three releases. The fork's main is on the first, with one carry."""

    def __init__(self, fork, remote=True, tags=True):
        self.fork = fork
        self.releases = []
        for number in range(3):
            changes = {f"f{n}.sh": f"step {n}\nrelease {number}\n" for n in (0, number)} if number else FILES
            ref = f"refs/tags/v1.{number}.0" if tags else None
            self.releases.append(fork.commit(f"Work {number}", changes, *self.releases[-1:], ref=ref))
        self.old, self.upstream = self.releases[:2]
        self.base = fork.commit("UPSTREAM: <carry>: Authenticate", CARRY, self.old, ref="refs/heads/main")
        if remote:
            fork.git("remote", "add", "upstream", "https://git.example/upstream")
            fork.git("update-ref", "refs/remotes/upstream/main", self.releases[-1])

    def stand_on(self, workflow):
        """A sync branch that keeps the fork's file and loses its line."""
        subject, parents = {
            "merge": ("Merge upstream", (self.base, self.upstream)),
            "squash": ("Update", (self.base,)),
            "cherry-pick": ("Work 1", (self.base,)),
            "rebase": ("UPSTREAM: <carry>: Authenticate", (self.upstream,)),
        }[workflow]
        self.head = self.fork.commit(
            subject, {"ours.sh": "ours\n"}, *parents, tree_of=self.upstream, ref="refs/heads/sync"
        )
        self.fork.git("checkout", "--quiet", "--force", "sync")
        return self


def chosen(report):
    return {tree: revision.sha for tree, revision in report.revisions.items()}


def verify(path, **options):
    return audit.verify(path, only=["carries"], **options)


@pytest.mark.parametrize("workflow", ["merge", "squash", "cherry-pick", "rebase"])
@pytest.mark.parametrize(("remote", "tags"), [(True, True), (True, False), (False, True), (False, False)])
def test_all_four_trees_are_inferred(fork, workflow, remote, tags):
    world = World(fork, remote, tags).stand_on(workflow)
    report = verify(fork.path)
    if workflow in ("squash", "cherry-pick") and not remote and not tags:
        assert "git remote add upstream" in report.not_checked[0].reason  # Nothing here tells of upstream.
        return
    assert chosen(report) == {
        "old_upstream": world.old,
        "base": world.base,
        "upstream": world.upstream,
        "head": world.head,
    }
    assert shown(report) == LOSS
    assert all(revision.why for revision in report.revisions.values())


def test_from_a_subfolder_a_linked_worktree_and_a_bare_clone(fork, tmp_path):
    World(fork).stand_on("merge")
    (fork.path / "deep").mkdir()
    fork.git("worktree", "add", "--quiet", "--detach", tmp_path / "linked", "sync")
    fork.git("clone", "--quiet", "--mirror", ".", tmp_path / "bare")
    for path in (fork.path / "deep", tmp_path / "linked", tmp_path / "bare"):
        assert shown(verify(path)) == LOSS


def test_uncommitted_changes_count_and_are_left_alone(fork):
    World(fork).stand_on("merge")
    (fork.path / "f0.sh").write_text("step 0\nauthenticate\nrelease 1\n")
    (fork.path / "ours.sh").unlink()
    index = (fork.path / ".git/index").read_bytes()
    report = verify(fork.path)
    assert shown(report) == [("error", "carry-lost", "ours.sh", "")]
    assert "It happened in uncommitted changes." in report.findings[0].evidence
    assert (fork.path / ".git/index").read_bytes() == index


@pytest.mark.parametrize("command", [("merge", "v1.1.0"), ("rebase", "v1.1.0")])
def test_in_the_middle_of_a_merge_or_rebase(fork, command):
    world = World(fork)
    fork.git("checkout", "--quiet", "--force", "main")
    fork.git(*command, check=False)
    report = verify(fork.path)
    assert shown(report) == [("error", "conflict-unresolved", "f0.sh", "")]
    assert (chosen(report)["base"], chosen(report)["upstream"]) == (world.base, world.upstream)

    (fork.path / "f0.sh").write_text("step 0\nrelease 1\n")
    fork.git("add", "f0.sh")
    assert shown(verify(fork.path)) == LOSS


def test_a_sync_merged_straight_into_main(fork):
    world = World(fork).stand_on("merge")
    fork.git("branch", "--move", "--force", "sync", "main")
    assert chosen(verify(fork.path))["base"] == world.base


def test_without_a_remote_a_merged_pull_request_is_a_sync_only_if_its_history_agrees(fork):
    world = World(fork, remote=False, tags=False).stand_on("merge")
    feature = fork.commit("Use upstream's defaults", {"f3.sh": "defaults\n"}, world.head)
    base = fork.commit("Tidy", {"ours.sh": "tidy\n"}, world.head)
    ordinary = fork.commit("Merge pull request #2 from team/upstream-defaults", {"f3.sh": "defaults\n"}, base, feature)
    fork.git("update-ref", "refs/heads/main", ordinary)
    assert chosen(verify(fork.path, head="main")) == {"head": ordinary}
    newest = world.releases[2]
    sync = fork.commit("Merge pull request #3 from project/main", {"ours.sh": "tidy\n"}, base, newest, tree_of=newest)
    assert chosen(verify(fork.path, head=sync, base=base))["upstream"] == newest


def test_a_reverted_merge_is_not_the_old_upstream(fork):
    world = World(fork).stand_on("merge")
    reverted = fork.commit('Revert "Merge upstream"', {}, world.head, tree_of=world.base)
    head = fork.commit("Merge upstream again", {}, reverted, world.releases[2], tree_of=world.releases[2])
    assert chosen(verify(fork.path, base=reverted, head=head))["old_upstream"] == world.old


def test_vendored_files_do_not_count_but_settle_a_tie(fork):
    world = World(fork)
    vendored = {f"{folder}/{n}.go": "ours\n" for folder in ("vendor", "tools/vendor") for n in range(5)}
    patched = fork.commit("Patch a library", {"web/vendor/a.go": "new\n"}, world.upstream)
    fork.git("update-ref", "refs/remotes/upstream/main", patched)
    head = fork.commit("Update", vendored | {"ours.sh": "ours\n"}, world.base, tree_of=patched)
    upstream = verify(fork.path, base=world.base, head=head).revisions["upstream"]
    assert upstream.sha == patched
    assert "(1 file differs)" in upstream.why


def test_the_forks_own_tags_are_not_upstream(fork):
    world = World(fork).stand_on("merge")
    fork.git("tag", "v1.0.1", world.base)
    assert chosen(verify(fork.path))["old_upstream"] == world.old


def test_a_release_branch_has_no_sync(fork):
    world = World(fork).stand_on("merge")
    fork.git("update-ref", "refs/heads/main", world.head)
    fork.commit("Backport", {"fix.sh": "fix\n"}, world.base, ref="refs/heads/product-1.0")
    fork.git("checkout", "--quiet", "product-1.0")
    report = verify(fork.path)
    assert (list(report.revisions), report.findings, report.not_checked) == (["head"], (), ())
    assert report.remarks[0].startswith("No sync is in sight")


@pytest.mark.parametrize(
    ("branch", "other", "is_sync"),
    [("product-1.1", "product-1.0", False), ("product-1.1", "topic", True), ("sync-1.1", "sync-1.0", True)],
)
def test_a_row_of_numbered_branches_are_release_branches(fork, branch, other, is_sync):
    world = World(fork).stand_on("rebase")
    fork.git("branch", "--move", branch)
    fork.git("branch", other, world.base)
    assert ("base" in chosen(verify(fork.path))) == is_sync


def test_an_ordinary_pull_request_is_no_sync(fork):
    world = World(fork)
    report = verify(fork.path, base="main", head=fork.commit("Drop ours", {"ours.sh": None}, world.base))
    assert (list(report.revisions), report.findings) == (["base", "head"], ())
    assert "this is no sync" in report.remarks[0]


def test_a_shallow_clone_says_how_to_deepen_it_and_fetch_does(fork, tmp_path):
    world = World(fork).stand_on("merge")
    upstream, clone = Fork(tmp_path / "upstream"), tmp_path / "clone"
    upstream.git("fetch", "--quiet", fork.path, "refs/tags/*:refs/tags/*")
    fork.git("clone", "--quiet", "--depth=1", "--no-tags", fork.path.as_uri(), clone)
    assert "git fetch --unshallow" in verify(clone).not_checked[0].reason
    with pytest.raises(CarrycheckError, match="git fetch --unshallow"):
        verify(clone, base=world.base)

    before = fork.git("-C", clone, "for-each-ref")
    assert shown(verify(clone, base=world.base, fetch=True, upstream_url=str(upstream.path))) == LOSS
    after = fork.git("-C", clone, "for-each-ref").splitlines()
    assert [line for line in after if "refs/carrycheck/" not in line] == before.splitlines()


def test_a_stranger_is_refused(fork):
    upstream, ours = fork.commit("Upstream", FILES), fork.commit("Ours", {"a": "a"})
    with pytest.raises(CarrycheckError, match="next to no files"):
        verify(fork.path, old_upstream=upstream, base=ours, upstream=upstream, head=ours)


def with_upstream(fork, tip):
    fork.git("remote", "add", "upstream", "https://git.example/upstream")
    fork.git("update-ref", "refs/remotes/upstream/main", tip)


def test_picked_commits_do_not_pass_for_a_squash_of_all_before_them(fork):
    def work(numbers):
        return {f"f{n}.sh": f"step {n}\nreworked\n" for n in numbers}

    old = fork.commit("Release", {f"f{n}.sh": f"step {n}\n" for n in range(20)})
    skipped = fork.commit("Some work", work(range(4)), old)
    picked = fork.commit("A feature", work(range(4, 16)), skipped)
    upstream = fork.commit("More work", work([19]), picked)
    base = fork.commit("A feature", work(range(4, 16)), old)
    head = fork.commit("Merge upstream", {}, base, upstream, tree_of=upstream)
    with_upstream(fork, upstream)
    report = verify(fork.path, base=base, head=head)
    assert (chosen(report)["old_upstream"], shown(report)) == (old, [])


def test_a_fork_that_keeps_one_component_of_many(fork):
    def component(name, count, text="1"):
        return {f"{name}/f{n}.sh": f"{name} {n} {text}\n" for n in range(count)}

    first = fork.commit("Release 1", component("kept", 15) | component("other", 80))
    ours = fork.commit("Revert a trial", dict.fromkeys(component("other", 80)), first)
    old = fork.commit("Release 2", component("kept", 2, "2") | component("other", 120), first)
    base = fork.commit("Merge release 2", component("kept", 2, "2"), ours, old)
    upstream = fork.commit("Release 3", component("kept", 3, "3"), old)
    head = fork.commit("Merge release 3", component("kept", 3, "3"), base, upstream)
    with_upstream(fork, upstream)
    report = verify(fork.path, base=base, head=head)
    assert (chosen(report)["old_upstream"], shown(report)) == (old, [])


def test_the_default_branch_of_a_bare_mirror_is_no_sync_branch(fork, tmp_path):
    world = World(fork).stand_on("merge")
    fork.git("branch", "--move", "sync", "product")
    fork.git("clone", "--quiet", "--mirror", ".", tmp_path / "mirror")
    later = fork.commit("Carry on", {"more.sh": "more\n"}, world.head, ref="refs/heads/product")
    fork.git("push", "--quiet", tmp_path / "mirror", "product")
    assert chosen(verify(tmp_path / "mirror")) == {"head": later}


def test_a_file_that_was_only_behind_a_squashed_release_is_no_lost_carry(fork):
    def work(numbers, text):
        return {f"f{n}.sh": f"{text} {n}\n" for n in numbers}

    first = fork.commit("Release 1", work(range(9), "one"))
    old = fork.commit("Release 2", work(range(9), "two"), first, ref="refs/tags/v2.0.0")
    base = fork.commit("Update", work(range(8), "two"), first)
    upstream = fork.commit("Release 3", work([0], "three"), old)
    head = fork.commit("Merge upstream", {}, base, upstream, tree_of=upstream)
    with_upstream(fork, upstream)
    assert shown(verify(fork.path, base=base, head=head)) == [("warning", "carry-lost", "f8.sh", "")]


def test_upstreams_own_branch_is_no_rebase_where_the_fork_merges(fork):
    world = World(fork)
    base = fork.commit("Merge upstream", CARRY, world.base, world.upstream, tree_of=world.upstream)
    report = verify(fork.path, base=base, head=world.releases[2])
    assert shown(report) == []
    assert ["the head is upstream's branch" in each.reason for each in report.not_checked] == [True]


def test_a_rebase_that_replayed_nothing_has_lost_everything(fork):
    world = World(fork)
    report = verify(fork.path, base=world.base, head=world.upstream)
    assert shown(report) == [*LOSS, ("error", "carry-lost", "ours.sh", "")]


def test_a_pull_request_from_upstreams_own_branch_is_judged_by_its_merge(fork):
    world = World(fork).stand_on("merge")
    report = verify(fork.path, pull_request=PullRequest(head=world.upstream, base=world.base))
    assert (chosen(report)["head"], shown(report)) == (world.head, LOSS)


def test_an_unknown_upstream_is_a_gap_only_of_the_carries_check(fork):
    base = fork.commit("One", {"a": "1"})
    revisions = {"base": base, "head": fork.commit("Two", {"a": "2"}, base)}
    gaps = {check: len(fork.verify(check, **revisions).not_checked) for check in ("carries", "declared")}
    assert gaps == {"carries": 1, "declared": 0}


def test_a_project_that_was_once_merged_in_is_no_upstream(fork):
    other = fork.commit("Start", {f"docs/{n}.md": f"page {n}\n" for n in range(9)}, ref="refs/tags/v1.0.0")
    base = fork.commit("Start", FILES)
    head = fork.commit("Merge upstream docs", {}, base, other)
    report = verify(fork.path, base=base, head=head)
    assert (list(chosen(report)), len(report.not_checked)) == (["base", "head"], 1)


def merged_in(fork, style, base, upstream, own):
    """A sync as a pull request, whose branch has the fork's files `own` on top of upstream's."""
    if style == "upstream into the fork":
        tip = fork.commit("Merge branch 'project:main' into sync", own, base, upstream, tree_of=upstream)
    elif style == "the fork into upstream":
        tip = fork.commit("UPSTREAM: <carry>: Authenticate", own, fork.commit("Merge main", {}, upstream, base))
    else:
        tip = fork.commit("Merge main", {}, fork.commit("UPSTREAM: <carry>: Authenticate", own, upstream), base)
    return fork.commit("Merge pull request #1 from team/rebase", {}, base, tip, tree_of=tip)


@pytest.mark.parametrize("style", ["upstream into the fork", "the fork into upstream", "after a rebase"])
def test_without_a_remote_an_earlier_release_branch_is_upstreams(fork, style):
    world, by = World(fork, remote=False, tags=False), {"by": "Upstream maintainers"}
    old = fork.commit("Work around a bug", {"f3.sh": "step 3\nretry\n"}, world.upstream, **by)
    tools = fork.commit("Squashed 'tools/' content", {"tools.sh": "1\n"}, **by)
    trunk = fork.commit("Merge the tools v1.0", {"tools/tools.sh": "1\n"}, world.releases[2], tools, **by)
    new = fork.commit("Prepare a release", {"NEWS": "1.2\n"}, trunk, **by)
    base = merged_in(fork, style, world.base, old, {"ours.sh": "ours\n"})
    head = merged_in(fork, style, base, new, {"ours.sh": "ours\n"})
    report = verify(fork.path, base=base, head=head)
    assert (chosen(report), shown(report)) == ({"old_upstream": old, "base": base, "upstream": new, "head": head}, [])


def test_without_a_remote_a_fix_made_on_upstreams_branch_is_a_carry(fork):
    world = World(fork, remote=False, tags=False)
    fixed = fork.commit("Retry", {"f3.sh": "step 3\nretry\n"}, world.upstream)
    base = merged_in(fork, "upstream into the fork", world.base, fixed, {"ours.sh": "ours\n"})
    head = merged_in(fork, "upstream into the fork", base, world.releases[2], {"ours.sh": "ours\n"})
    assert shown(verify(fork.path, base=base, head=head)) == [("error", "carry-lost", "f3.sh", "")]


@pytest.mark.parametrize(("branch", "gaps"), [("rebase-1.2", 1), ("sync", 1), ("fix-sync-loop", 0)])
def test_a_pull_request_that_is_named_for_a_sync_is_not_passed_on_a_guess(fork, branch, gaps):
    world = World(fork, remote=False, tags=False)
    work = fork.commit("Update", {"f3.sh": "step 3\nmore\n"}, world.base)
    head = fork.commit(f"Merge pull request #2 from team/{branch}", {}, world.base, work, tree_of=work)
    assert len(verify(fork.path, base=world.base, head=head, upstream=world.old).not_checked) == gaps
