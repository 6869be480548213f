"""Why a repaired file may be wrong, in any language."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, lru_cache, partial
from itertools import product
from posixpath import dirname

from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import extractOne

from carrycheck.conventions.paths import module_of
from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.structure import Objection, Site, Structure
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.merge import files, flow
from carrycheck.model.facts import WORD, Kind, readable
from carrycheck.restore.edits import Edited, Line
from carrycheck.restore.overrides import replaced

_ANOTHER_FORM = 0.7  # The share of their characters that two forms of one line have in common.
_SHORTEST_LINE = 30  # Shorter ones, such as the check of an error, are alike everywhere.

_fault = lru_cache(maxsize=256)(files.fault)  # All repairs are tried together again whenever one is left out.


def objections(result: Edited, trees: Trees, lines: Collection[Line]) -> Iterator[Objection]:
    """`lines` are those that the findings name."""
    for path, donors in result.donors.items():
        repaired, head = Site(result.tree, path), Site(trees.head, path)
        entries = [each.entries[path] for each in (result.tree, trees.head) if path in each]
        if not all(each.is_file for each in entries) or (len(entries) == 2 and entries[0].oid == entries[1].oid):
            continue
        try:
            if fault := repaired.data and _fault(path, repaired.data, tuple(each.data for each in (head, *donors))):
                yield Objection(fault)
                continue
            if path in result.tree:
                yield from _dropped_work(repaired, trees, donors, lines)
                if trees.language(path).is_code:
                    yield from _doubled(result, path, trees)
                    paths = [*dict.fromkeys((path, *(each.path for each in donors)))]
                    yield from map(Objection, flow.slips(trees, result.tree, paths, trees.head))
                yield from _under_two_keys(result, path, trees) if trees.language(path).is_data else ()
            else:
                yield from _importers(repaired, trees, donors)
            yield from structure_of(path).objections(repaired, head, donors)
        except (Unreadable, RecursionError) as error:
            yield Objection(f"the result cannot be checked ({error})")


def doubts(result: Edited, trees: Trees) -> Iterator[Objection]:
    """No audit vouches for a part of a change. So it may only add, and nothing that the head has in another form."""
    for path, donors in result.donors.items():
        tokens, before, after = structure_of(path).tokens, trees.read(trees.head, path), trees.read(result.tree, path)
        if Counter(tokens(before)) - Counter(tokens(after)):
            yield Objection("it would replace some of the head's code, and leave the rest of that change undone")
        given = {line.strip() for each in donors for line in decode(each.data).split("\n")}
        for was in trees.units(trees.head, [path]):
            now = trees.find(result.tree, *was.address)
            then = {line.strip() for line in was.unit.source.split("\n")}
            for line in sorted({line.strip() for line in now.unit.source.split("\n")} - then) if now else ():
                rival = extractOne(
                    line, sorted(then - given), scorer=Indel.normalized_similarity, score_cutoff=_ANOTHER_FORM
                )
                if rival and len(line) >= _SHORTEST_LINE:
                    yield Objection(f"the head may have it in another form, as `{rival[0][:120]}`")


def _dropped_work(repaired: Site, trees: Trees, donors: list[Site], lines: Collection[Line]) -> Iterator[Objection]:
    """A word that the head has from neither the old upstream nor a donor is somebody's new work."""
    head, words = trees.read(trees.head, repaired.path), partial(_words, structure_of(repaired.path))
    gone = frozenset() if {*head.split(b"\n")} <= {*repaired.data.split(b"\n")} else words(head) - words(repaired.data)
    for data in (each for site in donors for each in (site.data, trees.read(trees.old, site.path))) if gone else ():
        gone -= words(data)
    named = {e.number for e in lines if e.is_surplus and e.path == repaired.path}
    before = trees.lines(trees.head, repaired.path)
    meant = [line for number, line in enumerate(before, 1) if number in named]
    if not trees.language(repaired.path).is_code:
        meant += replaced(before, decode(repaired.data).split("\n"))
    gone -= words("\n".join(meant).encode("utf-8", "replace"))
    if gone and donors:
        yield Objection(f"it would drop `{min(gone)}`, which is new in the head")


