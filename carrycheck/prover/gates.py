"""`gate`: a branch on a symbol leaves the function or skips the guarded call, first, and in the base's direction."""

from __future__ import annotations

from tree_sitter import Node

from carrycheck.config.requirements import Gate
from carrycheck.languages.go.syntax import line, text, walk
from carrycheck.prover.code import LISTED, Code, proved
from carrycheck.prover.gate_direction import Direction
from carrycheck.prover.guards import Guard, Search
from carrycheck.prover.verdict import Settled, State, Verdict

# Why there is no gate: a sentence, the place to look at, and evidence.
Diagnosis = tuple[str, Node, tuple[str, ...]]


def prove_gate(code: Code, requirement: Gate, base: Code | None = None) -> Verdict:
    search = Search(code, requirement)
    function, name, by_call = search.frame.function, search.name, search.by_call()
    if search.before and not by_call:
        message = f"{function.symbol} does not call {search.before}, which its gate on {name} is to guard."
        evidence = () if code.names.find(search.before) else code.whereabouts(search.before)
        return Verdict(State.BROKEN, message, function.unit.path, function.line, evidence)
    if unguarded := [call for call, guards in by_call.items() if not guards]:
        message, at, evidence = _diagnosis(search, unguarded[0])
        evidence += () if search.meant or evidence else code.whereabouts(name)
        return Verdict(State.BROKEN, message, function.unit.path, line(at), evidence)
    first = [guards[0] for guards in by_call.values()]
    holder, branch = first[0].frame.function, first[0].node
    if base and (flips := _flips(Direction(search, by_call), base, requirement)):
        return Verdict(State.BROKEN, f"{_subject(search)} is inverted.", holder.unit.path, line(branch), flips)
    message = f"{function.symbol} checks {name}" + (f" before {search.before}" if search.before else "")
    chain = code.chain(requirement.reachable_from, function)
    return proved(message, holder, branch, chain, *dict.fromkeys(map(_step, first)))


def _step(guard: Guard) -> str:
    return f"the branch at {guard.frame.function.unit.path}:{line(guard.node)} {guard.effect}"


def _subject(search: Search) -> str:
    return f"The gate on {search.name} in {search.frame.function.symbol}"


def _flips(direction: Direction, base: Code, requirement: Gate) -> tuple[str, ...]:
    """The tests that stopped the code on one outcome in the base, and now stop it on the other."""
    if direction.paths <= base.sources.shared:
        return ()
    try:
        search = Search(base, requirement)
    except Settled:  # The function is new, or had another name.
        return ()
    return tuple(direction.flips_since(Direction(search, search.by_call())))


def _diagnosis(search: Search, call: Node | None) -> Diagnosis:
    return _late(search, call) or _short_circuited(search) or _idle(search) or _ignored(search) or _missing(search)


def _late(search: Search, call: Node | None) -> Diagnosis | None:
    if call is None or not (exits := search.exits()):
        return None
    branch = exits[0].node
    problem = "comes after" if branch.start_byte > call.start_byte else "is not on the way to"
    evidence = f"the call is on line {line(call)}, and the branch on line {line(branch)} {exits[0].effect}"
    return f"{_subject(search)} {problem} the call to {search.before}.", branch, (evidence,)


def _short_circuited(search: Search) -> Diagnosis | None:
    function = search.frame.function
    for node in search.code.flow.of(function).nodes:
        condition = node.child_by_field_name("condition") if node.type == "if_statement" else None
        value = search.code.constants.value(condition, function.unit)
        if condition and value is not None and _once_depended(search, condition):
            evidence = f"`{' '.join(text(condition).split())}` is always {str(value).lower()}"
            return f"{_subject(search)} is short-circuited by a constant.", node, (evidence,)
    return None


def _once_depended(search: Search, condition: Node) -> bool:
    """Whether any variable of a constant condition was ever set from the symbol."""
    for node in walk(condition):
        local = search.frame.function.unit.scopes(node).of(node)
        values = [each.value for each in local.assignments if each.value] if local else [node]
        if any(search.dependence.depends(value, search.frame) for value in values):
            return True
    return False


def _idle(search: Search) -> Diagnosis | None:
    if not (branches := list(search.branches(search.frame))):
        return None
    evidence = f"it branches on lines {', '.join(str(line(branch)) for branch in branches[:LISTED])}"
    return f"{_subject(search)} stops nothing: the code goes on after it.", branches[0], (evidence,)


def _ignored(search: Search) -> Diagnosis | None:
    frame, dependence = search.frame, search.dependence
    for node in search.code.flow.of(frame.function).nodes:
        if node.type == "call_expression" and any(dependence.entered(node, frame)) and dependence.depends(node, frame):
            helper = text(node.named_children[0])
            return f"{frame.function.symbol} ignores the result of {helper}, which checks {search.name}.", node, ()
    return None


def _missing(search: Search) -> Diagnosis:
    function = search.frame.function
    liveness = search.code.flow.of(function)
    mentions = [node for node in walk(function.node) if search.dependence.names_it(node, function)]
    evidence = tuple(
        f"line {line(node)} names it, but {liveness.cause(node) or 'no condition depends on that'}"
        for node in mentions[:LISTED]
    )
    return f"{function.symbol} has no branch that depends on {search.name}.", function.node, evidence
