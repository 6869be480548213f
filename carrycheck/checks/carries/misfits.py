"""Words the parts that no longer fit: one finding for the cause, with its places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from carrycheck.checks.carries import quoting, rules
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.misfits import Misfit, Mismatch, misfits
from carrycheck.engine.phrases import listing
from carrycheck.engine.verdicts import Audit
from carrycheck.model.findings import Finding, Impact, Place, Severity

_MESSAGES = {
    Mismatch.PARAMETERS: "Upstream's new code in {users} calls {name} with the parameters that the fork has changed.",
    Mismatch.NAME: "Upstream's new code in {users} uses {name}, which the fork has renamed or removed.",
    Mismatch.LOCAL: "{users} reads {name}, which is no parameter or local of it after the merge.",
}


def findings(audit: Audit) -> Iterator[Finding]:
    trees = audit.trees
    by_file: defaultdict[tuple[Mismatch, str], list[Misfit]] = defaultdict(list)
    for each in misfits(audit):
        by_file[each.kind, each.uses[0][0].path].append(each)
    for misfit, *others in by_file.values():
        names = tuple(dict.fromkeys(each.name for each in (misfit, *others)))
        (user, line), *_ = uses = list(dict.fromkeys(use for each in (misfit, *others) for use in each.uses))
        users = listing(dict.fromkeys(each.unit.name or each.path for each, _ in uses))
        impact = min(impact_of(each.path) for each, _ in uses)
        rows = [("+", trees.lines(trees.head, each.path)[at - 1].strip()) for each, at in uses]
        revision = trees.old.commit if misfit.kind is Mismatch.NAME else None
        declared = Place("declared here", misfit.cause.path, misfit.cause.unit.line, revision)
        yield rules.MISFIT.finding(
            user.path,
            _MESSAGES[misfit.kind].format(name=listing(names), users=users),
            symbol=user.unit.name,
            key=misfit.kind.name,
            line=line,
            severity=Severity.WARNING if impact is Impact.DOCS else None,
            evidence=quoting.shorten(list(dict.fromkeys(rows))),
            places=(declared, *(Place("also used here", each.path, at) for each, at in uses[1:])),
            impact=impact,
            names=names,
        )
