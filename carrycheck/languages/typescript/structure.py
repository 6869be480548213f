"""What is ordered and what is keyed in TypeScript and JavaScript."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from posixpath import dirname, relpath, splitext
from typing import ClassVar

import tree_sitter
from rapidfuzz.distance import Postfix

from carrycheck.errors import ParseError
from carrycheck.languages import typescript
from carrycheck.languages.grammars import parts, text
from carrycheck.languages.parsed_structure import field
from carrycheck.languages.scripted.names import Import
from carrycheck.languages.scripted.structure import ScriptedStructure
from carrycheck.languages.structure import Node, Order
from carrycheck.languages.typescript import names, syntax

_MEMBERS = ("object", "object_pattern", "object_type", "interface_body", "named_imports", "export_clause", "class_body")
_MODULE = re.compile(r"^(.*?)(\.[cm]?[jt]sx?|)$")
_TEST = re.compile(rb"""(?:describe|it|test)[.\w]*\(\s*(?:"[^"\n]*"|'[^'\n]*')""")


class _TypeScript(ScriptedStructure):
    language = typescript.TYPESCRIPT
    token = re.compile(
        rb"""(?<![:\\])//[^\n]*|/\*(?s:.*?)\*/|,(?=\s*[)}\]])|(`(?:[^\\`]|\\.)*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
        rb"""|[\w$\x80-\xff]+|[=!]==|[-+*/%<>=!]=|=>|&&|\|\||\S)"""
    )
    preamble = re.compile(rb"""(["']use )|(import\b)""")
    orders: ClassVar = {
        **dict.fromkeys(("program", "jsx_opening_element", "jsx_self_closing_element", *_MEMBERS), Order.KEYED),
        **dict.fromkeys(("array", "switch_body", "jsx_element", "enum_body"), Order.LIST),
        **dict.fromkeys(("statement_block", "switch_case"), Order.STEPS),
    }
    with_commas = ("arguments", "formal_parameters", "array", "enum_body", *_MEMBERS)
    inlined = (("union_type", "union_type"),)
    atoms = ("string", "template_string", "regex", "jsx_text")

    def root(self, data: bytes) -> tree_sitter.Node:
        if (root := syntax.parse(data)[0]).end_byte != len(data) and data.strip():
            raise ParseError("it has mixed line ends, or is not UTF-8")
        return root

    def order(self, node: tree_sitter.Node) -> Order:
        is_suite = node.type == "statement_block" and any(_TEST.match(each.text or b"") for each in parts(node))
        return Order.LIST if is_suite else super().order(node)

    def _children(self, data: bytes, parent: tree_sitter.Node, position: int) -> Iterator[Node]:
        """The grammar has a method's decorators beside it, and not in it."""
        held = list[Node]()
        for node in super()._children(data, parent, position):
            if node.kind == "decorator" and parent.type == "class_body":
                held.append(node)
                continue
            if held:
                node.start, node.split, held = held[0].start, partial(chain, held, node.split()), []
            yield node

    def key(self, node: tree_sitter.Node) -> bytes | None:
        if node.type == "export_statement" and any(each.type == "default" for each in node.children):
            return b"default"
        node, kind = node.child_by_field_name("declaration") or node, node.type
        if test := _TEST.match(node.text or b""):
            return test[0]
        if source := field(node, "source").strip(b"\"'"):
            return b"%s %s%s" % (kind.encode(), source, b" type" * (node.children[1].type == "type"))
        if node.type in (*syntax.VARIABLES, "jsx_attribute"):
            return field(parts(node)[0], "name") or parts(node)[0].text
        if node.type.endswith(("identifier", "identifier_pattern")):
            return node.text
        name = field(node, "name") or field(node, "key") or field(node, "value")
        return None if node.type.startswith("jsx_") else name.strip(b"\"'")

    def is_label(self, token: re.Match[bytes]) -> bool:
        return token.string.startswith((b": ", b'="', b"={"), token.end())

    def spellings(self, module: str, importer: str, was: str, now: str) -> Iterable[str]:
        written, ending = _MODULE.findall(module)[0]
        stems = [splitext(each)[0] for each in (was, now)]
        before, after = stems if written.endswith("index") else (each.removesuffix("/index") for each in stems)
        if not module.startswith("."):
            # An alias, such as `@` or `@utils`, stands for the folders that the rest does not name.
            steps, folders = written.split("/"), before.split("/")
            named = Postfix.similarity(steps, folders)
            alias, root = steps[: len(steps) - named], folders[: len(folders) - named]
            if (new := after.split("/"))[: len(root)] != root or not named:
                return [_relative(after, importer) + ending] if named else []
            return ["/".join((*alias, *new[len(root) :])) + ending]
        return [_relative(after, importer) + ending]

    def imports(self, statement: tree_sitter.Node) -> Iterable[Import]:
        return syntax.imports(statement)

    def unbound(self, merged: bytes, sides: Collection[bytes]) -> list[str]:
        """Also a name whose block has ended."""
        try:
            now, *before = map(_free_names, (merged, *sides))
        except ParseError:
            return []
        return sorted({*super().unbound(merged, sides), *now.difference(*before)})


def _relative(module: str, importer: str) -> str:
    path = relpath(f"/{module}", f"/{dirname(importer)}")
    return "./" * (not path.startswith(".")) + path


@lru_cache(maxsize=32)  # A repair is tried many times against the same sides.
def _free_names(data: bytes) -> set[str]:
    return _outside(syntax.parse(data)[0])


def _outside(block: tree_sitter.Node) -> set[str]:
    """The names in it that none of its blocks declares around them."""
    found, pending = set[str](), parts(block)
    own = {text(name) for each in pending if each.type == "lexical_declaration" for name in names.bound_by(each)}
    while pending:
        if (node := pending.pop()).type == "statement_block":
            found |= _outside(node)
        elif node.type in ("identifier", "shorthand_property_identifier"):
            found.add(text(node))
        else:
            pending += parts(node)
    return found - own


TYPESCRIPT = _TypeScript()
