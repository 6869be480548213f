"""The fork's carries on several branches, each of which may stand on another upstream."""

from __future__ import annotations

import gc
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from carrycheck.conventions.roles import is_bulky, vendored_root
from carrycheck.conventions.versions import without_versions
from carrycheck.engine import catalogue, edits
from carrycheck.engine.history.authors import Authors, plain_subject, probes
from carrycheck.engine.history.traces import Trace, Traces
from carrycheck.engine.inventory import inventory
from carrycheck.git import history
from carrycheck.git.history import Changes
from carrycheck.git.repository import Commit, Repository
from carrycheck.git.snapshot import Entry
from carrycheck.languages.registry import language_of
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.matching.trees import Outlines, Trees
from carrycheck.model.facts import Fact, Kind, telling
from carrycheck.model.findings import Impact
from carrycheck.model.inventory import Across, Branch, CarriedUnit, Change, Presence, Spread, overall

# A carried fact, apart from what a new release changes in it, and whether the fork added it.
Mark = tuple[str, bool]
_WHOLE: Mark = ("", True)  # Of a file that is not taken apart.
_MOST_OUTLINES = 40  # Units are compared file by file, so one that is done with is seldom read again.
_LARGE_DATA_BYTES, _TELLING_FACTS = 20_000, 20
_Marks = dict[Mark, Fact | None]
# The carries of a file, by its path and its two versions.
_Known = dict[tuple[str, Entry | None, str | None], list[tuple[CarriedUnit, _Marks]]]


class _Piece(NamedTuple):
    """Facts of one unit that the same branches carry, as one of those has them."""

    source: _Tree
    unit: CarriedUnit
    facts: list[Fact]
    is_added: bool
    holders: frozenset[str]
    earliest: _Piece | None = None  # As the first of them has it, where no sync has hidden its commit yet.

    @property
    def lines(self) -> list[str]:
        trees = self.source.trees
        return probes(self.facts, trees.lines(trees.base if self.is_added else trees.old, self.unit.path))


class _Tree:
    """One branch, and what it carries."""

    def __init__(self, name: str, trees: Trees, authors: Authors, known: _Known) -> None:
        self.name, self.trees = name, trees
        self.authors, self.traces = authors, Traces(trees, authors)
        fork, upstream = trees.base, trees.old
        keys = {path: (path, fork.entries.get(path), upstream.oid(path)) for path in fork.differs_from(upstream)}
        new = {path for path, key in keys.items() if key not in known or vendored_root(path)}
        data = (path for path in new if language_of(path).is_data and not vendored_root(path))
        bulky = [path for path in data if _is_taken_whole(path, trees)]
        found = inventory(trees.repo, fork, upstream, new, trees=trees, authors=authors, unread=bulky)
        self.not_checked = found.not_checked
        fresh = [(unit, _marks(unit)) for unit in map(_abridged, found.carries)]
        known.update({keys[path]: [] for path in new})
        for unit, marks in (each for each in fresh if each[0].path in new):
            known[keys[unit.path]].append((unit, marks))
        self.units: defaultdict[str, dict[str, CarriedUnit]] = defaultdict(dict)  # By name, and then by path.
        self._marks: dict[tuple[str, str], _Marks] = {}
        for unit, marks in (*(each for path in keys.keys() - new for each in known[keys[path]]), *fresh):
            self.units[_name(unit)][unit.path], self._marks[_address(unit)] = unit, marks

    @property
    def carries(self) -> list[CarriedUnit]:
        return sorted((unit for by_path in self.units.values() for unit in by_path.values()), key=_address)

    def marks(self, unit: CarriedUnit) -> _Marks:
        return self._marks[_address(unit)]

    def counterpart(self, unit: CarriedUnit, source: _Tree) -> CarriedUnit | None:
        """In the same file, or else in one where the other branch has no such carry: it moved."""
        here, there = self.units.get(_name(unit), {}), source.units[_name(unit)]
        moved = (each for path, each in here.items() if path not in there)
        shares = (
            each for each in moved if not self.marks(each).keys().isdisjoint(source.marks(unit).keys() - {_WHOLE})
        )
        return here.get(unit.path) or next(shares, None)


