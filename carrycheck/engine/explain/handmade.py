"""Code in which the sync wrote by hand. Whoever did so had the carry before them."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.engine.books import Books
from carrycheck.engine.explain import noise
from carrycheck.engine.explanation import claimed, doubt
from carrycheck.engine.landmarks import passages
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.engine.tracks import Located
from carrycheck.languages.facts import bare_name
from carrycheck.model.facts import Fact, Kind


@doubt("own-code-edited", "The sync edited this declaration of the fork's own, which no merge does unasked.")
def own_code_edited(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    old, _, upstream, head = ledger.track.versions
    # A rebase that leaves a commit out does change the fork's own code.
    if old or upstream or not (head and head.language.is_code) or books.history.blame.is_rebase:
        return
    is_edited = any(not fact.noise and fact.kind is not Kind.COMMENT for fact in ledger.opening[Side.FRESH])
    for passage in passages(fact for fact in ledger.missing if is_edited and fact.kind is not Kind.UNGUARDED):
        if not any(_is_left_uncalled(fact, head, books) for fact in passage):
            yield from claimed(side, passage)


@doubt("argument-rewritten", "In its place the sync passes a variable that neither side passes.")
def argument_rewritten(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    unpaired = (claim.fact for claim in ledger.claims(noise.common, side=Side.FRESH))
    callees = {fact.name for fact in unpaired if fact.kind is Kind.ARGUMENT and fact.locals}
    callees -= {fact.name for fact in ledger.opening[Side.RETURNED]}
    for argument in (each for each in ledger.missing if each.kind is Kind.ARGUMENT and each.name in callees):
        yield from claimed(side, (fact for fact in ledger.missing if argument.span.holds(fact.span)))


def _is_left_uncalled(fact: Fact, head: Located, books: Books) -> bool:
    """It called a function of the fork's that is still there."""
    name, trees = bare_name(fact.name), books.trees
    if fact.kind is not Kind.CALL or name in head.unit.words or not books.renames.is_unknown(name):
        return False
    return bool(trees.declaring(name, head, trees.upstream, trees.head, is_wide=True))
