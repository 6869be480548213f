"""A file that one side added, beside files that the other side has taken out of their folder."""

from __future__ import annotations

from collections import Counter
from posixpath import dirname, splitext

from carrycheck.conventions.roles import is_test
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.trees import Trees

_MOST_FOLLOWED = 9  # Enough to show where they went.


def gone_neighbours(trees: Trees, path: str, side: Snapshot) -> list[str]:
    """The old upstream's files with its ending, if the side has left the folder. Of a package, only the code counts."""
    folder, ending = dirname(path), splitext(path)[1]
    is_package = language_of(path).namespace(path) == folder
    if any(each.endswith(ending) or not is_package for each in trees.folder(side, folder)):
        return []
    return sorted((each for each in trees.folder(trees.old, folder) if splitext(each)[1] == ending), key=is_test)


def new_folder(trees: Trees, path: str, side: Snapshot) -> str | None:
    """The one to which the side has moved most of those."""
    followed = gone_neighbours(trees, path, side)[:_MOST_FOLLOWED]
    votes = Counter(map(dirname, filter(None, map(trees.moves(trees.old, side).proved, followed))))
    return next((folder for folder, number in votes.most_common(1) if 2 * number > len(followed)), None)
