"""Everything in which one tree of a fork differs from upstream, and which branches have each carry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from carrycheck.model.facts import Fact
from carrycheck.model.findings import Credit, Impact, NotChecked, Revision


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    DELETED = "deleted"


@dataclass(frozen=True)
class CarriedUnit:
    """One unit that the fork added, changed or deleted: a Go declaration, a Kubernetes object, or else a file."""

    path: str
    symbol: str  # `Type.method`, `Kind/name`, a make target, or "".
    change: Change
    impact: Impact
    line: int | None = None
    is_function: bool = False
    added: tuple[Fact, ...] = ()  # With their lines in the fork's file.
    removed: tuple[Fact, ...] = ()
    summary: str = ""
    commits: tuple[Credit, ...] = ()  # The one that added most of it comes first.
    is_derived: bool = False  # A tool wrote it, or it is too large to take apart.
    unread_lines: int = 0  # Of a file that went with its whole folder, and was only counted.


@dataclass(frozen=True)
class NamedCarry:
    """The units of one feature."""

    id: str
    title: str
    units: tuple[CarriedUnit, ...]
    commits: tuple[Credit, ...] = ()
    explanation: str = ""  # How the body of its main commit begins.
    since: date | None = None
    upstream_pull_request: int | None = None
    absorbed_in: str | None = None  # The first of upstream's later releases that has it.

    @property
    def lines(self) -> int:
        """Added or removed, without comments, blank lines and closing brackets."""
        read = (len({fact.line for fact in facts}) for unit in self.units for facts in (unit.added, unit.removed))
        return sum(read) + sum(unit.unread_lines for unit in self.units)


@dataclass(frozen=True)
class Inventory:
    carries: tuple[CarriedUnit, ...]
    not_checked: tuple[NotChecked, ...]
    features: tuple[NamedCarry, ...] = ()  # The same units, gathered. Only `list` fills it.


class Presence(StrEnum):
    """Of a carry on one branch."""

    KEPT = "kept"
    PARTLY = "partly"
    LOST = "lost"  # The branch, or an earlier release, had it.
    RETIRED = "retired"
    ABSORBED = "absorbed"
    NEVER = "never"


def overall(parts: Iterable[Presence]) -> Presence:
    """A carry that has changed over time is kept, as long as no part of it was lost."""
    found = set(parts)
    if Presence.PARTLY in found or {Presence.KEPT, Presence.LOST} <= found:
        return Presence.PARTLY
    if found == {Presence.ABSORBED, Presence.NEVER}:  # Upstream has a line of it by chance.
        return Presence.NEVER
    return min(found, key=list(Presence).index)


@dataclass(frozen=True)
class Branch:
    head: Revision
    upstream: Revision


@dataclass(frozen=True)
class Spread:
    """What one commit did to one unit, and what became of that on each branch."""

    unit: CarriedUnit
    on: Mapping[str, Presence]
    carry: str = ""  # The id and the title of the carry that it belongs to.
    title: str = ""


@dataclass(frozen=True)
class Across:
    branches: Mapping[str, Branch]  # By their names as they were given.
    carries: tuple[Spread, ...]
    not_checked: tuple[NotChecked, ...]
