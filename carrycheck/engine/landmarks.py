"""Finds a place of one version of a unit in another, by the facts that both have exactly once."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

from carrycheck.matching.tracks import Located
from carrycheck.model.facts import Fact

# Facts this many lines apart, or fewer, are one passage.
_PASSAGE_GAP = 3


def landmarks(source: Located, head: Located) -> list[tuple[int, int]]:
    """The line in each version of every such fact, in the source's order."""
    now = {fact.key: fact.line for fact in head.unit.facts if head.unit.counts[fact.key] == 1}
    shared = (fact for fact in source.unit.facts if fact.key in now and source.unit.counts[fact.key] == 1)
    return sorted((fact.line, now[fact.key]) for fact in shared)


def lines_in_head(passage: Sequence[Fact], source: Located, head: Located) -> tuple[float, float]:
    """From the last landmark before a passage to the first one after it."""
    marks = landmarks(source, head)
    first = next((now for line, now in reversed(marks) if line < passage[0].line), 0)
    return first, next((now for line, now in marks if line > passage[-1].line and now >= first), math.inf)


def passages(facts: Iterable[Fact]) -> Iterator[list[Fact]]:
    passage: list[Fact] = []
    for fact in facts:
        if passage and fact.line - passage[-1].line > _PASSAGE_GAP:
            yield passage
            passage = []
        passage.append(fact)
    if passage:
        yield passage
