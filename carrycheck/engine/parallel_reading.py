"""Reading facts takes a third of the check, so a second process reads half of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from carrycheck import forking
from carrycheck.engine.tracks import Track
from carrycheck.languages.facts import Unit

# Less source than this is read before a second process has started.
_FEWEST_BYTES = 200_000


@contextmanager
def reading(tracks: list[Track], may_fork: bool) -> Iterator[Callable[[], None]]:
    """Yields a function that reads this process's half and takes in the other. What is left is read on demand."""
    halves: tuple[list[Unit], list[Unit]] = [], []
    sizes = [0, 0]
    # The versions of a unit stay together, since they share most of their statements.
    for units in sorted(map(_unread, tracks), key=_size, reverse=True) if may_fork else ():
        lighter = sizes[1] <= sizes[0]
        halves[lighter].extend(units)
        sizes[lighter] += _size(units)
    if sum(sizes) < _FEWEST_BYTES or not forking.is_possible():
        yield lambda: None
        return
    mine, theirs = halves
    with forking.forked(lambda: [unit.reading for unit in theirs]) as result:

        def finish() -> None:
            for unit in mine:
                _ = unit.counts
            for unit, read in zip(theirs, result() or (), strict=False):
                unit.reading = read

        yield finish


def _unread(track: Track) -> list[Unit]:
    """Of versions with one text, the ledger reads the last."""
    distinct = {each.unit.source: each.unit for each in track.versions if each}
    return [unit for unit in distinct.values() if not (unit.is_read or unit.is_shelved)]


def _size(units: list[Unit]) -> int:
    return sum(len(unit.source) for unit in units)
