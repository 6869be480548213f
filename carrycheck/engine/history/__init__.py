"""Which commit added a fact, and which one lost it."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Side
from carrycheck.engine.history import authors, pull_requests
from carrycheck.engine.history.authors import Authors, probes
from carrycheck.engine.history.blame import UNCOMMITTED, Blame, Cause, Origin
from carrycheck.git.history import Changes, own_changes
from carrycheck.git.repository import Commit
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.matching.tracks import Track
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, Kind, telling

__all__ = ["UNCOMMITTED", "Authors", "Cause", "History", "Origin", "probes"]

_MOST_COPIED = 5000
_MOST_CLUES = 20


class History:
    def __init__(self, sync: Sync, trees: Trees, tracks: Iterable[Track], files: Iterable[str] = ()) -> None:
        paths = {*files, *(each.path for track in tracks for each in track.versions if each)}
        self._trees = trees
        self.target = sync.base or trees.base
        self.authors = Authors(sync.repo, trees.base.commit, [trees.old.commit, trees.upstream.commit], paths)
        self.upstream_authors = Authors(sync.repo, trees.upstream.commit, [trees.old.commit], paths)
        self.blame = Blame(trees, sync.tips, paths, self.authors, self.upstream_authors)
        self._picks: dict[Commit, Commit | None] = {}

    def ahead(self) -> list[Callable[[], object]]:
        """What to ask git ahead of need. None reads a blob, so each can run in a thread while facts are compared."""
        return [
            self.authors.read_ahead,
            self.upstream_authors.read_ahead,
            self.blame.read_history,
            lambda: self._last_merged,
        ]

    def causes(self, changes: Iterable[Change]) -> dict[Change, dict[Cause, list[Fact]]]:
        """Groups each change's facts by the commit that made the head differ in them. A file is walked once."""
        asked: defaultdict[tuple[tuple[str, ...], bool], list[tuple[Change, list[str]]]] = defaultdict(list)
        for change in changes:
            paths = tuple(dict.fromkeys(each.path for each in change.unit.track.versions if each))
            source = self._trees.lines(change.tree(self._trees), change.source.path)
            asked[paths, change.side.is_lacking].append((change, source))
        found = {}
        for (paths, are_missing), group in asked.items():
            clues = {change: _clues(change, source) for change, source in group}
            known = self.blame.causes(paths, {line for each in clues.values() for line in each.values()}, are_missing)
            for change, lines in clues.items():
                causes = {number: known[line] for number, line in lines.items() if known[line].commit}
                usual = next((cause for cause, _ in Counter(causes.values()).most_common(1)), Cause(Origin.SYNC))
                if not causes and (change.is_whole or not lines):
                    usual = self.blame.of_files(paths)
                grouped = found[change] = defaultdict[Cause, list[Fact]](list)
                numbers = list(causes)
                for fact in change.facts:
                    at = bisect_right(numbers, fact.line)
                    cause = causes[numbers[at - 1]] if at else usual
                    grouped[usual if cause.origin is usual.origin else cause].append(fact)
        return dict(found)

    def author(self, change: Change) -> Commit | None:
        """The commit of its side that added missing facts, or that had removed returned ones."""
        track, trees = change.unit.track, self._trees
        lines = probes(change.facts, trees.lines(change.tree(trees), change.source.path))
        authors, own = (self.authors, track.base) if change.side.is_forks else (self.upstream_authors, track.upstream)
        path = ((None if change.found else change.host) or own or track.old or change.source).path
        return authors.of(path, lines, removed=not change.side.is_lacking)

    def changed_by(self, commit: Commit) -> Changes:
        return next((changes for _, changes in own_changes(self._trees.repo, [commit])), {})

    def was_removed_on_target(self, change: Change) -> bool:
        """Since the head left the target branch."""
        trees, source = self._trees, change.source
        if change.side is not Side.MISSING or self.target.oid(source.path) == trees.base.oid(source.path):
            return False
        now = trees.find(self.target, *source.address)
        return not (now and any(fact.key in now.unit.counts for fact in telling(change.facts) or change.facts))

    def was_only_behind(self, path: str) -> bool:
        """The base took upstream's work piecemeal, and still has this file as of the last merge."""
        return self._last_merged is not None and self._last_merged.oid(path) == self._trees.base.oid(path)

    @cached_property
    def _last_merged(self) -> Snapshot | None:
        repo, old = self._trees.repo, self._trees.old.commit
        merged = repo.merge_base(old, self._trees.base.commit)
        return repo.snapshot(merged) if merged and merged != old else None

    def picked_from(self, commit: Commit) -> Commit | None:
        if commit not in self._picks:
            self._picks[commit] = authors.picked_from(self._trees.repo, commit, self._originals)
        return self._picks[commit]

    def pull_request(self, commit: Commit) -> int | None:
        return None if self.picked_from(commit) else self._pull_requests.get(commit.sha)

    @cached_property
    def _pull_requests(self) -> dict[str, int]:
        return pull_requests.numbers(self.authors.commits, self._trees.base.commit)

    @cached_property
    def _originals(self) -> list[Commit]:
        """What a commit of the fork may be a copy of. A fork that copies upstream's history has old ones too."""
        repo, old = self._trees.repo, self._trees.old.commit
        is_merged = repo.is_ancestor(old, self._trees.base.commit)
        return self.upstream_authors.commits + ([] if is_merged else repo.commits(f"--max-count={_MOST_COPIED}", old))


def _clues(change: Change, source: list[str]) -> dict[int, str]:
    """The lines by which to find a change in history. The others go with the nearest one above them."""
    facts = [fact for fact in telling(change.facts) or change.facts if fact.kind is not Kind.CONTENT]
    numbers = sorted({fact.line for fact in facts if fact.line <= len(source)})
    counts = Counter(source[number - 1] for number in numbers)
    numbers = [number for number in numbers if counts[source[number - 1]] == 1] or numbers
    return {number: source[number - 1] for number in numbers[:: 1 + len(numbers) // _MOST_CLUES]}
