"""What git would have made of a change's lines."""

from __future__ import annotations

from functools import cache

from carrycheck.engine.changes import Change
from carrycheck.git.merging import contested_lines
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import telling


class Remerge:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._contested = cache(self._merge)

    def is_clean(self, change: Change) -> bool:
        """git merges its lines without a conflict, and so keeps the change."""
        trees, path = self._trees, change.source.path
        if (contested := self._contested(path)) is None or change.unit.track.latest.path != path:
            return False
        lines = trees.lines(change.tree(trees), path)
        return not any(lines[fact.line - 1].strip() in contested for fact in telling(change.facts) or change.facts)

    def _merge(self, path: str) -> frozenset[str] | None:
        trees = self._trees
        old, ours, theirs = (tree.oid(path) for tree in trees.all[:3])
        if old in (ours, theirs):
            return frozenset()
        texts = [trees.read(tree, path) for tree in trees.all[:3]]
        return contested_lines(trees.repo, *texts) if all(texts[1:]) else None
