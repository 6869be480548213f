"""Whether repaired Go would still build. With no type checker, it is held against the code it came from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from posixpath import dirname

from tree_sitter import Node

from carrycheck.errors import Unreadable
from carrycheck.languages.editing import Files, Site
from carrycheck.languages.go import syntax
from carrycheck.languages.go.facts.packages import Declared, Package, packages_of, parameter_type, plain_type, top_level
from carrycheck.languages.go.scopes import (
    FUNCTIONS,
    Local,
    Scopes,
    arguments,
    bare,
    enclosing,
    parameters,
    result_types,
    returned,
    sides,
)
from carrycheck.languages.go.syntax import children, text, walk
from carrycheck.model.facts import NAME

_ASSIGNS = ("short_var_declaration", "assignment_statement", "var_spec", "range_clause")
_PREDECLARED = (
    "any append bool byte cap clear close copy delete error float32 float64 int int32 int64 len make max min new panic "
    "recover rune string uint uint8 uint32 uint64"
)
_MEMBER = re.compile(r"\.\s*(\w+)|\b(\w+):(?!=)")
_OPTIONS = re.compile(r"(?:, )?\.\.\.[^(),]*\)")  # A last parameter that no call needs to give.


class View:
    """One unit of a file, or all of it, with what it can see."""

    def __init__(self, site: Site, naming: str = "") -> None:
        """With `naming`, only the declarations that hold that name."""
        self._naming = naming
        self.site, self.packages = site, packages_of(site.files)
        self.file = site.files.parsed(site.path, syntax.parse) if site.path in site.files.entries else syntax.parse(b"")
        self.own = self.packages.seen_from(site.path)

    @cached_property
    def nodes(self) -> list[Node]:
        unit = self.site.unit
        functions = [each.node for each in self.file.functions if unit in (None, each.symbol)]
        others = [node for node in self.file.root.named_children if node.type[:4] in ("var_", "cons", "type")]
        # A suite of tests goes by its text.
        needle = (self._naming or (unit or "").rpartition(" ")[2]).encode("utf-8", "replace")
        return (
            functions if functions and unit else [node for node in functions + others if needle in (node.text or b"")]
        )

    def imported(self, name: str) -> Package | None:
        folder = self.packages.folder_of(self.file.imports[name]) if name in self.file.imports else None
        return None if folder is None else self.packages.imported(folder)

    @cached_property
    def unqualified(self) -> list[Package]:
        folders = (self.packages.folder_of(path) for name, path, _ in self.file.import_specs if name == ".")
        return [self.own, *(self.packages.imported(folder) for folder in folders if folder is not None)]

    @cached_property
    def visible(self) -> list[Package]:
        return [*self.unqualified, *filter(None, map(self.imported, self.file.imports))]

    def meanings(self, name: str) -> set[tuple[str, str]]:
        return {(each.owner, each.type) for package in self.visible for each in package.get(name, ())}

    @cached_property
    def given(self) -> dict[str, str]:
        """The types of a function's parameters, and under "return" of its results."""
        if len(self.nodes) != 1 or self.nodes[0].type not in FUNCTIONS:
            return {}
        named = parameters(self.nodes[0].child_by_field_name("parameters"))
        results = ", ".join(map(plain_type, result_types(self.nodes[0])))
        return {text(name): parameter_type(each) for name, each in named if name} | {"return": results}

    @cached_property
    def complaints(self) -> dict[str, str]:
        """Each with the name that it is about. Some are the reader's own blind spots, which every version shares."""
        return {said: name for node in self.nodes for name, said in self._complaints(node)}

    def _complaints(self, declaration: Node) -> Iterator[tuple[str, str]]:
        scopes, reads = Scopes(declaration), Counter[Local]()
        known = {*self.file.imports, *_PREDECLARED.split()}
        for node in walk(declaration):
            if node.type in ("identifier", "type_identifier"):
                if local := scopes.of(node):
                    reads[local] += not _is_target(node)
                elif text(node) not in known and not self._resolve(node, scopes) and _is_reference(node):
                    yield text(node), f"nothing in the head declares {text(node)} there"
            elif node.type in ("selector_expression", "qualified_type"):
                if self._resolve(node, scopes) == []:
                    yield text(children(node)[-1]), f"the head has no {text(node)}"
            elif node.type == "literal_value":
                yield from self._repeated_keys(node, scopes)
            elif node.type == "call_expression":
                yield from self._misfit(node, scopes)
            elif node.type == "return_statement" and (function := enclosing(node, *FUNCTIONS)):
                values = returned(node)
                if values and values[0].type != "call_expression" and len(values) != len(result_types(function)):
                    yield "return", f"`{' '.join(text(node).split())}` does not fit the function's results"
            if node.type in ("short_var_declaration", "var_spec") and enclosing(node, *FUNCTIONS):
                names = [name for name in sides(node)[0] if text(name) != "_"]
                if names and all((local := scopes.of(name)) and local.node != name for name in names):
                    yield text(names[0]), f"{text(names[0])} would be declared twice"
        for local, times in reads.items():
            if not times and (local.node.parent or declaration).type != "parameter_declaration":
                yield text(local.node), f"{text(local.node)} would be declared and never used"

    def _resolve(self, node: Node | None, scopes: Scopes) -> list[Declared] | None:
        """None where it cannot be told."""
        if node and node.type in ("selector_expression", "qualified_type"):
            operand, member = children(node)[:2]
            package = None if scopes.of(operand) else self.imported(text(operand))
            return None if package is None else top_level(package, text(member))
        if node is None or scopes.of(node):
            return None
        return [each for package in self.unqualified for each in top_level(package, text(node))]

    def _repeated_keys(self, literal: Node, scopes: Scopes) -> Iterator[tuple[str, str]]:
        seen = set()
        for key in (bare(children(each)[0]) for each in literal.named_children if each.type == "keyed_element"):
            constants = self._resolve(key, scopes) if key.type == "selector_expression" else None
            said = constants[0].body if constants and constants[0].body not in (0, hash("")) else hash(text(key))
            if said in seen:
                yield text(key), f"the key {text(key)} would stand twice"
            seen.add(said)

    def _misfit(self, call: Node, scopes: Scopes) -> Iterator[tuple[str, str]]:
        callee, given = call.child_by_field_name("function"), arguments(call)
        found = self._resolve(callee, scopes)
        if found is None and callee and (member := text(callee.child_by_field_name("field"))):
            is_foreign = text(callee.child_by_field_name("operand")) in self.file.imports
            found = [] if is_foreign else [each for p in self.visible for each in p.get(member, ()) if each.owner]
        functions = [each for each in found or () if each.takes is not None]
        if not functions or (len(given) == 1 and given[0].type == "call_expression"):
            return
        name = functions[0].name
        if not any(_takes(each.takes or (), len(given)) for each in functions):
            yield name, f"{name} would be called with {len(given)} arguments, and is declared as {functions[0].type}"
        holder = call.parent and call.parent.parent
        targets, values = sides(holder) if holder and holder.type in _ASSIGNS[:3] else ([], [])
        if values == [call] and all(each.gives != len(targets) for each in functions):
            yield name, f"{name} no longer gives as many results as are taken from it"


