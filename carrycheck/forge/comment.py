"""Keeps one comment of carrycheck's own on a pull request or merge request."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from carrycheck.forge import ci, hosts
from carrycheck.forge.api import ATTEMPTS, Api, ForgeError, Refused, Uncertain, backoff

MARKER = "<!-- carrycheck report -->"
_ACTIONS_BOT = "github-actions[bot]"


@dataclass(frozen=True)
class _Thread:
    """Where a forge keeps the comments of one pull request, and what it calls things."""

    comments: str
    comment: str  # The path of one, with `{}` for its id.
    update: str
    author: tuple[str, str]


def post(text: str, env: Mapping[str, str], number: int | None = None, web_url: str | None = None) -> str:
    """Creates or updates the comment, and says which. `web_url` is the repository's page. Raises `ForgeError`."""
    is_gitlab = bool(env.get("CI_API_V4_URL"))
    names = ("CARRYCHECK_TOKEN", *(("GITLAB_TOKEN",) if is_gitlab else ("GITHUB_TOKEN", "GH_TOKEN")))
    if not (token := next(filter(None, (env.get(name, "").strip() for name in names)), None)):
        raise ForgeError(f"there is no token in {' or '.join(names)}")
    if not (url := env.get("CI_API_V4_URL") or hosts.github_api(env, web_url)):
        raise ForgeError(
            "nothing says which server hosts the repository, so the token was not sent; "
            "set GITHUB_API_URL to https://api.github.com or https://HOST/api/v3, or on GitLab CI_API_V4_URL"
        )
    with Api(url, token) as api:
        thread = _gitlab(env, number) if is_gitlab else _github(api, env, number)
        me = env.get("CARRYCHECK_COMMENT_AUTHOR") or _who(api, thread, is_gitlab)
        for attempt in range(ATTEMPTS - 1):
            try:
                return _upsert(api, thread, me, f"{MARKER}\n{text}")
            except _MaybePosted:
                time.sleep(backoff(attempt))  # Looking again tells whether it arrived.
        return _upsert(api, thread, me, f"{MARKER}\n{text}")


class _MaybePosted(ForgeError):
    pass


def _upsert(api: Api, thread: _Thread, me: str, body: str) -> str:
    for each in api.pages(thread.comments):
        # Anyone can write the marker. Only the author makes a comment ours.
        if (ci.at(each, "body") or "").startswith(MARKER) and ci.at(each, *thread.author) == me:
            if ci.at(each, "body") in (body, body.rstrip()):
                return "The comment is up to date."
            api.call(thread.update, thread.comment.format(quote(ci.at(each, "id") or "", safe="")), {"body": body})
            return "Updated the comment."
    try:
        api.call("POST", thread.comments, {"body": body})
    except Uncertain as error:
        raise _MaybePosted(str(error)) from None
    return "Posted the comment."


def _who(api: Api, thread: _Thread, is_gitlab: bool) -> str:
    try:
        return ci.at(api.call("GET", "user"), thread.author[1]) or ""
    except Refused:
        if is_gitlab:
            raise
        return _ACTIONS_BOT  # A workflow's own token belongs to no user.


def _github(api: Api, env: Mapping[str, str], number: int | None) -> _Thread:
    if not (repository := hosts.github_repository(env)):
        raise ForgeError("no repository is named in GITHUB_REPOSITORY")
    event, root = ci.github_event(env), f"repos/{quote(repository)}"
    found = number or ci.at(event, "pull_request", "number") or ci.at(event, "number") or env.get("PULL_NUMBER")
    if not found and (run := event.get("workflow_run")):
        # A run from a fork lists no pull request. GitHub is asked, since the saved report is a stranger's word.
        source = f"{ci.at(run, 'head_repository', 'owner', 'login')}:{ci.at(run, 'head_branch')}"
        requests = api.pages(f"{root}/pulls?state=open&head={quote(source, safe='')}")
        found = next(
            (ci.at(each, "number") for each in requests if ci.at(each, "head", "sha") == ci.at(run, "head_sha")), None
        )
    if not str(found).isdecimal():
        raise ForgeError("this run belongs to no open pull request; name one with --pr")
    return _Thread(f"{root}/issues/{found}/comments", f"{root}/issues/comments/{{}}", "PATCH", ("user", "login"))


def _gitlab(env: Mapping[str, str], number: int | None) -> _Thread:
    project = env.get("CI_MERGE_REQUEST_PROJECT_ID") or env.get("CI_PROJECT_ID")
    found = number or env.get("CI_MERGE_REQUEST_IID")
    if not project or not str(found).isdecimal():
        raise ForgeError("this pipeline belongs to no merge request; name one with --pr")
    notes = f"projects/{quote(project, safe='')}/merge_requests/{found}/notes"
    return _Thread(notes, f"{notes}/{{}}", "PUT", ("author", "username"))
