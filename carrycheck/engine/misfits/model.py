"""One cause of a misfit, with its places."""

from __future__ import annotations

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


@dataclass(frozen=True)
class Misfit:
    kind: Mismatch
    name: str
    cause: Located
    uses: tuple[tuple[Located, int], ...]  # In the head, with their lines.
    tree: Snapshot | None = None  # That has the cause, if the head does not.
    why: str = ""
    lines: tuple[Lines, ...] = ()  # An import whose return would mend it.


def place(trees: Trees, path: str, line: int) -> tuple[Located, int]:
    """A line of the head, with its unit."""
    text, units = trees.lines(trees.head, path)[line - 1].strip(), list(trees.units(trees.head, [path]))
    holders = (each for each in units if each.unit.line <= line and text in each.unit.source)
    return max(holders, key=lambda each: each.unit.line, default=units[0]), line
