"""What `sync` makes of a merge."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from carrycheck.model.findings import Credit, NotChecked, Revision


class Outcome(StrEnum):
    RESOLVED = "resolved"
    CONFLICT = "conflict"
    REGENERATE = "regenerate"


@dataclass(frozen=True)
class OpenConflict:
    line: int | None  # Of its first marker. None for a whole file.
    carry: str = ""  # The title.
    upstream: Credit | None = None


@dataclass(frozen=True)
class MergedFile:
    """One that git would leave in conflict, or in which the result differs from git's."""

    path: str
    status: Outcome
    how: str
    git_conflicts: bool = True
    is_absorbed: bool = False  # Upstream has all that the fork carried in it.
    conflicts: tuple[OpenConflict, ...] = ()


@dataclass(frozen=True)
class Merged:
    tree: str
    files: tuple[MergedFile, ...] = ()
    revisions: Mapping[str, Revision] = field(default_factory=dict)
    not_checked: tuple[NotChecked, ...] = ()
    remarks: tuple[str, ...] = ()
    is_under_way: bool = False  # The repository is now in the middle of this merge.

    def having(self, status: Outcome) -> list[MergedFile]:
        return [each for each in self.files if each.status is status]
