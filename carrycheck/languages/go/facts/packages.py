"""What the Go packages of one tree declare, as far as a repair must know."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from posixpath import dirname, join, normpath
from typing import NamedTuple

from tree_sitter import Node

from carrycheck.conventions.roles import is_go_test, is_vendored
from carrycheck.errors import Unreadable
from carrycheck.languages.editing import Files
from carrycheck.languages.go import syntax
from carrycheck.languages.go.scopes import parameters, result_types
from carrycheck.languages.go.syntax import children, text

_MODULE = re.compile(rb'(?m)^module\s+"?([^\s"]+)')
_QUALIFIER = re.compile(r"\w+\.(?=\w)|\s")
_CONSTRAINED = re.compile(rb"(?m)^//go:build ")


class Declared(NamedTuple):
    name: str
    owner: str  # The type of a field or method.
    type: str  # Without packages, so that it stays the same when a type moves.
    takes: tuple[str, ...] | None = None  # A function's parameters.
    gives: int = 0
    body: int = 0  # A hash of a function's body or a constant's value, by which it is known under any name.


class _File(NamedTuple):
    package: str
    is_constrained: bool
    declared: list[Declared]


Package = dict[str, list[Declared]]  # By name.


def plain_type(node: Node | None) -> str:
    return _QUALIFIER.sub("", text(node)).replace("interface{}", "any")


def parameter_type(declaration: Node) -> str:
    return "..." * declaration.type.startswith("variadic") + plain_type(declaration.child_by_field_name("type"))


class Packages:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._packages: dict[tuple[str, str], Package] = {}

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._files.entries:
            if path.endswith((".go", "go.mod")) and not is_vendored(path):
                found[dirname(path)].append(path)
        return dict(found)

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        found = []
        for folder, paths in self.folders.items():
            with suppress(Unreadable):
                if join(folder, "go.mod") in paths and (
                    name := _MODULE.search(self._files.read(join(folder, "go.mod")))
                ):
                    found.append((name[1].decode(errors="replace"), folder))
        return sorted(found, reverse=True)

    def folder_of(self, import_path: str) -> str | None:
        """None for a package of another repository."""
        for module, folder in self._modules:
            if f"{import_path}/".startswith(f"{module}/"):
                return normpath(join(folder, import_path[len(module) + 1 :])).removeprefix(
                    "." * (import_path == module)
                )
        return None

    def imported(self, folder: str) -> Package:
        return self._package(folder, "")

    def seen_from(self, path: str) -> Package:
        """A test also sees what other tests declare."""
        is_test = is_go_test(path) and path in self._files.entries
        return self._package(dirname(path), self._files.parsed(path, _read).package if is_test else "")

    def twice(self, path: str) -> set[str]:
        """The names of a file that its package declares more than once."""
        own, seen = self._files.parsed(path, _read), set()
        for other in self.folders.get(dirname(path), ()):
            if other.endswith(".go") and other != path:
                file = self._files.parsed(other, _read)
                if file.package == own.package and not (file.is_constrained and own.is_constrained):
                    seen |= {each[:2] for each in file.declared}
        return {each.name for each in own.declared if each[:2] in seen} - {"_", "init"}

    def _package(self, folder: str, tested: str) -> Package:
        if (folder, tested) not in self._packages:
            found = defaultdict(list)
            for path in self.folders.get(folder, ()):
                if path.endswith(".go") and (tested or not is_go_test(path)):
                    with suppress(Unreadable):
                        file = self._files.parsed(path, _read)
                        for each in file.declared if file.package == (tested or file.package) else ():
                            found[each.name].append(each)
            self._packages[folder, tested] = dict(found)
        return self._packages[folder, tested]


@lru_cache(maxsize=8)
def packages_of(files: Files) -> Packages:
    return Packages(files)


def top_level(package: Package, name: str) -> list[Declared]:
    return [each for each in package.get(name, ()) if not each.owner]


def _read(data: bytes) -> _File:
    file = syntax.parse(data)
    declared = [_function(each.node, each.name, each.receiver_type) for each in file.functions]
    for node in file.root.named_children:
        if node.type in ("type_declaration", "var_declaration", "const_declaration"):
            declared += _specs(node)
    return _File(file.package, bool(_CONSTRAINED.search(data)), declared)


def _function(node: Node, name: str, owner: str) -> Declared:
    takes = tuple(parameter_type(each) for _, each in parameters(node.child_by_field_name("parameters")))
    gives = [plain_type(each) for each in result_types(node)]
    body = hash("".join(text(node.child_by_field_name("body")).split()))
    return Declared(name, owner, f"({', '.join(takes)}) {', '.join(gives)}".strip(), takes, len(gives), body)


def _specs(declaration: Node) -> Iterator[Declared]:
    for spec in children(declaration):
        if spec.type.endswith("_list"):
            yield from _specs(spec)
            continue
        kind = spec.child_by_field_name("type")
        value = hash(text(spec.child_by_field_name("value"))) if spec.type == "const_spec" else 0
        is_composite = kind and kind.type in ("struct_type", "interface_type")
        for name in (text(each) for each in spec.children_by_field_name("name") if each.is_named):
            yield Declared(name, "", kind.type if kind and is_composite else plain_type(kind), body=value)
            yield from _members(kind, name) if kind and is_composite else ()


def _members(kind: Node, owner: str) -> Iterator[Declared]:
    for member in children(children(kind)[0] if kind.type == "struct_type" else kind):
        names = [text(each) for each in member.children_by_field_name("name") if each.is_named]
        if member.type == "method_elem":
            yield _function(member, names[0], owner)
        elif member.type == "field_declaration":
            said = plain_type(member.child_by_field_name("type"))
            yield from (Declared(name, owner, said) for name in names or [said])
