"""Changes between two trees that the head does not have, judged by content."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from carrycheck.checks.hygiene import rules
from carrycheck.conventions import roles
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, Impact, NotChecked, Place
from carrycheck.git import patches
from carrycheck.git.patches import Hunk, tidied
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.prose import count

_ONLY_BRACKETS = 3  # A line this short, such as `})`, is in every file.
_WIDEST_LINE = 160
_MOST_FILES = 12
_MOST_LINES = 3
_MOST_COMMITS = 5


@dataclass(frozen=True)
class _Gap:
    path: str
    hunks: list[Hunk]  # Empty where the whole file is meant.
    state: str = ""


def _gaps(sync: Sync, old: Snapshot, new: Snapshot, paths: list[str]) -> tuple[list[_Gap], list[NotChecked]]:
    head = sync.head
    gaps, unread, doubtful = [], [], []
    for path in paths:
        if all(path in tree and tree.entries[path].is_file for tree in (old, new, head)):
            try:
                if head.oid(path) == old.oid(path) or not _has_every_line(head, old, new, path):
                    doubtful.append(path)
            except Unreadable as error:
                unread.append(NotChecked(path, f"Not compared with {new.commit[:9]}: {error.reason}."))
    hunks = patches.hunks(sync.repo, old, new, doubtful)
    for path in paths:
        if head.oid(path) == old.oid(path):
            state = "added" if path not in old else "changed" if path in new else "deleted"
            if hunks.get(path) != []:  # An empty list is a change of blank lines alone.
                gaps.append(_Gap(path, hunks.get(path, []), state))
        elif path in hunks:
            held, kept = (set(map(tidied, tree.text(path).split("\n"))) for tree in (head, new))
            if missing := [hunk for hunk in hunks[path] if _is_missing(hunk, held, kept)]:
                gaps.append(_Gap(path, missing))
    return sorted(gaps, key=_order), unread


def _has_every_line(head: Snapshot, old: Snapshot, new: Snapshot, path: str) -> bool:
    """A quick test that spares the diff of most files. Raises `Unreadable`."""
    held, before, after = (set(tree.read(path).split(b"\n")) for tree in (head, old, new))
    return after - before <= held and held.isdisjoint(before - after)


def _is_missing(hunk: Hunk, lines: set[str], kept: set[str]) -> bool:
    """The head still has all that the hunk replaced, and most of what it brought is not there.

    A head that has neither holds a third wording: a conflict that somebody resolved. `lines` are the
    head's, and `kept` those of the file with the hunk.
    """
    brought = [line for line in hunk.added if len(line) > _ONLY_BRACKETS and line not in hunk.removed]
    if not lines.issuperset(hunk.removed):
        return False
    if brought:
        return 2 * sum(line not in lines for line in brought) > len(brought)
    return any(line not in kept for line in hunk.removed)


def _evidence(gaps: list[_Gap]) -> Iterator[str]:
    for gap in gaps[:_MOST_FILES]:
        if not gap.hunks:
            yield f"{gap.path} ({gap.state})"
            continue
        more = f" and {count(len(gap.hunks) - 1, 'more place')}" if gap.hunks[1:] else ""
        yield f"{gap.path}:{gap.hunks[0].line}{more}"
        added = [f"+ {line}" for hunk in gap.hunks for line in hunk.added]
        lines = added or [f"- {line}" for hunk in gap.hunks for line in hunk.removed]
        code = [line for line in lines if not line[2:].startswith(("#", "//"))] or lines
        yield from (line[:_WIDEST_LINE] for line in code[:_MOST_LINES])
    if len(gaps) > _MOST_FILES:
        yield f"and {len(gaps) - _MOST_FILES} more files"


def _places(label: str, gaps: list[_Gap], tree: Snapshot) -> tuple[Place, ...]:
    return tuple(Place(label, gap.path, gap.hunks[0].line if gap.hunks else None, tree.commit) for gap in gaps)


def _files(gaps: list[_Gap]) -> str:
    return count(len(gaps), "file")


def _order(gap: _Gap) -> tuple[bool, bool, str]:
    """Edits that can be quoted come first, and prose last."""
    return gap.path.endswith(".md"), not gap.hunks, gap.path


def behind(sync: Sync, base: Snapshot, seen: Snapshot) -> Iterator[Finding | NotChecked]:
    changed = [path for path in base.differs_from(seen) if sync.head.oid(path) != base.oid(path)]
    gaps, unread = _gaps(sync, seen, base, [path for path in changed if not roles.is_derived(path)] or changed)
    yield from unread
    if not gaps:  # The commits were picked or squashed into the head.
        return
    tips = sync.tips or (sync.head.commit,)
    commits = sync.repo.commits(base.commit, *(f"^{tip}" for tip in tips))
    ordinary = [commit for commit in commits if len(commit.parents) < 2]
    yield rules.BEHIND.finding(
        "",
        f"The head lacks {count(len(commits), 'commit')} of the target branch, "
        f"whose changes to {_files(gaps)} are pending.",
        symbol="target branch",
        evidence=_evidence(gaps),
        places=_places("pending in", gaps, base),
        commits=tuple(commit.credit("lacks") for commit in ordinary[:_MOST_COMMITS]),
        impact=Impact.BUILD,
        weight=len(gaps),
    )


def tag_content(sync: Sync, old: Snapshot, release: Snapshot, name: str) -> Iterator[Finding | NotChecked]:
    """What the fork had deleted, moved or put in a folder that it leaves out is not missed."""
    head, base = sync.head, sync.seen_base
    held = {entry.oid for entry in head.entries.values()}

    def is_wanted(path: str) -> bool:
        if head.oid(path) == release.oid(path) or roles.is_derived(path):
            return False
        if path in old:
            return path in head and (path in release or base is None or base.oid(path) == old.oid(path))
        folder = path.rpartition("/")[0]
        while folder not in old.folders:
            folder = folder.rpartition("/")[0]
        return folder in head.folders and release.oid(path) not in held

    gaps, unread = _gaps(sync, old, release, list(filter(is_wanted, release.differs_from(old))))
    yield from unread
    if gaps:
        yield rules.TAG_INCOMPLETE.finding(
            "",
            f"The head lacks changes that {name} made to {_files(gaps)}.",
            symbol=name,
            evidence=_evidence(gaps),
            places=_places("changed in", gaps, release),
            impact=Impact.BUILD,
            weight=len(gaps),
        )
