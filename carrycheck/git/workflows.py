"""Tells a sync that is made, by a rebase too, from one that is yet to be merged."""

from __future__ import annotations

from collections.abc import Sequence

from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot

# The fork's own work touches this share of the files that upstream changed. A squashed sync touches nearly all.
_BY_CHANCE = 0.1
_FEWEST_SQUASHED = 3


def awaits_merge(repo: Repository, trees: Sequence[Snapshot], is_meant_for_merging: bool) -> bool:
    """The head grew from upstream and has nothing of the fork's, and merging is how such a head will arrive."""
    old, base, upstream, head = trees
    if head.uncommitted or repo.is_ancestor(base.commit, head.commit):
        return False
    if not repo.is_ancestor(upstream.commit, head.commit) or _keeps_a_carry(old, base, upstream, head):
        return False
    own = repo.commits(base.commit, f"^{old.commit}", f"^{head.commit}")
    new = repo.commits(head.commit, f"^{upstream.commit}")
    if {each.subject for each in own} & {each.subject for each in new}:
        return False  # Something was replayed.
    return is_meant_for_merging or _came_by_merge(repo, old, base)


def is_unmerged(repo: Repository, trees: Sequence[Snapshot], tips: Sequence[str]) -> bool:
    """Neither by its history nor by its content has the head taken in upstream's change."""
    old, base, upstream, head = trees
    if any(repo.is_ancestor(upstream.commit, tip) for tip in tips):
        return False
    waiting = [path for path in upstream.differs_from(old) if base.oid(path) != upstream.oid(path)]
    # Of a file that both sides changed, a merge makes a version that no other tree has.
    touched = [path for path in waiting if head.oid(path) not in (old.oid(path), base.oid(path))]
    taken = sum(head.oid(path) == upstream.oid(path) or base.oid(path) != old.oid(path) for path in touched)
    return bool(waiting) and taken <= _BY_CHANCE * len(waiting)


def was_squashed(fork: Snapshot, old: Snapshot, upstream: Snapshot) -> bool:
    """The fork has upstream's very version of most files that upstream changed, and of more than a carry or two."""
    changed = [path for path in upstream.differs_from(old) if path in fork]
    taken = sum(fork.oid(path) == upstream.oid(path) for path in changed)
    return taken >= max(_FEWEST_SQUASHED, len(changed) / 2)


def _keeps_a_carry(old: Snapshot, base: Snapshot, upstream: Snapshot, head: Snapshot) -> bool:
    carried = [path for path in base.differs_from(old) if path in base]
    own_files = [path for path in carried if path not in old and path not in upstream]
    return any(head.oid(path) != upstream.oid(path) for path in own_files or carried)


def _came_by_merge(repo: Repository, old: Snapshot, base: Snapshot) -> bool:
    """The fork's own line of commits does not start at the old upstream, though its history has it."""
    line = repo.commits("--first-parent", base.commit, f"^{old.commit}")
    return bool(line) and line[-1].parents[:1] != (old.commit,) and repo.is_ancestor(old.commit, base.commit)
