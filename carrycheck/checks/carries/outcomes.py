"""What became of some facts of one unit: the step between verdicts and a finding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from carrycheck.checks.carries import rules
from carrycheck.engine import level
from carrycheck.engine.comparison import Comparison, Facts, Side
from carrycheck.engine.history import Cause, Origin
from carrycheck.engine.verdicts import Audit, Verdict
from carrycheck.git.repository import Commit
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact, telling
from carrycheck.model.findings import Rule, Severity

_BY_FATE = {Fate.RETIRED: rules.RETIRED, Fate.ABSORBED: rules.ABSORBED, Fate.SUPERSEDED: rules.CHANGED}


@dataclass(eq=False)
class Outcome:
    """Facts of one unit that met one fate. They stand in `source`, in the tree `tree`."""

    rule: Rule
    severity: Severity
    unit: Comparison
    side: Side
    tree: Snapshot
    verdicts: list[Verdict]  # The weightiest first.
    facts: list[Fact]
    cause: Cause
    author: Commit | None
    successors: dict[Fact, Fact] = field(default_factory=dict)

    @property
    def source(self) -> Located:
        return self.unit.home(self.side)

    @property
    def row(self) -> level.Row:
        return self.verdicts[0].row

    @property
    def is_whole(self) -> bool:
        return self.verdicts[0].change.is_whole

    @property
    def undone(self) -> Facts:
        return tuple(fact for each in self.verdicts for fact in each.change.undone)

    @property
    def new_form(self) -> tuple[Located, list[Fact]] | None:
        """What the head has for it: code that the sync wrote, or the other side's own."""
        evidence, head = self.verdicts[0].evidence, self.unit.track.head
        host = evidence.port[1] if self.row is level.PORTED else None
        if host and host.track.head:
            return host.track.head, list(host.differing[Side.FRESH])
        facts = (
            evidence.own_form if self.row is level.OWN_FORM else [f for x in self.verdicts for f in x.change.written]
        )
        return (head, facts) if head and facts else None


def outcomes(audit: Audit) -> Iterator[Outcome]:
    groups: defaultdict[tuple[Comparison, Side, Rule, Severity], list[Verdict]] = defaultdict(list)
    for each in audit.verdicts:
        if each.level and (rule := _rule(each)):
            groups[each.change.unit, each.change.side, rule, each.level].append(each)
    for (unit, side, rule, severity), verdicts in groups.items():
        verdicts.sort(key=lambda each: (each.row is not level.ORPHANS, -len(telling(each.change.facts))))
        first, facts = verdicts[0].evidence, _in_order(fact for each in verdicts for fact in each.change.facts)
        cause, blame = first.cause, audit.history.blame
        if first.author and not cause.commit and blame.is_rebase:
            cause = Cause(Origin.SYNC, blame.replayed(first.author))
        successors = {f: now for x in verdicts for f in x.change.facts if (now := x.change.successors.get(f))}
        tree = first.change.tree(audit.trees)
        yield Outcome(rule, severity, unit, side, tree, verdicts, facts, cause, first.author, successors)


def _in_order(facts: Iterable[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: fact.line)


def _rule(verdict: Verdict) -> Rule | None:
    side, row = verdict.change.side, verdict.row
    if not side.is_forks:
        return rules.DIVERGENCE if side is Side.FRESH else rules.UPSTREAM_LOST
    if side is Side.RETURNED:
        return None if verdict.level is Severity.NOTE else rules.RESURRECTED
    return rules.SUPERSEDED if verdict.change.found else _BY_FATE.get(row.fate, rules.LOST)
