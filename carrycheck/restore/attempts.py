"""The repair of one finding while it is being tried."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from carrycheck.model.findings import Credit, Finding
from carrycheck.model.repairs import Repair, Status
from carrycheck.prose import listed
from carrycheck.restore.pieces import Piece


@dataclass(eq=False)
class Part:
    """Pieces that stand or fall together."""

    own: list[Piece]
    pieces: list[Piece]  # With those that they need.
    refusal: str = ""

    @property
    def why_not(self) -> str:
        if piece := next((each for each in self.pieces if each.refusal), None):
            name = piece.unit or piece.path
            if (piece.path, piece.unit) not in ((each.path, each.unit) for each in self.own):
                return f"it needs {name}, but {piece.refusal}"
            return f"in {name}, {piece.refusal}" if len(self.own) > 1 else piece.refusal
        return self.refusal


@dataclass(eq=False)
class Attempt:
    finding: Finding
    whole: Part
    failure: str = ""  # Of the whole. From then on it is tried in `parts`, if it has any that do not need each other.
    parts: list[Part] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    commits: tuple[Credit, ...] = ()

    @property
    def live(self) -> list[Part]:
        return [each for each in (self.parts if self.failure else [self.whole]) if not each.why_not]

    @property
    def left(self) -> list[Piece]:
        """What is still to do by hand."""
        return [piece for part in self.parts or [self.whole] if part not in self.live for piece in part.own]

    def repair(self, lines: tuple[str, ...] = (), kin: tuple[Finding, ...] = ()) -> Repair:
        """`kin` are the findings of its carry that are not restored."""
        finding = self.finding
        follow_ups = (piece.editor.follow_up for part in self.live for piece in part.pieces)
        make = partial(
            Repair,
            finding.id,
            finding.path,
            finding.symbol,
            carry=finding.carry,
            line=finding.line,
            message=finding.message,
            commits=self.commits,
            commands=tuple(filter(None, dict.fromkeys((*self.commands, *follow_ups)))),
        )
        if self.failure:
            why = next(filter(None, (each.why_not for each in self.parts if self.live)), self.failure)
            done = "Put back in part. For the rest," if self.live else "Not put back:"
            return make(Status.MANUAL, f"{done} {why}.", lines=lines)
        reason = "Put back, and the audit of the result no longer finds it."
        if brought := [each.unit or each.path for each in self.whole.pieces if each not in self.whole.own]:
            reason += f" It needed {listed(dict.fromkeys(brought), 4)}."
        if kin:
            reason += f" Its carry still lacks {listed((each.symbol or each.path for each in kin), 4)}."
        return make(Status.RESTORED, reason)
