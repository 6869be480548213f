"""Functions that hold a carry and are still defined, but that nothing uses any more."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from posixpath import dirname

from carrycheck.conventions.roles import impact_of, vendored_root
from carrycheck.engine.ledger import Ledger
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Language, bare_name, language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, Kind
from carrycheck.model.findings import Impact

_WORD = re.compile(rb"\w+")
# For fewer names than this, a search for each is quicker than listing all that a file has.
_FEW = 30


@dataclass(frozen=True)
class Unwired:
    function: Located  # In the head.
    caller: Located  # In the base.


def _is_code(path: str) -> bool:
    return language_of(path).is_code and impact_of(path) not in (Impact.TESTS, Impact.DOCS) and not vendored_root(path)


class Wiring:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._carried = [path for path in trees.changed(trees.old, trees.base) if _is_code(path)]
        self._diverged = [path for path in trees.changed(trees.upstream, trees.head) if _is_code(path)]

    def unwired(self, ledgers: list[Ledger], kept: Iterable[Located], files: Iterable[str]) -> Iterator[Unwired]:
        """`kept` and `files` are the carried units and files that the sync left as they were."""
        trees = self._trees
        suspects: dict[tuple[str, str], tuple[Located, Located | None]] = {}

        def suspect(now: Located, before: Located | None) -> None:
            runs_unnamed = now.unit.is_registered or now.unit.name in now.language.entry_points
            if now.unit.is_function and _is_code(now.path) and not runs_unnamed:
                suspects.setdefault((now.path, now.unit.name), (now, before))

        # Upstream may stop calling a function that the fork has patched.
        for ledger in ledgers:
            if (head := ledger.track.head) and ledger.track.base and ledger.track.old and ledger.is_carried:
                suspect(head, ledger.track.base)
        for each in kept:
            if each.path in trees.old:
                suspect(each, each)
        for each in trees.units(trees.head, (path for path in files if _is_code(path) and path in trees.old)):
            was = trees.find(trees.upstream, each.path, each.unit.name)
            if was and was.unit.source != each.unit.source:
                suspect(each, each)
        # Only the fork's own code names the fork's own functions, so a use can only have gone from a ledger.
        dropped = {
            word
            for ledger in ledgers
            if ledger.track.base and _is_code(ledger.track.base.path)
            for fact in ledger.added
            if ledger.head[fact.key] < ledger.base[fact.key] and fact.kind is not Kind.COMMENT
            for word in NAME.findall(fact.shape)
        }
        wanted = {name.lower() for name in dropped}
        homes = [p for p in self._diverged if wanted and wanted & self._functions(p)]
        for each in trees.units(trees.head, homes):
            if bare_name(each.unit.name) in dropped and not trees.find(trees.upstream, each.path, each.unit.name):
                suspect(each, None)

        # From the cheapest search to the dearest, which only a function that is about to be reported needs.
        used = self._users(trees.head, [now for now, _ in suspects.values()], self._diverged)
        idle = {now: before or now for now, before in suspects.values() if now not in used}
        changed = chain(self._carried, trees.changed(trees.base, trees.head))
        callers = self._users(trees.base, list(idle.values()), changed)
        found = [now for now, before in idle.items() if before in callers and self._holds_carry(before)]
        upstreams = [
            now for now in found if any(trees.find(tree, *now.address) for tree in (trees.upstream, trees.old))
        ]
        used = self._users(trees.head, found, (callers[idle[now]].path for now in found))
        used |= self._users(
            trees.head, upstreams, trees.head.files(*{e for now in upstreams for e in now.language.endings})
        )
        return (Unwired(now, callers[idle[now]]) for now in found if now not in used)

    def _functions(self, path: str) -> set[str]:
        return language_of(path).declared_names(self._trees.read(self._trees.head, path), functions=True)

    def _holds_carry(self, function: Located) -> bool:
        """Not only a layout or comments of the fork's own."""
        theirs = self._trees.find(self._trees.old, *function.address)
        return not theirs or function.unit.shapes != theirs.unit.shapes

    def _users(self, tree: Snapshot, functions: list[Located], elsewhere: Iterable[str]) -> dict[Located, Located]:
        """For each function that has one, a declaration that names it. Other packages are read once for all."""
        found: dict[Located, Located] = {}
        exported: defaultdict[bytes, list[Located]] = defaultdict(list)
        for function in functions:
            name = bare_name(function.unit.name)
            package = (function.path, *self._trees.folder(tree, dirname(function.path)))
            if user := next(filter(None, (self._user(tree, function, path) for path in package)), None):
                found[function] = user
            elif function.language.is_exported(name):
                exported[name.encode()].append(function)
        endings = tuple({ending for each in functions for ending in each.language.endings})
        for path in (path for path in elsewhere if path.endswith(endings) and _is_code(path)) if exported else ():
            data = self._trees.read(tree, path)
            names = exported.keys() if len(exported) < _FEW else exported.keys() & _WORD.findall(data)
            for needle in [name for name in names if name in data]:
                found |= {each: user for each in exported[needle] if (user := self._user(tree, each, path))}
                exported[needle] = [each for each in exported[needle] if each not in found]
                if not exported[needle]:
                    del exported[needle]
            if not exported:
                break
        return found

    def _user(self, tree: Snapshot, function: Located, path: str) -> Located | None:
        """Methods go by name alone, so an interface counts as a use."""
        name = bare_name(function.unit.name)
        is_kin = language_of(path) is function.language and _is_code(path)
        if not is_kin or name.encode() not in self._trees.read(tree, path):
            return None
        for each in self._trees.units(tree, [path]):
            if tree is self._trees.base and bare_name(each.unit.name) == name and each.path != function.path:
                continue  # A mock or a wrapper of the same name, which proves no use of this one.
            uses = _uses(each.unit.source, each.language)[name] if name in each.unit.source else 0
            if uses > _own_uses(each, function):
                return each
        return None


@lru_cache(maxsize=2_000)
def _uses(source: str, language: Language) -> Counter[str]:
    return Counter(NAME.findall(language.code_of(source)))


def _own_uses(unit: Located, function: Located) -> float:
    """How often a declaration may name the function without using it: in its own heading, or calling itself."""
    namespace = function.language.namespace
    if unit.unit.name == function.unit.name and namespace(unit.path) == namespace(function.path):
        return math.inf
    return int(bare_name(unit.unit.name) == bare_name(function.unit.name))
