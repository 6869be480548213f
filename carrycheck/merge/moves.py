"""Declarations that one side moved to another file while the other side changed them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.languages.structure import Node, Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.merge import files
from carrycheck.merge.conflicts import Conflict, Piece
from carrycheck.merge.renames import new_locals


class Move(NamedTuple):
    """`changed` is in the tree of the side that left it in its file."""

    old: Located
    changed: Located
    moved: Located
    by_upstream: bool


def moved_tracks(trees: Trees, paths: Iterable[str]) -> list[Track]:
    """Of the units of these files that one side changed and the other no longer has there."""
    tracker = Tracker(trees)
    rows = [
        row
        for row in tracker.rows(paths)
        if row[0] and bool(row[1]) != bool(row[2]) and _differ(row[0], row[1] or row[2])
    ]
    return tracker.followed(rows, lambda *_: None)


def _differ(old: Located, new: Located | None) -> bool:
    return bool(new) and old.unit.name not in old.language.anonymous and old.unit.source != (new or old).unit.source


def moves(tracks: Iterable[Track]) -> Iterator[Move]:
    for old, ours, theirs, _ in (track.versions for track in tracks):
        if old and ours and theirs and ours.address != theirs.address:
            by_upstream = ours.address == old.address
            yield Move(old, *((ours, theirs) if by_upstream else (theirs, ours)), by_upstream)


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
    old, changed = (structure.adapted(structure.renamed(each, names), *sites) for each in texts)
    return old, changed


def spliced(pieces: list[Piece], text: bytes, new: list[Piece]) -> list[Piece] | None:
    """With `new` in place of a text that stands once, and outside any conflict."""
    if sum((each if isinstance(each, bytes) else each.ours + each.theirs).count(text) for each in pieces) != 1:
        return None
    for at, piece in enumerate(pieces):
        if not isinstance(piece, Conflict) and text in piece:
            before, _, after = piece.partition(text)
            return [*pieces[:at], before, *new, after, *pieces[at + 1 :]]
    return None
