"""The files of a chart as helm is to see them. It refuses a chart that lacks a dependency, and none is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename, join

from carrycheck.conventions.paths import resolved
from carrycheck.errors import ParseError, Unreadable
from carrycheck.languages.data import yaml
from carrycheck.netpol.kinds import CHART
from carrycheck.netpol.trees import Tree

_LISTS = (CHART, "requirements.yaml")  # The second is for charts of apiVersion v1.
_NAME = re.compile(r"\w[\w.-]*")
_MISSING = "missing-dependency"


def of(tree: Tree, folder: str, outer: tuple[str, ...] = ()) -> dict[str, bytes]:
    """By their paths within the chart. `outer` are the charts that depend on it. Raises `Unreadable`."""
    paths = {path[len(folder) :].lstrip("/"): path for path in tree.under(folder)}
    # helm would fetch what a values schema refers to. CRDs are large, and `helm template` leaves them out anyway.
    files = {
        inner: tree.read(path)
        for inner, path in paths.items()
        if basename(inner) != "values.schema.json" and not inner.startswith("crds/")
    }
    for name, version, repository in list(_lacking(folder, files)):
        local = resolved(folder, repository.removeprefix("file://"))
        if repository.startswith("file://") and tree.is_file(join(local, CHART)) and local not in (folder, *outer):
            added = of(tree, local, (folder, *outer))
        else:
            added = _placeholder(name, version)
        files |= {f"charts/{name}/{path}": data for path, data in added.items()}
    return files


def missing_in(output: bytes) -> list[str]:
    """The dependencies that the values switch on, and for which a placeholder was rendered."""
    return sorted(set(re.findall(rf"(?m)^{_MISSING}: (\S+)", output.decode(errors="replace"))))


def _lacking(folder: str, files: dict[str, bytes]) -> Iterator[tuple[str, str, str]]:
    """The name, version and repository of each dependency that `charts/` does not hold."""
    held = [path.split("/")[1] for path in files if path.startswith("charts/")]
    for listing in filter(files.__contains__, _LISTS):
        try:
            lists = [document.get("dependencies") for document in yaml.parse(files[listing])]
        except ParseError as error:
            raise Unreadable(join(folder, listing), error.cause, error.line) from error
        for dependency in (each for listed in lists if listed for each in listed.sequence):
            name, version, repository = (
                found.text if (found := dependency.get(key)) else "" for key in ("name", "version", "repository")
            )
            if _NAME.fullmatch(name) and not any(re.match(rf"{re.escape(name)}(?:$|-v?\d)", each) for each in held):
                yield name, version, repository


def _placeholder(name: str, wanted: str) -> dict[str, bytes]:
    """helm applies a dependency's `condition` only if its version is in the wanted range, as the lowest one is."""
    numbers = [*re.findall(r"\d+", re.split(r"(?<=\d)[ ,|+-]", wanted)[0]), "0", "0", "0"]
    return {
        CHART: f"apiVersion: v2\nname: {name}\nversion: {'.'.join(numbers[:3])}\n".encode(),
        "templates/missing.yaml": f"{_MISSING}: {name}\n".encode(),
    }
