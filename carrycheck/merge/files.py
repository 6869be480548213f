"""Merges three versions of one file by its structure."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from carrycheck.errors import ParseError
from carrycheck.languages.registry import language_of
from carrycheck.languages.structure import Node
from carrycheck.languages.structures import structure_of
from carrycheck.merge import extractions
from carrycheck.merge.conflicts import Conflict, Piece, by_lines, marked
from carrycheck.merge.nodes import Merger


class Encoding(NamedTuple):
    """What is taken off a file before it is merged, and put back after."""

    has_mark: bool
    has_crlf: bool
    is_unended: bool

    @classmethod
    def of(cls, data: bytes) -> Self:
        has_crlf = b"\r" in data and 0 < data.count(b"\n") == data.count(b"\r\n")
        return cls(data.startswith(BOM_UTF8), has_crlf, data[-1:] not in b"\n")

    @classmethod
    def merged(cls, old: bytes, ours: bytes, theirs: bytes) -> Self:
        return cls(*(b if a == o else a for o, a, b in zip(*map(cls.of, (old or theirs, ours, theirs)), strict=True)))

    def written(self, pieces: Sequence[Piece]) -> bytes:
        data = marked(by_lines(pieces))
        data = data.removesuffix(b"\n") if self.is_unended and not data.endswith(b">>>>>>> upstream\n") else data
        return BOM_UTF8 * self.has_mark + (re.sub(rb"\r?\n", b"\r\n", data) if self.has_crlf else data)


def plain(data: bytes) -> bytes:
    """Without its `Encoding`."""
    encoding = Encoding.of(data)
    data = data.replace(b"\r\n", b"\n") if encoding.has_crlf else data
    return data.removeprefix(BOM_UTF8) + b"\n" * encoding.is_unended


def parsed(path: str, versions: Sequence[bytes]) -> list[Node]:
    """Plain versions of a file, all by their grammar or else all by lines."""
    structure = structure_of(path)
    with suppress(ParseError):
        return [structure.parse(each or b"\n") for each in versions]
    return [structure.as_lines(each) for each in versions]


def merged(path: str, old: bytes, ours: bytes, theirs: bytes) -> list[Piece]:
    """Of plain versions."""
    try:
        pieces = Merger().merge(*parsed(path, structure_of(path).comparable([old, ours, theirs])))
        return extractions.followed(structure_of(path), pieces, old) if language_of(path).is_code else pieces
    except RecursionError:
        return [Conflict(ours, old, theirs)]


def fault(path: str, data: bytes, sides: Sequence[bytes]) -> str:
    """Why a merged file would not parse, or has a key twice, though its sides are sound."""

    def faults(text: bytes) -> dict[str, str]:
        language = language_of(path)
        try:
            if error := language.fault(text):
                raise error
            structure_of(path).parse(plain(text))
            outline = language.outline(text)
        except ParseError as error:
            return {"": f"the file would not parse ({error})"}
        return {name: f"{name} would stand twice" for name, _ in (*outline.doubled, *outline.repeated_keys())}

    found = faults(data)
    known = {name for each in sides for name in faults(each)} if found else set()
    return next((reason for name, reason in found.items() if name not in known), "")
