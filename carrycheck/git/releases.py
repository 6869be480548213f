"""Which release a commit is, by its tags."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from carrycheck.git.repository import Repository
from carrycheck.git.sync import Sync

_VERSION = re.compile(r"(?<![\d.])(\d+\.\d+(?:\.\d+)?)(-?(?:rc|alpha|beta)[.-]?\d*)?$")


@dataclass(frozen=True)
class Release:
    tag: str
    version: str  # "1.6.2"
    commit: str
    final: bool

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(int(part[:9]) for part in self.version.split("."))


class Releases:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    @cached_property
    def all(self) -> list[Release]:
        """Final releases first, and of several tags for one release the shortest."""
        listing = self._repo.git(
            "for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(*objectname)", "refs/tags"
        )
        rows = [(words, _VERSION.search(words[0])) for line in listing.splitlines() if (words := line.split())]
        found = [Release(words[0], match[1], words[-1], not match[2]) for words, match in rows if match]
        return sorted(found, key=lambda release: (not release.final, len(release.tag), release.tag))

    def of(self, sync: Sync, tree: str) -> Release | None:
        """`tree` is "upstream" or "old_upstream". Its name decides between tags, and serves where there is none."""
        if tree not in sync.revisions:
            return None
        commit, name = sync.revisions[tree].sha, sync.revisions[tree].name
        tagged = [release for release in self.all if release.commit == commit]
        named = [release for release in tagged if name.endswith(release.tag)]
        if tagged:
            return (named or tagged)[0]
        match = _VERSION.search(name)
        return Release(name, match[1], commit, not match[2]) if match and match[1].count(".") == 2 else None

    def latest_in(self, sync: Sync, tree: str) -> Release | None:
        """The release that the tree is, or else the last one before it."""
        if (exact := self.of(sync, tree)) or tree not in sync.revisions or not self.all:
            return exact
        options = ("--tags", "--abbrev=0", "--match=*[0-9].[0-9]*")
        tag = self._repo.git("describe", *options, sync.revisions[tree].sha, ok=(0, 128)).strip()
        return next((release for release in self.all if release.tag == tag), None)
