"""Two versions of one unit, and the words and questions that all comparisons of them share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from carrycheck import prose
from carrycheck.checks.network.provenance import Provenance
from carrycheck.checks.network.versions import Version
from carrycheck.checks.network.witnesses import OTHER_PORT
from carrycheck.config.network import Direction
from carrycheck.netpol import advice
from carrycheck.netpol.evaluator import Cluster
from carrycheck.netpol.model import Connection, Pod, Policy, Rule

LISTED = 8
NEEDS = {"dns": "DNS", "kube-api": "the API server"}


@dataclass(frozen=True)
class Change:
    base: Version
    head: Version
    provenance: Provenance
    arrived: list[Policy]  # New in other units of the head, so one of this unit's may have moved there.
    departed: list[Policy]  # Gone from other units.
    told: set[tuple[str, Direction]] = field(default_factory=set)  # A pod gets one finding a direction.

    def identity(self, policy: Policy) -> str:
        """Its name, so that it may move to another namespace. With the namespace where the base has it in several."""
        namespaces = {each.namespace for each in self.base.policies if each.name == policy.name}
        return f"{policy.namespace}/{policy.name}" if len(namespaces) > 1 else policy.name

    def is_the_forks_policy(
        self, policy: Policy, rule: Rule | None = None, direction: Direction = Direction.INGRESS
    ) -> bool:
        """Or this rule of it. With no upstream to compare, a whole policy counts as the fork's, and a rule does not."""
        if not self.provenance.is_known:
            return rule is None
        namesakes = (each for each in self.provenance.policies if self.identity(each) == self.identity(policy))
        return not any(rule is None or rule in each.rules(direction) for each in namesakes)

    def lost_needs(self, pod: Pod) -> list[str]:
        """Of DNS and the API server, what the pod may need, had in the base, and lacks in the head."""
        old = self.base.successor(pod)
        needs = [need for need in NEEDS if need == "dns" or self.head.uses_api(pod) or not pod.origin.path]
        return [need for need in needs if old and self.base.has(old, need) and self.head.lacks(pod, need)]

    def is_vital(self, pod: Pod, needs: list[str]) -> bool:
        """A controller finds the API server by its address, so it needs no DNS unless it names a host."""
        if not self.head.uses_api(pod):
            return "dns" in needs
        return "kube-api" in needs or ("dns" in needs and (self.head.lacks(pod, "kube-api") or self.head.dials(pod)))

    def is_dialled(self, connection: Connection) -> bool:
        """Whether the source's arguments or environment name a Service that leads to the target's port."""
        source, target = connection.source, connection.target
        if not isinstance(source, Pod) or not isinstance(target, Pod) or source.name == target.name:
            return False
        return bool(source.words & self.head.services_of(target, (connection.port, connection.protocol)))

    def is_the_forks(self, connection: Connection) -> bool:
        """Whether it has a workload or port that upstream lacks, and so could not allow for."""
        ends = ((connection.source, None), (connection.target, (connection.port, connection.protocol)))
        workloads = [(end, port) for end, port in ends if isinstance(end, Pod) and end.origin.path]
        return self.provenance.is_known and not all(self.provenance.is_upstreams(*each) for each in workloads)


def remedy_for(cluster: Cluster, connection: Connection, direction: Direction) -> list[str]:
    """A policy for made-up names or ports would help nobody, and is left out."""
    lines = advice.evidence(cluster, connection, [cluster.side(connection, direction)])
    *explanation, _, policy = lines
    if connection.port == OTHER_PORT:
        return explanation[:1]
    return explanation if "<" in policy else lines  # What is made up stands in angle brackets.


def words_for(connection: Connection) -> str:
    port = "traffic" if connection.port == OTHER_PORT else f"{connection.protocol} {connection.port}"
    return f"{port} from {connection.source.name} to {connection.target.name}"


def names_of(pods: list[Pod]) -> str:
    return listed(pod.name for pod in pods)


def listed(words: Iterable[str]) -> str:
    return prose.listed(words, LISTED)
