"""One finding for each place at risk: a function of production code, or else a file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from carrycheck.checks.plan import rules
from carrycheck.checks.plan.stakes import Stake
from carrycheck.checks.plan.threats import Sign, Threat, is_named, noun
from carrycheck.conventions.roles import impact_of
from carrycheck.engine import carries
from carrycheck.engine.phrases import describe, listing
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Carry, Fate, Part
from carrycheck.model.facts import LOCAL_NAME, NAME, Kind, loosened, telling
from carrycheck.model.findings import Finding, Impact, Place, Rule, Severity
from carrycheck.prose import count

_MOST_LINES, _WIDEST_LINE = 6, 160
_MOST_UNITS = 20
_MOST_NAMES, _SHORTEST_NAME = 12, 8
_SIGNS = {
    Sign.NONE: "git will not flag this.",
    Sign.DELETED_BY_THEM: 'git will show the file as "deleted by them", unless it detects a rename.',
    Sign.ADJACENT: "git will show a conflict here, in which both sides belong.",
    Sign.CONFLICT: "git will show a conflict here.",
}
Address = tuple[str, str]


class Draft(NamedTuple):
    finding: Finding
    stakes: Sequence[Stake] = ()


def address(stake: Stake) -> Address:
    return address_of(stake.home)


def address_of(home: Located) -> Address:
    return home.path, home.unit.name if home.unit.is_function and impact_of(home.path) is Impact.PRODUCTION else ""


def at_risk(trees: Trees, threats: Mapping[Stake, list[Threat]]) -> Iterator[Draft]:
    by_place: defaultdict[Address, list[Stake]] = defaultdict(list)
    for stake in threats:
        path, symbol = address(stake)
        # What the fork added to a file goes where the file goes, so it is one matter.
        is_with_its_file = not stake.track.old and (path in trees.old) != (path in trees.upstream)
        is_slight = all(each.sign is Sign.ADJACENT for each in threats[stake])
        by_place[path, "" if is_with_its_file or is_slight else symbol].append(stake)
    for (_, symbol), group in by_place.items():
        group.sort(key=lambda stake: -max(each.sign for each in threats[stake]))
        first, *others = dict.fromkeys(threat for stake in group for threat in threats[stake])
        where = Place("upstream's code", *first.target, trees.upstream.commit) if first.target else None
        evidence = [*(f"{each.clause}." for each in others[:_MOST_UNITS]), _SIGNS[first.sign]]
        draft = told(
            first.rule,
            f"{first.clause}. At stake: {holding(group) if len(group) > 1 else held(group[0])}.",
            trees,
            group,
            evidence,
            symbol,
        )
        yield Draft(
            replace(
                draft.finding,
                places=(where,) if where else (),
                new=first.target[0] if first.rule is rules.MOVED and first.target else None,
                severity=Severity.NOTE if _is_faint(first, draft.finding) else draft.finding.severity,
                weight=draft.finding.weight + 1000 * first.sign,
            ),
            group,
        )


def _is_faint(threat: Threat, finding: Finding) -> bool:
    """A test that merges cleanly into changed code says for itself whether it still fits."""
    return threat.rule is rules.REWRITTEN and threat.sign is Sign.NONE and finding.impact is Impact.TESTS


def told(
    rule: Rule, message: str, trees: Trees, group: Sequence[Stake], evidence: Sequence[str] = (), symbol: str = ""
) -> Draft:
    """A finding about these stakes, which are in one file."""
    lead, path = group[0], group[0].home.path
    credits = tuple(dict.fromkeys(each.commit.credit("added by") for each in group if each.commit))
    rows = [_row(each, trees) for each in group[:_MOST_UNITS]] if len(group) > 1 else [*_excerpt(lead, trees)]
    rest = [f"and {listing(map(noun, (each.home for each in group[_MOST_UNITS:])), 40)}"] * (len(group) > _MOST_UNITS)
    # Words change no behaviour.
    is_slight = impact_of(path) is Impact.DOCS or all(each.is_only_words for each in group)
    finding = rule.finding(
        path,
        message,
        symbol=symbol or (lead.home.unit.name if len(group) == 1 and is_named(lead.home) else ""),
        severity=Severity.NOTE if is_slight and rule is not rules.CONFLICTED else None,
        line=lead.added[0].line if lead.added else lead.home.unit.line if lead.track.base else None,
        evidence=[*evidence, *rows, *rest, *map(str, credits[:3])],
        commits=credits,
        impact=impact_of(path),
        weight=min(999, sum(len(telling(each.facts)) for each in group)),
    )
    return Draft(finding, group)


def holding(group: Sequence[Stake]) -> str:
    """For a sentence on a whole file."""
    named = [each for each in group if is_named(each.home)] or group[:1]
    if len(named) > 1:
        return (
            f"the fork's {'changes to ' * any(each.track.old for each in named)}{listing(noun(e.home) for e in named)}"
        )
    return held(named[0]) + f", in {noun(named[0].home)}" * bool(named[0].track.old and is_named(named[0].home))


def _row(stake: Stake, trees: Trees) -> str:
    what = held(stake)
    more = [name for name in _own_names(stake, trees) if name not in what] if stake.track.old else []
    return (
        f"{noun(stake.home)}: " * bool(stake.track.old)
        + what
        + f"; it names {listing(more, _MOST_NAMES // 2)}" * bool(more)
    )


def _own_names(stake: Stake, trees: Trees) -> list[str]:
    """The names in it that upstream's file does not have, which tell what it is for."""
    theirs, facts = trees.read(trees.old, stake.home.path), (f for f in telling(stake.added) if not f.noise)
    code = (stake.home.language.code_of(LOCAL_NAME.sub("", loosened(fact.key))) for fact in facts)
    names = dict.fromkeys(name for text in code for name in NAME.findall(text) if len(name) >= _SHORTEST_NAME)
    source = stake.home.language.code_of(stake.home.unit.source) if stake.home.language.is_code else ""
    return [name for name in names if name in source and name.encode() not in theirs]


