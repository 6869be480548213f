"""Where in the head a run of the donor's blocks belongs, and how it must be written there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from carrycheck.restore.blocks import Block, Text
from carrycheck.restore.edits import Edit, Refusal


class Spot(NamedTuple):
    row: int
    indent: str
    above: Block | None = None  # Its neighbours in the head.
    below: Block | None = None


def spot(run: Sequence[Block], siblings: Sequence[Block], found: Mapping[Block, Block], home: Block | None) -> Spot:
    """`found` are the head's forms of the run's siblings, and `home` is that of their parent."""
    first, last = siblings.index(run[0]), siblings.index(run[-1])
    earlier, later = (
        [each for each in side if each in found or not each.is_comment]
        for side in (siblings[:first][::-1], siblings[last + 1 :])
    )
    above, below = (next((found[each] for each in side if each in found), None) for side in (earlier, later))
    touches_above, touches_below = (bool(side) and side[0] in found for side in (earlier, later))
    if home and (place := _in_order(run, siblings, home)):
        return place
    # Blank lines tell which neighbour it belongs with, and so does a comment, which is about what follows it.
    leans_down = (run[0].is_spaced and touches_below and not later[0].is_spaced) or run[-1].is_comment
    if below and touches_below and (leans_down or not touches_above) and (earlier or not home or below.parent != home):
        return _before(below, above if touches_above else None)
    if above and touches_above:
        return _after(above, set(found.values()))
    if home and not earlier:
        return _before(home.children[0]) if home.children else _inside(home, run[0])
    if home and not later:
        return _after(home.children[-1], ()) if home.children else _inside(home, run[0])
    parent = run[0].parent
    is_free = not (parent and parent.row >= 0 and run[0].text.editor.is_ordered_within(parent.header))
    if above and (is_free or _next(above) is below):
        return _after(above, set(found.values()))
    if below and (is_free or (home and home.children[0] is below)):
        return _before(below)
    if home and (is_free or not home.children):
        return _after(home.children[-1], ()) if home.children else _inside(home, run[0])
    raise Refusal("upstream has rewritten the code on both sides of it")


def _in_order(run: Sequence[Block], siblings: Sequence[Block], home: Block) -> Spot | None:
    """A sorted list whose order means nothing stays sorted."""
    lists = ([each.header for each in blocks] for blocks in (siblings, home.children))
    if run[1:] or run[0].children or len(home.children) < 2 or home.text.editor.is_ordered_within(home.header):
        return None
    if any(each != sorted(each) for each in lists):
        return None
    below = next((each for each in home.children if each.header > run[0].header), None)
    return _before(below) if below else _after(home.children[-1], ())


def _siblings(block: Block) -> list[Block]:
    children = block.parent.children if block.parent else []
    return children if block in children else next((each.tails for each in children if block in each.tails), [block])


def _next(block: Block, step: int = 1) -> Block | None:
    siblings = _siblings(block)
    at = siblings.index(block) + step
    return siblings[at] if 0 <= at < len(siblings) else None


def _after(block: Block, known: Sequence[Block] | set[Block]) -> Spot:
    while (below := _next(block)) and below not in known and block.text.editor.clings(below.header):
        block = below
    return Spot(block.end, _indent(block), block, below)


def _before(block: Block, after: Block | None = None) -> Spot:
    while not block.is_comment and not block.is_spaced and (above := _next(block, -1)) and above.is_comment:
        if above is after:
            break
        block = above
    return Spot(block.start, _indent(block), _next(block, -1), block)


def _indent(block: Block) -> str:
    """A comment's own tells nothing."""
    siblings = _siblings(block)
    at = siblings.index(block)
    code = next((each for each in (*siblings[at:], *siblings[:at][::-1]) if not each.is_comment), None)
    if code or not block.parent or len(block.indent) > len(block.parent.indent) or block.parent.row < 0:
        return (code or block).indent
    return block.parent.indent + block.text.step


def _inside(home: Block, first: Block) -> Spot:
    return Spot(home.row + 1, home.indent + first.indent.removeprefix(first.parent.indent if first.parent else ""))


def shifted(text: Text, rows: range, old: str, new: str) -> list[str]:
    """Lines of a text, moved from one indent to another."""
    return [
        new + line[len(old) :] if line.strip() and line.startswith(old) and not text.rows[row].is_literal else line
        for row in rows
        for line in [text.lines[row]]
    ]


def inserted(lines: list[str], run: Sequence[Block], at: Spot, head: Text) -> list[Edit]:
    """With the blank lines that it had around it, and the commas or backslashes that its new place needs."""
    donor, after = run[0].text, _next(run[-1])
    lines, edits, row = list(lines), [], at.row
    if (joint := head.editor.joint) and row:
        led, leads = (joint.search(line) for line in (donor.lines[run[0].start - 1], head.lines[row - 1]))
        if mark := (led if run[0].start else None) or joint.search(lines[-1]):
            is_last = not leads and not (at.below and mark[0] == ",")
            if not (joint.search(lines[-1]) and not is_last) and (led or mark[0] == ","):
                lines[-1] = joint.sub("", lines[-1]) + ("" if is_last else (leads or mark)[0])
            if not leads and (led if mark[0] != "," else at.above):
                edits.append(Edit(row - 1, row, 0, (head.lines[row - 1] + mark[0],)))
    has_gap = bool(at.below and at.below.is_spaced and row == at.below.start)
    wants_gap = bool(at.below) and (after.is_spaced if after else run[0].is_spaced and at.above is None)
    if at.below and has_gap and not wants_gap and after:
        row, has_gap = at.below.row, False  # The blank line that is there comes before it.
    elif run[0].is_spaced and at.above:
        lines = [""] * (run[0].row - run[0].start) + lines
    return [*edits, Edit(row, row, run[0].row, (*lines, *[""] * (wants_gap and not has_gap)))]


def removed(run: Sequence[Block], is_refilled: bool) -> Edit:
    """One of the blank lines around it goes too, unless something takes its place."""
    first, below = run[0], _next(run[-1])
    if is_refilled or (below and not below.is_spaced):
        return Edit(first.row, run[-1].end, 0)
    return Edit(first.start, below.row if below and not _next(first, -1) else run[-1].end, 0)
