"""Merges three versions of a node. The result has the indentation of theirs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from carrycheck.languages.structure import OPTION, TEXT, Node, Order, Structure
from carrycheck.merge import comments, context, nesting
from carrycheck.merge.conflicts import Conflict, Piece, by_lines, conflicts_in, side
from carrycheck.merge.layout import Layout
from carrycheck.merge.lists import Clash, Lists, Slot

_NAME = re.compile(rb"\w+")
_EMPTY_BLOCK = re.compile(rb"\{\n\s*\}")
_MOST_LINES_BY_WORDS = 3  # In a longer statement, words that are alike say little about what belongs together.


class Merger:
    orders_steps = False

    def merge(self, old: Node | None, ours: Node, theirs: Node) -> list[Piece]:
        if ours.text == theirs.text or (old and old.text == ours.text):
            return [theirs.text]
        if old and old.text == theirs.text:
            return [_in_place(ours, theirs)]
        return self.by_parts(old, ours, theirs)

    def by_parts(self, old: Node | None, ours: Node, theirs: Node) -> list[Piece]:
        pieces = self._by_parts(old, ours, theirs)
        is_short = b"\n" not in ours.text + theirs.text and not theirs.structure.is_data
        if old and is_short and _is_doubled(pieces, old, ours, theirs):
            return _whole(old, ours, theirs)
        if (found := conflicts_in(pieces)) and not any(each and b"\n" in each.text for each in (old, ours, theirs)):
            # A line that is merged in part would show as the text of a side that never had it.
            within = tuple(part for each in found for part in each.within or [each])
            return _whole(old, ours, theirs, any(each.is_final for each in found), within)
        return pieces

    def _by_parts(self, old: Node | None, ours: Node, theirs: Node) -> list[Piece]:
        if old and (wrapped := self._wrapped(old, ours, theirs)):
            return wrapped
        if old and old.kind == "line" and nesting.is_ambiguous(old, ours, theirs):
            return _whole(old, ours, theirs)
        if old and context.is_changed(old, ours, theirs):
            return _whole(old, ours, theirs, is_final=True)
        opens = _opens(old, ours, theirs) and not (old and nesting.is_regrouped(old, ours, theirs))
        pieces = self.merge_children(old, ours, theirs) if opens else None
        if pieces is not None and (not conflicts_in(pieces) or any(each.is_final for each in conflicts_in(pieces))):
            return pieces
        if ours.tokens == theirs.tokens or (old and old.tokens == ours.tokens and old.children):
            return [theirs.text]
        if old and old.tokens == theirs.tokens and old.children:
            return [_in_place(ours, theirs)]
        if newer := theirs.structure.newer(ours, theirs):
            return [_in_place(newer, theirs)]
        # A word that each side has built on in its own way would get both additions, and mean something else.
        smallest = [part for each in conflicts_in(pieces or ()) for part in each.within or [each]]
        is_one_word = any(_NAME.fullmatch(each.old) for each in smallest)
        # So would its neighbour, if the other side has deleted it.
        is_deleted = any(not (each.ours.strip() and each.theirs.strip()) for each in smallest)
        is_unclear = is_one_word or (is_deleted and theirs.order is Order.FIXED)
        if old and not is_unclear and (flat := self._flat(old, ours, theirs)):
            return flat
        return pieces or _whole(old, ours, theirs, is_final=not old)

    def _wrapped(self, old: Node, ours: Node, theirs: Node) -> list[Piece]:
        """One side put it within something new. By their parts, that would get the other side's edit."""
        if old.tokens in (ours.tokens, theirs.tokens):
            return []
        in_ours, in_theirs = nesting.inner_form(old, ours), nesting.inner_form(old, theirs)
        if in_ours and in_theirs and not old.kind.endswith("statement") and ours.tokens != theirs.tokens:
            return _whole(old, ours, theirs, is_final=True)  # Which goes outside is a choice.
        outer, inner, other = (ours, in_ours, theirs) if in_ours else (theirs, in_theirs, ours)
        if not inner or (in_ours and in_theirs) or other.kind != old.kind:
            return []
        if not nesting.fits(old, outer, inner, other):
            return _whole(old, ours, theirs, is_final=True)
        pieces = Merger().merge(old, *((inner, theirs) if in_ours else (ours, inner)))
        if conflicts_in(pieces):
            return _whole(old, ours, theirs)
        shifted = outer.structure.shifted
        text = shifted(side(pieces, "ours"), (theirs if in_ours else inner).margin, inner.margin)
        text = outer.source[outer.start : inner.start] + text + outer.source[inner.end : outer.end]
        return [shifted(text, outer.margin, theirs.margin)]

    def _flat(self, old: Node, ours: Node, theirs: Node) -> list[Piece] | None:
        """Where one side changed the nesting, such as with a block around some statements, lines or words may do."""
        texts, structure = [_in_place(each, theirs) for each in (old, ours, theirs)], theirs.structure
        lines = max(text.count(b"\n") for text in texts)
        if theirs.kind in ("lines", "line", "word") or not (
            lines or all(each.children for each in (old, ours, theirs))
        ):
            return None
        if not any(each.children for each in (old, ours, theirs)):  # A string of several lines.
            return merged_lines(TEXT, *texts)
        if theirs.order is Order.STEPS:
            pieces = merged_lines(structure, *(b"\n" * (text[:1] != b"\n") + text for text in texts))
            merged = side(pieces, "ours")[texts[2][:1] != b"\n" :]
            # What one side put under a condition, the other may have moved elsewhere.
            is_emptied = len(_EMPTY_BLOCK.findall(merged)) > sum(len(_EMPTY_BLOCK.findall(each)) for each in texts[1:])
            return None if conflicts_in(pieces) or is_emptied else [merged]
        if (
            lines < _MOST_LINES_BY_WORDS
            and theirs.starts_line
            and theirs.order is Order.FIXED
            and not structure.is_data
        ):
            pieces = Merger().merge(*(structure.as_words(text, 0, len(text)) for text in texts))
            return None if conflicts_in(pieces) or _is_doubled(pieces, old, ours, theirs) else pieces
        return None

    def slots(
        self, old: Sequence[Node], ours: Sequence[Node], theirs: Sequence[Node], parent: Node
    ) -> list[Slot | Clash]:
        is_tight = parent.order is Order.FIXED and not parent.has_commas
        is_tight &= parent.kind == "line" or b"\n" not in parent.text
        return Lists(old, ours, theirs, parent.order, is_tight, self.orders_steps).merged()

    def lead(self, slot: Slot, before: Slot | Clash | None, leads: Sequence[bytes | None]) -> list[Piece]:
        return _trivia(leads, slot)

    def tail(self, slot: Slot) -> list[Piece]:
        return _trivia([each.tail if each else None for each in slot], slot)

    def added(self, ours: Node) -> bytes:
        return ours.text

    def stranded(self, old: Node | None, ours: Node, theirs: Node, slots: Sequence[Slot | Clash]) -> dict[Node, bytes]:
        return comments.stranded(old, ours, theirs, slots) if old else {}

    def merge_children(self, old: Node | None, ours: Node, theirs: Node) -> list[Piece]:
        slots = self.slots(old.children if old else (), ours.children, theirs.children, theirs)
        layout, pieces = Layout(old, ours, theirs, slots), list[Piece]()
        stranded = self.stranded(old, ours, theirs, slots)
        if layout.headers:
            pieces += self.lead(layout.firsts, None, [layout.headers[each] if each else None for each in layout.firsts])
        for at, slot in enumerate(slots):
            if isinstance(slot, Clash):
                texts = [b"".join(layout.whole(each) for each in run) for run in (slot.ours, slot.old, slot.theirs)]
                pieces.append(Conflict(texts[0], texts[1], texts[2], any(each.kind == OPTION for each in slot.old)))
                continue
            lead = self.lead(slot, slots[at - 1] if at else None, [layout.lead(each, at) for each in slot])
            if side(lead, "ours").startswith(b"\n"):
                pieces += (layout.moved(stranded[each], each) for each in slot if each in stranded)
            if slot.ours and slot.theirs:
                body = self.merge(slot.old, slot.ours, slot.theirs)
            else:
                body = [
                    layout.moved(self.added(slot.ours), slot.ours)
                    if slot.ours
                    else slot.theirs.text
                    if slot.theirs
                    else b""
                ]
            tail = self.tail(slot)
            if conflicts_in(body) and b"\n" not in slot.latest.text:  # A comment there is about its side's value.
                old_tail, our_tail, their_tail = (each.tail if each else b"" for each in slot)
                tail = [Conflict(our_tail, old_tail, their_tail)] if our_tail != their_tail else tail
            if not slot.old and slot.ours and slot.theirs and conflicts_in(body) and b"\n" not in slot.theirs.text:
                lead, body = [], [Conflict(side(lead + body, "ours"), b"", side(lead + body, "theirs"), True)]
            pieces += [*lead, *body, layout.comma(at), *tail]
        if theirs.source.startswith(b"\n", theirs.end):
            pieces += (layout.moved(stranded[each], each.children[-1]) for each in (theirs, ours) if each in stranded)
        return pieces


