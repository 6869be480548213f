"""Whether merged Go would still build: each name must mean what it meant where its line came from."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from posixpath import dirname, join

from tree_sitter import Node

from carrycheck.conventions.roles import is_go_test
from carrycheck.languages.go import gomod, syntax
from carrycheck.languages.go.imports import PROGRAMS, imported, is_reference, parsed, program_of
from carrycheck.languages.go.meanings import Mention, describe, keys_of, lines_of, mentions
from carrycheck.languages.go.program import Declaration, Kind, Program, Unit, members
from carrycheck.languages.go.resolve import Resolver
from carrycheck.languages.go.scopes import FUNCTIONS, Local, Scopes, enclosing, result_types, returned, sides
from carrycheck.languages.go.syntax import GoFile, children, text, walk
from carrycheck.languages.structure import Misfit, Objection, Site
from carrycheck.languages.units import bare_name

_ASSIGNS = ("short_var_declaration", "assignment_statement", "var_spec", "range_clause")
_OPTIONS = re.compile(r",?\.\.\.[^(),]*\)")  # A last parameter that no call needs to give.
_AN_ERROR = re.compile(r"(?:fmt\.Errorf|errors\.\w+)\(")  # Another call may give any number of results.
_DECLARES = re.compile(r"(?<![\w.])\w++(?:,\s*\w++)*+(?= *:=| +[\w*\[(.<]| += )")
_KEYED = ("literal_value", "expression_switch_statement", "field_declaration_list", "interface_type", "parameter_list")
_IMPLEMENTS = 0.9  # The share of an interface's methods. The sync may have lost others too.
_LISTS = ("argument_list", "parameter_list", "literal_value")
_BY_POSITION = rb"\{(?!(?:\s|//.*+)*+(?:\w+:|\}))"  # After a type's name: a literal that does not begin with a key.
_CODE = (*FUNCTIONS, "var_declaration", "const_declaration", "type_declaration")


def with_err_declared_once(file: GoFile, changed: Collection[int]) -> list[str]:
    """Nearly every statement declares `err` or sets it, whichever comes first. For functions with a changed row."""
    lines = file.source.decode().split("\n")
    rows = [row for row in changed if "err :=" in lines[row]]
    for function in file.functions if rows else ():
        if any(function.node.start_point[0] <= row <= function.node.end_point[0] for row in rows):
            scopes = Scopes(function.node)
            for node in (each for each in walk(function.node) if each.type == "short_var_declaration"):
                if _declared_again(node, scopes) == ["err"]:
                    lines[node.start_point[0]] = lines[node.start_point[0]].replace(" := ", " = ", 1)
    return lines


def _declared_again(statement: Node, scopes: Scopes) -> list[str]:
    """`:=` may repeat a name beside a new one, and `var` may not."""
    names = [name for name in sides(statement)[0] if text(name) != "_"]
    again = [text(name) for name in names if (local := scopes.of(name)) and local.node != name]
    return again if statement.type == "var_spec" or len(again) == len(names) else []


def _declarations(file: GoFile) -> list[Node]:
    return [node for node in file.root.named_children if node.type in _CODE]


def _name(declaration: Node) -> str:
    return (
        syntax.function_of(declaration).symbol
        if declaration.type in FUNCTIONS
        else text(declaration).partition("\n")[0]
    )


def slips(merged: bytes, versions: Collection[bytes]) -> Iterator[Objection]:
    return (Objection(reason) for reason, _, _ in _slips(parsed(merged), list(map(parsed, versions))))


def _slips(merged: GoFile, versions: Sequence[GoFile]) -> Iterator[tuple[str, str, str]]:
    """Each with its declaration, and the name that it is about."""
    known, by_name = {node.text for each in versions for node in _declarations(each)}, defaultdict(list)
    for node in {node.text: node for each in versions for node in _declarations(each)}.values():
        by_name[_name(node)].append(node)
    for node in (each for each in _declarations(merged) if each.text not in known):
        complaints, uses, _ = look_at(node)
        free = {each.rstrip(".") for each in uses}
        # A method's type may have another name on one side.
        kin = by_name[_name(node)]
        kin = kin if kin[1:] else [x for k, v in by_name.items() if bare_name(k) == bare_name(_name(node)) for x in v]
        kin = kin + _donors(node, kin, by_name.values())
        said = b"\n".join(each.text or b"" for each in kin).decode("utf-8", "replace")
        if not complaints and free.isdisjoint(_may_be_local(said)) and uses.isdisjoint(merged.imports):
            continue
        earlier = [look_at(each) for each in kin]
        known_uses = {name for each in earlier for name in each[1]}
        lost = free.intersection(name for each in earlier for name in each[2]) - {x.rstrip(".") for x in known_uses}
        lost |= uses.intersection(merged.imports) - known_uses
        complaints = complaints | {f"the local {name} would not be declared": name for name in sorted(lost)}
        fresh = (reason for reason in complaints if not any(reason in each[0] for each in earlier))
        yield from ((reason, _name(node), complaints[reason]) for reason in fresh)


def _donors(merged: Node, kin: list[Node], declarations: Iterable[list[Node]]) -> list[Node]:
    """The functions from which it has lines that its kin lack, as a helper does that was cut out of one."""
    had = {line.strip() for each in kin for line in text(each).split("\n")}
    new = {line.strip() for line in text(merged).split("\n")} - had
    functions = (each for forms in declarations for each in forms if each.type in FUNCTIONS) if new else ()
    return [each for each in functions if not new.isdisjoint(map(str.strip, text(each).split("\n")))]


def _may_be_local(code: str) -> set[str]:
    """A quick look: names that stand before `:=`, a type or another such name."""
    return {name.strip() for found in _DECLARES.findall(code) for name in found.split(",")}


@lru_cache(maxsize=32)
def look_at(declaration: Node) -> tuple[dict[str, str], set[str], set[str]]:
    """What the compiler would say and of which name, the names that it takes from outside, and its locals."""
    scopes, reads, said, free = Scopes(declaration), Counter[Local](), dict[str, str](), set()
    for node in walk(declaration):
        if node.type == "identifier":
            if local := scopes.of(node):
                reads[local] += not _is_target(node)
            elif is_reference(node):
                # A package's name stands only before a dot, so a local of that name is told from it.
                free.add(text(node) + "." * bool(node.next_sibling and node.next_sibling.type == "."))
        elif node.type in _LISTS and _lacks_last_comma(node):
            said["a list would lack the comma before its line break"] = ""
        elif node.type in _KEYED:
            if {"keyed_element", "literal_element"} <= {each.type for each in children(node)} and _is_struct_like(node):
                said["a literal would have fields with and without keys"] = ""
            keys = Counter(text(key) for each in children(node) for key in keys_of(each))
            said |= {f"{key} would stand twice": "" for key, times in keys.items() if times > 1 and key != "_"}
        elif node.type == "return_statement" and (function := enclosing(node, *FUNCTIONS)):
            values = returned(node)
            is_open = len(values) == 1 and values[0].type == "call_expression" and not _AN_ERROR.match(text(values[0]))
            if values and not is_open and len(values) != len(result_types(function)):
                said[f"`{' '.join(text(node).split())[:80]}` does not fit the function's results"] = ""
        elif node.type in FUNCTIONS and result_types(node) and (body := children(node.child_by_field_name("body"))):
            if body[-1].type in _ASSIGNS or (body[-1].type == "if_statement" and b"else" not in (body[-1].text or b"")):
                said["it would end without a return"] = ""
        elif node.type == "statement_list":
            said |= {reason: "" for pair in pairwise(children(node)) for reason in _of_neighbours(*pair)}
        elif node.type in ("short_var_declaration", "var_spec") and enclosing(node, *FUNCTIONS):
            said |= {f"{name} would be declared twice": name for name in _declared_again(node, scopes)[:1]}
    for local in (each for each, times in reads.items() if not times):
        if not (local.node.parent or declaration).type.endswith("parameter_declaration"):
            said[f"{text(local.node)} would be declared and never used"] = text(local.node)
    return said, free, {text(local.node) for local in reads}


def _lacks_last_comma(items: Node) -> bool:
    """The grammar lets that pass, and the compiler does not."""
    *_, last, end = (each for each in items.children if each.type != "comment")
    return last.is_named and syntax.end_line(last) < syntax.line(end)


def _is_struct_like(literal: Node) -> bool:
    """An array may give some of its indices, and not others."""
    return not text(literal.prev_sibling).startswith("[")


def _of_neighbours(first: Node, second: Node) -> Iterator[str]:
    """All but the first of these compile."""
    if first.type == "return_statement":
        yield "a statement would stand after a return"
    heading = text(first).partition("\n")[0]
    is_guard = any(each.type == "return_statement" for each in children(first.child_by_field_name("consequence")))
    if is_guard and ";" not in heading and text(second).startswith(heading + "\n"):
        yield f"`{heading[:80]}` would stand twice"
    sets_err = all(each.type in _ASSIGNS[:2] and "err" in map(text, sides(each)[0]) for each in (first, second))
    if sets_err and not re.search(r"\berr\b", text(second.child_by_field_name("right"))):
        yield f"the error of `{heading[:80]}` would be overwritten unread"


def _is_target(name: Node) -> bool:
    parent = name.parent
    if parent is None or parent.type == "var_spec":
        return parent is not None and name in parent.children_by_field_name("name")
    statement = parent.parent
    return bool(statement and statement.type in _ASSIGNS and statement.child_by_field_name("left") == parent)


def forget() -> None:
    """All that holds syntax trees."""
    look_at.cache_clear()
    parsed.cache_clear()
    PROGRAMS.clear()


def misfits(merged: Site, lines: Collection[int], sides: Sequence[Site]) -> Iterator[Misfit]:
    unit, resolver = program_of(merged.files).unit(merged.path), Resolver(program_of(merged.files))
    for node in _declarations(unit.file):
        for number in (each for each in lines if syntax.line(node) <= each <= syntax.end_line(node)):
            for now in (each for each in mentions(node, unit, resolver, False, number) if each.fault):
                # What the resolver does not know, such as a type parameter, it misses on the sides too.
                earlier = (e for site in sides for e in _mentions_in(site, _name(node), False, "").get(now.text, ()))
                if all(each.fault != now.fault for each in earlier):
                    yield Misfit(number, now.fault)


def objections(repaired: Site, head: Site, donors: Sequence[Site]) -> Iterator[Objection]:
    after, before, *origins = (program_of(x.files, head.files).unit(x.path) for x in (repaired, head, *donors))
    for reason, declaration, name in _slips(after.file, [each.file for each in (before, *origins)]):
        nodes = ((each.path, n) for each in origins for n in _declarations(each.file) if _name(n) == declaration)
        wants = ((path, syntax.line(each)) for path, node in nodes for each in walk(node) if text(each) == name)
        yield Objection(reason, tuple(wants))
    known = {node.text for node in _declarations(before.file)}
    yield from _changed_meanings(repaired, head, donors, [n for n in _declarations(after.file) if n.text not in known])
    yield from _of_imports(repaired, head, donors)
    program, resolver = program_of(repaired.files), Resolver(program_of(repaired.files))
    then, now = ({each.symbol: each for each in unit.declarations} for unit in (before, after))
    for added in (each for symbol, each in now.items() if symbol not in then and each.name not in ("_", "init")):
        yield from _of_addition(added, then, program, resolver, donors)
    for changed in (e for symbol, e in then.items() if symbol not in now or describe(now[symbol]) != describe(e)):
        yield from _of_users(changed, repaired, head, donors)
        if changed.symbol in now and text(changed.node.child_by_field_name("type")).startswith("func("):
            yield Objection(f"the functions that are handed on as {changed.symbol} may no longer fit it")
    for owner in sorted({each.owner for symbol, each in (then | now).items() if (symbol in then) != (symbol in now)}):
        if owner in then and _fields(then, owner) != _fields(now, owner):
            yield from _of_users(then[owner], repaired, head, donors, _BY_POSITION)


def _fields(declarations: Mapping[str, Declaration], owner: str) -> int:
    return sum(each.kind is Kind.FIELD and each.owner == owner for each in declarations.values())


def _changed_meanings(
    repaired: Site, head: Site, donors: Sequence[Site], nodes: Sequence[Node], about: str = ""
) -> Iterator[Objection]:
    """With `about`, only of that name."""
    unit, resolver = program_of(repaired.files).unit(repaired.path), Resolver(program_of(repaired.files))
    is_deep = not about and any(node.type == "method_declaration" for node in nodes) and is_go_test(repaired.path)
    for node in nodes:
        known = partial(_mentions_in, name=_name(node), is_deep=is_deep, about=about)
        for now in (each for each in mentions(node, unit, resolver, is_deep, about) if about in each.text):
            if any(each.line == now.line and _is_alike(each, now) for each in known(head).get(now.text, ())):
                continue  # As most are, so that the donors' files need not be parsed.
            anywhere = [each for site in (*donors, head) for each in known(site).get(now.text, ())]
            earlier = [each for each in anywhere if each.line == now.line] or anywhere
            if any(_is_alike(each, now) for each in earlier):
                continue
            wants = tuple(place for each in earlier for place in each.declared)
            if now.fault:
                yield Objection(f"the head has no {now.text}" if now.is_missing else now.fault, wants)
            elif earlier:
                yield Objection(
                    f"the head has changed {'the results' if now.text == 'return' else now.text} since", wants
                )


def _is_alike(earlier: Mention, now: Mention) -> bool:
    return earlier.meaning in (now.meaning, _OPTIONS.sub(")", now.meaning))


@lru_cache(maxsize=256)
def _mentions_in(site: Site, name: str, is_deep: bool, about: str) -> dict[str, list[Mention]]:
    """By their text, in the declaration of that name. One that was renamed or cut out may have its lines anywhere."""
    unit, resolver = program_of(site.files).unit(site.path), Resolver(program_of(site.files))
    named = [node for node in _declarations(unit.file) if _name(node) == name]
    if name and not named:
        return _mentions_in(site, name="", is_deep=is_deep, about=about)
    found = defaultdict(list)
    for node in named or _declarations(unit.file):
        for each in mentions(node, unit, resolver, is_deep, about):
            found[each.text].append(each)
    return found


def _of_imports(repaired: Site, head: Site, donors: Sequence[Site]) -> Iterator[Objection]:
    program, folder = program_of(repaired.files), dirname(repaired.path)
    names = Counter(name for name, _, _ in imported(repaired.data) if name not in "_.")
    known = {path: name for name, path, _ in imported(head.data)}
    in_tree = {name: path for path, name in known.items() if program.folder_of(path, folder) is not None}
    for name, path, _ in (each for each in imported(repaired.data) if each[1] not in known):
        home = program.folder_of(path, folder)
        if names[name] > 1:
            yield Objection(f"{name} would name two imports")
        elif name in names and name in in_tree and in_tree[name].encode() + b'"' not in repaired.data:
            yield Objection(f"{name} would have other types than {in_tree[name]}, which the head has too")
        elif home is not None and not is_go_test(repaired.path) and program.leads_to(home, folder):
            yield Objection(f"to import {path} would make a cycle")
        elif home is None and not _required(repaired, path):
            wants = tuple(place for donor in donors for place in _required(donor, path))
            yield from [Objection(f"nothing in the head provides {path}", wants)] * bool(wants)
        elif home is None and not _replacements(repaired, path):
            wants = tuple(place for donor in donors for place in _replacements(donor, path))
            yield from [Objection(f"it was written for another module in place of {path}", wants)] * bool(wants)


def _replacements(site: Site, import_path: str) -> list[tuple[str, int]]:
    """The lines that put other code in place of the package's module. That may have more names."""
    rows = (
        (path, at, Site(site.files, path).data.split(b"\n")[at - 1].split())
        for path, at in _required(site, import_path)
    )
    return [
        (path, at)
        for path, at, words in rows
        if b"=>" in words[:-1] and words.count(words[words.index(b"=>") + 1]) == 1
    ]


