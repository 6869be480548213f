"""Whether a set of NetworkPolicies allows a connection. This is the only place that knows their meaning."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from ipaddress import ip_network
from itertools import product

from carrycheck.config.network import Direction
from carrycheck.languages.go.values import Unknown
from carrycheck.netpol.model import (
    NAME_LABEL,
    Block,
    BlockPeer,
    Connection,
    End,
    Host,
    Operator,
    Peer,
    Pod,
    PodPeer,
    Policy,
    Port,
    Rule,
    Selector,
    Term,
    Text,
    Variants,
)
from carrycheck.netpol.truth import Maybe, Truth, at_run_time, equal, every, negated, some

# What "the internet" is not: private, shared, loopback, link-local, documentation, multicast and reserved addresses.
NOT_PUBLIC = tuple(
    ip_network(block)
    for line in (
        "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24",
        "192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3",
    )
    for block in line.split()
)
ALL_IPV4 = ip_network("0.0.0.0/0")
Labels = Mapping[str, str] | None


class Effect(IntEnum):
    """What a policy does to one side of a connection. Policies add up, so the highest wins."""

    NONE = 0
    ISOLATES = 1
    ALLOWS = 2


@dataclass(frozen=True)
class Side:
    """The judgement at one end. `isolating` are the policies that may select the pod for this direction."""

    direction: Direction
    allowed: Truth
    isolating: tuple[Policy, ...] = ()


@dataclass(frozen=True)
class Cluster:
    """With `open_namespaces`, a namespace that is not listed may have any labels, and not just its name."""

    policies: Sequence[Variants]
    namespaces: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    open_namespaces: bool = False
    blocks_skip_nodes: bool = False  # As under Cilium, unless it is told otherwise.

    def allows(self, connection: Connection) -> Truth:
        return every(side.allowed for side in self.sides(connection))

    def sides(self, connection: Connection) -> tuple[Side, Side]:
        return self.side(connection, Direction.EGRESS), self.side(connection, Direction.INGRESS)

    def side(self, connection: Connection, direction: Direction) -> Side:
        pod, _ = connection.ends(direction)
        if not isinstance(pod, Pod):
            return Side(direction, True)
        possible, isolating = {Effect.NONE}, []
        doubts: list[Maybe] = []
        for variants in self.policies:
            selections = [(policy, self.selects(policy, pod, direction)) for policy in variants.policies]
            if not (selecting := [each for each in selections if each[1] is not False]):
                continue
            effects = {}
            for policy, selects in selecting:
                admits = self.admits(policy, connection, direction)
                effects[policy] = _effects(selects, admits)
                isolating.append(policy)
                doubts += [truth for truth in (admits, selects) if isinstance(truth, Maybe)]
            of_sets = [_added(effects.get(each, {Effect.NONE}) for each in policies) for policies in variants.sets]
            if any(each != of_sets[0] for each in of_sets):
                doubts.append(Maybe(f"it depends on which branch {variants.name} takes at run time"))
            possible = _added([possible, set().union(*of_sets)])
        allowed: Truth = Effect.ISOLATES not in possible
        if not allowed and pod.host_network:
            allowed = Maybe(f"the network plugin decides whether policies apply to the hostNetwork pod {pod.name}")
        elif not allowed and len(possible) > 1:
            allowed = doubts[0]
        return Side(direction, allowed, tuple(isolating))

    def selects(self, policy: Policy, pod: Pod, direction: Direction) -> Truth:
        has_type = direction in policy.types or some(equal(each, direction) for each in policy.types)
        if has_type is False:
            return False
        return every((has_type, equal(policy.namespace, pod.namespace), matches(policy.selector, pod.labels)))

    def peers_match(self, rule: Rule, policy: Policy, peer: End) -> Truth:
        return not rule.peers or some(self._peer_matches(each, policy.namespace, peer) for each in rule.peers)

    def admits(self, policy: Policy, connection: Connection, direction: Direction) -> Truth:
        _, peer = connection.ends(direction)
        rules = policy.rules(direction)
        return some(every((ports_match(rule, connection), self.peers_match(rule, policy, peer))) for rule in rules)

    def _peer_matches(self, peer: Peer, namespace: Text, end: End) -> Truth:
        if isinstance(peer, Unknown):
            return at_run_time(peer)
        if isinstance(peer, BlockPeer):
            inside = _block_matches(peer, end)
            if inside is not False and self.blocks_skip_nodes and isinstance(end, Host) and end.may_be_node:
                return Maybe(f"Cilium matches no node by an ipBlock, and {end.name} may run on one")
            return inside
        if isinstance(end, Host):
            is_named = any(term.key in end.namespace_labels for term in peer.namespaces or ())
            return is_named and Maybe(f"the network plugin decides whether {peer} include {end.name}")
        found = every((self._namespace_matches(peer, namespace, end), matches(peer.pods, end.labels)))
        if found is not False and end.host_network:
            return Maybe(f"the network plugin decides whether a selector matches the hostNetwork pod {end.name}")
        return found

    def _namespace_matches(self, peer: PodPeer, own: Text, pod: Pod) -> Truth:
        if peer.namespaces is None:
            return equal(own, pod.namespace)
        if isinstance(pod.namespace, Unknown):
            return matches(peer.namespaces, None)
        labels = {**self.namespaces.get(pod.namespace, {}), NAME_LABEL: pod.namespace}
        is_open = self.open_namespaces and pod.namespace not in self.namespaces
        doubt = Maybe(f"the labels of the namespace {pod.namespace} are not known")
        return every(doubt if is_open and term.key != NAME_LABEL else _holds(term, labels) for term in peer.namespaces)


def matches(selector: Selector, labels: Labels) -> Truth:
    return every(_holds(term, labels) for term in selector)


def ports_match(rule: Rule, connection: Connection) -> Truth:
    return not rule.ports or some(_port_matches(port, connection) for port in rule.ports)


def remainder(blocks: Iterable[Block], removed: Iterable[Block]) -> list[tuple[int, int, int]]:
    """The addresses of `blocks` outside `removed`, as ranges: IP version, first and last."""
    ranges: list[tuple[int, int, int]] = [(block.version, int(block[0]), int(block[-1])) for block in blocks]
    for block in removed:
        low, high = int(block[0]), int(block[-1])
        pieces = (
            [(version, first, min(last, low - 1)), (version, max(first, high + 1), last)]
            if version == block.version
            else [(version, first, last)]
            for version, first, last in ranges
        )
        ranges = [piece for cut in pieces for piece in cut if piece[1] <= piece[2]]
    return ranges


def _effects(selects: Truth, admits: Truth) -> set[Effect]:
    cases = (
        (Effect.NONE, selects is not True),
        (Effect.ISOLATES, selects is not False and admits is not True),
        (Effect.ALLOWS, selects is not False and admits is not False),
    )
    return {effect for effect, is_possible in cases if is_possible}


def _added(possibilities: Iterable[set[Effect]]) -> set[Effect]:
    total = {Effect.NONE}
    for effects in possibilities:
        total = set(map(max, product(total, effects)))
    return total


def _holds(term: Term, labels: Labels) -> Truth:
    if isinstance(term.key, Unknown):
        return at_run_time(term.key)
    if labels is None:
        return Maybe("the labels at the other end are not known")
    found: Truth = term.key in labels
    if found and term.operator in (Operator.IN, Operator.NOT_IN):
        found = some(equal(value, labels[term.key]) for value in term.values)
    return found if term.operator in (Operator.IN, Operator.EXISTS) else negated(found)


def _port_matches(wanted: Port, connection: Connection) -> Truth:
    port, target = wanted.port, connection.target
    fits: Truth
    if isinstance(port, str):  # A name belongs to the pod that receives, also in an egress rule.
        fits = isinstance(target, Pod) and target.ports.get(port) == (connection.port, connection.protocol)
    elif port is None or isinstance(port, Unknown):
        fits = port is None or at_run_time(port)
    elif isinstance(wanted.end, Unknown) and connection.port > port:
        fits = at_run_time(wanted.end)
    else:
        fits = port <= connection.port <= (wanted.end if isinstance(wanted.end, int) else port)
    return every((equal(wanted.protocol, connection.protocol), fits))


def _block_matches(peer: BlockPeer, end: End) -> Truth:
    is_public = isinstance(end, Host) and end.is_public
    is_placed = is_public or end.address is not None
    addresses, aside = [end.address or ALL_IPV4], NOT_PUBLIC if is_public else ()
    inside = _count(addresses, (*aside, *peer.excepted)) - _count(addresses, (*aside, peer.cidr))
    if is_placed and inside == 0:
        return False
    if isinstance(end, Pod):
        return Maybe(f"the network plugin decides whether the ipBlock {peer.cidr} matches the pod {end.name}")
    if inside == _count(addresses, aside):
        return True
    return Maybe(f"{peer} is only a part of {end.name}" if is_placed else f"the address of {end.name} is not given")


def _count(blocks: Iterable[Block], removed: Iterable[Block]) -> int:
    return sum(last - first + 1 for _, first, last in remainder(blocks, removed))
