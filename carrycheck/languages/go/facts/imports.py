"""Keeps a repaired Go file's imports in step with its code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from tree_sitter import Node

from carrycheck.languages.editing import Site
from carrycheck.languages.go import syntax
from carrycheck.languages.go.facts.declarations import blanked
from carrycheck.languages.go.facts.packages import top_level
from carrycheck.languages.go.facts.soundness import View
from carrycheck.languages.go.scopes import Scopes
from carrycheck.languages.go.syntax import children, text, walk

_SPEC = re.compile(r'\s*(?:(?!import\b)[\w.]+\s+)?"([^"]+)"')


def mended(lines: list[str], head: Site, donors: Sequence[Site]) -> list[str]:
    file, before = _parse(lines), View(head)
    now, then = ({node.text: node for node in each.root.named_children} for each in (file, before.file))
    used = _free_names(now[key] for key in now.keys() - then.keys())
    was_used = _free_names(then[key] for key in then.keys() - now.keys())
    rest = blanked("\n".join(text(now[key]) for key in now.keys() & then.keys()))
    gone = {name for name in was_used - used if not re.search(rf"(?<![\w.]){name}\.", rest)}
    wanted: dict[str, tuple[str, list[list[str]]]] = {}
    for donor in map(View, donors):
        for name, path, node in donor.file.import_specs:
            if name == ".":
                is_needed = _needs_dot(path, used - was_used, donor, before)
            else:
                is_needed = name in used and name not in file.imports and not top_level(before.own, name)
            if is_needed and (name, path) not in (each[:2] for each in file.import_specs):
                wanted.setdefault(name if name != "." else path, (text(node), _groups(donor.file)))
    for spec, groups in wanted.values():
        lines = _with_import(lines, spec, groups)
    idle = {node.start_point[0] for name, _, node in _header(lines).import_specs if name in gone}
    lines = [line for row, line in enumerate(lines) if row not in idle]
    return _sorted(lines, {text(node) for *_, node in before.file.import_specs})


def _parse(lines: list[str]) -> syntax.GoFile:
    return syntax.parse("\n".join(lines).encode("utf-8", "surrogateescape"))


def _header(lines: list[str]) -> syntax.GoFile:
    return _parse(list(takewhile(lambda line: not line.startswith(("func ", "type ", "var ", "const ")), lines)))


def _free_names(declarations: Iterable[Node]) -> set[str]:
    names = set()
    for declaration in declarations:
        if declaration.type not in ("import_declaration", "package_clause", "comment"):
            scopes, kinds = Scopes(declaration), ("identifier", "package_identifier")
            for node in (each for each in walk(declaration) if each.type in kinds and not scopes.of(each)):
                is_qualifier = node.parent and node.parent.type in ("selector_expression", "qualified_type")
                names |= {text(node)} if is_qualifier or (text(node)[0].isupper() and not _is_key(node)) else set()
    return names


def _is_key(node: Node) -> bool:
    pair = node.parent and node.parent.parent
    is_declared = node.parent and node.parent.child_by_field_name("name") == node
    return bool(is_declared or (pair and pair.type == "keyed_element" and children(pair)[0] == node.parent))


def _needs_dot(path: str, names: set[str], donor: View, head: View) -> bool:
    unknown = {name for name in names if name[0].isupper() and not any(name in each for each in head.unqualified)}
    if (folder := head.packages.folder_of(path)) is not None:
        return any(top_level(head.packages.imported(folder), name) for name in unknown)
    foreign = [each for name, each, _ in donor.file.import_specs if name == "." and not donor.packages.folder_of(each)]
    unknown = {name for name in unknown if not any(name in each for each in donor.unqualified)}
    return bool(unknown) and {*foreign} - {each for _, each, _ in head.file.import_specs} == {path}


def _groups(file: syntax.GoFile) -> list[list[str]]:
    """The import paths that no blank line parts."""
    groups: list[list[str]] = []
    lines = file.source.split(b"\n")
    for _, path, node in file.import_specs:
        if not groups or not lines[node.start_point[0] - 1].strip():
            groups.append([])
        groups[-1].append(path)
    return groups


def _with_import(lines: list[str], spec: str, groups: list[list[str]]) -> list[str]:
    """In the group that it had in `groups`, or else beside the import whose path is most like its own."""
    file, path = _header(lines), spec.partition('"')[2]
    is_standard = "." not in path.partition("/")[0]
    grouped = [(other, node) for _, other, node in file.import_specs if _SPEC.match(lines[node.start_point[0]])]
    kin = [each for each in grouped if ("." not in each[0].partition("/")[0]) == is_standard]
    own = next((at for at, group in enumerate(groups) if path[:-1] in group), 0)
    mates = [each for each in grouped if each[0] in groups[own]]
    earlier = [node for other, node in grouped if any(other in group for group in groups[:own])]
    if earlier and not mates and all(any(other in group for group in groups) for other, _ in kin):
        row = earlier[-1].end_point[0] + 1
        while _SPEC.match(lines[row]):
            row += 1
        return [*lines[:row], "", f"\t{spec}", *lines[row:]]
    if kin := mates or kin:
        _, node = max(kin, key=lambda each: sum(takewhile(bool, map(str.__eq__, each[0], path))))
        row, column = node.start_point
        return [*lines[: row + 1], lines[row][:column] + spec, *lines[row + 1 :]]
    if grouped:
        row = grouped[0][1].start_point[0] if is_standard else grouped[-1][1].end_point[0] + 1
        return [*lines[:row], *([f"\t{spec}", ""] if is_standard else ["", f"\t{spec}"]), *lines[row:]]
    if file.import_specs and (node := file.import_specs[-1][2]) and lines[node.start_point[0]].startswith("import "):
        row, only = node.start_point[0], lines[node.start_point[0]].removeprefix("import ")
        if _SPEC.match(only) and only.partition('"')[2] != 'C"':
            return _with_import([*lines[:row], "import (", f"\t{only}", ")", *lines[row + 1 :]], spec, groups)
    clause = next((node for node in file.root.named_children if node.type == "package_clause"), file.root)
    row = clause.end_point[0] + 1
    return [*lines[:row], "", f"import {spec}", *lines[row:]]


def _sorted(lines: list[str], known: set[str]) -> list[str]:
    """Each new import moves to its place in its group, as gofmt would put it. What is left empty goes."""
    for *_, node in _header(lines).import_specs:
        if text(node) in known or not (found := _SPEC.match(line := "\t" + text(node))):
            continue
        row = next((row for row, each in enumerate(lines) if each.strip().startswith(line.strip())), None)
        for step in (-1, 1):
            while row and (other := _SPEC.match(lines[row + step])) and (other[1] < found[1]) == (step == 1):
                lines[row], lines[row + step] = lines[row + step], lines[row]
                row += step
    source = "\n".join(lines)
    if block := re.search(r"(?ms)^import \(\n.*?^\)\n", source):
        tidy = re.sub(r"(?<=\(\n)\n+|(?<=\n)\n+(?=\n|\))", "", block[0])
        source = source.replace(block[0], tidy, 1).replace("import (\n)\n\n", "", 1)
    return source.split("\n")
