"""The account of one unit: each fact in which the head differs from a right merge is open, or has one explanation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from carrycheck.matching.tracks import Located, Track, facts_of
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact

if TYPE_CHECKING:
    from carrycheck.engine.explanation import Explanation
    from carrycheck.engine.successors import Succession
    from carrycheck.git.repository import Commit

PAST_CHANCE = 10  # This many facts are in no unrelated code by chance.

Facts = tuple[Fact, ...]


class Side(StrEnum):
    """How the head differs. Each value names a field of `Ledger`."""

    MISSING = "missing"  # The fork added it, and the head lacks it.
    RETURNED = "returned"  # The fork removed it, and the head has it.
    UNMERGED = "unmerged"  # Upstream has it, and the head lacks it.
    STALE = "stale"  # Upstream removed it, and the head has it.
    FRESH = "fresh"  # Only the head has it.

    @property
    def is_lacking(self) -> bool:
        return self in (Side.MISSING, Side.UNMERGED)

    @property
    def undone(self) -> Side:
        """Where the form is that a lacking fact had replaced."""
        return Side.RETURNED if self is Side.MISSING else Side.STALE


class Claim(NamedTuple):
    """An open fact that an explanation accounts for, with the evidence."""

    side: Side
    fact: Fact
    successor: Fact | None = None  # What the head has in its place,
    host: Located | None = None  # and where, if that is another unit.
    covers: Facts = ()  # All that the head has for it.
    commit: Commit | None = None
    track: Track | None = None  # Whose fact it is, if not that of the ledger that was asked about.


class Entry(NamedTuple):
    explanation: Explanation
    claim: Claim


@dataclass(frozen=True)
class Replacement:
    """A carried fact, and what the head has in its place."""

    fact: Fact
    successor: Fact
    is_downgrade: bool = False


@dataclass(frozen=True, eq=False)
class Ledger:
    """On each side, the facts in `opening` are those still open together with those in `explained`."""

    track: Track
    old: Counter[str]
    base: Counter[str]
    upstream: Counter[str]
    head: Counter[str]
    added: Facts  # By the fork.
    removed: Facts
    opening: Mapping[Side, Facts]
    first_fate: Fate

    missing: Facts
    returned: Facts
    unmerged: Facts
    stale: Facts
    fresh: Facts
    explained: tuple[Entry, ...] = ()

    written: Facts = ()  # What the sync wrote here, beyond new names and a new style.
    is_edited: bool = False  # Some of that is no code moved in from elsewhere.
    successions: Mapping[Fact, Succession] = field(default_factory=dict)
    reverted: tuple[Replacement, ...] = ()  # Missing facts that have a known stand-in, which proves the loss.

    def open(self, side: Side) -> Facts:
        facts: Facts = getattr(self, side)
        return facts

    def home(self, side: Side) -> Located | None:
        """The version in which the facts of a side stand."""
        return {Side.MISSING: self.track.base, Side.UNMERGED: self.track.upstream}.get(side, self.track.head)

    def closing(self, explanation: Explanation, claims: Iterable[Claim]) -> Ledger:
        """With these facts explained. A claim on a fact that is no longer open is void."""
        left: dict[Side, Counter[Fact]] = {}
        entries = []
        for claim in claims:
            if claim.side not in left:
                left[claim.side] = Counter(self.open(claim.side))
            if left[claim.side][claim.fact] > 0:
                left[claim.side][claim.fact] -= 1
                entries.append(Entry(explanation, claim))
        sides: dict[str, Any] = {side: _among(self.open(side), counts) for side, counts in left.items()}
        return replace(self, explained=(*self.explained, *entries), **sides)

    def reopening(
        self, facts: Iterable[Fact], reverted: Iterable[Replacement] = (), side: Side = Side.MISSING
    ) -> Ledger:
        """With these facts open, whatever the counts or an explanation said of them."""
        new = tuple(fact for fact in dict.fromkeys(facts) if fact not in self.open(side))
        explained, unheard_of = list(self.explained), []
        for fact in new:
            if entry := next((e for e in explained if e.claim[:2] == (side, fact)), None):
                explained.remove(entry)
            else:
                unheard_of.append(fact)
        reopened: dict[str, Any] = {side: tuple(sorted((*self.open(side), *new), key=lambda fact: fact.line))}
        return replace(
            self,
            opening={**self.opening, side: (*self.opening[side], *unheard_of)},
            explained=tuple(explained),
            reverted=(*self.reverted, *reverted),
            **reopened,
        )

    def claims(self, *explanations: Explanation, side: Side = Side.MISSING) -> list[Claim]:
        return [claim for why, claim in self.explained if why in explanations and claim.side is side]

    @property
    def fate(self) -> Fate:
        """Of the carried facts that no finding tells of."""
        fates = (why.fate for why, claim in reversed(self.explained) if claim.side is Side.MISSING)
        return next(filter(None, fates), self.first_fate)

    @property
    def is_carried(self) -> bool:
        return any(not fact.is_incidental for fact in (*self.added, *self.removed))

    @property
    def host_is_gone(self) -> bool:
        """The fork had changed a unit of upstream's, and upstream has removed that unit."""
        return bool(self.track.old and not self.track.upstream and not self.track.head)

    def gained(self) -> list[Fact]:
        """What upstream added and the head has."""
        return [fact for fact in facts_of(self.track.head) if self.upstream[fact.key] > self.old[fact.key]]


def _among(facts: Facts, counts: Counter[Fact]) -> Facts:
    kept = []
    for fact in facts:
        if counts[fact] > 0:
            counts[fact] -= 1
            kept.append(fact)
    return tuple(kept)
