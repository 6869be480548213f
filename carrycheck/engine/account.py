"""Draws up the books of a sync: from four trees to ledgers in which only the losses are still open."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from carrycheck.engine import arithmetic, explain, parallel_reading, scope
from carrycheck.engine.books import Books
from carrycheck.engine.history import History
from carrycheck.engine.ledger import Ledger
from carrycheck.engine.scope import Scope
from carrycheck.git.sync import Sync
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate

T = TypeVar("T")
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Account:
    books: Books
    files: Scope
    settled: list[tuple[Located, Fate]]  # Carried units that needed no reading.
    unreadable: list[Track]  # A version of each does not parse.

    @property
    def ledgers(self) -> list[Ledger]:
        return list(self.books.ledgers.values())


def draw_up(sync: Sync, trees: Trees, progress: Progress = lambda *_: None, may_fork: bool = False) -> Account:
    files, tracker = scope.survey(trees), Tracker(trees)
    rows, unreadable = tracker.rows(_counted(files.contested, "Reading files", progress)), list[Track]()
    with parallel_reading.reading(rows, may_fork) as read_facts, ThreadPoolExecutor(1) as background:
        tracks = tracker.followed(rows, progress)
        history = History(sync, trees, tracks)
        asked = background.submit(history.read_ahead) if tracks else None
        read_facts()
        books = Books(balanced(_counted(tracks, "Comparing carries", progress), trees, unreadable), trees, history)
        explain.apply(_counted(explain.BY_CONTENT, "Explaining differences", progress), books)
        if asked:
            asked.result()
    explain.apply(_counted(explain.BY_HISTORY, "Reading history", progress), books)
    explain.apply(_counted(explain.BY_DOUBT, "Weighing what is left", progress), books)
    return Account(books, files, tracker.settled, unreadable)


def _counted(items: Sequence[T], task: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item


def balanced(tracks: Iterable[Track], trees: Trees, unreadable: list[Track]) -> Iterator[Ledger]:
    for track in tracks:
        ledger = arithmetic.balance(track)
        if broken := next((each for each in reversed(track.versions) if each and each.unit.error), None):
            trees.skip(broken.path, f"{broken.unit.error}, in {broken.unit.name or 'the preamble'}")
            unreadable.append(track)
        else:
            yield ledger