def _required(site: Site, import_path: str) -> list[tuple[str, int]]:
    """The lines of the file's `go.mod` that name the package's module, unless that is its own."""
    folder = dirname(site.path)
    while folder and join(folder, "go.mod") not in site.files.entries:
        folder = dirname(folder)
    manifest = Site(site.files, join(folder, "go.mod"))
    own = site.files.parsed(manifest.path, gomod.parse).value("module") if manifest.data else ""
    if own and f"{import_path}/".startswith(f"{own}/"):
        home = program_of(site.files).folder_of(import_path, folder)
        return [] if home is None else [(path, 0) for path in program_of(site.files).package(home)]
    modules = set(accumulate(import_path.encode().split(b"/"), lambda start, step: start + b"/" + step))
    lines = enumerate(manifest.data.split(b"\n"), 1)
    return [(manifest.path, at) for at, line in lines if not modules.isdisjoint(line.split())]


def _of_addition(
    added: Declaration, known: Collection[str], program: Program, resolver: Resolver, donors: Sequence[Site]
) -> Iterator[Objection]:
    """`known` are the symbols that the head has in its file."""
    unit = added.unit
    likely = (path for path in program.package(unit.folder) if added.name.encode() in program.sources.read(path))
    for other in program.declared(added.name, likely, compiled=False):
        is_together = other.unit.file.package == unit.file.package and not all(map(_is_constrained, (unit, other.unit)))
        if other.owner == added.owner and other != added and is_together:
            yield Objection(f"{added.symbol} would be declared twice in its package")
    if added.kind is Kind.TYPE:  # Nothing names the methods that an interface asks for.
        methods = (each for donor in donors for each in _methods(added.name, donor))
        if lacking := [each for each in methods if not resolver.own_member(added, each.name)]:
            yield Objection(
                f"{added.name} would lack {lacking[0].name}", tuple(x for e in lacking for x in lines_of(e))
            )
    if added.kind is Kind.FIELD:
        wants = tuple(place for each in donors for place in _setters(added.name, program_of(each.files), unit.folder))
        is_set_here = any(path == unit.path for path, _ in wants)  # Then another file may set a namesake.
        if wants and not any(
            path == unit.path or not is_set_here for path, _ in _setters(added.name, program, unit.folder)
        ):
            yield Objection(f"nothing would set {added.symbol}", wants)
    if added.kind is Kind.INTERFACE_METHOD:
        names = (text(each.child_by_field_name("name")) for each in members(added.node.parent))
        rest = {name for name in names if f"{added.owner}.{name}" in known}
        for method in program.functions(max(sorted(rest), key=len), compiled=False) if rest else ():
            kind = program.member(method.unit.folder, method.owner) if method.owner else None
            has = sum(bool(resolver.member(kind, name)) for name in rest)
            if has >= _IMPLEMENTS * len(rest) and not resolver.member(kind, added.name):
                had = (program_of(each.files).member(method.unit.folder, added.name, method.owner) for each in donors)
                yield Objection(
                    f"{method.owner} would lack {added.symbol}", tuple((e.unit.path, e.line) for e in had if e)
                )


