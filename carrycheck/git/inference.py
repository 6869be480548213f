"""Chooses the four trees, and says why. Where it cannot tell, it says what would settle it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from carrycheck.errors import CarrycheckError
from carrycheck.findings import TREES, NotChecked, Remark, Revision
from carrycheck.git import lineage, unfetched, upstream_folder, workflows, worktree
from carrycheck.git.nearest import Match, Nearest
from carrycheck.git.refs import OWN_UPSTREAM, Rebase, Refs, branch_name
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.git.targets import Branches

_UPSTREAMS = {"upstream", "old_upstream"}
_MOST_BASES_TRIED = 3
_ADD_REMOTE = (
    "Name them with --upstream and --old-upstream, or run `git remote add upstream URL && git fetch upstream`, "
    "or pass --fetch with --upstream-url or `upstream.url` in carries.yaml."
)
_UNMERGED = (
    "the head is upstream's branch and has none of the fork's work, which only the merge will bring. "
    "Merge the target branch into it, or name the merge with --head."
)
_NOT_MERGED = "the head has not merged {0}. To see what that merge will put at risk, run `carrycheck plan {0}`."
_REBASING = (
    "A rebase is under way, so the commits that it has yet to replay were not looked for. "
    "Go on with `git rebase --continue`, and verify again when it is done."
)
_DEEPEN = "Run `git fetch --unshallow`, or pass --fetch."
_WIDEN = (
    "Pass --fetch, or run `git remote set-branches origin '*' && git fetch origin`, or name the target with --base."
)
_REFRESH = "Run `git fetch --all --tags`, or pass --fetch, or name the release with --upstream."


@dataclass(frozen=True)
class Given:
    """A revision that the user or CI names."""

    revision: str
    why: str
    name: str | None = None


@dataclass(frozen=True)
class Setting:
    """What is known of the run, beside the revisions."""

    url: str | None = None  # Upstream's.
    is_fresh: bool = False  # Upstream was fetched just now.
    is_pull_request: bool = False
    merge: str | None = None  # CI's own merge of the pull request.
    title: str | None = None


class Chooser:
    """Knows the head from the start, since the head's configuration may name the upstream."""

    def __init__(self, repo: Repository, asked: Mapping[str, Given], branch: str | None = None) -> None:
        self._repo = repo
        self._refs = Refs(repo)
        self._chosen = {tree: self._resolve(tree, one) for tree, one in asked.items()}
        self._notes: list[Remark | NotChecked] = []
        self._blind_spot = ""
        self._rebase: Rebase | None = None
        self._unmerged: tuple[str, ...] = ()
        self._setting = Setting()
        self._unfetched: set[str] = set()
        self._is_vouched = False  # A remote tells which commits are upstream's.
        self._has_named_base = "base" in asked
        self._head_name = asked["head"].revision if "head" in asked else None
        if "head" in asked:
            self.head = repo.snapshot(self._chosen["head"].sha)
            self._tips: tuple[str, ...] = (self.head.commit,)
            self._own_ref = self._refs.branch_of(asked["head"].revision)
        else:
            self._take_checkout()
        self._branch = branch or (self._own_ref and branch_name(self._own_ref))

    def sync(self, setting: Setting) -> Sync:
        chosen, self._setting = self._chosen, setting
        self._locate()
        if "base" not in chosen:
            self._find_base()
        elif not chosen.keys() >= _UPSTREAMS:
            chosen |= self._upstreams(self._repo.snapshot(chosen["base"].sha))
            self._explain_gaps()
        self._leave_unmerged_upstream()
        awaits_merge = self._awaits_merge()
        if awaits_merge and setting.merge:
            self.head, self._tips, awaits_merge = self._repo.snapshot(setting.merge), (setting.merge,), False
            why = "the merge that CI made, since the head is upstream's branch"
            chosen["head"] = Revision(setting.merge, "HEAD", why)
        elif awaits_merge:
            self._blind_spot = _UNMERGED
        trees = {tree: self._repo.snapshot(revision.sha) for tree, revision in chosen.items()} | {"head": self.head}
        if "old_upstream" in trees and "base" in trees:
            upstream_folder.check(trees["old_upstream"], trees["base"], chosen["old_upstream"].name)
        if "upstream" in trees:
            upstream_folder.check(trees["upstream"], self.head, chosen["upstream"].name)
        if "base" in trees and self._repo.is_shallow and not self._repo.merge_base(trees["base"].commit, self._tips[0]):
            reason = f"The clone is shallow, so losses cannot be told from the fork's own changes. {_DEEPEN}"
            self._notes.append(NotChecked("", reason))
        reached = self._rebase.reached if self._rebase and chosen["base"].sha == self._rebase.original else None
        if self._repo.mount and "upstream" in trees:
            self._notes.append(
                Remark(f"Upstream lives in {self._repo.mount.prefix}, and was compared with that folder.")
            )
        if self._rebase:
            self._notes.append(Remark(_REBASING))
        if self._unmerged:
            self._notes.append(Remark("`carrycheck plan` names the carries in each file that has a conflict."))
        return Sync(
            self._repo,
            **trees,
            revisions={tree: chosen[tree] for tree in TREES if tree in chosen},
            branch=self._branch,
            tips=self._tips,
            unmerged=self._unmerged,
            replayed_to=reached,
            notes=tuple(self._notes),
            blind_spot=self._blind_spot,
            awaits_merge=awaits_merge,
        )

    def _leave_unmerged_upstream(self) -> None:
        """Against an upstream that the head has not merged, all that upstream changed would count as lost."""
        chosen = self._chosen
        if chosen.keys() == set(TREES) and self._is_unmerged(*(chosen[tree].sha for tree in TREES[:3])):
            self._blind_spot = _NOT_MERGED.format(chosen.pop("upstream").name)
            del chosen["old_upstream"]
            if not self._has_named_base:
                del chosen["base"]

    def _is_unmerged(self, old: str, base: str, upstream: str) -> bool:
        trees = [self._repo.snapshot(sha) for sha in (old, base, upstream)]
        return workflows.is_unmerged(self._repo, [*trees, self.head], self._tips)

    def _awaits_merge(self) -> bool:
        if self._chosen.keys() != set(TREES) or self._rebase:
            return False
        trees = [self.head if tree == "head" else self._repo.snapshot(self._chosen[tree].sha) for tree in TREES]
        # A rebase leaves a branch of the fork's. A head that goes by upstream's own name for it is no rebase.
        is_upstreams = self.head.commit == self._chosen["upstream"].sha and any(
            ref.is_tag or ref.full_name.startswith(("refs/remotes/upstream/", OWN_UPSTREAM))
            for ref in self._refs.all
            if self._head_name in (ref.name, ref.full_name)
        )
        return workflows.awaits_merge(self._repo, trees, self._setting.is_pull_request or is_upstreams)

    def upstream_of_head(self, url: str | None) -> Revision:
        """What the head is built on, whether or not a sync is under way.

        With no base to hold it against, history alone cannot tell the fork's commits and tags from upstream's.
        """
        self._setting = Setting(url)
        self._locate()
        if "upstream" in self._chosen:
            found = self._chosen["upstream"]
        elif (
            (nearest := self._nearest([self.head]))
            and self._is_vouched
            and (match := nearest.to(self.head, self._tips))
        ):
            found = self._revision(match)
        else:
            cause = "" if self._is_vouched else ": this clone has no branch of an upstream remote"
            add = "" if "upstream" in self._refs.remotes else f"git remote add upstream {url or 'URL'} && "
            remedy = f"Run `{add}git fetch upstream`, or name the commit with --upstream."
            remedy += " The clone is shallow too: run `git fetch --unshallow`." * self._repo.is_shallow
            raise CarrycheckError(f"Cannot tell which upstream commit this branch is built on{cause}. {remedy}")
        upstream_folder.check(self._repo.snapshot(found.sha), self.head, found.name)
        return found

    def before_merge(self, url: str | None) -> dict[str, Revision]:
        """The three trees of a sync that is yet to be made. The head stands for the base."""
        self._setting = Setting(url)
        self._locate()
        chosen = self._chosen | self._upstreams(self.head)
        if "old_upstream" not in chosen:
            remedy = _DEEPEN if self._repo.is_shallow else "Name it with --old-upstream."
            raise CarrycheckError(f"Cannot tell which upstream commit the fork is built on. {remedy}")
        old, new = chosen["old_upstream"].sha, chosen["upstream"].sha
        shared = self._repo.merge_base(self.head.commit, new)
        # A fork whose carry upstream has just taken is near to that release in content, too.
        is_by_content = (
            "old_upstream" not in self._chosen and shared not in (None, new) and self._repo.is_ancestor(new, old)
        )
        if shared and is_by_content and not workflows.was_squashed(self.head, *map(self._repo.snapshot, (shared, old))):
            chosen["old_upstream"] = self._revision(Match(shared, "the newest one in its history"))
        return {tree: chosen[tree] for tree in TREES if tree != "head"}

    @property
    def head_revision(self) -> Revision:
        return self._chosen["head"]

    def _locate(self) -> None:
        """The old upstream comes first: before a merge, the fork has only that one's files."""
        if named := self._chosen.get("old_upstream") or self._chosen.get("upstream"):
            upstream_folder.locate(self._repo, named.sha, self.head, self._chosen.get("upstream", named).sha)

    def _resolve(self, tree: str, one: Given) -> Revision:
        if not (sha := self._refs.find(one.revision)):
            remedy = _DEEPEN if self._repo.is_shallow else "Check its spelling, or `git fetch` the remote that has it."
            label = tree.replace("_", " ")
            raise CarrycheckError(f"This clone has no commit {one.revision!r} (the {label}, {one.why}). {remedy}")
        is_id = sha.startswith(one.revision)
        return Revision(sha, one.name or (self._refs.name_of(sha) if is_id else one.revision), one.why)

    def _take_checkout(self) -> None:
        repo, refs = self._repo, self._refs
        if not (commit := repo.find("HEAD")):
            raise CarrycheckError("HEAD has no commit yet. Name the revision to check with --head.")
        self.head, self._tips, why = repo.snapshot(commit), (commit,), "the checked-out commit"
        self._own_ref = refs.branch_of("HEAD")
        if repo.work_tree:
            self.head, self._unmerged = worktree.read(repo, repo.work_tree, commit)
            self._tips, self._rebase = (commit, *refs.merging()), refs.rebasing()
            if len(self._tips) > 1 and not self.head.uncommitted:
                self.head = Snapshot(repo.objects, commit, lambda: repo.snapshot(commit).entries, uncommitted=True)
            if self._rebase or len(self._tips) > 1:
                why = f"the working tree, in the middle of a {'rebase' if self._rebase else 'merge'}"
            elif self.head.uncommitted:
                why = "the working tree, with its uncommitted changes"
        if self._rebase:
            self._chosen.setdefault(
                "base",
                Revision(self._rebase.original, refs.name_of(self._rebase.original), "the branch before the rebase"),
            )
            self._chosen.setdefault(
                "upstream",
                Revision(self._rebase.onto, refs.name_of(self._rebase.onto), "what it is being rebased onto"),
            )
        self._chosen["head"] = Revision(commit, branch_name(self._own_ref) if self._own_ref else commit[:9], why)

    def _find_base(self) -> None:
        """A base that nobody named counts only if a sync lies between it and the head."""
        blind, doubt = False, None
        branches = Branches(self._repo, self._refs, self.head.commit, self._own_ref, self._branch)
        for base in branches.likely_targets(self.head)[:_MOST_BASES_TRIED]:
            found = self._upstreams(self._repo.snapshot(base.sha))
            trees = {**found, **self._chosen}
            if not trees.keys() >= _UPSTREAMS:
                blind = True
            elif self._is_newer(trees["upstream"], trees["old_upstream"]):
                if self._went_back_from(trees["old_upstream"]):
                    continue
                self._chosen |= {"base": base, **found}
                return
            elif trees["upstream"].sha == trees["old_upstream"].sha:
                doubt = doubt or self._unseen_sync(base.sha, trees["upstream"].name)
        lacks_targets = branches.lack_targets and not branches.were_fetched
        if "upstream" in self._chosen and self._leave_to_plan():
            return
        if self._chosen.keys() & _UPSTREAMS:
            remedy = _WIDEN if lacks_targets else "Name it with --base."
            raise CarrycheckError(f"Cannot tell which branch this sync is for. {remedy}")
        if self._repo.is_shallow:
            self._notes.append(NotChecked("", f"The clone is too shallow to tell whether this is a sync. {_DEEPEN}"))
        elif lacks_targets:
            reason = "The clone has no branch that this one could be for, so it cannot tell whether this is a sync."
            self._notes.append(NotChecked("", f"{reason} {_WIDEN}"))
        elif doubt:
            self._notes.append(NotChecked("", f"No carry was checked: {doubt}"))
        elif blind:
            self._notes.append(NotChecked("", f"If this is a sync, its upstream commits are unknown. {_ADD_REMOTE}"))
        left_out = "so lost carries were not looked for. To compare with a target branch, name it with --base"
        self._notes.append(Remark(f"No sync is in sight, {left_out}."))

    def _went_back_from(self, old: Revision) -> bool:
        """The head reverted a sync, so it is not on its way to the upstream that was named."""
        named = self._chosen.get("upstream")
        if not named or any(self._repo.is_ancestor(named.sha, tip) for tip in self._tips):
            return False
        own = self._upstreams(self.head).get("old_upstream")
        return own is not None and own.sha != old.sha and not self._is_newer(own, old)

    def _leave_to_plan(self) -> bool:
        """With no target branch in sight: whether the head is the fork as it stands, before the named sync."""
        found = self._chosen | self._upstreams(self.head)
        if "old_upstream" not in found or not self._is_unmerged(
            found["old_upstream"].sha, self.head.commit, found["upstream"].sha
        ):
            return False
        for tree in _UPSTREAMS:
            self._chosen.pop(tree, None)
        self._blind_spot = _NOT_MERGED.format(found["upstream"].name)
        return True

    def _is_newer(self, upstream: Revision, old: Revision) -> bool:
        """A release branch is built on an older upstream than the trunk is, or on later patches of an older one."""
        repo = self._repo
        if repo.is_ancestor(upstream.sha, old.sha):
            return False
        if repo.is_ancestor(old.sha, upstream.sha):
            return True
        return repo.commits("--no-walk", upstream.sha)[0].time >= repo.commits("--no-walk", old.sha)[0].time

    def _unseen_sync(self, base: str, newest: str) -> str | None:
        """Why there may be a sync, though the head has no more of upstream than the base, as far as the clone knows."""
        if self._setting.is_fresh:
            return None
        names = [name for name in (self._branch, self._setting.title) if name]
        if not (words := unfetched.announcement(self._repo, self._tips, base, names)):
            return None
        remedy = _REFRESH if self._is_vouched else _ADD_REMOTE
        return f'"{words}" speaks of a sync, but the head has no known commit of upstream after {newest}. {remedy}'

    def _nearest(self, forks: list[Snapshot]) -> Nearest | None:
        known = [self._chosen[tree].sha for tree in ("upstream", "old_upstream") if tree in self._chosen]
        setting = self._setting
        found = lineage.find(self._repo, self._refs, self._tips, forks, setting.url, known, setting.is_fresh)
        if found and not known:
            upstream_folder.locate(self._repo, found.tips[0], self.head)
        self._is_vouched = bool(found and not found.is_guess)
        self._unfetched.update(found.unfetched if found else ())
        return Nearest(self._repo, found, {ref.sha for ref in self._refs.all if ref.is_version}) if found else None

    def _upstreams(self, base: Snapshot) -> dict[str, Revision]:
        """Whichever of the two upstream trees is not chosen yet and can be found."""
        missing = _UPSTREAMS - self._chosen.keys()
        if not missing or not (nearest := self._nearest([self.head, base])):
            return {}
        if "upstream" in missing:
            old, new = nearest.pair(base, self.head, self._tips)
        else:
            old, new = nearest.to(base, [base.commit]), Match(self._chosen["upstream"].sha, "")
        if old and new:
            old = nearest.release_under(old, new.sha)
        guessed = [self._repo.snapshot(each.sha) for each in (old, new) if each and nearest.lineage.is_guess]
        if any(upstream_folder.is_stranger(tree, base) for tree in guessed):
            return {}  # History holds another project that was once merged in.
        matches = {"old_upstream": old, "upstream": new}
        return {tree: self._revision(match) for tree, match in matches.items() if match and tree in missing}

    def _revision(self, match: Match) -> Revision:
        why = "taken for upstream's, since it grew from upstream after that was last fetched"
        return Revision(match.sha, self._refs.name_of(match.sha), why if match.sha in self._unfetched else match.why)

    def _explain_gaps(self) -> None:
        chosen = self._chosen
        if not chosen.keys() >= _UPSTREAMS:
            remedy = f"{_DEEPEN} {_ADD_REMOTE}" if self._repo.is_shallow else _ADD_REMOTE
            self._blind_spot = f"the upstream commits are unknown. {remedy}"
        elif chosen["upstream"].sha == chosen["old_upstream"].sha:
            same = chosen.pop("upstream").name
            del chosen["old_upstream"]
            if doubt := self._unseen_sync(chosen["base"].sha, same):
                self._blind_spot = doubt
                return
            self._notes.append(
                Remark(
                    f"The base and the head are both built on upstream's {same}: this is no sync, so lost carries "
                    "were not looked for. If it is one, fetch upstream or name the release with --upstream."
                )
            )
