"""A Go file as declarations. It is cut at the top level first, so that only those that differ are ever parsed.

Cutting first also keeps a syntax error within its own declaration.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

from tree_sitter import Node

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.go import functions, syntax
from carrycheck.languages.go.facts.body import Reading
from carrycheck.languages.go.facts.comments import remark
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.units import Unit
from carrycheck.model.facts import Fact, Kind

NOT_CODE = re.compile(
    r"""("[^"\\\n]*(?:\\.[^"\\\n]*)*"|//[^\n]*|`[^`]*`|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|/\*.*?(?:\*/|\Z))""", re.DOTALL
)
_START = re.compile(r"\n[ \t]*(?:func|type|var|const|import)\b")
_IMPORT = re.compile(r"\s*import")
_SINGLE = re.compile(r"\s*(?:type|var|const)\s+(\w+)(?!\s*,)\b")
_SUITE = re.compile(r"""var\s+_\s*=\s*(?:\w+\.)?(\w+)\(\s*["`]([^"`\n]*)""")
# These hold for the whole package, wherever they stand.
_FILE_MARKER = re.compile(r"\n[ \t]*//[ \t]*(?:\+kubebuilder:(?:rbac|webhook):|go:generate ).*")
_ALIAS = re.compile(r"(\b\w+|\.)[ \t]*\Z")
_LONGEST_HEADING = 500  # Up to the bracket after the name.
_MAY_REPEAT = ("", "_", "init")

Imports = Callable[[], dict[str, str]]


def blanked(source: str) -> str:
    """The code alone: comments and the insides of strings are gone, and every line keeps its number."""
    pieces = NOT_CODE.split(source)
    pieces[1::2] = ['""' if each[0] == '"' else "\n" * each.count("\n") for each in pieces[1::2]]
    return "".join(pieces)


@dataclass(eq=False)
class _Piece:
    """Whole lines of the file: one declaration, with the comments above it."""

    source: str
    code: str
    offset: int  # How many lines come before it.

    @property
    def file(self) -> syntax.GoFile:
        """Not kept: a syntax tree takes thirty times its source, and is of no use once the facts are read."""
        return syntax.parse(self.source.encode("utf-8", "replace"))

    @property
    def line(self) -> int:
        return self.offset + 1 + self.code[: len(self.code) - len(self.code.lstrip())].count("\n")

    def line_at(self, position: int) -> int:
        return self.offset + 1 + self.source.count("\n", 0, position)

    def nodes(self) -> list[Node]:
        if line := (file := self.file).error_line:
            raise ParseError("not valid Go", self.offset + line)
        return file.root.named_children


def outline(data: bytes, language: Language) -> Outline:
    source = decode(data)
    markers: list[tuple[str, int]] = []
    if "+kubebuilder:" in source or "go:generate" in source:
        source = f"\n{source}"
        markers = [(each[0][1:], source.count("\n", 0, each.end())) for each in _FILE_MARKER.finditer(source)]
        source = _FILE_MARKER.sub("\n", source)[1:]
    header, *pieces = _cut(source)
    preamble = [header, *(piece for piece in pieces if _IMPORT.match(piece.code))]
    imports = cache(lambda: {name: path for name, path, _ in _imports(preamble) if name not in "_."})

    result = Outline(language)
    top = "".join(piece.source for piece in preamble) + "".join(text for text, _ in markers)
    result.add(Unit("", 1, top, partial(_file_facts, preamble, markers)))
    for piece in pieces:
        for unit in () if piece in preamble else _units(piece, imports):
            if unit.name in result.units and unit.name not in _MAY_REPEAT and " " not in unit.name:
                result.doubled.append((unit.name, unit.line))
            result.add(unit)
    return result


def _cut(source: str) -> list[_Piece]:
    code = blanked(source)
    lines, code_lines = source.split("\n"), code.split("\n")
    starts, depth, number, position = [0], 0, 0, 0
    for found in _START.finditer(code):
        before = code[position : found.start()]
        depth += before.count("{") + before.count("(") - before.count("}") - before.count(")")
        number += before.count("\n")
        position = found.start()
        # A named function is never nested, so one at the margin ends a declaration whose brackets do not match.
        if depth <= 0 or (
            code[position + 1] == "f" and functions.declared_first(code[position : position + _LONGEST_HEADING])
        ):
            depth, start = 0, number + 1
            while start > starts[-1] + 1 and not code_lines[start - 1].strip() and "`" not in lines[start - 1][-1:]:
                start -= 1
            # Blank lines of code may be the tail of a string or comment that began in the previous declaration.
            while start <= number and lines[start].strip() and not lines[start].lstrip().startswith(("//", "/*")):
                start += 1
            above = lines[start : number + 1]
            is_comment = all(line[:2] in ("", "//") for line in above) or not blanked("\n".join(above)).strip()
            starts.append(start if is_comment else number + 1)
    return [
        _Piece("\n".join(lines[start:end]), "\n".join(code_lines[start:end]), start)
        for start, end in pairwise([*starts, len(lines)])
    ]


def _units(piece: _Piece, imports: Imports) -> Iterator[Unit]:
    def whole(name: str, is_function: bool = False) -> Unit:
        def read() -> list[Fact]:
            return Reading(imports(), piece.offset).declaration(name, piece.nodes())

        return Unit(name, piece.line, piece.source.strip(), read, is_function)

    if function := functions.declared_first(piece.code):
        yield whole(".".join(filter(None, function)), is_function=True)
    elif single := _SINGLE.match(piece.code):
        suite = single[1] == "_" and _SUITE.search(piece.source)
        yield whole(f"{suite[1]} {suite[2]}" if suite else single[1])
    elif piece.file.error_line:
        yield whole("_")
    else:
        yield from _specs(piece, imports)


def _specs(piece: _Piece, imports: Imports) -> Iterator[Unit]:
    """Each member of a `const ( ... )`, `var ( ... )` or `type ( ... )` group is a unit of its own."""
    pending, above = list(reversed(piece.nodes())), []
    while pending:
        node = pending.pop()
        if node.type.endswith(("_declaration", "_spec_list")):
            pending.extend(reversed(node.named_children))
            continue
        above.append(node)
        if node.type != "comment":
            name = syntax.text(node.child_by_field_name("name")) or "_"
            read = partial(lambda name, nodes: Reading(imports(), piece.offset).declaration(name, nodes), name, above)
            yield Unit(name, piece.offset + syntax.line(node), "\n".join(map(syntax.text, above)), read)
            above = []


def _file_facts(preamble: list[_Piece], markers: list[tuple[str, int]]) -> Iterator[Fact]:
    for text, line in markers:
        yield from remark(text.strip(), line)
    for piece in preamble:
        if piece.code.count("(") != piece.code.count(")"):
            raise ParseError("not valid Go", piece.line)
        for found in NOT_CODE.finditer(piece.source):
            if found[0].startswith("/"):
                yield from remark(found[0], piece.line_at(found.start()))
    for name, path, line in _imports(preamble):
        slot = "" if name in "_." else f"import {name}"
        # Any other import shows in the code that uses it.
        yield Fact(Kind.IMPORT, f"import {name} = {path}", line, path, slot, path, weak=name != "_")


def _imports(preamble: list[_Piece]) -> Iterator[tuple[str, str, int]]:
    """The name, path and line of each. Every file that is opened needs them, so they are found without parsing."""
    for piece in preamble:
        for found in NOT_CODE.finditer(piece.source):
            if found[0].startswith(('"', "`")):
                start = max(found.start() - 80, piece.source.rfind("\n", 0, found.start()) + 1)
                path, named = found[0][1:-1], _ALIAS.search(piece.source, start, found.start())
                name = named[1] if named and named[1] != "import" else syntax.default_alias(path)
                yield name, path, piece.line_at(found.start())
