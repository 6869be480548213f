"""Repairs that only take something out: a second copy, or a unit that had been deleted."""

from __future__ import annotations

from collections.abc import Iterable

from carrycheck.restore.blocks import Block, Text
from carrycheck.restore.edits import Edit, Refusal


def removals(text: Text, lines: Iterable[int | None]) -> list[Edit]:
    """Of the blocks at these lines, if each has an equal one beside it. Otherwise none."""
    edits = []
    for line in filter(None, lines):
        block = next((each for each in text.root.walk() if each.row == line - 1), None)
        siblings = block.parent.children if block and block.parent else []
        copies = [each for each in siblings if block and each.flat == block.flat]
        if len(copies) < 2:
            return []
        edits.append(_removal([copies[-1]]))
    return edits


def unit_removal(before: list[Block], now: list[Block]) -> list[Edit]:
    """`before` is the unit as it was when it was deleted."""
    if [each.flat for each in before] != [each.flat for each in now]:
        raise Refusal("it would have to go, and the other side has changed it since")
    return [_removal(now)] if now else []


def _removal(blocks: list[Block]) -> Edit:
    """With the comment above, and the line that parts it from its neighbour."""
    first, text = blocks[0], blocks[0].text
    siblings = first.parent.children if first.parent else [first]
    while not first.is_spaced and (at := siblings.index(first)) and siblings[at - 1].is_comment:
        first = siblings[at - 1]
    start, end, separator = first.start, blocks[-1].end, text.editor.separator
    if separator and start and text.lines[start - 1].startswith(separator):
        start -= 1
    elif separator and not start and end < len(text.lines) and text.lines[end].startswith(separator):
        end += 1
    return Edit(start, end, 0)
