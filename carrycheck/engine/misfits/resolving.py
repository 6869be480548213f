"""Follows an import or a call of Python or TypeScript to its declaration, in any of the four trees."""

from __future__ import annotations

import re
from functools import lru_cache
from inspect import Signature
from posixpath import splitext
from typing import NamedTuple

from carrycheck.conventions.paths import PACKAGE, ancestors, module_of
from carrycheck.engine.word_index import WordIndex
from carrycheck.errors import Unreadable
from carrycheck.git.ignoring import is_ignored
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.links import Link, Links
from carrycheck.languages.registry import language_of
from carrycheck.matching.trees import Trees

_OTHER_FORMS = (".pyi", ".pyx", ".d.ts", ".vue", ".svelte", ".json")
GONE = "it is gone"
_MOST_HOPS = 8  # Through modules that pass a name on, and from a class to its bases.


class Target(NamedTuple):
    path: str
    name: str  # Empty for the module itself.
    signature: Signature | None = None
    fault: str = ""  # Why the link fails there.


class Resolver:
    def __init__(self, trees: Trees, index: WordIndex) -> None:
        self._trees, self._index = trees, index
        self.words = lru_cache(maxsize=64)(self._words)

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
                if (first := name.partition(".")[0]) and first not in self.words(tree, path):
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
        """Why it fails. One that leads nowhere may lead to a library, so what it once led to must be gone."""
        if now := self.target(tree, path, link):
            return now.fault
        owner, _, method = held.name.rpartition(".")
        if owner and held.signature:
            gives = re.compile(rf"(?:def |\.(?={method} *[:=])|[\"']){method}\b")
            texts = (self._trees.text(tree, each) for each in self._index.files(tree, method))
            return "" if method.startswith("__") or any(map(gives.search, texts)) else GONE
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

    def links(self, tree: Snapshot, path: str) -> Links:
        try:
            return tree.parsed(path, language_of(path).links) if path in tree else Links()
        except Unreadable as error:
            if tree is self._trees.head:
                self._trees.skip(path, f"{error.reason}, so its imports and calls were not followed")
            return Links(is_open=True)

    def _words(self, tree: Snapshot, path: str) -> set[str]:
        return set(re.findall(r"[\w$]+", language_of(path).code_of(self._trees.text(tree, path))))
