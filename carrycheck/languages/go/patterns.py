"""Go code with placeholders, matched by structure: `$x` is any node (the same each time), `$_` any, `$$$` any run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node

from carrycheck.errors import ParseError
from carrycheck.languages.go import syntax
from carrycheck.languages.go.syntax import children, text

_MARK = "ǂ"  # A letter to Go, and in no real name.
_RUN = _MARK * 3
_PLACEHOLDER = re.compile(r'"(?:\\.|[^"\\])*"|`[^`]*`|\$')
_PUNCTUATION = frozenset({",", ";", "\n", "(", ")", "{", "}", "\0"})
_WRAPPERS = ("expression_statement", "literal_element", "parenthesized_expression", "expression_list")
# Where the code may stand, and the node that then holds it.
_SETTINGS = (
    ("var _ = f(\n{},\n)", "argument_list"),
    ("var _ = T{{\n{},\n}}", "literal_value"),
    ("func _() {{\n{}\n}}", "block"),
    ("{}", "source_file"),
)

Bindings = dict[str, str]
# Decides whether a node of the pattern and one of the code mean the same, where their text does not tell.
Synonym = Callable[[Node, Node], bool]


@dataclass(frozen=True)
class Pattern:
    """One expression, keyed element or declaration, or a run of statements."""

    nodes: tuple[Node, ...]

    @property
    def is_run(self) -> bool:
        return len(self.nodes) == 1 and text(self.nodes[0]) == _RUN

    @property
    def words(self) -> list[str]:
        """Names that a file must hold to match. Qualifiers are left out, since an import may have another name."""
        return [
            text(node)
            for root in self.nodes
            for node in syntax.walk(root)
            if node.type.endswith("identifier") and _MARK not in text(node) and not _is_qualifier(node)
        ]

    def matches(self, node: Node, synonym: Synonym = lambda wanted, found: False) -> bool:
        """Whether the code matches at this node. A run of statements starts at it."""
        matcher = _Matcher(synonym)
        if len(self.nodes) == 1:
            return next(matcher.node(self.nodes[0], node, {}), None) is not None
        if node.parent is None or node.parent.type != "statement_list":
            return False
        siblings = children(node.parent)
        following = siblings[siblings.index(node) :] if node in siblings else []
        return next(matcher.run(self.nodes, following, {}, open_end=True), None) is not None


@cache
def parse(code: str) -> Pattern:
    """Raises `ParseError`."""
    marked = _PLACEHOLDER.sub(lambda found: _MARK if found[0] == "$" else found[0], code.strip().rstrip(","))
    for setting, holder in _SETTINGS:
        file = syntax.parse(f"package p\n{setting.format(marked)}\n".encode(errors="replace"))
        if not file.root.has_error:
            found = next((node for node in syntax.walk(file.root) if node.type == holder), None)
            nodes = [node for node in children(found) if node.type != "package_clause"]
            if len(nodes) == 1 or (nodes and holder == "block"):
                _check_depth(nodes)
                return Pattern(tuple(nodes))
    raise ParseError("it is no expression, `Key: value`, run of statements or declaration")


def _check_depth(nodes: list[Node]) -> None:
    depth = 0
    while nodes:
        depth += 4  # Matching takes several frames for each level.
        syntax.check_depth(nodes[0], depth)
        nodes = [child for node in nodes for child in node.named_children]


def _is_qualifier(node: Node) -> bool:
    parent = node.parent
    return node.type == "package_identifier" or bool(parent and parent.child_by_field_name("operand") == node)


def _unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and len(inner := children(node)) == 1:
        node = inner[0]
    return node


def _parts(node: Node) -> list[Node]:
    """Children with operators and keywords, but without comments and punctuation."""
    found: list[Node] = []
    for child in node.children:
        if child.type == "statement_list":
            found += _parts(child)
        elif child.type != "comment" and child.type not in _PUNCTUATION:
            found.append(child)
    return found


def _spelling(node: Node) -> str:
    return "".join(text(node).split())


class _Matcher:
    """Each method yields the bindings of every way to match."""

    def __init__(self, synonym: Synonym) -> None:
        self._synonym = synonym

    def node(self, wanted: Node, found: Node, bound: Bindings) -> Iterator[Bindings]:
        wanted, found = _unwrapped(wanted), _unwrapped(found)
        name = text(wanted)
        if name.startswith(_MARK) and name.isidentifier():
            if name in (f"{_MARK}_", _RUN):
                yield bound
            elif bound.get(name, _spelling(found)) == _spelling(found):
                yield {**bound, name: _spelling(found)}
        elif _MARK not in name and self._synonym(wanted, found):
            yield bound
        elif wanted.type.endswith("string_literal"):
            if found.type.endswith("string_literal") and name[1:-1] == text(found)[1:-1]:
                yield bound
        elif wanted.child_count == 0:
            if name == text(found):
                yield bound
        elif wanted.type == found.type:
            parts = _parts(wanted)
            if parts and any(part.type == "keyed_element" for part in parts):
                yield from self._keys([part for part in parts if text(part) != _RUN], _parts(found), bound)
            else:
                yield from self.run(parts, _parts(found), bound)

    def run(
        self, wanted: Sequence[Node], found: Sequence[Node], bound: Bindings, *, open_end: bool = False
    ) -> Iterator[Bindings]:
        pending = [(0, 0, bound)]
        seen = set()  # Without it, several `$$$` would try the same tail over and over.
        while pending:
            here, there, bound = pending.pop()
            if (state := (here, there, tuple(bound.items()))) in seen:
                continue
            seen.add(state)
            if here == len(wanted):
                if open_end or there == len(found):
                    yield bound
            elif text(wanted[here]) == _RUN:
                pending += [(here + 1, start, bound) for start in range(there, len(found) + 1)]
            elif there < len(found):
                pending += [(here + 1, there + 1, each) for each in self.node(wanted[here], found[there], bound)]

    def _keys(self, wanted: Sequence[Node], found: Sequence[Node], bound: Bindings) -> Iterator[Bindings]:
        """The keys of a literal have no order, and the code may set more of them."""
        ways = [bound]
        for element in wanted:
            ways = [each for way in ways for candidate in found for each in self.node(element, candidate, way)]
        yield from ways
