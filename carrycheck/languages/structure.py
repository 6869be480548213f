"""A file as nested parts that give back every byte of it, and what a merge may ask of its language.

The answers here are those for plain text, whose parts are lines and words.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

from carrycheck.languages import blocks

T = TypeVar("T")
Homes = Mapping[tuple[str, str], str]  # By its old file and its name, the file that a declaration has moved to.

OPTION = "option"  # The kind of a flag together with its value.
_MARGIN = re.compile(rb"(?:[ \t]|- )*")
_PUNCTUATION = b"()[]{}<>.,;:=!&|*/\\\n\t "
_TAIL = re.compile(rb"[ \t]*\S[^\n]*(?=\n)")


class Files(Hashable, Protocol):
    """One tree. Reading raises `Unreadable`."""

    @property
    def entries(self) -> Mapping[str, object]: ...

    def files(self, *suffixes: str) -> Iterator[str]: ...

    def oid(self, path: str) -> str | None: ...

    def read(self, path: str) -> bytes: ...

    def parsed(self, path: str, parser: Callable[[bytes], T]) -> T: ...


class Site(NamedTuple):
    """A file in its tree."""

    files: Files
    path: str

    @property
    def data(self) -> bytes:
        return self.files.read(self.path) if self.path in self.files.entries else b""


class Objection(NamedTuple):
    """Why code would not build, or would not mean what it did."""

    reason: str
    wants: tuple[tuple[str, int], ...] = ()  # Files and lines of the donor whose return may mend it.


class Misfit(NamedTuple):
    line: int
    reason: str


_UNBALANCED = Objection("the starts and the ends of its blocks would not match")


class Order(Enum):
    """What the order of a node's children means."""

    FIXED = auto()  # The parts of one construct, or arguments.
    STEPS = auto()  # Statements. Which of two new ones runs first is a choice.
    LIST = auto()  # Entries, each on its own line. Two new ones may both stand.
    KEYED = auto()  # Each is known by its key, wherever it stands.


@dataclass(eq=False)
class Node:
    """`lead`, `text`, `comma` and `tail` of the children, one after another, are the parent's `text`."""

    structure: Structure
    source: bytes
    start: int
    end: int
    kind: str
    key: bytes | None = None
    order: Order = Order.FIXED
    split: Callable[[], Iterable[Node]] = tuple
    is_item: bool = True  # It is no bracket, keyword or operator.
    has_commas: bool = False  # Between its items.
    lead: bytes = b""  # The white space and comments before it.
    comma: bytes = b""
    tail: bytes = b""  # A comment after it on its last line.

    @property
    def text(self) -> bytes:
        return self.source[self.start : self.end]

    @cached_property
    def children(self) -> list[Node]:
        found, position = list[Node](), self.start
        for child in self.split():
            if found and found[-1].is_item and self.has_commas and child.kind in ",;" and child.start == position:
                found[-1].comma = child.text
            else:
                gap = self.source[position : child.start]
                if found and (tail := _TAIL.match(gap + b"\n" * child.text.startswith(b"\n"))):
                    found[-1].tail, gap = tail[0], gap[tail.end() :]
                child.lead = gap
                found.append(child)
            position = child.end
        if found:
            found[-1].tail += self.source[position : self.end]
        return found

    @cached_property
    def tokens(self) -> tuple[bytes, ...]:
        """What it says, without its layout and its comments."""
        return self.structure.tokens(self.text, self.margin)

    @cached_property
    def words(self) -> tuple[bytes, ...]:
        """Its tokens without the punctuation, which unrelated code shares."""
        return tuple(each for each in self.tokens if each.strip(_PUNCTUATION)) or self.tokens

    @cached_property
    def first(self) -> int:
        """Where its own text begins. A list without brackets starts with the lead of its first child."""
        return (
            self.children[0].first
            if self.source[self.start : self.start + 1].isspace() and self.children
            else self.start
        )

    @cached_property
    def margin(self) -> bytes:
        """The indentation of its first line, in which a list's dash counts as a space."""
        found = _MARGIN.match(self.source, self.source.rfind(b"\n", 0, self.first) + 1, self.first)
        return found[0].replace(b"-", b" ") if found else b""

    @property
    def starts_line(self) -> bool:
        return b"\n" in self.lead or self.start == 0 or self.source[self.start - 2 : self.start] == b"- "


