"""Declarations that hold a carry and are still defined, but that nothing uses any more."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from carrycheck.engine.comparison import Side
from carrycheck.engine.evidence.words import words_of
from carrycheck.engine.verdicts import Audit
from carrycheck.engine.word_index import is_program
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.carry import Fate
from carrycheck.model.facts import NAME, Kind, telling


@dataclass(frozen=True)
class Unwired:
    declared: Located  # In the head.
    caller: Located  # In the base.
    is_spare: bool  # Upstream knew the name, uses it nowhere now, and has put nothing new in its place.


def unwired(audit: Audit) -> Iterator[Unwired]:
    trees, index = audit.trees, audit.index
    for declared in {each.address: each for each in _suspects(audit)}.values():
        name, unit, language = bare_name(declared.unit.name), declared.unit, declared.language
        if unit.is_registered or name in (*language.entry_points, *language.anonymous):
            continue
        # From the cheapest search to the dearest, which only what is about to be reported needs.
        others = any(path != declared.path for path in index.files(trees.head, name))
        if others or _user(audit, trees.head, declared, [declared.path]):
            continue
        caller = _user(audit, trees.base, declared, index.files(trees.base, name))
        if caller and not _only_imports(caller, name) and _holds_carry(audit, declared):
            elsewhere = index.reach(declared) if trees.find(trees.old, *declared.address) else []
            if not _user(audit, trees.head, declared, elsewhere):
                theirs = trees.find(trees.upstream, *declared.address)
                users = index.files(trees.upstream, name)
                is_idle = not _user(audit, trees.upstream, theirs, users) if theirs else index.has(trees.old, name)
                is_called = unit.is_function and caller.unit.is_function
                yield Unwired(declared, caller, is_idle and not _uses_new_code(audit, caller, is_called))


def _suspects(audit: Audit) -> Iterator[Located]:
    """Those of upstream's that the fork has patched or overridden, and its own that missing code had named."""
    trees = audit.trees
    yield from (
        x.track.head
        for x in audit.units
        if x.track.head and x.track.old and x.is_carried and is_program(x.track.head.path)
    )
    yield from (
        each for each, fate in audit.settled if fate is Fate.KEPT and each.path in trees.old and is_program(each.path)
    )
    untouched = [path for path in audit.files.settled if is_program(path)]
    for each in trees.units(trees.head, filter(audit.index.left_alone().__contains__, untouched) if untouched else ()):
        theirs = trees.find(trees.upstream, *each.address)
        is_override = "." in each.unit.name and audit.index.has(trees.old, bare_name(each.unit.name))
        if theirs.unit.source != each.unit.source if theirs else is_override:
            yield each
    missing = (fact for x in audit.units if is_program(x.track.latest.path) for fact in x.differing[Side.MISSING])
    for name in sorted(words_of(missing)):
        if not audit.index.has(trees.upstream, name):
            yield from (each for each in audit.index.declarations(trees.head, name) if each.unit.is_function)


def _uses_new_code(audit: Audit, caller: Located, is_called: bool) -> bool:
    trees = audit.trees
    now = facts_of(trees.find(trees.head, *caller.address))
    used = {bare_name(fact.name) for fact in now if fact.kind is Kind.CALL} if is_called else words_of(now)
    return not all(audit.index.has(trees.old, each) for each in used - caller.unit.words)


def _only_imports(user: Located, name: str) -> bool:
    naming = [fact for fact in user.unit.facts if name in fact.key]
    return bool(naming) and all(fact.kind is Kind.IMPORT for fact in naming)


def _holds_carry(audit: Audit, declared: Located) -> bool:
    """It does more than upstream's form of it."""
    trees = audit.trees
    theirs = trees.find(trees.upstream, *declared.address)
    if not theirs and trees.find(trees.old, *declared.address):
        return False  # Upstream has removed it with its callers, and it only lies about.
    if not theirs:
        return declared.unit.is_function  # A value of the fork's own does nothing by itself.
    return any(not theirs.unit.shapes[f.shape] for f in telling(declared.unit.facts) if not f.noise)


def _user(audit: Audit, tree: Snapshot, declared: Located, paths: Iterable[str]) -> Located | None:
    """Methods go by name alone, so an interface counts as a use. A mock or a wrapper of the same name does not."""
    name, trees = bare_name(declared.unit.name), audit.trees
    for each in trees.units(tree, (path for path in paths if name.encode() in trees.read(tree, path))):
        is_naming = name in each.unit.source and bare_name(each.unit.name) != name
        if is_naming and name in NAME.findall(each.language.code_of(each.unit.source)):
            return each
    return None
