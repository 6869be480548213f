"""Words the carries that are whole, and cover less than they did."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.carries import rules
from carrycheck.engine.narrowing import Way, narrowed
from carrycheck.engine.phrases import describe, listing
from carrycheck.engine.verdicts import Audit
from carrycheck.model.findings import Finding, Impact, Place


def findings(audit: Audit) -> Iterator[Finding]:
    for home, fact, escaped, caller, how in {each.home.address: each for each in narrowed(audit)}.values():
        if how is Way.EXIT:
            within = "a block of upstream's" if home is caller else home.unit.name
            message = (
                f"The fork's early {fact.name} now leaves only {within}, and no longer holds back {describe(escaped)}."
            )
        elif how is Way.ASSIGNMENT:
            message = f"The fork's value of {fact.name} now stays in {home.unit.name}, and misses {describe(escaped)}."
        else:
            twins = listing(each.name for each in escaped)
            message = (
                f"Upstream split {caller.unit.name}. {home.unit.name} has the carry, and its copy {twins} does not."
            )
        yield rules.NARROWED.finding(
            home.path,
            message,
            symbol=home.unit.name,
            line=fact.line,
            places=tuple(Place("runs without it", caller.path, each.line) for each in escaped),
            impact=Impact.PRODUCTION,
        )
