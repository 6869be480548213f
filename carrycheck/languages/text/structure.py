"""What is ordered and what is keyed in files that are read by lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from carrycheck.languages.structure import Node, Order, Structure
from carrycheck.languages.text.dialects import DIALECTS

_WORD = rb"""[\w./@:+\x80-\xff-]*[\w\x80-\xff]|[<>=!~?:+]=|&&|\S"""
_SETTING = re.compile(rb"(?:(?:export|override|readonly|ARG|ENV|LABEL) )?([\w.-]+) *[?:]?=(?!=)")
_HEADING = re.compile(rb"#+ ")
_PACKAGE = re.compile(rb"([\w.-]+)(?![^;]*;)")


@dataclass(eq=False)
class Lines(Structure):
    """Lines, in sections where the language has any. The last group of `slot` is what a line sets."""

    order: Order
    comment: bytes = rb"(?<!\S)#[^\n]*"
    slot: re.Pattern[bytes] = _SETTING
    opens: re.Pattern[str] | None = None  # The last group is the section's key.
    closes: re.Pattern[str] | None = None

    def __post_init__(self) -> None:
        self.token = re.compile(b"%s|(%s)" % (self.comment, _WORD))

    def parse(self, data: bytes) -> Node:
        def children() -> Iterator[Node]:
            yield from self._sections(data)
            yield Node(self, data, len(data), len(data), "end", b"end", is_item=False)

        return Node(self, data, 0, len(data), "file", order=Order.LIST if self.opens else self.order, split=children)

    def rank(self, node: Node) -> int:
        """A line after the start of a section, or after a heading, would belong to that."""
        return node.kind == "section" or bool(_HEADING.match(node.source, node.start))

    def _sections(self, data: bytes) -> Iterator[Node]:
        groups = list[tuple[bytes | None, list[Node]]]()
        for line in self._commands(data):
            text = (line.margin + line.text).decode("latin-1")
            if opened := self.opens and self.opens.match(text):
                groups.append((opened[opened.lastindex or 0].encode("latin-1"), [line]))
            elif groups and groups[-1][0] and not (self.closes and self.closes.match(text)):
                groups[-1][1].append(line)
            else:
                groups.append((None, [line]))
        for key, lines in groups:
            yield _group(lines, "section", key, self.order) if key else lines[0]

    def _commands(self, data: bytes) -> Iterator[Node]:
        """Lines that a backslash joins are one."""
        joined = []
        for line in self.lines(data):
            joined.append(line)
            if not line.text.endswith(b"\\"):
                key = found[found.lastindex or 0] if (found := self.slot.match(joined[0].text)) else None
                yield _group(joined, "line", key, Order.STEPS)
                joined = []
        yield from joined


class _Braces(Lines):
    is_imported = is_opaque = True


class _Dockerfile(Lines):
    leaves = re.compile(rb"(?:USER|WORKDIR)\b")  # What follows runs as another user, or elsewhere.


def _group(lines: list[Node], kind: str, key: bytes | None, order: Order) -> Node:
    first = lines[0]
    return Node(first.structure, first.source, first.start, lines[-1].end, kind, key, order, lambda: lines)


_STAGE = re.compile(r"(?i)FROM\s.*\sAS\s+(\S+)|(FROM)\s")
REQUIREMENTS = Lines(Order.KEYED, slot=_PACKAGE)
BY_DIALECT = {
    "make": Lines(Order.STEPS, opens=DIALECTS["make"].opens, closes=DIALECTS["make"].closes),
    "dockerfile": _Dockerfile(Order.STEPS, opens=_STAGE),
    "sections": Lines(Order.LIST, opens=DIALECTS["sections"].opens),
    "shell": Lines(Order.STEPS),
    "braces": _Braces(Order.STEPS, rb"(?<!:)//[^\n]*|/\*(?s:.*?)\*/|<!--(?s:.*?)-->", re.compile(rb"(?!)")),
    "prose": Lines(Order.LIST, rb"(?!)", re.compile(rb"(?!)")),
    "config": Lines(Order.LIST),
}
