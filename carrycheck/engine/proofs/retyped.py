"""Facts that have the fork's text and another type: `"true"` without its quotes, or a call with a result less."""

from __future__ import annotations

import re

from carrycheck.conventions.roles import impact_of
from carrycheck.engine import signatures
from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger, Replacement
from carrycheck.matching.tracks import facts_of
from carrycheck.model.facts import Kind
from carrycheck.model.findings import Impact

_LOSES_A_ZERO = re.compile(r"\d+\.\d+0")  # As a number, Go 1.20 is Go 1.2.


def retyped(ledger: Ledger, books: Books) -> Ledger:
    head = ledger.track.head
    if not head or not head.language.is_data:
        return ledger
    is_shipped = impact_of(head.path) <= Impact.DEPLOYMENT
    old, base, upstream, now = ({fact.key: fact for fact in facts_of(each)} for each in ledger.track.versions)
    found = [
        Replacement(fact, now[key])
        for key, fact in base.items()
        if key in now and fact.read_as != now[key].read_as and ledger.base[key] == ledger.head[key] == 1
        if is_shipped or _LOSES_A_ZERO.fullmatch(fact.value)
        if (fact.read_as != old[key].read_as if key in old else key not in upstream)
    ]
    return ledger.reopening((each.fact for each in found), found) if found else ledger


def recounted(ledger: Ledger, books: Books) -> Ledger:
    """A call takes upstream's number of results again, though its function still gives the fork's."""
    old, base, _, head = ledger.track.versions
    if not (old and base and head and head.language.is_code) or base.unit.source in (old.unit.source, head.unit.source):
        return ledger
    before, ours, theirs, now = (
        {(fact.key, fact.read_as): fact for fact in facts_of(each) if fact.kind is Kind.CALL and fact.read_as}
        for each in ledger.track.versions
    )
    back = {form[0]: fact for form, fact in now.items() if form in before and form in theirs and form not in ours}
    found = [
        Replacement(fact, back[fact.key])
        for form, fact in ours.items()
        if fact.key in back and form not in before and form not in now
        if not signatures.has_changed(fact.name, head, books.trees.base, books.trees)
    ]
    return ledger.reopening((each.fact for each in found), found) if found else ledger
