"""What a branch's own commits say of a carry that it does not have."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cache

from carrycheck.engine.history.authors import Authors
from carrycheck.git import history
from carrycheck.git.repository import Commit
from carrycheck.matching.trees import Trees

# A squashed sync sets this many files to upstream's content. A commit that retires a carry sets a few.
_FILES_OF_A_SYNC = 20


class Trace(Enum):
    NONE = auto()
    HAD_IT = auto()
    REMOVED_ON_PURPOSE = auto()


class Traces:
    def __init__(self, trees: Trees, authors: Authors) -> None:
        self._trees, self._authors = trees, authors
        self._is_deliberate = cache(self._judge)

    def of(self, paths: Iterable[str], lines: Sequence[str], is_added: bool) -> Trace:
        """The carry added these lines, or removed them. The newest commit that changed most of them tells."""
        for path in paths if lines else ():
            for commit, gained in self._authors.shifts(path, lines):
                if 2 * abs(gained) > len(lines):
                    is_removal = (gained < 0) == is_added
                    if is_removal and self._is_deliberate(commit):
                        return Trace.REMOVED_ON_PURPOSE
                    if not is_removal:
                        return Trace.HAD_IT
        return Trace.NONE

    def _judge(self, commit: Commit) -> bool:
        upstream = self._trees.old
        changed = next(history.own_changes(self._trees.repo, [commit]))[1]
        return sum(each.after == upstream.oid(path) for path, each in changed.items() if each.after) < _FILES_OF_A_SYNC
