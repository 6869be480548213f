"""The head with some lines of the base or of upstream merged back in."""

from __future__ import annotations

import gc
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Set
from functools import cache, lru_cache
from posixpath import dirname
from typing import Any, NamedTuple

from carrycheck.caching import release
from carrycheck.errors import CarrycheckError
from carrycheck.files import decode, is_binary
from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.languages.structure import Node, Site, Structure
from carrycheck.languages.structures import structure_of
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.merge import extractions, files, moves
from carrycheck.merge.conflicts import Conflict, Piece, by_lines, conflicts_in, side
from carrycheck.merge.files import Encoding
from carrycheck.merge.pairing import common
from carrycheck.merge.plain import stored
from carrycheck.merge.renames import Renames
from carrycheck.merge.selective import Rows, Selective, Third
from carrycheck.restore.overrides import overridden

WHOLE, MODE, WIDE = 0, -1, -2  # In place of a line's number. The last asks for all changes to what is wanted whole.
_BLOCKS_A_SWEEP = 500_000  # Of memory, which the nodes of syntax trees take too. They come to about 60 MB.
_COMMENT = re.compile(rb"([ \t]*)(?://|#) ?(\t*([\w}].*))")


class Refusal(CarrycheckError):
    """Why a repair is left to do by hand, as a clause."""


class Line(NamedTuple):
    """A line of the donor that the head lacks or, with `is_surplus`, one of the head that the donor has not."""

    donor: Snapshot
    path: str
    number: int
    is_surplus: bool = False


class Edited(NamedTuple):
    tree: Snapshot
    donors: dict[str, list[Site]]  # For each file that has changed.


