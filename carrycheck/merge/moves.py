"""Declarations that one side moved to another file while the other side changed them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.languages.structure import Node, Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.merge import files
from carrycheck.merge.conflicts import Conflict, Piece, conflicts_in, joined
from carrycheck.merge.nodes import Merger
from carrycheck.merge.renames import new_locals, surviving


class Move(NamedTuple):
    """`changed` is in the tree of the side that left it in its file."""

    old: Located
    changed: Located
    moved: Located
    by_upstream: bool


class Arrival(NamedTuple):
    """`merged` is to stand in place of `text`, or else `whole`, where that is in doubt."""

    text: bytes
    merged: list[Piece]
    whole: Conflict
    donor: Site


class MergedMove(NamedTuple):
    old: bytes
    changed: bytes
    arrival: Arrival


def moves(trees: Trees, paths: Iterable[str]) -> Iterator[Move]:
    """Of the units of these files that one side changed and the other no longer has there."""
    tracker, rows = Tracker(trees), []
    for row in tracker.rows(path for path in paths if _may_live_on(trees, path)):
        old, kept = row[0], row[1] or row[2]
        if old and kept and not (row[1] and row[2]) and old.unit.name not in old.language.anonymous:
            tokens = structure_of(old.path).tokens
            rows += [row] * (len({tokens(each.unit.source.encode("utf-8", "replace")) for each in (old, kept)}) > 1)
    for old, ours, theirs, _ in (track.versions for track in tracker.followed(rows, lambda *_: None)):
        if old and ours and theirs and ours.address != theirs.address:
            by_upstream = ours.address == old.address
            yield Move(old, *((ours, theirs) if by_upstream else (theirs, ours)), by_upstream)


def _may_live_on(trees: Trees, path: str) -> bool:
    """A file that a side has deleted is parsed only if there is a trace of it."""
    sides = (side for side in (trees.base, trees.upstream) if path in trees.old and path not in side)
    return all(surviving(trees, side, path) or trees.moves(trees.old, side).successor(path) for side in sides)


def merged(trees: Trees, move: Move) -> MergedMove | None:
    donor, mover = (trees.base, trees.upstream) if move.by_upstream else (trees.upstream, trees.base)
    units = (move.old, move.changed, move.moved)
    texts = [
        files.plain(trees.read(tree, each.path)) for tree, each in zip((trees.old, donor, mover), units, strict=True)
    ]
    found = map(node_of, (*units, *units[:2]), (*texts, *donated(trees, move, donor, mover)))
    if len(nodes := [each for each in found if each]) < len(texts) + 2:
        return None
    was, changed, moved, *adapted = nodes
    whole = Conflict(changed.text, was.text, moved.text)
    pieces: list[Piece] = [whole, *Merger().merge(adapted[0], adapted[1], moved)]
    if not move.by_upstream:
        pieces = [e._replace(ours=e.theirs, theirs=e.ours) if isinstance(e, Conflict) else e for e in pieces]
    arrival = Arrival(moved.text, pieces[1:], conflicts_in(pieces)[0], Site(donor, move.changed.path))
    return MergedMove(was.text, changed.text, arrival)


def node_of(located: Located, data: bytes) -> Node | None:
    """The unit in a plain version of its file: the outermost node that begins on its line, or has its name there."""
    at = sum(len(line) + 1 for line in data.split(b"\n")[: located.unit.line]) - 1
    node, name = files.parsed(located.path, [data])[0], bare_name(located.unit.name).encode("utf-8", "replace")
    while child := next((each for each in node.children if each.start < at <= data.find(b"\n", each.end)), None):
        if child.key and child.key.rstrip(b"\"',").endswith(name.strip(b'"')) and child.kind != "word":
            return child
        node = child
    return None


def donated(trees: Trees, move: Move, donor: Snapshot, target: Snapshot) -> tuple[bytes, bytes]:
    """The files with the old and the changed version, with names as they must read at the new place."""
    structure, sites = structure_of(move.moved.path), (Site(donor, move.changed.path), Site(target, move.moved.path))
    names = (
        new_locals(structure, move.old.unit, move.changed.unit, move.moved.unit) if move.old.unit.is_function else {}
    )
    texts = (files.plain(trees.read(tree, each.path)) for tree, each in ((trees.old, move.old), (donor, move.changed)))
    old, changed = (structure.adapted(structure.renamed(each, names), *sites, trees.old, {}) for each in texts)
    return old, changed


def spliced(pieces: list[Piece], text: bytes, new: list[Piece]) -> list[Piece] | None:
    """With `new` in place of a text that stands once, and outside any conflict."""
    pieces = joined(pieces)
    if sum((each if isinstance(each, bytes) else each.ours + each.theirs).count(text) for each in pieces) != 1:
        return None
    for at, piece in enumerate(pieces):
        if not isinstance(piece, Conflict) and text in piece:
            before, _, after = piece.partition(text)
            return [*pieces[:at], before, *new, after, *pieces[at + 1 :]]
    return None
