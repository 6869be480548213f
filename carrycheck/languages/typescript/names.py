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
_SCOPES = (*syntax.FUNCTIONS, *syntax.NAMED_FUNCTIONS, *syntax.METHODS)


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
    try:
        bound, used = _scope([syntax.parse(data)[0]])
    except RecursionError:
        return Names(frozenset(), frozenset(), is_open=True)
    return Names(frozenset(bound), frozenset(used), is_open=False)


def _scope(pending: list[Node]) -> tuple[set[str], set[str]]:
    """What these nodes bind, and the names that they and the functions within them leave to be looked up there."""
    bound, used = set[str](), set[str]()
    while pending:
        node = pending.pop()
        if (kind := node.type) == "import_statement":
            bound.update(each.name for each in syntax.imports(node))
        elif kind in _NAMES:
            is_tag = node.parent and node.parent.type.startswith("jsx_") and node.parent.type.endswith("_element")
            used.update([] if is_tag and text(node).islower() else [text(node)])
        elif kind in _SCOPES:
            own, (inner, free) = set(map(text, bound_by(node))), _scope(parts(node))
            bound |= own if kind in syntax.NAMED_FUNCTIONS else set()
            used |= free - inner - own
        elif not (kind == "export_statement" and node.child_by_field_name("source")):
            bound.update(map(text, bound_by(node) if kind in _LEADS else ()))
            pending += parts(node)[: 1 if kind in ("nested_type_identifier", "export_specifier") else None]
    return bound, used
