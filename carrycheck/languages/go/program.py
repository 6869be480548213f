"""The Go code of one tree: packages, imports and declarations. A file is parsed only when it holds a wanted name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from posixpath import dirname, join

from tree_sitter import Node

from carrycheck.conventions.paths import is_under
from carrycheck.conventions.roles import is_go_test, is_vendored
from carrycheck.languages.go import constraints, gomod, syntax
from carrycheck.languages.go.scopes import Scopes, sides
from carrycheck.languages.go.sources import Files, Sources
from carrycheck.languages.go.syntax import GoFile, children, text

_LOOKED_BACK = 200  # Longer than what stands before a declared name on its line.
_ENDS_NAME = re.compile(rb"[^\w.:]")
_AFTER_KEYWORD = re.compile(rb"(?:func|type|(?:var|const)(?:\s+\w+\s*,)*|(?:var|const|type)\s*\()\s*\Z")
_BEGINS_SPEC = re.compile(rb"[\n;]\s*(?:\w+\s*,\s*)*\Z")
_PACKAGE = re.compile(rb"//.*|/\*(?s:.*?)\*/|\bpackage\s+(\w+)")
_GROUP = re.compile(rb"(?:var|const|type)\s*\(")
_PREDECLARED = frozenset({"string", "bool", "int", "int32", "int64", "error", "any", "append", "len", "make", "new"})


class Kind(StrEnum):
    FUNCTION = "function"
    METHOD = "method"
    INTERFACE_METHOD = "interface method"
    TYPE = "type"
    FIELD = "field"
    CONSTANT = "constant"
    VARIABLE = "variable"


@dataclass(frozen=True)
class Declaration:
    unit: Unit
    kind: Kind
    name: str
    node: Node
    owner: str = ""  # The type of a method or field.
    value: Node | None = None  # What a constant or variable starts as.

    @property
    def symbol(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def code(self) -> Node | None:
        """What runs when it is used."""
        return self.node.child_by_field_name("body") or self.value

    @property
    def line(self) -> int:
        return syntax.line(self.node)

    @property
    def place(self) -> str:
        return f"{self.unit.path}:{self.line}"


@dataclass(eq=False)
class Unit:
    """One parsed file."""

    path: str
    file: GoFile
    _scopes: dict[int, Scopes] = field(default_factory=dict)

    @property
    def folder(self) -> str:
        return dirname(self.path)

    @cached_property
    def declarations(self) -> list[Declaration]:
        found = [
            Declaration(
                self, Kind.METHOD if each.receiver_type else Kind.FUNCTION, each.name, each.node, each.receiver_type
            )
            for each in self.file.functions
        ]
        for group in self.file.root.named_children:
            if group.type in ("type_declaration", "const_declaration", "var_declaration"):
                for spec in children(group):
                    for each in children(spec) if spec.type == "var_spec_list" else [spec]:
                        found += self.types(each) if group.type == "type_declaration" else self._values(each)
        return found

    @cached_property
    def by_name(self) -> dict[str, list[Declaration]]:
        found = defaultdict(list)
        for declaration in self.declarations:
            found[declaration.name].append(declaration)
        return dict(found)

    def scopes(self, node: Node) -> Scopes:
        """Those of the top-level declaration that holds the node."""
        top = self.file.root.first_named_child_for_byte(node.start_byte) or self.file.root
        if top.start_byte not in self._scopes:
            self._scopes[top.start_byte] = Scopes(top)
        return self._scopes[top.start_byte]

    def _values(self, spec: Node) -> Iterator[Declaration]:
        names, values = sides(spec)
        kind = Kind.CONSTANT if spec.type == "const_spec" else Kind.VARIABLE
        for index, name in enumerate(names):
            yield Declaration(self, kind, text(name), spec, value=values[index] if len(values) == len(names) else None)

    def types(self, spec: Node) -> Iterator[Declaration]:
        """The type, and then its members."""
        owner, shape = text(spec.child_by_field_name("name")), spec.child_by_field_name("type")
        yield Declaration(self, Kind.TYPE, owner, spec)
        for member in members(shape):
            if member.type == "method_elem":
                yield Declaration(self, Kind.INTERFACE_METHOD, text(member.child_by_field_name("name")), member, owner)
            elif member.type == "field_declaration":
                embedded = text(member.child_by_field_name("type")).partition("[")[0].rpartition(".")[2]
                names = [text(name) for name in member.children_by_field_name("name") if name.is_named]
                yield from (Declaration(self, Kind.FIELD, name, member, owner) for name in names or [embedded])


def members(shape: Node | None) -> list[Node]:
    """The fields of a struct type, or the elements of an interface type."""
    if shape is not None and shape.type == "struct_type":
        return [member for fields in children(shape) for member in children(fields)]
    return children(shape) if shape is not None and shape.type == "interface_type" else []


class Program:
    """The files that a build with these tags compiles."""

    def __init__(self, tree: Files | Sources, tags: Iterable[str] = ()) -> None:
        self.sources = tree if isinstance(tree, Sources) else Sources(tree)
        self.tags = constraints.tags(*tags)
        self._units: dict[str, Unit] = {}
        self._exclusions: dict[str, str | None] = {}
        self._members: dict[tuple[str, str, str], Declaration | None] = {}
        self._folders: dict[tuple[str, str], str | None] = {}

    def unit(self, path: str) -> Unit:
        if path not in self._units:
            file = self.sources.tree.parsed(path, syntax.parse) if self.sources.read(path) else syntax.parse(b"")
            self._units[path] = Unit(path, file)
        return self._units[path]

    def package(self, folder: str) -> list[str]:
        """Its files, compiled or not."""
        return self.sources.packages.get(folder, [])

    def users_of(self, declaration: Declaration) -> list[str]:
        """The files that can see the declaration and hold its name, tests aside."""
        if declaration.name[:1].isupper():
            return self.sources.containing(declaration.name, tests=False)
        paths = (path for path in self.package(declaration.unit.folder) if not is_go_test(path))
        return [path for path in paths if declaration.name.encode(errors="replace") in self.sources.read(path)]

    def exclusion(self, path: str) -> str | None:
        """Why the file is no part of the product, as a clause."""
        if path not in self._exclusions:
            # An import compiles a package wherever it is, so of the path only the file's name and `testdata` count.
            name = path if "testdata" in path.split("/") else path.rpartition("/")[2]
            is_test = is_go_test(path)
            self._exclusions[path] = (
                "it is a test" if is_test else constraints.exclusion(name, self.sources.read(path), self.tags)
            )
        return self._exclusions[path]

    def holding(self, *words: str, among: Iterable[str] | None = None, compiled: bool = True) -> Iterator[Unit]:
        """The files that hold all these words. With `compiled` false, also tests and excluded files."""
        wanted = [word.encode(errors="replace") for word in words]
        if among is None:
            among = self.sources.containing(max(words, key=len, default=""), tests=not compiled)
        for path in among:
            if compiled and is_go_test(path):
                continue
            data = self.sources.read(path)
            if all(word in data for word in wanted) and not (compiled and self.exclusion(path)):
                yield self.unit(path)

    def member(self, folder: str, name: str, owner: str = "") -> Declaration | None:
        """A package's declaration, or with `owner` a method or field of one of its types."""
        key = (folder, name, owner)
        if key not in self._members:
            paths = (path for path in self.package(folder) if not is_go_test(path))
            likely = (path for path in paths if self._may_hold_member(path, name, owner))
            self._members[key] = next((each for each in self.declared(name, likely) if each.owner == owner), None)
        return self._members[key]

    def declared(self, name: str, paths: Iterable[str], *, compiled: bool = True) -> Iterator[Declaration]:
        """The declarations of this name in these files, all of which are parsed."""
        return (each for unit in self.holding(among=paths, compiled=compiled) for each in unit.by_name.get(name, ()))

    def functions(self, name: str, paths: Iterable[str] | None = None, *, compiled: bool = True) -> list[Declaration]:
        """The functions and methods of this name, in these files or in all."""
        paths = self.sources.declaring_function(name) if paths is None else paths
        found = self.declared(name, paths, compiled=compiled)
        return [each for each in found if each.kind in (Kind.FUNCTION, Kind.METHOD)]

    def package_name(self, folder: str) -> str:
        sources = (self.sources.read(path) for path in self.package(folder) if not self.exclusion(path))
        names = (found[1] for source in sources for found in _PACKAGE.finditer(source) if found[1])
        return next(names, b"").decode()

    def folder_of(self, import_path: str, importer: str) -> str | None:
        """Where the tree holds the package that a file in the folder `importer` imports."""
        if (import_path, importer) not in self._folders:
            folders = (folder for folder in self._places(import_path, importer) if self.package(folder))
            self._folders[import_path, importer] = next(folders, None)
        return self._folders[import_path, importer]

    def import_path(self, folder: str) -> str:
        if is_vendored(folder):
            return f"/{folder}".rpartition("/vendor/")[2]
        for root, module in self._modules:
            if is_under(folder, root):
                return join(module, folder[len(root) :].lstrip("/")).rstrip("/")
        return folder

    def _may_hold_member(self, path: str, name: str, owner: str) -> bool:
        source = self.sources.read(path)
        if not owner:
            return _may_declare(source, name)
        holds_both = name.encode(errors="replace") in source and owner.encode(errors="replace") in source
        return holds_both and (name in self.sources.functions_in(path) or _may_declare(source, owner))

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """The folder and name of each module, the deepest first."""
        paths = [
            path
            for path in self.sources.tree.files("go.mod")
            if f"/{path}".endswith("/go.mod") and not is_vendored(path)
        ]
        found = [(dirname(path), gomod.parse(self.sources.read(path)).value("module")) for path in paths]
        return sorted((each for each in found if each[1]), key=lambda each: -len(each[0]))

    def _places(self, import_path: str, importer: str) -> Iterator[str]:
        own_first = sorted(self._modules, key=lambda each: not is_under(importer, each[0]))
        for root, module in own_first:
            if is_under(import_path, module):
                yield join(root, import_path[len(module) + 1 :]).rstrip("/")
        yield from (join(root, "vendor", import_path) for root, _ in own_first[:1])
        parts = import_path.split("/")
        if not self._modules and "." in parts[0] and parts[0] != "k8s.io":  # With no go.mod, go by the path's end.
            yield from ("/".join(parts[start:]) for start in range(1, len(parts)))


def _may_declare(source: bytes, name: str) -> bool:
    """Whether the name follows a keyword, or begins a line of a group. Most files only use it, and need no parse."""
    word = name.encode(errors="replace")
    at = source.find(word) if word and name not in _PREDECLARED else -1
    while at >= 0:
        end = at + len(word)
        if source[at - 1] in b" \t\n(;," and _ENDS_NAME.match(source, end):
            start = max(0, source.rfind(b"\n", 0, at), at - _LOOKED_BACK)
            if _AFTER_KEYWORD.search(source, start, at):
                return True
            if _BEGINS_SPEC.match(source, max(start, source.rfind(b";", start, at)), at) and _GROUP.search(
                source, source.rfind(b"\nfunc ", 0, at) + 1, at
            ):
                return True
        at = source.find(word, end)
    return False
