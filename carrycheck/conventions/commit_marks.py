"""Explicit marks in a commit's subject. Its other words are no evidence: "fix lint" has removed a product's TLS."""

import re

_BUMP = re.compile(r"(?i)\b(bump\w*|upgrad\w+|re-?vendor\w*)\b|\b(updat\w+|vendor\w*|import\w*)\b.*\bv?\d+\.\d")
_UNDOING = re.compile(r"(?i)(revert|reapply)\b")
_TO_DROP = re.compile(r"(?i:<drop>|\[drop\])|^DROP:")


def is_bump(subject: str) -> bool:
    """It takes another version of a dependency."""
    return bool(_BUMP.search(subject))


def is_undoing(subject: str) -> bool:
    """A revert, or the revert of one."""
    return bool(_UNDOING.match(subject))


def is_marked_to_drop(subject: str) -> bool:
    """On a carry's commit, the next sync may leave it out. On a later commit, what it removes is meant to go."""
    return bool(_TO_DROP.search(subject))
