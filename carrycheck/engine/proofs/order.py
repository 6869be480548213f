"""Steps whose order the fork changed and that are back in upstream's, and decorators that changed places."""

from __future__ import annotations

from itertools import combinations

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.facts import Fact, Kind
from carrycheck.model.findings import Impact


def reordered(ledger: Ledger, books: Books) -> Ledger:
    track, counts = ledger.track, (ledger.old, ledger.base, ledger.upstream, ledger.head)
    if ledger.missing or not all(track.versions) or impact_of(track.latest.path) > Impact.BUILD:
        return ledger
    calls = [fact for fact in facts_of(track.base) if track.latest.language.has_place(fact)]
    shared = {fact.key for fact in calls if all(each[fact.key] == 1 for each in counts)}

    def order(located: Located | None) -> list[str]:
        return [fact.key for fact in facts_of(located) if fact.key in shared]

    ours = order(track.base)
    if len(shared) < 2 or ours == (now := order(track.head)) or not now == order(track.upstream) == order(track.old):
        return ledger
    moved = {key for key, other in zip(ours, now, strict=True) if key != other}
    before, after = ({f.line for f in facts_of(each) if f.key in moved} for each in (track.base, track.head))
    names = [fact.name for fact in calls if fact.key in moved and fact.kind is not Kind.CALL]
    if names[2:] and names == sorted(names):
        return ledger  # The fork had only sorted a list.
    if len(before) > len(after) == 1:
        return ledger  # One is an argument of the other, and the fork had only put it in a local.
    found = (fact for fact in calls if fact.key in moved)
    return ledger.reopening(f._replace(kind=Kind.ORDER if f.kind is Kind.CALL else Kind.SEQUENCE) for f in found)


def restacked(ledger: Ledger, books: Books) -> Ledger:
    """A decorator wraps only those below it: above the one that registers a route, a check never runs.

    Likewise a base class overrides only those after it.
    """

    def is_stacked(fact: Fact) -> bool:
        return fact.kind is Kind.DECORATOR or (fact.kind is Kind.FIELD and ledger.track.latest.language.has_place(fact))

    if not (ledger.track.head and any(map(is_stacked, ledger.added))):
        return ledger
    old, ours, theirs, now = (
        {fact.key: fact for fact in facts_of(each) if is_stacked(fact)} for each in ledger.track.versions
    )
    swapped = set(combinations(now, 2)) & set(combinations(reversed(ours), 2)) - set(combinations(theirs, 2))
    own = [ours[key] for pair in sorted(swapped) for key in pair if key not in old]
    return ledger.reopening(f._replace(kind=Kind.ORDER if f.kind is Kind.DECORATOR else Kind.SEQUENCE) for f in own)
