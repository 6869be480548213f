"""Carries by branch, as one table."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict
from typing import NamedTuple

from carrycheck.model.inventory import Across, Presence, Spread, overall
from carrycheck.prose import count, listed
from carrycheck.report import Style, inventory
from carrycheck.report.escaping import as_json, code, markup, visible
from carrycheck.report.terminal import Line, paint

_WIDEST_NAME = 9
_MOST_PLACES = 3
_LOOKS = {Presence.KEPT: "green", Presence.PARTLY: "bold yellow", Presence.LOST: "bold red"}
_AT_FAULT = (Presence.LOST, Presence.PARTLY)


class _Row(NamedTuple):
    title: str
    states: list[Presence]
    lacking: list[str]  # The places that some branch has lost.


def render(table: Across, form: str, style: Style) -> str:
    if form == "json":
        return _json(table)
    rows = _rows(table)
    names = [name[:_WIDEST_NAME] if each.head.sha.startswith(name) else name for name, each in table.branches.items()]
    title = f"{count(len(rows), 'carry')} on {count(len(names), 'branch')}."
    built_on = [
        f"{name} is built on upstream's {each.upstream.name}."
        for name, each in zip(names, table.branches.values(), strict=True)
    ]
    gaps = [f"Not checked: {each.path}: {each.reason}" for each in table.not_checked]
    if form == "markdown":
        lines = [f"| Carry | {' | '.join(map(code, names))} |", "|---" * (len(names) + 1) + "|"]
        for row in rows:
            cells = (f"**{_word(each)}**" if each in _AT_FAULT else _word(each) for each in row.states)
            places = f"<br>{markup(listed(row.lacking, _MOST_PLACES))}" * bool(row.lacking)
            lines.append(f"| {markup(row.title)}{places} | {' | '.join(cells)} |")
        notes = "\n".join(f"- {markup(text)}" for text in (*built_on, *gaps))
        return "\n\n".join([f"## {title}", "\n".join(lines), notes]) + "\n"
    widths = [max(len(visible(name)), len(_word(Presence.NEVER))) + 2 for name in names]
    heading = "".join(visible(name).ljust(width) for name, width in zip(names, widths, strict=True))
    painted: list[Line] = [
        [(title, "bold")],
        *([(visible(text), "dim")] for text in built_on),
        [],
        [(f"{heading}Carry", "bold")],
    ]
    for row in rows:
        states = zip(row.states, widths, strict=True)
        painted.append([*((_word(s).ljust(w), _LOOKS.get(s, "dim")) for s, w in states), (visible(row.title), "")])
        if row.lacking:
            painted.append([(" " * (sum(widths) + 2) + visible(listed(row.lacking, _MOST_PLACES)), "dim")])
    return paint([*painted, *([(visible(text), "")] for text in gaps)], style)


def _word(state: Presence) -> str:
    return "never had" if state is Presence.NEVER else state.value


def _rows(table: Across) -> list[_Row]:
    """What was lost comes first, then what differs between branches. Within each, production code leads."""
    groups: defaultdict[str, list[Spread]] = defaultdict(list)
    for each in table.carries:
        groups[each.carry].append(each)
    ranked = []
    for group in groups.values():
        states = [overall(each.on[name] for each in group) for name in table.branches]
        lacking = [each.unit for each in group if not set(_AT_FAULT).isdisjoint(each.on.values())]
        places = [unit.symbol or unit.path for unit in lacking]
        impact = min(unit.impact for unit in lacking or [each.unit for each in group])
        ranked.append(((not lacking, len(set(states)) == 1, impact), _Row(group[0].title, states, places)))
    return [row for _, row in sorted(ranked, key=lambda each: each[0])]


def _json(table: Across) -> str:
    return as_json(
        {
            "schema_version": 1,
            "branches": {
                name: {"head": each.head.sha, "upstream": each.upstream.sha} for name, each in table.branches.items()
            },
            "carries": [
                inventory.as_data(each.unit) | {"carry": each.carry, "title": each.title, "on": dict(each.on)}
                for each in table.carries
            ],
            "not_checked": [asdict(each) for each in table.not_checked],
        }
    )
