"""Which files of code name a word, in each of the four trees. Only files that differ between the trees are read."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate

from carrycheck.conventions.roles import impact_of, is_source, is_vendored
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, Kind
from carrycheck.model.findings import Impact

_SPACED = re.sub(rb"\W", b" ", bytes(range(256)))  # For `translate`: only words stay.


def is_program(path: str) -> bool:
    return language_of(path).is_code and impact_of(path) <= Impact.BUILD


def _is_indexed(path: str) -> bool:
    """Also source code that is only read by lines."""
    return impact_of(path) <= Impact.BUILD and (is_source(path) or language_of(path).is_code)


@lru_cache(maxsize=256)
def _spaced(data: bytes) -> bytes:
    return b" %s " % data.translate(_SPACED)


class WordIndex:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self.has = cache(self._has)
        self.declarations = cache(self._declarations)
        self._mentions = lru_cache(maxsize=256)(self._read_mentions)

    @cached_property
    def _holders(self) -> dict[bytes, list[str]]:
        """For each word, the files that have it in some tree. Their versions share most lines, so this is quick."""
        trees, found = self._trees, defaultdict(list)
        pairs = ((trees.old, trees.base), (trees.old, trees.upstream), (trees.upstream, trees.head))
        paths = sorted({path for pair in pairs for path in trees.changed(*pair) if _is_indexed(path)})
        versions = {path: {oid: tree for tree in trees.all if (oid := tree.oid(path))} for path in paths}
        trees.repo.objects.expect(oid for each in versions.values() for oid in each)
        for path, each in versions.items():
            lines = set[bytes]().union(*(trees.read(tree, path).split(b"\n") for tree in each.values()))
            for word in set(b" ".join(lines).translate(_SPACED).split()):
                found[word].append(path)
        return found

    def files(self, tree: Snapshot, word: str) -> Iterator[str]:
        needle = word.encode(errors="replace")
        paths, word_alone = self._holders.get(needle, ()), b" %s " % needle
        return (path for path in paths if word_alone in _spaced(self._trees.read(tree, path)))

    def _has(self, tree: Snapshot, word: str) -> bool:
        return any(self.files(tree, word))

    def mentions(self, tree: Snapshot, path: str, name: str) -> int:
        """Outside comments and strings."""
        return self._mentions(tree, path)[name]

    def is_mentioned(self, tree: Snapshot, name: str, times: int) -> bool:
        """At least so often."""
        return any(total >= times for total in accumulate(self.mentions(tree, x, name) for x in self.files(tree, name)))

    def is_declared(self, tree: Snapshot, name: str) -> bool:
        """As a unit, or as a field of one."""
        types = (each.unit for each in self._trees.units(tree, self.files(tree, name)) if name in each.unit.source)
        fields = (fact for unit in types if not unit.is_function for fact in unit.facts if fact.kind is Kind.FIELD)
        return bool(self.declarations(tree, name)) or any(fact.name == name for fact in fields)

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
        paths = (
            x
            for x in self._holders.get(name.encode(errors="replace"), ())
            if not unlike or unlike.oid(x) != tree.oid(x)
        )
        homes = (path for path in paths if (oid := tree.oid(path)) and name.lower() in self._trees.names(oid, path))
        return [each for each in self._trees.units(tree, homes, name.lower()) if bare_name(each.unit.name) == name]
