"""Carried facts that are all there, but no longer arranged as the fork had them: in order, by type, or by spelling."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from carrycheck.conventions.roles import impact_of
from carrycheck.engine import nesting
from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.overwriting import overwritten
from carrycheck.git.patches import tidied
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, Fact, Kind
from carrycheck.model.findings import Impact

_TOKEN = re.compile(r"\w+|:=|[^\w\s,]")
_NAMED = re.compile(r"[(,{]\s*[\"']?\w+[\"']?\s*(?::(?!=)|=(?!=))|^(?:import|from|export|var)\b")  # In any order.
_VARIABLES = re.compile(r"\bvar \((?s:.*?)\n\t*\)")
_LOSES_A_ZERO = re.compile(r"\d+\.\d+0")  # As a number, Go 1.20 is Go 1.2.
_OUT_OF_ORDER = {Kind.CALL: Kind.ORDER, Kind.DECORATOR: Kind.ORDER, Kind.ARGUMENT: Kind.POSITION}


def changes(unit: Comparison, side: Side, told: set[int], trees: Trees) -> Iterator[Change]:
    """`told` are the lines of that side that have a change already. Below, `base` and `ours` stand for either side."""
    seen, change = unit.seen_from(side), partial(Change, unit, side, is_proved=True)
    old, base, _, head = seen.track.versions
    if not (base and head):
        return
    if side.is_forks and _is_out_of_reach(unit, base, head, trees):
        declaration = tuple(fact for fact in base.unit.facts if fact.kind is Kind.DECLARATION)
        yield from [change(declaration)] * bool(declaration)
    if base.unit.source == head.unit.source or (old and old.unit.source == base.unit.source):
        return
    # Upstream's code stands under other conditions wherever a fork has built around it.
    regrouped = nesting.regrouped(unit) if side.is_forks else []
    moved = [fact for fact in (*_reordered(seen, base), *regrouped) if fact.line not in told]
    if moved := sorted(dict.fromkeys(moved), key=lambda fact: fact.line):
        yield change(tuple(moved))
    told = told | {fact.line for fact in (*moved, *unit.differing[side])}
    if side.is_forks and (rivals := {a: b for a, b in overwritten(unit, head, trees) if a.line not in told}):
        yield change(tuple(rivals), successors=rivals, is_outdone=True)
    respelt = _respelt(seen, base, head, trees, trees.base if side.is_forks else trees.upstream)
    if back := dict(_retyped(seen, base)) or {a: b for a, b in respelt if a.line not in told}:
        yield change(tuple(back), successors=back)


def inversions(unit: Comparison, facts: list[Fact]) -> Iterator[tuple[Fact, Fact]]:
    """Neighbours among these facts of the base that the head has the other way round, and not for upstream's sake."""
    counts = (unit.old.counts, unit.ours.counts, unit.theirs.counts, unit.head.counts)
    once = [fact for fact in facts if unit.head.counts[fact.key] and all(each[fact.key] <= 1 for each in counts)]
    old, theirs, now = (
        {key: at for at, key in enumerate(each.keys)} for each in (unit.old, unit.theirs.version, unit.head)
    )
    for first, second in pairwise(once):
        is_turned = [each.get(second.key, 1 << 30) < each.get(first.key, -1) for each in (old, theirs, now)]
        if is_turned[2] and (is_turned[0] or not is_turned[1]):
            yield first, second


def _reordered(unit: Comparison, base: Located) -> Iterator[Fact]:
    """Steps that are back in upstream's order. Of decorators, base classes and arguments, any other order counts."""
    if impact_of(base.path) > Impact.BUILD:
        return
    language, facts = base.language, base.unit.facts
    steps = [fact for fact in facts if language.has_place(fact) and unit.old.counts[fact.key]]
    names = [fact.name for fact in steps if fact.kind is not Kind.CALL]
    if not (names[2:] and names == sorted(names)):  # Else the fork had only sorted a list.
        was = {key: at for at, key in enumerate(unit.old.keys)}
        now = {fact.key: fact.line for fact in unit.head.facts}
        for first, second in (*inversions(unit, steps), *_calls_and_assignments(unit, facts)):
            # On one line, one is an argument of the other, and the fork had only put it in a local.
            is_inlined = first.line != second.line and now[first.key] == now[second.key]
            if was[second.key] < was[first.key] and not is_inlined:
                yield from map(_out_of_order, (first, second))
    stacked = [f for f in facts if f.kind is Kind.DECORATOR or (f.kind is Kind.FIELD and language.has_place(f))]
    for pair in inversions(unit, stacked) if stacked else ():
        yield from (_out_of_order(fact) for fact in pair if not unit.old.counts[fact.key])
    yield from _shuffled_arguments(unit, facts)


def _calls_and_assignments(unit: Comparison, facts: list[Fact]) -> Iterator[tuple[Fact, Fact]]:
    """Two assignments may stand in any order, but a call may read what is set."""
    steps = [x for x in facts if x.kind in (Kind.CALL, Kind.ASSIGNMENT) and not x.noise and unit.old.counts[x.key]]
    return ((x, y) for x, y in inversions(unit, steps) if x.kind is not y.kind and x.line != y.line)


