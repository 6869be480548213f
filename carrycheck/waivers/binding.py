"""The facts that a finding stands for, and the waiver that accepts those and no others."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from carrycheck.config.model import Waiver
from carrycheck.model.findings import Finding, Report
from carrycheck.model.fingerprints import fingerprint

if TYPE_CHECKING:
    from datetime import date

PLACEHOLDER = "Say here why this is acceptable."
# Line numbers and commit ids change when a branch is rebased, and the fault stays the same.
_SHIFTING = re.compile(r"(?<=\S):\d+\b|\blines? \d+|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b")


def with_facts(finding: Finding) -> Finding:
    """Where a check names no facts, they are what the finding says, its evidence, and its other files."""
    if finding.facts:
        return finding
    values = json.dumps([finding.old, finding.new], sort_keys=True, default=str)
    said = [_SHIFTING.sub("", finding.message) + values]
    # Without the two values, the evidence is all that lists what is wrong.
    has_values, credits = (finding.old, finding.new) != (None, None), set(map(str, finding.commits))
    shown = (line for line in finding.evidence if line.startswith(("- ", "+ ")) or not has_values)
    said += [_SHIFTING.sub("", line) for line in shown if line not in credits]
    said += [place.path for place in finding.places if not place.revision and place.path != finding.path]
    return replace(finding, facts=tuple(sorted({fingerprint(finding.id, each) for each in said})))


def seal(finding: Finding) -> str:
    """One fingerprint for exactly these facts."""
    return fingerprint(*sorted(finding.facts))


def unaccepted(finding: Finding, waivers: Sequence[Waiver]) -> list[str]:
    """Only a waiver that names its sync lists the lesser facts, and which of several like ones it is for."""
    accepted = {fact for each in waivers for fact in each.facts}
    is_exact = all(each.sync for each in waivers)
    accepted.update(() if is_exact else finding.lesser)
    wanted = (*(() if seal(finding) in accepted else finding.facts), *finding.copies * is_exact)
    return [fact for fact in wanted if fact not in accepted]


def with_folded(findings: Iterable[Finding], known: Iterable[Finding]) -> list[Finding]:
    """These findings as they are in `known`, and all that they speak for."""
    by_id = {each.id: each for each in known}
    found = list(findings)
    for finding in found:  # It grows.
        seen = {each.id for each in found} if finding.folded else set()
        found += [by_id[name] for name in finding.folded if name in by_id and name not in seen]
    return list({each.id: by_id.get(each.id, each) for each in found}.values())


def bound(findings: Sequence[Finding], report: Report, reason: str, until: date | None = None, *, most: int) -> Waiver:
    """It is named after the first finding. One with more than `most` facts is accepted by its seal."""
    first = findings[0]
    facts: Iterable[str] = (
        fact for each in findings for fact in (each.facts if len(each.facts) <= most else [seal(each)])
    )
    facts = chain(facts, *(each.copies for each in findings))
    old = report.revisions.get("old_upstream") if first.check == "carries" else None
    symbol, path = (text if _is_writable(text) else None for text in (first.symbol, first.path))
    is_own_path = symbol and first.check != "declared"  # A declared carry has no one file.
    waiver_id = None if first.facts or symbol or path else first.id
    match, where = symbol or path, path if is_own_path else None
    return Waiver(
        reason, first.rule, match, where, waiver_id, until, tuple(dict.fromkeys(facts)), old.sha[:12] if old else None
    )


def written(waiver: Waiver) -> dict[str, Any]:
    from carrycheck.config.writing import Sentence, Words

    keys = {"rule": waiver.rule, "match": waiver.match, "path": waiver.path, "id": waiver.id}
    keys_with_values: dict[str, Any] = keys | {"reason": Sentence(waiver.reason), "until": waiver.until}
    keys_with_values |= {"sync": waiver.sync, "facts": Words(waiver.facts)}
    return {key: value for key, value in keys_with_values.items() if value}


def _is_writable(text: str) -> bool:
    return bool(text) and text == text.strip() and text.isprintable()
