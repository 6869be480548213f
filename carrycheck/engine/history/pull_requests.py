"""The fork's pull request that brought each of its commits."""

from __future__ import annotations

import re
from collections.abc import Sequence

from carrycheck.git import history
from carrycheck.git.repository import Commit

_MERGED = re.compile(r"Merge pull request #(\d{1,9}) ")
_SQUASHED = re.compile(r"\(#(\d{1,9})\)$")


def numbers(commits: Sequence[Commit], tip: str) -> dict[str, int]:
    """By commit. A number in a subject counts only on the branch's own line: elsewhere it may be upstream's."""
    unseen, found = {commit.sha: commit for commit in commits}, dict[str, int]()
    for commit in reversed(list(history.first_parents(commits, tip))):
        number = (_MERGED.match if commit.parents[1:] else _SQUASHED.search)(commit.subject)
        pending = [commit.sha]
        while pending:
            if brought := unseen.pop(pending.pop(), None):
                pending += brought.parents
                found |= {brought.sha: int(number[1])} if number else {}
    return found
