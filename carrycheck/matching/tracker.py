"""Follows each unit through the four trees, across renames, moves and file splits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from posixpath import dirname

from carrycheck.conventions.roles import impact_of
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Unit, bare_name, language_of
from carrycheck.matching.likeness import (
    can_become,
    has_same_body,
    is_of_size,
    is_respelt,
    is_same_value,
    likeness,
    most_alike,
)
from carrycheck.matching.tracks import Located, Track, is_settled
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate

# The share of facts that two units must have in common to be one unit. A name in common is evidence of its own.
_ALIKE_WITH_NAME = 0.3
_ALIKE_WITHOUT_NAME = 0.6
# Tiny declarations (`return nil`) look alike by chance.
_FEWEST_FACTS = 3
_MOST_NAMESAKES = 10  # A name that more changed files declare is a convention, such as a migration's `up`.
_PAST_CHANCE = 10  # This many facts are in no unrelated code by chance.

Row = list[Located | None]  # A unit's versions, by tree.


class Tracker:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._taken: list[set[tuple[str, str]]] = [set(), set(), set(), set()]
        self.settled: list[tuple[Located, Fate]] = []  # Carried units that need no reading.

    def tracks(self, paths: Iterable[str], progress: Callable[[str, int, int], None] = lambda *_: None) -> list[Track]:
        """The units of these files that their text alone does not settle."""
        return self.followed(self.rows(paths), progress)

    def rows(self, paths: Iterable[str]) -> list[Row]:
        """Those units, as far as their names tell which is which."""
        return [row for path in paths for row in self._rows(path)]

    def followed(self, rows: list[Row], progress: Callable[[str, int, int], None]) -> list[Track]:
        tracks = []
        # Older trees first: a unit that was followed into another file must not start a track of its own there.
        for start in range(4):
            for done, row in enumerate(rows, start * len(rows)):
                progress("Following moves", done, 4 * len(rows))
                first = row[start]
                if first and not self._is_taken(start, first):
                    tracks.append(self._complete([None] * start + row[start:]))
        return tracks

    def _rows(self, path: str) -> Iterable[Row]:
        try:
            outlines = [self._trees.outline(tree, path) for tree in self._trees.all]
        except Unreadable as error:
            self._trees.skip(path, error.reason)
            return
        language = self._trees.language(path)
        tables = [outline.units if outline else {} for outline in outlines]
        for name in dict.fromkeys(chain(*tables)):
            sources = [table[name].source if name in table else None for table in tables]
            if sources[0] == sources[1] and sources[2] == sources[3]:
                continue  # Upstream's alone, like most.
            sources = [source and language.without_layout(source) for source in sources]
            row = [
                Located(path, each.units[name], each.language) if each and name in each.units else None
                for each in outlines
            ]
            old, base, upstream, _ = sources
            if not is_settled(*sources) and not _is_clean_merge(row):
                yield row
            elif base != old and (carried := row[1] or row[0]) and _differs(row[0], row[1]):
                self.settled.append((carried, Fate.ABSORBED if upstream == base else Fate.KEPT))

    def _complete(self, row: Row) -> Track:
        row = [None if each and self._is_taken(tree, each) else each for tree, each in enumerate(row)]

        def follow(*steps: tuple[int, int]) -> None:
            for source, target in steps:
                if (known := row[source]) and not row[target]:
                    row[target] = self._follow(known, source, target, exact=False)

        follow((1, 0), (2, 0), (0, 1), (0, 2))
        row[3] = row[3] or self._in_head(row[1]) or self._in_head(row[2])  # No look-alike, while a side's place has it.
        follow((1, 3), (2, 3))
        if row[1] and row[3] and not row[2]:  # What the fork added and upstream took is where the head has it.
            row[2] = self._follow(row[3], 1, 2, exact=True)
        if self._is_look_alike(*row):
            row[1] = None
        track = self._one_of_two_copies(Track(*row))
        for tree, each in (*enumerate(track.versions), (3, track.leftover)):
            if each:
                self._taken[tree].add(each.address)
        return track

    def _in_head(self, located: Located | None) -> Located | None:
        found = located and self._trees.find(self._trees.head, *located.address)
        return found if found and not self._is_taken(3, found) else None

    def _is_look_alike(self, *row: Located | None) -> bool:
        """The head has both the old unit and the base's, so the fork had deleted one and written the other."""
        old, base, _, head = row
        if not (old and base and head) or base.address == old.address or head.address != old.address:
            return False
        return bool(self._trees.find(self._trees.head, *base.address))

    def _one_of_two_copies(self, track: Track) -> Track:
        """Where git misses a rename, a merge keeps the fork's file beside upstream's new one, and the carry in it."""
        old, base, upstream, head = track.versions
        if not (old and base and upstream and head) or upstream.path == head.path or head.address != base.address:
            return track
        if not (new := self._trees.find(self._trees.head, *upstream.address)) or self._is_taken(3, new):
            return track
        is_stranded = base.unit.source != old.unit.source and not self._trees.find(self._trees.base, *new.address)
        if is_stranded and likeness(old.unit, upstream.unit) >= _ALIKE_WITHOUT_NAME:
            return replace(track, head=new, leftover=head)
        return replace(track, upstream=None)

    def _is_taken(self, tree: int, located: Located) -> bool:
        return located.address in self._taken[tree]

    def _follow(self, lost: Located, source: int, target: int, exact: bool) -> Located | None:
        trees = self._trees
        if not exact and (same := trees.find(trees.all[target], lost.path, lost.unit.name)):
            return None if self._is_taken(target, same) else same
        origin, tree = trees.all[0 if exact else source], trees.all[target]

        def arrivals(paths: Iterable[str], wanted: Callable[[Unit], bool], bare: str | None = None) -> list[Located]:
            # The same text elsewhere is no move if it was there before.
            found = [each for each in trees.units(tree, paths, bare) if wanted(each.unit) and can_become(lost, each)]
            return [
                each
                for each in found
                if not self._is_taken(target, each) and not trees.find(origin, each.path, each.unit.name)
            ]

        name, language = lost.unit.name, lost.language
        if exact:
            return next(iter(arrivals([lost.path], lambda unit: unit.name == name)), None)
        if language.is_code and name in language.anonymous and lost.path in tree:
            return None
        bare = bare_name(name).lower()
        homes = [lost.path, *self._new_files(lost, origin, tree)]
        # Looking backwards only spares a carry that the fork had moved, so that search stays within the package.
        for is_wide in (False, True) if target > source and not language.is_data else (False,):
            is_findable = bare not in language.anonymous
            others = trees.declaring(bare, lost, origin, tree, is_wide) if is_findable else []
            named = arrivals(dict.fromkeys(homes + others), lambda unit: True, bare)
            for each in named:
                if language.is_code and len(name) > 4 and each.unit.name == name and _is_neighbour(each, lost):
                    return each  # A namespace declares a name once.
            named = [each for each in named if not _is_only_namesake(lost, each)]
            named = [each for each in named if not _is_strangers_method(lost, each, tree)]
            is_telling = bare and len(others) <= _MOST_NAMESAKES
            if any(each.path != lost.path for each in named) and self._is_convention(lost, origin):
                homes = [(lost.path not in tree and trees.moves(origin, tree).proved(lost.path)) or lost.path]
                named = [each for each in named if each.path in homes]
            if best := most_alike(lost, named, _ALIKE_WITH_NAME if is_telling else _ALIKE_WITHOUT_NAME):
                return best
            beside = [each for each in named if each.path == lost.path and target == 3]
            if beside and trees.gone_with(lost) and not (lost.unit.shapes or beside[0].unit.shapes):
                return beside[0]  # An empty method, whose type has a new name.
        if language.is_code and not name:
            return None
        is_function = lost.unit.is_function
        renamed = arrivals(homes[:4], lambda unit: unit.is_function == is_function and is_of_size(unit, lost.unit))
        if language.is_code and lost.unit.shapes.total() < _FEWEST_FACTS:
            renamed = [each for each in renamed if is_same_value(each.unit, lost.unit)]
        twins: Iterator[Located] = (each for each in renamed if (source, target) == (1, 3) and is_respelt(lost, each))
        twins = chain(twins, (each for each in renamed if has_same_body(lost, each)))
        return most_alike(lost, renamed, _ALIKE_WITHOUT_NAME) or next(twins, None)

    def _is_convention(self, lost: Located, origin: Snapshot) -> bool:
        """Files near it declare the same name, such as `params`, so only its file tells which one it is."""
        trees, name, language = self._trees, lost.unit.name, lost.language
        if not (language.is_code and name.isidentifier() and language.namespace(lost.path) == lost.path):
            return False
        near = [x for x in trees.folder(origin, dirname(lost.path)) if x != lost.path and language_of(x) is language]
        return sum(name.lower() in trees.names(origin.entries[x].oid, x) for x in near[:_MOST_NAMESAKES]) > 1

    def _new_files(self, lost: Located, origin: Snapshot, tree: Snapshot) -> list[str]:
        """Where a file that is gone may have moved, the likeliest first."""
        if lost.path in tree:
            return []
        # Code is found by the names that it declares; other text may have none.
        is_named = language_of(lost.path).is_code and bool(lost.unit.name or lost.language.shares_preamble)
        found = self._trees.moves(origin, tree).candidates(lost.path, by_ending=not is_named)
        return [path for path in found if path not in self._trees.set_aside]


