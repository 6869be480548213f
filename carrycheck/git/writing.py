"""The only code that changes a repository's files or branches, and the patch that does neither."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from carrycheck.errors import CarrycheckError
from carrycheck.git import process, worktree
from carrycheck.git.process import GitError
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import SUBMODULE, Snapshot
from carrycheck.prose import listed

_DIFF = ("diff-tree", "-r", "-p", "--binary", "--no-renames", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/")


def patch(before: Snapshot, after: Snapshot) -> bytes:
    """git writes it in a scratch repository, so that no attribute of the audited one changes it."""
    if not (paths := after.differs_from(before)):
        return b""
    with TemporaryDirectory() as scratch:
        folder, algorithm = Path(scratch), "sha1" if len(before.commit) == 40 else "sha256"
        process.run(folder, "init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}")
        return process.run(folder, *_DIFF, *(_write_tree(folder, tree, paths, {}) for tree in (before, after)))


def _write_tree(folder: Path, tree: Snapshot, paths: Iterable[str], env: Mapping[str, str]) -> str:
    """The index that `env` names, with these paths as the snapshot has them."""
    records = []
    for path in paths:
        entry = tree.entries.get(path)
        oid = entry.oid if entry else "0" * len(tree.commit)
        if entry and entry.mode != SUBMODULE:
            oid = process.run(folder, "hash-object", "-w", "--stdin", stdin=tree.read(path)).decode().strip()
        records.append(f"{entry.mode if entry else 0} {oid}\t{path}\0".encode("utf-8", "surrogateescape"))
    process.run(folder, "update-index", "-z", "--index-info", stdin=b"".join(records), env=env)
    return process.run(folder, "write-tree", "--missing-ok", env=env).decode().strip()


def apply(repo: Repository, head: Snapshot, paths: Sequence[str], changes: bytes) -> None:
    """All or nothing. `git apply` itself refuses a path through a symlink or out of the repository."""
    root, commit = repo.work_tree, repo.find("HEAD")
    if root is None or commit is None:
        raise CarrycheckError("--apply needs a working tree. Use --branch, or take the patch.")
    now, unmerged = worktree.read(repo, root, commit)
    staged = repo.git("diff-index", "--cached", "--name-only", "-z", commit).split("\0")
    _refuse_uncommitted(repo.snapshot(commit), now, paths, [*unmerged, *staged])
    if other := [path for path in paths if now.entries.get(path) != head.entries.get(path)]:
        raise CarrycheckError(f"The head is not checked out: {listed(other, 3)} differs. Nothing was written.")
    if not paths:
        return
    env = worktree.unfiltered(repo)
    command = ("-c", "apply.ignoreWhitespace=no", "apply", "--whitespace=nowarn")
    try:
        process.run(root, *command, "--check", stdin=changes, env=env)
        with _undone_on_failure([root / path for path in paths]):
            process.run(root, *command, stdin=changes, env=env)
    except GitError as error:
        raise CarrycheckError(f"Nothing was written. {error}") from error


def _refuse_uncommitted(committed: Snapshot, now: Snapshot, paths: Iterable[str], others: Sequence[str] = ()) -> None:
    if dirty := [path for path in paths if path in others or now.entries.get(path) != committed.entries.get(path)]:
        raise CarrycheckError(f"There are uncommitted changes in {listed(dirty, 3)}. Commit them; nothing was written.")


@contextmanager
def _undone_on_failure(files: list[Path]) -> Iterator[None]:
    """Ctrl-C and a cancelled job wait until the files are whole, also in git, which inherits that."""
    saved = {
        file: (file.read_bytes(), file.stat().st_mode) for file in files if file.is_file() and not file.is_symlink()
    }
    new = [file for file in files if not os.path.lexists(file)]
    held = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    except GitError:
        for file in new:
            with suppress(OSError):
                file.unlink()
        for file, (data, mode) in saved.items():
            if not file.is_file() or file.read_bytes() != data:
                file.write_bytes(data)
                file.chmod(mode)
        raise
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)


def check_branch(repo: Repository, name: str) -> None:
    """Raises unless a branch of this name can be made."""
    if name.startswith("-") or not repo.git("check-ref-format", "--normalize", f"refs/heads/{name}", ok=(0, 1)):
        raise CarrycheckError(f"--branch {name}: git does not take that as a branch's name.")
    if repo.find(f"refs/heads/{name}"):
        raise CarrycheckError(f"--branch {name}: that branch exists. Name a new one.")


def branch(repo: Repository, name: str, head: Snapshot, steps: Iterable[tuple[str, Snapshot]]) -> list[str]:
    """A commit for each message and tree. The branch comes last and at once, so an interruption leaves none."""
    import git

    commits, last = [head.commit], head
    with TemporaryDirectory() as scratch, git.Repo(repo.git_dir) as project:
        project.git.set_persistent_git_options(c=list(process.SETTINGS))
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        process.run(repo.folder, "read-tree", head.commit, env=env)
        with project.config_reader() as settings:
            people = {"AUTHOR": git.Actor.author(settings), "COMMITTER": git.Actor.committer(settings)}
        identity = {f"GIT_{role}_NAME": who.name for role, who in people.items()}
        identity |= {f"GIT_{role}_EMAIL": who.email for role, who in people.items()}
        try:
            for message, tree in steps:
                if paths := tree.differs_from(last):
                    _refuse_uncommitted(repo.snapshot(head.commit), head, paths)
                    written, last = _write_tree(repo.folder, tree, paths, env), tree
                    commits.append(project.git.commit_tree(written, p=commits[-1], m=message, env=identity))
            if commits[1:]:
                project.git.update_ref("-m", "carrycheck restore", f"refs/heads/{name}", commits[-1], "", env=identity)
        except git.GitCommandError as error:
            raise CarrycheckError(
                f"No branch was made. git said:{error.stderr.removeprefix(chr(10) + '  stderr:')}"
            ) from error
    return commits[1:]