view_of = lru_cache(maxsize=64)(View)


def objections(repaired: Site, head: Site, donor: Site, names: Collection[str]) -> Iterator[str]:
    after, before, origin = View(repaired), view_of(head), view_of(donor)
    if repaired.path in repaired.files.entries:
        yield from (
            said for said in after.complaints if said not in before.complaints and said not in origin.complaints
        )
        yield from _changed_meanings(after, before, origin, names)
        twice = after.packages.twice(repaired.path)
        twice -= before.packages.twice(head.path) if head.path in head.files.entries else set()
        yield from (f"{name} would be declared twice in its package" for name in sorted(twice & set(names)))
    yield from _broken_users(after, before)


def _changed_meanings(after: View, before: View, origin: View, names: Collection[str]) -> Iterator[str]:
    types = {word for node in origin.nodes for word in NAME.findall(text(node))}
    members = {"".join(found) for node in origin.nodes for found in _MEMBER.findall(text(node))}
    for name in sorted(names):
        then, now = origin.meanings(name), after.meanings(name)
        now |= {(owner, _OPTIONS.sub(")", kind)) for owner, kind in now}
        # Whose member a name is cannot be told, so one like it in any type will do, unless the code names its type.
        changed = {owner for owner, _ in then - now if (after.meanings(owner) and name in members if owner else now)}
        # A member that its neighbours still use is also one of a type of another repository.
        neighbours = before.packages.folders.get(dirname(before.site.path), ())
        is_known = changed and not now and any(_names(before.site.files, each, f".{name}") for each in neighbours)
        if changed and not is_known and (not {kind for _, kind in then} & {kind for _, kind in now} or changed & types):
            yield f"upstream has changed {name} since" if now else f"the head no longer has {min(changed)}.{name}"
        was, became = origin.given.get(name), after.given.get(name)
        if was is not None and became is not None and was.lstrip("*") != became.lstrip("*"):
            yield f"upstream has changed {'the results' if name == 'return' else name} from {was or 'none'} to {became}"
        path, other = origin.file.imports.get(name), after.file.imports.get(name)
        is_other = path and other and _unversioned(path) != _unversioned(other) and after.imported(name) is None
        if is_other and path not in after.file.imports.values():
            yield f"{name} stood for {path}, and stands for {other} in the head"
    dotted = [{path for name, path, _ in each.file.import_specs if name == "."} for each in (origin, after)]
    unknown = {name for said, name in after.complaints.items() if said not in before.complaints and name[:1].isupper()}
    if (lacking := dotted[0] - dotted[1]) and unknown & set(names) and not dotted[0] & dotted[1]:
        yield f"it may need the dot import of {min(lacking)}"


