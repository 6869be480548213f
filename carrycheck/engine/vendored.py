"""Patches that the fork made by hand to vendored files."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from posixpath import dirname
from typing import NamedTuple

from carrycheck.conventions.commit_marks import is_bump
from carrycheck.conventions.roles import is_lock_file, vendored_root
from carrycheck.errors import Unreadable
from carrycheck.git import history
from carrycheck.git.repository import Commit, Repository
from carrycheck.git.snapshot import REGULAR, Entry, Snapshot
from carrycheck.languages.registry import language_of, vendor_manifest
from carrycheck.matching.trees import Trees

# A fix that was picked into a dependency is small. A commit with more files is a tool's, whatever it left alone.
_MOST_PATCHED_FILES = 60
# With no upstream commit to stop at, this many of the commits to a vendored folder are searched.
_MOST_COMMITS = 300


class Patched(NamedTuple):
    path: str
    pristine: Entry | None  # None if the fork added the file.
    commit: Commit  # The first that edited it.


def patches(trees: Trees, root: str) -> Iterator[tuple[str, Entry | None]]:
    """Each patched file as it was before that."""
    return ((each.path, each.pristine) for each in _patched(trees.repo, trees.base, root, trees.old))


def _patched(repo: Repository, base: Snapshot, root: str, since: Snapshot | None) -> Iterator[Patched]:
    """Files that a commit edited by hand and no tool has replaced since."""
    source, manifest = vendor_manifest(root)
    limit = f"^{since.commit}" if since else f"--max-count={_MOST_COMMITS}"
    commits = repo.commits("--no-merges", "--topo-order", base.commit, limit, paths=[root])
    # A walk for the manifest alone would not do: at each merge, git may follow another parent for it.
    signs = [manifest] if manifest in base else [path for path in base.entries if _tells_of_a_bump(path, root)]
    by_tool = {commit for commit, _ in history.own_changes(repo, commits, signs)}
    by_hand = [each for each in commits if each not in by_tool and (manifest in base or not is_bump(each.subject))]
    copies = tuple(f"{root}{each}/" for each in _local_packages(base, source))
    found: dict[str, Patched] = {}
    for commit, changed in history.own_changes(repo, by_hand, [root]):
        for path, (before, after) in changed.items() if len(changed) <= _MOST_PATCHED_FILES else ():
            later = found[path].pristine if path in found else base.entries.get(path)
            is_patch = after and later and after == later.oid and not path.startswith(copies)
            if is_patch and (before or _is_own_source(path, base, changed)):
                found[path] = Patched(path, Entry(REGULAR, before) if before else None, commit)
    return iter(found.values())


def _is_own_source(path: str, base: Snapshot, changed: Collection[str]) -> bool:
    """A new file of code in a package that was there. A whole new package is one that somebody forgot to commit."""
    siblings = (each for each in base.entries if dirname(each) == dirname(path) and each not in changed)
    return language_of(path).is_code and any(language_of(each) is language_of(path) for each in siblings)


def _tells_of_a_bump(path: str, root: str) -> bool:
    """Where no tool keeps a list of what it vendored: a lock file beside the folder, or a list of versions in it."""
    folder, _, name = path.rpartition("/")
    if path.startswith(root):
        return name in ("vendor.txt", "vendor.json", "installed.json", ".cargo-checksum.json", ".package-lock.json")
    return is_lock_file(path) and folder == root[:-1].rpartition("/")[0]


def _local_packages(base: Snapshot, source: str) -> list[str]:
    """The vendored copy of one only mirrors a folder of this repository."""
    try:
        return language_of(source).local_packages(base.read(source))
    except Unreadable:
        return []


def without_a_sync(repo: Repository, base: Snapshot, head: Snapshot) -> Trees | None:
    """Four trees that differ only in the vendored folders whose patched files the head has changed."""
    changed = {path: root for path in head.differs_from(base) if path in base and (root := vendored_root(path))}
    found = [each for root in sorted(set(changed.values())) for each in _patched(repo, base, root, None)]
    if not (found := [each for each in found if each.path in changed]):
        return None
    roots, pristine = tuple(changed[each.path] for each in found), {each.path: each.pristine for each in found}
    oldest = min((each.commit for each in found), key=lambda commit: commit.time).parents[0]
    before = Snapshot(repo.objects, oldest, lambda: {p: e for p, e in {**base.entries, **pristine}.items() if e})
    entries = {path: entry for path, entry in base.entries.items() if not path.startswith(roots)}
    entries |= {path: entry for path, entry in head.entries.items() if path.startswith(roots)}
    now = Snapshot(repo.objects, head.commit, lambda: entries, uncommitted=head.uncommitted)
    trees = Trees(repo, before, base, before, now)
    trees.unpatched |= pristine
    return trees
