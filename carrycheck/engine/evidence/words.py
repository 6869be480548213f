"""The words by which a change is known in another form."""

from __future__ import annotations

import re
from collections.abc import Iterable

from carrycheck.model.facts import SIGNATURE, Fact, Kind, Noise

_WORD = re.compile(r"[A-Za-z_]\w{2,}|\d+")
_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+")
# Keywords, and words of the facts' own wording, which any two pieces of code share.
_GRAMMAR = frozenset(
    {"call", "set", "return", "when", "after", "not", "nil", "None", "null", "undefined", "err", "error", "ctx", "self"}
    | {"this", "range", "func", "len", "append", "string", "int", "bool", "parameters", "result", "field", "declared"}
    | {"break", "continue", "and", "for", "make", "fmt", "Errorf", "Sprintf", "tag", "json", "type", "each", "text"}
)
_FILLER = frozenset({"get", "new", "is", "to", "of", "with", "true", "false"})


def acts(fact: Fact) -> bool:
    """It changes what the program does, beyond what it says or how it is declared."""
    return fact.kind is not Kind.COMMENT and fact.noise in (None, Noise.PLUMBING) and fact.name != SIGNATURE


def words_of(facts: Iterable[Fact]) -> set[str]:
    """Names, numbers and the words of strings. Locals are none: a port calls them otherwise."""
    said = (fact.name if fact.kind is Kind.DECLARATION else fact.shape for fact in facts if acts(fact))
    return {word for text in said for word in _WORD.findall(text.removeprefix("base "))} - _GRAMMAR


def parts_of(words: Iterable[str]) -> set[str]:
    """`readCertPath` and `certVolumes` are about one matter."""
    return {part.lower() for word in words for part in _PART.findall(word)} - _GRAMMAR - _FILLER


def share(wanted: set[str], among: set[str]) -> float:
    return len(wanted & among) / len(wanted) if wanted else 0.0
