"""Differences from upstream that a carry, or the state of the file, brings with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from carrycheck.conventions.roles import is_governance
from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, explanation
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.matching.tracks import facts_of
from carrycheck.model.facts import Fact, Kind, telling

# A unit of which the fork removed this share is the fork's own, and upstream's edits to it do not apply.
_REWRITTEN_SHARE = 0.5
_UPSTREAMS = (Side.UNMERGED, Side.STALE)


@explanation("vendored", "In a vendored file, all but the fork's patch is its module's own.", Side.FRESH, *_UPSTREAMS)
def vendored_module(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    return claimed(side, ledger.open(side)) if ledger.track.latest.path in books.trees.unpatched else ()


@explanation("in-conflict", "It stands between conflict markers, so it is not decided yet.", *Side, outranks_proof=True)
def in_conflict(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    trees, home = books.trees, ledger.home(side)
    if not (found := trees.conflicts.get(ledger.track.latest.path)) or not home:
        return ()
    if not side.is_lacking:
        return claimed(side, (fact for fact in ledger.open(side) for lines in found.regions if fact.line in lines))
    lines = trees.lines(trees.base if side is Side.MISSING else trees.upstream, home.path)
    return claimed(side, (fact for fact in ledger.open(side) if lines[fact.line - 1].strip() in found.undecided))


@explanation("forks-own-unit", "The fork had removed or rewritten the unit that upstream changed.", *_UPSTREAMS)
def forks_own_unit(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    track = ledger.track
    owned = track.base and track.upstream and not track.old and track.head and not ledger.missing
    rewritten = ledger.old and len(ledger.removed) >= _REWRITTEN_SHARE * ledger.old.total()
    is_own = owned or rewritten or (track.old and not track.base) or is_governance(track.latest.path)
    return claimed(side, ledger.open(side)) if is_own else ()


@explanation("kept-for-a-carry", "Upstream removed it, and the fork's own code may still need it.", Side.STALE)
def kept_for_the_carry(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    track, language = ledger.track, ledger.track.latest.language
    if ledger.added and not track.upstream:
        return claimed(side, ledger.stale)
    carried = {fact.key for fact in telling(ledger.added) if not ledger.old[fact.key]}
    lines = {fact.line for fact in facts_of(track.head) if fact.key in carried}

    def is_needed(fact: Fact) -> bool:
        return fact.line in lines or (language.is_dependency(fact) and not has_dependency(ledger.upstream, fact))

    return claimed(side, filter(is_needed, ledger.stale))


@explanation("beside-a-removal", "Upstream added it to a passage that the fork had removed.", Side.UNMERGED)
def beside_a_removal(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    absent = {fact.key for fact in ledger.removed if fact.kind is not Kind.COMMENT}
    absent -= {fact.key for fact in ledger.returned}
    run, beside_removal = [], False
    for fact in facts_of(ledger.track.upstream) if absent else ():
        if not ledger.old[fact.key]:
            run.append(fact)
        elif fact.kind is not Kind.COMMENT:
            if beside_removal or fact.key in absent:
                yield from claimed(side, run)
            run, beside_removal = [], fact.key in absent
    yield from claimed(side, run if beside_removal else ())


def has_dependency(keys: Iterable[str], dependency: Fact) -> bool:
    """At any version."""
    return any(key == dependency.slot or key.startswith(f"{dependency.slot} ") for key in keys)
