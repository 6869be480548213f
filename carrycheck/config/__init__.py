"""`carries.yaml` and flow files: the typed model, and errors with line numbers."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from carrycheck import files
from carrycheck.config.errors import ConfigError
from carrycheck.config.model import Config
from carrycheck.config.network import Network
from carrycheck.errors import CarrycheckError
from carrycheck.git import worktree
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot

__all__ = ["NAMES", "Config", "ConfigError", "file_to_edit", "load", "load_flows", "parse", "read_tree"]

NAMES = ("carries.yaml", "carries.yml")


def load(head: Snapshot, file: Path | None = None) -> Config:
    """The file that `--config` names, or else the head's own. Raises `CarrycheckError`."""
    if file is None:
        return read_tree(head)
    config = _extended(parse(str(file), files.read(file)), None)
    companions = {name: file.parent / folder for name, folder in config.companions.items()}
    return replace(config, companions=companions, in_tree=False)


def file_to_edit(repo: Repository) -> Path | None:
    """The working tree's, or else the one to create. Raises `CarrycheckError` if that would replace a committed one."""
    if (folder := repo.work_tree) is None:
        return None
    if found := next((folder / name for name in NAMES if os.path.lexists(folder / name)), None):
        return found
    if hidden := worktree.left_out(repo, NAMES):
        raise CarrycheckError(
            f"{hidden[0]} is committed, and this sparse checkout leaves it out. Nothing was written. "
            f"Run `git sparse-checkout add /{hidden[0]}` first."
        )
    return folder / NAMES[0]


def read_tree(tree: Snapshot, names: tuple[str, ...] = NAMES) -> Config:
    present = [name for name in names if name in tree]
    if len(present) > 1:
        raise CarrycheckError(f"Both {present[0]} and {present[1]} exist, and only one can count. Merge them.")
    if not present:
        return Config()
    if not tree.entries[present[0]].is_file:
        raise CarrycheckError(f"{present[0]} is a link, which is never followed. Make it a regular file.")
    return _extended(parse(present[0], tree.read(present[0])), tree)


def _extended(config: Config, tree: Snapshot | None) -> Config:
    if not config.extends:
        return config
    from carrycheck.config.extending import extended

    return extended(config, *config.extends, tree)


def parse(path: str, data: bytes) -> Config:
    from carrycheck.config.carries import CONFIG
    from carrycheck.config.shapes import document

    config: Config = document(path, data, CONFIG)
    return replace(config, path=path)


def load_flows(file: Path) -> Network:
    from carrycheck.config.flows import FLOW_FILE
    from carrycheck.config.shapes import document

    network: Network = document(str(file), files.read(file), FLOW_FILE)
    return network
