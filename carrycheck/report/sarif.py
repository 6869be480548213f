"""SARIF 2.1.0, for code scanning."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

from carrycheck import __version__, audit
from carrycheck.model.findings import Finding, Report, Rule, Severity
from carrycheck.report import Style, summary
from carrycheck.report.entries import by_carry
from carrycheck.report.escaping import as_json, visible

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# Code scanning rejects the whole file for a run with more results, or a result with more locations.
_MOST_RESULTS, _MOST_LOCATIONS = 25_000, 1_000


def render(report: Report, style: Style) -> str:
    known = audit.rules()
    # A saved report may hold a rule of another release.
    rules = {f.rule: known.get(f.rule) or Rule(f.rule, f.check, f.severity, f.rule, f.remedy) for f in report.findings}
    notifications = [
        {"level": "warning" if path else "error", "message": _message(f"Not checked: {path} {why}")}
        for path, why in summary.gaps(report)
    ]
    findings = by_carry(report)
    if (surplus := len(findings) - _MOST_RESULTS) > 0:
        findings = findings[:_MOST_RESULTS]
        why = f"Code scanning takes {_MOST_RESULTS:,} results, so the {surplus:,} least severe are left out."
        notifications.append({"level": "warning", "message": _message(why, "The JSON report has them all.")})
    indexes = {rule: index for index, rule in enumerate(rules)}
    run = {
        "tool": {"driver": {"name": "carrycheck", "version": __version__, "rules": list(map(_rule, rules.values()))}},
        "invocations": [{"executionSuccessful": not report.crashes, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, carry, indexes[finding.rule]) for finding, carry in findings],
    }
    return as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.check]},
    }


def _result(finding: Finding, carry: str, index: int) -> dict[str, Any]:
    # A location is in the analysed tree, so places in the other three are left to the message.
    related = [place for place in finding.places if place.revision is None][: _MOST_LOCATIONS - 1]
    return {
        "ruleId": finding.rule,
        "ruleIndex": index,
        # GitHub ignores `suppressions`, and would fail its check on a waived error.
        "level": Severity.NOTE if finding.waived else finding.severity,
        "message": _message(finding.message, *[f"Carry: {carry}"] * bool(carry), *summary.body(finding)),
        "locations": [_location(finding.path, finding.line)],
        "relatedLocations": [
            {"id": n, **_location(place.path, place.line), "message": _message(place.label)}
            for n, place in enumerate(related, 1)
        ],
        # Code scanning reads the second alone. Left to itself it hashes the line, and a lost file has none.
        "partialFingerprints": {"carrycheck/v1": finding.id, "primaryLocationLineHash": f"{finding.id}:1"},
        "suppressions": [{"kind": "external", "justification": visible(finding.waiver_reason)}] * finding.waived,
    }


def _location(path: str, line: int | None) -> dict[str, Any]:
    artifact = {"uri": quote(path or ".", errors="surrogateescape")}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(1, line or 1)}}}


def _message(*lines: str) -> dict[str, str]:
    """In SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder."""
    text = "\n".join(map(visible, lines)).replace("](", "]\\(")
    return {"text": text.replace("{", "{{").replace("}", "}}")}