def across(repo: Repository, branches: Iterable[tuple[str, Branch]], order: Sequence[str]) -> Across:
    """`order` has the names from the earliest release to the latest."""
    # Branches share most of their files and commits, so each is read once.
    outlines: Outlines = {}
    changes: dict[Commit, Changes] = {}
    known: _Known = {}
    given, by_name = {}, {}
    for name, branch in branches:
        fork, upstream = repo.snapshot(branch.head.sha), repo.snapshot(branch.upstream.sha)
        authors = Authors(repo, fork.commit, [upstream.commit], None)
        unread = [each for each in authors.commits if each not in changes and len(each.parents) == 1]
        answers = history.unvendored_changes(repo, [(each.sha, each.parents[0]) for each in unread], fork)
        changes.update(zip(unread, answers, strict=True))
        authors.take(changes)
        versions = Trees(repo, upstream, fork, upstream, upstream, outlines)
        given[name], by_name[name] = branch, _Tree(name, versions, authors, known)
        versions.forget()  # Only the carried facts are needed from here on, and those are in `known`.
        gc.collect()  # The command line runs without the collector.
    trees = [by_name[name] for name in order]
    rows: list[Spread] = []
    for pieces in _pieces(trees):
        rows += _rows(pieces, trees)
        if len(outlines) > _MOST_OUTLINES:
            for tree in trees:
                tree.trees.forget()
            gc.collect(0)
    rows.sort(key=lambda row: (row.unit.impact, row.unit.path, row.unit.line or 0, row.unit.symbol))
    carries = {id(unit): named for *named, units in catalogue.named([row.unit for row in rows]) for unit in units}
    typed = (Spread(row.unit, {name: row.on[name] for name in given}, *carries[id(row.unit)]) for row in rows)
    return Across(given, tuple(typed), tuple(dict.fromkeys(gap for each in trees for gap in each.not_checked)))


def _is_taken_whole(path: str, trees: Trees) -> bool:
    """Of a large data file that the fork added or deleted, it is enough to know whether a branch has it."""
    ours, theirs = (trees.read(tree, path) for tree in (trees.base, trees.old))
    return is_bulky(ours) if ours and theirs else len(ours or theirs) > _LARGE_DATA_BYTES


def _abridged(unit: CarriedUnit) -> CarriedUnit:
    """Whole tests and pages hold most of a fork's facts, and their first few tell whether a branch has them."""
    if unit.change is Change.CHANGED or unit.impact < Impact.TESTS:
        return unit
    return replace(unit, added=unit.added[:_TELLING_FACTS], removed=unit.removed[:_TELLING_FACTS])


def _address(unit: CarriedUnit) -> tuple[str, str]:
    return unit.path, unit.symbol


def _name(unit: CarriedUnit) -> str:
    return unit.symbol or unit.path.rpartition("/")[2]


@lru_cache(maxsize=50_000)
def _gist(shape: str) -> str:
    return without_versions(shape)


def _marks(unit: CarriedUnit) -> _Marks:
    """Where some facts are evidence on their own, the others are left out."""
    found: _Marks = {}
    for is_added, facts in ((True, unit.added), (False, unit.removed)):
        chosen = [*telling(facts), *(fact for fact in facts if fact.kind is Kind.DECLARATION)]
        for fact in chosen or (fact for fact in facts if not fact.is_incidental):
            found.setdefault((_gist(fact.shape) if fact.kind is not Kind.CONTENT else "content", is_added), fact)
    # What the fork replaced differs with the upstream beneath it, so only a plain removal stands for itself.
    return {mark: fact for mark, fact in found.items() if mark[1]} or found or {_WHOLE: None}


