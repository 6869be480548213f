"""The one reader of YAML and JSON: `parse` keeps lines and doubled keys, `load` gives plain data.

Values are typed as Kubernetes types them (`yes` is true). Keys stay as written, so a workflow's `on` is "on".
"""

from __future__ import annotations

import json
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from carrycheck import limits
from carrycheck.errors import ParseError
from carrycheck.files import with_plain_line_ends

_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in ((True, "true yes on"), (False, "false no off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,30}|0x[0-9a-fA-F]{1,30}|0o?[0-7]{1,30})")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]{1,2})?")
_PASTED = (
    (r"(?m)^ *\t", "indent with spaces, not tabs"),
    ("\u00a0", "a no-break space stands where a plain one should"),
    (r"(?m)^```", "remove the Markdown fence"),
)
_ENCODINGS = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}
_COLLECTIONS = (dict, list)
_TOO_DEEP = f"it nests deeper than {limits.YAML_DEPTH} levels"
# An escaped backslash, the two escapes that JSON spells an emoji with, or half of such a pair.
_SURROGATES = re.compile(r"\\(?:\\|u(?i:(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})|d[89a-f][0-9a-f]{2}))")


@dataclass(slots=True)
class Node:
    """A mapping, a sequence or a scalar. A value under a key has the key's `line`."""

    value: dict[str, Node] | list[Node] | str | int | float | bool | None
    line: int
    text: str = ""  # A scalar as written: "1.20" where the value is 1.2.
    text_line: int = 0  # Where that text begins: for a `|` block, the line after the key.
    end_line: int = 0
    doubled: tuple[tuple[str, Node], ...] = ()  # Earlier values of keys that the mapping holds twice.
    tag: str = ""  # Of a mapping or a sequence, such as GitLab's `!reference`.

    @property
    def mapping(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def sequence(self) -> list[Node]:
        return self.value if isinstance(self.value, list) else []

    def get(self, *path: str | int) -> Node | None:
        node: Node | None = self
        for step in path:
            if node is None:
                break
            if isinstance(step, str):
                node = node.mapping.get(step)
            else:
                node = node.sequence[step] if 0 <= step < len(node.sequence) else None
        return node

    def text_at(self, *path: str) -> str:
        """The scalar there as written, or ""."""
        return found.text if (found := self.get(*path)) else ""

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in document order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if isinstance(value := node.value, _COLLECTIONS):
                pending.extend(reversed(value.values() if isinstance(value, dict) else value))


def source(data: bytes) -> str:
    """The text, from UTF-8 or from UTF-16 with its mark, with `\\n` line ends. Raises `ParseError`."""
    try:
        text = data.decode(_ENCODINGS.get(data[:2], "utf-8"))
    except UnicodeDecodeError as error:
        raise ParseError("it is not Unicode; save it as UTF-8", data.count(b"\n", 0, error.start) + 1) from error
    return with_plain_line_ends(text.removeprefix("\ufeff"))


def parse(data: bytes) -> list[Node]:
    """Every document, with aliases and merge keys resolved. Raises `ParseError`."""
    import yaml

    text = source(data)
    text = _as_json(text) or text
    try:
        return _Composer(getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text).get_event).documents()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = _TOO_DEEP if "nesting depth" in str(error.problem) else f"not valid YAML: {error.problem}"
        hint = _likely_cause(text, mark.line) if mark and cause != _TOO_DEEP else ""
        raise ParseError(cause + hint, mark.line + 1 if mark else None) from error
    except yaml.reader.ReaderError as error:
        line = text.encode(errors="replace").count(b"\n", 0, error.position) + 1
        raise ParseError(f"not valid YAML: {error.reason}", line) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise ParseError(f"not valid YAML: {error}") from error


def _likely_cause(text: str, index: int) -> str:
    """What a paste leaves behind cannot be seen, and libyaml words it obscurely, often a line late."""
    near = "\n".join(text.split("\n")[max(0, index - 1) : index + 1])
    return next((f" ({cause})" for pattern, cause in _PASTED if re.search(pattern, near)), "")


def load(data: bytes) -> list[Any]:
    """The same documents as `parse`, as plain data. For large generated YAML, `yaml_blocks` is many times faster."""
    if (text := _as_json(source(data))) is not None:
        with suppress(ValueError, RecursionError):  # It may still be YAML, and `parse` words errors better.
            document = json.loads(text, parse_constant=str)
            if _is_shallow(document):
                return [document]
    return [document.plain() for document in parse(data)]


