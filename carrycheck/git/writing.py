"""Writes a snapshot as objects, as a patch, into the working tree or onto a new branch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from carrycheck import files
from carrycheck.errors import CarrycheckError
from carrycheck.git import process, worktree
from carrycheck.git.process import GitError
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import EXECUTABLE, SUBMODULE, SYMLINK, Entry, Snapshot
from carrycheck.prose import listed

_DIFF = ("diff-tree", "-r", "-p", "--binary", "--no-renames", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/")
# What a forge or a CI service obeys in a commit message, and what stands in for it.
_COMMANDS = {
    r"\[": "(",
    r"\]": ")",
    r"[#!](?=\d)": "no. ",
    r"@(?=\w)": "(at)",
    r"://": ": ",
    r"(?i)(?<=GH)-|(?<=NO)_(?=CI)|(?<=skip)-(?=checks)": " ",
}
_OUTSIDE = re.compile(r"(?i)(?:^|[/\\])(?:\.\.|\.git[. ]*|git~1)(?:[/\\:]|$)")


def inert(*lines: str) -> str:
    """A commit message whose quotations skip no build, close no issue and call nobody."""
    text = "\n".join("".join(filter(str.isprintable, line)) for line in lines).rstrip() + "\n"
    for pattern, harmless in _COMMANDS.items():
        text = re.sub(pattern, harmless, text)
    return text


def patch(before: Snapshot, after: Snapshot) -> bytes:
    """git writes it in a scratch repository, so that no attribute of the audited one changes it."""
    if not (paths := after.differs_from(before)):
        return b""
    with TemporaryDirectory() as scratch:
        folder, env, trees = Path(scratch), {"GIT_DIR": scratch}, []
        algorithm = "sha1" if len(before.commit) == 40 else "sha256"
        process.run(folder, "init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}", env=env)
        for tree in (before, after):
            _write_blobs(folder, [tree.read(p) for p in paths if p in tree and tree.entries[p].mode != SUBMODULE], env)
            stage(folder, [(path, 0, tree.entries.get(path)) for path in paths], len(tree.commit), env)
            trees.append(process.run(folder, "write-tree", "--missing-ok", env=env).decode().strip())
        return process.run(folder, *_DIFF, *trees, env=env)


def _write_blobs(folder: Path, blobs: Sequence[bytes], env: Mapping[str, str]) -> None:
    script = b"".join(b"blob\ndata %d\n%s\n" % (len(data), data) for data in blobs)
    if script:
        process.run(folder, "fast-import", "--quiet", stdin=script, env=env)


def stage(folder: Path, rows: Iterable[tuple[str, int, Entry | None]], id_length: int, env: Mapping[str, str]) -> None:
    """Each row has a path and a stage. With no entry, the path leaves the index."""
    absent = Entry("0", "0" * id_length)
    records = "".join(f"{' '.join(entry or absent)} {number}\t{path}\0" for path, number, entry in rows)
    process.run(folder, "update-index", "-z", "--index-info", stdin=records.encode("utf-8", "surrogateescape"), env=env)


def write_tree(repo: Repository, tree: Snapshot) -> str:
    """Its id. Only objects are written."""
    paths = tree.differs_from(repo.snapshot(tree.commit))
    new = {oid for path in paths if (oid := tree.oid(path)) and not repo.objects.is_committed(oid)}
    _write_blobs(repo.folder, [repo.objects.read(oid) for oid in sorted(new)], {})
    with TemporaryDirectory() as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        process.run(repo.folder, "-c", "core.splitIndex=false", "read-tree", tree.commit, env=env)
        rows = sorted(((path, 0, tree.entries.get(path)) for path in paths), key=lambda row: bool(row[2]))
        stage(repo.folder, rows, len(tree.commit), env)
        return process.run(repo.folder, "write-tree", "--missing-ok", env=env).decode().strip()


def apply(repo: Repository, head: Snapshot, repaired: Snapshot) -> None:
    """All or nothing. In the middle of a merge, a file that was staged is staged again."""
    root, commit, paths = repo.work_tree, repo.find("HEAD"), repaired.differs_from(head)
    if root is None or commit is None:
        raise CarrycheckError("--apply needs a working tree. Use --branch, or take the patch.")
    (now, unmerged), is_merging = worktree.read(repo, root, commit), bool(Refs(repo).merging())
    if not is_merging:
        staged = repo.git("diff-index", "--cached", "--name-only", "-z", commit).split("\0")
        _refuse_uncommitted(repo.snapshot(commit), now, paths, [*unmerged, *staged])
    if other := [path for path in paths if now.entries.get(path) != head.entries.get(path)]:
        raise CarrycheckError(f"The head is not checked out: {listed(other, 3)} differs. Nothing was written.")
    changes = {root / path: _content(root, path, head, repaired) for path in paths}
    unstaged = (
        repo.git("diff-files", "--name-only", "-z", env=worktree.unfiltered(repo)).split("\0") if is_merging else paths
    )
    rows = [(path, 0, repaired.entries.get(path)) for path in paths if path not in (*unstaged, *unmerged)]
    if rows:
        write_tree(repo, repaired)
    with files.uninterrupted():
        try:
            stage(root, rows, len(commit), {}) if rows else None
            files.replace_all(changes)
        except OSError as error:
            stage(root, [(path, 0, head.entries.get(path)) for path, _, _ in rows], len(commit), {}) if rows else None
            raise CarrycheckError(
                f"Cannot write {error.filename or 'a file'}: {error.strerror}. Nothing was written."
            ) from error
    with suppress(GitError):  # Or `git merge --abort` would take the files for changed since they were staged.
        repo.git(
            "update-index", "-q", "--unmerged", "--refresh", ok=(0, 1), env=worktree.unfiltered(repo)
        ) if rows else None


def _content(root: Path, path: str, head: Snapshot, repaired: Snapshot) -> files.Content | None:
    file, entry = root / path, repaired.entries.get(path)
    if _OUTSIDE.search(path) or file.parent.resolve() != root.resolve() / Path(path).parent:
        raise CarrycheckError(f"{path} leads through a link or out of the working tree. Nothing was written.")
    if (file.is_dir() and not file.is_symlink()) or (entry and entry.mode == SUBMODULE):
        raise CarrycheckError(f"{path} is a folder or a submodule. Take the patch; nothing was written.")
    if (path in head) != (file.exists() or file.is_symlink()):
        raise CarrycheckError(
            f"{path} is ignored, or outside the sparse checkout. Take the patch; nothing was written."
        )
    if entry is None:
        return None
    data = repaired.read(path)
    if path in head and file.is_file() and b"\r\n" in files.read(file) and b"\r\n" not in head.read(path):
        data = data.replace(b"\n", b"\r\n")  # `core.autocrlf` changes line ends on the way out.
    is_same_mode = path in head and head.entries[path].mode == entry.mode
    return files.Content(data, None if is_same_mode else entry.mode == EXECUTABLE, entry.mode == SYMLINK)


def _refuse_uncommitted(committed: Snapshot, now: Snapshot, paths: Iterable[str], others: Sequence[str] = ()) -> None:
    if dirty := [path for path in paths if path in others or now.entries.get(path) != committed.entries.get(path)]:
        raise CarrycheckError(f"There are uncommitted changes in {listed(dirty, 3)}. Commit them; nothing was written.")


def check_branch(repo: Repository, name: str) -> None:
    """Raises unless a branch of this name can be made."""
    if name.startswith("-") or not repo.git("check-ref-format", "--normalize", f"refs/heads/{name}", ok=(0, 1)):
        raise CarrycheckError(f"--branch {name}: git does not take that as a branch's name.")
    if repo.find(f"refs/heads/{name}"):
        raise CarrycheckError(f"--branch {name}: that branch exists. Name a new one.")


def identity(repo: Repository) -> dict[str, str]:
    """Where git knows no author or committer, as in CI, an environment that names one."""
    unknown = (role for role in ("AUTHOR", "COMMITTER") if not repo.git("var", f"GIT_{role}_IDENT", ok=(0, 128)))
    return {
        f"GIT_{role}_{key}": value
        for role in unknown
        for key, value in (("NAME", "carrycheck"), ("EMAIL", "carrycheck@localhost"))
    }


def encoded(repo: Repository, message: str) -> bytes:
    """As `i18n.commitEncoding` says that messages are written."""
    try:
        return message.encode(repo.git("config", "i18n.commitEncoding", ok=(0, 1)).strip() or "utf-8", "replace")
    except LookupError:
        return message.encode("ascii", "replace")


def branch(repo: Repository, name: str, head: Snapshot, steps: Iterable[tuple[str, Snapshot]]) -> list[str]:
    """A commit for each message and tree. The branch comes last and at once, so an interruption leaves none."""
    commits, last, env = [head.commit], head, identity(repo)
    try:
        for message, tree in steps:
            if paths := tree.differs_from(last):
                _refuse_uncommitted(repo.snapshot(head.commit), head, paths)
                entries = {
                    **repo.snapshot(head.commit).entries,
                    **{p: tree.entries.get(p) for p in tree.differs_from(head)},
                }
                alone = Snapshot(repo.objects, head.commit, {p: e for p, e in entries.items() if e}.copy)
                command, last = ("commit-tree", write_tree(repo, alone), "-p", commits[-1]), tree
                commits.append(
                    process.run(repo.folder, *command, stdin=encoded(repo, message), env=env).decode().strip()
                )
        if commits[1:]:
            repo.git("update-ref", "-m", "carrycheck restore", f"refs/heads/{name}", commits[-1], "", env=env)
    except GitError as error:
        raise CarrycheckError(f"No branch was made. {error}") from error
    return commits[1:]
