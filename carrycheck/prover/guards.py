"""Finds the branches on a symbol that leave a function or skip a call, and do so first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from tree_sitter import Node

from carrycheck.config.requirements import Gate
from carrycheck.languages.go.calls import call_of
from carrycheck.languages.go.names import Name
from carrycheck.languages.go.program import Declaration
from carrycheck.languages.go.scopes import CASES, FUNCTIONS, JUMPS, SWITCHES, ancestors, enclosing, holds, operator
from carrycheck.languages.go.syntax import children, line, text, walk
from carrycheck.prover.calls import sites
from carrycheck.prover.code import Code
from carrycheck.prover.dependence import HELPER_DEPTH, Dependence, Frame, is_error_check


@dataclass(frozen=True)
class Guard:
    """A branch that holds the `jump` past the call, or else the `call` itself."""

    frame: Frame
    node: Node
    effect: str  # A clause, such as "returns on line 12".
    call: Node | None
    jump: Node | None = None


class Search:
    def __init__(self, code: Code, requirement: Gate) -> None:
        """Raises `Settled`."""
        self.code = code
        self.frame = Frame(code.function(requirement.within))
        self.name = Name.of(requirement.gate)
        self.meant = code.meant(self.name, self.frame.function)
        self.dependence = Dependence(code, self.name, self.meant)
        self.before = Name.of(requirement.before) if requirement.before else None
        self._guarded = code.names.find(self.before) if self.before and self.before.qualifier else []

    def by_call(self) -> dict[Node | None, list[Guard]]:
        """The guards of each guarded call. With no `before`, those of None: they leave the function."""
        calls = self._guarded_calls(self.frame.function) if self.before else [(None, None)]
        return {call: self._guards(self.frame, call, helper) for call, helper in calls}

    def _guarded_calls(self, function: Declaration, depth: int = 0) -> list[tuple[Node | None, Declaration | None]]:
        """Each use of the guarded call. Failing any, each call of a helper that makes it, with that helper."""
        if self.before is None:
            return []
        if direct := self._direct(function):
            return [(use, None) for node in direct for use in self._uses(function, node)]
        links = self.code.graph.links(function) if depth < HELPER_DEPTH else ()
        return [(link.node, link.callee) for link in links if self._guarded_calls(link.callee, depth + 1)]

    def _guards(self, frame: Frame, call: Node | None, helper: Declaration | None) -> list[Guard]:
        found = self._own_guards(frame, call)
        if found or call is None or helper is None or frame.depth >= HELPER_DEPTH:
            return found
        # The gate may have moved into the helper together with the call.
        entered = next(self.dependence.entered(made, frame), None) if (made := call_of(call)) else None
        inner = entered or Frame(helper, depth=frame.depth + 1)
        of_calls = [self._guards(inner, *each) for each in self._guarded_calls(helper, inner.depth)]
        return [guard for guards in of_calls for guard in guards] if all(of_calls) else []

    def _own_guards(self, frame: Frame, call: Node | None) -> list[Guard]:
        branches = [*(self._skipping(frame, call) if call else ()), *self._leaving(frame, call)]
        return branches or list(self._ending(frame, call))

    def _direct(self, function: Declaration) -> list[Node]:
        return [node for node, _ in sites(self.code, function, self.before, self._guarded)] if self.before else []

    def _uses(self, function: Declaration, node: Node) -> list[Node]:
        """A call in a closure that a variable holds happens where the variable is used."""
        closure = enclosing(node, "func_literal") or node
        if closure == node and call_of(node):
            return [node]
        scopes = function.unit.scopes(node)
        uses = [
            use
            for use in self.code.flow.of(function).nodes
            if (local := scopes.of(use)) and any(each.value == closure for each in local.reaching(use))
        ]
        guards = self._own_guards(Frame(function), node)
        return [node] if not uses or (guards and holds(closure, guards[0].node)) else uses

    def exits(self) -> list[Guard]:
        """The guards that leave the function, wherever they stand."""
        return self._own_guards(self.frame, None)

    def branches(self, frame: Frame) -> Iterator[Node]:
        for node in self.code.flow.of(frame.function).nodes:
            if node.type in ("if_statement", "for_statement", *CASES) and self.dependence.decides(node, frame):
                yield node

    def _skipping(self, frame: Frame, call: Node) -> Iterator[Guard]:
        """The call sits inside a branch on the symbol, and the other way does not make it too."""
        others = self._direct(frame.function)
        for branch in ancestors(call):
            part = branch.child_by_field_name
            if branch.type == "if_statement":
                arms = [part("consequence"), part("alternative")]
                skips = any(holds(arm, call) for arm in arms) and not all(
                    any(holds(arm, other) for other in others) for arm in arms
                )
            else:
                skips = branch.type in CASES or holds(part("body"), call)
            left = part("left") if operator(branch) in ("&&", "||") and holds(part("right"), call) else None
            if (skips and self.dependence.decides(branch, frame)) or (left and self.dependence.depends(left, frame)):
                yield Guard(frame, branch, f"decides whether line {line(call)} runs", call)

    def _leaving(self, frame: Frame, call: Node | None) -> Iterator[Guard]:
        """Branches on the symbol that come before the call and jump past it."""
        for branch in self.branches(frame):
            if call is None or _precedes(branch, call):
                for jump in self._jumps(frame, branch):
                    if _passes_over(jump, call, frame.function):
                        word = text(jump).split("(")[0].split()[0]
                        yield Guard(frame, branch, f"leaves with `{word}` on line {line(jump)}", call, jump)

    def _ending(self, frame: Frame, call: Node | None) -> Iterator[Guard]:
        """A helper that panics or ends the program needs nobody to check its result."""
        for node in self.code.flow.of(frame.function).nodes:
            if node.type == "call_expression" and (call is None or _precedes(node, call)):
                for inner in filter(self._may_end, self.dependence.entered(node, frame)):
                    for branch in self.branches(inner):
                        for jump in self._jumps(inner, branch):
                            if jump.type == "expression_statement":
                                yield Guard(inner, branch, f"ends the program on line {line(jump)}", None, jump)

    def _may_end(self, frame: Frame) -> bool:
        flow, unit = self.code.flow, frame.function.unit
        statements = (node for node in flow.of(frame.function).nodes if node.type == "expression_statement")
        return any(flow.exit_of(statement, unit) for statement in statements)

    def _jumps(self, frame: Frame, branch: Node) -> Iterator[Node]:
        """The jumps that this branch decides on: not those of its closures, or of error checks inside it."""
        for node in self.code.flow.of(frame.function).nodes:
            if (
                node.type in (*JUMPS, "expression_statement")
                and holds(branch, node)
                and self.code.flow.exit_of(node, frame.function.unit)
            ):
                between = takewhile(lambda outer: outer != branch, ancestors(node))
                if not any(outer.type in FUNCTIONS or is_error_check(outer) for outer in between):
                    yield node


def _precedes(branch: Node, call: Node) -> bool:
    """It ends before the call, and not in the other arm of an `if` or `switch` that holds both."""
    shared = next((outer for outer in ancestors(branch) if holds(outer, call)), None)
    if shared is None or branch.end_byte > call.start_byte or shared.type in SWITCHES:
        return False
    return not (shared.type == "if_statement" and holds(shared.child_by_field_name("consequence"), branch))


def _passes_over(jump: Node, call: Node | None, function: Declaration) -> bool:
    if jump.type == "expression_statement":
        return True
    if jump.type == "return_statement":
        left = enclosing(jump, *FUNCTIONS)
        return holds(left, call) if call else left == function.node or left == function.value
    label = text(next(iter(children(jump)), None))
    if label:
        labelled = (node for node in walk(function.node) if node.type == "labeled_statement")
        target = next((node for node in labelled if text(node.child_by_field_name("label")) == label), None)
    else:
        target = enclosing(jump, "for_statement", *(SWITCHES if jump.type == "break_statement" else ()))
    if call is None or target is None:
        return False
    return target.start_byte > call.start_byte if jump.type == "goto_statement" else holds(target, call)
