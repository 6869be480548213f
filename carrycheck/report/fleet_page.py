"""A fleet as one page that loads nothing and runs nothing. It is built as elements, so text cannot become markup."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from carrycheck.model.fleet import Listed, Size, Standing
from carrycheck.report import fleet
from carrycheck.report.escaping import visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_CARRY_COLUMNS = ("Carry", "Next sync", "Since", "Lines", "Files", "Id")
_WIDTH, _HEIGHT, _MARGIN = 440, 150, 24


def render(rows: Sequence[Standing]) -> str:
    style = Element("style")
    style.text = files(__package__).joinpath("fleet_page.css").read_text()
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        _tag("title", "Forks and their carries"),
        style,
    )
    lines: list[list[Element | str]] = [
        [_tag("a", row.name, href=f"#fork-{at}"), *fleet.cells(row)[1:]] for at, row in enumerate(rows)
    ]
    overview = _table(fleet.COLUMNS, lines, ["bad" if row.error or row.last_sync_errors else "" for row in rows])
    body = _tag("body", _tag("h1", fleet.heading(rows)), overview, *(_fork(row, at) for at, row in enumerate(rows)))
    return f"<!doctype html>\n{tostring(_tag('html', head, body, lang='en'), 'unicode', method='html')}\n"


def _tag(tag: str, /, *content: Element | str, **attributes: object) -> Element:
    """Text goes before the elements. In an attribute's name, `_` stands for `-`, and a last one for nothing."""
    element = Element(tag, {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()})
    element.text = visible("".join(each for each in content if isinstance(each, str)))
    element.extend(each for each in content if isinstance(each, Element))
    return element


def _table(columns: Sequence[str], lines: Iterable[Sequence[Element | str]], looks: Sequence[str]) -> Element:
    body = (_tag("tr", *(_tag("td", x) for x in line), class_=look) for line, look in zip(lines, looks, strict=True))
    head = _tag("thead", _tag("tr", *(_tag("th", each, scope="col") for each in columns)))
    return _tag("div", _tag("table", head, _tag("tbody", *body)), class_="scrolls")


def _fork(row: Standing, position: int) -> Element:
    section = _tag("section", _tag("h2", row.name), id=f"fork-{position}")
    section.append(_tag("ul", *(_tag("li", note) for note in fleet.notes(row))))
    if row.history[1:]:
        section.append(_tag("div", _plot(row.history, "carries"), _plot(row.history, "lines"), class_="plots"))
    elif row.history:
        section.append(_tag("p", "Its history shows no earlier sync to plot.", class_="faint"))
    if carries := sorted(row.carries or (), key=lambda each: (not each.is_at_risk, not each.can_go)):
        looks = ["risk" if each.is_at_risk else "good" if each.can_go else "" for each in carries]
        against = f", against {row.target}" * bool(row.target)
        table = _table(_CARRY_COLUMNS, map(_carry, carries), looks)
        section.append(_tag("details", _tag("summary", f"Carries: {len(carries):,}{against}"), table))
    return section


def _carry(listed: Listed) -> list[Element | str]:
    carry = listed.carry
    title = _tag("div", carry.title, _tag("div", carry.explanation, class_="faint"), class_="title")
    outlook = (
        "at risk"
        if listed.is_at_risk
        else "can go" * listed.can_go + f" ({carry.absorbed_in})" * bool(carry.absorbed_in)
    )
    paths = {unit.path for unit in carry.units}
    return [title, outlook, str(carry.since or ""), f"{listed.lines:,}", f"{len(paths):,}", _tag("code", carry.id)]


def _plot(sizes: Sequence[Size], measure: str) -> Element:
    """By date, from zero up."""
    first, last = min(each.day for each in sizes), max(each.day for each in sizes)
    values: list[int] = [getattr(each, measure) for each in sizes]
    days = (last - first).days
    shares = [(each.day - first).days / days if days else at / (len(sizes) - 1) for at, each in enumerate(sizes)]
    floor = _HEIGHT - _MARGIN
    points = [
        (round(_MARGIN + share * (_WIDTH - 2 * _MARGIN)), round(floor - value / (max(values) or 1) * (floor - _MARGIN)))
        for share, value in zip(shares, values, strict=True)
    ]
    marks = [
        _tag("line", x1=_MARGIN, x2=_WIDTH - _MARGIN, y1=floor, y2=floor),
        _tag("polyline", points=" ".join(f"{x},{y}" for x, y in points)),
        _tag("text", str(first), x=_MARGIN, y=_HEIGHT - 6),
        _tag("text", str(last), x=_WIDTH - _MARGIN, y=_HEIGHT - 6, text_anchor="end"),
    ]
    for at, (size, value, (x, y)) in enumerate(zip(sizes, values, points, strict=True)):
        marks.append(_tag("circle", _tag("title", f"{size.day} {size.commit:.9}: {value:,}"), cx=x, cy=y, r=3.5))
        if at == len(sizes) - 1 or points[at + 1][0] - x > 1.5 * _MARGIN:  # Nearer labels would overlap.
            marks.append(_tag("text", f"{value:,}", x=x, y=y - 8, text_anchor="middle"))
    caption = f"{'Carries' if measure == 'carries' else 'Carried lines'}, at past syncs and now"
    picture = _tag("svg", *marks, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=caption)
    return _tag("figure", _tag("figcaption", caption), picture)
