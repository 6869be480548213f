"""A pull request or merge request, as far as CI or a flag tells of it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    """The repository that a pull request from a contributor's copy is for."""

    url: str
    copy: str | None = None  # The copy's `owner/name`. None where `origin` is known to be the copy.
    login: tuple[str, str] | None = field(default=None, repr=False)  # CI's own, on the server that issued it.


@dataclass(frozen=True)
class PullRequest:
    """None means unknown, which is not the same as empty."""

    title: str | None = None
    body: str | None = None
    branch: str | None = None
    head: str | None = None
    base: str | None = None
    base_branch: str | None = None
    web_url: str | None = None  # The prefix of `/blob/...` and `/commit/...`.
    source: str = "the pull request"
    base_may_lag: bool = False  # `base` is where the target branch once was, not where it is.
    target: Target | None = None
    pushed_branch: str | None = None  # Outside a pull request, the branch that CI runs on.
