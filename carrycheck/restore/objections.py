"""Why a repaired file may be wrong, in any language."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from posixpath import dirname, splitext

from rapidfuzz.distance import Indel
from rapidfuzz.process import extractOne

from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.languages.structure import Objection, Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.merge import files
from carrycheck.model.facts import WORD
from carrycheck.restore.edits import Edited, Line
from carrycheck.restore.overrides import replaced

_ANOTHER_FORM = 0.7  # The share of their characters that two forms of one line have in common.
_SHORTEST_LINE = 30  # Shorter ones, such as the check of an error, are alike everywhere.


def objections(result: Edited, trees: Trees, lines: Collection[Line]) -> Iterator[Objection]:
    """`lines` are those that the findings name."""
    for path, donors in result.donors.items():
        repaired, head = Site(result.tree, path), Site(trees.head, path)
        entries = [each.entries[path] for each in (result.tree, trees.head) if path in each]
        if not all(each.is_file for each in entries) or (len(entries) == 2 and entries[0].oid == entries[1].oid):
            continue
        try:
            if fault := repaired.data and files.fault(path, repaired.data, [each.data for each in (head, *donors)]):
                yield Objection(fault)
                continue
            if path in result.tree:
                yield from _dropped_work(repaired, trees, donors, lines)
                yield from _left_behind(result, path, trees) if trees.language(path).is_code else ()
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

    def words(data: bytes) -> set[str]:
        return set(WORD.findall(decode(b" ".join(structure_of(repaired.path).tokens(data)))))

    gone = words(trees.read(trees.head, repaired.path)) - words(repaired.data)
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


def _left_behind(result: Edited, path: str, trees: Trees) -> Iterator[Objection]:
    """A line that the donor has only moved must not come to its new place and stay at its old one."""

    def counted(*texts: bytes) -> Counter[bytes]:
        return Counter(line.strip() for text in texts for line in text.split(b"\n"))

    sites, head = {*result.donors[path]}, counted(trees.read(trees.head, path))
    old, given = counted(*(trees.read(trees.old, e.path) for e in sites)), counted(*(e.data for e in sites))
    others = (trees.read(trees.upstream if e.files is trees.base else trees.base, e.path) for e in sites)
    due = (given - old) + (counted(*others) - head)
    surplus = {
        line for line in counted(result.tree.read(path)) - head - due if len(line) >= _SHORTEST_LINE and old[line]
    }
    for was in trees.units(trees.head, [path]) if surplus else ():
        if now := trees.find(result.tree, *was.address):
            before, after = (counted(each.unit.source.encode("utf-8", "replace")) for each in (was, now))
            for line in sorted(surplus & before.keys() & (after - before).keys()):
                if structure_of(path).tokens(line):
                    yield Objection(f"`{decode(line)[:120]}` would stand at its old place too")


def _importers(gone: Site, trees: Trees, donors: list[Site]) -> Iterator[Objection]:
    """Of a file that the repair deletes. The donor does without it, so only what differs from the donor counts."""
    if not structure_of(gone.path).is_imported:
        return
    stem = re.sub("/(?:index|__init__)$", "", splitext(gone.path)[0])
    *_, folder, name = map(re.escape, ("", *stem.split("/")))
    far, near = rf"\b{folder}(?:[/.]| import .*\b){name}(?![\w-])", rf"""(?:["'<]|\./|from \.){name}(?![\w-])"""
    for path in trees.changed(trees.head, trees.base if donors[0].files is trees.base else trees.upstream):
        form = f"{far}|{near}" if dirname(path) == dirname(stem) else far
        if structure_of(path).is_imported and re.search(form.encode(), Site(gone.files, path).data):
            yield Objection(f"{path} still names {gone.path}")
