"""Where a file or folder went between two trees. git's own rename detection misses moves that come with edits."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache, cached_property

from carrycheck.conventions.names import closeness, name_words
from carrycheck.conventions.roles import is_foreign, vendored_root
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot

_MOST_CANDIDATES = 25  # Each is read.
_MOST_ALIKE_FILES = 120  # A clue that more new files than this share is none.
# A file that moved and was reworked still has this share of its lines, and of those that are no boilerplate.
_LEAST_KEPT, _LEAST_KEPT_WITH_NAME = 0.4, 0.3
_FEWEST_LINES = 4  # Fewer are shared by chance.
_NEIGHBOURS = 8  # Enough to show a pattern.
_READ_BYTES = 100_000  # The start of a large file tells enough.

_COMMON = re.compile(rb"#|//|apiVersion:|kind:|(?:metadata|template|containers):$")

Clue = tuple[str, ...]


class Moves:
    def __init__(self, before: Snapshot, now: Snapshot) -> None:
        self._before, self._now = before, now
        self._ranked: dict[tuple[str, bool], list[str]] = {}
        self.proved = cache(self._proved)

    def successor(self, path: str) -> str | None:
        """For a file or folder that is gone. A name is enough to point a reader there."""
        return self.proved(path) or self._new_namesake(path)

    def _proved(self, path: str) -> str | None:
        """The successor, if its content bears that out. Only then may code be edited."""
        return self._file(path) if path in self._before else self._folder(path)

    def copy_of(self, path: str) -> str | None:
        """A new file with the very same content."""
        return next(iter(self._arrived.get(("content", self._before.oid(path) or ""), ())), None)

    def candidates(self, path: str, *, by_ending: bool) -> list[str]:
        """The new files that may have taken over from one, the likeliest first. `by_ending` lets that alone count."""
        if (path, by_ending) not in self._ranked:
            strength: dict[str, int] = {}
            for rank, clue in enumerate(_clues(path, self._before)[: None if by_ending else -1]):
                paths = self._arrived.get(clue, [])
                for other in paths if len(paths) <= _MOST_ALIKE_FILES or not rank else ():
                    strength.setdefault(other, min(rank, 3))
            ranked = sorted(strength, key=lambda other: (strength[other], -closeness(other, path), other))
            self._ranked[path, by_ending] = ranked[:_MOST_CANDIDATES]
        return self._ranked[path, by_ending]

    @cached_property
    def _changed(self) -> list[str]:
        return [path for path in self._now.differs_from(self._before) if path in self._now and not vendored_root(path)]

    @cached_property
    def _arrived(self) -> dict[Clue, list[str]]:
        found = defaultdict(list)
        for path in self._changed:
            for clue in _clues(path, self._now) if path not in self._before else ():
                found[clue].append(path)
        return found

    def _file(self, path: str) -> str | None:
        before, now = self._before, self._now
        new = [each for each in self.candidates(path, by_ending=True) if is_foreign(each) <= is_foreign(path)]
        if new and now.oid(new[0]) == before.oid(path):
            return new[0]
        if len(old := _lines(before, path)) < _FEWEST_LINES:
            return self._new_namesake(path)
        # It may also have been merged into a file that was there.
        grown = [each for each in self._changed if each in before and _ending(each) == _ending(path)]
        others = [*new, *sorted(grown, key=lambda each: -closeness(each, path))[:_MOST_CANDIDATES]]
        kept = {other: old & _lines(now, other) - _lines(before, other) for other in others}
        best = max(kept, key=lambda each: len(kept[each]), default=None)
        for other in filter(None, (best, self._new_namesake(path))):
            least = _LEAST_KEPT_WITH_NAME if _name(other) == _name(path) else _LEAST_KEPT
            if len(kept[other]) >= least * len(old):
                own = old if kept[other] == old else old - self._boilerplate(path)
                if len(own & kept[other]) >= max(1, least * len(own)):
                    return other
        return None

    def _new_namesake(self, path: str) -> str | None:
        """The one new file with its name, whatever that holds."""
        new = self.candidates(path, by_ending=True) if path in self._before else ()
        found = [each for each in new if _name(each) == _name(path) and is_foreign(each) <= is_foreign(path)]
        return found[0] if len(found) == 1 else None

    def _boilerplate(self, path: str) -> set[bytes]:
        """The lines that several files near it have, as handlers, widgets and workflows of one pattern do."""
        folder = posixpath.dirname(path)
        while len(near := self._by_folder[folder, _ending(path)]) <= _NEIGHBOURS // 2 and folder:
            folder = posixpath.dirname(folder)
        others = [each for each in near if each != path][:_NEIGHBOURS]
        found = Counter(line for each in others for line in _lines(self._before, each))
        return {line for line, times in found.items() if times > 1}

    @cached_property
    def _by_folder(self) -> defaultdict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for path in sorted(self._before.entries):
            found[posixpath.dirname(path), _ending(path)].append(path)
        return found

    def _folder(self, path: str) -> str | None:
        """The folder that gained most of its files."""
        before, now = self._before, self._now
        inside = {other[len(path) :] for other in before.entries if other.startswith(f"{path}/")}
        votes = Counter(
            other[:cut]
            for other in self._changed
            if other not in before and not is_foreign(other)
            for cut, letter in enumerate(other)
            if letter == "/" and other[cut:] in inside
            # One file of a common name proves nothing, unless it or its folder's name is unchanged.
            if len(inside) > 2 or _name(other[:cut]) == _name(path) or now.oid(other) == before.oid(path + other[cut:])
        )
        ranked = sorted(votes, key=lambda folder: (-votes[folder], -closeness(path, folder), folder))
        return ranked[0] if ranked and 2 * votes[ranked[0]] >= len(inside) else None


def namesake(path: str, tree: Snapshot) -> str | None:
    """Where no whole tree held the path: a file or folder that alone has its name."""
    same = [other for other in (*tree.entries, *tree.folders) if _name(other) == _name(path) and not is_foreign(other)]
    is_plausible = len(same) == 1 and ("." in _name(path) or len({*path.split("/")} & {*same[0].split("/")}) > 1)
    return same[0] if is_plausible else None


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _ending(path: str) -> str:
    return _name(path).rpartition(".")[2] if "." in _name(path) else ""


def _clues(path: str, tree: Snapshot) -> list[Clue]:
    """What a file may still have after a move, the most telling first."""
    name, ending = _name(path), _ending(path)
    words = sorted(name_words(name.rpartition(".")[0] or name) - {"test"})
    clues: list[Clue] = [("content", tree.oid(path) or ""), ("name", name), ("folder", posixpath.dirname(path), ending)]
    return [*clues, *(("word", word, ending) for word in words), ("ending", ending)]


def _lines(tree: Snapshot, path: str) -> set[bytes]:
    with suppress(Unreadable):
        return tree.parsed(path, _telling_lines)
    return set()


def _telling_lines(data: bytes) -> set[bytes]:
    """Without short lines, comments and the frame of a manifest, which every file has."""
    lines = set(map(bytes.strip, data[:_READ_BYTES].split(b"\n")))
    return {line for line in lines if len(line) > 6 and not _COMMON.match(line)}
