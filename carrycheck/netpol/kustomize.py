"""kustomize folders, rendered by `kustomize build`. It would fetch any URL that it is given, so it is given none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import join

from carrycheck.conventions.paths import resolved
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.languages.data import yaml
from carrycheck.languages.data.kustomization import NAMES, is_remote
from carrycheck.languages.data.yaml import Node
from carrycheck.netpol import kinds, manifests, programs
from carrycheck.netpol.model import Deployment, Origin
from carrycheck.netpol.trees import Tree

_PLUGINS = ("transformers", "generators", "validators")
_FOLDERS = ("resources", "bases", "components", *_PLUGINS)
# Keys whose values are data. Any other value may be a path, so a key that is new to us is treated as one.
_DATA = frozenset(
    {"apiVersion", "kind", "metadata", "namespace", "namePrefix", "nameSuffix", "name", "literals", "patch", "target"}
    | {
        "commonLabels",
        "commonAnnotations",
        "labels",
        "annotations",
        "images",
        "imageTags",
        "replicas",
        "vars",
        "jsonOp",
    }
    | {"source", "sourceValue", "targets", "options", "generatorOptions", "fieldSpecs", "helmCharts"}
)
# All that a folder may say whose output configures plugins. A patch could write a URL into one, unseen by us.
_OF_PLUGIN_FOLDERS = frozenset({"apiVersion", "kind", "metadata", "resources", "bases"})
_SCHEMA = re.compile(rb"\n( +)openAPIV3Schema:(?:\n+\1 [^\n]*)++")


@dataclass
class Closure:
    """What a build reads. `refusals` say why it must not be run."""

    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    refusals: list[Unreadable] = field(default_factory=list)


def file_in(tree: Tree, folder: str) -> str | None:
    return next((path for name in NAMES if tree.is_file(path := join(folder, name))), None)


def is_component(tree: Tree, folder: str) -> bool:
    """A component is built only as a part of something else."""
    path = file_in(tree, folder)
    return path is not None and bool(re.search(rb"(?m)^kind: *[\"']?Component", tree.read(path)))


class Kustomizations:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._slim: dict[str, bytes] = {}
        self._direct: dict[tuple[str, bool], tuple[Closure, list[tuple[str, bool]]]] = {}

    def closure(self, folder: str) -> Closure:
        whole, reached = Closure(), [(folder, False)]
        for key in reached:
            if key not in self._direct:
                self._direct[key] = self._references(*key)
            direct, inner = self._direct[key]
            whole.files |= direct.files
            whole.folders.add(key[0])
            whole.refusals += direct.refusals
            reached += [each for each in dict.fromkeys(inner) if each not in reached]
        return whole

    def read(self, folder: str, namespace: str) -> Deployment:
        """Raises `Unreadable`."""
        tree, closure = self._tree, self.closure(folder)
        if closure.refusals:
            raise closure.refusals[0]
        source, command = file_in(tree, folder) or folder, ["kustomize", "build", f"./{tree.exported(folder)}"]
        files = {path: self._without_schemas(path) for path in sorted(closure.files)}
        try:
            output = programs.render(command, {tree.exported(path): data for path, data in files.items()}, source)
        except Unreadable:  # A patch may reach into a schema that was left out.
            if all(data == tree.read(path) for path, data in files.items()):
                raise
            output = programs.render(command, {tree.exported(path): tree.read(path) for path in files}, source)
        texts = {path: decode(data) for path, data in files.items() if kinds.is_relevant(data)}

        def locate(kind: str, name: str, document: str) -> Origin:
            """The file with an object of this kind whose name, less prefixes and suffixes, fits best."""
            written = re.compile(rf"(?m)^kind: {re.escape(kind)}\n(?:(?!---).*\n)*?  name: *[\"']?([\w.-]+)")
            fits = [(each, path) for path, text in texts.items() for each in written.findall(text) if each in name]
            original, path = max(fits, key=lambda fit: (len(fit[0]), "patch" not in fit[1]), default=("", ""))
            return manifests.origin_in(tree.read(path), path, kind, original) if path else Origin(source)

        return manifests.read(output, source, namespace, locate)

    def _without_schemas(self, path: str) -> bytes:
        """The schemas of CRDs are most of what kustomize would spend its time on."""
        if path not in self._slim:
            data = self._tree.read(path)
            self._slim[path] = _SCHEMA.sub(rb"\n\1openAPIV3Schema: {}", data) if b"openAPIV3Schema:" in data else data
        return self._slim[path]

    def _references(self, folder: str, makes_plugins: bool) -> tuple[Closure, list[tuple[str, bool]]]:
        """`makes_plugins`: what this folder builds configures transformers, and so may name further files."""
        found, inner = Closure(), []
        if (start := file_in(self._tree, folder)) is None:
            return found, []
        found.files.add(start)
        pending = [start]
        for path in pending:
            try:
                documents = self._tree.parsed(path, yaml.parse)
                values = [each for node in documents for each in _values(node, "")]
            except (ParseError, Unreadable) as error:
                found.refusals.append(Unreadable(path, error.cause, error.line))
                continue
            if makes_plugins and path == start and any(node.mapping.keys() - _OF_PLUGIN_FOLDERS for node in documents):
                found.refusals.append(Unreadable(path, "it rewrites a plugin's settings, which may then name a URL"))
            for key, value, line in values:
                target = resolved(folder, value.partition("=")[2] or value if key == "files" else value)
                is_plugin = key in _PLUGINS or (makes_plugins and key in _FOLDERS)
                if is_remote(value):
                    found.refusals.append(Unreadable(path, f"it needs {value}, and nothing is fetched", line))
                elif self._tree.is_file(target) and not value.startswith("/"):
                    pending += [target] if is_plugin and target not in pending else []
                    found.files.add(target)
                elif key in _FOLDERS and self._tree.is_folder(target) and not value.startswith("/"):
                    inner.append((target, is_plugin))
                elif key in _FOLDERS or value.startswith(("/", "..")):
                    found.refusals.append(Unreadable(path, f"it names {value}, which the tree does not hold", line))
        return found, inner


def _values(node: Node, key: str) -> Iterator[tuple[str, str, int]]:
    """Each text that may be a path, with its key and line. kustomize reads keys in any case."""
    for name, inner in (*node.mapping.items(), *node.doubled):
        if name not in _DATA:
            yield from _values(inner, name.casefold())
    for inner in node.sequence:
        yield from _values(inner, key)
    if key in _PLUGINS and re.search(r":\s|^\{", node.text):  # A plugin's configuration, written in place.
        for document in yaml.parse(node.text.encode(errors="replace")):
            yield from ((inner, value, node.line) for inner, value, _ in _values(document, ""))
    elif node.value is not None and (value := node.text.strip()):
        is_patch = key == "patchesstrategicmerge" and "\n" in value
        yield from () if is_patch else [(key, value, node.line)]
