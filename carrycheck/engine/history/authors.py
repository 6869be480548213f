"""The commit that added some lines, and whether it was an early copy of one of upstream's."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial

from rapidfuzz.distance import Postfix, Prefix

from carrycheck.caching import Recent
from carrycheck.conventions.commit_marks import is_undoing
from carrycheck.errors import ParseError
from carrycheck.git import history
from carrycheck.git.history import Change, Changes
from carrycheck.git.repository import Commit, Repository
from carrycheck.model.facts import Fact, telling
from carrycheck.model.findings import Credit

_PREFIXES = re.compile(
    r"(?i)^(?:(?:upstream|carry|patch|backport|cherry.?pick|<\w+>|\d+|[a-z]+-\d+): *"
    r"|\[[^]]*\]:? *|\w+\([a-z]+-\d+\):? *)+"
)
_NUMBERS = re.compile(r"(?: *\(#\d+\))+$")
_PICKED_FROM = re.compile(r"cherry.picked from (?:commit )?([0-9a-f]{40})")
_MENTION = re.compile(r"#(\d+)")
_UPSTREAM_PR = re.compile(r"UPSTREAM: #?(\d+):")
# "Fix tests" is a subject that both sides write by chance.
_SHORTEST_SUBJECT = 20
_DIFFERENCES_BYTES = 4 * 1024 * 1024


class Authors:
    def __init__(self, repo: Repository, fork: str, upstreams: Sequence[str], paths: Collection[str] | None) -> None:
        self._repo = repo
        self._span = ("--date-order", fork, *(f"^{commit}" for commit in upstreams))
        self._paths = paths
        self._first_with = lru_cache(maxsize=16)(self._find_first)  # A unit's changes ask the same, in a row.
        self._differences = Recent(_DIFFERENCES_BYTES)

    @cached_property
    def commits(self) -> list[Commit]:
        """Merges too, though they write nothing."""
        return self._repo.commits(*self._span)

    def take(self, changes: Mapping[Commit, Changes]) -> None:
        """What its commits changed, where that was asked for several branches at once."""
        self._history = _by_path((commit, changes[commit]) for commit in self.commits if commit in changes)

    def shifts(self, path: str, lines: Sequence[str]) -> Iterator[tuple[Commit, int]]:
        """For each commit to a file, newest first: how many of these lines it added, less those that it removed."""
        for commit, counts in self._counts(path, lines):
            yield commit, sum((now > then) - (now < then) for then, now in counts)

    def touching(self, path: str) -> list[Commit]:
        """The fork's commits to a file, newest first."""
        return [commit for commit, _ in self._history.get(path, ())]

    def of(self, path: str, lines: Sequence[str], removed: bool = False) -> Commit | None:
        """The newest commit that added most of these lines, or removed them. A revert only restored them."""
        best, best_score = None, (False, 0)
        for commit, counts in self._counts(path, lines):
            grown = sum(then > now if removed else now > then for then, now in counts)
            if grown and (score := (not is_undoing(commit.subject), grown)) > best_score:
                best, best_score = commit, score
            if best_score == (True, len(lines)):
                break
        return best or next(iter(self.touching(path)), None)

    def first_with(self, path: str, lines: Sequence[str], fewest: int) -> Commit | None:
        """The earliest commit whose version of a file holds so many of these lines."""
        return self._first_with(path, tuple(map(str.encode, lines)), fewest)

    def _find_first(self, path: str, needles: Sequence[bytes], fewest: int) -> Commit | None:
        for commit, change in reversed(self._history.get(path, ())):
            data = self.read(change.after)
            if sum(needle in data for needle in needles) >= fewest:
                return commit
        return None

    def read_ahead(self) -> None:
        """Not through the property: before Python 3.12 that has one lock for all instances."""
        self._history = _by_path(history.own_changes(self._repo, self.commits, self._paths))

    @cached_property
    def _history(self) -> dict[str, list[tuple[Commit, Change]]]:
        self.read_ahead()
        return self._history

    def _counts(self, path: str, lines: Sequence[str]) -> Iterator[tuple[Commit, list[tuple[int, int]]]]:
        """For each commit to a file, how often each line is among those that it removed, and those that it added."""
        needles = [line.encode() for line in lines]
        for commit, change in self._history.get(path, ()):
            removed, added = self._differences.get(change, partial(self._difference, change))
            yield commit, [(removed.count(needle), added.count(needle)) for needle in needles]

    def _difference(self, change: Change) -> tuple[tuple[bytes, bytes], int]:
        before, after = (Counter(each.split(b"\n")) for each in differing_lines(*map(self.read, change)))
        removed, added = (
            b"".join((line + b"\n") * (times - other[line]) for line, times in one.items() - other.items())
            for one, other in ((before, after), (after, before))
        )
        return (removed, added), len(removed) + len(added)

    def read(self, oid: str | None) -> bytes:
        try:
            return self._repo.objects.read(oid) if oid else b""
        except ParseError:
            return b""


def differing_lines(one: bytes, other: bytes) -> tuple[bytes, bytes]:
    """Both without the lines that they begin and end with alike, which are most of a file for most commits."""
    start = one.rfind(b"\n", 0, Prefix.similarity(one, other)) + 1
    one, other = one[start:], other[start:]
    end = one.find(b"\n", len(one) - Postfix.similarity(one, other))
    return (one, other) if end < 0 else (one[:end], other[: end - len(one)])


def _by_path(changes: Iterable[tuple[Commit, Changes]]) -> dict[str, list[tuple[Commit, Change]]]:
    found = defaultdict(list)
    for commit, changed in changes:
        for path, change in changed.items():
            found[path].append((commit, change))
    return found


def probes(facts: Sequence[Fact], source: list[str]) -> list[str]:
    """The lines by which to find these facts in history. A few long ones tell the commit as well as all do."""
    texts = {source[fact.line - 1].strip() for fact in telling(facts) or facts if fact.line <= len(source)}
    return sorted(texts - {""}, key=lambda text: (-len(text), text))[:6]


def picked_from(repo: Repository, commit: Commit | Credit, upstream_commits: Sequence[Commit]) -> Commit | None:
    """The upstream commit of which this one is an early copy. Upstream may have reworked that code since."""
    subject = plain_subject(commit.subject).lower()
    number = _UPSTREAM_PR.match(commit.subject)
    named = set(_PICKED_FROM.findall(history.message(repo, commit.sha)))
    for theirs in upstream_commits:
        if theirs.sha in named or (number and number[1] in _MENTION.findall(theirs.subject)):
            return theirs
        if len(subject) >= _SHORTEST_SUBJECT and plain_subject(theirs.subject).lower() == subject:
            return theirs
    return None


@lru_cache(maxsize=50_000)
def plain_subject(subject: str) -> str:
    """Without the marks of a carry, a ticket or a pull request."""
    return _NUMBERS.sub("", _PREFIXES.sub("", subject)) or subject
