"""Imports and calls of Python and TypeScript that hold with one side's modules, and fail with the head's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from carrycheck.conventions.paths import last_word
from carrycheck.engine.misfits.model import Misfit, Mismatch, placer
from carrycheck.engine.misfits.resolving import GONE, Resolver, Target
from carrycheck.engine.word_index import WordIndex, is_script
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.links import Link
from carrycheck.languages.registry import Unit, language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import WORD


class _Broken(NamedTuple):
    path: str
    line: int
    fault: str
    side: Snapshot  # With which it holds.
    target: Target  # There.


def misfits(trees: Trees, index: WordIndex, resolver: Resolver) -> Iterator[Misfit]:
    """One for each module that is gone, and for each name in another."""
    found, places = defaultdict(list), cache(partial(placer, trees))
    for each in _Linker(trees, index, resolver).broken():
        is_module = each.target.path not in trees.head and each.fault == GONE
        found[each.side, each.target.path, "" if is_module else each.target.name, each.fault == GONE].append(each)
    for (side, path, name, is_gone), broken in found.items():
        uses = tuple(places(each.path)(each.line) for each in broken)
        now = None if is_gone else trees.find(trees.head, path, name)
        cause = now or trees.find(side, path, name) or Located(path, Unit(name, 1, "", tuple), language_of(path))
        kind = Mismatch.GONE if is_gone else Mismatch.ARGUMENTS
        yield Misfit(kind, name or path, cause, uses, None if now else side, broken[0].fault)


class _Linker:
    def __init__(self, trees: Trees, index: WordIndex, resolver: Resolver) -> None:
        self._trees, self._index, self._resolver = trees, index, resolver

    def broken(self) -> Iterator[_Broken]:
        head = self._trees.head
        for path, names in sorted(self._suspects().items()):
            for link, line in self._resolver.links(head, path).uses:
                if not names.isdisjoint(WORD.findall(f"{link.source} {link.name}")):
                    yield from self._judged(path, link, line)

    def _judged(self, path: str, link: Link, line: int) -> Iterator[_Broken]:
        trees, resolver = self._trees, self._resolver
        if (now := resolver.target(trees.head, path, link)) and not now.fault:
            return
        for side, other in ((trees.base, trees.upstream), (trees.upstream, trees.base)):
            if not (held := resolver.target(side, path, link)) or held.fault:
                continue
            fault = now.fault if now else resolver.absence(trees.head, path, link, held)
            had = fault and any(link == each for each, _ in resolver.links(other, path).uses)
            if fault and not (had and resolver.fault(other, path, link, held)):  # Else it was broken before.
                is_all_gone = now and fault == GONE  # Not only the member that it is used for.
                name = held.name.partition(".")[0] if is_all_gone else held.name
                yield _Broken(path, line, fault, side, held._replace(name=name))
            return

    def _suspects(self) -> dict[str, set[str]]:
        """The files with code of one side's that may use what the head no longer offers as that side did."""
        trees, found = self._trees, defaultdict(set)
        for side, other in ((trees.base, trees.upstream), (trees.upstream, trees.base)):
            modules = [path for path in trees.changed(side, trees.head) if path in side and is_script(path)]
            trees.head.expect(modules, beside=[side])
            for module in modules:
                names = language_of(module).withdrawn(module, trees.text(side, module), trees.text(trees.head, module))
                for owner, name in names if module in trees.head else [*names, (last_word(module),) * 2]:
                    for user in self._index.files(trees.head, owner):
                        if trees.head.oid(user) != other.oid(user) and self._may_use(user, module, owner, name):
                            found[user].add(owner if name == "__init__" else name)
        return found

    def _may_use(self, user: str, module: str, owner: str, name: str) -> bool:
        """By its text, it calls the method, and imports the module or a package that passes the name on."""
        trees, head = self._trees, self._trees.head
        if language_of(user) is not language_of(module) or not trees.conflicts.keys().isdisjoint((user, module)):
            return False
        if name not in (owner, "__init__") and f".{name}(".encode() not in trees.read(head, user):
            return False
        return self._resolver.may_import(user, module, owner)
