"""Repairs of Go."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from carrycheck.files import decode
from carrycheck.languages.editing import Editor, Row, Site
from carrycheck.languages.go import functions
from carrycheck.languages.go.facts import adapting, build_lines, columns, errors, imports, soundness
from carrycheck.languages.go.facts.declarations import NOT_CODE

_DEEPEST = 10_000
_CASE = re.compile(r"case\b|default:")
_LABEL = re.compile(r"\w+:$")
_KEY = re.compile(r'([\w.]+|"[^"]*"): ')
_DECLARES = re.compile(r"(?:type|var|const) (\w+)|(import) \(")
_LOCAL = re.compile(r"(?<![\w.])\w++(?!:[^=])")
_CLINGS = re.compile(r"if (?:\w*[eE]rr\w* != nil|!ok)\b|defer |import ")
_HOLDS_STATEMENTS = re.compile(r"\bfunc\b.*\{$|^(?:\} *)?(?:if|else|for|switch|select|case|default)\b|\) \{$")


class GoEditor(Editor):
    comments = ("//",)
    closer = re.compile(r"[)\]}]")
    token = re.compile(rf"{NOT_CODE.pattern.replace('(', '(?:', 1)}|\w+|[-+*/%&|^<>=!:]=|&&|\|\||<-|\S", re.DOTALL)
    joint = None

    def rows(self, lines: Sequence[str]) -> list[Row]:
        rows, source = [self.row(line) for line in lines], "\n".join(lines)
        for number, line in enumerate(lines):
            if _CASE.match(line.lstrip()):
                rows[number] = rows[number]._replace(level=rows[number].level + 1)
            elif _LABEL.match(line.strip()):
                rows[number] = rows[number]._replace(is_comment=True)  # It stands out of line, as a comment may.
        for found in NOT_CODE.finditer(source):
            if breaks := found[0].count("\n"):
                first = source.count("\n", 0, found.start())
                rows[first + 1 : first + 1 + breaks] = [Row(_DEEPEST, is_literal=True)] * breaks
        return rows

    def slot(self, line: str) -> str:
        if line.startswith("func ") and (function := functions.declared_first(line)):
            return ".".join(function)
        return found[found.lastindex or 0] if (found := _KEY.match(line) or _DECLARES.match(line)) else ""

    def clings(self, line: str) -> bool:
        return bool(_CLINGS.match(line))

    def only_defines(self, line: str) -> bool:
        return bool(re.match(r"\w+ := ", line))

    def is_ordered_within(self, line: str) -> bool:
        """Statements and arguments are. Fields and the entries of a literal are not."""
        return bool(_HOLDS_STATEMENTS.search(line) or (line.endswith(("(", ",")) and not _is_group(line)))

    def renamed(self, source: str, names: Mapping[str, str]) -> str:
        return adapting.in_code(source, _LOCAL, lambda word: names.get(word[0], word[0]))

    def adapted(self, source: str, donor: Site, head: Site) -> str:
        return adapting.adapted(source, donor, head)

    def finished(self, lines: list[str], changed: Collection[int], head: Site, donors: Sequence[Site]) -> list[str]:
        lines = columns.aligned(errors.declared_once(lines, changed), changed)
        sources = (decode(each.files.read(each.path)) for each in donors if each.path in each.files.entries)
        return imports.mended(build_lines.in_step(lines, changed, sources), head, donors)

    def objections(self, repaired: Site, head: Site, donor: Site, names: Collection[str]) -> Iterable[str]:
        return soundness.objections(repaired, head, donor, names)


def _is_group(line: str) -> bool:
    return line in ("const (", "var (", "type (", "import (")
