"""Imports and locals that went while the code that needs them stayed. With no compiler, that shows at run time."""

from __future__ import annotations

import re

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import LACKING
from carrycheck.engine.ledger import Ledger, Replacement, Side
from carrycheck.model.facts import LOCAL, Kind, loosened


def unbound(ledger: Ledger, books: Books) -> Ledger:
    head, trees = ledger.track.head, books.trees
    for side in LACKING if head and ledger.track.latest.path not in trees.conflicts else ():
        gone = [fact for fact in ledger.opening[side] if fact.kind is Kind.IMPORT and fact.weak]
        if head and gone:
            data = trees.read(trees.head, head.path)
            ledger = ledger.reopening((f for f in gone if head.language.needs_import(head.path, data, f)), side=side)
    return ledger


def unset(ledger: Ledger, books: Books) -> Ledger:
    """A carried line names a local that the head's function no longer has, as when the other side renamed it."""
    *others, head = ledger.track.versions
    if not (head and head.language.nests_declarations and ledger.opening[Side.MISSING] and ledger.opening[Side.FRESH]):
        return ledger
    outer = [each.unit for each in books.trees.units(books.trees.head, [head.path])]
    known = {word for unit in outer for word in (unit.words if not unit.name else [unit.name])}
    gone = {name for each in others if each for name in each.unit.locals} - head.unit.locals - known
    missing = {loosened(fact.key): fact for fact in ledger.opening[Side.MISSING]}
    found = []
    for fact in ledger.opening[Side.FRESH] if gone else ():
        as_local = re.sub(rf"(?<![\w.{LOCAL}])(?=(?:{'|'.join(map(re.escape, gone))})\b(?!=))", LOCAL, fact.key)
        if as_local != fact.key and (carried := missing.get(loosened(as_local))):
            found.append(Replacement(carried, fact))
    return ledger.reopening((each.fact for each in found), found) if found else ledger
