"""What GitHub Actions, GitLab CI and Prow say, in their variables, of the pull request under test."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from carrycheck.errors import CarrycheckError
from carrycheck.forge import hosts
from carrycheck.forge.pull_request import PullRequest, Target


def pull_request(env: Mapping[str, str]) -> PullRequest:
    """Outside a pull request, such as on a push to a release branch, it names no revision."""
    if env.get("GITHUB_EVENT_PATH"):
        return _github(env)
    if env.get("CI_MERGE_REQUEST_IID"):
        return _gitlab(env)
    if env.get("PULL_PULL_SHA") or (env.get("JOB_TYPE") == "batch" and env.get("PULL_BASE_SHA")):
        return _prow(env)
    if project := env.get("CI_PROJECT_URL"):
        return PullRequest(web_url=f"{project}/-", pushed_branch=env.get("CI_COMMIT_BRANCH"))
    return PullRequest(web_url=_github_page(env), pushed_branch=env.get("PULL_BASE_REF"))


def pushed(env: Mapping[str, str]) -> str | None:
    """What pre-commit's `pre-push` hook is asked about, which need not be the checkout."""
    return env.get("PRE_COMMIT_LOCAL_BRANCH", "").removeprefix("refs/heads/") or env.get("PRE_COMMIT_TO_REF")


def _github_page(env: Mapping[str, str], usual_server: str | None = None) -> str | None:
    server, repository = hosts.github_server(env) or usual_server, hosts.github_repository(env)
    return f"{server}/{repository}" if server and repository else None


def github_event(env: Mapping[str, str]) -> dict[str, Any]:
    if not (path := env.get("GITHUB_EVENT_PATH")):
        return {}
    try:
        event = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise CarrycheckError(f"Cannot read the event file {path} that GITHUB_EVENT_PATH names: {error}") from error
    return event if isinstance(event, dict) else {}


def at(data: Any, *keys: str) -> str | None:
    """The text or number under these keys, if there is one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return str(data) if isinstance(data, str | int) else None


def _github(env: Mapping[str, str]) -> PullRequest:
    event, web_url = github_event(env), _github_page(env, hosts.PUBLIC)
    if queued := event.get("merge_group"):
        return PullRequest(
            head=at(queued, "head_sha"), base=at(queued, "base_sha"), web_url=web_url, source="the merge queue"
        )
    if not (request := event.get("pull_request")):
        return PullRequest(web_url=web_url)
    copy = at(request, "head", "repo", "full_name")
    return PullRequest(
        title=at(request, "title"),
        body=at(request, "body") or "",  # GitHub sends an empty description as null.
        branch=at(request, "head", "ref"),
        head=at(request, "head", "sha"),
        base=at(request, "base", "sha"),
        base_branch=at(request, "base", "ref"),
        web_url=web_url,
        source="GitHub's event",
        base_may_lag=at(request, "state") != "closed",  # It does not follow the branch.
        target=Target(f"{web_url}.git", copy) if web_url and copy and copy != hosts.github_repository(env) else None,
    )


def _gitlab(env: Mapping[str, str]) -> PullRequest:
    """Only a merged-results pipeline has the two SHA variables.

    Elsewhere the target branch is looked up by name. CI_MERGE_REQUEST_DIFF_BASE_SHA will not do for it: after a
    rebase that is the old upstream, which has no carries to lose.
    """
    project = env.get("CI_MERGE_REQUEST_PROJECT_URL") or env.get("CI_PROJECT_URL")
    is_cut = env.get("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED") == "true"
    return PullRequest(
        title=env.get("CI_MERGE_REQUEST_TITLE"),
        body=None if is_cut else env.get("CI_MERGE_REQUEST_DESCRIPTION"),
        branch=env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
        head=env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA"),
        base=env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or None,
        base_branch=env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
        web_url=f"{project}/-" if project else None,
        source="GitLab's variables",
        target=_gitlab_target(env),
    )


def _gitlab_target(env: Mapping[str, str]) -> Target | None:
    """The pipeline of a merge request from a forked project runs in that fork, unless a maintainer starts it."""
    project = env.get("CI_MERGE_REQUEST_PROJECT_URL")
    if not project or project == env.get("CI_PROJECT_URL", project):
        return None
    token, server = env.get("CI_JOB_TOKEN"), env.get("CI_SERVER_URL")
    login = ("gitlab-ci-token", token) if token and server and project.startswith(f"{server}/") else None
    return Target(f"{project}.git", login=login)


def _prow(env: Mapping[str, str]) -> PullRequest:
    return PullRequest(
        title=env.get("PULL_TITLE"),
        branch=env.get("PULL_HEAD_REF"),
        head=env.get("PULL_PULL_SHA", "HEAD"),  # A batch has several, all merged into the checkout.
        base=env.get("PULL_BASE_SHA"),
        base_branch=env.get("PULL_BASE_REF"),
        web_url=_github_page(env),
        source="Prow's variables",
    )
