"""What every format leads with: one entry for each carry, and one for each finding that belongs to none."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from carrycheck.model.carry import Carry, Concern, Fate
from carrycheck.model.findings import Finding, Impact, Report, Severity
from carrycheck.report import summary

_ADDED = "added by"


@dataclass(frozen=True)
class Entry:
    findings: tuple[Finding, ...]  # Of one severity, the weightiest first.
    carry: Carry | None = None

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def concern(self) -> Concern:
        if self.carry:
            return self.carry.concern
        return Concern.BEHAVIOUR if self.lead.impact <= Impact.DEPLOYMENT else Concern.TESTS

    @property
    def has_lost_tests(self) -> bool:
        return self.lead.impact < Impact.TESTS and any(each.impact is Impact.TESTS for each in self.findings)

    @property
    def heading(self) -> str:
        """Of a carry, in plain text."""
        assert self.carry
        origins = [*(sha[:9] for sha in self.carry.commits[:3]), *(f"#{n}" for n in self.carry.pull_requests[:3])]
        return f"{self.carry.title} [{', '.join((self.carry.fate, self.carry.concern, *origins))}]"


def entries(report: Report, findings: Iterable[Finding], is_condensed: bool = True) -> list[Entry]:
    """The worst first: by severity, then carries by what is at stake, then the rest."""
    carries, groups = {each.id: each for each in report.carries}, dict[object, list[Finding]]()
    for each in summary.condensed(findings) if is_condensed else findings:
        groups.setdefault((each.waived, each.severity, each.carry or each.group or each.id), []).append(each)
    found = [Entry(tuple(group), carries.get(group[0].carry or "") or _stored(group)) for group in groups.values()]
    return sorted(found, key=lambda e: (e.lead.waived, e.lead.severity.order, e.carry is None, e.concern.order))


def _stored(group: list[Finding]) -> Carry | None:
    """A report from before carries had ids names each by its commit."""
    commits = dict.fromkeys(credit.sha for each in group for credit in each.commits if credit.label == _ADDED)
    return Carry("", group[0].group, Fate.LOST, tuple(commits)) if group[0].group else None


def by_carry(report: Report) -> list[tuple[Finding, str]]:
    """For the formats that list findings: each with the title of its carry, if it has one."""
    ranked = entries(report, report.findings, is_condensed=False)
    return [(each, entry.carry.title if entry.carry else "") for entry in ranked for each in entry.findings]


def restore_command(report: Report) -> str:
    """Empty unless an error has a repair to try."""
    ids = {name for each in report.active(Severity.ERROR) for name in (each.id, *each.folded)}
    trees = ("old_upstream", "base", "upstream")
    if not any(each.restorable for each in report.findings if each.id in ids) or not {*trees} <= {*report.revisions}:
        return ""
    flags = (f"--{tree.replace('_', '-')} {report.revisions[tree].sha[:12]}" for tree in trees)
    return f"carrycheck restore {' '.join(flags)} --apply"
