"""The ledger of `--explain-all`: for each fact that differs, its row of the table and the finding that tells of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from carrycheck.checks.carries.drafts import Draft, reason
from carrycheck.engine.verdicts import Audit, Verdict
from carrycheck.model.facts import Fact, readable
from carrycheck.model.findings import LedgerLine, Severity


def lines(audit: Audit, drafts: Sequence[Draft]) -> Iterator[LedgerLine]:
    told = {verdict: draft.finding.id for draft in drafts for outcome in draft.outcomes for verdict in outcome.verdicts}
    rows = [(verdict, fact) for verdict in audit.verdicts for fact in verdict.change.facts]
    for verdict, fact in sorted(rows, key=lambda row: (row[0].change.source.address, row[0].change.side, row[1].line)):
        change, why = verdict.change, " ".join(reason(verdict)) + _counterpart(verdict, fact)
        # A fact in an error is reported. Any other has the row that kept it from being one.
        excuse = None if verdict.level is Severity.ERROR else verdict.row.name
        place, said = (*change.source.address, fact.line, change.side), readable(fact.key).strip()
        yield LedgerLine(*place, said, told.get(verdict), excuse, why, verdict.row.name)
    for path in audit.files.generated:
        yield LedgerLine(path, "", None, "file", "", None, "generated", "It is generated, and judged by its source.")
    for path in audit.files.locks:
        yield LedgerLine(
            path, "", None, "file", "", None, "lock-file", "It is a lock file, and judged by its manifest."
        )


def _counterpart(verdict: Verdict, fact: Fact) -> str:
    change = verdict.change
    host, successor = change.host or change.unit.track.head, change.successors.get(fact)
    return f" See {host.path}:{successor.line}." if host and successor else ""
