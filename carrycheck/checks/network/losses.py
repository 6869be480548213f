"""What a policy or rule of the base allowed in so many words, and the head no longer does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from carrycheck.checks.network.changes import LISTED, NEEDS, Change, names_of, remedy_for, words_for
from carrycheck.checks.network.rules import CONNECTION_BLOCKED, POLICY_LOST
from carrycheck.checks.network.witnesses import Witnesses, subjects
from carrycheck.config.network import Direction
from carrycheck.findings import Finding, Impact, Severity
from carrycheck.netpol import advice
from carrycheck.netpol.evaluator import Cluster
from carrycheck.netpol.model import Connection, Pod, Policy, Rule, Variants, describe_pods
from carrycheck.netpol.truth import some


@dataclass(frozen=True)
class _Loss:
    """A connection that this rule of the base allowed, and that `cluster`, the head, blocks."""

    policy: Policy
    rule: Rule
    connection: Connection
    cluster: Cluster
    old_port: int

    @property
    def has_moved(self) -> bool:
        return self.old_port != self.connection.port


def findings(change: Change) -> Iterator[Finding]:
    yield from _lost_policies(change)
    lost: dict[tuple[str, Direction], list[_Loss]] = defaultdict(list)
    moved = set(map(change.identity, change.arrived))
    for policy in (each for each in change.base.policies if change.identity(each) not in moved):
        for direction in (each for each in Direction if each in policy.types):
            losses = lost[change.identity(policy), direction]
            tried = {loss.rule for loss in losses}
            for loss in _losses(
                change, policy, direction, [rule for rule in policy.rules(direction) if rule not in tried]
            ):
                if (loss.connection.ends(direction)[0].name, direction) not in change.told:
                    losses.append(loss)
    for (_, direction), losses in lost.items():
        if losses:
            change.told.update((loss.connection.ends(direction)[0].name, direction) for loss in losses)
            yield _lost_rules(change, direction, losses)


def _losses(change: Change, policy: Policy, direction: Direction, rules: list[Rule]) -> Iterator[_Loss]:
    base, head = change.base, change.head
    witnesses = Witnesses(base.cluster, base.pods)
    connections = [(rule, each) for rule in rules for each in witnesses.of(policy, rule, direction)]
    # A witness needs no more labels than it is known to have: one cluster in which it is blocked is enough.
    before = Cluster([Variants.of(policy)], {**witnesses.namespaces, **base.cluster.namespaces})
    after = Cluster(head.cluster.policies, {**witnesses.namespaces, **head.cluster.namespaces})
    is_kept = policy in head.policies and base.cluster.namespaces == head.cluster.namespaces
    for rule, old in connections:
        new = head.counterpart(old)
        if new is None or (is_kept and new == old):  # Policies only add up, so what it allowed, it still allows.
            continue
        if before.side(old, direction).allowed is True and after.side(new, direction).allowed is False:
            yield _Loss(policy, rule, new, after, old.port)


def _lost_policies(change: Change) -> Iterator[Finding]:
    earlier = {change.identity(policy): policy for policy in change.base.policies}
    kept = {change.identity(policy) for policy in (*change.head.policies, *change.arrived)}
    arrivals = (each for each in (*change.head.policies, *change.arrived) if change.identity(each) not in earlier)
    successors = {(each.selector, each.types) for each in arrivals}
    for name in sorted(earlier.keys() - kept):
        policy = earlier[name]
        if (policy.selector, policy.types) in successors or not change.is_the_forks_policy(policy):
            continue
        directions = [each for each in Direction if each in policy.types]
        allowed = [f"it allowed {rule.describe(each)}" for each in directions for rule in policy.rules(each)[:LISTED]]
        effects = [effect for direction in directions if (effect := _effect(change, policy, direction))]
        severity, commits = change.provenance.gravity(policy)
        yield POLICY_LOST.finding(
            policy.origin.path,
            f"The fork's NetworkPolicy {name} is gone{': ' + ', and '.join(effects) if effects else ''}.",
            symbol=name,
            severity=severity if effects else Severity.WARNING,
            evidence=[f"it selected {describe_pods(policy.selector)}", *allowed],
            commits=commits,
            impact=Impact.PRODUCTION,
        )


def _effect(change: Change, policy: Policy, direction: Direction) -> str | None:
    """What it means for one direction that the policy is gone, as a clause."""
    head, rules = change.head, list(policy.rules(direction))
    pods = [pod for pod in map(head.successor, subjects(policy, change.base.pods)) if pod]
    if loss := next(_losses(change, policy, direction, rules), None):
        change.told.update((pod.name, direction) for pod in pods)
        return f"{words_for(loss.connection)} is now blocked"
    is_isolated = some(head.cluster.selects(each, pod, direction) for each in head.policies for pod in pods)
    if pods and is_isolated is False and Rule() not in rules:
        return f"{direction} of {names_of(pods)} is now open to all"
    return None


def _lost_rules(change: Change, direction: Direction, losses: list[_Loss]) -> Finding:
    forks = [loss for loss in losses if change.is_the_forks_policy(loss.policy, loss.rule, direction)]
    vital = [loss for loss in losses if _is_vital(change, loss)]
    first = (forks or vital or losses)[0]
    policy, connection = first.policy, first.connection
    name = change.identity(policy)
    successor = next((each for each in change.head.policies if change.identity(each) == name), None)
    origin = (successor or advice.blamed([first.cluster.side(connection, direction)]) or policy).origin
    evidence = list(dict.fromkeys(f"{policy.name} allowed {loss.rule.describe(direction)}" for loss in losses))[:LISTED]
    pod = connection.source
    needs = change.lost_needs(pod) if direction is Direction.EGRESS and isinstance(pod, Pod) else []
    if needs:
        evidence.insert(0, f"{pod.name} can no longer reach {' or '.join(NEEDS[need] for need in needs)}")
    evidence += remedy_for(first.cluster, connection, direction)
    details: dict[str, Any] = {"symbol": name, "key": direction, "line": origin.line, "evidence": evidence}
    # What is still there was not lost: the pods have changed under it.
    is_there = policy in change.head.policies or (
        first.has_moved and successor and first.rule in successor.rules(direction)
    )
    if forks and not is_there:
        severity, commits = change.provenance.gravity(policy)
        message = f"The fork's {direction} rule in {name} is gone, so {words_for(connection)} is now blocked."
        return POLICY_LOST.finding(
            origin.path, message, severity=severity, commits=commits, impact=Impact.PRODUCTION, **details
        )
    is_grave = (
        forks or vital or (is_there and first.has_moved) or (isinstance(pod, Pod) and change.is_vital(pod, needs))
    )
    message = f"The base allowed {words_for(connection)}, and the head blocks it."
    if is_there and first.has_moved:
        message = (
            f"{connection.target.name} moved from port {first.old_port} to {connection.port} and {name} still names "
            f"the old one, so {words_for(connection)} is now blocked."
        )
    severity = Severity.ERROR if is_grave else Severity.WARNING
    return CONNECTION_BLOCKED.finding(origin.path, message, severity=severity, impact=Impact.PRODUCTION, **details)


def _is_vital(change: Change, loss: _Loss) -> bool:
    """Between two workloads, on a port of the target, with a sign that whoever narrowed the rule did not mean it."""
    connection, source, target = loss.connection, loss.connection.source, loss.connection.target
    if not (isinstance(source, Pod) and isinstance(target, Pod) and source.origin.path and source.name != target.name):
        return False
    has_port = (connection.port, connection.protocol) in target.ports.values()
    has_drifted = loss.policy in change.head.policies  # The rule is as it was, and a label has changed.
    return change.is_dialled(connection) or (has_port and (has_drifted or change.is_the_forks(connection)))
