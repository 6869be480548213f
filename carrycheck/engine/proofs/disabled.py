"""Carried lines that are now comments."""

from __future__ import annotations

from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger, Side
from carrycheck.model.facts import Kind, comment, telling


def commented_out(ledger: Ledger, books: Books) -> Ledger:
    remarks = {fact.key for fact in ledger.opening[Side.FRESH] if fact.kind is Kind.COMMENT}
    if ledger.missing or not remarks or not ledger.track.base:
        return ledger
    lines = books.trees.lines(books.trees.base, ledger.track.base.path)
    return ledger.reopening(
        fact
        for fact in telling(ledger.added)
        if ledger.head[fact.key] < ledger.base[fact.key] + ledger.upstream[fact.key] - ledger.old[fact.key]
        and comment(lines[fact.line - 1], 0).key in remarks
    )
