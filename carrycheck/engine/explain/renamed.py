"""Code that follows a new name has lost nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from carrycheck.engine.books import Books
from carrycheck.engine.explain.restyled import PLACED, only_in_style
from carrycheck.engine.explanation import LACKING, claimed, explanation, pairs, swapped
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.languages.registry import bare_name
from carrycheck.model.carry import Fate
from carrycheck.model.facts import WORD, Fact, Kind

_LEADING_FIELDS = re.compile(r"\.\w++(?=\.\w++\.\w)")


@explanation("renamed", "The head has it under the new name of a declaration that it uses.", *LACKING, fate=Fate.MOVED)
def renamed(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    facts = ledger.open(side)
    for other_side in (Side.FRESH, side.undone):
        found = pairs(facts, ledger.open(other_side), books.renames.shape, _differ)
        yield from swapped(side, other_side, found)
        taken = {fact for fact, _ in found}
        facts = tuple(fact for fact in facts if fact not in taken)


@explanation("renamed-upstream", "The head has it with a name that upstream replaced throughout.", fate=Fate.MOVED)
def renamed_upstream(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    if not ledger.track.latest.language.is_code:
        return ()
    return swapped(side, Side.FRESH, pairs(ledger.missing, ledger.fresh, _skeleton, books.renames.one_for_other))


@explanation("reached-another-way", "The head reaches the same member through more fields, or fewer.")
def reached_another_way(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    if not ledger.track.latest.language.is_code:
        return ()
    found = pairs(ledger.missing, ledger.fresh, _by_last_fields, lambda a, b: a.shape.count(".") != b.shape.count("."))
    return swapped(side, Side.FRESH, found)


@explanation("imported-another-way", "The head passes it to the same function, by a longer or shorter name.", *LACKING)
def imported_another_way(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    """Whether it is the same function is for the call's own fact to say."""
    lacking = {fact.name for fact in ledger.open(side) if fact.kind is Kind.CALL}
    arguments = [fact for fact in ledger.open(side) if fact.kind is Kind.ARGUMENT and fact.name not in lacking]
    written = [fact for fact in ledger.opening[Side.FRESH] if arguments and fact.kind is Kind.ARGUMENT]
    return swapped(side, Side.FRESH, pairs(arguments, written, _unqualified, _is_shorthand))


@explanation(
    "import-redirected",
    "The head imports it from the same module by another path, or upstream's module is gone.",
    outranks_proof=True,
)
def import_redirected(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    trees, base, head = books.trees, ledger.track.base, ledger.track.head
    lacking = [fact for fact in ledger.missing if fact.kind is Kind.IMPORT and fact.slot]
    if not (base and head and lacking):
        return
    imports = {fact.slot: fact for fact in head.unit.facts if fact.kind is Kind.IMPORT}
    for fact in lacking:
        if not (now := imports.get(fact.slot)):
            continue
        was = base.language.homes(fact.name, base.path, trees.base.entries)
        is_upstreams = all(path in trees.old for path, _ in was) if was else fact.name.startswith(".")
        ours, theirs = (head.language.homes(each.name, head.path, trees.head.entries)[:1] for each in (fact, now))
        if theirs and (ours == theirs or (is_upstreams and not ours)):
            yield Claim(side, fact, now)


@explanation("declaration-renamed", "The declaration goes by another name.", Side.MISSING, Side.RETURNED, Side.FRESH)
def declaration_renamed(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    code = [fact for fact in ledger.open(side) if fact.kind is not Kind.COMMENT]
    is_renamed = code and all(fact.kind is Kind.DECLARATION and books.renames.was_renamed(fact.name) for fact in code)
    return claimed(side, ledger.open(side)) if is_renamed else ()


@explanation("absorbed-renamed", "Upstream took it, under other names.")
def absorbed_under_another_name(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    gained, in_style = ledger.gained(), only_in_style(ledger, side)
    found = pairs(ledger.missing, gained, books.renames.shape, _differ)
    taken = {fact for fact, _ in found}
    rest = [fact for fact in ledger.missing if fact not in taken and fact.kind not in PLACED]
    return swapped(side, None, found + pairs(rest, gained, allowed=lambda a, b: a.key != b.key and in_style(a, b)))


def _differ(fact: Fact, other: Fact) -> bool:
    return fact.shape != other.shape


def _unqualified(argument: Fact) -> str:
    return argument.shape[argument.shape.find(bare_name(argument.name)) :]


def _is_shorthand(fact: Fact, other: Fact) -> bool:
    return fact.name.endswith(f".{other.name}") or other.name.endswith(f".{fact.name}")


def _by_last_fields(fact: Fact) -> str:
    """`in.vm.State.Get` is `vm.State.Get` once upstream passes the inner value itself."""
    return _LEADING_FIELDS.sub("", fact.shape)


def _skeleton(fact: Fact) -> str:
    return f"{fact.kind} {WORD.sub('', fact.shape)}"
