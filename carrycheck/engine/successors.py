"""Pairs a fact with the one that took its place."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from carrycheck.conventions import versions
from carrycheck.languages.registry import Language
from carrycheck.model.facts import Fact, Kind, readable

# The share of words that two facts must have in common to be two forms of one.
_ALIKE = 0.6
# Past this many candidates the unit was rewritten, and looking for the nearest one is slow and tells nothing.
_MOST_CANDIDATES = 400


class Succession(NamedTuple):
    """Three forms of one fact: the one before the fork's, the fork's, and the head's."""

    origin: Fact | None
    fact: Fact
    successor: Fact
    is_written: bool  # The sync wrote the head's form. Otherwise upstream did.
    is_back: bool  # The head's form is one that the fork had removed.
    is_version: bool  # It differs from the fork's in no more than a version,
    is_bump: bool  # or from the one before.
    is_downgrade: bool

    @property
    def shares_slot(self) -> bool:
        return bool(self.fact.slot) and self.fact.slot == self.successor.slot


class Pool:
    """Facts that may be another form of a given fact."""

    def __init__(self, facts: Iterable[Fact], is_handwritten: bool = False) -> None:
        self._is_handwritten = is_handwritten
        self._facts = list(facts)

    @cached_property
    def _words(self) -> list[set[str]]:
        return [set(fact.words) for fact in self._facts] if len(self._facts) <= _MOST_CANDIDATES else []

    @cached_property
    def _by_pattern(self) -> dict[str, Fact]:
        return {versions.without_versions(fact.key): fact for fact in self._facts}

    @cached_property
    def _by_slot(self) -> dict[str, list[Fact]]:
        found: dict[str, list[Fact]] = {}
        for fact in self._facts:
            found.setdefault(fact.slot, []).append(fact)
        return found

    def nearest(self, fact: Fact) -> Fact | None:
        if not self._facts:
            return None
        if same := self._by_pattern.get(versions.without_versions(fact.key)):
            return same
        if fact.slot and len(alike := self._by_slot.get(fact.slot, [])) == 1:
            return alike[0]
        if fact.kind in (Kind.PERMISSION, Kind.REQUIREMENT, Kind.FIELD, Kind.IMPORT, Kind.DECLARATION):
            return None
        best, best_share, words = None, _ALIKE, set(fact.words)
        for other, theirs in zip(self._facts, self._words, strict=False):
            is_other_call = fact.kind is Kind.ARGUMENT and fact.name != other.name and not self._is_handwritten
            if other.kind is fact.kind and _is_same_place(fact, other) and not is_other_call:
                share = 2 * len(words & theirs) / (len(words) + len(theirs) or 1)
                if share > best_share or (share == best_share and not best):
                    best, best_share = other, share
        return best


def _is_same_place(fact: Fact, other: Fact) -> bool:
    """A value's path is most of its words, so two values are alike only under one path."""
    if fact.kind in (Kind.VALUE, Kind.ENTRY):
        return fact.key.partition(" = ")[0] == other.key.partition(" = ")[0] and " = " in fact.key
    return True


def only_version_differs(one: Fact, other: Fact, language: Language) -> bool:
    if (
        one.kind is Kind.REQUIREMENT
        and one.slot == other.slot
        and language.sets_version(one)
        and language.sets_version(other)
    ):
        return True
    before, after = (versions.without_versions(readable(each.key)) for each in (one, other))
    return one.key != other.key and one.kind is not Kind.CONTENT and before == after
