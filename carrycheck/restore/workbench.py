"""The head with some pieces in it, as a snapshot that exists only in memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.git.worktree import object_id
from carrycheck.languages.editing import Site
from carrycheck.matching.trees import Trees
from carrycheck.restore.edits import Edit, Refusal, edited, saved_like, source_of
from carrycheck.restore.pieces import Piece


class Workbench:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._entries: dict[tuple[Piece, ...], Entry | None] = {}

    def with_pieces(self, pieces: Iterable[Piece]) -> Snapshot:
        """Of pieces that cannot both be made, the later gets a refusal and is left out."""
        head, by_path = self._trees.head, defaultdict(list)
        for piece in dict.fromkeys(pieces):
            by_path[piece.path].append(piece)
        entries = dict(head.entries)
        for path, group in by_path.items():
            if (key := tuple(group)) not in self._entries:
                self._entries[key] = self._entry(path, group)
            entries.pop(path, None)
            if entry := self._entries[key]:
                entries[path] = entry
        return Snapshot(self._trees.repo.objects, head.commit, lambda: entries, uncommitted=True)

    def _entry(self, path: str, pieces: list[Piece]) -> Entry | None:
        head = self._trees.head
        entry = next((each.file[0] for each in pieces if each.file), head.entries.get(path))
        if entry is None or any(each.file for each in pieces):
            return entry
        entry = entry._replace(mode=next((each.mode for each in pieces if each.mode), entry.mode))
        original, edits = head.read(path), list[Edit]()
        lines = source_of(original).split("\n")
        for piece in pieces:
            try:
                edited(lines, [*edits, *piece.edits])
                edits += piece.edits
            except Refusal:
                piece.refusal = "it overlaps another repair of the same lines"
        if not edits:
            return entry
        donors, editor = (
            [each.donor for each in pieces if each.edits],
            next(each.editor for each in pieces if each.edits),
        )
        data = saved_like(original, editor.finished(*edited(lines, edits), Site(head, path), donors))
        oid = object_id(data, len(head.commit))
        self._trees.repo.objects.add(oid, lambda: data)
        return entry._replace(oid=oid)
