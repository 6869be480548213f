"""Points each finding to its carry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from carrycheck.checks.carries import rules
from carrycheck.checks.carries.drafts import Draft
from carrycheck.conventions.concerns import concern_of
from carrycheck.engine import carries
from carrycheck.engine.history import History
from carrycheck.model.carry import Carry, Part, titled
from carrycheck.model.facts import Kind
from carrycheck.model.findings import Severity

_MOST_NAMES = 5
_MOST_READ = 10  # A large file has a word about security by chance.


def with_carries(drafts: Sequence[Draft], history: History) -> tuple[list[Draft], list[Carry]]:
    """Upstream's changes and new divergence belong to no carry."""
    ranked = sorted(drafts, key=lambda each: (each.finding.severity.order, each.finding.impact, -each.finding.weight))
    members = {_member(draft): draft for draft in ranked if draft.finding.rule in rules.FATES}
    gathered = carries.gather(list(members))
    ids = {id(members[member]): carry.id for carry, group in gathered for member in group}
    pointed = [each._replace(finding=replace(each.finding, carry=ids.get(id(each)))) for each in drafts]
    return pointed, [_described(carry, [members[each] for each in group], history) for carry, group in gathered]


def _described(carry: Carry, drafts: list[Draft], history: History) -> Carry:
    """By its worst findings, of which the product's come first."""
    worst = [each for each in drafts if each.finding.severity is drafts[0].finding.severity]
    leading = [each.finding for each in worst if each.finding.impact is worst[0].finding.impact]
    names = tuple(dict.fromkeys(filter(None, chain(*zip_longest(*(each.names for each in leading))))))[:_MOST_NAMES]
    facts = [fact for draft in worst for each in draft.outcomes for fact in each.facts if fact.kind is not Kind.COMMENT]
    texts = [carry.title, *names, *("permission" for fact in facts if fact.kind is Kind.PERMISSION)]
    texts += [fact.name for fact in facts[:_MOST_READ] if fact.kind in (Kind.VALUE, Kind.LINE, Kind.ENTRY)]
    commits = dict.fromkeys(each.author for draft in worst for each in draft.outcomes if each.author)
    numbers = map(history.pull_request, commits if leading[0].severity is not Severity.NOTE else ())
    return replace(
        carry,
        title=titled(carry.title, names),
        names=names,
        concern=concern_of(leading[0].impact, texts),
        pull_requests=tuple(dict.fromkeys(filter(None, numbers))),
    )


def _member(draft: Draft) -> carries.Member:
    finding = draft.finding
    parts = tuple(Part(*each.source.address, tuple(each.facts)) for each in draft.outcomes)
    commits = tuple(dict.fromkeys(each.author for each in draft.outcomes if each.author))
    return carries.Member(
        finding.path, parts or (Part(finding.path, finding.symbol),), rules.FATES[finding.rule], commits
    )
