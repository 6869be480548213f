"""The calls, gates and values that the fork put into one of upstream's functions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from carrycheck.languages.go.calls import call_of, is_reference
from carrycheck.languages.go.names import last_name
from carrycheck.languages.go.program import Declaration, Kind
from carrycheck.languages.go.resolve import External
from carrycheck.languages.go.scopes import Local
from carrycheck.languages.go.syntax import children, end_line, line, text, walk
from carrycheck.model.facts import Kind as FactKind
from carrycheck.model.facts import Noise
from carrycheck.model.inventory import CarriedUnit
from carrycheck.prover.code import Code
from carrycheck.starter.settings import Item

# Logging, formatting and error plumbing come and go with every refactoring, and pin nothing.
_INCIDENTAL_PACKAGE = re.compile(
    r"(?:^|/)(?:fmt|errors|strings|strconv|bytes|context|time|slices|maps|sort|reflect|path|filepath|math|json|io|sync"
    r"|log|slog|logr|klog|glog|zap|logrus|ptr|pointer|intstr|resource|sets|record|field)(?:/v\d+)?$"
)
_INCIDENTAL_NAME = re.compile(
    r"(?:Info|Error|Debug|Warn|Warning|Fatal|Print|Event)(?:f|ln|S)?|V|With\w+|String|Get\w*|DeepCopy"
)
_VARIABLE = ("selector_expression", "func_literal", "composite_literal", "binary_expression")
_LONGEST_CONSTANT = 80
_ENTRY_DEPTH = 5  # Deeper searches of a large program would make a draft take minutes.
_ENTRY_POINTS = ("Reconcile", "Default", "Handle", "main")


class Reader:
    def __init__(
        self, code: Code, function: Declaration, carry: CarriedUnit, is_own: Callable[[Declaration], bool]
    ) -> None:
        self._code = code
        self._function = function
        self._carry = carry
        self._is_own = is_own

    def calls(self) -> tuple[list[Iterable[Item]], list[Iterable[Item]]]:
        """Those of the fork's own functions, which do the more the longer they are, and the others."""
        own: dict[str, Declaration] = {}
        other: dict[str, Iterable[Item]] = {}
        lines = {fact.line for fact in self._carry.added}
        for node in self._references():
            found = self._code.resolver.meaning(node, self._function.unit)
            if line(node) not in lines or isinstance(found, Local) or not (name := self._name(node)):
                continue
            if isinstance(found, Declaration) and found.kind in (Kind.FUNCTION, Kind.METHOD):
                if self._is_own(found):
                    own[name] = found
                else:
                    other[name] = self._ways({"call": name})
            elif call_of(node) and not isinstance(found, Declaration) and not _is_incidental(node, found):
                other[name] = self._ways({"call": name})
        largest_first = sorted(own, key=lambda name: own[name].node.start_byte - own[name].node.end_byte)
        return [self._ways({"call": name}) for name in largest_first], list(other.values())

    def removed_calls(self) -> list[Iterable[Item]]:
        calls = (fact for fact in self._carry.removed if fact.kind is FactKind.CALL and not fact.noise)
        names = dict.fromkeys(fact.name.rpartition(".")[2] for fact in calls)
        return [[{"absent": {"call": name, "in": self._own_name}}] for name in names if self._own_name]

    def gates(self) -> list[Iterable[Item]]:
        """A new branch that leaves early, by a constant of the fork's on which its condition depends."""
        lines = {fact.line for fact in self._carry.added if fact.kind is FactKind.BRANCH}
        found: dict[str, Iterable[Item]] = {}
        for node in self._code.flow.of(self._function).nodes:
            leaves = node.type == "if_statement" and self._code.flow.exit_of(
                node.child_by_field_name("consequence"), self._function.unit
            )
            if leaves and (condition := node.child_by_field_name("condition")) and line(condition) in lines:
                for name in self._symbols(condition):
                    found.setdefault(name, self._ways({"gate": name}, self._next_call(node)))
        return list(found.values())

    def values(self) -> list[Iterable[Item]]:
        """Keys and fields that the fork sets, whatever their holder is called, and constants that it passes."""
        kinds = (FactKind.ASSIGNMENT, FactKind.ENTRY, FactKind.ARGUMENT)
        lines = {fact.line for fact in self._carry.added if fact.kind in kinds and fact.noise is not Noise.LOG}
        nodes = (node for node in self._code.flow.of(self._function).nodes if line(node) in lines) if lines else ()
        return [self._ways({"pattern": each}) for each in dict.fromkeys(filter(None, map(_setting, nodes)))]

    def _references(self) -> Iterator[Node]:
        return filter(is_reference, self._code.flow.of(self._function).nodes)

    def _name(self, node: Node) -> str | None:
        found = self._code.resolver.meaning(node, self._function.unit)
        if isinstance(found, Declaration) and found.owner:
            return found.symbol
        operand = node.child_by_field_name("operand")
        if operand is None:
            return text(node) if isinstance(found, Declaration) else None
        return text(node) if self._code.resolver.imported(operand, self._function.unit) else last_name(node)

    def _symbols(self, condition: Node) -> Iterator[str]:
        unit, expressions = self._function.unit, [condition]
        for expression in expressions:  # It grows by the values of the variables in it.
            for node in filter(is_reference, walk(expression)):
                found = self._code.resolver.meaning(node, unit)
                if isinstance(found, Local) and "err" not in text(node).lower():
                    expressions += [
                        each.value for each in found.reaching(node) if each.value and each.value not in expressions
                    ]
                elif isinstance(found, Declaration) and found.kind is Kind.CONSTANT and self._is_own(found):
                    yield text(node)

    def _next_call(self, branch: Node) -> str | None:
        """The first call of upstream's own code after the branch: what the gate was put in front of."""
        added = {fact.line for fact in self._carry.added}
        for node in self._references():
            if line(node) > end_line(branch) and line(node) not in added and call_of(node):
                found = self._code.resolver.meaning(node, self._function.unit)
                if isinstance(found, Declaration) and found.code and not self._is_own(found):
                    return found.name
        return None

    def _ways(self, item: Item, before: str | None = None) -> Iterator[Item]:
        if self._own_name is None:
            return
        for guarded in ({"before": before}, {}) if before else ({},):
            plain = {**item, "in": self._own_name, **guarded}
            yield from ({**plain, "reachable-from": entry} for entry in self._entries)
            yield plain

    @cached_property
    def _own_name(self) -> str | None:
        return self._code.names.lasting(self._function)

    @cached_property
    def _entries(self) -> list[str]:
        """An entry point of its type or package that surely leads to the function."""
        function, program = self._function, self._code.program
        for name in _ENTRY_POINTS:
            entry = program.member(function.unit.folder, name, "" if name == "main" else function.owner)
            reached = (
                self._code.graph.reach(entry, certain=True, depth=_ENTRY_DEPTH) if entry and entry != function else ()
            )
            if entry and any(each == function for each, _ in reached):
                return [shortest] if (shortest := self._code.names.lasting(entry)) else []
        return []


