"""The report for a person at a terminal, the worst first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.prose import count, listed
from carrycheck.report import Style, summary
from carrycheck.report.entries import Entry, entries, ids_to_waive, next_steps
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
    shown = [("Changes to the gate", each) for each in report.findings if each.pinned]
    shown += [(_section(entry), each) for entry in found for each in entry.findings]
    given, above = None if style.verbose else set[str](), ""
    # Errors come first, so beside them a warning gets two lines.
    is_crowded = bool(report.active(Severity.ERROR))
    while shown and (style.verbose or len(lines) < _BRIEF_LINES):
        section, finding = shown.pop(0)
        lines += [[], [(visible(f"── {section}"), "bold")]] * (section != above)
        is_minor = is_crowded and finding.severity is not Severity.ERROR and not finding.pinned
        is_detailed = style.verbose or (len(lines) < _DETAILED_LINES and not is_minor)
        lines += [[]] * (is_detailed and section == above)
        lines += _finding(finding, report, summary.body(finding, given) if is_detailed else None)
        above = section
    lines += _closing(report, [*(each for _, each in shown), *notes], None if style.verbose else _MOST_LISTED)
    if steps := [[(f"{purpose}: ", "bold"), (visible(command), "")] for purpose, command in next_steps(report)]:
        lines += [[], *steps]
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
    errors = [each for each in found if each.lead.severity is Severity.ERROR and not each.lead.waived]
    if broken := [each.lead.path for each in errors if each.is_certain]:
        yield from ([], [("Broken files: ", "bold red"), (visible(listed(broken, _MOST_LISTED)), "")])
    if lost := [(entry, entry.carry) for entry in errors if entry.carry]:
        yield from ([], [("Lost or broken carries", "bold")])
    for entry, carry in lost[:_MOST_CARRIES]:
        places = count(len(entry.findings), "place") + ", tests too" * entry.has_lost_tests
        unnamed = [name for name in carry.names if name not in carry.title]
        more = f"; also {', '.join(unnamed)}" * bool(unnamed)
        yield [(f"  {carry.concern:14}", "red"), (visible(carry.title), ""), (visible(f"  {places}{more}"), "dim")]
    if lost[_MOST_CARRIES:]:
        yield [(f"  and {len(lost) - _MOST_CARRIES:,} more", "dim")]
    if omitted := [(entry, entry.omitted) for entry in errors if entry.omitted]:
        yield from ([], [(summary.OMISSIONS, "bold")])
    for entry, commit in omitted[:_MOST_CARRIES]:
        files = count(len(entry.findings), "file")
        yield [(f"  {commit.sha[:9]:14}", "red"), (visible(commit.subject), ""), (f"  {files}", "dim")]
    if omitted[_MOST_CARRIES:]:
        yield [(f"  and {len(omitted) - _MOST_CARRIES:,} more", "dim")]


def _section(entry: Entry) -> str:
    if entry.lead.waived:
        return "Waived"
    if entry.lead.severity is not Severity.ERROR:
        return f"{entry.lead.severity.capitalize()}s"
    if commit := entry.omitted:
        return f"Upstream's {commit.sha[:9]} {commit.subject}"
    return entry.heading if entry.carry else "Broken files" if entry.is_certain else "Errors of no carry"


def _finding(finding: Finding, report: Report, details: Iterable[str] | None) -> Iterator[Line]:
    label = ("waived", "dim") if finding.waived else (finding.severity.value, _COLOURS[finding.severity])
    yield [
        label,
        (f"  {visible(finding.rule)}  ", "dim"),
        (visible(f"{summary.location(finding)}  {finding.symbol}".strip()), "bold"),
        (visible(f"  [{ids_to_waive(finding, report)}]"), "dim"),
    ]
    yield [(visible(f"  {finding.message}"), "")]
    if finding.waived and details is None:
        yield [(visible(f"  Waived: {finding.waiver_reason}"), "dim")]
    for text in details or ():
        yield [(f"  {text}", {"- ": "red", "+ ": "green"}.get(text[:2], "dim"))]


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