def _as_json(text: str) -> str | None:
    """None unless it looks like JSON. That may indent with tabs and escape surrogates, and YAML may do neither."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    return _SURROGATES.sub(_character, text.replace("\t", " "))


def _character(escape: re.Match[str]) -> str:
    if escape[1]:
        return bytes.fromhex(escape[1] + escape[2]).decode("utf-16-be")
    return escape[0] if escape[0] == "\\\\" else "\N{REPLACEMENT CHARACTER}"


def _is_shallow(document: Any) -> bool:
    level = [document]
    for _ in range(limits.YAML_DEPTH):
        level = [item for node in level for item in (node.values() if isinstance(node, dict) else node)]
        level = [item for item in level if isinstance(item, dict | list)]
    return not level


def _typed(text: str) -> str | int | float | bool | None:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "0123456789+-.":
        if _INTEGER.fullmatch(text):
            return int(text, 8 if re.match(r"[-+]?0[0-7]", text) else 0)
        if _FLOAT.fullmatch(text):
            return float(text)
    return text


class _Composer:
    """Builds nodes from libyaml's events, and stops at the limits before any work is spent past them."""

    def __init__(self, next_event: Callable[[], Any]) -> None:
        self._next = next_event
        self._anchors: dict[str, tuple[Node, int, int]] = {}  # The node, its size and its height.
        self._count = 0
        self._expanded = 0
        self._deepest = 0

    def documents(self) -> list[Node]:
        starts = (event for event in iter(self._next, None) if type(event).__name__ == "DocumentStartEvent")
        return [self._node(self._next(), 1) for _ in starts]

    def _node(self, event: Any, depth: int) -> Node:
        kind, line = type(event).__name__, event.start_mark.line + 1
        if kind == "AliasEvent":
            return self._alias(event.anchor, line, depth)
        before, outer, self._deepest = self._count, self._deepest, depth
        self._count += 1
        if kind == "ScalarEvent":
            text = event.value
            value = text if event.style or event.tag in ("!", "tag:yaml.org,2002:str") else _typed(text)
            block = event.style in ("|", ">")
            node = Node(value, line, text, line + block, max(line, event.end_mark.line + 1 - block))
        else:
            self._check_depth(depth, line)
            node = self._mapping(line, depth) if kind == "MappingStartEvent" else self._sequence(line, depth)
            node.tag = event.tag or ""
        if event.anchor:
            self._anchors[event.anchor] = (node, self._count - before, self._deepest - depth)
        if outer > self._deepest:
            self._deepest = outer
        return node

    def _sequence(self, line: int, depth: int) -> Node:
        items = []
        while type(event := self._next()).__name__ != "SequenceEndEvent":
            items.append(self._node(event, depth + 1))
        return Node(items, line, end_line=items[-1].end_line if items else line)

    def _mapping(self, line: int, depth: int) -> Node:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        doubled = []
        end_line = line
        while type(event := self._next()).__name__ != "MappingEndEvent":
            key, key_line = self._key(event, depth + 1)
            value = self._node(self._next(), depth + 1)
            value.line, end_line = key_line, max(key_line, value.end_line)
            if key == "<<" and isinstance(value.value, _COLLECTIONS):
                for source in reversed(value.sequence or [value]):
                    merged.update(source.mapping)
                continue
            if key in own:
                doubled.append((key, own[key]))
            own[key] = value
        return Node(merged | own if merged else own, line, "", 0, end_line, tuple(doubled))

    def _key(self, event: Any, depth: int) -> tuple[str, int]:
        """Its text and line. Half of all events are keys, and those need no node."""
        if type(event).__name__ == "ScalarEvent" and not event.anchor:
            self._count += 1
            return event.value, event.start_mark.line + 1
        key = self._node(event, depth)
        if isinstance(key.value, _COLLECTIONS):
            raise ParseError("not valid YAML: a key must be plain text (is this a template?)", key.line)
        return key.text, key.line

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if name not in self._anchors:
            raise ParseError(f"not valid YAML: the alias *{name} has no finished anchor", line)
        node, size, height = self._anchors[name]
        self._count += size
        self._expanded += size
        if self._expanded > limits.YAML_ALIAS_NODES:
            raise ParseError(f"its aliases expand to more than {limits.YAML_ALIAS_NODES:,} values", line)
        self._check_depth(depth + height, line)
        self._deepest = max(self._deepest, depth + height)
        return Node(node.value, line, node.text, node.text_line, line, tag=node.tag)

    @staticmethod
    def _check_depth(depth: int, line: int) -> None:
        if depth > limits.YAML_DEPTH:
            raise ParseError(_TOO_DEEP, line)
