"""What a tree's `.gitattributes` say. `git check-attr` reads them from a commit only since git 2.40."""

from __future__ import annotations

import re
from contextlib import suppress

from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.git.ignoring import is_modest
from carrycheck.git.snapshot import Snapshot

_SETTING = re.compile(r"([-!]?)linguist-generated(?:=(.*))?")
_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#!]\S*))(.*)')


def is_marked_generated(tree: Snapshot, path: str) -> bool:
    """By `linguist-generated`. Ask the base, since a pull request must not hide a file by marking it."""
    parts = path.split("/")
    for depth in reversed(range(len(parts))):  # The nearest file decides, and in it the last line.
        if (file := "/".join([*parts[:depth], ".gitattributes"])) in tree and tree.entries[file].is_file:
            with suppress(Unreadable):
                for pattern, is_set in reversed(tree.parsed(file, _marks)):
                    if pattern.fullmatch("/".join(parts[depth:])):
                        return is_set
    return False


def _marks(data: bytes) -> list[tuple[re.Pattern[str], bool]]:
    found = []
    for line in filter(None, map(_LINE.match, decode(data).split("\n"))):
        pattern, settings = line[1] or line[2] or "", list(filter(None, map(_SETTING.fullmatch, line[3].split())))
        if settings and is_modest(pattern):
            with suppress(re.error):
                found.append((_compiled(pattern), not settings[-1][1] and settings[-1][2] != "false"))
    return found


def _compiled(pattern: str) -> re.Pattern[str]:
    """Not by pathspec: unlike in `.gitignore`, a pattern that matches a folder says nothing of the files in it."""
    wildcards = {"**/": "(?:.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]"}

    def translated(token: str) -> str:
        is_class = token.startswith("[") and token.endswith("]")
        return token.replace("[!", "[^") if is_class else wildcards.get(token) or re.escape(token[-1])

    anchored = pattern.removeprefix("/") if "/" in pattern else f"**/{pattern}"
    return re.compile("".join(map(translated, re.findall(r"\*\*/|/\*\*$|\[[^][]+\]|\\?.", anchored))))
