"""Reads whatever a path names: a manifest, a folder of them, a chart, a kustomize folder or Go code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from posixpath import basename, dirname
from typing import Any

from carrycheck.config.network import Network, Source
from carrycheck.conventions.paths import is_within, outermost, resolved
from carrycheck.conventions.roles import is_go_test, is_vendored
from carrycheck.errors import Unreadable
from carrycheck.findings import NotChecked, Remark
from carrycheck.languages.data.kustomization import NAMES
from carrycheck.netpol import helm, kinds, kustomize, manifests
from carrycheck.netpol.model import Deployment
from carrycheck.netpol.trees import Tree


def read(tree: Tree, source: Source, network: Network, tags: Iterable[str] = ()) -> Deployment:
    """Raises `Unreadable`."""
    source = replace(source, path=resolved("", source.path), values=tuple(resolved("", each) for each in source.values))
    if basename(source.path) in (kinds.CHART, *NAMES):
        source = replace(source, path=dirname(source.path))
    if not tree.is_file(source.path) and not tree.is_folder(source.path):
        raise Unreadable(source.path, "there is no such file or folder")
    namespace = source.namespace or network.namespace
    if helm.is_chart(tree, source.path):
        return helm.read(tree, source, namespace)
    builds = kustomize.Kustomizations(tree)
    if kustomize.file_in(tree, source.path):
        return builds.read(source.path, namespace)
    is_file = tree.is_file(source.path)
    files = [source.path] if is_file else [path for path in tree.under(source.path) if not is_vendored(path)]
    charts = outermost(dirname(path) for path in files if basename(path) == kinds.CHART)
    files = [path for path in files if not is_within(path, charts)]
    closures = {dirname(path): builds.closure(dirname(path)) for path in files if basename(path) in NAMES}
    built = {path for closure in closures.values() for path in closure.files}
    loose = [path for path in files if path not in built and (is_file or path.endswith(kinds.SUFFIXES))]
    roots = [folder for folder in top_folders(closures) if not kustomize.is_component(tree, folder)]
    return Deployment.joined(
        [
            *(helm.read(tree, replace(source, path=chart), namespace) for chart in charts),
            *(builds.read(folder, namespace) for folder in roots),
            *read_manifests(tree, [path for path in loose if not path.endswith(".go")], namespace, strict=is_file),
            *read_go(tree, [path for path in files if path.endswith(".go")], network.go_values, tags),
        ]
    )


def read_manifests(
    tree: Tree, paths: Iterable[str], namespace: str, *, strict: bool = False, templates: bool = False
) -> Iterator[Deployment]:
    """A file that is no valid YAML is only named as not checked, unless it holds a policy."""
    for path in paths:
        data = b""
        try:
            data = tree.read(path)
            yield manifests.read(kinds.filled_in(data) if templates else data, path, namespace)
        except Unreadable as error:
            if strict or kinds.holds_policy(data):
                raise
            yield Deployment(notes=[NotChecked(path, error.reason)])


def read_go(tree: Tree, paths: list[str], known: Mapping[str, Any], tags: Iterable[str] = ()) -> Iterator[Deployment]:
    if not paths:
        return
    from carrycheck.languages.go.program import Program
    from carrycheck.languages.go.resolve import Resolver
    from carrycheck.netpol import go_policies

    modules: dict[Any, list[str]] = {}
    for path in paths:
        try:
            if not is_go_test(path) and kinds.may_build_policy(tree.read(path)):
                modules.setdefault(tree.go_files(path), []).append(path)
        except Unreadable as error:
            yield Deployment(notes=[NotChecked(path, error.reason)])
    for files, builders in modules.items():
        program = Program(files, tags)
        found = go_policies.Reader(Resolver(program), known).read_files(builders)
        found.notes += [NotChecked(error.path, error.reason) for error in program.sources.unreadable.values()]
        found.notes += [Remark("A policy that Go code builds is taken to be applied.")] if found.policies else []
        yield found


def top_folders(closures: Mapping[str, kustomize.Closure]) -> list[str]:
    """The kustomize folders that no other one includes."""
    included = {inner for folder, closure in closures.items() for inner in closure.folders - {folder}}
    return sorted(closures.keys() - included)
