"""The kinds of object that bear on traffic, and how to tell from its text alone that a file may hold one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from carrycheck.errors import ParseError
from carrycheck.files import decode, is_binary
from carrycheck.languages.data import yaml, yaml_text

SUFFIXES = (".yaml", ".yml", ".json")
# Manifests that an operator fills in as Go templates may have these too.
WITH_TEMPLATES = (*SUFFIXES, ".yaml.tmpl", ".yml.tmpl", ".yaml.tpl", ".yaml.gotmpl", ".yaml.template")
CHART = "Chart.yaml"
GO_PACKAGE = "k8s.io/api/networking/v1"
_GO_APPLY_PACKAGE = b"k8s.io/client-go/applyconfigurations/networking/v1"
# For each kind of workload, the path to its pod.
WORKLOADS = {
    "Pod": ".",
    "CronJob": ".spec.jobTemplate.spec.template",
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"), ".spec.template"),
    **dict.fromkeys(("ReplicationController", "DeploymentConfig", "Rollout"), ".spec.template"),
}
# For each kind: the paths to what names a Service, and in that the paths to its name and to its port.
ENTRANCES = {
    "ValidatingWebhookConfiguration": ((".webhooks[*].clientConfig.service",), ".name", (".port",)),
    "MutatingWebhookConfiguration": ((".webhooks[*].clientConfig.service",), ".name", (".port",)),
    "APIService": ((".spec.service",), ".name", (".port",)),
    "Route": ((".spec",), ".to.name", (".port.targetPort",)),
    **dict.fromkeys(
        ("HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute"), ((".spec.rules[*].backendRefs[*]",), ".name", (".port",))
    ),
    "Ingress": (
        (".spec.rules[*].http.paths[*].backend.service", ".spec.defaultBackend.service"),
        ".name",
        (".port.number", ".port.name"),
    ),
}
CALLED_BY_API_SERVER = ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService")
# For each kind, the path to what it scrapes.
MONITORS = {"ServiceMonitor": ".spec.endpoints[*]", "PodMonitor": ".spec.podMetricsEndpoints[*]"}
CILIUM_SETTINGS = "cilium-config"
_OTHER_KINDS = ("Service", "Namespace", "ClusterServiceVersion", "RoleBinding", "ClusterRoleBinding")
POLICIES = r"\w*NetworkPolicy|EgressFirewall"
_KIND = r"""kind["']?[ \t]*:\s*["']?(?:{})\b"""
_POLICY = re.compile(_KIND.format(POLICIES))
_ANY = re.compile(_KIND.format("|".join((POLICIES, *WORKLOADS, *ENTRANCES, *MONITORS, *_OTHER_KINDS))))
_WRITES_LINES = re.compile(r"(?m)^[ \t]*\{\{-?+\s*+(?!(?:if|else|end|range|with)\b|/\*|\$\w+ *:?=)")
_DEFINITION = "kind: CustomResourceDefinition"


def holds_policy(data: bytes) -> bool:
    """Cheap enough for every file of a tree."""
    if b"NetworkPolicy" not in data and b"EgressFirewall" not in data and not is_binary(data):
        return False
    return _may_hold(data, _POLICY.search)


def may_build_policy(go_source: bytes) -> bool:
    return GO_PACKAGE.encode() in go_source and b"NetworkPolicy" in go_source


def may_apply_policy(go_source: bytes) -> bool:
    """With the chains of `With...` calls that server-side apply uses, which are not followed."""
    return _GO_APPLY_PACKAGE in go_source and b".NetworkPolicy(" in go_source


def is_relevant(data: bytes) -> bool:
    return _may_hold(data, bool)


def _may_hold(data: bytes, test: Callable[[str], object]) -> bool:
    try:
        return any(test(document) for _, document in documents(data))
    except ParseError:  # Whoever reads it next says why it cannot be read.
        return True


def documents(data: bytes) -> Iterator[tuple[int, str]]:
    """Those that may matter, each with the number of lines before it. CRDs, the bulk of a bundle, are not parsed.

    Raises `ParseError`.
    """
    for line, document in yaml_text.documents(yaml.source(data)):
        is_definition = document.startswith(_DEFINITION) or f"\n{_DEFINITION}" in document
        if not is_definition and (CILIUM_SETTINGS in document or _ANY.search(document)):
            yield line - 1, document


def is_plain_manifest(data: bytes) -> bool:
    """Not a JSON patch, a patch that deletes, or a transformer's configuration, whose effect only a build shows."""
    return b"apiVersion" in data and b"$patch" not in data and b"apiVersion: builtin" not in data


def filled_in(data: bytes) -> bytes:
    """A Go template with every branch taken, and one placeholder for every value. Each line keeps its number.

    A document stays as it is if an action writes whole lines of it: without its labels, a selector selects all.
    """
    if b"{{" not in data or is_binary(data):
        return data
    texts = (text for _, text in yaml_text.documents(decode(data)))
    filled = (text if _WRITES_LINES.search(text) else yaml_text.without_template(text) for text in texts)
    return "".join(filled).encode(errors="replace")
