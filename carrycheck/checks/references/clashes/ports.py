"""The ports of a pod, whose containers share one network, and of a Service."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.references.clashes.claims import Claim, Kind
from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml, yaml_text
from carrycheck.languages.data.yaml import Node

_PORT = Kind("port", "and only one of them can have it")


def of(data: bytes) -> Iterator[Claim]:
    """Raises `ParseError`."""
    if b"containerPort" not in data and b"kind: Service\n" not in data:
        return
    for first, text in yaml_text.documents(yaml.source(data)):
        if "ports:" not in text or "openAPIV3Schema" in text:
            continue
        try:
            roots = yaml.parse(yaml_text.without_template(text).encode())
        except ParseError as error:
            if "{{" in text:
                continue
            raise ParseError(error.cause, first - 1 + (error.line or 1)) from error
        for root in roots:
            name = f"{root.text_at('kind')} {root.text_at('metadata', 'name')}"
            pods = [node.mapping["containers"].sequence for node in root.walk() if "containers" in node.mapping]
            for number, holders in enumerate(pods or [list(filter(None, [root.get("spec")]))]):
                for holder in holders:
                    yield from _ports(holder, f"pod {number + 1} of {name}" if number else name, first)


def _ports(holder: Node, group: str, first: int) -> Iterator[Claim]:
    for entry in ports.sequence if (ports := holder.get("ports")) else ():
        if (number := entry.text_at("containerPort") or entry.text_at("port")).isdigit():
            member = "/".join(filter(None, (holder.text_at("name"), entry.text_at("name")))) or number
            yield Claim(_PORT, group, f"{number}/{entry.text_at('protocol') or 'TCP'}", member, first - 1 + entry.line)
