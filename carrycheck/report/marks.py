"""The pieces of a markdown page. Text from the repository passes through here, and stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import quote

from carrycheck.model.findings import Report
from carrycheck.report import summary
from carrycheck.report.escaping import code, markup

WIDEST = 400
_WIDEST_CELL = 30
_METHOD = re.compile(r"^[A-Za-z]\w*\.(?=\w+$)")
_SHA = re.compile(r"[0-9a-f]{40,64}")
_WEB_URL = re.compile(r"https?://[\w.:/~%-]+")


def cut(text: str, widest: int = WIDEST) -> str:
    return text if len(text) <= widest else f"{text[:widest]}…"


def prose(text: str, widest: int = WIDEST) -> str:
    return markup(cut(text, widest))


def with_code(text: str) -> str:
    """For remedies, whose backticks are the project's own."""
    pieces = re.split(r"`([^`]+)`", cut(text))
    return "".join(code(piece) if n % 2 else markup(piece) for n, piece in enumerate(pieces) if piece)


def fold(title: str, blocks: Iterable[str]) -> str:
    return "\n\n".join([f"<details><summary>{title}</summary>", *blocks, "</details>"])


def bullets(items: list[str], most: int) -> str:
    rest = [summary.left_out(len(items) - most)] * (len(items) > most)
    return "\n".join(f"- {item}" for item in (*items[:most], *rest))


def short_symbol(symbol: str) -> str:
    return _METHOD.sub("", symbol) if len(symbol) > _WIDEST_CELL else symbol


class Links:
    def __init__(self, report: Report, is_on: bool = True) -> None:
        self._web = report.web_url if is_on and report.web_url and _WEB_URL.fullmatch(report.web_url) else None
        self._head = report.revisions["head"].sha if "head" in report.revisions else ""

    def place(self, path: str, line: int | None, revision: str | None = None, short: bool = False) -> str:
        """`short` keeps what fits a table's column; the link and the details have the whole path."""
        name = path
        while short and len(name) > _WIDEST_CELL and "/" in name:
            name = name.partition("/")[2]
        return self.to_line(code(cut(f"{name}:{line}" if line else name)) if path else "", path, line, revision)

    def to_line(self, label: str, path: str, line: int | None, revision: str | None = None) -> str:
        # A finding with no line may be about a file that the head no longer has.
        if not line or not _SHA.fullmatch(revision or self._head) or len(path) > WIDEST:
            return label
        return self.link(label, f"blob/{revision or self._head}/{quote(path, errors='surrogateescape')}#L{line}")

    def commit(self, sha: str) -> str:
        return self.link(code(sha[:9]), f"commit/{sha}")

    def link(self, label: str, target: str) -> str:
        is_sound = self._web and re.fullmatch(r"[\w./~%#-]+", target, re.ASCII)
        return f"[{label}]({self._web}/{target})" if is_sound else label
