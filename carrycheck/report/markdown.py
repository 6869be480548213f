"""The report as a comment on a pull request: the verdict and what must be fixed first, the details folded."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.prose import count
from carrycheck.report import Style, snippet, summary
from carrycheck.report.entries import Entry, entries, restore_command
from carrycheck.report.escaping import code, fenced, lines_of
from carrycheck.report.headline import headline
from carrycheck.report.marks import Links, bullets, cut, fold, prose, short_symbol, with_code

# GitHub's limit, less room for the marker that makes it carrycheck's comment.
LIMIT = 65_536 - 200
_MOST_CODE_LINES, _MOST_HOTSPOTS = 30, 10


@dataclass(frozen=True)
class _Room:
    """How many items of each list are shown."""

    rows: int
    details: int
    listed: int


def render(report: Report, style: Style) -> str:
    """Details go first, then the folded lists and the table, until the report fits."""
    page, room = _Page(report), _Room(rows=60, details=60, listed=60)
    while len((text := page.write(room)).encode("utf-16-le")) // 2 > LIMIT and room != _Room(0, 0, 0):
        if room.details > room.listed // 4:
            room = _Room(room.rows, room.details * 3 // 4, room.listed)
        else:
            room = _Room(room.rows * 3 // 4, room.details * 3 // 4, room.listed * 2 // 3)
    return text


class _Page:
    def __init__(self, report: Report) -> None:
        self._report, self._links, self._headline = report, Links(report), headline(report)
        self._errors, self._warnings = (entries(report, report.active(s)) for s in (Severity.ERROR, Severity.WARNING))

    def write(self, room: _Room) -> str:
        report, blocks = self._report, [self._headline]
        left = room.details
        for entry in (each for each in self._errors if left > 0):
            blocks.append(fold(_title(entry), self._details(list(entry.findings), left)))
            left -= len(entry.findings)
        if rest := [f for entry in self._errors[len(blocks) - 1 :] for f in entry.findings]:
            blocks.append(fold(count(len(rest), "more error"), [self._table(rest, room.rows)]))
        if warnings := [each for entry in self._warnings for each in entry.findings]:
            details = [fold("Details", self._details(warnings, left))] if left > 0 else []
            title = f"<b>{count(len(report.active(Severity.WARNING)), 'warning')}</b>"
            blocks.append(fold(title, [self._table(warnings, room.listed), *details]))
        notes = report.active(Severity.NOTE)
        waived = [f"{self._item(f)} <i>Waived: {prose(f.waiver_reason)}</i>" for f in report.findings if f.waived]
        unread = [f"{code(cut(path))}: " * bool(path) + prose(why) for path, why in summary.gaps(report)]
        for title, items in (
            (f"{len(waived):,} waived", waived),
            (count(len(notes), "note"), [*map(self._item, notes[: room.listed]), *[""] * (len(notes) - room.listed)]),
            (f"{len(unread):,} not checked", unread),
            ("Worth reading: functions that upstream and the fork both changed", self._hotspots()),
            ("What was compared, and what was assumed", [*self._choices(), *map(prose, report.remarks)]),
        ):
            if items:
                blocks.append(fold(title, [bullets(items, room.listed)]))
        if command := restore_command(report):
            blocks.append(f"To put back what was lost, run this on the sync branch: {code(command)}")
        return "\n\n".join(blocks) + "\n"

    def _choices(self) -> Iterator[str]:
        for tree, each in self._report.revisions.items():
            name = f"{code(cut(each.name))} ({self._links.commit(each.sha)})"
            yield f"{tree.replace('_', ' ')}: {name}, {prose(each.why)}"

    def _table(self, findings: list[Finding], most: int) -> str:
        rows = ["| Where | What | Commits |", "|---|---|---|"]
        for above, finding in zip([None, *findings], findings[:most], strict=False):
            follows = bool(above and finding.carry and above.carry == finding.carry)
            where = self._links.place(finding.path, finding.line, short=True) if finding.path else ""
            name = short_symbol(finding.symbol)
            symbol = f"{'<br>' * bool(where)}{code(cut(name))}" if name else ""
            commits = (
                f"{prose(e.label)} {self._links.commit(e.sha)}".replace(" ", "&nbsp;") for e in finding.commits[:2]
            )
            credit = "<i>same carry</i>" if follows else "<br>".join(commits)
            rows.append(f"| {'↳ ' * follows}{where}{symbol} | {prose(finding.message)} | {credit} |")
        return "\n".join(rows) + f"\n\n{summary.left_out(len(findings) - most)}" * (len(findings) > most)

    def _details(self, findings: list[Finding], most: int) -> Iterator[str]:
        for finding in findings[:most]:
            symbol = code(cut(finding.symbol)) * bool(finding.symbol)
            yield f"#### {self._links.place(finding.path, finding.line)} {symbol}"
            yield f"**{finding.severity}** {code(cut(finding.rule))}: {prose(finding.message)}"
            credits = {
                str(each): f"{prose(each.label)} {self._links.commit(each.sha)} {prose(each.subject)}"
                for each in finding.commits
            }
            notes = [credits.get(item) or prose(item) for item in finding.evidence if not summary.is_code(item)]
            notes += [f"{prose(p.label)}: {self._links.place(p.path, p.line, p.revision)}" for p in finding.places[:4]]
            notes += [
                f"**{label}:** {prose(text)}"
                for label, text in (("Why it matters", finding.why), ("Owner", finding.owner))
                if text
            ]
            yield bullets([*notes[:20], *[f"**To do:** {with_code(finding.remedy)}"] * bool(finding.remedy)], 21)
            for language, is_snippet in (("diff", False), ("", True)):
                items = (item for item in finding.evidence if summary.is_code(item) and ("\n" in item) == is_snippet)
                if lines := [cut(line) for item in items for line in lines_of(item)]:
                    yield fenced(lines[:_MOST_CODE_LINES] + ["…"] * (len(lines) > _MOST_CODE_LINES), language)
            if finding.severity is Severity.ERROR:
                yield f"To accept it instead, run {code(cut(snippet.command(finding)))}, or add to `waivers`:"
                yield fenced([cut(line) for line in lines_of(snippet.block(finding, self._report))], "yaml")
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
    text = entry.carry.title if entry.carry else f"{lead.rule}: {lead.symbol or lead.path}"
    return f"{code(cut(text, 160))} ({count(len(entry.findings), 'error')})"
