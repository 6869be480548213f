"""Outlines that hold no syntax tree, which takes thirty times its source, and can be sent between processes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from carrycheck.errors import ParseError
from carrycheck.languages.registry import OPAQUE, Language, Outline, Unit
from carrycheck.model.facts import Fact

Parse = Callable[[], Outline]  # Parses the file again, unless it was one of the last.


class Packed(NamedTuple):
    units: list[tuple[str, int, str, bool, bool, list[tuple[Any, ...]] | None]]
    doubled: list[tuple[str, int]]
    repeated_keys: list[tuple[str, int]] | None  # None where nobody has searched for them yet.
    is_opaque: bool


def packed(outline: Outline, repeated_keys: list[tuple[str, int]] | None = None) -> Packed:
    """Plain tuples are pickled three times as fast as named ones."""
    units = [
        (
            x.name,
            x.line,
            x.source,
            x.is_function,
            x.is_registered,
            list(map(tuple, x.facts)) if x.is_read and not x.error else None,
        )
        for x in outline.units.values()
    ]
    has_none = outline.repeated_keys is list
    return Packed(units, outline.doubled, [] if has_none else repeated_keys, outline.language is OPAQUE)


def unpacked(content: Packed, language: Language, parse: Parse) -> Outline:
    result = Outline(OPAQUE if content.is_opaque else language, doubled=content.doubled)
    for name, line, source, is_function, is_registered, facts in content.units:
        # The versions of a file share most of their units, and so their text.
        unit = Unit(name, line, sys.intern(source), partial(_read, parse, name), is_function, is_registered)
        if facts is not None:
            unit.reading = list(map(_as_fact, facts))
        result.units[name] = unit
    if (known := content.repeated_keys) != []:
        result.repeated_keys = known.copy if known else cache(lambda: parse().repeated_keys())
    return result


_as_fact: Callable[[tuple[Any, ...]], Fact] = partial(tuple.__new__, Fact)


def _read(parse: Parse, name: str) -> list[Fact]:
    if name not in (units := parse().units):
        raise ParseError("its syntax is too garbled to be read in time")
    return list(units[name].read())
