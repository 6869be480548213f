"""Python's expressions, with one spelling for each string and number."""

from __future__ import annotations

import re
from types import MappingProxyType

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.wording import LONG_TEXT, Wording

SEQUENCES = ("list", "tuple", "set", "expression_list")
COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_BUILT_IN = ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")
_ESCAPE = re.compile(r"\\(x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|.)", re.DOTALL)


class PythonWording(Wording):
    wrappers = frozenset({"parenthesized_expression", "await", "type"})
    operations = frozenset(
        {"binary_operator", "boolean_operator", "comparison_operator", "not_operator", "unary_operator"}
        | {"conditional_expression", "named_expression"}
    )
    calls = frozenset({"call"})
    strings = frozenset({"string", "concatenated_string"})
    fixed = MappingProxyType(
        {"dictionary": "{}", "lambda": "func"} | dict.fromkeys(SEQUENCES, "[]") | dict.fromkeys(COMPREHENSIONS, "[for]")
    )

    def content(self, string: Node) -> str:
        if string.type == "concatenated_string":
            return "".join(map(self.content, parts(string)))
        start, *inner, _ = string.named_children
        prefix, said = text(start).lower(), []
        for part in inner:
            if part.type == "interpolation":
                value, *manner = parts(part)
                said.append(f"${{{self.brief(value)}{''.join(map(text, manner))}}}")
            else:
                piece = text(part).replace("\\", "\\\\") if "r" in prefix else _ESCAPE.sub(_escape, text(part))
                said.append(piece.replace("{{", "{").replace("}}", "}") if "f" in prefix else piece)
        return "".join(said)

    def _worded(self, node: Node) -> str:
        said = super()._worded(node)
        is_bytes = node.type in self.strings and bool(re.match("(?i)r?b", text(node)))
        return f"b{said}" if is_bytes and said != LONG_TEXT else said

    def _say_attribute(self, node: Node) -> str:
        return self._member(node.child_by_field_name("object"), ".", node.child_by_field_name("attribute"))

    def _say_subscript(self, node: Node) -> str:
        owner, *indexes = parts(node)
        if len(indexes) == 1 and indexes[0].type == "tuple":
            indexes = parts(indexes[0])
        return self._indexed(self.operand(owner), indexes)

    def _say_generic_type(self, node: Node) -> str:
        owner, indexes = parts(node)
        return self._indexed(self.brief(owner), parts(indexes))

    def _indexed(self, owner: str, indexes: list[Node]) -> str:
        """With the spelling of types that pyupgrade and ruff give."""
        name, said = owner.removeprefix("typing."), list(map(self.brief, indexes))
        if name in ("Optional", "Union"):
            return " | ".join([*said, *["None"] * (name == "Optional")])
        return f"{name.lower() if name in _BUILT_IN else owner}[{', '.join(said)}]"

    def _say_union_type(self, node: Node) -> str:
        return " | ".join(map(self.brief, parts(node)))

    def _say_integer(self, node: Node) -> str:
        return text(node).lower().replace("_", "")

    def _say_float(self, node: Node) -> str:
        said = self._say_integer(node)
        return repr(float(said.rstrip("jl"))) + "j" * said.endswith("j")


def _escape(found: re.Match[str]) -> str:
    """A quote needs a backslash only within its like, and an unknown escape is a plain backslash."""
    what = found[1]
    if len(what) > 1:
        return f"\\{what[0]}{what[1:].lower()}"
    return (
        "" if what == "\n" else what if what in "'\"" else found[0] if what in "\\abfnrtv01234567" else f"\\{found[0]}"
    )
