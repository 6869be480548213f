"""The text of a tree's Go files, and searches through it that need no parse."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Protocol, TypeVar

from carrycheck.conventions.paths import by_folder
from carrycheck.conventions.roles import is_go_test, is_vendored
from carrycheck.errors import Unreadable
from carrycheck.languages.go import functions

T = TypeVar("T")

# Each search for a name goes over every file, so up to this much source is kept rather than read again.
_KEPT_BYTES = 256 * 1024 * 1024
# An index of all functions costs about as much as this many searches for one word.
_SEARCHES_BEFORE_INDEX = 20


class Files(Protocol):
    """A tree of files. Reading raises `Unreadable`."""

    def files(self, *suffixes: str) -> Iterator[str]: ...

    def oid(self, path: str) -> str | None:
        """Equal for equal content. None where that is not known."""

    def read(self, path: str) -> bytes: ...

    def parsed(self, path: str, parser: Callable[[bytes], T]) -> T: ...


def may_set(source: bytes, variable: str) -> bool:
    """Whether a file may assign to a package's variable, or to a part of it, or take its address."""
    word = re.escape(variable.encode(errors="replace"))
    assigns = word + rb"(?<!var " + word + rb")(?<!\w" + word + rb")\b[^\n=]{0,200}(?<![:!<>])=(?!=)"
    return bool(re.search(assigns, source) or re.search(rb"&(?:\w+\.)?" + word + rb"\b", source))


class Sources:
    """What cannot be read counts as empty, and is collected in `unreadable`.

    `like` is a related tree. The files that both hold alike are read and searched there, once for both.
    """

    def __init__(self, tree: Files, *, vendor: bool = False, like: Sources | None = None) -> None:
        self.tree = tree
        self.unreadable: dict[str, Unreadable] = {}
        self._vendor = vendor
        self._like = like
        self._kept: dict[str, bytes] = {}
        self._room = _KEPT_BYTES
        self._found: dict[tuple[bytes, bool], list[str]] = {}
        self._declaring: dict[str, list[str]] = {}
        self._functions: dict[str, frozenset[str]] = {}

    @cached_property
    def paths(self) -> list[str]:
        """Every Go file, compiled or not."""
        return sorted(path for path in self.tree.files(".go") if self._vendor or not is_vendored(path))

    @cached_property
    def packages(self) -> dict[str, list[str]]:
        return by_folder(self.paths)

    @cached_property
    def shared(self) -> frozenset[str]:
        """The files that `like` has too, with the same content."""
        if self._like is None:
            return frozenset()
        mine, theirs = self.tree.oid, self._like.tree.oid
        return frozenset(path for path in self._like.paths if (oid := mine(path)) and oid == theirs(path))

    def read(self, path: str) -> bytes:
        if path in self._kept:
            return self._kept[path]
        if self._like and path in self.shared and (data := self._like.read(path)):
            return data
        if path in self.unreadable:
            return b""
        try:
            data = self.tree.read(path)
        except Unreadable as error:
            self.unreadable[path] = error
            return b""
        if len(data) <= self._room:
            self._kept[path], self._room = data, self._room - len(data)
        return data

    def containing(self, text: str, *, tests: bool = True) -> list[str]:
        word = text.encode(errors="replace")
        if (word, tests) not in self._found:
            own = (path for path in self._own if (tests or not is_go_test(path)) and word in self.read(path))
            self._found[word, tests] = self._joined(own, self._like.containing(text, tests=tests) if self._like else ())
        return self._found[word, tests]

    def declaring_function(self, name: str) -> list[str]:
        """The files that may declare a function or method of this name."""
        if name not in self._declaring:
            if len(self._declaring) < _SEARCHES_BEFORE_INDEX:
                holders = (path for path in self.containing(name) if path not in self.shared)
                own = [path for path in holders if name in self.functions_in(path)]
            else:
                own = self._index.get(name, [])
            self._declaring[name] = self._joined(own, self._like.declaring_function(name) if self._like else ())
        return self._declaring[name]

    def functions_in(self, path: str) -> frozenset[str]:
        """The names of the functions and methods that a file may declare."""
        if path not in self._functions:
            self._functions[path] = functions.possible_names(self.read(path))
        return self._functions[path]

    def function_names(self) -> set[str]:
        """For hints: it may hold some of the related tree's too."""
        return set(self._index) | (self._like.function_names() if self._like else set())

    @cached_property
    def _own(self) -> list[str]:
        return [path for path in self.paths if path not in self.shared]

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._own:
            for name in self.functions_in(path):
                found[name].append(path)
        return dict(found)

    def _joined(self, own: Iterable[str], related: Iterable[str]) -> list[str]:
        return sorted([*own, *self.shared.intersection(related)])
