"""Python, as the engine sees it."""

from __future__ import annotations

import builtins
import posixpath
import re
import warnings
from collections.abc import Collection
from typing import TYPE_CHECKING

from carrycheck.errors import ParseError
from carrycheck.languages.language import Outline
from carrycheck.languages.links import Attributes, Links
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.text.dialects import DIALECTS
from carrycheck.model.facts import Fact, Kind

if TYPE_CHECKING:
    from carrycheck.languages.scripted.names import Names

_TEST = re.compile(r"(?:\w+\.)*(?:test|Test)\w*")
_PRIVATE = re.compile(r"_[^\W_]\w*")
_BLANK_LINES = re.compile(r"\n\s*\n")
_QUOTED = "|".join(
    rf"{quote}(?:[^\\{quote[0]}{stop}]++|\\.{lone})*+{quote}"
    for mark in "\"'"
    for quote, stop, lone in ((mark * 3, "", f"|{mark}(?!{mark * 2})"), (mark, r"\n", ""))
)


class _Python(Scripted):
    name = "python"
    fallback = DIALECTS["python"]
    endings = (".py", ".pyi")
    anonymous = ("", "__all__", "logger", "log")
    builtins = frozenset(dir(builtins))
    imports_folders = True
    is_lenient = True  # The grammar takes much that the compiler refuses, such as a wrong indent.

    function_names = re.compile(rb"def(?<!\wdef) +(\w+)")
    value_names = re.compile(rb"class(?<!\wclass) +(\w+)|\n(\w+) *[:=]")
    import_form = re.compile(
        rb"(?m)^[ \t]*(?:(from)|import) (?P<module>[\w.]+)(?(1) import (?P<members>\([^)]*\)|(?:\\\n|.)*))"
    )
    not_code = re.compile(rf"#[^\n]*|(?P<template>\b(?i:r?f|fr)(?:{_QUOTED}))|(?P<string>{_QUOTED})", re.DOTALL)

    def read(self, data: bytes) -> Outline:
        from carrycheck.languages.python import declarations

        return declarations.outline(data, self)

    def fault(self, data: bytes) -> ParseError | None:
        """Compiling runs nothing."""
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(data, "", "exec", dont_inherit=True)
        except SyntaxError as error:
            return ParseError(error.msg, error.lineno)
        except (ValueError, RecursionError, MemoryError):
            return ParseError("not valid Python")
        return None

    def has_place(self, fact: Fact) -> bool:
        return super().has_place(fact) or (fact.kind is Kind.FIELD and fact.key.startswith("base "))

    def is_exported(self, name: str) -> bool:
        return not _PRIVATE.fullmatch(name)

    def is_private(self, name: str) -> bool:
        return bool(_PRIVATE.fullmatch(name))

    def names(self, data: bytes) -> Names:
        from carrycheck.languages.python import names

        return names.of(data)

    def needs_import(self, path: str, data: bytes, imported: Fact) -> bool:
        """What a package's `__init__.py` imports, it offers to others."""
        if _is_package(path) and imported.name.startswith("."):
            return self.names(data).is_unbound(imported.slot.removeprefix("import "))
        return super().needs_import(path, data, imported)

    def links(self, data: bytes) -> Links:
        from carrycheck.languages.python import links

        found = links.of(data)
        found.uses += self.qualified(data, found.sources)
        return found

    def attributes(self, data: bytes) -> Attributes:
        from carrycheck.languages.python import attributes

        return attributes.of(data)

    def may_set(self, lines: str, from_outside: bool = False) -> set[str]:
        from carrycheck.languages.python import attributes

        return attributes.may_set(lines, from_outside)

    def withdrawn(self, path: str, before: str, after: str) -> set[tuple[str, str]]:
        from carrycheck.languages.python import offers

        return offers.withdrawn(before, after, is_package=_is_package(path))

    def changed_methods(self, before: str, after: str) -> set[tuple[str, str]]:
        from carrycheck.languages.python import offers

        return offers.changed_methods(before, after)

    def homes(self, source: str, importer: str, paths: Collection[str]) -> list[tuple[str, str]]:
        """An absolute import may start at a folder above the importer that is no package, or at a `src` beside one."""
        dots, steps = len(source) - len(source.lstrip(".")), source.lstrip(".").split(".")
        folders = importer.split("/")[:-1]
        above = [folders[:end] for end in range(len(folders), -1, -1)]
        outside = [each for each in above if not each or "/".join((*each, "__init__.py")) not in paths]
        roots = above[dots - 1 : dots] if dots else [*outside, *([*each, "src"] for each in outside)]
        return [
            (path, ".".join(steps[end:]))
            for end in range(len(steps), len(steps) - 2, -1)
            for stem in ("/".join((*root, *steps[:end])) for root in roots if end or dots)
            for path in (posixpath.join(stem, "__init__.py"), f"{stem}.py")  # A package hides a module.
            if path in paths
        ]

    def without_layout(self, source: str) -> str:
        return _BLANK_LINES.sub("\n", source)

    def is_test(self, name: str) -> bool:
        return bool(_TEST.fullmatch(name))


def _is_package(path: str) -> bool:
    return posixpath.basename(path) == "__init__.py"


PYTHON = _Python()
