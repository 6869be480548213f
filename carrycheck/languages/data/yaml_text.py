"""Work on YAML as text, where a syntax tree of a large generated file would cost too much."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml

Keys = tuple[str | int, ...]

PLACEHOLDER = "<templated>"

_MARKER = re.compile(r"\n---(?=\s|\Z)")
_DASH = re.compile(r"-(?=\s)")
_KEY = re.compile(r"""(["']?)(?P<name>.*?)\1 *+:(?=\s|\Z)""")
_CONTENT = re.compile(r"(?:\s+|#.*|---(?=\s))*")
# A comment or an action. Neither runs over the start of the next, or unclosed ones would each scan the rest.
_ACTION = re.compile(
    r"\{\{-?\s*/\*(?:(?!\{\{-?\s*/\*).){0,5000}?\*/\s*-?\}\}"
    r"""|\{\{(?>`[^`]{0,500}`|"(?:[^"\\\n]|\\.){0,500}+"|(?!\{\{)[^`]){0,2000}?\}\}""",
    re.DOTALL,
)
_ONLY_PLACEHOLDERS = re.compile(rf"^(?:[ \t]*{PLACEHOLDER})+[ \t]*$", re.MULTILINE)
_QUOTED_BRACES = re.compile(r"""\{\{ ?["`](\{\{|\}\})["`] ?\}\}""")


def documents(text: str) -> Iterator[tuple[int, str]]:
    """The first line and text of each document. No scalar may hold `---` at the start of a line, so this is exact."""
    start, line = 0, 1
    for marker in _MARKER.finditer(text):
        piece = text[start : marker.start() + 1]
        if not piece.startswith("%"):  # A directive belongs to the document after it.
            yield line, piece
            start, line = marker.start() + 1, line + piece.count("\n")
    yield line, text[start:]


def without_template(text: str) -> str:
    """A Go template as YAML, line for line: control lines are blank, and computed values are `PLACEHOLDER`."""
    text = _QUOTED_BRACES.sub(lambda match: "\0" + match[1][0], text)
    text = _ACTION.sub(lambda match: PLACEHOLDER + "\n" * match[0].count("\n"), text)
    return _ONLY_PLACEHOLDERS.sub("", text).replace("\0{", "{{").replace("\0}", "}}")


class _Span(NamedTuple):
    at: int  # Where the key or the dash is.
    start: int  # Where its value begins.
    indent: int  # The column of the key or the dash.


def _lines_up_to(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n {{0,{indent}}}+(?=[^\s#])")


class Locator:
    """Finds the line of a key in one document by indentation, and parses it only where it is in flow style."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans: dict[Keys, _Span | None] = {}

    def line(self, keys: Keys) -> int:
        """The line of the key, or of the nearest one above it that exists."""
        span = _Span(0, 0, -1)
        for depth in range(1, len(keys) + 1):
            if keys[:depth] not in self._spans:
                first = self._content(span.start)
                if self._text.startswith(("{", "[", "&", "*", "!", "%"), first):
                    return self._parsed_line(keys)
                self._spans[keys[:depth]] = self._child(span, first, keys[depth - 1])
            child = self._spans[keys[:depth]]
            if child is None:
                break
            span = child
        return self._text.count("\n", 0, self._content(span.at)) + 1

    def _content(self, start: int) -> int:
        match = _CONTENT.match(self._text, start)
        return match.end() if match else start

    def _child(self, parent: _Span, first: int, key: str | int) -> _Span | None:
        """`first` is where the parent's value begins."""
        text = self._text
        indent = first - text.rfind("\n", 0, first) - 1
        is_list = _DASH.match(text, first) is not None
        # A list may stand as deep as its key.
        is_below = indent > parent.indent or (is_list and indent == parent.indent and not _DASH.match(text, parent.at))
        if not is_below or is_list != isinstance(key, int):
            return None
        starts = chain([first], (match.end() for match in _lines_up_to(indent).finditer(text, first)))
        for number, at in enumerate(starts):
            dash = _DASH.match(text, at)
            if at - text.rfind("\n", 0, at) - 1 < indent or (is_list and not dash):
                break
            if dash and number == key:
                return _Span(at, dash.end(), indent)
            if (named := _KEY.match(text, at)) and named["name"] == key:
                return _Span(at, named.end(), indent)
        return None

    @cached_property
    def _root(self) -> yaml.Node:
        try:
            return yaml.parse(self._text.encode("utf-8", "replace"))[0]
        except ParseError:  # JSON that YAML refuses. Its first line must do.
            return yaml.Node(None, 1)

    def _parsed_line(self, keys: Keys) -> int:
        nodes = (self._root.get(*keys[:depth]) for depth in range(len(keys), 0, -1))
        return next((node for node in nodes if node), self._root).line