class _Lines(Merger):
    """By lines, whatever their nesting. A new line is indented as the other side has indented its neighbours."""

    def merge_children(self, old: Node | None, ours: Node, theirs: Node) -> list[Piece]:
        if theirs.kind != "lines":
            return super().merge_children(old, ours, theirs)
        slots, pieces = self.slots(old.children if old else (), ours.children, theirs.children, theirs), list[Piece]()
        before, after = _neighbours(slots), _neighbours(slots[::-1])[::-1]
        for slot, neighbours in zip(slots, zip(before, after, strict=True), strict=True):
            if isinstance(slot, Slot) and slot.ours and slot.theirs:
                leads = [each.lead if each else None for each in slot]
                pieces += [*_trivia(leads, slot), *self.merge(slot.old, slot.ours, slot.theirs), *self.tail(slot)]
                continue
            runs = slot if isinstance(slot, Clash) else [[each] if each else [] for each in slot]
            was, our_text, their_text = (b"".join(each.lead + each.text + each.tail for each in run) for run in runs)
            shifts = {_shift(each, by_ours=not our_text) for each in neighbours}
            if isinstance(slot, Clash) or len(shifts) > 1:
                pieces.append(Conflict(our_text, was, their_text))
            else:
                pieces.append(theirs.structure.shifted(our_text + their_text, *shifts.pop()))
        return pieces