@lru_cache(maxsize=16)  # Each try asks of the same sides.
def _words(structure: Structure, data: bytes) -> frozenset[str]:
    return frozenset(WORD.findall(decode(b" ".join(structure.tokens(data)))))


def _doubled(result: Edited, path: str, trees: Trees) -> Iterator[Objection]:
    """What a side has only moved, edited or wrapped must not come back beside the form that the head has."""
    paths = sorted({path, *(each.path for each in result.donors[path])})

    @cache
    def surplus(unit: str | None) -> Counter[tuple[Kind, str]]:
        old, base, upstream = (_steps(trees, tree, paths, unit) for tree in trees.all[:3])
        return _steps(trees, result.tree, [path], unit) - ((base + upstream - old) | base | upstream)

    for now in trees.units(result.tree, [path]):
        if (was := trees.find(trees.head, *now.address)) and was.unit.source != now.unit.source:
            before, after = (_steps(trees, tree, [path], now.unit.name) for tree in (trees.head, result.tree))
            for kind, name in (step for step in after - before if before[step]):
                if surplus(now.unit.name)[kind, name] and surplus(None)[kind, name]:
                    yield Objection(f"the {kind} `{readable(name)[:120]}` would stand twice in {now.unit.name or path}")


def _under_two_keys(result: Edited, path: str, trees: Trees) -> Iterator[Objection]:
    """A setting that the donor has given another name or parent must not come back beside its old self."""

    def settings(tree: Snapshot, path: str) -> Counter[tuple[str, ...]]:
        facts = (fact for each in trees.units(tree, [path]) for fact in each.unit.facts)
        return Counter(fact.shape.partition(" = ") for fact in facts if fact.kind is Kind.VALUE)

    def keys(found: Counter[tuple[str, ...]]) -> Counter[str]:
        return Counter(key for key, _, _ in found.elements())

    repaired = settings(result.tree, path)
    for donor in result.donors[path]:
        old, given = settings(trees.old, donor.path), settings(_tree_of(donor, trees), donor.path)
        left = keys(old) - keys(given)
        stale = left.keys() & (keys(repaired) - keys(given)).keys()
        new_keys = keys(given) - keys(old)
        back = (x for x in repaired - settings(trees.head, path) if x[0] in new_keys) if stale else ()
        for (new, _, value), (was, _, had) in product(back, (each for each in old - given if each[0] in stale)):
            if value == had and _is_one_setting(was, new):
                yield Objection(f"{was} would stay beside {new}, which took its place")


def _is_one_setting(one: str, other: str) -> bool:
    """One step of the path is another, or is new."""
    steps = [each.split(".") for each in (one, other)]
    return Levenshtein.distance(*steps) == 1


def _steps(trees: Trees, tree: Snapshot, paths: list[str], unit: str | None) -> Counter[tuple[Kind, str]]:
    """The calls, assignments and conditions of one unit or of all, without their arguments and values."""
    return Counter(
        (fact.kind, fact.name if fact.kind is Kind.BRANCH else fact.name.rpartition(".")[2])
        for each in trees.units(tree, paths)
        if unit in (None, each.unit.name)
        for fact in each.unit.facts
        if fact.kind in (Kind.CALL, Kind.ASSIGNMENT, Kind.BRANCH) and not (fact.weak or fact.noise)
    )


def _tree_of(donor: Site, trees: Trees) -> Snapshot:
    return trees.base if donor.files is trees.base else trees.upstream


def _importers(gone: Site, trees: Trees, donors: list[Site]) -> Iterator[Objection]:
    """Of a file that the repair deletes. The donor does without it, so only what differs from the donor counts."""
    if not structure_of(gone.path).is_imported:
        return
    stem = module_of(gone.path)
    *_, folder, name = map(re.escape, ("", *stem.split("/")))
    far, near = rf"\b{folder}(?:[/.]| import .*\b){name}(?![\w-])", rf"""(?:["'<]|\./|from \.){name}(?![\w-])"""
    for path in trees.changed(trees.head, _tree_of(donors[0], trees)):
        form = f"{far}|{near}" if dirname(path) == dirname(stem) else far
        if structure_of(path).is_imported and re.search(form.encode(), Site(gone.files, path).data):
            yield Objection(f"{path} still names {gone.path}")
