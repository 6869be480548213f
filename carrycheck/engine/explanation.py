"""An explanation: one named reason why a difference is no loss."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from carrycheck.engine.books import Books
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact

Find = Callable[[Ledger, Side, Books], Iterable[Claim]]
Pair = tuple[Fact, Fact]

# In a table that was written anew, each of thousands of entries looks like every other. The unpaired stay open.
_MOST_REFUSALS = 100_000

LACKING = (Side.MISSING, Side.UNMERGED)


@dataclass(frozen=True, eq=False)
class Explanation:
    """`find` is asked about each of `sides` that has open facts. It changes nothing."""

    name: str
    sentence: str
    find: Find
    sides: tuple[Side, ...]
    fate: Fate | None  # What the carry counts as, where no finding says.
    outranks_proof: bool  # It holds even for a fact that the head has provably undone.
    is_doubtful: bool = False  # The evidence is mixed, so what it explains is still a warning.


def explanation(
    name: str, sentence: str, *sides: Side, fate: Fate | None = None, outranks_proof: bool = False
) -> Callable[[Find], Explanation]:
    return lambda find: Explanation(name, sentence, find, sides or (Side.MISSING,), fate, outranks_proof)


def doubt(name: str, sentence: str, *sides: Side) -> Callable[[Find], Explanation]:
    return lambda find: Explanation(name, sentence, find, sides or (Side.MISSING,), None, True, is_doubtful=True)


def claimed(side: Side, facts: Iterable[Fact]) -> list[Claim]:
    return [Claim(side, fact) for fact in facts]


def swapped(side: Side, other_side: Side | None, found: Iterable[Pair]) -> Iterator[Claim]:
    """Each fact with its successor, which is explained too if it is open on `other_side`."""
    for fact, other in found:
        yield Claim(side, fact, other)
        if other_side:
            yield Claim(other_side, other)


def pairs(
    facts: Sequence[Fact],
    others: Sequence[Fact],
    shape: Callable[[Fact], str] = attrgetter("shape"),
    allowed: Callable[[Fact, Fact], bool] = lambda fact, other: True,
) -> list[Pair]:
    """Facts with others of their shape. Each is in one pair at most."""
    if not facts or not others:
        return []
    waiting: defaultdict[str, list[Fact]] = defaultdict(list)
    for other in others:
        waiting[shape(other)].append(other)
    found, refusals = [], 0
    for fact in facts:
        candidates = waiting.get(shape(fact), [])
        tried = candidates if refusals < _MOST_REFUSALS else candidates[:1]
        match = next((at for at, other in enumerate(tried) if allowed(fact, other)), None)
        refusals += len(tried) if match is None else match
        if match is not None:
            found.append((fact, candidates.pop(match)))
    return found
