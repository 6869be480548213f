"""What a name in Go code refers to, from as much of the types as syntax shows."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

from tree_sitter import Node

from carrycheck.languages.go.program import Declaration, Kind, Program, Unit, members
from carrycheck.languages.go.scopes import FUNCTIONS, How, Local, ancestors, arguments, bare, enclosing, result_types
from carrycheck.languages.go.syntax import children, text

# Types are followed through this many variables, fields and calls. It also ends cycles in code that does not compile.
_STEPS = 40


@dataclass(frozen=True)
class External:
    """Something of a package that the tree does not hold. `package` is empty where not even that is known."""

    package: str
    name: str
    owner: str = ""


@dataclass(frozen=True)
class Unnamed:
    """A type that is written out: a slice, map, channel, function, struct or interface."""

    node: Node
    unit: Unit


Meaning = Declaration | External | Local | None
Type = Declaration | External | Unnamed | None


def _local_type(name: Node, unit: Unit) -> Declaration | None:
    """One that the function around the name declares."""
    if name.type != "type_identifier" or b"\ttype %s " % name.text not in unit.file.source:
        return None
    groups = (e for outer in ancestors(name) if outer.type == "statement_list" for e in outer.named_children)
    specs = (spec for each in groups if each.type == "type_declaration" for spec in children(each))
    found = (e for e in specs if e.start_byte <= name.start_byte and text(e.child_by_field_name("name")) == text(name))
    return next((next(unit.types(each)) for each in found), None)


class Resolver:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._meanings: dict[tuple[Unit, Node], Meaning] = {}

    def meaning(self, node: Node, unit: Unit, steps: int = 0) -> Meaning:
        """For a name or a selector. None where syntax does not tell."""
        if (unit, node) not in self._meanings:
            self._meanings[unit, node] = None
            self._meanings[unit, node] = self._meaning(bare(node), unit, steps + 1) if steps < _STEPS else None
        return self._meanings[unit, node]

    def imported(self, node: Node | None, unit: Unit) -> str | None:
        """The import path, if this node is the name of a package."""
        if node is None or node.type not in ("identifier", "package_identifier") or unit.scopes(node).of(node):
            return None
        if path := unit.file.imports.get(name := text(node)):
            return path
        if self.program.member(unit.folder, name):
            return None
        for _, path, spec in unit.file.import_specs:  # A package need not be named after its folder.
            folder = self.program.folder_of(path, unit.folder)
            if (
                folder is not None
                and not spec.child_by_field_name("name")
                and self.program.package_name(folder) == name
            ):
                return path
        return None

    def type_of(self, node: Node, unit: Unit, index: int = 0, steps: int = 0) -> Type:
        """The type of an expression, or of its result number `index`. Pointers are left out."""
        node, steps = bare(node), steps + 1
        operand = node.child_by_field_name("operand")
        if steps > _STEPS:
            return None
        if node.type in ("identifier", "selector_expression"):
            return self._type_of_name(self.meaning(node, unit, steps), unit, steps)
        if node.type in ("composite_literal", "type_assertion_expression", "type_conversion_expression"):
            return self.named(node.child_by_field_name("type"), unit, steps)
        if node.type == "call_expression":
            return self._result(node, unit, index, steps)
        if node.type == "func_literal":
            return Unnamed(node, unit)
        if operand is None:
            return None
        whole = self.type_of(operand, unit, 0, steps)
        is_element = node.type == "index_expression" or text(node.child_by_field_name("operator")) == "<-"
        return self._element(whole, steps) if is_element else whole

    def named(self, node: Node | None, unit: Unit, steps: int = 0) -> Type:
        """The type that a type expression stands for."""
        while node is not None and node.type in ("pointer_type", "parenthesized_type", "generic_type", "type_elem"):
            node = next(iter(children(node)), None)
        if node is None or steps > _STEPS:
            return None
        if node.type not in ("type_identifier", "qualified_type", "identifier", "selector_expression"):
            return Unnamed(node, unit)
        found = self.meaning(node, unit, steps)
        if isinstance(found, Declaration) and found.node.type == "type_alias":
            return self.named(found.node.child_by_field_name("type"), found.unit, steps + 1)
        return None if isinstance(found, Local) else found

    def underlying(self, kind: Type, steps: int = 0) -> Type:
        while isinstance(kind, Declaration) and steps < _STEPS:
            kind, steps = self.named(kind.node.child_by_field_name("type"), kind.unit, steps), steps + 1
        return kind

    def member(self, kind: Type, name: str) -> Declaration | External | None:
        """A method or field, also of embedded types: the shallowest one wins."""
        outside = None
        level, seen = [kind], set()
        while level:
            deeper: list[Type] = []
            for each in level:
                if isinstance(each, External):
                    outside = outside or External(each.package, name, each.name)
                elif isinstance(each, Declaration):
                    if found := self.own_member(each, name):
                        return found
                    deeper.append(self.named(each.node.child_by_field_name("type"), each.unit))
                elif isinstance(each, Unnamed):
                    for part in members(each.node):
                        if not part.child_by_field_name("name"):
                            deeper.append(self.named(part.child_by_field_name("type") or part, each.unit))
            seen.update(level)
            level = [each for each in deeper if each not in seen]
        return outside

    def own_member(self, kind: Declaration, name: str) -> Declaration | None:
        if enclosing(kind.node, *FUNCTIONS):
            return next((each for each in kind.unit.types(kind.node) if each.owner and each.name == name), None)
        # A method may be declared on an alias of its type.
        aliases = (x for x in kind.unit.declarations if x.node.type == "type_alias" and not x.owner)
        owners = chain([kind.name], (x.name for x in aliases if text(x.node.child_by_field_name("type")) == kind.name))
        return next(filter(None, (self.program.member(kind.unit.folder, name, owner) for owner in owners)), None)

    def _meaning(self, node: Node, unit: Unit, steps: int) -> Meaning:
        if node.type in ("identifier", "type_identifier"):
            found = (
                unit.scopes(node).of(node) or _local_type(node, unit) or self.program.member(unit.folder, text(node))
            )
            dotted = (
                self._in_package(path, text(node), unit) for name, path, _ in unit.file.import_specs if name == "."
            )
            return found or next((each for each in dotted if isinstance(each, Declaration)), None)
        if node.type in ("index_expression", "type_instantiation_expression", "generic_type"):  # `f[T]`
            indexed = self.meaning(children(node)[0], unit, steps)
            is_generic = isinstance(indexed, Declaration) and indexed.kind is Kind.FUNCTION
            return indexed if is_generic or isinstance(indexed, External) else None
        if node.type not in ("selector_expression", "qualified_type") or len(parts := children(node)) != 2:
            return None
        if path := self.imported(parts[0], unit):
            return self._in_package(path, text(parts[1]), unit)
        return self.member(self.type_of(parts[0], unit, 0, steps), text(parts[1]))

    def _in_package(self, path: str, name: str, unit: Unit) -> Declaration | External | None:
        folder = self.program.folder_of(path, unit.folder)
        return External(path, name) if folder is None else self.program.member(folder, name)

    def _type_of_name(self, found: Meaning, unit: Unit, steps: int) -> Type:
        if isinstance(found, Local):
            if found.type is not None:
                return self.named(found.type, unit, steps)
            first = found.assignments[0] if found.assignments else None
            if first is None or first.value is None:
                return None
            if first.how is How.RANGE:
                return self._element(self.type_of(first.value, unit, 0, steps), steps) if first.index else None
            return self.type_of(first.value, unit, first.index or 0, steps)
        if isinstance(found, Declaration):
            if found.kind is Kind.TYPE:
                return found  # As in the method expression `T.Method`.
            if found.kind in (Kind.FUNCTION, Kind.METHOD, Kind.INTERFACE_METHOD):
                return Unnamed(found.node, found.unit)
            if declared := found.node.child_by_field_name("type"):
                return self.named(declared, found.unit, steps)
            return self.type_of(found.value, found.unit, 0, steps) if found.value else None
        return External("", "") if found else None

    def _result(self, call: Node, unit: Unit, index: int, steps: int) -> Type:
        callee, given = call.child_by_field_name("function"), arguments(call)
        if text(callee) in ("new", "make", "append") and given:
            return self.type_of(given[0], unit, 0, steps) or self.named(given[0], unit, steps)
        kind = self.type_of(callee, unit, 0, steps) if callee else None
        if isinstance(kind, Declaration) and callee and self.meaning(callee, unit, steps) == kind:
            return kind  # A conversion.
        kind = self.underlying(kind, steps)
        if isinstance(kind, Unnamed):
            results = result_types(kind.node)
            return self.named(results[index], kind.unit, steps) if index < len(results) else None
        return External("", "") if kind else None

    def _element(self, kind: Type, steps: int) -> Type:
        kind = self.underlying(kind, steps)
        if isinstance(kind, Unnamed):
            element = kind.node.child_by_field_name("element") or kind.node.child_by_field_name("value")
            return self.named(element, kind.unit, steps) if element else Unnamed(kind.node, kind.unit)
        return kind
