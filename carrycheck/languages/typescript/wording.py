"""TypeScript's expressions and types, with one spelling for each string and number. Casts say nothing."""

from __future__ import annotations

import html
import re
from types import MappingProxyType

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.wording import Wording
from carrycheck.languages.typescript.syntax import FUNCTIONS

_QUOTE = re.compile(r"""\\(["'`\n]|.)""")


class TypeScriptWording(Wording):
    wrappers = frozenset(
        {"parenthesized_expression", "await_expression", "non_null_expression", "jsx_expression"}
        | {"as_expression", "satisfies_expression", "type_assertion", "type_annotation", "parenthesized_type"}
    )
    operations = frozenset({"binary_expression", "unary_expression", "ternary_expression", "assignment_expression"})
    calls = frozenset({"call_expression", "new_expression"})
    strings = frozenset({"string", "template_string"})
    fixed = MappingProxyType(
        {"object": "{}", "object_type": "{}", "array": "[]", "class": "class"}
        | dict.fromkeys(("jsx_element", "jsx_self_closing_element"), "<>")
        | dict.fromkeys((*FUNCTIONS, "method_definition"), "func")
    )

    def content(self, string: Node) -> str:
        if string.parent and string.parent.type == "jsx_attribute":
            return " ".join(html.unescape(text(string)[1:-1]).split())
        return "".join(
            f"${{{self.brief(parts(part)[0])}}}" if part.type == "template_substitution" else _unescaped(text(part))
            for part in parts(string)
        )

    def members(self, union: Node) -> list[Node]:
        """Of a union or an intersection of types."""
        inner = map(self.bare, parts(union))
        return [member for each in inner for member in (self.members(each) if each.type == union.type else [each])]

    def _say_member_expression(self, node: Node) -> str:
        joint = "?." if node.child_by_field_name("optional_chain") else "."
        return self._member(node.child_by_field_name("object"), joint, node.child_by_field_name("property"))

    def _say_subscript_expression(self, node: Node) -> str:
        owner, index = (node.child_by_field_name(field) for field in ("object", "index"))
        chain, said = "?." if node.child_by_field_name("optional_chain") else "", self.brief(index)
        if re.fullmatch(r'"[A-Za-z_$][\w$]*"', said):
            return self._member(owner, chain or ".", None) + said[1:-1]
        return f"{self.operand(owner)}{chain}[{said}]"

    def _say_shorthand_property_identifier(self, node: Node) -> str:
        return self._say_identifier(node)

    _say_shorthand_property_identifier_pattern = _say_type_identifier = _say_shorthand_property_identifier

    def _say_union_type(self, node: Node) -> str:
        return f" {self.operator(node)} ".join(sorted(map(self.brief, self.members(node))))

    _say_intersection_type = _say_union_type

    def _say_regex(self, node: Node) -> str:
        return (
            f"/{text(node.child_by_field_name('pattern'))}/{''.join(sorted(text(node.child_by_field_name('flags'))))}"
        )

    def _say_number(self, node: Node) -> str:
        said = text(node).lower().replace("_", "")
        return said if re.search("[xobn]", said) else repr(float(said)).removesuffix(".0")


def _unescaped(piece: str) -> str:
    return _QUOTE.sub(lambda found: "" if found[1] == "\n" else found[1] if found[1] in "\"'`" else found[0], piece)
