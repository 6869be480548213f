"""GitLab's Code Quality report, which a merge request shows beside the changed lines."""

from __future__ import annotations

from carrycheck.model.findings import Report, Severity
from carrycheck.report import Style
from carrycheck.report.entries import by_carry
from carrycheck.report.escaping import as_json, visible

_LEVELS = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report, style: Style) -> str:
    return as_json(
        [
            {
                "description": visible(
                    f"{carry}: " * bool(carry) + finding.message + f" Waived: {finding.waiver_reason}" * finding.waived
                ),
                "check_name": finding.rule,
                "fingerprint": finding.id,
                "severity": _LEVELS[Severity.NOTE if finding.waived else finding.severity],
                "location": {"path": finding.path or ".", "lines": {"begin": finding.line or 1}},
            }
            for finding, carry in by_carry(report)
        ]
    )
