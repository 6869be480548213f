"""Whom to ask about a file. Only `CODEOWNERS` says that: a commit's author may have left long ago."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from carrycheck.matching.trees import Trees

_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")


def owners_of(path: str, trees: Trees) -> str:
    """By the last rule that matches. A file that the fork merely inherited names upstream's people."""
    file = next((each for each in _FILES if each in trees.base), None)
    if not file or not trees.is_carried(file):
        return ""
    return next((owners for matches, owners in _rules(trees.text(trees.base, file)) if matches(path)), "")


@lru_cache(maxsize=1)
def _rules(text: str) -> list[tuple[Callable[[str], bool], str]]:
    from pathspec import GitIgnoreSpec

    found: list[tuple[Callable[[str], bool], str]] = []
    for pattern, *owners in filter(None, (line.partition("#")[0].split() for line in text.split("\n")[::-1])):
        with suppress(ValueError):
            if not pattern.startswith(("[", "^[")):
                found.append((GitIgnoreSpec.from_lines([pattern]).match_file, " ".join(owners)))
    return found
