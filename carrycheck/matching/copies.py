"""Finds a side's file that a sync only set aside, as `git mergetool` or a careful person does."""

from __future__ import annotations

from collections.abc import Callable
from posixpath import basename, dirname, splitext

from carrycheck.config import NAMES
from carrycheck.conventions.roles import impact_of, is_source, is_test
from carrycheck.git.moves import Moves
from carrycheck.git.snapshot import Snapshot
from carrycheck.model.findings import Impact

_LEAST_SHARED = 0.8  # Of the lines of a file, in a copy that got a note or a fix.
Reader = Callable[[Snapshot, str], str]


def set_aside(trees: tuple[Snapshot, ...], text: Reader, moves: Callable[[Snapshot, Snapshot], Moves]) -> set[str]:
    """New files that are a side's form of another, that do not take its place, and that nothing names."""
    old, base, upstream, head = trees
    written = [x for x in head.differs_from(upstream) if head.oid(x) not in (None, base.oid(x), upstream.oid(x))]
    new = [path for path in written if not any(path in tree for tree in (old, base, upstream))]
    copies = {}
    for side, other in ((base, upstream), (upstream, base)) if new else ():
        unmet = [path for path in side.differs_from(old) if side.oid(path) not in (None, head.oid(path))]
        for copy, original in _copies(new, head, unmet, side, text).items():
            is_there = original in head or (original in old and (moves(old, other).proved(original) or "") in head)
            follows_folder = dirname(original) in old.folders and dirname(original) not in other.folders
            if (_is_idle(copy, original) and not follows_folder) or (is_there and not is_test(copy)):
                copies[copy] = original
    users = [x for x in written if x not in copies and x not in NAMES and impact_of(x) <= Impact.BUILD]
    unnamed = set(copies)
    for user in users if copies else ():
        now, *before = (text(tree, user) for tree in (head, base, upstream))
        for copy in list(unnamed):
            if any(now.count(x) > max(each.count(x) for each in before) for x in _names(copy, copies[copy], user)):
                unnamed.remove(copy)
    return unnamed


def _copies(new: list[str], head: Snapshot, originals: list[str], side: Snapshot, text: Reader) -> dict[str, str]:
    """Exact ones, and source code under a longer name. An edited build file may be for a builder elsewhere."""
    by_id = {side.oid(path): path for path in originals}
    by_stem = {splitext(path)[0]: path for path in originals if is_source(path)}
    found = {path: by_id[head.oid(path)] for path in new if head.oid(path) in by_id}
    for path in (each for each in new if each not in found):
        starts = (path[:end] for end in range(len(splitext(path)[0]), len(dirname(path)), -1))
        if original := next((by_stem[each] for each in starts if each in by_stem), None):
            lines = set(text(side, original).split("\n"))
            if len(lines.intersection(text(head, path).split("\n"))) >= _LEAST_SHARED * len(lines):
                found[path] = original
    return found


def _is_idle(copy: str, original: str) -> bool:
    """It has got a backup's ending, or has left the product for its docs or its test data."""
    ending = copy.removeprefix(original) if copy.startswith(original) else ""
    is_backup = ending.startswith("~") or ending in (".orig", ".bak", ".old", ".disabled", ".txt")
    return is_backup or impact_of(original) <= Impact.BUILD < impact_of(copy)


def _names(copy: str, original: str, user: str) -> set[str]:
    """What the user's file would have to say to mean the copy and not the original."""
    name = basename(copy).removesuffix(splitext(original)[1])
    if basename(copy) != basename(original) or dirname(user) == dirname(copy):
        return {name}
    return set(copy.split("/")) - set(original.split("/")) or {dirname(copy) or name}
