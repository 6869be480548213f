"""Which code of a declaration can run, and why the rest cannot."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from tree_sitter import Node

from carrycheck.languages.go import exits
from carrycheck.languages.go.constants import Constants
from carrycheck.languages.go.exits import statements
from carrycheck.languages.go.program import Declaration, Unit
from carrycheck.languages.go.scopes import (
    CASES,
    Local,
    ancestors,
    arguments,
    bare,
    holds,
    operator,
    sides,
)
from carrycheck.languages.go.syntax import children, line, text

_PASSES_ON = ("call_expression", "argument_list", "func_literal", "block", "statement_list", "expression_statement")
_NAMES = ("identifier", "selector_expression")


@dataclass
class Liveness:
    nodes: list[Node] = field(default_factory=list)  # All that can run, in source order.
    dead: dict[Node, str] = field(default_factory=dict)  # The rest, each with a clause that says why.

    def cause(self, node: Node) -> str | None:
        """Why the node never runs; None if it can."""
        return next((cause for outer, cause in self.dead.items() if holds(outer, node)), None)


class Flow:
    def __init__(self, constants: Constants) -> None:
        self.constants = constants
        self._known: dict[Declaration, Liveness] = {}

    def of(self, declaration: Declaration) -> Liveness:
        if declaration not in self._known:
            self._known[declaration] = _Walk(self, declaration.unit).through(declaration.code)
        return self._known[declaration]

    def cause(self, node: Node, declaration: Declaration) -> str | None:
        """Why the node never runs. One that only calls and their closures hold is settled without a whole walk."""
        inner = node
        for outer in takewhile(lambda each: holds(declaration.code, each), ancestors(node)):
            earlier = takewhile(inner.__ne__, children(outer)) if outer.type == "statement_list" else ()
            if outer.type not in _PASSES_ON or any(self.exit_of(each, declaration.unit) for each in earlier):
                return self.of(declaration).cause(node)
            inner = outer
        return None

    def exit_of(self, statement: Node | None, unit: Unit) -> Node | None:
        return exits.exit_of(statement, lambda condition: self.constants.value(condition, unit))


class _Walk:
    """A function or closure that is stored in a variable waits there, and lives only once the variable is used."""

    def __init__(self, flow: Flow, unit: Unit) -> None:
        self._flow = flow
        self._unit = unit
        self._result = Liveness()
        self._waiting: dict[tuple[Local, Node], list[Node]] = {}
        self._used: set[tuple[Local, Node]] = set()
        self._held: dict[Node, str] = {}

    def through(self, code: Node | None) -> Liveness:
        pending = [code] if code else []
        while pending:
            node = pending.pop()
            if node not in self._result.dead and node not in self._held:
                self._result.nodes.append(node)
                pending += reversed(list(self._inner(node)))
        self._result.dead.update(self._held)
        self._result.nodes.sort(key=lambda node: (node.start_byte, -node.end_byte))
        return self._result

    def _inner(self, node: Node) -> Iterator[Node]:
        kind, inner = node.type, node.named_children
        if kind == "identifier":
            yield from self._released(node)
        elif kind == "statement_list":
            self._after_exits(children(node))
        elif kind in ("if_statement", "for_statement", "binary_expression", "expression_switch_statement"):
            self._untaken(node)
        elif kind in ("short_var_declaration", "assignment_statement", "var_spec"):
            self._store(node)
            if operator(node) in ("", "="):  # A variable that is only set is not used.
                targets, values = sides(node)
                inner = [*(target for target in targets if target.type != "identifier"), *values]
        elif kind == "keyed_element" and bare(inner[0]).type == "identifier" and not _is_in_map(node):
            inner = inner[1:]  # A field's name.
        yield from inner

    def _constant(self, node: Node | None) -> object:
        return self._flow.constants.value(node, self._unit)

    def _kill(self, node: Node | None, cause: str) -> None:
        if node is not None:
            self._result.dead[node] = cause

    def _after_exits(self, listed: list[Node]) -> None:
        leaves = None
        for statement in listed:
            if statement.type == "labeled_statement":
                leaves = None
            elif leaves is not None:
                word = "loop" if leaves.type == "for_statement" else f"`{re.split(r'[ (]', text(leaves))[0]}`"
                self._kill(statement, f"it comes after the {word} on line {line(leaves)}, which no run gets past")
            else:
                leaves = self._flow.exit_of(statement, self._unit)

    def _untaken(self, node: Node) -> None:
        part = node.child_by_field_name
        cause = f"the condition on line {line(node)} is always"
        if node.type == "if_statement":
            if isinstance(value := self._constant(part("condition")), bool):
                self._kill(part("alternative" if value else "consequence"), f"{cause} {str(value).lower()}")
        elif node.type == "for_statement":
            header = children(node)[0]
            if self._constant(header.child_by_field_name("condition") or header) is False:
                self._kill(part("body"), f"{cause} false")
        elif node.type == "binary_expression":
            if operator(node) in ("&&", "||") and self._constant(part("left")) is (operator(node) == "||"):
                self._kill(part("right"), f"a constant on line {line(node)} short-circuits it")
        elif (tag := self._constant(part("value")) if part("value") else True) is not None:
            self._untaken_cases(node, tag)

    def _untaken_cases(self, switch: Node, tag: object) -> None:
        cases = sorted(
            (case for case in children(switch) if case.type in CASES), key=lambda c: c.type == "default_case"
        )
        if any(each.type == "fallthrough_statement" for case in cases for each in statements(case)):
            return
        decided = False
        for case in cases:
            values = [self._constant(value) for value in children(case.child_by_field_name("value"))]
            if decided or (values and None not in values and tag not in values):
                self._kill(case, f"the case on line {line(case)} is never chosen")
            decided = decided or tag in values

    def _store(self, statement: Node) -> None:
        targets, values = sides(statement)
        for target, value in zip(targets, values, strict=False) if len(targets) == len(values) else ():
            local = self._unit.scopes(target).of(target)
            if text(target) == "_":
                self._held |= dict.fromkeys(_stored(value), f"line {line(statement)} throws it away")
            elif local and not local.is_result and (local, statement) not in self._used:
                stored = self._waiting[local, statement] = list(_stored(value))
                self._held |= dict.fromkeys(
                    stored, f"line {line(statement)} keeps it in `{text(target)}`, which is never used"
                )

    def _released(self, name: Node) -> Iterator[Node]:
        local = self._unit.scopes(name).of(name)
        if local is None or all((local, each.statement) in self._used for each in local.assignments):
            return
        for assignment in local.reaching(name):
            self._used.add((local, assignment.statement))
            for node in self._waiting.pop((local, assignment.statement), ()):
                del self._held[node]
                yield node


def _is_in_map(element: Node) -> bool:
    literal = element.parent.parent if element.parent else None
    return text(literal.child_by_field_name("type") if literal else None).startswith("map[")


def _stored(value: Node) -> Iterator[Node]:
    """The closures and names that a value keeps without running them."""
    pending = [value]
    while pending:
        node = bare(pending.pop())
        if node.type == "func_literal" or (node.type in _NAMES and "(" not in text(node)):
            yield node
        elif node.type in ("composite_literal", "keyed_element") or operator(node) == "&":
            pending += children(node)[-1:]
        elif node.type == "literal_value":
            pending += children(node)
        elif node.type == "call_expression" and text(node.child_by_field_name("function")) == "append":
            pending += arguments(node)
