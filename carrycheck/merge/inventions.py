"""A line that neither side wrote in its folder is a guess. It stands only if its names fit the merged tree."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from posixpath import dirname

from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.structure import Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.merge.conflicts import side, unmarked
from carrycheck.merge.plain import content, stored
from carrycheck.merge.results import File
from carrycheck.model.merges import Outcome


def misfits(files: Collection[File], merged: Snapshot, trees: Trees) -> Iterator[tuple[File, str]]:
    """What fits either side of the open conflicts is for their resolution to settle."""
    resolved = (each for each in files if each.status is Outcome.RESOLVED and each.result and each.differs_from_git)
    guesses = [(each, lines) for each in resolved if structure_of(each.path).is_typed and (lines := _new(each, trees))]
    one, other = (_settled_for(name, files if guesses else (), merged, trees) for name in ("ours", "theirs"))
    for file, lines in guesses:
        check = structure_of(file.path).misfits
        sides = [Site(tree, path) for tree in trees.all[1:3] for path in dict.fromkeys(file.paths) if path in tree]
        with suppress(Unreadable, RecursionError):  # The audit of the result reports such a file.
            found = set(check(Site(one, file.path), lines, sides))
            for misfit in check(Site(other, file.path), sorted({each.line for each in found}), sides) if found else ():
                if misfit in found:
                    line = merged.read(file.path).split(b"\n")[misfit.line - 1].strip().decode(errors="replace")
                    yield file, f"With both sides' changes, {misfit.reason}, in `{line[:120]}`."
                    break


def _new(file: File, trees: Trees) -> list[int]:
    # In another folder, the same line may mean something else.
    near = (Site(tree, path) for tree in trees.all[1:3] for path in file.paths if dirname(path) == dirname(file.path))
    known = {line.strip() for each in near for line in each.data.split(b"\n")}
    lines = content(trees.repo, file.result).split(b"\n")
    return [number for number, line in enumerate(lines, 1) if line.strip() not in known]


def _settled_for(name: str, files: Collection[File], merged: Snapshot, trees: Trees) -> Snapshot:
    entries = dict(merged.entries)
    for file in (each for each in files if structure_of(each.path).is_typed):
        if file.result and file.status is Outcome.REGENERATE:
            entries[file.path] = getattr(file, name) or file.result
        elif file.conflict and file.result:
            entries[file.path] = stored(trees.repo, side(unmarked(content(trees.repo, file.result)), name), file.result)
    return Snapshot(trees.repo.objects, merged.commit, lambda: entries, uncommitted=True)
