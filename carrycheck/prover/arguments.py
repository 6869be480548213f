"""`with`: whether a call's arguments match patterns, also through the parameters of helpers."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node

from carrycheck.languages.go import patterns
from carrycheck.languages.go.calls import Chain, call_of
from carrycheck.languages.go.program import Declaration
from carrycheck.languages.go.scopes import arguments, bare
from carrycheck.prover.code import Code


def has_arguments(code: Code, wanted: Sequence[str] | None, function: Declaration, name: Node, chain: Chain) -> bool:
    if wanted is None:
        return True
    calls = [call] if (call := call_of(name)) else _calls_through_variable(code, function, name)
    return any(
        _fit(code, [patterns.parse(each) for each in wanted], arguments(call), function, chain) for call in calls
    )


def _calls_through_variable(code: Code, function: Declaration, value: Node) -> list[Node]:
    found = []
    for node in code.flow.of(function).nodes:
        local = function.unit.scopes(node).of(node)
        if local and (call := call_of(node)) and any(each.value == value for each in local.reaching(node)):
            found.append(call)
    return found


def _fit(code: Code, wanted: list[patterns.Pattern], given: list[Node], function: Declaration, chain: Chain) -> bool:
    ends = {0}  # How many arguments the patterns so far may have taken.
    for pattern in wanted:
        if pattern.is_run:
            ends = set(range(min(ends, default=len(given) + 1), len(given) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(given) and _passes(code, pattern, given[end], function, chain)}
    return len(given) in ends


def _passes(code: Code, wanted: patterns.Pattern, argument: Node, function: Declaration, chain: Chain) -> bool:
    """A helper's parameter stands for what its caller passed."""
    if wanted.matches(argument, code.synonym(function.unit)):
        return True
    local = function.unit.scopes(argument).of(bare(argument))
    call = call_of(chain[-1].node) if chain else None
    if call is None or local is None or local.position is None or len(local.assignments) > 1:
        return False
    passed = arguments(call)[local.position :]
    return bool(passed) and _passes(code, wanted, passed[0], chain[-1].caller, chain[:-1])
