"""Attributes that one side's code reads, and that nothing in the head sets any more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial

from carrycheck.conventions.names import is_compound
from carrycheck.engine.misfits.model import Misfit, Mismatch, placer
from carrycheck.engine.misfits.resolving import Resolver
from carrycheck.engine.word_index import WordIndex, is_script
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Language, language_of
from carrycheck.matching.trees import Trees

_READ = re.compile(r"\.(\w+)")


def misfits(trees: Trees, index: WordIndex, resolver: Resolver) -> Iterator[Misfit]:
    for side, other in ((trees.base, trees.upstream), (trees.upstream, trees.base)):
        yield from _Search(trees, index, resolver, side, other).misfits()


class _Search:
    """Of what `side` both sets and reads. Only `self` has a known class, so another holder may be of any."""

    def __init__(self, trees: Trees, index: WordIndex, resolver: Resolver, side: Snapshot, other: Snapshot) -> None:
        self._trees, self._index, self._resolver, self._side, self._other = trees, index, resolver, side, other
        self._is_set, self._placer = cache(self._is_set_anywhere), cache(partial(placer, trees))
        self._reads = cache(lambda tree, path: set(_READ.findall(trees.text(tree, path))))

    def misfits(self) -> Iterator[Misfit]:
        trees, seen = self._trees, set()
        for module in (
            each for each in trees.changed(self._side, trees.head) if each in self._side and is_script(each)
        ):
            was, now = (set(trees.text(tree, module).split("\n")) for tree in (self._side, trees.head))
            gone, new = (language_of(module).may_set("\n".join(lines)) for lines in (was - now, now - was))
            for name in sorted(each for each in gone - new if not each.startswith("__")):
                for user in (each for each in self._users(module, name) if (each, name) not in seen):
                    for misfit in self._judged(module, name, user):
                        seen.add((user, name))
                        yield misfit

    def _users(self, module: str, name: str) -> Iterator[str]:
        """By their text. While something still sets it, only a class of the module, or below it, can lack it."""
        trees, head = self._trees, self._trees.head
        for user in self._index.files(head, name):
            is_sides = user in self._side and head.oid(user) != self._other.oid(user)
            if not (is_sides and language_of(user) is language_of(module) and name in self._reads(head, user)):
                continue
            is_own = f"self.{name}".encode() in trees.read(head, user) and self._resolver.may_import(user, module)
            if user not in trees.conflicts and (
                is_own or (is_compound(name) and not self._is_set(head, name, language_of(user)))
            ):
                yield user

    def _judged(self, module: str, name: str, user: str) -> Iterator[Misfit]:
        trees, resolver, side = self._trees, self._resolver, self._side
        givers = {owner: at for (owner, x), at in resolver.attributes(side, module).given.items() if x == name}
        for (owner, _), reads in (x for x in resolver.attributes(trees.head, user).read.items() if x[0][1] == name):
            if not givers or (owner, name) not in resolver.attributes(side, user).read:
                continue
            lineage = resolver.lineage(side, user, owner) if owner else [(module, each) for each in givers]
            giver = next((each for path, each in lineage if path == module and each in givers), None)
            lines = [line for line, root in reads.items() if not resolver.is_foreign(user, root)]
            if giver is not None and lines and self._is_gone(user, owner, name):
                cause, uses = placer(trees, module, side)(givers[giver])[0], tuple(map(self._placer(user), lines))
                yield Misfit(Mismatch.ATTRIBUTE, f"{giver}.{name}" if owner else name, cause, uses, side)

    def _is_gone(self, user: str, owner: str, name: str) -> bool:
        """If the other side reads it though it sets it nowhere, a library does, or it was broken before."""
        resolver, head, other = self._resolver, self._trees.head, self._other
        if owner:
            unknown, known = (
                {x for x in resolver.lineage(tree, user, owner) if not x[0]} for tree in (head, self._side)
            )
            is_read = (owner, name) in resolver.attributes(other, user).read
            is_broken = is_read and not self._has(other, user, owner, name)
            return unknown <= known and not (self._has(head, user, owner, name) or is_broken)
        is_read = any(name in self._reads(other, path) for path in self._index.files(other, name))
        is_broken = is_read and not self._is_set(other, name, language_of(user))
        return bool(is_compound(name)) and not (self._is_set(head, name, language_of(user)) or is_broken)

    def _has(self, tree: Snapshot, path: str, owner: str, name: str) -> bool:
        """From its class, a base, a class that is built on it, or other code."""
        resolver = self._resolver

        def inherits(path: str, owner: str) -> bool:
            classes = [(resolver.attributes(tree, at), each) for at, each in resolver.lineage(tree, path, owner)]
            is_given = any((each, x) in file.given for file, each in classes for x in (name, "__getattr__"))
            return is_given or any(name in file.quoted for file, _ in classes)

        if inherits(path, owner) or self._is_set(tree, name, language_of(path), True):
            return True
        heirs = ((at, each) for at in self._index.files(tree, owner) for each in resolver.attributes(tree, at).bases)
        return any(inherits(*heir) for heir in heirs if (path, owner) in resolver.lineage(tree, *heir))

    def _is_set_anywhere(self, tree: Snapshot, name: str, language: Language, from_outside: bool = False) -> bool:
        """A flag spells it with hyphens. The files that the sync has changed are the likeliest, and at hand."""
        words = name, name.replace("_", "-")

        def sets(path: str) -> bool:
            text = self._trees.text(tree, path) if is_script(path) else ""
            lines = (line for word in words if word in text for line in text.split("\n") if word in line)
            return name in language.may_set("\n".join(lines), from_outside)

        return any(map(sets, self._index.files(tree, name))) or any(map(sets, tree.files(*language.endings)))