def merged_lines(structure: Structure, *versions: bytes) -> list[Piece]:
    return _Lines().merge(*map(structure.as_lines, versions))


def _neighbours(slots: Sequence[Slot | Clash]) -> list[Slot | None]:
    """For each slot, the last one up to it that all three versions have."""
    found, last = [], None
    for slot in slots:
        last = slot if isinstance(slot, Slot) and all(slot) else last
        found.append(last if last and last.latest.is_item else None)
    return found


def _shift(slot: Slot | None, by_ours: bool) -> tuple[bytes, bytes]:
    """What one side took off a line's indentation, and what it put in its place."""
    if slot is None:
        return b"", b""
    was, now = (each.margin if each else b"" for each in (slot.old, slot.ours if by_ours else slot.theirs))
    return was.removeprefix(now) if was.startswith(now) else b"", now.removeprefix(was) if now.startswith(was) else b""


def _opens(old: Node | None, ours: Node, theirs: Node) -> bool:
    """Whether the three are built alike, so that their children can be merged."""
    is_alike = all(
        each.children and (each.kind == theirs.kind or (each.key and each.key == theirs.key and each.starts_line))
        for each in (old or theirs, ours, theirs)
    )
    is_keyed = ours.order is theirs.order is Order.KEYED
    return is_alike and bool(old or is_keyed or (theirs.structure.is_data and theirs.order is Order.FIXED))


def _is_doubled(pieces: list[Piece], old: Node, ours: Node, theirs: Node) -> bool:
    """A word that both sides brought in was taken for two."""
    shared = {each for each in {*ours.words} & {*theirs.words} - {*old.words} if _NAME.match(each.lstrip(b"./-"))}
    merged = theirs.structure.tokens(side(pieces, "ours")) if shared and not conflicts_in(pieces) else ()
    return any(merged.count(word) > max(ours.words.count(word), theirs.words.count(word)) for word in shared)


def _whole(
    old: Node | None, ours: Node, theirs: Node, is_final: bool = False, within: tuple[Conflict, ...] = ()
) -> list[Piece]:
    return [Conflict(_in_place(ours, theirs), _in_place(old, theirs), theirs.text, is_final, within)]


def _in_place(node: Node | None, place: Node) -> bytes:
    if node is None:
        return b""
    is_comparable = node.source[node.start : node.start + 1].isspace() == place.text[:1].isspace()
    return node.structure.shifted(node.text, node.margin, place.margin) if is_comparable else node.text


def _trivia(versions: Sequence[bytes | None], slot: Slot) -> list[Piece]:
    """White space and comments. They clash only where a tool obeys them, and else the lines of both sides stay."""
    old, ours, theirs = versions
    if ours is None or theirs is None or ours in (old, theirs):
        return [theirs if theirs is not None else ours or b""]
    if theirs == old:
        return [ours]
    was, our_words, their_words = (each.split() for each in (old or b"", ours, theirs))
    if our_words in (was, their_words) or their_words == was:
        return [ours if their_words == was != our_words else theirs]
    is_top = not any(each[:1].isspace() for each in (old or b"", ours, theirs))  # Its first line follows no break.
    pieces = _Lines().merge(*(TEXT.as_lines(b"\n" * is_top + each, Order.LIST) for each in (old or b"", ours, theirs)))
    if not conflicts_in(pieces):
        return [side(pieces, "ours")[is_top:]]
    if any(slot.latest.structure.directive.search(b"".join(each[:3])) for each in conflicts_in(by_lines(pieces))):
        return [Conflict(ours, old or b"", theirs, is_final=True)]
    return [b"".join(comments.union(old or b"", ours, theirs))]
