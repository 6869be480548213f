"""Upstream has brought a carry's vocabulary into its unit: as a rule, the same feature done its own way."""

from __future__ import annotations

import re
from collections.abc import Iterable

from carrycheck.engine.ledger import Ledger
from carrycheck.engine.tracks import facts_of
from carrycheck.model.facts import Fact, Kind

# The share, and the least number, of a carry's own words that make upstream's new code about the same matter.
_SAME_MATTER, _FEWEST_WORDS = 0.5, 2
_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+")
# Keywords, and words of the facts' own wording, which any two pieces of code share.
_GRAMMAR = frozenset(
    {"call", "set", "if", "return", "when", "not", "nil", "err", "error", "errorf", "ctx", "true", "false", "range"}
    | {"len", "append", "string", "int", "bool", "get", "new", "is", "to", "for", "of", "parameters", "result", "field"}
)


def upstream_has_own_form(ledger: Ledger, facts: list[Fact]) -> bool:
    track = ledger.track
    if not track.upstream or not track.head or not track.head.language.is_code:
        return False
    before = vocabulary(facts_of(track.old))
    ours = vocabulary(fact for fact in facts if not fact.is_logging) - before
    theirs = vocabulary(ledger.gained())
    return len(ours & theirs) >= max(_FEWEST_WORDS, _SAME_MATTER * len(ours))


def vocabulary(facts: Iterable[Fact], with_names: bool = False) -> set[str]:
    code = (w for fact in facts if fact.kind is not Kind.COMMENT for w in (*fact.words, fact.name * with_names))
    return {part.lower() for word in code for part in _PART.findall(word)} - _GRAMMAR
