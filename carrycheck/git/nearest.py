"""The upstream commit that a tree of the fork is built on.

History alone can lie: a merge may have been reverted, and a squash leaves no trace. So content has the last word.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from carrycheck.conventions.roles import vendored_root
from carrycheck.git import history
from carrycheck.git.lineage import Lineage
from carrycheck.git.process import GitError
from carrycheck.git.repository import Commit, Repository
from carrycheck.git.snapshot import Snapshot

# How far back a revert is looked past, in upstream commits that the fork merged.
_MOST_MERGED = 25
# How many of upstream's commits are tried as the source of a squash.
_MOST_UNMERGED = 4000
_MOST_TIES = 8
_MOST_COMPARED = 400  # Files, which go on a command line.
_CLOCK_SKEW = 24 * 3600
# One untagged commit past the merged one is a backport. It takes this share of the distance to show a squash.
_SQUASH_GAIN = 0.25
# A squash leaves next to none of the files that upstream changed as they were. Picked commits leave the rest.
_SKIPPED_SHARE, _FEWEST_SKIPPED = 0.1, 3
_MOST_BACKPORTS = 5


@dataclass(frozen=True)
class Match:
    sha: str
    why: str
    is_faint: bool = False  # Nearer in content than what history says, but only by a little.
    merged: Match | None = None  # What history says, where that is something else.


class Nearest:
    def __init__(self, repo: Repository, lineage: Lineage, tagged: Collection[str]) -> None:
        self._repo = repo
        self.lineage = lineage
        self._tagged = tagged

    def pair(self, base: Snapshot, head: Snapshot, tips: Sequence[str]) -> tuple[Match | None, Match | None]:
        """The old upstream and the new one."""
        old, new = self._search(base, [base.commit]), self._search(head, tips, base.commit)
        if old and new and old.sha == new.sha:
            return _settled(old), _settled(old)
        # The whole of a small sync may be one picked commit. But beside a new merge, a pick is only a carry.
        if new and new.merged and not self._repo.is_ancestor(new.merged.sha, base.commit):
            new = _settled(new)
        return _settled(old), new

    def to(self, tree: Snapshot, tips: Sequence[str]) -> Match | None:
        return _settled(self._search(tree, tips))

    def release_under(self, old: Match, upstream: str) -> Match:
        """Backports that the fork took from a release branch are carries: the new upstream may lack them."""
        backports = self._repo.commits("--first-parent", f"--max-count={_MOST_BACKPORTS + 1}", old.sha, f"^{upstream}")
        for count, commit in enumerate(backports):
            if commit.sha in self._tagged:
                note = f"the release under {old.sha[:9]}, which is {old.why}; later backports count as carries"
                return Match(commit.sha, note) if count else old
        return old

    def _search(self, tree: Snapshot, tips: Sequence[str], base: str | None = None) -> Match | None:
        walk = self._repo.commits("--boundary", *tips, "--stdin", stdin=[f"^{tip}" for tip in self.lineage.tips])
        candidates, newest = self._merged(walk, tips, base)
        distances = self._distances(tree, [each.sha for each in candidates])
        merged = min(candidates, key=lambda each: distances[each.sha], default=None)
        later = self._unmerged(tips, merged, max((each.time for each in walk), default=0), tree.uncommitted)
        distances |= self._distances_along(tree, later, distances)
        ranked = [each.sha for each in (*filter(None, [merged]), *reversed(later))]
        if not ranked:
            return None

        def why(sha: str, how: str) -> str:
            count = distances[sha]
            return f"{how} ({count} file{' differs' if count == 1 else 's differ'}), {self.lineage.source}"

        least = min(distances[sha] for sha in ranked)
        best = self._least_lines(tree, [sha for sha in ranked if distances[sha] == least])
        by_content = why(best, "nearest in content, though not in its history")
        if not merged:
            return Match(best, by_content)
        how = (
            "the newest one in its history"
            if merged.sha in newest
            else "nearest in content, since a later merge was reverted"
        )
        by_history = Match(merged.sha, why(merged.sha, how))
        if best == merged.sha:
            return by_history
        gains_little = least > (1 - _SQUASH_GAIN) * distances[merged.sha]
        is_faint = best not in self._tagged and (gains_little or self._was_picked_from(tree, merged.sha, best))
        return Match(best, by_content, is_faint, by_history)

    def _was_picked_from(self, tree: Snapshot, merged: str, later: str) -> bool:
        """The tree has some of upstream's work between the two, but not all, as it would after a squash."""
        [changed] = history.unvendored_changes(self._repo, [(later, merged)], tree)
        taken = sum(tree.oid(path) == after for path, (_, after) in changed.items())
        skipped = sum(bool(before) and tree.oid(path) == before for path, (before, _) in changed.items())
        return skipped >= max(_FEWEST_SKIPPED, _SKIPPED_SHARE * (taken + skipped))

    def _merged(self, walk: list[Commit], tips: Sequence[str], base: str | None) -> tuple[list[Commit], list[str]]:
        """The upstream commits in the history that are worth comparing, and the newest of them."""
        repo = self._repo
        own = [commit for commit in walk if not commit.is_boundary]
        merged = sorted((commit for commit in walk if commit.is_boundary), key=lambda commit: -commit.time)
        if pure := set(tips) - {each.sha for each in own}:
            merged[:0] = repo.commits("--no-walk", *sorted(pure))
        if not merged:
            return [], []
        newest = repo.git("merge-base", "--independent", *(each.sha for each in merged[:200])).split()
        # A merge that the base lacks counts in any case: if its content is missing, that is a loss.
        fresh = repo.not_in(base, newest) if base else []
        if not fresh and any(each.subject.startswith("Revert") for each in own):
            return merged[:_MOST_MERGED], newest
        return [each for each in merged if each.sha in (fresh or newest)], newest

    def _unmerged(self, tips: Sequence[str], merged: Commit | None, now: int, is_uncommitted: bool) -> list[Commit]:
        """Upstream's commits between the last one that was merged and the tree's own date."""
        window = [f"--max-age={merged.time - _CLOCK_SKEW}"] if merged and merged.time > _CLOCK_SKEW else []
        window += [] if is_uncommitted or not now else [f"--min-age={now + _CLOCK_SKEW}"]
        span = [*self.lineage.tips, *(f"^{tip}" for tip in tips)]
        commits = self._repo.commits("--topo-order", *window, "--stdin", stdin=span)
        # A release is on a line of first parents. The commits of merged side branches are no states of upstream.
        side = {parent for each in commits for parent in each.parents[1:]} - set(self.lineage.tips)
        line, wanted = [], {each.sha for each in commits} - {parent for each in commits for parent in each.parents}
        for commit in commits:
            if commit.sha in wanted or (commit.sha in self._tagged and commit.sha not in side):
                line.append(commit)
                wanted.update(commit.parents[:1])
        return line[:_MOST_UNMERGED]

    def _distances(self, tree: Snapshot, commits: Sequence[str]) -> dict[str, int]:
        """In how many files the tree differs from each commit, vendored ones aside."""
        committed = self._repo.snapshot(tree.commit)
        dirty = {path for path in tree.differs_from(committed) if not vendored_root(path)}
        answers = history.unvendored_changes(self._repo, [(tree.commit, sha) for sha in commits], tree)
        distances = {}
        for sha, changed in zip(commits, answers, strict=True):
            theirs = {path: changed[path].before if path in changed else committed.oid(path) for path in dirty}
            differing = [*(changed.keys() - dirty), *(path for path, oid in theirs.items() if oid != tree.oid(path))]
            distances[sha] = sum(_counts(tree, path) for path in differing)
        return distances

    def _distances_along(self, tree: Snapshot, commits: list[Commit], known: dict[str, int]) -> dict[str, int]:
        """The same for many commits, each from its parent's distance and its own few changes."""
        reachable = known.keys() | {each.sha for each in commits}
        steps = [each for each in reversed(commits) if each.parents and each.parents[0] in reachable]
        stepped = {each.sha for each in steps}
        distances = known | self._distances(tree, [each.sha for each in commits if each.sha not in stepped])
        edges = history.unvendored_changes(self._repo, [(each.sha, each.parents[0]) for each in steps], tree)
        for commit, changed in zip(steps, edges, strict=True):
            distances[commit.sha] = distances[commit.parents[0]] + _shift(tree, changed)
        return distances

    def _least_lines(self, tree: Snapshot, ties: list[str]) -> str:
        """Commits that changed only files which the fork changed too are equally far by files."""
        if len(ties) == 1:
            return ties[0]

        tagged = [sha for sha in ties if sha in self._tagged]
        tried = list(dict.fromkeys([ties[0], *tagged, *reversed(ties)]))[:_MOST_TIES]
        between = history.unvendored_changes(self._repo, [(sha, tried[0]) for sha in tried[1:]], tree)
        paths = sorted({path for changed in between for path in changed})[:_MOST_COMPARED]

        def lines(sha: str) -> float:
            command = ("diff-tree", "-r", "--numstat", "--no-renames", "--no-textconv")
            with suppress(GitError):  # Blobs may be missing.
                rows = self._repo.git(*command, *self._repo.compared((sha, tree.commit), paths)) if paths else ""
                return sum(int(count) for row in rows.splitlines() for count in row.split("\t")[:2] if count.isdigit())
            return math.inf

        counts = {sha: lines(sha) for sha in tried}
        first, *others = (sha for sha, count in counts.items() if count == min(counts.values()))
        # What still ties may differ in vendored files alone.
        steps = history.changes(self._repo, [(sha, first) for sha in others])
        shifts = {first: 0} | {sha: _shift(tree, changed) for sha, changed in zip(others, steps, strict=True)}
        return min(shifts, key=shifts.__getitem__)


def _shift(tree: Snapshot, changed: history.Changes) -> int:
    """By how many files these changes lead away from the tree."""
    pairs = ((tree.oid(path), change) for path, change in changed.items() if _counts(tree, path))
    return sum((oid == change.before) - (oid == change.after) for oid, change in pairs)


def _counts(tree: Snapshot, path: str) -> bool:
    """A folder that the fork has deleted grows upstream, which would make every older commit seem nearer."""
    return path.rpartition("/")[0] in tree.folders


def _settled(match: Match | None) -> Match | None:
    return match.merged if match and match.is_faint else match
