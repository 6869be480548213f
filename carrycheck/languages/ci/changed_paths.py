"""The paths that a CEL expression of Pipelines as Code looks for among the changed files."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.languages.ci.jobs import NamedPath, Need, trigger

_TEXT = r"""r?["']([^"']+)["']"""
_FILES = r"files\.(?:all|added|deleted|modified|renamed)"
_GLOB = re.compile(rf"{_TEXT}(?:\.pathChanged\(\)|\s+in\s+{_FILES})")
_LOOP = re.compile(rf"{_FILES}\.\w+\(\s*(\w+)\s*,")
_GROUP = re.compile(r"\((?:\?:)?([^()]*)\)(?![?*{])")
_LITERAL = re.compile(r"(?:[\w/.-](?![?*+{]))*")


def filters(expression: str, line: int) -> Iterator[NamedPath]:
    yield from (trigger(path, line) for path in _GLOB.findall(expression))
    for name in dict.fromkeys(_LOOP.findall(expression)):
        # What a test leaves out may well be gone.
        tests = re.findall(rf"(?<![!\w.]){name}(?:\.(matches|startsWith|contains)\(|\s*==)\s*{_TEXT}", expression)
        for test, text in tests:
            if test:
                patterns = _alternatives(text) if test == "matches" else ["^" * (test == "startsWith") + text]
                yield from (path for pattern in patterns for path in _beginning(pattern, line))
            else:
                yield trigger(text, line)


def _beginning(pattern: str, line: int) -> Iterator[NamedPath]:
    """The plain text with which a regular expression begins."""
    literal = _LITERAL.match(re.sub(r"\\+(?=[./-])", "", pattern.removeprefix("^")))
    if literal and literal[0]:
        yield NamedPath(literal[0], line, Need.FILTER, fragment="^" * pattern.startswith("^") + re.escape(literal[0]))


def _alternatives(pattern: str) -> list[str]:
    """With its first plain group multiplied out."""
    if group := _GROUP.search(pattern):
        spelled = [pattern[: group.start()] + choice + pattern[group.end() :] for choice in group[1].split("|")]
    else:
        spelled = [pattern]
    return [part for each in spelled for part in ([each] if "(" in each else each.split("|"))]
