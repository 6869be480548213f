"""Branches, tags and remotes, and what a merge or rebase in progress has left in the git folder."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from functools import cached_property

from carrycheck.git.repository import Repository

# Where `--fetch` keeps what it gets, apart from the user's own refs.
OWN = "refs/carrycheck/"
OWN_ORIGIN, OWN_UPSTREAM = f"{OWN}origin/", f"{OWN}upstream/"
_PREFIX = re.compile(rf"^(?:{OWN_UPSTREAM}tags/|{OWN}|refs/(?:heads|tags|remotes)/)")
_VERSION = re.compile(r"\d+\.\d+|v\d+$")


@dataclass(frozen=True)
class Ref:
    full_name: str
    sha: str

    @property
    def name(self) -> str:
        return _PREFIX.sub("", self.full_name).replace("upstream/heads/", "upstream/")

    @property
    def is_branch(self) -> bool:
        return self.full_name.startswith(("refs/heads/", "refs/remotes/", OWN_ORIGIN))

    @property
    def is_tag(self) -> bool:
        return self.full_name.startswith(("refs/tags/", f"{OWN_UPSTREAM}tags/"))

    @property
    def is_version(self) -> bool:
        return self.is_tag and bool(_VERSION.search(self.name))


@dataclass(frozen=True)
class Rebase:
    """A rebase in progress: of which tip, onto what, and the commit of the old tip that it has come to."""

    original: str
    onto: str
    reached: str | None


class Refs:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._beyond: dict[tuple[str, str], dict[str, bool]] = {}

    @cached_property
    def all(self) -> list[Ref]:
        """Refs that lead to a commit, newest first."""
        fields = "%(objecttype) %(objectname) %(*objecttype) %(*objectname) %(symref) %(refname)"
        found = []
        for line in self._repo.git("for-each-ref", "--sort=-creatordate", f"--format={fields}").split("\n"):
            kind, sha, peeled_kind, peeled, target, name = line.split(" ") if line else [""] * 6
            if "commit" in (kind, peeled_kind) and not target:
                found.append(Ref(name, peeled or sha))
        return found

    def containing(self, sha: str, prefix: str = "refs/") -> list[Ref]:
        """Those whose history has this commit."""
        beyond = self._walk(sha, prefix)
        return [ref for ref in self._under(prefix) if ref.sha == sha or beyond.get(ref.sha)]

    def diverged_from(self, sha: str, prefix: str) -> list[Ref]:
        """Those that are neither in this commit's history nor have it in theirs."""
        beyond = self._walk(sha, prefix)
        return [ref for ref in self._under(prefix) if beyond.get(ref.sha) is False]

    def _under(self, prefix: str) -> list[Ref]:
        return [ref for ref in self.all if ref.full_name.startswith(prefix)]

    def _walk(self, sha: str, prefix: str) -> dict[str, bool]:
        """What the refs reach and the commit does not, and whether each descends from it.

        `for-each-ref --contains` would walk the whole history again for every branch.
        """
        if (sha, prefix) not in self._beyond:
            span = "".join(f"{ref.sha}\n" for ref in self._under(prefix)) + f"^{sha}\n"
            descends: dict[str, bool] = {}
            for line in self._repo.git(
                "rev-list", "--topo-order", "--reverse", "--parents", "--stdin", stdin=span
            ).splitlines():
                commit, *parents = line.split()
                descends[commit] = sha in parents or any(map(descends.get, parents))
            self._beyond[sha, prefix] = descends
        return self._beyond[sha, prefix]

    def name_of(self, sha: str) -> str:
        """A version tag if there is one, since hygiene compares it with the pull request's title."""
        named = [ref for ref in self.all if ref.sha == sha and ref.full_name != "refs/stash"]
        best = min(named, key=lambda ref: (not ref.is_version, not ref.is_tag, len(ref.name), ref.name), default=None)
        return best.name if best else sha[:9]

    def find(self, revision: str) -> str | None:
        """The commit that a revision names here, or would name if what `--fetch` got were the user's own."""
        if (found := self._repo.find(revision)) or not revision:
            return found
        names = (revision, f"origin/{revision}")
        return next((ref.sha for ref in self.all if ref.full_name.startswith(OWN) and ref.name in names), None)

    def branch_of(self, revision: str) -> str | None:
        """The full name of the branch that a revision names, if it names one."""
        if revision == "HEAD":
            return self.target_of("HEAD") or self.rebased_branch()
        names = (f"refs/heads/{revision}", f"refs/remotes/{revision}", f"{OWN}{revision}", f"{OWN_ORIGIN}{revision}")
        branches = {ref.full_name for ref in self.all if ref.is_branch}
        return next((name for name in names if name in branches), None)

    def target_of(self, symbolic: str) -> str | None:
        return self._repo.git("symbolic-ref", "--quiet", symbolic, ok=(0, 1, 128)).strip() or None

    @cached_property
    def remotes(self) -> dict[str, str]:
        """URLs by the remote's name."""
        settings = self._repo.settings(r"^remote\..*\.url$")
        return {key.removeprefix("remote.").removesuffix(".url"): url for key, url in settings.items()}

    def remotes_at(self, url: str | None) -> list[str]:
        return [name for name, theirs in self.remotes.items() if url and project_of(theirs) == project_of(url)]

    def merging(self) -> tuple[str, ...]:
        """git runs `pre-merge-commit` before it writes MERGE_HEAD. Until then only `GITHEAD_<id>` names the commits."""
        if written := self._state("MERGE_HEAD").split():
            return tuple(filter(None, map(self._repo.find, written)))
        named = (self._repo.find(name.removeprefix("GITHEAD_")) for name in os.environ if name.startswith("GITHEAD_"))
        commits = list(filter(None, named))
        return tuple(self._repo.not_in("HEAD", commits))  # A hook that runs after the commit has them too.

    def rebasing(self) -> Rebase | None:
        for folder in ("rebase-merge", "rebase-apply"):
            original, onto = (self._repo.find(self._state(f"{folder}/{name}")) for name in ("orig-head", "onto"))
            if original and onto:
                done = re.findall(r"(?m)^\w+ (?:-[cC] )?([0-9a-f]{7,})", self._state(f"{folder}/done"))
                return Rebase(original, onto, self._repo.find(done[-1] if done else "REBASE_HEAD"))
        return None

    def rebased_branch(self) -> str | None:
        name = self._state("rebase-merge/head-name") or self._state("rebase-apply/head-name")
        return name if name.startswith("refs/heads/") else None

    def _state(self, name: str) -> str:
        try:
            return (self._repo.git_dir / name).read_text(errors="replace").strip()
        except OSError:
            return ""


def branch_name(full_name: str) -> str:
    """Without its remote."""
    return full_name.split("/", 3 if full_name.startswith(("refs/remotes/", OWN_ORIGIN)) else 2)[-1]


def project_of(url: str) -> str:
    """`host/owner/name`, whichever way a URL is spelt. Credentials are left out."""
    return re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?|(?:\.git)?/*$", "", url.strip()).replace(":", "/", "://" not in url)
