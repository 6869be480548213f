"""Follows a Go function symbolically, once for each way through it, to see which values it can build.

Nothing is executed: this reads syntax trees. A branch on an unknown value is taken both ways, and a loop over an
unknown slice runs both never and once.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tree_sitter import Node

from carrycheck.languages.go import library
from carrycheck.languages.go.effects import Effects
from carrycheck.languages.go.exits import statements
from carrycheck.languages.go.expressions import Closure, Expressions, Frame
from carrycheck.languages.go.names import last_name
from carrycheck.languages.go.program import Declaration, Kind, Unit
from carrycheck.languages.go.resolve import External, Resolver
from carrycheck.languages.go.scopes import CASES, SWITCHES, arguments, bare, operator, parameters, returned, sides
from carrycheck.languages.go.syntax import children, line, text
from carrycheck.languages.go.values import GiveUp, Pointer, Struct, Unknown, Value, copied, spread, target

# Real policy builders have up to 200 paths and 35,000 steps. Past these bounds the answer is "unknown".
_PATHS = 512
_STEPS = 60_000  # About a second.
_STEPS_IN_ALL = 5 * _STEPS  # For all functions of a tree.
# For a helper that gives a name or a number. Past these only its result is unknown.
_SIDE_PATHS = 16
_SIDE_STEPS = 5_000
_CALL_DEPTH = 12  # It also ends recursion.


@dataclass(frozen=True)
class Outcome:
    """One way through a function."""

    result: Value
    made: list[tuple[Struct, Unit, Node]]


@dataclass
class _Jump(Exception):
    kind: str
    label: str = ""
    values: list[Value] = field(default_factory=list)


class Interpreter:
    """`wanted` matches the names of the types that matter: only code that can touch those is followed closely."""

    def __init__(self, resolver: Resolver, wanted: re.Pattern[str], known: Mapping[str, Value]) -> None:
        self.resolver = resolver
        self.known = known
        self.effects = Effects(resolver, wanted)
        self.could_be_coarser = False  # A branch was taken that a coarse run would pass over.
        self._steps = 0
        self._allowed = 0  # The count of steps at which the current function is given up.
        self._side_results: dict[tuple[Node, str], Value] = {}

    def outcomes(self, declaration: Declaration) -> list[Outcome]:
        """Raises `GiveUp`."""
        if declaration.node.has_error:
            raise GiveUp("it has a syntax error")
        self.could_be_coarser = False
        try:
            return self._outcomes(declaration, coarse=False)
        except GiveUp:
            if not self.could_be_coarser:
                raise
            return self._outcomes(declaration, coarse=True)

    def step(self) -> None:
        self._steps += 1
        if self._steps > self._allowed:
            raise GiveUp("it has too many branches, or runs too long")

    def side_result(self, function: Closure, given: list[Value], depth: int) -> Value:
        """What a helper returns, if that is the same on all its paths. Its branches then cost the caller nothing."""
        key = (function.node, repr((function.receiver, given)))
        if key not in self._side_results:
            self._side_results[key] = library.NOT_KNOWN
            allowed, self._allowed = self._allowed, min(self._allowed, self._steps + _SIDE_STEPS)
            try:
                results = [run.invoke(function, given) for run in self._runs(_SIDE_PATHS, depth, coarse=False)]
            except GiveUp:
                results = []
            self._allowed = allowed
            if len(set(map(repr, results))) == 1:
                self._side_results[key] = results[0]
        result = self._side_results[key]
        return result.copy() if isinstance(result, list | dict | Struct) else result

    def _outcomes(self, declaration: Declaration, *, coarse: bool) -> list[Outcome]:
        if self._steps > _STEPS_IN_ALL:
            raise GiveUp("the functions before it have too many branches")
        self._allowed = self._steps + _STEPS
        found = []
        try:
            for run in self._runs(_PATHS, 0, coarse=coarse):
                frame = Frame(declaration.unit)
                if declaration.value:
                    result = run.value(declaration.value, frame)
                else:
                    result = run.invoke(Closure(declaration.node, frame), None)
                found.append(Outcome(run.invoke(result, None) if isinstance(result, Closure) else result, run.made))
        except RecursionError:
            raise GiveUp("it nests too deeply") from None
        return found

    def _runs(self, limit: int, depth: int, *, coarse: bool) -> Iterator[_Run]:
        """Each run repeats the choices of the one before, up to the last that has another way left."""
        choices: list[bool] = []
        for _ in range(limit):
            yield _Run(self, choices, depth, coarse)
            while choices and not choices[-1]:
                choices.pop()
            if not choices:
                return
            choices[-1] = False
        raise GiveUp("it has too many branches")


class _Run(Expressions):
    """`coarse`: a branch that only sets numbers and strings is not taken, and they become unknown."""

    def __init__(self, interpreter: Interpreter, choices: list[bool], depth: int, coarse: bool) -> None:
        super().__init__(interpreter.resolver, interpreter.known, choices)
        self._interpreter = interpreter
        self._effects = interpreter.effects
        self._depth = depth
        self._coarse = coarse
        self._globals: dict[Declaration, Value] = {}

    def step(self) -> None:
        self._interpreter.step()

    def global_value(self, declaration: Declaration) -> Value:
        if declaration not in self._globals:
            self._globals[declaration] = self.unknown(declaration.name)
            if declaration.value and not self._effects.is_reassigned(declaration):
                self._globals[declaration] = self.value(declaration.value, Frame(declaration.unit))
        return self._globals[declaration]

    def invoke(self, function: Closure, given: list[Value] | None) -> Value:
        """With no arguments given, the parameters are unknown."""
        if self._depth >= _CALL_DEPTH or function.node.has_error:
            raise GiveUp(f"the function on line {line(function.node)} of {function.frame.unit.path} cannot be followed")
        frame = function.frame if function.node.type == "func_literal" else Frame(function.frame.unit)
        scopes, part = frame.unit.scopes(function.node), function.node.child_by_field_name
        bound = [(name, function.receiver) for name, _ in parameters(part("receiver")) if given is not None]
        for position, (name, declared) in enumerate(parameters(part("parameters")) if given is not None else ()):
            rest = (given or [])[position:]
            bound.append((name, rest if declared.type.startswith("variadic") else copied(rest[0] if rest else None)))
        results = parameters(part("result"))
        bound += [(name, self.zero(each.child_by_field_name("type"), frame.unit)) for name, each in results if name]
        for name, value in bound:
            if name and (local := scopes.of(name)):
                frame.cells[local] = Pointer(value)
        self._depth += 1
        values: list[Value] = []
        try:
            self._block(part("body"), frame)
        except _Jump as jump:
            values = jump.values or [self.value(name, frame) for name, _ in results if name]
        self._depth -= 1
        return values[0] if len(values) == 1 else tuple(values)

    def call(self, node: Node, frame: Frame) -> Value:
        callee, written = bare(node.named_children[0]), arguments(node)
        meaning, name = self.resolver.meaning(callee, frame.unit), last_name(callee)
        if meaning is None and name in ("new", "make") and written:
            return self._allocated(name, written, frame)
        given: list[Value] = []
        for argument in written:
            is_spread = argument.type == "variadic_argument"
            given += spread(self.value(children(argument)[0], frame)) if is_spread else [self.value(argument, frame)]
        operand = callee.child_by_field_name("operand") if callee.type == "selector_expression" else None
        receiver = self.value(operand, frame) if operand and not self.resolver.imported(operand, frame.unit) else None
        result: Value = library.NOT_KNOWN
        if isinstance(meaning, Declaration) and meaning.kind is Kind.TYPE:
            result = given[0] if given else None
        elif isinstance(meaning, Declaration) and meaning.kind in (Kind.FUNCTION, Kind.METHOD):
            result = self._declared(meaning, receiver, given)
        elif isinstance(meaning, External) and receiver is None:
            result = library.call(meaning.package, meaning.name, given)
        elif meaning is None and callee.type == "identifier":
            result = library.call("", name, given)
        elif isinstance(function := self.value(callee, frame), Closure):
            result = self.invoke(function, given)
        elif receiver is not None:
            result = library.method(receiver, name, given)
        if result is library.NOT_KNOWN and not (isinstance(meaning, Declaration) and meaning.code):
            library.disturb(name, given)
            for callback in given:  # Such as the one that `CreateOrUpdate` runs to fill the object in.
                if isinstance(callback, Closure) and self._effects.is_relevant(callback.node):
                    self.invoke(callback, None)
        if isinstance(result, Unknown):
            return self.known.get(result.text, result)
        return self.unknown(text(node)) if result is library.NOT_KNOWN else result

    def _declared(self, function: Declaration, receiver: Value, given: list[Value]) -> Value:
        closure = Closure(function.node, Frame(function.unit), receiver)
        holds_state = any(isinstance(each, Pointer | list | dict | Closure) for each in (receiver, *given))
        if function.name.startswith("DeepCopy") or not function.code:
            return library.method(receiver, function.name, given)
        if self._effects.builds(function) or (holds_state and self._effects.changes_arguments(function)):
            return self.invoke(closure, given)
        if not self._effects.gives_data(function):
            return library.NOT_KNOWN
        return self._interpreter.side_result(closure, given, self._depth + 1)

    def _allocated(self, name: str, written: list[Node], frame: Frame) -> Value:
        if name == "new":
            meaning = self.resolver.meaning(written[0], frame.unit)
            is_type = isinstance(meaning, Declaration) and meaning.kind is Kind.TYPE
            is_type |= isinstance(meaning, External) and library.constant(meaning) is library.NOT_KNOWN
            is_type |= "type" in written[0].type and not isinstance(meaning, Declaration | External)
            return Pointer(self.zero(written[0], frame.unit) if is_type else self.held(written[0], frame))
        if written[0].type != "slice_type":
            return {}
        length = self.value(written[1], frame) if len(written) > 1 else 0
        if isinstance(length, int) and length <= _PATHS:
            return [self.zero(written[0].child_by_field_name("element"), frame.unit) for _ in range(length)]
        return [Unknown(text(written[-1]), several=True)]

    def _block(self, block: Node | None, frame: Frame) -> None:
        for statement in statements(block):
            self._statement(statement, frame)

    def _statement(self, node: Node | None, frame: Frame, label: str = "") -> None:
        if node is None:
            return
        match node.type:
            case "short_var_declaration" | "assignment_statement" | "var_spec" | "const_spec":
                self._assign(node, frame)
            case "var_declaration" | "const_declaration" | "var_spec_list":
                for spec in children(node):
                    self._statement(spec, frame)
            case "inc_statement" | "dec_statement":
                place, sign = children(node)[0], "+" if node.type == "inc_statement" else "-"
                self.store(place, self.binary(sign, self.value(place, frame), 1), frame)
            case "expression_statement":
                self.value(children(node)[0], frame)
            case "block":
                self._block(node, frame)
            case "labeled_statement":
                self._statement(children(node)[-1], frame, text(node.child_by_field_name("label")))
            case "return_statement":
                values = [self.value(each, frame) for each in returned(node)]
                raise _Jump("return", values=list(values[0]) if values and isinstance(values[0], tuple) else values)
            case "break_statement" | "continue_statement":
                raise _Jump(node.type.partition("_")[0], "".join(map(text, children(node))))
            case "goto_statement" | "fallthrough_statement":
                raise GiveUp(f"it uses `{node.type.partition('_')[0]}` on line {line(node)}")
            case "defer_statement" | "go_statement" if self._effects.is_relevant(node):
                raise GiveUp(f"it changes the value later, from line {line(node)}")
            case kind if kind in ("if_statement", "for_statement", *SWITCHES):
                self._statement(node.child_by_field_name("initializer"), frame)
                if not self._passed_over(node, frame):
                    self._branch(node, frame, label)

    def _assign(self, node: Node, frame: Frame) -> None:
        places, written = sides(node)
        values = [self.held(each, frame) for each in written]
        if not written:
            declared = node.child_by_field_name("type")
            values = [self.zero(declared, frame.unit) if declared else self.unknown(text(each)) for each in places]
        elif len(values) < len(places):
            known = values[0] if isinstance(values[0], tuple) else values
            values = [*known, *(self.unknown(text(each)) for each in places[len(known) :])]
        for place, value in zip(places, values, strict=False):
            if operator(node) not in ("", "="):
                value = self.binary(operator(node)[:-1], self.value(place, frame), value)
            local = frame.unit.scopes(place).of(place)
            if local and local.node == place:  # Each pass of a loop declares a new variable.
                frame.cells[local] = Pointer(value)
            else:
                self.store(place, value, frame)

    def _passed_over(self, node: Node, frame: Frame) -> bool:
        """Skips a branch or loop that cannot change the result, so that it does not double the paths."""
        touched = self._effects.touched(node, frame.unit)
        if touched is None:
            return False
        cells = {local: self.cell(local, frame) for local in (*touched.assigned, *touched.passed)}
        if any(isinstance(cells[local].value, Pointer | Struct | list | dict | Closure) for local in touched.passed):
            return False
        values = [cells[local].value for local in touched.assigned]
        if not all(isinstance(value, Unknown | str | int) for value in values):
            return False
        if not self._coarse and not all(isinstance(value, Unknown) for value in values):
            self._interpreter.could_be_coarser = True
            return False
        for local in touched.assigned:
            cells[local].value = self.unknown(text(local.node))
        return True

    def _branch(self, node: Node, frame: Frame, label: str) -> None:
        part = node.child_by_field_name
        if node.type == "if_statement":
            taken = self.decide(part("condition") or node, frame)
            self._statement(part("consequence" if taken else "alternative"), frame)
            return
        is_loop = node.type == "for_statement"
        for body in self._passes(node, frame) if is_loop else [self._case(node, frame)]:
            try:
                self._block(body, frame)
            except _Jump as jump:
                if jump.kind == "return" or jump.label not in ("", label) or (jump.kind == "continue" and not is_loop):
                    raise
                if jump.kind == "break":
                    return

    def _case(self, switch: Node, frame: Frame) -> Node | None:
        cases = [case for case in children(switch) if case.type in CASES]
        written = switch.child_by_field_name("value")
        tag = self.value(written, frame)
        for case in cases:
            if case.type in ("type_case", "communication_case") and self.choose():
                return case
            for test in children(case.child_by_field_name("value")):
                if (
                    self.settle(self.binary("==", tag, self.value(test, frame)))
                    if written
                    else self.decide(test, frame)
                ):
                    return case
        return next((case for case in cases if case.type == "default_case"), None)

    def _passes(self, loop: Node, frame: Frame) -> Iterator[Node]:
        """Sets the loop's variables and yields its body, once for each pass."""
        *headers, body = children(loop)
        header = headers[0] if headers else None
        if header is not None and header.type == "range_clause":
            places, written = sides(header)
            for pair in self._items(target(self.value(written[0], frame))):
                for place, value in zip(places, pair, strict=False):
                    if local := frame.unit.scopes(place).of(place):
                        frame.cells[local] = Pointer(copied(value))
                yield body
            return
        is_clause = header is not None and header.type == "for_clause"
        condition = header.child_by_field_name("condition") if header and is_clause else header
        self._statement(header.child_by_field_name("initializer") if header and is_clause else None, frame)
        while (goes_on := self.value(condition, frame) if condition else Unknown("for")) and self.settle(goes_on):
            yield body
            if isinstance(goes_on, Unknown):
                return
            self._statement(header.child_by_field_name("update") if header and is_clause else None, frame)

    def _items(self, whole: Value) -> Iterator[tuple[Value, Value]]:
        if isinstance(whole, int):
            whole = [None] * min(whole, _PATHS)
        for key, value in list(whole.items() if isinstance(whole, dict) else enumerate(spread(whole))):
            rest = next((each for each in (key, value) if isinstance(each, Unknown) and each.several), None)
            if rest is None:
                yield key, value
            elif self.settle(Unknown(f"(len({rest.text}) > 0)", rest.origin)):
                yield self.unknown(f"a key of {rest.text}"), self.unknown(f"an element of {rest.text}")
