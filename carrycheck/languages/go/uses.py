"""Whether some functions, and all that they use, are written alike in two trees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from carrycheck.conventions.roles import is_go_test
from carrycheck.languages.go.program import Declaration, Kind, Program
from carrycheck.languages.go.resolve import Resolver
from carrycheck.languages.go.sources import may_set
from carrycheck.languages.go.syntax import text, walk

_NAMES = frozenset({"identifier", "selector_expression", "type_identifier", "qualified_type"})
# Code that uses more than this is a whole controller, of which something nearly always differs.
_MOST_USED = 200


def are_unchanged(functions: Iterable[Declaration], resolver: Resolver, earlier: Program) -> bool:
    """False where in doubt. The sources of `earlier` are `like` those of the resolver."""
    used = list(functions)
    for declaration in used:  # It grows.
        if len(used) > _MOST_USED or not _is_alike(declaration, earlier):
            return False
        if declaration.kind is Kind.VARIABLE and not _is_set_alike(declaration, resolver.program, earlier):
            return False
        used += [each for each in dict.fromkeys(_used_by(declaration, resolver)) if each not in used]
    return not resolver.program.sources.unreadable


def _is_alike(declaration: Declaration, earlier: Program) -> bool:
    unit, written = declaration.unit, text(declaration.node)
    if unit.path in earlier.sources.shared:
        return True
    old = earlier.member(unit.folder, declaration.name, declaration.owner)
    if old is None or text(old.node) != written:
        return False
    return all(old.unit.file.imports.get(name) == path for name, path in unit.file.imports.items() if name in written)


def _is_set_alike(variable: Declaration, program: Program, earlier: Program) -> bool:
    """No file that differs may set it."""
    differing = (
        each.sources.read(path)
        for each in (program, earlier)
        for path in (each.sources.paths if variable.name[:1].isupper() else each.package(variable.unit.folder))
        if path not in earlier.sources.shared and not is_go_test(path)
    )
    return not any(may_set(source, variable.name) for source in differing)


def _used_by(declaration: Declaration, resolver: Resolver) -> Iterator[Declaration]:
    for node in walk(declaration.code) if declaration.code else ():
        if node.type in _NAMES and isinstance(found := resolver.meaning(node, declaration.unit), Declaration):
            yield found
