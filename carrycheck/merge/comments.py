"""A comment goes with the item below it. These are the ones that must not."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from carrycheck.languages.structure import Node
from carrycheck.merge.lists import Clash, Slot

_PARAGRAPH = re.compile(rb"\n++(?:.++\n)*?.++(?=\n\n)")
_SHEBANG = re.compile(rb"\A#!.*\n")


def header(first: Node) -> bytes:
    """The part of its lead that is about the file. An import has no comment of its own."""
    found, gap, _ = first.lead.rpartition(b"\n\n")
    if gap or first.structure.rank(first) >= 0:
        return found + gap or b"".join(_SHEBANG.findall(first.lead))
    return first.lead


def stranded(old: Node, ours: Node, theirs: Node, slots: Sequence[Slot | Clash]) -> dict[Node, bytes]:
    """New ones that stood apart above a child which has gone, by the next child that stays, or else by their list."""
    staying = {each for slot in slots for run in (slot if isinstance(slot, Clash) else [slot]) for each in run}
    found = dict[Node, bytes]()
    for parent, other in ((ours, theirs), (theirs, ours)):
        waiting = b""
        for child in (*parent.children, parent):
            if child is not parent and child not in staying:
                whole = (each for each in _PARAGRAPH.findall(child.lead) if each.count(b"/*") == each.count(b"*/"))
                waiting += b"".join(x for x in whole if x.strip() not in old.source and x.strip() not in other.source)
            elif waiting:
                found[child], waiting = waiting, b""
    return found


def union(old: bytes, ours: bytes, theirs: bytes) -> Iterator[bytes]:
    """Their comment, and then the lines that only we have. Nothing is put into a comment that has an end mark."""
    yield theirs.rstrip() if b"\n" in theirs else theirs
    known = {line.strip() for line in (*old.split(b"\n"), *theirs.split(b"\n"))}
    own = (
        [ours.rstrip()]
        if b"*/" in ours
        else [each for each in re.findall(rb"\n?[^\n]+", ours) if each.strip() not in known]
    )
    if b"\n" in theirs:
        yield from (b"\n" * (each[:1] != b"\n") + each for each in own if each.strip())
        yield theirs[len(theirs.rstrip()) :]
    else:
        yield from own
