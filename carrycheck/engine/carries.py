"""Gathers places into carries: those that came in one commit, or of which one needs what the other declares."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from carrycheck.engine.history.authors import plain_subject
from carrycheck.git.repository import Commit
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.model.carry import Carry, Fate, Part
from carrycheck.model.facts import NAME, Fact, Kind

# Unrelated code shares shorter names, such as `Close` and `Validate`.
_SHORTEST_NAME = 10


@dataclass(frozen=True, eq=False)
class Member:
    """One place with carried facts."""

    path: str
    parts: tuple[Part, ...]
    fate: Fate
    commits: tuple[Commit, ...] = ()  # The fork's. The one that brought most of it comes first.

    @property
    def origin(self) -> str:
        """A rebase gives a commit a new id, and keeps its subject."""
        return f"commit {self.commits[0].subject}" if self.commits else f"file {self.path}"


def gather(members: Sequence[Member]) -> list[tuple[Carry, list[Member]]]:
    """The first member of a carry names it, so give the weightiest first."""
    leaders = {member.origin: member.origin for member in members}

    def leader(origin: str) -> str:
        return origin if leaders[origin] == origin else leader(leaders[origin])

    declared = {name: member for member in members for name in _declared(member)}
    for member in members if declared else ():
        for name in sorted(_used(member) & declared.keys()):
            if declared[name].fate is member.fate:
                leaders[leader(declared[name].origin)] = leader(member.origin)
    groups: defaultdict[str, list[Member]] = defaultdict(list)
    for member in members:
        groups[leader(member.origin)].append(member)
    return [(_carry(group), group) for group in groups.values()]


def _carry(group: list[Member]) -> Carry:
    first, commits = group[0], dict.fromkeys(commit for member in group for commit in member.commits)
    identity = min(member.origin for member in group).encode("utf-8", "backslashreplace")
    return Carry(
        id=f"c-{hashlib.sha256(identity).hexdigest()[:8]}",
        title=plain_subject(first.commits[0].subject) if first.commits else first.path,
        fate=min((member.fate for member in group), key=list(Fate).index),
        commits=tuple(commit.sha for commit in commits),
        parts=tuple(part for member in group for part in member.parts),
    )


def _code(member: Member) -> Iterator[Fact]:
    return (fact for part in member.parts if language_of(part.path).is_code for fact in part.facts)


def _declared(member: Member) -> set[str]:
    names = {bare_name(fact.name) for fact in _code(member) if fact.kind is Kind.DECLARATION}
    return {name for name in names if len(name) >= _SHORTEST_NAME}


def _used(member: Member) -> set[str]:
    return {word for fact in _code(member) if fact.kind is not Kind.COMMENT for word in NAME.findall(fact.shape)}
