"""TOML as the nodes that YAML has, each with its line."""

from __future__ import annotations

import re
import tomllib
from typing import Any

import tree_sitter_toml
from tree_sitter import Language, Parser
from tree_sitter import Node as Syntax

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages import grammars
from carrycheck.languages.data.yaml import Node
from carrycheck.languages.grammars import parts, text

_GRAMMAR = Language(tree_sitter_toml.language())
_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


def parse(data: bytes) -> Node:
    """A key or a table that stands twice is among its holder's `doubled`. Raises `ParseError`."""
    root = grammars.parse(Parser(_GRAMMAR), decode(data).encode()).root_node
    if line := grammars.error_line(root):
        raise ParseError("not valid TOML", line)
    document, headed = Node({}, 1, end_line=root.end_point[0] + 1), set[int]()
    try:
        for each in parts(root):
            if each.type == "pair":
                _fill(document, [each])
                continue
            heading, *pairs = parts(each)
            holder, key = _reach(document, heading)
            table, known = _empty({}, heading), holder.mapping.get(key)
            if each.type == "table_array_element":
                holder.mapping.setdefault(key, _empty([], heading)).sequence.append(table)
            elif known and isinstance(known.value, dict) and id(known) not in headed:
                table = known
            else:
                _put(holder, key, table)
            headed.add(id(table))
            _fill(table, pairs)
    except RecursionError as error:
        raise ParseError("it nests too deeply") from error
    return document


def fault(data: bytes) -> ParseError | None:
    try:
        tomllib.loads(decode(data))
    except tomllib.TOMLDecodeError as error:
        place, cause = _PLACE.search(str(error)), _PLACE.sub("", str(error))
        return ParseError(cause[:1].lower() + cause[1:], int(place[1]) if place and place[1] else None)
    except (RecursionError, ValueError):
        return ParseError("not valid TOML")
    return None


def _empty(value: dict[str, Node] | list[Node], at: Syntax) -> Node:
    return Node(value, at.start_point[0] + 1, end_line=at.end_point[0] + 1)


def _fill(table: Node, pairs: list[Syntax]) -> Node:
    for key, value in map(parts, pairs):
        _put(*_reach(table, key), _value(value))
    return table


def _put(holder: Node, key: str, value: Node) -> None:
    if key in holder.mapping:
        holder.doubled += ((key, holder.mapping[key]),)
    holder.mapping[key] = value


def _reach(table: Node, key: Syntax) -> tuple[Node, str]:
    """The table that holds the last step of a dotted key, and that step."""
    if key.type != "dotted_key":
        return table, text(key) if key.type == "bare_key" else str(_scalar(key))
    first, last = parts(key)
    holder, step = _reach(table, first)
    inner = holder.mapping.setdefault(step, _empty({}, key))
    return _reach(inner.sequence[-1] if inner.sequence else inner, last)


def _value(node: Syntax) -> Node:
    if node.type == "inline_table":
        return _fill(_empty({}, node), parts(node))
    if node.type == "array":
        return _empty([_value(each) for each in parts(node)], node)
    value, line = _scalar(node), node.start_point[0] + 1
    plain = value if isinstance(value, str | int | float) else text(node)
    return Node(plain, line, str(plain), line + text(node).startswith(('"""\n', "'''\n")), node.end_point[0] + 1)


def _scalar(node: Syntax) -> Any:
    try:
        return tomllib.loads(f"value = {text(node)}")["value"]
    except ValueError as error:
        raise ParseError("not valid TOML", node.start_point[0] + 1) from error
