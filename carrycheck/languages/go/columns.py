"""Lines up the fields, constants, keys and trailing comments around a repair, as gofmt does."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from itertools import groupby

from tree_sitter import Node

from carrycheck.languages.go import syntax
from carrycheck.languages.go.syntax import children, text

# gofmt lines up keys of any length up to this. Longer ones break the column if they stand out by this ratio.
_SHORT_KEY, _RATIO = 40, 2.5
_LISTS = ("field_declaration_list", "literal_value", "const_declaration", "var_spec_list", "statement_list")

Cells = list[str]


def aligned(lines: list[str], changed: Collection[int]) -> list[str]:
    """Only runs of lines that hold or touch a changed row."""
    near = {row + step for row in changed for step in (-1, 0, 1)}
    lines = list(lines)
    pending = [syntax.parse("\n".join(lines).encode("utf-8", "surrogateescape")).root]
    for holder in pending:
        inner = ((each, range(each.start_point[0], each.end_point[0] + 1)) for each in holder.named_children)
        pending += [each for each, rows in inner if not near.isdisjoint(rows)]
        for run in _runs(holder, lines) if holder.type in _LISTS else ():
            if near.intersection(run) and lines[min(run)].startswith("\t"):
                for row, said in zip(run, _table(list(run.values())), strict=True):
                    lines[row] = lines[row][: len(lines[row]) - len(lines[row].lstrip())] + said
    return lines


def _runs(holder: Node, lines: list[str]) -> Iterator[dict[int, Cells]]:
    run: dict[int, Cells] = {}
    sizes: list[int] = []
    members = [each for each in holder.named_children if each.type != "comment"]
    for member, keeps_type in zip(members, _type_columns(members), strict=True):
        row = member.start_point[0]
        cells = _cells(member, lines[row], keeps_type)
        size = len(cells[0]) - 1 if cells and member.type == "keyed_element" else 0
        if not cells or row - 1 not in run or _stands_out(size, sizes):
            yield run
            run, sizes = {}, []
        if cells:
            run[row] = cells
            sizes += [size] if size else []
    yield run


def _stands_out(size: int, sizes: list[int]) -> bool:
    if not size or not sizes or max(size, sizes[-1]) <= _SHORT_KEY:
        return False
    ratio = size / math.exp(sum(map(math.log, sizes)) / len(sizes))
    return ratio * _RATIO <= 1 or ratio >= _RATIO


def _type_columns(members: list[Node]) -> Iterator[bool]:
    """Among constants with values, one that has a type makes room for it in all."""
    for has_value, group in groupby(members, lambda each: bool(each.child_by_field_name("value"))):
        specs = list(group)
        yield from [has_value and any(each.child_by_field_name("type") for each in specs)] * len(specs)


def _cells(member: Node, line: str, keeps_type: bool) -> Cells | None:
    """None for a line that stands alone."""
    first, _, more = text(member).partition("\n")
    if not line.strip().startswith(first.rstrip()):
        return None
    tail = line.strip()[len(first.rstrip()) :].strip()
    comma, remark = ("," * tail.startswith(","), tail.removeprefix(",").strip())
    names = ", ".join(text(each) for each in member.children_by_field_name("name") if each.is_named)
    kind, value, tag = (text(member.child_by_field_name(role)).partition("\n")[0] for role in ("type", "value", "tag"))
    if remark and not remark.startswith("//"):
        return None
    if member.type == "field_declaration":
        cells = [names, kind, tag] if names else [first.removesuffix(tag).strip(), tag]
        cells = [cell for cell in cells if cell and not (more and cell == tag)]
    elif member.type in ("const_spec", "var_spec"):
        cells = [names, *[kind] * bool(kind or keeps_type), *[f"= {value}"] * bool(value)]
    elif more:
        return None
    elif member.type == "keyed_element":
        cells = [f"{text(children(member)[0])}:", text(children(member)[-1]) + comma]
    else:
        cells = [first + comma]
    return [*cells, remark] if remark else cells


def _table(rows: list[Cells]) -> Iterator[str]:
    """A column is as wide as its widest cell, among neighbours that have a cell after it."""
    for column in range(max(map(len, rows)) - 1):
        for is_inner, group in groupby(rows, lambda cells: len(cells) > column + 1):  # noqa: B023
            block = list(group) if is_inner else []
            width = max((len(cells[column]) for cells in block), default=0)
            for cells in block:
                cells[column] = cells[column].ljust(width + bool(width))
    return map("".join, rows)
