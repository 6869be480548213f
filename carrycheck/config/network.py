"""Flows, and the pods and platform among which they are judged, as data."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any

PROTOCOLS = ("TCP", "UDP", "SCTP")
BUILT_IN = ("dns", "kube-api", "internet")


class Direction(StrEnum):
    INGRESS = "ingress"
    EGRESS = "egress"


class Platform(StrEnum):
    KUBERNETES = "kubernetes"
    OPENSHIFT = "openshift"


@dataclass(frozen=True)
class PodSpec:
    namespace: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    ports: Mapping[str, tuple[int, str]] = field(default_factory=dict)
    host_network: bool = False
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class BuiltIn:
    """What differs from the platform's `dns` or `kube-api`."""

    namespace: str | None = None
    labels: Mapping[str, str] | None = None
    address: IPv4Network | IPv6Network | None = None
    port: int | None = None
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Flow:
    id: str
    source: str
    target: str
    port: int | str | None = None
    protocol: str | None = None
    allow: bool = True
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Source:
    """A manifest, folder, chart or Go file. The other fields are for a chart."""

    path: str
    values: tuple[str, ...] = ()
    release: str | None = None
    namespace: str | None = None
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Network:
    flows: tuple[Flow, ...] = ()
    sources: tuple[Source, ...] = ()
    namespace: str = "default"
    namespaces: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    pods: Mapping[str, PodSpec] = field(default_factory=dict)
    platform: Platform | None = None
    assume_default_deny: tuple[Direction, ...] = ()
    dns: BuiltIn = BuiltIn()
    kube_api: BuiltIn = BuiltIn()
    go_values: Mapping[str, Any] = field(default_factory=dict)
    line: int = field(default=0, compare=False)


def is_port_name(text: str) -> bool:
    """Lower-case letters, digits and single inner hyphens, with at least one letter."""
    return re.fullmatch(r"(?=.*[a-z])[a-z0-9](?:-?[a-z0-9]){0,14}", text) is not None


def port_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= 65535):
        raise ValueError(f"`{text}` is not a number from 1 to 65535")
    return int(text)


def port_and_protocol(text: str) -> tuple[int, str]:
    """`53/UDP`, or a bare number for TCP."""
    number, _, protocol = text.partition("/")
    if protocol and protocol.upper() not in PROTOCOLS:
        raise ValueError(f"`{protocol}` is not TCP, UDP or SCTP")
    return port_number(number), protocol.upper() or "TCP"


def address_of(text: str) -> IPv4Network | IPv6Network | None:
    """None for a name. Raises `ValueError` for what looks like an address or CIDR and is none."""
    if re.fullmatch(r"[\d.]+\.\d*(/.*)?|[\da-fA-F]*:[\da-fA-F.]*:[\da-fA-F:.]*(/.*)?", text):
        try:
            return ip_network(text, strict=False)
        except ValueError:
            raise ValueError(f"`{text}` is not a valid address or CIDR") from None
    return None
