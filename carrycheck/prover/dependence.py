"""Whether the value of a Go expression depends on one symbol: directly, through variables, or through functions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from carrycheck.languages.go.calls import is_reference
from carrycheck.languages.go.names import Name
from carrycheck.languages.go.program import Declaration, Kind
from carrycheck.languages.go.scopes import (
    CASES,
    FUNCTIONS,
    SWITCHES,
    Local,
    ancestors,
    arguments,
    bare,
    enclosing,
    holds,
    parameters,
    returned,
)
from carrycheck.languages.go.syntax import children, text
from carrycheck.prover.code import Code

# Predicates are followed this many calls deep. Further down, nearly every error depends on nearly everything.
HELPER_DEPTH = 3


@dataclass(frozen=True)
class Frame:
    """A function as one call sees it. `tainted` are the positions of arguments that depend on the symbol."""

    function: Declaration
    tainted: frozenset[int] = frozenset()
    depth: int = 0


def conditions(branch: Node) -> list[Node]:
    """What decides whether the inside of an `if`, a loop or a case runs."""
    if branch.type == "if_statement":
        return [condition] if (condition := branch.child_by_field_name("condition")) else []
    if branch.type == "for_statement":
        headers = children(branch)[:-1]
        return [each.child_by_field_name("condition") or each.child_by_field_name("right") or each for each in headers]
    switch = branch.parent
    if branch.type not in CASES or switch is None or switch.type not in SWITCHES:
        return []
    is_default = branch.type == "default_case"
    cases = [case for case in children(switch) if case.type in CASES and (is_default or case == branch)]
    tests = (holder.child_by_field_name("value") or holder.child_by_field_name("type") for holder in (switch, *cases))
    return [test for test in tests if test]


class Dependence:
    def __init__(self, code: Code, name: Name, meant: list[Declaration]) -> None:
        self._code = code
        self._name = name
        self._meant = meant
        self._known: dict[tuple[Node, Frame, int | None], bool] = {}

    def names_it(self, node: Node, function: Declaration) -> bool:
        is_name = is_reference(node) or node.type in ("qualified_type", "type_identifier")
        return is_name and self._code.names.refers(node, function.unit, self._name, self._meant)

    def decides(self, branch: Node, frame: Frame) -> bool:
        return any(self.depends(condition, frame) for condition in conditions(branch))

    def depends(self, node: Node, frame: Frame, result: int | None = None) -> bool:
        """`result` picks one of a call's several results."""
        key = (node, frame, result)
        if key not in self._known:
            self._known[key] = False
            self._known[key] = self._depends(bare(node), frame, result)
        return self._known[key]

    def entered(self, call: Node, frame: Frame) -> Iterator[Frame]:
        """The functions of the tree that a call may run."""
        callee = bare(call.named_children[0])
        found = self._code.resolver.meaning(callee, frame.function.unit)
        if frame.depth >= HELPER_DEPTH or not isinstance(found, Declaration):
            return
        if found.kind is Kind.INTERFACE_METHOD:
            targets = [
                link.callee for link in self._code.graph.links(frame.function, guessed=True) if link.node == callee
            ]
        else:
            targets = [found] if found.kind in (Kind.FUNCTION, Kind.METHOD) and found.code else []
        given = [position for position, each in enumerate(arguments(call)) if self.depends(each, frame)]
        for target in targets:
            last = len(parameters(target.node.child_by_field_name("parameters"))) - 1
            yield Frame(target, frozenset(min(position, last) for position in given), frame.depth + 1)

    def exits(self, function: Node, frame: Frame) -> list[Node]:
        """The `return` statements that can run, of the frame's function or of a closure in it."""
        nodes = self._code.flow.of(frame.function).nodes
        return [node for node in nodes if node.type == "return_statement" and enclosing(node, *FUNCTIONS) == function]

    def _depends(self, node: Node, frame: Frame, result: int | None) -> bool:
        unit = frame.function.unit
        if self._code.flow.of(frame.function).dead.get(node):
            return False
        if self.names_it(node, frame.function):
            return True
        found = self._code.resolver.meaning(node, unit) if is_reference(node) else None
        if isinstance(found, Declaration) and found.value and found.kind in (Kind.CONSTANT, Kind.VARIABLE):
            return self.depends(found.value, Frame(found, depth=frame.depth))
        is_passed_on = node.type in ("identifier", "call_expression")  # It may hold the symbol, a constant itself.
        if isinstance(value := self._code.constants.value(node, unit), bool) or (value and not is_passed_on):
            return False
        if isinstance(found, Local):
            return self._variable(found, node, frame)
        if node.type == "func_literal":
            return self._returns(node, frame, result)
        if node.type == "call_expression":
            return self._call(node, frame, result)
        if isinstance(found, Declaration) and found.kind in (Kind.FUNCTION, Kind.METHOD):  # Handed to other code.
            return frame.depth < HELPER_DEPTH and self._returns(found.node, Frame(found, depth=frame.depth + 1), None)
        return any(self.depends(child, frame) for child in children(node))

    def _variable(self, local: Local, use: Node, frame: Frame) -> bool:
        liveness = self._code.flow.of(frame.function)
        for assignment in local.reaching(use):
            if assignment.statement == local.node:
                if local.function == frame.function.node and local.position in frame.tainted:
                    return True
            elif not liveness.cause(assignment.statement):
                if assignment.value and self.depends(assignment.value, frame, assignment.index):
                    return True
                # `if cond { ready = true }`: the branch decides the value, unless the use is inside it too.
                outside = (branch for branch in ancestors(assignment.statement) if not holds(branch, use))
                if not _is_fresh_error(assignment.value, local) and any(self.decides(each, frame) for each in outside):
                    return True
        return False

    def _call(self, call: Node, frame: Frame, result: int | None) -> bool:
        callee = bare(call.named_children[0])
        if self.names_it(callee, frame.function):
            return True
        if frames := list(self.entered(call, frame)):
            receiver = callee.child_by_field_name("operand")
            if receiver and self.depends(receiver, frame):
                return True
            return any(self._returns(inner.function.node, inner, result) for inner in frames)
        return self.depends(callee, frame, result) or any(self.depends(each, frame) for each in arguments(call))

    def _returns(self, function: Node, frame: Frame, result: int | None) -> bool:
        """Whether what it returns holds the symbol, or differs by a branch on it."""
        exits = self.exits(function, frame)
        named = [name for name, _ in parameters(function.child_by_field_name("result")) if name]
        spellings: dict[Node, tuple[str, ...]] = {}
        for statement in exits:
            values = returned(statement)
            results = map(frame.function.unit.scopes(statement).of, [] if values else picked(named, result))
            if any(local and self._variable(local, statement, frame) for local in results):
                return True
            passed_on = result if len(values) == 1 else None
            if any(self.depends(value, frame, passed_on) for value in picked(values, result)):
                return True
            spellings[statement] = tuple(map(text, picked(values, result)))
        # Error checks aside, a branch on the symbol must return something that some other path does not.
        ordinary = [each for each in exits if not any(map(is_error_check, ancestors(each)))]
        return any(
            self._is_decided(statement, function, frame) and any(spellings[each] != spelling for each in ordinary)
            for statement, spelling in spellings.items()
        )

    def _is_decided(self, statement: Node, function: Node, frame: Frame) -> bool:
        for branch in ancestors(statement):
            if branch == function or (is_error_check(branch) and not self.decides(branch, frame)):
                return False
            if self.decides(branch, frame):
                return True
        return False


def is_error_check(branch: Node) -> bool:
    """`if err != nil`. Inside a branch on the symbol, it handles some other failure and is no part of the gate."""
    words = text(branch.child_by_field_name("condition")).split() if branch.type == "if_statement" else []
    return words[1:3] == ["!=", "nil"] and "err" in words[0].lower()


def _is_fresh_error(value: Node | None, local: Local) -> bool:
    """`err = r.Update(...)` inside a branch on the symbol tells of the update, where `errors.New` tells of the gate."""
    if value is None or value.type != "call_expression" or "err" not in text(local.node).lower():
        return False
    return "err" not in text(value.named_children[0]).lower()


def picked(values: list[Node], result: int | None) -> list[Node]:
    """Of the values of a `return`, those that make up one result."""
    return values if result is None or len(values) <= 1 else values[result : result + 1]
