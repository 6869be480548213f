"""Runs the user's own command, for `--check-with`, on a copy of a tree. Nothing else runs a repository's code."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from carrycheck.errors import CarrycheckError
from carrycheck.git import process, worktree, writing
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot

_CANNOT_RUN = (126, 127)  # A shell's own exit codes.


class Command:
    def __init__(self, repo: Repository, line: str) -> None:
        self.line, self._repo = line, repo
        self._said: dict[str, dict[str, str]] = {}

    def complaints(self, tree: Snapshot) -> dict[str, str]:
        """Nothing if it passes. Else its lines, by their text without numbers, which shift with any edit."""
        if (oid := writing.write_tree(self._repo, tree)) not in self._said:
            self._said[oid] = self._run(oid)
        return self._said[oid]

    def _run(self, oid: str) -> dict[str, str]:
        with TemporaryDirectory() as scratch:
            (root := Path(scratch, "tree")).mkdir()
            env = {**worktree.unfiltered(self._repo), "GIT_DIR": str(self._repo.git_dir), "GIT_WORK_TREE": str(root)}
            env["GIT_INDEX_FILE"] = f"{scratch}/index"
            process.run(root, "-c", "core.sparseCheckout=false", "read-tree", "--reset", "-u", oid, env=env)
            done = subprocess.run(
                self.line,
                shell=True,
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        lines = done.stdout.decode(errors="replace").replace(f"{root}/", "").splitlines()
        if done.returncode in _CANNOT_RUN:
            raise CarrycheckError(f"--check-with cannot run `{self.line}`: {''.join(lines[-1:])}")
        lines = [each.strip() for each in lines if each.strip() and not each.startswith("#")]
        said = {re.sub(r"\d+", "", each): each for each in (*lines, f"it exits with {done.returncode}")}
        return said if done.returncode else {}
