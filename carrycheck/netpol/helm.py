"""Helm charts, rendered by `helm template`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from posixpath import join

from carrycheck.config.network import Source
from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.findings import NotChecked
from carrycheck.netpol import chart_files, manifests, programs
from carrycheck.netpol.kinds import CHART
from carrycheck.netpol.model import Deployment, Origin
from carrycheck.netpol.trees import Tree

_SOURCE = re.compile(r"^# Source: [^/\n]+/(.+)", re.MULTILINE)
_CONDITION = re.compile(r"\{\{-?\s*if\b[^}]*")
_SWITCH = re.compile(r"(\bnot\W*)?\.Values\.((?:\w+\.)*(?:enabled?|create|\w*[nN]etworkPolic\w*))(?![\w.])")
_LIBRARY = re.compile(rb"(?m)^type: *[\"']?library\b")


def is_chart(tree: Tree, folder: str) -> bool:
    return tree.is_file(join(folder, CHART))


def read(tree: Tree, source: Source, namespace: str, switches: Sequence[str] = ()) -> Deployment:
    """`switches` are values to set to true. Raises `Unreadable`."""
    for path in source.values:
        if not tree.is_file(path):
            raise Unreadable(path, "there is no such values file")
    chart = join(source.path, CHART)
    if _LIBRARY.search(tree.read(chart)):  # It renders only as a part of another.
        return Deployment()
    files = chart_files.of(tree, source.path)
    folder = tree.exported(source.path)
    command = ["helm", "template", source.release or "release", f"./{folder}", "--skip-tests"]
    command += [f"--namespace={namespace}", *(f"--set={switch}=true" for switch in switches)]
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


def switches_of(path: str, template: bytes) -> list[str]:
    """The values, such as `networkPolicy.enabled`, without which a template's policy is not rendered.

    `path` is within the chart. The values of a subchart stand under its name.
    """
    prefix = "".join(f"{name}." for name in re.findall(r"(?:^|/)charts/([\w-]+)(?=/)", path))
    # `(.Values.a).b` is `.Values.a.b` that does not fail without `a`.
    conditions = _CONDITION.findall(decode(template).partition("kind:")[0].replace(").", "."))
    names = (name for condition in conditions for negation, name in _SWITCH.findall(condition) if not negation)
    return [name if name.startswith("global.") else prefix + name for name in names]
