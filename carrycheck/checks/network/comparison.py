"""With no configuration: what the head changes for traffic, unit by unit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from carrycheck.checks import Context
from carrycheck.checks.network import default_denies, entrances, isolation, losses
from carrycheck.checks.network.changes import Change, listed
from carrycheck.checks.network.provenance import Provenance
from carrycheck.checks.network.units import Unit
from carrycheck.checks.network.versions import Version
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, NotChecked, Remark, Result
from carrycheck.git.snapshot import Snapshot
from carrycheck.netpol.model import Deployment, Policy


@dataclass(frozen=True)
class _Pair:
    unit: Unit
    old: Deployment
    new: Deployment


def compare(context: Context, base: Snapshot, units: list[Unit]) -> Iterator[Result]:
    head, pairs = context.sync.head, list[_Pair]()
    unread: dict[NotChecked, list[str]] = defaultdict(list)  # One remote base may stop a dozen overlays.
    for done, unit in enumerate(units):
        context.progress("Comparing NetworkPolicies", done, len(units))
        try:
            new, old = unit.read(head), unit.read(base)
        except Unreadable as error:
            unread[NotChecked(error.path, error.reason)].append(_described(unit))
            continue
        if any((unit.name, old, new) == (each.unit.name, each.old, each.new) for each in pairs):
            continue
        if unit.switches:
            yield Remark(f"The chart {unit.name} was also read with {listed(unit.switches)}.")
        # A policy of the base's Go code that could not be read may have been lost unseen.
        yield from (note for note in new.notes + (old.notes if unit.is_go else []) if isinstance(note, NotChecked))
        pairs.append(_Pair(unit, old, new))
    for cause, names in unread.items():
        yield NotChecked(cause.path, f"The NetworkPolicies of {listed(names)} were not compared: {cause.reason}")
    yield from _distinct_findings(context, pairs)


def _described(unit: Unit) -> str:
    return f"{unit.name} with {listed(unit.switches)}" if unit.switches else unit.name


def _distinct_findings(context: Context, pairs: list[_Pair]) -> Iterator[Finding]:
    """Overlays that share a base, and bundles that are generated from it, would each repeat its findings."""
    ids, messages = set(), set()
    for pair in pairs:
        for finding in _findings(context, pair, [each for each in pairs if each.unit.name != pair.unit.name]):
            if finding.id not in ids and finding.message not in messages:
                ids.add(finding.id)
                messages.add(finding.message)
                seen_in = () if pair.unit.is_go else (f"as deployed from {_described(pair.unit)}",)
                yield replace(finding, evidence=(*seen_in, *finding.evidence))


def _findings(context: Context, pair: _Pair, others: list[_Pair]) -> Iterator[Finding]:
    base, head = (Version(context.config.network, each) for each in (pair.old, pair.new))
    change = Change(
        base,
        head,
        Provenance(context.sync, pair.unit),
        arrived=[policy for each in others for policy in _only_in(each.new, each.old)],
        departed=[policy for each in others for policy in _only_in(each.old, each.new)],
    )
    if (base.policies, base.pods, base.cluster.namespaces) != (head.policies, head.pods, head.cluster.namespaces):
        for kind in (default_denies, losses, isolation):  # The first cause of a blocked pod is the one to tell.
            yield from kind.findings(change)
    yield from entrances.findings(change)


def _only_in(one: Deployment, other: Deployment) -> list[Policy]:
    names = {policy.name for policy in other.all_policies}
    return [policy for policy in one.all_policies if policy.name not in names]
