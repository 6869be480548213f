"""What trying to prove one requirement comes to."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto


class State(Enum):
    HOLDS = auto()
    UNCERTAIN = auto()  # It holds, if a link that syntax cannot prove is real.
    BROKEN = auto()
    UNRESOLVED = auto()  # A name in the declaration means nothing, or two things.
    UNDECIDED = auto()


@dataclass(frozen=True)
class Verdict:
    """With no `path`, the finding points at the declaration."""

    state: State
    message: str
    path: str = ""
    line: int | None = None
    evidence: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        return self.state in (State.HOLDS, State.UNCERTAIN)


class Settled(Exception):
    """Ends a proof early, from any depth."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict.message)
        self.verdict = verdict
