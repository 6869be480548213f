"""A file as a tree of whole lines, so that a repair moves statements and never half of one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from carrycheck.languages.editing import Editor, Row

_WORD = re.compile(r"\w+")
_LAST_COMMA = re.compile(r",(?=[)\]}]|$)")


@dataclass(eq=False)
class Block:
    """A line with those inside it. `tails` are its further parts, such as `} else {` and the closing brace."""

    text: Text
    start: int  # Rows count from 0. This one is the first of the blank lines before it.
    row: int
    parent: Block | None = None
    children: list[Block] = field(default_factory=list)
    tails: list[Block] = field(default_factory=list)

    @property
    def body_end(self) -> int:
        return self.children[-1].end if self.children else self.row + 1

    @cached_property
    def end(self) -> int:
        return self.tails[-1].end if self.tails else self.body_end

    @property
    def rows(self) -> range:
        return range(self.row, self.end)

    @property
    def header(self) -> str:
        return self.text.lines[self.row].strip() if self.row >= 0 else ""

    @property
    def indent(self) -> str:
        line = self.text.lines[self.row] if self.row >= 0 else ""
        return line[: len(line) - len(line.lstrip())]

    @property
    def is_comment(self) -> bool:
        return self.text.rows[self.row].is_comment

    @property
    def is_spaced(self) -> bool:
        return self.start < self.row

    @cached_property
    def flat(self) -> str:
        """Equal for blocks that differ only in layout."""
        return _LAST_COMMA.sub("", self.text.editor.squeezed(self.text.lines[self.row : self.end]))

    @cached_property
    def own_words(self) -> Counter[str]:
        return Counter(_WORD.findall(self.header))

    @cached_property
    def inner_words(self) -> Counter[str]:
        return Counter(_WORD.findall("\n".join(self.text.lines[self.row + 1 : self.end])))

    @cached_property
    def slot(self) -> str:
        return "" if self.is_comment or not self.header else self.text.editor.slot(self.header)

    def holds(self, rows: Collection[int]) -> bool:
        return any(row in rows for row in self.rows)

    def walk(self) -> Iterator[Block]:
        yield self
        for inner in (*self.children, *self.tails):
            yield from inner.walk()


class Text:
    def __init__(self, source: str, editor: Editor) -> None:
        self.editor, self.lines = editor, source.split("\n")
        self.rows = editor.rows(self.lines)
        self.root = Block(self, -1, -1)
        filled = [row for row, line in enumerate(self.lines) if line.strip() or self.rows[row].is_literal]
        levels, start = self._levels(filled), 0
        stack = [(-1, self.root)]
        for row in filled:
            while stack[-1][0] >= levels[row]:
                stack.pop()
            parent = stack[-1][1]
            block, above = Block(self, start, row, parent), parent.children[-1] if parent.children else None
            if self.rows[row].continues and above and not above.is_comment and levels[above.row] == levels[row]:
                above.tails.append(block)
            else:
                parent.children.append(block)
            start = row + 1
            if not self.rows[row].is_comment or self.rows[min(row + 1, len(self.rows) - 1)].is_literal:
                stack.append((levels[row], block))

    def _levels(self, filled: list[int]) -> dict[int, int]:
        """A comment may stand at any indent. It goes with the code below it, unless it ends a deeper block."""
        levels, below = {}, Row(0)
        for row in reversed(filled):
            own = self.rows[row]
            levels[row] = max(own.level, below.level + below.continues) if own.is_comment else own.level
            below = below if own.is_comment or own.is_literal else own
        return levels

    @cached_property
    def step(self) -> str:
        """One level of indentation."""
        return next((each.children[0].indent for each in self.root.children if each.children), "\t")

    def slice(self, first: int, rows: Collection[int]) -> list[Block]:
        """The neighbouring blocks that make up a unit, which begins at `first` and has facts in `rows`."""
        blocks = self.root.children
        while len(held := [each for each in blocks if each.holds({first, *rows})]) == 1 and held[0].row < first:
            blocks = [*held[0].children, *held[0].tails]
        return blocks[blocks.index(held[0]) : blocks.index(held[-1]) + 1] if held else []


class Index:
    """Finds what stands once among some blocks, at any depth."""

    def __init__(self, blocks: list[Block]) -> None:
        self._flat: defaultdict[str, list[Block]] = defaultdict(list)
        self._headers: defaultdict[str, list[Block]] = defaultdict(list)
        for each in (inner for block in blocks for inner in block.walk()):
            self._flat[each.flat].append(each)
            self._headers[each.header].append(each)

    def count(self, block: Block) -> int:
        return len(self._flat.get(block.flat, ()))

    def has_header(self, block: Block) -> bool:
        return block.header in self._headers

    def same(self, block: Block, home: Index) -> Block | None:
        """The one block here that is equal to one which stands once in its `home`."""
        return self._flat[block.flat][0] if block.own_words and self.count(block) == home.count(block) == 1 else None

    def like(self, block: Block, home: Index) -> Block | None:
        """The same, or the one with its first line."""
        is_unique = len(self._headers.get(block.header, ())) == len(home._headers[block.header]) == 1
        return self.same(block, home) or (self._headers[block.header][0] if is_unique and block.own_words else None)
