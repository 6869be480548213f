"""Patches that the fork made by hand to vendored files."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.engine.trees import Trees
from carrycheck.git import history
from carrycheck.git.snapshot import REGULAR, Entry
from carrycheck.languages.facts import language_of, vendor_manifest

# A fix that was picked into a dependency is small. A commit with more files is a tool's, whatever it left alone.
_MOST_PATCHED_FILES = 60


def patches(trees: Trees, root: str) -> Iterator[tuple[str, Entry]]:
    """Files that a commit edited by hand and no tool has replaced since, each as it was before that."""
    repo, (source, manifest) = trees.repo, vendor_manifest(root)
    commits = repo.commits("--no-merges", "--topo-order", trees.base.commit, f"^{trees.old.commit}", paths=[root])
    # A walk for the manifest alone would not do: at each merge, git may follow another parent for it.
    by_tool = {commit for commit, _ in history.own_changes(repo, commits, [manifest])}
    # The vendored copy of a local package only mirrors a folder of this repository.
    copies = tuple(f"{root}{each}/" for each in language_of(source).local_packages(trees.read(trees.base, source)))
    pristine: dict[str, str] = {}
    for _, changed in history.own_changes(repo, [each for each in commits if each not in by_tool], [root]):
        for path, (before, after) in changed.items() if len(changed) <= _MOST_PATCHED_FILES else ():
            is_patch = after and after == pristine.get(path, trees.base.oid(path))
            if before and is_patch and not path.startswith(copies):
                pristine[path] = before
    return ((path, Entry(REGULAR, oid)) for path, oid in pristine.items())
