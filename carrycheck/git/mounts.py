"""An upstream that lives in a subfolder of the fork. Its commits are read as if their files were there."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, product

from carrycheck.git.snapshot import Snapshot

_MOST_SIGNS = 10  # Some of these files may be newer than a commit, or deleted by the fork.


class Mount:
    def __init__(self, git: Callable[..., str], prefix: str, upstream: Snapshot) -> None:
        """`prefix` ends in a slash. `upstream` is any of its trees, as git has it."""
        self.prefix = prefix
        self._git = git
        self._known: dict[str, bool] = {}
        # What only a tree of the fork has. Upstream may itself have a folder of the prefix's name.
        inner = (prefix + path for path in sorted(upstream.entries, key=lambda path: (path.count("/"), path)))
        signs = (path for path in inner if path not in upstream and "\n" not in path)
        self._signs = list(islice(signs, _MOST_SIGNS)) if prefix[:-1] in upstream.folders else [prefix[:-1]]

    def learn(self, commits: Iterable[str]) -> None:
        """One git process sorts them all."""
        if new := [commit for commit in dict.fromkeys(commits) if commit not in self._known]:
            asked = list(product(new, self._signs))
            stdin = "".join(f"{commit}:{sign}\n" for commit, sign in asked)
            answers = self._git("cat-file", "--batch-check=found", stdin=stdin).split("\n")
            forks = {commit for (commit, _), answer in zip(asked, answers, strict=False) if answer == "found"}
            self._known |= {commit: commit not in forks for commit in new}

    def holds(self, commit: str) -> bool:
        """Its tree is laid out as upstream's. So is that of a commit which `git subtree --squash` made."""
        self.learn([commit])
        return self._known[commit]

    def within(self, paths: Iterable[str]) -> list[str]:
        """Those under the prefix, as upstream names them."""
        return [path.removeprefix(self.prefix) for path in paths if path.startswith(self.prefix)]

    def compared(self, commits: Sequence[str], paths: Sequence[str]) -> list[str]:
        """The last arguments of a `git diff-tree` that may be between the two layouts. Empty if no path is left."""
        if not any(map(self.holds, commits)):
            return [*commits, "--", *paths]
        trees = (commit if self.holds(commit) else f"{commit}:{self.prefix}" for commit in commits)
        return [*trees, "--", *inner] if (inner := self.within(paths)) else []