class Editor:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._renames = {donor: Renames(trees, trees.head, donor) for donor in (trees.base, trees.upstream)}
        self._tracks, self._parsed = cache(self._tracks_of), cache(self._versions)
        # A repair is tried many times, with more lines or beside others, and most of its files are then as before.
        self._text, self._finished = cache(self._merged_text), cache(_finished)
        self._nodes, self._donated = lru_cache(maxsize=8)(files.parsed), cache(moves.donated)
        self._structures = set[Structure]()
        self._least_blocks = 0  # In use at the first try since the last sweep.

    def forget(self) -> None:
        """Frees the syntax trees of the files that were tried."""
        self._least_blocks = 0
        self._nodes.cache_clear()
        self._trees.repo.objects.forget_parsed()
        for structure in self._structures:
            structure.forget()

    def tidy(self) -> None:
        """The command line runs without the collector, and each try leaves a tree that it has parsed."""
        gc.collect(1)
        self._least_blocks = self._least_blocks or sys.getallocatedblocks()
        if sys.getallocatedblocks() > self._least_blocks + _BLOCKS_A_SWEEP:
            self.forget()
            self._trees.forget()
            release()

    def edited(self, lines: Collection[Line]) -> Edited:
        """Raises `Refusal` and `Unreadable`."""
        trees, head = self._trees, self._trees.head
        entries, texts, donors = dict(head.entries), dict[str, bytes](), defaultdict[str, list[Site]](list)
        for (donor, path, home, unit), (wanted, unwanted) in self._by_place(lines).items():
            if home is None or {WHOLE, MODE} & unwanted or MODE in wanted or not self._is_text(donor, path, home):
                entries.pop(home or path, None)
                entries |= {home or path: entry} if (entry := self._whole(donor, path, home, MODE in wanted)) else {}
                donors[home or path] += [Site(donor, path)] * (MODE not in wanted)
                continue
            self._structures.add(structure_of(home))
            was = files.plain(head.read(home))
            now = texts.get(home, was)
            unwanted = _renumbered(unwanted, was, now)
            texts[home] = self._text(donor, path, home, unit, now, frozenset(wanted), frozenset(unwanted))
            donors[home].append(Site(donor, path))
        for path, text in texts.items():
            is_edited = text != files.plain(was := head.read(path))
            if is_edited or structure_of(path).is_imported:  # An import may be all that is lacking.
                text = self._finished(text, Site(head, path), *donors[path])
            if text != files.plain(was):
                entries[path] = stored(trees.repo, Encoding.of(was).written([text]), entries[path])
        tree = Snapshot(trees.repo.objects, head.commit, lambda: entries, uncommitted=True)
        return Edited(
            tree, {path: sites for path, sites in donors.items() if entries.get(path) != head.entries.get(path)}
        )

    def _by_place(
        self, lines: Collection[Line]
    ) -> dict[tuple[Snapshot, str, str | None, Track | None], tuple[set[int], set[int]]]:
        """By donor, its file, the head's file and, for a unit that is now elsewhere, its track."""
        places = defaultdict[tuple[Snapshot, str, str | None, Track | None], tuple[set[int], set[int]]](
            lambda: (set(), set())
        )
        origins = sorted({each.path for each in lines if not each.is_surplus})
        for donor, path, number, is_surplus in sorted(
            lines, key=lambda each: (each.donor is self._trees.base, *each[1:])
        ):
            at = 3 if is_surplus else self._trees.all.index(donor, 1)
            if number == WIDE:
                continue
            # A unit that moved is best followed from the donor's file.
            tracks = (each for origin in (*origins * is_surplus, path) for each in self._tracks(origin))
            track = next((each for each in tracks if self._holds(each.versions[at], path, number)), None)
            source = track and track.versions[self._trees.all.index(donor, 1)]
            if (
                track
                and source
                and track.head
                and track.head.address != (self._home(donor, source.path), source.unit.name)
            ):
                places[donor, source.path, track.head.path, track][is_surplus].add(number)
            elif is_surplus:
                known = (each for each in origins if self._home(donor, each) == path)
                origin = source.path if source else path if path in donor else next(known, path)
                places[donor, origin, path, None][1].add(number)
            else:
                places[donor, path, self._home(donor, path), None][0].add(number)
        for (donor, path, _, _), (wanted, _) in places.items():
            wanted |= {WIDE} if Line(donor, path, WIDE) in lines else set()
        return places

    def _tracks_of(self, path: str) -> list[Track]:
        """Of the file's units that some tree lacks there. The innermost come first."""
        tracker = Tracker(self._trees)
        rows = [row for row in tracker.rows([path]) if not all(row)]
        return sorted(tracker.followed(rows, lambda *_: None), key=lambda each: len(each.latest.unit.source))

    def _holds(self, unit: Located | None, path: str, number: int) -> bool:
        if unit is None or unit.path != path or unit.unit.name in unit.language.anonymous:
            return False
        return unit.unit.line <= number <= max((fact.span.end_line for fact in unit.unit.facts), default=0)

    def _home(self, donor: Snapshot, path: str) -> str | None:
        """The head's form of a file."""
        if path in self._trees.head:
            return path
        found = Counter(each.head.path for each in self._tracks(path) if each.head and each.old)
        if found:
            return found.most_common(1)[0][0]
        return self._trees.moves(donor, self._trees.head).proved(path) if path in self._trees.old else None

    def _is_text(self, donor: Snapshot, path: str, home: str) -> bool:
        sites = ((donor, path), (self._trees.head, home))
        return all(at not in tree or (tree.entries[at].is_file and not is_binary(tree.read(at))) for tree, at in sites)

    def _whole(self, donor: Snapshot, path: str, home: str | None, is_mode: bool) -> Entry | None:
        trees, entry = self._trees, donor.entries.get(path)
        other = trees.upstream if donor is trees.base else trees.base
        if is_mode and entry and home:
            return trees.head.entries[home]._replace(mode=entry.mode)
        if entry and other.entries.get(path) not in (trees.old.entries.get(path), entry):
            raise Refusal("both sides changed the file" if path in other else "the other side has deleted the file")
        folder = dirname(path)
        while entry and folder not in trees.head.folders and folder not in trees.head:
            folder = dirname(folder)
        if entry and (folder in trees.head or path in trees.head.folders):
            raise Refusal(
                f"{folder} is no folder in the head" if folder in trees.head else f"{path} is a folder in the head"
            )
        if entry and entry.is_file and not is_binary(data := donor.read(path)):
            return stored(trees.repo, self._renames[donor].followed(path, path, b"", data)[1], entry)
        return entry

    def _versions(self, donor: Snapshot, path: str, home: str) -> tuple[bytes, bytes]:
        """The old upstream's and the donor's, with names as the head spells them."""
        trees = self._trees
        entry = trees.entry(trees.old, path) or trees.entry(trees.old, home)
        old = files.plain(trees.repo.objects.read(entry.oid)) if entry and entry.is_file else b""
        texts = self._renames[donor].followed(path, home, old, files.plain(Site(donor, path).data))
        sites = Site(donor, path), Site(trees.head, home)
        old, ours = (structure_of(path).adapted(each, *sites, donor, {}) for each in texts)
        return old, ours

    def _merged_text(self, donor: Snapshot, path: str, home: str, *rest: Any) -> bytes:
        trees, pieces = self._trees, list(by_lines(self._merged(donor, path, home, *rest)))
        if donor is trees.base and not trees.language(home).is_code:
            pieces = [overridden(each, trees.read(trees.upstream, home)) for each in pieces]
        if structure_of(home).is_opaque:
            pieces += self._whole_merge(donor, path, home)
        if found := conflicts_in(pieces):
            said = (found[0].old or found[0].ours).strip().partition(b"\n")[0]
            raise Refusal(f"both sides changed `{decode(said)[:120]}`, or what stood around it")
        return side(pieces, "ours")

    def _whole_merge(self, donor: Snapshot, path: str, home: str) -> list[Conflict]:
        """Its conflicts. Where no name is checked, a few lines of a file that had to be ported may not fit the rest."""
        trees, head = self._trees, files.plain(self._trees.read(self._trees.head, home))
        known = {e.strip() for tree in trees.all[:3] for at in (path, home) for e in trees.read(tree, at).split(b"\n")}
        for line in (each for each in map(bytes.strip, head.split(b"\n")) if each not in known):
            if structure_of(home).tokens(line):
                raise Refusal(f"the file was ported by hand, as in `{decode(line)[:120]}`")
        old, ours = self._parsed(donor, path, home)
        return conflicts_in(by_lines(files.merged(home, old, ours, head)))

    def _merged(
        self,
        donor: Snapshot,
        path: str,
        home: str,
        track: Track | None,
        head: bytes,
        wanted: Set[int],
        unwanted: Set[int],
    ) -> list[Piece]:
        trees = self._trees
        other = trees.upstream if donor is trees.base else trees.base
        old, ours = self._parsed(donor, path, home)
        source = track and track.versions[trees.all.index(donor, 1)]
        if track and source and track.head:
            if (name := source.unit.name) != track.head.unit.name and trees.find(trees.head, home, name):
                raise Refusal(f"the head has both {name} and {track.head.unit.name}")
            old, ours = self._donated(
                trees, moves.Move(track.old or source, source, track.head, True), donor, trees.head
            )
        head = _uncommented(head, ours, wanted)
        numbers = range(ours.count(b"\n") + 1) if WHOLE in wanted else wanted
        undisputed, earlier = (
            Counter(line.strip() for each in {path, home} for line in trees.read(tree, each).split(b"\n"))
            for tree in (other, trees.old)
        )
        third = Third(undisputed, earlier - undisputed, undisputed - Counter(map(bytes.strip, head.split(b"\n"))))
        if not (track and source and track.head):
            was, mine, now = self._nodes(home, (old or head, ours, head))
            merger = Selective(Rows(mine.source, numbers), Rows(now.source, unwanted), third, WIDE in wanted)
            pieces = merger.merge(was, mine, now)
            return extractions.followed(structure_of(home), pieces, old) if not structure_of(home).is_data else pieces
        before = moves.node_of(track.head, files.plain(trees.head.read(home)))
        donated, place = moves.node_of(source, ours), before and _again(before, files.parsed(home, [head])[0])
        if not (donated and place):
            raise Refusal(f"its place in {home} cannot be told")
        merger = Selective(Rows(ours, numbers), Rows(head, unwanted), third, WIDE in wanted)
        merged = merger.merge(track.old and moves.node_of(track.old, old), donated, place)
        return [head[: place.start], *merged, head[place.end :]]

    def without_copies(self, tree: Snapshot, path: str, numbers: Collection[int]) -> Snapshot:
        """Without what begins on these lines, where its neighbour says the same."""
        data = tree.read(path)
        text = files.plain(data)
        numbers = _renumbered({*numbers}, files.plain(self._trees.head.read(path)), text)
        for node in sorted(_copies(files.parsed(path, [text])[0], Rows(text, numbers)), key=lambda each: -each.start):
            text = text[: node.start - len(node.lead)] + text[node.end + len(node.comma + node.tail) :]
        entries = {
            **tree.entries,
            path: stored(self._trees.repo, Encoding.of(data).written([text]), tree.entries[path]),
        }
        return Snapshot(self._trees.repo.objects, tree.commit, lambda: entries, uncommitted=True)


