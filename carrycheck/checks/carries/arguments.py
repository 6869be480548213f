"""Carried arguments that went together with the call that they were passed to."""

from __future__ import annotations

from carrycheck.engine.books import Books
from carrycheck.engine.landmarks import lines_in_head
from carrycheck.engine.ledger import Ledger
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Kind, telling


def went_with_its_call(ledger: Ledger, books: Books) -> bool:
    """The carry was only arguments of calls that upstream has removed, and no new call can have been meant for it."""
    facts, base, head = ledger.missing, ledger.track.base, ledger.track.head
    if not facts or not base or not head or any(fact.kind not in (Kind.ARGUMENT, Kind.CALL) for fact in facts):
        return False
    old, ours, theirs, now = ledger.old, ledger.base, ledger.upstream, ledger.head
    calls = (fact for fact in base.unit.facts if fact.kind is Kind.CALL)
    removed = {f.line: f for f in calls if max(theirs[f.key], now[f.key]) < old[f.key] == ours[f.key]}
    if any(fact.line not in removed for fact in facts):
        return False
    callees = {bare_name(removed[fact.line].name) for fact in facts}
    if not all(books.renames.is_used_less(name) or _demands_it(name, head, books.trees) for name in callees):
        return False  # It was only moved, and the carry belongs with it.
    first, last = lines_in_head(facts, base, head)
    new_calls = (fact for fact in ledger.gained() if fact.kind is Kind.CALL and not fact.noise)
    return not telling(facts) or not any(first <= fact.line <= last for fact in new_calls)


def _demands_it(name: str, caller: Located, trees: Trees) -> bool:
    """The fork gave the callee a parameter, so wherever the call is now, it does not compile without the argument."""
    for ours in trees.units(trees.head, trees.declaring(name, caller, trees.upstream, trees.head, is_wide=True)):
        theirs = trees.find(trees.upstream, *ours.address) if bare_name(ours.unit.name) == name else None
        if theirs and ours.language.required_parameters(ours.unit) > ours.language.required_parameters(theirs.unit):
            return True
    return False
