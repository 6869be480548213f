"""The report for a person at a terminal, the worst first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.prose import count
from carrycheck.report import Style, snippet, summary
from carrycheck.report.entries import Entry, entries, restore_command
from carrycheck.report.escaping import visible

Line = list[tuple[str, str]]  # Pieces of text, each with its rich style.

_COLOURS = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "cyan"}
# Once the report has this many lines, findings get two lines each. Past the second bound they are only counted.
_DETAILED_LINES, _BRIEF_LINES = 300, 440
_MOST_LISTED, _MOST_CARRIES = 8, 40
_WIDEST_FACT = 200


def render(report: Report, style: Style) -> str:
    notes = [] if style.verbose else [each for each in report.active(Severity.NOTE) if not each.pinned]
    unpinned = [e for e in report.findings if not e.pinned and (style.verbose or e.waived or e.severity != "note")]
    found = entries(report, unpinned, is_condensed=not style.verbose)
    lines = [*_heading(report), *_overview(found)]
    shown: list[tuple[Entry | None, Finding]] = [(None, each) for each in report.findings if each.pinned]
    shown += [(entry, each) for entry in found for each in entry.findings]

    while shown and (style.verbose or len(lines) < _BRIEF_LINES):
        entry, finding = shown.pop(0)
        if entry and entry.carry and finding is entry.lead and finding.severity is Severity.ERROR:
            lines += [[], [(visible(f"── {entry.heading}"), "bold")]]
        lines += _finding(finding, report, is_detailed=style.verbose or len(lines) < _DETAILED_LINES)
    lines += _closing(report, [*(each for _, each in shown), *notes], None if style.verbose else _MOST_LISTED)
    if command := restore_command(report):
        lines += [[], [("To put back what was lost, on the sync branch: ", "bold"), (visible(command), "")]]
    return paint([*lines, *_ledger(report)], style)


def paint(lines: list[Line], style: Style) -> str:
    if not style.colour:
        return "".join("".join(text for text, _ in line).rstrip() + "\n" for line in lines)
    from rich.style import Style as Look

    return "".join("".join(Look.parse(look or "none").render(text) for text, look in line) + "\n" for line in lines)


def _heading(report: Report) -> Iterator[Line]:
    verdict = summary.headline(report)
    colour = "green" if verdict == "Passed" else "red" if report.failed or report.crashes else "yellow"
    yield [(f"{verdict}: ", f"bold {colour}"), (summary.tally(report), "bold")]
    if report.fates:
        yield [(f"Carried places: {summary.fates(report)}", "")]
    for tree, revision in report.revisions.items():
        name = "" if revision.sha.startswith(revision.name) else f"{revision.name}: "
        yield [(f"  {tree.replace('_', ' '):13}{revision.sha[:9]}  ", ""), (visible(name + revision.why), "dim")]


def _overview(found: list[Entry]) -> Iterator[Line]:
    lost = [(e, e.carry) for e in found if e.carry and e.lead.severity is Severity.ERROR and not e.lead.waived]
    if lost:
        yield from ([], [("Lost or broken carries", "bold")])
    for entry, carry in lost[:_MOST_CARRIES]:
        places = count(len(entry.findings), "place") + ", tests too" * entry.has_lost_tests
        yield [
            (f"  {carry.concern:14}", "red"),
            (visible(carry.title), ""),
            (f"  {places}  {visible(carry.id)}", "dim"),
        ]
    if lost[_MOST_CARRIES:]:
        yield [(f"  and {len(lost) - _MOST_CARRIES:,} more", "dim")]


def _finding(finding: Finding, report: Report, is_detailed: bool) -> Iterator[Line]:
    label = ("waived", "dim") if finding.waived else (finding.severity.value, _COLOURS[finding.severity])
    yield []
    yield [
        label,
        (f"  {visible(finding.rule)}  ", "dim"),
        (visible(f"{summary.location(finding)}  {finding.symbol}".strip()), "bold"),
    ]
    yield [(visible(f"  {finding.message}"), "")]
    if finding.waived and not is_detailed:
        yield [(visible(f"  Waived: {finding.waiver_reason}"), "dim")]
    for text in summary.body(finding) if is_detailed else ():
        yield [(f"  {text}", {"- ": "red", "+ ": "green"}.get(text[:2], "dim"))]
    if is_detailed and finding.severity is Severity.ERROR and not finding.waived:
        yield [(visible(f"  To accept it: {snippet.command(finding)}"), "dim")]
        yield [(visible(f"  Or waive: {snippet.one_line(finding, report)}"), "dim")]


def _closing(report: Report, folded: list[Finding], most: int | None) -> Iterator[Line]:
    def section(title: str, items: list[str]) -> Iterator[Line]:
        if items:
            yield from ([], [(title, "bold")])
            yield from ([(visible(f"  {item}"), "")] for item in items[:most])
            if len(items) > len(items[:most]):
                yield [(f"  and {len(items) - len(items[:most]):,} more (--verbose lists them)", "dim")]

    yield from section("Not checked", [f"{path}: {why}" if path else why for path, why in summary.gaps(report)])
    spots = [f"{each.path}:{each.line}  {each.symbol}: {each.reason}" for each in report.hotspots]
    yield from section("Worth reading: upstream and the fork both changed these functions", spots)
    kinds = Counter(f"{each.rule} ({each.severity})" for each in folded)
    yield from section(
        "Not shown (--verbose shows them)", [", ".join(f"{n} {kind}" for kind, n in kinds.items())] * bool(kinds)
    )
    yield from section("Remarks", list(report.remarks))


def _ledger(report: Report) -> Iterator[Line]:
    """One line a fact, each with its place, so that a search finds it whole."""
    if not report.ledger:
        return
    yield from ([], [(f"Ledger: {summary.balance(report)}", "bold")])
    for each in report.ledger:
        place = f"{each.path}:{each.line}" if each.line else each.path
        why = each.explanation or "reported"
        finding = f" (finding {each.finding})" * bool(each.finding)
        fact = "  ".join(filter(None, (place, each.symbol, each.side, each.fact[:_WIDEST_FACT])))
        yield [(visible(f"  {fact}  "), ""), (visible(f"{why}{finding}: {each.reason}"), "dim")]
