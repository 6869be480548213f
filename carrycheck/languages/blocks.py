"""Whether a file that is merged by lines still closes each block that it opens."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

# The first group opens a block, and the rest closes one. A pair counts only in files in which it is balanced.
_PAIRS = [
    re.compile(each)
    for each in (
        rb"(\{)|\}",
        rb"(\()|\)",
        rb"(?m)^[ \t]*#[ \t]*(?:(if)|endif)",
        rb"\{\{-? *(?:(if|range|with|define|block)|end)\b",
        rb"(?m)^[ \t]*(if) |\bfi\b",
        rb"\b(?:(do)|done)\b",
        rb"(?m)^[ \t]*(?:(if(?:n?eq|n?def| ?\())|endif)",
    )
]


def unbalanced(merged: bytes, sides: Collection[bytes]) -> Iterator[re.Pattern[bytes]]:
    return (pair for pair in _PAIRS if _depth(pair, merged) and not any(_depth(pair, each) for each in sides))


def _depth(pair: re.Pattern[bytes], data: bytes) -> int:
    return sum(1 if each else -1 for each in pair.findall(data))


def ends(pair: re.Pattern[bytes], data: bytes, lines: Collection[bytes]) -> Iterator[int]:
    """The numbers of the lines that close a block which holds any of these lines."""
    holds = list[bool]()
    for number, line in enumerate(data.split(b"\n"), 1):
        for opens in (*pair.findall(line), None):
            if opens:
                holds.append(False)
            elif opens is None and line in lines:
                holds = [True] * len(holds)
            elif opens is not None and holds and holds.pop():
                yield number
