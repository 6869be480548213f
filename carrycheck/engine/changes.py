"""A change: facts in one place that one side added or removed, and that the head does not have that way."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from carrycheck.engine.comparison import Comparison, Edit, Facts, Side
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import RELATIONS, Fact

# Facts this many lines apart, or fewer, are one passage.
_PASSAGE_GAP = 3


class Found(Enum):
    """What the head has for a fact, where that is known fact by fact."""

    IN_CONFLICT = auto()
    INCIDENTAL = auto()  # Such as a comment beside code, or an import that follows its use.
    RESPELT = auto()
    MOVED = auto()
    OTHER_SIDE = auto()  # The other side added the same.
    MERGED_LINE = auto()
    NEWER = auto()
    UNORDERED = auto()  # Another version, which is neither older nor newer.


@dataclass(eq=False)
class Change:
    unit: Comparison
    side: Side
    facts: Facts
    found: Found | None = None
    successors: dict[Fact, Fact] = field(default_factory=dict)  # What the head has in a fact's place.
    host: Located | None = None  # Where, if that is another unit. Of returned facts, where the fork had deleted them.
    undone: Facts = ()  # What lacking facts had replaced, and the head has again.
    written: Facts = ()  # What only the head has in their place.
    is_proved: bool = False  # The head has the facts' words, and is known to mean something else by them.
    is_outdone: bool = False  # The head has the facts, and their successors override them.

    @property
    def edit(self) -> Edit:
        return self.unit.edit(self.side)

    @property
    def other(self) -> Edit:
        return self.unit.other(self.side)

    @property
    def source(self) -> Located:
        return self.unit.home(self.side)

    @property
    def is_whole(self) -> bool:
        """The unit as such came or went."""
        track = self.unit.track
        if self.side.is_lacking:
            return not track.head and not (self.side.is_forks and track.old)
        if self.side is Side.FRESH:
            return not track.base and not track.upstream
        return not (self.edit.version.located or self.host)

    @property
    def is_relation(self) -> bool:
        return all(fact.kind in RELATIONS for fact in self.facts)

    @cached_property
    def place(self) -> tuple[float, float]:
        """The lines of the head from the last fact before it that is still there to the first one after it."""
        if not self.side.is_lacking:
            return self.facts[0].line, self.facts[-1].line
        return between(self.edit.lines_in_head, self.facts)

    def tree(self, trees: Trees) -> Snapshot:
        """The one in which its facts stand."""
        return self.side.tree(trees)

    def here(self, facts: Sequence[Fact]) -> Facts:
        """Those of the head's facts that stand in its place. They are in the order of their lines."""
        return within(facts, *self.place)


def between(landmarks: Sequence[tuple[int, int]], facts: Sequence[Fact]) -> tuple[float, float]:
    above, below = bisect_left(landmarks, (facts[0].line, 0)), bisect_right(landmarks, (facts[-1].line, math.inf))
    first = landmarks[above - 1][1] if above else 0
    return first, max(first, landmarks[below][1]) if below < len(landmarks) else math.inf


def within(facts: Sequence[Fact], first: float, last: float) -> Facts:
    return tuple(facts[bisect_left(facts, first, key=_line) : bisect_right(facts, last, key=_line)])


def _line(fact: Fact) -> int:
    return fact.line


def passages(facts: Iterable[Fact]) -> Iterator[Facts]:
    passage: list[Fact] = []
    for fact in facts:
        if passage and fact.line - passage[-1].line > _PASSAGE_GAP:
            yield tuple(passage)
            passage = []
        passage.append(fact)
    if passage:
        yield tuple(passage)
