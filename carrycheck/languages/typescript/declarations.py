"""A TypeScript or JavaScript file as functions, classes, methods, types, constants and tests."""

from __future__ import annotations

import re

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.scripted.cutting import Cutter, Declared, captured, repeated_keys
from carrycheck.languages.typescript import syntax
from carrycheck.languages.typescript.body import Reading
from carrycheck.languages.typescript.wording import TypeScriptWording
from carrycheck.languages.units import titled

_TEST = re.compile(r"[fx]?(it|test|specify|describe|context|suite)\b(\.describe)?(?!\.(?:before|after|use|step))")
_ASSIGNED = re.compile(r"(?:module\.)?exports\.([\w$]+)|([\w$]+)\.prototype(\.[\w$]+)")
_TYPES = ("interface_declaration", "type_alias_declaration", "enum_declaration")
_bare = TypeScriptWording.bare


def outline(data: bytes, language: Language) -> Outline:
    root, grammar = syntax.parse(data)

    def aliases() -> dict[str, str]:
        found = (each for statement in root.named_children for each in syntax.imports(statement))
        return {each.name: each.member for each in found if each.member not in ("", "default")}

    result = Cutter(declared, Reading, aliases).outline(root, language)
    holders = "(object) @keys (class_body) @keys (interface_body) @keys (enum_body) @keys"
    if grammar.id_for_node_kind("jsx_element", True):
        holders += " (jsx_opening_element) @keys (jsx_self_closing_element) @keys"
    result.repeated_keys = lambda: repeated_keys(captured(syntax.query(grammar, holders), root), _key)
    return result


def declared(statement: Node, owner: str) -> Declared | None:
    if statement.type == "expression_statement" and (test := _test(_bare(parts(statement)[0]), owner)):
        return test
    if owner.endswith('"'):
        return None
    if statement.type == "expression_statement" and not owner and (route := _route(_bare(parts(statement)[0]))):
        return route
    is_default = statement.type == "export_statement" and any(each.type == "default" for each in statement.children)
    node = statement
    while node.type in ("export_statement", "ambient_declaration", "expression_statement") and parts(node):
        node = _bare(parts(node)[-1])
    if not (found := _declared(node, is_default)):
        return None
    # Whoever is handed an object may call its functions.
    is_handed_over = statement.parent is not None and statement.parent.type == "object"
    is_registered = (
        is_default or is_handed_over or any(each.type == "decorator" for each in (*statement.children, *node.children))
    )
    name = f"{owner}.{found.name}" if owner else found.name
    return found._replace(name=name, is_registered=found.is_registered or is_registered)


def _declared(node: Node, is_default: bool) -> Declared | None:
    name = text(node.child_by_field_name("name")).strip("\"'") or "default" * is_default
    if node.type in (*syntax.NAMED_FUNCTIONS, *syntax.METHODS):
        marks = [each.type for each in node.children if each.type in ("static", "get", "set")]
        hides = " ".join(["value", *marks]) if node.child_by_field_name("body") else ""
        return Declared(name, True, name == "constructor", hides=hides)
    if name and node.type in (*syntax.CLASSES, "internal_module"):
        hides = "" if node.type == "internal_module" else "value"
        return Declared(name, members=node.child_by_field_name("body"), hides=hides)
    if node.type in _TYPES:
        return Declared(name, hides="type" if node.type == "type_alias_declaration" else "")
    if node.type == "public_field_definition" and _is_function(node.child_by_field_name("value")):
        return Declared(name, True, hides="value")
    if node.type in syntax.VARIABLES and len(parts(node)) == 1 and not any(syntax.imports(node)):
        target, value = (parts(node)[0].child_by_field_name(field) for field in ("name", "value"))
        if target and target.type == "identifier":
            hides = "value" * (node.type == "lexical_declaration")
            return Declared(text(target), _is_function(value), members=_record(value), hides=hides)
    if node.type == "pair" and _is_function(parts(node)[-1]) and (key := text(parts(node)[0])).isidentifier():
        return Declared(key, True)
    if node.type == "assignment_expression" and text(parts(node)[0]) == "module.exports":
        return Declared("default", _is_function(parts(node)[-1]), True, _record(parts(node)[-1]))
    if node.type == "assignment_expression" and _is_function(parts(node)[-1]):
        found = _ASSIGNED.fullmatch(text(parts(node)[0]))
        return found and Declared("".join(found.groups("")), True, hides="value")
    return Declared("default", _is_function(node), members=_record(node), hides="value") if is_default else None


def _record(value: Node | None) -> Node | None:
    """An object whose functions are units, as a class's methods are."""
    return _bare(value) if value and _bare(value).type == "object" else None


def _route(call: Node) -> Declared | None:
    """A handler that is registered under a string, as in `app.get("/path", () => ...)`."""
    arguments = parts(call.child_by_field_name("arguments")) if call.type == "call_expression" else []
    if len(arguments) < 2 or arguments[0].type != "string" or arguments[-1].type not in syntax.FUNCTIONS:
        return None
    words = TypeScriptWording({})
    return Declared(f"{words.callee(call)}({words.brief(arguments[0])})", True, True)


def _is_function(value: Node | None) -> bool:
    """Also within a wrapper, as in `memo(() => ...)`."""
    if value and (value := _bare(value)).type == "call_expression":
        return any(map(_is_function, parts(value.child_by_field_name("arguments"))[:1]))
    return value is not None and value.type in syntax.FUNCTIONS


def _test(call: Node, owner: str) -> Declared | None:
    found = call.type == "call_expression" and _TEST.match(text(call.child_by_field_name("function")))
    arguments = parts(call.child_by_field_name("arguments")) if found else []
    if not found or len(arguments) < 2 or arguments[0].type not in TypeScriptWording.strings:
        return None
    name = titled(owner, TypeScriptWording({}).content(arguments[0]))
    if found[1] in ("it", "test", "specify") and not found[2]:
        return Declared(name, True, True)
    body = arguments[-1].child_by_field_name("body")
    return Declared(name, False, True, body if body and body.type == "statement_block" else None)


def _key(element: Node) -> str:
    if element.type in ("pair", "jsx_attribute", "enum_assignment"):
        key = text(parts(element)[0])
        return "" if "(" in key else key.strip("\"'")
    if element.type in ("public_field_definition", "property_signature"):
        is_static = any(each.type == "static" for each in element.children)
        is_method = _is_function(element.child_by_field_name("value"))
        return "" if is_static or is_method else text(element.child_by_field_name("name"))
    return text(element) if element.type in ("shorthand_property_identifier", "property_identifier") else ""
