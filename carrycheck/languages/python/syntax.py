"""Parses Python, and reads its imports."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages import grammars
from carrycheck.languages.grammars import text
from carrycheck.languages.scripted.names import Import

IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_GRAMMAR = Language(tree_sitter_python.language())


@cache
def query(source: str) -> Query:
    return Query(_GRAMMAR, source)


@lru_cache(maxsize=4)
def parse(data: bytes) -> Node:
    """Raises `ParseError`."""
    root = grammars.parse(Parser(_GRAMMAR), decode(data).encode()).root_node
    if line := grammars.error_line(root):
        raise ParseError("not valid Python", line)
    return root


def imports(statement: Node) -> Iterator[Import]:
    if statement.type not in IMPORTS:
        return
    module = "__future__" if statement.type[0] == "f" else text(statement.child_by_field_name("module_name"))
    for each in statement.children_by_field_name("name"):
        name, alias = text(each.child_by_field_name("name") or each), text(each.child_by_field_name("alias"))
        if module:
            yield Import(each, alias or name, module, name)
        else:
            yield Import(each, alias or name.partition(".")[0], name, "")
    if statement.named_children[-1].type == "wildcard_import":
        yield Import(statement, "", module, "*")
