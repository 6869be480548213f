"""Turns each case into a finding, with its evidence."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from posixpath import dirname
from typing import NamedTuple

from carrycheck.checks.carries import quoting, rules, wording
from carrycheck.checks.carries.naming import Namer
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.checks.carries.owners import owners_of
from carrycheck.checks.carries.places import Case, Places
from carrycheck.conventions.commit_marks import is_undoing
from carrycheck.conventions.roles import impact_of
from carrycheck.engine import level
from carrycheck.engine.comparison import Side
from carrycheck.engine.evidence.words import parts_of, words_of
from carrycheck.engine.history.blame import UNCOMMITTED
from carrycheck.engine.phrases import listing
from carrycheck.engine.unwired import Unwired
from carrycheck.engine.verdicts import Audit, Verdict
from carrycheck.git import history
from carrycheck.languages.registry import bare_name
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, RELATIONS, telling
from carrycheck.model.findings import Credit, Finding, Impact, Lines, Place, Severity
from carrycheck.model.fingerprints import fingerprint

# The sign that the design calls strong counts for more than any number of plain facts.
_UNWIRED_WEIGHT = 100


class Draft(NamedTuple):
    """A finding, and what it was made from."""

    finding: Finding
    outcomes: Sequence[Outcome] = ()  # The weightiest first.
    is_file: bool = False  # The file came or went as such.


class Drafter:
    def __init__(self, audit: Audit, places: Places) -> None:
        self._trees, self._history = audit.trees, audit.history
        self._places = places
        self._namer = Namer(audit.trees)

    def drafts(self, outcomes: list[Outcome], unwired: list[Unwired]) -> Iterator[Draft]:
        cases = self._places.cases(outcomes, [each.declared.unit.name for each in unwired])
        explained = {name for case in cases for name in case.unwired}
        yield from (Draft(self._unwired(each)) for each in unwired if each.declared.unit.name not in explained)
        lost = (each for case in cases if case.rule is rules.LOST for each in case.outcomes)
        lost_tests = [each for each in lost if _is_test(each) and each.author and each.severity is Severity.ERROR]
        for case in cases:
            yield self._finding(case, bool(lost_tests) and any(_covered(case, test) for test in lost_tests))

    def _finding(self, case: Case, tests_went: bool) -> Draft:
        trees, (path, symbol) = self._trees, case.address
        outcomes = sorted(case.outcomes, key=lambda each: (each.severity.order, -len(telling(each.facts))))
        first = outcomes[0]
        leading = {bare_name(name) for name in (*case.unwired, *(each.source.unit.name for each in case.helpers))}
        is_file = self._is_whole_file(path, outcomes)
        core = [each for each in outcomes if each.tree is first.tree and each.severity is first.severity]
        own = {name for each in core for verdict in each.verdicts for name in verdict.evidence.own_names}
        what = wording.WHOLE_FILE if is_file else wording.subject(core, leading or own)
        named = list(dict.fromkeys(credit for each in outcomes for credit in _credits(each)))
        credits = (*named[:2], *(each for each in named[2:4] if not is_undoing(each.subject)))

        verdict = first.verdicts[0]
        unused = self._namer.own_values(first) if case.rule is rules.LOST else []
        is_said_below = verdict.row is level.ORPHANS and {*case.unwired, *unused}.issuperset(verdict.evidence.orphans)
        evidence = [*map(str, credits), *islice(reason(verdict), int(is_said_below and not verdict.cap), None)]
        if (
            first.author
            and first.severity is not Severity.NOTE
            and (said := history.explanation(trees.repo, first.author.sha))
        ):
            evidence.insert(1, f'Its message says: "{said}"')
        if first.author and not first.cause.commit and first.rule is rules.LOST and self._history.blame.is_rebase:
            evidence.append("The head does not have the commit that added it.")
        if leftover := first.unit.track.leftover:
            evidence.append(f"It is still in {leftover.path}, a copy of what upstream has moved away.")
        if first.cause.commit and first.cause.commit.sha == UNCOMMITTED:
            evidence.append("It happened in uncommitted changes.")
        if case.unwired:
            evidence.append(f"Still defined, but nothing calls them now: {listing(case.unwired, 6)}.")
        if unused:
            evidence.append(f"It no longer uses the fork's {listing(unused, 4)}.")
        if case.rule is rules.LOST and _is_dead(first, trees):
            evidence.append("Its lines are still there, but can no longer run.")
        if case.rule is rules.RESURRECTED and (home := verdict.change.host):
            evidence.append(f"Upstream has moved it here from {home.unit.name}, in {home.path}.")
        if rivals := [now for x in first.verdicts if x.change.is_outdone for now in x.change.successors.values()]:
            evidence.append(f"The fork's line is still there, but upstream's, at line {rivals[0].line}, overrides it.")
        if case.helpers:
            evidence.append(f"Gone with it: {listing((each.source.unit.name for each in case.helpers), 6)}.")
        if tests_went and case.rule is rules.LOST and impact_of(path) is Impact.PRODUCTION:
            evidence.append("Its tests went too, so CI stays green.")
        if case.rule is rules.LOST and path in trees.head and trees.head.oid(path) == trees.upstream.oid(path):
            evidence.append("The head's file is identical to upstream's.")
        if first.source.path != path:
            evidence.append(f"It was in {first.source.path}; that code is now in {path}.")
        evidence += quoting.excerpt([*outcomes, *case.beside], trees)

        was = Place("was here", first.source.path, first.facts[0].line, first.tree.commit)
        helpers = [
            Place("was declared here", each.source.path, each.source.unit.line, each.tree.commit)
            for each in case.helpers
        ]
        replacements = [each for outcome in outcomes for each in outcome.successors.items()]
        old, new = wording.values(*replacements[0]) if len(replacements) == 1 else (None, None)
        units = {each.source.unit.name for each in outcomes} - {"#"}
        finding = case.rule.finding(
            path,
            wording.message(outcomes, what),
            symbol=symbol or (units.pop() if len(units) == 1 and not is_file else ""),
            severity=first.severity,
            evidence=evidence,
            remedy=_remedy(first, was) if first.tree is not trees.head else "",
            line=_line_in_head(first) if path in trees.head else None,
            old=old,
            new=new,
            places=() if first.tree is trees.head else (was, *helpers),
            commits=credits,
            impact=impact_of(path),
            weight=_UNWIRED_WEIGHT * len(case.unwired)
            + sum(len(telling(each.facts)) for each in (*outcomes, *case.helpers)),
            group=first.author.subject if first.author and case.rule is rules.LOST else "",
            owner=owners_of(path, trees) if first.severity is not Severity.NOTE else "",
            names=self._namer.names(case, outcomes) if first.severity is not Severity.NOTE and not is_file else (),
            restorable=case.rule in rules.UNDOABLE and not first.unit.host_is_gone,
            facts=(facts := fingerprints(case.told)),
            lesser=tuple(sorted(set(facts).difference(fingerprints(_core(case.told, first.severity))))),
            copies=tuple(sorted({mark for each in case.told for mark in _copies(each)})),
            lines=tuple(lines for each in case.told for lines in self._lines(each, is_file)),
        )
        return Draft(finding, [*outcomes, *case.helpers, *case.beside], is_file)

    def _lines(self, outcome: Outcome, is_file: bool) -> Iterator[Lines]:
        numbers = () if is_file else tuple({n for fact in outcome.facts for n in fact.said_in or (fact.line,)})
        if outcome.tree is self._trees.head:
            yield Lines("head", outcome.source.path, numbers)
        else:
            yield Lines("upstream" if outcome.tree is self._trees.upstream else "base", outcome.source.path, numbers)
            back = tuple(each.line for each in (*outcome.successors.values(), *outcome.undone))
            if back and (head := outcome.unit.track.head):
                yield Lines("head", head.path, back)

    def _is_whole_file(self, path: str, outcomes: list[Outcome]) -> bool:
        """The file came or went as such, and none of it lives on under another name."""
        first, trees = outcomes[0], self._trees
        if first.tree is not trees.head:
            return path not in trees.head and path not in self._places.moved and not first.unit.host_is_gone
        side = trees.upstream if first.rule is rules.UPSTREAM_LOST else trees.base
        return path not in side and path not in self._places.moved.values() and all(each.is_whole for each in outcomes)

    def _unwired(self, unwired: Unwired) -> Finding:
        declared, caller = unwired.declared, unwired.caller
        # What upstream exports and does not call itself, it keeps for other projects or for reflection.
        is_doubtful = unwired.is_spare and declared.language.is_exported(bare_name(declared.unit.name))
        verb = "calls" if declared.unit.is_function else "uses"
        return rules.UNWIRED.finding(
            declared.path,
            f"{declared.unit.name} holds a carry and is still defined, but nothing {verb} it any more.",
            symbol=declared.unit.name,
            severity=Severity.WARNING if is_doubtful else None,
            evidence=[f"In the base, {caller.unit.name} in {caller.path} used it."],
            line=declared.unit.line,
            places=(Place("was used here", caller.path, caller.unit.line, self._trees.base.commit),),
            impact=impact_of(declared.path),
            weight=_UNWIRED_WEIGHT,
            names=(bare_name(declared.unit.name),),
        )


def reason(verdict: Verdict) -> Iterator[str]:
    """The row that gave it its level, and the evidence for that."""
    evidence, row = verdict.evidence, verdict.row
    said = verdict.cap or row.says(evidence.side)
    if row is level.ORPHANS and not verdict.cap:
        said = f"{said[:-1]}: {listing(evidence.orphans, 6)}."
    yield said
    if verdict.level is Severity.ERROR and evidence.side is Side.MISSING and evidence.new_home:
        yield f"Upstream moved the lines around it to {evidence.new_home}, where it now belongs."
    if row is level.NEEDS_GONE and evidence.changed_callees:
        yield f"In the head, {listing(evidence.changed_callees)} takes other parameters."
    elif row is level.NEEDS_GONE and evidence.gone:
        yield f"It needs {listing(evidence.gone)}."
    if row is level.REWORKED and (commit := evidence.taken_by):
        yield f"That was as of {commit.sha[:9]} {commit.subject}"
    if row is level.OWN_FORM and evidence.adopted:
        yield f"Upstream now has {listing(evidence.adopted)}, which came with the same commit of the fork's."
    if (
        verdict.level is Severity.ERROR
        and evidence.author
        and (commit := evidence.sources.history.picked_from(evidence.author))
    ):
        yield f"Its commit was an early copy of upstream's {commit.sha[:9]}, which was merged without this."


def fingerprints(outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """What a waiver is bound to. They hold no line number, and a fact that stands twice has two."""
    marks, seen = set(), Counter[tuple[str, ...]]()
    for each in outcomes:
        keys = sorted(fact.key for fact in each.facts)
        for part in ["\n".join(keys)] if each.is_whole else keys:
            seen[where := (each.rule.id, *each.source.address, part)] += 1
            marks.add(fingerprint(*where[:-1], part if each.is_whole else f"{part} {seen[where] - 1}"))
    return tuple(sorted(marks))


def _core(outcomes: Sequence[Outcome], severity: Severity) -> list[Outcome]:
    """Without what has a lower level, and without the common facts of a passage that has telling ones."""
    core = [each for each in outcomes if each.severity is severity]
    passages = ([verdict.change.facts for verdict in each.verdicts] for each in core)
    facts = ([fact for passage in each for fact in telling(passage) or passage] for each in passages)
    return [each if each.is_whole else replace(each, facts=kept) for each, kept in zip(core, facts, strict=True)]


def _copies(outcome: Outcome) -> Iterator[str]:
    """For each line that says what another line of its unit says too: which of them it is."""
    unit, lines = outcome.source.unit, defaultdict[str, list[int]](list)
    for fact in telling(unit.facts) if not outcome.is_whole else ():
        lines[fact.key].append(fact.line)
    unique = {fact.line for fact in telling(outcome.facts) if len(lines[fact.key]) < 2}
    for fact in {each.line: each for each in telling(outcome.facts) if each.line not in unique}.values():
        yield fingerprint(*outcome.source.address, fact.key, f"copy {lines[fact.key].index(fact.line)}")


def _is_test(outcome: Outcome) -> bool:
    return impact_of(outcome.source.path) is Impact.TESTS


def _covered(case: Case, test: Outcome) -> bool:
    """The lost test came with the lost code, and exercised it: by a name, or by its words from the same package."""
    for each in (each for each in case.outcomes if each.author == test.author):
        own = [fact for fact in each.facts if not fact.noise and not each.unit.old.counts[fact.key]]
        names = {bare_name(each.source.unit.name), *(bare_name(fact.name) for fact in own)}
        used = {word for fact in test.facts for word in NAME.findall(fact.shape)}
        is_beside = dirname(each.source.path) == dirname(test.source.path)
        if used & names or (is_beside and parts_of(words_of(own)) & parts_of(words_of(test.facts))):
            return True
    return False


def _is_dead(outcome: Outcome, trees: Trees) -> bool:
    head, source = outcome.unit.track.head, outcome.source
    is_relation = any(fact.kind in RELATIONS for fact in outcome.facts)
    if not (head and head.language.is_code and telling(outcome.facts)) or is_relation:
        return False
    lost = {trees.lines(outcome.tree, source.path)[fact.line - 1].strip() for fact in outcome.facts}
    code = head.language.code_of(head.unit.source)
    is_kept = all(head.unit.source.count(line) >= source.unit.source.count(line) > 0 for line in lost)
    is_written = is_kept and all(head.language.code_of(line).strip() in code for line in lost)
    return is_written and not any(outcome.unit.head.counts[fact.key] for fact in telling(outcome.facts))


def _credits(outcome: Outcome) -> Iterator[Credit]:
    if outcome.author:
        yield outcome.author.credit("deleted by" if outcome.rule is rules.RESURRECTED else "added by")
    if (commit := outcome.cause.commit) and commit.sha != UNCOMMITTED:
        labels = {rules.LOST: "lost in", rules.UPSTREAM_LOST: "lost in", rules.RETIRED: "removed by"}
        yield commit.credit(
            labels.get(outcome.rule, "came with" if outcome.source is outcome.unit.track.head else "changed in")
        )


def _remedy(outcome: Outcome, was: Place) -> str:
    advice = outcome.rule.remedy
    if outcome.rule not in (rules.LOST, rules.UPSTREAM_LOST):
        return ""
    if outcome.rule is rules.LOST and (outcome.unit.host_is_gone or outcome.row is level.NEEDS_GONE):
        advice = "Upstream removed code that it stood on, so port it to the new code, or give it up."
    return f"{advice} To see it: git show {shlex.quote(f'{was.revision:.9}:{was.path}')}"


def _line_in_head(outcome: Outcome) -> int | None:
    """Where the facts are, or where they belong: after the last fact before them that the head still has."""
    head = outcome.unit.track.head
    if head is None or outcome.source is head:
        return outcome.facts[0].line if head else 1
    if outcome.successors:
        return next(iter(outcome.successors.values())).line
    return int(min(each.change.place[0] for each in outcome.verdicts)) or head.unit.line
