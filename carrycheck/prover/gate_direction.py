"""The direction of a gate: for each test in its conditions, the outcome on which it stops the code.

`!ready || stale` stops it when `ready` is false and when `stale` is true. Tests are followed through variables and
helpers, and are spelled without local names, so two versions compare even if one was rearranged. nil counts as false.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from carrycheck.languages.go.scopes import (
    CASES,
    FUNCTIONS,
    How,
    Local,
    ancestors,
    bare,
    holds,
    operator,
    returned,
)
from carrycheck.languages.go.syntax import children, line, text
from carrycheck.prover.dependence import Frame, conditions, is_error_check, picked
from carrycheck.prover.guards import Guard, Search

_EITHER = (False, True)
# Each comparison as `==` or `<`: whether its sides change places, and whether that negates it.
_COMPARISONS = {
    "==": ("==", False, False),
    "!=": ("==", False, True),
    "<": ("<", False, False),
    ">=": ("<", False, True),
    ">": ("<", True, False),
    "<=": ("<", True, True),
}


class Direction:
    def __init__(self, search: Search, by_call: Mapping[Node | None, list[Guard]]) -> None:
        self._search = search
        self._stops: dict[str, set[bool]] = defaultdict(set)
        self._places: dict[str, str] = {}
        self._seen: set[tuple[Node, Frame, bool, int | None]] = set()
        self.paths = {search.frame.function.unit.path}  # The files on which it rests.
        for guards in by_call.values():
            for guard in guards:
                self._guard(guard)

    def flips_since(self, earlier: Direction) -> Iterator[str]:
        """A gate with other tests was rewritten, and what those that stayed now mean cannot be told."""
        if earlier._stops.keys() == self._stops.keys():
            for test, outcomes in earlier._stops.items():
                if outcomes.isdisjoint(self._stops[test]):
                    yield f"- {earlier._places[test]}"
                    yield f"+ {self._places[test]}"

    def _guard(self, guard: Guard) -> None:
        if guard.jump is None:
            for condition, outcome in _required(guard.node, guard.call):
                self._test(condition, guard.frame, not outcome)
            return
        self._way_to(guard.jump, guard.frame, True, guard.call)
        if guard.call is None and guard.jump.parent:
            # `if !ready { return err }` and `if ready { work(); return nil }` both leave, and may mean the same.
            self._stops[self._spelled(guard.jump.parent, guard.frame)].update(_EITHER)

    def _way_to(self, node: Node, frame: Frame, stops: bool, shared_with: Node | None = None) -> None:
        """Reaching the node stops the code, or lets it go on. Branches that hold `shared_with` too have no say."""
        branches = []
        for branch in ancestors(node):
            if branch.type in FUNCTIONS or (shared_with and holds(branch, shared_with)):
                break
            if is_error_check(branch) and not self._search.dependence.decides(branch, frame):
                return
            branches.append(branch)
        for branch in branches:
            for condition, outcome in _required(branch, node):
                self._test(condition, frame, outcome == stops)

    def _test(self, node: Node, frame: Frame, stops: bool, result: int | None = None) -> None:
        """The code stops when this expression is `stops`."""
        node, unit = bare(node), frame.function.unit
        if (node, frame, stops, result) in self._seen:
            return
        self._seen.add((node, frame, stops, result))
        self.paths.add(unit.path)
        sign, parts = operator(node), children(node)
        if sign == "!":
            self._test(parts[0], frame, not stops)
        elif sign in ("&&", "||") or node.type == "expression_list":
            for part in parts:
                self._test(part, frame, stops)
        elif sign in _COMPARISONS and len(parts) == 2:
            self._comparison(node, frame, stops)
        elif local := unit.scopes(node).of(node):
            self._variable(local, node, frame, stops)
        elif node.type == "call_expression" and (helpers := self._helpers(node, frame, result)):
            for helper in helpers:
                for statement in self._search.dependence.exits(helper.function.node, helper):
                    values = returned(statement)
                    for value in picked(values, result):
                        self._outcome(statement, value, helper, stops, result if len(values) == 1 else None)
        else:
            self._record(f"{self._spelled(node, frame)} {result or 0}", node, frame, stops)

    def _helpers(self, call: Node, frame: Frame, result: int | None) -> list[Frame]:
        dependence = self._search.dependence
        is_gate = dependence.depends(call, frame, result) and not dependence.names_it(call.children[0], frame.function)
        return list(dependence.entered(call, frame)) if is_gate else []

    def _comparison(self, node: Node, frame: Frame, stops: bool) -> None:
        sign, is_swapped, is_negated = _COMPARISONS[operator(node)]
        sides = children(node)[::-1] if is_swapped else children(node)
        for one, other in (sides, sides[::-1]):
            if sign == "==" and other.type in ("nil", "true", "false"):
                self._test(one, frame, stops ^ is_negated ^ (other.type != "true"))
                return
        spelled = [self._spelled(side, frame) for side in sides]
        if sign == "<" and spelled[0] == "0" and spelled[1].startswith("len ("):  # A length is above 0, or is 0.
            sign, is_negated = "==", not is_negated
        test = f" {sign} ".join(sorted(spelled) if sign == "==" else spelled)
        self._record(test, node, frame, stops, is_negated=is_negated)

    def _variable(self, local: Local, use: Node, frame: Frame, stops: bool) -> None:
        for assignment in local.reaching(use):
            if assignment.how is How.WHOLE and assignment.value:
                self._outcome(assignment.statement, assignment.value, frame, stops, assignment.index, use)
            elif assignment.how is not How.ZERO:
                self._record(text(use), use, frame, stops)

    def _outcome(
        self, statement: Node, value: Node, frame: Frame, stops: bool, result: int | None, use: Node | None = None
    ) -> None:
        """A `return` or an assignment that gives the tested value."""
        if (truth := self._truth(value, frame)) is not None:
            self._way_to(statement, frame, truth == stops, use)
            return
        self._test(value, frame, stops, result)
        for either in _EITHER:
            self._way_to(statement, frame, either, use)

    def _truth(self, value: Node, frame: Frame) -> bool | None:
        if isinstance(constant := self._search.code.constants.value(value, frame.function.unit), bool):
            return constant
        is_new_error = text(value).startswith(("errors.New(", "fmt.Errorf("))
        return True if is_new_error or operator(value) == "&" else False if value.type == "nil" else None

    def _record(self, test: str, node: Node, frame: Frame, stops: bool, *, is_negated: bool = False) -> None:
        """`is_negated`: the node says the opposite of the test."""
        self._stops[test].add(stops ^ is_negated)
        written, place = " ".join(text(node).split()), f"{frame.function.unit.path}:{line(node)}"
        outcomes = ("false", "true") if node.type == "binary_expression" else ("false or nil", "true or not nil")
        self._places.setdefault(test, f"it stops when {written} is {outcomes[stops]} ({place})")

    def _spelled(self, node: Node, frame: Frame) -> str:
        """Its tokens, with `_` for each local variable, and no package names."""
        unit, tokens, pending = frame.function.unit, [], [node]
        while pending:
            current = pending.pop()
            if current.child_count and not current.type.endswith("string_literal"):
                is_qualified = self._search.code.resolver.imported(current.child_by_field_name("operand"), unit)
                pending += current.children[-1:] if is_qualified else reversed(current.children)
            elif current.type != "comment":
                tokens.append("_" if unit.scopes(current).of(current) else text(current))
        return " ".join(tokens)


def _required(branch: Node, inner: Node | None) -> Iterator[tuple[Node, bool]]:
    """The outcome that each condition of a branch must have for a node inside it to run."""
    part = branch.child_by_field_name
    if inner is None:
        return
    if branch.type == "if_statement":
        for arm, outcome in (("consequence", True), ("alternative", False)):
            if holds(part(arm), inner):
                yield from ((condition, outcome) for condition in conditions(branch))
    elif branch.type in CASES and branch.parent and not branch.parent.child_by_field_name("value"):
        yield from ((condition, branch.type != "default_case") for condition in conditions(branch))
    elif operator(branch) in ("&&", "||") and holds(part("right"), inner):
        yield children(branch)[0], operator(branch) == "&&"
