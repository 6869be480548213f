"""Names that one side's Python or TypeScript binds, and that the head reads without binding them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.misfits.model import Misfit, Mismatch, placer
from carrycheck.engine.word_index import is_script
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import LOCAL
from carrycheck.model.findings import Lines

_FREE = re.compile(rf"(?<![\w.{LOCAL}])\w+")
_READ = re.compile(r"(?<![\w$])(?<![\w$)\]?]\.)\w++(?!=(?!=))")  # No member, and no keyword argument.
_BARE = re.compile(r"(?<![\w.])(?!(?:import|from|as|type)\b)\w++(?![.(])")

Binder = tuple[Snapshot, Located]


def misfits(trees: Trees, paths: Iterable[str], units: Iterable[Comparison]) -> Iterator[Misfit]:
    """In these files. Only the compared `units` tell of locals, and of code that came from another file."""
    by_file = defaultdict(list)
    for unit in units:
        by_file[unit.track.latest.path].append(unit)
    for path in (each for each in paths if is_script(each) and each not in trees.conflicts):
        if binders := _unbound(trees, path, by_file[path]):
            uses, place = defaultdict(list), placer(trees, path)
            for at, line in enumerate(language_of(path).code_of(trees.text(trees.head, path)).split("\n"), 1):
                for name in binders.keys() & _READ.findall(line):
                    uses[name].append(place(at))
            yield from (_misfit(trees, x, *binders[x], uses[x] or [place(1)]) for x in binders)


def _misfit(trees: Trees, name: str, tree: Snapshot, binder: Located, uses: list[tuple[Located, int]]) -> Misfit:
    free, path = [(user, at) for user, at in uses if name not in user.unit.locals], uses[0][0].path
    kind = Mismatch.LOCAL if binder.unit.is_function and binder.unit.name != name else Mismatch.UNBOUND
    imports = tuple(x.line for x in binder.unit.facts if x.slot == f"import {name}" and binder.address == (path, ""))
    lacking = (Lines("base" if tree is trees.base else "upstream", path, imports),) if imports else ()
    return Misfit(kind, name, binder, tuple(free or uses), tree, lines=lacking)


def _unbound(trees: Trees, path: str, units: list[Comparison]) -> dict[str, Binder]:
    """With where a side bound each. Few files have a suspect, and only those are parsed."""
    if trees.head.oid(path) in (None, trees.base.oid(path), trees.upstream.oid(path)):
        return {}
    homes = {path, *(each.path for unit in units for each in unit.track.versions[1:3] if each)}
    sides = [(tree, home) for tree in (trees.base, trees.upstream) for home in sorted(homes) if home in tree]
    binders = dict(chain(_locals(trees, units), *(_unshared(trees, *side, path) for side in sides)))
    names, read = binders.keys() & trees.words(trees.head, path), language_of(path).unbound
    try:
        names = names and names & trees.head.parsed(path, read)
        names = names and names.difference(*(tree.parsed(home, read) for tree, home in sides))
    except Unreadable as error:
        trees.skip(path, f"{error.reason}, so its names were not followed")
        return {}
    return {name: binders[name] for name in sorted(names)}


def _locals(trees: Trees, units: list[Comparison]) -> Iterator[tuple[str, Binder]]:
    """Those of the sides that are none in a fact which only the head has."""
    free = {name for unit in units for fact in unit.differing[Side.FRESH] for name in _FREE.findall(fact.key)}
    for unit in units if free else ():
        for tree, each in ((trees.base, unit.track.base), (trees.upstream, unit.track.upstream)):
            if each and each.unit.is_function and not free.isdisjoint(each.unit.words):
                yield from ((name, (tree, each)) for name in each.unit.locals & free)


def _unshared(trees: Trees, tree: Snapshot, path: str, heads: str) -> Iterator[tuple[str, Binder]]:
    """What a side's file may bind at its top level, and the head's file does not in the same way."""
    for each in trees.units(tree, [path]):
        if not (now := trees.find(trees.head, heads, each.unit.name)):
            yield each.unit.name, (tree, each)
        elif not each.unit.name:
            lines = set(each.language.code_of(each.unit.source).split("\n")).difference(now.unit.source.split("\n"))
            yield from ((name, (tree, each)) for line in lines for name in _BARE.findall(line))
