"""The report as a comment on a pull request: the verdict and what must be fixed first, the details folded."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.prose import count
from carrycheck.report import Style, snippet, summary
from carrycheck.report.escaping import code, fenced, lines_of, markup

# GitHub's limit, less room for the marker that makes it carrycheck's comment.
LIMIT = 65_536 - 200
_WIDEST = 400
_WIDEST_CELL = 30
_MOST_CODE_LINES = 30
_ICONS = {"Failed": "❌", "Passed": "✅"}
_METHOD = re.compile(r"^[A-Za-z]\w*\.(?=\w+$)")
_SHA = re.compile(r"[0-9a-f]{40,64}")
_WEB_URL = re.compile(r"https?://[\w.:/~%-]+")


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


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}…"


def _prose(text: str) -> str:
    return markup(_cut(text))


def _with_code(text: str) -> str:
    """For remedies, whose backticks are the project's own."""
    pieces = re.split(r"`([^`]+)`|(?<=: )(git show .*)", _cut(text))
    return "".join(code(piece) if n % 3 else markup(piece) for n, piece in enumerate(pieces) if piece)


def _fold(title: str, blocks: Iterable[str]) -> str:
    return "\n\n".join([f"<details><summary>{title}</summary>", *blocks, "</details>"])


def _bullets(items: list[str], most: int) -> str:
    rest = [summary.left_out(len(items) - most)] * (len(items) > most)
    return "\n".join(f"- {item}" for item in (*items[:most], *rest))


