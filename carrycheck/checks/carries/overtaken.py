"""A carried check that is still there, but now comes after a call that it used to hold back."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.carries import rules
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.ledger import Ledger
from carrycheck.engine.phrases import describe
from carrycheck.engine.tracks import Located
from carrycheck.model.facts import Fact, Kind
from carrycheck.model.findings import Finding, Impact, Place

# Reading a value ahead of a check does no harm.
_READING = ("Get", "List", "New", "Is", "Has", "Find", "Parse", "Load", "With", "String", "Deep", "Now")


def findings(ledgers: list[Ledger]) -> Iterator[Finding]:
    for ledger in ledgers:
        old, base, _, head = ledger.track.versions
        if not (old and base and head and head.unit.is_function and impact_of(head.path) is Impact.PRODUCTION):
            continue
        before, now = _lines(base), _lines(head)
        both = before.keys() & now.keys()
        exits = [f for f in ledger.added if f.kind is Kind.EXIT and f.key in both and not ledger.upstream[f.key]]
        calls = [f for f in base.unit.facts if f.key in both and ledger.old[f.key] and _acts(f)] if exits else []
        for leaving in exits:
            if ahead := [f for f in calls if leaving.line < f.line and now[f.key] < now[leaving.key]]:
                yield rules.OVERTAKEN.finding(
                    head.path,
                    f"The fork's early {leaving.name} now comes after {describe(ahead)}, which it held back.",
                    symbol=head.unit.name,
                    line=now[leaving.key],
                    places=tuple(Place("now runs first", head.path, now[fact.key]) for fact in ahead),
                    impact=Impact.PRODUCTION,
                )
                break


def _lines(located: Located) -> dict[str, int]:
    """Of the facts that stand once, so that each is known in another version."""
    return {fact.key: fact.line for fact in located.unit.facts if located.unit.counts[fact.key] == 1}


def _acts(fact: Fact) -> bool:
    verb = fact.name.rpartition(".")[2]
    return fact.kind is Kind.CALL and not fact.noise and not (verb[:1].upper() + verb[1:]).startswith(_READING)