def _is_incidental(node: Node, found: External | None) -> bool:
    return bool(_INCIDENTAL_NAME.fullmatch(last_name(node)) or (found and _INCIDENTAL_PACKAGE.search(found.package)))


def _constant(node: Node) -> str:
    """As it is written, if it is made of literals and holds no version or sentence. Else any value will do."""
    leaves = [each for each in walk(node) if each.type.endswith("_literal") or each.type in ("true", "false")]
    is_constant = leaves and (node in leaves or not any(each.type in _VARIABLE for each in walk(node)))
    is_lasting = len(text(node)) <= _LONGEST_CONSTANT and not re.search(
        r'\n|\d\.\d|"[^"]*\s[^"]*\s[^"]*"|\$', text(node)
    )
    return text(node) if is_constant and is_lasting else "$_"


def _setting(node: Node) -> str | None:
    if node.type == "keyed_element":
        key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
        is_leaf = value and all(each.type != "literal_value" for each in walk(value))
        return f"{text(key)}: {_constant(value)}" if value and is_leaf else None
    if node.type == "call_expression" and (callee := node.child_by_field_name("function")):
        passed = list(map(_constant, children(node.child_by_field_name("arguments"))))
        name = f"$_.{last_name(callee)}" if callee.type == "selector_expression" else last_name(callee)
        is_value = node.parent is not None and node.parent.type == "literal_element"  # Its key pins it.
        is_telling = (
            name and not is_value and set(passed) - {"$_"} and not _INCIDENTAL_NAME.fullmatch(last_name(callee))
        )
        return (
            f"{name}({', '.join(passed)})"
            if is_telling and text(callee).partition(".")[0] not in ("fmt", "errors", "strings")
            else None
        )
    left = children(node.child_by_field_name("left")) if node.type == "assignment_statement" else []
    if len(left) != 1 or text(node.child_by_field_name("operator")) != "=":
        return None
    if field := left[0].child_by_field_name("field"):
        return f"$_.{text(field)} = {_constant(children(node.child_by_field_name('right'))[0])}"
    index = left[0].child_by_field_name("index")
    is_constant = index and (index.type.endswith("string_literal") or last_name(index)[:1].isupper())
    return f"$_[{text(index)}] = $_" if is_constant else None
