"""The names that a file imports, binds and uses."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node


class Import(NamedTuple):
    node: Node
    name: str  # What it binds, if anything.
    module: str
    member: str  # Empty for the module itself.

    @property
    def source(self) -> str:
        return source_of(self.module, self.member)


def source_of(module: str, member: str) -> str:
    return f"{module}{'.' * bool(member and module.strip('.'))}{member}"


class Names(NamedTuple):
    """Of a whole file, less those that a function has to itself."""

    bound: frozenset[str]
    used: frozenset[str]
    is_open: bool  # It may bind more than can be seen.

    def is_unbound(self, name: str) -> bool:
        return not self.is_open and name not in self.bound