def _methods(owner: str, site: Site) -> Iterator[Declaration]:
    program = program_of(site.files)
    paths = (each for each in program.package(dirname(site.path)) if is_go_test(site.path) or not is_go_test(each))
    units = program.holding(owner, among=paths, compiled=False)
    return (each for unit in units for each in unit.declarations if each.kind is Kind.METHOD and each.owner == owner)


def _setters(field: str, program: Program, folder: str) -> Iterator[tuple[str, int]]:
    """Lines of its own package, outside tests."""
    word, name = field.encode(), re.escape(field.encode())
    sets = re.compile(rb"\b%s: |\.%s(?:, [\w.]+)* = |&[\w.]+\.%s\b" % (name, name, name))
    for path in (each for each in program.package(folder) if not is_go_test(each)):
        if word in (data := program.sources.read(path)):
            lines = enumerate(data.split(b"\n"), 1)
            yield from ((path, at) for at, line in lines if word in line and sets.search(line))


def _is_constrained(unit: Unit) -> bool:
    return b"//go:build " in unit.file.source or bool(
        re.search(r"_(?:linux|darwin|windows|js|a[mr][dm]64)\b", unit.path)
    )


@lru_cache(maxsize=64)
def _uses(site: Site, word: re.Pattern[bytes]) -> list[tuple[str, int]]:
    """The lines that have the word, and those on which the arguments of its calls begin."""
    rows = [at for at, line in enumerate(site.data.split(b"\n"), 1) if word.search(line)]
    holders = (each for each in _declarations(parsed(site.data)) if word.search(each.text or b""))
    for call in (node for each in holders for node in walk(each) if node.type == "call_expression"):
        if word.fullmatch((call.children[0].text or b"").rpartition(b".")[2]):
            rows += map(syntax.line, children(call.child_by_field_name("arguments")))
    return [(site.path, at) for at in rows]


