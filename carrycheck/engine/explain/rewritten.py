"""Code that somebody wrote anew in the very place of what is missing. That is a rewrite, not an oversight."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import LACKING, claimed, explanation
from carrycheck.engine.landmarks import lines_in_head, passages
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.model.facts import Kind, telling

# A library call can stand for a loop, but one new line does not stand for a page.
_LEAST_SHARE = 0.2
# Data has no other way to say the same: a new entry beside a missing one is another entry.
_DATA = (Kind.VALUE, Kind.PERMISSION, Kind.REQUIREMENT, Kind.MARKER, Kind.FIELD, Kind.CONTENT)


def note_what_was_written(ledger: Ledger, books: Books) -> Ledger:
    return replace(ledger, written=tuple(telling(ledger.fresh))) if ledger.fresh else ledger


@explanation("rewritten", "The sync wrote other code in its very place.", *LACKING)
def rewritten(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    # The fork's usual form of upstream's line may have passed for one that moved here.
    new = ledger.written if side is Side.UNMERGED else telling(ledger.fresh)
    written = [fact for fact in new if fact.kind not in _DATA]
    source, head = ledger.home(side), ledger.track.head
    if not (written and source and head):
        return
    for passage in passages(fact for fact in ledger.open(side) if fact.kind not in (*_DATA, Kind.COMMENT)):
        first, last = lines_in_head(passage, source, head)
        wanted = [fact for fact in telling(passage) if not fact.noise]
        # A log line stands in for a log line, and for nothing else.
        stand_ins = [fact for fact in written if first <= fact.line <= last and not (wanted and fact.noise)]
        wanted = wanted or passage
        is_undone = any(first <= fact.line <= last for fact in telling(ledger.returned))
        if len(stand_ins) < _LEAST_SHARE * len(wanted) or is_undone:
            continue
        if side is Side.MISSING:
            covers = tuple(fact for fact in ledger.fresh if first <= fact.line <= last)
            successors = dict(zip(telling(wanted), cycle(stand_ins), strict=False))
            yield from (Claim(side, fact, successors.get(fact), covers=covers) for fact in passage)
        else:
            yield from claimed(side, passage)
            yield from claimed(Side.STALE, (fact for fact in ledger.stale if first <= fact.line <= last))
