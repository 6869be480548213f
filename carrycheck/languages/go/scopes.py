"""The local variables of one declaration: which name means which, and which assignments can reach a use."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from tree_sitter import Node

from carrycheck.languages.go.syntax import children, text

FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
SWITCHES = ("expression_switch_statement", "type_switch_statement", "select_statement")
CASES = ("expression_case", "type_case", "default_case", "communication_case")
JUMPS = ("return_statement", "break_statement", "continue_statement", "goto_statement")
_OPENS_SCOPE = frozenset({"block", "if_statement", "for_statement", *SWITCHES, *CASES, *FUNCTIONS})
_ASSIGNING = frozenset(
    {"short_var_declaration", "assignment_statement", "var_spec", "const_spec", "range_clause", "receive_statement"}
    | {"inc_statement", "dec_statement"}
)


class How(Enum):
    WHOLE = auto()  # `x = value`
    PART = auto()  # `x.field = value`, `x += value`: what it held before still matters.
    RANGE = auto()  # `for _, x := range value`
    ZERO = auto()  # `var x T`
    GIVEN = auto()  # A parameter, or a value that the syntax does not show.


@dataclass(frozen=True)
class Assignment:
    statement: Node
    how: How
    value: Node | None = None
    index: int | None = None  # Which of several results of `value`.


@dataclass(eq=False)
class Local:
    node: Node
    function: Node | None
    type: Node | None = None
    position: int | None = None  # Among the parameters.
    is_result: bool = False
    escapes: bool = False  # Its address is taken or a closure sets it, so it may change at any time.
    assignments: list[Assignment] = field(default_factory=list)

    def reaching(self, use: Node) -> list[Assignment]:
        """The assignments whose value the variable may hold at `use`, the latest first."""
        if self.escapes or enclosing(use, *FUNCTIONS) != self.function:
            return self.assignments[::-1]
        found: list[Assignment] = []
        for assignment in reversed(self.assignments):
            if assignment.statement.end_byte <= use.start_byte:
                found.append(assignment)
                if assignment.how is not How.PART and _always_precedes(assignment.statement, use):
                    break
        since = found[-1].statement.start_byte if found else 0
        for loop in ancestors(use):
            if loop.type == "for_statement" and since < (loop.child_by_field_name("body") or loop).start_byte:
                found += [each for each in self.assignments if holds(loop, each.statement) and each not in found]
        return found


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def enclosing(node: Node, *kinds: str) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in kinds), None)


def holds(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def bare(node: Node) -> Node:
    """An expression without the parentheses around it."""
    while node.type in ("parenthesized_expression", "literal_element") and (inner := children(node)):
        node = inner[0]
    return node


def operator(node: Node) -> str:
    return text(node.child_by_field_name("operator"))


def arguments(call: Node) -> list[Node]:
    return children(call.child_by_field_name("arguments"))


def parameters(parameter_list: Node | None) -> list[tuple[Node | None, Node]]:
    """The name and the declaration of each parameter or result, one by one."""
    found: list[tuple[Node | None, Node]] = []
    for declaration in children(parameter_list) if parameter_list and parameter_list.type == "parameter_list" else ():
        names = declaration.children_by_field_name("name")
        found += [(name, declaration) for name in names if name.is_named] or [(None, declaration)]
    return found


def result_types(function: Node) -> list[Node]:
    result = function.child_by_field_name("result")
    if result is None or result.type != "parameter_list":
        return [result] if result else []
    return [declaration.child_by_field_name("type") or declaration for _, declaration in parameters(result)]


def returned(statement: Node) -> list[Node]:
    """The values of a `return`."""
    return [value for listed in children(statement) for value in children(listed)]


def sides(statement: Node) -> tuple[list[Node], list[Node]]:
    """The targets and the values of an assignment, a `var` or `const` line, or a range clause."""
    if statement.type in ("var_spec", "const_spec"):
        names = [name for name in statement.children_by_field_name("name") if name.is_named]
        return names, children(statement.child_by_field_name("value"))
    left, right = statement.child_by_field_name("left"), statement.child_by_field_name("right")
    return children(left), children(right) if right and right.type == "expression_list" else [right] if right else []


def root_name(target: Node) -> Node | None:
    """`a` for `a.b[0].c` and `*a`."""
    node: Node | None = bare(target)
    while node is not None and node.type != "identifier":
        operand = node.child_by_field_name("operand")
        node = bare(operand) if operand else None
    return node


def _always_precedes(statement: Node, use: Node) -> bool:
    for outer in ancestors(statement):
        if outer.type == "for_clause" and outer.child_by_field_name("update") == statement:
            return False
        if outer.type in ("statement_list", *_OPENS_SCOPE):
            return holds(outer, use)
    return False


Names = ChainMap[str, Local]


class Scopes:
    """Walks without recursion, so no nesting is too deep."""

    def __init__(self, declaration: Node) -> None:
        self._uses: dict[int, Local] = {}
        pending: list[tuple[Node, Names, Node | None] | Callable[[], None]] = [(declaration, ChainMap(), None)]
        while pending:
            item = pending.pop()
            if callable(item):
                item()
                continue
            node, names, function = item
            kind, inner = node.type, node.named_children
            if kind in _OPENS_SCOPE and not (kind == "block" and node.parent == function):
                names = names.new_child()
            if kind == "identifier":
                if local := names.get(text(node)):
                    self._uses.setdefault(node.start_byte, local)
            elif kind in FUNCTIONS:
                function, inner = node, [body] if (body := node.child_by_field_name("body")) else []
                self._signature(node, names)
            elif kind in _ASSIGNING and function is not None:
                pending.append(partial(self._assign, node, names, function))  # After its values are read.
            elif kind in CASES and node.parent is not None:
                for alias in children(node.parent.child_by_field_name("alias")):
                    local = names[text(alias)] = Local(alias, function, node.child_by_field_name("type"))
                    local.assignments.append(Assignment(alias, How.GIVEN, node.parent.child_by_field_name("value")))
            elif kind == "unary_expression" and operator(node) == "&" and inner:
                addressed = names.get(text(root_name(inner[-1])))
                if addressed is not None:
                    addressed.escapes = True
            pending.extend((child, names, function) for child in reversed(inner))

    def of(self, identifier: Node) -> Local | None:
        return self._uses.get(identifier.start_byte) if identifier.type == "identifier" else None

    def _signature(self, function: Node, names: Names) -> None:
        for part in ("receiver", "parameters", "result"):
            for position, (name, declaration) in enumerate(parameters(function.child_by_field_name(part))):
                if name is not None:
                    local = Local(name, function, declaration.child_by_field_name("type"), is_result=part == "result")
                    local.position = position if part == "parameters" else None
                    local.assignments.append(Assignment(name, How.GIVEN))
                    names[text(name)] = self._uses[name.start_byte] = local

    def _assign(self, statement: Node, names: Names, function: Node) -> None:
        is_step = statement.type in ("inc_statement", "dec_statement")
        targets, values = (children(statement), []) if is_step else sides(statement)
        declares = statement.type.endswith("_spec") or any(child.type == ":=" for child in statement.children)
        for index, target in enumerate(targets):
            name = root_name(target)
            if name is None or text(name) == "_":
                continue
            if declares and text(name) not in names.maps[0]:
                names[text(name)] = Local(name, function, statement.child_by_field_name("type"))
            if (local := names.get(text(name))) is None:
                continue
            self._uses[name.start_byte] = local
            local.escapes |= local.function != function
            if statement.type == "range_clause":
                how = How.RANGE
            elif is_step or name != target or operator(statement) not in ("", "="):
                how = How.PART
            else:
                how = How.WHOLE if values else How.ZERO if statement.type == "var_spec" else How.GIVEN
            if how is not How.RANGE and len(values) == len(targets):
                local.assignments.append(Assignment(statement, how, values[index]))
            else:
                local.assignments.append(Assignment(statement, how, values[0] if values else None, index))
