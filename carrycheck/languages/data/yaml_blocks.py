"""Loads large generated YAML by its indentation, and parses a block only the first time that it is seen.

A CRD repeats a few embedded types many times, and two states of one differ in a few lines.
"""

from __future__ import annotations

import re
from collections.abc import Sized
from functools import cache
from itertools import accumulate, chain, pairwise
from operator import sub
from typing import Any, NamedTuple

from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml

# Below this, a document is parsed faster than it is taken apart.
_FROM_BYTES = 16 * 1024
# Schemas are cut after this key into runs of lines, most of which recur. Any other text is one run.
_CUT = b"properties:\n"
_ALWAYS_KEYED = 1000  # Lines.
_DEEPEST = 80  # Each level takes several of Python's frames.
_WIDEST_INDENT = 250  # An indent is kept in one byte, with room for a dash.
_NO_INDENT = 255  # That of blank lines and comments, which end no block.
_ALL_INDENTS = bytes(range(256))
_HASH = ord("#")
_BARE_KEY = re.compile(rb"([A-Za-z][\w.-]*):\n")
_LITERAL_KEY = re.compile(rb"([A-Za-z][\w.-]{0,200}): \|-\n")
_OPENS_COLLECTION = re.compile(rb"(?:- )?[A-Za-z$][\w.-]*:(?: |$)|- ")
_TAB_INDENT = re.compile(rb"(?m)^ *\t")
_ANCHOR = re.compile(rb"[\s\[{,]&\w")

Known = dict[tuple[bytes, bytes], Any]


class _Unusual(Exception):
    """Only the whole parser can read this document, or word its error."""


class _Run(NamedTuple):
    """Lines without their indents. Blank lines and comments stay whole."""

    texts: list[bytes]
    lengths: list[int]
    indents: bytes
    flat: bytes


def _run_of(source: bytes) -> _Run:
    lines = source.splitlines(keepends=True)
    texts = list(map(bytes.lstrip, lines))
    indents = list(map(sub, map(len, lines), map(len, texts)))
    if max(indents, default=0) > _WIDEST_INDENT:
        raise _Unusual
    if b"#" in source or not all(texts):
        for number in [n for n, text in enumerate(texts) if not text or text[0] == _HASH]:
            indents[number], texts[number] = _NO_INDENT, lines[number]
    return _Run(texts, list(map(len, texts)), bytes(indents), b"".join(texts))


class _Runs(dict[bytes, _Run]):
    def __missing__(self, before_cut: bytes) -> _Run:
        run = self[before_cut] = _run_of(before_cut + _CUT)
        return run

    def of(self, document: bytes) -> list[_Run]:
        *pieces, last = document.split(_CUT)
        return [*map(self.__getitem__, pieces), _run_of(last)]


class Loader:
    """Gives what `yaml.load` gives, except that equal blocks may be one object. Do not change the results."""

    def __init__(self, from_bytes: int = _FROM_BYTES) -> None:
        self._from_bytes = from_bytes
        self._known: Known = {}
        self._runs = _Runs()

    def load(self, document: bytes) -> list[Any]:
        """`document` is UTF-8 with `\\n` line ends. Raises `ParseError`."""
        if (
            len(document) >= self._from_bytes
            and document.lstrip()[:1] not in (b"{", b"[")
            and not _has_odd_blanks(document)
        ):
            try:
                return [_Blocks(self._runs.of(document), self._known).root()]
            except (_Unusual, ParseError):
                pass
        return yaml.load(document)


def _has_odd_blanks(document: bytes) -> bool:
    """Python strips these from the start of a line, and YAML does not."""
    return any(blank in document for blank in b"\r\v\f") or (b"\t" in document and bool(_TAB_INDENT.search(document)))


@cache
def _shift(by: int) -> bytes:
    return bytes(indent if indent == _NO_INDENT else max(indent - by, 0) for indent in range(256))


@cache
def _plain_lines(indent: int) -> re.Pattern[bytes]:
    """Printable ASCII at this depth or deeper, and empty lines."""
    return re.compile(rb"(?:\n(?: {%d} *+[!-~][ -~]*+)?+)++" % indent)


