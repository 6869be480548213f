"""Merged text with conflicts in it, and its form with git's markers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Prefix

_MARKED = re.compile(rb"(?ms)^<{7} fork\r?\n(.*?)^\|{7} old upstream\r?\n(.*?)^={7}\r?\n(.*?)^>{7} upstream\r?\n")


class Conflict(NamedTuple):
    ours: bytes
    old: bytes
    theirs: bytes
    is_final: bool = False  # Both sides added one key. To merge by lines would leave it twice.
    within: tuple[Conflict, ...] = ()  # The smaller ones that it was widened from.


Piece = bytes | Conflict


def conflicts_in(pieces: Iterable[Piece]) -> list[Conflict]:
    return [each for each in pieces if isinstance(each, Conflict)]


def side(pieces: Iterable[Piece], name: str) -> bytes:
    """The text with every conflict settled for one side."""
    return b"".join(getattr(each, name) if isinstance(each, Conflict) else each for each in pieces)


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """With one text between any two conflicts."""
    runs = (list(run) for _, run in groupby(pieces, lambda each: isinstance(each, Conflict)))
    return [each for run in runs for each in (run if conflicts_in(run) else [side(run, "ours")])]


def by_lines(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Each conflict grows to whole lines, and gives up those that its two sides begin or end with alike."""
    pending, is_open = list[Piece](), False
    for piece in (*pieces, None):
        if is_open and (piece is None or (isinstance(piece, bytes) and b"\n" in piece)):
            rest, end, piece = (piece or b"").partition(b"\n")
            yield from _narrowed([side([*pending, rest + end], name) for name in Conflict._fields[:3]])
            pending, is_open = [], False
        if isinstance(piece, bytes) and b"\n" in piece:
            lines, end, piece = piece.rpartition(b"\n")
            yield side([*pending, lines + end], "ours")
            pending = []
        pending.append(piece or b"")
        is_open = is_open or isinstance(piece, Conflict)
    yield side(pending, "ours")


def _narrowed(texts: list[bytes]) -> Iterator[Piece]:
    ours, old, theirs = (re.findall(rb"[^\n]*\n|[^\n]+", text) for text in texts)
    edges = []
    for _ in ("start", "end"):
        shared = ours[: Prefix.similarity(ours, theirs)]
        ours, theirs = ours[len(shared) :][::-1], theirs[len(shared) :][::-1]
        old = old[Prefix.similarity(old, shared) :][::-1]
        edges.append(shared)
    yield b"".join(edges[0])
    if ours or theirs:
        yield Conflict(b"".join(ours), b"".join(old), b"".join(theirs))
    yield b"".join(reversed(edges[1]))


def marked(pieces: Iterable[Piece], line_end: bytes = b"\n") -> bytes:
    """For pieces of whole lines."""
    parts = []
    for piece in pieces:
        if isinstance(piece, bytes):
            parts.append(piece)
            continue
        for marker, text in zip((b"<<<<<<< fork", b"||||||| old upstream", b"======="), piece[:3], strict=True):
            parts += [marker, line_end, text, line_end * (text[-1:] not in b"\n")]
        parts += [b">>>>>>> upstream", line_end]
    return b"".join(parts)


def unmarked(data: bytes) -> list[Piece]:
    """The reverse."""
    parts = _MARKED.split(data)
    pairs = ((parts[at], Conflict(parts[at + 1], parts[at + 2], parts[at + 3])) for at in range(0, len(parts) - 1, 4))
    return [*(piece for pair in pairs for piece in pair), parts[-1]]
