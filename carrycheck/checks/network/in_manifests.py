"""The kustomize folders and the folders of manifests that have a policy, and changed in what bears on traffic."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial
from posixpath import basename, dirname

from carrycheck.checks.network.units import Shipped, Unit
from carrycheck.conventions.paths import is_within, outermost
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data.kustomization import NAMES
from carrycheck.netpol import kinds, kustomize, manifests, sources
from carrycheck.netpol.model import Deployment
from carrycheck.netpol.trees import Committed

_NAMESPACE = re.compile(rb"\n  (namespace: \S+\n)")


class Finder:
    """`holders` are the files outside charts that hold a policy."""

    def __init__(self, shipped: Shipped, holders: list[str], namespace: str) -> None:
        self._shipped = shipped
        self._holders = set(holders)
        self._namespace = namespace
        self._builds = cache(lambda snapshot: kustomize.Kustomizations(Committed(snapshot)))
        self._bears_on_traffic = cache(self._compare)

    def units(self) -> Iterator[Unit]:
        files = self._shipped.named(*NAMES)
        closures = [
            {dirname(path): self._builds(snapshot).closure(dirname(path)) for path in files if path in snapshot}
            for snapshot in self._shipped.snapshots
        ]
        for folder in sorted({top for of_tree in closures for top in sources.top_folders(of_tree)}):
            read = {path for of_tree in closures if folder in of_tree for path in of_tree[folder].files}
            if read & self._holders and self._has_changed(read):
                yield Unit(folder or ".", partial(self._build, folder))
        built = {path for of_tree in closures for closure in of_tree.values() for path in closure.files}
        if policies := self._holders - built:
            paths = (path for path in self._shipped.paths(*kinds.WITH_TEMPLATES) if path not in built)
            yield from self._plain(policies, [path for path in paths if not is_within(path, self._shipped.charts)])

    def _plain(self, policies: set[str], loose: list[str]) -> Iterator[Unit]:
        """A policy goes with the nearest folder that has workloads, and with all that names its namespace."""
        shipped = self._shipped
        relevant = shipped.holding(loose, kinds.is_relevant)
        workloads = shipped.holding(relevant, lambda data: b"containers" in data)
        folders = outermost({_nearest_with(workloads, dirname(path)) for path in policies})
        others = [path for path in relevant if not is_within(path, folders)]
        for folder in folders:
            inside = [path for path in relevant if is_within(path, [folder])]
            texts = (data for path in policies.intersection(inside) for data in shipped.versions(path))
            namespaces = {line for data in texts for line in _NAMESPACE.findall(data)}
            files = inside + shipped.holding(others, partial(_holds_any, namespaces))
            if self._has_changed(set(files)):
                yield Unit(folder or ".", partial(self._manifests, files))

    def _has_changed(self, files: set[str]) -> bool:
        return any(map(self._bears_on_traffic, sorted(files & self._shipped.changed)))

    def _compare(self, path: str) -> bool:
        """False for a manifest whose change leaves its policies, labels, ports and Services as they were."""
        versions = list(self._shipped.versions(path))
        if basename(path) in NAMES or not all(map(kinds.is_plain_manifest, versions)):
            return True
        try:
            read = [manifests.read(kinds.filled_in(data), path, "") for data in versions]
        except Unreadable:
            return True
        old, new, *_ = *read, Deployment(), Deployment()  # A file that one tree lacks holds nothing there.
        return old != new

    def _build(self, folder: str, snapshot: Snapshot) -> Deployment:
        tree = Committed(snapshot)
        if not kustomize.file_in(tree, folder) or kustomize.is_component(tree, folder):
            return Deployment()
        return self._builds(snapshot).read(folder, self._namespace)

    def _manifests(self, files: list[str], snapshot: Snapshot) -> Deployment:
        present = [path for path in files if path in snapshot]
        return Deployment.joined(sources.read_manifests(Committed(snapshot), present, self._namespace, templates=True))


def _nearest_with(files: list[str], folder: str) -> str:
    """This folder or one above it. Never the root, whose workloads have nothing to do with each other."""
    while "/" in folder and not any(is_within(path, [folder]) for path in files):
        folder = dirname(folder)
    return folder


def _holds_any(texts: set[bytes], data: bytes) -> bool:
    return any(text in data for text in texts)
