"""Words the carries that are whole, and switched off."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.carries import rules
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.disabling import disabled
from carrycheck.engine.history.blame import UNCOMMITTED
from carrycheck.engine.phrases import listing
from carrycheck.engine.verdicts import Audit
from carrycheck.model.findings import Finding, Impact, Severity

_MOST_QUOTED = 4


def findings(audit: Audit) -> Iterator[Finding]:
    for each in disabled(audit):
        commit, path = each.cause.commit, each.home.path
        credits = (commit.credit("switched off by"),) if commit and commit.sha != UNCOMMITTED else ()
        is_edit_to_a_test = impact_of(path) is Impact.TESTS and not (each.is_mostly_own or each.is_meant)
        yield (rules.RETIRED if each.is_meant else rules.DISABLED).finding(
            path,
            f"The {'fork itself' if each.is_meant else 'sync'} switched a carry off with `{listing([each.switch])}`.",
            symbol=each.home.unit.name,
            severity=Severity.WARNING if is_edit_to_a_test else None,
            line=each.line,
            evidence=[*map(str, credits), *(f"  {line}" for line in each.carried[:_MOST_QUOTED])],
            commits=credits,
            impact=impact_of(path),
        )
