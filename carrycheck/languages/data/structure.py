"""What is ordered and what is keyed in YAML, JSON and TOML."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, partial
from importlib import import_module
from itertools import chain
from typing import ClassVar

import tree_sitter

from carrycheck.languages import grammars
from carrycheck.languages.parsed_structure import ParsedStructure, field
from carrycheck.languages.structure import Node, Order

_STRING = rb""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_WORD = rb"[\w./@+\x80-\xff-]+(?::[\w./@+-]+)*|\S"
# What names an entry of a list, the best first.
_LABELS = (b"name", b"id", b"key", b"mountPath", b"containerPort", b"path", b"repo")
_FLAG = re.compile(rb"(--?[\w.-]+|[A-Za-z_][\w.-]*)=")
_REQUIREMENT = re.compile(rb"[\w.-]+(?=[\[<>=!~ ]|$)(?!.*;)")
_IN_ORDER = (b"args", b"command", b"script", b"steps", b"initContainers", b"entrypoint")


class _Data(ParsedStructure):
    is_data = True
    grammar: ClassVar[str]

    @cached_property
    def _language(self) -> tree_sitter.Language:
        return tree_sitter.Language(import_module(self.grammar).language())

    def root(self, data: bytes) -> tree_sitter.Node:
        return grammars.parse(tree_sitter.Parser(self._language), data).root_node


class _Yaml(_Data):
    """JSON is YAML too."""

    grammar = "tree_sitter_yaml"
    is_indented = True
    token = re.compile(rb"(?<!\S)#[^\n]*|(\n *(?=[^\s#])|%s|%s)" % (_STRING, _WORD))
    orders: ClassVar = {
        **dict.fromkeys(("stream", "block_mapping", "flow_mapping"), Order.KEYED),
        **dict.fromkeys(("block_sequence", "flow_sequence"), Order.LIST),
        "document": Order.FIXED,
    }
    with_commas = ("flow_mapping", "flow_sequence")
    unbracketed = ("block_mapping", "block_sequence")
    atoms = ("plain_scalar", "block_scalar", "double_quote_scalar", "single_quote_scalar", "alias", "anchor")

    def order(self, node: tree_sitter.Node) -> Order:
        if node.type.endswith("_sequence"):
            if field(node.parent and node.parent.parent, "key").strip(b"\"'") in _IN_ORDER:
                has_values = all(b"=" in (each.text or b"") for each in grammars.parts(node))
                return Order.LIST if has_values and not any(map(_entries, grammars.parts(node))) else Order.STEPS
            if all(b"name" in _entries(each) for each in grammars.parts(node)):
                return Order.KEYED
        return super().order(node)

    def key(self, node: tree_sitter.Node) -> bytes | None:
        if node.type.endswith("_pair"):
            return field(node, "key").strip(b"\"'")
        entries = _entries(node)
        if node.type == "document":
            name = _entries(entries.get(b"metadata")).get(b"name")
            return b"/".join((each and each.text) or b"" for each in (entries.get(b"kind"), name))
        if label := next((each for each in _LABELS if each in entries), None):
            return (entries[label].text or b"").strip(b"\"'")
        value = (node.text or b"").removeprefix(b"- ").strip(b"\"'")
        return None if entries else flag[0] if (flag := _FLAG.match(value)) else value


def _entries(node: tree_sitter.Node | None) -> dict[bytes, tree_sitter.Node]:
    """Of the mapping that the node is or wraps."""
    while node and node.type in ("document", "block_sequence_item", "block_node", "flow_node"):
        node = next(reversed(grammars.parts(node)), None)
    pairs = grammars.parts(node) if node and node.type.endswith("_mapping") else ()
    return {field(pair, "key").strip(b"\"'"): value for pair in pairs if (value := pair.child_by_field_name("value"))}


class _Toml(_Data):
    grammar = "tree_sitter_toml"
    token = re.compile(rb"""#[^\n]*|("{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|%s|%s)""" % (_STRING, _WORD))
    orders: ClassVar = {
        **dict.fromkeys(("document", "table", "table_array_element", "inline_table"), Order.KEYED),
        "array": Order.LIST,
    }
    preamble = re.compile(rb"([^[])")  # A key after a table would be that table's.
    with_commas = ("array", "inline_table")
    unbracketed = ()
    atoms = ("string", "dotted_key")

    def _children(self, data: bytes, parent: tree_sitter.Node, position: int) -> Iterator[Node]:
        """The grammar has the tables of an array's entry beside it, and not in it."""
        return _with_own_tables(list(super()._children(data, parent, position)))

    def key(self, node: tree_sitter.Node) -> bytes | None:
        parts = [each.text or b"" for each in grammars.parts(node)]
        if node.type == "string":
            value = (node.text or b"").strip(b"\"'")
            return name[0].lower() if (name := _REQUIREMENT.match(value)) else value
        if node.type == "table_array_element":
            return b" ".join(each for each in parts if each == parts[0] or each.startswith(b"name"))
        return parts[0] if node.type in ("pair", "table") else b"[" if node.type.endswith("_key") else None


def _with_own_tables(nodes: list[Node]) -> Iterator[Node]:
    at = 0
    while at < len(nodes):
        node, at = nodes[at], at + 1
        if node.kind == "table_array_element":
            start, prefix = at, _table_name(node) + b"."
            while at < len(nodes) and _table_name(nodes[at]).startswith(prefix):
                at += 1
            node.end = nodes[at - 1].end
            node.split = partial(chain, node.split(), _with_own_tables(nodes[start:at]))
        yield node


def _table_name(table: Node) -> bytes:
    return table.text.lstrip(b"[ ").partition(b"]")[0].rstrip()


YAML, TOML = _Yaml(), _Toml()
