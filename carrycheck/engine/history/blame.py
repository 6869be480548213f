"""Which commit lost a fact, and whether that was the sync or a choice of the fork's own."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from carrycheck.engine.history.authors import Authors
from carrycheck.errors import ParseError
from carrycheck.git import history
from carrycheck.git.history import Change, Changes
from carrycheck.git.repository import Commit
from carrycheck.matching.trees import Trees

UNCOMMITTED = "uncommitted"
# A squashed sync changes hundreds of files to upstream's version; a commit of the fork's own may happen to match one.
_FEWEST_UPSTREAM_FILES = 3
_UPSTREAM_SHARE = 1 / 3
_BLANKS = b" \t\r"


class Origin(Enum):
    SYNC = auto()  # A merge, a commit that brings upstream's content, or no commit at all.
    REPLAY = auto()  # A commit of the base, as a rebase made it anew.
    SYNC_BRANCH = auto()  # Any other commit on the sync branch.
    TARGET = auto()  # A commit of the fork's own that has nothing to do with the sync.


@dataclass(frozen=True)
class Cause:
    origin: Origin
    commit: Commit | None = None

    @property
    def own_commit(self) -> Commit | None:
        """The commit, if it is one of the fork's own making."""
        return self.commit if self.origin in (Origin.SYNC_BRANCH, Origin.TARGET) else None


