"""In a file that still has conflict markers, only a line that is really gone, or really back, is decided.

Markers cut across declarations and blocks, so there the facts may belong to other units, or stand in another order.
"""

from __future__ import annotations

from collections import Counter
from functools import lru_cache

from carrycheck.engine.comparison import Comparison, Facts, Side
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.trees import Trees


class Undecided:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._counts = lru_cache(maxsize=8)(self._count_lines)

    def file(self, unit: Comparison) -> str | None:
        """The head's file with markers that has the unit, or may have it."""
        track = unit.track
        paths = [track.head.path] if track.head else [each.path for each in track.versions if each]
        return next(filter(self._trees.conflicts.__contains__, paths), None)

    def among(self, facts: Facts, unit: Comparison, side: Side) -> Facts:
        """Those that the head only seems to lack, or to have."""
        if not (facts and (path := self.file(unit))):
            return ()
        trees, markers = self._trees, self._trees.conflicts[path]
        versions = zip(trees.all[:3], unit.track.versions, strict=False)
        old, ours, theirs = (self._counts(tree, each.path if each else path) for tree, each in versions)
        own, other = (ours, theirs) if side.is_forks else (theirs, ours)
        lines, now = trees.lines(side.tree(trees), unit.home(side).path), self._counts(trees.head, path)

        def is_open(number: int) -> bool:
            line = lines[number - 1].strip()
            if side.is_lacking:
                return line in markers.undecided or now[line] >= own[line] - max(0, old[line] - other[line])
            is_due = now[line] - markers.undecided[line] <= own[line] + max(0, other[line] - old[line])
            return is_due or any(number in region for region in markers.regions)

        return tuple(fact for fact in facts if is_open(fact.line))

    def _count_lines(self, tree: Snapshot, path: str) -> Counter[str]:
        return Counter(map(str.strip, self._trees.lines(tree, path)))
