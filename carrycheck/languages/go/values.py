"""The values of a symbolic run of Go code. Besides these: nil is None, a slice a list, a map a dict."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

Value = Any


@dataclass(frozen=True)
class Unknown:
    """Known only at run time. Two with the same text and origin are one value, so a test of it goes one way."""

    text: str
    origin: tuple[int, ...] = field(default=(), repr=False)
    several: bool = False  # In a slice: any number of elements.

    def __str__(self) -> str:
        return f"<{self.text}>"


@dataclass(eq=False)
class Struct:
    """A field that was never set is left out. `type` is the bare name, and empty where it is not known."""

    type: str = ""
    fields: dict[str, Value] = field(default_factory=dict)
    is_fetched: bool = field(default=False, repr=False)  # Other code has filled it in.

    def copy(self) -> Struct:
        return Struct(self.type, {name: copied(value) for name, value in self.fields.items()}, self.is_fetched)


@dataclass(eq=False)
class Pointer:
    """Also the cell of a variable, so that `&x` is that cell."""

    value: Value


class GiveUp(Exception):
    """The code cannot be followed. The message is a clause that says why."""


def copied(value: Value) -> Value:
    """As an assignment leaves it: structs are copied, all else is shared."""
    return value.copy() if isinstance(value, Struct) else value


def target(value: Value) -> Value:
    return value.value if isinstance(value, Pointer) else value


def is_whole(values: Value) -> bool:
    """A slice or map whose length is known."""
    return isinstance(values, list | dict) and not any(isinstance(each, Unknown) and each.several for each in values)


def spread(value: Value) -> list[Value]:
    if isinstance(value, Unknown):
        return [Unknown(value.text, value.origin, several=True)]
    return list(value) if isinstance(value, list) else []


def field_of(whole: Value, name: str) -> Value:
    whole = target(whole)
    if isinstance(whole, Struct):
        if name in whole.fields:
            return whole.fields[name]
        if whole.is_fetched:
            return Unknown(f"{whole.type}.{name}", (id(whole),))
        embedded = target(whole.fields.get("ObjectMeta"))
        return field_of(embedded, name) if name in ("Name", "Namespace", "Labels") else None
    return Unknown(f"{whole.text}.{name}", whole.origin) if isinstance(whole, Unknown) else None
