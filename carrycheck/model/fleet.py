"""How one fork of a fleet stands."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

from carrycheck.model.inventory import NamedCarry


@dataclass(frozen=True)
class Size:
    """Of a fork's carries at one commit."""

    commit: str
    day: date
    carries: int
    lines: int


@dataclass(frozen=True)
class Listed:
    carry: NamedCarry  # Without its units' facts, which only `lines` needed.
    lines: int
    is_at_risk: bool
    can_go: bool


@dataclass(frozen=True)
class Ending:
    """A waiver whose last day is near, or has passed."""

    until: date
    waiver: str
    reason: str


@dataclass(frozen=True)
class Standing:
    """None is what could not be told."""

    name: str
    behind: int | None = None
    newest: str | None = None
    target: str | None = None  # What the next sync would merge: the newest release, or else upstream's branch.
    carries: tuple[Listed, ...] | None = None
    conflicts: tuple[str, ...] | None = None  # The files.
    last_sync: str | None = None  # The verdict.
    last_sync_commit: str | None = None
    last_sync_errors: tuple[str, ...] = ()
    waivers_ending: tuple[Ending, ...] | None = None
    not_checked: tuple[str, ...] = ()
    history: tuple[Size, ...] = ()
    error: str | None = None

    @property
    def at_risk(self) -> int | None:
        return None if self.carries is None else sum(each.is_at_risk for each in self.carries)

    @property
    def can_go(self) -> int | None:
        return None if self.carries is None else sum(each.can_go for each in self.carries)

    @property
    def rank(self) -> tuple[int, ...]:
        """The higher, the worse."""
        work = (len(self.last_sync_errors), self.at_risk or 0, len(self.conflicts or ()))
        return bool(self.error), *work, len(self.waivers_ending or ()), self.behind or 0
