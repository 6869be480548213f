"""What `carrycheck waive` does to the list of waivers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from carrycheck.checks import Context
from carrycheck.config.editing import Document
from carrycheck.config.model import Waiver
from carrycheck.config.shapes import nearest
from carrycheck.errors import CarrycheckError
from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.waivers import binding, rules
from carrycheck.waivers.matching import covers, in_force, is_bound
from carrycheck.waivers.outlived import outlived
from carrycheck.waivers.staleness import is_used, was_judged

# Listed one by one, facts stay accepted when others of them are restored. Past this many they would bury the file.
_MOST_LISTED = 200


@dataclass(frozen=True)
class Edit:
    """`unjudged` are waivers that match nothing in a run that could not have found what they are for."""

    path: str
    added: tuple[Waiver, ...] = ()
    removed: tuple[Waiver, ...] = ()
    unjudged: tuple[Waiver, ...] = ()


def accept(
    document: Document, report: Report, ids: Sequence[str], reason: str, until: date | None, today: date
) -> Edit:
    """A waiver that lists no facts, or has ended, gives way once all that it matches is accepted anew."""
    named = [finding for name in ids for finding in _named(name, report)]
    chosen = binding.with_folded(named, report.findings)
    before, added = document.config.waivers, list[Waiver]()
    alike: defaultdict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in chosen:
        alike[finding.rule, finding.path, finding.symbol].append(finding)
    for findings in alike.values():
        waiver = binding.bound(findings, report, reason, until, most=_MOST_LISTED)
        # The same waiver with another reason or date is replaced.
        is_restated = any(each.facts == waiver.facts for each in before) and waiver not in before
        is_open = any(not each.waived for each in findings) and waiver not in (*before, *added)
        if is_restated or is_open or not all(is_bound(each, (*before, *added), today) for each in findings):
            added.append(waiver)

    def gives_way(waiver: Waiver) -> bool:
        if waiver.facts and in_force(waiver, today):
            return any(each.facts == waiver.facts for each in added)
        matched = (each for each in report.findings if covers(waiver, each))
        matched = (each for each in matched if each.severity is not Severity.NOTE or each in chosen)
        return is_used(waiver, chosen) and all(is_bound(each, (*before, *added), today) for each in matched)

    outdated = {index: waiver for index, waiver in enumerate(before) if gives_way(waiver)}
    document.append("waivers", list(map(binding.written, added)))
    document.remove("waivers", outdated)
    return Edit(document.config.path, tuple(added), tuple(outdated.values()))


def prune(
    document: Document, context: Context, findings: Sequence[Finding], unchecked: Sequence[str], today: date
) -> Edit:
    stale, unjudged, spent = {}, [], outlived(document.config, context.sync, findings)
    for index, waiver in enumerate(document.config.waivers):
        # What is named by no path may lie in any file that was not read.
        is_judged = was_judged(waiver, context, unchecked) and (
            waiver.path or "/" in (waiver.match or "") or not unchecked
        )
        if not in_force(waiver, today) or waiver in spent or (is_judged and not is_used(waiver, findings)):
            stale[index] = waiver
        elif not is_used(waiver, findings):
            unjudged.append(waiver)
    document.remove("waivers", stale)
    return Edit(document.config.path, removed=tuple(stale.values()), unjudged=tuple(unjudged))


def _named(name: str, report: Report) -> list[Finding]:
    """By its own id, or by that of a carry, discovered or declared."""
    by_id = {each.id: each for each in report.findings}
    if finding := by_id.get(name):
        if finding.rule == rules.WAIVER_UNBOUND.id:
            return [by_id[each] for each in finding.new]
        if any(finding.rule == rule.id for rule in rules.RULES if rule is not rules.GATE_LOOSENED):
            raise CarrycheckError(f"{name} is about a waiver, and cannot be waived. {finding.remedy}")
        return [finding]
    members = [x for x in report.findings if name == x.carry or (x.check, x.symbol) == ("declared", name)]
    if faults := [each for each in members if each.severity is not Severity.NOTE]:
        return faults
    if members:
        raise CarrycheckError(f"The carry {name} has no error or warning to waive.")
    known = [
        *by_id,
        *(each.id for each in report.carries),
        *(x.symbol for x in by_id.values() if x.check == "declared"),
    ]
    offer = f"Did you mean {near}?" if (near := nearest(name, known)) else "Give `waive` the same flags as `verify`."
    raise CarrycheckError(f"This run has no finding or carry with the id {name}. {offer}")
