"""Keeps the imports of merged Go, and the names that they qualify, in step with its tree."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, lru_cache
from posixpath import basename, dirname
from weakref import WeakValueDictionary

from rapidfuzz.distance import Prefix
from tree_sitter import Node

from carrycheck.caching import Recent
from carrycheck.conventions.roles import is_go_test
from carrycheck.languages.go import syntax
from carrycheck.languages.go.facts.declarations import blanked
from carrycheck.languages.go.program import Declaration, Program, Unit
from carrycheck.languages.go.scopes import Scopes
from carrycheck.languages.go.sources import Sources
from carrycheck.languages.structure import Files, Site
from carrycheck.model.facts import NAME

_MOST_UNITS = 120  # Each holds a syntax tree, and a name such as `New` leads to hundreds.
_CODE_BEGINS = re.compile(rb"\n(?:func|type|var|const)\b|\Z")
_SPEC = re.compile(rb'(?m)^(import |\t)(?:([\w.]+) )?"([^"\n]+)".*\n')
_DECLARES = re.compile(rb"\n(?:func|type|var|const) (\w+(?:, \w+)*)")
_SPECS = re.compile(rb"(?s)\n(?:type|var|const) \(.*?\n\)")
_SPEC_NAMES = re.compile(rb"\n[ \t]+(\w+(?:, \w+)*)")
_GROUP = re.compile(rb'(?m)(?:^\t(?:[\w.]+ )?"[^"\n]+".*\n)+')
# A name, perhaps with what qualifies it. A key in a literal is no reference.
_REFERENCE = re.compile(r"(?<![\w.])(?<!func )(?:(\w+)\.)?([A-Za-z_]\w*+)(?!:[^=])")
_QUALIFIED = re.compile(r"(?<!\w)(?<![\w)\]]\.)(\w+)\.\s*([A-Z]\w*)")
_BARE = re.compile(r"(?<![\w.])([A-Z]\w*)\(")


parsed = lru_cache(maxsize=8)(syntax.parse)  # The versions of one file are merged, finished and checked in turn.

# Trees that differ in a few files have the declarations and scopes of the rest in common.
_UNITS = WeakValueDictionary[tuple[str, bytes], Unit]()
PROGRAMS = Recent(8)


class WholeProgram(Program):
    """Names are also looked for in tests, and in files for other platforms."""

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._top_names: dict[str, set[str]] = {}
        self._imported: dict[str, set[str | None]] = {}

    def top_names(self, folder: str) -> set[str]:
        """A quick look at what a package declares."""
        if folder not in self._top_names:
            paths = (path for path in self.package(folder) if self.sources.read(path))
            self._top_names[folder] = {name for path in paths for name in self.sources.tree.parsed(path, _top_names)}
        return self._top_names[folder]

    def unit(self, path: str) -> Unit:
        if path not in self._units:
            if len(self._units) >= _MOST_UNITS:
                self._units.clear()
                self._members.clear()
            data = self.sources.read(path)
            self._units[path] = _UNITS[path, data] = _UNITS.get((path, data)) or Unit(path, parsed(data))
        return self._units[path]

    def leads_to(self, start: str, wanted: str) -> bool:
        """One package imports the other, at some remove."""
        reached = [start]
        for folder in reached:
            if folder not in self._imported:
                files = (self.sources.read(path) for path in self.package(folder) if not is_go_test(path))
                self._imported[folder] = {self.folder_of(x, folder) for data in files for _, x, _ in imported(data)}
            if wanted in self._imported[folder]:
                return True
            reached += (each for each in self._imported[folder] if each is not None and each not in reached)
        return False

    def member(self, folder: str, name: str, owner: str = "") -> Declaration | None:
        if not owner and name not in self.top_names(folder):
            return None
        if (key := (folder, name, owner)) not in self._members and not super().member(*key):
            paths = (path for path in self.package(folder) if self._may_hold_member(path, name, owner))
            found = (each for each in self.declared(name, paths, compiled=False) if each.owner == owner)
            self._members[key] = next(found, None)
        return self._members[key]


def _top_names(data: bytes) -> list[str]:
    specs = b"\n".join(
        (*_DECLARES.findall(data), *(each for group in _SPECS.findall(data) for each in _SPEC_NAMES.findall(group)))
    )
    return NAME.findall(specs.decode("utf-8", "replace"))


def program_of(files: Files, like: Files | None = None) -> WholeProgram:
    """The files that a new one has in common with `like` are held and searched once for both."""
    related = program_of(like).sources if like and like is not files else None
    return PROGRAMS.get(files, lambda: (WholeProgram(Sources(files, like=related)), 1))


def _split(data: bytes) -> tuple[bytes, bytes]:
    """The part with the imports, and the rest."""
    found = _CODE_BEGINS.search(data)
    end = found.start() + 1 if found else len(data)
    return data[:end], data[end:]


def imported(data: bytes) -> Iterator[tuple[str, str, bytes]]:
    """The name, the path and the text of each import."""
    for spec in _SPEC.finditer(_split(data)[0]):
        path = spec[3].decode("utf-8", "replace")
        yield spec[2].decode() if spec[2] else syntax.default_alias(path), path, spec[0][len(spec[1]) :]


def names_for(user: Site, folder: str) -> list[str]:
    """Those under which a file imports a package."""
    program, own = program_of(user.files), dirname(user.path)
    return [name for name, path, _ in imported(user.data) if program.folder_of(path, own) == folder]


def with_new_paths(data: bytes, old: Files, side: Files, other: Files, moved: Callable[[str], str | None]) -> bytes:
    """For a module that the side has renamed, and a package that it has moved. The `other` side may have added one."""
    before, after, (header, code) = program_of(old), program_of(side), _split(data)

    def respelt(spec: re.Match[bytes]) -> bytes:
        path = spec[3].decode("utf-8", "replace")
        folder = before.folder_of(path, "")
        if is_new := folder is None:
            folder = program_of(other).folder_of(path, "")
        if folder is None or before.import_path(folder) != path or after.folder_of(path, "") is not None:
            return spec[0]
        home = folder if is_new or after.package(folder) else moved(folder)
        if home is None or basename(home) != basename(folder) or after.import_path(home) == home:
            return spec[0]
        new = after.import_path(home)
        # The code goes on naming the module's root package as it did.
        alias = "" if spec[2] or home else before.package_name(folder)
        named = f'{alias} "{new}"' if alias not in ("", syntax.default_alias(new)) else f'"{new}"'
        return spec[0].replace(b'"%s"' % spec[3], named.encode(), 1)

    respelt_header = _SPEC.sub(respelt, header)
    return data if respelt_header == header else _sorted(respelt_header) + code


def new_aliases(data: bytes, old: Site, side: Site) -> dict[bytes, bytes]:
    then, now = ({path: name for name, path, _ in imported(each.data)} for each in (old, side))
    changed = {then[path]: name for path, name in now.items() if then.get(path, name) != name}
    return {
        was.encode(): name.encode()
        for was, name in changed.items()
        if not {was, name} & {"_", "."} and was not in now.values()
        if not re.search(rf"\b{name}\b|\b{was}\b(?!\.| \"\")", blanked(data.decode("utf-8", "replace")))
    }


def requalified(data: bytes, donor: Site, target: Site, old: Files, homes: Collection[str]) -> bytes:
    """A declaration that is no longer where the donor saw it is named where the target's tree has it."""
    before, after, own = program_of(donor.files), program_of(target.files), dirname(target.path)
    then, now = ({name: path for name, path, _ in imported(each.data)} for each in (donor, target))
    aliases = {path: name for name, path in now.items() if name not in "_."}
    file = parsed(data)
    is_inside = not file.package.endswith("_test")  # Else it imports its folder, and may import what imports that.
    bound = {name: path for name, path, _ in imported(data)} | now
    named = {folder: after.package_name(folder) for folder in (*map(dirname, homes), dirname(donor.path), own)}
    taken = {*bound, *after.top_names(own), *before.top_names(dirname(donor.path))}
    prefixes = {folder: name for folder, name in named.items() if name not in taken}
    prefixes |= {folder: name for name, path in bound.items() if (folder := after.folder_of(path, own)) is not None}
    prefixes = {folder: name.strip(".") for folder, name in prefixes.items() if name not in ("", "_")}
    prefixes |= {own: ""} if is_inside else {}
    qualified = set(_QUALIFIED.findall(target.data.decode("utf-8", "replace")) if own != dirname(donor.path) else ())

    @cache
    def spelling(qualifier: str, name: str) -> str:
        if qualifier and qualifier not in then:
            return f"{qualifier}.{name}"
        folder = before.folder_of(then[qualifier], dirname(donor.path)) if qualifier else dirname(donor.path)
        prefix = aliases.get(then.get(qualifier, ""), qualifier)
        is_imported = folder is not None and qualifier and not (is_inside and folder == own)
        has_stayed = folder is not None and is_imported and name in after.top_names(folder)
        # In a file that went to another package, the target's own spelling tells a namesake there from the original.
        is_qualified = (prefixes.get(dirname(donor.path)), name) in qualified
        has_stayed = has_stayed or (not qualifier and name in after.top_names(own) and not is_qualified)
        was = before.member(folder, name) if folder is not None and not has_stayed else None
        if was and folder is not None:
            # What the target never had has not moved there: many packages have a `New` or a `Config`.
            is_inherited = program_of(old).member(folder, name) is not None
            found = [
                (home, spelt)
                for home in prefixes
                for spelt in dict.fromkeys((name, name[0].upper() + name[1:]))
                if (home == own or spelt[0].isupper()) and (new := after.member(home, spelt)) and new.kind is was.kind
                if home == own or not is_go_test(new.unit.path)
                if (home, spelt) == (folder, name) or not before.member(home, spelt)  # Or it is a namesake.
                if home == folder or (is_inherited and not (home != own and is_inside and after.leads_to(home, own)))
            ]
            if (found := [each for each in found if each == (folder, name)] or found) and len(found) == 1:
                prefix, name = prefixes[found[0][0]], found[0][1]
        return f"{prefix}.{name}" if prefix else name

    candidates = set(_REFERENCE.findall(blanked(data.decode("utf-8", "replace")))) if file.source == data else ()
    spelt = {".".join(filter(None, x)): spelling(*x) for each in candidates for x in (each, ("", each[0] or each[1]))}
    changed = {was.encode(): now.encode() for was, now in spelt.items() if was != now}
    for declaration in reversed(file.root.named_children):
        if any(name in (declaration.text or b"") for name in changed) and declaration.type != "import_declaration":
            scopes, found = Scopes(declaration), (each for each in syntax.walk(declaration) if each.child_count < 4)
            for node in reversed([each for each in found if each.text in changed and _is_outside_name(each, scopes)]):
                data = data[: node.start_byte] + changed[node.text or b""] + data[node.end_byte :]
    return data


