"""The fork's inventory of carries, by the commit behind them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from carrycheck.model.findings import Credit, Revision
from carrycheck.model.inventory import CarriedUnit, Change, Inventory
from carrycheck.prose import count
from carrycheck.report import Style
from carrycheck.report.escaping import as_json, code, markup, visible
from carrycheck.report.terminal import Line, paint

_MOST_SYMBOLS = 4


def render(inventory: Inventory, revisions: Mapping[str, Revision], form: str, style: Style) -> str:
    if form == "json":
        return _json(inventory, revisions)
    upstream, files = revisions["upstream"], len({carry.path for carry in inventory.carries})
    title = f"{revisions['head'].name} differs from upstream's {upstream.name} in {count(files, 'file')}."
    why = f"Upstream is {upstream.sha[:9]}: {upstream.why}."
    sections = [
        (f"{commit.sha[:9]} {commit.subject}" if commit else "From merges, or not committed", _rows(carries))
        for commit, carries in _by_commit(inventory).items()
    ]
    if inventory.not_checked:
        sections.append(("Not checked", [(each.path, each.reason) for each in inventory.not_checked]))
    if form == "markdown":
        blocks = [f"## {markup(title)}", markup(why)]
        for heading, rows in sections:
            blocks += [f"### {markup(heading)}", "\n".join(f"- {code(path)}: {markup(what)}" for path, what in rows)]
        return "\n\n".join(blocks) + "\n"
    lines: list[Line] = [[(visible(title), "bold")], [(visible(why), "dim")]]
    for heading, rows in sections:
        lines += [[], [(visible(heading), "bold")]]
        lines += [[(visible(f"  {path}"), ""), (f"  {visible(what)}", "dim")] for path, what in rows]
    return paint(lines, style)


def _by_commit(inventory: Inventory) -> dict[Credit | None, list[CarriedUnit]]:
    groups: defaultdict[Credit | None, list[CarriedUnit]] = defaultdict(list)
    for carry in inventory.carries:
        groups[carry.commits[0] if carry.commits else None].append(carry)
    return groups


def _rows(carries: list[CarriedUnit]) -> list[tuple[str, str]]:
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


def _json(inventory: Inventory, revisions: Mapping[str, Revision]) -> str:
    return as_json(
        {
            "schema_version": 1,
            "revisions": {tree: each.sha for tree, each in revisions.items()},
            "carries": list(map(as_data, inventory.carries)),
            "not_checked": [asdict(each) for each in inventory.not_checked],
        }
    )
