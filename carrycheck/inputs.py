"""What an audit reads, from the flags, CI and the configuration together: its trees and its settings."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from carrycheck import config as configuration
from carrycheck import waivers
from carrycheck.config import Config
from carrycheck.errors import CarrycheckError
from carrycheck.findings import NotChecked
from carrycheck.forge.pull_request import PullRequest
from carrycheck.git import fetch as fetching
from carrycheck.git import history
from carrycheck.git.fetch import ORIGIN, Source
from carrycheck.git.inference import Chooser, Given, Setting
from carrycheck.git.refs import Refs, project_of
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.git.targets import Branches


def gather(
    repo: Repository,
    named: Mapping[str, str | None],
    request: PullRequest,
    file: Path | None,
    fetch: bool,
    url: str | None,
) -> tuple[Sync, Config]:
    """`named` are the revisions that the user gave, by tree."""
    asked = _given(named)
    is_pull_request = bool(request.head) and "head" not in asked
    gaps: list[NotChecked] = []
    if fetch:
        _fetch_history(repo, asked, request, is_pull_request)
    if is_pull_request:
        # The pull request's own head, not CI's merge: it is what the author can fix, and what links show.
        asked["head"] = Given(request.head or "HEAD", f"from {request.source}", request.branch)
        if "base" not in asked and (request.base or request.base_branch):
            asked["base"], gaps = _base_of(request, repo, fetch)
    url = url or _url_in(repo, asked["base"].revision if "base" in asked else "", file)
    claimed = None if url else _url_in(repo, asked["head"].revision if "head" in asked else "HEAD", file)
    fetched = (url or _to_fetch(Refs(repo), claimed)) if fetch else None
    if fetched:
        fetching.upstream(repo, fetched)
        url = fetched
    if fetch:
        fetching.trees(repo)

    branch = request.branch or (None if "head" in asked else request.pushed_branch)
    chooser = Chooser(repo, asked, branch)
    merge = repo.find("HEAD") if is_pull_request and _merged_into(request, repo) else None
    told = settings_of(repo, chooser, file)
    setting = Setting(url or told.upstream_url, bool(fetched), is_pull_request, merge, request.title)
    if not url and told.upstream_url and set(Refs(repo).remotes_at(told.upstream_url)) - {"upstream"}:
        # A head that named the fork itself as upstream would have no carries, so the base's word comes first.
        with suppress(CarrycheckError):
            unswayed = Chooser(repo, asked, branch).sync(replace(setting, url=None))
            if unswayed.base and unswayed.upstream:
                setting = replace(setting, url=_url_in(repo, unswayed.base.commit, file))
    sync = chooser.sync(setting)
    if fetch:
        upstreams = [tree.commit for tree in (sync.old_upstream, sync.upstream) if tree]
        fetching.blobs(repo, [each.sha for each in sync.revisions.values()], upstreams)
    settings = configuration.load(sync.head, file)
    waivers.validate(settings)
    return replace(sync, notes=(*gaps, *sync.notes)), settings


def gather_ahead(repo: Repository, named: Mapping[str, str | None], file: Path | None) -> tuple[Sync, Config]:
    """The same for a sync that is yet to be made."""
    from carrycheck.git import upcoming

    given = _given(named) | ({"upstream": Given(name, "as named")} if (name := named["upstream"]) is not None else {})
    asked = upcoming.revisions(repo, given)
    chooser = Chooser(repo, {**asked, "head": asked["base"]})
    settings = settings_of(repo, chooser, file)
    waivers.validate(settings)
    return upcoming.sync(repo, chooser, settings.upstream_url), settings


def settings_of(repo: Repository, chooser: Chooser, file: Path | str | None) -> Config:
    """The head's. From here on the repository knows where they say that upstream lives, unless a flag has said it."""
    settings = configuration.load(chooser.head, Path(file) if file else None)
    repo.prefix = settings.upstream_prefix if repo.prefix is None else repo.prefix
    return settings


def path_filter(paths: Sequence[str], trees: Sequence[Snapshot]) -> Callable[[str], bool]:
    """Whether a file is one of these paths, which start at the root, or lies under one. No path means all."""
    wanted = [posixpath.normpath(path) for path in paths]
    for path in wanted:
        if path != "." and not any(path in tree or path in tree.folders for tree in trees):
            raise CarrycheckError(f"Neither the fork nor upstream has {path}. Give paths from the repository's root.")
    prefixes = tuple(f"{path}/" for path in wanted)
    return lambda path: not wanted or "." in wanted or f"{path}/".startswith(prefixes)


