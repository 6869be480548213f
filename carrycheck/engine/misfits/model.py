"""One cause of a misfit, with its places."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Lines


class Mismatch(Enum):
    PARAMETERS = auto()  # The fork changed how many a function takes.
    NAME = auto()  # The fork renamed or removed a declaration.
    LOCAL = auto()  # A function reads a parameter or local that it does not have.
    UNBOUND = auto()  # A file reads a name that it neither imports nor declares.
    GONE = auto()  # A module, or a name in one.
    ARGUMENTS = auto()
    OVERRIDE = auto()  # A method does not take what callers now give to the one that it overrides.
    ATTRIBUTE = auto()  # Nothing sets it any more.
    LOCK = auto()  # A function returns while it holds one.


@dataclass(frozen=True)
class Misfit:
    kind: Mismatch
    name: str
    cause: Located
    uses: tuple[tuple[Located, int], ...]  # In the head, with their lines.
    tree: Snapshot | None = None  # That has the cause, if the head does not.
    why: str = ""
    lines: tuple[Lines, ...] = ()  # An import whose return would mend it.


def placer(trees: Trees, path: str, tree: Snapshot | None = None) -> Callable[[int], tuple[Located, int]]:
    """Gives a line of the file with its unit. The tree is the head, unless one is given."""
    tree = tree or trees.head
    lines, units = trees.lines(tree, path), sorted(trees.units(tree, [path]), key=_line)

    def place(line: int) -> tuple[Located, int]:
        above = (units[at] for at in reversed(range(bisect_right(units, line, key=_line))))
        return next((each for each in above if lines[line - 1].strip() in each.unit.source), units[0]), line

    return place


def _line(located: Located) -> int:
    return located.unit.line
