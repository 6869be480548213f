"""The report as a comment on a pull request: the verdict and what must be fixed first, the details folded."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.prose import count
from carrycheck.report import Style, summary
from carrycheck.report.entries import Entry, entries, ids_to_waive, next_steps
from carrycheck.report.escaping import code, fenced, lines_of
from carrycheck.report.headline import headline
from carrycheck.report.marks import Links, bullets, cut, fold, prose, short_symbol, with_code

# GitHub's limit, less room for the marker that makes it carrycheck's comment.
LIMIT = 65_536 - 200
_WORTH_READING = 25_000  # Nobody reads a longer comment. `--verbose` fills it up to the limit.
_MOST_CODE_LINES, _MOST_HOTSPOTS = 30, 5


@dataclass(frozen=True)
class _Room:
    """How many items of each list are shown."""

    rows: int
    details: int
    listed: int


def render(report: Report, style: Style) -> str:
    """The folded lists shrink first, then the details of errors, until the report fits."""
    page, room = _Page(report, style), _Room(rows=60, details=60, listed=60)
    limit = LIMIT if style.verbose else _WORTH_READING
    while len((text := page.write(room)).encode("utf-16-le")) // 2 > limit and room != _Room(0, 0, 0):
        if room.listed > room.details // 4:
            room = _Room(room.rows, room.details, room.listed * 3 // 4)
        else:
            room = _Room(room.rows * 9 // 10, room.details * 3 // 4, room.listed * 3 // 4)
    return text


class _Page:
    def __init__(self, report: Report, style: Style) -> None:
        self._report, self._links, self._headline = report, Links(report), headline(report)
        self._is_verbose = style.verbose
        found = entries(report, [*report.active(Severity.ERROR), *report.active(Severity.WARNING)])
        self._errors = [each for each in found if each.lead.severity is Severity.ERROR]
        self._warnings = [each for entry in found for each in entry.findings if each.severity is Severity.WARNING]

    def write(self, room: _Room) -> str:
        report, blocks = self._report, [self._headline]
        left, given = room.details, set[str]()
        for entry in (each for each in self._errors if left > 0):
            blocks.append(fold(_title(entry), self._details(list(entry.findings), left, given)))
            left -= len(entry.findings)
        if rest := [f for entry in self._errors[len(blocks) - 1 :] for f in entry.findings]:
            blocks.append(fold(count(len(rest), "more error"), [self._table(rest, room.rows)]))
        if self._warnings:
            has_room = left > 0 and (self._is_verbose or not self._errors)
            details = [fold("Details", self._details(self._warnings, left, given))] if has_room else []
            title = f"<b>{count(len(report.active(Severity.WARNING)), 'warning')}</b>"
            blocks.append(fold(title, [self._table(self._warnings, max(room.listed, room.rows // 5)), *details]))
        notes, most_notes = report.active(Severity.NOTE), room.listed // (1 if self._is_verbose else 6)
        waived = [f"{self._item(f)} <i>Waived: {prose(f.waiver_reason)}</i>" for f in report.findings if f.waived]
        unread = [f"{code(cut(path))}: " * bool(path) + prose(why) for path, why in summary.gaps(report)]
        if notes:
            items = [*map(self._item, notes[:most_notes]), *[""] * (len(notes) - most_notes)]
            blocks.append(fold(count(len(notes), "note"), [bullets(items, most_notes)]))
        for title, items in (
            (f"{len(waived):,} waived", waived),
            (f"{len(unread):,} not checked", unread),
            ("Worth reading: functions that upstream and the fork both changed", self._hotspots()),
            ("What was compared, and what was assumed", [*self._choices(), *map(prose, report.remarks)]),
        ):
            if items:
                blocks.append(fold(title, [bullets(items, max(room.listed, room.rows // 8))]))
        blocks += [f"{purpose}: {code(command)}" for purpose, command in next_steps(report)]
        return "\n\n".join(blocks) + "\n"

    def _choices(self) -> Iterator[str]:
        for tree, each in self._report.revisions.items():
            name = f"{code(cut(each.name))} ({self._links.commit(each.sha)})"
            yield f"{tree.replace('_', ' ')}: {name}, {prose(each.why)}"

    def _table(self, findings: list[Finding], most: int) -> str:
        rows = ["| Where | What |", "|---|---|"]
        for finding in findings[:most]:
            where = [self._links.place(finding.path, finding.line, short=True)] * bool(finding.path)
            where += [code(cut(short_symbol(finding.symbol)))] * bool(finding.symbol)
            rows.append(f"| {'<br>'.join(where)} | {prose(finding.message)} |")
        return "\n".join(rows) + f"\n\n{summary.left_out(len(findings) - most)}" * (len(findings) > most)

    def _details(self, findings: list[Finding], most: int, given: set[str]) -> Iterator[str]:
        for finding in findings[:most]:
            symbol, ids = code(cut(finding.symbol)) * bool(finding.symbol), ids_to_waive(finding, self._report)
            evidence = finding.evidence if self._is_verbose else tuple(summary.brief(finding.evidence))
            yield f"#### {self._links.place(finding.path, finding.line, short=True)} {symbol}"
            yield f"**{finding.severity}** {prose(finding.rule)} {code(cut(ids))}: {prose(finding.message)}"
            credits = {
                str(each): f"{prose(each.label)} {self._links.commit(each.sha)} {prose(each.subject)}"
                for each in finding.commits
            }
            notes = [credits.get(item) or prose(item) for item in evidence if not summary.is_code(item)]
            unsaid = [p for p in finding.places if not any(f"{p.path}:{p.line}" in item for item in evidence)]
            places = (f"{prose(p.label)}: {self._links.place(p.path, p.line, p.revision, True)}" for p in unsaid[:4])
            notes += ["; ".join(places)] * bool(unsaid)
            for label, text in (("Why it matters", finding.why), ("Owner", finding.owner)):
                notes += [f"**{label}:** {prose(text)}"] * bool(text)
            remedy = summary.advice(finding, given).partition("To see it:")[0].strip()  # The places above lead there.
            yield bullets([*notes[:20], *[f"**To do:** {with_code(remedy)}"] * bool(remedy)], 21)
            for language, is_snippet in (("diff", False), ("", True)):
                items = (item for item in evidence if summary.is_code(item) and ("\n" in item) == is_snippet)
                if lines := [cut(line) for item in items for line in lines_of(item)]:
                    yield fenced(lines[:_MOST_CODE_LINES] + ["…"] * (len(lines) > _MOST_CODE_LINES), language)
        if len(findings) > most:
            yield f"The details of {len(findings) - most:,} more are left out here. The JSON report has them all."

    def _hotspots(self) -> list[str]:
        return [
            f"{'**May be bypassed:** ' * each.bypass}{self._links.place(each.path, each.line, short=True)} "
            f"{code(cut(each.symbol))}: {prose(each.reason)}"
            for each in self._report.hotspots[:_MOST_HOTSPOTS]
        ]

    def _item(self, finding: Finding) -> str:
        return f"{self._links.place(finding.path, finding.line)} {prose(finding.message)}"


def _title(entry: Entry) -> str:
    lead = entry.lead
    about = entry.omitted.subject if entry.omitted else lead.symbol or lead.path
    text = entry.carry.title if entry.carry else f"{lead.rule}: {about}"
    return f"{code(cut(text, 160))} ({count(len(entry.findings), 'error')})"
