"""A setting that follows a value which upstream changed elsewhere, such as a port or the name of a Service."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, partial

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import explanation, pairs, swapped
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate
from carrycheck.model.facts import WORD, Fact

# Shorter numbers, and these words, change in unrelated places by chance.
_SHORTEST = 3
_COMMON = ("true", "false", "null", "yes", "off")


@explanation("follows-upstream", "The sync changed one word in it, as upstream did in its own files.", fate=Fate.MOVED)
def follows_upstream(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    if not ledger.track.latest.language.is_data:
        return ()
    is_replaced = books.index(_asker)

    def follows(fact: Fact, other: Fact) -> bool:
        changes = {
            pair for pair in zip(*(WORD.findall(f.key) for f in (fact, other)), strict=True) if pair[0] != pair[1]
        }
        return len(changes) == 1 and is_replaced(*changes.pop())

    return swapped(side, Side.FRESH, pairs(ledger.missing, ledger.fresh, lambda fact: WORD.sub("w", fact.key), follows))


def _asker(books: Books) -> Callable[[str, str], bool]:
    trees = books.trees
    return cache(lambda old, new: trees.of_upstream(partial(_is_replaced, trees, old, new), "replaced", old, new))


def _is_replaced(trees: Trees, old: str, new: str) -> bool:
    """Upstream changed some line in nothing but this, and the old word has left that file."""
    if len(old) < _SHORTEST or old.lower() in _COMMON:
        return False
    paths = [path for path in trees.changed(trees.old, trees.upstream) if path in trees.old and path in trees.upstream]
    trees.old.expect(paths)
    holders = [path for path in paths if old.encode() in trees.read(trees.old, path)]
    trees.upstream.expect(holders)
    for path in (path for path in holders if new.encode() in trees.read(trees.upstream, path)):
        before, after = (
            {tuple(WORD.findall(line)) for line in trees.lines(tree, path) if old in line or new in line}
            for tree in (trees.old, trees.upstream)
        )
        edited = {tuple(new if word == old else word for word in line) for line in before if old in line}
        if edited & (after - before) and not any(old in line for line in after):
            return True
    return False
