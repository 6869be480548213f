"""Parsing is most of the check. Each core takes whole files, and reads their facts while the syntax is at hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial

from carrycheck import forking
from carrycheck.engine.comparison import readings
from carrycheck.matching.outlines import Packed
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Track
from carrycheck.matching.trees import Trees

# Fewer files than this are read before another process has started.
_FILES_A_PROCESS = 20
# Each process holds its share once more while it sends it.
_MOST_PROCESSES = 6


def read(
    paths: Sequence[str],
    trees: Trees,
    may_fork: bool,
    progress: Callable[[str, int, int], None],
    meanwhile: Callable[[], object] = lambda: None,
) -> None:
    """`meanwhile` is work that only this process can do. If there are others, they read more in its stead."""
    paths = [path for path in paths if not trees.has_read(path)]
    number = max(1, min(forking.cores() if may_fork else 1, len(paths) // _FILES_A_PROCESS, _MOST_PROCESSES))
    by_size = sorted(paths, key=lambda path: -len(trees.read(trees.head, path) or trees.read(trees.base, path)))
    with ExitStack() as stack:
        unread = stack.enter_context(forking.shared(by_size))
        results = [stack.enter_context(forking.forked(partial(_read_apart, unread, trees))) for _ in range(1, number)]
        if results:
            meanwhile()
        for done, path in enumerate(unread):
            progress("Reading files", min(done * number, len(paths)), len(paths))
            _read(path, trees)
        for result in results:  # What a process that died had to read is read on demand.
            for path, versions in result() or ():
                trees.unpack(path, versions)


def _read_apart(paths: Iterable[str], trees: Trees) -> list[tuple[str, dict[str, Packed]]]:
    found = []
    with trees.repo:
        for path in paths:
            found += [(path, trees.pack(path))] if _read(path, trees) else []
            trees.forget()
    return found


def _read(path: str, trees: Trees) -> bool:
    """False for a file that has something to tell, which only the first process can."""
    for row in Tracker(trees).rows([path]):
        # To follow a unit into another file, its text is often enough.
        for tree in set(readings(Track(*row), trees).values()) if row[1] or row[3] else ():
            _ = (located := row[tree]) and located.unit.reading
    if (
        path not in trees.not_checked
        and (outline := trees.outline(trees.head, path))
        and outline.repeated_keys is not list
    ):
        outline.repeated_keys = outline.repeated_keys().copy
    return path not in trees.not_checked
