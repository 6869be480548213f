"""What git's own merge makes of files: its renames, and its merge by lines."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from posixpath import splitext
from tempfile import TemporaryDirectory

from carrycheck.conventions.roles import is_vendored
from carrycheck.files import decode
from carrycheck.git import process
from carrycheck.git.process import GitError
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.model.findings import Credit

_MOST_PATH_BYTES = 30_000  # Keeps the command line short enough for every system.
_MOST_PATHS = 400
_MOST_CONFLICTS = 127  # `git merge-file` exits with their number, up to this.
_LONG_MARKER = 31  # Longer than any file has.
_CONFLICT = re.compile(rb"(?ms)^<{%d} .*?^>{%d} " % (_LONG_MARKER, _LONG_MARKER))


def by_lines(repo: Repository, old: bytes, ours: bytes, theirs: bytes, marker: int = 7) -> tuple[bytes, bool]:
    """The text, and whether it has conflicts. No merge driver runs."""
    with TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("ours", "old", "theirs")]
        for file, data in zip(files, (ours, old, theirs), strict=True):
            file.write_bytes(data)
        command = ("merge-file", "--stdout", "--diff3", "-L", "fork", "-L", "old upstream", "-L", "upstream")
        with process.start(repo.folder, *command, f"--marker-size={marker}", *map(str, files)) as running:
            text, errors = running.communicate()
    if not 0 <= running.returncode <= _MOST_CONFLICTS:
        raise GitError(f"git merge-file failed: {errors.decode(errors='replace').strip()}")
    return text, bool(running.returncode)


def contested_lines(repo: Repository, old: bytes, ours: bytes, theirs: bytes) -> frozenset[str] | None:
    """The text of each line that git leaves between conflict markers, stripped. None if git cannot merge the file."""
    try:
        merged = b"" if old in (ours, theirs) or ours == theirs else by_lines(repo, old, ours, theirs, _LONG_MARKER)[0]
    except GitError:
        return None
    return frozenset(line.strip() for hunk in _CONFLICT.findall(merged) for line in decode(hunk).split("\n"))


def renames(repo: Repository, old: Snapshot, new: Snapshot, gone: Collection[str]) -> dict[str, str]:
    """Where git sees these files go. In a clone that lacks some content, it sees none."""
    endings = {splitext(path)[1] for path in gone if not is_vendored(path)}
    added = (path for path in new.differs_from(old) if path not in old and not is_vendored(path))
    if not (arrived := [path for path in added if splitext(path)[1] in endings]):
        return {}
    paths = [*gone, *arrived] if sum(map(len, (*gone, *arrived))) < _MOST_PATH_BYTES else []
    options = ("-r", "-z", "-M", "-l7000", "--diff-filter=R", "--name-status")
    try:
        fields = repo.git("diff-tree", *options, *repo.compared((old.commit, new.commit), paths)).split("\0")
    except GitError:
        return {}
    prefix = repo.mount.prefix if repo.mount and fields[1:2] and fields[1] not in old else ""
    pairs = ((prefix + was, prefix + now) for was, now in zip(fields[1::3], fields[2::3], strict=False))
    return {was: now for was, now in pairs if was in gone and now in new}


def changed_lines(
    repo: Repository, old: Snapshot, new: Snapshot, paths: Collection[str]
) -> dict[str, list[tuple[Credit, set[str]]]]:
    """By file, the commits between two trees, newest first, with the stripped lines that they added or removed."""
    prefix, found = repo.mount.prefix if repo.mount and repo.mount.holds(new.commit) else "", defaultdict(list)
    options = (
        "--no-merges",
        "--format=%x00%H %s",
        "-p",
        "-U0",
        "--no-renames",
        "--no-ext-diff",
        "--no-textconv",
        "--no-prefix",
    )
    names = sorted(path.removeprefix(prefix) for path in paths)[:_MOST_PATHS]
    # A clone that lacks some content stops git, and what came before that is still of use.
    log = repo.git("log", *options, f"{old.commit}..{new.commit}", "--", *names, ok=(0, 128)) if names else ""
    for entry in f"\n{log}".split("\n\0")[1:]:
        heading, *patches = entry.split("\ndiff --git ")
        sha, _, subject = heading.partition("\n")[0].partition(" ")
        for both, *lines in (patch.split("\n") for patch in patches):
            changed = {line[1:].strip() for line in lines if line.startswith(("+", "-"))}
            found[prefix + both[: len(both) // 2]].append((Credit("upstream", sha, subject), changed))
    return found
