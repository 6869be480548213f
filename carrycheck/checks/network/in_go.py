"""The Go code as one unit, if what builds its policies differs from the base's."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from carrycheck.checks.network.units import Shipped, Unit, is_named_after_policies
from carrycheck.config import Config
from carrycheck.conventions import roles
from carrycheck.findings import NotChecked
from carrycheck.git.snapshot import Snapshot
from carrycheck.netpol import kinds

if TYPE_CHECKING:
    from carrycheck.netpol.model import Deployment

# Up to this many Go files, all are searched for a policy, whose constants may have changed anywhere. In a larger
# tree that would take seconds, so only those that changed or are named after policies are.
_MOST_SEARCHED = 1_500


def units(shipped: Shipped, config: Config) -> Iterator[Unit]:
    if not any(map(_is_product, shipped.changed)):
        return
    paths = list(filter(_is_product, shipped.paths(".go")))
    if len(paths) > _MOST_SEARCHED:
        changed = {path for path in shipped.changed if not roles.is_library_code(path)}
        paths = [path for path in paths if path in changed or is_named_after_policies(path)]
    paths = shipped.holding(paths, lambda source: b"NetworkPolicy" in source)
    for path in shipped.holding(filter(shipped.changed.__contains__, paths), kinds.may_apply_policy):
        shipped.notes.append(NotChecked(path, "Its NetworkPolicy is an apply configuration, which is not read."))
    paths = shipped.holding(paths, kinds.may_build_policy)
    if paths and not _is_unchanged(shipped, paths, config):
        yield Unit("the Go code", partial(_read, paths, config), is_go=True)


def _is_product(path: str) -> bool:
    return path.endswith(".go") and not roles.is_go_test(path) and not roles.is_derived(path)


def _is_unchanged(shipped: Shipped, paths: list[str], config: Config) -> bool:
    """To compare the text of the builders costs a fraction of following them in both trees."""
    from carrycheck.languages.go import uses
    from carrycheck.languages.go.program import Program
    from carrycheck.languages.go.resolve import Resolver
    from carrycheck.languages.go.sources import Sources
    from carrycheck.netpol import go_builders

    head = Program(shipped.head, config.build_tags)
    base = Program(Sources(shipped.base, like=head.sources), config.build_tags)
    old = go_builders.find(base, [path for path in paths if path in shipped.base])
    new = go_builders.find(head, [path for path in paths if path in shipped.head])
    if [(each.unit.path, each.symbol) for each in old] != [(each.unit.path, each.symbol) for each in new]:
        return False
    return uses.are_unchanged(new, Resolver(head), base)


def _read(paths: list[str], config: Config, snapshot: Snapshot) -> Deployment:
    from carrycheck.netpol import sources
    from carrycheck.netpol.model import Deployment
    from carrycheck.netpol.trees import Committed

    present = [path for path in paths if path in snapshot]
    return Deployment.joined(sources.read_go(Committed(snapshot), present, config.network.go_values, config.build_tags))
