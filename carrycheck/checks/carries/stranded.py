"""Words the files of the fork's that nothing loads any more."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from carrycheck.checks.carries import rules
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.phrases import listing
from carrycheck.engine.stranded import stranded
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Finding, Place, Severity


def findings(trees: Trees, told: Collection[str]) -> Iterator[Finding]:
    """`told` are the files with a finding about a declaration that nothing uses."""
    for each in stranded(trees):
        if not (paths := [path for path in each.paths if path not in told]):
            continue
        first, *others = paths
        yield rules.STRANDED.finding(
            first,
            f"The fork's lines are still there, but {each.cause}."
            if each.line
            else f"The file holds a carry and is still there, but nothing loads it any more: {each.cause}.",
            line=each.line,
            severity=None if each.is_needed else Severity.WARNING,
            evidence=[f"The same holds for {listing(others, 6, widest=200)}."] * bool(others),
            places=(
                *[Place("was loaded here", each.loader, 1, trees.base.commit)] * bool(each.loader),
                *(Place("file", path) for path in others),
            ),
            impact=impact_of(first),
        )
