"""What became of some facts of one unit: the step between a ledger and a finding."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from carrycheck.checks.carries import rules
from carrycheck.engine.explanation import Explanation
from carrycheck.engine.history.blame import Cause, Origin
from carrycheck.engine.ledger import Facts, Ledger, Replacement
from carrycheck.git.repository import Commit
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact
from carrycheck.model.findings import Rule, Severity
from carrycheck.model.fingerprints import fingerprint


@dataclass(frozen=True)
class Port:
    """The form that some carried facts seem to have in `host`, and the explanation that says so."""

    host: Located
    new_form: Facts
    why: Explanation


@dataclass(eq=False)
class Outcome:
    """Facts of one unit that met one fate. They stand in `source`, in the tree `tree`."""

    rule: Rule
    severity: Severity
    ledger: Ledger
    facts: list[Fact]
    source: Located
    tree: Snapshot
    cause: Cause | None = None
    author: Commit | None = None
    replacements: list[Replacement] = field(default_factory=list)
    note: str = ""
    port: Port | None = None

    @property
    def fate(self) -> Fate | None:
        """None for what is no carry."""
        return rules.FATES.get(self.rule.id)

    @property
    def origin(self) -> Origin | None:
        return self.cause.origin if self.cause else None

    @property
    def fingerprints(self) -> list[str]:
        """What a waiver is bound to. They hold no line number, and a fact that stands twice has two."""
        keys = sorted(fact.key for fact in self.facts)
        times = Counter(keys)
        parts = ["\n".join(keys)] if self.is_whole else [f"{key} {n}" for key in times for n in range(times[key])]
        return [fingerprint(self.rule.id, *self.source.address, part) for part in parts]

    @property
    def is_whole(self) -> bool:
        """The unit as such came or went."""
        track = self.ledger.track
        if self.source is not track.head:
            return not track.head and not (self.source is track.base and track.old)
        if self.rule is rules.DIVERGENCE:
            return not track.base and not track.upstream
        return not (track.upstream if self.rule is rules.UPSTREAM_LOST else track.base)
