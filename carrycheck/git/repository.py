"""A git repository, read-only."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from carrycheck.errors import CarrycheckError
from carrycheck.findings import Credit
from carrycheck.git import process
from carrycheck.git.mounts import Mount
from carrycheck.git.objects import Objects
from carrycheck.git.process import GitError
from carrycheck.git.snapshot import Entry, Snapshot

_REFETCH = "Pass --fetch, or clone again without --filter."


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    time: int
    author: str
    subject: str
    is_boundary: bool = False  # With `--boundary`: it is just outside the selection.

    def credit(self, label: str) -> Credit:
        return Credit(label, self.sha, self.subject, self.author)


class _Records(dict[str, tuple[str, Entry]]):
    """The lines of `git ls-tree`, each taken apart once: the trees of a sync share most of theirs."""

    def __missing__(self, record: str) -> tuple[str, Entry]:
        details, _, path = record.partition("\t")
        found = self[record] = path, Entry(sys.intern(details[:6]), details.rpartition(" ")[2])
        return found


class Repository:
    """Opens a clone, a bare repository, a linked worktree or a subfolder of one. Close it, or use `with`."""

    def __init__(self, path: str | Path, prefix: str | None = None) -> None:
        """`prefix` is the folder in which upstream is said to live."""
        self.prefix = prefix
        self.mount: Mount | None = None
        folder = Path(path).absolute()
        if not folder.is_dir():
            raise CarrycheckError(f"{path} is not a folder. Name the repository with --repo.")
        process.check_version(folder)
        try:
            answer = process.run(folder, "rev-parse", "--is-inside-work-tree", "--absolute-git-dir")
        except GitError as error:
            problem = f"{path} is not a git repository that git will read. Run inside one, or name it with --repo."
            raise CarrycheckError(f"{problem} ({error})") from error
        inside, _, git_dir = os.fsdecode(answer).removesuffix("\n").partition("\n")
        self.git_dir = Path(git_dir)
        self.work_tree: Path | None = None
        if inside == "true":
            self.work_tree = Path(os.fsdecode(process.run(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))
        self.folder = self.work_tree or self.git_dir
        self.objects = Objects(self.folder)
        self._snapshots: dict[str, Snapshot] = {}
        self._records = _Records()
        self._merge_bases: dict[tuple[str, ...], str | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.objects.close()

    def git(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,), env: Mapping[str, str] | None = None) -> str:
        """The output of a command. For this package alone; prefer plumbing, which no setting reformats."""
        env = {**self.objects.env, **(env or {})}
        try:
            output = process.run(self.folder, *args, stdin=stdin.encode("utf-8", "surrogateescape"), ok=ok, env=env)
        except GitError as error:
            if args[0] not in ("diff-tree", "rev-list") or self.objects.env or not self.promisors:
                raise
            raise GitError(f"This partial clone may lack what is needed. {_REFETCH} ({error})") from error
        return output.decode("utf-8", "surrogateescape")

    def settings(self, pattern: str) -> dict[str, str]:
        """git's configuration, for the keys that match."""
        found = self.git("config", "-z", "--get-regexp", pattern, ok=(0, 1)).split("\0")[:-1]
        return {key: value for key, _, value in (each.partition("\n") for each in found)}

    @cached_property
    def promisors(self) -> dict[str, str]:
        """In a partial clone, the remotes that have the rest, each with the filter that left it out."""
        settings = self.settings(r"^remote\..*\.(promisor|partialclonefilter)$")
        names = (key.removeprefix("remote.").rpartition(".")[0] for key, value in settings.items() if value != "false")
        return {name: settings.get(f"remote.{name}.partialclonefilter", "") for name in names}

    def go_online(self) -> None:
        """From now on, a partial clone fetches a file when it is read."""
        if self.promisors:
            self.objects.close()
            self.objects.env = process.ONLINE

    @cached_property
    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == "true"

    def find(self, revision: str) -> str | None:
        """The commit that a revision names, if this clone has it."""
        if not revision or "\0" in revision:
            return None
        # Offline, or a partial clone would fetch a commit that it lacks, and keep no ref to it.
        command = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return process.run(self.folder, *command, ok=(0, 1, 128)).decode().strip() or None

    def snapshot(self, commit: str) -> Snapshot:
        """`commit` is a full id."""
        if commit not in self._snapshots:
            self._snapshots[commit] = Snapshot(self.objects, commit, lambda: self._entries(commit))
        return self._snapshots[commit]

    def mount_upstream(self, prefix: str, upstream: str) -> None:
        """From now on, the files of commits like this one are under the prefix."""
        self.mount = mount = Mount(self.git, prefix, self.snapshot(upstream))
        mount.learn(self._snapshots)
        self._snapshots = {commit: tree for commit, tree in self._snapshots.items() if not mount.holds(commit)}

    def compared(self, commits: Sequence[str], paths: Sequence[str]) -> list[str]:
        """The last arguments of a `git diff-tree` of some paths between two commits. Empty if none is left."""
        return self.mount.compared(commits, paths) if self.mount else [*commits, "--", *paths]

    def commits(self, *selection: str, paths: Iterable[str] = (), stdin: Iterable[str] = ()) -> list[Commit]:
        """`git rev-list` with these options and full ids, newest first."""
        more = "".join(f"{revision}\n" for revision in stdin)
        command = ("rev-list", "--format=%P%x00%ct%x00%an%x00%s", *selection, "--", *paths)
        output = self.git(*command, stdin=more)
        lines = output.split("\n")
        commits = []
        for header, details in zip(lines[::2], lines[1::2], strict=False):
            parents, time, author, subject = details.split("\0", 3)
            sha = header.split()[1]
            commits.append(
                Commit(sha.lstrip("-"), tuple(parents.split()), int(time or 0), author, subject, sha[0] == "-")
            )
        return commits

    def merge_base(self, one: str, *others: str) -> str | None:
        """With several others, of a merge of them."""
        if one in others:
            return one
        if (key := (one, *others)) not in self._merge_bases:
            self._merge_bases[key] = self.git("merge-base", *key, ok=(0, 1)).strip() or None
        return self._merge_bases[key]

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.merge_base(ancestor, descendant) == ancestor

    def not_in(self, tip: str, commits: Sequence[str]) -> list[str]:
        """Those of these commits that the tip's history lacks, in one walk."""
        span = "".join(f"{commit}\n" for commit in (*commits, f"^{tip}"))
        outside = set(self.git("rev-list", "--stdin", stdin=span).split()) if commits else set()
        return [commit for commit in commits if commit in outside]

    def _entries(self, commit: str) -> dict[str, Entry]:
        try:
            listing = self.git("ls-tree", "-r", "-z", "--full-tree", commit)
        except GitError as error:
            raise CarrycheckError(
                f"The tree of {commit[:9]} is not whole in this clone. {_REFETCH} ({error})"
            ) from error
        entries = dict(map(self._records.__getitem__, listing.split("\0")[:-1]))
        if self.mount and self.mount.holds(commit):
            return {self.mount.prefix + path: entry for path, entry in entries.items()}
        return entries
