"""The walk over one unit, and the facts of its literals, strings and comments."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from tree_sitter import Node

from carrycheck.errors import ParseError
from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.wording import LONG_TEXT, Wording
from carrycheck.languages.text.dialects import line_fact
from carrycheck.model.facts import LOCAL, Fact, Guard, Kind, comment, extent_of, loosened, readable

_LABELS = ("name", "id", "key", "path", "title", "label", "description")


class DataReading:
    """A method `_on_X` handles the nodes of type X."""

    wording: ClassVar[type[Wording]]
    _handlers: ClassVar[dict[str, Callable[[Any, Node], None]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {name.removeprefix("_on_"): getattr(cls, name) for name in dir(cls) if name.startswith("_on_")}

    def __init__(self, aliases: Mapping[str, str], name: str) -> None:
        self._words = self.wording(aliases)
        self._name = name
        self._facts: list[Fact] = []
        self._guards: tuple[Guard, ...] = ()
        self._owner = ""  # The way into the literal that is being read.
        self._apart: frozenset[int] = frozenset()

    def unit(self, nodes: list[Node], apart: frozenset[int]) -> list[Fact]:
        """`apart` are the ids of nodes within these that belong to other units."""
        self._apart = apart
        if self._name and (first := next((node for node in nodes if not node.is_extra), None)):
            self._add(Kind.DECLARATION, first, "declared", name=self._name)
        try:
            self._statements(nodes)
        except RecursionError as error:
            raise ParseError("it nests too deeply", nodes[-1].start_point[0] + 1) from error
        return self._facts

    def _statements(self, nodes: Iterable[Node]) -> None:
        raise NotImplementedError

    def _visit(self, node: Node | None) -> None:
        if node is not None and node.id not in self._apart:
            self._handlers.get(node.type, DataReading._visit_children)(self, node)

    def _visit_children(self, node: Node) -> None:
        for child in node.named_children:
            self._visit(child)

    def _add(self, kind: Kind, node: Node, key: str, *, shape: str = "", **details: Any) -> Guard:
        """Returns the fact as the guard of what stands within it."""
        (row, column), (end_row, end_column) = node.start_point, node.end_point
        key, extent = sys.intern(key), extent_of(column, end_row - row, end_column)  # Versions share most of them.
        fact = Fact(kind, key, row + 1, loosened(shape or key), extent=extent, guards=self._guards, **details)
        self._facts.append(fact)
        return key, True

    @contextmanager
    def _within(self, *guards: Guard, owner: str | None = None) -> Iterator[None]:
        outer = self._guards, self._owner
        self._guards, self._owner = (*self._guards, *guards), self._owner if owner is None else owner
        yield
        self._guards, self._owner = outer

    def _remark(self, words: str, node: Node) -> None:
        for number, line in enumerate(words.split("\n"), node.start_point[0] + 1):
            if line := line.strip("#/* \t"):
                self._facts.append(comment(line, number))

    def _on_comment(self, node: Node) -> None:
        if node.start_byte == 0 and text(node).startswith("#!"):
            self._facts.append(line_fact(text(node), 1))
        else:
            self._remark(text(node), node)

    def _string(self, node: Node) -> None:
        if self._words.brief(node) == LONG_TEXT:
            for number, line in enumerate(self._words.content(node).split("\n"), node.start_point[0] + 1):
                if line.strip():
                    fact = line_fact(line, min(number, node.end_point[0] + 1), "text: ")
                    self._facts.append(fact._replace(shape=loosened(fact.shape), name=readable(fact.name)))
        pending = parts(node)[::-1]
        while pending:
            if (part := pending.pop()).type in self._words.strings:
                pending += parts(part)[::-1]
            else:
                self._visit(part)

    def _literal(self, node: Node) -> None:
        for element in node.named_children:
            if element.is_extra or element.id in self._apart:
                self._visit(element)
            else:
                self._entry(element, *self._keyed(element))

    def _keyed(self, element: Node) -> tuple[str, Node]:
        """An element's key, if it has one, and its value."""
        key, value = element.child_by_field_name("key"), element.child_by_field_name("value")
        if element.type != "pair" or not key or not value:
            return "", element
        return self._words.brief(key).strip('"') or '""', value

    def _entry(self, element: Node, step: str, value: Node) -> None:
        said = self._words.brief(value)
        if step:
            owner = f"{self._owner}.{step}"
            key, shape = f"{owner} = {said}", f"{step} = {said}"
            guard = self._add(Kind.ENTRY, element, key, shape=shape, slot=owner, name=readable(step))
            self._visit(element.child_by_field_name("key"))
        else:
            label = self._label(self._words.bare(value))
            owner, name = f"{self._owner}[{label}]", readable(label or said)
            # An unnamed call or literal is told by the facts within it.
            weak = not label and said.endswith(("()", "{}", "[]", "<>"))
            guard = self._add(Kind.ENTRY, element, f"{owner} {said}", shape=f"[{label}] {said}", name=name, weak=weak)
        with self._within(*[guard] * (said == "func"), owner=owner):
            self._visit(value)

    def _label(self, element: Node) -> str:
        """What names an entry of a list of records: its name, or its first string."""
        if self._words.fixed.get(element.type) not in ("{}", "[]"):
            return ""
        said = [(key, self._words.brief(value)) for key, value in map(self._keyed, parts(element))]
        named = (value for label in _LABELS for key, value in said if key == label and LOCAL not in value)
        return next(named, "") or next((value for _, value in said if value.startswith('"')), "")
