"""Parts that no longer fit: nothing is lost, but one side's code relies on what the other side has changed."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.engine.misfits import by_name, linking, unbound
from carrycheck.engine.misfits.model import Misfit, Mismatch
from carrycheck.engine.verdicts import Audit
from carrycheck.model.facts import NAME, SIGNATURE, Kind
from carrycheck.model.findings import Severity


def misfits(audit: Audit) -> Iterator[Misfit]:
    trees, told = audit.trees, set(_told(audit))
    sure = [*unbound.misfits(trees, audit.files.contested, audit.units), *linking.misfits(trees, audit.index)]
    for each in sure:
        name = each.name if each.name == each.cause.path else each.name.removesuffix(".__init__").rpartition(".")[2]
        paths = (each.cause.path, *(user.path for user, _ in each.uses))
        if each.kind is Mismatch.LOCAL or not any((path, name) in told for path in paths):
            yield each
    places = {(user.path, line) for each in sure for user, line in each.uses}
    yield from (x for x in by_name.misfits(audit) if places.isdisjoint((user.path, line) for user, line in x.uses))


def _told(audit: Audit) -> Iterator[tuple[str, str]]:
    """The files and names of which an error about a change tells. One cause has one finding."""
    for change in (each.change for each in audit.verdicts if each.level is Severity.ERROR):
        path, unit, _ = change.unit.track.latest
        facts = [fact for fact in change.facts if fact.kind in (Kind.IMPORT, Kind.ARGUMENT)]
        names = NAME.findall(" ".join(fact.slot if fact.kind is Kind.IMPORT else fact.name for fact in facts))
        if change.is_whole or any(fact.name == SIGNATURE for fact in facts):
            names += (path, *NAME.findall(unit.name))
        yield from ((path, name) for name in names)
