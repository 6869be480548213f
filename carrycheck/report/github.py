"""Workflow commands, which GitHub Actions shows as annotations on the lines of a pull request."""

from __future__ import annotations

from collections.abc import Iterable

from carrycheck.model.findings import Report, Severity
from carrycheck.report import Style, summary
from carrycheck.report.entries import by_carry
from carrycheck.report.escaping import visible

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(report: Report, style: Style) -> str:
    """Notes are left out: GitHub shows only ten annotations of each level for a step."""
    lines = [
        _command(
            _COMMANDS[finding.severity],
            [visible(finding.message), *summary.body(finding)],
            file=finding.path,
            line=str(finding.line or ""),
            title=f"{carry}{': ' * bool(carry)}{finding.rule} {finding.symbol}".strip(),
        )
        for finding, carry in by_carry(report)
        if not finding.waived and (finding.severity is not Severity.NOTE or finding.pinned or style.verbose)
    ]
    lines += [_command("warning", [visible(why)], file=path, title="not checked") for path, why in summary.gaps(report)]
    return "\n".join([*lines, f"{summary.headline(report)}: {summary.tally(report)}"]) + "\n"


def _command(name: str, message: Iterable[str], **properties: str) -> str:
    def value(text: str) -> str:
        return visible(text).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")

    named = ",".join(f"{key}={value(text)}" for key, text in properties.items() if text)
    return f"::{name} {named}::" + "%0A".join(line.replace("%", "%25") for line in message)
