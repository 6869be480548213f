"""One unit as one tree has it, with the questions that a comparison asks of it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from carrycheck.checks.network.witnesses import settled
from carrycheck.config.network import Direction, Network, Platform
from carrycheck.netpol.evaluator import ports_match
from carrycheck.netpol.model import Connection, Deployment, End, Host, Pod, Service, Text
from carrycheck.netpol.world import NoPods, World

_IN_ADDRESSES = ("http", "https", "grpc", "svc")


class Version:
    """Unless carries.yaml names the platform, a connection counts as blocked only if it is blocked on each."""

    def __init__(self, network: Network, deployment: Deployment) -> None:
        self.world = World(network, settled(deployment))
        # What a plugin leaves in doubt would hide that the head has lost it for sure.
        self.cluster = replace(self.world.cluster, open_namespaces=True, blocks_skip_nodes=False)
        self.pods = self.world.pods
        self.policies = self.world.deployment.all_policies
        self.platforms = [self.world.on(each) for each in ([network.platform] if network.platform else Platform)]

    def needs(self, pod: Pod, need: str) -> list[Connection]:
        """The ways in which the pod may reach `dns` or `kube-api`. Managed clusters serve the API on 443."""
        ports = (None, 443) if need == "kube-api" and not self.world.network.kube_api.port else (None,)
        return [world.dialled(pod, need, port)[0] for world in self.platforms for port in ports]

    def uses_api(self, pod: Pod) -> bool:
        """Its account has a role. Where the manifests hold no bindings at all, to name an account is enough."""
        bound = self.world.deployment.bound_accounts
        return bool(pod.account) and (not bound or pod.account in bound)

    def dials(self, pod: Pod) -> bool:
        """Whether its arguments or environment name a URL, or a Service that leads to other pods."""
        others = (found for (_, name), found in self._served.items() if name != pod.name)
        return not pod.words.isdisjoint({*_IN_ADDRESSES, *(service.name for found in others for service, _ in found)})

    def services_of(self, pod: Pod, port: tuple[int, str]) -> set[str]:
        return {service.name for service, served in self._served.get((pod.namespace, pod.name), ()) if served == port}

    def has(self, pod: Pod, need: str) -> bool:
        return any(self.cluster.side(each, Direction.EGRESS).allowed is True for each in self.needs(pod, need))

    def lacks(self, pod: Pod, need: str) -> bool:
        return all(self.cluster.side(each, Direction.EGRESS).allowed is False for each in self.needs(pod, need))

    def is_closed(self, pod: Pod, port: int, protocol: str) -> bool:
        """Whether no peer at all may reach the port."""
        connection = Connection(pod, pod, port, protocol)
        side = self.cluster.side(connection, Direction.INGRESS)
        rules = (rule for policy in side.isolating for rule in policy.ingress)
        return side.allowed is False and all(ports_match(rule, connection) is False for rule in rules)

    def served_ports(self, pod: Pod) -> list[tuple[int, str]]:
        """Those behind a Service, less those of a webhook or route, which have a rule of their own."""
        entered = {(each.service, each.namespace) for each in self.world.deployment.entrances}
        served = self._served.get((pod.namespace, pod.name), ())
        return list(dict.fromkeys(port for service, port in served if (service.name, service.namespace) not in entered))

    @cached_property
    def _served(self) -> dict[tuple[Text, str], list[tuple[Service, tuple[int, str]]]]:
        """By a pod's namespace and name: each Service that leads to it, with the pod's port."""
        found: dict[tuple[Text, str], list[tuple[Service, tuple[int, str]]]] = {}
        for service in self.world.deployment.services:
            for port in service.ports:
                with suppress(NoPods):
                    for each in self.world.through(Host("anyone"), service, port):
                        found.setdefault((service.namespace, each.target.name), []).append(
                            (service, (each.port, each.protocol))
                        )
        return found

    def successor(self, pod: Pod) -> Pod | None:
        """This version's workload of the same name. A pod that is in no manifest stays as it is."""
        if not pod.origin.path:
            return pod
        namesakes = [each for each in self.pods if each.name == pod.name]
        return max(
            namesakes,
            key=lambda each: (each.namespace == pod.namespace, each.origin.path == pod.origin.path),
            default=None,
        )

    def counterpart(self, connection: Connection) -> Connection | None:
        """The same connection here. None if an end is gone, or the target gave up the port."""
        ends: list[End | None] = [
            self.successor(end) if isinstance(end, Pod) else end for end in (connection.source, connection.target)
        ]
        source, target = ends
        if source is None or target is None:
            return None
        old, port = connection.target, (connection.port, connection.protocol)
        if (
            isinstance(old, Pod)
            and isinstance(target, Pod)
            and port in old.ports.values()
            and port not in target.ports.values()
        ):
            moved = next((target.ports.get(name) for name, each in old.ports.items() if each == port), None)
            gone, new = (
                {*one.ports.values()} - {*other.ports.values()} for one, other in ((old, target), (target, old))
            )
            moved = moved or (new.pop() if len(gone) == len(new) == 1 else None)
            return Connection(source, target, *moved) if moved else None
        return Connection(source, target, *port)
