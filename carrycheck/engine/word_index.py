"""Which files of code name a word, in each of the four trees. Only files that differ between the trees are read.

A library that upstream has copied in is read only where the fork or the sync has changed it.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate, filterfalse, islice
from typing import NamedTuple

from carrycheck.conventions.roles import (
    LONGEST_WRITTEN_LINE,
    impact_of,
    is_bulky,
    is_generated,
    is_library_code,
    is_minified,
    is_source,
    is_vendored,
)
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, Kind
from carrycheck.model.findings import Impact

_SPACED = re.sub(rb"\W", b" ", bytes(range(256)))  # For `translate`: only words stay.
# A file with more words holds a table of numbers, each of which would take 200 bytes here.
_MOST_WORDS = 20_000
_HEXADECIMAL = re.compile(rb"(?:0?x)?[0-9a-fA-F]{6,}")


def is_program(path: str) -> bool:
    return language_of(path).is_code and impact_of(path) <= Impact.BUILD


def is_script(path: str) -> bool:
    """A program that may run though its names do not resolve."""
    return language_of(path).nests_declarations and is_program(path)


def _is_indexed(path: str) -> bool:
    """Also source code that is only read by lines."""
    return impact_of(path) <= Impact.BUILD and (is_source(path) or language_of(path).is_code)


def _is_contested(trees: Trees, path: str) -> bool:
    return trees.is_carried(path) or trees.upstream.oid(path) != trees.head.oid(path)


def _lines(data: bytes) -> set[bytes]:
    """A bundle's long lines have more words than a whole project, and none of its own."""
    lines = data.split(b"\n")
    return {line for line in lines if len(line) <= LONGEST_WRITTEN_LINE} if is_minified(data) else set(lines)


def _words(lines: Iterable[bytes]) -> set[bytes]:
    words = set(b" ".join(lines).translate(_SPACED).split())
    return set(filterfalse(_HEXADECIMAL.fullmatch, words)) if len(words) > _MOST_WORDS else words


class _Holder(NamedTuple):
    path: str
    trees: list[Snapshot]


class WordIndex:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self.has = cache(self._has)
        self.declarations = cache(self._declarations)
        self.is_declared = cache(self._is_declared)
        self._mentions = lru_cache(maxsize=256)(self._read_mentions)
        self._dropped: set[bytes] = set()

    def read_ahead(self) -> None:
        _ = self._holders

    @cached_property
    def _holders(self) -> dict[bytes, list[_Holder]]:
        trees, found = self._trees, defaultdict(list)
        pairs = ((trees.old, trees.base), (trees.old, trees.upstream), (trees.upstream, trees.head))
        paths = sorted(filter(_is_indexed, {path for pair in pairs for path in trees.changed(*pair)}))
        paths = [path for path in paths if not is_library_code(path) or _is_contested(trees, path)]
        trees.head.expect(paths, beside=trees.all[:3])
        for path in paths:
            for holder, words in self._read(path):
                for word in words:
                    found[word].append(holder)
        return found

    def _read(self, path: str) -> list[tuple[_Holder, set[bytes]]]:
        """The words that all versions of a file have, and the others of each. They share most lines."""
        trees, versions = self._trees, defaultdict(list)
        for tree in (present := [tree for tree in trees.all if path in tree]):
            versions[tree.oid(path)].append(tree)
        lines = [_lines(trees.read(each[0], path)) for each in versions.values()]
        shared = set.intersection(*lines)
        common = _words(shared)
        own = {oid: _words(each - shared) - common for oid, each in zip(versions, lines, strict=True)}
        if (before := own.get(trees.base.oid(path))) is not None:
            self._dropped |= before - own[trees.head.oid(path)] if path in trees.head else before | common
        return [(_Holder(path, present), common), *((_Holder(path, versions[oid]), own[oid]) for oid in own)]

    def files(self, tree: Snapshot, word: str) -> Iterator[str]:
        return (path for path, trees in self._holders.get(word.encode(errors="replace"), ()) if tree in trees)

    def left_alone(self) -> set[str]:
        """The head's files that are now the only one with a word which the sync took out of another."""
        head, holders = self._trees.head, self._holders
        found = (list(islice((x.path for x in holders[word] if head in x.trees), 2)) for word in self._dropped)
        return {paths[0] for paths in found if len(paths) == 1}

    def _has(self, tree: Snapshot, word: str) -> bool:
        return any(self.files(tree, word))

    def mentions(self, tree: Snapshot, path: str, name: str) -> int:
        """Outside comments and strings."""
        return self._mentions(tree, path)[name]

    def is_mentioned(self, tree: Snapshot, name: str, times: int) -> bool:
        """At least so often."""
        return any(total >= times for total in accumulate(self.mentions(tree, x, name) for x in self.files(tree, name)))

    def _is_declared(self, tree: Snapshot, name: str) -> bool:
        return self.declares(tree, name, self.files(tree, name))

    def declares(self, tree: Snapshot, name: str, among: Iterable[str]) -> bool:
        """As a unit, or as a field of one."""
        trees, unqualified = self._trees, re.compile(rf"{re.escape(name)}\b(?<![.\w]{re.escape(name)})").search
        paths = [path for path in among if unqualified(trees.text(tree, path))]
        contents = ((trees.read(tree, path), path) for path in paths)
        # A large generated file declares what it names, and is dear to parse.
        if any(is_bulky(data) and is_generated(data, path) for data, path in contents):
            return True
        if any(each.path in paths for each in self.declarations(tree, name)):
            return True
        types = (x.unit for x in trees.units(tree, paths) if not x.unit.is_function and unqualified(x.unit.source))
        return any(fact.kind is Kind.FIELD and fact.name == name for unit in types for fact in unit.facts)

    def reach(self, declaration: Located) -> list[str]:
        """The head's files that could name it. They are many, so ask only about what is about to be reported."""
        head, language = self._trees.head, declaration.language
        paths = [path for path in head.files(*language.endings) if is_program(path) and not is_vendored(path)]
        if not language.is_exported(bare_name(declaration.unit.name)):
            paths = [path for path in paths if language.namespace(path) == language.namespace(declaration.path)]
        head.expect(paths)
        return paths

    def _read_mentions(self, tree: Snapshot, path: str) -> Counter[str]:
        return Counter(NAME.findall(language_of(path).code_of(self._trees.text(tree, path))))

    def _declarations(self, tree: Snapshot, name: str, unlike: Snapshot | None = None) -> list[Located]:
        """The units with this bare name. With `unlike`, only in files that are not the same there."""
        paths = (x for x in self.files(tree, name) if not unlike or unlike.oid(x) != tree.oid(x))
        homes = (path for path in paths if (oid := tree.oid(path)) and name.lower() in self._trees.names(oid, path))
        return [each for each in self._trees.units(tree, homes, name.lower()) if bare_name(each.unit.name) == name]
