"""`fleet.yaml`: the forks that one team looks after."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from carrycheck import files
from carrycheck.config.errors import ConfigError
from carrycheck.config.shapes import SCALAR, Items, Key, Record, Text, document


@dataclass(frozen=True)
class Fork:
    repo: Path
    name: str = ""
    branch: str = "HEAD"
    upstream: str | None = None
    line: int = 0


_LINE = r"[^\x00-\x1f]+"
_REVISION = Text("a branch, tag or commit", _LINE, types=SCALAR)
_FORK = Record(
    Fork,
    {
        "repo": Key(Text("a folder", _LINE, Path), "A clone, from this file's folder.", required=True),
        "name": Key(Text(types=SCALAR), "The name of its row. By default the folder's."),
        "branch": Key(_REVISION, "The fork's branch. By default the one that is checked out."),
        "upstream": Key(_REVISION, "Upstream's branch. By default the main one of its remote."),
    },
)
_FLEET = Record(
    lambda line, forks: forks, {"forks": Key(Items(_FORK, at_least_one=True), "List the forks.", required=True)}
)


def load(file: Path) -> list[Fork]:
    """Raises `CarrycheckError`."""
    forks: list[Fork] = []
    for fork in document(str(file), files.read(file), _FLEET):
        folder = file.parent / os.path.expanduser(fork.repo)
        usual = os.path.basename(os.path.abspath(folder)) + f" {fork.branch}" * (fork.branch != "HEAD")
        forks.append(replace(fork, repo=folder, name=fork.name or usual))
    if twice := [fork for at, fork in enumerate(forks) if any(fork.name == each.name for each in forks[:at])]:
        cause = "another fork is called `{}`. Give each its own `name`."
        raise ConfigError(str(file), [(fork.line, cause.format(fork.name)) for fork in twice])
    return forks