def _broken_users(after: View, before: View) -> Iterator[str]:
    """Code elsewhere that names what the repair removed, or gave another signature."""
    declared = {each.name for each in before.file.functions if before.site.unit in (None, each.symbol)}
    declared |= set() if declared and before.site.unit else {before.site.unit or ""} | before.own.keys()
    changed = {
        name
        for name in declared
        if {e[:3] for e in before.own.get(name, ())} - {e[:3] for e in after.own.get(name, ())}
    }
    folder = dirname(after.site.path)
    for name in sorted(changed):
        for other, paths in after.packages.folders.items():
            for path in paths if other == folder or name[:1].isupper() else ():
                if path.endswith(".go") and _names(after.site.files, path, name):
                    now, then = (View(Site(each.site.files, path), name).complaints for each in (after, before))
                    yield from (f"in {path}, {said}" for said in now if now[said] == name and said not in then)


def _names(files: Files, path: str, name: str) -> bool:
    try:
        return name.encode() in files.read(path)
    except Unreadable:
        return False  # The audit names a file that the clone lacks, where the sync changed it.


def _unversioned(import_path: str) -> str:
    return "/".join(part for part in import_path.split("/") if not (part[:1] == "v" and part[1:].isdigit()))


def _takes(types: tuple[str, ...], given: int) -> bool:
    return given >= len(types) - 1 if types and types[-1].startswith("...") else given == len(types)


def _is_target(name: Node) -> bool:
    parent = name.parent
    if parent is None or parent.type == "var_spec":
        return parent is not None and name in parent.children_by_field_name("name")
    statement = parent.parent
    return bool(statement and statement.type in _ASSIGNS and statement.child_by_field_name("left") == parent)


def _is_reference(name: Node) -> bool:
    """Not a field's key in a literal, a member of a package, or a name that is being declared."""
    parent = name.parent
    if parent is None or parent.type == "qualified_type" or name in parent.children_by_field_name("name"):
        return False
    pair = parent.parent
    return text(name) != "_" and not (pair and pair.type == "keyed_element" and children(pair)[0] == parent)
