"""Reading facts takes a third of the check, so a second process reads most of them while moves are followed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from carrycheck import forking
from carrycheck.languages.registry import Unit
from carrycheck.matching.tracker import Row

# Less source than this is read before a second process has started.
_FEWEST_BYTES = 200_000
_HEAD_START = 4  # The second process reads this many times as much.


@contextmanager
def reading(rows: list[Row], may_fork: bool) -> Iterator[Callable[[], None]]:
    """Yields a function that reads this process's share and takes in the other. What is left is read on demand."""
    # To follow a unit that some tree lacks, this process reads it anyway.
    mine = [unit for row in rows if may_fork and not (row[1] and row[3]) for unit in _unread(row)]
    staying = sorted((_unread(row) for row in rows if may_fork and row[1] and row[3]), key=_size, reverse=True)
    theirs: list[Unit] = []
    sizes = [_size(mine), 0]
    # The versions of a unit stay together, since they share most of their statements.
    for units in staying:
        lighter = sizes[1] <= _HEAD_START * sizes[0]
        (theirs if lighter else mine).extend(units)
        sizes[lighter] += _size(units)
    if sum(sizes) < _FEWEST_BYTES or not forking.is_possible():
        yield lambda: None
        return
    with forking.forked(lambda: [unit.reading for unit in theirs]) as result:

        def finish() -> None:
            for unit in mine:
                _ = unit.counts
            for unit, read in zip(theirs, result() or (), strict=False):
                if not unit.is_read:  # Its facts may be in use by now.
                    unit.reading = read

        yield finish


def _unread(row: Row) -> list[Unit]:
    """Of versions with one text, the ledger reads the last."""
    distinct = {each.unit.source: each.unit for each in row if each}
    return [unit for unit in distinct.values() if not (unit.is_read or unit.is_shelved)]


def _size(units: list[Unit]) -> int:
    return sum(len(unit.source) for unit in units)
