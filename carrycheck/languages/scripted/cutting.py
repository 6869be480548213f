"""Cuts a syntax tree into units. A language says which statements declare something."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.scripted.data import DataReading
from carrycheck.languages.units import Unit
from carrycheck.model.facts import Fact


class Declared(NamedTuple):
    name: str  # With its owners.
    is_function: bool = False
    is_registered: bool = False
    members: Node | None = None  # The body in which further units may stand.
    hides: str = ""  # Of two with one name and the same word here, one is out of reach. Empty if it may repeat.


Declares = Callable[[Node, str], Declared | None]  # Of a statement and the name of its owner.


class Cutter:
    def __init__(self, declares: Declares, reading: type[DataReading], aliases: Callable[[], Mapping[str, str]]):
        self._declares, self._reading, self._aliases = declares, reading, cache(aliases)
        self._seen: set[tuple[str, str]] = set()

    def outline(self, root: Node, language: Language) -> Outline:
        result, found = Outline(language), list(self._cut(root, ""))
        taken = {node.id for _, nodes in found for node in nodes}
        rest = [node for node in root.named_children if node.id not in taken]
        result.add(Unit("", 1, "\n".join(map(text, rest)), partial(self._read, "", rest, frozenset())))
        for declared, nodes in found:
            self._add(result, declared, nodes)
        return result

    def _cut(self, body: Node, owner: str) -> Iterator[tuple[Declared, list[Node]]]:
        """Each declaration with the comments and decorators above it. A file's first comments are the file's."""
        above: list[Node] = []
        last: Node | None = None
        for node in body.named_children:
            if node.type == "decorator" or node.is_extra:
                is_beside = last and last.end_point[0] == node.start_point[0]
                if node.type == "decorator" or ((last or owner) and not is_beside):
                    above.append(node)
                continue
            if declared := self._declares(node, owner):
                is_decorated = any(each.type == "decorator" for each in above)
                yield declared._replace(is_registered=declared.is_registered or is_decorated), [*above, node]
            above, last = [], node

    def _add(self, result: Outline, declared: Declared, nodes: list[Node]) -> None:
        name, line = declared.name, nodes[-1].start_point[0] + 1
        if declared.hides and (name, declared.hides) in self._seen:
            result.doubled.append((name, line))
        self._seen.add((name, declared.hides))
        members = list(self._cut(declared.members, name)) if declared.members else []
        apart = [node for _, inner in members for node in inner]
        read = partial(self._read, name, nodes, frozenset(node.id for node in apart))
        source = "".join(f"{_without(node, apart)}\n" for node in nodes)
        result.add(Unit(name, line, source, read, declared.is_function, declared.is_registered))
        for member in members:
            self._add(result, *member)

    def _read(self, name: str, nodes: list[Node], apart: frozenset[int]) -> list[Fact]:
        return self._reading(self._aliases(), name).unit(nodes, apart)


def _without(node: Node, inner: Sequence[Node]) -> str:
    """Its source from the start of its line, less some nodes within it."""
    data, start = node.text or b"", node.start_byte
    cuts = [at - start for each in inner if start <= each.start_byte < node.end_byte for at in each.byte_range]
    edges = [0, *cuts, len(data)]
    kept = (data[first:last] for first, last in zip(edges[::2], edges[1::2], strict=True))
    return " " * node.start_point[1] + b"".join(each for each in kept if each.strip(b", \t\n")).decode().rstrip()


def captured(query: Query, root: Node) -> list[Node]:
    found = QueryCursor(query).captures(root).values()
    return sorted((node for nodes in found for node in nodes), key=lambda node: node.start_byte)


def repeated_keys(literals: Iterable[Node], key_of: Callable[[Node], str]) -> list[tuple[str, int]]:
    """The last value of a key wins, and no compiler need say so."""
    found = []
    for literal in literals:
        seen = set()
        for element in parts(literal):
            if (key := key_of(element)) and key in seen:
                found.append((f"the key {key}", element.start_point[0] + 1))
            seen.add(key)
    return found
