"""An edit of whole lines, and a file's bytes with some of them made."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_BOM = "\ufeff"


class Refusal(Exception):
    """A repair has no one right form. The text says why, as a clause."""


class Edit(NamedTuple):
    start: int
    end: int
    rank: int  # Of those at one place, the lower comes first.
    lines: tuple[str, ...] = ()


def source_of(data: bytes) -> str:
    """Unlike the text that is shown, this gives the same bytes back."""
    return data.decode("utf-8", "surrogateescape").removeprefix(_BOM).replace("\r\n", "\n")


def edited(lines: Sequence[str], edits: Iterable[Edit]) -> tuple[list[str], set[int]]:
    """The new lines, and which of their rows changed or now follow a gap."""
    result: list[str] = []
    changed, position = set[int](), 0
    for edit in sorted(set(edits)):
        if edit.start < position:
            raise Refusal("two of its edits overlap")
        result += lines[position : edit.start]
        changed.update(range(len(result), len(result) + (len(edit.lines) or 1)))
        result += edit.lines
        position = edit.end
    return [*result, *lines[position:]], changed


def saved_like(original: bytes, lines: Sequence[str]) -> bytes:
    """Lines that were there keep their endings. New ones get that of the first line."""
    text = original.decode("utf-8", "surrogateescape")
    if "\r\n" in text:
        raw, ending = text.removeprefix(_BOM).split("\n"), "\r" * text.partition("\n")[0].endswith("\r")
        bare, ended = [line.removesuffix("\r") for line in raw], [line + ending for line in lines[:-1]] + [lines[-1]]
        for first, other, size in SequenceMatcher(None, bare[:-1], lines[:-1], autojunk=False).get_matching_blocks():
            ended[other : other + size] = raw[first : first + size]
        lines = ended
    return (_BOM * text.startswith(_BOM) + "\n".join(lines)).encode("utf-8", "surrogateescape")
