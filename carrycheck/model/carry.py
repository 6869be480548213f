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
    AT_RISK = "at-risk"  # Only in a plan.
    RETIRED = "retired"
    SUPERSEDED = "superseded"
    ABSORBED = "absorbed"
    MOVED = "moved"
    KEPT = "kept"


class Concern(StrEnum):
    """What is at stake, from the most serious."""

    SECURITY = "security"
    BEHAVIOUR = "behaviour"
    TESTS = "tests and CI"

    @property
    def order(self) -> int:
        return list(Concern).index(self)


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
    concern: Concern = Concern.BEHAVIOUR
    names: tuple[str, ...] = ()  # Its key identifiers. A title that has neither of the first two ends with them.
    pull_requests: tuple[int, ...] = ()  # Of the fork, that brought its commits.

    @property
    def short_title(self) -> str:
        return self.title.removesuffix(f" ({', '.join(self.names[:2])})")


def titled(subject: str, names: tuple[str, ...]) -> str:
    is_named = not names or any(name.lower() in subject.lower() for name in names[:2])
    return subject if is_named else f"{subject} ({', '.join(names[:2])})"
