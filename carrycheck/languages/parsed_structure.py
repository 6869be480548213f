"""The structure of a language that has a grammar, from a few tables of its kinds of node."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import ClassVar

import tree_sitter

from carrycheck.errors import ParseError
from carrycheck.languages import grammars
from carrycheck.languages.structure import OPTION, Node, Order, Structure

_CLOSING_COMMENT = re.compile(rb"(?:[ \t]+(?:#|//)[^\n]*)?")
_FLAG = re.compile(rb"""(?:- +)?(["']?)(--?[A-Za-z][\w.-]*)\1""")
_DASHED = re.compile(rb"""(?:- +)?["']?--?[A-Za-z]""")


class ParsedStructure(Structure):
    orders: ClassVar[Mapping[str, Order]]  # Every other kind is `FIXED`.
    with_commas: ClassVar[tuple[str, ...]] = ()
    unbracketed: ClassVar[tuple[str, ...]] = ()  # Lists that only their lines or their indentation mark.
    inlined: ClassVar[tuple[tuple[str, str], ...]] = ()  # A parent, and a child whose children count as the parent's.
    atoms: ClassVar[tuple[str, ...]] = ()  # Such as strings.

    def root(self, data: bytes) -> tree_sitter.Node:
        """Raises `ParseError`."""
        raise NotImplementedError

    def key(self, node: tree_sitter.Node) -> bytes | None:
        """What an item of a list declares or sets."""
        return field(node, "name") or None

    def order(self, node: tree_sitter.Node) -> Order:
        return self.orders.get(node.type, Order.FIXED)

    def is_item(self, node: tree_sitter.Node, role: str | None) -> bool:
        return node.is_named

    def parse(self, data: bytes) -> Node:
        root = self.root(data)
        if line := grammars.error_line(root):
            raise ParseError("it does not parse", line)

        def children() -> Iterator[Node]:
            yield from self._children(data, root, 0)
            yield Node(self, data, len(data), len(data), "end", b"end", is_item=False)

        return Node(self, data, 0, len(data), "file", order=self.order(root), split=children)

    def _children(self, data: bytes, parent: tree_sitter.Node, position: int) -> Iterator[Node]:
        is_fixed = self.order(parent) is Order.FIXED
        for role, child in self._parts(parent):
            while child.child_count == 1 and self._is_wrapper(child):
                child = child.children[0]
            start, end = child.start_byte, self._end(data, child)
            if start >= end:
                continue
            if child.type in self.unbracketed and (line_end := data.find(b"\n", position, start)) >= 0:
                start = line_end
            if not child.is_named:
                key = None if is_fixed else child.type.encode()
            else:
                key = (role or "").encode() if is_fixed else self.key(child)
            node = Node(
                self, data, start, end, child.type, key or None, self.order(child), is_item=self.is_item(child, role)
            )
            if child.child_count and child.type not in self.atoms:
                node.has_commas = child.type in self.with_commas
                is_list = node.has_commas or (self.is_data and node.order is not Order.FIXED)
                node.split = partial(self._with_options if is_list else self._children, data, child, start)
            position = end
            yield node

    def _with_options(self, data: bytes, parent: tree_sitter.Node, position: int) -> Iterator[Node]:
        """Where a list is a command line, a flag and its value are one item."""
        nodes, at = list(self._children(data, parent, position)), 0
        while at < len(nodes):
            flag, has_commas = self._flag(nodes[at]), parent.type in self.with_commas
            parts = nodes[at : at + 2 + has_commas] if flag else []
            if not (parts[1 + has_commas :] and parts[-1].is_item) or _DASHED.match(parts[-1].text):
                parts = nodes[at : at + 1]
                yield nodes[at]
            else:
                yield Node(
                    self, data, parts[0].start, parts[-1].end, OPTION, flag, split=parts.copy, has_commas=has_commas
                )
            at += len(parts)

    def _flag(self, node: Node) -> bytes:
        found = _FLAG.fullmatch(node.source, node.start, node.end)
        return found[2] if found and (found[1] or self.is_data) else b""

    def _is_wrapper(self, node: tree_sitter.Node) -> bool:
        kinds = (self.orders, self.with_commas, self.atoms)
        return node.children[0].is_named and not any(node.type in each for each in kinds)

    def _parts(self, parent: tree_sitter.Node) -> Iterator[tuple[str | None, tree_sitter.Node]]:
        for number, child in enumerate(parent.children):
            if (parent.type, child.type) in self.inlined:
                yield from self._parts(child)
            elif child.type != "comment" and not child.is_extra:
                yield parent.field_name_for_child(number), child

    def _end(self, data: bytes, node: tree_sitter.Node) -> int:
        """Grammars give the comments after a list without brackets to its last item. Only one on its line stays."""
        start, is_open = node.start_byte, node.type in self.unbracketed
        while node.child_count and node.type not in self.atoms:
            last: tree_sitter.Node | None = node.child(node.child_count - 1)
            while last and (last.type == "comment" or last.type.isspace()):
                last = last.prev_sibling
            if not last:
                break
            node, is_open = last, is_open or last.type in self.unbracketed
        end = node.end_byte
        while end > start and data[end - 1] in b" \t\r\n":
            end -= 1
        return comment.end() if is_open and (comment := _CLOSING_COMMENT.match(data, end)) else end


def field(node: tree_sitter.Node | None, name: str) -> bytes:
    return ((child := node and node.child_by_field_name(name)) and child.text) or b""
