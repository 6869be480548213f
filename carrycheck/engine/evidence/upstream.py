"""Does the other side have the same thing in a form of its own, or did upstream once have it?"""

from __future__ import annotations

from functools import lru_cache

from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Edit
from carrycheck.engine.evidence.words import parts_of, share, words_of
from carrycheck.engine.history import History, probes
from carrycheck.git.repository import Commit
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import WORD, Fact, telling

# The share, and the least number, of a change's own words that make other code about the same matter.
_SAME_MATTER, _FEWEST_PARTS = 0.5, 2


def own_form(change: Change, words: set[str]) -> list[Fact]:
    """The other side's new facts in this unit that are about the same matter as these words."""
    old, new = _parts(change.other)
    ours = parts_of(words) - old
    shared = ours & new
    if len(shared) < _FEWEST_PARTS or share(ours, shared) < _SAME_MATTER:
        return []
    return [fact for fact in change.other.gained if shared & parts_of(words_of([fact]))]


@lru_cache(maxsize=2)  # A unit's changes are asked about in a row.
def _parts(edit: Edit) -> tuple[set[str], set[str]]:
    return parts_of(WORD.findall(" ".join(edit.old.counts))), parts_of(words_of(edit.gained))


def once_had(change: Change, trees: Trees, history: History) -> Commit | None:
    """The commit with which upstream took most of its lines. It has changed them since, or they would be there."""
    lines = probes(telling(change.facts), trees.lines(trees.base, change.source.path))
    for path in dict.fromkeys((change.source.path, change.unit.track.latest.path)):
        had = trees.read(trees.old, path), trees.read(trees.upstream, path)
        new = [line for line in lines if not any(line.encode(errors="replace") in each for each in had)]
        if commit := history.upstream_authors.first_with(path, new, len(new) // 2 + 1) if new else None:
            return commit
    return None
