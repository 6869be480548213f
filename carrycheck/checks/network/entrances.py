"""Webhooks, APIServices, Routes, Ingresses and monitors whose pods a policy shuts off, or whose port is gone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from carrycheck.checks.network.changes import Change, listed
from carrycheck.checks.network.rules import ENTRANCE_BLOCKED, PORT_GONE
from carrycheck.checks.network.versions import Version
from carrycheck.checks.network.witnesses import ELSEWHERE
from carrycheck.config.network import Direction, Platform
from carrycheck.findings import Finding, Impact, Place, Severity
from carrycheck.languages.data.yaml_text import PLACEHOLDER
from carrycheck.languages.go.values import Unknown
from carrycheck.netpol import advice
from carrycheck.netpol.evaluator import matches
from carrycheck.netpol.kinds import CALLED_BY_API_SERVER
from carrycheck.netpol.model import Connection, End, Entrance, Monitor, Pod, Service, ServicePort
from carrycheck.netpol.world import NoPods

# Their labels, and those of their namespaces, differ from cluster to cluster.
_ROUTER = Pod("the router", "openshift-ingress", None)
_CONTROLLER = Pod("the ingress controller", Unknown("its namespace"), None)
_PROMETHEUS = Pod("Prometheus", Unknown("its namespace"), None)

Way = Entrance | Monitor


def findings(change: Change) -> Iterator[Finding]:
    """What was broken in the base too is not the doing of this change."""
    base, head = change.base, change.head
    earlier, told = {_identity(each): each for each in _ways(base)}, set()
    for way in _ways(head):
        old = earlier.get(_identity(way))
        if (holders := _lacking_port(head, way)) and not (old and _lacking_port(base, old)):
            message = f"The {way.kind} {way.name} names the port {way.port}, which {listed(holders)} does not have."
            yield PORT_GONE.finding(
                way.origin.path,
                message,
                line=way.origin.line,
                impact=Impact.PRODUCTION,
                symbol=way.name,
                key=f"{way.kind} {way.port}",
            )
        connection = _blocked(head, way)
        if not connection or (old and _blocked(base, old)) or str(connection) in told:
            continue
        if isinstance(way, Entrance) or (connection.target.name, Direction.INGRESS) not in change.told:
            told.add(str(connection))
            yield _finding(head, way, connection, is_new=old is None)


def _ways(version: Version) -> list[Way]:
    return [*dict.fromkeys(version.world.deployment.entrances), *dict.fromkeys(version.world.deployment.monitors)]


def _identity(way: Way) -> tuple[str, str, str]:
    return way.kind, way.name, way.service if isinstance(way, Entrance) else str(way.port)


def _finding(head: Version, way: Way, connection: Connection, *, is_new: bool) -> Finding:
    side = head.cluster.side(connection, Direction.INGRESS)
    policy = advice.blamed([side])
    # Some plugins count the control plane among the pods of all namespaces.
    from_any_pod = head.cluster.side(replace(connection, source=ELSEWHERE), Direction.INGRESS).allowed is True
    subject = f"{'The new' if is_new else 'The'} {way.kind} {way.name}"
    return ENTRANCE_BLOCKED.finding(
        way.origin.path,
        f"{subject} leads to {connection.target.name} on {connection.protocol} {connection.port}, "
        f"which {policy.name if policy else 'the default deny'} shuts off from {connection.source.name}.",
        symbol=way.name,
        key=f"{way.kind} {_identity(way)[2]} {connection.port}",
        line=way.origin.line,
        severity=Severity.WARNING if from_any_pod or isinstance(way, Monitor) else None,
        evidence=advice.evidence(head.cluster, connection, [side]),
        places=(Place("policy", policy.origin.path, policy.origin.line),) if policy else (),
        impact=Impact.PRODUCTION,
    )


def _services(version: Version, way: Way) -> list[Service]:
    """Those that it leads through. A PodMonitor gets one that is made up for each of its pods."""
    services = version.world.deployment.services
    if isinstance(way, Entrance):
        return [each for each in services if (each.name, each.namespace) == (way.service, way.namespace)]
    if way.kind == "PodMonitor":
        services = [
            Service(pod.name, str(pod.namespace), pod.labels, (), pod.labels) for pod in version.pods if pod.labels
        ]
    near = (each for each in services if not way.namespaces or each.namespace in way.namespaces)
    return [each for each in near if matches(way.selector, each.labels) is True]


def _port(way: Way, service: Service) -> ServicePort | None:
    if isinstance(way, Monitor) and way.is_pods_port:
        return ServicePort("", 0, way.port, "TCP")
    # A Route names the port of the pod or of the Service's list, and all others the Service's own.
    fits = (
        port
        for port in service.ports
        if way.port in (None, port.name, port.target if way.kind == "Route" else port.port)
    )
    return next(fits, None)


def _connections(version: Version, way: Way) -> Iterator[Connection]:
    world = version.world
    source: End = _PROMETHEUS if isinstance(way, Monitor) else _ROUTER if way.kind == "Route" else _CONTROLLER
    if way.kind in CALLED_BY_API_SERVER:
        source = world.on(world.network.platform or Platform.OPENSHIFT).end("kube-api")
    for service in _services(version, way):
        with suppress(NoPods):
            yield from world.through(source, service, port) if (port := _port(way, service)) else ()


def _blocked(version: Version, way: Way) -> Connection | None:
    connections = _connections(version, way)
    return next((each for each in connections if version.cluster.side(each, Direction.INGRESS).allowed is False), None)


def _lacking_port(version: Version, way: Way) -> list[str]:
    """The Services or pods that it leads to, if none of them has its port."""
    services = _services(version, way)
    ports = [port for service in services for port in service.ports]
    is_open = PLACEHOLDER in f"{way.port} {ports}" or (way.kind == "Route" and isinstance(way.port, int))
    if way.kind == "PodMonitor":
        return [] if is_open or any(_connections(version, way)) else [each.name for each in services]
    return (
        []
        if is_open or not ports or any(_port(way, each) for each in services)
        else [f"the Service {each.name}" for each in services]
    )
