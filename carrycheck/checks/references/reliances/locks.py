"""Packages that a manifest asks for and its lock file lacks, and `vendor/modules.txt` against `go.mod`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from posixpath import basename, dirname
from typing import NamedTuple

from carrycheck.checks.references import rules
from carrycheck.conventions import roles
from carrycheck.conventions.paths import ancestors, is_under, joined
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, Impact, Place
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import yaml
from carrycheck.languages.data.yaml import Node
from carrycheck.languages.go import gomod
from carrycheck.matching import markers
from carrycheck.prose import listed

_LOCAL = ("workspace:", "file:", "link:", "portal:")


class _Lock(NamedTuple):
    manifest: str
    wanted: Callable[[bytes], list[str]]
    entry: str  # A pattern whose group is a package that the lock file has.
    command: str


def _toml(data: bytes) -> Node:
    from carrycheck.languages.data import toml

    return toml.parse(data)


def _tables(root: Node, named: str) -> Iterator[tuple[str, Node]]:
    found = (table for node in root.walk() for key, table in node.mapping.items() if re.fullmatch(named, key))
    return (pair for table in found for pair in table.mapping.items())


def _crates(data: bytes) -> list[str]:
    root = _toml(data)
    own = Node({key: table for key, table in root.mapping.items() if key not in ("workspace", "package")}, 1)
    needed = (
        x.text_at("package") or name for name, x in _tables(own, "(dev-|build-)?dependencies") if not x.get("workspace")
    )
    return [root.text_at("package", "name"), *needed]


def _npm(data: bytes) -> list[str]:
    tables = (root.get(key) for root in yaml.parse(data) for key in ("dependencies", "devDependencies"))
    return [name for table in tables if table for name, x in table.mapping.items() if not x.text.startswith(_LOCAL)]


def _python(data: bytes) -> list[str]:
    root, empty = _toml(data), Node(None, 1)
    lists = (
        root.get("project", "dependencies"),
        root.get("project", "optional-dependencies"),
        root.get("dependency-groups"),
    )
    texts = (item.text for each in lists if each for node in each.walk() for item in node.sequence)
    names = [
        name for name, _ in _tables(root.get("tool", "poetry") or empty, "(dev-)?dependencies") if name != "python"
    ]
    return [*names, *(name for text in texts for name in re.findall(r"^[\w.-]+", text))]


def _summed(data: bytes) -> list[str]:
    """Only a direct requirement that nothing replaces is sure to need its sum."""
    lines = gomod.parse(data).directives
    replaced = {each.words[0] for each in lines if each.verb == "replace"}
    return [" ".join(x.words) for x in lines if x.verb == "require" and not x.indirect and x.words[0] not in replaced]


def _vendored(data: bytes) -> list[str]:
    return [" ".join(each.words) for each in gomod.parse(data).directives if each.verb in ("require", "replace")]


_NAMED = r'(?m)^name = "([^"]+)"'
_LOCKS = {
    "Cargo.lock": _Lock("Cargo.toml", _crates, _NAMED, "cargo update --workspace"),
    "package-lock.json": _Lock("package.json", _npm, r'"(?:[^"\n]*node_modules/)?([^"\n]+)": ?\{', "npm install"),
    "yarn.lock": _Lock("package.json", _npm, r'(?m)(?:^|, )"?(@?[^@\s"]+)@', "yarn install"),
    "pnpm-lock.yaml": _Lock("package.json", _npm, r"(?m)^ +'?/?(@?[^@\s':]+)['@:]", "pnpm install"),
    "poetry.lock": _Lock("pyproject.toml", _python, _NAMED, "poetry lock"),
    "uv.lock": _Lock("pyproject.toml", _python, _NAMED, "uv lock"),
    "go.sum": _Lock("go.mod", _summed, r"(?m)^(\S+ [^\s/]+)/go\.mod ", "go mod tidy"),
    "vendor/modules.txt": _Lock("go.mod", _vendored, r"(?m)^# (.*)", "go mod vendor"),
}


def subjects(tree: Snapshot, touched: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for name, lock in _LOCKS.items():
        for path in (path for path in touched if f"/{path}".endswith((f"/{name}", f"/{lock.manifest}"))):
            nearest = next((file for up in ancestors(path) if (file := joined(up, name)) in tree), None)
            found |= {nearest: None} if nearest and not roles.is_foreign(nearest.removesuffix(name)) else {}
    return list(found)


def faults(tree: Snapshot, base: Snapshot, file: str) -> Iterator[Finding]:
    name = next(name for name in _LOCKS if f"/{file}".endswith(f"/{name}"))
    lock, folder, source = _LOCKS[name], file.removesuffix(name).rstrip("/"), tree.text(file)
    if name == "go.sum" and (joined(folder, "vendor/modules.txt") in tree or any(tree.files("go.work"))):
        return  # The build then takes its sums from elsewhere, or needs none.
    entries = re.findall(lock.entry, source)
    if lock.wanted is _vendored:  # `a v1 => b v2` records a requirement, and a replacement of that or of any version.
        parts = (each.partition(" => ") for each in entries)
        entries = [x for old, _, new in parts for x in (old, f"{old} => {new}", f"{old.partition(' ')[0]} => {new}")]
    locked = set(map(_plain, entries))
    for manifest in _manifests(tree, base, file, folder, lock):
        if undecided := next((path for path in (manifest, file) if tree.parsed(path, _has_markers)), None):
            raise Unreadable(undecided, "it has conflict markers")
        wanted = tree.parsed(manifest, lock.wanted)
        lacking = [each for each in dict.fromkeys(wanted) if each and _plain(each) not in locked]
        explicit = re.findall(r"(?m)^# (\S+) (\S+).*\n## explicit", source) if lock.wanted is _vendored else []
        surplus = {module for module, _ in explicit} - {each.partition(" ")[0] for each in wanted}
        if lock.wanted is _vendored:
            surplus |= set(re.findall(r"(?m)^# (\S+ => .*)", source)) - set(wanted)
        for package in (*lacking, *sorted(surplus)):
            told = "lacks {}, which {} asks for" if package in lacking else "has {}, which {} does not"
            yield rules.LOCK_BEHIND.finding(
                file,
                f"It {told.format(package, manifest)}.",
                symbol=package,
                places=(Place("against", manifest),),
                remedy=f"Run `{lock.command}`, and commit the result.",
                impact=Impact.BUILD,
            )


def _has_markers(data: bytes) -> bool:
    return b"<<<<<<<" in data and bool(markers.read(data).regions)


def merged(findings: list[Finding]) -> Finding:
    """One command mends all of a lock file."""
    first, more = findings[0], listed((each.symbol for each in findings[1:]), 10)
    return replace(first, message=f"{first.message} It is also wrong about {more}.") if more else first


def _plain(name: str) -> str:
    return name if " " in name else re.sub(r"[-_.]+", "-", name).lower()


def _manifests(tree: Snapshot, base: Snapshot, file: str, folder: str, lock: _Lock) -> Iterator[str]:
    """The one beside the lock file, and the members of its workspace, which it names or named."""
    known = "\n".join(each.text(file) for each in (tree, base) if file in each)
    for path in tree.files(lock.manifest):
        inner = dirname(path)[len(folder) :].lstrip("/")
        if basename(path) != lock.manifest or not is_under(path, folder) or roles.is_foreign(inner + "/"):
            continue
        if not inner:
            yield path
        elif lock.manifest != "go.mod" and not any(joined(dirname(path), name) in tree for name in _LOCKS):
            own = "".join(re.findall(_NAMED, tree.text(path))[:1])
            marks = (f'"{inner}"', f"  {inner}:", f"@workspace:{inner}", f'\nname = "{own}"\n')
            yield from [path] if any(mark in known for mark in marks) else []
