"""Points each finding to its carry, or to the commit of upstream's that it is about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from carrycheck.checks.carries import rules
from carrycheck.checks.carries.drafts import Draft
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.conventions.concerns import concern_of
from carrycheck.conventions.roles import impact_of
from carrycheck.engine import carries, edits
from carrycheck.engine.history import History
from carrycheck.engine.verdicts import Audit
from carrycheck.languages.registry import bare_name
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Carry, titled
from carrycheck.model.facts import Kind
from carrycheck.model.findings import UPSTREAMS, Finding, Severity
from carrycheck.model.inventory import CarriedUnit, Change

_MOST_NAMES = 5
_MOST_READ = 10  # A large file has a word about security by chance.


def with_carries(drafts: Sequence[Draft], audit: Audit) -> tuple[list[Draft], list[Carry]]:
    """Upstream's changes and new divergence belong to no carry."""
    ranked = sorted(drafts, key=lambda each: (each.finding.severity.order, each.finding.impact, -each.finding.weight))
    members = {_member(draft, audit.trees): draft for draft in ranked if draft.finding.rule in rules.FATES}
    gathered = carries.gather(list(members))
    ids = {id(members[member]): carry.id for carry, group in gathered for member in group}
    pointed = [each._replace(finding=replace(each.finding, carry=ids.get(id(each)))) for each in drafts]
    return pointed, [_described(carry, [members[each] for each in group], audit.history) for carry, group in gathered]


def with_upstreams_commit(draft: Draft, history: History) -> Finding:
    """Only for an error, since every version of the file may have to be read."""
    finding = draft.finding
    if finding.rule != rules.UPSTREAM_LOST.id or finding.severity is not Severity.ERROR:
        return finding
    is_one_file = len({each.source.path for each in draft.outcomes}) == 1
    if not is_one_file or not (commit := history.author(draft.outcomes[0].verdicts[0].change)):
        return finding
    credit = commit.credit(UPSTREAMS)
    return replace(finding, commits=(credit, *finding.commits), evidence=(str(credit), *finding.evidence))


def _described(carry: Carry, drafts: list[Draft], history: History) -> Carry:
    """By its worst findings, of which the product's come first."""
    worst = [each for each in drafts if each.finding.severity is drafts[0].finding.severity]
    leading = [each.finding for each in worst if each.finding.impact is worst[0].finding.impact]
    shares = Counter(name for each in leading for name in each.names)  # What tells one place from the next comes first.
    turns = zip_longest(*(sorted(each.names, key=lambda name: shares[name] > 1) for each in leading))
    names = tuple(dict.fromkeys(filter(None, chain(*turns))))[:_MOST_NAMES]
    facts = [fact for draft in worst for each in draft.outcomes for fact in each.facts if fact.kind is not Kind.COMMENT]
    texts = [carry.title, leading[0].group, *names, *("permission" for fact in facts if fact.kind is Kind.PERMISSION)]
    texts += [fact.name for fact in facts[:_MOST_READ] if fact.kind in (Kind.VALUE, Kind.LINE, Kind.ENTRY)]
    commits = dict.fromkeys(each.author for draft in worst for each in draft.outcomes if each.author)
    numbers = map(history.pull_request, commits if leading[0].severity is not Severity.NOTE else ())
    return replace(
        carry,
        title=titled(carry.title, names),
        names=names,
        concern=concern_of(leading[0].path, leading[0].impact, texts),
        pull_requests=tuple(dict.fromkeys(filter(None, numbers))),
    )


def _member(draft: Draft, trees: Trees) -> carries.Member:
    finding = draft.finding
    own = {*finding.names, *(bare_name(each.source.unit.name) for each in draft.outcomes if each.is_whole)}
    units = tuple(_unit(each, draft.is_file, own, trees) for each in draft.outcomes)
    bare = CarriedUnit(finding.path, finding.symbol, Change.CHANGED, finding.impact)
    commits = tuple(dict.fromkeys(each.author.credit("by") for each in draft.outcomes if each.author))
    return carries.Member(units or (bare,), rules.FATES[finding.rule], commits)


def _unit(outcome: Outcome, is_file: bool, own: set[str], trees: Trees) -> CarriedUnit:
    """What the fork had done here, as far as the finding is about it."""
    source, facts = outcome.source, tuple(outcome.facts)
    added, removed = (
        (facts, (*outcome.successors.values(), *outcome.undone)) if outcome.side.is_lacking else ((), facts)
    )
    change = Change.CHANGED if not (outcome.is_whole or is_file) else Change.ADDED if added else Change.DELETED
    is_told = change is Change.CHANGED
    return CarriedUnit(
        source.path,
        source.unit.name.removeprefix("#"),
        change,
        impact_of(source.path),
        is_function=source.unit.is_function,
        added=added,
        removed=removed,
        summary=edits.summary(added, removed, trees.lines(outcome.tree, source.path), own) if is_told else "",
    )
