"""What checks yield and reports show. Plain data: no colour, no markup, no git."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any, Literal

from carrycheck.model.carry import Carry, Fate

TREES = ("old_upstream", "base", "upstream", "head")
UPSTREAMS = "upstream's"  # The label of the commit whose change the head lacks.


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def order(self) -> int:
        """0 for the worst."""
        return ("error", "warning", "note").index(self)


class Impact(IntEnum):
    """What a finding touches. Within a severity, reports rank by it."""

    PRODUCTION = 0
    DEPLOYMENT = 1
    BUILD = 2
    TESTS = 3
    DOCS = 4


@dataclass(frozen=True)
class Place:
    """A further location of a finding. With no `revision` it is in the head."""

    label: str
    path: str
    line: int | None = None
    revision: str | None = None


@dataclass(frozen=True)
class Credit:
    """A commit that explains a finding, under a label such as "added by"."""

    label: str
    sha: str
    subject: str
    author: str = ""

    def __str__(self) -> str:
        return f"{self.label} {self.sha[:9]} {self.subject}"


@dataclass(frozen=True)
class Lines:
    """Of the base or upstream, lines that the head lacks. Of the head, lines that should not be there."""

    tree: Literal["base", "upstream", "head"]
    path: str
    numbers: tuple[int, ...] = ()  # From 1. With none it is the whole file.


@dataclass(frozen=True)
class Finding:
    """One thing to tell the reviewer. Make one with `Rule.finding`.

    `evidence` is shown line by line. An item that starts with "- " or "+ ", or has several lines, is shown as code.
    """

    id: str
    check: str
    rule: str
    severity: Severity
    path: str
    message: str
    line: int | None = None
    symbol: str = ""
    evidence: tuple[str, ...] = ()
    remedy: str = ""
    old: Any = None  # JSON data
    new: Any = None
    places: tuple[Place, ...] = ()
    commits: tuple[Credit, ...] = ()
    impact: Impact = Impact.DEPLOYMENT
    weight: int = 0  # Among equals, the heavier comes first.
    group: str = ""  # Findings of one carry share this title, and are shown together.
    why: str = ""
    owner: str = ""
    pinned: bool = False  # It changes the gate itself, so it is listed at the top whatever its severity.
    waived: bool = False
    waiver_reason: str = ""
    carry: str | None = None  # The id of the carry that it belongs to.
    facts: tuple[str, ...] = ()  # A fingerprint of each fact that it stands for, or of each whole unit.
    lesser: tuple[str, ...] = ()  # Those of its facts that only go with the others.
    copies: tuple[str, ...] = ()  # Where its unit has several like facts, a fingerprint of which it stands for.
    folded: tuple[str, ...] = ()  # The ids of other findings that it speaks for.
    names: tuple[str, ...] = ()  # The identifiers by which a maintainer knows what it is about.
    restorable: bool = False  # `restore` has lines to put back, and a place to try them in.
    lines: tuple[Lines, ...] = field(default=(), compare=False, repr=False)  # For `restore`. No report has them.


@dataclass(frozen=True)
class Rule:
    """A kind of finding. `explain`, the rule page and SARIF all read this one definition."""

    id: str
    check: str
    severity: Severity
    summary: str
    remedy: str

    def finding(
        self,
        path: str,
        message: str,
        *,
        symbol: str = "",
        key: str = "",
        severity: Severity | None = None,
        evidence: Iterable[str] = (),
        remedy: str = "",
        **details: Any,
    ) -> Finding:
        """`key` tells apart findings of one rule, path and symbol. It is part of the id, so it holds no line number."""
        identity = "\0".join((self.id, path, symbol, key)).encode("utf-8", "backslashreplace")
        return Finding(
            id=hashlib.sha256(identity).hexdigest()[:12],
            check=self.check,
            rule=self.id,
            severity=severity or self.severity,
            path=path,
            message=message,
            symbol=symbol,
            evidence=tuple(evidence),
            remedy=remedy or self.remedy,
            **details,
        )


@dataclass(frozen=True)
class NotChecked:
    """Something that should have been checked and could not be. `--strict` makes it fatal."""

    path: str
    reason: str


@dataclass(frozen=True)
class Remark:
    """What the run assumed or left out by design, in one sentence."""

    text: str


@dataclass(frozen=True)
class Tally:
    """How many carried places met each fate."""

    fates: Mapping[Fate, int]


@dataclass(frozen=True)
class Hotspot:
    """A function that upstream and the fork both changed: no fault is proved, but a human should read it."""

    path: str
    symbol: str
    line: int | None
    reason: str
    bypass: bool = False


@dataclass(frozen=True)
class LedgerLine:
    """A fact in which the head differs from a right merge, with the finding that tells of it or why none does."""

    path: str
    symbol: str
    line: int | None  # In the tree that has the fact.
    side: str
    fact: str
    finding: str | None = None
    explanation: str | None = None
    reason: str = ""
    row: str = ""  # Of the table, also for an error, which has no explanation.


Result = Finding | NotChecked | Remark | Tally | Hotspot | Carry | LedgerLine


@dataclass(frozen=True)
class Revision:
    """One of the four trees, and why it was chosen. A working tree has the `sha` of the commit under it."""

    sha: str
    name: str
    why: str


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    revisions: Mapping[str, Revision] = field(default_factory=dict)
    fates: Mapping[Fate, int] = field(default_factory=dict)
    hotspots: tuple[Hotspot, ...] = ()
    remarks: tuple[str, ...] = ()
    crashes: tuple[str, ...] = ()  # Checks that stopped half-way. The report is then incomplete.
    fail_on: Severity | None = Severity.ERROR
    web_url: str | None = None  # The prefix of links to `/blob/...` and `/commit/...`.
    carries: tuple[Carry, ...] = ()  # Those that have a finding, the worst first.
    ledger: tuple[LedgerLine, ...] = ()  # Only on request.

    def active(self, severity: Severity) -> list[Finding]:
        """The findings of one severity that no waiver covers."""
        return [finding for finding in self.findings if finding.severity is severity and not finding.waived]

    @property
    def is_plan(self) -> bool:
        """It looks at a sync that has no head yet."""
        return {"base", "upstream"} <= self.revisions.keys() and "head" not in self.revisions

    @property
    def failed(self) -> bool:
        threshold = self.fail_on
        return threshold is not None and any(self.active(s) for s in Severity if s.order <= threshold.order)

    @property
    def verdict(self) -> str:
        if self.crashes:
            return "Incomplete"
        if self.failed:
            return "Failed"
        if self.active(Severity.ERROR):
            return "Not enforced"
        return "Passed as far as checked" if self.not_checked else "Passed"