def _is_outside_name(node: Node, scopes: Scopes) -> bool:
    if node.type in ("selector_expression", "qualified_type"):
        return not scopes.of(node.children[0])
    return node.type in ("identifier", "type_identifier") and is_reference(node) and not scopes.of(node)


def is_reference(name: Node) -> bool:
    """Not a key in a literal, a member of a package, or a name that is being declared."""
    parent = name.parent or name
    is_key = parent.type == "literal_element" and parent.next_sibling and parent.next_sibling.type == ":"
    return not (is_key or parent.type == "qualified_type" or name in parent.children_by_field_name("name"))


def mended(data: bytes, target: Site, donors: Sequence[Site]) -> bytes:
    """With the imports that the code has come to need, and without those that it no longer needs."""
    (header, code), program, own = _split(data), program_of(target.files), dirname(target.path)
    text, sides = blanked(code.decode()), [each.data for each in (target, *donors)]
    used = defaultdict[str, set[str]](set)
    for name, member in _QUALIFIED.findall(text):
        used[name].add(member)
    offered = {name: spec for each in reversed(sides) for name, _, spec in imported(each)}
    packages = {*offered, *(name for name, _, _ in imported(data)), *map(basename, program.sources.packages)}
    earlier = {
        name for each in sides for name, _ in _QUALIFIED.findall(each.decode("utf-8", "replace"))
    } - offered.keys()
    named = packages & used.keys()
    named -= {name for name in earlier & named if any(_is_free(each, name) for each in sides)}
    doubtful = named - {name for name, _, _ in imported(data)}
    doubtful |= {name for name in named if re.search(rf"{name}(?:(?:, \w+)* :=| [*\[\w])", text)}
    named -= {name for name in doubtful if not _is_free(data, name)}
    for name, path, spec in imported(data):
        is_known = any(f"{name}.".encode() in _split(each)[1] for each in sides)
        if name not in named and name not in "_." and (is_known or program.folder_of(path, own) == own):
            header = re.sub(rb"(?m)^(?:import |\t|\t//.*\n\t)" + re.escape(spec), b"", header, count=1)
    for name in sorted(named - {name for name, _, _ in imported(data)}):
        homes = (each for each in program.sources.packages if basename(each) == name and each != own)
        found = [] if name in offered else [each for each in homes if any(program.member(each, x) for x in used[name])]
        if (name in offered or len(found) == 1) and not program.member(own, name):
            header = _with_import(header, offered.get(name) or b'"%s"\n' % program.import_path(found[0]).encode())
    dotted = {spec for each in sides for name, _, spec in imported(each) if name == "." and spec not in header}
    unknown = set(_BARE.findall(text)) - set(_BARE.findall(blanked(target.data.decode("utf-8", "replace"))))
    if len(dotted) == 1 and any(not program.member(own, name) and f"func {name}(" not in text for name in unknown):
        header = _with_import(header, dotted.pop())
    header = re.sub(rb"(?ms)^import \(\n.*?^\)\n", lambda block: _tidied(block[0]), header)
    return re.sub(rb"\n\n\n+\Z", b"\n\n", header) + code


