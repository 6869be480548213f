"""Turns what a finding says of one unit or file into edits of the head."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from carrycheck.checks.carries import Draft, rules
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.checks.carries.places import Places
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.account import Account
from carrycheck.engine.landmarks import passages
from carrycheck.engine.ledger import Ledger, Side
from carrycheck.errors import Unreadable
from carrycheck.files import is_binary
from carrycheck.git.repository import Commit
from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.languages.editing import Editor, Site
from carrycheck.languages.registry import OPAQUE
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import NAME, Fact
from carrycheck.model.findings import Impact
from carrycheck.restore import copies
from carrycheck.restore.blocks import Text
from carrycheck.restore.edits import Edit, Refusal, source_of
from carrycheck.restore.merging import Merger


@dataclass(eq=False)
class Piece:
    """All of one finding's edits to one unit, or to one file as such."""

    path: str
    donor: Site
    editor: Editor
    unit: str | None = None  # In the head.
    edits: list[Edit] = field(default_factory=list)
    file: list[Entry | None] = field(default_factory=list)  # In place of edits: the file's new entry, or its removal.
    mode: str = ""
    names: frozenset[str] = frozenset()  # In the code that comes back.
    outcomes: Sequence[Outcome] = ()
    is_narrow: bool = False
    refusal: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.edits or self.file or self.mode or self.refusal)


