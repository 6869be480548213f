"""Go statements that control never gets past."""

from __future__ import annotations

import re
from collections.abc import Callable

from tree_sitter import Node

from carrycheck import limits
from carrycheck.languages.go.scopes import CASES, JUMPS, SWITCHES
from carrycheck.languages.go.syntax import children, text, walk

_NEVER_RETURNS = re.compile(
    r"panic|os\.Exit|runtime\.Goexit|(?:[kg]?log(?:rus|ger)?|\w+\.log(?:ger)?)\.(?:Fatal|Panic|Exit)(?:f|ln|S|w)?"
    r"|klog\.FlushAndExit"
)


def statements(holder: Node | None) -> list[Node]:
    """Those of a block or of a case."""
    lists = [child for child in (holder.named_children if holder else ()) if child.type == "statement_list"]
    return [statement for each in lists for statement in children(each)]


def exit_of(statement: Node | None, value: Callable[[Node | None], object], depth: int = 0) -> Node | None:
    """A jump, panic or endless loop that ends this statement, block or case. `value` gives a condition's, if fixed."""
    if statement is None or depth > limits.GO_DEPTH // 2:
        return None
    kind = statement.type
    if kind in JUMPS:
        return statement
    if kind == "expression_statement":
        callee = children(statement)[0].child_by_field_name("function")
        return statement if _NEVER_RETURNS.fullmatch(text(callee)) else None
    if kind == "block" or kind in CASES:
        found = None
        for inner in statements(statement):
            found = None if inner.type == "labeled_statement" else found or exit_of(inner, value, depth + 1)
        return found
    parts: list[Node | None] = []
    if kind == "if_statement":
        condition = value(statement.child_by_field_name("condition"))
        roles = (("consequence", False), ("alternative", True))
        parts = [statement.child_by_field_name(role) for role, skipped in roles if condition is not skipped]
    elif kind in SWITCHES:
        cases = [child for child in children(statement) if child.type in CASES]
        parts = [*cases] if any(case.type == "default_case" for case in cases) and not _may_break(statement) else []
    elif kind == "for_statement":
        return statement if len(children(statement)) == 1 and not _may_break(statement) else None
    exits = [exit_of(part, value, depth + 1) for part in parts] if all(parts) else []
    return exits[0] if exits and all(exits) else None


def _may_break(statement: Node) -> bool:
    return any(node.type in ("break_statement", "goto_statement") for node in walk(statement))
