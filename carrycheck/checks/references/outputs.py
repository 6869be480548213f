"""Paths that need not be in the tree: what jobs create, what they test for, and what git ignores."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from carrycheck.checks.references.facts import Excused
from carrycheck.checks.references.survey import Observation, Survey
from carrycheck.conventions.paths import ancestors
from carrycheck.git.edits import DeletedFiles
from carrycheck.git.ignoring import is_ignored


class Outputs:
    """`unread` lists the files that were not surveyed and may create a path."""

    def __init__(self, survey: Survey, unread: Callable[[str], Iterable[str]]) -> None:
        self._survey = survey
        self._paths = survey.paths
        self._unread = unread
        self._files: dict[str, set[str]] = {}  # For each path, the files whose own jobs create it or test for it.
        self._created: set[str] = set()
        self._parents: set[str] = set()

    def add(self, file: str, observations: Iterable[Observation]) -> None:
        for fact in (seen.fact for seen in observations):
            if isinstance(fact, Excused) and not self._paths.exists(fact.path):
                self._files.setdefault(fact.path, set()).add(file)
                if fact.created:
                    self._created.add(fact.path)
                    self._parents.update(ancestors(fact.path))

    def cover(self, path: str, file: str) -> bool:
        """Whether `file` may name the path although the tree lacks it."""
        for other in self._unread(path):
            self.add(other, self._survey.observe(other))
        nearby = (path, *ancestors(path))
        if any(file in self._files.get(up, ()) for up in nearby):
            return True
        holder = self._paths.former_holder(path)
        if holder is None:
            return not self._created.isdisjoint(nearby) or path in self._parents or is_ignored(self._paths.tree, path)
        # A path that was tracked needs more: some other job that writes there may be stale itself.
        tracked_despite_it = not isinstance(holder, DeletedFiles) and is_ignored(holder, path)
        return is_ignored(self._paths.tree, path) and (path in self._created or not tracked_despite_it)
