"""A tree's Python and TypeScript as the proofs see it: units by name, and what each one calls."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from carrycheck.conventions.roles import is_docs, is_test, is_vendored
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.python import PYTHON
from carrycheck.languages.registry import Outline, Unit, language_of
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.typescript import TYPESCRIPT
from carrycheck.model.facts import LOCAL, Fact, Kind, readable

ENDINGS = (*PYTHON.endings, *TYPESCRIPT.endings)
_MOST_REACHED = 4_000
_PASSED = re.compile(r".*\((?:\w+=)?([\w.]+)\)")
_CONSTRUCTORS = ("__init__", "constructor")

Words = tuple[str, ...]


def words_of(name: str) -> Words:
    return tuple(re.findall(r"[\w$#-]+", name))


class Member(NamedTuple):
    path: str
    unit: Unit

    @property
    def module(self) -> Words:
        words = words_of(self.path.rpartition(".")[0])
        return words[:-1] if words[-1:] in (("__init__",), ("index",)) else words

    @property
    def words(self) -> Words:
        return (*self.module, *words_of(self.unit.name))

    def __str__(self) -> str:
        return self.unit.name or self.path


class Use(NamedTuple):
    """A call, a decorator, an element, or a function that is passed to another."""

    user: Member
    fact: Fact
    written: Words
    meanings: tuple[Words, ...]  # In full, as far as its imports tell.
    targets: tuple[Member, ...]

    def __str__(self) -> str:
        return f"{self.user} calls {'.'.join(self.written)} ({self.user.path}:{self.fact.line})"


class ScriptCode:
    def __init__(self, tree: Snapshot) -> None:
        self.tree = tree
        self.unreadable: dict[str, Unreadable] = {}
        self.outline, self.uses = cache(self._outline), cache(self._uses)
        self.paths = [path for path in tree.files(*ENDINGS) if not is_vendored(path) and not path.endswith(".pyi")]
        self._product = [path for path in self.paths if not is_test(path) and not is_docs(path)]

    def holding(self, word: str, paths: list[str] | None = None) -> Iterator[str]:
        self.tree.expect(paths := self._product if paths is None else paths)
        for path in paths:
            try:
                if word.encode() in self.tree.read(path):
                    yield path
            except Unreadable as error:
                self.unreadable[path] = error

    def unread(self, word: str) -> dict[str, Unreadable]:
        """The files that a search met and could not take apart, and that may hold a word."""
        malformed = [path for path, error in self.unreadable.items() if error.line]
        harmless = set(malformed) - set(self.holding(word, malformed))
        return {path: error for path, error in self.unreadable.items() if path not in harmless}

    def members(self, word: str, paths: list[str] | None = None) -> Iterator[Member]:
        """Of the files that hold a word."""
        return (Member(path, unit) for path in self.holding(word, paths) for unit in self.outline(path).units.values())

    def find(self, written: str) -> list[Member]:
        """A bare name means a method only if nothing else has it."""
        wanted = words_of(written)
        found = (
            [each for each in self.members(wanted[-1]) if each.unit.name and ends_in(each.words, wanted)]
            if wanted
            else []
        )
        return [each for each in found if len(words_of(each.unit.name)) <= len(wanted)] or found

    def reach(self, start: Member, depth: int | None = None) -> Iterator[tuple[Member, tuple[Use, ...]]]:
        """Each function with the chain of calls to it, the nearest first."""
        pending, seen = deque([(start, tuple[Use, ...]())]), {start}
        while pending and len(seen) < _MOST_REACHED:
            yield (found := pending.popleft())
            for use in self.uses(found[0]) if depth is None or len(found[1]) < depth else ():
                new = [target for target in use.targets if target not in seen]
                seen.update(new)
                pending += [(target, (*found[1], use)) for target in new]

    def _outline(self, path: str) -> Outline:
        try:
            return self.tree.parsed(path, language_of(path).outline)
        except Unreadable as error:
            self.unreadable[path] = error
            return Outline(language_of(path))

    def _uses(self, user: Member) -> list[Use]:
        if error := user.unit.error:
            self.unreadable[user.path] = Unreadable(user.path, error.cause, error.line)
        found = []
        for fact in (fact for fact in user.unit.facts if not _is_in_idle_function(fact, user.unit)):
            passed = _PASSED.fullmatch(readable(fact.key)) if fact.kind is Kind.ARGUMENT and not fact.noise else None
            if passed or fact.kind in (Kind.CALL, Kind.DECORATOR):
                use = self._use(user, fact, words_of(passed[1] if passed else fact.name))
                found += [use] if use.written and (not passed or use.targets) else []
        return found

    def _use(self, user: Member, fact: Fact, written: Words) -> Use:
        first, rest = "".join(written[:1]), written[1:]
        if first in ("self", "cls", "this", "super"):
            owner = user.unit.name.rpartition(".")[0]
            targets = self._named(user.path, ".".join((owner, *rest)))
            meaning = (*user.module, *words_of(owner), *rest)
            return Use(user, fact, written, (meaning, *(each.words for each in targets)), targets)
        is_local = fact.kind is Kind.CALL and fact.key.removeprefix("call ").lstrip("<").startswith((LOCAL, ".", "?"))
        if is_local:
            return Use(user, fact, written, (written,) if rest or LOCAL not in fact.key else (), ())
        if source := self._source(user, first):
            targets = self._imported(user.path, source, rest, first)
            meanings = ((*words_of(source), *rest), written, *(each.words for each in targets))
            return Use(user, fact, written, meanings, targets)
        targets = self._named(user.path, ".".join(written))
        return Use(user, fact, written, ((*user.module, *written) if targets else written,), targets)

    def _source(self, user: Member, name: str) -> str:
        """What a file imports under a name. Facts have the name that it has at home."""
        top = self.outline(user.path).units.get("")
        imports = [fact for unit in (user.unit, top) if unit for fact in unit.facts if fact.kind is Kind.IMPORT]
        named = (fact.name for fact in imports if fact.slot == f"import {name}")
        return next(named, "") or next((fact.name for fact in imports if words_of(fact.name)[-1:] == (name,)), "")

    def _imported(self, path: str, source: str, rest: Words, name: str, hops: int = 3) -> tuple[Member, ...]:
        language = language_of(path)
        assert isinstance(language, Scripted)
        for home, member in language.homes(source, path, self.tree.entries):
            steps = words_of(member) + rest
            if found := self._named(home, ".".join(steps)) or (not member and self._default(home, name, rest)):
                return found
            top = self.outline(home).units.get("")  # It may only pass the name on.
            if top and steps and hops and (further := self._source(Member(home, top), steps[0])):
                return self._imported(home, further, steps[1:], steps[0], hops - 1)
        return ()

    def _default(self, path: str, name: str, rest: Words) -> tuple[Member, ...]:
        return self._named(path, ".".join((name, *rest))) or self._named(path, ".".join(("default", *rest)))

    def _named(self, path: str, name: str, hops: int = 3) -> tuple[Member, ...]:
        """A class comes with its constructor, and a method may be that of a base class."""
        units = self.outline(path).units
        if name and name in units:
            return tuple(
                Member(path, units[each]) for each in (name, *(f"{name}.{c}" for c in _CONSTRUCTORS)) if each in units
            )
        owner, _, method = name.rpartition(".")
        for fact in units[owner].facts if owner and owner in units and hops else ():
            if fact.key.startswith("base ") and (base := words_of(fact.key.partition("[")[0])[1:]):
                source = self._source(Member(path, units[owner]), base[0])
                classes = self._imported(path, source, base[1:], base[0]) if source else self._named(path, base[0], 0)
                if classes and (found := self._named(classes[0].path, f"{classes[0].unit.name}.{method}", hops - 1)):
                    return found
        return ()


def ends_in(words: Words, wanted: Words) -> bool:
    return words[-len(wanted) :] == wanted


def _is_in_idle_function(fact: Fact, unit: Unit) -> bool:
    """It stands in a local function that nothing names."""
    names = (found[1] for key, _ in fact.guards if (found := re.fullmatch(f"set {LOCAL}(\\w+) = func", key)))
    is_decorated = (
        any(each.kind is Kind.DECORATOR and each.line > unit.line for each in unit.facts) if fact.guards else False
    )
    return not is_decorated and any(len(re.findall(rf"\b{name}\b", unit.source)) == 1 for name in names)
