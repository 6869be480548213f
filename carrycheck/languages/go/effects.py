"""What a piece of Go code may change, by its syntax. A symbolic run follows only the code that matters."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tree_sitter import Node

from carrycheck.languages.go.names import last_name
from carrycheck.languages.go.program import Declaration, Kind, Unit
from carrycheck.languages.go.resolve import Resolver
from carrycheck.languages.go.scopes import JUMPS, How, Local, arguments, holds, result_types, root_name, sides
from carrycheck.languages.go.sources import may_set
from carrycheck.languages.go.syntax import children, text, walk

_LOGGING = re.compile(r"(?:Info|Error|Debug|Warn|Warning|Print|Event|Log)(?:f|ln|S)?")


@dataclass(frozen=True)
class Touched:
    """The variables from outside a statement that it sets, and those that it hands to a call."""

    assigned: frozenset[Local]
    passed: frozenset[Local]


class Effects:
    def __init__(self, resolver: Resolver, wanted: re.Pattern[str]) -> None:
        self._resolver = resolver
        self._wanted = wanted
        self._touched: dict[Node, Touched | None] = {}
        self._changes: dict[Declaration, bool] = {}
        self._reassigned: dict[Declaration, bool] = {}

    def is_relevant(self, node: Node) -> bool:
        return bool(self._wanted.search(text(node))) or ".Spec" in text(node)

    def builds(self, function: Declaration) -> bool:
        return bool(self._wanted.search(text(function.node.child_by_field_name("result"))))

    def gives_data(self, function: Declaration) -> bool:
        return any(text(result) != "error" for result in result_types(function.node))

    def changes_arguments(self, function: Declaration) -> bool:
        """Whether it writes through a parameter or its receiver, calls one, or hands one to a function that does."""
        if function not in self._changes:
            self._changes[function] = False
            self._changes[function] = any(self._changes_at(node, function) for node in walk(function.node))
        return self._changes[function]

    def touched(self, statement: Node, unit: Unit) -> Touched | None:
        """None for a statement that jumps or builds a wanted value, and so always matters."""
        if statement not in self._touched:
            self._touched[statement] = self._find_touched(statement, unit)
        return self._touched[statement]

    def is_reassigned(self, variable: Declaration) -> bool:
        """Whether any code sets a package's variable, or binds it to a flag."""
        if variable.kind is not Kind.VARIABLE:
            return False
        if variable not in self._reassigned:
            program = self._resolver.program
            paths = (path for path in program.users_of(variable) if may_set(program.sources.read(path), variable.name))
            self._reassigned[variable] = any(
                last_name(node) == variable.name and self._resolver.meaning(node, unit) == variable
                for unit in program.holding(among=paths)
                for statement in walk(unit.file.root)
                for place in _written(statement)
                for node in walk(place)
            )
        return self._reassigned[variable]

    def _changes_at(self, node: Node, function: Declaration) -> bool:
        scopes = function.unit.scopes(function.node)
        if (local := scopes.of(node)) and local.node == node and local.assignments[0].how is How.GIVEN:
            return any(each.how is How.PART for each in local.assignments) or text(local.type).startswith("func")
        if node.type != "call_expression":
            return False
        names = (root_name(each) for each in (node.named_children[0], *arguments(node)))
        if not any((local := scopes.of(name)) and local.assignments[0].how is How.GIVEN for name in names if name):
            return False
        if last_name(node.named_children[0]) in ("Copy", "delete", "SetNamespace", "Unmarshal"):
            return True
        callee = self._resolver.meaning(node.named_children[0], function.unit)
        return isinstance(callee, Declaration) and bool(callee.code) and self.changes_arguments(callee)

    def _find_touched(self, statement: Node, unit: Unit) -> Touched | None:
        assigned: list[Node] = []
        passed: list[Node] = []
        for node in walk(statement):
            if node.type in JUMPS or (node.type == "composite_literal" and self.is_relevant(children(node)[0])):
                return None
            if node.type in ("assignment_statement", "inc_statement", "dec_statement"):
                assigned += sides(node)[0] or children(node)
            elif node.type == "unary_expression" and text(node).startswith("&"):
                assigned.append(node)
            elif node.type == "call_expression" and not _LOGGING.fullmatch(last_name(node.named_children[0])):
                passed += [node.named_children[0], *arguments(node)]
        if any(not _outer_variables([each], statement, unit) and "." in text(each) for each in assigned):
            return None  # It writes through a variable of its own, which may point anywhere.
        return Touched(_outer_variables(assigned, statement, unit), _outer_variables(passed, statement, unit))


def _outer_variables(expressions: list[Node], statement: Node, unit: Unit) -> frozenset[Local]:
    variables = (unit.scopes(statement).of(name) for name in map(root_name, expressions) if name)
    return frozenset(local for local in variables if local and not holds(statement, local.node))


def _written(node: Node) -> list[Node]:
    if node.type == "assignment_statement":
        return sides(node)[0]
    binds = node.type == "call_expression" and re.search(r"Var|Unmarshal|Decode", last_name(node.named_children[0]))
    return [each for each in arguments(node) if text(each).startswith("&")] if binds else []
