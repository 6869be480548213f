"""The names that facts use. A carry with one of its own is a feature, and one with none may be a touch-up."""

from __future__ import annotations

import re
from collections.abc import Iterable

from carrycheck.engine.ledger import Ledger
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, Kind

# Shorter names are in any code.
_NAME = re.compile(r"[A-Za-z_]\w{3,}")
_WORDING = frozenset(
    {"call", "return", "when", "after", "range", "true", "false", "func", "parameters", "result", "field"}
)


def names_in(facts: Iterable[Fact]) -> set[str]:
    said = (fact.shape for fact in facts if fact.kind is not Kind.COMMENT and not fact.noise)
    return {name for shape in said for name in _NAME.findall(shape)} - _WORDING


def foreign_names(facts: Iterable[Fact], ledger: Ledger, trees: Trees) -> set[str]:
    """Those that neither of upstream's versions of the file has."""
    places = ((trees.old, ledger.track.old), (trees.upstream, ledger.track.upstream))
    known = b"\n".join(trees.read(tree, located.path) for tree, located in places if located)
    return {name for name in names_in(facts) if name.encode() not in known}