class _Page:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._web = report.web_url if report.web_url and _WEB_URL.fullmatch(report.web_url) else None
        self._head = report.revisions["head"].sha if "head" in report.revisions else ""

    def write(self, room: _Room) -> str:
        report = self._report
        errors, warnings, notes = ([f for f in report.active(severity) if not f.pinned] for severity in Severity)
        title = f"<b>{count(len(warnings), 'warning')}</b>"
        errors, warnings = summary.condensed(errors), summary.condensed(warnings)
        blocks = [*self._heading(room)]
        if pinned := [self._item(finding) for finding in report.findings if finding.pinned]:
            blocks += ["### This pull request changes the gate", _bullets(pinned, room.rows)]
        if errors:
            blocks += ["### Must be fixed", self._table(errors, room.rows)]
        if warnings:
            table = self._table(warnings, room.listed)
            blocks.append(_fold(title, [table]) if errors else table)
        gate = [f for f in report.active(Severity.ERROR) if f.pinned]
        if detailed := [*gate, *(f for group in summary.together(errors) for f in group), *warnings]:
            blocks.append(
                _fold("<b>Details:</b> the code, the commits and what to do", self._details(detailed, room.details))
            )
        waived = [f"{self._item(f)} <i>Waived: {_prose(f.waiver_reason)}</i>" for f in report.findings if f.waived]
        unread = [f"{code(_cut(path))}: {_prose(why)}" for path, why in summary.gaps(report) if path]
        for title, items in (
            (f"{len(waived):,} waived", waived),
            (
                count(len(notes), "note"),
                [self._item(finding) for finding in notes[: room.listed]] + [""] * (len(notes) - room.listed),
            ),
            (f"{count(len(unread), 'file')} not checked", unread),
            ("What was compared, and what was assumed", [*self._choices(), *map(_prose, report.remarks)]),
        ):
            if items:
                blocks.append(_fold(title, [_bullets(items, room.listed)]))
        return "\n\n".join([*blocks, *self._hotspots(min(10, room.listed))]) + "\n"

    def _heading(self, room: _Room) -> Iterator[str]:
        report, verdict = self._report, summary.headline(self._report)
        yield f"## {_ICONS.get(verdict, '⚠️')} carrycheck: {verdict.lower()}"
        names = {
            tree: self._link(code(_cut(each.name)), f"commit/{each.sha}") for tree, each in report.revisions.items()
        }
        facts = [f"**{summary.tally(report)}**"]
        if {"old_upstream", "upstream", "base", "head"} <= names.keys():
            facts.append("Upstream {old_upstream} → {upstream}, synced by {head} into {base}".format(**names))
        if report.fates:
            facts.append(f"Carries: {summary.fates(report)}")
        yield "<br>\n".join(facts)
        if whole := [f"**Not checked:** {_with_code(why)}" for path, why in summary.gaps(report) if not path]:
            yield _bullets(whole, min(5, room.rows))

    def _choices(self) -> Iterator[str]:
        for tree, each in self._report.revisions.items():
            yield f"{tree.replace('_', ' ')}: {code(_cut(each.name))} ({self._commit(each.sha)}), {_prose(each.why)}"

    def _table(self, findings: list[Finding], most: int) -> str:
        rows = ["| Where | What | Commits |", "|---|---|---|"]
        ranked = [(f, n > 0) for group in summary.together(findings) for n, f in enumerate(group)]
        for finding, follows in ranked[:most]:
            where = self._place(finding.path, finding.line, short=True) if finding.path else ""
            name = _METHOD.sub("", finding.symbol) if len(finding.symbol) > _WIDEST_CELL else finding.symbol
            symbol = f"{'<br>' * bool(where)}{code(_cut(name))}" if name else ""
            commits = (
                f"{markup(_cut(each.label))}&nbsp;{self._commit(each.sha)}".replace(" ", "&nbsp;")
                for each in finding.commits[:2]
            )
            credit = "<i>same carry</i>" if follows else "<br>".join(commits)
            rows.append(f"| {'↳ ' * follows}{where}{symbol} | {_prose(finding.message)} | {credit} |")
        rest = f"\n\n{summary.left_out(len(ranked) - most)}"
        return "\n".join(rows) + rest * (len(ranked) > most)

    def _details(self, findings: list[Finding], most: int) -> Iterator[str]:
        for finding in findings[:most]:
            yield f"#### {self._place(finding.path, finding.line)} {code(_cut(finding.symbol)) * bool(finding.symbol)}"
            yield f"**{finding.severity}** {code(_cut(finding.rule))}: {_prose(finding.message)}"
            credits = {
                str(each): f"{_prose(each.label)} {self._commit(each.sha)} {_prose(each.subject)}"
                for each in finding.commits
            }
            notes = [credits.get(item) or _prose(item) for item in finding.evidence if not summary.is_code(item)]
            notes += [f"{_prose(p.label)}: {self._place(p.path, p.line, p.revision)}" for p in finding.places[:4]]
            notes += [
                f"**{label}:** {_prose(text)}"
                for label, text in (("Why it matters", finding.why), ("Owner", finding.owner))
                if text
            ]
            yield _bullets([*notes[:20], *[f"**To do:** {_with_code(finding.remedy)}"] * bool(finding.remedy)], 21)
            for language, is_snippet in (("diff", False), ("", True)):
                items = (item for item in finding.evidence if summary.is_code(item) and ("\n" in item) == is_snippet)
                if lines := [_cut(line) for item in items for line in lines_of(item)]:
                    yield fenced(lines[:_MOST_CODE_LINES] + ["…"] * (len(lines) > _MOST_CODE_LINES), language)
            if finding.severity is Severity.ERROR:
                yield f"To accept it instead, run {code(_cut(snippet.command(finding)))}, or add to `waivers`:"
                yield fenced([_cut(line) for line in lines_of(snippet.block(finding, self._report))], "yaml")
        if len(findings) > most:
            yield f"The details of {len(findings) - most:,} more are left out here. The JSON report has them all."

    def _hotspots(self, most: int) -> Iterator[str]:
        if spots := self._report.hotspots:
            yield "### Worth reading\n\nUpstream and the fork both changed these functions."
            yield _bullets(
                [
                    f"{'**May be bypassed:** ' * each.bypass}{self._place(each.path, each.line, short=True)} "
                    f"{code(_cut(each.symbol))}: {_prose(each.reason)}"
                    for each in spots
                ],
                most,
            )

    def _item(self, finding: Finding) -> str:
        severity = f"**{finding.severity}** " * (finding.pinned and not finding.waived)
        return f"{severity}{self._place(finding.path, finding.line)} {_prose(finding.message)}"

    def _place(self, path: str, line: int | None, revision: str | None = None, short: bool = False) -> str:
        """`short` keeps what fits a table's column; the link and the details have the whole path."""
        name = path
        while short and len(name) > _WIDEST_CELL and "/" in name:
            name = name.partition("/")[2]
        label = code(_cut(f"{name}:{line}" if line else name)) if path else ""
        # A finding with no line may be about a file that the head no longer has.
        if not line or not _SHA.fullmatch(revision or self._head) or len(path) > _WIDEST:
            return label
        return self._link(label, f"blob/{revision or self._head}/{quote(path, errors='surrogateescape')}#L{line}")

    def _commit(self, sha: str) -> str:
        return self._link(code(sha[:9]), f"commit/{sha}")

    def _link(self, label: str, target: str) -> str:
        is_sound = self._web and re.fullmatch(r"[\w./~%#-]+", target, re.ASCII)
        return f"[{label}]({self._web}/{target})" if is_sound else label
