"""Which child of an old node is which child of a new one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import Indel

from carrycheck.languages.structure import Node, Order

Pairs = dict[int, int]  # From a position in the old list to one in the new.

ALIKE = 0.5  # The share of their tokens that two forms of one item have in common.
_ALIKE_UNDER_ANOTHER_KEY = 0.75
_FEWEST_TOKENS = 12  # Shorter items with different keys are alike by chance.
_MOST_COMPARISONS = 40_000  # Between two anchors. Past this, the items there count as replaced.
_MOST_CELLS = 10**9  # The table of a longest common subsequence takes a bit for each.


def likeness(one: Sequence[Hashable], other: Sequence[Hashable]) -> float:
    return Indel.normalized_similarity(one, other) if len(one) * len(other) < _MOST_CELLS else 0.0


def common(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """A longest common subsequence."""
    if len(old) * len(new) > _MOST_CELLS:  # Halve both at a value that each has once.
        counts, where = Counter([*old, *new]), {value: at for at, value in enumerate(new)}
        anchors = [at for at, value in enumerate(old) if counts[value] == 2 and value in where]
        if not anchors:
            return {}
        i = anchors[len(anchors) // 2]
        j = where[old[i]]
        rest = {i + 1 + x: j + 1 + y for x, y in common(old[i + 1 :], new[j + 1 :]).items()}
        return common(old[:i], new[:j]) | {i: j} | rest
    numbers: dict[Hashable, int] = {}
    one, other = ([numbers.setdefault(each, len(numbers)) for each in side] for side in (old, new))
    blocks = Indel.opcodes(one, other).as_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def paired(old: Sequence[Node], new: Sequence[Node], order: Order) -> Pairs:
    return _by_key(old, new) if order is Order.KEYED else _in_order(old, new, order)


def _in_order(old: Sequence[Node], new: Sequence[Node], order: Order) -> Pairs:
    was, now = ([_identity(each, order) for each in side] for side in (old, new))
    pairs = common(was, now)
    if order is Order.FIXED and len(old) == len(new):  # Of arguments that are alike, the place tells which is which.
        pairs = max({at: at for at in range(len(old)) if was[at] == now[at]}, pairs, key=len)
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *sorted(pairs.items()), (len(old), len(new))]):
        before, after = old[i + 1 : next_i], new[j + 1 : next_j]
        if order is Order.FIXED and len(before) == len(after) == 1 and before[0].is_item and after[0].is_item:
            pairs[i + 1] = j + 1
        else:
            pairs |= {i + 1 + x: j + 1 + y for x, y in _most_alike(before, after) if not _clings(before[x], order)}
    taken = set(pairs.values())
    for i in (at for at, node in enumerate(old) if at not in pairs and _clings(node, order)):
        j = pairs.get(i - 1, len(new) if i else -1) + 1
        if j < len(new) and j not in taken and _score(old[i], new[j], keyed=False):
            pairs[i] = j
    return dict(sorted(pairs.items()))


def _clings(node: Node, order: Order) -> bool:
    """The checks of errors are all alike, so each is known by the statement before it."""
    return order is Order.STEPS and bool(node.structure.clings.match(node.source, node.start))


def _identity(node: Node, order: Order) -> Hashable:
    return node.key if node.key and order is Order.FIXED else node.tokens


def _by_key(old: Sequence[Node], new: Sequence[Node]) -> Pairs:
    repeated = {key for side in (old, new) for key, times in Counter(each.key for each in side).items() if times > 1}

    def identity(node: Node) -> Hashable:
        return (node.key, node.tokens) if node.key is None or node.key in repeated else node.key

    waiting: dict[Hashable, list[int]] = {}
    for at in reversed(range(len(new))):
        waiting.setdefault(identity(new[at]), []).append(at)
    pairs = {at: found.pop() for at, node in enumerate(old) if (found := waiting.get(identity(node)))}
    left, right = sorted(set(range(len(old))) - pairs.keys()), sorted(set(range(len(new))) - set(pairs.values()))
    pairs |= {left[x]: right[y] for x, y in _most_alike([old[i] for i in left], [new[j] for j in right], keyed=True)}
    return dict(sorted(pairs.items()))


def _most_alike(old: Sequence[Node], new: Sequence[Node], keyed: bool = False) -> Iterator[tuple[int, int]]:
    """The best pairs first, as far as they keep their order."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        return
    scores = ((-_score(x, y, keyed), abs(i - j), i, j) for i, x in enumerate(old) for j, y in enumerate(new))
    chosen = list[tuple[int, int]]()
    for _, _, i, j in sorted(each for each in scores if each[0]):
        if all(i != x and j != y and (keyed or (i < x) == (j < y)) for x, y in chosen):
            chosen.append((i, j))
            yield i, j


def _score(old: Node, new: Node, keyed: bool) -> float:
    """0 for two that are not one."""
    if not (old.is_item and new.is_item):
        return 0.0
    if old.key is not None and old.key == new.key:
        return 1 + likeness(old.words, new.words)
    if old.kind != new.kind and keyed:
        return 0.0
    score = likeness(old.words, new.words)
    if keyed and (old.key or new.key):
        return score if score >= _ALIKE_UNDER_ANOTHER_KEY and len(old.tokens) >= _FEWEST_TOKENS else 0.0
    # A block whose heading stands is the same block, however much its body grew.
    heading, is_block, _ = old.text.partition(b"\n")
    if is_block and len(heading) > len(b"try:") and new.text.startswith(heading + b"\n"):
        return max(score, ALIKE) + 0.25
    return score if score > ALIKE or (score == ALIKE and old.words[0] == new.words[0] != b"-") else 0.0
