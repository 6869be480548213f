"""A fleet as one table, the worst fork first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from carrycheck.model.fleet import Standing
from carrycheck.prose import count, listed
from carrycheck.report import Style, inventory
from carrycheck.report.escaping import as_json, markup, visible
from carrycheck.report.terminal import Line, paint

COLUMNS = ("Fork", "Behind", "Newest", "Carries", "At risk", "Conflicts", "Can go", "Last sync", "Waivers ending")
_MOST_NAMED = 3


def render(rows: Sequence[Standing], form: str, style: Style) -> str:
    if form == "json":
        return as_json({"schema_version": 1, "forks": list(map(_data, rows))})
    if form == "html":
        from carrycheck.report import fleet_page

        return fleet_page.render(rows)
    said = [f"{row.name}: {note}" for row in rows for note in notes(row)]
    if form == "markdown":
        table = [f"| {' | '.join(map(markup, line))} |" for line in (COLUMNS, *map(cells, rows))]
        table.insert(1, "|---" * len(COLUMNS) + "|")
        items = "\n".join(f"- {markup(text)}" for text in said)
        return "\n\n".join(filter(None, [f"## {heading(rows)}", "\n".join(table), items])) + "\n"
    texts = [list(map(visible, line)) for line in (COLUMNS, *map(cells, rows))]
    widths = [max(map(len, column)) + 2 for column in zip(*texts, strict=True)]
    looks = ["bold", *("red" if row.error or row.last_sync_errors else "" for row in rows)]
    lines: list[Line] = [[(heading(rows), "bold")], []]
    lines += [[("".join(map(str.ljust, line, widths)), look)] for line, look in zip(texts, looks, strict=True)]
    return paint([*lines, *[[]] * bool(said), *([(visible(text), "")] for text in said)], style)


def heading(rows: Sequence[Standing]) -> str:
    failed, unread = sum(bool(row.last_sync_errors) for row in rows), sum(bool(row.error) for row in rows)
    return f"{count(len(rows), 'fork')}: {failed} with a failed sync" + f", {unread} not read" * bool(unread)


def cells(row: Standing) -> list[str]:
    """`?` is what could not be told, and `-` what there is none of."""

    def number(value: int | Sequence[object] | None) -> str:
        return "?" if value is None else f"{value if isinstance(value, int) else len(value):,}"

    none = "?" if row.error else "-"
    counts = map(number, (row.carries, row.at_risk, row.conflicts, row.can_go))
    return [
        row.name,
        number(row.behind),
        row.newest or none,
        *counts,
        row.last_sync or none,
        number(row.waivers_ending),
    ]


def notes(row: Standing) -> Iterator[str]:
    if row.error:
        yield f"Not read: {row.error}"
    if errors := row.last_sync_errors:
        yield f"The sync {row.last_sync_commit:.9} has {count(len(errors), 'error')}, such as {errors[0]}"
    if row.conflicts:
        yield f"A sync with {row.target} leaves conflicts in {listed(row.conflicts, _MOST_NAMED)}."
    for each in row.waivers_ending or ():
        yield f"The last day of the waiver of {each.waiver} is {each.until}."
    if row.not_checked:
        yield f"{len(row.not_checked):,} not checked, such as {row.not_checked[0]}"


def _data(row: Standing) -> dict[str, Any]:
    def length(items: Sequence[object] | None) -> int | None:
        return None if items is None else len(items)

    plain = ("name", "behind", "newest", "target", "at_risk", "can_go", "last_sync", "last_sync_commit", "not_checked")
    carries = [
        inventory.feature_data(each.carry) | {"lines": each.lines, "at_risk": each.is_at_risk, "can_go": each.can_go}
        for each in row.carries or ()
    ]
    return {
        **{name: getattr(row, name) for name in plain},
        **{name: length(getattr(row, name)) for name in ("carries", "conflicts", "waivers_ending")},
        **({"error": row.error} if row.error else {}),
        "details": {
            "carries": carries,
            "conflicts": row.conflicts or (),
            "last_sync_errors": row.last_sync_errors,
            "waivers_ending": [asdict(each) for each in row.waivers_ending or ()],
        },
    }
