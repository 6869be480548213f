"""Which names a piece of Python binds, and which it uses."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from carrycheck.languages.facts.python import syntax
from carrycheck.languages.facts.scripted.names import Names
from carrycheck.languages.grammars import parts, text

_GROUPS = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "parameters", "lambda_parameters")
_HOLDERS = (*_GROUPS, "as_pattern_target", "list_splat_pattern", "dictionary_splat_pattern", "list_splat")
_LEADS = ("default_parameter", "typed_parameter", "typed_default_parameter")
_BINDING_FIELDS = {
    **dict.fromkeys(("assignment", "for_statement", "for_in_clause"), ("left",)),
    **dict.fromkeys(("function_definition", "class_definition", "named_expression", "lambda"), ("name", "parameters")),
    "as_pattern": ("alias",),
}


def bound_by(pattern: Node | None) -> Iterator[Node]:
    if pattern and pattern.type == "identifier":
        yield pattern
    elif pattern and pattern.type in (*_HOLDERS, *_LEADS):
        for part in parts(pattern)[: 1 if pattern.type in _LEADS else None]:
            yield from bound_by(part)


@lru_cache(maxsize=32)
def of(data: bytes) -> Names:
    """Raises `ParseError`."""
    bound, used, pending = set[str](), set[str](), [syntax.parse(data)]
    while pending:
        node = pending.pop()
        if node.type in syntax.IMPORTS:
            bound.update(each.name for each in syntax.imports(node))
        elif node.type == "identifier":
            used.add(text(node))
        elif node.type in ("case_pattern", "type_parameter") and node.parent and node.parent.type != "generic_type":
            bound.update(text(node).translate(str.maketrans("()[]{},:=*|", " " * 11)).split())
        else:
            for field in _BINDING_FIELDS.get(node.type, ()):
                bound.update(map(text, bound_by(node.child_by_field_name(field))))
            pending += parts(node)[{"attribute": slice(1), "keyword_argument": slice(1, 2)}.get(node.type, slice(None))]
    return Names(frozenset(bound), frozenset(used), is_open="" in bound)
