"""What the rules of a role allow, one verb on one resource at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import product, starmap
from typing import NamedTuple

from carrycheck.checks.rollout.changes import MOST_NAMED, grouped
from carrycheck.checks.rollout.manifests import shown, texts
from carrycheck.languages.data.yaml import Node
from carrycheck.prose import listed

_VERBS = ("*", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
_READS = _VERBS[1:4]
# Each of these leads to further permissions: kubernetes.io, "Role Based Access Control Good Practices".
_ESCALATING_VERBS = ("escalate", "bind", "impersonate")
_ESCALATING = (
    "serviceaccounts/token",
    "nodes/proxy",
    "pods/exec",
    "pods/attach",
    "certificatesigningrequests/approval",
)
_ESCALATING_GROUPS = ("rbac.authorization.k8s.io", "admissionregistration.k8s.io")


class Grant(NamedTuple):
    verb: str
    resource: str  # Or a URL.
    group: str
    name: str  # The one object that it is limited to.
    is_url: bool = False

    @property
    def target(self) -> str:
        group = {"": "", "*": " of any API group"}.get(self.group, f".{self.group}")
        return shown(f"{self.resource}{group}{f' named {self.name}' if self.name else ''}")

    @property
    def risk(self) -> int:
        """3 for secrets and wildcards, 2 for what leads to further permissions, 1 for a write, 0 for a read."""
        if "*" in (self.verb, self.resource, self.group) or (self.resource, self.group) == ("secrets", ""):
            return 3
        writes = self.verb not in _READS
        is_escalating = self.verb in _ESCALATING_VERBS or self.resource in _ESCALATING
        return 2 if is_escalating or (writes and self.group in _ESCALATING_GROUPS) else int(writes)

    def is_within(self, grants: Collection[Grant]) -> bool:
        if self.is_url:  # A `*` at the end stands for any rest. No resource is a URL.
            urls = (each.resource for each in grants if each.is_url and each.verb in (self.verb, "*"))
            return any(self.resource.startswith(x[:-1]) if x.endswith("*") else x == self.resource for x in urls)
        resources = {self.resource, "*", f"*/{self.resource.partition('/')[2]}"}
        wider = product({self.verb, "*"}, resources, {self.group, "*"}, {self.name, ""}, [False])
        return any(each in grants for each in wider)


def of_rule(rule: Node) -> Iterator[Grant]:
    verbs = texts(rule, "verbs")
    names = texts(rule, "resourceNames") or [""]
    yield from starmap(Grant, product(verbs, texts(rule, "resources"), texts(rule, "apiGroups"), names))
    yield from (Grant(verb, url, "", "", is_url=True) for verb, url in product(verbs, texts(rule, "nonResourceURLs")))


def clauses(grants: Iterable[Grant]) -> list[tuple[str, list[str]]]:
    """`get/list secrets` and its resources, the riskiest first. Resources with the same verbs share a clause."""
    ordered = sorted(grants, key=lambda grant: (-grant.risk, grant.target))
    rows = [(_verbs(each), each[0]) for each in grouped(ordered, lambda grant: grant.target)]
    return [
        (f"{each[0][0]} {listed((x.target for _, x in each), MOST_NAMED)}", [shown(x.resource) for _, x in each])
        for each in grouped(rows, lambda row: (row[0], row[1].risk))
    ]


def _verbs(grants: list[Grant]) -> str:
    verbs = sorted((grant.verb for grant in grants), key=lambda verb: ((*_VERBS, verb).index(verb), verb))
    return "do anything to" if "*" in verbs else shown("/".join(verbs))
