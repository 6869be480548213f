"""The shape of a flow file, whose keys are also those of `network` in `carries.yaml`."""

from __future__ import annotations

from dataclasses import replace
from ipaddress import ip_network
from typing import Any

from carrycheck.config.network import (
    BUILT_IN,
    PROTOCOLS,
    BuiltIn,
    Direction,
    Flow,
    Network,
    Platform,
    PodSpec,
    Source,
    address_of,
    is_port_name,
    port_and_protocol,
    port_number,
)
from carrycheck.config.shapes import SCALAR, Choice, Data, Items, Key, Problems, Record, Table, Text
from carrycheck.languages.data.yaml import Node


def _flow(*, source: str, target: str, id: str = "", **rest: Any) -> Flow:
    flow = Flow(id, source, target, **rest)
    if flow.port is None and target not in BUILT_IN and not target.startswith("service/"):
        raise ValueError(f"the flow to `{target}` lacks `port`")
    if source.startswith("service/"):
        raise ValueError("a Service opens no connections: name its pods in `from`")
    port = "".join(f"{mark}{part}" for mark, part in ((":", flow.port), ("/", flow.protocol)) if part)
    return replace(flow, id=id or f"{source} > {target}{port}")


def _with_sources(**values: Any) -> Network:
    network = Network(**values)
    if network.flows and not network.sources:
        raise ValueError("`network` has flows but no `sources`: list the manifests, charts or Go files to read")
    return network


class _Source:
    """A path alone, or a mapping with `path`."""

    _record = Record(
        Source,
        {
            "path": Key(Text(), "A manifest, folder, Helm chart, kustomize folder or Go file.", required=True),
            "values": Key(Items(Text()), "Values files for a chart, from the repository's root."),
            "release": Key(Text("a release name", r"[a-z0-9][-a-z0-9.]*"), "The release name for a chart."),
            "namespace": Key(Text(), "The namespace of objects that name none."),
        },
    )

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        if isinstance(node.value, dict):
            return self._record.read(node, name, problems)
        return Source(Text("a path").read(node, name, problems), line=node.line)

    def schema(self) -> dict[str, Any]:
        return {"oneOf": [Text().schema(), self._record.schema()]}


_LABELS = Table(Text(types=SCALAR, may_be_empty=True))
_PORT = Text("a port", convert=port_number, types=("integer",))
_END = Text("a pod, Service, address or built-in name", check=address_of)
_ADDRESS = Key(Text("an address", convert=lambda text: ip_network(text, strict=False)), "Its IP address or CIDR.")
_POD = Record(
    PodSpec,
    {
        "namespace": Key(Text(), "The pod's namespace."),
        "labels": Key(_LABELS, "The pod's labels."),
        "ports": Key(
            Table(Text("a port", convert=port_and_protocol, types=("integer", "string"))),
            "Named ports, such as `grpc: 50051` or `dns: 53/UDP`.",
        ),
        "host-network": Key(Choice({"true": True, "false": False}), "Whether it uses the node's network."),
    },
)
_FLOW = Record(
    _flow,
    {
        "id": Key(Text(types=SCALAR), "The flow's name in reports and waivers."),
        "from": Key(_END, "Who opens the connection.", required=True, attribute="source"),
        "to": Key(
            _END, "A pod, `service/NAME`, an address, dns, kube-api or internet.", required=True, attribute="target"
        ),
        "port": Key(
            Text(
                "a port's number or name",
                convert=lambda text: text if is_port_name(text) else port_number(text),
                types=("integer", "string"),
            ),
            "The port that the client dials.",
        ),
        "protocol": Key(Choice({name: name for name in PROTOCOLS}), "TCP by default, and UDP for dns."),
        "expect": Key(Choice({"allow": True, "deny": False}), "`allow` by default.", attribute="allow"),
    },
)
_KEYS = {
    "namespace": Key(Text(), "The namespace of pods and objects that name none. By default `default`."),
    "namespaces": Key(Table(_LABELS), "The labels of each namespace."),
    "pods": Key(Table(_POD), "Pods that the manifests do not hold, by a name of your choice."),
    "platform": Key(Choice({each.value: each for each in Platform}), "Sets what dns and kube-api mean."),
    "assume-default-deny": Key(
        Items(Choice({each.value: each for each in Direction})), "As if every pod's namespace had a default deny."
    ),
    "dns": Key(
        Record(
            BuiltIn,
            {
                "namespace": Key(Text(), "The namespace of the DNS pods."),
                "labels": Key(_LABELS, "Their labels."),
                "address": _ADDRESS,
                "port": Key(_PORT, "The port on which they listen."),
            },
        ),
        "Where DNS is, if not where the platform has it.",
    ),
    "kube-api": Key(
        Record(BuiltIn, {"address": _ADDRESS, "port": Key(_PORT, "The port behind the Service. 6443 by default.")}),
        "Where the API server is.",
    ),
    "go-values": Key(Table(Data()), "Values for Go expressions that are known only at run time."),
}
_FLOWS = "The connections that must be allowed, or denied."

FLOW_FILE = Record(
    Network, {**_KEYS, "flows": Key(Items(_FLOW, at_least_one=True, unique="id"), _FLOWS, required=True)}
)
NETWORK_SECTION = Record(
    _with_sources,
    {
        "sources": Key(Items(_Source()), "Where the policies and workloads are."),
        **_KEYS,
        "flows": Key(Items(_FLOW, unique="id"), _FLOWS),
    },
)
