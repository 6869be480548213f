"""Repairs of YAML, JSON and `go.mod`, in which the order of entries means little."""

from __future__ import annotations

import re
from collections.abc import Sequence

from carrycheck.languages.editing import Editor, Row

_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s#-][^:]*?):(?: |$)""")
_FLAG = re.compile(r"""- ["']?(--?[\w.-]+|[A-Za-z_][\w.-]*)=""")
_LABEL = re.compile(r"- (?:name|id|key|mountPath|path): .*")
_OPENS_TEXT = re.compile(r"[:-] +[|>][-+\d]*(?: +#.*)?$")


class YamlEditor(Editor):
    closer = re.compile(r"[\]}]")
    joint = re.compile(r",$|(?<= )\\$")
    separator = "---"
    is_ordered = False

    def rows(self, lines: Sequence[str]) -> list[Row]:
        rows, text_above = [], None
        for line in lines:
            row, text = self.row(line), line.strip()
            if text_above is not None and (row.level > text_above or not text):
                row = row._replace(is_comment=False, continues=bool(Editor.closer.match(text)))
            else:
                text_above = (
                    row.level + 4 * text.startswith("- ") * (": " in text) if _OPENS_TEXT.search(text) else None
                )
                # A list may stand at its key's own indent, and a template's action at any.
                row = row._replace(level=row.level + (text[:2] in ("- ", "-")), is_comment=text.startswith(("#", "{{")))
            rows.append(row)
        return rows

    def slot(self, line: str) -> str:
        found = _FLAG.match(line) or _KEY.match(line)
        return found[1].strip("\"'") if found else line if _LABEL.match(line) else ""


class GoModEditor(Editor):
    comments = ("//",)
    joint = None
    is_ordered = False
    follow_up = "go mod tidy"

    def slot(self, line: str) -> str:
        words = line.partition("=>")[0].split()
        return " ".join(words if "=>" in line else words[:2] if words[0] in ("require", "replace") else words[:1])
