"""Words the parts that no longer fit: one finding for the cause, with its places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from carrycheck.checks.carries import quoting, rules
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.misfits import misfits
from carrycheck.engine.misfits.model import Misfit, Mismatch
from carrycheck.engine.phrases import listing
from carrycheck.engine.verdicts import Audit
from carrycheck.model.findings import Finding, Impact, Place, Severity
from carrycheck.prose import count

_MESSAGES = {
    Mismatch.PARAMETERS: "Upstream's new code in {users} calls {name} with the parameters that the fork has changed.",
    Mismatch.NAME: "Upstream's new code in {users} uses {name}, which the fork has renamed or removed.",
    Mismatch.LOCAL: "The code in {users} reads {name}, for which the merge has left it no parameter or local.",
    Mismatch.UNBOUND: "The code in {users} reads {name}, which its file no longer imports or declares.",
    Mismatch.GONE: "Code in {files} still needs {name}, which the head no longer has.",
    Mismatch.ARGUMENTS: "The call of {name} in {users} no longer fits its parameters: {why}.",
}
_ABSENT = (Mismatch.UNBOUND, Mismatch.GONE)


def findings(audit: Audit) -> Iterator[Finding]:
    trees = audit.trees
    by_file: defaultdict[tuple[Mismatch, str], list[Misfit]] = defaultdict(list)
    for each in misfits(audit):
        by_file[each.kind, each.uses[0][0].path].append(each)
    for misfit, *others in by_file.values():
        names = tuple(dict.fromkeys(each.name for each in (misfit, *others)))
        (user, line), *_ = uses = list(dict.fromkeys(use for each in (misfit, *others) for use in each.uses))
        users = listing(dict.fromkeys(each.unit.name or each.path for each, _ in uses))
        number = len({each.path for each, _ in uses})
        files = count(number, "file") if number > 1 else "this file"
        impact = min(impact_of(each.path) for each, _ in uses)
        rows = [("+", trees.lines(trees.head, each.path)[at - 1].strip()) for each, at in uses]
        revision = misfit.tree.commit if misfit.tree else None
        declared = Place("declared here", misfit.cause.path, misfit.cause.unit.line, revision)
        homes = audit.index.declarations(trees.head, misfit.name) if misfit.kind in _ABSENT else []
        homes = [each for each in homes if misfit.tree and not trees.find(misfit.tree, *each.address)]
        moved = [Place("now declared here", each.path, each.unit.line) for each in homes if len(homes) == 1]
        yield rules.MISFIT.finding(
            user.path,
            _MESSAGES[misfit.kind].format(name=listing(names), users=users, files=files, why=misfit.why),
            symbol=user.unit.name,
            key=misfit.kind.name,
            line=line,
            severity=Severity.WARNING if impact is Impact.DOCS else None,
            evidence=quoting.shorten(list(dict.fromkeys(rows))),
            places=(declared, *moved, *(Place("also used here", each.path, at) for each, at in uses[1:])),
            impact=impact,
            names=names,
        )
