"""Finds Go symbols by the names that people write: `Func`, `pkg.Func`, `Type.Method`, `path/to/pkg.Type.Field`."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cache
from posixpath import dirname

from tree_sitter import Node

from carrycheck.languages.go.functions import imports
from carrycheck.languages.go.program import Declaration, Kind, Unit
from carrycheck.languages.go.resolve import External, Resolver
from carrycheck.languages.go.scopes import Local, bare
from carrycheck.languages.go.syntax import default_alias, text


@dataclass(frozen=True)
class Name:
    qualifier: str
    last: str

    @classmethod
    def of(cls, written: str) -> Name:
        qualifier, _, last = written.rpartition(".")
        return cls(qualifier, last)

    def __str__(self) -> str:
        return f"{self.qualifier}.{self.last}" if self.qualifier else self.last


def last_name(node: Node) -> str:
    """`c` for `a.b.c` and for `c`. Empty for any other expression."""
    node = bare(node)
    if node.type in ("selector_expression", "qualified_type"):
        return text(node.named_children[-1])
    return text(node) if node.type in ("identifier", "type_identifier") else ""


class Names:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._program = resolver.program
        self._aliases: dict[str, set[str]] = {}

    def find(
        self,
        name: Name,
        *,
        functions: bool = False,
        compiled: bool = True,
        folders: Container[str | None] | None = None,
    ) -> list[Declaration]:
        """The declarations that the name may mean. A bare name means a method or field only if nothing else has it."""
        paths = filter(self._may_fit(name.qualifier), self._holders(name.last, functions, compiled, folders))
        search = self._program.functions if functions else self._program.declared
        found = [each for each in search(name.last, paths, compiled=compiled) if self.fits(name, each)]
        return [each for each in found if not each.owner] or found

    def fits(self, name: Name, found: Declaration | External) -> bool:
        if found.name != name.last:
            return False
        package = name.qualifier
        if package and found.owner:
            package, _, owner = package.rpartition(".")
            if owner != found.owner:
                return False
        if isinstance(found, External):
            return not package or self._names_package(package, found.package)
        if not package or package == found.unit.file.package or f"/{found.unit.folder}".endswith(f"/{package}"):
            return True
        return self._names_package(package, self._program.import_path(found.unit.folder))

    def refers(self, node: Node, unit: Unit, name: Name, meant: list[Declaration]) -> bool:
        """Whether the node is that symbol. `meant` are its declarations, and empty for one from outside the tree."""
        if last_name(node) != name.last:
            return False
        found = self._resolver.meaning(node, unit)
        if isinstance(found, Local):
            return False
        if meant:
            return found in meant
        operand = bare(node).child_by_field_name("operand")
        if found is None and (operand is None or self._resolver.imported(operand, unit)):
            # A built-in, a dot import, or a name that its package no longer declares.
            dotted = [External(path, name.last) for alias, path, _ in unit.file.import_specs if alias == "."]
            return operand is None and (not name.qualifier or any(self.fits(name, each) for each in dotted))
        if not name.qualifier or (found and self.fits(name, found)):
            return True
        if operand is None or f".{''.join(text(operand).split())}".endswith(f".{name.qualifier}"):
            return operand is not None
        kind = self._resolver.type_of(operand, unit)  # The method may come from a type that this one embeds.
        return isinstance(kind, Declaration | External) and self.fits(Name.of(name.qualifier), kind)

    def shortest(self, declaration: Declaration, *, qualified: bool = False) -> str | None:
        """The shortest name that means this declaration alone. With `qualified`, one that has its package."""
        parts = declaration.unit.folder.split("/")
        folders = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
        for package in (*(() if qualified else ("",)), declaration.unit.file.package, *folders):
            written = f"{package}.{declaration.symbol}" if package else declaration.symbol
            found = self.find(Name.of(written), functions=declaration.kind in (Kind.FUNCTION, Kind.METHOD))
            if {(each.unit.folder, each.symbol) for each in found} == {(declaration.unit.folder, declaration.symbol)}:
                return written
        return None

    def lasting(self, declaration: Declaration) -> str | None:
        """A name that will mean it alone even when another package gains a namesake, as on real syncs they do."""
        owner = self._program.member(declaration.unit.folder, declaration.owner) if declaration.owner else None
        if owner and (written := self.shortest(owner)):
            return f"{written}.{declaration.name}"
        return self.shortest(declaration, qualified=not declaration.owner)

    def _holders(self, word: str, functions: bool, compiled: bool, folders: Container[str | None] | None) -> list[str]:
        sources = self._program.sources
        if folders is None:
            return sources.declaring_function(word) if functions else sources.containing(word, tests=not compiled)
        paths = (path for folder, paths in sources.packages.items() if folder in folders for path in paths)
        return [path for path in paths if word.encode(errors="replace") in sources.read(path)]

    def _may_fit(self, qualifier: str) -> Callable[[str], bool]:
        """Rules files out before they are parsed, which matters for a name as common as `String`."""
        word = re.escape(re.split(r"[./]", qualifier)[-1].encode(errors="replace"))
        # The qualifier as a package's name, a receiver's type, or a type that is being declared.
        declares = re.compile(word + rb"(?:(?<=package " + word + rb")\b|\s*[)\[]|\s+(?:struct|interface)\b)")

        @cache
        def is_package(folder: str) -> bool:
            is_folder = f"/{folder}".endswith(f"/{qualifier}")
            return is_folder or self._names_package(qualifier, self._program.import_path(folder))

        read = self._program.sources.read
        return lambda path: not qualifier or bool(declares.search(read(path))) or is_package(dirname(path))

    def _names_package(self, word: str, import_path: str) -> bool:
        """By its path's end, its usual name, the Kubernetes habit (`corev1`), or an alias anywhere in the tree."""
        if f"/{import_path}".endswith(f"/{word}") or word == default_alias(import_path):
            return True
        if word == "".join(import_path.split("/")[-2:]):
            return True
        if word not in self._aliases:
            sources = self._program.sources
            specs = (spec for each in sources.containing(word) for spec in imports(sources.read(each)))
            self._aliases[word] = {path for alias, path in specs if alias == word}
        return import_path in self._aliases[word]
