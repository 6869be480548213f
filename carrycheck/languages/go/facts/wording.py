"""Words a Go expression so that its format, import aliases and known synonyms make no difference."""

from __future__ import annotations

import re
from functools import lru_cache

from tree_sitter import Node

from carrycheck.languages.go.syntax import children, text
from carrycheck.model.facts import END, LOCAL, PACKAGE

STRINGS = ("interpreted_string_literal", "raw_string_literal")
# Ways to say one thing that linters and `go fix` swap for each other.
_POINTER_HELPER = re.compile(f"new|.*/ptr{END}To|.*/pointer{END}[A-Z](?!\\w*(?:Deref|Equal))\\w*")
_SYNONYMS = {"interface{}": "any", "errors.New": "fmt.Errorf", "context.TODO": "context.Background"}
_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("||", "&&", "== != < <= > >=", "+ - | ^", "* / % << >> & &^"))
    for operator in operators.split()
}


class Wording:
    """Within one declaration. Whoever walks it adds each local as it is declared."""

    def __init__(self, imports: dict[str, str]) -> None:
        self.imports = imports
        self.import_pairs = frozenset(imports.items())
        self.locals: frozenset[str] = frozenset()
        self._briefs: dict[int, str] = {}

    def brief(self, node: Node | None) -> str:
        """An expression without the insides of its calls and literals, which are facts of their own."""
        if node is None:
            return ""
        if (said := self._briefs.get(node.id)) is None:
            said = self._briefs[node.id] = self._worded(node)
        return said

    def _worded(self, node: Node) -> str:
        kind = node.type
        if kind == "identifier":
            name = text(node)
            return LOCAL + name if name in self.locals else name
        if kind == "raw_string_literal" and "\\" in (said := text(node)) and "\n" not in said:
            return '"{}"'.format(said[1:-1].replace("\\", "\\\\"))
        if kind in STRINGS:
            return "`...`" if node.start_point[0] != node.end_point[0] else f'"{text(node)[1:-1]}"'
        if kind in ("selector_expression", "qualified_type"):
            return self._selector(*children(node)[:2])
        if kind == "call_expression":
            inner = pointed_to(node, callee := self.callee(node))
            return f"&{self.brief(inner)}" if inner else f"{callee}()"
        if kind == "composite_literal":
            return f"{self.brief(node.child_by_field_name('type'))}{{}}"
        if kind in ("func_literal", "literal_value", "struct_type"):
            return {"func_literal": "func", "literal_value": "{}", "struct_type": "struct"}[kind]
        if kind in ("parenthesized_expression", "literal_element"):
            said = "".join(map(self.brief, children(node)))
            return f"({said})" if kind != "literal_element" and _changes_meaning(node) else said
        if kind == "parameter_declaration":
            return self.brief(node.child_by_field_name("type"))
        if kind == "parameter_list":
            return f"({', '.join(map(self.brief, children(node)))})"
        if not node.child_count:
            return text(node)
        parts = (self.brief(child) for child in node.children if child.type not in ("comment", ","))
        said = (" " if kind in ("binary_expression", "expression_list") else "").join(parts)
        return _SYNONYMS.get(said, said)

    def _selector(self, operand: Node, member: Node) -> str:
        name = text(operand) if operand.type in ("identifier", "package_identifier") else ""
        if name in self.imports and name not in self.locals:
            path, said = self.imports[name], text(member)
            if synonym := _SYNONYMS.get(f"{path}.{said}"):
                path, _, said = synonym.partition(".")
            return f"{PACKAGE}{path}{END}{said}"
        # Each link of a chain of calls stands alone, so that a new link in between changes no other.
        return f"{'' if operand.type == 'call_expression' else self.brief(operand)}.{text(member)}"

    def callee(self, call: Node) -> str:
        return self.brief(call.child_by_field_name("function"))

    def label(self, element: Node) -> str:
        """What names an entry of a list of structs, such as a table test's case: its name, or its first string."""
        inner: Node | None = next(iter(children(element)), None)
        if inner and inner.type == "unary_expression":
            inner = inner.child_by_field_name("operand")
        if inner and inner.type == "composite_literal":
            inner = inner.child_by_field_name("body")
        first = ""
        for member in children(inner) if inner and inner.type == "literal_value" else ():
            *keys, value = children(member) if member.type == "keyed_element" else [member]
            if keys and text(keys[0]).lower().endswith(("name", "desc", "description", "title")):
                return self.brief(value)
            if not first and text(value).startswith('"'):
                first = self.brief(value)
        return first


def _changes_meaning(brackets: Node) -> bool:
    """Without them, the operators would bind another way."""
    inner, outer = next(iter(children(brackets)), None), brackets.parent
    while inner and inner.type == "parenthesized_expression":
        inner = next(iter(children(inner)), None)
    if not inner or not outer or inner.type != "binary_expression":
        return False
    if outer.type != "binary_expression":
        return outer.type == "unary_expression" or outer.child_by_field_name("operand") == brackets
    within, around = (text(each.child_by_field_name("operator")) for each in (inner, outer))
    if _PRECEDENCE.get(within) != _PRECEDENCE.get(around):
        return _PRECEDENCE.get(within, 0) < _PRECEDENCE.get(around, 0)
    return outer.child_by_field_name("right") == brackets and not (within == around and within in "+*&&||")


def pointed_to(call: Node, callee: str) -> Node | None:
    """The argument of a call that only makes a pointer to it."""
    if not _is_pointer_helper(callee):
        return None
    arguments = children(call.child_by_field_name("arguments"))
    return arguments[0] if len(arguments) == 1 else None


@lru_cache(maxsize=50_000)
def _is_pointer_helper(callee: str) -> bool:
    return bool(_POINTER_HELPER.fullmatch(callee))
