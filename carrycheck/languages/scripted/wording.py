"""Words an expression so that its format, brackets and import aliases make no difference."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.model.facts import LOCAL

LONG_TEXT = "`...`"  # A string of several lines, each of which is a fact.
_ASSOCIATIVE = ("and", "or", "&&", "||", "??", "|", "&")
_TOUCHING_WORDS = re.compile(f"(?<=\\w)\0(?=[\\w{LOCAL}])")


class Wording:
    """Within one unit. A method `_say_X` words the nodes of type X. Whoever walks the unit declares its locals."""

    wrappers: ClassVar[frozenset[str]]  # They stand for their first part.
    operations: ClassVar[frozenset[str]]
    calls: ClassVar[frozenset[str]]
    strings: ClassVar[frozenset[str]]
    fixed: ClassVar[Mapping[str, str]]  # What is inside these makes facts of its own.
    _sayers: ClassVar[dict[str, Callable[[Any, Node], str]]]

    def __init_subclass__(cls) -> None:
        cls._sayers = {name.removeprefix("_say_"): getattr(cls, name) for name in dir(cls) if name.startswith("_say_")}

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self.aliases = aliases
        self.locals: frozenset[str] = frozenset()
        self._briefs: dict[int, str] = {}

    @classmethod
    def bare(cls, node: Node) -> Node:
        while node.type in cls.wrappers and (inner := parts(node)):
            node = inner[-1 if node.type == "type_assertion" else 0]
        return node

    def brief(self, node: Node | None) -> str:
        """An expression without the insides of its calls, literals and functions."""
        if node is None:
            return ""
        if (said := self._briefs.get(node.id)) is None:
            said = self._briefs[node.id] = self._worded(self.bare(node))
        return said

    def content(self, string: Node) -> str:
        """What a string says, whichever quotes it has. Only a real line break is one here."""
        raise NotImplementedError

    def callee(self, call: Node) -> str:
        return self.operand(call.child_by_field_name("function") or call.child_by_field_name("constructor"))

    def operand(self, node: Node | None) -> str:
        return f"({self.brief(node)})" if node and self.bare(node).type in self.operations else self.brief(node)

    def operator(self, node: Node) -> str:
        return next((child.type for child in node.children if not child.is_named), "")

    def _worded(self, node: Node) -> str:
        kind = node.type
        if sayer := self._sayers.get(kind):
            return sayer(self, node)
        if kind in self.fixed:
            return self.fixed[kind]
        if kind in self.strings:
            return LONG_TEXT if "\n" in (said := self.content(node)) else f'"{said}"'
        if kind in self.calls:
            return f"{self.callee(node)}()"
        if kind in self.operations:
            return self._operation(node)
        if not node.child_count:
            return text(node)
        inner = [child for child in node.children if not child.is_extra and child.type not in (",", ";")]
        said = "\0".join(self.operand(child) if child.is_named else child.type for child in inner)
        return _TOUCHING_WORDS.sub(" ", said).replace("\0", "")

    def _operation(self, node: Node) -> str:
        """Brackets follow from the tree, wherever the source has them."""
        operator, said = self.operator(node), list[str]()
        for child in (child for child in node.children if not child.is_extra):
            inner = self.bare(child)
            is_chain = inner.type == node.type and self.operator(inner) == operator and len(parts(node)) == 2
            if not child.is_named:
                said.append(child.type)
            elif (inner.type.startswith("unary_") and len(parts(node)) > 1 and operator != "**") or (
                is_chain and (operator in _ASSOCIATIVE or (not said and operator in "+-*/"))
            ):
                said.append(self.brief(child))
            else:
                said.append(self.operand(child))
        return ("" if len(said) == 2 and not operator.isalpha() else " ").join(said)

    def _say_identifier(self, node: Node) -> str:
        name = text(node)
        return LOCAL + name if name in self.locals else self.aliases.get(name, name)

    def _member(self, owner: Node | None, joint: str, member: Node | None) -> str:
        """Each link of a chain of calls stands alone, so that a new link in between changes no other."""
        return f"{'' if owner and self.bare(owner).type in self.calls else self.operand(owner)}{joint}{text(member)}"
