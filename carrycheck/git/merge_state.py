"""Begins, ends and aborts a merge, with the files by which git itself knows that one is under way."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from carrycheck import files
from carrycheck.errors import CarrycheckError
from carrycheck.git import process, worktree, writing
from carrycheck.git.process import GitError
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.prose import listed

_OTHER_WORK = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def _root(repo: Repository) -> Path:
    if repo.work_tree is None:
        raise CarrycheckError("This repository has no working tree. Pass --dry-run to see the result.")
    return repo.work_tree


def _changed(repo: Repository, *against: str) -> list[str]:
    """With no filter, and without writing the index."""
    command = ("diff", "--name-only", "-z", "--no-ext-diff", "--no-renames", "--ignore-submodules=dirty", *against)
    return repo.git(*command, env=worktree.unfiltered(repo)).split("\0")[:-1]


def check_clean(repo: Repository) -> None:
    """Raises unless a merge can begin."""
    _root(repo)
    if any((repo.git_dir / name).exists() for name in _OTHER_WORK):
        raise CarrycheckError(
            "A merge, rebase or cherry-pick is under way. End it, as with `sync --continue` or `--abort`."
        )
    if repo.find("HEAD") and (dirty := [*_changed(repo, "--cached"), *_changed(repo)]):
        raise CarrycheckError(f"There are uncommitted changes in {listed(dirty, 3)}. Commit or stash them first.")


def begin(
    repo: Repository, tree: Snapshot, upstream: str, stages: Mapping[str, Sequence[Entry | None]], message: str
) -> None:
    """As `git merge --no-commit` would leave it. On any failure the repository is as it was."""
    root, head, env, oid = (
        _root(repo),
        repo.snapshot(tree.commit),
        worktree.unfiltered(repo),
        writing.write_tree(repo, tree),
    )
    paths = tree.differs_from(head)
    new = [path for path in paths if path not in head]
    # git would overwrite an ignored file.
    if taken := [path for path in new if os.path.lexists(root / path) and not (root / path).is_dir()]:
        raise CarrycheckError(f"The merge would overwrite the untracked {listed(taken, 3)}. Nothing was changed.")
    state = {"ORIG_HEAD": f"{head.commit}\n", "MERGE_MODE": "no-ff", "MERGE_HEAD": f"{upstream}\n"}
    contents = {"MERGE_MSG": writing.encoded(repo, message), **{name: text.encode() for name, text in state.items()}}
    rows = [
        (path, at, entry)
        for path, found in stages.items()
        for at, entry in enumerate((None, *found))
        if entry or not at
    ]
    with files.uninterrupted():
        try:
            process.run(root, "update-index", "-q", "--refresh", ok=(0, 1), env=env)
            process.run(root, "read-tree", "-m", "-u", "--dry-run", head.commit, oid, env=env)
            # These come first, so that whatever stops the rest leaves a merge that can be aborted.
            files.replace_all({repo.git_dir / name: files.Content(data) for name, data in contents.items()})
        except (GitError, OSError) as error:
            raise CarrycheckError(f"Nothing was changed. {error}") from error
        try:
            process.run(root, "read-tree", "-m", "-u", head.commit, oid, env=env)
            writing.stage(root, rows, len(oid), env)
        except GitError as error:
            if "index.lock" not in str(error):  # Then the lock is ours, and a git that was killed has left it.
                (repo.git_dir / "index.lock").unlink(missing_ok=True)
            raise CarrycheckError(f"{_undo(repo, new)} {error}") from error


def _undo(repo: Repository, new: Sequence[str]) -> str:
    root = _root(repo)
    for path in new:  # They go first, which also makes room on a full disk.
        with suppress(OSError):
            (root / path).unlink()
            os.removedirs((root / path).parent)
    try:
        repo.git("reset", "--quiet", "--hard", env=worktree.unfiltered(repo))
    except GitError:
        return "The merge stopped half-way. Undo it with `git reset --hard`: nothing was uncommitted."
    return "Nothing was changed."


def under_way(repo: Repository) -> tuple[str, str, bytes]:
    """The checked-out commit, the one being merged, and the message so far."""
    _root(repo)
    if len(merging := Refs(repo).merging()) != 1 or not (head := repo.find("HEAD")):
        raise CarrycheckError("No merge of two commits is under way. Begin one with `carrycheck sync UPSTREAM`.")
    file = repo.git_dir / "MERGE_MSG"
    return head, merging[0], files.read(file) if file.exists() else b"Merge upstream\n"


def unresolved(repo: Repository) -> list[str]:
    return list(
        dict.fromkeys(each.partition("\t")[2] for each in repo.git("ls-files", "--unmerged", "-z").split("\0")[:-1])
    )


def drafted(repo: Repository) -> str:
    """The commit that would end the merge. No branch has it yet."""
    head, upstream, message = under_way(repo)
    if unstaged := _changed(repo):
        raise CarrycheckError(f"{listed(unstaged, 3)} has changes that are not staged. Stage them, or undo them.")
    message = process.run(repo.folder, "stripspace", "--strip-comments", stdin=message)
    signing = ["-S"] * (repo.git("config", "--type=bool", "commit.gpgSign", ok=(0, 1)).strip() == "true")
    command = ("commit-tree", *signing, repo.git("write-tree").strip(), "-p", head, "-p", upstream)
    return process.run(repo.folder, *command, stdin=message, env=writing.identity(repo)).decode().strip()


def end(repo: Repository, commit: str) -> None:
    with files.uninterrupted():
        repo.git("update-ref", "-m", "carrycheck sync", "HEAD", commit, under_way(repo)[0], env=writing.identity(repo))
        repo.git("merge", "--quit")


def abort(repo: Repository) -> None:
    under_way(repo)
    with files.uninterrupted():
        repo.git("update-index", "-q", "--unmerged", "--refresh", ok=(0, 1), env=worktree.unfiltered(repo))
        repo.git("merge", "--abort", env=worktree.unfiltered(repo))
