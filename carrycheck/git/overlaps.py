"""Where a merge will conflict, found from the two diffs. Nothing is written, as `git merge-tree` would."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from carrycheck.git import patches
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot

_HEADER = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n")
_AS_A_MERGE = "--histogram"
_EVERYTHING = range(2**31)


class Edit(NamedTuple):
    """Lines count from 1. An empty range begins at the line before which the others stand."""

    old: range
    new: range
    text: str = ""


class Overlaps:
    """For files that both sides changed."""

    def __init__(
        self, repo: Repository, old: Snapshot, ours: Snapshot, theirs: Snapshot, paths: Collection[str]
    ) -> None:
        self._ours, self._theirs = (
            {path: _edits(body) for path, body in patches.bodies(repo, old, side, paths, _AS_A_MERGE).items()}
            for side in (ours, theirs)
        )
        self._paths = set(paths)
        self._is_whole = {path for path in paths if path not in old or path not in theirs}
        self.conflicts = cache(self._conflicts)

    def _conflicts(self, path: str) -> list[Edit]:
        """Our edits that touch or overlap another edit of theirs, which is git's own test."""
        if path in self._is_whole or path not in self._ours or path not in self._theirs:
            return [Edit(_EVERYTHING, _EVERYTHING)] * (path in self._paths)
        return [
            edit
            for edit in self._ours[path]
            if any(
                edit.old.start <= other.old.stop and other.old.start <= edit.old.stop and not _is_same(edit, other)
                for other in self._theirs[path]
            )
        ]

    def replacement(self, path: str, line: int) -> range | None:
        """For a line of ours that we did not write: their lines in its place, if they changed it."""
        before = [edit for edit in self._ours.get(path, ()) if edit.new.start <= line]
        if any(line in edit.new for edit in before):
            return None
        old = line + sum(len(edit.old) - len(edit.new) for edit in before)
        return next((edit.new for edit in self._theirs.get(path, ()) if old in edit.old), None)


def _is_same(one: Edit, other: Edit) -> bool:
    return (one.old.start, one.text) == (other.old.start, other.text)


def _edits(body: str) -> list[Edit]:
    def lines(start: str, count: str | None) -> range:
        first = int(start) + (count == "0")
        return range(first, first + int(count or 1))

    parts = _HEADER.split(body)[1:]
    return [
        Edit(lines(*parts[at : at + 2]), lines(*parts[at + 2 : at + 4]), parts[at + 4])
        for at in range(0, len(parts), 5)
    ]