def _shuffled_arguments(unit: Comparison, facts: list[Fact]) -> Iterator[Fact]:
    passed = [f for f in facts if f.kind is Kind.ARGUMENT and not (f.noise or f.name == SIGNATURE or "=" in f.key)]
    calls, now = _calls(facts), _calls(unit.head.facts)
    for first, second in inversions(unit, passed):
        if calls[first.key] == calls[second.key] and now[first.key] == now[second.key]:
            yield _out_of_order(first)
    once = (f for f in facts if f.kind is Kind.ARGUMENT and unit.ours.counts[f.key] == unit.head.counts[f.key] == 1)
    for first, second in pairwise(once):
        is_own = unit.old.counts[first.key] and not unit.old.counts[second.key] + unit.theirs.counts[second.key]
        if is_own and not second.noise and calls[first.key] == calls[second.key] and now[first.key] != now[second.key]:
            yield second._replace(weak=False)  # It went to another call of the same function.


def _calls(facts: list[Fact]) -> dict[str, int]:
    """For each argument, the position of its call."""
    found, call = {}, 0
    for at, fact in enumerate(facts):
        call = at if fact.kind is not Kind.ARGUMENT else call
        found[fact.key] = call
    return found


def _out_of_order(fact: Fact) -> Fact:
    return fact._replace(kind=_OUT_OF_ORDER.get(fact.kind, Kind.SEQUENCE), weak=False)


def _retyped(unit: Comparison, base: Located) -> Iterator[tuple[Fact, Fact]]:
    """`"true"` without its quotes."""
    if not base.language.is_data:
        return
    old, now = ({fact.key: fact for fact in each.facts} for each in (unit.old, unit.head))
    for fact in base.unit.facts:
        key = fact.key
        is_retyped = key in now and "" != fact.read_as != now[key].read_as != ""  # A template's values have no type.
        if is_retyped and unit.ours.counts[key] == unit.head.counts[key] == 1:
            is_forks = fact.read_as != old[key].read_as if key in old else not unit.theirs.counts[key]
            if is_forks and (impact_of(base.path) <= Impact.DEPLOYMENT or _LOSES_A_ZERO.fullmatch(fact.value)):
                yield fact, now[key]


def _respelt(
    unit: Comparison, base: Located, head: Located, trees: Trees, tree: Snapshot
) -> Iterator[tuple[Fact, Fact]]:
    """Lines that the fork changed in a way that no fact shows, and that are as they were again."""
    old = unit.track.old
    if not (old and head.language.is_code and base.unit.name and impact_of(head.path) is Impact.PRODUCTION):
        return
    before, ours, now = (Counter(map(tidied, each.unit.source.split("\n"))) for each in (old, base, head))
    back = {_gist(line): line for line in (before - ours) & now}
    for mine in ours - before - now if back else ():
        if (original := back.get(_gist(mine))) and _means_another(mine, original, base.unit.source):
            fact, other = _fact(mine, base, trees.lines(tree, base.path)), None
            if fact and (other := _fact(original, head, trees.lines(trees.head, head.path))):
                yield fact, other


def _gist(line: str) -> tuple[str, ...]:
    return tuple(sorted(set(_TOKEN.findall(line)) - {"*", "=", ":="}))


def _means_another(ours: str, theirs: str, source: str) -> bool:
    """The same words in another order, a pointer for a value, or an assignment for a new variable that hid it."""
    mine, other = _TOKEN.findall(ours), _TOKEN.findall(theirs)
    added, taken = Counter(mine) - Counter(other), Counter(other) - Counter(mine)
    if not added and not taken:
        moved = [word for word, was in zip(mine, other, strict=True) if word != was]
        return bool(moved) and not _NAMED.search(ours) and not (moved[2:] and moved == sorted(moved))
    if ([*added], [*taken]) == (["="], [":="]):
        return not any(mine[0] in _TOKEN.findall(block) for block in _VARIABLES.findall(source))
    return ([*added], [*taken]) == (["*"], [])


def _fact(text: str, located: Located, lines: list[str]) -> Fact | None:
    """None for a comment, or a line within a string."""
    said = (fact.line for fact in located.unit.facts if fact.kind is not Kind.COMMENT)
    line = next((line for line in said if tidied(lines[line - 1]) == text), None)
    return Fact(Kind.LINE, text, line, text, name=text) if line else None


def _is_out_of_reach(unit: Comparison, base: Located, head: Located, trees: Trees) -> bool:
    """A declaration is whole, but private again, a method of another class now, or a test that is none."""
    was_open, is_open = (each.language.is_exported(bare_name(each.unit.name)) for each in (base, head))
    if was_open and not is_open and unit.track.old and unit.track.old.unit.name != base.unit.name:
        return True
    if unit.track.old or base.address == head.address or not base.unit.is_function:
        return False
    was_test, is_test = (x.language.is_test(x.unit.name) and x.language.is_test_file(x.path) for x in (base, head))
    if was_test and not is_test:
        return True
    if not head.language.nests_declarations:
        return False
    (was, _, name), now = base.unit.name.rpartition("."), head.unit.name.rpartition(".")[0]
    if was == now or not was or name != bare_name(head.unit.name) or not trees.find(trees.head, base.path, was):
        return False
    units = [each.unit for each in trees.units(trees.head, dict.fromkeys((base.path, head.path)))]
    if any(now in each.words for each in units if each.name not in ("", now) and not each.is_function):
        return False  # Its class may inherit it.
    users = {each.name.rpartition(".")[0] for each in units if each is not head.unit and name in each.words}
    went_with_its_callers = now in users and was not in users
    return not went_with_its_callers and bool(now or "self" in head.unit.words)
