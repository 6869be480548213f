"""One finding for each requirement of each declared carry."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.declared import rules
from carrycheck.checks.declared.losses import HELD, fact_of
from carrycheck.config.requirements import GoTest
from carrycheck.findings import Impact, NotChecked, Place, Result
from carrycheck.prover import Prover
from carrycheck.prover.verdict import State

_RULE_OF = {
    State.HOLDS: rules.HOLDS,
    State.UNCERTAIN: rules.UNCERTAIN,
    State.BROKEN: rules.BROKEN,
    State.UNRESOLVED: rules.UNRESOLVED,
    State.UNDECIDED: rules.UNDECIDED,
}
# Somebody wrote these down as what must never break, so they come before whatever was discovered.
_WEIGHT = 10_000


def proofs(context: Context) -> Iterator[Result]:
    config = context.config
    seen = context.sync.seen_base
    prover = Prover(context.sync.head, config, base=seen)
    base = Prover(seen, config, like=prover, quick=True) if seen else None
    for done, carry in enumerate(config.carries):
        context.progress("Proving declared carries", done, len(config.carries))
        for key, requirement in {str(each): each for each in carry.require}.items():
            verdict = prover.prove(requirement)
            places = [Place("declared", config.path, requirement.line)] if verdict.path and config.in_tree else []
            if base and verdict.state in (State.BROKEN, State.UNRESOLVED):
                before = base.prove(requirement)
                places += (
                    [Place(HELD, before.path, before.line, seen.commit)]
                    if seen and before.holds and before.path
                    else []
                )
            yield _RULE_OF[verdict.state].finding(
                verdict.path or config.path,
                verdict.message,
                symbol=carry.id,
                key=key,
                line=verdict.line if verdict.path else requirement.line,
                evidence=verdict.evidence,
                places=tuple(places),
                facts=(fact_of(carry, requirement, _RULE_OF[verdict.state].id),),
                why=carry.why,
                owner=carry.owner,
                impact=Impact.TESTS if isinstance(requirement, GoTest) else Impact.PRODUCTION,
                weight=_WEIGHT,
            )
            if verdict.state is State.UNDECIDED:
                yield NotChecked(config.path, f"The carry {carry.id} is not proved. {verdict.message}")
    yield from (NotChecked(error.path, error.reason) for error in prover.unreadable.values())
