"""Finds the units that have a policy and changed. What reads them is imported only once there is one."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import dirname

from carrycheck.checks.network import in_charts, in_go
from carrycheck.checks.network.units import Shipped, Unit, is_among_definitions
from carrycheck.config import Config
from carrycheck.conventions.paths import is_within, outermost
from carrycheck.languages.data.kustomization import NAMES
from carrycheck.netpol import kinds


def units(shipped: Shipped, config: Config) -> Iterator[Unit]:
    yield from in_go.units(shipped, config)
    yield from in_charts.units(shipped, config)
    if not _may_bear_on_manifests(shipped):
        return
    # Any policy may select a workload that changed, so from here on the cost follows the tree's manifests.
    paths = (path for path in shipped.paths(*kinds.WITH_TEMPLATES) if not is_within(path, shipped.charts))
    if holders := shipped.holding(paths, kinds.holds_policy):
        from carrycheck.checks.network.in_manifests import Finder

        yield from Finder(shipped, holders, config.network.namespace).units()


def _may_bear_on_manifests(shipped: Shipped) -> bool:
    """kustomize reads files of any name, but none from outside the folder of the kustomization that names them."""
    changed = sorted(path for path in shipped.changed if not path.endswith((".go", ".md")))
    kustomized = outermost(map(dirname, shipped.named(*NAMES))) if changed else []
    for path in (each for each in changed if each.endswith(NAMES) or not is_among_definitions(each)):
        is_kustomized = is_within(path, kustomized)
        if is_kustomized or (path.endswith(kinds.WITH_TEMPLATES) and not is_within(path, shipped.charts)):
            for data in shipped.versions(path):
                is_setting = path.endswith(NAMES) or not kinds.is_plain_manifest(data)
                if (is_kustomized and is_setting) or kinds.is_relevant(data):
                    return True
    return False
