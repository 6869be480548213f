"""Changes of upstream's that a fork which has gone its own way does not take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, doubt
from carrycheck.engine.landmarks import passages
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.engine.vocabulary import names_in
from carrycheck.git.patches import tidied
from carrycheck.languages.registry import Language, language_of
from carrycheck.model.facts import telling

# A fork that has changed this share of a unit or a file maintains it. Below these sizes a share means nothing.
_OWN_SHARE, _FEWEST_FACTS, _FEWEST_LINES = 0.4, 20, 60
_UPSTREAMS = (Side.UNMERGED, Side.STALE)


@doubt("diverged", "The fork has rewritten much of this code, so upstream's change to it needs porting.", *_UPSTREAMS)
def diverged(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    (old, base, _, _), latest = ledger.track.versions, ledger.track.latest
    # A new declaration of upstream's goes by its file.
    paths = (old.path, base.path) if old and base else (latest.path,) * 2
    if bool(old) != bool(base) or latest.language.is_data or latest.language.importers:
        return ()
    changed = len(telling(ledger.added)) + len(telling(ledger.removed))
    if telling(ledger.removed) and changed >= max(_FEWEST_FACTS, _OWN_SHARE * ledger.old.total()):
        return claimed(side, ledger.open(side))
    return claimed(side, ledger.open(side)) if books.ask(_is_rewritten, *paths) else ()


def _is_rewritten(books: Books, old: str, base: str) -> bool:
    trees = books.trees
    before, ours = (
        Counter(filter(None, map(tidied, trees.lines(*each)))) for each in ((trees.old, old), (trees.base, base))
    )
    taken, given = (before - ours).total(), (ours - before).total()
    return taken + given >= max(_FEWEST_LINES, _OWN_SHARE * before.total()) and taken >= _FEWEST_LINES / 4


@doubt("feature-kept", "It keeps something that upstream removed everywhere and other files still use.", *_UPSTREAMS)
def feature_kept(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    head, stale = ledger.track.head, ledger.opening[Side.STALE]
    if not (head and head.language.is_code and stale):
        return ()
    for name in sorted(names_in(stale) - (ledger.track.upstream.unit.words if ledger.track.upstream else set())):
        if books.renames.is_given_up(name) and books.ask(_holders, name, head.language) - {head.path}:
            return claimed(side, ledger.open(side))
    return ()


def _holders(books: Books, name: str, language: Language) -> set[str]:
    """Two of the files that name it and differ from upstream's. One may be the asker's own."""
    trees, needle = books.trees, name.encode()
    paths = (path for path in trees.changed(trees.upstream, trees.head) if language_of(path) is language)
    return set(islice((path for path in paths if needle in trees.read(trees.head, path)), 2))


@doubt(
    "built-on-forks-removal",
    "It uses a name that the fork has replaced, so it needs porting.",
    Side.UNMERGED,
)
def built_on_forks_removal(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    if not ((head := ledger.track.head) and head.language.is_code):
        return
    now = books.trees.read(books.trees.head, head.path)
    for passage in passages(ledger.unmerged):
        absent = sorted(name for name in names_in(passage) if name.encode() not in now)
        yield from claimed(side, passage if any(map(books.renames.is_given_up_by_fork, absent)) else ())
