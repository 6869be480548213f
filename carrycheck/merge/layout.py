"""The white space and the commas of a merged list."""

from __future__ import annotations

from collections.abc import Sequence

from carrycheck.languages.structure import Node, Order
from carrycheck.merge import comments
from carrycheck.merge.conflicts import Conflict, Piece
from carrycheck.merge.lists import Clash, Slot


class Layout:
    """The indentation, the gaps and the commas that a child needs at its place in the merged list."""

    def __init__(self, old: Node | None, ours: Node, theirs: Node, slots: Sequence[Slot | Clash]) -> None:
        self._theirs, self._slots = theirs, slots
        self._parents = {child: parent for parent in (old, ours, theirs) if parent for child in parent.children}
        self._items = {
            parent: [each for each in parent.children if each.is_item] for parent in (old, ours, theirs) if parent
        }
        self._is_list = theirs.order is not Order.FIXED or theirs.has_commas
        positions = [at for at, slot in enumerate(slots) if isinstance(slot, Clash) or slot.latest.is_item]
        self._first, self._last = (positions[0], positions[-1]) if positions else (-1, -1)
        self._comma = next((each.comma for items in self._items.values() for each in items if each.comma), b",")
        # The methods of a class need none.
        self._needs_commas = all(each.comma for items in self._items.values() for each in items[:-1])
        # Whose line breaks the list has: theirs, unless only we have changed them.
        shapes = [each and _is_by_lines(self._items[each]) for each in (old, ours, theirs)]
        is_ours = not self._items[theirs] or (shapes[0] == shapes[2] != shapes[1] and bool(self._items[ours]))
        self._model = self._items[ours if is_ours else theirs]
        # The last comma goes with the line break before the closing bracket.
        ends = [each and _closes_apart(each) for each in (old, ours, theirs)]
        self._ending = self._model if ends[1] == ends[2] else self._items[ours if ends[0] == ends[2] else theirs]
        # A licence or a `#!` line stays at the top of the file, whichever item comes first now.
        self.firsts = Slot(*(each.children[0] if each and each.children else None for each in (old, ours, theirs)))
        is_displaced = theirs.kind == "file" and self.firsts not in slots[:1]
        self.headers = {each: comments.header(each) for each in self.firsts if each and is_displaced}

    def _lead_of(self, child: Node) -> bytes:
        return child.lead.removeprefix(self.headers.get(child, b""))

    def moved(self, text: bytes, child: Node) -> bytes:
        parent, theirs = self._parents[child], self._theirs
        sides = [next((each for each in self._items[node] if each.starts_line), None) for node in (parent, theirs)]
        one, other = sides if child.is_item and self._is_list and all(sides) else (parent, theirs)
        assert one and other
        return child.structure.shifted(text, one.margin, other.margin)

    def whole(self, child: Node) -> bytes:
        return self.moved(self._lead_of(child) + child.text + child.comma + child.tail, child)

    def lead(self, child: Node | None, at: int) -> bytes | None:
        if child is None:
            return None
        lead, model = self.moved(self._lead_of(child), child), self._model
        if not (self._is_list and child.is_item and model):
            return lead
        was_first, own = child is self._items[self._parents[child]][0], lead.lstrip()
        is_broken_apart = self._theirs.has_commas and not own and _is_by_lines(model) != (b"\n" in lead)
        if was_first == (at == self._first) and not (
            is_broken_apart and _is_by_lines(self._items[self._parents[child]]) != _is_by_lines(model)
        ):
            return lead
        like = model[0 if at == self._first else min(1, len(model) - 1)]
        gap = self.moved(like.lead[: len(like.lead) - len(like.lead.lstrip())], like)
        if at != self._first and (like is model[0] or (was_first and child.structure.rank(child) < 0)):
            gap = gap[gap.rfind(b"\n") :] if b"\n" in gap else b" " if self._theirs.has_commas else b"\n" + like.margin
        elif at != self._first and not was_first:
            return gap + own
        return gap + own

    def comma(self, at: int) -> Piece:
        slot = self._slots[at]
        if not self._theirs.has_commas or isinstance(slot, Clash) or not slot.latest.is_item:
            return b""
        if not self._needs_commas:
            return slot.latest.comma
        if at + 1 == self._last and isinstance(last := self._slots[self._last], Clash) and not all(last):
            mark, end = self._comma, self._ending[-1].comma if self._ending else b""
            old, ours, theirs = (mark if run else end for run in last)
            return mark if mark == end else Conflict(ours, old, theirs)
        if at == self._last:
            return self._ending[-1].comma if self._ending else slot.latest.comma
        return slot.latest.comma or self._comma


def _closes_apart(parent: Node) -> bool:
    return any(not last.is_item and b"\n" in last.lead for last in parent.children[-1:])


def _is_by_lines(items: Sequence[Node]) -> bool:
    return bool(items) and b"\n" in items[0].lead
