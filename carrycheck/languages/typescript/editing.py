"""Repairs of TypeScript and JavaScript."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from tree_sitter import Node

from carrycheck.languages.editing import Site
from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.editing import ScriptedEditor, Statement
from carrycheck.languages.scripted.names import Import, Names
from carrycheck.languages.typescript import names, syntax


class TypeScriptEditor(ScriptedEditor):
    comments = ("//", "/*", "{/*")
    closer = re.compile(r"[)\]}]|</|/?>|(?:else|catch|finally)\b")
    declares = re.compile(
        r"(?:export )?(?:default )?(?:async )?(?:function|class|interface|type|enum|const|let) ([\w$]+)"
        r"""|([\w$]+|"[^"]*"|'[^']*')\??: |([\w-]+)=[{"']"""
    )
    holds_statements = re.compile(r"(?:\)(?::.*)?|=>|\belse|\btry|\bfinally|\bdo) \{$|\($|>$|^(?:case|default)\b")

    def only_defines(self, line: str) -> bool:
        return line.startswith(("const ", "let "))

    def names(self, data: bytes) -> Names:
        return names.of(data)

    def statements(self, data: bytes) -> list[Statement]:
        return [(node, list(syntax.imports(node))) for node in parts(syntax.parse(data)[0])]

    def written(self, imports: Sequence[Import], like: Node) -> str:
        source, named = text(like), [text(each.node) for each in imports if each.member]
        quote, end = "'" if "'" in source else '"', ";" * source.endswith(";")
        listed = (
            "{\n" + "".join(f"  {each},\n" for each in named) + "}" if "\n" in source else f"{{ {', '.join(named)} }}"
        )
        clause = ", ".join([*(text(each.node) for each in imports if not each.member), *[listed] * bool(named)])
        module = f"{quote}{imports[0].module}{quote}"
        if like.type != "import_statement":
            return f"const {clause} = require({module}){end}"
        is_types = all(text(_statement(each.node)).startswith("import type ") for each in imports)
        return f"import {'type ' * is_types}{clause} from {module}{end}"

    def seen_from(self, module: str, donor: Site, head: Site) -> str:
        before, now = posixpath.dirname(donor.path), posixpath.dirname(head.path)
        if not module.startswith(".") or before == now:
            return module
        path = posixpath.relpath(posixpath.join("/", before, module), f"/{now}")
        return path if path.startswith(".") else f"./{path}"


def _statement(node: Node) -> Node:
    while node.parent and node.parent.parent:
        node = node.parent
    return node
