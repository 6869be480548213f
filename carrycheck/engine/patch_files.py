"""What became of the patch files that applied to the base's own files."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from carrycheck.conventions.roles import is_foreign, is_test
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import SUBMODULE, Snapshot
from carrycheck.languages.text import diffs
from carrycheck.languages.text.diffs import Change, Hunk

_MOST_ROOTS = 8  # Of the folders that have a file of the patched name.


class State(Enum):
    """The worst first."""

    GONE = auto()
    REJECTED = auto()
    FUZZY = auto()
    APPLIES = auto()
    ABSORBED = auto()


class Result(NamedTuple):
    state: State
    target: str = ""
    line: int = 1  # In the patch.
    hunk: Hunk | None = None


class Root(NamedTuple):
    """The folder in which a patch is applied, and its `-p`."""

    folder: str
    strip: int

    def path(self, written: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, *written.split("/")[self.strip :]))


@dataclass(frozen=True)
class PatchFile:
    path: str
    before: Result
    now: Result
    is_listed: bool  # In a series.


class _Worktree:
    """A tree, with the patches that have been applied to it."""

    def __init__(self, tree: Snapshot) -> None:
        self._tree = tree
        self._files: dict[str, list[str] | None] = {}

    def lines(self, path: str) -> list[str] | None:
        if path not in self._files:
            self._files[path] = self._tree.text(path).removesuffix("\n").split("\n") if path in self._tree else None
        return self._files[path]

    def result(self, changes: Sequence[Change], root: Root, keep: bool = False) -> Result:
        saved = dict(self._files)
        results = [self._change(each, root) for each in changes]
        self._files = self._files if keep else saved
        worst = min(results, key=lambda each: each.state.value)
        taken = next((each for each in results if each.state is State.ABSORBED), None)
        # What is there already is refused, so only a patch that is there whole can be left out.
        return taken._replace(state=State.REJECTED) if taken and worst.state in (State.APPLIES, State.FUZZY) else worst

    def _change(self, change: Change, root: Root) -> Result:
        source, target = (name and root.path(name) for name in (change.source, change.target))
        if source and target and change.hunks and self.lines(source) is None:
            source = target  # As in `diff -u file.orig file`.
        path, lines = source or target, self.lines(source or target)
        if lines is None and source:
            return Result(State.GONE if target else State.ABSORBED, path, change.line)
        if not source and lines is not None:
            is_same = lines == [line for hunk in change.hunks for line in hunk.side("+")]
            return Result(State.ABSORBED if is_same else State.REJECTED, path, change.line)
        lines = lines or []
        for fuzz in (0, diffs.MOST_FUZZ):
            done, undone = (diffs.applied(lines, change.hunks, fuzz, undo) for undo in (False, True))
            adds = any(len(hunk.side("+")) > len(hunk.side("-")) for hunk in change.hunks)
            has_proof = not fuzz or any(mark == "+" for hunk in change.hunks for mark, _ in hunk.rows)
            if source and change.hunks and isinstance(undone, list) and has_proof and (isinstance(done, Hunk) or adds):
                return Result(State.ABSORBED, path, change.line)
            if isinstance(done, list):
                self._files |= {path: None} | ({target: done} if target else {})
                return Result(State.FUZZY if fuzz else State.APPLIES, path, change.line)
        assert isinstance(done, Hunk)
        return Result(State.REJECTED, path, done.line, done)


class PatchFiles:
    """A patch for sources that are not in the tree is none of these."""

    def __init__(self, base: Snapshot, head: Snapshot) -> None:
        self._base, self._head = base, head
        self.unreadable: dict[str, str] = {}

    @cached_property
    def found(self) -> dict[str, PatchFile]:
        """Those that differ, or whose targets do. One that the head has deleted is judged as the base has it."""
        listed = {tree: dict(_listed(tree)) for tree in (self._base, self._head)}
        loose = {
            path for tree in listed for path in tree.files(*diffs.ENDINGS) if not is_test(path) and not is_foreign(path)
        }
        folders = {posixpath.dirname(series) for series in listed[self._head].values()}
        stacks: defaultdict[str, list[str]] = defaultdict(list)
        for path, series in (
            listed[self._head] | {p: s for p, s in listed[self._base].items() if p not in self._head}
        ).items():
            stacks[series].append(path)
        for path in sorted(loose.difference(*stacks.values())):
            if posixpath.dirname(path) not in folders:  # Or its series leaves it out.
                stacks[posixpath.dirname(path)].append(path)
        return {each.path: each for stack in stacks.values() for each in self._stack(stack, listed[self._head])}

    @cached_property
    def _changed(self) -> set[str]:
        return set(self._head.differs_from(self._base))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._base.entries:
            found[posixpath.basename(path)].append(path)
        return found

    def _stack(self, paths: list[str], listed: dict[str, str]) -> Iterator[PatchFile]:
        """Each may build on those before it, or be one of several alternatives."""
        stacked = _Worktree(self._base), _Worktree(self._head)
        names = {posixpath.basename(path).encode() for path in self._changed}
        if not any(path in self._changed or self._mentions(path, names) for path in paths):
            return
        for path in paths:
            try:
                yield from self._judged(path, stacked, path in listed)
            except Unreadable as error:
                if path in self._head and (path in self._changed or self._mentions(path, names)):
                    self.unreadable[path] = str(error) if error.path != path else error.reason

    def _mentions(self, path: str, names: set[bytes]) -> bool:
        """Or it may be for a submodule that has moved on."""
        try:
            lines = (self._head if path in self._head else self._base).read(path).split(b"\n")
        except Unreadable:
            return True
        headings = (line.split(b"\t")[0].strip(b'\r"') for line in lines if line.startswith((b"--- ", b"+++ ")))
        return self._has_new_submodule or any(line[4:].rpartition(b"/")[2] in names for line in headings)

    @cached_property
    def _has_new_submodule(self) -> bool:
        return any(path in self._head and self._head.entries[path].mode == SUBMODULE for path in self._changed)

    def _judged(self, path: str, stacked: tuple[_Worktree, _Worktree], is_listed: bool) -> Iterator[PatchFile]:
        trees = self._base, self._head
        if all(path not in tree for tree in trees):
            return
        old, new = ((tree if path in tree else other).parsed(path, diffs.parse) for tree, other in (trees, trees[::-1]))
        if not (old and new):
            return
        for is_stacked in (True, False)[: 1 if is_listed else 2]:
            before, after = stacked if is_stacked else map(_Worktree, trees)
            for root in self._roots(path, old):
                if (was := before.result(old, root)).state in (State.APPLIES, State.FUZZY):
                    before.result(old, root, keep=True)
                    yield PatchFile(path, was, after.result(new, root, keep=path in self._head), is_listed)
                    return
        if self._has_new_submodule and path in self._head:
            self.unreadable[path] = "it may be for a submodule that has changed, whose files are not in this tree"

    def _roots(self, patch: str, changes: Sequence[Change]) -> list[Root]:
        """The nearest to the patch first. One that only makes files is taken to make them from the top."""
        written = next((each.target or each.source for each in changes if each.source), "")
        found = [
            Root(path.removesuffix(rest), strip)
            for strip in (1, 0, *range(2, written.count("/")))
            if (rest := "/".join(written.split("/")[strip:]))
            for path in self._by_name.get(posixpath.basename(written), ())
            if f"/{path}".endswith(f"/{rest}")
        ]
        found.sort(key=lambda root: (not patch.startswith(root.folder), root.strip > 1))
        return [*found[:_MOST_ROOTS], Root("", 1)]


def _listed(tree: Snapshot) -> Iterator[tuple[str, str]]:
    for series in tree.files("series"):
        folder, _, name = series.rpartition("/")
        try:
            names = tree.parsed(series, diffs.series) if name == "series" and not is_test(series) else []
        except Unreadable:
            continue  # Its patches are then taken one by one.
        yield from ((posixpath.normpath(posixpath.join(folder, each)), series) for each in names)
