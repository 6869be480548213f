"""The waiver that a report offers for a finding. It accepts all that the finding speaks for, and nothing else."""

from __future__ import annotations

from typing import Any

from carrycheck.model.findings import Finding, Report
from carrycheck.waivers import binding

_MOST_LISTED = 4  # Fingerprints of one finding. A reader learns nothing from more.


def block(finding: Finding, report: Report) -> str:
    """An item for `waivers:`."""
    from carrycheck.config import writing

    return writing.block([_item(finding, report)]).rstrip()


def one_line(finding: Finding, report: Report) -> str:
    from carrycheck.config import writing

    return f"- {writing.one_line(_item(finding, report))}"


def command(finding: Finding) -> str:
    """What writes such a waiver. Of a finding that only a report has folded, it takes each id."""
    return f'carrycheck waive {" ".join((finding.id, *finding.folded))} --reason "..."'


def _item(finding: Finding, report: Report) -> dict[str, Any]:
    findings = binding.with_folded([finding], report.findings if finding.folded else ())
    return binding.written(binding.bound(findings, binding.PLACEHOLDER, most=1 if findings[1:] else _MOST_LISTED))