def _is_only_namesake(lost: Located, other: Located) -> bool:
    """A short method of another type in another namespace, such as `Read`."""
    is_short = lost.unit.shapes.total() < _PAST_CHANCE if lost.language.is_code and "." in lost.unit.name else False
    return is_short and lost.unit.name != other.unit.name and dirname(lost.path) != dirname(other.path)


def _is_strangers_method(lost: Located, other: Located, tree: Snapshot) -> bool:
    """Types everywhere have a constructor, a `get` or a `commit`, and small ones are much alike."""
    owner, others = (each.unit.name.rpartition(".")[0] for each in (lost, other))
    is_apart = bool(owner and others) and lost.language.namespace(other.path) != lost.language.namespace(lost.path)
    is_unrelated = owner != others or (owner in lost.language.anonymous and lost.path in tree)
    return is_apart and is_unrelated and likeness(lost.unit, other.unit) < _ALIKE_WITHOUT_NAME


def _is_neighbour(one: Located, other: Located) -> bool:
    namespace = one.language.namespace
    return namespace(one.path) == namespace(other.path) and impact_of(one.path) == impact_of(other.path)


def _is_clean_merge(row: Row) -> bool:
    """Of a test, the head has exactly the lines of both sides. Production code is read even so, for its order."""
    versions = [each for each in row if each and each.language.is_code and each.unit.name]
    if len(versions) < len(row) or not versions[0].language.is_test_file(versions[0].path):
        return False
    old, base, upstream, head = (Counter(each.unit.source.split("\n")) for each in versions)
    return base + upstream == old + head and bool(base - upstream - old)


def _differs(old: Located | None, base: Located | None) -> bool:
    """Imports only follow the code, so they are no carry of their own."""
    if old and base and base.language.is_code and not base.unit.name:
        return any(not fact.weak and fact.key not in old.unit.counts for fact in base.unit.facts)
    return True
