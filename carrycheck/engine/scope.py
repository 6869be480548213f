"""Which files need reading. Most are settled by their ids alone."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from posixpath import dirname

from carrycheck.conventions.roles import is_bulky, is_generated, is_lock_file, vendored_root
from carrycheck.engine import vendored
from carrycheck.engine.word_index import is_program
from carrycheck.errors import Unreadable
from carrycheck.git.attributes import is_marked_generated
from carrycheck.git.snapshot import Entry
from carrycheck.languages.registry import language_of
from carrycheck.matching.tracks import is_settled
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate

_SETTING_LINE = re.compile(rb"\s*(?:- )?(?:\"?(?!description)[\w./-]+\"?:(?: \S+)?|- \S+)\r?")


@dataclass
class Scope:
    contested: list[str] = field(default_factory=list)
    settled: dict[str, Fate] = field(default_factory=dict)  # Carried files that need no reading.
    generated: list[str] = field(default_factory=list)
    locks: list[str] = field(default_factory=list)
    lost_vendor: list[str] = field(default_factory=list)


def survey(trees: Trees) -> Scope:
    scope = Scope()
    is_whole_by_lines = lru_cache(maxsize=8)(_is_bulky_and_whole)  # A CRD has copies, as a rule.
    carried = trees.base.differs_from(trees.old)
    roots = sorted({root for path in carried if (root := vendored_root(path))})
    for root in () if trees.unpatched else roots:
        if root[:-1] in trees.head.folders:
            trees.unpatched.update(vendored.patches(trees, root))
        elif root[:-1] in trees.base.folders and root[:-1] not in trees.old.folders:
            module = dirname(root[:-1])  # It may have gone with all that it served.
            scope.lost_vendor += [root] * (not module or module in trees.head.folders)

    paths = {*trees.changed(trees.old, trees.base), *trees.changed(trees.upstream, trees.head), *trees.unpatched}
    unsettled = []
    for path in sorted(paths | trees.set_aside):
        if is_lock_file(path):
            scope.locks.append(path)
            continue
        old, base, upstream, head = ids = [entry and entry.oid for entry in trees.entries(path)]
        if is_settled(*ids) or (path in trees.unpatched and head == base):
            if base != old:
                scope.settled[path] = Fate.ABSORBED if upstream == base else Fate.KEPT
        else:
            unsettled.append((path, ids))

    trees.head.expect((path for path, _ in unsettled), beside=trees.all[:3])
    for path, ids in unsettled:
        old, base, upstream, head = ids
        try:
            contents = [tree.read(path) if _is_file(tree.entries.get(path)) else b"" for tree in trees.all]
        except Unreadable as error:
            trees.skip(path, error.reason)
            continue
        # Its source is compared instead. Only a generated file that the fork added or deleted whole is a carry.
        is_whole = not (old or upstream or (base and head)) or (old and not base)
        if not is_whole and path not in trees.unpatched and _is_generated(path, contents, trees):
            scope.generated.append(path)
            continue
        is_data = all(ids) and language_of(path).is_data
        if is_data and is_whole_by_lines(*contents):
            if base != old:
                scope.settled[path] = Fate.ABSORBED if head == upstream else Fate.KEPT
            continue
        scope.contested.append(path)
    return scope


def patched_programs(trees: Trees) -> list[str]:
    """Upstream's files of code that the fork has changed or deleted, but for generated ones."""
    carried = [path for path in trees.changed(trees.old, trees.base) if path in trees.old and is_program(path)]
    trees.old.expect(carried)
    return [path for path in carried if not is_generated(trees.read(trees.old, path), path)]


def _is_generated(path: str, contents: list[bytes], trees: Trees) -> bool:
    """By what the base says, if it has the file: a pull request must not hide one by marking it."""
    return is_generated(contents[1] or contents[2] or contents[3], path) or is_marked_generated(trees.base, path)


def _is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.is_file


def _is_bulky_and_whole(old: bytes, base: bytes, upstream: bytes, head: bytes) -> bool:
    """The head has each side's settings at least as often as that side has them, and none that either deleted."""
    if not is_bulky(head):
        return False
    counts = {data: Counter(data.split(b"\n")) for data in {old, base, upstream, head}}
    before, *sides, after = (counts[data] for data in (old, base, upstream, head))
    for side, other in (sides, sides[::-1]):
        for line, _ in side.items() ^ before.items() if side is not after else ():
            lacks = before[line] < side[line] > after[line] + max(0, before[line] - other[line])
            if (lacks or (not side[line] and after[line] and other[line] <= before[line])) and _SETTING_LINE.fullmatch(
                line
            ):
                return False
    return True