class _Blocks:
    def __init__(self, runs: list[_Run], known: Known) -> None:
        texts, lengths, indents, flat = zip(*runs, strict=True)
        self._known = known
        self._texts: list[bytes] = list(chain.from_iterable(texts))
        self._offsets: list[int] = list(accumulate(chain.from_iterable(lengths), initial=0))
        self._indents = bytearray().join(indents)
        self._flat = b"".join(flat)
        self._keyed_lines = len(self._texts)  # Of the innermost block around that is being remembered.

    def root(self) -> Any:
        start = self._first(0, len(self._texts))
        if start is not None and self._source(start, start + 1) == b"---\n":
            start = self._first(start + 1, len(self._texts))
        if start is None or not _OPENS_COLLECTION.match(self._texts[start]):
            raise _Unusual
        return self._collection(start, len(self._texts), 0)

    def _source(self, start: int, end: int) -> bytes:
        lines = zip(self._indents[start:end], self._texts[start:end], strict=True)
        return b"".join([text if indent == _NO_INDENT else b" " * indent + text for indent, text in lines])

    def _first(self, start: int, end: int) -> int | None:
        return next((number for number in range(start, end) if self._indents[number] != _NO_INDENT), None)

    def _key(self, start: int, end: int) -> tuple[bytes, bytes]:
        """Equal for the same block at any depth."""
        indents = self._indents[start:end].translate(_shift(self._indents[start]))
        return self._flat[self._offsets[start] : self._offsets[end]], bytes(indents)

    def _collection(self, start: int, end: int, depth: int) -> Any:
        if depth > _DEEPEST or self._indents[start:end].translate(None, _ALL_INDENTS[self._indents[start] :]):
            raise _Unusual
        outer, size = self._keyed_lines, end - start
        if size > max(_ALWAYS_KEYED, outer // 2):  # A key copies its block, and large ones nest a dozen deep.
            return self._members(start, end, depth)
        if (key := self._key(start, end)) not in self._known:
            self._keyed_lines = size
            self._known[key] = self._members(start, end, depth)
            self._keyed_lines = outer
        return self._known[key]

    def _members(self, start: int, end: int, depth: int) -> Any:
        is_list = self._texts[start].startswith(b"- ")
        starts, at, indent = [], start, self._indents[start]
        while at >= 0:
            if is_list or not self._texts[at].startswith(b"- "):  # A list may stand as deep as its key.
                starts.append(at)
            at = self._indents.find(indent, at + 1, end)
        spans = pairwise([*starts, end])
        if is_list:
            return [self._item(*span, depth + 1) for span in spans]
        return dict(self._entry(*span, depth + 1) for span in spans)

    def _entry(self, start: int, end: int, depth: int) -> tuple[str, Any]:
        key = _BARE_KEY.fullmatch(self._texts[start])
        first = self._first(start + 1, end) if key else None
        if key and first is not None and _OPENS_COLLECTION.match(self._texts[first]):
            return key[1].decode(), self._collection(first, end, depth)
        if literal := self._literal(start, end):
            return literal
        [(name, value)] = self._parsed(start, end, dict).items()
        return name, value

    def _literal(self, start: int, end: int) -> tuple[str, str] | None:
        """A `key: |-` block of plain lines, as descriptions are. Starting the real parser for each would cost more."""
        key = _LITERAL_KEY.fullmatch(self._texts[start])
        if not key or end == start + 1 or not self._indents[start] < (indent := self._indents[start + 1]) < _NO_INDENT:
            return None
        body, margin = b"\n" + self._source(start + 1, end), b"\n" + b" " * indent
        if not _plain_lines(indent).fullmatch(body):
            return None
        return key[1].decode(), body.replace(margin, b"\n").strip(b"\n").decode()

    def _item(self, start: int, end: int, depth: int) -> Any:
        text = self._texts[start]
        if not text.startswith(b"- ") or not _OPENS_COLLECTION.match(text, 2) or self._indents[start] > _WIDEST_INDENT:
            return self._parsed(start, end, list)[0]
        self._indents[start] += 2  # From here on, the dash counts as indentation.
        self._offsets[start] += 2
        self._texts[start] = text[2:]
        return self._collection(start, end, depth)

    def _parsed(self, start: int, end: int, kind: type[Sized]) -> Any:
        """One entry or item, by the real parser."""
        key = self._key(start, end)
        if key not in self._known:
            source = self._source(start, end)
            documents = [] if b"&" in source and _ANCHOR.search(source) else yaml.parse(source)
            self._known[key] = documents[0].plain() if len(documents) == 1 else None
        value = self._known[key]
        if not isinstance(value, kind) or len(value) != 1 or key[0].startswith((b"---", b"<<", b"{", b"[")):
            raise _Unusual
        return value
