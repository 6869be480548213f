"""Carries that upstream's new functions and blocks have enclosed, so that they cover less than they did."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.changes import Change, Found
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.evidence.words import acts, share
from carrycheck.engine.verdicts import Audit
from carrycheck.languages.registry import bare_name
from carrycheck.matching.conditions import Nesting
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.facts import LOCAL, SIGNATURE, Fact, Kind, telling
from carrycheck.model.findings import Impact

_SAME_CODE, _FEWEST_FACTS = 0.8, 4


class Way(Enum):
    EXIT = auto()
    ASSIGNMENT = auto()  # To a local, of which a helper has its own copy.
    COPY = auto()


class Narrowed(NamedTuple):
    home: Located  # In the head.
    fact: Fact
    escaped: list[Fact]  # The calls of `caller` that it no longer holds back, or that go without it.
    caller: Located
    how: Way


def narrowed(audit: Audit) -> Iterator[Narrowed]:
    for unit in filter(_is_patched_function, audit.units):
        exits = {fact.key: fact for fact in unit.ours.added if fact.skips and fact.is_silent_exit}
        for now in (x for x in unit.head.facts if x.key in exits and unit.head.counts[x.key] == 1) if exits else ():
            yield from _escaping(unit, exits[now.key], unit.track.latest, now, now.skips[1] if now.skips else now.line)
    for change in (each.change for each in audit.verdicts if each.change.found is Found.MOVED):
        if change.side is Side.MISSING and change.host and _is_patched_function(change.unit):
            yield from _cut_out(change, change.host, audit)


def _is_patched_function(unit: Comparison) -> bool:
    place = unit.track.latest
    return all(unit.track.versions) and place.unit.is_function and impact_of(place.path) is Impact.PRODUCTION


def _escaping(unit: Comparison, was: Fact, home: Located, now: Fact, reach: int) -> Iterator[Narrowed]:
    """`reach` is the last line of the head's unit that the exit skips."""
    last = was.skips[1] if was.skips else 0
    held = {x.key for x in _calls(unit.track.base) if was.line < x.line <= last and unit.ours.counts[x.key] == 1}
    later = (x for x in _calls(unit.track.head) if x.key in held and x.line > reach and unit.head.counts[x.key] == 1)
    if not unit.theirs.counts[was.key] and (escaped := list(later)):
        yield Narrowed(home, now, escaped, unit.track.latest, Way.EXIT)


def _cut_out(change: Change, host: Located, audit: Audit) -> Iterator[Narrowed]:
    """The carry went along into a function that its own now calls."""
    unit, trees = change.unit, audit.trees
    calls = {bare_name(fact.name): fact for fact in _calls(unit.track.head) if not unit.ours.counts[fact.key]}
    if not (call := calls.pop(bare_name(host.unit.name), None)):
        return
    for was, now in change.successors.items():
        if was.skips and now.is_silent_exit and not _gives_value(host):
            yield from _escaping(unit, was, host, now, call.span.end_line)
        if now.kind is Kind.ASSIGNMENT and now.slot == f"set {LOCAL}{now.name}":
            yield from _unreached(unit, was, host, now, call)
    ground = {fact.shape for fact in telling(unit.old.facts) if acts(fact)} & host.unit.shapes.keys()
    carried = [fact for fact in telling(change.successors.values()) if acts(fact) and not fact.noise]
    for twin in trees.units(trees.head, [host.path]) if carried and len(ground) >= _FEWEST_FACTS else ():
        is_new = (name := bare_name(twin.unit.name)) in calls and not trees.find(trees.old, *twin.address)
        is_copy = is_new and share(ground, set(twin.unit.shapes)) >= _SAME_CODE
        if is_copy and not any(twin.unit.shapes[fact.shape] for fact in carried):
            yield Narrowed(host, carried[0], [calls[name]], unit.track.latest, Way.COPY)


def _unreached(unit: Comparison, was: Fact, host: Located, now: Fact, call: Fact) -> Iterator[Narrowed]:
    """The helper does not hand the local back, and its caller goes on to use its own."""
    if any(x.kind is Kind.EXIT and now.name in x.locals for x in host.unit.facts) or not any(
        was.name in x.locals for x in unit.old.facts
    ):
        return
    base = Nesting(unit.track.base)
    reads = (x for x in base.facts if x.line > was.line and was.name in x.locals)
    later = {x.shape for x in reads if base.runs_with(x, was) or base.runs_with(was, x)}  # Not in another arm.
    uses = (x for x in unit.head.facts if x.kind is Kind.ARGUMENT and x.shape in later and not x.noise)
    names = {x.name for x in uses if x.line > call.span.end_line and was.name in x.locals}
    if escaped := [x for x in _calls(unit.track.head) if x.name in names and x.line > call.line]:
        yield Narrowed(host, now, escaped, unit.track.latest, Way.ASSIGNMENT)


def _calls(function: Located | None) -> list[Fact]:
    return [fact for fact in facts_of(function) if fact.kind is Kind.CALL and not fact.noise]


def _gives_value(function: Located) -> bool:
    """Other than an error, by which its caller could learn that it left early."""
    if function.language.nests_declarations:
        return any(x.kind is Kind.EXIT and re.fullmatch("return .+", x.shape) for x in function.unit.facts)
    results = {x.key for x in function.unit.facts if x.name == SIGNATURE and x.key.startswith("result ")}
    return not results <= {"result error"}
