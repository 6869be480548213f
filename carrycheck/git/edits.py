"""What a branch held in a file before: its edits along the first parents."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from carrycheck.errors import Unreadable
from carrycheck.git import history
from carrycheck.git.process import GitError
from carrycheck.git.repository import Commit, Repository
from carrycheck.git.snapshot import REGULAR, Entry, Snapshot

# Enough for years of a file that a bot updates every week.
_MOST_COMMITS = 400


@dataclass(frozen=True)
class Edit:
    commit: Commit
    path: str
    before: Snapshot  # Holds this one file, as it was before the commit.


def edits(repo: Repository, tip: str, paths: Iterable[str]) -> list[Edit]:
    """Commits that changed or deleted these files, newest first. Empty where the clone lacks that history."""
    wanted = sorted(paths)
    if not wanted:
        return []
    try:
        commits = [c for c in repo.commits("--first-parent", f"-n{_MOST_COMMITS}", tip, paths=wanted) if c.parents]
        answers = history.changes(repo, [(commit.sha, commit.parents[0]) for commit in commits], wanted)
    except GitError:
        return []
    return [
        Edit(commit, path, _one_file(repo, commit.parents[0], path, change.before))
        for commit, changed in zip(commits, answers, strict=True)
        for path, change in changed.items()
        if change.before
    ]


def first_to_write(repo: Repository, tip: str, since: str, path: str, word: str) -> Commit | None:
    """The oldest commit after `since` that added the word to the file. None where the clone lacks that history."""
    with suppress(GitError, Unreadable):
        commits = repo.commits("--no-merges", f"-n{_MOST_COMMITS}", tip, f"^{since}", paths=[path])
        for commit, changed in history.own_changes(repo, commits[::-1], [path]):
            blobs = (
                oid and _one_file(repo, commit.sha, path, oid).text(path) for oid in changed.get(path, (None, None))
            )
            before, after = (text.count(word) if text else 0 for text in blobs)
            if after > before:
                return commit
    return None


def _one_file(repo: Repository, commit: str, path: str, oid: str) -> Snapshot:
    return Snapshot(repo.objects, commit, lambda: {path: Entry(REGULAR, oid)})


class DeletedFiles(Snapshot):
    """Every file that a branch deleted in its recent history, as it last was. They never formed one tree."""


def deleted_files(repo: Repository, tip: str) -> DeletedFiles:
    entries: dict[str, Entry] = {}
    try:
        listing = repo.git("rev-list", "--first-parent", "--parents", f"-n{_MOST_COMMITS * 5}", tip, "--")
        pairs = "".join(" ".join(line.split()[:2]) + "\n" for line in listing.splitlines())
        options = ("--stdin", "-r", "-z", "--no-renames", "--no-commit-id", "--diff-filter=D")
        fields = repo.git("diff-tree", *options, stdin=pairs).split("\0")
    except GitError:
        fields = []
    for details, path in zip(fields[::2], fields[1::2], strict=False):
        entries.setdefault(path, Entry(details[1:7], details.split()[2]))
    return DeletedFiles(repo.objects, tip, lambda: entries)
