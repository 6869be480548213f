"""A patch file that went because the code has its change."""

from __future__ import annotations

from collections.abc import Iterable
from posixpath import basename

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, explanation
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.engine.patch_files import PatchFiles, State
from carrycheck.languages.text.dialects import EMPTY
from carrycheck.model.carry import Fate


@explanation("patch-absorbed", "It is, or names, a patch file whose change the head's code has.", fate=Fate.ABSORBED)
def patch_absorbed(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    path = ledger.track.latest.path
    if ledger.track.latest.language.is_code or not (absorbed := books.index(_absorbed)):
        return ()
    names = [basename(each) for each in absorbed]
    found = [fact for fact in ledger.missing if path in absorbed or any(name in fact.key for name in names)]
    emptied = [fact for fact in ledger.fresh if found and fact.key == EMPTY]
    return claimed(side, found) + claimed(Side.FRESH, emptied)


def _absorbed(books: Books) -> list[str]:
    found = PatchFiles(books.trees.base, books.trees.head).found
    return [path for path, each in found.items() if each.now.state is State.ABSORBED]
