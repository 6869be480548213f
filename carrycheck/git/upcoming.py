"""Chooses the trees of a sync that is yet to be made, or that git is in the middle of."""

from __future__ import annotations

from collections.abc import Mapping

from carrycheck.errors import CarrycheckError
from carrycheck.git import upstream_folder
from carrycheck.git.inference import Chooser, Given
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.model.findings import Remark

_UPSTREAM = "refs/remotes/upstream/"


def under_way(repo: Repository) -> dict[str, Given]:
    """The base and upstream of a merge or a rebase in progress."""
    refs = Refs(repo)
    if rebase := refs.rebasing():
        return {
            "base": Given(rebase.original, "the branch before the rebase"),
            "upstream": Given(rebase.onto, "what it is being rebased onto"),
        }
    if (merging := refs.merging()) and (head := repo.find("HEAD")):
        # Some start from upstream's commit, and merge the fork into it.
        is_reversed = refs.containing(head, _UPSTREAM) and not refs.containing(merging[0], _UPSTREAM)
        base, upstream = (merging[0], head) if is_reversed else (head, merging[0])
        return {
            "base": Given(base, "the fork's side of the merge under way"),
            "upstream": Given(upstream, "upstream's side of it"),
        }
    return {}


def revisions(repo: Repository, named: Mapping[str, Given]) -> dict[str, Given]:
    """With what was not named taken from git's state."""
    state = {} if "upstream" in named and not _is_state(repo, named["upstream"]) else under_way(repo)
    found = {"base": Given("HEAD", "the checked-out commit"), **state, **named}
    if "upstream" not in found:
        raise CarrycheckError("No merge or rebase is under way. Name what to merge: `carrycheck plan UPSTREAM`.")
    return found


def _is_state(repo: Repository, upstream: Given) -> bool:
    return (state := under_way(repo).get("upstream")) is not None and Refs(repo).find(
        upstream.revision
    ) == state.revision


def sync(repo: Repository, chooser: Chooser, url: str | None) -> Sync:
    """Its head is a merge that takes upstream's side of every file that upstream changed and the fork has kept."""
    chosen = chooser.before_merge(url)
    old, base, upstream = (repo.snapshot(chosen[tree].sha) for tree in ("old_upstream", "base", "upstream"))
    upstream_folder.check(old, base, chosen["old_upstream"].name)
    upstream_folder.check(upstream, base, chosen["upstream"].name)
    if old is not upstream and repo.is_ancestor(upstream.commit, old.commit):
        theirs, ours = chosen["upstream"].name, chosen["old_upstream"].name
        raise CarrycheckError(f"{theirs} is older than {ours}, which the fork is built on. Name a later revision.")
    entries = dict(base.entries)
    for path in upstream.differs_from(old):
        if path not in upstream:
            entries.pop(path, None)
        elif path in base or path not in old:
            entries[path] = upstream.entries[path]
    head = Snapshot(repo.objects, base.commit, lambda: entries, uncommitted=True)
    is_under_way = [one.revision for one in under_way(repo).values()] == [base.commit, upstream.commit]
    listing = repo.git("ls-files", "--unmerged", "-z") if is_under_way else ""
    unmerged = dict.fromkeys(record.partition("\t")[2] for record in listing.split("\0")[:-1])
    notes = []
    if old is upstream:
        notes.append(f"The fork is built on {chosen['upstream'].name} already, so there is nothing to merge.")
    if is_under_way and Refs(repo).rebasing():
        notes.append("In a rebase, git calls upstream's side --ours, and the fork's --theirs.")
    return Sync(
        repo,
        head,
        base,
        upstream,
        old,
        chosen,
        tips=(base.commit,),
        unmerged=tuple(unmerged),
        notes=tuple(map(Remark, notes)),
    )