def _is_free(data: bytes, name: str) -> bool:
    """Somewhere the name stands before a dot and is no local."""
    for declaration in parsed(data).root.named_children:
        if f"{name}.".encode() in (declaration.text or b"") and declaration.type != "import_declaration":
            scopes = Scopes(declaration)
            holders = (n for n in syntax.walk(declaration) if n.type in ("selector_expression", "qualified_type"))
            if any(syntax.text(n.children[0]) == name and not scopes.of(n.children[0]) for n in holders):
                return True
    return False


def _with_import(header: bytes, spec: bytes) -> bytes:
    """Beside the import whose path is most like its own."""
    if b"\nimport (" not in header:
        header, count = re.subn(rb'(?m)^import ((?:[\w.]+ )?"(?!C").*\n)', rb"import (\n\t\1)\n", header, count=1)
        if not count:
            return re.sub(rb"(?m)^package .*\n", lambda clause: clause[0] + b"\nimport " + spec, header, count=1)
    path = spec.partition(b'"')[2]
    others = [each for each in _SPEC.finditer(header) if each[1] == b"\t"]
    if kin := [each for each in others if _is_standard(each[3]) == _is_standard(path)]:
        at = max(kin, key=lambda each: Prefix.similarity(each[3], path)).end()
        return header[:at] + b"\t" + spec + header[at:]
    at = others[-1].end() if others and not _is_standard(path) else header.index(b"\nimport (") + len("\nimport (\n")
    return header[:at] + b"\n\t" + spec + b"\n" + header[at:]


def _is_standard(path: bytes) -> bool:
    return b"." not in path.partition(b'"')[0].partition(b"/")[0]


def _tidied(block: bytes) -> bytes:
    block = re.sub(rb"(?<=\(\n)\n+|(?<=\n)\n+(?=\n|\))", b"", _sorted(block))
    return b"" if block == b"import (\n)\n" else block


def _sorted(header: bytes) -> bytes:
    """As gofmt has each group. One under a comment is left alone."""

    def in_order(group: re.Match[bytes]) -> bytes:
        lines = sorted(dict.fromkeys(group[0].splitlines(keepends=True)), key=lambda line: line.split(b'"')[1])
        return b"".join(lines) if header.endswith((b"(\n", b"\n\n"), 0, group.start()) else group[0]

    return _GROUP.sub(in_order, header)
