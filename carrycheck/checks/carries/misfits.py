"""Words the parts that no longer fit: one finding for the cause, with its places."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.carries import quoting, rules
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.misfits import misfits
from carrycheck.engine.misfits.model import Mismatch
from carrycheck.engine.misfits.wording import worded
from carrycheck.engine.verdicts import Audit
from carrycheck.model.findings import Finding, Impact, Place, Severity

_ABSENT = (Mismatch.UNBOUND, Mismatch.GONE)


def findings(audit: Audit) -> Iterator[Finding]:
    trees = audit.trees
    for misfit, names, sentence in worded(misfits(audit)):
        (user, line), *others = uses = misfit.uses
        impact = min(impact_of(each.path) for each, _ in uses)
        rows = [("+", trees.lines(trees.head, each.path)[at - 1].strip()) for each, at in uses]
        revision = misfit.tree.commit if misfit.tree else None
        declared = Place("declared here", misfit.cause.path, misfit.cause.unit.line, revision)
        homes = audit.index.declarations(trees.head, misfit.name) if misfit.kind in _ABSENT else []
        homes = [each for each in homes if misfit.tree and not trees.find(misfit.tree, *each.address)]
        moved = [Place("now declared here", each.path, each.unit.line) for each in homes if len(homes) == 1]
        yield rules.MISFIT.finding(
            user.path,
            sentence,
            symbol=user.unit.name,
            key=misfit.kind.name,
            line=line,
            severity=Severity.WARNING if impact is Impact.DOCS else None,
            evidence=[
                *(f"{misfit.name} is now declared in {each.path}." for each in moved),
                *quoting.shorten(list(dict.fromkeys(rows))),
            ],
            places=(declared, *moved, *(Place("also used here", each.path, at) for each, at in others)),
            impact=impact,
            names=names,
            lines=misfit.lines,
            restorable=bool(misfit.lines),
        )
