"""What is ordered and what is keyed in Python."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import ClassVar

import tree_sitter
from rapidfuzz.distance import Prefix

from carrycheck.errors import ParseError
from carrycheck.languages import python
from carrycheck.languages.grammars import parts
from carrycheck.languages.parsed_structure import field
from carrycheck.languages.python import syntax
from carrycheck.languages.scripted.names import Import
from carrycheck.languages.scripted.structure import ScriptedStructure
from carrycheck.languages.structure import Order

_NAMED = ("keyword_argument", "default_parameter", "typed_default_parameter")


class _Python(ScriptedStructure):
    language = python.PYTHON
    is_indented = True
    token = re.compile(
        rb'''#[^\n]*|(\n[ \t]*(?=[^\s#])|"""(?s:\\.|.)*?"""|\'\'\'(?s:\\.|.)*?\'\'\''''
        rb"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w\x80-\xff]+|[-+*/%<>=!:]=|\S)"""
    )
    preamble = re.compile(rb"""(r?["'])|(from __future__ )|(import |from )""")
    orders: ClassVar = {
        **dict.fromkeys(("module", "dictionary", "set", "import_from_statement"), Order.KEYED),
        "list": Order.LIST,
        "block": Order.STEPS,
    }
    with_commas = ("argument_list", "parameters", "dictionary", "set", "list", "import_from_statement")
    unbracketed = ("block",)
    inlined = (("decorated_definition", "function_definition"), ("decorated_definition", "class_definition"))
    atoms = ("string", "dotted_name", "relative_import")

    def root(self, data: bytes) -> tree_sitter.Node:
        if (root := syntax.parse(data)).end_byte != len(data) and data.strip():
            raise ParseError("it has mixed line ends, or is not UTF-8")
        return root

    def order(self, node: tree_sitter.Node) -> Order:
        if node.type == "block" and node.parent and node.parent.type == "class_definition":
            return Order.KEYED
        if node.type in ("argument_list", "parameters") and any(each.type in _NAMED for each in parts(node)[-1:]):
            return Order.LIST  # Those at its end go by their names.
        return super().order(node)

    def is_item(self, node: tree_sitter.Node, role: str | None) -> bool:
        return node.is_named and role != "module_name"

    def key(self, node: tree_sitter.Node) -> bytes | None:
        node = node.child_by_field_name("definition") or node
        is_in_steps = node.parent and self.order(node.parent.parent or node) is Order.STEPS
        if node.type == "assignment":
            return None if is_in_steps else field(node, "left")
        if node.type == "import_from_statement":
            return b"from " + field(node, "module_name")
        if node.type in ("import_statement", "dotted_name", "aliased_import", "string") and not is_in_steps:
            return b'"""' if (node.text or b"").startswith(b'"""') else (node.text or b"").replace(b"'", b'"')
        return field(node, "name") or field(node, "key").replace(b"'", b'"') or None

    def is_label(self, token: re.Match[bytes]) -> bool:
        return token.string.startswith(b"=", token.end()) and not token.string.startswith(b"==", token.end())

    def spellings(self, module: str, importer: str, was: str, now: str) -> Iterable[str]:
        steps = now.removesuffix(".py").removesuffix("/__init__").split("/")
        if module.startswith("."):
            folders = importer.split("/")[:-1]
            start = Prefix.similarity(folders, steps)
            dots = "." * (len(folders) - start + 1)
        else:
            start, dots = was.removesuffix(".py").split("/").index(module.partition(".")[0]), ""
        # What it takes from a package may be a module itself.
        return [dots + ".".join(each) for each in (steps[start:], steps[start:-1]) if all(map(str.isidentifier, each))]

    def imports(self, statement: tree_sitter.Node) -> Iterable[Import]:
        return syntax.imports(statement)


PYTHON = _Python()
