"""The call graph, from syntax alone. It is built outwards from one function, and only as far as a search goes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from tree_sitter import Node

from carrycheck.languages.go.liveness import Flow
from carrycheck.languages.go.names import last_name
from carrycheck.languages.go.program import Declaration, Kind, Unit, members
from carrycheck.languages.go.resolve import External, Resolver
from carrycheck.languages.go.scopes import arguments, bare, parameters, sides
from carrycheck.languages.go.syntax import children, line, text, walk

_AROUND_CALLEE = ("parenthesized_expression", "index_expression", "type_instantiation_expression", "generic_type")
# A method that more files declare, such as `String`, says nothing about which of them a call may reach.
_COMMON_NAME_FILES = 60


class Via(StrEnum):
    """How one function leads to another, in the words of a report."""

    CALL = "calls"
    VALUE = "uses the value of"
    INTERFACE = "may call, through an interface,"
    FIELD = "may call, through a function field,"
    UNTYPED = "may call, on a value of unknown type,"
    CALLBACK = "hands a value to other code, which may call"


@dataclass(frozen=True)
class Link:
    caller: Declaration
    node: Node
    callee: Declaration
    via: Via

    @property
    def certain(self) -> bool:
        return self.via in (Via.CALL, Via.VALUE)

    def __str__(self) -> str:
        return f"{self.caller.symbol} {self.via} {self.callee.symbol} ({self.caller.unit.path}:{line(self.node)})"


Chain = tuple[Link, ...]


def call_of(name: Node) -> Node | None:
    """The call in which this name is what is called."""
    node, parent = name, name.parent
    while parent is not None and parent.type in _AROUND_CALLEE and parent.named_children[0] == node:
        node, parent = parent, parent.parent
    if parent is not None and parent.type == "type_conversion_expression" and node.type == "generic_type":
        return parent  # `f[T](x)` looks like a conversion.
    is_called = parent is not None and parent.type == "call_expression" and parent.named_children[0] == node
    return parent if is_called else None


def is_reference(node: Node) -> bool:
    if node.type in ("type_identifier", "qualified_type"):
        return node.parent is not None and node.parent.type == "generic_type"
    return node.type in ("identifier", "selector_expression")


class Graph:
    def __init__(self, resolver: Resolver, flow: Flow) -> None:
        self._resolver = resolver
        self._program = resolver.program
        self._flow = flow
        self._links: dict[tuple[Declaration, bool], list[Link]] = {}

    def reach(
        self, start: Declaration, *, certain: bool = False, callbacks: bool = False, depth: int | None = None
    ) -> Iterator[tuple[Declaration, Chain]]:
        """Every function that `start` leads to, itself first, with a shortest chain. Certain chains come first.

        `depth` bounds the links of a chain. Uncertain links fan out widely, and get half of that.
        """
        chains: dict[Declaration, Chain] = {start: ()}
        yield start, ()
        for guessing in (False,) if certain else (False, True):
            queue = deque(chains)
            while queue:
                caller = queue.popleft()
                if depth is not None and len(chains[caller]) >= (depth // 2 if guessing else depth):
                    continue
                for link in self.links(caller) + (self.links(caller, guessed=True) if guessing else []):
                    if link.callee not in chains and (callbacks or link.via is not Via.CALLBACK):
                        chains[link.callee] = (*chains[caller], link)
                        queue.append(link.callee)
                        yield link.callee, chains[link.callee]

    def links(self, caller: Declaration, *, guessed: bool = False) -> list[Link]:
        """The certain links out of a function's live code, or else the uncertain ones."""
        if (caller, guessed) not in self._links:
            find = self._guessed if guessed else self._certain
            references = filter(is_reference, self._flow.of(caller).nodes)
            self._links[caller, guessed] = [link for node in references for link in find(caller, node)]
        return self._links[caller, guessed]

    def mentions(self, callee: Declaration) -> Iterator[tuple[Declaration, Node]]:
        """Each place that names the function or may dispatch to it, in live code or not."""
        for unit in self._program.holding(among=self._program.users_of(callee)):
            for caller in unit.declarations:
                if caller != callee and caller.code and callee.name in text(caller.code):
                    for node in walk(caller.code):
                        if is_reference(node) and last_name(node) == callee.name:
                            links = (*self._certain(caller, node), *self._guessed(caller, node))
                            if any(link.callee == callee for link in links):
                                yield caller, node

    def _certain(self, caller: Declaration, node: Node) -> Iterator[Link]:
        found = self._resolver.meaning(node, caller.unit)
        if isinstance(found, Declaration) and found.code and found.kind is not Kind.CONSTANT:
            yield Link(caller, node, found, Via.CALL if call_of(node) else Via.VALUE)

    def _guessed(self, caller: Declaration, node: Node) -> Iterator[Link]:
        found, call, name = self._resolver.meaning(node, caller.unit), call_of(node), last_name(node)
        is_selected = node.type == "selector_expression"
        if isinstance(found, Declaration) and found.kind is Kind.INTERFACE_METHOD:
            yield from (Link(caller, node, method, Via.INTERFACE) for method in self._implementations(found))
        elif isinstance(found, Declaration) and found.kind in (Kind.FIELD, Kind.VARIABLE) and call:
            yield from (Link(caller, node, stored, Via.FIELD) for stored in self._stored_in(found))
        elif is_selected and call and not found and not self._resolver.imported(node.named_children[0], caller.unit):
            for method in self._namesakes(name):
                is_visible = name[:1].isupper() or method.unit.folder == caller.unit.folder
                if method.owner and is_visible and _accepts(method, len(arguments(call))):
                    yield Link(caller, node, method, Via.UNTYPED)
        if call and (found is None or isinstance(found, External)) and is_selected:
            for argument in arguments(call):
                yield from (Link(caller, argument, each, Via.CALLBACK) for each in self._offered(argument, caller.unit))

    def _namesakes(self, name: str) -> list[Declaration]:
        is_common = len(self._program.sources.declaring_function(name)) > _COMMON_NAME_FILES
        return [] if is_common else self._program.functions(name)

    def _implementations(self, method: Declaration) -> Iterator[Declaration]:
        """Methods of that name whose type has all the methods that the interface lists."""
        wanted = [text(each.child_by_field_name("name")) for each in members(method.node.parent)]
        count = len(parameters(method.node.child_by_field_name("parameters")))
        for candidate in self._namesakes(method.name):
            if candidate.owner and len(parameters(candidate.node.child_by_field_name("parameters"))) == count:
                kind = self._program.member(candidate.unit.folder, candidate.owner)
                if all(self._resolver.member(kind, name) for name in wanted if name):
                    yield candidate

    def _stored_in(self, holder: Declaration) -> Iterator[Declaration]:
        """Functions and closures that any `name: f` or `x.name = f` puts into a field or variable of this name."""
        for unit in self._program.holding(among=self._program.users_of(holder)):
            for node in walk(unit.file.root):
                if node.type == "keyed_element":
                    targets, values = children(node)[:1], children(node)[1:]
                elif node.type == "assignment_statement":
                    targets, values = sides(node)
                else:
                    continue
                for target, value in zip(targets, map(bare, values), strict=False):
                    if last_name(target) != holder.name:
                        continue
                    if value.type == "func_literal":
                        yield Declaration(unit, Kind.VARIABLE, holder.name, node, holder.owner, value)
                    elif isinstance(found := self._resolver.meaning(value, unit), Declaration) and found.code:
                        yield found

    def _offered(self, argument: Node, unit: Unit) -> Iterator[Declaration]:
        """The exported methods of an argument's type: a framework calls `Reconcile` this way."""
        kind = self._resolver.type_of(argument, unit)
        if isinstance(kind, Declaration):
            for holder in self._program.holding(f"{kind.name})", among=self._program.package(kind.unit.folder)):
                for method in holder.declarations:
                    if method.kind is Kind.METHOD and method.owner == kind.name and method.name[:1].isupper():
                        yield method


def _accepts(function: Declaration, count: int) -> bool:
    declared = parameters(function.node.child_by_field_name("parameters"))
    return len(declared) == count or any(each.type.startswith("variadic") for _, each in declared)
