"""What a kustomization patches: objects, their containers, and images. Read, not built, so it needs no kustomize."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import dirname
from typing import NamedTuple

from carrycheck.checks.references import rules
from carrycheck.checks.references.packages import matches
from carrycheck.checks.references.reliances import positions
from carrycheck.conventions.paths import joined, resolved
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.findings import Finding, Place
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import kustomization, yaml, yaml_text
from carrycheck.languages.data.kustomization import entries
from carrycheck.languages.data.yaml import Node
from carrycheck.prose import listed

_DEEPEST = 20
_SCHEMA = re.compile(r"\n( +)(?:openAPIV3Schema|versions):(?:\n+\1[ -][^\n]*)++")
_IMAGE = "image"


class Name(NamedTuple):
    """In a target, an empty part stands for any, and the kind and the name are patterns."""

    kind: str
    name: str
    version: str = ""  # With its group.
    container: str = ""

    def __str__(self) -> str:
        whole = f"{self.kind or 'object'} {self.name}".strip()
        return f"container {self.container} of {whole}" if self.container else whole

    def selects(self, other: Name) -> bool:
        if self.container != other.container or (self.kind == _IMAGE) != (other.kind == _IMAGE):
            return False
        pairs = zip(self[:3], other[:3], strict=True)
        return all(
            own in ("", its) or (re.search(r"[*|+(\[]", own) and matches(f"^(?:{own})$", its)) for own, its in pairs
        )


def subjects(tree: Snapshot, touched: list[str]) -> list[str]:
    folders = {
        up for path in touched if path.endswith((".yaml", ".yml")) for up in (dirname(path), dirname(dirname(path)))
    }
    return sorted(filter(None, (_file_in(tree, folder) for folder in folders)))


def faults(tree: Snapshot, base: Snapshot, file: str) -> Iterator[Finding]:
    if b"{{" in tree.read(file) or not (targets := list(_targets(tree, file))):
        return
    now, before = _Build(tree, file), _Build(base, file if file in base else "")
    if unseen := sorted(now.unseen - before.unseen):
        if file in base and not all(now.find(target) for target, _, _ in targets):
            raise Unreadable(file, f"what it patches may come from {listed(unseen, 3)}, which cannot be read here")
        return
    if now.files == before.files:
        return
    yield from _shifted(tree, base, file, now, before)
    gone = {target for target, _, _ in targets if not now.find(target) and before.find(target)}
    known = {name for name, _ in before.names()} if gone else set()
    for target, path, line in targets:
        if target in gone and not (target.container and target._replace(container="") in gone):
            was, home = before.find(target) or (target, "")
            arrivals = [x for x in now.names() if x[0] not in known]
            alike = [(sum(map(str.__eq__, (*new, its), (*was, home))), new, its) for new, its in arrivals]
            alike = [
                x for x in alike if bool(x[1].container) == bool(was.container) and _may_be_heir(was, home, *x[1:])
            ]
            _, heir, place = max(alike, key=lambda each: each[0], default=(0, None, ""))
            told = f"{heir.version} {heir}" if heir and str(heir) == str(was) else heir
            yield rules.NAME_GONE.finding(
                path,
                f"It patches the {target}, which {file} no longer builds{f'; there is now the {told}' * bool(heir)}.",
                symbol=str(target),
                key=file,
                line=line,
                places=(Place("now in", place),) if heir else (),
                old=str(was),
                new=heir and str(told),
            )


def _shifted(tree: Snapshot, base: Snapshot, file: str, now: _Build, before: _Build) -> Iterator[Finding]:
    kept = _pointers(base, file) if file in base else {}
    for (target, pointer), line in (each for each in _pointers(tree, file).items() if each[0] in kept):
        was, is_now = before.document(target), now.document(target)
        if was and is_now and (found := positions.shifted(pointer, was, is_now)):
            message = f"It patches {pointer} of the {target}, which was {found[0]} and is now {found[1] or 'another'}."
            yield rules.NAME_GONE.finding(
                file, message, symbol=f"{target} {pointer}", line=line, old=found[0], new=found[1] or None
            )


def _pointers(tree: Snapshot, file: str) -> dict[tuple[Name, str], int]:
    """Those of its JSON patches, each with the line of its target."""
    found: dict[tuple[Name, str], int] = {}
    for entry in (x for key in ("patches", "patchesJson6902") for x in entries(_root(tree, file), key)):
        if target := entry.get("target"):
            pointers = positions.pointers(_patch_of(tree, file, entry)[1])
            found |= {(_selected(target), each): target.line for each in pointers}
    return found


def _selected(target: Node) -> Name:
    version = f".*{target.text_at('version')}" * bool(target.text_at("version"))
    return Name(target.text_at("kind"), target.text_at("name"), version)


def _patch_of(tree: Snapshot, file: str, entry: Node) -> tuple[str, list[Node]]:
    """Its own file, unless it stands in the kustomization, and its documents."""
    if (path := _beside(file, entry.get("path") or entry)) in tree:
        return path, tree.parsed(path, yaml.parse)
    with suppress(ParseError):  # A path that is gone is reported as such.
        return file, yaml.parse((entry.text_at("patch") or entry.text).encode(errors="replace"))
    return file, []


def _may_be_heir(was: Name, home: str, new: Name, place: str) -> bool:
    return new.name == was.name or (new.kind == was.kind and place == home)


def _file_in(tree: Snapshot, folder: str) -> str | None:
    return next((path for name in kustomization.NAMES if (path := joined(folder, name)) in tree), None)


def _beside(file: str, entry: Node) -> str:
    return resolved("", joined(dirname(file), entry.text))


def _root(tree: Snapshot, file: str) -> Node:
    return next(iter(tree.parsed(file, yaml.parse)), Node(None, 1))


def _names_in(root: Node) -> Iterator[tuple[Name, int]]:
    for each in entries(root, "items") or [root]:
        own = Name(each.text_at("kind"), each.text_at("metadata", "name"), each.text_at("apiVersion"))
        yield own, each.line
        for node in each.walk():
            for container in (
                x for key in ("containers", "initContainers") if key in node.mapping for x in entries(node, key)
            ):
                yield own._replace(container=container.text_at("name")), container.line
                if image := container.text_at("image"):
                    yield Name(_IMAGE, re.sub(r"(?::[^/@]*)?(?:@.*)?$", "", image, count=1)), container.line


def _objects(data: bytes) -> list[Name]:
    slim = (
        _SCHEMA.sub("", text) if "openAPIV3Schema" in text else text for _, text in yaml_text.documents(decode(data))
    )
    return [name for text in slim for root in yaml.parse(text.encode()) for name, _ in _names_in(root)]


def _patched(roots: list[Node]) -> Iterator[tuple[Name, int]]:
    """A container that comes with an image is one that the patch adds."""
    for root in (root for root in roots if root.text_at("kind")):
        names = list(_names_in(root))
        whole = {line for name, line in names if name.kind == _IMAGE}
        yield from ((name, line) for name, line in names if line not in whole or name is names[0][0])


def _targets(tree: Snapshot, file: str, depth: int = 0) -> Iterator[tuple[Name, str, int]]:
    root = _root(tree, file)
    for entry in (x for key in ("patches", "patchesStrategicMerge", "patchesJson6902") for x in entries(root, key)):
        if target := entry.get("target"):
            yield _selected(target), file, target.line
        else:
            path, roots = _patch_of(tree, file, entry)
            yield from ((name, path, entry.line if path == file else line) for name, line in _patched(roots))
    for key, kind in (("images", _IMAGE), ("replicas", "")):
        yield from ((Name(kind, entry.text_at("name")), file, entry.line) for entry in entries(root, key))
    for entry in entries(root, "components") if depth < _DEEPEST else ():
        if (inner := _file_in(tree, _beside(file, entry))) and inner != file:
            yield from _targets(tree, inner, _DEEPEST)


class _Build:
    """The files whose objects a kustomization gathers, each with the prefixes and suffixes that they get on the way."""

    def __init__(self, tree: Snapshot, file: str) -> None:
        self._tree = tree
        self.files: set[tuple[str, str | None, tuple[tuple[str, str], ...]]] = set()
        self.unseen: set[str] = set()  # What may bring objects, and cannot be read here.
        if file:
            self._gather(file, (), (file,))

    def _gather(self, file: str, affixes: tuple[tuple[str, str], ...], trail: tuple[str, ...]) -> None:
        if (own := (file, self._tree.oid(file), affixes)) in self.files:
            return
        self.files.add(own)
        root = _root(self._tree, file)
        self.unseen |= {key for key in ("helmCharts", "generators") if entries(root, key)}
        for entry in (x for key in ("resources", "bases", "components") for x in entries(root, key)):
            if (path := _beside(file, entry)) in self._tree:
                self.files.add((path, self._tree.oid(path), affixes))
            elif (inner := _file_in(self._tree, path)) and inner not in trail and len(trail) < _DEEPEST:
                affix = tuple(_root(self._tree, inner).text_at(key) for key in ("namePrefix", "nameSuffix"))
                self._gather(inner, ((affix[0], affix[1]), *affixes) if any(affix) else affixes, (*trail, inner))
            else:
                self.unseen.add(entry.text)

    def names(self) -> Iterator[tuple[Name, str]]:
        """A patch finds an object by any name that it has had. The large files come last."""
        for path, _, affixes in sorted(self.files, key=lambda each: ("crd" in each[0], each[0], each[2])):
            is_own = path.endswith(kustomization.NAMES)
            for name in self._made_by(path) if is_own else self._tree.parsed(path, _objects):
                yield name, path
                for prefix, suffix in affixes if name.kind != _IMAGE else ():
                    yield (name := name._replace(name=prefix + name.name + suffix)), path

    def _made_by(self, file: str) -> Iterator[Name]:
        root = _root(self._tree, file)
        for kind in ("ConfigMap", "Secret"):
            yield from (Name(kind, each.text_at("name"), "v1") for each in entries(root, f"{kind}Generator"))
        yield from (Name(_IMAGE, each.text_at("newName")) for each in entries(root, "images") if each.get("newName"))
        for entry in (x for key in ("patches", "patchesStrategicMerge") for x in entries(root, key)):
            if (path := _beside(file, entry.get("path") or entry)) in self._tree:  # It may add containers.
                names = [each for root in self._tree.parsed(path, yaml.parse) for each in _names_in(root)]
                whole = {line for name, line in names if name.kind == _IMAGE}
                yield from (name for name, line in names if line in whole and (name.container or name.kind == _IMAGE))

    def find(self, target: Name) -> tuple[Name, str] | None:
        return next((each for each in self.names() if target.selects(each[0])), None)

    def document(self, target: Name) -> Node | None:
        """The first object that it selects, by the name in its file."""
        roots = self._tree.parsed(found[1], yaml.parse) if (found := self.find(target)) else ()
        return next((root for root in roots if target.selects(next(_names_in(root))[0])), None)
