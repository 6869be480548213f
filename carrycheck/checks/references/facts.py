"""What a job does to the repository, in the repository's own paths, and the faults found in that."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from carrycheck import prose
from carrycheck.findings import Impact, Place, Rule, Severity
from carrycheck.languages.ci.jobs import Need, Toolchain


class Site(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True)
class Missing:
    """A word that names a path which the tree lacks."""

    site: Site
    path: str
    word: str
    need: Need
    cause: str = ""


@dataclass(frozen=True)
class DeadFilter:
    """A filter on changed files that no file's path can match, and one that would."""

    site: Site
    pattern: str
    cause: str
    meant: str


@dataclass(frozen=True)
class Excused:
    """A path that a job creates, or only tests for before it uses it."""

    path: str
    created: bool


@dataclass(frozen=True)
class MissingTarget:
    site: Site
    makefile: str
    target: str
    certain: bool  # No pattern rule or unread include can supply it.


class Package(NamedTuple):
    folder: str
    recursive: bool = False


@dataclass(frozen=True)
class Selection:
    """The tests that one command runs or compiles."""

    site: Site
    packages: tuple[Package, ...]
    tags: tuple[str, ...] | None  # None where they are only known at run time.
    pattern: str = ""
    partly_known: bool = False  # A recursive package stands for a name that ends in a variable.


@dataclass(frozen=True)
class Compiles:
    """The go command runs in the module of this `go.mod`."""

    go_mod: str
    may_download: bool = False


@dataclass(frozen=True)
class Builder:
    """A toolchain, and a module that it builds."""

    site: Site
    toolchain: Toolchain
    go_mod: str


@dataclass(frozen=True)
class PartialBuild:
    """`go build` of a package in an image that holds only some of the repository's paths."""

    site: Site
    go_mod: str
    package: str
    copied: frozenset[str]
    tags: tuple[str, ...]


Fact = Missing | DeadFilter | Excused | MissingTarget | Selection | Compiles | Builder | PartialBuild


# Among faults, one that stops a whole build ranks with a path that is surely needed.
STOPS_THE_BUILD = Need.DECLARED


@dataclass(frozen=True)
class Fault:
    """Something broken in one tree. Whether the sync broke it is decided later, by looking for `key` in the others."""

    rule: Rule
    site: Site
    symbol: str
    message: str
    detail: str = ""  # Tells apart faults of one rule, file and symbol.
    severity: Severity | None = None  # Where it is milder than the rule's.
    evidence: tuple[str, ...] = ()
    places: tuple[Place, ...] = ()
    impact: Impact = Impact.BUILD
    weight: int = 0
    old: str | None = None
    new: str | None = None
    lost_tags: tuple[str, ...] = ()

    @property
    def level(self) -> Severity:
        return self.severity or self.rule.severity

    @property
    def key(self) -> tuple[str, ...]:
        return self.rule.id, self.site.file, self.symbol, self.detail


def listed(names: list[str], most: int = 4) -> str:
    """A last name is as short as "1 more" is."""
    return prose.listed(names, most + 1 if len(names) == most + 1 else most)
