"""Conflicts in which one side has gone on from where the other is: in its history, by a version, or with more."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from carrycheck.conventions import versions
from carrycheck.conventions.names import is_taken_back
from carrycheck.files import decode
from carrycheck.merge.conflicts import Conflict, Piece, by_lines, conflicts_in, joined
from carrycheck.merge.pairing import common

Past = Callable[[], Iterable[bytes]]  # Upstream's versions of the file since the old upstream, oldest first.

_ITEMS = re.compile(rb"[^,()]+|[()]")
_FEWEST_LETTERS = 20  # A shorter text is known only by the lines around it.


def settled(pieces: list[Piece], old: bytes, past: Past) -> tuple[list[Piece], list[str]]:
    """With a clause for each conflict that has gone."""
    if not conflicts_in(pieces):
        return pieces, []
    history = cache(lambda: [_squeezed(each) for each in (old, *past())])
    lines, notes = joined(by_lines(pieces)), list[str]()
    for at, conflict in [(at, each) for at, each in enumerate(lines) if isinstance(each, Conflict)]:
        before, after = (each if isinstance(each, bytes) else b"" for each in (lines[at - 1], lines[at + 1]))
        frame = before.rstrip().rpartition(b"\n")[2], after.lstrip().partition(b"\n")[0]
        if newer := _newer(conflict):
            lines[at] = newer
            notes.append("both sides raised a version, and the higher stays")
        elif _went_on(history(), conflict, frame):
            lines[at] = conflict.theirs
            notes.append("upstream had the fork's lines, and has changed them since")
        elif fuller := _fuller(conflict):
            lines[at] = fuller
            notes.append("both sides added the same, and the fuller form stays")
    return (lines if notes else pieces), notes


def _fuller(conflict: Conflict) -> bytes:
    """Of two forms of something new, the one that has all of the other, and further lines or arguments."""
    fewer, more = sorted((conflict.ours, conflict.theirs), key=lambda each: len(_squeezed(each)))
    if conflict.old.strip():
        return b""
    lines = iter(_squeezed(more).split())
    return more if all(any(_is_within(line, each) for each in lines) for line in _squeezed(fewer).split()) else b""


def _is_within(line: bytes, other: bytes) -> bool:
    few, many = _ITEMS.findall(line), _ITEMS.findall(other)
    is_call = b"," in line and b"(" in line and few[:1] == many[:1]
    return line == other or bool(is_call and len(common(few, many)) == len(few))


def _went_on(history: Sequence[bytes], conflict: Conflict, frame: tuple[bytes, bytes]) -> bool:
    """Upstream came to have our text, and only later its own. If it took ours back, the fork may still want it."""
    if is_taken_back(*map(decode, (conflict.old, conflict.ours, conflict.theirs))):
        return False
    ours, old, theirs = (_counts(history, each, frame) for each in conflict[:3])
    had = [at for at, times in enumerate(ours) if times > ours[0]]
    if not had or max(theirs[: had[0] + 1]) > theirs[0] or ours[-1] > ours[0]:
        return False
    return not (conflict.old.strip() and max(old[had[-1] :]) > old[had[-1]])


def _counts(history: Sequence[bytes], text: bytes, frame: tuple[bytes, bytes]) -> list[int]:
    needle = _squeezed(text)
    needle = needle if len(needle) >= _FEWEST_LETTERS else _squeezed(b"\n".join((frame[0], text, frame[1])))
    return [each.count(needle) for each in history]


def _squeezed(text: bytes) -> bytes:
    return b"\n%s\n" % b"\n".join(text.translate(None, b" \t\r").split())


def _newer(conflict: Conflict) -> bytes:
    """Line by line, where the three differ in versions alone."""
    ours, old, theirs = (each.decode("latin-1").splitlines(keepends=True) for each in conflict[:3])
    if not len(ours) == len(old) == len(theirs):
        return b""
    chosen = list(map(versions.raised_most, old, ours, theirs))
    return "".join(chosen).encode("latin-1") if all(chosen) else b""
