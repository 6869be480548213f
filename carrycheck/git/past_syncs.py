"""What a fork's history tells of upstream, where no remote does: what its syncs merged in, or were rebased onto."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from carrycheck.git import history, unfetched
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Commit, Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.unfetched import CARRY_SUBJECT

# An address or `owner:branch` names another repository, as GitHub's button for syncing a fork does.
_SYNC_SUBJECT = re.compile(r"(?i)upstream|\bsync|rebase|merge (?:tag|https?:|branch '[\w-]+:)|\bv?\d+\.\d+")
_PULL_REQUEST = re.compile(r"Merge pull request #\d+ from [^/\s]+/(\S+)")
_TRUNKS = ("main", "master")
# Each candidate costs one comparison of two trees.
MOST_CANDIDATES = 20
# Among the commits that a rebase replayed stand a few new ones, but not this many in a row.
LONGEST_GAP = 10


def latest(repo: Repository, refs: Refs, tips: Sequence[str], forks: Sequence[Snapshot]) -> Iterator[str]:
    """What was merged in as upstream, or what the carries were replayed onto."""
    base = forks[1].commit if len(forks) > 1 else None
    new = repo.commits("--topo-order", "--max-count=20000", *tips, *([f"^{base}"] if base else []))
    versions = {ref.sha for ref in refs.all if ref.is_version}
    merged = [parent for each in new for parent in each.parents[1:] if parent in versions]
    line = history.first_parents(new, tips[0])
    merged += islice(_merged_as_syncs(repo, new, line, base), MOST_CANDIDATES)
    # By `git subtree`, which upstream may use too.
    squashed = [each.sha for each in new if each.subject.startswith("Squashed '")]
    merged = [each for each in merged if each not in squashed] or squashed
    beneath = list[str]()
    if not base or not any(repo.is_ancestor(base, tip) for tip in tips):  # A rebase.
        replayed = {each.subject for each in repo.commits("--no-merges", base, f"^{tips[0]}")} if base else set()
        beneath = [*beneath_carries(line, replayed), *(each.sha for each in line[1:] if each.sha in versions)][:3]
    candidates = list(dict.fromkeys([*tips[1:], *beneath, *merged]))[:MOST_CANDIDATES]
    candidates = [each for each in candidates if not base or not repo.is_ancestor(base, each)]
    # A branch of the fork has the fork's own files. Upstream is what lacks the most of those that the oldest lacks.
    lacking = lacking_files(repo, candidates, forks)
    common = set.intersection(*filter(None, lacking.values())) if any(lacking.values()) else set()
    best = max(map(len, lacking.values()), default=0)
    for each in candidates:
        if not common or 2 * len(lacking[each]) >= best or (base is None and each in versions and lacking[each]):
            yield each


def _merged_as_syncs(repo: Repository, commits: list[Commit], line: list[Commit], base: str | None) -> Iterator[str]:
    """A pull request's subject holds only a branch name, in which "upstream" or a version proves little.

    So its history must agree: a branch of the fork leaves the target's own line, and upstream has been merged before.
    """
    own_line = cache(lambda: set(repo.git("rev-list", "--first-parent", base, "--").split()) if base else set())
    new, on_line = {each.sha for each in commits}, {each.sha for each in line}
    is_announced = any(_SYNC_SUBJECT.search(each.subject) for each in commits[:1])

    def is_apart(commit: str) -> bool:
        return commit in new and repo.merge_base(commit, base or commit) not in own_line()

    def outside(merge: Commit) -> tuple[str, ...]:
        first, second, *_ = merge.parents
        if base and _PULL_REQUEST.match(merge.subject):
            return (second,) * (merge.sha in on_line and _sounds_like_sync(merge) and is_apart(second))
        if second in own_line():  # The target was merged into upstream's branch.
            return (first,) * ((_sounds_like_sync(merge) or is_announced) and is_apart(first))
        is_direct = is_announced and first in own_line() and is_apart(second)
        return merge.parents[1:] * (is_direct or _sounds_like_sync(merge))

    theirs = set[str]()  # Upstream's own merges are no syncs.
    for commit in commits:
        if commit.sha in theirs:
            theirs.update(commit.parents)
        elif commit.parents[1:]:
            for parent in outside(commit):
                yield from _brought(repo, commits, commit, parent)
                theirs.update([parent] * (not own_line().isdisjoint(commit.parents) and is_apart(parent)))


def _brought(repo: Repository, commits: list[Commit], merge: Commit, parent: str) -> list[str]:
    """The parent, and what lies beneath the carries, which may have been replayed onto it before the merge."""
    replayed = {each.subject for each in repo.commits("--no-merges", merge.sha, f"^{parent}")}
    return [parent, *beneath_carries(history.first_parents(commits, parent), replayed)]


def _sounds_like_sync(merge: Commit) -> bool:
    request = _PULL_REQUEST.match(merge.subject)
    return bool(_SYNC_SUBJECT.search(merge.subject) or (request and request[1] in _TRUNKS))


def earlier(repo: Repository, seeds: Sequence[str], forks: Sequence[Snapshot]) -> list[str]:
    """What earlier syncs brought of a release branch, which the new upstream is not built on.

    It grew from upstream's commits alone, has none of the fork's files, and is not the work of whoever merged it.
    """
    base = forks[-1].commit
    own = repo.commits("--topo-order", "--reverse", base, "--stdin", stdin=[f"^{each}" for each in seeds])
    pure, found = unfetched.pure(own, base), list[str]()
    joins = [each for each in own if each.sha not in pure and each.parents[1:] and pure.keys() & each.parents]
    for merge in joins[-MOST_CANDIDATES:]:
        parents = (each for each in merge.parents[: None if _sounds_like_sync(merge) else 1] if each in pure)
        for tip in (pure.get(each) for parent in parents for each in _brought(repo, own, merge, parent)):
            while tip and (CARRY_SUBJECT.match(tip.subject) or tip.author == merge.author):
                tip = pure.get(tip.parents[0])
            found += [tip.sha] if tip else []
    return without_own_files(repo, seeds[0], found, forks)


def without_own_files(repo: Repository, upstream: str, commits: list[str], forks: Sequence[Snapshot]) -> list[str]:
    """A branch that has half of the fork's own files is the fork's, wherever it started."""
    commits = commits[-MOST_CANDIDATES:]
    lacking = lacking_files(repo, [upstream, *commits], forks) if commits else {}
    return [x for x in commits if not (own := lacking[upstream]) or 2 * len(lacking[x] & own) > len(own)]


def beneath_carries(line: list[Commit], replayed: set[str]) -> list[str]:
    last = None
    for position, commit in enumerate(line):
        if commit.subject in replayed or CARRY_SUBJECT.match(commit.subject):
            last = position
        elif position - (last or 0) > LONGEST_GAP:
            break
    return [] if last is None else list(line[last].parents[:1])


def lacking_files(repo: Repository, commits: Sequence[str], forks: Sequence[Snapshot]) -> dict[str, set[str]]:
    """For each commit, the files that the base and the head both have and it has not, vendored ones aside."""
    edges = [(forks[-1].commit, commit) for commit in commits]
    answers = history.unvendored_changes(repo, edges, forks[-1], only_added=True)
    return {
        commit: {path for path in changed if all(path in fork for fork in forks)}
        for commit, changed in zip(commits, answers, strict=True)
    }
