"""A setting that the fork had replaced, such as a base image, stays replaced when upstream picks another value."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.conventions.versions import is_downgrade, without_versions
from carrycheck.files import decode
from carrycheck.merge.conflicts import Conflict, Piece

# A key and one word. Several words, as in a command, may hold the work of both sides.
_SETTING = re.compile(
    r"""([ -]*(?:(?:ARG|ENV|export) )?["\w./-]+ *(?:[?:]?=|: )|FROM(?: --\S+)? ) *"""
    r"((?:\$\{\{.*?\}\}|[^\s;])+)(?i: +as \S+)?"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)+")


def overridden(piece: Piece, upstream: bytes) -> Piece:
    """The fork's side of a conflict in which the head has only taken upstream's values."""
    if not isinstance(piece, Conflict) or piece.theirs not in upstream:
        return piece
    sides = [decode(text).splitlines() for text in piece[:3]]
    is_even = len({len(lines) for lines in sides}) == 1
    return piece.ours if is_even and all(map(_overrides, *sides)) else piece


def replaced(before: list[str], after: list[str]) -> Iterator[str]:
    """The settings that have got another value."""
    keys = {found[1] for line in {*after} - {*before} if (found := _SETTING.fullmatch(line.rstrip()))}
    return (line for line in {*before} - {*after} if (found := _SETTING.fullmatch(line.rstrip())) and found[1] in keys)


def _overrides(*lines: str) -> bool:
    found = [each for line in lines if (each := _SETTING.fullmatch(line))]
    if len(found) < len(lines) or len({each[1] for each in found}) > 1:
        return False
    ours, old, theirs = (each[2] for each in found)
    is_variable_now = theirs.count("$") > old.count("$")  # The fork's value belongs where that is set.
    tracks_upstream = {*_NUMBER.findall(ours)} & {*_NUMBER.findall(old)} - {*_NUMBER.findall(theirs)}
    is_older = without_versions(ours) == without_versions(theirs) and is_downgrade(theirs, ours)
    return theirs == old or (ours != old and not (is_variable_now or tracks_upstream or is_older))
