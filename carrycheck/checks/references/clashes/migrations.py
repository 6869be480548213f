"""Database migrations: by the number in their names, or in Django and Alembic by which comes last."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from carrycheck.checks.references.clashes.claims import Claim, Kind, Reach
from carrycheck.git.snapshot import Snapshot

_NUMBER = Kind("migration number", "so the runner refuses both or skips one", Reach.FOLDER, is_by_habit=True)
_LAST = Kind("place of", "so the runner does not know which to apply", Reach.FOLDER)

# Flyway's `V1_2__name.sql`, the usual `0003_name.up.sql`, and a folder `0003_name/`.
_NUMBERED = re.compile(
    r"(?P<folder>(?:.*/)?)(?:V(?P<version>\d+(?:[._]\d+)*)__|(?P<number>\d{1,20})[_-](?!\d))(?P<name>[\w-]+)"
    r"(?:/(?:up|down|migration))?(?:\.(?:up|down|tx))*(?P<ending>(?:\.\w+)?\.(?:sql|cql|go|rb|py|[jt]s))"
)
_FOLDER = re.compile(r"(?i)migrat|alembic")
_REVISION = re.compile(rb"""(?m)^revision\b[^=\n]*= *["'](\w+)""")
_PARENTS = re.compile(rb"(?ms)^(?:down_revision\b.*?(?=^\w|\Z)|    (?:dependencies|replaces) = \[.*?\])")


def folder_of(path: str) -> str | None:
    """None if it is no migration."""
    if path.endswith(".py") and _FOLDER.search(dirname(path)):
        return dirname(path)
    found = _NUMBERED.fullmatch(path) if _FOLDER.search(dirname(path)) or "__" in path or ".up." in path else None
    return found["folder"].rstrip("/") if found else None


def of(tree: Snapshot, folder: str) -> Iterator[Claim]:
    """Raises `Unreadable`."""
    paths = [path for path in tree.files() if path.startswith(folder) and folder_of(path) == folder]
    chained = {path: _PARENTS.findall(tree.read(path)) for path in paths if path.endswith(".py")}
    followed = {name for texts in chained.values() for text in texts for name in re.findall(rb"\w+", text)}
    for path in paths:
        if chained.get(path):
            stem, revision = basename(path).removesuffix(".py"), _REVISION.search(tree.read(path))
            if (revision[1] if revision else stem.encode(errors="replace")) not in followed:
                yield Claim(_LAST, "", "last migration", stem, 1, path=path)
        elif (found := _NUMBERED.fullmatch(path)) and not re.search(r"[./]down\.", path):
            number = ".".join(
                each.lstrip("0") or "0" for each in re.split(r"[._]", found["version"] or found["number"])
            )
            stem = path[len(found["folder"]) : found.end("name")]
            # One number may have a file for each database, as `.postgres.sql`.
            yield Claim(_NUMBER, found["ending"].rpartition(".")[0], number, stem, 1, path=path)
