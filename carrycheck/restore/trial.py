"""Audits the repaired head, and says what is wrong with each repair."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from carrycheck import checks
from carrycheck.checks import Context, carries
from carrycheck.checks.carries import Draft
from carrycheck.engine.account import Account
from carrycheck.engine.explain import chosen
from carrycheck.engine.ledger import Ledger, Side
from carrycheck.git.snapshot import Snapshot
from carrycheck.model.facts import readable, telling
from carrycheck.model.findings import Finding, Report, Result, Severity
from carrycheck.restore.pieces import Piece

Assess = Callable[[Context, list[Result]], Report]  # Applies the configuration, and ranks.


@dataclass(frozen=True)
class Audit:
    report: Report
    drafts: dict[str, Draft]  # By finding.
    account: Account | None

    @property
    def errors(self) -> list[Finding]:
        return [each for each in self.report.active(Severity.ERROR) if each.check in ("carries", "declared")]


def audit(context: Context, assess: Assess, earlier: Account | None = None) -> Audit:
    found = [*carries.examine(context, earlier), *checks.load("declared").run(context)]
    results = [each.finding if isinstance(each, Draft) else each for each in found if not isinstance(each, Account)]
    drafts = {each.finding.id: each for each in found if isinstance(each, Draft)}
    return Audit(assess(context, results), drafts, next((each for each in found if isinstance(each, Account)), None))


class Trial:
    def __init__(self, context: Context, assess: Assess, before: Audit, repaired: Snapshot) -> None:
        self._before, self._repaired = before, repaired
        self._after = audit(replace(context, sync=replace(context.sync, head=repaired)), assess, before.account)
        self._findings = {each.id: each for each in self._after.report.findings if not each.waived}
        known = {name for each in before.errors for name in (each.id, *each.folded)}
        self.new_errors = [each for each in self._after.errors if each.id not in known]

    def remains(self, finding: Finding) -> str:
        left = self._findings.get(finding.id)
        if left and (left.severity is Severity.ERROR or set(left.facts) >= set(finding.facts)):
            return f"with the lines put back, the audit still says: {left.message.removesuffix('.')}"
        return ""

    def faults(self, piece: Piece) -> Iterator[str]:
        for each in self.new_errors:
            if each.path == piece.path and (not each.symbol or not piece.unit or each.symbol == piece.unit):
                yield f"it would bring a new error: {each.message.removesuffix('.')}"
        for gap in self._after.report.not_checked:
            if gap.path == piece.path and gap not in self._before.report.not_checked:
                yield f"the result cannot be checked: {gap.reason}"
        before, after = (_ledgers(each.account, piece) for each in (self._before, self._after))
        for side, said in ((Side.UNMERGED, "drop upstream's"), (Side.MISSING, "drop the fork's"), (Side.FRESH, "add")):
            if worse := _doubtful(after, side) - _doubtful(before, side):
                yield f"it would {said} `{min(worse)}`"


def _ledgers(account: Account | None, piece: Piece) -> Sequence[Ledger]:
    at = (each for each in (account.ledgers if account else ()) if each.track.latest.path == piece.path)
    return [each for each in at if piece.unit in (None, each.track.latest.unit.name)]


def _doubtful(ledgers: Sequence[Ledger], side: Side) -> set[str]:
    """What is open, or explained only by the repair's being uncommitted. A name that was adapted is no new code."""
    found = set()
    for ledger in ledgers:
        facts = telling(
            [*ledger.open(side), *(claim.fact for claim in ledger.claims(chosen.not_by_the_sync, side=side))]
        )
        found |= {readable(fact.key) for fact in facts if side is not Side.FRESH or ledger.base[fact.key]}
    return found
