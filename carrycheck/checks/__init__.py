"""The checks. Each package has `RULES` and `run(context)`, and imports no other check."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from carrycheck.config import Config
from carrycheck.findings import Result, Rule
from carrycheck.forge.pull_request import PullRequest
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync

if TYPE_CHECKING:
    from carrycheck.matching.trees import Outlines

NAMES = ("carries", "declared", "crd", "references", "network", "hygiene", "rollout")
PLAN = "plan"  # It looks ahead, so `verify` does not run it.

Progress = Callable[[str, int, int], None]  # The task, how much is done, and of how much.
Misfits = Callable[[Snapshot], Iterable[Result]]


@dataclass(frozen=True)
class Context:
    """All that a check may read."""

    sync: Sync
    config: Config = field(default_factory=Config)
    companions: Mapping[str, Path] = field(default_factory=dict)
    pull_request: PullRequest = field(default_factory=PullRequest)
    progress: Progress = lambda task, done, total: None
    only: tuple[str, ...] = NAMES  # The checks of this run.
    parallel: bool = False  # Whether `os.fork` is allowed.
    explain_all: bool = False  # Whether the report is to hold the ledger.
    deployed: Snapshot | None = None  # The manifests that will start the head's programs, if not its own.
    outlines: Outlines | None = None  # What was parsed for another head of the same sync.
    misfits: Misfits = lambda merged: ()  # For a plan, what `references` will say of a merged tree.


class Check(Protocol):
    RULES: tuple[Rule, ...]

    def run(self, context: Context) -> Iterable[Result]: ...


def load(name: str) -> Check:
    return cast(Check, import_module(f"{__name__}.{name}"))
