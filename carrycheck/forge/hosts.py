"""Which server hosts the repository. Links lead there, and a token goes nowhere else."""

from __future__ import annotations

import json
from collections.abc import Mapping
from urllib.parse import urlsplit

PUBLIC = "https://github.com"


def github_repository(env: Mapping[str, str]) -> str | None:
    """`owner/name`."""
    owner, name = env.get("REPO_OWNER"), env.get("REPO_NAME")
    return env.get("GITHUB_REPOSITORY") or (f"{owner}/{name}" if owner and name else None)


def github_server(env: Mapping[str, str]) -> str | None:
    """Actions names it outright. Prow names the repository's page, or its host."""
    named = (env.get("GITHUB_SERVER_URL"), _server_of(_prow_link(env)), _server_of(f"//{env.get('SRC_HOST', '')}"))
    return next((each.rstrip("/") for each in named if each), None)


def github_api(env: Mapping[str, str], web_url: str | None = None) -> str | None:
    """`web_url` is the page of the clone's `origin`. It can show that a repository is a public one, and no more."""
    if named := env.get("GITHUB_API_URL"):
        return named
    is_public = (web_url or "").lower() == f"{PUBLIC}/{github_repository(env)}".lower()
    if not (server := github_server(env) or (PUBLIC if is_public else None)):
        return None
    scheme, _, host = server.partition("://")
    return f"{scheme}://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{server}/api/v3"


def _prow_link(env: Mapping[str, str]) -> str:
    try:
        return str(json.loads(env.get("JOB_SPEC", ""))["refs"]["repo_link"])
    except (ValueError, LookupError, TypeError):
        return ""


def _server_of(url: str) -> str | None:
    try:
        parts = urlsplit(url, "https")
    except ValueError:
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}" if parts.netloc else None
