"""Evaluates Go expressions on one path of a symbolic run. `interpreter` adds statements and calls."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count

from tree_sitter import Node

from carrycheck.languages.go import library
from carrycheck.languages.go.constants import combined, literal
from carrycheck.languages.go.program import Declaration, Kind, Unit, members
from carrycheck.languages.go.resolve import External, Resolver, Type, Unnamed
from carrycheck.languages.go.scopes import Local, bare, operator
from carrycheck.languages.go.syntax import children, text
from carrycheck.languages.go.values import GiveUp, Pointer, Struct, Unknown, Value, copied, field_of, is_whole, target

# These keep code that doubles a value from filling the memory.
_LONGEST_SLICE = 10_000
_LONGEST_NAME = 80
_LONGEST_FORMULA = 400
_MOST_ORIGINS = 8
_origins = count()


@dataclass
class Frame:
    unit: Unit
    cells: dict[Local, Pointer] = field(default_factory=dict)


@dataclass(frozen=True)
class Closure:
    """A function as a value."""

    node: Node
    frame: Frame
    receiver: Value = None


class Expressions(ABC):
    """`choices` says which way each open question goes; past its end they go the first way, and are added to it."""

    def __init__(self, resolver: Resolver, known: Mapping[str, Value], choices: list[bool]) -> None:
        self.resolver = resolver
        self.known = known
        self.choices = choices
        self.made: list[tuple[Struct, Unit, Node]] = []  # Every struct of a named type, with its place.
        self._asked = 0
        self._answers: dict[object, bool] = {}

    @abstractmethod
    def step(self) -> None:
        """Raises `GiveUp` once the budget is spent."""

    @abstractmethod
    def call(self, node: Node, frame: Frame) -> Value: ...

    @abstractmethod
    def global_value(self, declaration: Declaration) -> Value: ...

    def choose(self, question: object = None) -> bool:
        """The same question gets the same answer all along a path."""
        if question is None or question not in self._answers:
            if self._asked == len(self.choices):
                self.choices.append(True)
            self._answers[question] = self.choices[self._asked]
            self._asked += 1
        return self._answers[question]

    def unknown(self, written: str) -> Value:
        written = " ".join(written.split())
        return self.known.get(written, Unknown(written[:_LONGEST_NAME], (next(_origins),)))

    def decide(self, node: Node, frame: Frame) -> bool:
        node = bare(node)
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if operator(node) in ("&&", "||") and left and right:
            first = self.decide(left, frame)
            return first if first is (operator(node) == "||") else self.decide(right, frame)
        if operator(node) == "!":
            return not self.decide(children(node)[0], frame)
        return self.settle(self.value(node, frame))

    def settle(self, value: Value) -> bool:
        if not isinstance(value, Unknown):
            return bool(value)
        positive = value.text.lstrip("!")
        return self.choose((positive, value.origin)) ^ bool((len(value.text) - len(positive)) % 2)

    def value(self, node: Node | None, frame: Frame, kind: Type = None) -> Value:
        """`kind` is the type of a literal that leaves its own out."""
        self.step()
        if node is None or (node := bare(node)).type == "nil":
            return None
        part = node.child_by_field_name
        match node.type:
            case "identifier" | "selector_expression":
                return self._name(node, frame)
            case "composite_literal":
                return self._literal(children(node)[-1], self.resolver.named(part("type"), frame.unit), frame)
            case "literal_value":
                return self._literal(node, kind, frame)
            case "unary_expression":
                return self._unary(node, frame)
            case "binary_expression":
                return self.binary(operator(node), self.value(part("left"), frame), self.value(part("right"), frame))
            case "index_expression" | "slice_expression":
                return self._indexed(node, frame)
            case "call_expression":
                result = self.call(node, frame)
                if isinstance(result, list) and len(result) > _LONGEST_SLICE:
                    raise GiveUp("it builds too long a slice")
                return result
            case "func_literal":
                return Closure(node, frame)
            case "type_conversion_expression" | "type_assertion_expression":
                is_generic_call = text(part("type")).partition("[")[0].lower().endswith(("ptr.to", "ptr"))
                operand = self.value(part("operand"), frame)
                return Pointer(operand) if is_generic_call else operand
        return constant if (constant := literal(node)) is not None else self.unknown(text(node))

    def zero(self, written: Node | None, unit: Unit) -> Value:
        if written is None or written.type == "pointer_type":
            return None
        name, kind = text(written), self.resolver.named(written, unit)
        shape = self.resolver.underlying(kind)
        if isinstance(shape, External) and shape.name not in library.STRING_TYPES:
            return self._new_struct(kind, unit, written)
        if isinstance(shape, Unnamed) and shape.node.type == "struct_type":
            return self._new_struct(kind, unit, written)
        return 0 if name.startswith(("int", "uint")) else {"string": "", "bool": False}.get(name)

    def binary(self, sign: str, left: Value, right: Value) -> Value:
        if sign in ("&&", "||") and isinstance(left, bool | None):
            return bool(left) if bool(left) is (sign == "||") else right
        if sign in ("&&", "||") and isinstance(right, bool | None):
            return bool(right) if bool(right) is (sign == "||") else left
        unknown = [each for each in (left, right) if isinstance(each, Unknown)]
        if not unknown and (left is None or right is None):  # nil, or a field that was never set.
            other = right if left is None else left
            if sign in ("==", "!="):
                return (other is None or (isinstance(other, str | int) and not other)) is (sign == "==")
            left, right = (
                type(other)() if each is None and isinstance(other, str | int) else each for each in (left, right)
            )
        if (result := combined(sign, left, right)) is not None:
            return result
        if not unknown:
            return self.unknown(f"the result of {sign}")
        first, second = (
            each.text if isinstance(each, Unknown) else repr(each)[:_LONGEST_NAME] for each in (left, right)
        )
        written = f"!({first} == {second})" if sign == "!=" else f"({first} {sign} {second})"
        return Unknown(
            written[:_LONGEST_FORMULA], tuple(origin for each in unknown for origin in each.origin)[:_MOST_ORIGINS]
        )

    def cell(self, local: Local, frame: Frame) -> Pointer:
        if local not in frame.cells:
            frame.cells[local] = Pointer(self.unknown(text(local.node)))
        return frame.cells[local]

    def store(self, place: Node, value: Value, frame: Frame) -> None:
        place = bare(place)
        if local := frame.unit.scopes(place).of(place):
            _overwrite(frame.cells.setdefault(local, Pointer(None)), value)
            return
        operand = place.child_by_field_name("operand")
        if operand is None or self.resolver.imported(operand, frame.unit):
            return
        holder = self.value(operand, frame)
        if holder is None and place.type == "selector_expression":
            self.store(operand, holder := Struct(), frame)
        elif isinstance(holder, Unknown) and place.type == "selector_expression" and operand.type != "identifier":
            self.store(operand, holder := Struct(is_fetched=True), frame)
        whole = target(holder)
        if place.type == "selector_expression" and isinstance(whole, Struct):
            whole.fields[text(place.child_by_field_name("field"))] = value
        elif place.type == "unary_expression" and isinstance(holder, Pointer):
            _overwrite(holder, value)
        elif place.type == "index_expression":
            key = self.value(place.child_by_field_name("index"), frame)
            if (isinstance(whole, dict) and isinstance(key, str | int | Unknown)) or (
                isinstance(key, int) and is_whole(whole) and 0 <= key < len(whole)
            ):
                whole[key] = value
            elif isinstance(whole, list):
                whole[:] = [Unknown(text(operand), several=True)]

    def _name(self, node: Node, frame: Frame) -> Value:
        operand = node.child_by_field_name("operand")
        if operand is not None and not self.resolver.imported(operand, frame.unit):
            whole = self.value(operand, frame)
            found = field_of(whole, text(node.child_by_field_name("field")))
            if found is None and isinstance(method := self.resolver.meaning(node, frame.unit), Declaration):
                return Closure(method.node, Frame(method.unit), whole) if method.kind is Kind.METHOD else None
            return self.known.get(found.text, found) if isinstance(found, Unknown) else found
        meaning = self.resolver.meaning(node, frame.unit)
        if isinstance(meaning, Local):
            return self.cell(meaning, frame).value
        if isinstance(meaning, Declaration):
            is_function = meaning.kind is Kind.FUNCTION
            return Closure(meaning.node, Frame(meaning.unit)) if is_function else self.global_value(meaning)
        if meaning is not None and (constant := library.constant(meaning)) is not library.NOT_KNOWN:
            return constant
        return self.known.get(text(node), Unknown(text(node)))

    def _unary(self, node: Node, frame: Frame) -> Value:
        sign, operand = operator(node), bare(children(node)[0])
        if sign == "&" and (local := frame.unit.scopes(operand).of(operand)):
            return self.cell(local, frame)
        value = self.value(operand, frame)
        if sign in ("&", "*"):
            return Pointer(value) if sign == "&" else target(value)
        if sign == "!":
            return Unknown(f"!{value.text}", value.origin) if isinstance(value, Unknown) else not value
        return -value if sign == "-" and isinstance(value, int) else self.unknown(text(node))

    def _indexed(self, node: Node, frame: Frame) -> Value:
        whole = target(self.value(node.child_by_field_name("operand"), frame))
        if node.type == "slice_expression":
            ends = [self.value(node.child_by_field_name(end), frame) for end in ("start", "end")]
            if isinstance(whole, list) and is_whole(whole) and all(isinstance(end, int | None) for end in ends):
                return whole[ends[0] : ends[1]]
        elif is_whole(whole) and isinstance(key := self.value(node.child_by_field_name("index"), frame), str | int):
            if isinstance(whole, dict) and key in whole:
                return whole[key]
            if isinstance(whole, list) and isinstance(key, int) and 0 <= key < len(whole):
                return whole[key]
        return self.unknown(text(node))

    def _literal(self, body: Node, kind: Type, frame: Frame) -> Value:
        shape = self.resolver.underlying(kind)
        written = shape.node if isinstance(shape, Unnamed) else None
        pairs = [children(each) for each in children(body) if each.type == "keyed_element"]
        element = written and (written.child_by_field_name("element") or written.child_by_field_name("value"))
        inner = self.resolver.named(element, shape.unit) if element and isinstance(shape, Unnamed) else None
        is_set = isinstance(shape, External) and shape.name == "Set"
        if (
            (written and written.type == "map_type")
            or is_set
            or any(bare(key).type != "identifier" for key, *_ in pairs)
        ):
            items = [(self.value(pair[0], frame), self.held(pair[-1], frame, inner)) for pair in pairs]
            return {key if isinstance(key, str | int | Unknown) else Unknown("a key"): each for key, each in items}
        if element:
            return [self.held(each, frame, inner) for each in children(body)]
        if len(pairs) < len(children(body)):
            return self._by_position(body, written, frame)
        made = self._new_struct(kind, frame.unit, body)
        made.fields = {text(pair[0]): self.held(pair[-1], frame) for pair in pairs}
        if made.type == "IntOrString":
            return made.fields.get("StrVal") or made.fields.get("IntVal")
        return made

    def _by_position(self, body: Node, shape: Node | None, frame: Frame) -> Value:
        names = [text(name) for member in members(shape) for name in member.children_by_field_name("name")]
        if len(names) != len(children(body)):
            return self.unknown(text(body))
        return Struct("", {name: self.held(each, frame) for name, each in zip(names, children(body), strict=True)})

    def held(self, node: Node, frame: Frame, kind: Type = None) -> Value:
        """The value as a variable or field then holds it: a struct that was somewhere else before is copied."""
        value = self.value(node, frame, kind)
        return value if bare(node).type in ("composite_literal", "literal_value", "call_expression") else copied(value)

    def _new_struct(self, kind: Type, unit: Unit, node: Node) -> Struct:
        made = Struct(kind.name if isinstance(kind, Declaration | External) else "")
        if isinstance(kind, External) and "networking/v1" not in kind.package and made.type == "NetworkPolicy":
            made.type = f"{kind.package}.{made.type}"  # A namesake, such as Calico's.
        self.made.append((made, unit, node))
        return made


def _overwrite(cell: Pointer, value: Value) -> None:
    """A struct changes in place, so that pointers to it see the new value."""
    if isinstance(cell.value, Struct) and isinstance(value, Struct) and cell.value is not value:
        cell.value.fields, cell.value.is_fetched, value.fields = value.fields, value.is_fetched, {}
    else:
        cell.value = value
