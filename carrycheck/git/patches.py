"""The hunks between two commits."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from carrycheck.git.process import GitError
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot

_BLOBS = re.compile(r"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_PATHS_AT_ONCE = 400  # Keeps the command line short enough for every system.


@dataclass(frozen=True)
class Hunk:
    """Lines are `tidied`, and blank ones left out. `line` is where it begins in the newer file."""

    line: int
    removed: tuple[str, ...]
    added: tuple[str, ...]


def tidied(line: str) -> str:
    """Without its layout, which a formatter changes for the sake of other lines."""
    return " ".join(line.split())


def hunks(repo: Repository, old: Snapshot, new: Snapshot, paths: Iterable[str]) -> dict[str, list[Hunk]]:
    """By path. A binary file has no entry, nor has one whose content this clone lacks."""
    return {path: _parse(body) for path, body in bodies(repo, old, new, paths).items()}


def bodies(repo: Repository, old: Snapshot, new: Snapshot, paths: Iterable[str], *flags: str) -> dict[str, str]:
    """The same as text, with no lines of context."""
    wanted = sorted(paths)
    by_blobs: dict[tuple[str | None, ...], str] = {}
    for start in range(0, len(wanted), _PATHS_AT_ONCE):
        # Files are told apart by their blobs, since a patch quotes unusual names.
        for patch in _patches(repo, old, new, wanted[start : start + _PATHS_AT_ONCE], flags):
            header, found, body = patch.partition("\n@@ ")
            if found and "\0" not in body and (blobs := _BLOBS.search(header)):
                by_blobs[tuple(oid if oid.strip("0") else None for oid in blobs.groups())] = f"@@ {body}\n"
    return {path: by_blobs[key] for path in wanted if (key := (old.oid(path), new.oid(path))) in by_blobs}


def _patches(repo: Repository, old: Snapshot, new: Snapshot, paths: list[str], flags: tuple[str, ...]) -> list[str]:
    # Without the last two, attributes could make any file binary, and a setting could shift a hunk.
    options = (
        "-r",
        "-p",
        "-U0",
        "--full-index",
        "--no-renames",
        "--no-ext-diff",
        "--no-textconv",
        "--text",
        "--indent-heuristic",
    )
    try:
        compared = repo.compared((old.commit, new.commit), paths)
        output = repo.git("diff-tree", *options, *flags, *compared) if compared else ""
    except GitError:  # One missing blob stops git, so halve until it stands alone.
        halves = (paths[: len(paths) // 2], paths[len(paths) // 2 :]) if len(paths) > 1 else ()
        return [patch for half in halves for patch in _patches(repo, old, new, half, flags)]
    return output.removesuffix("\n").split("\ndiff --git ")


def _parse(body: str) -> list[Hunk]:
    from unidiff.patch import PatchSet

    found = []
    for hunk in PatchSet([f"{line}\n" for line in f"--- a\n+++ b\n{body}".split("\n")[:-1]])[0]:
        removed = tuple(text for line in hunk if line.is_removed and (text := tidied(line.value)))
        added = tuple(text for line in hunk if line.is_added and (text := tidied(line.value)))
        if removed or added:
            found.append(Hunk(max(hunk.target_start, 1), removed, added))
    return found
