"""Adds items to the lists of `carries.yaml`, and removes some. Every other byte stays as it is."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from textwrap import indent
from typing import Any, Literal

import yaml
from yaml.reader import Reader

from carrycheck import config
from carrycheck.config import writing
from carrycheck.errors import CarrycheckError
from carrycheck.languages.data import yaml as reading

Section = Literal["waivers", "carries"]

_BREAK = re.compile(r"\r\n|\r|\n")
_DASH = re.compile(r"(?<![^\r\n])( *)-(?=\s)")
_ABOVE = re.compile(r"(?<=\n)(?:\r?\n)? *#.*\n\Z")
_COMMA = re.compile(r"(?:\s|#[^\r\n]*)*?(,[ \t]*)")


@dataclass
class _Span:
    """Where a value is written. A mapping's `children` are its keys and values in turn."""

    start: int
    end: int
    column: int
    text: str | None = None  # Of a scalar.
    is_flow: bool = False
    children: list[_Span] = field(default_factory=list)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """One edit at a time. The lock is on the folder, since the file is replaced and may not exist. Raises `OSError`."""
    import fcntl

    folder = os.open(file.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS cannot lock a folder.
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


class Document:
    """Raises `CarrycheckError` for a file that is not valid, and for an edit that would change anything else."""

    def __init__(self, path: str, data: bytes) -> None:
        self.config = config.parse(path, data)
        self._encoding = Reader(data).encoding or "utf-8"
        self._text = data.decode(self._encoding)  # With its byte order mark.
        self._break = found[0] if (found := _BREAK.search(self._text)) else "\n"

    @property
    def data(self) -> bytes:
        return self._text.encode(self._encoding)

    def comments(self, section: Section) -> list[str]:
        """The one on the line above each item, or ""."""
        dashes = map(self._dash, self._items(section) if getattr(self.config, section) else ())
        above = (dash and _ABOVE.search(self._text, 0, dash.start()) for dash in dashes)
        return [found[0].strip() if found else "" for found in above]

    def annotated(self, section: Section) -> set[int]:
        """The items with a comment, an anchor or an alias in them, none of which their values show."""
        items = self._items(section) if getattr(self.config, section) else []
        outside = list(self._text)
        for token in yaml.scan(self._text.replace("\t", " "), yaml.BaseLoader):
            if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
                start, end = token.start_mark.index, token.end_mark.index
                outside[start:end] = re.sub(r"[#&*]", " ", self._text[start:end])
        text = "".join(outside) + "\n"
        lines = (text[text.rfind("\n", 0, each.start) + 1 : text.find("\n", each.end)] for each in items)
        return {index for index, written in enumerate(lines) if re.search(r"[#&*]", written)}

    def append(self, section: Section, items: Sequence[dict[str, Any]], comments: Sequence[str] = ()) -> None:
        if not items:
            return
        text, (root, key, value) = self._text, self._find(section)
        pairs = zip_longest(items, comments)
        lines = "".join(f"\n# {comment}\n" * bool(comment) + writing.block([item]) for item, comment in pairs)
        flow = json.dumps(items, ensure_ascii=False, default=str)  # A file of JSON stays one.
        flow = (flow if flow.isprintable() else writing.one_line(list(items)))[1:-1]
        if value and value.children and value.is_flow:
            end = value.children[-1].end
            text = f"{text[:end]}, {flow}{text[end:]}"
        elif value and value.children:
            dash = self._dash(value.children[-1])
            text = self._after_line(text, value.end, indent(lines, dash[1] if dash else ""))
        elif root and root.is_flow and value:
            text = f"{text[: value.start]} [{flow}]{text[value.end :]}"
        elif root and root.is_flow:
            end, comma = (root.children[-1].end, ", ") if root.children else (root.end - 1, "")
            text = f'{text[:end]}{comma}"{section}": [{flow}]{text[end:]}'
        elif key and value:
            bare = text[: value.start].rstrip(" ")
            text = self._after_line(bare + text[value.end :], len(bare), indent(lines, " " * (key.column + 2)))
        else:
            lines = f"{section}:\n" + indent(lines.lstrip("\n"), "  ")
            margin = " " * root.children[0].column if root else ""
            text = self._after_line(text, root.end if root else len(text), indent(lines, margin))
        self._settle(
            text,
            section,
            [*self._plain().get(section, []), *_plain(writing.block({section: list(items)}).encode())[section]],
        )

    def remove(self, section: Section, indices: Collection[int], *, with_comment: bool = False) -> None:
        if not indices:
            return
        text, value, items = self._text, self._find(section)[2], self._items(section)
        cuts = []
        for index in indices:
            item = items[index]
            if value and value.is_flow:
                comma = _COMMA.match(text, item.end)
                cuts += [(item.start, item.end), *([comma.span(1)] if comma else [])]
            elif dash := self._dash(item):
                above = _ABOVE.search(text, 0, dash.start()) if with_comment else None
                end = _BREAK.search(text, item.end)
                cuts.append(((above or dash).start(), end.end() if end else len(text)))
        left = [each for index, each in enumerate(items) if index not in indices]
        if value and value.is_flow and left and left[-1] is not items[-1]:
            cuts += [comma.span(1)] if (comma := _COMMA.match(text, left[-1].end)) else []
        for start, stop in sorted(cuts, reverse=True):
            text = text[:start] + text[stop:]
        self._settle(text, section, [x for index, x in enumerate(self._plain()[section]) if index not in indices])

    def _settle(self, text: str, section: Section, items: list[Any]) -> None:
        """Takes the new text, if it reads as the old one with these items."""
        expected = {key: value for key, value in (self._plain() | {section: items}).items() if value != []}
        try:
            data = text.encode(self._encoding)
            edited = config.parse(self.config.path, data)
        except (CarrycheckError, UnicodeError) as error:
            raise self._refusal(section) from error
        if _plain(data) != expected:
            raise self._refusal(section)
        self._text, self.config = text, edited

    def _refusal(self, section: Section) -> CarrycheckError:
        return CarrycheckError(
            f"{self.config.path}: `{section}` cannot be edited without changing something else, as when it shares "
            "an anchor with another part of the file. Nothing was written. Spell that list out, or edit it by hand."
        )

    def _plain(self) -> dict[str, Any]:
        return _plain(self.data)

    def _after_line(self, text: str, position: int, lines: str) -> str:
        found = _BREAK.search(text, position)
        head, tail = (text[: found.end()], text[found.end() :]) if found else (text, "")
        is_open = head.lstrip("\ufeff") and not head.endswith(("\n", "\r"))
        return head + self._break * bool(is_open) + lines.replace("\n", self._break) + tail

    def _dash(self, item: _Span) -> re.Match[str] | None:
        return next(reversed(list(_DASH.finditer(self._text, 0, item.start + 1))), None)

    def _items(self, section: Section) -> list[_Span]:
        value = self._find(section)[2]
        if not value or len(value.children) != len(getattr(self.config, section)):
            raise self._refusal(section)
        return value.children

    def _find(self, section: Section) -> tuple[_Span | None, _Span | None, _Span | None]:
        """The whole mapping, the section's key and its value."""
        # The parser in Python counts characters as a string does, and takes no tab between tokens.
        events = iter(yaml.parse(self._text.replace("\t", " "), yaml.BaseLoader))
        roots = [self._span(next(events), events) for each in events if isinstance(each, yaml.DocumentStartEvent)]
        root = next((each for each in roots if each.text is None), None)
        pairs = zip(root.children[::2], root.children[1::2], strict=True) if root else ()
        key, value = next(((key, value) for key, value in pairs if key.text == section), (None, None))
        return root, key, value

    def _span(self, event: Any, events: Iterator[Any]) -> _Span:
        span = _Span(event.start_mark.index, event.end_mark.index, event.start_mark.column)
        if not isinstance(event, yaml.CollectionStartEvent):
            span.text = getattr(event, "value", "")
            if getattr(event, "style", None) in ("|", ">"):  # It ends past the blank lines that follow it.
                span.end = len(self._text[: span.end].rstrip())
            return span
        span.is_flow = bool(event.flow_style)
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            span.children.append(self._span(event, events))
        span.end = getattr(event.end_mark, "index", 0) if span.is_flow else span.children[-1].end
        return span


def _plain(data: bytes) -> dict[str, Any]:
    """Without empty sections. A last line break is no part of a text."""

    def trimmed(node: reading.Node) -> Any:
        if isinstance(node.value, dict):
            return {key: trimmed(value) for key, value in node.value.items()}
        return list(map(trimmed, node.value)) if isinstance(node.value, list) else node.text.strip()

    sections = (pair for root in reading.parse(data) for pair in root.mapping.items())
    return {key: trimmed(value) for key, value in sections if value.value not in (None, [])}
