"""Parts that no longer fit: nothing is lost, but one side's code relies on what the other side has changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from carrycheck.engine import level
from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Comparison
from carrycheck.engine.misfits import attributes, by_name, linking, locking, overrides, unbound
from carrycheck.engine.misfits.model import Misfit, Mismatch
from carrycheck.engine.misfits.resolving import Resolver
from carrycheck.engine.verdicts import Audit
from carrycheck.engine.word_index import WordIndex
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, SIGNATURE, Kind
from carrycheck.model.findings import Severity


def misfits(audit: Audit) -> Iterator[Misfit]:
    """But for those that an error about a change already tells of, in the same file or as a dangling name."""
    trees, errors = audit.trees, [each for each in audit.verdicts if each.level is Severity.ERROR]
    told = {each for error in errors for each in _told(error.change)}
    dangling = {name for each in errors if each.row is level.ORPHANS for name in each.evidence.orphans}
    sure = unresolved(trees, audit.index, audit.files.contested, audit.units)
    for each in sure:
        name = each.name.removesuffix(".__init__").rpartition(".")[2]
        is_told = name in dangling or all((user.path, name) in told for user, _ in each.uses)
        if each.kind is Mismatch.LOCAL or not is_told:
            yield each
    yield from locking.misfits(audit.units)
    places = {(user.path, line) for each in sure for user, line in each.uses}
    yield from (x for x in by_name.misfits(audit) if places.isdisjoint((user.path, line) for user, line in x.uses))


def unresolved(trees: Trees, index: WordIndex, paths: Iterable[str], units: Iterable[Comparison]) -> list[Misfit]:
    """What would fail when it runs. The attributes of what is gone are not told of again."""
    resolver = Resolver(trees)
    found = [*unbound.misfits(trees, paths, units), *linking.misfits(trees, index, resolver)]
    found += overrides.misfits(trees, index, resolver)
    gone = {(user.path, x.cause.path) for x in found if x.kind is Mismatch.GONE for user, _ in x.uses}
    lacking = attributes.misfits(trees, index, resolver)
    return found + [each for each in lacking if (each.uses[0][0].path, each.cause.path) not in gone]


def _told(change: Change) -> Iterator[tuple[str, str]]:
    """The names whose import, arguments, value or declaration it is about, each with its file."""
    path, unit, _ = change.unit.track.latest
    facts = [fact for fact in change.facts if fact.kind in (Kind.IMPORT, Kind.ARGUMENT, Kind.ASSIGNMENT, Kind.FIELD)]
    names = NAME.findall(" ".join(fact.slot if fact.kind is Kind.IMPORT else fact.name for fact in facts))
    if change.is_whole or any(fact.name == SIGNATURE for fact in facts):
        names += NAME.findall(unit.name)
    return ((path, name) for name in names)