class Blame:
    def __init__(
        self, trees: Trees, tips: tuple[str, ...], paths: Collection[str], ours: Authors, theirs: Authors
    ) -> None:
        """`paths` are all the files that will be asked about."""
        self._trees, self._ours, self._theirs = trees, ours, theirs
        self._tips = tips or (trees.head.commit,)
        self._paths = paths

    def causes(self, paths: Sequence[str], lines: Collection[str], are_missing: bool) -> dict[str, Cause]:
        """For each line, the commit since which these files have it as often as the head does."""
        needles = {line: b"\n%s\n" % line.encode(errors="replace").translate(None, _BLANKS) for line in lines}

        def count(blobs: tuple[str | None, ...], wanted: Collection[str]) -> dict[str, int]:
            texts = [self._text(oid) for oid in blobs if oid]
            return {line: sum(text.count(needles[line]) for text in texts) for line in wanted}

        start = tuple(self._trees.head.oid(path) for path in paths)
        final = count(start, lines)
        found: dict[str, Commit] = {}
        blobs_at = {self._commits[0].sha: start} if self._commits else {}
        open_lines = dict.fromkeys(blobs_at, frozenset(lines))
        for commit in self._commits:
            wanted = open_lines.pop(commit.sha, frozenset())
            for parent in commit.parents if wanted else ():
                changed, blobs, differing = self._edges[commit.sha, parent], blobs_at[commit.sha], set()
                earlier = tuple(changed[p].before if p in changed else oid for p, oid in zip(paths, blobs, strict=True))
                if earlier != blobs:
                    then = count(earlier, wanted)
                    differing = {x for x in wanted if (then[x] > final[x] if are_missing else then[x] < final[x])}
                for line in differing:
                    # A merge only passes on what a commit further back did; a choice on the target branch wins.
                    if line not in found or self.origin(found[line]) is not Origin.TARGET:
                        found[line] = commit
                blobs_at[parent] = earlier
                rest = wanted - differing if differing else wanted
                open_lines[parent] = open_lines[parent] | rest if parent in open_lines else rest
        return {line: Cause(self.origin(found.get(line)), found.get(line)) for line in lines}

    def of_files(self, paths: Sequence[str]) -> Cause:
        """For content without lines: the newest commit that made a version of these files which no parent has."""
        for commit in self._commits:
            changed = [not self._edges[commit.sha, parent].keys().isdisjoint(paths) for parent in commit.parents]
            if changed and all(changed):
                return Cause(self.origin(commit), commit)
        touching = (
            each
            for each in self._commits
            for p in each.parents
            if not self._edges[each.sha, p].keys().isdisjoint(paths)
        )
        return Cause(Origin.SYNC, next(touching, None))

    def _text(self, oid: str) -> bytes:
        """Without layout, and with each line between line breaks of its own."""
        try:
            data = self._trees.repo.objects.read(oid)
        except ParseError:
            return b""
        return b"\n%s\n" % data.translate(None, _BLANKS).replace(b"\n", b"\n\n")

    def read_history(self) -> None:
        _ = self._edges, self._on_sync_branch, self._replayed_subjects

    @cached_property
    def written_by_sync(self) -> set[str]:
        """The files of which a commit of the sync made a version that none of its parents has."""
        syncing = (each for each in self._commits if each.parents and self.origin(each) is Origin.SYNC)
        versions = ([set(self._edges[each.sha, parent]) for parent in each.parents] for each in syncing)
        return {path for changed in versions for path in set.intersection(*changed)}

    def origin(self, commit: Commit | None) -> Origin:
        if commit is None or commit.sha == UNCOMMITTED or len(commit.parents) > 1 or commit.sha in self._syncing:
            return Origin.SYNC
        if commit.sha not in self._on_sync_branch:
            return Origin.TARGET
        if commit.subject in self._replayed_subjects:
            return Origin.REPLAY
        return Origin.SYNC_BRANCH

    def replayed(self, carry: Commit) -> Commit | None:
        """The commit that a rebase made of a carry's commit."""
        return next((each for each in self._new if each.subject == carry.subject and each.sha != carry.sha), None)

    @cached_property
    def is_rebase(self) -> bool:
        return not any(self._trees.repo.is_ancestor(self._trees.base.commit, tip) for tip in self._tips)

    @cached_property
    def _replayed_subjects(self) -> set[str]:
        span = ("--no-merges", self._trees.base.commit, f"^{self._trees.old.commit}")
        return {commit.subject for commit in self._trees.repo.commits(*span)} if self.is_rebase else set()

    @cached_property
    def _forks(self) -> list[Commit]:
        """What the head has beyond upstream, children before parents."""
        trees = self._trees
        return trees.repo.commits("--topo-order", *self._tips, f"^{trees.old.commit}", f"^{trees.upstream.commit}")

    @cached_property
    def _new(self) -> list[Commit]:
        """Those that the base lacks."""
        known = {commit.sha for commit in self._ours.commits}
        return [commit for commit in self._forks if commit.sha not in known]

    @cached_property
    def _commits(self) -> list[Commit]:
        """Where a loss can have happened. That includes a sync branch which the base once merged and reverted."""
        trees, commits = self._trees, list(self._forks)
        trunk = {commit.sha for commit in history.first_parents(commits, trees.base.commit)}
        # What the base has had since before the old upstream existed is no part of this sync.
        [old], new = trees.repo.commits("--no-walk", trees.old.commit), set(self._new)
        trunk |= {commit.sha for commit in commits if commit.time < old.time and commit not in new}
        if trees.head.uncommitted:
            commits.insert(0, Commit(UNCOMMITTED, self._tips, 0, "", "changes"))
        reached = {commits[0].sha} if commits else set()
        for commit in commits:
            if commit.sha in reached and commit.sha not in trunk:
                reached.update(commit.parents)
        return [commit for commit in commits if commit.sha in reached and commit.sha not in trunk]

    @cached_property
    def _edges(self) -> dict[tuple[str, str], Changes]:
        trees = self._trees
        pairs = [(each.sha, parent) for each in self._commits if each.sha != UNCOMMITTED for parent in each.parents]
        edges = dict(zip(pairs, history.changes(trees.repo, pairs, self._paths), strict=True))
        for tip in self._tips if trees.head.uncommitted else ():
            below = trees.repo.snapshot(tip)
            edges[UNCOMMITTED, tip] = {path: Change(below.oid(path), trees.head.oid(path)) for path in self._paths}
        return edges

    @cached_property
    def _syncing(self) -> set[str]:
        """Commits that bring upstream's content in: by merge, squash or cherry-pick."""
        old, base, upstream, _ = self._trees.all
        theirs = {commit.sha for commit in self._theirs.commits}
        subjects = {commit.subject for commit in self._theirs.commits}
        found = {each.sha for each in self._new if theirs.intersection(each.parents[1:]) or each.subject in subjects}
        for commit, changed in history.own_changes(self._trees.repo, self._new):
            brought = sum(
                after == upstream.oid(path) != old.oid(path) and base.oid(path) in (old.oid(path), before)
                for path, (before, after) in changed.items()
            )
            if brought >= min(_FEWEST_UPSTREAM_FILES, _UPSTREAM_SHARE * len(changed)):
                found.add(commit.sha)
        return found

    @cached_property
    def _on_sync_branch(self) -> set[str]:
        """All but the commits that reached the head from the target branch."""
        new = {commit.sha for commit in self._new}
        found, earlier = set(self._syncing), {commit.sha for commit in self._commits} - new
        if not (found or self.is_rebase):
            return earlier | new
        for commit in reversed(self._new):
            if found.intersection(commit.parents) or (self.is_rebase and not new.intersection(commit.parents)):
                found.add(commit.sha)
        for head in self._new[:1]:
            if head.sha not in self._syncing and head.parents[1:] and head.parents[0] not in found:
                return earlier | new - self._reached(head.parents[0])  # The sync has landed on the target.
        # A carry is often taken out first, to make the merge easy.
        before = set(self._syncing)
        for commit in self._new:
            before.update(commit.parents[:1] if commit.sha in before else ())
        return earlier | found | (before & new)

    def _reached(self, tip: str) -> set[str]:
        found = {tip}
        for commit in self._new:
            found.update(commit.parents if commit.sha in found else ())
        return found
