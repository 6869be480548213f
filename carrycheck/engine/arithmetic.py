"""Three-way arithmetic on the facts of one unit: what a right merge would hold, against what the head holds."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cache
from typing import Any

from carrycheck.engine.ledger import Facts, Ledger, Side
from carrycheck.matching.tracks import Located, Track, facts_of
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact

# How far, in facts, the surroundings of a fact are sampled.
_STEPS = (-12, -8, -5, -3, -2, -1, 1, 2, 3, 5, 8, 12)


def balance(track: Track) -> Ledger:
    by_source: dict[str, Counter[str]] = {}  # Versions with one text are read once.
    counts: list[Counter[str]] = []
    for each in reversed(track.versions):
        if each and each.unit.source not in by_source:
            by_source[each.unit.source] = each.unit.counts
        counts.insert(0, by_source[each.unit.source] if each else Counter())
    old, base, upstream, head = counts

    names = ("added", "removed", "missing", "returned", "unmerged", "stale", "fresh")
    amounts: dict[str, dict[str, int]] = {name: {} for name in names}
    others = {id(each): each for each in (base, upstream, head) if each is not old}.values()
    for key in {key for each in others for key, _ in each.items() ^ old.items()}:
        before = old.get(key, 0)
        shifts = _account(before, base.get(key, 0) - before, upstream.get(key, 0) - before, head.get(key, 0))
        for name, amount in shifts:
            amounts[name][key] = amount

    sides = {
        Side.MISSING: pick(track.base, amounts["missing"], track.head, track.old),
        Side.RETURNED: pick(track.head, amounts["returned"], track.base),
        Side.UNMERGED: pick(track.upstream, amounts["unmerged"], track.head),
        Side.STALE: pick(track.head, amounts["stale"], track.upstream),
        Side.FRESH: pick(track.head, amounts["fresh"], track.base, track.upstream),
    }
    if track.old and not track.base and track.head:  # It is back, however much upstream has changed it meanwhile.
        sides |= {Side.RETURNED: tuple(track.head.unit.facts), Side.STALE: (), Side.FRESH: ()}
    added, removed = pick(track.base, amounts["added"], track.old), pick(track.old, amounts["removed"], track.base)
    fate = Fate.KEPT
    ours_in_theirs = all(upstream[fact.key] >= base[fact.key] for fact in added if not fact.is_incidental)
    if ours_in_theirs and all(upstream[fact.key] <= base[fact.key] for fact in removed):
        fate = Fate.ABSORBED
    elif track.base and track.head and track.base.address != track.head.address:
        fate = Fate.MOVED
    still_open: dict[str, Any] = {side.value: facts for side, facts in sides.items()}
    return Ledger(track, old, base, upstream, head, added, removed, sides, fate, **still_open)


@cache
def _account(before: int, ours: int, theirs: int, now: int) -> list[tuple[str, int]]:
    """`ours` and `theirs` are changes in how often a fact occurs.

    Where both sides changed it the same way, that may be one change or two, and either count is right.
    """
    apart = max(0, before + ours + theirs)
    together = before + (max(ours, theirs, key=abs)) if ours * theirs > 0 else apart
    short, extra = min(apart, together) - now, now - max(apart, together)
    missing = max(0, min(short, ours - max(theirs, 0)))
    returned = max(0, min(extra, -ours + min(theirs, 0)))
    stale = max(0, min(extra - returned, -theirs))
    amounts = {
        "added": ours,
        "removed": -ours,
        "missing": missing,
        "returned": returned,
        "unmerged": short - missing,
        "stale": stale,
        "fresh": extra - returned - stale,
    }
    return [(name, amount) for name, amount in amounts.items() if amount > 0]


def pick(home: Located | None, amounts: dict[str, int], *others: Located | None) -> Facts:
    """That many facts of each key. Of several alike, those whose surroundings the other versions do not have."""
    if not amounts:
        return ()
    facts = facts_of(home)
    alike: defaultdict[str, list[int]] = defaultdict(list)
    for index, fact in enumerate(facts):
        if fact.key in amounts:
            alike[fact.key].append(index)
    unsure = {key for key, indexes in alike.items() if len(indexes) > amounts[key]}
    known = {
        surrounding
        for theirs in map(facts_of, others if unsure else ())
        for index, fact in enumerate(theirs)
        if fact.key in unsure
        for surrounding in _surroundings(theirs, index)
    }
    chosen = []
    for key, indexes in alike.items():
        if key in unsure:
            indexes.sort(key=lambda index: (len(known.intersection(_surroundings(facts, index))), -index))
        chosen += indexes[: amounts[key]]
    return tuple(sorted((facts[index] for index in sorted(chosen)), key=lambda fact: fact.line))


def _surroundings(facts: list[Fact], index: int) -> list[tuple[str, int, str]]:
    key = facts[index].key
    return [(key, step, facts[index + step].key) for step in _STEPS if 0 <= index + step < len(facts)]
