"""Settings whose parent has another name or place on one side, as when a job, a container or a section is renamed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from carrycheck.engine.comparison import Edit, Version
from carrycheck.model.facts import Fact, Kind

STEP = re.compile(r"\[[^]]*\]|\.?[^.[]+")
LONGEST_PATH = 300  # The forms of a path grow with the square of its length.


class Parents:
    """A parent has moved if its path is gone, and a setting that both sides kept in it is now under a new one."""

    def __init__(self, mover: Edit, other: Edit) -> None:
        self._moved: dict[str, str] = {}
        if not (mover.old.located and mover.old.located.language.is_data):
            return
        before, after = _by_ending(x for x in mover.removed if other.counts[x.key]), _by_ending(mover.added)
        alike = [(*before[end], *after[end]) for end in before if len(before[end]) == len(after.get(end, ())) == 1]
        was, now = (_paths(each) if alike else set() for each in (mover.old, mover.version))
        for old, new in alike:
            while old and new and old[-1] == new[-1]:
                if "".join(old[:-1]) not in now and "".join(new[:-1]) not in was and old[1:]:
                    self._moved.setdefault("".join(old[:-1]), "".join(new[:-1]))
                old, new = old[:-1], new[:-1]

    def __bool__(self) -> bool:
        return bool(self._moved)

    def key(self, fact: Fact) -> str:
        """As the side that moved them would have it."""
        parent = max(filter(self._moved.__contains__, accumulate(_steps(fact.key))), key=len, default="")
        return self._moved.get(parent, "") + fact.key.removeprefix(parent)


def _paths(version: Version) -> set[str]:
    return {path for key in version.counts for path in accumulate(_steps(key))}


def _steps(key: str) -> list[str]:
    return STEP.findall(key.partition(" = ")[0][:LONGEST_PATH])


def _by_ending(facts: Iterable[Fact]) -> dict[tuple[str, ...], list[list[str]]]:
    """Their paths, by the last step and the value."""
    found = defaultdict(list)
    for fact in (each for each in facts if each.kind is Kind.VALUE and not each.weak):
        steps = _steps(fact.key)
        found[*steps[-1:], fact.key.partition(" = ")[2]].append(steps)
    return found
