"""The four trees of a sync."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from carrycheck.findings import NotChecked, Remark, Revision
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot


@dataclass(frozen=True)
class Sync:
    """Only `head` is always known. A release branch has no other tree, and an ordinary PR has only `base`."""

    repo: Repository
    head: Snapshot
    base: Snapshot | None = None
    upstream: Snapshot | None = None
    old_upstream: Snapshot | None = None
    revisions: Mapping[str, Revision] = field(default_factory=dict)
    branch: str | None = None  # The head's branch name, where it has one.
    tips: tuple[str, ...] = ()  # The commits under the head: two in the middle of a merge.
    unmerged: tuple[str, ...] = ()  # Paths with a conflict that is not yet marked as resolved.
    replayed_to: str | None = None  # In the middle of a rebase, the commit of the base that it has come to.
    notes: tuple[Remark | NotChecked, ...] = ()  # What the choice of trees left out, and why.
    blind_spot: str = ""  # Why no carry can be checked though there may be a sync, and what would settle it.
    awaits_merge: bool = False  # The head is a branch of upstream's, which has never had the carries.

    @cached_property
    def seen_base(self) -> Snapshot | None:
        """The target branch as the head last saw it. What `base` gained since is pending: merging will keep it.

        After a rebase the head will replace the target branch, so nothing is pending and this is `base` itself.
        """
        if self.base is None:
            return None
        repo, base, tips = self.repo, self.base, self.tips or (self.head.commit,)
        if self.awaits_merge:
            return self.old_upstream  # The head has seen nothing of the fork.
        if self.replayed_to:
            return repo.snapshot(self.replayed_to)
        shared = repo.merge_base(base.commit, *tips)
        if not shared or shared == base.commit:
            return base
        if any(tree and repo.is_ancestor(shared, tree.commit) for tree in (self.old_upstream, self.upstream)):
            return base
        # The target may have merged an earlier state of this very sync, and reverted it. Its own line never had that.
        unseen = repo.commits("--first-parent", base.commit, *(f"^{tip}" for tip in tips))
        candidates = dict.fromkeys([shared, *(unseen[-1].parents[:1] if unseen else ())])
        snapshots = [repo.snapshot(commit) for commit in candidates]
        return min(snapshots, key=lambda tree: len(tree.differs_from(base))) if len(snapshots) > 1 else snapshots[0]
