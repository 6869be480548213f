"""The fork's inventory, carry by carry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from carrycheck.model.findings import Revision
from carrycheck.model.inventory import CarriedUnit, Change, Inventory, NamedCarry
from carrycheck.prose import count
from carrycheck.report import Style
from carrycheck.report.escaping import as_json, code, markup, visible
from carrycheck.report.terminal import Line, paint

_MOST_SYMBOLS, _MOST_COMMITS = 4, 3


def render(inventory: Inventory, revisions: Mapping[str, Revision], form: str, style: Style) -> str:
    if form == "json":
        return _json(inventory, revisions)
    upstream, files = revisions["upstream"], len({carry.path for carry in inventory.carries})
    carries = count(len(inventory.features), "carry")
    title = f"{revisions['head'].name} has {carries} on upstream's {upstream.name}, in {count(files, 'file')}."
    why = f"Upstream is {upstream.sha[:9]}: {upstream.why}."
    sections = [(each.title, _notes(each), _rows(each.units)) for each in inventory.features]
    if inventory.not_checked:
        sections.append(("Not checked", [], [(each.path, each.reason) for each in inventory.not_checked]))
    if form == "markdown":
        blocks = [f"## {markup(title)}", markup(why)]
        for heading, notes, rows in sections:
            items = "\n".join(f"- {code(path)}: {markup(what)}" for path, what in rows)
            blocks += [f"### {markup(heading)}", *["<br>".join(map(markup, notes))] * bool(notes), items]
        return "\n\n".join(blocks) + "\n"
    lines: list[Line] = [[(visible(title), "bold")], [(visible(why), "dim")]]
    for heading, notes, rows in sections:
        lines += [[], [(visible(heading), "bold")], *([(visible(f"  {note}"), "cyan")] for note in notes)]
        lines += [[(visible(f"  {path}"), ""), (f"  {visible(what)}", "dim")] for path, what in rows]
    return paint(lines, style)


def _notes(carry: NamedCarry) -> list[str]:
    facts = [
        carry.id,
        carry.since and f"since {carry.since}",
        carry.lines and count(carry.lines, "line"),
        carry.upstream_pull_request and f"upstream's #{carry.upstream_pull_request}",
        carry.absorbed_in and f"absorbed in {carry.absorbed_in}",
    ]
    commits = [f"by {each.sha[:9]} {each.subject}" for each in carry.commits[:_MOST_COMMITS]]
    commits += [f"and {count(len(carry.commits) - _MOST_COMMITS, 'more commit')}"] * (len(commits) < len(carry.commits))
    said = [f'"{carry.explanation}"'] * bool(carry.explanation)
    return [", ".join(str(each) for each in facts if each), *commits[:1], *said, *commits[1:]]


def _rows(carries: Sequence[CarriedUnit]) -> list[tuple[str, str]]:
    """Each change to upstream's code has a row. What was added or deleted whole shares one for each file."""
    rows = []
    whole: defaultdict[tuple[str, Change], list[str]] = defaultdict(list)
    for carry in carries:
        if carry.change is Change.CHANGED:
            rows.append((carry.path, f"{carry.symbol}: {carry.summary}" if carry.symbol else carry.summary))
        else:
            whole[carry.path, carry.change] += filter(None, [carry.symbol])
    for (path, change), symbols in whole.items():
        rest = f" and {len(symbols) - _MOST_SYMBOLS} more" * (len(symbols) > _MOST_SYMBOLS)
        rows.append((path, f"{change} {', '.join(symbols[:_MOST_SYMBOLS])}{rest}".strip()))
    return rows


def as_data(carry: CarriedUnit) -> dict[str, Any]:
    return {
        "path": carry.path,
        "line": carry.line,
        "symbol": carry.symbol,
        "change": carry.change,
        "impact": carry.impact.name.lower(),
        "summary": carry.summary,
        "commits": [{"sha": each.sha, "subject": each.subject, "author": each.author} for each in carry.commits],
    }


def feature_data(carry: NamedCarry) -> dict[str, Any]:
    plain = ("id", "title", "since", "lines", "upstream_pull_request", "absorbed_in", "explanation")
    paths = list(dict.fromkeys(unit.path for unit in carry.units))
    return {name: getattr(carry, name) for name in plain} | {"commits": [x.sha for x in carry.commits], "paths": paths}


def _json(inventory: Inventory, revisions: Mapping[str, Revision]) -> str:
    homes = {id(unit): {"carry": each.id, "title": each.title} for each in inventory.features for unit in each.units}
    return as_json(
        {
            "schema_version": 1,
            "revisions": {tree: each.sha for tree, each in revisions.items()},
            "carries": [as_data(each) | homes[id(each)] for each in inventory.carries],
            "features": list(map(feature_data, inventory.features)),
            "not_checked": [asdict(each) for each in inventory.not_checked],
        }
    )
