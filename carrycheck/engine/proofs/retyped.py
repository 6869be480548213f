"""Values that have the fork's text and another type, as when `"true"` has lost its quotes."""

from __future__ import annotations

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger, Replacement
from carrycheck.engine.tracks import facts_of
from carrycheck.model.findings import Impact


def retyped(ledger: Ledger, books: Books) -> Ledger:
    head = ledger.track.head
    if not head or not head.language.is_data or impact_of(head.path) > Impact.DEPLOYMENT:
        return ledger
    old, base, upstream, now = ({fact.key: fact for fact in facts_of(each)} for each in ledger.track.versions)
    found = [
        Replacement(fact, now[key])
        for key, fact in base.items()
        if key in now and fact.read_as != now[key].read_as and ledger.base[key] == ledger.head[key] == 1
        if (fact.read_as != old[key].read_as if key in old else key not in upstream)
    ]
    return ledger.reopening((each.fact for each in found), found) if found else ledger
