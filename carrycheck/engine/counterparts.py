"""Sorts the facts that differ into changes: those for which the head has a counterpart, and passages of the rest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from carrycheck.engine import arrangement, nesting
from carrycheck.engine.changes import Change, Found, passages
from carrycheck.engine.comparison import Comparison, Facts, Side, squeezed, without
from carrycheck.engine.deletions import Deletions
from carrycheck.engine.evidence import imports, succession
from carrycheck.engine.evidence.match import NewCode
from carrycheck.engine.evidence.normalise import (
    Pair,
    Spelling,
    gathered,
    is_in_place,
    is_only_style,
    pairs,
    regrouped,
    rewrapped,
    skeleton,
)
from carrycheck.engine.evidence.parents import Parents
from carrycheck.engine.evidence.succession import Pool
from carrycheck.engine.evidence.words import acts
from carrycheck.engine.undecided import Undecided
from carrycheck.engine.word_index import WordIndex
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, Kind, telling

# For each side's additions that the head lacks, where the forms that they had replaced would be.
_UNDONE = {Side.MISSING: Side.RETURNED, Side.UNMERGED: Side.STALE}
_MOST_REWRAPPED = 1000  # Each line is searched for in all that arrived, which is quadratic.


class Sorter:
    """Each fact that differs ends in one change: as one of its facts, or as the counterpart of one."""

    def __init__(
        self, units: Sequence[Comparison], trees: Trees, index: WordIndex, spelling: Spelling, new_code: NewCode
    ) -> None:
        self._trees, self._spelling, self._new_code = trees, spelling, new_code
        self._units, self._index, self._undecided = units, index, Undecided(trees)
        self._open = {unit: dict(unit.differing) for unit in units if any(unit.differing.values())}
        # One new fact can be the form of both sides' changes, so each side has its own list of those that it used.
        self._used: defaultdict[tuple[Comparison, Side], list[Fact]] = defaultdict(list)

    def changes(self) -> Iterator[Change]:
        for step in (self._in_conflict, self._respelt, self._joined, self._rewrapped, self._moved, self._succeeded):
            for unit in self._open:
                for side in _UNDONE:
                    yield from step(unit, side)
        for unit in self._open:
            yield from self._incidental(unit)
            for side in _UNDONE:
                yield from self._untouched(unit, side)
                yield from self._passages(unit, side)
        whole = [unit for unit in self._units if not self._undecided.file(unit)]
        for unit in whole:
            for side in _UNDONE:
                told = {fact.line for fact in self._open[unit][side]} if unit in self._open else set()
                yield from arrangement.changes(unit, side, told, self._trees)
        yield from Deletions(whole, self._trees, self._index, self._spelling).undone()

    def unclaimed(self, changes: Iterable[Change]) -> Iterator[Change]:
        """What only the head has, and that stands for nothing else."""
        told = [fact for each in changes for fact in (*each.written, *each.successors.values())]
        taken = set(map(id, told)).union(*(map(id, facts) for facts in self._used.values()))
        for unit, sides in self._open.items():
            if rest := tuple(fact for fact in sides[Side.FRESH] if id(fact) not in taken):
                yield Change(unit, Side.FRESH, rest)

    def _free(self, unit: Comparison, side: Side) -> Facts:
        return without(self._open[unit][Side.FRESH], self._used[unit, side])

    def _close(self, unit: Comparison, side: Side, facts: Iterable[Fact], found: Found) -> list[Change]:
        closed = tuple(facts)
        self._open[unit][side] = without(self._open[unit][side], closed)
        return [Change(unit, side, closed, found)] if closed else []

    def _pair(
        self, unit: Comparison, side: Side, found: list[Pair], how: Found, host: Comparison | None = None
    ) -> list[Change]:
        changes = self._close(unit, side, (fact for fact, _ in found), how)
        for change in changes:
            change.successors, change.host = dict(found), host.track.head if host else None
            others, undone = list(change.successors.values()), self._open[unit][_UNDONE[side]]
            self._used[host or unit, side] += others
            self._open[unit][_UNDONE[side]] = without(undone, others)
        return changes

    def _in_conflict(self, unit: Comparison, lacking: Side) -> Iterator[Change]:
        for side in (lacking, _UNDONE[lacking], Side.FRESH):
            undecided = self._undecided.among(self._open[unit][side], unit, side)
            yield from self._close(unit, side, undecided, Found.IN_CONFLICT)

    def _respelt(self, unit: Comparison, side: Side) -> Iterator[Change]:
        sides, spelling, undone = self._open[unit], self._spelling, _UNDONE[side]

        def is_same(fact: Fact, other: Fact) -> bool:
            return is_in_place(fact, other, unit) and not (side.is_forks and nesting.is_inverted(fact, other, unit))

        def in_style(fact: Fact, other: Fact) -> bool:
            return is_only_style(fact, other, unit, side)

        def is_taken(fact: Fact, other: Fact) -> bool:
            # What the unit had before, each side may well add once more for reasons of its own.
            if fact.key == other.key:
                return not unit.old.counts[fact.key]
            if fact.shape == other.shape and spelling.follows_import(unit, side, fact, other):
                return True
            return in_style(fact, other) and (bool(fact.locals) or fact.shape != other.shape)

        if sides[side]:
            yield from self._pair(
                unit, side, pairs(sides[side], self._free(unit, side), spelling.plain, is_same), Found.RESPELT
            )
            yield from self._pair(
                unit, side, pairs(sides[side], sides[undone], spelling.plain, in_style), Found.RESPELT
            )
        if sides[side] and (parents := Parents(unit.edit(side), unit.other(side))):
            # It is new only by its parent, and the other side has removed it.
            removed = set(map(parents.key, unit.other(side).removed))
            yield from self._close(unit, side, (x for x in sides[side] if x.key in removed), Found.INCIDENTAL)
        if sides[side] and sides[Side.FRESH] and (parents := Parents(unit.other(side), unit.edit(side))):
            yield from self._pair(unit, side, pairs(sides[side], self._free(unit, side), parents.key), Found.RESPELT)
        if sides[side] and (gained := unit.other(side).gained):
            yield from self._pair(unit, side, pairs(sides[side], gained, spelling.plain, is_taken), Found.OTHER_SIDE)
        others = (*self._free(unit, side), *sides[undone])
        is_code = unit.track.head and unit.track.head.language.is_code
        if is_code and any(not x.weak or x.kind is Kind.ARGUMENT for x in sides[side]):
            found = pairs(
                sides[side], others, partial(spelling.folded, unit), lambda fact, other: fact.shape != other.shape
            )
            yield from self._pair(unit, side, found, Found.RESPELT)
        if is_code and telling(sides[side]):
            found = pairs(sides[side], self._free(unit, side), skeleton, partial(spelling.follows_rename, side))
            yield from self._pair(unit, side, found, Found.RESPELT)
            respelt = {fact.line for fact in without(unit.differing[side], sides[side])}
            same = list(regrouped(unit, side, sides[side], respelt))
            yield from self._pair(unit, side, pairs(same, sides[undone], lambda x: x.kind + x.name), Found.RESPELT)
            rest = without(sides[side], (fact for fact in same if fact.kind in (Kind.CALL, Kind.ASSIGNMENT)))
            yield from self._close(unit, side, without(sides[side], rest), Found.RESPELT)
            yield from self._close(unit, side, gathered(unit, side, sides[side]), Found.RESPELT)
        own = unit.edit(side).version.located
        for each, other in ((side, unit.track.head), (undone, own)) if own else ():
            yield from self._close(unit, each, nesting.spare_exits(sides[each], unit.home(each), other), Found.RESPELT)
        for each in (side, undone, Side.FRESH):
            code = [fact for fact in sides[each] if fact.kind is not Kind.COMMENT]
            yield from self._close(unit, each, code if all(map(spelling.is_renaming, code)) else (), Found.RESPELT)

    def _joined(self, unit: Comparison, side: Side) -> Iterator[Change]:
        sides = self._open[unit]
        for own, now in succession.joined_lines(unit, side, self._trees) if sides[side] else ():
            self._used[unit, side] += (fact for fact in sides[Side.FRESH] if fact.line == now)
            for each, line in ((side, own), (_UNDONE[side], now)):
                yield from self._close(unit, each, (x for x in sides[each] if x.line == line), Found.MERGED_LINE)

    def _rewrapped(self, unit: Comparison, side: Side) -> Iterator[Change]:
        lines, has = [fact for fact in self._open[unit][side] if fact.kind is Kind.LINE], unit.edit(side).counts
        if 0 < len(lines) <= _MOST_REWRAPPED:
            arrived = [
                fact
                for fact in unit.head.facts
                if fact.kind is Kind.LINE and unit.head.counts[fact.key] > has[fact.key]
            ]
            for run, found in rewrapped((*passages(lines), *zip(lines)), arrived):
                self._used[unit, side] += found
                yield from self._close(unit, side, (x for x in run if x in self._open[unit][side]), Found.RESPELT)

    def _moved(self, unit: Comparison, side: Side) -> Iterator[Change]:
        host, facts = None, self._open[unit][side]
        for host, found in (
            self._new_code.moved(unit, side, facts, lambda each: self._free(each, side)) if facts else ()
        ):
            yield from self._pair(unit, side, found, Found.MOVED, host)
        if host and not telling(rest := self._open[unit][side]):
            yield from self._close(unit, side, rest, Found.MOVED)

    def _succeeded(self, unit: Comparison, side: Side) -> Iterator[Change]:
        kinds: defaultdict[Found, list[Pair]] = defaultdict(list)
        origins = Pool(unit.edit(side).removed if self._open[unit][side] else ())
        for fact, successor in self._successors(unit, side, self._open[unit][side]).items():
            if how := succession.judge(origins.nearest(fact), fact, successor, unit, side):
                kinds[how].append((fact, successor))
        for how, found in kinds.items():
            yield from self._pair(unit, side, found, how)
        if side.is_forks and succession.is_release_number(unit):  # The parts of a tuple have no slots.
            for each in (side, _UNDONE[side]):
                yield from self._close(unit, each, self._open[unit][each], Found.INCIDENTAL)

    def _successors(self, unit: Comparison, side: Side, facts: Facts) -> dict[Fact, Fact]:
        if not facts or not unit.track.head:
            return {}
        has = unit.edit(side).counts
        fresh = Pool(unit.differing[Side.FRESH])
        arrived = Pool(fact for fact in unit.head.facts if unit.head.counts[fact.key] > has[fact.key])
        origins = Pool(unit.edit(side).removed)

        def are_two_entries(fact: Fact, other: Fact) -> bool:
            """Each side added an entry of its own to one list."""
            is_listed = fact.kind is Kind.VALUE and not fact.slot and unit.other(side).counts[other.key]
            origin = origins.nearest(fact) if is_listed else None
            return bool(is_listed) and (not origin or unit.head.counts[origin.key] > has[origin.key])

        found = ((fact, fresh.nearest(fact) or arrived.nearest(fact)) for fact in facts)
        return {fact: other for fact, other in found if other and not are_two_entries(fact, other)}

    def _incidental(self, unit: Comparison) -> Iterator[Change]:
        sides, head = self._open[unit], unit.track.head
        has_code = any(fact.kind is not Kind.COMMENT for fact in (*unit.ours.added, *unit.ours.removed))
        for side in Side:
            is_the_carry = side is Side.MISSING and not has_code and head and not sides[Side.FRESH]
            is_spare_copy = side is Side.MISSING and unit.ours.counts["declared"] > unit.head.counts["declared"] > 0
            is_spare_copy = is_spare_copy and all(
                unit.ours.counts[x.key] == 2 * unit.head.counts[x.key] for x in sides[side]
            )
            found = (
                fact
                for fact in sides[side]
                if is_spare_copy
                or (fact.kind is Kind.COMMENT and not is_the_carry)
                or (
                    fact.is_incidental
                    and not (side.is_lacking and imports.is_missed(fact, side, unit, self._trees, self._index))
                )
            )
            yield from self._close(unit, side, found, Found.INCIDENTAL)

    def _untouched(self, unit: Comparison, side: Side) -> Iterator[Change]:
        """An old line that the other side has removed. It seemed new only by its context, such as another import."""
        if not ((facts := self._open[unit][side]) and unit.track.old and unit.home(side).language.is_code):
            return
        old, ours, theirs, _ = unit.lines
        own, other = (ours, theirs) if side.is_forks else (theirs, ours)
        lines = self._trees.lines(side.tree(self._trees), unit.home(side).path)

        def is_untouched(fact: Fact) -> bool:
            said = [squeezed(line) for line in lines[fact.line - 1 : fact.span.end_line]]
            is_old = all(own[x] <= old[x] for x in said) and not unit.old.counts[fact.key]
            return is_old and any(other[x] < old[x] for x in said[:1])

        yield from self._close(unit, side, filter(is_untouched, facts), Found.INCIDENTAL)

    def _passages(self, unit: Comparison, side: Side) -> Iterator[Change]:
        facts, back = self._open[unit][side], self._open[unit][_UNDONE[side]]
        successors, fresh = self._successors(unit, side, facts), self._free(unit, side)
        is_code, taken = unit.track.latest.language.is_code, list[Fact]()
        known, by_chance = set(map(id, back)), without(unit.differing[Side.FRESH], unit.written)
        for passage in passages(facts) if unit.track.head and is_code else self._by_fate(facts, successors, unit):
            change = Change(unit, side, passage, successors={f: successors[f] for f in passage if f in successors})
            forms = list(change.successors.values())
            change.undone = tuple(each for each in forms if id(each) in known)
            change.written = tuple(
                each for each in forms if not unit.other(side).counts[each.key] + (id(each) in known)
            )
            if unit.track.head and not unit.track.head.language.is_data and passage[0].kind is not Kind.REQUIREMENT:
                # What came back beside a lost log line is a change of its own.
                beside = (x for x in change.here(back) if not acts(x) or any(map(acts, telling(passage) or passage)))
                change.undone = tuple(dict.fromkeys((*change.undone, *beside)))
                change.written = tuple(dict.fromkeys((*change.written, *change.here(fresh))))
            elif not forms:  # An entry that is named by its value, such as a port, has no successor by name.
                paths, shapes = {fact.shape.partition(" = ")[0] for fact in passage}, {fact.shape for fact in passage}
                beside = (x for x in change.here(fresh) if x.shape.partition(" = ")[0] in paths)
                change.written = tuple(
                    x for x in beside if x.shape not in shapes and not x.key.endswith(f"[] = {x.value}")
                )
            if side.is_forks and change.written:
                picked = (now for fact, now in change.successors.items() if succession.is_picked(fact, now, unit))
                change.written = without(change.written, picked)
            if unit.track.latest.path in self._trees.unpatched:
                change.written = ()  # It is the module's own new code.
            if not forms and [fact.name for fact in passage] == [fact.name for fact in change.undone]:
                change.successors = dict(zip(passage, change.undone, strict=True))
            change.is_proved = side.is_forks and any(
                fact.shape == other.shape and nesting.is_inverted(fact, other, unit)
                for fact in passage
                for other in change.written
            )
            change.written = without(change.written, by_chance)
            taken += change.undone
            yield change
        rest = without(back, taken)
        whole = not unit.edit(side).version.located
        yield from (Change(unit, _UNDONE[side], each) for each in ([rest] * bool(rest) if whole else passages(rest)))

    def _by_fate(self, facts: Facts, successors: dict[Fact, Fact], unit: Comparison) -> Iterator[Facts]:
        """Settings that stand together need not belong together, so a requirement or one with a successor is alone."""
        if not unit.track.head:
            yield from [facts] * bool(facts)
            return
        alone = [fact for fact in facts if fact in successors or fact.kind is Kind.REQUIREMENT]
        yield from zip(alone)
        yield from passages(without(facts, alone))
