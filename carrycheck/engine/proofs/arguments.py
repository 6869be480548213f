"""Calls whose arguments the fork changed, and that have upstream's arguments again."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Facts, Ledger, Replacement, Side
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.facts import Fact, Kind

_NAMED = re.compile(r"\([\w-]+=(?!=)")

Calls = defaultdict[str, list[Facts]]  # By callee, the arguments of each call.


def undone(ledger: Ledger, books: Books) -> Ledger:
    """Counting cannot see a swap, and a local or `nil` is passed so often that its count proves little."""
    old, base, _, head = ledger.track.versions
    if not (old and base and head and head.language.is_code) or base.unit.source in (old.unit.source, head.unit.source):
        return ledger
    before, ours, theirs, now = map(_calls, ledger.track.versions)
    swapped: list[Fact] = []
    strayed: list[Fact] = []
    surplus: list[Fact] = []
    reverted: list[Replacement] = []
    for callee, calls in ours.items():
        if _all_keys(calls) in (_all_keys(before[callee]), _all_keys(now[callee])):
            continue
        carried, replaced = _without(calls, before[callee], now[callee]), _without(before[callee], calls)
        for mine, original in zip(carried, replaced, strict=True) if len(carried) == len(replaced) else ():
            arrived = _without(now[callee], calls)
            if _keys(original) in map(_keys, arrived) and len(theirs[callee]) <= len(before[callee]):
                back = next(each for each in arrived if _keys(each) == _keys(original))
                reverted += _reverted(mine, back, base, head)
                if head.language.nests_declarations and len(mine) > len(back):  # No compiler misses an argument.
                    strayed += [f for f in mine if f.key not in _keys(back) and ledger.head[f.key] and not f.noise]
                elif head.language.nests_declarations and len(mine) < len(back):
                    surplus += [f for f in back if f in ledger.opening[Side.RETURNED] and f.weak and not f.noise]
            is_ours_alone = _keys(original) in map(_keys, theirs[callee])
            is_shuffled = is_ours_alone and any(_is_shuffled(mine, each) for each in arrived)
            if is_shuffled or any(_is_swapped_back(mine, original, each) for each in arrived):
                swapped.append(mine[0]._replace(kind=Kind.POSITION, weak=False))
    reverted = [each for each in reverted if each.fact.weak and each.fact not in ledger.missing]
    found = [*swapped, *strayed, *(each.fact for each in reverted)]
    ledger = ledger.reopening(surplus, side=Side.RETURNED) if surplus else ledger
    return ledger.reopening(found, reverted) if found else ledger


def _calls(located: Located | None) -> Calls:
    found: list[tuple[Fact, list[Fact]]] = []
    is_open = False
    for fact in facts_of(located):
        if fact.kind is Kind.CALL:
            found.append((fact, []))
        elif is_open := is_open and (fact.kind, fact.name) == (Kind.ARGUMENT, found[-1][0].name):
            found[-1][1].append(fact)
        is_open = is_open or fact.kind is Kind.CALL
    calls = Calls(list)
    for call, arguments in found:
        calls[call.key] += [] if call.is_logging else [tuple(arguments)]
    return calls


def _keys(arguments: Facts) -> tuple[str, ...]:
    return tuple(fact.key for fact in arguments)


def _all_keys(calls: list[Facts]) -> list[tuple[str, ...]]:
    return list(map(_keys, calls))


def _without(calls: list[Facts], *others: list[Facts]) -> list[Facts]:
    """The calls that none of the other versions has as often."""
    spare = Counter[tuple[str, ...]]()
    for each in others:
        spare |= Counter(map(_keys, each))
    rest = []
    for call in calls:
        spare[_keys(call)] -= 1
        rest += [call] * (spare[_keys(call)] < 0)
    return rest


def _reverted(mine: Facts, back: Facts, base: Located, head: Located) -> Iterator[Replacement]:
    if len(mine) != len(back) or sorted(_keys(mine)) == sorted(_keys(back)):
        return
    for fact, other in zip(mine, back, strict=True):
        # Where the fork had only renamed a local, or put the same value in one, nothing is lost.
        is_style = any(name not in head.unit.locals for name in fact.locals)
        if fact.key != other.key and not is_style and not fact.noise:
            yield Replacement(fact, other)


def _is_swapped_back(mine: Facts, original: Facts, now: Facts) -> bool:
    ours, before, after = map(_keys, (mine, original, now))
    shared = [key for key in ours if ours.count(key) == before.count(key) == after.count(key) == 1]
    return any(
        before.index(one) > before.index(other) and after.index(one) > after.index(other)
        for one, other in combinations(shared, 2)
    )


def _is_shuffled(mine: Facts, now: Facts) -> bool:
    """The same arguments, and those that go by position in another order."""
    ours, after = ([fact.key for fact in each if not _NAMED.search(fact.key)] for each in (mine, now))
    return sorted(_keys(mine)) == sorted(_keys(now)) and ours != after and not any(fact.noise for fact in mine)
