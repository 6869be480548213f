"""Follows an import or a call of Python or TypeScript to its declaration, in any of the four trees."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache
from inspect import Signature
from pathlib import PurePosixPath
from posixpath import splitext
from typing import NamedTuple, TypeVar

from carrycheck.conventions.paths import PACKAGE, ancestors, last_word, module_of
from carrycheck.errors import Unreadable
from carrycheck.git.ignoring import is_ignored
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.links import Attributes, Link, Links
from carrycheck.languages.registry import language_of
from carrycheck.matching.trees import Trees

T = TypeVar("T")

_OTHER_FORMS = (".pyi", ".pyx", ".d.ts", ".vue", ".svelte", ".json")
GONE = "it is gone"
_MOST_BASES = 50
_MOST_HOPS = 8  # Through modules that pass a name on, and from a class to its bases.


class Target(NamedTuple):
    path: str
    name: str  # Empty for the module itself.
    signature: Signature | None = None
    fault: str = ""  # Why the link fails there.


class Resolver:
    def __init__(self, trees: Trees) -> None:
        self._trees, self._words = trees, lru_cache(maxsize=64)(self._read_words)
        self._imported = cache(lambda path: language_of(path).imported(trees.text(trees.head, path)))

    def target(self, tree: Snapshot, path: str, link: Link) -> Target | None:
        """None where that is not known, as for a library's name."""
        arguments = link.arguments
        for _ in range(_MOST_HOPS):
            name = link.name
            if link.source:
                if not (homes := language_of(path).homes(link.source, path, tree.entries)):
                    return None
                path, name = homes[0][0], ".".join(filter(None, (homes[0][1], name)))
                if tree is self._trees.head and path in self._trees.conflicts:
                    return None
                if (first := name.partition(".")[0]) and first not in self._words(tree, path):
                    return None if self._may_give(tree, path, first) else Target(path, name, fault=GONE)
            if not (arguments and name):
                return Target(path, name)
            links = self.links(tree, path)
            if not (link := links.link(name)).source:
                signature = links.signatures.get(link.name)
                fault = arguments.misfit(signature) if signature else ""
                return Target(path, link.name, signature, fault) if link.name in links.signatures else None
        return None

    def fault(self, tree: Snapshot, path: str, link: Link, held: Target) -> str:
        now = self.target(tree, path, link)
        return now.fault if now else self.absence(tree, path, link, held)

    def absence(self, tree: Snapshot, path: str, link: Link, held: Target) -> str:
        """A link that leads nowhere may lead to a library, so what it once led to must be gone."""
        is_there = held.path in tree or self._may_be_there(tree, held.path)
        return "" if is_there or language_of(path).homes(link.source, path, tree.entries) else GONE

    def _may_give(self, tree: Snapshot, module: str, name: str) -> bool:
        """A name that it does not spell."""
        inner = f"{module_of(module)}/{name}{splitext(module)[1]}"
        return bool(PACKAGE.search(module) and self._may_be_there(tree, inner)) or self.links(tree, module).is_open

    def _may_be_there(self, tree: Snapshot, module: str) -> bool:
        """Though its file is not: in a submodule, from the build, or in another language."""
        is_built = is_ignored(tree, module) and not is_ignored(self._trees.old, module)
        if is_built or any(folder in tree for folder in ancestors(module)):
            return True
        language, name = language_of(module), module_of(module)
        is_folder = language.imports_folders and name in tree.folders
        return is_folder or any(f"{name}{ending}" in tree for ending in _OTHER_FORMS)

    def may_import(self, user: str, module: str, name: str = "") -> bool:
        """By its text in the head, it imports the module, or a package that passes the name on."""
        head, words = self._trees.head, self._imported(user)
        if user == module or last_word(module) in words or ("" in words and PACKAGE.search(module)):
            return True
        above = (str(folder) for folder in PurePosixPath(module).parents if folder.name in words or "" in words)
        packages = (path for folder in above for path in self._trees.folder(head, folder) if PACKAGE.search(path))
        return any(not name or name in self._words(head, path) for path in packages)

    def is_foreign(self, path: str, name: str) -> bool:
        """The head's file imports it from another repository."""
        head = self._trees.head
        source = self.links(head, path).sources.get(name)
        return bool(source and not language_of(path).homes(source, path, head.entries))

    def lineage(self, tree: Snapshot, path: str, name: str) -> list[tuple[str, str]]:
        """A class and all its bases, each with its file. That is empty for one that cannot be followed."""
        found, asked = [], [(path, name)]
        for path, name in asked:
            first, _, rest = name.partition(".")
            if (bases := self.attributes(tree, path).bases.get(name)) is not None:
                found.append((path, name))
                more = [(path, each) for each in bases]
            else:
                source = self.links(tree, path).sources.get(first)
                target = self.target(tree, path, Link(source, rest)) if source else None
                more = [target[:2]] if target and not target.fault else []
                found += [("", name)] * (not more)
            asked += (each for each in more if each not in asked and len(asked) < _MOST_BASES)
        return found

    def links(self, tree: Snapshot, path: str) -> Links:
        return self._parsed(tree, path, language_of(path).links) or Links(is_open=path in tree)

    def attributes(self, tree: Snapshot, path: str) -> Attributes:
        return self._parsed(tree, path, language_of(path).attributes) or Attributes()

    def _parsed(self, tree: Snapshot, path: str, read: Callable[[bytes], T]) -> T | None:
        try:
            return tree.parsed(path, read) if path in tree else None
        except Unreadable as error:
            if path not in self._trees.conflicts:
                self._trees.skip(path, f"{error.reason}, so its imports and calls were not followed")
            return None

    def _read_words(self, tree: Snapshot, path: str) -> set[str]:
        return set(re.findall(r"[\w$]+", language_of(path).code_of(self._trees.text(tree, path))))