class Structure:
    """Lines and words. A language with a grammar overrides `parse`."""

    is_data = False  # Two objects of one name that both sides added are one object.
    is_indented = False  # Indentation is a part of the meaning.
    is_typed = False  # Its `objections` compare the types of names, so they vouch for a part of a change too.
    is_imported = False  # It is code that names other files by their paths, and is not typed.
    is_opaque = False  # It is code of which only the lines are known, so a wrong name goes unseen.
    after_edits = ""  # What to run once the file was changed.
    # The first group is a token. What matches outside it is a comment.
    token = re.compile(rb"([\w./@:+\x80-\xff-]*[\w\x80-\xff]|\S)")
    # A comment that a tool obeys.
    directive = re.compile(rb"//(?:go:|export | ?\+\w)|#!|# ?(?:syntax|escape)=|@ts-")
    # What has to stand before all else in a file, a group for each kind, in their order.
    preamble = re.compile(rb"(?!)")
    # A statement that must follow its neighbour at once, and one after which nothing runs.
    clings = re.compile(rb"(?!)")
    leaves = re.compile(rb"(?:return|continue|break|goto|raise|throw|exit)\b")

    def parse(self, data: bytes) -> Node:
        """Raises `ParseError`."""
        return self.as_lines(data)

    def rank(self, node: Node) -> int:
        """Of two new items at one place, the lower goes first."""
        found = self.preamble.match(node.source, node.start) if not node.margin else None
        return (found.lastindex or 0) - self.preamble.groups - 1 if found else 0

    def forget(self) -> None:
        """Frees the syntax trees that it has kept."""

    def tokens(self, text: bytes, margin: bytes = b"") -> tuple[bytes, ...]:
        found = filter(None, self.token.findall(text))
        if not self.is_indented:
            return tuple(found)
        return tuple(each.replace(margin, b"", 1) if each[0] == 10 else each for each in found)

    def as_lines(self, source: bytes, order: Order = Order.STEPS) -> Node:
        """Whatever its grammar. A string of several lines stays within one."""

        def lines() -> Iterator[Node]:
            yield from self.lines(source)
            yield Node(self, source, len(source), len(source), "end", b"end", is_item=False)

        return Node(self, source, 0, len(source), "lines", order=order, split=lines)

    def lines(self, source: bytes) -> Iterator[Node]:
        spans = list[tuple[int, int]]()
        for start, end in self._spans(source, 0, len(source)):
            if spans and source.find(b"\n", spans[-1][1], start) < 0:
                start = spans.pop()[0]
            spans.append((start, end))
        return (self.as_words(source, start, end) for start, end in spans)

    def as_words(self, source: bytes, start: int, end: int) -> Node:
        def words() -> Iterator[Node]:
            return (Node(self, source, *span, "word", is_item=False) for span in self._spans(source, start, end))

        return Node(self, source, start, end, "line", split=words)

    def _spans(self, source: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
        return (each.span(1) for each in self.token.finditer(source, start, end) if each[1] and each[1][0] != 10)

    def shifted(self, text: bytes, margin: bytes, new: bytes) -> bytes:
        """With another indentation from its second line on. The inside of a string stays."""
        if margin == new or b"\n" not in text:
            return text
        indent, pieces, position = re.compile(b"\n" + re.escape(margin) + b"(?!\n)"), [], 0
        for start, end in self._spans(text, 0, len(text)):
            if text.find(b"\n", start, end) >= 0:
                pieces += [indent.sub(b"\n" + new, text[position:start]), text[start:end]]
                position = end
        return b"".join([*pieces, indent.sub(b"\n" + new, text[position:])])

    def renamed(self, data: bytes, names: Mapping[bytes, bytes], after: bytes = b"") -> bytes:
        """Outside strings and comments. With `after`, only where that stands before it, and else no member."""

        def spelt(token: re.Match[bytes]) -> bytes:
            if token[1] not in names:
                return token[0]
            is_member = data.endswith(b".", 0, token.start()) and not data.endswith(b"...", 0, token.start())
            is_meant = data.endswith(after, 0, token.start()) if after else not (is_member or self.is_label(token))
            return names[token[1]] if is_meant else token[0]

        return self.token.sub(spelt, data)

    def is_label(self, token: re.Match[bytes]) -> bool:
        """The name stands for a key or a keyword argument, and for no variable."""
        return False

    def comparable(self, versions: Sequence[bytes]) -> Sequence[bytes]:
        """The versions of a file in one of several spellings that mean the same."""
        return versions

    def newer(self, ours: Node, theirs: Node) -> Node | None:
        """Of two values that both sides set, the one that satisfies both."""
        return None

    def qualifiers(self, user: Site, path: str, usual: str) -> list[str]:
        """What stands before the dot where a file names a declaration of another."""
        return [usual]

    def following_imports(
        self, data: bytes, old: Site, side: Site, other: Files, moved: Callable[[str], str | None]
    ) -> bytes:
        """With the paths and aliases that a side has given to imports. `moved` tells where a file or folder went."""
        return data

    def adapted(self, data: bytes, donor: Site, target: Site, old: Files, homes: Homes) -> bytes:
        """Code as it must read in another file or tree, where that has one reading. Every line keeps its number.

        The target's tree has grown out of `old`.
        """
        return data

    def finished(self, data: bytes, target: Site, donors: Sequence[Site]) -> bytes:
        """A merged file with the imports that it needs, in the shape that the language's formatter gives."""
        return data

    def slips(self, merged: bytes, sides: Collection[bytes]) -> Iterable[Objection]:
        """What is wrong with a merged file and with neither side, as far as the file alone tells."""
        return [_UNBALANCED for _ in blocks.unbalanced(merged, sides)]

    def misfits(self, merged: Site, lines: Collection[int], sides: Sequence[Site]) -> Iterable[Misfit]:
        """The names on these lines that do not fit the merged tree, and would fit a side's."""
        return ()

    def objections(self, repaired: Site, head: Site, donors: Sequence[Site]) -> Iterable[Objection]:
        """The same with the whole tree in view."""
        new = {*repaired.data.split(b"\n")} - {*head.data.split(b"\n")}
        for pair in blocks.unbalanced(repaired.data, [each.data for each in (head, *donors)]):
            yield _UNBALANCED._replace(
                wants=tuple((e.path, at) for e in donors for at in blocks.ends(pair, e.data, new))
            )


TEXT = Structure()
