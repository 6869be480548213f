"""Which commits are upstream's. A remote settles it; without one, history and tags have to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from carrycheck.git import history, past_syncs, unfetched
from carrycheck.git.past_syncs import LONGEST_GAP, MOST_CANDIDATES
from carrycheck.git.refs import OWN_UPSTREAM, Ref, Refs
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.unfetched import CARRY_SUBJECT

_PLAIN_VERSION = re.compile(r"(?:^|[/-])v?\d+(?:\.\d+)+(?:-(?:alpha|beta|rc)[.\d]*)?$")
_TAGS = "refs/tags/"


@dataclass(frozen=True)
class Lineage:
    """Everything that these tips reach is upstream's."""

    tips: tuple[str, ...]
    source: str  # How that is known.
    is_guess: bool = False  # No remote vouches for them.
    unfetched: tuple[str, ...] = ()  # Tips that the remote's branches lack, as last fetched.


def find(
    repo: Repository,
    refs: Refs,
    tips: Sequence[str],
    forks: Sequence[Snapshot],
    url: str | None,
    known: Sequence[str],
    is_fresh: bool = False,
) -> Lineage | None:
    """`forks` are the head and, if there is one, the base. `known` are commits that the user says are upstream's.

    `is_fresh` says that upstream was fetched in this run.
    """
    base = forks[1] if len(forks) > 1 else None
    seeds, source = _by_remote(repo, refs, url, base)
    has_remote = bool(seeds)
    later = _unfetched(repo, [*seeds, *known], tips, forks) if has_remote and not is_fresh else []
    if not seeds and (seeds := list(past_syncs.latest(repo, refs, tips, forks))):
        source = "by history, with no upstream remote"
    seeds += [*known, *later]
    seeds += past_syncs.earlier(repo, seeds, forks) if base and seeds and not has_remote else []
    is_settled = has_remote or (repo.not_in(base.commit, seeds[:MOST_CANDIDATES]) if base else seeds)
    if not is_settled and (tags := _foreign_tags(refs, forks)):
        seeds, source = seeds + tags, "by tags, with no upstream remote"
    if not seeds:
        return None
    tips = tuple(dict.fromkeys([*seeds, *_upstream_tags(repo, refs, seeds, forks)]))
    return Lineage(tips, source or "by the revision that was given", bool(source) and not has_remote, tuple(later))


def _by_remote(repo: Repository, refs: Refs, url: str | None, base: Snapshot | None) -> tuple[list[str], str]:
    """A remote and `--fetch` count together, since either may be the one that is behind."""
    named = refs.remotes_at(url)
    fetched = [ref.sha for ref in refs.all if ref.full_name.startswith(OWN_UPSTREAM)]
    others = () if fetched else ("upstream", *(refs.remotes if base else ()))
    for name in dict.fromkeys([*named, *(["upstream"] if not url else ()), *others]):
        prefix = f"refs/remotes/{name}/"
        branches = [ref.sha for ref in refs.all if ref.full_name.startswith(prefix)]
        # Contributors call the fork itself `upstream`, and keep colleagues' copies of it under other names.
        if not branches or (name == "origin" and name not in named):
            continue
        if name in named or not base or not _is_copy(repo, refs, prefix, base, by_name=name == "upstream"):
            return branches + fetched, f"among the commits of the remote {name}"
    return fetched, "among the commits of the fetched upstream" if fetched else ""


def _unfetched(repo: Repository, seeds: Sequence[str], tips: Sequence[str], forks: Sequence[Snapshot]) -> list[str]:
    """What a colleague's sync brought of upstream, after the remote was last fetched."""
    base = forks[1].commit if len(forks) > 1 else None
    found = unfetched.merged(repo, seeds, tips, base)
    if base and not any(repo.is_ancestor(base, tip) for tip in tips):
        new = repo.commits(tips[0], "--stdin", stdin=[f"^{each}" for each in (base, *seeds)])
        line = history.first_parents(new, tips[0])
        # After a rebase, what lies between the carries and an upstream commit that the base has too.
        if line and line[-1].parents and repo.is_ancestor(line[-1].parents[0], base):
            own = repo.commits("--no-merges", base, f"^{tips[0]}")
            beneath = past_syncs.beneath_carries(line, {each.subject for each in own})
            is_upstreams = not repo.commits("-1", line[-1].parents[0], "--stdin", stdin=[f"^{each}" for each in seeds])
            found += unfetched.newer(repo, seeds, [each for each in line if is_upstreams and each.sha in beneath])
    return past_syncs.without_own_files(repo, seeds[0], found, forks)


def _is_copy(repo: Repository, refs: Refs, prefix: str, base: Snapshot, by_name: bool) -> bool:
    """A remote that has the target branch is the fork. One with another name must have no recent commit of it."""
    recent = repo.commits("--first-parent", f"--max-count={1 if by_name else LONGEST_GAP}", base.commit)
    carries = [each for each in recent[1:] if len(each.parents) > 1 or CARRY_SUBJECT.match(each.subject)]
    return bool(refs.containing((carries or recent[:1])[-1].sha, prefix))


def _foreign_tags(refs: Refs, forks: Sequence[Snapshot]) -> list[str]:
    """A squash leaves no trace in history. Version tags outside the fork's own line may be what it brought."""
    apart = refs.diverged_from(forks[-1].commit, _TAGS)
    return [ref.sha for ref in apart if _PLAIN_VERSION.search(ref.name) and ref.sha != forks[0].commit]


def _upstream_tags(repo: Repository, refs: Refs, seeds: Sequence[str], forks: Sequence[Snapshot]) -> list[str]:
    """Releases are often tagged off any branch. But the fork tags too, and its tags hold its own commits."""
    tags = [ref for ref in refs.all if ref.is_tag]
    suspects: set[Ref] = set()
    for fork in forks if tags else ():
        own = repo.commits("--first-parent", fork.commit, "--stdin", stdin=[f"^{seed}" for seed in seeds])
        if own:
            suspects.update(refs.containing(own[-1].sha, _TAGS))
    plain = [ref for ref in tags if ref in suspects and _PLAIN_VERSION.search(ref.name)][:MOST_CANDIDATES]
    lacking = past_syncs.lacking_files(repo, [seeds[0], *(ref.sha for ref in plain)], forks) if plain else {}
    if own_files := lacking.get(seeds[0]):
        suspects -= {ref for ref in plain if own_files <= lacking[ref.sha]}
    return [ref.sha for ref in tags if ref not in suspects]
