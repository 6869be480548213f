"""Markdown links into the repository on its forge."""

from __future__ import annotations

import re
from urllib.parse import quote

from carrycheck.report.escaping import code

_SHA = re.compile(r"[0-9a-f]{40,64}")
_WEB_URL = re.compile(r"https?://[\w.:/~%-]+")


class Links:
    """With no sound address, each is its label alone."""

    def __init__(self, web_url: str | None) -> None:
        self._web = web_url if web_url and _WEB_URL.fullmatch(web_url) else None

    def to(self, label: str, target: str) -> str:
        is_sound = self._web and re.fullmatch(r"[\w./~%#-]+", target, re.ASCII)
        return f"[{label}]({self._web}/{target})" if is_sound else label

    def place(self, path: str, line: int | None, revision: str | None, label: str | None = None) -> str:
        """A place with no line may be in a file that the revision does not have, so it gets no link."""
        label = code(f"{path}:{line}" if line else path) if label is None else label
        if not line or not _SHA.fullmatch(revision or ""):
            return label
        return self.to(label, f"blob/{revision}/{quote(path, errors='surrogateescape')}#L{line}")
