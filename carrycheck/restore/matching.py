"""Which of one version's neighbouring blocks is which of another's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from carrycheck.restore.blocks import Block

# The share of words that two blocks must have in common to be two forms of one.
_ALIKE = 0.5
# Blocks of two names are one only if they have this share of at least so many words.
_NEARLY_ALL, _MANY_WORDS = 0.9, 20
# Past this many pairs the passage was rewritten, and a likeness would be chance.
_MOST_PAIRS = 40_000


def matched(before: Sequence[Block], after: Sequence[Block]) -> dict[Block, Block]:
    """In order: first those that are equal, then the likest between them."""
    found: dict[Block, Block] = {}
    matcher = SequenceMatcher(None, [each.flat for each in before], [each.flat for each in after], autojunk=False)
    for verb, low, high, other_low, other_high in matcher.get_opcodes():
        ours, theirs = before[low:high], after[other_low:other_high]
        found.update(zip(ours, theirs, strict=True) if verb == "equal" else _likest(ours, theirs))
    return found


def likeness(one: Block, other: Block) -> float:
    if one.is_comment != other.is_comment:
        return 0.0
    if one.slot and other.slot and one.slot != other.slot:
        is_renamed = (
            one.inner_words.total() >= _MANY_WORDS and _share(one.inner_words, other.inner_words) >= _NEARLY_ALL
        )
        return _ALIKE if is_renamed else 0.0
    if any(a.own_words and a.flat == inner.flat for a, b in ((one, other), (other, one)) for inner in b.children):
        return 0.0  # One wraps the other.
    header = 1.0 if one.header == other.header else _share(one.own_words, other.own_words)
    if one.slot and one.slot == other.slot:
        return max(_ALIKE, (header + _share(one.inner_words, other.inner_words)) / 2)
    if not (one.inner_words and other.inner_words):
        whole = _share(one.own_words + one.inner_words, other.own_words + other.inner_words)
        return max(whole, _ALIKE if one.header == other.header else 0.0)
    inner = _share(one.inner_words, other.inner_words)
    return (header + inner) / 2 if one.own_words or other.own_words else inner


def _share(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total() or 1)


def _likest(before: Sequence[Block], after: Sequence[Block]) -> Iterator[tuple[Block, Block]]:
    if len(before) * len(after) > _MOST_PAIRS:
        return
    best = [[0.0] * (len(after) + 1) for _ in range(len(before) + 1)]
    for i in reversed(range(len(before))):
        for j in reversed(range(len(after))):
            score = likeness(before[i], after[j])
            best[i][j] = max(best[i + 1][j], best[i][j + 1], score**3 + best[i + 1][j + 1] if score >= _ALIKE else 0)
    i = j = 0
    while i < len(before) and j < len(after):
        if best[i][j] == best[i + 1][j]:
            i += 1
        elif best[i][j] == best[i][j + 1]:
            j += 1
        else:
            yield before[i], after[j]
            i, j = i + 1, j + 1
