"""Whether a value fits the parameter, field, variable or result that it is handed to, as far as syntax tells."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from carrycheck.languages.go.program import Declaration, Kind, Unit, members
from carrycheck.languages.go.resolve import Resolver, Type, Unnamed
from carrycheck.languages.go.scopes import (
    FUNCTIONS,
    How,
    Local,
    arguments,
    enclosing,
    parameters,
    result_types,
    returned,
    sides,
)
from carrycheck.languages.go.syntax import children, text

HOLDERS = ("call_expression", "keyed_element", "assignment_statement", "return_statement")

_NUMBER, _REFERENCE = r"byte|u?int\d*|float\d+", r"(?:\*|\[\]|map\[|func\()(?s:.*)"
_WRITTEN_OUT = re.compile(f"bool|string|{_NUMBER}|{_REFERENCE}")
_TAKERS = {
    kind: re.compile(types)
    for kind, types in (
        ("nil", _REFERENCE),
        ("int_literal", _NUMBER),
        ("interpreted_string_literal", "string"),
        *((each, "bool") for each in ("true", "false")),
    )
}
_ELEMENT = re.compile(r"^(?:map)?\[[^][]*\](.+)")
_QUALIFIER = re.compile(r"\w+\.(?=\w)|\s|//.*|`[^`]*`")


def refusals(holder: Node, unit: Unit, resolver: Resolver) -> Iterator[str]:
    """Each names the value and its taker."""
    first = children(holder)[0] if holder.type != "return_statement" else None
    taker, values, kinds = _short(first) or "the result", arguments(holder), list[tuple[Node | None, Unit]]()
    if holder.type == "call_expression" and first:
        callee = resolver.meaning(first, unit)
        if isinstance(callee, Declaration) and (listed := callee.node.child_by_field_name("parameters")):
            taken = [each for _, each in parameters(listed)]
            fixed = [each for each in taken if not each.type.startswith("variadic")]
            is_spread = len(taken) > 1 and [each.type for each in values] == ["call_expression"]
            if not is_spread and (len(values) < len(fixed) or len(values) > len(fixed) == len(taken)):
                yield f"{taker} would not take these arguments"
            kinds = [(each.child_by_field_name("type"), callee.unit) for each in fixed] * (not is_spread)
    elif holder.type == "keyed_element" and (owner := struct(literal_type(holder.parent, unit, resolver))):
        values, field = children(children(holder)[-1]), resolver.own_member(owner, taker)
        kinds = [(field.node.child_by_field_name("type"), field.unit)] if field else []
    elif holder.type == "assignment_statement":
        targets, values = sides(holder)
        found = resolver.meaning(targets[0], unit) if len(targets) == 1 else None
        kinds = [(found.node.child_by_field_name("type"), found.unit)] if isinstance(found, Declaration) else []
    elif function := holder.type == "return_statement" and enclosing(holder, *FUNCTIONS):
        values, results = returned(holder), result_types(function)
        kinds = [(each, unit) for each in results if len(results) == len(values)]
    for value, (kind, home) in zip(values, kinds, strict=False):
        given, wanted = _spelt(value, unit, resolver), plain(kind)
        is_pointer_amiss = given != wanted and given.replace("*", "") == wanted.replace("*", "")
        if (
            is_pointer_amiss
            or _is_other_literal(value, kind)
            or _differs(value, unit, resolver.named(kind, home), resolver)
        ):
            yield f"{taker} would not take {_short(value)}"


def _spelt(value: Node | None, unit: Unit, resolver: Resolver) -> str:
    """Its type with the pointers, where a declaration spells that out."""
    if value is None:
        return ""
    operand = value.child_by_field_name("operand")
    if value.type == "composite_literal":
        return plain(value.child_by_field_name("type"))
    if text(value.child_by_field_name("operator")) == "&" and operand:
        return (inner := _spelt(operand, unit, resolver)) and f"*{inner}"
    if value.type == "index_expression":
        return "".join(_ELEMENT.findall(_spelt(operand, unit, resolver)))
    callee = value.child_by_field_name("function")
    found = resolver.meaning(callee or value, unit)
    if isinstance(found, Declaration) and callee:
        return plain(results[0]) if len(results := result_types(found.node)) == 1 else ""
    if isinstance(found, Declaration):
        return plain(found.node.child_by_field_name("type")) * (found.kind is not Kind.TYPE)
    if callee or not isinstance(found, Local):
        return ""
    if found.type or not (first := next(iter(found.assignments), None)):
        return plain(found.type)
    given = _spelt(first.value, unit, resolver) if first.value and first.value.end_byte <= value.start_byte else ""
    if first.how is How.RANGE:
        return "".join(_ELEMENT.findall(given)) * bool(first.index)
    return given * (not first.index)


def _is_other_literal(value: Node, kind: Node | None) -> bool:
    """A type with a name of its own may stand for any."""
    if not kind or value.type not in _TAKERS:
        return False
    return not _TAKERS[value.type].fullmatch(text(kind)) and bool(_WRITTEN_OUT.fullmatch(text(kind)))


def _differs(value: Node, unit: Unit, wanted: Type, resolver: Resolver) -> bool:
    if not isinstance(shape := resolver.underlying(wanted), Unnamed):
        return False
    given = resolver.type_of(value, unit)
    if shape.node.type == "function_type":
        is_function = isinstance(given, Unnamed) and given.node.type in FUNCTIONS
        return is_function and isinstance(given, Unnamed) and signature(given.node) != signature(shape.node)
    if not (isinstance(given, Declaration) and given.kind is Kind.TYPE) or given == wanted:
        return False
    if shape.node.type == "interface_type":
        methods = (each for each in members(shape.node) if each.type == "method_elem")
        pairs = ((each, resolver.member(given, text(each.child_by_field_name("name")))) for each in methods)
        return any(not has or (isinstance(has, Declaration) and _is_other(has, asked)) for asked, has in pairs)
    is_named = text(given.node.child_by_field_name("type")).startswith(("struct", "interface"))
    return is_named and (bool(struct(wanted)) or shape.node.type in ("map_type", "slice_type"))


def _is_other(method: Declaration, asked: Node) -> bool:
    return signature(method.node) != signature(asked)


def _short(node: Node | None) -> str:
    return text(node).partition("\n")[0].removesuffix("{").strip()[:80]


def struct(kind: Type) -> Declaration | None:
    is_struct = isinstance(kind, Declaration) and text(kind.node.child_by_field_name("type")).startswith("struct")
    return kind if is_struct and isinstance(kind, Declaration) else None


def plain(node: Node | None) -> str:
    """A type without packages, so that it stays the same when a declaration moves."""
    return _QUALIFIER.sub("", text(node)).replace("interface{}", "any")


def signature(function: Node) -> str:
    taken = (each for _, each in parameters(function.child_by_field_name("parameters")))
    takes = ("..." * each.type.startswith("variadic") + plain(each.child_by_field_name("type")) for each in taken)
    return f"({','.join(each.replace(')', ']') for each in takes)}){','.join(map(plain, result_types(function)))}"


def literal_type(literal: Node | None, unit: Unit, resolver: Resolver) -> Type:
    """Also of an element that leaves its type out."""
    holder = literal and literal.parent
    if holder is None or holder.type == "composite_literal":
        return holder and resolver.named(holder.child_by_field_name("type"), unit)
    outer = resolver.underlying(literal_type(enclosing(holder, "literal_value"), unit, resolver))
    element = isinstance(outer, Unnamed) and (
        outer.node.child_by_field_name("element") or outer.node.child_by_field_name("value")
    )
    return resolver.named(element, outer.unit) if element and isinstance(outer, Unnamed) else None