def _finished(text: bytes, head: Site, *donors: Site) -> bytes:
    return structure_of(head.path).finished(text, head, donors)


def _renumbered(numbers: set[int], was: bytes, now: bytes) -> set[int]:
    """Of the lines that an edit has left."""
    if not numbers or now == was:
        return numbers
    moved = common(was.split(b"\n"), now.split(b"\n"))
    return {moved[number - 1] + 1 for number in numbers if number - 1 in moved}


def _uncommented(head: bytes, donor: bytes, numbers: Collection[int]) -> bytes:
    """A lost line may stand in the head as a comment, and so may the end of a block that it opens."""
    lines, rows, depth = donor.split(b"\n"), head.split(b"\n"), 0
    wanted = {lines[number - 1].strip() for number in numbers if 0 < number <= len(lines)}
    wanted &= {*(Counter(map(bytes.strip, lines)) - Counter(map(bytes.strip, rows)))}
    own = {*rows}.difference(lines)
    comments = {at: each for at, row in enumerate(rows) if row in own and (each := _COMMENT.match(row))}
    times = Counter(each[3] for each in comments.values())
    for at, each in comments.items():
        is_in_reach = depth > 0 or each[2] == each[3]  # A line of a block that stays a comment must stay one too.
        if (is_in_reach and each[3] in wanted and times[each[3]] == 1) or (depth > 0 and each[3] == b"}"):
            rows[at], depth = each[1] + each[2], depth + each[3].count(b"{") - each[3].count(b"}")
    return b"\n".join(rows)


def _again(node: Node, root: Node) -> Node | None:
    """The same node, in a file that may have been edited elsewhere."""
    at = node.start if root.source == node.source else root.source.find(node.text)
    while at >= 0 and (inner := next((each for each in root.children if each.start <= at < each.end), None)):
        if (root := inner).start == at and root.text == node.text:
            return root
    return None


def _copies(node: Node, rows: Rows) -> Iterator[Node]:
    left = Counter(each.tokens for each in node.children if each.is_item)
    for child in (each for each in reversed(node.children) if each in rows):
        if child.starts_line and left[child.tokens] > 1:
            left[child.tokens] -= 1
            yield child
        else:
            yield from _copies(child, rows)
