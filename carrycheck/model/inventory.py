"""Everything in which one tree of a fork differs from upstream."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from carrycheck.model.facts import Fact
from carrycheck.model.findings import Credit, Impact, NotChecked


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


@dataclass(frozen=True)
class Inventory:
    carries: tuple[CarriedUnit, ...]
    not_checked: tuple[NotChecked, ...]
