"""One loss, one error: joins broken requirements with each other, and with the discovered loss that broke them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from carrycheck.checks.declared import names, rules
from carrycheck.config import model
from carrycheck.config import requirements as kinds
from carrycheck.config.requirements import Requirement
from carrycheck.languages.registry import bare_name
from carrycheck.model.carry import Carry, Fate, Part
from carrycheck.model.facts import Kind
from carrycheck.model.findings import Finding, Place, Severity
from carrycheck.model.fingerprints import fingerprint

HELD = "held here"  # The label of the place in the base where a broken requirement was met.
_FAULTS = (rules.BROKEN.id, rules.UNRESOLVED.id)


def fact_of(carry: model.Carry, requirement: Requirement, rule: str) -> str:
    return fingerprint(rule, carry.id, str(requirement))


def joined(findings: Sequence[Finding], carries: Sequence[Carry], config: model.Config) -> list[Finding | Carry]:
    """Waivers have been applied, so whatever is still open has an error that speaks for it. The rest become notes."""
    known = {each.id: each for each in carries}
    revised = {each.id: each for each in findings}
    parts = [(each, _parts_of(each, known[each.carry])) for each in findings if each.carry and each.carry in known]
    titles: dict[str, str] = {}
    for declaration in config.carries:
        asked: dict[tuple[str, ...], Requirement] = {
            (fact_of(declaration, each, rule),): each for each in declaration.require for rule in _FAULTS
        }
        faults = sorted(
            (x for x in findings if x.facts in asked), key=lambda x: declaration.require.index(asked[x.facts])
        )
        causes = {each.id: _cause(each, asked[each.facts], parts) for each in faults}
        home = next(
            (each.carry for each in causes.values() if each and each.carry), f"c-{fingerprint(declaration.id)[:8]}"
        )
        losses: defaultdict[object, list[Finding]] = defaultdict(list)
        for fault in faults:
            cause = causes[fault.id]
            carry = cause.carry if cause and cause.carry else home
            known.setdefault(carry, Carry(carry, "", Fate.LOST))
            titles.setdefault(carry, names.title_of(declaration))
            revised[fault.id] = replace(fault, carry=carry, group=cause.group if cause else "")
            if cause and fault.path == config.path:  # What is nowhere in the head belongs where it was lost.
                places = (Place("declared", fault.path, fault.line),) * config.in_tree + fault.places
                revised[fault.id] = replace(revised[fault.id], path=cause.path, line=cause.line, places=places)
            if _is_open(fault):
                losses[cause.id if cause else _place(fault, asked[fault.facts])].append(revised[fault.id])
        for first, *rest in losses.values():
            revised |= {each.id: each for each in _as_one(first, rest, causes[first.id])}
    return [*revised.values(), *(replace(each, title=titles.get(each.id, each.title)) for each in known.values())]


def _is_open(finding: Finding) -> bool:
    return finding.severity is Severity.ERROR and not finding.waived


def _place(fault: Finding, requirement: Requirement) -> str:
    """The function or file that it asks something of."""
    return getattr(requirement, "within", None) or fault.path


def _parts_of(finding: Finding, carry: Carry) -> list[Part]:
    """Those that this finding tells of. A function of the product has a finding of its own."""
    paths = {finding.path, *(place.path for place in finding.places)}
    declared_here = {place.path for place in finding.places[1:]}
    own = [each for each in carry.parts if each.path in paths]
    return [each for each in own if finding.symbol in ("", each.symbol) or each.path in declared_here] or own


def _cause(fault: Finding, requirement: Requirement, parts: list[tuple[Finding, list[Part]]]) -> Finding | None:
    """The discovered finding at the place where the requirement held, or else where its chain of calls was cut."""
    held = next((place for place in fault.places if place.label == HELD), None)
    path, line = (held.path, held.line) if held else (fault.path, fault.line)
    within = bare_name(getattr(requirement, "within", None) or "")
    is_whole_file = isinstance(requirement, kinds.File | kinds.Line | kinds.Order | kinds.YamlValue | kinds.GoTest)
    is_whole_file |= isinstance(requirement, kinds.Absent) and line is None

    def nearness(own: list[Part]) -> int:
        here = [each for each in own if each.path == path]
        if line and any(x.line <= line <= x.line + x.extent[1] for each in here for x in each.facts):
            return 3
        if any(is_whole_file or (within and bare_name(each.symbol) == within) for each in here):
            return 2
        calls = (fact for each in own for fact in each.facts if fact.kind is Kind.CALL)
        is_reached = bool(held and getattr(requirement, "reachable_from", None))
        return int(is_reached and any(bare_name(fact.name) == within for fact in calls))

    # Two functions of one file may have lost the same helper.
    ranked = ((score + (bare_name(x.symbol) == within) / 2, x) for x, own in parts if (score := nearness(own)))
    return max(ranked, key=lambda each: each[0], default=(0, None))[1]


def _as_one(first: Finding, rest: list[Finding], cause: Finding | None) -> Iterator[Finding]:
    echoes = [*rest, *([cause] if cause and _is_open(cause) else [])]
    evidence = [*first.evidence, *(f"also broken: {each.message}" for each in rest)]
    if cause:
        first = replace(first, commits=cause.commits, places=(*first.places, *cause.places))
        evidence += [cause.message, *cause.evidence]
    yield replace(first, evidence=tuple(evidence), folded=tuple(each.id for each in echoes))
    told = f"The error {first.id} of the carry {first.symbol} speaks for this."
    yield from (replace(each, severity=Severity.NOTE, evidence=(told, *each.evidence)) for each in echoes)
