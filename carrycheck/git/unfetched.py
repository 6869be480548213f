"""Signs that upstream has moved on since it was last fetched."""

from __future__ import annotations

import re
from collections.abc import Sequence

from carrycheck.git import history
from carrycheck.git.repository import Commit, Repository

CARRY_SUBJECT = re.compile(r"UPSTREAM: |(?i:\[?(?:carry|patch|drop)\]?:? )")
_VERB = r"\b(?:merg(?:e|es|ed|ing)|sync\w*|rebas\w+|updat\w+|upgrad\w+|bump\w*|pull\w*|import\w*|take|squash\w*)\b"
_ANNOUNCES_SYNC = re.compile(
    rf"(?i){_VERB}.*\bupstream\b(?!'s)|\bupstream\W+(?:sync|merge|rebase|v?\d+\.\d+)"
    r"|^(?:merge|sync|rebase)\W+(?:(?:to|with|onto|on|tag|release)\W+)*v?\d+\.\d+|^(?:sync|rebase)$"
    r"|^Merge pull request #\d+ from \S*\b(?:sync|rebase)(?:$|\W+v?\d)"
)


def merged(repo: Repository, known: Sequence[str], tips: Sequence[str], base: str | None) -> list[str]:
    """Commits that were merged in, grew from upstream's alone, and are newer than all that is `known` of upstream."""
    span = [*tips, *filter(None, [base]), *(f"^{tip}" for tip in known)]
    unknown = repo.commits("--topo-order", "--reverse", "--stdin", stdin=span)
    joins = [each.parents for each in unknown if each.parents[1:]] + [tuple(tips)] * (len(tips) > 1)
    if not joins:
        return []
    listed, apart = {each.sha for each in unknown}, pure(unknown, base or tips[0])
    found = [apart[p] for parents in joins if not apart.keys() >= {*parents} & listed for p in parents if p in apart]
    return newer(repo, known, found)


def pure(unknown: Sequence[Commit], tip: str) -> dict[str, Commit]:
    """Those that grew from upstream's commits alone, off the fork's own line to `tip`. The oldest come first."""
    own_line, listed = {each.sha for each in history.first_parents(unknown, tip)}, {each.sha for each in unknown}
    found: dict[str, Commit] = {}
    for each in unknown:
        if each.sha not in own_line and each.parents and all(p in found or p not in listed for p in each.parents):
            found[each.sha] = each
    return found


def newer(repo: Repository, known: Sequence[str], commits: Sequence[Commit]) -> list[str]:
    """A fetch that brought a later commit would have brought these too, if they were upstream's."""
    last = max(each.time for each in repo.commits("--no-walk", "--stdin", stdin=known)) if commits else 0
    return [each.sha for each in commits if each.time >= last]


def announcement(repo: Repository, tips: Sequence[str], base: str, names: Sequence[str]) -> str | None:
    """A subject, branch name or title that speaks of a sync. A squash leaves no other trace."""
    subjects = [each.subject for each in repo.commits(*tips, f"^{base}")]
    said = (text for text in (*subjects, *names) if _ANNOUNCES_SYNC.search(text) and not CARRY_SUBJECT.match(text))
    return next(said, None)
