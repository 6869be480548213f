"""Makes the donor's edits to one unit again in the head: a three-way merge of blocks, for chosen lines only.

The donor is the base for a carry, and upstream for a change of upstream's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from carrycheck.restore import placing, words
from carrycheck.restore.blocks import Block, Index, Text
from carrycheck.restore.edits import Edit, Refusal
from carrycheck.restore.matching import matched
from carrycheck.restore.wishes import Wish

Blocks = Sequence[Block]


class Graft:
    def __init__(self, old: list[Block], donor: list[Block], other: list[Block], head: list[Block], wish: Wish) -> None:
        """`other` is the version of the side that is not the donor."""
        self._roots, self._wish = (old, donor, head), wish
        self._old, self._donor, self._other, self._head = map(Index, (old, donor, other, head))
        self._edits: list[Edit] = []
        self._removed: set[Block] = set()

    def edits(self, head: Text) -> list[Edit]:
        self._text = head
        old, donor, now = self._roots
        is_whole = not now or (now[0].parent is head.root and len(now) == len(head.root.children))
        self._level(old, donor, now, head.root if is_whole else None)
        gone = [each for each in self._removed if not any(each is not o and each.row in o.rows for o in self._removed)]
        runs: list[list[Block]] = []
        for block in sorted(gone, key=lambda each: each.row):
            if runs and runs[-1][-1].end == block.start and not self._is_refilled(block):
                runs[-1].append(block)
            else:
                runs.append([block])
        return [*self._edits, *(placing.removed(run, self._is_refilled(run[0])) for run in runs)]

    def _is_refilled(self, block: Block) -> bool:
        return any(edit.start == edit.end == block.row for edit in self._edits)

    def _level(self, old: Blocks, donor: Blocks, head: Blocks, home: Block | None) -> None:
        origins, now = matched(donor, old), matched(old, head)
        now |= {each: far for each in old if each not in now and (far := self._far(each, self._old, now))}
        found = self._counterparts(donor, head, origins, now)
        for block, origin in list(origins.items()):
            asked = self._wish.wanted if origin.flat == block.flat else self._wish.needed
            if block not in found and self._other.count(origin) and block.holds(asked):
                del origins[block]  # Both sides have it, and the sync dropped it whole.
        for block in donor:
            if block in found or block in origins:
                with self._unless_wording(block):
                    self._statement(origins.get(block), block, found.get(block))
        taken = set(found.values())
        dropped = {
            each: now[each] for each in old if each not in origins.values() and now.get(each) not in (None, *taken)
        }
        for is_new, group in groupby(donor, lambda each: each not in found and each not in origins):
            for run in self._runs(list(group)) if is_new else ():
                replaced = {each: dropped[each] for each in _gap(run, donor, old, origins) if each in dropped}
                known = [each for each in donor if each in found or each in origins or each in run]
                with self._unless_wording(*run):
                    self._insert(run, known, found, home, dropped, replaced)
        for before, block in dropped.items():
            if block.holds(self._wish.unwanted) and block not in self._removed:
                self._remove(before, block)
        gone = {each.row for each in dropped.values() if each in self._removed}
        for block in sorted(dropped.values(), key=lambda each: -each.row):
            if block.is_comment and block.end in gone:  # It was about what goes.
                self._removed.add(block)
                gone.add(block.row)

    @contextmanager
    def _unless_wording(self, *blocks: Block) -> Iterator[None]:
        """A message or a log line that cannot come back does not hold up the rest."""
        edits, removed = list(self._edits), set(self._removed)
        try:
            yield
        except Refusal:
            if any(each.holds(self._wish.needed) for each in blocks):
                raise
            self._edits, self._removed = edits, removed

    def _far(self, block: Block, home: Index, taken: dict[Block, Block]) -> Block | None:
        """Upstream may have wrapped or moved it within the unit."""
        found = self._head.like(block, home)
        return found if found and found not in taken.values() else None

    def _counterparts(
        self, donor: Blocks, head: Blocks, origins: dict[Block, Block], now: dict[Block, Block]
    ) -> dict[Block, Block]:
        direct, found = matched(donor, head), {}
        for block in donor:
            near, origin = direct.get(block), origins.get(block)
            if (
                near
                and near.flat == block.flat
                and not (origin is None and near in now.values() and self._is_lost(block))
            ):
                found[block] = near
            elif origin in now:
                found[block] = now[origin]
            elif near and near not in now.values() and self._is_damaged_copy(block, near):
                found[block] = near
        slots = {each.slot: each for each in head if each.slot and each not in found.values()}
        for block in (each for each in donor if each not in found and each.slot in slots):
            if sum(each.slot == block.slot for each in head) == 1 == sum(each.slot == block.slot for each in donor):
                found[block] = slots[block.slot]  # Two of one key would hide each other.
        for block in donor:
            is_elsewhere = block not in found and block not in origins and not self._is_lost(block)
            if is_elsewhere and (far := self._far(block, self._donor, found)) and not self._other.count(far):
                found[block] = far
        return found

    def _is_lost(self, block: Block) -> bool:
        wish = self._wish
        return block.row in wish.wanted or (block.holds(wish.wanted) and not block.holds(wish.present))

    def _is_damaged_copy(self, block: Block, near: Block) -> bool:
        """The donor added a block, and the head has some of it: not a like block that the other side added."""
        if self._other.count(near) and not self._donor.count(near):
            is_same_check = block.header == near.header and self._text.editor.clings(block.header)
            return is_same_check or (bool(block.slot) and block.slot == near.slot)
        if not any(each.has_header(near) for each in (self._old, self._donor, self._other)):
            return True  # No side wrote that line.
        return block.holds(self._wish.present) or not block.holds(self._wish.wanted) or block.header == near.header

    def _statement(self, old: Block | None, donor: Block, head: Block | None) -> None:
        wish = self._wish
        is_asked = donor.holds(wish.wanted) or bool(head and head.holds(wish.unwanted))
        if (head and head.flat == donor.flat) or not (
            is_asked or (wish.is_thorough and old and old.flat != donor.flat)
        ):
            return
        if old and old.flat == donor.flat:
            # The sync dropped something within it, or only what it is about has changed, as with a test for an error.
            if head and head.header == donor.header:
                self._inner(old, donor, head)
            return
        if head and not old and self._other.count(head) and self._text.editor.clings(head.header):
            return  # The other side has added the same check, in its own words.
        if head is None:
            if donor.row in wish.wanted and not (old and old.header == donor.header):
                raise Refusal(f"upstream has removed or rewritten `{(old or donor).header}`")
            if is_asked:
                self._inner(old, donor, None)
        elif old and old.flat == head.flat and is_asked and self._is_all_lost(donor, head):
            lines = placing.shifted(donor.text, donor.rows, donor.indent, head.indent)
            if joint := self._text.editor.joint:
                ending = joint.search(self._text.lines[head.end - 1])
                lines[-1] = joint.sub("", lines[-1]) + (ending[0] if ending else "")
            self._edits.append(Edit(head.row, head.end, 0, tuple(lines)))
        elif self._header(old, donor, head):
            self._inner(old, donor, head)

    def _is_others(self, head: Block) -> bool:
        """Not if it stands in a block that only the donor has, though the other side has its like elsewhere."""
        outer = head.parent
        while outer and outer.row >= 0 and (self._other.has_header(outer) or not self._donor.has_header(outer)):
            outer = outer.parent
        is_inside_own = bool(outer and outer.row > self._roots[2][0].row and not self._old.has_header(outer))
        return bool(self._other.count(head)) and not is_inside_own

    def _is_all_lost(self, donor: Block, head: Block) -> bool:
        """Nothing in it is absent for a reason, and nothing in it has gone elsewhere in the unit."""
        own = {each.flat for each in head.walk()}
        is_elsewhere = any(each.flat not in own and self._twin(each) for each in donor.walk())
        return not (donor.holds(self._wish.spared) or head.holds(self._wish.kept) or is_elsewhere)

    def _inner(self, old: Block | None, donor: Block, head: Block | None) -> None:
        self._level(old.children if old else [], donor.children, head.children if head else [], head)
        self._level(old.tails if old else [], donor.tails, head.tails if head else [], None)

    def _header(self, old: Block | None, donor: Block, head: Block) -> bool:
        """Merges the first line. False if the whole statement had to be merged for that."""
        wish, editor = self._wish, self._text.editor
        is_emptied = head.holds(wish.unwanted) and not donor.children
        is_asked = donor.row in wish.wanted or head.row in wish.unwanted or is_emptied
        before = old or head
        is_companion = wish.is_thorough and old and old.header == head.header and donor.row not in wish.spared
        if donor.header in (before.header, head.header) or not (is_asked or is_companion):
            return True
        if old is None and self._is_others(head):
            raise Refusal(f"the other side has a form of its own, `{head.header}`")
        if len({bool(each.tails) for each in (before, donor, head)}) == 1:
            # The other side left this line alone, and the sync kept only some of the donor's edit.
            is_mixed = self._other.has_header(before) and not head.own_words - before.own_words - donor.own_words
            theirs = before.header if is_mixed else head.header
            line = words.merged(before.header, donor.header, theirs, editor.token, not wish.is_code)
            if line is not None:
                self._edits.append(Edit(head.row, head.row + 1, 0, (head.indent + line.strip(),)))
                return True
        elif not is_asked:
            return True
        elif wish.is_code or not (before.children or donor.children):
            was, ours, now = (placing.shifted(e.text, e.rows, e.indent, head.indent) for e in (before, donor, head))
            if whole := words.merged("\n".join(was), "\n".join(ours), "\n".join(now), editor.token, not wish.is_code):
                self._edits.append(Edit(head.row, head.end, 0, tuple((head.indent + whole.strip()).split("\n"))))
                return False
        raise Refusal(f"both sides changed `{before.header}`")

    def _runs(self, blocks: list[Block]) -> list[list[Block]]:
        """Of new blocks that the head lacks, those to put back: the lost ones, and what stands with them."""
        wish = self._wish

        def may_come_back(block: Block) -> bool:
            is_absent = self._head.count(block) < self._donor.count(block)
            return block.holds(wish.wanted) or (is_absent and not block.holds(wish.spared))

        def is_called_for(block: Block) -> bool:
            is_absent = wish.is_thorough and not block.is_comment and not block.holds(wish.present)
            return is_absent or block.holds(wish.wanted)

        runs = (list(group) for is_back, group in groupby(blocks, may_come_back) if is_back)
        return [found for run in runs for found in _around(run, is_called_for)]

    def _insert(
        self,
        run: list[Block],
        siblings: Blocks,
        found: dict[Block, Block],
        home: Block | None,
        dropped: dict[Block, Block],
        replaced: dict[Block, Block],
    ) -> None:
        indent = next((each for each in run if not each.is_comment), run[0]).indent
        rows = {row: [run[0].text.lines[row]] for row in range(run[0].row, run[-1].end)}
        moved = [head for block in run for head in self._take_in(block, rows, dropped)]
        for inner in (each for block in run for outer in block.walk() for each in outer.children):
            if inner.row in self._wish.retired and not inner.holds(self._wish.wanted):
                rows |= {row: [] for row in inner.rows}
        for before, block in replaced.items():
            is_replaced = self._wish.replaces and not block.holds(self._wish.kept)
            if block not in moved and (is_replaced or block.holds(self._wish.unwanted)):
                self._remove(before, block)
        self._removed.update(moved)
        stand_ins = [each for each in replaced.values() if each in self._removed and not each.is_comment]
        if stand_ins:
            at = placing.Spot(stand_ins[0].row, stand_ins[0].indent)
        else:
            at = placing.spot(run, siblings, found, home)
        text = run[0].text
        lines = [
            line if text.rows[row].is_literal or not line.strip() else at.indent + line.removeprefix(indent)
            for row, group in rows.items()
            for line in group
        ]
        comments = self._commented_out(lines, at.row)
        if not stand_ins and len(comments) >= sum(map(bool, lines)):
            stand_ins, at = comments, at._replace(row=comments[0].row)
        in_place = [Edit(at.row, at.row, run[0].row, tuple(lines))]
        self._edits += in_place if stand_ins else placing.inserted(lines, run, at, self._text)
        self._removed.update(comments)

    def _take_in(self, block: Block, rows: dict[int, list[str]], dropped: dict[Block, Block]) -> list[Block]:
        """The head's blocks that the donor had moved or wrapped. They come along in the form that they have now."""
        wrapped = [head for old, head in dropped.items() if old.flat == block.flat and head not in self._removed]
        if not (twin := wrapped[0] if wrapped else self._twin(block)):
            return [each for inner in (*block.children, *block.tails) for each in self._take_in(inner, rows, dropped)]
        rows |= {row: [] for row in block.rows}
        rows[block.row] = placing.shifted(twin.text, twin.rows, twin.indent, block.indent)
        self._removed.add(twin)
        return [twin]

    def _twin(self, block: Block) -> Block | None:
        is_others = self._other.count(block) > self._old.count(block)
        return self._head.same(block, self._donor) if block.row in self._wish.present and not is_others else None

    def _commented_out(self, lines: list[str], row: int) -> list[Block]:
        """What the sync left of these lines as comments."""
        restored, marks = {line.strip() for line in lines}, self._text.editor.comments
        comments = (each for root in self._roots[2] for each in root.walk() if each.is_comment)
        return [
            each
            for each in comments
            if abs(each.row - row) <= len(lines) and not self._other.count(each) and not self._donor.count(each)
            if any(each.header.removeprefix(mark).strip() in restored for mark in marks)
        ]

    def _remove(self, old: Block, head: Block) -> None:
        # The language objects if anything still reads a definition, so this takes nothing that the other side needs.
        is_idle = self._text.editor.only_defines(head.header) and head.row in self._wish.unwanted
        if old.flat == head.flat or is_idle:
            self._removed.add(head)
        elif not head.is_comment:
            raise Refusal(f"`{head.header}` would have to go, and the other side has changed it since")


def _gap(run: Blocks, donor: Blocks, old: Blocks, origins: dict[Block, Block]) -> Blocks:
    """What stood in the run's place before the donor wrote it."""
    earlier, later = donor[: donor.index(run[0])], donor[donor.index(run[-1]) :]
    first = next((old.index(origins[each]) + 1 for each in reversed(earlier) if each in origins), 0)
    return old[first : next((old.index(origins[each]) for each in later if each in origins), len(old))]


def _around(run: list[Block], is_called_for: Callable[[Block], bool]) -> list[list[Block]]:
    """The paragraphs that hold such a block, and comments that stand apart among them."""
    paragraphs: list[list[Block]] = []
    for block in run:
        if block.is_spaced or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(block)
    groups = groupby(paragraphs, lambda each: any(map(is_called_for, each)) or all(block.is_comment for block in each))
    runs = ([block for paragraph in group for block in paragraph] for is_kept, group in groups if is_kept)
    return [each for each in runs if any(map(is_called_for, each))]
