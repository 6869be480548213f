"""What every format leads with: one entry for each carry or commit of upstream's, and one for each other finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from carrycheck.model.carry import Carry, Concern, Fate
from carrycheck.model.findings import UPSTREAMS, Credit, Finding, Impact, Report, Severity
from carrycheck.report import summary

_ADDED = "added by"
# These need no judgement: the tree is broken, whatever the fork meant.
_CERTAIN = ("conflict-unresolved", "syntax-broken")


@dataclass(frozen=True)
class Entry:
    findings: tuple[Finding, ...]  # Of one severity, the weightiest first.
    carry: Carry | None = None

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def omitted(self) -> Credit | None:
        return _omitted(self.lead)

    @property
    def concern(self) -> Concern:
        if self.carry:
            return self.carry.concern
        return Concern.BEHAVIOUR if self.lead.impact <= Impact.DEPLOYMENT else Concern.TESTS

    @property
    def is_certain(self) -> bool:
        return self.lead.rule in _CERTAIN

    @property
    def rank(self) -> tuple[int, ...]:
        kind = not self.is_certain, self.carry is None, self.omitted is None
        return self.lead.waived, self.lead.severity.order, *kind, self.concern.order

    @property
    def has_lost_tests(self) -> bool:
        return self.lead.impact < Impact.TESTS and any(each.impact is Impact.TESTS for each in self.findings)

    @property
    def heading(self) -> str:
        """Of a carry, in plain text."""
        assert self.carry
        origins = [*(f"#{number}" for number in self.carry.pull_requests[:3]), self.carry.id]
        return f"{self.carry.title} [{', '.join((self.carry.fate, self.carry.concern, *filter(None, origins)))}]"


def entries(report: Report, findings: Iterable[Finding], is_condensed: bool = True) -> list[Entry]:
    """The worst first: by severity, then what is certainly broken, then carries by what is at stake, then the rest."""
    carries, groups = {each.id: each for each in report.carries}, dict[object, list[Finding]]()
    for each in summary.condensed(findings) if is_condensed else findings:
        cause = each.carry or each.group or _omitted(each) or each.id
        groups.setdefault((each.waived, each.severity, cause), []).append(each)
    found = [Entry(tuple(group), carries.get(group[0].carry or "") or _stored(group)) for group in groups.values()]
    return sorted(found, key=lambda entry: entry.rank)


def _omitted(finding: Finding) -> Credit | None:
    return next((each for each in finding.commits if each.label == UPSTREAMS), None)


def _stored(group: list[Finding]) -> Carry | None:
    """A report from before carries had ids names each by its commit."""
    commits = dict.fromkeys(credit.sha for each in group for credit in each.commits if credit.label == _ADDED)
    return Carry("", group[0].group, Fate.LOST, tuple(commits)) if group[0].group else None


def by_carry(report: Report) -> list[tuple[Finding, str]]:
    """For the formats that list findings: each with the title of its carry, if it has one."""
    ranked = entries(report, report.findings, is_condensed=False)
    return [(each, entry.carry.title if entry.carry else "") for entry in ranked for each in entry.findings]


def ids_to_waive(finding: Finding, report: Report) -> str:
    """Its own, and those of the errors that only the report has folded into it."""
    errors = {each.id for each in report.active(Severity.ERROR)} if finding.folded else set()
    return " ".join((finding.id, *(name for name in finding.folded if name in errors)))


def next_steps(report: Report) -> Iterator[tuple[str, str]]:
    """What to do about the errors, said once: a purpose, and its command."""
    ids = {name for each in report.active(Severity.ERROR) for name in (each.id, *each.folded)}
    if ids:
        yield "To accept a finding or a whole carry, by its id", 'carrycheck waive ID... --reason "..."'
    trees = ("old_upstream", "base", "upstream")
    if any(each.restorable for each in report.findings if each.id in ids) and {*trees} <= {*report.revisions}:
        flags = (f"--{tree.replace('_', '-')} {report.revisions[tree].sha[:12]}" for tree in trees)
        yield "To put back what was lost, on the sync branch", f"carrycheck restore {' '.join(flags)} --apply"
