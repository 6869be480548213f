"""`extends`: the `rules` and `ignore` that several forks share.

A pull request can write any path there. So the file comes from the same tree as the one that names it, or from a
folder that the user has allowed.
"""

from __future__ import annotations

import os
import posixpath
from dataclasses import replace
from pathlib import Path

from carrycheck import files
from carrycheck.config.carries import SHARED
from carrycheck.config.errors import ConfigError
from carrycheck.config.model import Config
from carrycheck.config.shapes import document
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot

ALLOWED = "CARRYCHECK_SHARED"


def extended(config: Config, name: str, line: int, tree: Snapshot | None) -> Config:
    """`tree` holds the file that says `extends` on this line, or else that is on disk. Raises `ConfigError`."""
    try:
        path, data = _read(name, config.path, tree)
    except Unreadable as error:
        raise ConfigError(config.path, [(line, f"`extends` cannot read {name}: {error.cause}.")]) from error
    shared: Config = replace(document(path, data, SHARED), path=path)
    # Findings about these point to the line that brought them in. The file's own come later, and so win.
    ignore = (*((pattern, line) for pattern, _ in shared.ignore), *config.ignore)
    rules = {rule: (severity, line) for rule, (severity, _) in shared.rules.items()} | dict(config.rules)
    return replace(config, ignore=ignore, rules=rules, shared=shared)


def _read(name: str, beside: str, tree: Snapshot | None) -> tuple[str, bytes]:
    allowed = [Path(each) for each in os.environ.get(ALLOWED, "").split(os.pathsep) if each]
    if tree is None:
        return _from_disk(Path(beside).parent / name, [Path(beside).parent, *allowed])
    path = posixpath.normpath(posixpath.join(posixpath.dirname(beside), name))
    if path.startswith(("../", "/")):
        return _from_disk(tree.folder / path, allowed)
    if path not in tree or not tree.entries[path].is_file:
        raise Unreadable(path, "it is a link, which is never followed" if path in tree else "this commit lacks it")
    return path, tree.read(path)


def _from_disk(file: Path, allowed: list[Path]) -> tuple[str, bytes]:
    real = Path(os.path.realpath(file))
    if not any(real.is_relative_to(os.path.realpath(folder)) for folder in allowed):
        raise Unreadable(str(file), f"it lies outside. To allow a folder, name it in the variable {ALLOWED}")
    if real.suffix not in (".yaml", ".yml") or not os.path.isfile(real):
        raise Unreadable(str(file), "there is no such YAML file")
    return os.path.normpath(file), files.read(real)
