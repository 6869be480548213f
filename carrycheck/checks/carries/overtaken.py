"""A carried check that is still there, but now comes after a call that it used to hold back, or a new way out."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice

from carrycheck.checks.carries import rules
from carrycheck.conventions.concerns import is_about_security
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.arrangement import inversions
from carrycheck.engine.comparison import Comparison
from carrycheck.engine.phrases import describe, listing
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import SIGNATURE, Fact, Kind, readable, telling
from carrycheck.model.findings import Finding, Impact, Place

# Reading a value ahead of a check does no harm.
_READING = ("Get", "List", "New", "Is", "Has", "Find", "Parse", "Load", "With", "String", "Deep", "Now")


def findings(units: list[Comparison]) -> Iterator[Finding]:
    for unit in units:
        old, base, _, head = unit.track.versions
        if old and base and head and not head.language.is_code:
            yield from _moved_line(unit, base, head)
        if not (old and base and head and head.language.is_code and impact_of(head.path) is Impact.PRODUCTION):
            continue
        if not (head.unit.is_function or head.language.nests_declarations):
            continue
        yield from islice(chain(_bypassed_check(unit, base, head), _skipped_check(unit, head)), 1)


def _bypassed_check(unit: Comparison, base: Located, head: Located) -> Iterator[Finding]:
    """A call that came only after it stands before it now. For a check about security, a second one counts too."""
    before, now = (_first_lines(each) for each in (base, head))
    once = _lines(base).keys() & _lines(head).keys()
    checks = [f for f in unit.ours.added if f.key in once and _is_check(f, head) and not unit.theirs.counts[f.key]]
    calls = [f for f in base.unit.facts if f.key in now and unit.old.counts[f.key] and _acts(f)] if checks else []
    for check in checks:
        held = calls if is_about_security([check.shape]) else [f for f in calls if f.key in once]
        if ahead := [f for f in held if check.line < before[f.key] and now[f.key] < now[check.key]]:
            ours = f"early {check.name}" if check.kind is Kind.EXIT else f"call to {check.name}"
            first = describe([fact._replace(kind=Kind.CALL) for fact in ahead])
            yield rules.OVERTAKEN.finding(
                head.path,
                f"The fork's {ours} now comes after {first}, which it held back.",
                symbol=head.unit.name,
                line=now[check.key],
                places=tuple(Place("now runs first", head.path, x) for x in dict.fromkeys(now[f.key] for f in ahead)),
                impact=Impact.PRODUCTION,
            )


def _skipped_check(unit: Comparison, head: Located) -> Iterator[Finding]:
    """Upstream's new way out hands the work to another function, ahead of a step of the fork's about security."""
    calls = (x for x in unit.ours.gained if x.kind is Kind.CALL and not unit.theirs.counts[x.key])
    for check in (x for x in calls if _acts(x) and is_about_security([x.shape]) and unit.head.counts[x.key] == 1):
        for way in (
            x for x in unit.theirs.gained if x.skips and x.shape.endswith("()") and not unit.ours.counts[x.key]
        ):
            if way.skips and way.line < check.line <= way.skips[1]:
                yield rules.OVERTAKEN.finding(
                    head.path,
                    f"Upstream's new `{readable(way.shape)}` leaves before the fork's call to {check.name}.",
                    symbol=head.unit.name,
                    line=check.line,
                    places=(Place("leaves here", head.path, way.line),),
                    impact=Impact.PRODUCTION,
                )


def _moved_line(unit: Comparison, base: Located, head: Located) -> Iterator[Finding]:
    """Lines of plain text may be a chain or a series, which runs in order."""
    lines = [fact for fact in telling(base.unit.facts) if fact.kind is Kind.LINE and not fact.slot]
    if (
        impact_of(head.path) > Impact.BUILD
        or head.language.is_data
        or head.path.endswith("ignore")
        or not unit.is_carried
    ):
        return
    was = [key for key in unit.old.keys if unit.theirs.counts[key]]
    if was != [key for key in unit.theirs.version.keys if unit.old.counts[key]]:
        return  # Upstream has put them in another order.
    for first, second in inversions(unit, lines):
        if not all(unit.old.counts[fact.key] for fact in (first, second)):
            ours, other, where = (second, first, "before") if unit.old.counts[first.key] else (first, second, "after")
            yield rules.OVERTAKEN.finding(
                head.path,
                f'The fork\'s line "{listing([ours.name])}" now comes {where} "{listing([other.name])}".',
                symbol=head.unit.name,
                line=_lines(head)[ours.key],
                impact=impact_of(head.path),
            )
            return


def _lines(located: Located) -> dict[str, int]:
    """Of the facts that stand once, so that each is known in another version."""
    return {fact.key: fact.line for fact in located.unit.facts if located.unit.counts[fact.key] == 1}


def _first_lines(located: Located) -> dict[str, int]:
    return {fact.key: fact.line for fact in reversed(located.unit.facts)}


def _is_check(fact: Fact, head: Located) -> bool:
    """A call that raises, or that installs a filter, shows no exit. Its name has to tell."""
    is_call = fact.kind is Kind.CALL or (fact.kind is Kind.ARGUMENT and not head.unit.is_function)
    return fact.kind is Kind.EXIT or (is_call and _acts(fact) and is_about_security([fact.shape]))


def _acts(fact: Fact) -> bool:
    verb = fact.name.rpartition(".")[2]
    is_call = fact.kind is Kind.CALL or (fact.kind is Kind.ARGUMENT and not fact.weak and fact.name != SIGNATURE)
    return is_call and not fact.noise and not (verb[:1].upper() + verb[1:]).startswith(_READING)
