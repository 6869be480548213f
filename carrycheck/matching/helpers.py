"""Functions that only one of two trees has, as when code was cut out of its caller or inlined there."""

from __future__ import annotations

from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Kind


def helpers(trees: Trees, caller: Located, tree: Snapshot, other: Snapshot) -> list[Located]:
    """Those of its folder that it calls, itself or through another of them, and that the `other` tree lacks.

    A name that its file has there too is most likely an old method of another type.
    """

    def named(name: str, one: Snapshot, origin: Snapshot) -> list[Located]:
        found = trees.units(one, trees.declaring(name, caller, origin, one, is_wide=False), name.lower())
        return [each for each in found if each.unit.is_function and bare_name(each.unit.name) == name]

    found, seen = [caller], {bare_name(caller.unit.name), *trees.words(other, caller.path)}
    for function in found if caller.unit.is_function else ():
        for name in (bare_name(fact.name) for fact in function.unit.facts if fact.kind is Kind.CALL):
            if name not in seen and len(own := named(name, tree, other)) == 1 and not named(name, other, tree):
                found += own
            seen.add(name)
    return found[1:]
