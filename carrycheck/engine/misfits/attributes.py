"""Attributes that one side's code reads, and that nothing in the head sets any more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain

from carrycheck.conventions.names import is_compound
from carrycheck.engine.misfits.model import Misfit, Mismatch, placer
from carrycheck.engine.misfits.resolving import Resolver
from carrycheck.engine.word_index import WordIndex, is_script
from carrycheck.files import decode
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Language, language_of
from carrycheck.matching.trees import Trees

_OWN = ("self", "cls", "super()")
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
        trees, side, seen = self._trees, self._side, set()
        for module in (each for each in trees.changed(side, trees.head) if each in side and is_script(each)):
            was, now = (set(trees.lines(tree, module)) for tree in (side, trees.head))
            gone = language_of(module).may_set("\n".join(was - now))
            for name in sorted(each for each in gone if not each.startswith("__")):
                for user in (each for each in self._users(module, name) if (each, name) not in seen):
                    for misfit in self._judged(module, name, user):
                        seen.add((user, name))
                        yield misfit

    def _users(self, module: str, name: str) -> Iterator[str]:
        """By their text. While other code still sets it, only a class of the module, or below it, can lack it."""
        trees, head, language = self._trees, self._trees.head, language_of(module)
        users = (x for x in self._index.files(head, name) if x in self._side and head.oid(x) != self._other.oid(x))
        readers = [x for x in users if language_of(x) is language and name in self._reads(head, x)]
        for user in readers if readers and not self._sets(head, module, name) else ():
            if user in trees.conflicts or self._sets(head, user, name):
                continue
            data = trees.read(head, user)
            is_own = any(f"{x}.{name}".encode() in data for x in _OWN) and self._resolver.may_import(user, module)
            if is_own or (is_compound(name) and not self._is_set(head, name, language)):
                yield user

    def _judged(self, module: str, name: str, user: str) -> Iterator[Misfit]:
        trees, resolver, side = self._trees, self._resolver, self._side
        givers = {owner: at for (owner, x), at in resolver.attributes(side, module).given.items() if x == name}
        read = resolver.attributes(trees.head, user).read if givers else {}
        for (owner, _), reads in (each for each in read.items() if each[0][1] == name):
            if (owner, name) not in resolver.attributes(side, user).read:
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
            now, before = (resolver.lineage(tree, user, owner) for tree in (head, self._side))
            has_unknown_base = any(not each[0] and each not in before for each in now)
            is_read = (owner, name) in resolver.attributes(other, user).read
            is_broken = is_read and not self._has(other, user, owner, name)
            return not (has_unknown_base or is_broken or self._has(head, user, owner, name))
        if not is_compound(name) or self._is_set(head, name, language_of(user)):
            return False
        is_read = any(name in self._reads(other, path) for path in self._index.files(other, name))
        return not is_read or self._is_set(other, name, language_of(user))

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
        """The files that the sync has changed are the likeliest, and at hand."""
        paths = chain(self._index.files(tree, name), filter(is_script, tree.files(*language.endings)))
        return any(self._sets(tree, path, name, from_outside) for path in paths)

    def _sets(self, tree: Snapshot, path: str, name: str, from_outside: bool = False) -> bool:
        """A flag spells it with hyphens."""
        data, lines = self._trees.read(tree, path), []
        for word in {name.encode(), name.replace("_", "-").encode()}:
            for found in re.finditer(re.escape(word) + rb"\b.*", data) if word in data else ():
                lines.append(data[data.rfind(b"\n", 0, found.start()) + 1 : found.end()])
        return bool(lines) and name in language_of(path).may_set(decode(b"\n".join(lines)), from_outside)
