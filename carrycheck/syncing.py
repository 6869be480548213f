"""`sync`: the merge, told file by file, and written as a merge that git can go on with."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import basename
from typing import TypeVar

from carrycheck.conventions.roles import is_bulky, vendored_root
from carrycheck.engine import vendored
from carrycheck.engine.catalogue import named
from carrycheck.engine.inventory import inventory
from carrycheck.errors import CarrycheckError
from carrycheck.files import decode
from carrycheck.git import merge_state, merging, writing
from carrycheck.git.command import Command
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.matching.trees import Outlines, Trees
from carrycheck.merge.conflicts import Conflict, marked, unmarked
from carrycheck.merge.plain import Versions, at_merge_base
from carrycheck.merge.trees import File, Merge
from carrycheck.model.findings import NotChecked, Remark, Report, Severity
from carrycheck.model.merges import Merged, MergedFile, OpenConflict, Outcome

T = TypeVar("T")
Examine = Callable[[Sync, Outlines], Report]

OLD_UPSTREAM = re.compile(rb"(?m)^Old-upstream: ([0-9a-f]{40,64})$")
_MOST_LISTED = 100  # Under each heading of a commit message.


def run(sync: Sync, examine: Examine, dry_run: bool, check_with: str | None, may_fork: bool = False) -> Merged:
    """`examine` audits the merged tree."""
    repo, old, base, upstream = sync.repo, sync.old_upstream, sync.base, sync.upstream
    assert old and base and upstream
    if not dry_run and base.commit != repo.find("HEAD"):
        raise CarrycheckError("The base is not checked out. Check it out, or pass --dry-run.")
    trees = Trees(repo, old, base, upstream, upstream)
    roots = {vendored_root(path) for path in base.differs_from(old) if old.oid(path) != upstream.oid(path)}
    for root in sorted(filter(None, roots)):
        trees.unpatched.update(vendored.patches(trees, root))
    merge, outlines = Merge(trees, may_fork), Outlines()
    merge.forget()
    if old is not upstream:
        merged = replace(sync, head=merge.tree(), tips=(base.commit, upstream.commit))
        _take_back_errors(merge, examine(merged, outlines))
    gaps = [*(_checked(merge, Command(repo, check_with)) if check_with else ()), *trees.not_checked.values()]
    files = tuple(_files(merge, upstream, at_merge_base(trees, merge.by_git), _open_conflicts(merge, trees, outlines)))
    tree, remarks = merge.tree(), tuple(each.text for each in sync.notes if isinstance(each, Remark))
    is_written = not dry_run and old is not upstream
    done = Merged(writing.write_tree(repo, tree), files, sync.revisions, tuple(gaps), remarks, is_written)
    if is_written:
        stages = {path: each.stages for path, each in merge.files.items() if each.conflict}
        merge_state.begin(repo, tree, upstream.commit, stages, _message(done))
    return done


def _take_back_errors(merge: Merge, report: Report) -> None:
    """What the audit would stop at is no resolution, such as a new call of a function that the fork changed."""
    tree = merge.tree()
    for error in (each for each in report.active(Severity.ERROR) if each.path in tree):
        file = merge.file(error.path)
        # The audit's witness is git's merge, so it may take a new name or a dropped copy for a loss.
        is_meant = file.differs_from_git and not (file.git and file.git.conflict) and error.rule == "carry-lost"
        if file.status is Outcome.RESOLVED and not is_meant:
            where = f" of line {error.line}" * bool(error.line)
            merge.take_back(file, f"The audit of the merged file says{where}: {error.message}")


def _checked(merge: Merge, command: Command) -> Iterator[NotChecked]:
    """What this merge resolved and the command names goes back to a conflict. If it names none, all does."""
    if any(each.status is not Outcome.RESOLVED for each in merge.files.values()):
        yield NotChecked("", f"`{command.line}` did not run, since files are left to do. Give it to `sync --continue`.")
    elif said := command.complaints(merge.tree()).values():
        own = [each for each in merge.files.values() if each.result and each.differs_from_git]
        named = [each for each in own if any(basename(each.path) in line for line in said)]
        for file in named or own or [each for each in merge.files.values() if each.result and each.is_text]:
            line = next((line for line in said if basename(file.path) in line), next(iter(said)))
            merge.take_back(file, f"With it merged, `{command.line}` says: {line}")
        if not any(each.conflict for each in merge.files.values()):
            yield NotChecked("", f"`{command.line}` fails, though no file needed a merge: {next(iter(said))}")


def _open_conflicts(merge: Merge, trees: Trees, outlines: Outlines) -> dict[str, tuple[OpenConflict, ...]]:
    """Each with the carry, and the newest commit of upstream's, that has most of its lines."""
    old, base, upstream, _ = trees.all
    conflicted = [each for each in merge.files.values() if each.conflict]
    if not (paths := {path for each in conflicted for path in each.paths}):
        return {}
    log, carried = merging.changed_lines(trees.repo, old, upstream, paths), defaultdict(list)
    unread = {path for path in paths if (path not in base and path in old) or is_bulky(trees.read(base, path))}
    undone = Trees(trees.repo, old, base, old, old, outlines)
    for _, title, units in named(inventory(trees.repo, base, old, paths, trees=undone, unread=unread).carries):
        for unit in units:
            rows = ((trees.lines(tree, unit.path), facts) for tree, facts in ((base, unit.added), (old, unit.removed)))
            lines = {line.strip() for text, facts in rows for fact in facts for line in text[fact.line - 1 : fact.line]}
            carried[unit.path].append((title, lines))

    def origins(file: File, line: int | None, conflict: Conflict) -> OpenConflict:
        title = _closest(carried, file, _lines(conflict.ours) ^ _lines(conflict.old))
        return OpenConflict(line, title or "", _closest(log, file, _lines(conflict.theirs) ^ _lines(conflict.old)))

    whole = [(None, Conflict(b"", b"", b""))]
    return {
        file.path: tuple(origins(file, *each) for each in list(_conflicts(merge.read(file.result))) or whole)
        for file in conflicted
    }


