"""Which names a piece of TypeScript binds, and which it uses."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.names import Names
from carrycheck.languages.typescript import syntax

_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_GROUPS = ("object_pattern", "array_pattern", "rest_pattern", "formal_parameters", *syntax.VARIABLES)
_LEADS = {
    **dict.fromkeys(("required_parameter", "optional_parameter"), "pattern"),
    **dict.fromkeys(("assignment_pattern", "object_assignment_pattern", "for_in_statement"), "left"),
    **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
    **dict.fromkeys(("variable_declarator", "function_expression", *syntax.NAMED_FUNCTIONS, *syntax.CLASSES), "name"),
    **dict.fromkeys(("interface_declaration", "type_alias_declaration", "enum_declaration"), "name"),
    **dict.fromkeys(("type_parameter", "mapped_type_clause", "index_signature", "internal_module"), "name"),
    "pair_pattern": "value",
}


def bound_by(node: Node | None) -> Iterator[Node]:
    """Of a pattern, or of a statement that declares."""
    if node is None:
        return
    if node.type in _NAMES:
        yield node
    elif node.type in _LEADS:
        yield from bound_by(node.child_by_field_name(_LEADS[node.type]))
    elif node.type in _GROUPS:
        for part in parts(node):
            yield from bound_by(part)


@lru_cache(maxsize=32)
def of(data: bytes) -> Names:
    """Raises `ParseError`."""
    bound, used, pending = set[str](), set[str](), [syntax.parse(data)[0]]
    while pending:
        node = pending.pop()
        if node.type == "import_statement":
            bound.update(each.name for each in syntax.imports(node))
        elif node.type in _NAMES:
            is_tag = node.parent and node.parent.type.startswith("jsx_") and node.parent.type.endswith("_element")
            used.update([] if is_tag and text(node).islower() else [text(node)])
        elif not (node.type == "export_statement" and node.child_by_field_name("source")):
            bound.update(map(text, bound_by(node) if node.type in _LEADS else ()))
            pending += parts(node)[: 1 if node.type in ("nested_type_identifier", "export_specifier") else None]
    return Names(frozenset(bound), frozenset(used), is_open=False)
