"""A merge that takes only some of our changes: those on the lines that a caller names."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from carrycheck.languages.structure import Node, Order
from carrycheck.merge.conflicts import Piece
from carrycheck.merge.lists import Clash, Slot
from carrycheck.merge.nodes import Merger
from carrycheck.merge.pairing import paired


class Rows:
    """Some lines of one text."""

    def __init__(self, source: bytes, numbers: Collection[int]) -> None:
        self.source = source
        ends = list(accumulate(len(line) + 1 for line in source.split(b"\n")))
        self._ends = [ends[number - 1] - 1 for number in sorted(numbers) if 0 < number <= len(ends)]

    def touch(self, start: int, end: int) -> bool:
        at = bisect_left(self._ends, start)
        return at < len(self._ends) and self.source.rfind(b"\n", 0, self._ends[at]) < end - 1

    def cover(self, node: Node) -> bool:
        named = bisect_left(self._ends, node.end) - bisect_left(self._ends, node.first)
        return node in self and named == self.source.count(b"\n", node.first, node.end)

    def __contains__(self, node: Node | None) -> bool:
        return node is not None and node.source is self.source and self.touch(node.first, node.end)


class Third(NamedTuple):
    """The lines of the side that is neither ours nor theirs."""

    has: Collection[bytes]
    removed: Collection[bytes]  # It has them less often than the old version.
    alone: Collection[bytes]  # It has them more often than their whole file.


class _Whole(Merger):
    orders_steps = True


class Selective(_Whole):
    """`wanted` are lines of ours that they lack, and `unwanted` lines of theirs that we have not.

    Lines that the `third` side has kept may come back though they are no change of ours.
    With `is_wide`, a node of which every line is wanted gets all of our changes.
    """

    def __init__(self, wanted: Rows, unwanted: Rows, third: Third, is_wide: bool) -> None:
        self._wanted, self._unwanted, self._third, self._is_wide = wanted, unwanted, third, is_wide

    def merge(self, old: Node | None, ours: Node, theirs: Node) -> list[Piece]:
        if ours not in self._wanted and theirs not in self._unwanted:
            return [theirs.text]
        has_lines = (b"\n" in ours.text or b"\n" in theirs.text) and ours.kind != "line"
        if (old and self._is_wide and self._wanted.cover(ours)) or not (
            has_lines and all(each.children for each in (old or theirs, ours, theirs))
        ):
            return _Whole().merge(old, ours, theirs)
        return self.by_parts(old or theirs, ours, theirs)

    def added(self, ours: Node) -> bytes:
        """Of a list in a block of data, only the named entries."""
        if not (ours.structure.is_data and ours in self._wanted and ours.children and b"\n" in ours.text):
            return ours.text
        is_list = all(each.text.startswith(b"- ") and each.key for each in ours.children)
        kept = [each for each in ours.children if not is_list or each in self._wanted or b"\n" not in each.text]
        kept = kept if ours.start < ours.first or kept[:1] == ours.children[:1] else ours.children
        return b"".join(each.lead + self.added(each) + each.comma + each.tail for each in kept)

    def lead(self, slot: Slot, before: Slot | Clash | None, leads: Sequence[bytes | None]) -> list[Piece]:
        ours, theirs, follows_ours = slot.ours, slot.theirs, isinstance(before, Slot) and not before.theirs
        if not (ours and theirs):
            return super().lead(slot, before, leads)
        is_named = any(
            node.source is rows.source and rows.touch(node.start - len(node.lead) + 1, node.first + 1)
            for node, rows in ((ours, self._wanted), (theirs, self._unwanted))
        )
        return super().lead(slot, before, leads) if is_named or follows_ours else [leads[2] or b""]

    def stranded(self, old: Node | None, ours: Node, theirs: Node, slots: Sequence[Slot | Clash]) -> dict[Node, bytes]:
        return {}  # Most of our children are left out on purpose.

    def tail(self, slot: Slot) -> list[Piece]:
        is_named = slot.ours and slot.ours in self._wanted and self._wanted.touch(slot.ours.end - 1, slot.ours.end)
        return [slot.theirs.tail] if slot.theirs and not is_named else super().tail(slot)

    def slots(
        self, old: Sequence[Node], ours: Sequence[Node], theirs: Sequence[Node], parent: Node
    ) -> list[Slot | Clash]:
        to_ours, to_theirs = (paired(old, side, parent.order) for side in (ours, theirs))
        our_new, their_new = (
            [each for at, each in enumerate(side) if at not in taken]
            for side, taken in ((ours, {*to_ours.values()}), (theirs, {*to_theirs.values()}))
        )
        # Where they have a part of what we added, that part stands in for the old version.
        found = ((our_new[i], their_new[j]) for i, j in paired(our_new, their_new, parent.order).items())
        partial = {x: y for x, y in found if x.key == y.key and (_is_part(y, x) or self._is_stale(y))}
        now = {old[i]: theirs[j] for i, j in to_theirs.items()}
        same = {each.tokens for each in old}
        nested = b"\0".join(token for each in theirs if each.tokens not in same for token in each.tokens)
        rows = list(self._chosen(old, ours, to_ours, now, partial, parent.order, nested))
        extra = {each for each in their_new if self._is_surplus(each) and self._is_stale(each)} - {*partial.values()}
        # What we deleted and they changed goes, if it is named and we have nothing in its place.
        gone = {
            x
            for x, y in rows
            if x in now and not y and not any(each in self._wanted for each in our_new) and self._is_surplus(now[x])
        }
        gone |= {x for x, y in rows if partial and x in now and not y and x.tokens == now[x].tokens}
        rows, extra = [row for row in rows if row[0] not in gone], extra | {now[each] for each in gone}
        was, mine = ([row[at] for row in rows if row[at]] for at in (0, 1))
        return super().slots(was, mine, [each for each in theirs if each not in extra], parent)  # type: ignore[arg-type]

    def _is_stale(self, node: Node) -> bool:
        """It is named, and is not the third side's work."""
        end = node.source.find(b"\n", node.first)
        line = node.source[node.source.rfind(b"\n", 0, node.first) + 1 : end].strip()
        return node in self._unwanted and line not in self._third.has

    def _is_surplus(self, node: Node) -> bool:
        if node not in self._unwanted or not (node.is_item and node.starts_line):
            return False
        return self._unwanted.touch(node.first, node.first + 1)

    def _chosen(
        self,
        old: Sequence[Node],
        ours: Sequence[Node],
        pairs: dict[int, int],
        now: dict[Node, Node],
        partial: dict[Node, Node],
        order: Order,
        nested: bytes,
    ) -> Iterator[tuple[Node | None, Node | None]]:
        """An old list and one of ours that differ in the named changes alone. `nested` is all that they changed."""
        origin = {j: i for i, j in pairs.items()}
        anchors = [(-1, -1), *sorted((i, j) for j, i in origin.items())]
        edits: list[tuple[list[Node], Sequence[Node], tuple[int, int] | None]]
        if order is Order.KEYED:  # What we deleted is looked at last, since the order tells nothing.
            edits = [
                ([], ours[j : j + 1], None) if j not in origin else ([], [], (origin[j], j)) for j in range(len(ours))
            ]
            edits.append(([each for i, each in enumerate(old) if i not in pairs], [], None))
        else:
            edits = [
                (list(old[i + 1 : x]), ours[j + 1 : y], (x, y) if x < len(old) else None)
                for (i, j), (x, y) in pairwise([*anchors, (len(old), len(ours))])
            ]
        moved = {node.tokens for _, added, _ in edits for node in added if node in self._wanted}
        for removed, added, kept in edits:
            is_named = any(each in self._wanted for each in added) or any(now.get(e) in self._unwanted for e in removed)
            is_whole = is_named and order in (Order.FIXED, Order.STEPS)
            for node in removed:
                goes = is_whole or now.get(node) in self._unwanted or (is_named and order is Order.LIST and bool(added))
                yield node, None if goes or node.tokens in moved else node
            for node in added:
                if node in partial or is_whole or node in self._wanted:
                    yield partial.get(node), node
            if kept:
                was, node = old[kept[0]], ours[kept[1]]
                is_dropped = was not in now and node in self._wanted and node.starts_line
                heading = was.text.partition(b"\n")[0].strip()
                if (
                    is_dropped
                    and heading in self._third.alone
                    and not all(
                        line.strip() in self._third.removed for line in was.text.split(b"\n") if line.strip(b"\t })")
                    )
                    and b"\0".join(was.structure.tokens(heading)) not in nested
                ):
                    yield None, node
                else:
                    yield was, node if was in now or node in self._wanted else was


def _is_part(theirs: Node, ours: Node) -> bool:
    if ours.structure.is_data and not ours.key:  # The entries of a list all begin alike.
        return {*theirs.words} <= {*ours.words}
    is_block = b"\n" in ours.text and (ours.key or ours.text.partition(b"\n")[0] == theirs.text.partition(b"\n")[0])
    return bool(is_block) or theirs.tokens == ours.tokens
