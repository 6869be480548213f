"""Reads a `networking.k8s.io/v1` NetworkPolicy from plain data, and refuses what the API server would."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Any, NoReturn

from carrycheck.config.network import PROTOCOLS, Direction, is_port_name
from carrycheck.config.shapes import hint
from carrycheck.errors import ParseError
from carrycheck.languages.go.values import Unknown
from carrycheck.netpol.model import (
    Block,
    BlockPeer,
    Operator,
    Origin,
    Peer,
    PodPeer,
    Policy,
    Port,
    Rule,
    Selector,
    Term,
    Text,
)

Path = tuple[str | int, ...]
LineOf = Callable[[Path], int | None]
SPEC_KEYS = ("podSelector", "policyTypes", "ingress", "egress")
PEER_KEYS = {Direction.INGRESS: "from", Direction.EGRESS: "to"}
_LONGEST_PORT_NAME = 15  # The API server counts the hyphens too.


@dataclass(frozen=True)
class _At:
    """A value, and where in the object it is. Every part of an unknown value is unknown."""

    value: Any
    path: Path
    line_of: LineOf

    def __getitem__(self, key: str) -> _At:
        inner = self.value.get(key) if isinstance(self.value, dict) else self.value
        return _At(inner, (*self.path, key), self.line_of)

    def fail(self, cause: str) -> NoReturn:
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        raise ParseError(f"the NetworkPolicy's {where} {cause}", self.line_of(self.path))

    def with_keys(self, *known: str) -> _At:
        if not isinstance(self.value, dict | Unknown | None):
            self.fail("must be a mapping")
        for key in self.value if isinstance(self.value, dict) and known else ():
            if key not in known:
                self[key].fail(f"is no field of a NetworkPolicy. {hint(str(key), known)}".rstrip("."))
        return self

    def items(self) -> Iterator[_At]:
        if not isinstance(self.value, list | Unknown | None):
            self.fail("must be a list")
        listed = [self.value] if isinstance(self.value, Unknown) else self.value or ()
        return (_At(item, (*self.path, index), self.line_of) for index, item in enumerate(listed))

    def text(self) -> Text:
        if not isinstance(self.value, str | Unknown | None):
            self.fail(f"must be text, so quote `{self.value}`")
        return self.value or ""

    def word(self, known: tuple[str, ...]) -> Text:
        if not isinstance(self.value, Unknown) and self.value not in known:
            self.fail(f"cannot be `{self.value}`. {hint(str(self.value), known)}".rstrip("."))
        return self.text()


def read(data: Any, namespace: Text, origin: Origin, line_of: LineOf = lambda path: None) -> Policy:
    """`namespace` is for a policy that names none. Raises `ParseError`."""
    whole = _At(data, (), line_of)
    metadata = whole["metadata"].with_keys()
    spec = whole["spec"].with_keys(*SPEC_KEYS)
    ingress, egress = (tuple(_rule(rule, each) for rule in spec[each.value].items()) for each in Direction)
    words = [item.word(("Ingress", "Egress")) for item in spec["policyTypes"].items()]
    types = [word if isinstance(word, Unknown) else Direction(word.lower()) for word in words]
    if not types:  # Every policy then isolates ingress, and egress too if it has at least one egress rule.
        sure = any(not isinstance(rule.value, Unknown) for rule in spec["egress"].items())
        types = [Direction.INGRESS, *([Direction.EGRESS] if sure else [each.value for each in spec["egress"].items()])]
    return Policy(
        name=str(metadata["name"].value or ""),
        namespace=metadata["namespace"].text() or namespace,
        selector=_selector(spec["podSelector"]),
        types=tuple(types),
        ingress=ingress,
        egress=egress,
        origin=origin,
    )


def selector(data: Any) -> Selector:
    """A label selector of another kind of object. Raises `ParseError`."""
    return _selector(_At(data, (), lambda path: None))


def _rule(rule: _At, direction: Direction) -> Rule:
    rule.with_keys(PEER_KEYS[direction], "ports")
    peers = tuple(map(_peer, rule[PEER_KEYS[direction]].items()))
    return Rule(peers, tuple(map(_port, rule["ports"].items())), rule.line_of(rule.path))


def _peer(peer: _At) -> Peer:
    peer.with_keys("podSelector", "namespaceSelector", "ipBlock")
    if isinstance(peer.value, Unknown):
        return peer.value
    pods, namespaces, block = peer["podSelector"], peer["namespaceSelector"], peer["ipBlock"]
    has_selector = pods.value is not None or namespaces.value is not None
    if has_selector == (block.value is not None):
        peer.fail("must have either an ipBlock or selectors")
    if has_selector:
        return PodPeer(_selector(pods), None if namespaces.value is None else _selector(namespaces))
    block.with_keys("cidr", "except")
    parts = [block["cidr"], *block["except"].items()]
    if unknown := next((part.value for part in parts if isinstance(part.value, Unknown)), None):
        return unknown
    cidr, *excepted = map(_cidr, parts)
    for part, inner in zip(parts[1:], excepted, strict=True):
        if inner.prefixlen <= cidr.prefixlen or inner.network_address not in cidr:
            part.fail(f"must lie strictly inside {cidr}")
    return BlockPeer(cidr, tuple(excepted))


def _cidr(at: _At) -> Block:
    address, _, length = str(at.value).partition("/")
    try:
        return ip_network(f"{address}/{length}", strict=False)
    except ValueError:
        at.fail(f"is `{at.value}`, which is no CIDR such as 10.0.0.0/8")


def _port(at: _At) -> Port:
    at.with_keys("protocol", "port", "endPort")
    protocol = "TCP" if at["protocol"].value is None else at["protocol"].word(PROTOCOLS)
    port, end = at["port"].value, at["endPort"].value
    if not (isinstance(port, Unknown | None) or _is_number(port) or _is_name(port)):
        at["port"].fail(f"is `{port}`, which is neither an unquoted number from 1 to 65535 nor a port's name")
    is_open = isinstance(port, Unknown) or isinstance(end, Unknown | None)
    if not is_open and not (_is_number(port) and _is_number(end) and port <= end):
        at["endPort"].fail("needs a numeric `port`, and must be from that to 65535")
    return Port(protocol, port, end)


def _is_number(port: object) -> bool:
    return type(port) is int and 1 <= port <= 65535


def _is_name(port: object) -> bool:
    return isinstance(port, str) and is_port_name(port) and len(port) <= _LONGEST_PORT_NAME


def _selector(at: _At) -> Selector:
    labels = at.with_keys("matchLabels", "matchExpressions")["matchLabels"].with_keys()
    if isinstance(labels.value, Unknown):
        terms = [Term(labels.value, Operator.EXISTS)]
    else:
        terms = [Term(key, Operator.IN, (labels[key].text(),)) for key in labels.value or {}]
    for item in at["matchExpressions"].items():
        item.with_keys("key", "operator", "values")
        operator, values = item["operator"].word(tuple(Operator)), tuple(each.text() for each in item["values"].items())
        if isinstance(operator, Unknown):
            terms.append(Term(operator, Operator.EXISTS))
        elif bool(values) != (operator in (Operator.IN, Operator.NOT_IN)):
            item.fail("needs values with In and NotIn, and takes none with Exists and DoesNotExist")
        else:
            terms.append(Term(item["key"].text(), Operator(operator), values))
    return tuple(sorted(dict.fromkeys(terms), key=str))
