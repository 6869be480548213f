"""`--fetch`: the only git commands that use the network. They write refs of their own, and no others."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from carrycheck.errors import CarrycheckError
from carrycheck.git import process
from carrycheck.git.refs import OWN, OWN_ORIGIN, OWN_UPSTREAM, Refs
from carrycheck.git.repository import Repository

_QUIET = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
_HELPER = '!f() { echo "username=$CARRYCHECK_USER"; echo "password=$CARRYCHECK_PASSWORD"; }; f'


@dataclass(frozen=True)
class Source:
    """A remote's name or a URL. A login is for that URL alone: git does not offer it after a redirect elsewhere."""

    address: str
    login: tuple[str, str] | None = field(default=None, repr=False)


ORIGIN = Source("origin")


def deepen(repo: Repository, commits: Iterable[str], source: Source = ORIGIN) -> None:
    """Gets the whole history of these commits."""
    wanted = [sha for sha in dict.fromkeys(commits) if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", sha)]
    specs = [f"+{sha}:{OWN}commits/{n}" for n, sha in enumerate(wanted) if repo.is_shallow or not repo.find(sha)]
    if specs and _is_there(repo, source):
        _fetch(repo, source, specs, *_whole(repo))


def target(repo: Repository, branch: str, source: Source) -> str | None:
    """Gets the target branch, and returns its tip."""
    if not _is_there(repo, source):
        return None
    _fetch(repo, source, [f"+refs/heads/{branch}:{OWN}target"], *_whole(repo))
    return repo.find(f"{OWN}target")


def branches(repo: Repository) -> None:
    """Gets all the branches of `origin`, as a full clone has them."""
    if _is_there(repo, ORIGIN):
        _fetch(repo, ORIGIN, [f"+refs/heads/*:{OWN_ORIGIN}*"], "--prune", *_whole(repo))


def upstream(repo: Repository, url: str) -> None:
    _fetch(repo, Source(url), [f"+refs/{kind}/*:{OWN_UPSTREAM}{kind}/*" for kind in ("heads", "tags")], "--prune")


def trees(repo: Repository) -> None:
    """Gets the trees that a treeless clone left out. Inference compares hundreds, and git would ask for each."""
    if repo.promisors and not all(rule.startswith("blob:") for rule in repo.promisors.values()):
        _fill(repo, "--filter=blob:none", "--all")


def blobs(repo: Repository, commits: Iterable[str], upstreams: Iterable[str]) -> None:
    """Gets the files of these commits, and each version that the fork's own commits made, in two requests.

    A partial clone asks for the few others, such as a file of an upstream commit in between, as they are read.
    """
    if repo.promisors:
        commits, upstreams = list(commits), list(upstreams)
        _fill(repo, "--no-walk", *commits)
        if upstreams:
            _fill(repo, *commits, "--not", *upstreams)


def _fill(repo: Repository, *selection: str) -> None:
    listing = repo.git("rev-list", "--objects", "--no-object-names", "--missing=print", *selection, "--")
    if missing := "".join(re.findall(r"(?m)^\?(\w+\n)", listing)):
        # Told of the commits that are here, the server would take their files to be here too.
        settings = {"fetch.negotiationAlgorithm": "noop"}
        source = Source("origin" if "origin" in repo.promisors else next(iter(repo.promisors)))
        _fetch(repo, source, [], "--filter=blob:none", "--stdin", stdin=missing, settings=settings)


def _is_there(repo: Repository, source: Source) -> bool:
    return source != ORIGIN or "origin" in Refs(repo).remotes


def _whole(repo: Repository) -> list[str]:
    return ["--unshallow"] if repo.is_shallow else []


def _fetch(
    repo: Repository,
    source: Source,
    specs: list[str],
    *options: str,
    stdin: str = "",
    settings: Mapping[str, str] | None = None,
) -> None:
    env, settings = dict(process.ONLINE), dict(settings or {})
    if source.login:
        env["CARRYCHECK_USER"], env["CARRYCHECK_PASSWORD"] = source.login
        settings[f"credential.{source.address}.helper"] = _HELPER
    inherited = os.environ.get("GIT_CONFIG_COUNT", "")
    for number, (key, value) in enumerate(settings.items(), int(inherited) if inherited.isdecimal() else 0):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    try:
        repo.git("fetch", *_QUIET, *options, "--", source.address, *specs, stdin=stdin, env=env)
    except process.GitError as error:
        message = re.sub(r"://[^/\s]*@", "://", f"Cannot fetch from {source.address}. {error}")
        raise CarrycheckError(message) from None
    repo.objects.close()
    vars(repo).pop("is_shallow", None)
