"""Finds Go's functions and imports by a search of the text, which is a hundred times faster than parsing it."""

from __future__ import annotations

import re

# What follows `func`: the receiver's type, if there is one, and the name. Bytes past ASCII are parts of letters.
_NAME = r"[\w\x80-\xff]+"
_HEAD = rf"(?:\s*\(\s*(?:{_NAME}\s+|{_NAME}\s*(?=\*))?[(*\s]*({_NAME})[^)]*\)+\s*|\s+)(?!func\b)({_NAME})\s*[(\[]"
# It looks ahead, so that a comment which ends in "func" cannot swallow the declaration below it.
_ANYWHERE = re.compile(f"func(?={_HEAD})".encode())
_AT_MARGIN = re.compile(f"\nfunc{_HEAD}".encode())
_AT_START = re.compile(rf"\s*func{_HEAD}")
_TEST = re.compile(rb"\nfunc ((?:Test|Fuzz|Example)(?![a-z])\w*) ?\((?!\w+ \*testing\.M\))")
_FIRST_DECLARATION = re.compile(rb"\n(?:func|type|var|const)\b")
_IMPORT = re.compile(rb'[\n;][ \t]*+(?:import\b[ \t(]*)?(?:([\w.]+)[ \t]+)?"([^"\n]+)"')


def possible_names(data: bytes) -> frozenset[str]:
    """Of every function and method, however it is laid out, and of some that only a comment or a string holds."""
    return frozenset(name.decode(errors="replace") for _, name in _ANYWHERE.findall(data))


def declared(data: bytes) -> list[tuple[str, str]]:
    """The receiver's type, or "", and the name of each that starts its line, as gofmt leaves it."""
    return [(kind.decode(errors="replace"), name.decode(errors="replace")) for kind, name in _AT_MARGIN.findall(data)]


def declared_first(text: str) -> tuple[str, str] | None:
    """The same for the function that the text begins with."""
    found = _AT_START.match(text)
    return (found[1] or "", found[2]) if found else None


def tests(data: bytes) -> list[str]:
    """Those that are named and declared as `go test` wants them."""
    return [name.decode() for name in _TEST.findall(data)]


def imports(data: bytes) -> list[tuple[str, str]]:
    """The alias, or "", and the path of each. They come first, so the rest is not searched."""
    end = _FIRST_DECLARATION.search(data)
    found = _IMPORT.findall(data, 0, end.start() if end else len(data))
    return [(alias.decode(), path.decode(errors="replace")) for alias, path in found]


def without_names(data: bytes) -> bytes:
    """The source without the names in its functions' declarations, so that what is left of them is a use."""
    return _AT_MARGIN.sub(b"\nfunc(", data)
