"""Lines that the fork changed in a way that no fact shows, and that are as they were again."""

from __future__ import annotations

import re
from collections import Counter

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Ledger, Replacement, Side
from carrycheck.git.patches import tidied
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import Fact, Kind
from carrycheck.model.findings import Impact

_TOKEN = re.compile(r"\w+|:=|[^\w\s,]")
_NAMED = re.compile(r"[(,{]\s*[\"']?\w+[\"']?\s*(?::(?!=)|=(?!=))|^(?:import|from|export|var)\b")  # In any order.


def respelt(ledger: Ledger, books: Books) -> Ledger:
    old, base, _, head = ledger.track.versions
    if not (old and base and head and head.language.is_code and base.unit.name) or ledger.missing:
        return ledger
    if impact_of(head.path) is not Impact.PRODUCTION:
        return ledger
    before, ours, now = (Counter(map(tidied, each.unit.source.split("\n"))) for each in (old, base, head))
    told, found = {fact.line for fact in ledger.opening[Side.MISSING]}, []
    for mine in ours - before - now:
        for original in (each for each in (before - ours) & now if _means_another(mine, each)):
            fact, back = _fact(mine, base, books.trees.base, books), _fact(original, head, books.trees.head, books)
            found += [Replacement(fact, back)] if fact and back and fact.line not in told else []
    return ledger.reopening((each.fact for each in found), found) if found else ledger


def _means_another(ours: str, theirs: str) -> bool:
    """The same words in another order, a pointer for a value, or an assignment for a new variable that hid it."""
    mine, other = _TOKEN.findall(ours), _TOKEN.findall(theirs)
    added, taken = Counter(mine) - Counter(other), Counter(other) - Counter(mine)
    if not added and not taken:
        moved = [word for word, was in zip(mine, other, strict=True) if word != was]
        return bool(moved) and not _NAMED.search(ours) and not (moved[2:] and moved == sorted(moved))
    return ([*added], [*taken]) in ((["*"], []), (["="], [":="]))


def _fact(text: str, located: Located, tree: Snapshot, books: Books) -> Fact | None:
    """None for a comment, or a line within a string."""
    lines, start = books.trees.lines(tree, located.path), located.unit.line - 1
    row = next((row for row in range(start, len(lines)) if tidied(lines[row]) == text), None)
    if row is None or not any(fact.line == row + 1 and fact.kind is not Kind.COMMENT for fact in located.unit.facts):
        return None
    return Fact(Kind.LINE, text, row + 1, text, name=text)
