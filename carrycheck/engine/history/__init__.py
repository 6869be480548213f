"""Which commit added a fact, and which one lost it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from carrycheck.engine.history import authors, pull_requests
from carrycheck.engine.history.authors import Authors, probes
from carrycheck.engine.history.blame import UNCOMMITTED, Blame, Cause, Origin
from carrycheck.engine.ledger import Ledger, Side
from carrycheck.git.repository import Commit
from carrycheck.git.sync import Sync
from carrycheck.matching.tracks import Track
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact

__all__ = ["UNCOMMITTED", "Authors", "Cause", "History", "Origin", "probes"]

_MOST_COPIED = 5000


class History:
    def __init__(self, sync: Sync, trees: Trees, tracks: Iterable[Track], files: Iterable[str] = ()) -> None:
        paths = {*files, *(each.path for track in tracks for each in track.versions if each)}
        self._trees = trees
        self.target = sync.base or trees.base
        self.blame = Blame(trees, sync.tips, paths)
        self.authors = Authors(sync.repo, trees.base.commit, [trees.old.commit, trees.upstream.commit], paths)
        self.upstream_authors = Authors(sync.repo, trees.upstream.commit, [trees.old.commit], paths)
        self._picks: dict[Commit, Commit | None] = {}
        self._causes: defaultdict[tuple[Track, bool], dict[str, Cause]] = defaultdict(dict)
        self._found: dict[tuple[object, ...], Commit | None] = {}

    def read_ahead(self) -> None:
        """Asks git ahead of need. It reads no blob, so it can run in a thread while facts are compared."""
        self.blame.read_history()
        for each in (self.authors, self.upstream_authors):
            each.touching("")

    def causes(self, ledger: Ledger, side: Side, facts: Sequence[Fact] | None = None) -> dict[Cause, list[Fact]]:
        """Groups facts, by default the open ones, by the commit since which the head has them as often as it does."""
        facts = ledger.open(side) if facts is None else facts
        known = self._causes[ledger.track, side.is_lacking]
        if unknown := {fact.key for fact in facts} - known.keys():
            known |= self.blame.causes(ledger.track, unknown, side.is_lacking)
        grouped: defaultdict[Cause, list[Fact]] = defaultdict(list)
        for fact in facts:
            grouped[known[fact.key]].append(fact)
        return grouped

    def author(self, ledger: Ledger, side: Side, facts: Sequence[Fact]) -> Commit | None:
        """The fork's commit that added missing facts, or that had removed returned ones."""
        track, trees, source = ledger.track, self._trees, ledger.home(side) or ledger.track.latest
        lines = probes(facts, trees.lines(trees.base if side is Side.MISSING else trees.head, source.path))
        path = (track.base or track.old or source).path
        if (key := (path, side, *lines)) not in self._found:
            self._found[key] = self.authors.of(path, lines, removed=side is Side.RETURNED)
        return self._found[key]

    def picked_from(self, commit: Commit) -> Commit | None:
        if commit not in self._picks:
            self._picks[commit] = authors.picked_from(self._trees.repo, commit, self._originals)
        return self._picks[commit]

    def pull_request(self, commit: Commit) -> int | None:
        return None if self.picked_from(commit) else self._pull_requests.get(commit.sha)

    @cached_property
    def _pull_requests(self) -> dict[str, int]:
        old, base, upstream, _ = (tree.commit for tree in self._trees.all)
        return pull_requests.numbers(self._trees.repo.commits(base, f"^{old}", f"^{upstream}"), base)

    @cached_property
    def _originals(self) -> list[Commit]:
        """What a commit of the fork may be a copy of. A fork that copies upstream's history has old ones too."""
        repo, old = self._trees.repo, self._trees.old.commit
        is_merged = repo.is_ancestor(old, self._trees.base.commit)
        return self.blame.upstream_commits + ([] if is_merged else repo.commits(f"--max-count={_MOST_COPIED}", old))
