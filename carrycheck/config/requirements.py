"""The kinds of `require`. Each prints as the words that reports use for it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from carrycheck.config.network import BUILT_IN, address_of, port_and_protocol


class Unset(Enum):
    """No value was given, which differs from YAML's null."""

    UNSET = "unset"


UNSET = Unset.UNSET


def _clauses(*pairs: tuple[str, object]) -> str:
    return " ".join(f"{word} {value}" for word, value in pairs if value)


@dataclass(frozen=True)
class Requirement:
    line: int = field(default=0, compare=False, kw_only=True)


@dataclass(frozen=True)
class Call(Requirement):
    call: str
    within: str | None = None
    reachable_from: str | None = None
    arguments: tuple[str, ...] | None = None

    def __str__(self) -> str:
        callee = self.call if self.arguments is None else f"{self.call}({', '.join(self.arguments)})"
        return _clauses(("call", callee), ("in", self.within), ("reachable from", self.reachable_from))


@dataclass(frozen=True)
class Gate(Requirement):
    gate: str
    within: str
    before: str | None = None
    reachable_from: str | None = None

    def __str__(self) -> str:
        return _clauses(
            ("gate", self.gate), ("in", self.within), ("before", self.before), ("reachable from", self.reachable_from)
        )


@dataclass(frozen=True)
class GoTest(Requirement):
    test: str
    within: str | None = None
    tags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return _clauses(("test", self.test), ("in", self.within), ("with tags", ",".join(self.tags)))


@dataclass(frozen=True)
class Symbol(Requirement):
    symbol: str

    def __str__(self) -> str:
        return f"symbol {self.symbol}"


@dataclass(frozen=True)
class Pattern(Requirement):
    pattern: str
    within: str | None = None
    reachable_from: str | None = None

    def __str__(self) -> str:
        code = f"`{' '.join(self.pattern.split())}`"
        return _clauses(("pattern", code), ("in", self.within), ("reachable from", self.reachable_from))


@dataclass(frozen=True)
class File(Requirement):
    file: str

    def __str__(self) -> str:
        return f"file {self.file}"


@dataclass(frozen=True)
class Line(Requirement):
    text: str
    within: str
    allows_newer: bool = False

    def __str__(self) -> str:
        return f"line `{self.text}`{' or newer' * self.allows_newer} in {self.within}"


@dataclass(frozen=True)
class Order(Requirement):
    lines: tuple[str, ...]
    within: str

    def __post_init__(self) -> None:
        if len(self.lines) < 2:
            raise ValueError("an `order` needs at least two lines")

    def __str__(self) -> str:
        return f"order {' before '.join(f'`{line}`' for line in self.lines)} in {self.within}"


@dataclass(frozen=True)
class YamlValue(Requirement):
    path: str
    within: str
    where: dict[str, Any] = field(default_factory=dict)
    equals: Any = UNSET
    contains: Any = UNSET
    allows_newer: bool = False

    def __str__(self) -> str:
        tests = (("equals", self.equals), ("contains", self.contains), ("where", self.where or UNSET))
        given = ((word, json.dumps(value, sort_keys=True)) for word, value in tests if value is not UNSET)
        return _clauses(("yaml", self.path), ("in", self.within), *given) + " or newer" * self.allows_newer


@dataclass(frozen=True)
class PolicyAllows(Requirement):
    policy: str
    allows_egress: tuple[str, ...]

    def __str__(self) -> str:
        return f"policy {self.policy} allows egress to {', '.join(self.allows_egress)}"


@dataclass(frozen=True)
class Absent(Requirement):
    absent: Requirement

    def __str__(self) -> str:
        return f"absent {self.absent}"


def egress_target(text: str) -> tuple[str, tuple[int, str] | None]:
    """Splits `dns`, `db:5432` or `[2001:db8::1]:53/UDP` into who and which port."""
    if text in BUILT_IN:
        return text, None
    name, colon, port = text.rpartition(":")
    if not colon:
        raise ValueError(f"`{text}` is not dns, kube-api or internet, and has no port")
    address_of(name := name.strip("[]"))
    return name, port_and_protocol(port)