class Cutter:
    def __init__(self, account: Account) -> None:
        self._trees, self._history = account.books.trees, account.books.history
        self._ledgers = account.ledgers
        self._places = Places(self._trees, account.ledgers)
        self._made: dict[int, list[Piece]] = {}
        self._merger = Merger(self._trees)

    def pieces(self, draft: Draft) -> list[Piece]:
        if id(draft) not in self._made:
            groups: defaultdict[tuple[object, Snapshot, bool], list[Outcome]] = defaultdict(list)
            for each in (each for each in draft.outcomes if each.rule in rules.UNDOABLE):
                is_file = draft.is_file and (each.source.path not in self._trees.head or each.tree is self._trees.head)
                is_file = is_file or (each.rule is rules.LOST and self._is_gone_whole(each.source.path))
                groups[each.source.path if is_file else each.ledger.track, self._donor(each), is_file].append(each)
            made = [self._piece(group, is_file) for (*_, is_file), group in groups.items()]
            self._made[id(draft)] = made or self._of_file(draft)
        return self._made[id(draft)]

    def narrowed(self, piece: Piece) -> Piece:
        """The same one, unless a narrow repair would be another."""
        if piece.is_narrow or piece.unit is None or not piece.outcomes or piece.outcomes[0].is_whole:
            return piece
        narrow = self._piece(list(piece.outcomes), is_narrow=True)
        return piece if narrow.refusal or narrow.is_empty or sorted(narrow.edits) == sorted(piece.edits) else narrow

    def apart(self, pieces: list[Piece]) -> list[list[Piece]]:
        """Groups that do not need each other: tests and files one by one, and the rest by the commit that added it."""
        groups: defaultdict[object, list[Piece]] = defaultdict(list)
        for piece in pieces:
            authors = self._by_author(piece.outcomes) if piece.unit is not None else {}
            is_alone = piece.unit is None or impact_of(piece.path) is Impact.TESTS
            for author, outcomes in authors.items() or [(None, [])]:
                groups[author, is_alone and piece].append(self._piece(outcomes) if len(authors) > 1 else piece)
        return list(groups.values()) if len(groups) > 1 else []

    def _by_author(self, outcomes: Sequence[Outcome]) -> dict[Commit | None, list[Outcome]]:
        found = defaultdict(list)
        for each in outcomes:
            if each.rule is rules.UPSTREAM_LOST or each.is_whole:
                return {each.author: list(outcomes)}
            for facts in passages(each.facts):
                author = self._history.author(
                    each.ledger, Side.MISSING if each.rule is rules.LOST else Side.RETURNED, facts
                )
                undone = [replacement for replacement in each.replacements if replacement.fact in facts]
                found[author].append(replace(each, facts=facts, author=author, replacements=undone))
        return found

    def manifest_piece(self, ledger: Ledger, facts: list[Fact]) -> Piece:
        """Dependencies that had gone with the code that is now back."""
        assert ledger.track.base
        return self._piece(
            [Outcome(rules.LOST, rules.LOST.severity, ledger, facts, ledger.track.base, self._trees.base)]
        )

    def _is_gone_whole(self, path: str) -> bool:
        """A file of the fork's own, of which the head has only namesakes that are upstream's."""
        trees = self._trees
        if any(path in tree for tree in (trees.old, trees.upstream, trees.head)):
            return False
        tracks = (each.track for each in self._ledgers if each.track.base and each.track.base.path == path)
        return all(not each.head or (not each.old and each.head.path in trees.upstream) for each in tracks)

    def _donor(self, outcome: Outcome) -> Snapshot:
        return self._trees.upstream if outcome.rule is rules.UPSTREAM_LOST else self._trees.base

    def _of_file(self, draft: Draft) -> list[Piece]:
        finding, trees = draft.finding, self._trees
        piece = Piece(finding.path, Site(trees.base, finding.path), Editor())
        if finding.rule == rules.DOUBLED.id:
            piece.editor = trees.language(finding.path).editor()
            text = Text(source_of(trees.read(trees.head, finding.path)), piece.editor)
            piece.edits = copies.removals(text, [finding.line, *(place.line for place in finding.places)])
            piece.refusal = "" if piece.edits else "the two copies differ, so somebody must choose"
        elif finding.rule in (rules.LOST.id, rules.UPSTREAM_LOST.id) and finding.path in trees.head:
            piece.mode = finding.old
        else:
            return []
        return [piece]

    def _piece(self, outcomes: list[Outcome], is_file: bool = False, is_narrow: bool = False) -> Piece:
        first, trees = outcomes[0], self._trees
        track, donor = first.ledger.track, self._donor(first)
        source = track.upstream if donor is trees.upstream else track.base
        path = first.source.path if is_file else self._places.address(track.latest)[0]
        unit = None if is_file else track.latest.unit.name
        site = Site(donor, (source or first.source).path, source.unit.name if source and not is_file else unit)
        piece = Piece(path, site, first.source.language.editor(), unit, outcomes=outcomes, is_narrow=is_narrow)
        try:
            if is_file or first.source.language is OPAQUE:
                self._whole_file(piece, donor)
            elif path not in trees.head or (first.ledger.host_is_gone and donor is trees.base):
                raise Refusal("upstream removed the code that held it")
            elif is_binary(trees.head.read(path)):
                raise Refusal("the file is not UTF-8")
            else:
                piece.edits, host = self._merger.edits(outcomes, path, donor, is_narrow)
                piece.unit = host or unit
                piece.names = _names(piece.edits, trees.lines(trees.head, path), first.source)
        except Refusal as refusal:
            piece.refusal = str(refusal)
        except Unreadable as error:
            piece.refusal = str(error)
        except RecursionError:
            piece.refusal = "the file nests too deeply"
        return piece

    def _whole_file(self, piece: Piece, donor: Snapshot) -> None:
        trees, path = self._trees, piece.path
        if trees.head.oid(path) not in (None, trees.old.oid(path)):
            raise Refusal("the other side has changed the file too")
        if blocked := next((each for each in map(str, PurePosixPath(path).parents) if each in trees.head), None):
            raise Refusal(f"{blocked} is no folder in the head")
        if path in trees.head.folders:
            raise Refusal("the head has a folder of that name")
        piece.file = [donor.entries.get(piece.donor.path)]
        if (entry := piece.file[0]) and entry.is_file:
            language = piece.outcomes[0].source.language
            code = language.code_of(donor.text(piece.donor.path)) if language.is_code else ""
            piece.names = frozenset(NAME.findall(code))


def _names(edits: list[Edit], head: list[str], source: Located) -> frozenset[str]:
    """In the lines that are new."""
    replaced = {line.strip() for edit in edits for line in head[edit.start : edit.end]}
    code = (source.language.code_of("\n".join(edit.lines)).split("\n") for edit in edits)
    rows = (row for edit, each in zip(edits, code, strict=True) for row in zip(edit.lines, each, strict=False))
    return frozenset(name for line, bare in rows if line.strip() not in replaced for name in NAME.findall(bare))
