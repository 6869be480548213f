"""Which names a piece of Python binds, and which it uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from carrycheck.files import decode
from carrycheck.languages.grammars import parts, text
from carrycheck.languages.python import syntax
from carrycheck.languages.scripted.names import Names
from carrycheck.model.facts import NAME

_GROUPS = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "parameters", "lambda_parameters")
_HOLDERS = (*_GROUPS, "as_pattern_target", "list_splat_pattern", "dictionary_splat_pattern", "list_splat")
_LEADS = ("default_parameter", "typed_parameter", "typed_default_parameter")
_BINDING_FIELDS = {
    **dict.fromkeys(("assignment", "for_statement", "for_in_clause"), "left"),
    "named_expression": "name",
    "as_pattern": "alias",
}
_GLOBAL = re.compile(r"(?m)^[ \t]+global (.*)")


def bound_by(pattern: Node | None) -> Iterator[Node]:
    if pattern and pattern.type == "identifier":
        yield pattern
    elif pattern and pattern.type in (*_HOLDERS, *_LEADS):
        for part in parts(pattern)[: 1 if pattern.type in _LEADS else None]:
            yield from bound_by(part)


@lru_cache(maxsize=32)
def of(data: bytes) -> Names:
    """Raises `ParseError`."""
    try:
        bound, used = _scope([syntax.parse(data)])
    except RecursionError:
        return Names(frozenset(), frozenset(), is_open=True)
    bound.update(name for found in _GLOBAL.findall(decode(data)) for name in NAME.findall(found))
    return Names(frozenset(bound), frozenset(used), is_open="" in bound)


def _scope(pending: list[Node]) -> tuple[set[str], set[str]]:
    """What these nodes bind, and the names that they and the functions within them leave to be looked up there."""
    bound, used = set[str](), set[str]()
    while pending:
        node = pending.pop()
        if node.type in syntax.IMPORTS:
            bound.update(each.name for each in syntax.imports(node))
        elif node.type == "identifier":
            used.add(text(node))
        elif node.type in ("case_pattern", "type_parameter") and node.parent and node.parent.type != "generic_type":
            bound.update(NAME.findall(text(node)))
        elif node.type in ("function_definition", "class_definition", "lambda"):
            name = node.child_by_field_name("name")
            inner, free = _scope([part for part in parts(node) if part != name])
            bound.update(map(text, bound_by(name)))
            used |= free - inner - set(map(text, bound_by(node.child_by_field_name("parameters"))))
        else:
            if field := _BINDING_FIELDS.get(node.type):
                bound.update(map(text, bound_by(node.child_by_field_name(field))))
            pending += parts(node)[{"attribute": slice(1), "keyword_argument": slice(1, 2)}.get(node.type, slice(None))]
    return bound, used
