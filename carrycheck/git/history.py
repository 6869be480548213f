"""What commits changed, by object id alone, so it works where blobs are missing."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from carrycheck.conventions.roles import vendored_root
from carrycheck.git import vendoring
from carrycheck.git.mounts import Mount
from carrycheck.git.repository import Commit, Repository
from carrycheck.git.snapshot import Snapshot

_NO_PROSE = re.compile(
    r"(?i)(?:[\w.]+-)+[\w.]+:|\W*generated (?:by|with) |\(?cherry.picked from|#+ |<!--|[-=*]{3,}|- \[[ x]\]|conflicts:"
)
_WIDEST_EXPLANATION = 240
# More paths than this would overflow a command line; they are picked from the whole answer instead.
_MOST_PATHSPECS = 400
# Every option that a user's configuration could otherwise set.
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=none")


class Change(NamedTuple):
    """A path's blob before and after. None where it did not exist."""

    before: str | None
    after: str | None


Changes = dict[str, Change]


def changes(repo: Repository, edges: Sequence[tuple[str, str]], paths: Collection[str] | None = None) -> list[Changes]:
    """For each pair of a commit and an earlier one, the files that differ. One git process answers them all."""
    if not edges or (paths is not None and not paths):
        return [{} for _ in edges]
    if repo.mount:
        among = set(paths or ())
        return _across_layouts(repo, repo.mount, edges, lambda path, _: not among or _is_under(path, among))
    if paths is None or len(paths) <= _MOST_PATHSPECS:
        return _compare(repo, edges, ["--", *sorted(paths or ())])
    wanted = set(paths)
    return [{path: change for path, change in each.items() if path in wanted} for each in _compare(repo, edges, ())]


def unvendored_changes(
    repo: Repository, edges: Sequence[tuple[str, str]], like: Snapshot, *, only_added: bool = False
) -> list[Changes]:
    """The same for all but vendored files, at no cost for those that lie where `like` has them."""
    if repo.mount:
        return _across_layouts(
            repo,
            repo.mount,
            edges,
            lambda path, change: not (vendored_root(path) or (only_added and change.before)),
        )
    options = ["--diff-filter=A"] if only_added else []
    return _compare(repo, edges, [*options, "--", *like.unvendored], vendoring.ENVIRONMENT) if edges else []


def _across_layouts(
    repo: Repository, mount: Mount, edges: Sequence[tuple[str, str]], is_wanted: Callable[[str, Change], bool]
) -> list[Changes]:
    """Where upstream lives in a subfolder. git cannot compare one of its commits with one of the fork's."""
    mount.learn(commit for edge in edges for commit in edge)
    alike = [edge for edge in edges if mount.holds(edge[0]) == mount.holds(edge[1])]
    answers = dict(zip(alike, _compare(repo, alike, ()) if alike else (), strict=True))

    def changed(edge: tuple[str, str]) -> Iterator[tuple[str, Change]]:
        if edge in answers:
            return ((mount.prefix * mount.holds(edge[0]) + path, change) for path, change in answers[edge].items())
        after, before = map(repo.snapshot, edge)
        return ((path, Change(before.oid(path), after.oid(path))) for path in after.differs_from(before))

    return [{path: change for path, change in changed(edge) if is_wanted(path, change)} for edge in edges]


def _is_under(path: str, paths: Collection[str]) -> bool:
    return path in paths or any(path[: at + 1] in paths for at, letter in enumerate(path) if letter == "/")


def _compare(
    repo: Repository, edges: Sequence[tuple[str, str]], selection: Sequence[str], env: Mapping[str, str] | None = None
) -> list[Changes]:
    requests = "".join(f"{commit} {earlier}\n" for commit, earlier in edges)
    output = repo.git("diff-tree", "--stdin", "--always", *_RAW, *selection, stdin=requests, env=env)
    fields = iter(output.split("\0"))
    found: list[Changes] = []
    for field in fields:
        if field.startswith(":"):
            _, _, before, after, _ = field.split()
            found[-1][next(fields)] = Change(before if before.strip("0") else None, after if after.strip("0") else None)
        elif field:
            found.append({})
    return found


def own_changes(
    repo: Repository, commits: Sequence[Commit], paths: Collection[str] | None = None
) -> Iterator[tuple[Commit, Changes]]:
    """What each of these commits changed, merges and roots aside."""
    plain = [commit for commit in commits if len(commit.parents) == 1]
    answers = changes(repo, [(commit.sha, commit.parents[0]) for commit in plain], paths)
    return ((commit, changed) for commit, changed in zip(plain, answers, strict=True) if changed)


def versions(repo: Repository, old: Snapshot, new: Snapshot, paths: Collection[str]) -> dict[str, list[str]]:
    """By file, the blobs that the commits between two trees gave it, oldest first."""
    found: dict[str, list[str]] = {}
    commits = repo.commits("--date-order", "--reverse", "--no-merges", new.commit, f"^{old.commit}")
    for _, changed in own_changes(repo, commits, paths):
        for path, change in changed.items():
            found.setdefault(path, []).extend(filter(None, [change.after]))
    return found


def first_parents(commits: Sequence[Commit], tip: str) -> list[Commit]:
    """The line of first parents from `tip`, as far as `commits` holds it."""
    by_sha = {commit.sha: commit for commit in commits}
    line = []
    while commit := by_sha.get(tip):
        line.append(commit)
        tip = commit.parents[0] if commit.parents else ""
    return line


def message(repo: Repository, commit: str) -> str:
    return _record(repo, commit)[2]


def explanation(repo: Repository, commit: str) -> str:
    """How a commit's body begins, in one line, without trailers and the notes of tools.

    Nothing for a squashed pull request, whose body only lists its commits.
    """
    lines = (line.strip() for line in message(repo, commit).partition("\n\n")[2].split("\n"))
    kept = "\n".join(line for line in lines if not _NO_PROSE.match(line)).strip()
    kept = re.sub(r"\A\W*\w+\W*(?:\n\n|\Z)", "", kept)  # A template's heading, such as "Description".
    text = "" if kept.startswith("* ") else " ".join(kept.partition("\n\n")[0].split())
    text = "" if text[:1].islower() and "." not in text else text
    return text if len(text) <= _WIDEST_EXPLANATION else f"{text[:_WIDEST_EXPLANATION].rpartition(' ')[0]} …"


def written_on(repo: Repository, commit: str) -> date | None:
    """By its author's date, which a rebase keeps."""
    found = re.search(r"(?m)^author .* (\d{1,10}) [-+]\d+$", _record(repo, commit)[0])
    return datetime.fromtimestamp(int(found[1]), UTC).date() if found else None


def _record(repo: Repository, commit: str) -> tuple[str, str, str]:
    return repo.objects.read(commit).decode(errors="replace").partition("\n\n")


def recorded_parents(repo: Repository, commit: str) -> list[str]:
    """The parents that a commit names, even where a shallow clone hides them."""
    header = _record(repo, commit)[0]
    return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]
