"""One side's early return that the merge has put between the other side's `Lock` and `Unlock`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from carrycheck.engine.comparison import Comparison
from carrycheck.engine.misfits.model import Misfit, Mismatch
from carrycheck.matching.conditions import Nesting
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import Fact, Kind

_LOCK = re.compile(r"(.+\.R?)Lock")


def misfits(units: Iterable[Comparison]) -> Iterator[Misfit]:
    for _, base, upstream, head in (unit.track.versions for unit in units):
        if base and upstream and head and "Unlock" in head.unit.source and (found := list(_left_locked(head))):
            known = {lock.shape for side in (base, upstream) for lock, _ in _left_locked(side)}
            for lock, leaving in (each for each in found if each[0].shape not in known):
                yield Misfit(Mismatch.LOCK, lock.name, head, ((head, leaving.line),))


def _left_locked(function: Located) -> Iterator[tuple[Fact, Fact]]:
    """Each lock that its own block releases again, with a return before that which does not."""
    nesting = Nesting(function)
    calls = [fact for fact in nesting.facts if fact.kind is Kind.CALL]
    closures = [x.span for x in nesting.facts if x.kind in (Kind.ARGUMENT, Kind.KEYWORD)]
    for lock, name in ((each, found[1] + "Unlock") for each in calls if (found := _LOCK.fullmatch(each.name))):
        releases = [each for each in calls if each.name == name and each.line > lock.line]
        last = next((each for each in releases if nesting.runs_with(each, lock)), lock)
        for leaving in (x for x in nesting.facts if x.kind is Kind.EXIT and lock.line < x.line < last.line):
            is_inner = any(each.holds(leaving.span) and not each.holds(lock.span) for each in closures)
            is_released = any(each.line < leaving.line and nesting.runs_with(each, leaving) for each in releases)
            is_inner = is_inner or bool(leaving.skips and leaving.skips[1] < last.line)
            if leaving.name == "return" and not (is_inner or is_released):
                yield lock, leaving
