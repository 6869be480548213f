"""From a path in a job's imagined file system to a path of the repository."""

from __future__ import annotations

import fnmatch
import posixpath
from collections.abc import Sequence
from functools import cache, cached_property

from carrycheck.conventions.paths import ancestors, is_under, joined
from carrycheck.conventions.roles import is_foreign
from carrycheck.git import moves
from carrycheck.git.edits import DeletedFiles
from carrycheck.git.ignoring import is_modest
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.ci.jobs import ROOT, SOME_FOLDER, UNKNOWN, Mounts, fixed_part


def imagined(path: str) -> str:
    return joined(ROOT, path)


def holds(tree: Snapshot, path: str) -> bool:
    return path in tree.entries or path in tree.folders


class Paths:
    """One tree, and the other trees that show which words have ever been paths of this repository."""

    def __init__(self, tree: Snapshot, others: Sequence[Snapshot]) -> None:
        self.tree = tree
        self.others = others
        self._moves = cache(moves.Moves)

    def exists(self, path: str) -> bool:
        """What lies behind a symlink or in a submodule is taken to exist."""
        entries = self.tree.entries
        return holds(self.tree, path) or any(not entries[up].is_file for up in ancestors(path) if up in entries)

    def matching(self, pattern: str) -> list[str]:
        """The files and folders that a shell's pattern names."""
        if fixed_part(pattern) == pattern:
            return [pattern] if holds(self.tree, pattern) else []
        found = fnmatch.filter([*self.tree.entries, *self.tree.folders], pattern) if is_modest(pattern) else []
        return sorted(path for path in found if path.count("/") == pattern.count("/"))

    def former_holder(self, path: str) -> Snapshot | None:
        return next((tree for tree in self.others if holds(tree, path)), None)

    def successor(self, path: str) -> str | None:
        """Where a path that the tree lacks has gone."""
        before = self.former_holder(path)
        if before is None or isinstance(before, DeletedFiles):
            return moves.namesake(path, self.tree)
        return self._moves(before, self.tree).successor(path)

    def is_known(self, path: str) -> bool:
        return self.exists(path) or self.former_holder(path) is not None

    def go_mod_of(self, folder: str) -> str | None:
        candidates = (joined(up, "go.mod") for up in (folder, *ancestors(folder)))
        return next((path for path in candidates if path in self.tree), None)

    def resolve(self, path: str, mounts: Mounts, file: str) -> str | None:
        """The repository's path, whether or not it exists. `file` is where the path is named."""
        if UNKNOWN in path:
            return None
        if SOME_FOLDER in path:
            tail = path.rpartition(SOME_FOLDER)[2].lstrip("/")
            return self._best([joined(folder, tail) for folder in ancestors(file)])
        candidates = []
        above = [pair for pair in mounts if is_under(path, pair[0].rstrip("/"))]
        for mount, source in sorted(above, key=lambda pair: -len(pair[0])):
            if source is None:
                break
            candidates.append(joined(source, path[len(mount) :].lstrip("/")))
        return candidates[0] if len(candidates) == 1 else self._best(candidates)

    def _best(self, candidates: list[str]) -> str | None:
        present = (path for path in candidates if self.exists(path))
        former = (path for path in candidates if self.former_holder(path))
        return next(present, next(former, None))


class PathsFromOutside(Paths):
    """For a companion, which clones the repository to a place that is seldom spelled out: paths match by their end."""

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        index: dict[str, set[str]] = {}
        for path in {path for tree in (self.tree, *self.others) for path in (*tree.entries, *tree.folders)}:
            if not is_foreign(path):
                index.setdefault(posixpath.basename(path), set()).add(path)
        return index

    def resolve(self, path: str, mounts: Mounts, file: str) -> str | None:
        marker = max(map(path.rfind, (UNKNOWN, SOME_FOLDER, ROOT[1:])))
        parts = path[marker + 1 :].split("/")[1:]
        named = self._by_name.get(parts[-1], set()) if parts else set()
        tail = "/".join(parts)
        if ending := [candidate for candidate in named if f"/{candidate}".endswith(f"/{tail}")]:
            return self._best(sorted(ending, key=lambda candidate: (len(candidate), candidate)))
        # The first folders may be those of the clone. One name alone would match anything.
        inner = ("/".join(parts[start:]) for start in range(1, len(parts) - 1))
        return next((candidate for candidate in inner if candidate in named), None)
