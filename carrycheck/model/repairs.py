"""What `restore` makes of a sync's errors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from carrycheck.model.findings import Credit, NotChecked, Revision


class Status(StrEnum):
    RESTORED = "restored"
    MANUAL = "manual"


@dataclass(frozen=True)
class Repair:
    """One error. For a manual one, `path` and `line` are where its `lines` most likely go."""

    finding: str
    path: str
    symbol: str
    status: Status
    reason: str
    carry: str | None = None
    line: int | None = None
    message: str = ""  # The finding's.
    lines: tuple[str, ...] = ()
    commits: tuple[Credit, ...] = ()  # That it came from.
    commands: tuple[str, ...] = ()  # To run: a generator, or a cherry-pick.


@dataclass(frozen=True)
class Restoration:
    repairs: tuple[Repair, ...] = ()
    patch: bytes = b""  # Against the head, for `git apply`.
    revisions: Mapping[str, Revision] = field(default_factory=dict)
    not_checked: tuple[NotChecked, ...] = ()
    files: tuple[str, ...] = ()  # That the patch touches.
    commits: tuple[str, ...] = ()  # On the new branch, if one was asked for.

    @property
    def manual(self) -> list[Repair]:
        return [each for each in self.repairs if each.status is Status.MANUAL]
