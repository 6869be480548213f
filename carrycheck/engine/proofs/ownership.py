"""A method of the fork's that is whole, but that the merge left in another class."""

from __future__ import annotations

from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger
from carrycheck.languages.facts import bare_name
from carrycheck.model.facts import Kind


def rehomed(ledger: Ledger, books: Books) -> Ledger:
    old, base, upstream, head = ledger.track.versions
    if old or upstream or not (base and head and head.language.nests_declarations) or base.path != head.path:
        return ledger
    (was, _, name), now = base.unit.name.rpartition("."), head.unit.name.rpartition(".")[0]
    if was == now or not was or name != bare_name(head.unit.name) or not base.unit.is_function:
        return ledger
    units = {each.unit.name: each.unit for each in books.trees.units(books.trees.head, [head.path])}
    if was not in units or now in units[was].words:
        return ledger  # Its class has another name now, or inherits it.
    users = {key.rpartition(".")[0] for key, unit in units.items() if unit is not head.unit and name in unit.words}
    if (now in users and was not in users) or (not now and "self" not in head.unit.words):
        return ledger  # It went along with its callers, or became a plain function.
    return ledger.reopening(fact for fact in base.unit.facts if fact.kind is Kind.DECLARATION)
