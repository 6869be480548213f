"""The fork's own code, where the sync wrote in it by hand. Whoever did so had the carry before them."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.engine.books import Books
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
    is_edited = any(not fact.noise for fact in ledger.written)
    for passage in passages(fact for fact in ledger.missing if is_edited and fact.kind is not Kind.UNGUARDED):
        if not any(_is_left_uncalled(fact, head, books) for fact in passage):
            yield from claimed(side, passage)


def _is_left_uncalled(fact: Fact, head: Located, books: Books) -> bool:
    """It called a function of the fork's that is still there."""
    name, trees = bare_name(fact.name), books.trees
    if fact.kind is not Kind.CALL or name in head.unit.words or not books.renames.is_unknown(name):
        return False
    return bool(trees.declaring(name, head, trees.upstream, trees.head, is_wide=True))
