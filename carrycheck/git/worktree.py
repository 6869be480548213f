"""The working tree as a snapshot, read without running a filter or touching the index."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from carrycheck import limits
from carrycheck.errors import ParseError
from carrycheck.git.reader import too_large
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, Entry, Snapshot


def read(repo: Repository, root: Path, commit: str) -> tuple[Snapshot, tuple[str, ...]]:
    """The files as they are now, and the unmerged paths. With nothing changed it is the commit's own snapshot."""
    entries: dict[str, Entry] = {}
    unmerged: dict[str, None] = {}
    for record in repo.git("ls-files", "--stage", "-z").split("\0")[:-1]:
        details, _, path = record.partition("\t")
        mode, oid, stage = details.split()
        entries[path] = Entry(mode, oid)
        if stage != "0":
            unmerged[path] = None

    # git would pass a file whose time is in doubt through its `clean` filter.
    touched = repo.git("diff-files", "--name-only", "-z", "--ignore-submodules=all", env=unfiltered(repo))
    untracked = repo.git("ls-files", "--others", "--exclude-standard", "-z")
    trusts_modes = repo.git("config", "--type=bool", "core.fileMode", ok=(0, 1)).strip() != "false"
    for path in dict.fromkeys((touched + untracked).split("\0")[:-1]):
        known = entries.pop(path, None)
        if entry := known if known and known.mode == SUBMODULE else _entry(repo, root, path, known, len(commit)):
            entries[path] = entry._replace(mode=known.mode) if known and not trusts_modes else entry

    committed = repo.snapshot(commit)
    if entries == committed.entries and not unmerged:
        return committed, ()
    return Snapshot(repo.objects, commit, lambda: entries, uncommitted=True), tuple(unmerged)


def left_out(repo: Repository, paths: Iterable[str]) -> list[str]:
    """Those that a sparse checkout does not write."""
    return [each[2:] for each in repo.git("ls-files", "-t", "-z", "--", *paths).split("\0") if each.startswith("S ")]


def unfiltered(repo: Repository) -> dict[str, str]:
    """An environment that switches off every filter, which is the repository's own code."""
    names = repo.git("config", "--name-only", "-z", "--get-regexp", r"^filter\.", ok=(0, 1)).split("\0")[:-1]
    given = int(os.environ.get("GIT_CONFIG_COUNT") or 0)  # CI may mark the folder as safe this way.
    settings = {"GIT_CONFIG_COUNT": str(given + len(names))} if names else {}
    for number, name in enumerate(names, given):
        settings |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": ""}
    return settings


def _entry(repo: Repository, root: Path, path: str, known: Entry | None, id_length: int) -> Entry | None:
    file = root / path
    try:
        if file.parent.resolve() != root.resolve() / Path(path).parent:
            return None  # A folder on the way has become a symlink.
        status = file.lstat()
    except OSError:
        return None
    if stat.S_ISLNK(status.st_mode):
        mode = SYMLINK
    elif stat.S_ISREG(status.st_mode):
        mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR
    else:
        return None
    content = partial(_content, file)
    try:
        data = content()
    except ParseError:
        data = os.fsencode(path) + b"\0unreadable"  # An id of its own, so that a check which needs it says why not.
    oid, converted = (object_id(each, id_length) for each in (data, data.replace(b"\r\n", b"\n")))
    if known and known.oid in (oid, converted):  # `core.autocrlf` changes line ends on the way out.
        return Entry(mode, known.oid)
    repo.objects.add(oid, content)
    return Entry(mode, oid)


def _content(file: Path) -> bytes:
    try:
        if file.is_symlink():
            return os.fsencode(os.readlink(file))
        if (size := file.stat().st_size) > limits.FILE_BYTES:
            raise too_large(size)
        return file.read_bytes()
    except OSError as error:
        raise ParseError(f"it cannot be read: {error.strerror}") from error


def object_id(data: bytes, id_length: int) -> str:
    algorithm = "sha1" if id_length == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()
