"""`carries.yaml` as data. Every run needs this, and only one with such a file needs the shapes that read it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from carrycheck.config.network import Network
from carrycheck.findings import Severity
from carrycheck.prose import count

if TYPE_CHECKING:
    from carrycheck.config.requirements import Requirement


@dataclass(frozen=True)
class Carry:
    id: str
    why: str
    require: tuple[Requirement, ...]
    owner: str = ""
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Waiver:
    """With `facts` it is bound: those alone decide what it accepts, and the other keys say what it is about."""

    reason: str
    rule: str | None = None
    match: str | None = None
    path: str | None = None
    id: str | None = None
    until: date | None = None
    facts: tuple[str, ...] = ()
    sync: str | None = None  # The old upstream of the one sync in which it holds.
    line: int = field(default=0, compare=False)

    def __post_init__(self) -> None:
        if not self.id and not self.facts and not (self.rule and (self.match or self.path)):
            raise ValueError(
                "a waiver needs a finding's `id`, its `facts`, or a `rule` together with `match` or `path`"
            )

    def __str__(self) -> str:
        parts = (("", self.rule), ("for ", self.match), ("in ", self.path), ("finding ", self.id))
        return " ".join(f"{word}{value}" for word, value in parts if value) or count(len(self.facts), "fact")


@dataclass(frozen=True)
class Config:
    """`path` is empty when there is no file. Values of `ignore` and `rules` come with their lines."""

    upstream_url: str | None = None
    companions: Mapping[str, Path] = field(default_factory=dict)
    carries: tuple[Carry, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    ignore: tuple[tuple[str, int], ...] = ()
    rules: Mapping[str, tuple[Severity | None, int]] = field(default_factory=dict)  # None switches a rule off.
    network: Network = field(default_factory=Network)
    build_tags: tuple[str, ...] = ()
    upstream_prefix: str | None = None
    extends: tuple[str, int] | None = None
    shared: Config | None = None  # What `extends` names. Its `ignore` and `rules` are also in those above.
    path: str = ""
    in_tree: bool = True  # False for a file that `--config` names.
