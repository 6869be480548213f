"""Functions whose parameters or results differ between a side of the sync and the head."""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import basename, dirname, splitext

from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Unit, bare_name
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, Fact, Kind

# More functions of one name than this are methods of unrelated types.
_MOST_NAMESAKES = 4


def has_changed(callee: str, caller: Located, side: Snapshot, trees: Trees) -> bool:
    """In the number of either, which no call can ignore."""
    return any(_counts(before) != _counts(after) for before, after in _versions(callee, caller, side, trees))


def forced(facts: Sequence[Fact], caller: Located, side: Snapshot, trees: Trees) -> list[Fact]:
    """Those that are, or stand in, an argument of a function that has changed and that the head still calls."""
    called = {bare_name(fact.name) for fact in caller.unit.facts if fact.kind is Kind.CALL}
    arguments = (each for each in facts if each.kind is Kind.ARGUMENT and bare_name(each.name) in called)
    spans = [each.span for each in arguments if has_changed(each.name, caller, side, trees)]
    return [fact for fact in facts if any(span.holds(fact.span) for span in spans)]


def is_reordered(callee: str, caller: Located, side: Snapshot, trees: Trees) -> bool:
    """The same parameters in another order. The fork's order undone there too is a loss at every call."""
    for versions in _versions(callee, caller, side, trees):
        forms = (*versions, trees.find(trees.upstream, *versions[1].address))
        before, after, upstream = ([f.key for f in facts_of(each) if f.name == SIGNATURE] for each in forms)
        if before != after != upstream and sorted(before) == sorted(after):
            return True
    return False


def _versions(callee: str, caller: Located, side: Snapshot, trees: Trees) -> list[tuple[Located, Located]]:
    """Each function that it may be, on that side and in the head."""
    qualifier, name = callee.rpartition(".")[::2]
    like = caller._replace(unit=Unit("", 0, "", list, is_function=True))
    paths = [trees.declaring(name, like, *pair, is_wide=True) for pair in ((trees.head, side), (side, trees.head))]
    home = qualifier or basename(dirname(caller.path))
    paths = [[path for path in each if home in splitext(path)[0].split("/")[-2:]] or each for each in paths]
    if not all(0 < len(each) <= _MOST_NAMESAKES for each in paths):
        return []
    before, after = (
        {each.unit.name: each for each in trees.units(tree, files, name.lower()) if bare_name(each.unit.name) == name}
        for tree, files in zip((side, trees.head), paths, strict=True)
    )
    return [(before[key], after[key]) for key in before if key in after]


def _counts(function: Located) -> tuple[int, int]:
    results = (fact for fact in function.unit.facts if fact.name == SIGNATURE and fact.key.startswith("result"))
    return function.language.required_parameters(function.unit), sum(1 for _ in results)
