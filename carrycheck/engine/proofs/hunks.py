"""Lines that recur, such as a verb in a template of rules. Only their place tells them apart."""

from __future__ import annotations

from difflib import SequenceMatcher

from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger
from carrycheck.matching.tracks import facts_of
from carrycheck.model.facts import Fact, Kind, telling

_RECURRING = 3
_CONTEXTS = (3, 6, 12)  # Lines on each side, until they name one place.


def closed_up(ledger: Ledger, books: Books) -> Ledger:
    """The lines around an addition of the fork's stand together again in the head."""
    short = {fact.key for fact in telling(ledger.added) if fact.kind is Kind.LINE and _may_be_short(fact, ledger)}
    if not short:
        return ledger
    old, base, _, head = ([f for f in facts_of(each) if f.kind is Kind.LINE] for each in ledger.track.versions)
    before, ours, now = ([fact.key for fact in each] for each in (old, base, head))
    lost: list[Fact] = []
    for verb, _, _, first, last in SequenceMatcher(None, before, ours, autojunk=False).get_opcodes():
        for size in _CONTEXTS if verb == "insert" and short.issuperset(ours[first:last]) else ():
            above, below = ours[max(0, first - size) : first], ours[last : last + size]
            if _times(above + below, now) > _times(above + below, ours) and _times(above + below, before) == 1:
                lost += [] if _times(above + ours[first:last] + below, now) else base[first:last]
                break
    return ledger.reopening(lost) if lost else ledger


def _may_be_short(fact: Fact, ledger: Ledger) -> bool:
    before, ours, theirs = (counts[fact.key] for counts in (ledger.old, ledger.base, ledger.upstream))
    return _RECURRING <= before < theirs and ledger.head[fact.key] < ours + theirs - before


def _times(lines: list[str], within: list[str]) -> int:
    return sum(within[at : at + len(lines)] == lines for at, line in enumerate(within) if lines[:1] == [line])
