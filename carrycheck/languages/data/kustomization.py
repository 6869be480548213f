"""The files and folders that a kustomization names."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.languages.data.yaml import Node

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")

_LISTS = (
    *("resources", "bases", "components", "crds", "configurations", "patchesStrategicMerge", "patches"),
    *("patchesJson6902", "replacements", "transformers", "generators", "validators"),
)
# As kustomize tells: by a scheme, a user or the one host that it knows. The rest is what older versions took too.
_REMOTE = re.compile(
    r"://|^[a-z][a-z0-9-]*@[^/:]+[/:]|^git::|^(?:github\.com|gitlab\.com|bitbucket\.org)[/:]|\?(?:ref|version)=",
    re.IGNORECASE,
)


def is_remote(value: str) -> bool:
    return _REMOTE.search(value) is not None


def paths(root: Node) -> Iterator[tuple[str, int]]:
    """Each local path as written, with its line. Inline patches and remote bases are left out."""
    nodes = [entry.get("path") or entry for key in _LISTS for entry in entries(root, key)]
    nodes += filter(None, [root.get("openapi", "path")])
    for chart in entries(root, "helmCharts"):
        nodes += [*filter(None, [chart.get("valuesFile")]), *entries(chart, "additionalValuesFiles")]
    found = [(node.text, node.line) for node in nodes]
    for generator in (*entries(root, "configMapGenerator"), *entries(root, "secretGenerator")):
        files = [*entries(generator, "files"), *entries(generator, "envs"), *filter(None, [generator.get("env")])]
        found += [(file.text.rpartition("=")[2], file.line) for file in files]
    return ((text, line) for text, line in found if text and not re.search(r"\s", text) and not is_remote(text))


def entries(node: Node, key: str) -> list[Node]:
    """kustomize reads keys in any case."""
    return [
        entry for name, found in node.mapping.items() if name.casefold() == key.casefold() for entry in found.sequence
    ]
