"""A carry: the facts that came in together or need each other."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from carrycheck.model.facts import Fact


class Fate(StrEnum):
    """What became of a carry. From the worst to the best."""

    LOST = "lost"
    UNWIRED = "unwired"
    RESURRECTED = "resurrected"
    DOUBLED = "doubled"
    PENDING = "pending"
    RETIRED = "retired"
    SUPERSEDED = "superseded"
    ABSORBED = "absorbed"
    MOVED = "moved"
    KEPT = "kept"


@dataclass(frozen=True)
class Part:
    """A carry's facts in one unit of one file."""

    path: str
    symbol: str
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True)
class Carry:
    """Its `id` stays the same when lines shift and when a rebase makes its commits anew."""

    id: str
    title: str
    fate: Fate
    commits: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    parts: tuple[Part, ...] = field(default=(), compare=False, repr=False)  # A stored report has none.
