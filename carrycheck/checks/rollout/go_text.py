"""Reads single calls, literals and constants out of Go source. Parsing each changed file would cost ten times more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import prod
from posixpath import basename, dirname

from carrycheck.conventions import roles
from carrycheck.conventions.paths import ancestors, by_folder, joined
from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.go.functions import imports

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|`[^`]*+`|'(?:[^'\\\n]|\\.)*+')"""
_TOKEN = re.compile(rf"{_STRING}|//.*|/\*(?s:.*?)\*/|[(){{}}\[\],]|[^\"`'/(){{}}\[\],]+|.")
_OPEN_COMMENT = re.compile(rf"(?:{_STRING}|[^\"`'])*?//")
_VALUE = rf"((?:{_STRING}|[^\n\"`'/{{]|/(?!/))++)"
_CONSTANT = re.compile(rf"\n(?:\t?const |var |\t)(\w+)(?: +[\w.]+)? += {_VALUE}(?=\n|//|\Z)")
_NAME = re.compile(rf"{_STRING}|(?<![\w.])([A-Za-z_]\w*(?:\.\w+)*)(?![\w(])")
_SECONDS = {
    "Nanosecond": "1e-9",
    "Microsecond": "1e-6",
    "Millisecond": "1e-3",
    "Second": "1",
    "Minute": "60",
    "Hour": "3600",
}
_UNITS = {"ms": "Millisecond", "s": "Second", "m": "Minute", "h": "Hour"}
_CONSTRUCTOR = re.compile(r"\nfunc (?:\([^)]*\) )?(?:[nN]ew|\w*[dD]efault)\w*\(.*\n((?:[^}\n].*\n|\n)*+)")
_FIELD = re.compile(rf"(?m)^\t+(?:[\w.]+\.)?(\w+)(?:: +| = ){_VALUE}(?=$|//)")
_BUILT_IN = re.compile(r"true|false|nil|string|u?int\d*|float\d+|time\.\w+")
_DEEPEST = 4  # Constants that name constants.


def items(source: str, start: int) -> list[tuple[int, str]]:
    """The position and text of each argument or element after the bracket before `start`, without comments."""
    found, depth, text, at = [], 0, "", start
    for token in _TOKEN.finditer(source, start):
        word = token[0]
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if depth < 0 or (word == "," and not depth):
            found += [(at, text.strip())] if text else []
            text = ""
            if depth < 0:
                break
        elif not word.startswith(("//", "/*")) and (text or word.strip()):
            at = at if text else token.end() - len(word.lstrip())
            text += word
    return found


def in_code(pattern: re.Pattern[str], source: str) -> Iterator[re.Match[str]]:
    """The matches that are not commented out."""
    for match in pattern.finditer(source):
        start = match.start()
        before = source[source.rfind("\n", 0, start) + 1 : start]
        opened = source.rfind("/*", 0, start)
        in_block = (
            opened > source.rfind("*/", 0, start) and not source[source.rfind("\n", 0, opened) + 1 : opened].strip()
        )
        if not in_block and not ("//" in before and _OPEN_COMMENT.match(before)):
            yield match


def line_of(source: str, position: int) -> int:
    return source.count("\n", 0, position) + 1


def string(expression: str) -> str | None:
    """The text of a string literal, also under a conversion such as `Feature("A")`."""
    found = re.fullmatch(rf"(?:[\w.]+\()?({_STRING})\)?", expression)
    return found[1][1:-1] if found else None


def is_literal(expression: str) -> bool:
    return all(_BUILT_IN.fullmatch(name) for name in _NAME.findall(expression) if name)


def canonical(expression: str) -> str | Fraction:
    """Equal for two spellings of one value: `time.Minute`, `60 * time.Second` and `"1m"`; `nil` and `[]string{}`."""
    text = string(expression)
    plain = re.sub(r"\s|\b(?:time\.Duration|u?int\d*|float\d+)(?=\()|[()]", "", expression) if text is None else text
    if text is not None and (duration := re.fullmatch(r"(\d+)(ms|s|m|h)", text)):
        plain = f"{duration[1]}*{_SECONDS[_UNITS[duration[2]]]}"
    with suppress(ValueError, ZeroDivisionError):
        if not re.search(r"\de-?\d{3}", plain):
            return Fraction(prod(Fraction(_SECONDS.get(each.removeprefix("time."), each)) for each in plain.split("*")))
    return "nil" if text is None and (plain.endswith("{}") or expression.startswith("make(")) else plain


def is_zero(expression: str) -> bool:
    return canonical(expression) in ("", "nil", "false", 0)


def _initial_fields(data: bytes) -> dict[str, set[str]]:
    """What constructors and defaulting functions give each field."""
    found: dict[str, set[str]] = {}
    for body in _CONSTRUCTOR.findall(decode(data)):
        for name, value in _FIELD.findall(body):
            found.setdefault(name, set()).add(value.strip().removesuffix(","))
    return found


def _constants(data: bytes) -> dict[str, str]:
    """The declarations of a package, and not the assignments of a function."""
    outside = re.sub(r"\nfunc .*\{\n(?:[^}\n].*\n|\n)*+", "\n", decode(data))
    return {name: value.strip() for name, value in _CONSTANT.findall(outside)}


class Constants:
    """The values of names in one tree, as far as its own packages declare them."""

    def __init__(self, tree: Snapshot) -> None:
        self._tree = tree
        self._packages: dict[str, list[str]] = {}

    def resolved(self, path: str, expression: str, depth: int = 0) -> str:
        def value(match: re.Match[str]) -> str:
            found = match[1] and depth < _DEEPEST and not _BUILT_IN.fullmatch(match[1]) and self._find(path, match[1])
            return self.resolved(*found, depth + 1) if found else match[0]

        return _NAME.sub(value, expression)

    def initial(self, path: str, field: str) -> str | None:
        """The one value that constructors give a field: those of the file, or else of its package."""
        with suppress(Unreadable):
            for file in (path, *self._package(dirname(path))):
                holds = field.encode() in self._tree.read(file)
                if values := holds and self._tree.parsed(file, _initial_fields).get(field):
                    return None if len(values) > 1 else self.resolved(file, min(values))
        return None

    def imported_files(self, path: str) -> list[str]:
        """Of the tree's own packages."""
        with suppress(Unreadable):
            names = (name for _, name in self._tree.parsed(path, imports) if "." in name.partition("/")[0])
            return [file for name in names for file in self._located(path, name)]
        return []

    def _find(self, path: str, name: str) -> tuple[str, str] | None:
        package, _, name = name.rpartition(".")
        with suppress(Unreadable):  # The name then stays as it is written.
            for file in self._imported(path, package) if package else (path, *self._package(dirname(path))):
                if name.encode() in self._tree.read(file) and (value := self._tree.parsed(file, _constants).get(name)):
                    return file, value
        return None

    def _imported(self, path: str, package: str) -> list[str]:
        named = (name for alias, name in self._tree.parsed(path, imports) if (alias or basename(name)) == package)
        return self._located(path, next(named, ""))

    def _located(self, path: str, imported: str) -> list[str]:
        parts = imported.split("/")
        # A module lies somewhere above the file, and its path is the start of the import's.
        folders = (joined(root, "/".join(parts[cut:])) for cut in range(1, len(parts)) for root in ancestors(path))
        return next((self._package(folder) for folder in folders if folder in self._tree.folders), [])

    def _package(self, folder: str) -> list[str]:
        if not self._packages:
            own = (path for path in self._tree.files(".go") if not (roles.is_vendored(path) or roles.is_go_test(path)))
            self._packages = by_folder(own)
        return self._packages.get(folder, [])
