"""Turns the names of a flow into connections: pods, Services, addresses, and `dns`, `kube-api` and `internet`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from carrycheck.config.network import BUILT_IN, Flow, Network, Platform, address_of
from carrycheck.config.shapes import hint
from carrycheck.netpol.evaluator import Cluster
from carrycheck.netpol.model import Connection, Deployment, End, Host, Pod, Policy, Service, ServicePort, Variants

API_PORT = 6443
DNS_PORT = 53
INTERNET_PORT = 443
ASSUMED = "the assumed default deny"
_DNS = {
    Platform.KUBERNETES: ("kube-system", {"k8s-app": "kube-dns"}, DNS_PORT),
    Platform.OPENSHIFT: ("openshift-dns", {"dns.operator.openshift.io/daemonset-dns": "default"}, 5353),
}
HOST_NETWORK_LABEL = "policy-group.network.openshift.io/host-network"


class UnknownEnd(Exception):
    """A flow names something that is not there. The message is the cause."""


class NoPods(Exception):
    """A Service leads to no pod that is known. The message is a clause."""


class World:
    def __init__(self, network: Network, deployment: Deployment) -> None:
        self.network = network
        self.deployment = deployment
        self.platform = network.platform or Platform.KUBERNETES

    @cached_property
    def pods(self) -> list[Pod]:
        """A pod of the flow file replaces a workload of the same name."""
        given = [
            Pod(name, spec.namespace or self.network.namespace, spec.labels, spec.ports, spec.host_network)
            for name, spec in self.network.pods.items()
        ]
        found = [pod for pod in self.deployment.pods if pod.name not in self.network.pods]
        return given + [pod for index, pod in enumerate(found) if pod not in found[:index]]

    @cached_property
    def cluster(self) -> Cluster:
        namespaces = {name: dict(labels) for name, labels in self.deployment.namespaces}
        for name, labels in self.network.namespaces.items():
            namespaces.setdefault(name, {}).update(labels)
        denied = dict.fromkeys(pod.namespace for pod in self.pods) if self.network.assume_default_deny else {}
        assumed = [Variants.of(Policy(ASSUMED, name, (), self.network.assume_default_deny)) for name in denied]
        modes = [settings.get("policy-cidr-match-mode", "") for settings in self.deployment.cilium]
        blocks_skip_nodes = bool(modes) and not any("nodes" in mode for mode in modes)
        return Cluster([*self.deployment.policies, *assumed], namespaces, blocks_skip_nodes=blocks_skip_nodes)

    @cached_property
    def dns(self) -> Pod:
        (namespace, labels, port), given = _DNS[self.platform], self.network.dns
        ports = {"dns": (given.port or port, "UDP"), "dns-tcp": (given.port or port, "TCP")}
        return Pod("dns", given.namespace or namespace, labels if given.labels is None else given.labels, ports)

    def end(self, name: str) -> End:
        if name == "dns" and name not in self.network.pods:
            return Host(name, self.network.dns.address) if self.network.dns.address else self.dns
        if name == "kube-api":
            labels = (HOST_NETWORK_LABEL,) if self.platform is Platform.OPENSHIFT else ()
            return Host(name, self.network.kube_api.address, namespace_labels=labels, may_be_node=True)
        if name == "internet":
            return Host(name, is_public=True)
        if address := address_of(name):
            return Host(name, address)
        found = [pod for pod in self.pods if name in (pod.name, f"{pod.namespace}/{pod.name}")]
        if len(found) > 1:
            places = ", ".join(f"{pod.namespace}/{pod.name} ({pod.origin})" for pod in found)
            raise UnknownEnd(f"`{name}` may be any of {places}. Name its namespace too, or describe it under `pods`.")
        if not found:
            raise UnknownEnd(f"there is no pod `{name}`. {hint(name, {*BUILT_IN, *(pod.name for pod in self.pods)})}")
        return found[0]

    def connections(self, flow: Flow) -> list[Connection]:
        """One for each pod that may answer. Raises `UnknownEnd` and `NoPods`."""
        return self.dialled(self.end(flow.source), flow.target, flow.port, flow.protocol)

    def dialled(
        self, source: End, name: str, port: int | str | None = None, protocol: str | None = None
    ) -> list[Connection]:
        """What policies see when the source dials this name. Raises `UnknownEnd` and `NoPods`."""
        if name.startswith("service/"):
            service = self.service(name.removeprefix("service/"))
            return list(self.through(source, service, self.service_port(service, port, protocol)))
        target = self.end(name)
        if isinstance(port, str):
            named = target.ports if isinstance(target, Pod) else {}
            if port not in named:
                raise UnknownEnd(f"`{name}` has no port `{port}`. {hint(port, named)}".strip())
            return [Connection(source, target, named[port][0], protocol or named[port][1])]
        if name == "dns":  # Clients dial 53 at the Service, and policies see the port behind it.
            behind = self.dns.ports["dns"][0] if port is None or port == DNS_PORT else port
            return [Connection(source, target, behind, protocol or "UDP")]
        usual = self.network.kube_api.port or API_PORT if name == "kube-api" else INTERNET_PORT
        return [Connection(source, target, port or usual, protocol or "TCP")]

    def service(self, name: str) -> Service:
        services = self.deployment.services
        found = {each.namespace: each for each in services if name in (each.name, f"{each.namespace}/{each.name}")}
        if len(found) > 1:
            raise UnknownEnd(f"the Service `{name}` is in {' and '.join(found)}. Write `service/NAMESPACE/{name}`.")
        if not found:
            raise UnknownEnd(f"there is no Service `{name}`. {hint(name, {each.name for each in services})}".strip())
        return found.popitem()[1]

    def service_port(self, service: Service, port: int | str | None, protocol: str | None) -> ServicePort:
        fits = [
            each for each in service.ports if port in (None, each.port, each.name) and protocol in (None, each.protocol)
        ]
        fits = [each for each in fits if each.protocol == "TCP"] or fits
        if len(fits) != 1:
            ports = ", ".join(f"{each.protocol} {each.port}" for each in service.ports) or "none"
            raise UnknownEnd(f"`port` must be one of the Service {service.name}, which has {ports}.")
        return fits[0]

    def through(self, source: End, service: Service, port: ServicePort) -> Iterator[Connection]:
        """Raises `NoPods`."""
        pods = [
            pod
            for pod in self.pods
            if service.selector
            and pod.namespace == service.namespace
            and service.selector.items() <= (pod.labels or {}).items()
        ]
        serving = [(pod, number) for pod in pods if (number := _target_port(pod, port))]
        if not serving:
            lack = f"with a {port.protocol} port named {port.target}" if pods else "that is known"
            raise NoPods(f"the Service {service.name} selects no pod {lack}")
        yield from (Connection(source, pod, number, port.protocol) for pod, number in serving)

    def on(self, platform: Platform) -> World:
        return World(replace(self.network, platform=platform), self.deployment)

    def assumptions(self, names: set[str]) -> Iterator[str]:
        """What the built-in names among these were taken to mean."""
        if "dns" in names:
            labels = ", ".join(f"{key}={value}" for key, value in (self.dns.labels or {}).items())
            where = self.network.dns.address or f"the pods with {labels} in {self.dns.namespace}"
            yield f"dns is taken to be UDP {self.dns.ports['dns'][0]} at {where}."
        if "kube-api" in names:
            where = self.network.kube_api.address or "an address that no selector matches"
            yield f"kube-api is taken to be TCP {self.network.kube_api.port or API_PORT} at {where}."
        if "internet" in names:
            yield f"internet is taken to be every public IPv4 address, on TCP {INTERNET_PORT} unless a port is given."
        if self.network.assume_default_deny:
            yield f"Each pod's namespace is taken to deny {' and '.join(self.network.assume_default_deny)} by default."


def _target_port(pod: Pod, port: ServicePort) -> int | None:
    """A name fits only a port of the same protocol."""
    if isinstance(port.target, int):
        return port.target
    number, protocol = pod.ports.get(f"{port.target}/{port.protocol}") or pod.ports.get(port.target) or (None, None)
    return number if protocol == port.protocol else None