def _given(named: Mapping[str, str | None]) -> dict[str, Given]:
    return {tree: Given(name, f"from --{tree.replace('_', '-')}") for tree, name in named.items() if name is not None}


def _fetch_history(repo: Repository, asked: Mapping[str, Given], request: PullRequest, is_pull_request: bool) -> None:
    """Makes a shallow or single-branch clone as good as a full one."""
    repo.go_online()
    base = request.base if _source_of(request, repo) == ORIGIN and not request.base_may_lag else None
    commits = [repo.find("HEAD"), request.head, base, *(one.revision for one in asked.values())]
    fetching.deepen(repo, filter(None, commits))
    if any(not repo.find(asked[tree].revision) for tree in ("base", "head") if tree in asked):
        fetching.branches(repo)
    elif not is_pull_request and "base" not in asked:
        refs, head = Refs(repo), asked["head"].revision if "head" in asked else "HEAD"
        if Branches(repo, refs, repo.find(head) or "", refs.branch_of(head), request.pushed_branch).lack_targets:
            fetching.branches(repo)


def _merged_into(request: PullRequest, repo: Repository) -> str | None:
    """If the checkout is CI's own merge of the pull request, the commit that it was merged into."""
    parents = history.recorded_parents(repo, checked_out) if (checked_out := repo.find("HEAD")) else []
    return repo.find(parents[0]) if parents[1:] == [request.head] else None


def _source_of(request: PullRequest, repo: Repository) -> Source:
    """Where the target branch is. `origin` may be the contributor's copy, whose branch of that name is months old."""
    if not (target := request.target):
        return ORIGIN
    projects = {name: project_of(url).lower() for name, url in Refs(repo).remotes.items()}
    if target.copy and not projects.get("origin", "").endswith(f"/{target.copy.lower()}"):
        return ORIGIN
    remote = next((name for name, project in projects.items() if project == project_of(target.url).lower()), None)
    return Source(remote) if remote else Source(target.url, target.login)


def _base_of(request: PullRequest, repo: Repository, fetch: bool) -> tuple[Given, list[NotChecked]]:
    """The tip of the target branch. Where only an older state of it may be at hand, that and a word of it."""
    branch, source, why = request.base_branch, _source_of(request, repo), f"from {request.source}"
    if exact := _merged_into(request, repo) or (None if request.base_may_lag and branch else request.base):
        if fetch:
            fetching.deepen(repo, [exact], source)
        return Given(exact, why, branch), []

    assert branch
    remedy = f"Pass --fetch, or run `git fetch {source.address} {branch}` and pass --base FETCH_HEAD."
    tip = None
    if fetch:
        try:
            tip = fetching.target(repo, branch, source)
        except CarrycheckError as error:
            if not request.base:
                raise
            remedy = str(error)
    if not tip and (tip := repo.find(f"refs/remotes/{source.address}/{branch}")):
        told = repo.find(request.base or tip)
        tip = tip if told and repo.is_ancestor(told, tip) else None
    # A job that runs again after the merge finds the head in the target branch.
    is_merged = bool(tip and (head := repo.find(request.head or "")) and repo.is_ancestor(head, tip))
    if tip and not (is_merged and request.base):
        return Given(tip, f"the tip of the target branch, {why}", branch), []
    if request.base and fetch:
        fetching.deepen(repo, [request.base], source)
    stand_in = request.base or repo.find(f"refs/remotes/origin/{branch}") or repo.find(branch)
    if not stand_in:
        raise CarrycheckError(f"This clone lacks the target branch {branch} ({why}). {remedy}")
    doubt = f"The base may be an old state of {branch}, so carries that it gained since were not looked for. {remedy}"
    return Given(stand_in, why, branch), [] if is_merged else [NotChecked("", doubt)]


def _url_in(repo: Repository, revision: str, file: Path | None) -> str | None:
    with suppress(CarrycheckError):  # A broken file is reported when it is read for good.
        if commit := Refs(repo).find(revision):
            return configuration.load(repo.snapshot(commit), file).upstream_url
    return None


def _to_fetch(refs: Refs, claimed: str | None) -> str | None:
    """What the head says, unless that is the fork's own address and the clone knows better."""
    remote = refs.remotes.get("upstream")
    return remote if remote and (not claimed or "origin" in refs.remotes_at(claimed)) else claimed


def web_url(repo: Repository) -> str | None:
    host, _, project = project_of(Refs(repo).remotes.get("origin", "")).partition("/")
    if "github" in host or "gitlab" in host:
        return f"https://{host}/{project}{'/-' if 'gitlab' in host else ''}"
    return None
