"""Guesses where a head is headed, when neither the user nor CI names the base."""

from __future__ import annotations

import re
from collections import Counter

from carrycheck.findings import Revision
from carrycheck.git.refs import OWN, OWN_ORIGIN, Ref, Refs, branch_name
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot

_TRUNKS = ("main", "master", "dev", "develop", "devel", "trunk")
_NUMBERED = re.compile(r"([A-Za-z_-]*)\d+\.\d+(?:\.x|-[\w.]+)?")
_SYNCING = re.compile(r"(?i)sync|rebase|merge|bump|update|upgrade|upstream")
_OF_THE_FORK = ("refs/heads/", "refs/remotes/origin/", OWN_ORIGIN)
_MOST_BRANCHES = 60


class Branches:
    """The clone's branches, as seen from a head. `own_ref` is the one that it is on, and `own` what CI calls that."""

    def __init__(self, repo: Repository, refs: Refs, tip: str, own_ref: str | None, own: str | None = None) -> None:
        self._repo, self._refs, self._tip, self._own_ref = repo, refs, tip, own_ref
        self._all = [ref for ref in refs.all if ref.full_name.startswith(_OF_THE_FORK)]
        own = branch_name(own_ref) if own_ref else own
        names = {branch_name(ref.full_name) for ref in refs.all if ref.is_branch} | ({own} if own else set())
        self._by_name = {*_TRUNKS, *_release_branches(names)}
        # Nobody checks a branch out in a bare repository, so there HEAD names the default one.
        default = branch_name(refs.target_of("refs/remotes/origin/HEAD" if repo.work_tree else "HEAD") or "")
        # A clone of somebody's checkout takes whichever branch they stood on for the default.
        self._trunks = (*([default] if default and not _SYNCING.search(default) else ()), *_TRUNKS)
        self._lasting = {*self._trunks, *self._by_name}
        at_tip = (branch_name(ref.full_name) for ref in self._all if ref.sha == tip)
        # CI checks a release branch out detached.
        is_checkout = not own and tip == repo.find("HEAD")
        self._own = next((name for name in at_tip if name in self._lasting), None) if is_checkout else own

    @property
    def lack_targets(self) -> bool:
        """The head may be on a short-lived branch, and of `origin`'s long-lived ones the clone has none."""
        if self._own in self._by_name or "origin" not in self._refs.remotes:
            return False
        others = {branch_name(ref.full_name) for ref in self._all if not ref.full_name.startswith(OWN)} - {self._own}
        refspecs = self._repo.settings(r"^remote\.origin\.fetch$").values()
        has_all = any("*" in each for each in refspecs) and bool(others or self._own in self._lasting)
        return not has_all and not others & self._lasting

    @property
    def were_fetched(self) -> bool:
        return any(ref.full_name.startswith(OWN) for ref in self._all)

    def likely_targets(self, head: Snapshot) -> list[Revision]:
        """The likeliest first."""
        tip = self._tip
        candidates = [Revision(ref.sha, ref.name, "the branch that the head is nearest to") for ref in self._near(head)]
        if head.uncommitted:
            candidates.append(Revision(tip, self._own or tip[:9], "the commit under the uncommitted changes"))
        if len(parents := self._repo.commits("--no-walk", tip)[0].parents) > 1:
            why = "the first parent of the head, which is a merge"
            candidates.append(Revision(parents[0], self._refs.name_of(parents[0]), why))
        distinct: dict[str, Revision] = {}
        for each in candidates:
            if each.sha != tip or head.uncommitted:
                distinct.setdefault(each.sha, each)
        return list(distinct.values())

    def _near(self, head: Snapshot) -> list[Ref]:
        tip, own, trunks = self._tip, self._own, self._trunks
        ahead = {ref for ref in self._refs.containing(tip) if ref.sha != tip or not head.uncommitted}
        branches = [
            ref
            for ref in self._all
            if ref not in ahead
            and ref.full_name != self._own_ref
            # A long-lived branch is its own target. Any other has a twin that only holds the same sync.
            and (own not in self._lasting or branch_name(ref.full_name) == own)
        ]
        branches = sorted(branches, key=lambda ref: branch_name(ref.full_name) not in trunks)[:_MOST_BRANCHES]
        tips = {ref.sha for ref in branches}
        apart = {sha: int(self._repo.git("rev-list", "--count", "--first-parent", tip, f"^{sha}")) for sha in tips}

        def rank(ref: Ref) -> tuple[bool, bool, int, int, bool]:
            name = branch_name(ref.full_name)
            order = trunks.index(name) if name in trunks else len(trunks)
            is_local = ref.full_name.startswith("refs/heads/")
            return name not in self._lasting, name != own, apart[ref.sha], order, is_local

        return sorted(branches, key=rank)[:2]


def _release_branches(names: set[str]) -> set[str]:
    """Those that say so, and each of a row such as `product-1.4` and `product-1.5`."""
    rows = {name: match[1] for name in names if (match := _NUMBERED.fullmatch(name)) and not _SYNCING.search(name)}
    sizes = Counter(rows.values())
    return {
        name for name in names if name.startswith(("release", "stable")) or (name in rows and sizes[rows[name]] > 1)
    }
