"""One unit in each of the four trees."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from carrycheck.languages.registry import Language, Unit
from carrycheck.model.facts import Fact


class Located(NamedTuple):
    """A unit, and the file that holds it in one tree."""

    path: str
    unit: Unit
    language: Language

    @property
    def address(self) -> tuple[str, str]:
        return self.path, self.unit.name


@dataclass(frozen=True, eq=False)
class Track:
    """One unit in each of the four trees, where it exists."""

    old: Located | None
    base: Located | None
    upstream: Located | None
    head: Located | None
    leftover: Located | None = None  # Upstream moved the unit, and the head has kept the old copy beside the new one.

    @property
    def versions(self) -> tuple[Located | None, ...]:
        return self.old, self.base, self.upstream, self.head

    @property
    def latest(self) -> Located:
        """Where the unit is, or else where it belongs."""
        return next(filter(None, (self.head, self.base, self.upstream, self.old)))


def facts_of(located: Located | None) -> list[Fact]:
    return located.unit.facts if located else []


def is_settled(old: object, base: object, upstream: object, head: object) -> bool:
    """At most one side changed it, or both alike, and the head has that side's version."""
    return (base == old and head == upstream) or (head == base and upstream in (old, base))
