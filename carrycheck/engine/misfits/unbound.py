"""Names that one side's Python or TypeScript binds, and that the head reads without binding them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.misfits.model import Misfit, Mismatch, place
from carrycheck.engine.word_index import is_script
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import LOCAL, NAME
from carrycheck.model.findings import Lines

_FREE = re.compile(rf"(?<![\w.{LOCAL}])\w+")
_BARE = re.compile(r"(?<![\w.])(?!(?:import|from|as|type)\b)\w++(?![.(])")

Binder = tuple[Snapshot, Located]


def misfits(trees: Trees, paths: Iterable[str], units: Iterable[Comparison]) -> Iterator[Misfit]:
    """In these files. Only the compared `units` tell of locals, and of code that came from another file."""
    by_file = defaultdict(list)
    for unit in units:
        by_file[unit.track.latest.path].append(unit)
    scripts = (each for each in paths if is_script(each) and each not in trees.conflicts)
    for path, name, (tree, binder) in chain.from_iterable(_unbound(trees, x, by_file[x]) for x in scripts):
        lines = binder.language.code_of(trees.text(trees.head, path)).split("\n")
        reads = re.compile(rf"(?<![\w$])(?<![\w$)\]?]\.){re.escape(name)}\b(?!=(?!=))").search
        uses = [place(trees, path, at) for at, line in enumerate(lines, 1) if reads(line)] or [place(trees, path, 1)]
        free = [(user, at) for user, at in uses if name not in user.unit.locals]
        is_local = binder.unit.is_function and binder.unit.name != name
        kind = Mismatch.LOCAL if is_local else Mismatch.UNBOUND
        imports = tuple(
            x.line for x in binder.unit.facts if x.slot == f"import {name}" and binder.address == (path, "")
        )
        lacking = (Lines("base" if tree is trees.base else "upstream", path, imports),) if imports else ()
        yield Misfit(kind, name, binder, tuple(free or uses), tree, lines=lacking)


def _unbound(trees: Trees, path: str, units: list[Comparison]) -> Iterator[tuple[str, str, Binder]]:
    """With where a side bound each. Few files have a suspect, and only those are parsed."""
    if trees.head.oid(path) in (None, trees.base.oid(path), trees.upstream.oid(path)):
        return
    homes = {path, *(each.path for unit in units for each in unit.track.versions[1:3] if each)}
    sides = [(tree, home) for tree in (trees.base, trees.upstream) for home in sorted(homes) if home in tree]
    binders = dict(chain(_locals(trees, units), *(_unshared(trees, *side, path) for side in sides)))
    if suspects := binders.keys() & NAME.findall(trees.text(trees.head, path)):
        with suppress(Unreadable):  # A contested file that does not parse is listed as not checked.
            names = suspects & trees.head.parsed(path, read := language_of(path).unbound)
            names = names and names.difference(*(tree.parsed(home, read) for tree, home in sides))
            yield from ((path, name, binders[name]) for name in sorted(names))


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
