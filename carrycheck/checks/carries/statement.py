"""The ledger, line by line: for each fact, the finding that tells of it or the reason why none does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from carrycheck.checks.carries.evidence import Draft
from carrycheck.engine.account import Account
from carrycheck.engine.explanation import Explanation
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.model.facts import readable
from carrycheck.model.findings import LedgerLine


def lines(account: Account, drafts: Sequence[Draft]) -> Iterator[LedgerLine]:
    told = {
        (outcome.ledger.track, outcome.source, fact): draft.finding
        for draft in drafts
        for outcome in draft.outcomes
        for fact in outcome.facts
    }
    for ledger in account.ledgers:
        rows: list[tuple[Explanation | None, Claim]] = [*ledger.explained]
        rows += [(None, Claim(side, fact)) for side in Side for fact in ledger.open(side)]
        for why, claim in sorted(rows, key=lambda row: (list(Side).index(row[1].side), row[1].fact.line)):
            home, fact = ledger.home(claim.side) or ledger.track.latest, claim.fact
            finding = told.get((ledger.track, home, fact))
            reason = why.sentence + _evidence(claim, ledger) if why else finding.message if finding else ""
            said = readable(fact.key).strip()
            yield LedgerLine(
                *home.address,
                fact.line,
                claim.side,
                said,
                finding.id if finding else None,
                why.name if why else None,
                reason,
            )
    for path in account.files.generated:
        yield LedgerLine(path, "", None, "file", "", None, "generated", "It is generated, and judged by its source.")
    for path in account.files.locks:
        yield LedgerLine(
            path, "", None, "file", "", None, "lock-file", "It is a lock file, and judged by its manifest."
        )


def _evidence(claim: Claim, ledger: Ledger) -> str:
    if claim.commit:
        return f" See {claim.commit.sha[:9]} {claim.commit.subject}"
    host = claim.host or (ledger.track.head if claim.successor else None)
    if not host or not (claim.host or claim.successor in host.unit.facts):
        return ""
    return f" See {host.path}:{claim.successor.line if claim.successor else host.unit.line}."
