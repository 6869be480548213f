"""Reads from Kubernetes manifests what bears on traffic: policies, pods, Services, namespaces and ways in."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.findings import NotChecked
from carrycheck.languages.data import yaml
from carrycheck.languages.data.yaml import Node
from carrycheck.languages.data.yaml_path import select
from carrycheck.languages.data.yaml_text import PLACEHOLDER
from carrycheck.languages.go.values import Unknown
from carrycheck.netpol import kinds, policies
from carrycheck.netpol.model import Deployment, Entrance, Monitor, Origin, Pod, Service, ServicePort, Variants

_NOT_NAMES = ("port", "endPort", "protocol", "cidr", "except", "policyTypes")
_LINES_TO_NAME = 4  # In the usual order of keys, an object's name is this near to its kind.

# Where an object of a rendered stream came from, given its kind, its name and the text of its document.
Locate = Callable[[str, str, str], Origin]


def read(data: bytes, path: str, namespace: str, locate: Locate | None = None) -> Deployment:
    """`namespace` is for objects that name none. Raises `Unreadable`."""
    found = Deployment()
    try:
        documents = list(kinds.documents(data))
    except ParseError as error:
        raise Unreadable(path, error.cause, error.line) from error
    for offset, document in documents:
        try:
            nodes = _parsed(document)
        except ParseError as error:
            raise Unreadable(path, error.cause, None if locate else offset + (error.line or 1)) from error
        for node in _objects(nodes):
            kind, name = _text(node, ".kind"), _text(node, ".metadata.name")
            origin = locate(kind, name, document) if locate else Origin(path, offset + node.line)
            try:
                _add(found, node, _text(node, ".metadata.namespace") or namespace, origin, None if locate else offset)
            except ParseError as error:
                raise Unreadable(origin.path, error.cause, error.line or origin.line) from error
    return found


def origin_in(template: bytes, path: str, kind: str, name: str) -> Origin:
    """The line of an object in a template: that of its name where that is written out, or else that of its kind."""
    lines = decode(template).split("\n")
    starts = [number for number, line in enumerate(lines) if line.rstrip() == f"kind: {kind}"]
    named = (start for start in starts if f"name: {name}" in map(str.strip, lines[start : start + _LINES_TO_NAME]))
    start = next(named, starts[0] if len(starts) == 1 else None)
    return Origin(path, None if start is None else start + 1)


@lru_cache(maxsize=256)
def _parsed(document: str) -> list[Node]:
    """The base and the head, and overlays of one base, render most documents alike."""
    return yaml.parse(document.encode(errors="replace"))


def _objects(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.sequence or _text(node, ".kind").endswith("List"):
            yield from _objects(node.sequence or select(node, ".items[*]"))
        elif _text(node, ".apiVersion"):
            yield node


def _text(node: Node, *paths: str) -> str:
    return next((found.text for path in paths for found in select(node, path) if found.value is not None), "")


def _labels(node: Node, path: str) -> dict[str, str]:
    return {key: value.text for found in select(node, path) for key, value in found.mapping.items()}


def _port(text: str) -> int | str:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 6 else text


def _add(found: Deployment, node: Node, namespace: str, origin: Origin, offset: int | None) -> None:
    kind, version, name = _text(node, ".kind"), _text(node, ".apiVersion"), _text(node, ".metadata.name")
    if version.startswith("cilium.io/") or (kind, name) in (
        ("ConfigMap", kinds.CILIUM_SETTINGS),
        ("DaemonSet", "cilium"),
    ):
        found.cilium.append(_labels(node, ".data"))
    if (kind, version) == ("NetworkPolicy", "networking.k8s.io/v1"):
        policy = policies.read(_with_unknowns(node.plain()), namespace, origin, partial(_line_of, node, offset))
        found.policies.append(Variants.of(policy))
    elif re.fullmatch(kinds.POLICIES, kind):
        reason = f"The {kind} {name} ({version}) is not evaluated, and may allow or deny more."
        found.notes.append(NotChecked(origin.path, reason))
    elif kind in kinds.WORKLOADS:
        found.pods += [_pod(name, namespace, template, origin) for template in select(node, kinds.WORKLOADS[kind])]
    elif kind == "ClusterServiceVersion":
        _add_operator(found, node, namespace, origin)
    elif (kind, version) == ("Service", "v1"):
        selector = {} if _text(node, ".spec.type") == "ExternalName" else _labels(node, ".spec.selector")
        found.services.append(
            Service(name, namespace, selector, tuple(_service_ports(node)), _labels(node, ".metadata.labels"))
        )
    elif kind.endswith("RoleBinding"):
        found.bound_accounts += [each.text for each in select(node, ".subjects[kind=ServiceAccount].name")]
    elif kind == "Namespace":
        found.namespaces.append((name, _labels(node, ".metadata.labels")))
    elif kind in kinds.ENTRANCES:
        found.entrances += _entrances(node, namespace, origin)
    elif kind in kinds.MONITORS:
        found.monitors += _monitors(node, namespace, origin)


def _with_unknowns(value: Any, key: str = "") -> Any:
    """A placeholder in a name is the same in the policy and in its pods. One for a port or an address is not known."""
    if isinstance(value, dict):
        return {name: _with_unknowns(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_unknowns(inner, key) for inner in value]
    is_unknown = key in _NOT_NAMES and isinstance(value, str) and PLACEHOLDER in value
    return Unknown(f"the templated {key}") if is_unknown else value


def _line_of(node: Node, offset: int | None, path: policies.Path) -> int | None:
    """Of the nearest value that exists. A rendered stream, which has no `offset`, has no lines worth naming."""
    inner = next(filter(None, (node.get(*path[:length]) for length in range(len(path), -1, -1))))
    return None if offset is None else offset + inner.line


def _add_operator(found: Deployment, node: Node, namespace: str, origin: Origin) -> None:
    """What OLM makes of a ClusterServiceVersion."""
    for grants in ("permissions", "clusterPermissions"):
        accounts = select(node, f".spec.install.spec.{grants}[*].serviceAccountName")
        found.bound_accounts += [account.text for account in accounts]
    for each in select(node, ".spec.install.spec.deployments[*]"):
        found.pods += [_pod(_text(each, ".name"), namespace, pod, origin) for pod in select(each, ".spec.template")]


def _entrances(node: Node, namespace: str, origin: Origin) -> Iterator[Entrance]:
    kind, name = _text(node, ".kind"), _text(node, ".metadata.name")
    holders, name_path, port_paths = kinds.ENTRANCES[kind]
    usual_port = 443 if kind in kinds.CALLED_BY_API_SERVER else None
    for holder in (holder for path in holders for holder in select(node, path)):
        where, port = _text(holder, ".namespace") or namespace, _port(_text(holder, *port_paths)) or usual_port
        yield Entrance(kind, name, _text(holder, name_path), where, port, origin)


def _monitors(node: Node, namespace: str, origin: Origin) -> Iterator[Monitor]:
    kind, name = _text(node, ".kind"), _text(node, ".metadata.name")
    try:
        selector = policies.selector(next((each.plain() for each in select(node, ".spec.selector")), None))
    except ParseError:  # The API server refuses it, so it scrapes nothing.
        return
    named = tuple(each.text for each in select(node, ".spec.namespaceSelector.matchNames[*]")) or (namespace,)
    namespaces = () if _text(node, ".spec.namespaceSelector.any") == "true" else named
    for endpoint in select(node, kinds.MONITORS[kind]):
        if (port := _text(endpoint, ".port", ".portNumber", ".targetPort")) and PLACEHOLDER not in port:
            is_pods = kind == "PodMonitor" or not _text(endpoint, ".port")
            yield Monitor(kind, name, selector, namespaces, _port(port), is_pods, origin)


def _pod(name: str, namespace: str, template: Node, origin: Origin) -> Pod:
    ports: dict[str, tuple[int, str]] = {}
    for port in select(template, ".spec.containers[*].ports[*]") + select(template, ".spec.initContainers[*].ports[*]"):
        if isinstance(number := _port(_text(port, ".containerPort")), int):
            protocol = _text(port, ".protocol") or "TCP"
            # A name that two containers give means the first port of that protocol.
            called = _text(port, ".name")
            is_free = called and protocol != ports.get(called, (0, ""))[1]
            keys = [*([called, f"{called}/{protocol}"] if is_free else []), f"{number}/{protocol}"]
            ports[next((key for key in keys if key not in ports), keys[-1])] = (number, protocol)
    account = _text(template, ".spec.serviceAccountName", ".spec.serviceAccount")
    has_token = _text(template, ".spec.automountServiceAccountToken") != "false"
    settings = [
        node
        for part in ("command[*]", "args[*]", "env[*].value")
        for node in select(template, f".spec.containers[*].{part}")
    ]
    return Pod(
        name,
        namespace,
        _labels(template, ".metadata.labels"),
        ports,
        host_network=any(node.value is True for node in select(template, ".spec.hostNetwork")),
        account=account if account != "default" and has_token else "",
        words=frozenset(word for node in settings for word in re.findall(r"[a-z0-9-]+", node.text)),
        origin=origin,
    )


def _service_ports(service: Node) -> Iterator[ServicePort]:
    for port in select(service, ".spec.ports[*]"):
        if isinstance(number := _port(_text(port, ".port")), int):
            target = _port(_text(port, ".targetPort")) or number
            yield ServicePort(_text(port, ".name"), number, target, _text(port, ".protocol") or "TCP")
        elif PLACEHOLDER in number:  # It is there, though it leads to no port that is known.
            yield ServicePort(_text(port, ".name"), 0, number, _text(port, ".protocol") or "TCP")
