"""Points each finding to its carry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from carrycheck.checks.carries import rules
from carrycheck.checks.carries.evidence import Draft
from carrycheck.engine import carries
from carrycheck.model.carry import Carry, Part


def with_carries(drafts: Sequence[Draft]) -> tuple[list[Draft], list[Carry]]:
    """Upstream's changes and new divergence belong to no carry."""
    ranked = sorted(drafts, key=lambda each: (each.finding.severity.order, each.finding.impact, -each.finding.weight))
    members = {_member(draft): draft for draft in ranked if draft.finding.rule in rules.FATES}
    gathered = carries.gather(list(members))
    ids = {id(members[member]): carry.id for carry, group in gathered for member in group}
    pointed = [each._replace(finding=replace(each.finding, carry=ids.get(id(each)))) for each in drafts]
    return pointed, [carry for carry, _ in gathered]


def _member(draft: Draft) -> carries.Member:
    finding = draft.finding
    parts = tuple(Part(*each.source.address, tuple(each.facts)) for each in draft.outcomes)
    commits = tuple(dict.fromkeys(each.author for each in draft.outcomes if each.author))
    return carries.Member(
        finding.path, parts or (Part(finding.path, finding.symbol),), rules.FATES[finding.rule], commits
    )
