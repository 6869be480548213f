"""Statements that are a list in all but syntax, such as one `if` for each flag. Two new entries of it both stay."""

from __future__ import annotations

import re
from collections.abc import Sequence

from carrycheck.languages.structure import Node

_STEM = 2  # The tokens that entries begin with alike, such as `if ctx` or `self.`.
# A call for its effect, and with no name to register something by: as with middleware, its place may matter.
_STEP = re.compile(rb"""(?m)^\s*(?:\w+ )?(?<!if )(?<!for )[\w.]+\((?!\s*(?:&[\w.]+, )?["'`])""")


def go_on(old: Sequence[Node], at: int, ours: Sequence[Node], theirs: Sequence[Node]) -> bool:
    """Whether two runs of statements, both new before the old child `at`, are further entries in any order."""
    new = [*ours, *theirs]
    # Nothing tells where a statement ends in code that is read by lines.
    entries = new if new[0].kind == "line" else [ours[0], theirs[0]]
    stems = {each.tokens[:_STEM] for each in entries}
    if len(stems) > 1 or stems.isdisjoint(each.tokens[:_STEM] for each in old[max(0, at - 2) : at + 1]):
        return False
    if any(_STEP.search(each.text) or any(map(each.structure.leaves.fullmatch, each.tokens)) for each in new):
        return False
    known = {word for each in old for word in each.words}
    our_words, their_words = ({word for each in run for word in each.words} - known for run in (ours, theirs))
    return bool(our_words and their_words) and our_words.isdisjoint(their_words)
