"""Where something stands in its file."""

from __future__ import annotations

from codecs import BOM_UTF8
from typing import NamedTuple

LINE_END = -1


class Span(NamedTuple):
    """Lines count from 1, and columns are bytes from 0. So a span holds whichever line endings the file has."""

    line: int
    column: int
    end_line: int
    end_column: int = LINE_END

    @property
    def lines(self) -> range:
        return range(self.line, self.end_line + 1)

    def holds(self, other: Span) -> bool:
        ends = self.end_line > other.end_line or (
            self.end_line == other.end_line and self.end_column >= other.end_column
        )
        return self[:2] <= other[:2] and ends

    def bytes_in(self, data: bytes) -> slice:
        """The bytes of the blob that it was read from."""
        mark = len(BOM_UTF8) * data.startswith(BOM_UTF8)
        rows = data[mark:].split(b"\n", self.end_line)[: self.end_line]
        first, last = (mark + sum(len(row) + 1 for row in rows[: line - 1]) for line in (self.line, self.end_line))
        width = len(rows[-1].removesuffix(b"\r")) if self.end_column == LINE_END else self.end_column
        return slice(first + self.column, last + width)
