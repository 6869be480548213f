"""The same feature in another form: upstream's own, or the one that the fork had started from."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from carrycheck.conventions.intent import is_backport
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, doubt, pairs
from carrycheck.engine.landmarks import passages
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.engine.vocabulary import names_in
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import facts_of
from carrycheck.model.facts import RELATIONS, SIGNATURE, Fact, Kind, telling
from carrycheck.model.findings import Impact

# The share, and the least number, of a carry's own words that make upstream's new code about the same matter.
_SAME_MATTER, _FEWEST_WORDS = 0.5, 2
_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+")
# Keywords, and words of the facts' own wording, which any two pieces of code share.
_GRAMMAR = frozenset(
    {"call", "set", "if", "return", "when", "not", "nil", "err", "error", "errorf", "ctx", "true", "false", "range"}
    | {"len", "append", "string", "int", "bool", "get", "new", "is", "to", "for", "of", "parameters", "result", "field"}
)
_CHECKS = re.compile(r"(?i)expect|assert|require|should|eventually|fatal|\.error|\.fail|skip")
_CASE = re.compile(r"(?i)\b(?:it|run|entry|test|specify|describe|context)$")


@doubt("own-form", "Upstream's new code in this place is about the same matter.")
def own_form(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    track = ledger.track
    if not track.upstream or not track.head or not track.head.language.is_code:
        return ()
    ours = vocabulary(fact for fact in ledger.missing if not fact.is_logging) - vocabulary(facts_of(track.old))
    if len(shared := ours & vocabulary(ledger.gained())) < max(_FEWEST_WORDS, _SAME_MATTER * len(ours)):
        return ()
    return _replaced(ledger, [fact for fact in ledger.gained() if shared & vocabulary([fact])])


@doubt("added-by-both", "Upstream has added a declaration of the same name, and the head has that one.")
def added_by_both(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    old, base, upstream, head = ledger.track.versions
    if old or not (
        base and upstream and head and head.language.is_code and head.unit.name not in head.language.anonymous
    ):
        return ()
    # What a later commit added to it is a carry on top of the feature, and upstream's form says nothing of that.
    declaration = [fact for fact in base.unit.facts if fact.kind is Kind.DECLARATION]
    first, last = (books.history.author(ledger, side, facts) for facts in (declaration, ledger.missing))
    is_other_form = any(not ledger.base[fact.key] for fact in telling(upstream.unit.facts))
    if not declaration or first != last or not is_other_form or ledger.head != ledger.upstream:
        return ()
    return _replaced(ledger, [fact for fact in head.unit.facts if not ledger.base[fact.key]])


@doubt("backport-arrived", "It was a backport, and upstream's file now has most of the names that it brought.")
def backport_arrived(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    """The subject alone would not do: upstream may have merged it without a part that the fork depends on."""
    trees, (old, base, upstream, _) = books.trees, ledger.track.versions
    if not (base and base.language.is_code):
        return
    before = trees.read(trees.old, (old or base).path)
    after = trees.read(trees.upstream, (upstream or ledger.track.latest).path)
    for passage in passages(ledger.missing):
        own = [name.encode() for name in names_in(passage) if name.encode() not in before]
        author = 2 * sum(name in after for name in own) > len(own) and books.history.author(ledger, side, passage)
        yield from claimed(side, passage if author and is_backport(author.subject) else ())


@doubt("moved-back", "It is upstream's code, which the fork had moved and which is back in its old place.")
def moved_back(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    base = ledger.track.base
    if not (base and base.language.is_code):
        return
    work = [fact for fact in telling(ledger.missing) if fact.name != SIGNATURE and fact.kind not in RELATIONS]
    is_distinct = any(fact.kind is not Kind.BRANCH for fact in work) and names_in(work)
    for track, other in books.ledgers.items():
        back = other.opening[Side.RETURNED]
        if other is ledger or not (back and track.head and is_distinct):
            continue
        is_near = base.language.namespace(base.path) == track.head.language.namespace(track.head.path)
        if is_near and len(found := pairs(work, back)) == len(work):
            yield from (Claim(side, fact, host=track.head) for fact in ledger.missing)
            yield from (Claim(Side.RETURNED, each, track=track) for _, each in found)
            calls = {fact.line for fact in other.missing if bare_name(fact.name) == bare_name(base.unit.name)}
            yield from (
                Claim(side, fact, track=track) for fact in other.missing if fact.line in calls and not ledger.track.head
            )
            return


@doubt("test-adapted", "It only set up or tuned a test of upstream's, which has kept its cases and its checks.")
def test_adapted(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    old, _, upstream, head = ledger.track.versions
    if not (old and upstream and head and head.language.is_code and impact_of(head.path) is Impact.TESTS):
        return ()
    if ledger.upstream == ledger.old and not ledger.written:
        return ()  # Nothing called for an edit.
    checks = [_checks(facts) for facts in (ledger.missing, ledger.returned)]
    return claimed(side, ledger.missing) if checks[0] <= checks[1] and not _has_own_test_data(ledger) else ()


def _checks(facts: Iterable[Fact]) -> int:
    return sum(fact.kind is Kind.CALL and bool(_CHECKS.search(fact.name)) for fact in facts)


def _has_own_test_data(ledger: Ledger) -> bool:
    cases = [fact for fact in ledger.missing if fact.kind is Kind.ENTRY and not fact.slot]
    if any(fact.kind is Kind.ARGUMENT and _CASE.search(fact.name) and '"' in fact.key for fact in ledger.missing):
        return True
    return bool(names_in(cases) - names_in(facts_of(ledger.track.head))) or len(cases) > len(ledger.returned)


def _replaced(ledger: Ledger, theirs: list[Fact]) -> list[Claim]:
    covers = tuple(theirs)
    return [Claim(Side.MISSING, fact, host=ledger.track.head, covers=covers) for fact in ledger.missing]


def vocabulary(facts: Iterable[Fact], with_names: bool = False) -> set[str]:
    code = (w for fact in facts if fact.kind is not Kind.COMMENT for w in (*fact.words, fact.name * with_names))
    return {part.lower() for word in code for part in _PART.findall(word)} - _GRAMMAR
