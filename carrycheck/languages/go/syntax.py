"""Parses one Go file, and names its package, imports and functions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import tree_sitter_go
from tree_sitter import Language, Node, Parser, Tree

from carrycheck import limits
from carrycheck.caching import Recent
from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages import grammars
from carrycheck.languages.grammars import text as text

# Go 1.26 lets `new` take a value, which the grammar refuses. A bare type literal is the one argument it must keep.
_NEW_OF_VALUE = re.compile(rb"\bnew(?=\((?!\s*(?:\[|map\[|chan\b|<-|func\b)[^{\n]*?\)|\s*(?:struct|interface)\b))")
_MAJOR_VERSION = re.compile(r"v\d+")
# The versions of a file share most of their declarations, and a repair looks at one file in several steps.
_recent = Recent(512 * 1024)  # Bytes of source. Its tree takes thirty times that.


@cache
def language() -> Language:
    return Language(tree_sitter_go.language())


def line(node: Node) -> int:
    return node.start_point[0] + 1


def end_line(node: Node) -> int:
    return node.end_point[0] + 1


def children(node: Node | None) -> list[Node]:
    """Named children without comments. A block's children are its statements."""
    found: list[Node] = []
    for child in node.named_children if node else ():
        if child.type == "statement_list":
            found.extend(children(child))
        elif child.type != "comment":
            found.append(child)
    return found


def walk(node: Node) -> Iterator[Node]:
    """The node and all named nodes below it, in source order."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(current.named_children))


def check_depth(node: Node, depth: int) -> None:
    """For recursive readers of a tree: refuses nesting past the limit."""
    if depth > limits.GO_DEPTH:
        raise ParseError(f"it nests deeper than {limits.GO_DEPTH} levels", line(node))


@lru_cache(maxsize=10_000)
def default_alias(import_path: str) -> str:
    """The name that an import has by convention. `core/v1` is `v1`, but a module's major version is no name."""
    *rest, last = import_path.split("/")
    if rest and _MAJOR_VERSION.fullmatch(last) and last != "v1" and not {"api", "apis"} & set(rest):
        last = rest[-1]
    return re.sub(r"^go-|[.-]go$|\.v\d+$", "", last).replace("-", "")


@dataclass(frozen=True)
class Function:
    node: Node
    name: str
    receiver_type: str = ""

    @property
    def symbol(self) -> str:
        """`Type.method`, or the bare name."""
        return f"{self.receiver_type}.{self.name}" if self.receiver_type else self.name

    @property
    def body(self) -> Node | None:
        return self.node.child_by_field_name("body")


def function_of(node: Node) -> Function:
    """`node` is a function or method declaration."""
    name = text(node.child_by_field_name("name"))
    for receiver in children(node.child_by_field_name("receiver")):
        kind = text(receiver.child_by_field_name("type")).strip("*( )").partition("[")[0]
        return Function(node, name, kind)
    return Function(node, name)


class GoFile:
    """A syntax error spoils only the declaration that holds it: see `Node.has_error`."""

    def __init__(self, source: bytes, tree: Tree) -> None:
        self.source = source
        self.root = tree.root_node

    @cached_property
    def package(self) -> str:
        clause = next((node for node in self.root.named_children if node.type == "package_clause"), None)
        return "".join(map(text, children(clause)))

    @cached_property
    def import_specs(self) -> list[tuple[str, str, Node]]:
        """The name, path and node of each import. The name may be `_` or `.`."""
        specs = []
        for declaration in self.root.named_children:
            if declaration.type == "import_declaration":
                for spec in walk(declaration):
                    if spec.type == "import_spec":
                        path = text(spec.child_by_field_name("path")).strip('"`')
                        specs.append((text(spec.child_by_field_name("name")) or default_alias(path), path, spec))
        return specs

    @cached_property
    def imports(self) -> dict[str, str]:
        """Import paths by the name that this file uses for them."""
        return {name: path for name, path, _ in self.import_specs if name not in ("_", ".")}

    @cached_property
    def functions(self) -> list[Function]:
        kinds = ("function_declaration", "method_declaration")
        return [function_of(node) for node in self.root.named_children if node.type in kinds]

    @cached_property
    def error_line(self) -> int | None:
        return grammars.error_line(self.root)


def parse(data: bytes) -> GoFile:
    """Never raises."""
    return _recent.get(data, lambda: (_parse(data), len(data)))


def _parse(data: bytes) -> GoFile:
    source = data if data.isascii() and b"\r" not in data else decode(data).encode("utf-8", "replace")
    if not source.endswith(b"\n"):
        source += b"\n"  # The grammar wants a terminator after the last declaration.
    parser = Parser(language())
    try:
        return GoFile(source, _tree(parser, source))
    except ParseError:  # Too garbled to be read in time, so all of it counts as one syntax error.
        return GoFile(source, parser.parse(b"?\n"))


def _tree(parser: Parser, source: bytes) -> Tree:
    tree = grammars.parse(parser, source)
    if tree.root_node.has_error and _NEW_OF_VALUE.search(source):
        # Parse it as an ordinary call, then put the text back: nodes read theirs from this buffer.
        buffer = bytearray(_NEW_OF_VALUE.sub(b"neW", source))
        tree = grammars.parse(parser, buffer)
        buffer[:] = source
    return tree
