"""A carried check that is still there, but now comes after a call that it used to hold back."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.carries import rules
from carrycheck.conventions.concerns import is_about_security
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.ledger import Ledger
from carrycheck.engine.phrases import describe
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import SIGNATURE, Fact, Kind
from carrycheck.model.findings import Finding, Impact, Place

# Reading a value ahead of a check does no harm.
_READING = ("Get", "List", "New", "Is", "Has", "Find", "Parse", "Load", "With", "String", "Deep", "Now")


def findings(ledgers: list[Ledger]) -> Iterator[Finding]:
    for ledger in ledgers:
        old, base, _, head = ledger.track.versions
        if not (old and base and head and head.language.is_code and impact_of(head.path) is Impact.PRODUCTION):
            continue
        if not (head.unit.is_function or head.language.nests_declarations):
            continue
        before, now = _lines(base), _lines(head)
        both = before.keys() & now.keys()
        checks = [f for f in ledger.added if f.key in both and _is_check(f, head) and not ledger.upstream[f.key]]
        calls = [f for f in base.unit.facts if f.key in both and ledger.old[f.key] and _acts(f)] if checks else []
        for check in checks:
            if ahead := [f for f in calls if check.line < f.line and now[f.key] < now[check.key]]:
                ours = f"early {check.name}" if check.kind is Kind.EXIT else f"call to {check.name}"
                first = describe([fact._replace(kind=Kind.CALL) for fact in ahead])
                lines = dict.fromkeys(now[fact.key] for fact in ahead)
                yield rules.OVERTAKEN.finding(
                    head.path,
                    f"The fork's {ours} now comes after {first}, which it held back.",
                    symbol=head.unit.name,
                    line=now[check.key],
                    places=tuple(Place("now runs first", head.path, line) for line in lines),
                    impact=Impact.PRODUCTION,
                )
                break


def _lines(located: Located) -> dict[str, int]:
    """Of the facts that stand once, so that each is known in another version."""
    return {fact.key: fact.line for fact in located.unit.facts if located.unit.counts[fact.key] == 1}


def _is_check(fact: Fact, head: Located) -> bool:
    """A call that raises, or that installs a filter, shows no exit. Its name has to tell."""
    is_call = fact.kind is Kind.CALL or (fact.kind is Kind.ARGUMENT and not head.unit.is_function)
    return fact.kind is Kind.EXIT or (is_call and _acts(fact) and is_about_security([fact.shape]))


def _acts(fact: Fact) -> bool:
    verb = fact.name.rpartition(".")[2]
    is_call = fact.kind is Kind.CALL or (fact.kind is Kind.ARGUMENT and not fact.weak and fact.name != SIGNATURE)
    return is_call and not fact.noise and not (verb[:1].upper() + verb[1:]).startswith(_READING)
