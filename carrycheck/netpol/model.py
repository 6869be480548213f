"""Policies, and the things between which they allow traffic. What Go code leaves open is an `Unknown`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from ipaddress import IPv4Network, IPv6Network

from carrycheck.config.network import Direction
from carrycheck.findings import NotChecked, Remark
from carrycheck.languages.go.values import Unknown

Text = str | Unknown
Block = IPv4Network | IPv6Network
NAME_LABEL = "kubernetes.io/metadata.name"


class Operator(StrEnum):
    IN = "In"
    NOT_IN = "NotIn"
    EXISTS = "Exists"
    DOES_NOT_EXIST = "DoesNotExist"


@dataclass(frozen=True)
class Term:
    key: Text
    operator: Operator = Operator.IN
    values: tuple[Text, ...] = ()

    def __str__(self) -> str:
        if self.operator in (Operator.EXISTS, Operator.DOES_NOT_EXIST):
            return f"{'' if self.operator is Operator.EXISTS else '!'}{self.key}"
        if len(self.values) == 1:
            return f"{self.key}{'=' if self.operator is Operator.IN else '!='}{self.values[0]}"
        return f"{self.key} {self.operator.lower()} ({', '.join(map(str, self.values))})"


Selector = tuple[Term, ...]  # All its terms must hold, so an empty one selects everything.


def describe_pods(selector: Selector) -> str:
    return f"pods with {', '.join(map(str, selector))}" if selector else "all pods"


@dataclass(frozen=True)
class PodPeer:
    pods: Selector = ()
    namespaces: Selector | None = None  # None is the policy's own namespace.

    def __str__(self) -> str:
        if self.namespaces is None:
            return f"{describe_pods(self.pods)} of its namespace"
        where = f"namespaces with {', '.join(map(str, self.namespaces))}" if self.namespaces else "any namespace"
        return f"{describe_pods(self.pods)} in {where}"


@dataclass(frozen=True)
class BlockPeer:
    cidr: Block
    excepted: tuple[Block, ...] = ()

    def __str__(self) -> str:
        return f"{self.cidr} except {', '.join(map(str, self.excepted))}" if self.excepted else str(self.cidr)


Peer = PodPeer | BlockPeer | Unknown


@dataclass(frozen=True)
class Port:
    protocol: Text = "TCP"
    port: int | Text | None = None
    end: int | Unknown | None = None

    def __str__(self) -> str:
        return f"{self.protocol} {self.port or 'on any port'}{f'-{self.end}' if self.end else ''}"


@dataclass(frozen=True)
class Rule:
    """With no peers it allows all peers, and with no ports all ports."""

    peers: tuple[Peer, ...] = ()
    ports: tuple[Port, ...] = ()
    line: int | None = field(default=None, compare=False)

    def describe(self, direction: Direction) -> str:
        ports = ", ".join(map(str, self.ports)) or "all ports"
        peers = " or ".join(map(str, self.peers)) or "anywhere"
        return f"{ports} {'from' if direction is Direction.INGRESS else 'to'} {peers}"


@dataclass(frozen=True)
class Origin:
    path: str = ""
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True)
class Policy:
    """`types` has its defaults applied. Rules of a direction that it lacks have no effect."""

    name: str
    namespace: Text
    selector: Selector
    types: tuple[Direction | Unknown, ...]
    ingress: tuple[Rule, ...] = ()
    egress: tuple[Rule, ...] = ()
    origin: Origin = field(default=Origin(), compare=False)

    def rules(self, direction: Direction) -> tuple[Rule, ...]:
        return self.ingress if direction is Direction.INGRESS else self.egress

    def denies_by_default(self, direction: Direction) -> bool:
        return not self.selector and direction in self.types and not self.rules(direction)

    def __str__(self) -> str:
        return f"{self.name} ({self.origin})" if self.origin.path else self.name


@dataclass(frozen=True)
class Variants:
    """The policies of one source, of which exactly one set is in force. A manifest has one; Go code one a path."""

    name: str
    sets: tuple[tuple[Policy, ...], ...]

    @classmethod
    def of(cls, policy: Policy) -> Variants:
        return cls(policy.name, ((policy,),))

    @cached_property
    def policies(self) -> list[Policy]:
        return list(dict.fromkeys(policy for each in self.sets for policy in each))


@dataclass(frozen=True)
class Pod:
    """`labels` is None for a pod of which nothing is known."""

    name: str
    namespace: Text
    labels: Mapping[str, str] | None = field(default_factory=dict)
    ports: Mapping[str, tuple[int, str]] = field(default_factory=dict)  # A port with no name is under `53/UDP`.
    host_network: bool = False
    address: Block | None = None
    account: str = ""  # The service account whose token it gets, unless that is the default one.
    words: frozenset[str] = field(default=frozenset(), compare=False)  # Of its arguments and environment.
    origin: Origin = field(default=Origin(), compare=False)


@dataclass(frozen=True)
class Host:
    """An end that no selector matches. With no `address` it is any public address, or one that is not known."""

    name: str
    address: Block | None = None
    is_public: bool = False
    namespace_labels: tuple[str, ...] = ()  # Labels by which the platform may select it all the same.
    may_be_node: bool = False


End = Pod | Host


@dataclass(frozen=True)
class Connection:
    source: End
    target: End
    port: int
    protocol: str = "TCP"

    def ends(self, direction: Direction) -> tuple[End, End]:
        """The end whose policies judge this direction, and its peer."""
        return (self.target, self.source) if direction is Direction.INGRESS else (self.source, self.target)

    def __str__(self) -> str:
        return f"{self.source.name} to {self.target.name} on {self.protocol} {self.port}"


@dataclass(frozen=True)
class ServicePort:
    name: str
    port: int
    target: int | str
    protocol: str


@dataclass(frozen=True)
class Service:
    name: str
    namespace: str
    selector: Mapping[str, str]
    ports: tuple[ServicePort, ...]
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Entrance:
    """A webhook, APIService, Route or Ingress: something outside the workloads that connects to a Service."""

    kind: str
    name: str
    service: str
    namespace: str
    port: int | str | None
    origin: Origin = field(default=Origin(), compare=False)


@dataclass(frozen=True)
class Monitor:
    """One endpoint of a ServiceMonitor or a PodMonitor."""

    kind: str
    name: str
    selector: Selector
    namespaces: tuple[str, ...]  # All, if there are none.
    port: int | str
    is_pods_port: bool  # Otherwise it is the name of a Service's port.
    origin: Origin = field(default=Origin(), compare=False)


@dataclass
class Deployment:
    """All that some sources hold. It is filled while they are read."""

    policies: list[Variants] = field(default_factory=list)
    pods: list[Pod] = field(default_factory=list)
    services: list[Service] = field(default_factory=list)
    entrances: list[Entrance] = field(default_factory=list)
    monitors: list[Monitor] = field(default_factory=list)
    namespaces: list[tuple[str, Mapping[str, str]]] = field(default_factory=list)
    bound_accounts: list[str] = field(default_factory=list)  # Those that are given a role.
    cilium: list[Mapping[str, str]] = field(default_factory=list)  # For each sign of that plugin, its settings.
    notes: list[NotChecked | Remark] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: Iterable[Deployment]) -> Deployment:
        whole = cls()
        for part in parts:
            for each in fields(cls):
                getattr(whole, each.name).extend(getattr(part, each.name))
        return whole

    @property
    def all_policies(self) -> list[Policy]:
        return [policy for variants in self.policies for policy in variants.policies]
