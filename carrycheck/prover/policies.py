"""`policy`: the NetworkPolicy that a Go function builds allows the listed egress, and says so explicitly."""

from __future__ import annotations

from dataclasses import replace

from carrycheck.config.network import Direction, Network
from carrycheck.config.requirements import PolicyAllows, egress_target
from carrycheck.errors import Unreadable
from carrycheck.netpol import advice
from carrycheck.netpol.evaluator import Cluster
from carrycheck.netpol.go_policies import Reader
from carrycheck.netpol.model import Connection, Deployment, Pod, Policy, Variants
from carrycheck.netpol.truth import Maybe
from carrycheck.netpol.world import NoPods, UnknownEnd, World
from carrycheck.prover.code import Code
from carrycheck.prover.verdict import State, Verdict


def prove_policy(code: Code, requirement: PolicyAllows, network: Network) -> Verdict:
    """It is judged under a default deny, where only what a rule allows gets through."""
    function, world = code.function(requirement.policy), World(network, Deployment())
    subject = f"The policy of {function.symbol}"

    def verdict(state: State, message: str, *evidence: str) -> Verdict:
        assumed = (each.rstrip(".") for each in world.assumptions(set(requirement.allows_egress)))
        return Verdict(state, message, function.unit.path, function.line, (*evidence, *assumed))

    try:
        built = Reader(code.resolver, network.go_values).read(function)
        pod = _own_pod(built, network)
        connections = {target: _connection(world, pod, target) for target in requirement.allows_egress}
    except Unreadable as error:
        return verdict(State.UNDECIDED, f"{error.cause[0].upper()}{error.cause[1:]}.")
    except (UnknownEnd, NoPods) as error:
        return Verdict(State.UNRESOLVED, f"In `allows-egress`, {error}")
    if not built.sets:
        return verdict(State.BROKEN, f"{function.symbol} builds no NetworkPolicy.")
    # The question is about the pods that the policy is for, whatever its selector comes to at run time.
    own = replace(built, sets=tuple(tuple(_for_any_pod(policy, pod) for policy in each) for each in built.sets))
    deny = Variants.of(Policy("a default deny", pod.namespace, (), (Direction.EGRESS,)))
    cluster = Cluster([own, deny], world.cluster.namespaces)
    sides = {target: cluster.side(connection, Direction.EGRESS) for target, connection in connections.items()}
    if blocked := {target: connections[target] for target, side in sides.items() if side.allowed is False}:
        effect, evidence = _why_blocked(cluster, own, list(blocked.values()))
        return verdict(State.BROKEN, f"{subject} does not allow egress to {' or '.join(blocked)}: {effect}.", *evidence)
    for target, side in sides.items():
        if isinstance(side.allowed, Maybe):
            return verdict(State.UNDECIDED, f"{subject} may not allow egress to {target}: {side.allowed.reason}.")
    return verdict(State.HOLDS, f"{subject} allows egress to {' and '.join(requirement.allows_egress)}.")


def _why_blocked(cluster: Cluster, own: Variants, blocked: list[Connection]) -> tuple[str, list[str]]:
    """What it means, as a clause, and evidence that ends in the rules to add."""
    if all(Direction.EGRESS not in policy.types for policy in own.policies):
        effect = "that traffic is open on a plain cluster, and blocked under a namespace default deny"
        has_rules = any(policy.egress for policy in own.policies)
        causes = ["its policyTypes lack Egress" + (", so its egress rules have no effect" if has_rules else "")]
    else:
        effect = "it isolates egress, so that traffic is blocked unless another policy allows it"
        causes = [advice.closest_rule(cluster, each, cluster.side(each, Direction.EGRESS)) for each in blocked]
    rules = "\n".join(advice.smallest_rule(each, Direction.EGRESS) for each in blocked)
    return effect, [*dict.fromkeys(causes), "add the Egress type and these rules:", f"  egress:\n{rules}"]


def _own_pod(built: Variants, network: Network) -> Pod:
    names = {policy.namespace for policy in built.policies}
    namespace = names.pop() if len(names) == 1 else None
    return Pod("its pods", namespace if isinstance(namespace, str) else network.namespace)


def _for_any_pod(policy: Policy, pod: Pod) -> Policy:
    return replace(policy, namespace=pod.namespace, selector=())


def _connection(world: World, pod: Pod, target: str) -> Connection:
    name, port = egress_target(target)
    number, protocol = port or (None, None)
    return world.dialled(pod, name, number, protocol)[0]
