"""Merges the old upstream, the fork and upstream over the whole repository. It starts from git's result."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from posixpath import basename, dirname

from carrycheck.conventions.roles import is_vendored
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import is_binary
from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.languages.structure import Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.merge import files, generated, moves
from carrycheck.merge.conflicts import Conflict, Piece, conflicts_in, side, unmarked
from carrycheck.merge.files import Encoding
from carrycheck.merge.namesakes import Namesakes, namesakes
from carrycheck.merge.nodes import Merger
from carrycheck.merge.plain import Versions, by_git, stored
from carrycheck.merge.renames import Renames
from carrycheck.model.merges import Outcome
from carrycheck.prose import count

_HEADING = re.compile(rb"(?m)^[ \t-]*+(?![#/])([^\n(:=]{4,}+)")


@dataclass
class File(Versions):
    """`conflict` is what is left after this merge."""

    git: Versions | None = None  # What git makes of this path.
    notes: list[str] = field(default_factory=list)  # Clauses on what was done.
    command: str | None = None  # For a file that a tool writes.
    texts: list[bytes] | None = None  # The three plain versions, once any was edited.
    arrivals: list[tuple[bytes, list[Piece], Conflict, Site]] = field(default_factory=list)

    @property
    def git_conflicts(self) -> bool:
        return bool(self.git and self.git.conflict)

    @property
    def status(self) -> Outcome:
        return Outcome.CONFLICT if self.conflict else Outcome.RESOLVED if self.command is None else Outcome.REGENERATE

    @property
    def how(self) -> str:
        done = "; ".join(dict.fromkeys(self.notes))
        return " ".join(filter(None, (self.conflict, done and f"{done[0].upper()}{done[1:]}.")))


class Merge:
    """`files` has each path at which the result may differ from upstream's tree."""

    def __init__(self, trees: Trees) -> None:
        self._trees, (self._old, self._ours, self._theirs, _) = trees, trees.all
        self.by_git = by_git(trees.repo, self._old, self._ours, self._theirs)
        self.files = {path: File(**vars(each), git=each) for path, each in self.by_git.items()}
        self._renames = Renames(trees, self._theirs, self._ours), Renames(trees, self._ours, self._theirs)
        self._leave_to_tools()
        self._follow_files()
        self._follow_declarations()
        for each in namesakes(trees):
            self._keep_apart(each)
        self._follow_names()
        for file in self.files.values():
            if file.command is None and (file.is_text or file.texts or file.arrivals):
                self._merge(file)
        self._part_files_from_folders()

    def tree(self) -> Snapshot:
        merged = {**self._theirs.entries, **{path: each.result for path, each in self.files.items()}}
        entries = {path: entry for path, entry in merged.items() if entry}
        return Snapshot(self._trees.repo.objects, self._ours.commit, lambda: entries, uncommitted=True)

    def _read(self, entry: Entry | None) -> bytes:
        try:
            return self._trees.repo.objects.read(entry.oid) if entry and entry.is_file else b""
        except ParseError:
            return b""

    def _file(self, path: str) -> File:
        if path not in self.files:
            was, ours, theirs = (tree.entries.get(path) for tree in self._trees.all[:3])
            self.files[path] = File(
                path, path, was, ours, theirs, theirs, git=Versions(path, path, was, ours, theirs, theirs)
            )
        return self.files[path]

    def _texts(self, file: File) -> list[bytes]:
        return file.texts or [files.plain(self._read(each)) for each in file.stages]

    def _edit(self, file: File, texts: list[bytes], note: str) -> None:
        if texts != self._texts(file):
            file.texts = texts
            file.notes.append(note)

    def _leave_to_tools(self) -> None:
        for file in (each for each in self.files.values() if each.conflict and (each.ours or is_vendored(each.path))):
            if file.path in self._trees.unpatched:  # The fork's change is its patch, and not its bump before that.
                file.old = self._trees.unpatched[file.path]
            file.command = generated.command_for(
                self._trees, self._theirs, file.path, self._read(file.ours or file.theirs)
            )
            if file.command is not None:
                file.result, file.conflict = file.theirs, ""
                tool = f"`{file.command}`" if file.command else "the tool that writes it"
                file.notes.append(f"it is upstream's for now: run {tool}")

    def _follow_files(self) -> None:
        """git misses a move that comes with edits."""
        for file in [each for each in self.files.values() if each.command is None and not is_vendored(each.path)]:
            if file.conflict and not file.ours and file.origin != file.path and file.old == file.theirs:
                file.result, file.conflict = None, ""
                file.notes.append(f"the fork had deleted it as {file.origin}")
            elif file.conflict and file.old and file.origin == file.path and bool(file.ours) != bool(file.theirs):
                mover, other = (self._theirs, self._ours) if file.ours else (self._ours, self._theirs)
                place = self._trees.moves(self._old, mover).successor(file.path)
                if place and place not in self._old and place not in other and self._file(place).origin == place:
                    stages = (file.ours, mover.entries[place]) if file.ours else (mover.entries[place], file.theirs)
                    self._move(
                        file,
                        replace(self._file(place), origin=file.path, old=file.old, ours=stages[0], theirs=stages[1]),
                    )
            elif file.ours and not (file.old or file.theirs) and (folder := self._new_folder(file.path)):
                place = folder + file.path[len(dirname(file.path)) :]
                if place not in self._theirs and place not in self.files:
                    self._move(file, replace(file, path=place, git=None, notes=[]))
                    if language_of(place).is_code and basename(folder) != basename(dirname(file.path)):
                        self.files[place].conflict = "The fork added it to a folder that upstream has renamed."

    def _new_folder(self, path: str) -> str | None:
        folder = dirname(path)
        is_gone = folder in self._old.folders and folder not in self._theirs.folders
        return self._trees.moves(self._old, self._theirs).successor(folder) if is_gone else None

    def _move(self, file: File, moved: File) -> None:
        if not (moved.old and any(not text or is_binary(text) for text in map(self._read, moved.stages))):
            self.files[moved.path], moved.is_text = moved, bool(moved.old)
            file.result, file.conflict, file.ours, file.theirs = None, "", None, None
            file.notes.append(f"it is now {moved.path}")
            moved.notes.append(f"it was {file.path}")

    def _follow_declarations(self) -> None:
        """Each is merged at its new place, and its old file is then merged without that change."""
        open_files = {
            f.origin: f
            for f in self.files.values()
            if f.command is None and (f.conflict or (f.origin != f.path and f.is_text))
        }
        for move in moves.moves(moves.moved_tracks(self._trees, open_files)):
            source, target = open_files.get(move.old.path), self._file(move.moved.path)
            if source is None or source is target or target.command is not None:
                continue
            donor, mover, at = (self._ours, self._theirs, 1) if move.by_upstream else (self._theirs, self._ours, 2)
            texts, adapted = self._texts(source), moves.donated(self._trees, move, donor, mover)
            as_read = [
                files.plain(self._trees.read(*each)) for each in ((donor, move.changed.path), (mover, move.moved.path))
            ]
            found = zip(
                (move.old, move.changed, move.old, move.changed, move.moved),
                (texts[0], as_read[0], *adapted, as_read[1]),
                strict=True,
            )
            nodes = [node for each in found if (node := moves.node_of(*each))]
            if len(nodes) < 5 or nodes[0].tokens == nodes[1].tokens:
                continue
            was, changed, old, donated, moved = nodes
            pieces = Merger().merge(old, donated, moved)
            whole = Conflict(changed.text, was.text, moved.text)
            if not move.by_upstream:
                pieces, whole = (
                    [_swapped(each) if isinstance(each, Conflict) else each for each in pieces],
                    _swapped(whole),
                )
            target.arrivals.append((moved.text, pieces, whole, Site(donor, move.changed.path)))
            target.notes.append(f"{move.moved.unit.name} came from {move.old.path}")
            texts = [*texts[:at], texts[at].replace(changed.text, was.text, 1), *texts[at + 1 :]]
            self._edit(source, texts, f"{move.old.unit.name} is now in {move.moved.path}")

    def _keep_apart(self, pair: Namesakes) -> None:
        file = next(
            (each for each in self.files.values() if pair.ours.path in (each.path, each.origin) and each.result), None
        )
        if file is None or file.command is not None or (file.path == pair.theirs.path and not pair.are_two_tests):
            return
        (old, ours, theirs), name = self._texts(file), pair.ours.unit.name
        if pair.are_two_tests:
            self._edit(
                file, [old, pair.renamed(ours), theirs], f"upstream has another {name}, so the fork's has a new name"
            )
        elif node := moves.node_of(pair.ours, files.plain(self._read(file.ours))):
            text = node.lead + node.text + node.tail
            if pair.likeness == 1:
                self._edit(
                    file, [old, ours.replace(text, b"", 1), theirs], f"upstream has {name} in {pair.theirs.path}"
                )
            else:
                clash = Conflict(node.text, b"", b"")
                file.arrivals.append((node.text, [clash], clash, Site(self._ours, pair.ours.path)))
                file.notes.append(f"upstream has added another {name} in {pair.theirs.path}")

    def _follow_names(self) -> None:
        trees, notes = self._trees, ("it follows upstream's new names", "it follows the fork's names")
        for path in sorted({*self.files, *trees.changed(self._old, self._theirs)}):
            if not language_of(path).is_code or is_vendored(path) or (file := self._file(path)).command is not None:
                continue
            for at, renames in enumerate(self._renames, 1):
                tree = trees.all[at]
                if file.result and file.stages[at] and file.stages[at] not in (file.old, file.stages[3 - at]):
                    texts = list(self._texts(file))
                    texts[0], new = renames.followed(path if path in tree else file.origin, path, texts[0], texts[at])
                    # A change to lines that the old version has too is one that the other side makes itself.
                    if file.is_text or _own_lines(texts[0], new) != _own_lines(self._texts(file)[0], texts[at]):
                        is_new = _own_lines(texts[0], new) != _own_lines(self._texts(file)[0], texts[at])
                        texts[at] = new
                        self._edit(file, texts, notes[at - 1]) if is_new or file.conflict else None

    def _merge(self, file: File) -> None:
        path, structure, like = file.path, structure_of(file.path), file.result
        if like is None:
            return
        sides, git_text = [self._read(each) for each in (file.ours, file.theirs) if each], self._read(like)
        if file.is_text and not (
            file.conflict or file.texts or file.arrivals or file.origin != path or _may_be_doubled(git_text, sides)
        ):
            return
        if file.old and not (file.ours and file.theirs):
            self._merge_leftovers(file)
            return
        old, ours, theirs = self._texts(file)
        is_clean = file.is_text and not file.conflict and file.git is not None and file.git.is_text
        if is_clean and not (file.texts or file.arrivals or _may_be_doubled(git_text, sides)):
            return
        pieces: list[Piece] = (
            files.merged(path, old, ours, theirs) if file.is_text else [theirs if file.ours == file.old else ours]
        )
        raw = [self._read(each) for each in (file.old, file.ours or file.theirs, file.theirs or file.ours)]
        encoding, donors = Encoding.merged(*raw), [each[3] for each in file.arrivals]
        donors.append(Site(self._ours, path if path in self._ours else file.origin))
        text, objection = self._finished(file, self._with_arrivals(file, pieces, as_conflicts=False), donors, sides)
        data = encoding.written(text)
        if is_clean and not (file.texts or file.arrivals):
            is_same = Counter(structure.tokens(data)) == Counter(structure.tokens(git_text))
            if is_same or ((objection or conflicts_in(text)) and not files.fault(path, git_text, sides)):
                return
            file.notes.append("what both sides added stands once")
        if objection:
            pieces = unmarked(files.plain(git_text)) if file.is_text and not file.arrivals else pieces
            pieces = self._with_arrivals(file, pieces, as_conflicts=True)
            if not conflicts_in(pieces) and not file.is_text:
                file.notes = []
                return
            data = encoding.written(pieces if conflicts_in(pieces) else [Conflict(ours, old, theirs)])
        left = len(conflicts_in(unmarked(data)))
        file.conflict = (
            f"Merged by its parts, {objection}." if objection else f"{count(left, 'place')} where both sides differ."
        ) * bool(left)
        file.notes += ["both sides' changes fit together"] * (not left and file.git_conflicts and not file.notes)
        file.result = stored(self._trees.repo, data, like)

    def _with_arrivals(self, file: File, pieces: list[Piece], as_conflicts: bool) -> list[Piece]:
        for text, merged, whole, _ in file.arrivals:
            pieces = list(_joined(pieces))
            pieces = moves.spliced(pieces, text, [whole] if as_conflicts else merged) or [
                *pieces,
                b"\n",
                whole._replace(is_final=True),
                b"\n",
            ]
        return pieces

    def _finished(
        self, file: File, pieces: list[Piece], donors: list[Site], sides: list[bytes]
    ) -> tuple[list[Piece], str]:
        """With what is wrong with it, if anything."""
        if conflicts_in(pieces):
            return pieces, ""
        structure, target = structure_of(file.path), Site(self._theirs, file.path) if file.theirs else donors[-1]
        try:
            data = structure.finished(side(pieces, "ours"), target, donors)
            known = [*self._texts(file)[1:], *(each.data for each in donors)]
            slips = (each.reason for each in structure.slips(data, known))
            return [data], files.fault(file.path, data, sides) or next(slips, "")
        except (Unreadable, RecursionError) as error:
            return pieces, f"the result cannot be checked ({error})"

    def _merge_leftovers(self, file: File) -> None:
        """One side deleted the file. It goes if all that the other changed in it has found a new place."""
        old, *rest = self._texts(file)
        language, left = language_of(file.path), b"".join(rest)
        try:
            before, after = (
                {name: each.source for name, each in language.outline(text).units.items()} for text in (old, left)
            )
        except ParseError:
            return
        tokens = structure_of(file.path).tokens
        names = (before.keys() | after.keys()) - ({""} if language.shares_preamble else set())
        if all(
            tokens(before.get(name, "").encode()) == tokens(after.get(name, "").encode())
            for name in names & after.keys()
        ):
            file.result, file.conflict = None, ""

    def _part_files_from_folders(self) -> None:
        """As git does, a file that stands in a folder's way gets another name."""
        tree = self.tree()
        for path in sorted(tree.folders & tree.entries.keys()):
            file = self._file(path)
            place = f"{path}~{'fork' if file.ours == file.result else 'upstream'}"
            self.files[place] = replace(file, path=place, conflict=f"The other side has a folder at {path}.")
            file.result, file.conflict, file.git = None, "", None


def _swapped(conflict: Conflict) -> Conflict:
    return conflict._replace(ours=conflict.theirs, theirs=conflict.ours)


def _own_lines(old: bytes, new: bytes) -> set[bytes]:
    return {*new.split(b"\n")} - {*old.split(b"\n")}


def _joined(pieces: list[Piece]) -> Iterator[Piece]:
    for is_text, run in groupby(pieces, lambda each: isinstance(each, bytes)):
        found = list(run)
        yield from [side(found, "ours")] if is_text else found


def _may_be_doubled(merged: bytes, sides: list[bytes]) -> bool:
    """Both sides added a line that begins alike."""
    now, *before = (Counter(_HEADING.findall(each)) for each in (merged, *sides))
    return any(times > max(each[heading] for each in before) for heading, times in now.items() if times > 1)
