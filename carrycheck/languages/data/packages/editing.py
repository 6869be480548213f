"""Repairs of TOML and of requirements files."""

from __future__ import annotations

import re
from collections.abc import Sequence

from carrycheck.languages.editing import Editor, Row

_HEADING = re.compile(r"\[+[^\]=,]+\]+\s*(?:#.*)?$")
_SLOT = re.compile(r"""([\w."'-]+) *=(?!=)|["']?([A-Za-z][\w.-]*+)(?: *[<>=!~\[@]|["']?,?$)(?!.*;)""")


class ManifestEditor(Editor):
    closer = re.compile(r"[\]}]")
    token = re.compile(r"""[\w./@:+-]*\w|[<>=!~]=|\S""")
    joint = None
    is_ordered = False

    def rows(self, lines: Sequence[str]) -> list[Row]:
        """A table's keys stand within its heading, and a list's items within its key, however they are indented."""
        rows, depth, is_headed = [], 0, False
        for line in lines:
            row, text = self.row(line), re.sub(r""""[^"]*"|'[^']*'|#.*""", "", line)
            if not depth and _HEADING.match(line.strip()):
                rows.append(Row(0))
                is_headed = True
                continue
            rows.append(row._replace(level=row.level + is_headed + (depth > 0 and not row.continues)))
            depth = max(0, depth + text.count("[") - text.count("]"))
        return rows

    def slot(self, line: str) -> str:
        if _HEADING.match(line):
            return "" if line.startswith("[[") else line.partition("]")[0]
        return found[found.lastindex or 0].lower() if (found := _SLOT.match(line)) else ""
