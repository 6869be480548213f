"""Where a file or folder went. git's own rename detection misses moves that come with edits."""

from __future__ import annotations

import posixpath
from collections import Counter
from contextlib import suppress

from carrycheck.checks.references.paths import Paths
from carrycheck.conventions.roles import is_foreign
from carrycheck.errors import Unreadable
from carrycheck.git.edits import DeletedFiles
from carrycheck.git.snapshot import Snapshot

_MOST_CANDIDATES = 40  # Each is read. They are ranked by name and place first.
# A file that moved and was reworked still has this share of its lines. Unrelated files share only boilerplate.
_LEAST_KEPT = 0.4
_FEWEST_LINES = 4  # Fewer are shared by chance.
_READ_BYTES = 100_000  # The start of a large file tells enough.


def successor(paths: Paths, path: str) -> str | None:
    """With no whole tree that held the path, only a file or folder that alone has its name counts."""
    before, now = paths.former_holder(path), paths.tree
    if before is None or isinstance(before, DeletedFiles):
        same = [
            other for other in (*now.entries, *now.folders) if _name(other) == _name(path) and not is_foreign(other)
        ]
        plausible = len(same) == 1 and ("." in _name(path) or _nearness(path, same[0]) > 1)
        return same[0] if plausible else None
    fresh = [other for other in now.differs_from(before) if other in now and not is_foreign(other)]
    return _file(path, before, now, fresh) if path in before else _folder(path, before, now, fresh)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _nearness(one: str, other: str) -> int:
    return len(set(one.split("/")) & set(other.split("/")))


def _lines(tree: Snapshot, path: str) -> set[bytes]:
    """Without short lines and comments, which every file has."""
    with suppress(Unreadable):
        lines = (line.strip() for line in tree.read(path)[:_READ_BYTES].split(b"\n"))
        return {line for line in lines if len(line) > 6 and not line.startswith((b"#", b"//"))}
    return set()


def _file(path: str, before: Snapshot, now: Snapshot, fresh: list[str]) -> str | None:
    def rank(other: str) -> tuple[bool, bool, bool, int, str]:
        return (
            now.oid(other) != before.oid(path),
            _name(other) != _name(path),
            other in before,
            -_nearness(path, other),
            other,
        )

    extension = posixpath.splitext(path)[1]
    alike = [other for other in fresh if other.endswith(extension) or _name(path) in _name(other)]
    candidates = sorted(alike, key=rank)[:_MOST_CANDIDATES]
    if candidates and now.oid(candidates[0]) == before.oid(path):
        return candidates[0]
    if len(old := _lines(before, path)) >= _FEWEST_LINES:
        kept = {other: len(old & _lines(now, other) - _lines(before, other)) / len(old) for other in candidates}
        best = max(kept, key=lambda other: kept[other], default=None)
        if best and kept[best] >= _LEAST_KEPT:
            return best
    namesakes = [other for other in fresh if _name(other) == _name(path) and other not in before]
    return namesakes[0] if len(namesakes) == 1 else None


def _folder(path: str, before: Snapshot, now: Snapshot, fresh: list[str]) -> str | None:
    """The folder that gained most of its files."""
    inside = {other[len(path) :] for other in before.entries if other.startswith(f"{path}/")}
    votes = Counter(
        other[:cut]
        for other in fresh
        if other not in before
        for cut, letter in enumerate(other)
        if letter == "/" and other[cut:] in inside
        # One file of a common name proves nothing, unless it or its folder's name is unchanged.
        if len(inside) > 2 or _name(other[:cut]) == _name(path) or now.oid(other) == before.oid(path + other[cut:])
    )
    ranked = sorted(votes, key=lambda folder: (-votes[folder], -_nearness(path, folder), folder))
    return ranked[0] if ranked and 2 * votes[ranked[0]] >= len(inside) else None
