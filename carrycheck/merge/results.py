"""One file of a merge, from its three versions to its result."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from carrycheck.conventions.roles import is_derived
from carrycheck.errors import ParseError, Unreadable
from carrycheck.git.repository import Repository
from carrycheck.languages.registry import language_of
from carrycheck.languages.structure import Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.merge import files, succession
from carrycheck.merge.conflicts import Conflict, Piece, conflicts_in, side, unmarked
from carrycheck.merge.files import Encoding
from carrycheck.merge.moves import Arrival, spliced
from carrycheck.merge.plain import Versions, content, stored
from carrycheck.merge.succession import Past
from carrycheck.model.merges import Outcome
from carrycheck.prose import count

_HEADING = re.compile(rb"(?m)^[ \t-]*+(?![#/])([^\n(:=]{2,}+[(:=]?|\w[:=])")


@dataclass
class File(Versions):
    """`conflict` is what is left after this merge."""

    git: Versions | None = None  # What git makes of this path.
    notes: list[str] = field(default_factory=list)  # Clauses on what was done.
    command: str | None = None  # For a file that a tool writes.
    texts: list[bytes] | None = None  # The three plain versions, once any was edited.
    arrivals: list[Arrival] = field(default_factory=list)

    @property
    def paths(self) -> tuple[str, ...]:
        """All that its content came from."""
        return self.path, self.origin, *(each.donor.path for each in self.arrivals)

    @property
    def differs_from_git(self) -> bool:
        return not self.git or self.git.result != self.result

    @property
    def status(self) -> Outcome:
        return Outcome.CONFLICT if self.conflict else Outcome.RESOLVED if self.command is None else Outcome.REGENERATE

    @property
    def how(self) -> str:
        done = "; ".join(dict.fromkeys(self.notes))
        return " ".join(filter(None, (self.conflict, done and f"{done[0].upper()}{done[1:]}.")))

    def versions(self, repo: Repository) -> list[bytes]:
        return list(self.texts or (files.plain(content(repo, each)) for each in self.stages))


def settle(file: File, trees: Trees, past: Past) -> None:
    is_edited = bool(file.texts or file.arrivals or file.origin != file.path)
    if file.command is not None or not file.result or not (file.is_text or file.texts or file.arrivals):
        return
    if file.old and not (file.ours and file.theirs):
        if file.conflict and _has_all_moved(file, trees.repo):
            file.result, file.conflict = None, ""
        return
    raw = [content(trees.repo, each) for each in (file.old, file.ours or file.theirs, file.theirs or file.ours)]
    by_git, is_gits = content(trees.repo, file.result), file.git is not None and file.git.is_text
    is_clean = is_gits and not (file.conflict or file.texts or file.arrivals)
    if is_clean and (is_derived(file.path) or not _may_be_doubled(by_git, raw[1:])):
        return
    old, ours, theirs = file.versions(trees.repo)
    pieces: list[Piece] = (
        files.merged(file.path, old, ours, theirs) if file.is_text else [theirs if file.ours == file.old else ours]
    )
    chosen, reasons = (pieces, []) if is_clean else succession.settled(pieces, old, past)
    merged, objection = _finished(file, trees, _with_arrivals(file, chosen), raw[1:])
    if reasons and not objection and _is_back(pieces, chosen, merged):
        merged, reasons = _with_arrivals(file, pieces), []
    file.notes += [] if objection else ["elsewhere " * bool(conflicts_in(chosen)) + each for each in reasons]
    if is_clean:
        tokens = structure_of(file.path).tokens
        is_doubtful = objection or conflicts_in(merged)
        if not files.fault(file.path, by_git, raw[1:]) and (
            is_doubtful or not Counter(tokens(by_git)) - Counter(tokens(side(merged, "ours")))
        ):
            return
        file.notes += [] if is_doubtful else ["what both sides added stands once"]
    if objection:
        merged = _with_arrivals(
            file, unmarked(files.plain(by_git)) if is_gits and not file.texts else pieces, is_doubted=True
        )
        if not conflicts_in(merged) and ((is_gits and not file.conflict and is_edited) or not file.is_text):
            file.notes = []  # The new names do not fit, so it stays as git has it.
            return
        merged = merged if conflicts_in(merged) else unmarked(files.plain(by_git)) if file.conflict else []
        merged = merged if conflicts_in(merged) else [Conflict(ours, old, theirs)]
    data = Encoding.merged(*raw).written(merged)
    left, is_open = len(conflicts_in(unmarked(data))), file.conflict and not file.is_text
    file.result = stored(trees.repo, data, file.result)
    if left:
        file.conflict = (
            f"With both sides' changes, {objection}." if objection else f"Both sides differ in {count(left, 'place')}."
        )
    elif not is_open:
        file.conflict = ""
        is_absorbed = file.result == file.theirs
        file.notes += (
            []
            if file.notes
            else ["upstream has the fork's changes" if is_absorbed else "both sides' changes fit together"]
        )


def _is_back(contested: list[Piece], chosen: list[Piece], finished: list[Piece]) -> bool:
    """The rest of the file needs a line that was given up, such as an import."""
    ours, kept, now = ({*side(each, "ours").split(b"\n")} for each in (contested, chosen, finished))
    return not now.isdisjoint(ours - kept)


def _with_arrivals(file: File, pieces: list[Piece], is_doubted: bool = False) -> list[Piece]:
    for each in file.arrivals:
        pieces = spliced(pieces, each.text, [each.whole] if is_doubted else each.merged) or [
            *pieces,
            b"\n",
            each.whole,
            b"\n",
        ]
    return pieces


def _finished(file: File, trees: Trees, pieces: list[Piece], sides: list[bytes]) -> tuple[list[Piece], str]:
    """With what is wrong with the result, if anything."""
    if conflicts_in(pieces):
        return pieces, ""
    own = Site(trees.base, file.path if file.path in trees.base else file.origin)
    donors, structure = [*(each.donor for each in file.arrivals), own], structure_of(file.path)
    theirs = Site(trees.upstream, file.path)
    donors += [theirs] * (file.ours == file.old)
    donors += [Site(trees.upstream, file.origin)] * (file.path not in trees.upstream)
    try:
        data = structure.finished(
            side(pieces, "ours"),
            Site(trees.base, file.path) if file.ours == file.old and file.texts else theirs,
            donors,
        )
        known = [*file.versions(trees.repo)[1:], *(each.donor.data for each in file.arrivals)]
        return [data], files.fault(file.path, data, sides) or next((e.reason for e in structure.slips(data, known)), "")
    except (Unreadable, RecursionError) as error:
        return pieces, f"the result cannot be checked ({error})"


def _has_all_moved(file: File, repo: Repository) -> bool:
    """One side deleted the file, and all that the other changed in it has found a new place."""
    (old, *rest), language, tokens = file.versions(repo), language_of(file.path), structure_of(file.path).tokens
    try:
        before, after = (
            {
                name: tokens(each.source.encode("utf-8", "replace"))
                for name, each in language.outline(text).units.items()
            }
            for text in (old, b"".join(rest))
        )
    except ParseError:
        return False
    return all(
        before.get(name) == after.get(name) for name in {*before, *after} if name or not language.shares_preamble
    )


def _may_be_doubled(merged: bytes, sides: list[bytes]) -> bool:
    """Both sides added a line that begins alike."""
    now, *before = (Counter(_HEADING.findall(each)) for each in (merged, *sides))
    return any(times > max(each[heading] for each in before) for heading, times in now.items() if times > 1)
