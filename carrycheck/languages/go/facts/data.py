"""The walk over one Go declaration, and the facts of its types, literals and comments."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, ClassVar

from tree_sitter import Node

from carrycheck.errors import ParseError
from carrycheck.languages.go import syntax
from carrycheck.languages.go.facts.comments import MARKER, remark
from carrycheck.languages.go.facts.wording import Wording
from carrycheck.languages.go.syntax import children, text
from carrycheck.languages.text.dialects import line_fact
from carrycheck.model.facts import LOCAL, Fact, Kind, Noise, extent_of, loosened, readable

Reach = tuple[int, int, int]  # As `Fact.reach`, in the rows of a syntax tree.

CONSTANTS = ("true", "false", "int_literal", "float_literal")
_LEAVES = {"identifier", "field_identifier", "type_identifier", "nil", "interpreted_string_literal", *CONSTANTS}
_TAG = re.compile(r'(\w+):"((?:\\.|[^"\\])*)"')


class DataReading:
    """A method `_on_X` handles the nodes of type X."""

    _handlers: ClassVar[dict[str, Callable[[Any, Node], None]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {name.removeprefix("_on_"): getattr(cls, name) for name in dir(cls) if name.startswith("_on_")}

    def __init__(self, imports: dict[str, str], offset: int) -> None:
        self._words = Wording(imports)
        self._offset = offset
        self._facts: list[Fact] = []
        self._depth = 0
        self._owner = ""  # The way into the literal that is being read.

    def declaration(self, name: str, nodes: list[Node]) -> list[Fact]:
        first = next((node for node in nodes if node.type != "comment"), None)
        if first and name != "_":
            self._add(Kind.DECLARATION, first, "declared", name=name)
        try:
            for node in nodes:
                self._visit(node)
        except RecursionError as error:
            raise ParseError("it nests too deeply", self._line(nodes[-1])) from error
        return self._facts

    def _visit(self, node: Node | None) -> None:
        if node is None or (kind := node.type) in _LEAVES:
            return
        self._depth += 1
        syntax.check_depth(node, self._depth)
        self._handlers.get(kind, DataReading._visit_children)(self, node)
        self._depth -= 1

    def _visit_children(self, node: Node) -> None:
        for child in node.named_children:
            self._visit(child)

    def _line(self, node: Node) -> int:
        return self._offset + node.start_point[0] + 1

    def _add(
        self,
        kind: Kind,
        node: Node,
        key: str,
        *,
        shape: str = "",
        slot: str = "",
        name: str = "",
        weak: bool = False,
        skips: tuple[int, int] | None = None,
        noise: Noise | None = None,
        reach: Reach | None = None,
    ) -> None:
        (row, column), (end_row, end_column) = node.start_point, node.end_point
        line, extent = self._offset + row + 1, extent_of(column, end_row - row, end_column)
        reach = reach and (reach[0] - row, reach[1] - row, reach[2] - row)
        shape = loosened(shape or key)
        self._facts.append(Fact(kind, key, line, shape, slot, name, weak, skips, extent, noise, reach))

    def _on_raw_string_literal(self, node: Node) -> None:
        lines = text(node)[1:-1].split("\n")
        for offset, line in enumerate(lines if len(lines) > 1 else ()):
            if line.strip():
                self._facts.append(line_fact(line, self._line(node) + offset, "text: "))

    def _on_comment(self, node: Node) -> None:
        source, subject = text(node), ""
        if MARKER.match(source):
            below = node.next_named_sibling
            while below and below.type == "comment":
                below = below.next_named_sibling
            if below and below.type == "field_declaration":
                subject = text(below.child_by_field_name("name") or below.child_by_field_name("type"))
        self._facts.extend(remark(source, self._line(node), subject))

    def _on_composite_literal(self, node: Node) -> None:
        outer = self._owner
        self._owner = outer or self._words.brief(node.child_by_field_name("type"))
        self._visit(node.child_by_field_name("body"))
        self._owner = outer

    def _on_literal_value(self, node: Node) -> None:
        owner = self._owner
        for element in node.named_children:
            if element.type == "comment":
                self._visit(element)
                continue
            *keys, value = children(element) if element.type == "keyed_element" else [element]
            said = self._words.brief(value)
            if keys:
                # A field's name is no local, whatever the function calls its variables.
                step = self._words.brief(keys[0]).removeprefix(LOCAL)
                self._owner = f"{owner}.{step}"
                key, shape = f"{self._owner} = {said}", f"{step} = {said}"
                self._add(Kind.ENTRY, element, key, shape=shape, slot=self._owner, name=readable(step))
            else:
                label = self._words.label(value)
                self._owner = f"{owner}[{label}]"
                name = readable(label or said)
                self._add(Kind.ENTRY, element, f"{self._owner} {said}", shape=f"[{label}] {said}", name=name)
            self._visit(value)
        self._owner = owner

    def _on_type_spec(self, node: Node) -> None:
        kind = node.child_by_field_name("type")
        if kind and kind.type not in ("struct_type", "interface_type"):
            self._add(Kind.FIELD, kind, f"type = {self._words.brief(kind)}", slot="type", name="its type")
        self._visit(kind)

    _on_type_alias = _on_type_spec

    def _on_field_declaration(self, node: Node) -> None:
        kind = self._words.brief(node.child_by_field_name("type"))
        for name in [text(name) for name in node.children_by_field_name("name") if name.is_named] or [kind]:
            self._add(Kind.FIELD, node, f"field {name} = {kind}", slot=f"field {name}", name=readable(name))
            for tag, value in _TAG.findall(text(node.child_by_field_name("tag"))):
                slot = f"tag {name} {tag}"
                self._add(Kind.FIELD, node, f"{slot} = {value}", slot=slot, name=f"{readable(name)} ({tag} tag)")
        self._visit(node.child_by_field_name("type"))

    def _on_method_elem(self, node: Node) -> None:
        name = text(node.child_by_field_name("name")) or text(node)
        self._add(Kind.FIELD, node, f"method {name} = {self._words.brief(node)}", slot=f"method {name}", name=name)

    _on_type_elem = _on_method_elem
