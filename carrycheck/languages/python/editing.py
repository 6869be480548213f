"""Repairs of Python."""

from __future__ import annotations

import re
from collections.abc import Sequence
from posixpath import dirname

from tree_sitter import Node

from carrycheck.languages.editing import Site
from carrycheck.languages.grammars import parts, text
from carrycheck.languages.python import names, syntax
from carrycheck.languages.scripted.editing import ScriptedEditor, Statement
from carrycheck.languages.scripted.names import Import, Names


class PythonEditor(ScriptedEditor):
    closer = re.compile(r"[)\]}]|(?:elif|except|finally)\b|else *:")
    declares = re.compile(r"""(?:async )?(?:def|class) (\w+)|("[^"]*"|'[^']*'): |(\w+)=(?!=)""")
    holds_statements = re.compile(r"^(?!class\b).*[:(]$")

    def squeezed(self, lines: Sequence[str]) -> str:
        """How deep each statement stands is no layout."""
        said, margins, brackets = [], list[int](), 0
        for line, code in zip(lines, self._language.code_of("\n".join(lines)).split("\n"), strict=True):
            if code.strip() and not brackets:
                margin = self.row(line).level
                margins = [*(each for each in margins if each < margin), margin]
                said.append("\t" * (len(margins) - 1))
            said += line.split()
            brackets = max(0, brackets + sum(map(code.count, "([{")) - sum(map(code.count, ")]}")))
        return "".join(said)

    def only_defines(self, line: str) -> bool:
        return bool(re.match(r"\w+ = ", line))

    def names(self, data: bytes) -> Names:
        return names.of(data)

    def statements(self, data: bytes) -> list[Statement]:
        return [(node, list(syntax.imports(node))) for node in parts(syntax.parse(data))]

    def written(self, imports: Sequence[Import], like: Node) -> str:
        said = [text(each.node) for each in imports]
        if not imports[0].member:
            return f"import {', '.join(said)}"
        listed = "(\n" + "".join(f"    {each},\n" for each in said) + ")" if "(" in text(like) else ", ".join(said)
        return f"from {imports[0].module} import {listed}"

    def seen_from(self, module: str, donor: Site, head: Site) -> str:
        return "" if module.startswith(".") and dirname(donor.path) != dirname(head.path) else module
