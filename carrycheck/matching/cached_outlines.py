"""Outlines and facts from the cache. A file is parsed only if it is asked for something that no run has read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate, repeat
from typing import Any

from carrycheck.cache import Shelf, key_of
from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.registry import Language, Outline, Unit
from carrycheck.model.facts import Fact, Kind, Noise

_KINDS = {kind.value: kind for kind in Kind}
# For the fields of a fact that JSON does not give back as they were.
_REVIVERS: dict[str, Callable[[Any], object]] = {
    "kind": _KINDS.__getitem__,
    "skips": lambda value: value and tuple(value),
    "extent": tuple,
    "noise": lambda value: value and Noise(value),
    "reach": lambda value: value and tuple(value),
    "said_in": lambda value: value and range(*value),
    "guards": lambda value: tuple(map(tuple, value)),
}


def outline(shelf: Shelf, language: Language, path: str, oid: str, data: bytes) -> Outline:
    """`language.outline(data)`. The path stands for the settings of its language."""
    key, parsed = key_of("outline", path, type(language).__name__, language.name, oid), cache(language.outline)
    if known := shelf.get(key):
        result = _revived(shelf, key, language, known, decode(data), partial(parsed, data))
    else:
        result = parsed(data)
        if result.language is not language:  # A binary file.
            return result
        shelf.put(key, [[*_rows(result, decode(data))], result.doubled, result.repeated_keys is not list])
        result.repeated_keys = partial(_repeated_keys, shelf, key, result.repeated_keys)

    def put_facts() -> None:
        for number, unit in enumerate(result.units.values()):
            # An error is not kept: it may be a time limit's.
            if unit.is_read and not unit.is_shelved and not unit.error:
                shelf.put(f"{key}.{number}", _columns(unit.facts))

    shelf.before_saving(put_facts)
    return result


def _rows(outline: Outline, text: str) -> Iterator[tuple[object, ...]]:
    """Most sources are a stretch of the file around their line, and are kept as its two ends."""
    lengths = [0, *accumulate(map(len, text.split("\n")))]
    for unit in outline.units.values():
        line, size = min(unit.line, len(lengths) - 1), len(unit.source)
        at = text.find(unit.source, max(0, lengths[line - 1] + line - 1 - size), lengths[line] + line + size)
        yield unit.name, unit.line, (at, at + size) if at >= 0 else unit.source, unit.is_function, unit.is_registered


def _revived(
    shelf: Shelf, key: str, language: Language, known: list[Any], text: str, parsed: Callable[[], Outline]
) -> Outline:
    def read(name: str, at: str) -> list[Fact]:
        if (columns := shelf.get(at)) is not None:
            return _facts(columns)
        if name not in parsed().units:
            raise ParseError("its syntax is too garbled to be read in time")
        return list(parsed().units[name].read())

    rows, doubled, has_search = known
    result = Outline(language, doubled=[(name, line) for name, line in doubled])
    for number, (name, line, source, *flags) in enumerate(rows):
        at = f"{key}.{number}"
        source = source if isinstance(source, str) else text[slice(*source)]
        unit = result.units[name] = Unit(name, line, source, partial(read, name, at), *flags)
        unit.is_shelved = at in shelf
    if has_search:
        result.repeated_keys = partial(_repeated_keys, shelf, key, lambda: parsed().repeated_keys())
    return result


def _repeated_keys(shelf: Shelf, key: str, search: Callable[[], list[tuple[str, int]]]) -> list[tuple[str, int]]:
    if (found := shelf.get(at := f"{key}.repeated")) is None:
        shelf.put(at, found := search())
    return [(name, line) for name, line in found]


def _columns(facts: list[Fact]) -> dict[str, Any]:
    """By field, without those that are all default. That is written and read at twice the speed of rows."""
    defaults = Fact._field_defaults
    columns: dict[str, Any] = {
        name: column
        for name, column in zip(Fact._fields, zip(*facts, strict=True), strict=False)
        if name not in defaults or column.count(defaults[name]) < len(column)
    }
    if "said_in" in columns:
        columns["said_in"] = [None if lines is None else (lines.start, lines.stop) for lines in columns["said_in"]]
    return columns


def _facts(columns: dict[str, Any]) -> list[Fact]:
    def column(name: str) -> Any:
        if name not in columns:
            return repeat(Fact._field_defaults[name])
        return map(_REVIVERS[name], columns[name]) if name in _REVIVERS else columns[name]

    return list(map(Fact._make, zip(*map(column, Fact._fields), strict=False))) if columns else []
