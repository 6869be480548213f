"""A member's claim to a key that must be unique in its set, and what readers of source text share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from carrycheck.files import decode

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)"""
# Each match starts with a run of plain code, which spares a call of Python for each string.
_COMMENT = re.compile(rf"((?:[^\"'`/#]++|{_STRING}|[\"'`]|/(?![/*])|#(?! ))*+)(//.*|/\*(?s:.*?)(?:\*/|\Z)|# .*|\Z)")


class Reach(Enum):
    """How far apart the members of one set can be."""

    FILE = auto()
    FOLDER = auto()
    TREE = auto()


@dataclass(frozen=True)
class Kind:
    noun: str
    effect: str
    reach: Reach = Reach.FILE
    is_named: bool = True  # Its members have names. Otherwise a member is the line that registers it.
    is_by_habit: bool = False  # Nothing forces unique keys, so the set must have had them on each side.
    is_row: bool = False  # Only consecutive keys show that it is a set at all.
    is_sure: bool = True


class Claim(NamedTuple):
    kind: Kind
    group: str  # Tells the sets within its reach apart.
    key: str
    member: str
    line: int
    is_counted: bool = False  # The key comes from its position.
    path: str = ""


def code(data: bytes) -> str:
    """Line for line, without comments."""
    return _COMMENT.sub(lambda found: found[1] + "\n" * found[2].count("\n"), decode(data))


def with_lines(source: str, matches: Iterable[re.Match[str]]) -> Iterator[tuple[re.Match[str], int]]:
    line, counted = 1, 0
    for match in matches:
        line, counted = line + source.count("\n", counted, match.start()), match.start()
        yield match, line


def integer(text: str) -> int | None:
    if shift := re.fullmatch(r"\(?1\w{0,3} ?<< ?(\d\d?)\)?", text):
        return 1 << int(shift[1])
    found = re.fullmatch(r"\(?(-?(?:0[xX][\da-fA-F_]{1,20}|0b[01_]{1,70}|\d[\d_]{0,25}))[uUlL]{0,3}\)?", text)
    digits = found[1].replace("_", "") if found else ""
    try:
        return int(digits, 8 if re.match(r"0\d", digits) else 0)
    except ValueError:
        return None
