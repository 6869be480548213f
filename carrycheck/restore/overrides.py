"""A setting that the fork had replaced, such as a base image, stays replaced when upstream picks another value."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.conventions.versions import is_downgrade, without_versions
from carrycheck.files import decode
from carrycheck.merge.conflicts import Conflict, Piece

# A key or an image, and one word. Several words, as in a command, may hold the work of both sides.
_SETTING = re.compile(
    r"""([ \t-]*(?:(?:ARG|ENV|export) )?["\w./-]+ *(?:[?:]?=|: )|FROM(?: --\S+)? | *- [\w./-]+:) *"""
    r"((?:\$\{\{.*?\}\}|[^\s;])+)(?i: +as \S+)?"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)+")


def overridden(piece: Piece, upstream: bytes) -> Piece:
    """The fork's side of a conflict in which the head has only taken upstream's values."""
    if not isinstance(piece, Conflict) or piece.theirs not in upstream:
        return piece
    sides = [decode(text).splitlines(keepends=True) for text in piece[:3]]
    lines = list(map(_overriding, *sides)) if len({len(each) for each in sides}) == 1 else [""]
    return "".join(lines).encode() if all(lines) and decode(piece.ours).encode() == piece.ours else piece


def replaced(before: list[str], after: list[str]) -> Iterator[str]:
    """The settings that have got another value."""
    keys = {found[1] for line in {*after} - {*before} if (found := _SETTING.fullmatch(line.rstrip()))}
    return (line for line in {*before} - {*after} if (found := _SETTING.fullmatch(line.rstrip())) and found[1] in keys)


def _overriding(*lines: str) -> str:
    """The fork's line, if it may stand. A version that it only repeats is raised with upstream's."""
    found = [each for line in lines if (each := _SETTING.fullmatch(line.removesuffix("\n")))]
    if len(found) < len(lines) or len({each[1] for each in found}) > 1:
        return ""
    ours, old, theirs = (each[2] for each in found)
    # Each side may have given the stage a name.
    names = [line[each.end(2) :] for line, each in zip(lines, found, strict=True)]
    if len({*names}) == len(names):
        return ""
    line = lines[0][: found[0].end(2)] + names[2 if names[0] == names[1] else 0]
    if theirs == old:
        return line
    is_variable_now = theirs.count("$") > old.count("$")  # The fork's value belongs where that is set.
    is_older = without_versions(ours) == without_versions(theirs) and is_downgrade(theirs, ours)
    if ours == old or is_variable_now or is_older:
        return ""
    mine, was, now = (_NUMBER.findall(each) for each in (ours, old, theirs))
    if not {*mine} & {*was} - {*now}:
        return line
    is_only_raised = mine == was and not was[1:] and theirs == old.replace(was[0], "".join(now))
    return line.replace(ours, ours.replace(was[0], now[0])) if is_only_raised and "@sha" not in ours else ""
