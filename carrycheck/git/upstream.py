"""What upstream has done since a fork's last sync, and the syncs that the fork's history shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from carrycheck.conventions import versions
from carrycheck.git import history
from carrycheck.git.refs import OWN_UPSTREAM, Ref, Refs
from carrycheck.git.repository import Commit, Repository


class PastSync(NamedTuple):
    merge: Commit  # Its first parent is the base.
    upstream: str


def branches(refs: Refs, url: str | None) -> list[Ref]:
    """Upstream's, with the main one first. What `--fetch` got is fresher than what a remote has."""
    remotes = refs.remotes_at(url) or ["upstream"]
    prefixes = (f"{OWN_UPSTREAM}heads/", *(f"refs/remotes/{name}/" for name in remotes))
    usual = ((refs.target_of(f"refs/remotes/{remotes[0]}/HEAD") or "").rpartition("/")[2], "main", "master")
    found = [ref for prefix in prefixes for ref in refs.all if ref.full_name.startswith(prefix)]
    return sorted(found, key=lambda ref: [*usual, last := ref.full_name.rpartition("/")[2]].index(last))


def releases(repo: Repository, refs: Refs, tips: Sequence[str]) -> list[Ref]:
    """The final releases that these commits reach or that `--fetch` got, oldest first. Other series are left out."""
    reached = _tags_in(repo, tips)
    tags = (r for r in refs.all if r.is_tag and (r.full_name in reached or r.full_name.startswith(OWN_UPSTREAM)))
    final = [ref for ref in tags if (named := versions.release_named(ref.name)) and named[1]]
    series = Counter(map(_series, final)).most_common(1)
    by_name = {ref.name: ref for ref in final if _series(ref) == series[0][0]}
    return sorted(by_name.values(), key=lambda ref: versions.key(ref.name.removeprefix(_series(ref))))


def later(repo: Repository, known: Sequence[Ref], built_on: str) -> list[Ref]:
    """Of `releases`, those that follow this commit in number and in time."""
    had = _tags_in(repo, [built_on]) if known else set()
    start = max((at + 1 for at, ref in enumerate(known) if ref.full_name in had), default=0)
    commits = repo.commits("--no-walk", built_on, *(ref.sha for ref in known[start:])) if known[start:] else []
    times = {commit.sha: commit.time for commit in commits}
    return [ref for ref in known[start:] if times[ref.sha] >= times[built_on]]


def commits_ahead(repo: Repository, tip: str, built_on: str) -> int:
    return int(repo.git("rev-list", "--count", tip, f"^{built_on}", "--"))


def past_syncs(repo: Repository, head: str, tips: Sequence[str]) -> list[PastSync]:
    """The merges on the branch's own line that brought a newer commit of upstream, oldest first."""
    commits = repo.commits("--topo-order", "--boundary", head, *(f"^{tip}" for tip in dict.fromkeys(tips)))
    newest = {commit.sha: commit for commit in commits if commit.is_boundary}
    own = [commit for commit in commits if not commit.is_boundary]
    for commit in reversed(own):
        if found := [newest[parent] for parent in commit.parents if parent in newest]:
            newest[commit.sha] = max(found, key=lambda each: each.time)
    merges = (each for each in reversed(history.first_parents(own, head)) if each.parents[1:] and each.sha in newest)
    return [
        PastSync(merge, newest[merge.sha].sha)
        for merge in merges
        if newest.get(merge.parents[0], newest[merge.sha]) != newest[merge.sha]
    ]


def _tags_in(repo: Repository, tips: Sequence[str]) -> set[str]:
    merged = [f"--merged={tip}" for tip in dict.fromkeys(tips)]
    patterns = ("refs/tags", f"{OWN_UPSTREAM}tags")
    return set(repo.git("for-each-ref", "--format=%(refname)", *merged, *patterns).split("\n")) if merged else set()


def _series(tag: Ref) -> str:
    return tag.name.rstrip("0123456789.")
