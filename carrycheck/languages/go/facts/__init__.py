"""Go, as the engine sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from posixpath import basename, dirname

from carrycheck.conventions.roles import is_go_test
from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.go import constraints, syntax
from carrycheck.languages.go import functions as go_functions
from carrycheck.languages.go.facts import declarations
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.units import Unit
from carrycheck.model.facts import SIGNATURE, WORD, Fact, Kind

_VALUE = re.compile(rb"\n(?:type |var |const |\t(?=\w+ +(?:[\w.]+ +)?= ))(\w+)")
_CONSTANT = re.compile(rb'\n(?:const |var |\t)(\w+) +(?:[\w.]+ +)?= ("[^"\n]*")(?= *(?://|\r?\n))')
_IMPORTED = re.compile(r'(?m)^(?:import|[ \t])[ \t\w.]*+"([^"\s]++)"[ \t\r]*+(?://.*)?$')
_DEFINITION = re.compile(r"(?m)^[ \t]*+(?:var )?(\w++) \W{0,2}= (.*)")
# Some forks run a linter of their own, which adds blank lines to most functions.
_LAYOUT = re.compile(r"\n\s+")
# A method may serve an interface, and `init` and `main` run unnamed.
_PRIVATE = re.compile(r"(?!init$|main$)[a-z]\w*")
_TEST = re.compile(r"(?:\w+\.)?Test(?![a-z])|\w+ ")  # The last is a Ginkgo suite and its text.


class _Go(Language):
    name = "go"
    is_code = shares_preamble = True
    endings = (".go",)
    anonymous = ("", "_", "init")
    entry_points = ("main", "init", "_")

    def read(self, data: bytes) -> Outline:
        return declarations.outline(data, self)

    def fault(self, data: bytes) -> ParseError | None:
        file = syntax.parse(data)
        code = [node for node in file.root.named_children if node.type not in ("comment", "package_clause")]
        late = (node for above, node in pairwise(code) if node.type == "import_declaration" != above.type)
        line = file.error_line or next(map(syntax.line, late), None)
        return ParseError("not valid Go", line) if line else None

    def declared_names(self, data: bytes, functions: bool) -> set[str]:
        if functions:
            return {name.lower() for _, name in go_functions.declared(data)}
        return {name.decode().lower() for name in _VALUE.findall(data)}

    def namespace(self, path: str) -> str:
        return dirname(path)

    def declared_symbols(self, data: bytes) -> set[str]:
        functions = (".".join(filter(None, each)) for each in go_functions.declared(data))
        return {*functions, *(name.decode() for name in _VALUE.findall(data))}.difference(self.anonymous)

    def build_together(self, files: Mapping[str, bytes]) -> bool:
        packages = {syntax.parse(data).package for data in files.values()}
        return len(packages) == 1 and not any(constraints.exclusion(*each) for each in files.items())

    def exclusion(self, path: str, data: bytes, tags: Iterable[str] = ()) -> str | None:
        return constraints.exclusion(basename(path), data, constraints.tags(*tags))

    def is_exported(self, name: str) -> bool:
        return name[:1].isupper()

    def is_private(self, name: str) -> bool:
        return bool(_PRIVATE.fullmatch(name))

    def imported(self, source: str) -> set[str]:
        return {word for path in _IMPORTED.findall(source) for word in WORD.findall(path)[-1:]}

    def required_parameters(self, function: Unit) -> int:
        signature = [fact for fact in function.facts if fact.name == SIGNATURE and fact.key.startswith("parameters ")]
        return len(signature) - ("..." in function.source.partition("func ")[2].partition("{\n")[0])

    def definitions(self, source: str) -> Iterable[tuple[str, str]]:
        return _DEFINITION.findall(source)

    def has_place(self, fact: Fact) -> bool:
        return super().has_place(fact) or (fact.kind is Kind.ENTRY and not fact.slot)

    def constants(self, data: bytes) -> dict[str, str]:
        return {name.decode(): decode(value) for name, value in _CONSTANT.findall(data)}

    def without_layout(self, source: str) -> str:
        return _LAYOUT.sub("\n", source)

    def code_of(self, source: str) -> str:
        return declarations.blanked(source)

    def is_test_file(self, path: str) -> bool:
        return is_go_test(path)

    def is_test(self, name: str) -> bool:
        return bool(_TEST.match(name))


GO = _Go()
