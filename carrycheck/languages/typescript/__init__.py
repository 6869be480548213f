"""TypeScript, TSX and JavaScript, as the engine sees them. They are one language, since files move between them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from carrycheck.languages.language import Outline
from carrycheck.languages.links import Link, Links
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.text.dialects import DIALECTS
from carrycheck.model.facts import NAME

if TYPE_CHECKING:
    from carrycheck.languages.scripted.names import Names

_LAYOUT = re.compile(r"\n\s+")
_ALIAS_OR_ENDING = re.compile(r"^[@~#]/?|\.[cm]?[jt]sx?$")
_TITLE = rb"""[.\w]*\(\s*("[^"\n]*"|'[^'\n]*')"""
_EXPORT = re.compile(r"\nexport (?!default)(?:[a-z*]+ )*(\{[^{}]*+|[\w$]+)")
_PASSES_ON = re.compile(rb"export \* from|export =|\bexports\b")
_TYPES = b"class interface type enum namespace"
_VARIABLE = rb"\n(?:export )?(?:const|let|var) +([\w$]+)"
_MEMBER = rb"\n[ \t]{1,4}(?:[a-z]+ ){0,3}([#\w$]+) ?[(<=]"


def _words(words: bytes, rest: bytes) -> list[bytes]:
    return [rb"%s(?<!\w%s)%s" % (word, word, rest) for word in words.split()]


class _TypeScript(Scripted):
    name = "typescript"
    fallback = DIALECTS["braces"]
    endings = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
    anonymous = ("", "default", "logger", "log")
    # Globals that projects also import, until their runtime or compiler gives them.
    builtins = frozenset(
        {"window", "document", "event", "location", "name", "history", "process", "module", "self", "fetch", "crypto"}
        | {"Buffer", "URL", "URLSearchParams", "Blob", "File", "FormData", "performance", "setTimeout", "React"}
    )

    function_names = re.compile(
        b"|".join([*_words(b"function", rb"[ *]+([\w$]+)"), *_words(b"it test", _TITLE), _VARIABLE, _MEMBER])
    )
    value_names = re.compile(b"|".join([*_words(_TYPES, rb" +([\w$]+)"), *_words(b"describe", _TITLE), _VARIABLE]))
    import_form = re.compile(
        rb"""(?:(?P<members>\{[^{}]*\})\s*from|\b(?:from|import|require|mock))[ (]+["'](?P<module>[^"'\n]+)["']"""
    )
    not_code = re.compile(
        r"""(?<![:\\])//[^\n]*|/\*.*?(?:\*/|\Z)|(?P<template>`(?:[^\\`]++|\\.)*+`)"""
        r"""|(?P<string>"(?:[^\\"\n]++|\\.)*+"|(?<!\w)'(?:[^\\'\n]++|\\.)*+')""",
        re.DOTALL,
    )

    def read(self, data: bytes) -> Outline:
        from carrycheck.languages.typescript import declarations

        return declarations.outline(data, self)

    def names(self, data: bytes) -> Names:
        from carrycheck.languages.typescript import names

        return names.of(data)

    def links(self, data: bytes) -> Links:
        """Any function takes any arguments. A module's name without a slash may be a package's."""
        from carrycheck.languages.typescript import syntax

        statements = syntax.parse(data)[0].named_children
        found = [each for statement in statements for each in syntax.imports(statement) if "/" in each.module]
        uses = [(Link(x.module if x.member == "default" else x.source), x.node.start_point[0] + 1) for x in found]
        uses += self.qualified(data, {each.name: each.module for each in found if each.node.type == "namespace_import"})
        return Links(uses, is_open=bool(_PASSES_ON.search(data)))

    def withdrawn(self, path: str, before: str, after: str) -> set[tuple[str, str]]:
        was, now = ({*NAME.findall(" ".join(_EXPORT.findall("\n" + each)))} for each in (before, after))
        return {(name, name) for name in was - now}

    def homes(self, source: str, importer: str, paths: Collection[str]) -> list[tuple[str, str]]:
        """Behind an alias such as `@/` may be any folder above the importer."""
        folders = importer.split("/")[:-1]
        roots = ["/".join(folders[:end]) for end in range(len(folders), -1, -1)][: 1 if source[:1] == "." else None]
        return [
            (path, member)
            for module, member in (source.rpartition(".")[::2], (source, ""))
            if "/" not in member and module
            for root in roots
            for stem in [posixpath.normpath(posixpath.join(root, _ALIAS_OR_ENDING.sub("", module)))]
            for path in (f"{stem}{index}{ending}" for index in ("", "/index") for ending in self.endings)
            if path in paths
        ]

    def without_layout(self, source: str) -> str:
        return _LAYOUT.sub("\n", source)

    def is_test(self, name: str) -> bool:
        return name.endswith('"')


TYPESCRIPT = _TypeScript()
