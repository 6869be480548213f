"""The same statement, with other local names, other line breaks or in another place of its unit."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import LACKING, claimed, explanation, pairs, swapped
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.model.facts import PACKAGE, WORD, Fact, Kind

# Kinds whose key also says where they stand (under which condition, in which entry), which may change freely.
PLACED = (Kind.EXIT, Kind.ENTRY, Kind.VALUE, Kind.LINE, Kind.PERMISSION)
# Under which condition these stand is all that they say.
_VERDICTS = ("return true", "return false")


@explanation("restyled", "The head has it with other local names, or in another place of the same unit.", *LACKING)
def restyled(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    found = pairs(ledger.open(side), ledger.fresh, allowed=lambda fact, other: not _is_misplaced(fact, other, ledger))
    return swapped(side, Side.FRESH, found)


@explanation("forks-module", "The head has it from the fork's own copy of the package.", Side.UNMERGED)
def from_the_forks_module(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    """Versions with one text are counted by the base's imports, so a fact that upstream kept can seem new."""
    old = ledger.track.old

    def is_unchanged(fact: Fact, other: Fact) -> bool:
        return bool(old and fact.locals == other.locals and old.unit.counts[fact.key] > ledger.old[fact.key])

    qualified = [fact for fact in ledger.unmerged if PACKAGE in fact.key]
    return swapped(side, Side.STALE, pairs(qualified, ledger.stale, allowed=is_unchanged))


@explanation("reflowed", "Its lines were broken or joined, and have the same words in the same order.", *LACKING)
def reflowed(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    before, after = ([fact for fact in each if fact.kind is Kind.LINE] for each in (ledger.open(side), ledger.fresh))
    if not (before and after) or len(before) == len(after):
        return ()
    words = [[word for fact in lines for word in WORD.findall(fact.shape)] for lines in (before, after)]
    return claimed(side, before) + claimed(Side.FRESH, after) if words[0] == words[1] != [] else ()


@explanation("style-undone", "The head has the form that it replaced, which differs only in names or place.", *LACKING)
def style_undone(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    found = pairs(ledger.open(side), ledger.open(side.undone), allowed=only_in_style(ledger, side))
    return swapped(side, side.undone, found)


@explanation("in-the-forks-style", "The head has upstream's change under the fork's local names.", Side.UNMERGED)
def in_the_forks_style(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    kept = [fact for fact in ledger.added if ledger.head[fact.key]]
    return swapped(side, None, pairs(ledger.unmerged, kept, allowed=only_in_style(ledger, side)))


@explanation("merged-by-hand", "The sync wrote it with the fork's names or packages.", Side.UNMERGED)
def merged_by_hand(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    """One new fact can be the form of both sides' changes, so it counts though another explanation has used it."""
    used = [fact for fact in ledger.opening[Side.FRESH] if fact not in ledger.fresh and fact.kind not in PLACED]
    return swapped(side, None, pairs(ledger.unmerged, used))


def only_in_style(ledger: Ledger, side: Side) -> Callable[[Fact, Fact], bool]:
    """Going back to a form that one side had replaced is harmless only if no more than names or place changed."""
    source, head = ledger.home(side), ledger.track.head

    def allowed(fact: Fact, other: Fact) -> bool:
        if not source or not head:
            return False
        changed = [(a, b) for a, b in zip(fact.locals, other.locals, strict=False) if a != b]
        if fact.kind in PLACED and not changed:
            return fact.shape not in _VERDICTS
        return bool(changed) and all(a not in head.unit.locals and b not in source.unit.locals for a, b in changed)

    return allowed


def _is_misplaced(fact: Fact, other: Fact, ledger: Ledger) -> bool:
    """A setting stands under another entry of its list, though its own entry is still there."""
    if fact.kind is not Kind.VALUE or fact.key == other.key:
        return False
    fork = next((at for at, pair in enumerate(zip(fact.key, other.key, strict=False)) if pair[0] != pair[1]), 0)
    end = fact.key.find("]", fork) + 1
    entry = fact.key[:end]
    return bool(end) and not entry.endswith("[]") and any(key.startswith(entry) for key in ledger.head)
