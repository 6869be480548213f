"""Patch files: what each changes, and whether that can be done to a text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from carrycheck.errors import ParseError
from carrycheck.files import decode

ENDINGS = (".patch", ".diff")
MOST_FUZZ = 2  # As `patch` has it: so many lines of context may differ at each end of a hunk.


class Hunk(NamedTuple):
    line: int  # In the patch.
    start: int  # Where its first line was, counted from 0.
    rows: tuple[tuple[str, str], ...]  # Each line's mark and text.

    def side(self, mark: str, fuzz: int = 0) -> list[str]:
        """The lines before it, for "-", or after it, for "+"."""
        changed = [at for at, (each, _) in enumerate(self.rows) if each != " "] or [0]
        rows = self.rows[min(fuzz, changed[0]) : max(len(self.rows) - fuzz, changed[-1] + 1)]
        return [text for each, text in rows if each in (" ", mark)]


class Change(NamedTuple):
    """To one file. Its paths are as written, and empty where it makes or removes the file."""

    line: int
    source: str
    target: str
    hunks: tuple[Hunk, ...]


def parse(data: bytes) -> list[Change]:
    """Nothing, for a file that is no unified diff. Raises `ParseError`."""
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        files = PatchSet([f"{line}\n" for line in decode(data).removesuffix("\n").split("\n")])
    except (UnidiffParseError, AttributeError, UnboundLocalError) as error:
        raise ParseError("it is no sound unified diff") from error
    found = []
    for each in files:
        hunks = tuple(
            Hunk(
                (hunk[0].diff_line_no or 1) - 1,
                max(0, hunk.source_start - bool(hunk.source_length)),
                tuple(
                    (row.line_type, row.value.removesuffix("\n")) for row in hunk if row.line_type in (" ", "+", "-")
                ),
            )
            for hunk in each
            if hunk
        )
        source, target = (
            "" if name == "/dev/null" else name.strip('"') for name in (each.source_file, each.target_file)
        )
        is_new = len(hunks) == 1 and not hunks[0].start and not hunks[0].side("-")
        found.append(Change(hunks[0].line if hunks else 1, "" if is_new else source, target, hunks))
    return found


def applied(lines: Sequence[str], hunks: Sequence[Hunk], fuzz: int = 0, undo: bool = False) -> list[str] | Hunk:
    """The new lines, or the first hunk that fits nowhere. Each goes to the nearest place at which it fits."""
    result, (old, new) = list(lines), "+-" if undo else "-+"
    for hunk in hunks:
        places = ((at, each) for each in range(fuzz + 1) for at in _places(result, hunk, old, each))
        if (place := next(places, None)) is None:
            return hunk
        at, used = place
        result[at : at + len(hunk.side(old, used))] = hunk.side(new, used)
    return result


def _places(lines: list[str], hunk: Hunk, mark: str, fuzz: int) -> Iterator[int]:
    if not (wanted := hunk.side(mark, fuzz)):  # Only a hunk that never had context may go by its number alone.
        return iter([min(hunk.start, len(lines))] if mark == "-" and not hunk.side(mark) else ())
    starts = (at for at, line in enumerate(lines) if line == wanted[0] and lines[at : at + len(wanted)] == wanted)
    return iter(sorted(starts, key=lambda at: abs(at - hunk.start)))


def series(data: bytes) -> list[str]:
    """The patches that a quilt `series` names, in order."""
    return [words[0] for line in decode(data).split("\n") if (words := line.partition("#")[0].split())]
