"""The Helm charts that have a policy and changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from posixpath import dirname
from typing import TYPE_CHECKING, Any

from carrycheck.checks.network.units import Shipped, Unit
from carrycheck.config import Config
from carrycheck.config.network import Source
from carrycheck.conventions.paths import is_within, resolved
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.netpol import kinds

if TYPE_CHECKING:
    from carrycheck.netpol.model import Deployment


def units(shipped: Shipped, config: Config) -> Iterator[Unit]:
    """With the values of each source in carries.yaml that names the chart, or else with its own.

    Where those leave a policy or a part of one out, the chart is a further unit with that switched on.
    """
    changed = [path for path in shipped.changed if not path.endswith((".go", ".md"))]
    named = list(map(_normalized, config.network.sources))
    for folder in shipped.charts if changed else ():
        is_changed = any(is_within(path, [folder]) for path in changed)
        for source in [each for each in named if each.path == folder] or [Source(folder)]:
            if is_changed or not shipped.changed.isdisjoint(source.values):
                yield from _unit(shipped, source, source.namespace or config.network.namespace)


def _normalized(source: Source) -> Source:
    path = resolved("", source.path)
    folder = dirname(path) if f"/{path}".endswith(f"/{kinds.CHART}") else path
    return replace(source, path=folder, values=tuple(resolved("", each) for each in source.values))


def _unit(shipped: Shipped, source: Source, namespace: str) -> Iterator[Unit]:
    inside = (path for path in shipped.paths(*kinds.SUFFIXES, ".tpl") if is_within(path, [source.path]))
    if not (templates := shipped.holding(inside, kinds.holds_policy)):
        return
    from carrycheck.netpol import switches

    of_policies: dict[str, switches.Value] = {}
    of_rules: dict[str, switches.Value] = {}
    for path in templates:
        for data in shipped.versions(path):
            found = switches.in_template(path.removeprefix(source.path), data)
            of_policies, of_rules = found.of_policies | of_policies, found.of_rules | of_rules
    defaults = [_values(snapshot, source) for snapshot in shipped.snapshots]
    name = " with ".join((source.path or ".", *source.values))
    for settings in dict.fromkeys(
        switches.to_set(each, defaults) for each in ({}, of_policies, of_rules | of_policies)
    ):
        yield Unit(name, partial(_render, source, namespace, settings), switches=settings)


def _values(snapshot: Snapshot, source: Source) -> dict[str, Any]:
    """Those of the subcharts, of the chart and of the source's files. helm reports a file that does not parse."""
    from carrycheck.languages.data import yaml

    def over(weak: Any, strong: Any) -> Any:
        if not isinstance(weak, dict) or not isinstance(strong, dict):
            return strong
        return weak | {key: over(weak.get(key), value) for key, value in strong.items()}

    own = [path for path in snapshot.files("values.yaml") if is_within(path, [source.path])]
    found: dict[str, Any] = {}
    for path in (*sorted(own, key=len, reverse=True), *source.values):
        steps = path.removeprefix(source.path).strip("/").split("/") if path in own else ["values.yaml"]
        if {*steps[:-1:2]} <= {"charts"} and steps[-1] == "values.yaml":
            with suppress(Unreadable):
                for values in (each for each in snapshot.parsed(path, yaml.load) if isinstance(each, dict)):
                    found = over(found, reduce(lambda inner, name: {name: inner}, reversed(steps[1::2]), values))
    return found


def _render(source: Source, namespace: str, switches: Sequence[str], snapshot: Snapshot) -> Deployment:
    from carrycheck.netpol import helm
    from carrycheck.netpol.model import Deployment
    from carrycheck.netpol.trees import Committed

    tree = Committed(snapshot)
    return helm.read(tree, source, namespace, switches) if helm.is_chart(tree, source.path) else Deployment()
