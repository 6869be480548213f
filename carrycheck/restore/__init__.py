"""Puts back what a sync lost. A repair counts only if auditing the result bears it out."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from carrycheck.checks import Context
from carrycheck.engine.account import Account
from carrycheck.errors import CarrycheckError, Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.editing import Site
from carrycheck.model.findings import Finding, Report
from carrycheck.model.repairs import Repair
from carrycheck.restore import advice
from carrycheck.restore.attempts import Attempt, Part
from carrycheck.restore.needs import Needs
from carrycheck.restore.pieces import Cutter, Piece
from carrycheck.restore.trial import Assess, Audit, Trial, audit
from carrycheck.restore.workbench import Workbench

__all__ = ["Plan", "plan"]


Step = tuple[str, Snapshot]  # A commit message for one carry, and the tree with its repairs and all before them.


@dataclass(frozen=True)
class Plan:
    report: Report
    repairs: tuple[Repair, ...]
    repaired: Snapshot
    steps: Iterator[Step]  # Worked out on demand.


def plan(context: Context, assess: Assess, only: Collection[str] = ()) -> Plan:
    before = audit(context, assess)
    attempts = [Attempt(each, Part([], [])) for each in _chosen(before, only)]
    if before.account is None:
        repairs = tuple(replace(each, failure="no sync is in sight to take it from").repair() for each in attempts)
        return Plan(before.report, repairs, context.sync.head, iter(()))
    planner = _Planner(context, assess, before, before.account, attempts)
    repaired, repairs = planner.settle(), tuple(planner.repairs())
    return Plan(before.report, repairs, repaired, planner.steps(repairs))


def _chosen(before: Audit, only: Collection[str]) -> list[Finding]:
    """A warning is restored if it is named by its own id."""
    if not only:
        return before.errors
    findings = [each for each in before.report.findings if each.check in ("carries", "declared")]
    for name in only:
        if not (named := [each for each in findings if name in (each.id, each.carry)]):
            raise CarrycheckError(f"--only {name}: no finding or carry of this sync has that id. `verify` shows them.")
        if all(each.waived for each in named):
            raise CarrycheckError(f"--only {name}: it is waived. Remove the waiver to restore it.")
    return [
        each
        for each in findings
        if not each.waived and (each.id in only or (each.carry in only and each in before.errors))
    ]


class _Planner:
    def __init__(self, context: Context, assess: Assess, before: Audit, account: Account, attempts: list[Attempt]):
        self._context, self._assess, self._before, self._attempts = context, assess, before, attempts
        self._trees, self._cutter = account.books.trees, Cutter(account)
        self._bench = Workbench(self._trees)
        allowed = [(f, before.drafts[f.id]) for f in before.report.findings if not f.waived and f.id in before.drafts]
        self._needs = Needs((draft for _, draft in allowed), self._cutter, account)
        for attempt in attempts:
            drafts = [draft for finding, draft in allowed if _is_about(attempt.finding, finding)]
            attempt.commands = [command for draft in drafts for command in advice.cherry_picks(draft, account)]
            attempt.commits = tuple(dict.fromkeys(credit for draft in drafts for credit in advice.origins(draft)))
            attempt.whole = self._part([piece for draft in drafts for piece in self._cutter.pieces(draft)], attempt)

    def _part(self, own: list[Piece], attempt: Attempt) -> Part:
        part = Part(own, self._needs.closed(own), "" if own else advice.why_never(attempt.finding))
        for piece in part.pieces:
            if (command := advice.generator(self._trees, piece)) is not None:
                piece.refusal = f"the file is generated: restore its source, then run {command or 'its generator'}"
                attempt.commands += [command] * bool(command)
        return part

    def _live(self) -> list[Part]:
        for attempt in self._attempts:
            if not attempt.failure and attempt.whole.why_not:
                narrow = [self._cutter.narrowed(each) for each in attempt.whole.own]
                attempt.whole = attempt.whole if narrow == attempt.whole.own else self._part(narrow, attempt)
            if not attempt.failure and (why := attempt.whole.why_not):
                attempt.failure = why
                attempt.parts = [self._part(own, attempt) for own in self._cutter.apart(attempt.whole.own)]
                for part in attempt.parts:
                    part.refusal = part.refusal or _idleness(part)
        return [part for attempt in self._attempts for part in attempt.live]

    def settle(self) -> Snapshot:
        """Drops repairs until the rest hold together. Cheap objections come before each audit."""
        while live := self._live():
            pieces = list(dict.fromkeys(piece for part in live for piece in part.pieces))
            repaired = self._bench.with_pieces(pieces)
            for piece in (each for each in pieces if not each.refusal and not each.mode):
                piece.refusal = next(self._objections(piece, repaired), "")
            if self._live() != live:
                continue
            trial = Trial(self._context, self._assess, self._before, repaired)
            for piece in pieces:
                piece.refusal = next(trial.faults(piece), "")
            for attempt in (each for each in self._attempts if not each.failure):
                # With no edits of its own, it may still be mended by the repair of another finding on its lines.
                remains = trial.remains(attempt.finding)
                attempt.whole.refusal = remains and (_idleness(attempt.whole) or remains)
            if self._live() == live and trial.new_errors:
                _blame(live, trial.new_errors[0])
            if self._live() == live:
                return repaired
        return self._trees.head

    def _objections(self, piece: Piece, repaired: Snapshot) -> Iterator[str]:
        head, language = self._trees.head, self._trees.language(piece.path)
        if (
            piece.edits
            and (fault := language.fault(repaired.read(piece.path)))
            and not language.fault(head.read(piece.path))
        ):
            yield f"the file would not parse ({fault})"
        sites = (Site(tree, piece.path, piece.unit) for tree in (repaired, head))
        try:
            yield from piece.editor.objections(next(sites), next(sites), piece.donor, piece.names)
        except Unreadable as error:
            yield f"the result cannot be checked ({error})"

    def repairs(self) -> Iterator[Repair]:
        failed = [each.finding for each in self._attempts if each.failure]
        for attempt in self._attempts:
            kin = tuple(each for each in failed if each.carry and each.carry == attempt.finding.carry)
            yield attempt.repair(advice.carried_lines(attempt.left or attempt.whole.own, self._trees), kin)

    def steps(self, repairs: tuple[Repair, ...]) -> Iterator[Step]:
        titles, pieces = {carry.id: carry.title for carry in self._before.report.carries}, list[Piece]()
        live = [each for each in self._attempts if each.live]
        for key in dict.fromkeys(each.finding.carry or each.finding.id for each in live):
            group = [each for each in live if key == (each.finding.carry or each.finding.id)]
            pieces += [piece for attempt in group for part in attempt.live for piece in part.pieces]
            ids = {each.finding.id for each in group}
            title = titles.get(key) or f"upstream's change to {group[0].finding.symbol or group[0].finding.path}"
            message = advice.commit_message(title, [each for each in repairs if each.finding in ids])
            yield message, self._bench.with_pieces(pieces)


def _idleness(part: Part) -> str:
    is_idle = all(piece.is_empty for piece in part.own)
    return "its lines are all there, but not where they do their work" if is_idle else ""


def _is_about(error: Finding, finding: Finding) -> bool:
    """A declaration has no lines of its own: those of the loss that broke it are put back."""
    if error.check == "carries":
        return error is finding
    return finding.id in error.folded or (
        bool(error.carry) and (error.carry, error.path) == (finding.carry, finding.path)
    )


def _blame(live: list[Part], error: Finding) -> None:
    """For a new error in a place that no repair touched: those that name it, or failing that all."""
    name = error.symbol.rpartition(".")[2]
    touching = [each for each in live if any(p.path == error.path or name in p.names for p in each.pieces)]
    for part in touching or live:
        part.refusal = f"it would bring a new error in {error.path}: {error.message.removesuffix('.')}"
