"""Finds where in the fork its upstream lives, and refuses an upstream that the fork cannot be built on."""

from __future__ import annotations

from collections import Counter

from carrycheck.errors import CarrycheckError
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot

# A fork keeps upstream's files where they are, or at least consists of those that it keeps. Below this share it is
# something else. A README and a licence in common are no share of a tiny tree.
_LEAST_SHARED, _FEWEST_FILES = 0.2, 50
# With this share of upstream's topmost names in its own root, a fork is searched no further.
_PLAINLY_AT_ROOT = 0.9
_MOST_FOLDERS_TRIED = 5


def check(upstream: Snapshot, fork: Snapshot, name: str) -> None:
    """Against the wrong upstream every file would be a carry, and every result noise."""
    if is_stranger(upstream, fork):
        raise CarrycheckError(
            f"{name} shares next to no files with {fork.commit[:9]}, so it cannot be its upstream. "
            "Name the right commits with --upstream and --old-upstream, or its folder with --upstream-prefix."
        )


def is_stranger(upstream: Snapshot, fork: Snapshot) -> bool:
    theirs, ours = upstream.entries, fork.entries
    smaller = min(len(theirs), max(len(ours), _FEWEST_FILES))
    return len(theirs) >= 3 and sum(path in ours for path in theirs) < _LEAST_SHARED * smaller


def locate(repo: Repository, upstream: str, fork: Snapshot, newer: str | None = None) -> None:
    """Mounts upstream's commits where the fork keeps their files, unless that is its root."""
    if repo.mount:
        return
    if repo.prefix is None:
        prefix = _subfolder(repo, upstream, fork)
        # Upstream may itself have moved its files, before or after the commit that the fork is built on.
        others = {newer, repo.merge_base(newer or upstream, fork.commit)} - {upstream} if prefix else set()
        prefix = prefix if all(_subfolder(repo, each, fork) for each in others if each) else ""
    elif (prefix := repo.prefix.removeprefix("./").strip("/")) not in (*fork.folders, "."):
        raise CarrycheckError(f"{fork.commit[:9]} has no folder {prefix}, in which upstream is said to live.")
    if prefix not in ("", "."):
        repo.mount_upstream(f"{prefix}/", upstream)


def _subfolder(repo: Repository, commit: str, fork: Snapshot) -> str:
    topmost = repo.git("ls-tree", "--name-only", "-z", "--full-tree", commit).split("\0")[:-1]
    if sum(name in fork or name in fork.folders for name in topmost) >= _PLAINLY_AT_ROOT * len(topmost):
        return ""
    theirs, names = repo.snapshot(commit).entries, set(topmost)
    votes = Counter(
        path.rpartition("/")[0] for path in (*fork.entries, *fork.folders) if path.rpartition("/")[2] in names
    )

    def shared(folder: str) -> int:
        """A file with upstream's very content counts twice."""
        found = ((fork.entries.get(f"{folder}/{path}".lstrip("/")), entry) for path, entry in theirs.items())
        return sum(1 + (ours == entry) for ours, entry in found if ours)

    best = max(["", *(folder for folder, _ in votes.most_common(_MOST_FOLDERS_TRIED))], key=shared)
    return best if shared(best) >= 2 * _LEAST_SHARED * len(theirs) else ""
