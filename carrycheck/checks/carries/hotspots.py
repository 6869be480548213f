"""Functions that both sides changed: what a human should read, out of hundreds of files."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.comparison import Comparison
from carrycheck.engine.phrases import listing
from carrycheck.matching.tracks import facts_of
from carrycheck.model.facts import Fact, Kind, telling
from carrycheck.model.findings import Hotspot, Impact

# `Get` and `Close` say less of what a carry is for than a long name does.
_TELLING_LENGTH = 12


def find(units: list[Comparison]) -> Iterator[Hotspot]:
    ranked = []
    for unit in units:
        head = unit.track.head
        if not (head and unit.track.old and head.unit.is_function and impact_of(head.path) is Impact.PRODUCTION):
            continue
        ours = {
            fact.key for fact in telling(unit.ours.added) if unit.theirs.counts[fact.key] < unit.head.counts[fact.key]
        }
        theirs = [fact for fact in telling(facts_of(unit.track.upstream)) if not unit.old.counts[fact.key]]
        kept = [fact for fact in facts_of(head) if fact.key in ours]
        if not theirs or not kept:
            continue
        if bypass := max(_bypasses(unit, kept), default=None):
            strength, line, reason = bypass
            ranked.append((strength, Hotspot(head.path, head.unit.name, line, reason, bypass=True)))
        else:
            reason = f"The fork's part is {_carry(kept)}."
            ranked.append((-1 / min(len(kept), len(theirs)), Hotspot(head.path, head.unit.name, kept[0].line, reason)))
    return (hotspot for _, hotspot in sorted(ranked, key=lambda each: -each[0]))


def _bypasses(unit: Comparison, kept: list[Fact]) -> Iterator[tuple[float, int, str]]:
    """A new branch of upstream's that does work of its own and then leaves, ahead of a carried call."""
    facts = facts_of(unit.track.head)
    for leaving in facts:
        if not leaving.skips or unit.ours.counts[leaving.key] or not unit.theirs.counts[leaving.key]:
            continue
        start, end = leaving.skips
        skipped = [fact for fact in kept if leaving.line < fact.line <= end and _is_own_call(fact, unit)]
        branch = [fact for fact in facts if start <= fact.line <= leaving.line]
        work = [fact for fact in branch if _is_own_call(fact, unit) and not unit.ours.counts[fact.key]]
        is_new = any(fact.kind is Kind.BRANCH and not unit.ours.counts[fact.key] for fact in branch)
        if skipped and is_new:
            inside = [fact for fact in work if fact.line > start]
            how = f"calls {listing(f.name for f in inside)} and then reaches" if inside else "reaches"
            reason = f"Upstream's new branch {how} its {leaving.name} before the fork's {_carry(skipped)}."
            yield 1 + bool(inside) + (leaving.name == "continue") / 2, start, reason


def _is_own_call(fact: Fact, unit: Comparison) -> bool:
    return fact.kind is Kind.CALL and not fact.noise and not unit.old.counts[fact.key]


def _carry(facts: list[Fact]) -> str:
    calls = [fact for fact in facts if fact.kind is Kind.CALL and not fact.noise]
    calls.sort(key=lambda fact: len(fact.name.rpartition(".")[2]) < _TELLING_LENGTH)
    return listing(fact.name for fact in calls or facts)
