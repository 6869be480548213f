"""What a tree's `.gitignore` files say."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from typing import Any

from carrycheck.conventions.paths import ancestors, joined
from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.git.snapshot import Snapshot

# Many stars or letters make a pattern slow to match, and no real one has them.
_MOST_STARS = 6
_LONGEST_PATTERN = 1000


def is_ignored(tree: Snapshot, path: str) -> bool:
    for folder in ancestors(path):
        if (file := joined(folder, ".gitignore")) in tree:
            inside = path[len(folder) :].lstrip("/")
            with suppress(Unreadable):
                spec = tree.parsed(file, _ignore_rules)
                for name in (inside, f"{inside}/"):  # Whether it would be a folder is not known.
                    if (verdict := spec.check_file(name).include) is not None:
                        return bool(verdict)  # The nearest file that has an opinion decides.
    return False


def is_modest(pattern: str) -> bool:
    return pattern.count("*") <= _MOST_STARS and len(pattern) <= _LONGEST_PATTERN


def _ignore_rules(data: bytes) -> Any:
    from pathspec import GitIgnoreSpec

    lines = list(filter(is_modest, decode(data).split("\n")))
    try:
        with warnings.catch_warnings(action="ignore"):  # `re` warns of odd character classes.
            return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines(line for line in lines if re.fullmatch(r"!?[\w.*/-]+", line))
