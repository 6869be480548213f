"""Which findings a waiver accepts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase

from carrycheck.config.model import Config, Waiver
from carrycheck.findings import Finding
from carrycheck.prose import count
from carrycheck.waivers.binding import seal, unaccepted


def covers(waiver: Waiver, finding: Finding) -> bool:
    """Whether it accepts the finding or, if it is bound, any part of it."""
    if waiver.facts:
        return seal(finding) in waiver.facts or not set(waiver.facts).isdisjoint(finding.facts)
    return (
        waiver.rule in (None, finding.rule)
        and waiver.id in (None, finding.id)
        and (not waiver.path or fits(waiver.path, finding.path))
        and (not waiver.match or fits(waiver.match, finding.symbol) or fits(waiver.match, finding.path))
    )


def fits(pattern: str, text: str) -> bool:
    """`*` is the only wildcard, since symbols such as `.items[*].name` hold brackets."""
    return fnmatchcase(text, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def in_force(waiver: Waiver, today: date) -> bool:
    return waiver.until is None or today <= waiver.until


def waived(finding: Finding, config: Config, today: date) -> Finding:
    """Bound waivers add up. A finding that they accept only in part stays open, and says so."""
    matching = [each for each in config.waivers if in_force(each, today) and covers(each, finding)]
    bound = [each for each in matching if each.facts]
    rest = unaccepted(finding, bound)
    if accepting := bound if bound and not rest else [each for each in matching if not each.facts][:1]:
        return replace(finding, waived=True, waiver_reason=" ".join(dict.fromkeys(x.reason for x in accepting)))
    if bound:
        note = f"The waiver on line {bound[0].line} of {config.path} does not accept {len(rest):,} of its"
        return replace(finding, evidence=(*finding.evidence, f"{note} {count(len(finding.facts), 'fact')}."))
    return finding


def is_bound(finding: Finding, waivers: Iterable[Waiver], today: date) -> bool:
    """Whether bound waivers alone accept it."""
    return not unaccepted(
        finding, [each for each in waivers if in_force(each, today) and each.facts and covers(each, finding)]
    )
