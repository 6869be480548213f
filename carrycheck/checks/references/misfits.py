"""Parts that no longer fit: each side is whole, and together they are broken."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.references import fall_through, reliances, rules
from carrycheck.checks.references.clashes import Claims
from carrycheck.conventions import roles
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, NotChecked
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync


def in_head(sync: Sync, head: Snapshot) -> Iterator[Finding | NotChecked]:
    """`head` is as merging will leave it."""
    old, base, upstream = sync.old_upstream, sync.base, sync.upstream
    if not (old and base and upstream) or sync.awaits_merge:
        return
    yield from Claims(sync.repo, old, base, upstream, head).in_head()
    yield from reliances.findings(old, base, upstream, head)
    for path in head.differs_from(upstream):
        is_merged = path.endswith(fall_through.ENDINGS) and head.oid(path) != base.oid(path)
        if is_merged and all(path in tree for tree in (base, upstream, head)) and not roles.is_foreign(path):
            try:
                yield from fall_through.findings(path, base, upstream, head)
            except Unreadable as error:
                yield NotChecked(path, f"Not searched for cases that run on: {error.reason}.")


def of_a_merge(sync: Sync) -> Iterator[Finding | NotChecked]:
    """What must stop a merge or a repair. A lock file is its tool's to write, once the rest stands."""
    tools = (rules.LOCK_BEHIND.id, rules.PATCH_OUTDATED.id)
    return (each for each in in_head(sync, sync.head) if not (isinstance(each, Finding) and each.rule in tools))


def ahead(sync: Sync) -> Iterator[Finding | NotChecked]:
    """For a plan."""
    if sync.old_upstream and sync.base and sync.upstream:
        yield from Claims(sync.repo, sync.old_upstream, sync.base, sync.upstream, sync.base).ahead()