def _of_users(
    changed: Declaration, repaired: Site, head: Site, donors: Sequence[Site], after: bytes = rb"\b"
) -> Iterator[Objection]:
    """Code anywhere that names what the repair removed, or gave another type. `after` must follow the name."""
    program, word = program_of(repaired.files), re.compile(rb"\b%s%s" % (re.escape(changed.name.encode()), after))
    paths = program.package(changed.unit.folder)
    if changed.name[:1].isupper():  # A member can be reached without an import of its package.
        source = "" if changed.owner else f'{program.import_path(changed.unit.folder)}"'
        paths = [
            x
            for x in program.sources.containing(changed.name)
            if x in paths or source.encode() in program.sources.read(x)
        ]
    for path in (path for path in paths if word.search(program.sources.read(path))):
        unit = program.unit(path)
        nodes = [node for node in _declarations(unit.file) if word.search(node.text or b"")]
        origins = donors if path == repaired.path else [Site(each.files, path) for each in donors]
        for each in _changed_meanings(Site(repaired.files, path), Site(head.files, path), origins, nodes, changed.name):
            lines = (place for origin in origins for place in _uses(origin, word))
            yield Objection(f"in {path}, {each.reason}", tuple(lines))
        if changed.kind in (Kind.METHOD, Kind.INTERFACE_METHOD):
            for other in unit.by_name.get(changed.name, ()):
                is_pair = {other.kind, changed.kind} == {Kind.METHOD, Kind.INTERFACE_METHOD}
                if is_pair and describe(other).partition("(")[2] == describe(changed).partition("(")[2]:
                    theirs = (program_of(each.files).unit(path).by_name.get(changed.name, ()) for each in origins)
                    wants = tuple((path, each.line) for found in theirs for each in found)
                    yield Objection(f"{other.symbol} would no longer fit {changed.symbol}", wants)
