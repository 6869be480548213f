"""Merges the old upstream, the fork and upstream over the whole repository. It starts from git's result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from posixpath import basename, dirname

from carrycheck import forking
from carrycheck.caching import release
from carrycheck.conventions.roles import is_vendored
from carrycheck.files import decode, is_binary
from carrycheck.git import history
from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.languages.structure import Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.neighbours import gone_neighbours, new_folder
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.merge import files, flow, generated, inventions, moves
from carrycheck.merge.conflicts import Conflict, conflicts_in, unmarked
from carrycheck.merge.moves import Arrival
from carrycheck.merge.namesakes import Namesakes, namesakes
from carrycheck.merge.plain import Versions, by_git, content, stored
from carrycheck.merge.renames import Renames, added_lines
from carrycheck.merge.results import File, settle
from carrycheck.model.findings import NotChecked

__all__ = ["File", "Merge"]

_CONFLICTS_A_PROCESS = 4  # Fewer are merged before another process has started.
_MOST_PROCESSES = 4  # Each holds syntax trees of its own.


class Merge:
    """`files` has each path at which the result may differ from upstream's tree.

    Each step edits the three versions of some files, so that they can then be merged one by one.
    """

    def __init__(self, trees: Trees, may_fork: bool = False) -> None:
        self._trees, (self._old, self._ours, self._theirs, _) = trees, trees.all
        self.by_git = by_git(trees.repo, self._old, self._ours, self._theirs)
        self.files = {path: File(**vars(each), git=each) for path, each in self.by_git.items()}
        for path in trees.changed(self._old, self._theirs):
            if path not in self._old and (
                self._has_left(dirname(path), self._ours) or gone_neighbours(trees, path, self._ours)
            ):
                self.file(path)
        for file in list(self.files.values()):
            self._leave_to_its_tool(file)
            self._follow_file(file)
        self._follow_declarations()
        for each in namesakes(trees):
            self._keep_apart(each)
        self._renames = {at: Renames(trees, trees.all[3 - at], trees.all[at]) for at in (1, 2)}
        for path in filter(_has_names, trees.changed(self._old, self._theirs)):
            self.file(path)
        self._settle_all(forking.cores() if may_fork else 1)
        self._hold_back_callers()
        for file, reason in list(inventions.misfits(self.files.values(), self.tree(), trees)):
            self.take_back(file, reason)
        self._hold_back_slips()
        self._part_files_from_folders()

    def forget(self) -> None:
        """Frees what was parsed, for a caller that has more to do."""
        self._renames.clear()
        self._trees.forget()
        for structure in {structure_of(path) for path, each in self.files.items() if each.is_text}:
            structure.forget()
        self._trees.repo.objects.forget_parsed()
        release()

    def tree(self) -> Snapshot:
        merged = {**self._theirs.entries, **{path: each.result for path, each in self.files.items()}}
        entries = {path: entry for path, entry in merged.items() if entry}
        return Snapshot(self._trees.repo.objects, self._ours.commit, lambda: entries, uncommitted=True)

    def read(self, entry: Entry | None) -> bytes:
        return content(self._trees.repo, entry)

    def file(self, path: str) -> File:
        if path not in self.files:
            was, ours, theirs = (tree.entries.get(path) for tree in self._trees.all[:3])
            git = Versions(path, path, was, ours, theirs, theirs)
            self.files[path] = File(**vars(git), git=git)
        return self.files[path]

    def take_back(self, file: File, reason: str) -> None:
        """It becomes a conflict again, with git's markers if git has any."""
        file.result = file.git.result if file.git and file.git.conflict and file.git.result else file.result
        file.conflict, file.notes = reason, []

    def _edit(self, file: File, texts: list[bytes], note: str) -> None:
        if texts != file.versions(self._trees.repo):
            file.texts = texts
            file.notes.append(note)

    def _leave_to_its_tool(self, file: File) -> None:
        if not (file.conflict and (file.ours or is_vendored(file.path))):
            return
        if file.path in self._trees.unpatched:  # The fork's change is its patch, and not its bump before that.
            file.old = self._trees.unpatched[file.path]
        file.command = generated.command_for(self._trees, self._theirs, file.path, self.read(file.ours or file.theirs))
        if file.command is not None:
            file.result, file.conflict = file.theirs, ""
            tool = f"`{file.command}`" if file.command else "the tool that writes it"
            file.notes.append(f"it is upstream's for now: run {tool}")

    def _follow_file(self, file: File) -> None:
        """git misses a move that comes with edits."""
        if file.command is not None or is_vendored(file.path):
            return
        if file.conflict and not file.ours and file.origin != file.path and file.old == file.theirs:
            file.result, file.conflict = None, ""
            file.notes.append(f"the fork had deleted it as {file.origin}")
        elif file.conflict and file.old and file.origin == file.path and bool(file.ours) != bool(file.theirs):
            mover, other = (self._theirs, self._ours) if file.ours else (self._ours, self._theirs)
            place = self._trees.moves(self._old, mover).proved(file.path)
            if place and place not in self._old and place not in other and self.file(place).origin == place:
                ours, theirs = (each or mover.entries[place] for each in (file.ours, file.theirs))
                if all(text and not is_binary(text) for text in map(self.read, (file.old, ours, theirs))):
                    self._move(file, replace(self.files[place], old=file.old, ours=ours, theirs=theirs, is_text=True))
        elif not file.old and bool(file.ours) != bool(file.theirs):
            self._follow_folder(file, self._theirs if file.ours else self._ours)

    def _follow_folder(self, file: File, mover: Snapshot) -> None:
        """One side added the file to a folder that the other has moved."""
        was = dirname(file.path)
        if self._has_left(was, mover):
            folder = self._trees.moves(self._old, mover).proved(was)
        else:
            folder = new_folder(self._trees, file.path, mover)
        place = f"{folder}/{basename(file.path)}"
        if folder and place not in self._theirs and place not in self._ours and place not in self.files:
            self._move(file, replace(file, path=place, git=None, notes=[]))
            if language_of(place).is_code and basename(folder) != basename(was):
                adder, other = ("The fork", "upstream") if mover is self._theirs else ("Upstream", "the fork")
                self.files[place].conflict = f"{adder} added it to a folder that {other} has renamed."

    def _has_left(self, folder: str, side: Snapshot) -> bool:
        return folder in self._old.folders and folder not in side.folders

    def _move(self, file: File, moved: File) -> None:
        self.files[moved.path], moved.origin = moved, file.path
        file.result, file.conflict, file.ours, file.theirs = None, "", None, None
        file.notes.append(f"it is now {moved.path}")
        moved.notes.append(f"it was {file.path}")

    def _follow_declarations(self) -> None:
        """Each is merged at its new place, and its old file is then merged without that change."""
        unsettled = (
            each for each in self.files.values() if each.conflict or (each.origin != each.path and each.is_text)
        )
        sources = {each.origin: each for each in unsettled if each.command is None}
        for move in moves.moves(self._trees, sources):
            source, target = sources.get(move.old.path), self.file(move.moved.path)
            if source is None or source is target or target.command is not None:
                continue
            if merged := moves.merged(self._trees, move):
                texts, at = source.versions(self._trees.repo), 1 if move.by_upstream else 2
                texts[at] = texts[at].replace(merged.changed, merged.old, 1)
                self._edit(source, texts, f"the change to {move.old.unit.name} went with it to {move.moved.path}")
                target.arrivals.append(merged.arrival)
                target.notes.append(f"it has the change to {move.moved.unit.name} from {move.old.path}")

    def _keep_apart(self, pair: Namesakes) -> None:
        holders = (each for each in self.files.values() if pair.ours.path in (each.path, each.origin) and each.result)
        file, name = next(holders, None), pair.ours.unit.name
        if file is None or file.command is not None or (file.path == pair.theirs.path and not pair.are_two_tests):
            return
        old, ours, theirs = file.versions(self._trees.repo)
        if pair.are_two_tests:
            self._edit(
                file, [old, pair.renamed(ours), theirs], f"upstream has another {name}, so the fork's has a new name"
            )
        elif node := moves.node_of(pair.ours, files.plain(self.read(file.ours))):
            if pair.likeness == 1:
                without = ours.replace(node.lead + node.text + node.tail, b"", 1)
                self._edit(file, [old, without, theirs], f"upstream has {name} in {pair.theirs.path}")
            else:
                clash = Conflict(node.text, b"", b"")
                file.arrivals.append(Arrival(node.text, [clash], clash, Site(self._ours, pair.ours.path)))
                file.notes.append(f"upstream has added another {name} in {pair.theirs.path}")

    def _settle_all(self, cores: int) -> None:
        """From here on each file stands alone. Each core takes the next, in a process whose memory goes with it."""
        trees, hard = self._trees, [each for each in self.files.values() if each.conflict and each.is_text]
        sizes = {each.path: len(self.read(each.result)) for each in hard}
        left = {each.path: each for each in sorted(self.files.values(), key=lambda each: -sizes.get(each.path, 0))}

        def apart(share: Iterator[File]) -> tuple[list[tuple[File, bytes | None]], dict[str, NotChecked]]:
            with trees.repo:
                done = ((each.result, self._settled(each)) for each in share)
                texts = ((each, self.read(each.result) if each.result != was else None) for was, each in done)
                return [(replace(each, arrivals=[]), text) for each, text in texts], trees.not_checked

        if (number := min(cores, len(hard) // _CONFLICTS_A_PROCESS, _MOST_PROCESSES)) > 1:
            _ = self._blobs, [each.gone for each in self._renames.values()]  # Once, before the processes part.
            with forking.shared(list(left.values())) as share, ExitStack() as stack:
                results = [stack.enter_context(forking.forked(partial(apart, share))) for _ in range(number)]
                for settled, gaps in filter(None, (result() for result in results)):
                    trees.not_checked |= gaps
                    for new, data in settled:
                        file = left.pop(new.path)
                        file.conflict, file.notes, file.texts = new.conflict, new.notes, new.texts
                        if data is not None:
                            file.result = new.result and file.result and stored(trees.repo, data, file.result)
        for file in left.values():  # All, or those of a process that has died.
            self._settled(file)

    def _settled(self, file: File) -> File:
        for at in self._renames if _has_names(file.path) and file.command is None and file.result else ():
            if file.stages[at] not in (None, file.old, file.stages[3 - at]):
                self._follow_names(file, at)
        settle(file, self._trees, partial(self._past, file))
        return file

    @cached_property
    def _blobs(self) -> dict[str, list[str]]:
        """Upstream's versions of each file that git cannot merge."""
        hard = (each for each in self.by_git.values() if each.conflict and each.is_text)
        paths = {path for each in hard for path in (each.path, each.origin)}
        return history.versions(self._trees.repo, self._old, self._theirs, paths)

    def _past(self, file: File) -> Iterator[bytes]:
        oids = (oid for path in dict.fromkeys((file.origin, file.path)) for oid in self._blobs.get(path, ()))
        return (self.read(file.theirs and file.theirs._replace(oid=oid)) for oid in oids)

    def _follow_names(self, file: File, at: int) -> None:
        texts, path = file.versions(self._trees.repo), file.path if file.path in self._trees.all[at] else file.origin
        old, new = self._renames[at].followed(path, file.path, texts[0], texts[at])
        # The other side has respelt the old lines itself.
        is_respelt = new != texts[at] and added_lines(old, new) != added_lines(texts[0], texts[at])
        if is_respelt or (file.conflict and file.is_text):
            texts[0], texts[at] = old, new
            self._edit(file, texts, "it follows upstream's new names" if at == 1 else "it follows the fork's names")

    def _hold_back_callers(self) -> None:
        """Where both sides changed a signature and its function is in conflict, a merged call of it is a guess."""
        names = {
            name for each in self.files.values() if each.conflict and each.is_text for name in self._undecided(each)
        }
        call = re.compile(
            rb"\b(%s)\(" % b"|".join(re.escape(name.encode("utf-8", "replace")) for name in sorted(names))
        )
        for file in (
            e for e in self.files.values() if names and not e.conflict and e.git and e.git.conflict and e.is_text
        ):
            merged, sides = self.read(file.result), self.read(file.ours) + self.read(file.theirs)
            if found := call.search(b"\n".join(sorted({*merged.split(b"\n")} - {*sides.split(b"\n")}))):
                self.take_back(file, f"Both sides changed a call of {decode(found[1])}, which is in conflict itself.")

    def _hold_back_slips(self) -> None:
        tree = self.tree()
        for file in (x for x in self.files.values() if not x.conflict and x.differs_from_git and x.command is None):
            paths = [*dict.fromkeys(file.paths)]
            if _has_names(file.path) and (slip := next(flow.slips(self._trees, tree, paths), "")):
                self.take_back(file, f"With both sides' changes, {slip}.")

    def _undecided(self, file: File) -> Iterator[str]:
        conflicts, trees = conflicts_in(unmarked(self.read(file.result))), self._trees
        for old in (each for each in trees.units(self._old, [file.origin]) if each.unit.is_function):
            versions = [old, *(each for tree in trees.all[1:3] if (each := trees.find(tree, *old.address)))]
            is_contested = len({each.unit.source for each in versions}) == len(file.stages)
            if is_contested and len({_heading(each) for each in versions}) == len(file.stages):
                sources = [{line.strip() for line in each.unit.source.split("\n")} for each in versions]
                runs = ({line.strip() for line in decode(b"".join(each[:3])).split("\n")} for each in conflicts)
                yield from [bare_name(old.unit.name)] * any(run <= {""}.union(*sources) for run in runs)

    def _part_files_from_folders(self) -> None:
        """As git does, a file that stands in a folder's way gets another name."""
        tree = self.tree()
        for path in sorted(tree.folders & tree.entries.keys()):
            file = self.file(path)
            place = f"{path}~{'fork' if file.ours == file.result else 'upstream'}"
            self.files[place] = replace(file, path=place, conflict=f"The other side has a folder at {path}.")
            file.result, file.conflict, file.git = None, "", None


def _has_names(path: str) -> bool:
    return language_of(path).is_code and not is_vendored(path)


def _heading(function: Located) -> str:
    name, code = bare_name(function.unit.name), function.language.code_of(function.unit.source)
    return "".join(code.partition(f"{name}(")[2].partition("{\n")[0].partition(":\n")[0].split())
