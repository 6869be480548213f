"""Lines that upstream moved to another file, in a language that has no declarations to follow them by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, explanation, pairs
from carrycheck.engine.landmarks import passages
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact, Kind, telling

# So many of upstream's lines on each side of a carried one tell where it belongs, and so many must have gone there.
_NEIGHBOURS, _FEWEST_MOVED = 3, 2
_KIN = (("c", "h", "cc", "cpp", "hpp", "cu"), ("sh", "bash"), ("java", "kt"))  # Code moves between these.


@explanation("relocated", "Upstream moved the lines around it to another file, and it is there.", fate=Fate.MOVED)
def relocated(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    for passage in passages(ledger.missing):
        if not (home := new_home(ledger, passage, books)):
            continue
        for holder in (each for each in books.ledgers.values() if each.track.head == home):
            found = pairs(passage, holder.fresh)
            for fact, other in found:
                yield from (Claim(side, fact, other, home), Claim(Side.FRESH, other, track=holder.track))
            if len(telling(fact for fact, _ in found)) == len(telling(passage)):
                yield from claimed(side, passage)


@explanation(
    "removed-before-the-move", "Upstream moved the line here from where the fork had removed it.", Side.UNMERGED
)
def removed_at_its_old_place(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    here = {fact.shape for fact in ledger.gained()} if ledger.unmerged[0].kind is Kind.LINE else set()
    for source in books.index(_given_up) if here else ():
        left = [f for f in telling(facts_of(source.track.old)) if source.upstream[f.key] < source.old[f.key]]
        if source is not ledger and any(fact.shape in here for fact in left):
            removed = [fact for fact in source.removed if source.upstream[fact.key] < source.old[fact.key]]
            yield from claimed(side, (fact for fact, _ in pairs(ledger.unmerged, removed)))


def _given_up(books: Books) -> list[Ledger]:
    return [each for each in books.ledgers.values() if any(fact.kind is Kind.LINE for fact in each.removed)]


def new_home(ledger: Ledger, carried: Sequence[Fact], books: Books) -> Located | None:
    """The unit of the head to which upstream moved the lines that stood around these, or that these had replaced."""
    track, trees = ledger.track, books.trees
    is_text = not track.latest.language.is_code and all(fact.kind in (Kind.LINE, Kind.COMMENT) for fact in carried)
    if not (track.old and track.base and carried and is_text):
        return None
    theirs = [fact for fact in telling(facts_of(track.base)) if ledger.old[fact.key]]
    above = [fact for fact in theirs if fact.line < carried[0].line][-_NEIGHBOURS:]
    below = [fact for fact in theirs if fact.line > carried[-1].line][:_NEIGHBOURS]
    near = (*above, *below, *telling(ledger.removed))
    left = {fact.shape: fact.name for fact in near if ledger.upstream[fact.key] < ledger.old[fact.key]}
    if len(left) < _FEWEST_MOVED:
        return None
    ending = track.old.path.rpartition(".")[2]
    endings = next((kin for kin in _KIN if ending in kin), (ending,))
    paths = [path for path in trees.changed(trees.old, trees.upstream) if path.rpartition(".")[2] in endings]
    # The longest run of a line without blanks is there in any layout, and far quicker to find than a fact.
    clues = [max(text.split() or [""], key=len).encode(errors="replace") for text in left.values()]
    trees.upstream.expect(paths)
    likely = (path for path in paths if path != track.latest.path and _has_gained(clues, path, trees))
    votes = Counter[tuple[str, str]]()
    for each in trees.units(trees.upstream, likely):
        before = trees.find(trees.old, *each.address)
        gained = each.unit.shapes - before.unit.shapes if before else each.unit.shapes
        votes[each.address] = len(left.keys() & gained.keys())
    return next((trees.find(trees.head, *each) for each, n in votes.most_common(1) if n >= _FEWEST_MOVED), None)


def _has_gained(clues: list[bytes], path: str, trees: Trees) -> bool:
    now = trees.read(trees.upstream, path)
    present = [clue for clue in clues if clue in now]
    before = trees.read(trees.old, path) if len(present) >= _FEWEST_MOVED else now
    return sum(now.count(clue) > before.count(clue) for clue in present) >= _FEWEST_MOVED
