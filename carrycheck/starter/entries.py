"""A drafted carry as it is written, and how a new draft goes into a file that people have edited."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from textwrap import indent
from typing import Any

from carrycheck import config
from carrycheck.config import writing
from carrycheck.config.editing import Document
from carrycheck.config.implication import implies
from carrycheck.config.model import Carry
from carrycheck.model.fingerprints import fingerprint
from carrycheck.starter.settings import Item

_STAMP = re.compile(r"\(draft ([0-9a-f]{10})\)$")


@dataclass(frozen=True)
class Entry:
    id: str
    why: str
    require: list[Item]
    place: str = ""

    @property
    def item(self) -> dict[str, Any]:
        return {"id": self.id, "why": self.why, "require": self.require}

    @cached_property
    def declared(self) -> Carry:
        """As a user's file would be read. Raises `ConfigError`."""
        return config.parse("draft", writing.block({"carries": [self.item]}).encode(errors="replace")).carries[0]

    @property
    def comment(self) -> str:
        """Its stamp no longer fits once somebody has edited the entry."""
        return f"{self.place} (draft {_stamp(self.declared)})"

    @property
    def text(self) -> str:
        return indent(f"\n# {self.comment}\n{writing.block([self.item])}", "  ")


@dataclass(frozen=True)
class Merged:
    kept: int  # Written or edited by hand.
    added: int
    dropped: tuple[str, ...]  # The ids of untouched drafts that the new one lacks.


def merge(document: Document, entries: Sequence[Entry]) -> Merged:
    """Only drafts that nobody has touched give way. What a person declared is not declared again."""
    carries, fresh = document.config.carries, [each.declared for each in entries]
    stamps = map(_STAMP.search, document.comments("carries"))
    drafted = {index for index, stamp in enumerate(stamps) if stamp and stamp[1] == _stamp(carries[index])}
    drafted -= document.annotated("carries")
    by_hand = [carry for index, carry in enumerate(carries) if index not in drafted]
    asked = [each for carry in by_hand for each in carry.require]
    outdated = {index for index in drafted if all(replace(x, id=carries[index].id) != carries[index] for x in fresh)}
    document.remove("carries", outdated, with_comment=True)
    present, added = document.config.carries, list[Entry]()
    for entry in entries:
        is_there = any(replace(entry.declared, id=carry.id) == carry for carry in present)
        if not is_there and not any(implies(x, y) or implies(y, x) for x in asked for y in entry.declared.require):
            added.append(replace(entry, id=free_id(entry.id, {*(x.id for x in present), *(x.id for x in added)})))
    document.append("carries", [each.item for each in added], [each.comment for each in added])
    left = {carry.id for carry in document.config.carries}
    dropped = tuple(carry.id for carry in carries if carry.id not in left)
    return Merged(len(by_hand), len(added), dropped)


def free_id(stem: str, taken: Collection[str]) -> str:
    return next(name for number in count(1) if (name := f"{stem}-{number}" if number > 1 else stem) not in taken)


def _stamp(carry: Carry) -> str:
    return fingerprint(carry.id, carry.why, carry.owner, *map(str, carry.require))
