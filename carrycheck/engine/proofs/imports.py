"""Imports that went while the code that needs them stayed. Without a compiler, that shows only at run time."""

from __future__ import annotations

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import LACKING
from carrycheck.engine.ledger import Ledger
from carrycheck.model.facts import Kind


def unbound(ledger: Ledger, books: Books) -> Ledger:
    head, trees = ledger.track.head, books.trees
    for side in LACKING if head and ledger.track.latest.path not in trees.conflicts else ():
        gone = [fact for fact in ledger.opening[side] if fact.kind is Kind.IMPORT and fact.weak]
        if head and gone:
            data = trees.read(trees.head, head.path)
            ledger = ledger.reopening((f for f in gone if head.language.needs_import(head.path, data, f)), side=side)
    return ledger
