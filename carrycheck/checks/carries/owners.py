"""Whom to ask about a file. Only `CODEOWNERS` says that: a commit's author may have left long ago."""

from __future__ import annotations

from contextlib import suppress

from carrycheck.matching.trees import Trees

_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")


def owners_of(path: str, trees: Trees) -> str:
    """By the last rule that matches. A file that the fork merely inherited names upstream's people."""
    file = next((each for each in _FILES if each in trees.base), None)
    if not file or not trees.is_carried(file):
        return ""
    from pathspec import GitIgnoreSpec

    for pattern, *owners in filter(
        None, (line.partition("#")[0].split() for line in trees.lines(trees.base, file)[::-1])
    ):
        with suppress(ValueError):
            if not pattern.startswith(("[", "^[")) and GitIgnoreSpec.from_lines([pattern]).match_file(path):
                return " ".join(owners)
    return ""