def _closest(by_path: Mapping[str, Sequence[tuple[T, set[str]]]], file: File, lines: set[str]) -> T | None:
    found = [each for path in file.paths for each in by_path.get(path, ())]
    return max(found, key=lambda each: len(lines & each[1]))[0] if found else None


def _files(
    merge: Merge, upstream: Snapshot, by_git: dict[str, Versions], told: dict[str, tuple[OpenConflict, ...]]
) -> Iterator[MergedFile]:
    for path in sorted({*merge.files, *by_git}):
        file, git = merge.file(path), by_git.get(path)
        git_conflicts, git_result = (bool(git.conflict), git.result) if git else (False, upstream.entries.get(path))
        if git_conflicts or file.status is not Outcome.RESOLVED or file.result != git_result:
            how = file.how or "It is merged from the old upstream, where git would start from another commit."
            is_absorbed = (
                file.status is Outcome.RESOLVED and file.is_text and not file.texts and file.result == file.theirs
            )
            yield MergedFile(path, file.status, how, git_conflicts, is_absorbed, told.get(path, ()))


def _conflicts(data: bytes) -> Iterator[tuple[int, Conflict]]:
    line = 1
    for piece in unmarked(data):
        if isinstance(piece, Conflict):
            yield line, piece
        line += marked([piece]).count(b"\n")


def _lines(text: bytes) -> set[str]:
    return {line.strip() for line in decode(text).split("\n")} - {""}


def _message(done: Merged) -> str:
    resolved = done.having(Outcome.RESOLVED)
    groups = {
        "Resolved": [each for each in resolved if not each.is_absorbed],
        "Absorbed by upstream": [each for each in resolved if each.is_absorbed],
        "Left to regenerate": done.having(Outcome.REGENERATE),
        "Left to resolve by hand": done.having(Outcome.CONFLICT),
    }
    lines = [f"Merge upstream {done.revisions['upstream'].name}"]
    for title, group in (each for each in groups.items() if each[1]):
        lines += ["", f"{title}:", *(f"- {each.path}" for each in group[:_MOST_LISTED])]
        lines += [f"- and {len(group) - _MOST_LISTED} more"] * (len(group) > _MOST_LISTED)
    return writing.inert(*lines, "", f"Old-upstream: {done.revisions['old_upstream'].sha}")