def held(stake: Stake) -> str:
    if not stake.track.old and is_named(stake.home):
        is_test = stake.home.language.is_test(stake.home.unit.name)
        return f"the fork's {'test' if is_test else 'own'} {stake.home.unit.name}"
    return describe(stake.added) if stake.is_addition else f"the removal of {describe(stake.removed)}"


def _excerpt(stake: Stake, trees: Trees) -> Iterator[str]:
    """`+` marks what the fork added, and `-` what it removed."""
    home = stake.track.base if stake.is_addition else stake.track.old
    if not home:
        return
    source = trees.lines(trees.base if stake.is_addition else trees.old, home.path)
    facts = [fact for fact in telling(stake.facts) if not fact.is_logging] or stake.facts
    numbers = sorted({fact.line for fact in facts if fact.kind is not Kind.CONTENT and fact.line <= len(source)})
    sign = "+" if stake.is_addition else "-"
    yield from (f"{sign} {source[number - 1].strip()[:_WIDEST_LINE]}" for number in numbers[:_MOST_LINES])
    if later := numbers[_MOST_LINES:]:
        yield f"{sign} … and {count(len(later), 'more line')}"
        shown = "".join(source[number - 1] for number in numbers[:_MOST_LINES])
        if names := [name for name in _own_names(stake, trees) if name not in shown]:
            yield f"Those name {listing(names, _MOST_NAMES)}."


def by_carry(drafts: Sequence[Draft]) -> Iterator[Finding | Carry]:
    """Each finding, pointed to its carry."""
    ranked = sorted(drafts, key=lambda each: (each.finding.severity.order, each.finding.impact, -each.finding.weight))
    members = {_member(draft): draft.finding for draft in ranked if draft.stakes}
    yield from (draft.finding for draft in ranked if not draft.stakes)
    for carry, group in carries.gather(list(members)):
        yield carry
        yield from (replace(members[member], carry=carry.id, group=carry.title) for member in group)


def _member(draft: Draft) -> carries.Member:
    finding = draft.finding
    fate = Fate.ABSORBED if finding.rule == rules.ABSORBED.id else Fate.KEPT
    parts = tuple(Part(*each.home.address, each.facts) for each in draft.stakes)
    commits = tuple(dict.fromkeys(each.commit for each in draft.stakes if each.commit))
    return carries.Member(finding.path, parts, Fate.AT_RISK if finding.severity is Severity.WARNING else fate, commits)
