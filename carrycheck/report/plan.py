"""A plan for a person: at a terminal, and as a checklist for the pull request of the sync."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from carrycheck.model.carry import Fate
from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.prose import count, listed
from carrycheck.report import Style, summary
from carrycheck.report.escaping import code, visible
from carrycheck.report.markdown import LIMIT
from carrycheck.report.marks import Links, bullets, cut, fold, prose
from carrycheck.report.terminal import Line, paint

_MOST_DETAILED = 15  # Findings that show their code at a terminal.
_MOST_LISTED = 12
_COLOURS = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "cyan"}
_OTHER_CHECKS = {"crd": "What it means for CRDs", "rollout": "What it means for the rollout"}
_NOTES = {
    "plan-absorbed": "Upstream has these, so they can be dropped",
    "plan-regenerate": "Regenerate these, and do not merge them",
    "plan-no-carry": "Conflicts with no carry at stake: take upstream's side",
    "plan-nearby": "Both sides changed these functions, and git will merge them",
    "plan-untouched": "",  # The heading has its number.
}
_SLIGHT = "Little at stake: comments, docs, and what merges by itself"


class _Section(NamedTuple):
    title: str
    findings: list[Finding]


class _Outline(NamedTuple):
    risks: list[_Section]  # One for each carry, the most dangerous first.
    effects: list[_Section]
    notes: list[_Section]


def _outline(report: Report) -> _Outline:
    carries: defaultdict[str, list[Finding]] = defaultdict(list)
    effects: dict[str, list[Finding]] = {title: [] for title in _OTHER_CHECKS.values()}
    notes: dict[str, list[Finding]] = {title: [] for title in (*_NOTES.values(), _SLIGHT)}
    for each in report.findings:
        if each.waived:
            notes.setdefault("Waived", []).append(each)
        elif each.check != "plan" and each.severity is Severity.NOTE:
            notes.setdefault("Notes on CRDs and the rollout", []).append(each)
        elif each.check != "plan":
            effects.setdefault(_OTHER_CHECKS.get(each.check, each.check), []).append(each)
        elif each.severity is Severity.NOTE:
            notes[_NOTES.get(each.rule, _SLIGHT)].append(each)
        else:
            carries[each.carry or each.group].append(each)
    risks = [
        _Section(group[0].group if carry else "Files that the fork deleted or moved", group)
        for carry, group in carries.items()
    ]
    return _Outline(risks, *([_Section(*item) for item in each.items() if all(item)] for each in (effects, notes)))


def _title(report: Report) -> str:
    return "Plan for merging {upstream} into {base}".format(
        **{tree: each.name for tree, each in report.revisions.items()}
    )


def _numbers(report: Report, outline: _Outline) -> str:
    files = {each.path for section in outline.risks for each in section.findings}
    at_risk, absorbed, kept = (report.fates.get(fate, 0) for fate in (Fate.AT_RISK, Fate.ABSORBED, Fate.KEPT))
    where = f", in {count(len(files), 'file')}" * bool(files)
    text = f"{count(at_risk, 'carried place')} at risk{where}. {absorbed:,} absorbed, {kept:,} untouched."
    return "The plan is incomplete." if report.crashes else text


def terminal(report: Report, style: Style) -> str:
    outline, shown = _outline(report), 0
    lines: list[Line] = [[(visible(_title(report)), "bold")], [(_numbers(report, outline), "bold")]]
    lines += ([(visible(text), "")] for text in report.remarks)
    for tree, each in report.revisions.items():
        lines.append([(f"  {tree.replace('_', ' '):13}{each.sha[:9]}  ", ""), (visible(each.why), "dim")])
    for title, findings in (*outline.risks, *outline.effects):
        lines += [[], [(visible(title), "bold underline")]]
        for finding in findings if style.verbose or findings[0].check == "plan" else summary.condensed(findings):
            shown += 1
            lines += _at_terminal(finding, is_detailed=style.verbose or shown <= _MOST_DETAILED)
    for title, findings in outline.notes:
        lines += [[], [(f"{title} ({len(findings):,})", "bold")]]
        if style.verbose:
            lines += (line for finding in findings for line in _at_terminal(finding, is_detailed=True))
        else:
            lines.append([(visible(f"  {listed((each.path for each in findings), _MOST_LISTED)}"), "dim")])
    gaps = [f"Not checked: {path}: {why}" if path else f"Not checked: {why}" for path, why in summary.gaps(report)]
    most = len(gaps) if style.verbose else _MOST_LISTED
    closing = [*gaps[:most], *[summary.left_out(len(gaps) - most)] * (len(gaps) > most)]
    lines += [[], *([(visible(text), "")] for text in closing), [("After the merge, run `carrycheck verify`.", "")]]
    return paint(lines, style)


def _at_terminal(finding: Finding, is_detailed: bool) -> Iterator[Line]:
    place = visible(f"{summary.location(finding)}  {finding.symbol}".strip())
    yield [
        (f"  {finding.severity}", _COLOURS[finding.severity]),
        (f"  {visible(finding.rule)}  ", "dim"),
        (place, "bold"),
    ]
    yield [(visible(f"    {finding.message}"), "")]
    for text in summary.body(finding) if is_detailed else ():
        yield [(f"    {text}", {"- ": "red", "+ ": "green"}.get(text[:2], "dim"))]


def markdown(report: Report, style: Style) -> str:
    """The folded lists shrink first, and then the checklist, until it fits a comment."""
    most = len(report.findings) + len(report.not_checked)
    boxes, folded = most, most
    while len((text := "\n\n".join(_blocks(report, boxes, folded)) + "\n").encode("utf-16-le")) // 2 > LIMIT and boxes:
        boxes, folded = (boxes, folded // 2) if folded else (boxes * 3 // 4, 0)
    return text


def _blocks(report: Report, boxes: int, folded: int) -> Iterator[str]:
    outline, links = _outline(report), Links(report)

    def item(finding: Finding) -> str:
        is_plans = finding.check == "plan"
        place = links.place(finding.path, finding.line, report.revisions["base" if is_plans else "upstream"].sha)
        symbol = f" {code(cut(finding.symbol))}" * (finding.symbol not in finding.message)
        theirs = [each for each in finding.places if each.line and is_plans and report.web_url]
        more = (f" ({links.to_line(prose(e.label), e.path, e.line, e.revision)})" for e in theirs[:1])
        return f"{place}{symbol}: {prose(finding.message)}{''.join(more)}"

    yield f"## {prose(_title(report))}"
    yield f"**{_numbers(report, outline)}** After the merge, run {code('carrycheck verify')}."
    yield from map(prose, report.remarks[:_MOST_LISTED])
    left = boxes
    for title, findings in (*outline.risks, *outline.effects):
        if left > 0:
            yield f"### {prose(title)}"
            yield "\n".join(f"- [ ] {item(each)}" for each in findings[:left])
        left -= len(findings)
    yield from [summary.left_out(-left)] * (left < 0)
    gaps = [f"{links.place(path, None)} {prose(why)}" for path, why in summary.gaps(report)]
    lists = [*((title, list(map(item, findings))) for title, findings in outline.notes), ("Not checked", gaps)]
    yield from (fold(f"{title} ({len(items):,})", [bullets(items, folded)]) for title, items in lists if items)
