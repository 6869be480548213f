"""What each name in a declaration stands for, in words that can be compared between two trees."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from carrycheck.languages.go.imports import is_reference
from carrycheck.languages.go.program import Declaration, Kind, Unit, members
from carrycheck.languages.go.resolve import External, Resolver, Type, Unnamed
from carrycheck.languages.go.scopes import FUNCTIONS, Local, arguments, bare, enclosing, parameters, result_types, sides
from carrycheck.languages.go.syntax import children, end_line, line, text, walk

_MISFIT = " with other arguments"
_PLAIN_VALUE = re.compile(r"bool|string|byte|u?int\d*|float\d+")
_QUALIFIER = re.compile(r"\w+\.(?=\w)|\s|//.*|`[^`]*`")
_PREDECLARED = re.compile(
    r"any|append|bool|byte|cap|clear|close|comparable|copy|delete|error|float\d+|u?int\d*|uintptr|len|make|max|min|new"
    r"|panic|print(?:ln)?|recover|rune|string|_"
)


class Mention(NamedTuple):
    line: str  # Without its layout.
    text: str
    meaning: str
    is_missing: bool = False  # It is sure that nothing declares it.
    declared: tuple[tuple[str, int], ...] = ()  # The file and the lines that give it this meaning.

    @property
    def fault(self) -> str:
        if self.is_missing:
            return f"nothing would declare {self.text}"
        return f"{self.text} would not take these arguments" * (_MISFIT in self.meaning)


def mentions(
    declaration: Node, unit: Unit, resolver: Resolver, is_deep: bool, about: str | int = ""
) -> Iterator[Mention]:
    """With `is_deep`, a function also means the methods of the interfaces that it takes. `about` is a name or line."""
    lines = text(declaration).split("\n")
    for node in _holding(declaration, about) if about else walk(declaration):
        kind, parent = node.type, node.parent
        said = "".join(lines[line(node) - line(declaration)].partition(" //")[0].split())
        if kind == "return_statement" and (function := enclosing(node, *FUNCTIONS)):
            yield Mention(
                said, "return", _signature(function).partition(")")[2], declared=((unit.path, line(function)),)
            )
        elif kind == "keyed_element" and (key := children(children(node)[0])) and key[0].type == "identifier":
            shape = _literal_type(parent, unit, resolver)
            if owner := _struct(shape):
                found = resolver.own_member(owner, text(key[0]))
                yield Mention(said, f"{owner.name}.{text(key[0])}", describe(found), not found, lines_of(found))
            elif isinstance(shape, Unnamed) and shape.node.type == "struct_type":
                yield _of_unnamed_struct(said, text(key[0]), shape)
        elif kind == "expression_case" and parent:
            yield Mention(said, "the switch", "with a value" * bool(parent.child_by_field_name("value")))
        elif kind == "composite_literal" and (body := node.child_by_field_name("body")):
            for owner, is_complete in _by_position(body, unit, resolver):
                yield Mention(
                    said, f"{owner.name}{{...}}", "" if is_complete else "with other fields", False, lines_of(owner)
                )
        elif kind == "func_literal" and (taker := _taker(node, unit, resolver)):
            yield Mention(said, "the type of a function literal", describe(taker))
        elif kind in ("selector_expression", "qualified_type") or (
            kind in ("identifier", "type_identifier") and _is_reference(node, unit, resolver)
        ):
            meaning = resolver.meaning(node, unit)
            if isinstance(meaning, Local):
                yield Mention(
                    said,
                    text(node),
                    _of_local(meaning, node, unit, resolver),
                    False,
                    ((unit.path, line(meaning.node)),),
                )
                continue
            words = describe(meaning) + _MISFIT * _is_misfit(node, meaning, unit, resolver)
            if is_deep and isinstance(meaning, Declaration):
                taken = (each for _, each in parameters(meaning.node.child_by_field_name("parameters")))
                kinds = [
                    meaning.node.child_by_field_name("type"),
                    *(each.child_by_field_name("type") for each in taken),
                ]
                words += "".join(_methods(resolver.underlying(resolver.named(each, meaning.unit))) for each in kinds)
            name, is_missing = "".join(text(node).split()), not meaning and _must_be_known(node, unit, resolver)
            is_function = isinstance(meaning, Declaration) and meaning.kind in (Kind.FUNCTION, Kind.METHOD)
            taker = _taker(node, unit, resolver) if is_function else None
            yield Mention(said, name, words + describe(taker), is_missing, lines_of(meaning))


def _of_unnamed_struct(said: str, key: str, shape: Unnamed) -> Mention:
    fields = (each for each in members(shape.node) if key in _names_of(each))
    found = next(fields, None)
    declared = ((shape.unit.path, line(found)),) if found else ()
    return Mention(said, f"the field {key}", _plain(found and found.child_by_field_name("type")), not found, declared)


def _names_of(field: Node) -> list[str]:
    """An embedded one goes by its type."""
    return [text(each) for each in field.children_by_field_name("name")] or [text(field).rpartition(".")[2].lstrip("*")]


def _taker(value: Node, unit: Unit, resolver: Resolver) -> Unnamed | None:
    """The type of the field, variable, parameter or result that a function is given to."""
    holder = enclosing(value, "keyed_element", "argument_list", "assignment_statement", "return_statement")
    given = children(value.parent)
    if not (holder and value.parent and holder in (value.parent, value.parent.parent) and value in given):
        return None
    if value.parent.type not in ("literal_element", "argument_list", "expression_list"):
        return None
    at, kind = given.index(value), None
    if holder.type == "keyed_element" and (owner := _struct(_literal_type(holder.parent, unit, resolver))):
        field = resolver.own_member(owner, text(children(holder)[0]))
        kind = field and resolver.named(field.node.child_by_field_name("type"), field.unit)
    elif holder.type == "argument_list" and holder.prev_sibling:
        if isinstance(callee := resolver.meaning(holder.prev_sibling, unit), Declaration):
            taken = [each for _, each in parameters(callee.node.child_by_field_name("parameters"))][at : at + 1]
            kind = resolver.named(taken[0].child_by_field_name("type"), callee.unit) if taken else None
    elif holder.type == "assignment_statement":
        kind = next((resolver.type_of(each, unit) for each in sides(holder)[0][at : at + 1]), None)
    elif holder.type == "return_statement" and (function := enclosing(holder, *FUNCTIONS)):
        kind = next((resolver.named(each, unit) for each in result_types(function)[at : at + 1]), None)
    found = resolver.underlying(kind)
    return found if isinstance(found, Unnamed) and found.node.type == "function_type" else None


def _struct(kind: Type) -> Declaration | None:
    is_struct = isinstance(kind, Declaration) and text(kind.node.child_by_field_name("type")).startswith("struct")
    return kind if is_struct and isinstance(kind, Declaration) else None


def _by_position(literal: Node, unit: Unit, resolver: Resolver) -> Iterator[tuple[Declaration, bool]]:
    """The structs that it gives without keys, and whether every field gets a value."""
    values = children(literal)
    if values and values[0].type != "keyed_element" and (owner := _struct(_literal_type(literal, unit, resolver))):
        yield owner, len(values) == sum(each.kind is Kind.FIELD for each in owner.unit.types(owner.node))
    for value in (bare(children(each)[-1]) for each in values if children(each)):
        yield from _by_position(value, unit, resolver) if value.type == "literal_value" else ()


def _is_misfit(callee: Node, meaning: object, unit: Unit, resolver: Resolver) -> bool:
    """The arguments may stand on other lines than the name, and get their types from yet others."""
    call = callee.parent
    if not (call and call.child_by_field_name("function") == callee and isinstance(meaning, Declaration)):
        return False
    listed = meaning.node.child_by_field_name("parameters")
    taken = [each for _, each in parameters(listed)]
    is_open = not listed or any(each.type.startswith("variadic") for each in taken)
    is_spread = len(taken) > 1 and [each.type for each in arguments(call)] == ["call_expression"]
    if not (is_open or is_spread) and len(taken) != len(arguments(call)):
        return True
    pairs = zip((each.child_by_field_name("type") for each in taken), arguments(call), strict=False)
    return any(_cannot_be(given, unit, kind, meaning.unit, resolver) for kind, given in pairs)


def _cannot_be(value: Node, unit: Unit, kind: Node | None, home: Unit, resolver: Resolver) -> bool:
    """`nil` for a plain value, or a struct for another struct, a map or a slice."""
    if value.type == "nil":
        return bool(_PLAIN_VALUE.fullmatch(text(kind)))
    wanted = resolver.named(kind, home)
    is_exact = _struct(wanted) or (isinstance(wanted, Unnamed) and wanted.node.type in ("map_type", "slice_type"))
    return bool(is_exact) and _struct(resolver.type_of(value, unit)) not in (None, wanted)


def _holding(node: Node, about: str | int) -> list[Node]:
    found = [node]
    for each in found:
        inner = each.named_children
        if isinstance(about, int):
            found += (child for child in inner if line(child) <= about <= end_line(child))
        else:
            found += (child for child in inner if about.encode() in (child.text or b""))
    return found


def describe(meaning: Declaration | External | Unnamed | None) -> str:
    """Without packages, so that it stays the same when a declaration moves."""
    if isinstance(meaning, External):
        return re.sub(r"/v\d+\b", "", meaning.package) + f" {meaning.owner} {meaning.name}"
    if isinstance(meaning, Unnamed) and meaning.node.type == "function_type":
        return _signature(meaning.node)
    if not isinstance(meaning, Declaration):
        return _plain(meaning.node) if meaning else ""
    if meaning.kind in (Kind.FUNCTION, Kind.METHOD, Kind.INTERFACE_METHOD):
        return _signature(meaning.node)
    shape = meaning.node.child_by_field_name("type")
    if shape and shape.type in ("struct_type", "interface_type") and meaning.kind is Kind.TYPE:
        return shape.type + _plain(meaning.node.child_by_field_name("type_parameters"))
    return _plain(shape) or f"{meaning.kind} {meaning.value.type if meaning.value else ''}"


def _plain(node: Node | None) -> str:
    return _QUALIFIER.sub("", text(node)).replace("interface{}", "any")


def _signature(function: Node) -> str:
    taken = (each for _, each in parameters(function.child_by_field_name("parameters")))
    takes = ("..." * each.type.startswith("variadic") + _plain(each.child_by_field_name("type")) for each in taken)
    return f"({','.join(each.replace(')', ']') for each in takes)}){','.join(map(_plain, result_types(function)))}"


def _methods(kind: Type) -> str:
    return (
        "".join(map(_plain, members(kind.node)))
        if isinstance(kind, Unnamed) and kind.node.type == "interface_type"
        else ""
    )


def _of_local(local: Local, use: Node, unit: Unit, resolver: Resolver) -> str:
    """Its type as far as syntax tells, and else where its value comes from."""
    first = local.assignments[0] if local.assignments else None
    if local.type or not (first and (value := first.value)):
        return "error" if text(use) == "err" else _plain(local.type)
    if text(use) in ("err", "ok"):
        return "error" if text(use) == "err" else "bool"
    if value.type == "call_expression" and (callee := value.child_by_field_name("function")):
        found = resolver.meaning(callee, unit)
        if isinstance(found, Declaration) and (first.index or 0) < len(results := result_types(found.node)):
            return f"{_plain(results[first.index or 0])}{first.how.name * (first.how.name == 'RANGE')}"
        if not _PREDECLARED.fullmatch(text(callee)):
            return f"{text(callee.child_by_field_name('field') or callee)} {first.index or 0}"
    found = resolver.meaning(value, unit) if value.type == "selector_expression" else None
    if isinstance(found, Declaration) and first.how.name != "RANGE":
        return describe(found)
    kind = resolver.type_of(use, unit)
    name = kind.name if isinstance(kind, Declaration) else describe(kind).strip()
    return "*" * text(value).startswith(("&", "new(")) + name if name else f"{value.type} {first.index or 0}"


def _literal_type(literal: Node | None, unit: Unit, resolver: Resolver) -> Type:
    """Also of an element that leaves its type out."""
    holder = literal and literal.parent
    if holder is None or holder.type == "composite_literal":
        return holder and resolver.named(holder.child_by_field_name("type"), unit)
    outer = resolver.underlying(_literal_type(enclosing(holder, "literal_value"), unit, resolver))
    element = isinstance(outer, Unnamed) and (
        outer.node.child_by_field_name("element") or outer.node.child_by_field_name("value")
    )
    return resolver.named(element, outer.unit) if element and isinstance(outer, Unnamed) else None


def _is_reference(name: Node, unit: Unit, resolver: Resolver) -> bool:
    if not is_reference(name):
        return False
    local = unit.scopes(name).of(name)
    return local.node != name if local else not (_PREDECLARED.fullmatch(text(name)) or resolver.imported(name, unit))


def _must_be_known(node: Node, unit: Unit, resolver: Resolver) -> bool:
    if not node.child_count:
        return not (text(node)[0].isupper() and any(name == "." for name, _, _ in unit.file.import_specs))
    operand = node.children[0]
    return (
        operand.type == "package_identifier"
        or bool(resolver.imported(operand, unit))
        or isinstance(resolver.type_of(operand, unit), Declaration)
    )


def lines_of(meaning: object) -> tuple[tuple[str, int], ...]:
    if not isinstance(meaning, Declaration):
        return ()
    last = (
        line(meaning.code) if meaning.code and meaning.kind in (Kind.FUNCTION, Kind.METHOD) else end_line(meaning.node)
    )
    return tuple((meaning.unit.path, number) for number in range(meaning.line, last + 1))
