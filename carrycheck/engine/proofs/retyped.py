"""Values that have the fork's text and another type, as when `"true"` has lost its quotes."""

from __future__ import annotations

import re

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger, Replacement
from carrycheck.engine.tracks import facts_of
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