def _pieces(trees: list[_Tree]) -> Iterator[list[_Piece]]:
    """For each unit, its facts by the branches that carry them. The latest branch that has a fact speaks for it."""
    seen: set[tuple[str, str, str]] = set()
    for latest in reversed(trees):
        for unit in (unit for unit in latest.carries if (latest.name, *_address(unit)) not in seen):
            found = ((tree, unit if tree is latest else tree.counterpart(unit, latest)) for tree in reversed(trees))
            versions = [(tree, each) for tree, each in found if each and (tree.name, *_address(each)) not in seen]
            seen.update((tree.name, *_address(each)) for tree, each in versions)
            pieces: dict[tuple[frozenset[str], bool], _Piece] = {}
            for mark in dict.fromkeys(mark for tree, each in versions for mark in tree.marks(each)):
                having = [(tree, each) for tree, each in versions if mark in tree.marks(each)]
                holders, is_added = frozenset(tree.name for tree, _ in having), mark[1]
                earliest = _Piece(*having[-1], [], is_added, holders)
                piece = pieces.setdefault((holders, is_added), _Piece(*having[0], [], is_added, holders, earliest))
                for form in filter(None, (piece, piece.earliest)):
                    form.facts.extend(filter(None, [form.source.marks(form.unit)[mark]]))
            yield list(pieces.values())


def _rows(pieces: list[_Piece], trees: list[_Tree]) -> Iterator[Spread]:
    """One for each commit that brought a part of the unit."""
    by_title: defaultdict[str, list[tuple[_Piece, CarriedUnit]]] = defaultdict(list)
    for piece in pieces:
        first = piece.earliest or piece
        unit = replace(piece.unit, commits=first.unit.commits)
        if len(pieces) > 1 and first.facts:
            commit = first.source.authors.of(first.unit.path, first.lines, removed=not first.is_added)
            unit = replace(unit, commits=(commit.credit("by"),) if commit else ())
        by_title[plain_subject(unit.commits[0].subject) if unit.commits else unit.path].append((piece, unit))
    for group in by_title.values():
        lead, unit = group[0]
        if len(by_title) > 1 and (facts := [fact for piece, _ in group for fact in piece.facts]):
            added, removed = (tuple(facts), ()) if lead.is_added else ((), tuple(facts))
            summary = edits.summary(added, removed, (), set())
            unit = replace(unit, change=Change.CHANGED, added=added, removed=removed, summary=summary)
        on = {
            tree.name: overall(_presence(piece, tree, trees[:at]) for piece, _ in group)
            for at, tree in enumerate(trees)
        }
        yield Spread(unit, on)


def _presence(piece: _Piece, tree: _Tree, earlier: list[_Tree]) -> Presence:
    if tree.name in piece.holders:
        return Presence.KEPT
    path, source = piece.unit.path, piece.source.trees
    is_moved = path not in tree.trees.base and path in source.base and path in source.old
    home = (source.moves(source.old, tree.trees.old).successor(path) if is_moved else None) or path
    trace = tree.traces.of(dict.fromkeys((path, home)), piece.lines, piece.is_added)
    had_it = trace is not Trace.NONE or any(each.name in piece.holders for each in earlier)
    if _has_anyway(piece, tree, home):
        is_upstreams = _has_anyway(piece, tree, home, in_upstream=True)
        if piece.is_added and not is_upstreams:
            return Presence.KEPT
        return Presence.ABSORBED if had_it or (piece.is_added and piece.facts) else Presence.NEVER
    if not had_it:
        return Presence.NEVER
    return Presence.RETIRED if trace is Trace.REMOVED_ON_PURPOSE else Presence.LOST


def _has_anyway(piece: _Piece, tree: _Tree, path: str, in_upstream: bool = False) -> bool:
    """Most of it holds on a branch that does not list it as a carry."""
    source, unit, snapshot = piece.source.trees, piece.unit, tree.trees.old if in_upstream else tree.trees.base
    if not piece.facts:  # A generator has run again, or the file is gone from both.
        return unit.change is not Change.ADDED or path in snapshot
    gists, here = [_gist(fact.shape) for fact in piece.facts], _gists(tree.trees.find(snapshot, path, unit.symbol))
    if 2 * sum(each in here for each in gists) < len(gists):  # Most are absent, however many the carry has.
        return not piece.is_added
    there = _gists(source.find(source.base, unit.path, unit.symbol))
    holding = sum(here[each] >= there[each] if piece.is_added else here[each] <= there[each] for each in gists)
    return 2 * holding > len(gists)


def _gists(located: Located | None) -> Counter[str]:
    return Counter(_gist(fact.shape) for fact in facts_of(located))
