"""The shipped files that differ between two trees, and the pairing of what they declare."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from posixpath import dirname
from typing import TypeVar

from carrycheck.conventions import roles
from carrycheck.errors import ParseError, Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages import layout
from carrycheck.model.findings import Impact, Place

T = TypeVar("T")
Reader = Callable[[str, bytes], Iterable[T]]  # What a file declares. Raises `ParseError`.

_MANIFESTS = (".yaml", ".yml", ".tpl", ".tmpl", ".gotmpl", ".yaml.in", ".env")
_FOR_DEVELOPERS = re.compile(r"(?:^|/)(?:benchmarks?|mocks?|fakes?|tests?[-_]\w+)/|\.pb(?:\.gw)?\.go$")
# CRDs and API descriptions are the largest manifests by far, and say nothing of how a program runs.
_DEFINITIONS = re.compile(r"(?:^|/)crds?/|swagger|openapi")
_ABOUT_ACCESS = re.compile(r"(?:role|rbac|webhook)[^/]*$")
# A search of unchanged code only backs up a finding, so in a large project it stops at the nearest files.
_MOST_SEARCHED = 400
MOST_NAMED = 30  # In one message. People search a report for the name that they use.


def is_product(path: str) -> bool:
    return roles.is_shipped(path) and roles.impact_of(path) <= Impact.DEPLOYMENT and not _FOR_DEVELOPERS.search(path)


def _is_code(path: str) -> bool:
    return path.endswith(".go") and not (roles.is_derived(path) or roles.is_library_code(path)) and is_product(path)


def _is_manifest(path: str) -> bool:
    is_definition = _DEFINITIONS.search(path) and not _ABOUT_ACCESS.search(path)
    return path.endswith(_MANIFESTS) and not is_definition and is_product(path)


def _is_record(path: str) -> bool:
    """The manifests of one release, which repeat the live ones of their day."""
    return layout.is_in_release_folder(path) or layout.is_release_file(path)


class Changes:
    def __init__(self, old: Snapshot, new: Snapshot, deployed: Snapshot, origin: Snapshot | None = None) -> None:
        """`origin` is the upstream that `old` is a fork of."""
        self.origin = origin
        self.old, self.new, self.deployed = old, new, deployed
        self.unreadable: dict[str, Unreadable] = {}
        self.paths = new.differs_from(old)
        self.code = list(filter(_is_code, self.paths))
        manifests = filter(_is_manifest, self.paths)
        self.manifests = [path for path in manifests if not _is_record(path) or (path in old and path in new)]

    def declared(self, paths: Sequence[str], reader: Reader[T]) -> tuple[list[T], list[T]]:
        """In the old tree and in the new. A file that cannot be read in one of them counts in neither."""
        found: list[dict[str, list[T]]] = []
        for tree in (self.old, self.new):
            found.append({})
            for path, data in self.contents(tree, paths):
                try:
                    found[-1][path] = list(reader(path, data))
                except ParseError as error:
                    self.unreadable[path] = Unreadable(path, error.cause, error.line)
        old, new = ([each for path in side if path not in self.unreadable for each in side[path]] for side in found)
        return old, new

    def contents(self, tree: Snapshot, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        held = [path for path in paths if (entry := tree.entries.get(path)) and entry.is_file]
        tree.expect(held)
        for path in held:
            try:
                yield path, tree.read(path)
            except Unreadable as error:
                if path in self._changed:
                    self.unreadable[path] = error

    def live_manifests(self, tree: Snapshot) -> Iterator[tuple[str, bytes]]:
        return self.contents(tree, layout.without_old_releases(filter(_is_manifest, tree.files(*_MANIFESTS))))

    def unchanged_manifests(self, word: str, reader: Reader[T]) -> Iterator[T]:
        """What both trees declare alike, in files that hold the word. A new or deleted copy of it is no change."""
        for path, data in self._unchanged_manifests:
            if word.encode() in data:
                try:
                    yield from reader(path, data)
                except ParseError:
                    continue

    def code_holding(self, words: Iterable[str], near: str) -> Iterator[tuple[str, bytes]]:
        """The new tree's Go files that hold any of the words: the changed ones, and those nearest to a path."""
        needles = [word.encode() for word in words]
        folder, nearest = near, dict[str, None]()
        while folder and len(nearest) < _MOST_SEARCHED:
            folder = dirname(folder)
            nearest |= dict.fromkeys(path for path in self.all_code if path.startswith(folder and f"{folder}/"))
        found = self.contents(self.new, dict.fromkeys((*self.code, *islice(nearest, _MOST_SEARCHED))))
        return ((path, data) for path, data in found if any(needle in data for needle in needles))

    @cached_property
    def all_code(self) -> list[str]:
        return list(filter(_is_code, self.new.files(".go")))

    @cached_property
    def _changed(self) -> frozenset[str]:
        return frozenset(self.paths)

    @cached_property
    def _unchanged_manifests(self) -> list[tuple[str, bytes]]:
        paths = (path for path in self.new.files(*_MANIFESTS) if path not in self._changed and _is_manifest(path))
        return list(self.contents(self.new, (path for path in paths if not _is_record(path))))


def paired(
    old: Iterable[T], new: Iterable[T], *keys: Callable[[T], Hashable]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Pairs, what is gone and what is added. Each key pairs what the one before it left. An empty key pairs nothing."""
    pairs, gone, added = [], list(old), list(new)
    for key in keys:
        waiting: defaultdict[Hashable, list[T]] = defaultdict(list)
        for each in added:
            waiting[key(each)].append(each)
        left = []
        for each in gone:
            if key(each) and waiting[key(each)]:
                pairs.append((each, waiting[key(each)].pop(0)))
            else:
                left.append(each)
        gone, added = left, [each for group in waiting.values() for each in group]
    return pairs, gone, added


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for each in items:
        groups[key(each)].append(each)
    return list(groups.values())


def copies(places: Iterable[tuple[str, int | None]]) -> tuple[Place, ...]:
    return tuple(Place("same in", path, line) for path, line in dict.fromkeys(places))
