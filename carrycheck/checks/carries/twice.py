"""A patch that upstream has taken, and that the sync applied once more."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from carrycheck.checks.carries import quoting, rules
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.comparison import Comparison, Edit
from carrycheck.engine.phrases import describe
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, Fact, Kind, telling
from carrycheck.model.findings import Finding, Impact, Place, Severity

_ACTS = (Kind.CALL, Kind.ASSIGNMENT, Kind.LINE, Kind.DECORATOR, Kind.ENTRY, Kind.BRANCH)


class _Run(NamedTuple):
    """Facts that one side added in a row, between two of the old upstream's."""

    facts: list[Fact]
    above: str
    below: str
    source: list[str]  # The lines of its file.

    @property
    def shapes(self) -> list[str]:
        return [fact.shape for fact in self.facts]


def findings(units: Sequence[Comparison], trees: Trees, told: set[str]) -> Iterator[Finding]:
    """`told` are the files that have a finding for a doubled name."""
    for unit in units:
        old, base, upstream, head = unit.track.versions
        if not (old and base and upstream and head) or head.language.is_data or head.path in (*told, *trees.conflicts):
            continue
        if impact_of(head.path) is Impact.DOCS or not any(_is_twice(fact, unit) for fact in telling(unit.ours.added)):
            continue
        # Two different statements may share a part, so whole lines count.
        once = {fact.line for fact in telling(base.unit.facts) if not _is_twice(fact, unit)}
        # What the unit had before, such as its way to exit, each side may well add for reasons of its own.
        doubled, source = _doubled_lines(base, upstream, head), trees.lines(trees.base, base.path)
        news = (
            fact
            for fact in telling(unit.ours.added)
            if not unit.old.counts[fact.key] or (_is_twice(fact, unit) and source[fact.line - 1].strip() in doubled)
        )
        acting = {fact.line for fact in news if fact.kind in _ACTS} - once
        runs = _runs(base, unit.ours, trees, trees.base) if acting else []
        runs = [run for run in runs if once.isdisjoint(lines := {fact.line for fact in run.facts}) and lines & acting]
        theirs = _runs(upstream, unit.theirs, trees, trees.upstream) if runs else []
        for ours in runs:
            if same := [each for each in theirs if _is_same_patch(ours, each)]:
                is_new = not any(unit.old.counts[fact.key] for fact in ours.facts if fact.kind in _ACTS)
                is_sure = (is_new and len({fact.line for fact in ours.facts}) > 1) or any(
                    _is_in_place(ours, each) for each in same
                )
                yield _finding(ours, is_sure, base, head, trees)
                break


def _is_twice(fact: Fact, unit: Comparison) -> bool:
    before = unit.old.counts[fact.key]
    return (
        unit.theirs.counts[fact.key] > before
        and unit.head.counts[fact.key] >= unit.ours.counts[fact.key] + unit.theirs.counts[fact.key] - before
    )


def _doubled_lines(base: Located, upstream: Located, head: Located) -> set[str]:
    """Those that stand twice in a row, more often than on either side."""
    sources = (map(str.strip, each.unit.source.split("\n")) for each in (base, upstream, head))
    ours, theirs, now = (Counter(line for line, below in pairwise(lines) if line == below) for lines in sources)
    return set(now - (ours | theirs))


def _runs(unit: Located, edit: Edit, trees: Trees, tree: Snapshot) -> list[_Run]:
    added = set(map(id, edit.added))
    facts = [fact for fact in telling(unit.unit.facts) if fact.name != SIGNATURE and fact.kind is not Kind.IMPORT]
    groups = [(is_new, list(group)) for is_new, group in groupby(facts, lambda fact: id(fact) in added)]
    lines = trees.lines(tree, unit.path)
    return [
        _Run(
            group,
            groups[at - 1][1][-1].key if at else "",
            groups[at + 1][1][0].key if at + 1 < len(groups) else "",
            lines,
        )
        for at, (is_new, group) in enumerate(groups)
        if is_new
    ]


def _enclosing(run: _Run) -> tuple[str, ...]:
    """The lines that it is indented under. The outermost is a heading, which either side may have changed."""
    found, depth = [], None
    for line in (line.expandtabs() for line in reversed(run.source[: run.facts[0].line]) if line.strip()):
        if depth is None or len(line) - len(line.lstrip()) < depth:
            depth = len(line) - len(line.lstrip())
            found.append("".join(line.split()))
        if not depth:
            break
    return tuple(found[1:-1])


def _is_in_place(ours: _Run, theirs: _Run) -> bool:
    return ours.above == theirs.above and ours.below == theirs.below


def _is_same_patch(ours: _Run, theirs: _Run) -> bool:
    """One line that each side added in a block of its own is two patches, and so is one that calls nothing."""
    size, shapes = len(ours.facts), theirs.shapes
    starts = [at for at in range(len(shapes)) if shapes[at : at + size] == ours.shapes]
    is_near = ours.above == theirs.above or ours.below == theirs.below
    is_call = any((x.kind is Kind.CALL and not x.noise) or x.shape.endswith(")") for x in ours.facts)
    is_long = len({fact.line for fact in ours.facts}) > 1
    is_conditional = bool(starts) and any(fact.kind is Kind.BRANCH for fact in theirs.facts[: starts[0]])
    return (
        bool(starts)
        and _enclosing(ours) == _enclosing(theirs)
        and (is_long or ((is_near or is_call) and not is_conditional))
    )


def _finding(run: _Run, is_sure: bool, base: Located, head: Located, trees: Trees) -> Finding:
    impact, lines = impact_of(head.path), [fact.line for fact in head.unit.facts if fact.key == run.facts[0].key]
    does_work = any(fact.kind in _ACTS and not fact.noise for fact in run.facts)
    excerpt = quoting.at_lines(trees.lines(trees.base, base.path), run.facts)
    return rules.TWICE.finding(
        head.path,
        f"Upstream has taken {describe(run.facts)}, and the head has it twice.",
        symbol=head.unit.name,
        line=lines[-1],
        severity=None if is_sure and does_work and impact is Impact.PRODUCTION else Severity.WARNING,
        evidence=list(quoting.shorten([("+", text) for text in excerpt])),
        places=(Place("also here", head.path, lines[-2]),),
        impact=impact,
    )
