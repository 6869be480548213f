"""Finds the four versions of a unit as blocks, spelt as the head spells them, and has them merged."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.editing import Site
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Kind
from carrycheck.restore import copies, wishes, words
from carrycheck.restore.blocks import Block, Text
from carrycheck.restore.edits import Edit, Refusal, source_of
from carrycheck.restore.grafting import Graft
from carrycheck.restore.wishes import Wish


class Merger:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._source, self._text = cache(self._adapted), cache(self._parsed)

    def edits(self, outcomes: list[Outcome], path: str, donor: Snapshot, is_narrow: bool) -> tuple[list[Edit], str]:
        """With the name of the unit that they go to, if that is another. Raises `Refusal`."""
        trees, ledger = self._trees, outcomes[0].ledger
        source = ledger.track.upstream if donor is trees.upstream else ledger.track.base
        wish = wishes.of(ledger, outcomes, source, donor is trees.upstream, is_narrow)
        if source and source.language.nests_declarations:
            present = {each.unit.name for each in trees.units(trees.head, [path])}
            wish = wishes.among(wish, source, list(trees.units(donor, [source.path])), present)
        try:
            return self._merged(ledger.track, path, donor, wish), ""
        except Refusal:
            found = []
            for track in self._extracted(ledger.track) if donor is trees.base else ():
                with suppress(Refusal):
                    found.append((self._merged(track, path, donor, replace(wish, is_thorough=False), True), track))
            if len(fitting := [(edits, track.latest.unit.name) for edits, track in found if edits]) != 1:
                raise
            return fitting[0]

    def _extracted(self, track: Track) -> Iterator[Track]:
        """The same unit, with each function in the head's place that upstream may have cut out of it."""
        trees, head = self._trees, track.head
        for each in trees.units(trees.head, [head.path]) if head and track.base and track.old else ():
            is_called = head and each.unit.is_function and bare_name(each.unit.name) in head.unit.words
            if (
                is_called
                and each != head
                and track.base
                and not trees.find(trees.base, track.base.path, each.unit.name)
            ):
                yield replace(track, upstream=trees.find(trees.upstream, *each.address), head=each)

    def _merged(self, track: Track, path: str, donor: Snapshot, wish: Wish, is_cut_out: bool = False) -> list[Edit]:
        trees = self._trees
        other = trees.base if donor is trees.upstream else trees.upstream
        source, rival = (track.upstream, track.base) if donor is trees.upstream else (track.base, track.upstream)
        names, is_new = _renames(source, track.head), bool(source and not track.head)
        home = (source or track.latest).path
        texts, slices = [], []
        for tree, located in ((trees.old, track.old), (donor, source), (other, rival), (trees.head, track.head)):
            own = path if tree is trees.head else located.path if located else home
            # The old version is spelt by the donor's rules, or each difference in spelling would pass for an edit.
            rules = Site(donor, home) if tree is trees.old and home in donor else Site(tree, own)
            text = self._source(tree, own, rules, path)
            if names and located and not located.unit.locals & set(names.values()):
                text = trees.language(path).editor().renamed(text, names)
            texts.append(self._text(text if is_cut_out else _under_the_heads_name(text, located, track.head), path))
            slices.append(texts[-1].root.children if is_new else _slice(texts[-1], located))
        old, ours, theirs, now = slices
        if is_new and source and texts[3].editor.separator and source.unit.name:
            return [_document(_slice(texts[1], source), texts[3])]
        if not source:
            return copies.unit_removal(old, now)
        edits = Graft(old, ours, theirs, now, wish).edits(texts[3])
        return edits or Graft(old, ours, theirs, now, wishes.with_copies(wish, texts[1].lines, source)).edits(texts[3])

    def _adapted(self, tree: Snapshot, path: str, rules: Site, target: str) -> str:
        trees, entry = self._trees, self._trees.entry(tree, path)
        source = source_of(trees.repo.objects.read(entry.oid)) if entry and entry.is_file else ""
        if tree is trees.head or not source:
            return source
        return trees.language(target).editor().adapted(source, rules, Site(trees.head, target))

    def _parsed(self, source: str, path: str) -> Text:
        return Text(source, self._trees.language(path).editor())


def _under_the_heads_name(text: str, located: Located | None, head: Located | None) -> str:
    """A function that was renamed keeps its new name."""
    if not (located and head and located.unit.is_function) or located.unit.name == head.unit.name:
        return text
    lines, row = text.split("\n"), located.unit.line - 1
    lines[row] = lines[row].replace(f"{bare_name(located.unit.name)}(", f"{bare_name(head.unit.name)}(", 1)
    return "\n".join(lines)


def _slice(text: Text, located: Located | None) -> list[Block]:
    if located is None:
        return []
    if located.language.shares_preamble and not located.unit.name:
        return text.root.children  # It may stand anywhere between the declarations.
    return text.slice(located.unit.line - 1, wishes.rows(f for f in located.unit.facts if f.kind is not Kind.COMMENT))


def _renames(source: Located | None, head: Located | None) -> dict[str, str]:
    if not source or not head or not (gone := source.unit.locals - head.unit.words):
        return {}
    before, after = source.unit.source.split("\n"), head.unit.source.split("\n")
    return words.renames(before, after, gone, head.unit.locals - source.unit.words) or words.renames(
        before, after, gone, head.unit.words - source.unit.words
    )


def _document(blocks: list[Block], head: Text) -> Edit:
    """A document of a file that has several goes before the one that followed it, or else at the end."""
    text, separator = blocks[0].text, head.editor.separator
    breaks = [row for row, line in enumerate(text.lines) if line.startswith(separator)]
    first = max((row + 1 for row in breaks if row < blocks[0].row), default=0)
    last = min((row for row in breaks if row >= blocks[-1].end), default=blocks[-1].end)
    lines, following = text.lines[first:last], "\n".join(text.lines[last + 1 :]).partition(f"\n{separator}")[0]
    now = "\n".join(head.lines)
    if following.strip() and now.count(following) == 1:
        row = now.count("\n", 0, now.index(following))
        return Edit(row, row, first, (*lines, separator))
    row = len(head.lines) - (not head.lines[-1])
    return Edit(row, row, first, (separator, *lines))
