"""A function of the fork's that is whole but out of reach: a method in another class, or a test that is none now."""

from __future__ import annotations

from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Kind


def rehomed(ledger: Ledger, books: Books) -> Ledger:
    old, base, _, head = ledger.track.versions
    if old or not (base and head and head.language.nests_declarations and base.unit.is_function):
        return ledger
    if base.address == head.address or not (_has_left_its_class(base, head, books.trees) or _is_disarmed(base, head)):
        return ledger
    return ledger.reopening(fact for fact in base.unit.facts if fact.kind is Kind.DECLARATION)


def _is_disarmed(base: Located, head: Located) -> bool:
    was, now = (
        each.language.is_test(each.unit.name) and each.language.is_test_file(each.path) for each in (base, head)
    )
    return was and not now


def _has_left_its_class(base: Located, head: Located, trees: Trees) -> bool:
    (was, _, name), now = base.unit.name.rpartition("."), head.unit.name.rpartition(".")[0]
    if was == now or not was or name != bare_name(head.unit.name) or not trees.find(trees.head, base.path, was):
        return False
    units = [each.unit for each in trees.units(trees.head, dict.fromkeys((base.path, head.path)))]
    if any(now in unit.words for unit in units if unit.name not in ("", now) and not unit.is_function):
        return False  # Its class may inherit it.
    users = {unit.name.rpartition(".")[0] for unit in units if unit is not head.unit and name in unit.words}
    went_with_its_callers = now in users and was not in users
    return not went_with_its_callers and bool(now or "self" in head.unit.words)
