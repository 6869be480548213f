"""Sorts the fork's files by what upstream did to them. Most are settled by their ids."""

from __future__ import annotations

from dataclasses import dataclass, field

from carrycheck.conventions.roles import is_bulky, is_generated, is_lock_file, vendored_root
from carrycheck.engine import vendored
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.trees import Trees


@dataclass
class Files:
    own: list[str] = field(default_factory=list)  # Only the fork changed them.
    same: list[str] = field(default_factory=list)  # Both sides changed them alike.
    contested: list[str] = field(default_factory=list)
    derived: list[str] = field(default_factory=list)  # Both changed them, with a tool. A vendored folder counts as one.
    deleted: list[str] = field(default_factory=list)  # By the fork, and upstream changed them.
    patched: list[str] = field(default_factory=list)  # Vendored, edited by hand, and left alone by upstream.


def sort(trees: Trees) -> Files:
    old, base, upstream, _ = trees.all
    found, carried = Files(), base.differs_from(old)
    for root in sorted({root for path in carried if (root := vendored_root(path))}):
        trees.unpatched.update(vendored.patches(trees, root))
    for path in carried:
        root = None if path in trees.unpatched else vendored_root(path)
        if upstream.oid(path) == base.oid(path) != old.oid(path):
            found.same += [] if root else [path]
        elif old.oid(path) in (upstream.oid(path), base.oid(path)):
            (found.patched if path in trees.unpatched else found.own).extend([] if root else [path])
        elif root or is_lock_file(path):
            found.derived += [] if (root or path) in found.derived else [root or path]
        elif path not in base:
            found.deleted.append(path)
        else:
            (found.derived if _is_a_tools(trees, path) else found.contested).append(path)
    return found


def is_readable(trees: Trees, tree: Snapshot, path: str) -> bool:
    """If not, the report says so."""
    try:
        tree.read(path)
    except Unreadable as error:
        trees.skip(path, error.reason)
        return False
    return True


def _is_a_tools(trees: Trees, path: str) -> bool:
    data = trees.read(trees.base, path)
    return path not in trees.unpatched and (is_generated(data, path) or (language_of(path).is_data and is_bulky(data)))
