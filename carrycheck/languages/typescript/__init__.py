"""TypeScript, TSX and JavaScript, as the engine sees them. They are one language, since files move between them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection

from carrycheck.languages.language import Outline
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.text.dialects import DIALECTS
from carrycheck.model.facts import Fact

_LAYOUT = re.compile(r"\n\s+")
_ALIAS_OR_ENDING = re.compile(r"^[@~#]/?|\.[cm]?[jt]sx?$")
_TITLE = rb"""[.\w]*\(\s*("[^"\n]*"|'[^'\n]*')"""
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

    function_names = re.compile(
        b"|".join([*_words(b"function", rb"[ *]+([\w$]+)"), *_words(b"it test", _TITLE), _VARIABLE, _MEMBER])
    )
    value_names = re.compile(b"|".join([*_words(_TYPES, rb" +([\w$]+)"), *_words(b"describe", _TITLE), _VARIABLE]))
    not_code = re.compile(
        r"""(?<![:\\])//[^\n]*|/\*.*?(?:\*/|\Z)|(?P<template>`(?:[^\\`]++|\\.)*+`)"""
        r"""|(?P<string>"(?:[^\\"\n]++|\\.)*+"|(?<!\w)'(?:[^\\'\n]++|\\.)*+')""",
        re.DOTALL,
    )

    def read(self, data: bytes) -> Outline:
        from carrycheck.languages.typescript import declarations

        return declarations.outline(data, self)

    def needs_import(self, path: str, data: bytes, imported: Fact) -> bool:
        from carrycheck.languages.typescript import names

        name, found = imported.slot.removeprefix("import "), names.of(data)
        return found.is_unbound(name) and name in found.used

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
