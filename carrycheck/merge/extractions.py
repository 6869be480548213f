"""Lines that one side moved within the file, such as into a new function, while the other side changed them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from carrycheck.languages.structure import Structure
from carrycheck.merge.conflicts import Conflict, Piece, by_lines, conflicts_in, joined, side
from carrycheck.merge.nodes import merged_lines
from carrycheck.merge.pairing import common

_FEWEST_LINES = 2
_LEAST_KEPT = 0.6  # The share of the old lines that the new function must have.
_SHORTEST_LINE = 8  # Shorter ones, such as a closing bracket, stand everywhere.


def followed(structure: Structure, pieces: list[Piece], old: bytes) -> list[Piece]:
    """With each such conflict settled, if the change merges cleanly at the new place."""
    if not conflicts_in(pieces):
        return pieces
    pieces, before = joined(by_lines(pieces)), Counter(map(bytes.strip, old.split(b"\n")))
    for at, conflict in [(at, each) for at, each in enumerate(pieces) if isinstance(each, Conflict)]:
        for cut, changed in ((conflict.theirs, conflict.ours), (conflict.ours, conflict.theirs)):
            # Lines that stood nowhere else, and that the side has taken away from here.
            own = Counter(map(bytes.strip, conflict.old.split(b"\n")))
            gone = {e for e in own if len(e) >= _SHORTEST_LINE and own[e] == before[e] and e not in cut}
            found = _at_new_place(structure, pieces, conflict.old, changed, gone) if changed else iter(())
            if len(gone) >= _FEWEST_LINES and (place := next(found, None)):
                pieces[at], pieces[place[0]] = cut, place[1]
                break
    return pieces


def _at_new_place(
    structure: Structure, pieces: list[Piece], old: bytes, changed: bytes, gone: set[bytes]
) -> Iterator[tuple[int, bytes]]:
    """The position of the piece that now has these lines, and its text with the change."""
    was = old.strip(b"\n").split(b"\n")
    for at, text in ((at, each) for at, each in enumerate(pieces) if isinstance(each, bytes)):
        lines = text.split(b"\n")
        rows = [row for row, line in enumerate(lines) if line.strip() in gone]
        if len({lines[row].strip() for row in rows}) < max(_FEWEST_LINES, _LEAST_KEPT * len(gone)):
            continue
        first = max(0, rows[0] - len(was))
        pairs = common(*([line.strip() for line in each] for each in (was, lines[first : rows[-1] + len(was)])))
        anchor = next((i for i in sorted(pairs) if was[i].strip() in gone), None)
        if anchor is None:
            continue
        start = max(0, first + pairs[anchor] - anchor)
        stop = first + pairs[max(pairs)] + len(was) - max(pairs)
        margins = [line[: len(line) - len(line.lstrip())] for line in (was[anchor], lines[first + pairs[anchor]])]
        texts = [structure.shifted(b"\n" + each.strip(b"\n"), *margins) for each in (old, changed)]
        merged = merged_lines(structure, *texts, b"\n" + b"\n".join(lines[start:stop]))
        if not conflicts_in(merged):
            yield at, b"\n".join([*lines[:start], side(merged, "ours").removeprefix(b"\n"), *lines[stop:]])
