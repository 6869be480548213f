"""Carried code that is still there, but no longer under the same conditions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.matching.conditions import Nesting, position, sense
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.facts import NAME, Fact, Kind, telling
from carrycheck.model.findings import Impact

_BARE_RETURN, _CONTINUE = "return ", "continue "
_STEPS = (Kind.CALL, Kind.ASSIGNMENT, Kind.EXIT)


def regrouped(unit: Comparison) -> list[Fact]:
    track = unit.track
    # Where indentation alone can do it, a merge does it to tests and samples too.
    if impact_of(track.latest.path) > Impact.BUILD and not track.latest.language.nests_declarations:
        return []
    base, head = Nesting(track.base), Nesting(track.head)
    keys = base.once.keys() & head.once.keys() if head.conditions or head.guards or base.guards else ()
    shifted = [key for key in keys if base.around(base.once[key]).keys() != head.around(head.once[key]).keys()]
    if not (shifted or base.guards):
        return []
    old, upstream, found = Nesting(track.old), Nesting(track.upstream), []
    for key in shifted:
        fact, ours, now = base.once[key], base.around(base.once[key]), head.around(head.once[key])
        if old.counts[key] > 1 or upstream.counts[key] > 1:
            continue
        before, theirs = old.around(old.once.get(key)), upstream.around(upstream.once.get(key))
        is_own = not old.counts[key]
        if is_own and upstream.counts[key] and theirs.keys() == now.keys():
            continue  # Upstream has taken it, in its own place.
        gone = (guard for guard in ours if guard not in now and guard not in before)
        left = [ours[guard] for guard in gone if not head.implies(guard, ours[guard], head.once[key])]
        left = [each for each in left if not (head.is_stored(each) and now.keys() - ours)]
        left = [each for each in left if unit.head.counts[each.key] >= unit.ours.counts[each.key]]
        # Upstream may have taken all of a block out of its condition, or put it under one. The carry went along.
        left = [each for each in left if not _has_shifted(each, old, upstream)]
        # So it did where upstream put a new arm before the one that holds it.
        along = {guard for key, _ in ours if key in upstream.guards for guard in upstream.around(upstream.guards[key])}
        known = along | ours.keys()
        known |= {guard for guard in now if guard not in known and base.implies(guard, now[guard], fact)}
        entered = [now[guard] for guard in now if guard not in known and (is_own or guard in before)]
        # A condition that came back around upstream's code is told as that.
        entered = [each for each in entered if is_own or each not in unit.differing[Side.RETURNED]]
        entered = [each for each in entered if _confines(each, fact, unit) and not _has_shifted(each, old, upstream)]
        left = left or (_turned(key, base, head) if is_own else [])
        if left:
            found.append(fact._replace(kind=Kind.UNGUARDED, slot=left[-1].name))
        elif entered and ours.keys() <= now.keys():
            found.append(fact._replace(kind=Kind.CONFINED, slot=entered[-1].name))
    found += _recurring(unit, old, base, upstream, head) if base.guards else ()
    calls = {(fact.line, fact.name): fact._replace(weak=False) for fact in sorted(found, key=position, reverse=True)}
    return sorted(calls.values(), key=position)


def _turned(key: str, base: Nesting, head: Nesting) -> list[Fact]:
    """The conditions that must now fail for it to run, though they need not for what it had stood beside."""
    was, now = base.senses(base.once[key]), head.senses(head.once[key])
    found = []
    for guard, condition in base.around(base.once[key]).items():
        shape = condition.shape
        if shape in was and now.get(shape) == (not was[shape]):
            beside = (head.once[each] for each in base.held(guard) - {key} if each in head.once)
            found += [condition] * any(head.senses(each).get(shape) != now[shape] for each in beside)
    return found


def spare_exits(facts: Iterable[Fact], own: Located, other: Located | None) -> Iterator[Fact]:
    """Early exits for which the other version has an `else` or the opposite condition, and ends in the same way."""
    exits = [fact for fact in facts if fact.kind is Kind.EXIT and fact.shape.startswith((_BARE_RETURN, _CONTINUE))]
    if not (exits and other and own.unit.is_function):
        return
    ours, theirs = Nesting(own), Nesting(other)
    yield from (x for x in exits if x.shape in (_BARE_RETURN, _CONTINUE) and _is_turned_round(x, ours, theirs))
    if "for {" in own.unit.source:
        return
    steps = [fact for fact in theirs.facts if fact.kind in _STEPS]
    final = (
        steps.pop().shape if steps and steps[-1].kind is Kind.EXIT and not theirs.around(steps[-1]) else _BARE_RETURN
    )
    for leaving in (each for each in exits if each.shape == final):
        guards, done = ours.around(leaving), {x.shape for x in ours.facts if x.line < leaving.line}
        is_in_closure = leaving.skips and leaving.skips[1] < ours.facts[-1].line
        if not guards or is_in_closure or not all(key.startswith("if ") for key, _ in guards):
            continue
        inner, opposites = max(guards, key=lambda x: guards[x].line), {(key, not holds) for key, holds in guards}
        starts = [fact.line for fact in theirs.facts if fact.key == inner[0]]
        later = ((fact, theirs.around(fact)) for fact in steps if fact.line > starts[0])
        if len(starts) == 1 and all(opposites & set(by) or (inner in by and x.shape in done) for x, by in later):
            yield leaving


def _is_turned_round(leaving: Fact, ours: Nesting, theirs: Nesting) -> bool:
    """`if a { continue }` stood before some steps, and `if !a` stands around them."""
    last = leaving.skips[1] if leaving.skips else 0
    skipped = [fact for fact in ours.facts if leaving.line < fact.line <= last and fact.kind in _STEPS]
    if not skipped or len(own := {*ours.needs(leaving)} - {*ours.needs(skipped[0])}) != 1:
        return False
    [(shape, holds)], shapes = own, {fact.shape for fact in skipped}
    steps = [fact for fact in theirs.facts if fact.shape in shapes]
    return bool(steps) and all((shape, not holds) in theirs.needs(fact) for fact in steps)


def is_inverted(ours: Fact, now: Fact, unit: Comparison) -> bool:
    """A condition may be turned round together with its branches. Without them it does the opposite."""
    if ours.kind is not Kind.BRANCH or sense(ours) == sense(now):
        return False
    return Nesting(unit.track.base).under(ours) == Nesting(unit.track.head).under(now) != (set(), set())


def _recurring(unit: Comparison, *versions: Nesting) -> Iterator[Fact]:
    """A call that stands several times is as often in the head as it should be, but less often under one condition."""
    old, base, upstream, _ = versions
    before, ours, theirs, now = (
        Counter((fact.key, guard) for fact in each.facts if fact.kind is Kind.CALL for guard in set(fact.guards))
        for each in versions
    )
    for key, guard in (ours - before) & (ours - now):
        condition, total = (
            base.guards.get(guard[0]),
            unit.ours.counts[key] + unit.theirs.counts[key] - unit.old.counts[key],
        )
        is_upstreams_doing = unit.theirs.counts[key] != unit.old.counts[key] or theirs[key, guard] != before[key, guard]
        if not condition or is_upstreams_doing or key in base.once or unit.head.counts[key] != total:
            continue
        if unit.head.counts[condition.key] >= unit.ours.counts[condition.key] and not _has_shifted(
            condition, old, upstream
        ):
            fact = next(each for each in reversed(base.facts) if each.key == key and guard in each.guards)
            yield from [fact._replace(kind=Kind.UNGUARDED, slot=condition.name)] * (not fact.noise and not fact.weak)


def _has_shifted(condition: Fact, old: Nesting, upstream: Nesting) -> bool:
    """Upstream moved code of its own across this condition's edge."""
    shared = old.once.keys() & upstream.once.keys()
    guards = ((condition.key, True), (condition.key, False))
    return any((old.held(guard) ^ upstream.held(guard)) & shared for guard in guards)


def _confines(condition: Fact, fact: Fact, unit: Comparison) -> bool:
    """Not if the sync wrote the condition, or if it is a new one about a value that the carry uses."""
    if unit.ours.counts[condition.key]:
        # In `a && f()`, the call was under `a` all along.
        tests = (each for each in facts_of(unit.track.base) if each.key == condition.key and each.reach)
        was_joined = any(each.reach and 0 <= fact.line - each.line < each.reach[0] for each in tests)
        return not was_joined and unit.head.counts[condition.key] == unit.ours.counts[condition.key]
    line = (each for each in facts_of(unit.track.base) if each.line == fact.line)
    used = {name for each in line for name in each.locals}
    subject = NAME.findall(condition.name)
    return (
        bool(unit.theirs.counts[condition.key])
        and not telling(unit.differing[Side.FRESH])
        and not ("nil" in subject and used & {*subject})
    )
