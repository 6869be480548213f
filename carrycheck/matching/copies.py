"""Finds a side's file that a sync only set aside, as `git mergetool` or a careful person does."""

from __future__ import annotations

from collections.abc import Callable
from posixpath import basename, dirname, splitext

from carrycheck.config import NAMES
from carrycheck.conventions.roles import impact_of
from carrycheck.git.snapshot import Snapshot
from carrycheck.model.findings import Impact


def set_aside(trees: tuple[Snapshot, ...], text: Callable[[Snapshot, str], str]) -> frozenset[str]:
    """New files that are a side's form of a file which the head still has, and that nothing names. They do no work."""
    old, base, upstream, head = trees
    written = [x for x in head.differs_from(upstream) if head.oid(x) not in (None, base.oid(x), upstream.oid(x))]
    if not (new := [path for path in written if not any(path in tree for tree in (old, base, upstream))]):
        return frozenset()
    originals = {
        side.oid(path): path
        for side in (base, upstream)
        for path in side.differs_from(old)
        if path in old and head.oid(path) not in (None, side.oid(path))
    }
    copies = {path: originals[head.oid(path)] for path in new if head.oid(path) in originals}
    users = [x for x in written if x not in copies and x not in NAMES and impact_of(x) <= Impact.BUILD]
    unnamed = set(copies)
    for user in users if copies else ():
        now, *before = (text(tree, user) for tree in (head, base, upstream))
        for copy in list(unnamed):
            if any(now.count(x) > max(each.count(x) for each in before) for x in _names(copy, copies[copy], user)):
                unnamed.remove(copy)
    return frozenset(unnamed)


def _names(copy: str, original: str, user: str) -> set[str]:
    """What the user's file would have to say to mean the copy and not the original."""
    name = basename(copy).removesuffix(splitext(original)[1])
    if basename(copy) != basename(original) or dirname(user) == dirname(copy):
        return {name}
    return set(copy.split("/")) - set(original.split("/")) or {dirname(copy) or name}
