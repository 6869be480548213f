"""What each name in a declaration stands for, in words that can be compared between two trees."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from carrycheck.languages.go.constants import Constant, Constants
from carrycheck.languages.go.handing import HOLDERS, literal_type, plain, refusals, signature, struct
from carrycheck.languages.go.imports import is_reference
from carrycheck.languages.go.program import Declaration, Kind, Unit, members
from carrycheck.languages.go.resolve import External, Resolver, Type, Unnamed
from carrycheck.languages.go.scopes import FUNCTIONS, Local, bare, enclosing, parameters, result_types
from carrycheck.languages.go.syntax import children, end_line, line, text, walk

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
    is_refusal: bool = False  # Its text says that a value does not fit.

    @property
    def fault(self) -> str:
        return f"nothing would declare {self.text}" if self.is_missing else self.text * self.is_refusal


def mentions(
    declaration: Node, unit: Unit, resolver: Resolver, is_deep: bool, about: str | int = ""
) -> Iterator[Mention]:
    """With `is_deep`, a function also means the methods of the interfaces that it takes. `about` is a name or line."""
    lines = text(declaration).split("\n")
    for node in _holding(declaration, about) if about else walk(declaration):
        kind, parent = node.type, node.parent
        said = "".join(lines[line(node) - line(declaration)].partition(" //")[0].split())
        if kind in HOLDERS:
            yield from (Mention(said, each, "", is_refusal=True) for each in refusals(node, unit, resolver))
        elif kind in ("literal_value", "expression_switch_statement"):
            yield from (Mention(said, each, "", is_refusal=True) for each in _same_keys(node, unit, resolver))
        if kind == "return_statement" and (function := enclosing(node, *FUNCTIONS)):
            yield Mention(
                said, "return", signature(function).partition(")")[2], declared=((unit.path, line(function)),)
            )
        elif kind == "keyed_element" and (key := keys_of(node)) and key[0].type == "identifier":
            shape = literal_type(parent, unit, resolver)
            if owner := struct(shape):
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
            words = describe(meaning)
            if is_deep and isinstance(meaning, Declaration):
                taken = (each for _, each in parameters(meaning.node.child_by_field_name("parameters")))
                kinds = [
                    meaning.node.child_by_field_name("type"),
                    *(each.child_by_field_name("type") for each in taken),
                ]
                words += "".join(_methods(resolver.underlying(resolver.named(each, meaning.unit))) for each in kinds)
            name, is_missing = "".join(text(node).split()), not meaning and _must_be_known(node, unit, resolver)
            yield Mention(said, name, words, is_missing, lines_of(meaning))


def _same_keys(holder: Node, unit: Unit, resolver: Resolver) -> Iterator[str]:
    """Each side may have given one number a name of its own."""
    found = [bare(key) for each in children(holder) for key in keys_of(each)]
    if found[1:] and not (holder.type == "literal_value" and struct(literal_type(holder, unit, resolver))):
        constants, first = Constants(resolver), dict[Constant, Node]()
        for key in found:
            value = constants.value(key, unit)
            if value is not None and not isinstance(value, bool) and first.setdefault(value, key) != key:
                yield f"{text(first[value])} and {text(key)} would be the same key"


def keys_of(member: Node) -> list[Node]:
    """What must be unique among its neighbours."""
    if member.type == "keyed_element":
        return children(children(member)[0])[:1]
    if member.type == "expression_case":
        return children(member.child_by_field_name("value"))
    return [each for each in member.children_by_field_name("name") if each.is_named]


def _of_unnamed_struct(said: str, key: str, shape: Unnamed) -> Mention:
    fields = (each for each in members(shape.node) if key in _names_of(each))
    found = next(fields, None)
    declared = ((shape.unit.path, line(found)),) if found else ()
    return Mention(said, f"the field {key}", plain(found and found.child_by_field_name("type")), not found, declared)


def _names_of(field: Node) -> list[str]:
    """An embedded one goes by its type."""
    return [text(each) for each in field.children_by_field_name("name")] or [text(field).rpartition(".")[2].lstrip("*")]


def _by_position(literal: Node, unit: Unit, resolver: Resolver) -> Iterator[tuple[Declaration, bool]]:
    """The structs that it gives without keys, and whether every field gets a value."""
    values = children(literal)
    if values and values[0].type != "keyed_element" and (owner := struct(literal_type(literal, unit, resolver))):
        yield owner, len(values) == sum(each.kind is Kind.FIELD for each in owner.unit.types(owner.node))
    for value in (bare(children(each)[-1]) for each in values if children(each)):
        yield from _by_position(value, unit, resolver) if value.type == "literal_value" else ()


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
    if not isinstance(meaning, Declaration):
        return plain(meaning.node) if meaning else ""
    if meaning.kind in (Kind.FUNCTION, Kind.METHOD, Kind.INTERFACE_METHOD):
        return signature(meaning.node)
    shape = meaning.node.child_by_field_name("type")
    if shape and shape.type in ("struct_type", "interface_type") and meaning.kind is Kind.TYPE:
        return shape.type + plain(meaning.node.child_by_field_name("type_parameters"))
    return plain(shape) or f"{meaning.kind} {meaning.value.type if meaning.value else ''}"


def _methods(kind: Type) -> str:
    return (
        "".join(map(plain, members(kind.node)))
        if isinstance(kind, Unnamed) and kind.node.type == "interface_type"
        else ""
    )


def _of_local(local: Local, use: Node, unit: Unit, resolver: Resolver) -> str:
    """Its type as far as syntax tells, and else where its value comes from."""
    first = local.assignments[0] if local.assignments else None
    if local.type or not (first and (value := first.value)):
        return "error" if text(use) == "err" else plain(local.type)
    if text(use) in ("err", "ok"):
        return "error" if text(use) == "err" else "bool"
    if value.type == "call_expression" and (callee := value.child_by_field_name("function")):
        found = resolver.meaning(callee, unit)
        if isinstance(found, Declaration) and (first.index or 0) < len(results := result_types(found.node)):
            return f"{plain(results[first.index or 0])}{first.how.name * (first.how.name == 'RANGE')}"
        if not _PREDECLARED.fullmatch(text(callee)):
            return f"{text(callee.child_by_field_name('field') or callee)} {first.index or 0}"
    found = resolver.meaning(value, unit) if value.type == "selector_expression" else None
    if isinstance(found, Declaration) and first.how.name != "RANGE":
        return describe(found)
    kind = resolver.type_of(use, unit)
    name = kind.name if isinstance(kind, Declaration) else describe(kind).strip()
    return "*" * text(value).startswith(("&", "new(")) + name if name else f"{value.type} {first.index or 0}"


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
