"""Folders that hold copies of other projects. They change wholesale, so they say little of what a tree is built on."""

from __future__ import annotations

from collections.abc import Iterable

from carrycheck.conventions.roles import VENDOR_FOLDERS

# Each is matched against every entry that git visits. The patterns cover the rest.
_MOST_ROOTS = 40

# For a command that takes `pathspecs`.
ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "0"}


def pathspecs(folders: Iterable[str]) -> list[str]:
    """Everything but vendored files. git walks a folder that a pattern excludes, so the known ones are named too."""
    roots = sorted(
        (folder for folder in folders if folder.rpartition("/")[2] in VENDOR_FOLDERS), key=lambda f: (len(f), f)
    )
    patterns = [f":(exclude,glob)**/{name}/**" for name in VENDOR_FOLDERS]
    return [*patterns, *(f":(exclude,literal){root}/" for root in roots[:_MOST_ROOTS])]
