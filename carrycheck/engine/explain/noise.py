"""Differences in the counts that mean nothing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, explanation
from carrycheck.engine.ledger import PAST_CHANCE, Claim, Ledger, Side
from carrycheck.model.facts import Fact, Kind, telling
from carrycheck.model.findings import Impact

_RECURRING = 3
# Which of two like facts is the missing one is a guess, so a few may belong to no copy.
_COPIED_SHARE = 0.9


def note_edits(ledger: Ledger, books: Books) -> Ledger:
    return replace(ledger, is_edited=True) if telling(ledger.fresh) else ledger


@explanation("stands-in", "It is the new form of a fact of either side, and is told with that fact.", Side.FRESH)
def stands_in(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    groups = {id(claim.covers): claim.covers for _, claim in ledger.explained}
    keys = {fact.key for covers in groups.values() for fact in covers}
    return claimed(side, (fact for fact in ledger.fresh if fact.key in keys))


@explanation("copied-case", "An earlier merge had left a named test case twice, and the head has it once.")
def copied_case(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    wanted = telling(ledger.missing)
    is_case = impact_of(ledger.track.latest.path) is Impact.TESTS and any(f.shape.startswith('["') for f in wanted)
    is_copy = len(wanted) >= PAST_CHANCE and sum(ledger.head[f.key] > 0 for f in wanted) >= _COPIED_SHARE * len(wanted)
    return claimed(side, ledger.missing) if is_case and is_copy else ()


@explanation("declared-once", "The base had declared it twice, and the head has it once.")
def declared_once(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    is_repeated = any(fact.kind is Kind.DECLARATION for fact in ledger.missing)
    is_copy = is_repeated and all(ledger.base[fact.key] == 2 * ledger.head[fact.key] for fact in ledger.missing)
    return claimed(side, ledger.missing) if is_copy else ()


@explanation("comment", "It is a comment around code, or one that was reworded.", *Side)
def comment(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    has_code = any(fact.kind is not Kind.COMMENT for fact in (*ledger.added, *ledger.removed))
    if side is Side.MISSING and not has_code and ledger.track.head and not ledger.fresh:
        return ()  # The comment is all of the carry.
    return claimed(side, (fact for fact in ledger.open(side) if fact.kind is Kind.COMMENT))


@explanation("import", "It is an import, which is judged by the code that uses it.", *Side)
def follows_its_use(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    return claimed(side, (fact for fact in ledger.open(side) if fact.is_incidental))


@explanation("miscounted", "It recurs in its unit and both sides changed how often, so the sum is a guess.", *Side)
def miscounted(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    strong = [fact for fact in ledger.open(side) if not fact.weak]
    return claimed(side, ledger.open(side)) if strong and all(_is_miscounted(fact, ledger) for fact in strong) else ()


@explanation("common", "It is as common as a closing line or a test for an error, and nothing went with it.", *Side)
def common(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    facts = ledger.open(side)
    if not all(fact.weak for fact in facts):
        return ()
    is_doubtful = ledger.is_edited or any(ledger.upstream[fact.key] != ledger.old[fact.key] for fact in facts)
    is_filler = all(fact.kind in (Kind.LINE, Kind.VALUE, Kind.REQUIREMENT) for fact in facts)
    return claimed(side, facts) if is_doubtful or is_filler or side is not Side.MISSING else ()


def _is_miscounted(fact: Fact, ledger: Ledger) -> bool:
    before = ledger.old[fact.key]
    by_both = ledger.base[fact.key] != before != ledger.upstream[fact.key]
    return by_both and (before >= _RECURRING or (ledger.is_edited and ledger.head[fact.key] > 0))
