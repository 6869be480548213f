"""The configuration before and after a pull request, so that it cannot switch its own gate off unseen."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from carrycheck.config import NAMES, Config, read_tree
from carrycheck.errors import CarrycheckError
from carrycheck.findings import NotChecked
from carrycheck.git.sync import Sync


@dataclass(frozen=True)
class Change:
    """Only what `seen` and `base` both hold can be dropped, and only what neither holds is new."""

    seen: Config  # On the target branch as the head last saw it.
    base: Config
    head: Config
    gap: NotChecked | None = None  # The target branch's file is not valid, so it counts as empty.


def change(sync: Sync, config: Config) -> Change | None:
    """None when there is no base, or no file to compare."""
    names: tuple[str, ...] = NAMES
    governs = config.in_tree
    if not config.in_tree and (root := sync.repo.work_tree) and sync.base:
        file = Path(config.path).absolute().parent.resolve() / Path(config.path).name
        if file.is_relative_to(root) and (path := file.relative_to(root).as_posix()) in sync.head:
            names, governs = NAMES if path in NAMES else (path,), True
    if sync.base is None or not any(name in tree for name in names for tree in (sync.base, sync.head)):
        return None
    head = config if governs else None
    try:
        head = head or read_tree(sync.head)
        return Change(read_tree(sync.seen_base or sync.base, names), read_tree(sync.base, names), head)
    except CarrycheckError as error:
        cause = str(error).partition("\n")[0]
        gap = NotChecked(config.path or names[0], f"It was not compared with the target branch's file: {cause}")
        return Change(Config(), Config(), head or Config(), gap)
