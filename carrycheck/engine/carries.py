"""Gathers places into carries: those of one commit, and the commits of one feature."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from carrycheck.engine import titles
from carrycheck.engine.history.authors import plain_subject
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.model.carry import Carry, Fate, Part
from carrycheck.model.facts import NAME, Fact, Kind, readable
from carrycheck.model.findings import Credit, Impact
from carrycheck.model.fingerprints import fingerprint
from carrycheck.model.inventory import CarriedUnit, Change

# Unrelated code shares shorter names, such as `Close` and `Validate`.
_SHORTEST_NAME = 10
_COMPOUND = re.compile(r"(?<![\w-])[a-z][a-z0-9]+(?:[-_][a-z][a-z0-9]+)+(?![\w-])")
_MOST_SHARERS = 4  # A name that more commits use is the fork's own vocabulary, and no feature's.
_LIKE_SUBJECTS = 0.6  # Of their words together, the share that both have.


@dataclass(frozen=True, eq=False)
class Member:
    """One place with carried facts."""

    units: tuple[CarriedUnit, ...]
    fate: Fate = Fate.KEPT
    commits: tuple[Credit, ...] = ()  # The fork's. The one that brought most of it comes first.

    @property
    def subject(self) -> str:
        return plain_subject(self.commits[0].subject) if self.commits else ""

    @property
    def origin(self) -> str:
        """A rebase gives a commit a new id, and keeps its subject."""
        return f"commit {self.subject}" if self.commits else f"file {self.units[0].path}"


class _Work:
    """What one commit has left in the fork."""

    def __init__(self, members: list[Member]) -> None:
        self.members = members
        self.units = [unit for member in members for unit in member.units]
        self.paths = {unit.path for unit in self.units}
        self.topic = titles.topic(members[0].subject)

    @cached_property
    def names(self) -> list[set[str]]:
        """For each leading unit, the names that may tie it to another commit."""
        return [set(_names(unit)) for unit in titles.leading(self.units)]

    @cached_property
    def coined(self) -> set[str]:
        """What it declares, and the names that it writes into upstream's files."""
        declared = (bare_name(f.name) for unit in self.units for f in unit.added if f.kind is Kind.DECLARATION)
        edits = (name for unit in titles.leading(self.units) if unit.change is Change.CHANGED for name in _names(unit))
        return {*declared, *filter(_COMPOUND.fullmatch, edits)}


def gather(members: Sequence[Member], is_whole: bool = False) -> list[tuple[Carry, list[Member]]]:
    """The carries come in the order of their first members. `is_whole`: these are all that their commits brought."""
    by_origin: defaultdict[str, list[Member]] = defaultdict(list)
    for member in members:
        by_origin[member.origin].append(member)
    origins = set(by_origin)
    for origin in list(by_origin):
        group = by_origin[origin]
        if strays := _strays(group):
            by_origin[origin] = [member for member in group if member not in strays]
            for member in strays:
                by_origin[f"{origin}, in {member.units[0].path}"].append(member)
    hosts = _hosts({origin: _Work(group) for origin, group in by_origin.items()})
    homes = {member: hosts[origin] for origin, group in by_origin.items() for member in group}
    groups: defaultdict[str, list[Member]] = defaultdict(list)
    for member in members:
        groups[homes[member]].append(member)
    return [(_carry(host, group, is_whole and host in origins), group) for host, group in groups.items()]


def _strays(group: list[Member]) -> list[Member]:
    """Changes to the product that rode along with a commit about something else."""
    first = titles.leading([unit for member in group for unit in member.units])
    if first[0].impact > Impact.DEPLOYMENT:
        return []
    strays = [x for x in group if x.units[0].impact <= first[0].impact and x.units[0].change is Change.CHANGED]
    rest = [unit for member in group for unit in member.units if first[0].impact < unit.impact < Impact.TESTS]
    subject = group[0].subject
    return strays if rest and not titles.is_about(subject, first) and titles.is_about(subject, rest) else []


def _hosts(works: dict[str, _Work]) -> dict[str, str]:
    """A commit joins a larger one if it is a rewording of it, or if half of its places share a new name with it.

    It joins one only, so a commit that touches two features does not make them one.
    """
    ranked = sorted(works, key=lambda origin: -sum(len(unit.added) + 1 for unit in works[origin].units))
    users: defaultdict[str, list[str]] = defaultdict(list)
    for origin in ranked if ranked[1:] else ():
        for name in set().union(*works[origin].names):
            users[name].append(origin)
    hosts: dict[str, str] = {}
    for origin in ranked:
        work, shared = works[origin], Counter[str]()
        for names in work.names if hosts else ():
            rare = (name for name in names if len(users[name]) <= _MOST_SHARERS)
            ties = {o for name in rare for o in users[name] if name in work.coined or name in works[o].coined}
            shared.update(other for other in sorted(ties) if other in hosts)
        tied = [other for other, number in shared.most_common() if 2 * number >= len(work.names)]
        tied += [other for other in hosts if _is_reworded(work, works[other])]
        alike = (other for other in tied if works[other].members[0].fate is work.members[0].fate)
        hosts[origin] = hosts.get(next(alike, ""), origin)
    return hosts


def _is_reworded(one: _Work, other: _Work) -> bool:
    is_near = bool(one.paths & other.paths) or all(unit.is_derived for unit in one.units)
    common = len(one.topic & other.topic)
    return common >= 2 and common >= _LIKE_SUBJECTS * len(one.topic | other.topic) and is_near


def _can_tie(fact: Fact) -> bool:
    """A list of dependencies goes to the last commit that bumped one, whichever feature they serve."""
    return not fact.noise and fact.kind is not Kind.REQUIREMENT


def _names(unit: CarriedUnit) -> Iterator[str]:
    """The long ones that it brings, less those of the code that it replaces."""
    new, old = (" ".join(readable(f.key) for f in facts if _can_tie(f)) for facts in (unit.added, unit.removed))
    found = _COMPOUND.findall(new) + (
        NAME.findall(f"{new} {unit.symbol * (unit.change is Change.ADDED)}") if language_of(unit.path).is_code else []
    )
    return (name for name in set(found) if len(name) >= _SHORTEST_NAME and name not in old)


def _carry(host: str, group: list[Member], is_whole: bool) -> Carry:
    units = [unit for member in group for unit in member.units]
    first = {id(unit) for unit in titles.leading(units)}
    leaders = (member for member in group if any(id(unit) in first for unit in member.units))
    subjects = dict.fromkeys(member.subject for member in sorted(leaders, key=lambda member: member.origin != host))
    return Carry(
        id=f"c-{fingerprint(host)[:8]}",
        title=titles.title(subjects, units, is_whole),
        fate=min((member.fate for member in group), key=list(Fate).index),
        commits=tuple(dict.fromkeys(commit.sha for member in group for commit in member.commits)),
        parts=tuple(Part(unit.path, unit.symbol, unit.added or unit.removed) for unit in units),
    )
