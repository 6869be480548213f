"""Helm charts, rendered by `helm template`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from posixpath import join

from carrycheck.config.network import Source
from carrycheck.errors import Unreadable
from carrycheck.findings import NotChecked
from carrycheck.netpol import chart_files, manifests, programs
from carrycheck.netpol.kinds import CHART
from carrycheck.netpol.model import Deployment, Origin
from carrycheck.netpol.trees import Tree

_SOURCE = re.compile(r"^# Source: [^/\n]+/(.+)", re.MULTILINE)
_LIBRARY = re.compile(rb"(?m)^type: *[\"']?library\b")


def is_chart(tree: Tree, folder: str) -> bool:
    return tree.is_file(join(folder, CHART))


def read(tree: Tree, source: Source, namespace: str, switches: Sequence[str] = ()) -> Deployment:
    """`switches` are as `--set` takes them. Raises `Unreadable`."""
    for path in source.values:
        if not tree.is_file(path):
            raise Unreadable(path, "there is no such values file")
    chart = join(source.path, CHART)
    if _LIBRARY.search(tree.read(chart)):  # It renders only as a part of another.
        return Deployment()
    files = chart_files.of(tree, source.path)
    folder = tree.exported(source.path)
    command = ["helm", "template", source.release or "release", f"./{folder}", "--skip-tests"]
    command += [f"--namespace={namespace}", *(f"--set={switch}" for switch in switches)]
    command += [f"--values=./{tree.exported(path)}" for path in source.values]
    if any(path.endswith(".tgz") for path in files):  # A packed subchart may hold a schema too.
        command.append("--skip-schema-validation")
    copies = {join(folder, path): data for path, data in files.items()}
    output = programs.render(command, copies | {tree.exported(path): tree.read(path) for path in source.values}, chart)

    def locate(kind: str, name: str, document: str) -> Origin:
        named = _SOURCE.search(document)
        path = join(source.path, named[1].strip() if named else CHART)
        return manifests.origin_in(tree.read(path), path, kind, name) if tree.is_file(path) else Origin(chart)

    found = manifests.read(output, chart, namespace, locate)
    for name in chart_files.missing_in(output):
        found.notes.append(NotChecked(chart, f"Its dependency {name} is not in the tree, so it was rendered without."))
    return found
