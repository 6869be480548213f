"""A carry that somebody wrote anew, in another form, where upstream has moved the code around it.

Its facts match nothing there, but the names that it brought are all in what the sync wrote.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from posixpath import dirname

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.explanation import explanation
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Track, facts_of
from carrycheck.model.facts import Fact, Kind, telling

# A port reaches some things by another way, such as `w.chain` for `w.eth.BlockChain()`, but keeps most names.
_KEPT_SHARE = 0.7
# With less than this left of a unit, upstream does its work elsewhere.
_GUTTED_SHARE = 0.5
# Shorter names and strings are in any code.
_NAME = re.compile(r'"[^"]{6,}"|[A-Za-z_]\w{3,}')
_WORDING = frozenset({"call", "return", "range", "true", "false", "func", "parameters", "result", "field", "break"})


@explanation("ported", "The sync wrote it anew where upstream has moved the code around it.")
def ported(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    rewritten = books.index(_new_lines)
    if not (rewritten and ledger.track.latest.language.is_code and (own := _own_names(ledger))):
        return
    host = max(_hosts(ledger, rewritten), key=lambda each: len(own & _names(rewritten[each])), default=None)
    if host and len(own & _names(rewritten[host])) >= _KEPT_SHARE * len(own):
        new_form = tuple(fact for fact in rewritten[host] if own & _names([fact]))
        yield from (Claim(side, fact, new_form[0], host.head, new_form) for fact in ledger.missing)
        yield from (Claim(Side.FRESH, fact, track=host) for fact in books.ledgers[host].fresh)


def _new_lines(books: Books) -> dict[Track, list[Fact]]:
    """Every fact on the lines of code that the sync wrote."""
    found = {}
    for track, ledger in books.ledgers.items():
        if track.head and track.head.language.is_code and (lines := {fact.line for fact in ledger.written}):
            found[track] = [fact for fact in track.head.unit.facts if fact.line in lines]
    return found


def _own_names(ledger: Ledger) -> set[str]:
    """What the missing facts name and upstream's version of the unit did not. Nothing, if the carry was undone."""
    if ledger.reverted or not ledger.track.base:
        return set()
    facts = [fact for fact in telling(ledger.missing) if not (fact.kind is Kind.CALL and fact.noise)]
    return _names(facts) - _names(facts_of(ledger.track.old))


def _names(facts: Iterable[Fact]) -> set[str]:
    return {name for fact in facts for name in _NAME.findall(fact.shape)} - _WORDING


def _hosts(ledger: Ledger, rewritten: dict[Track, list[Fact]]) -> Iterator[Track]:
    """The unit itself, its callers, what it has begun to call and, if upstream took it apart, its package."""
    track, home = ledger.track, ledger.track.latest
    is_gutted = ledger.host_is_gone or (ledger.old & ledger.upstream).total() < _GUTTED_SHARE * ledger.old.total()
    called = _callees(fact for fact in facts_of(track.head) if not ledger.base[fact.key])
    is_callable = track.upstream and track.head and home.unit.is_function
    for each, lines in rewritten.items():
        place = each.latest
        is_heir = is_gutted and dirname(place.path) == dirname(home.path)
        is_caller = is_callable and bare_name(home.unit.name) in _callees(lines)
        is_related = each is track or is_heir or bare_name(place.unit.name) in called or is_caller
        if is_related and impact_of(place.path) <= impact_of(home.path):
            yield each


def _callees(facts: Iterable[Fact]) -> set[str]:
    return {bare_name(fact.name) for fact in facts if fact.kind is Kind.CALL}
