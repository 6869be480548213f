"""Merges three lists of children into one list of slots, without looking into any child."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from carrycheck.languages.structure import OPTION, Node, Order
from carrycheck.merge import series
from carrycheck.merge.pairing import ALIKE, Pairs, common, likeness, paired

_FLAG = re.compile(rb"""(?:- +)?["']?--?([A-Za-z][\w.-]*)""")
_NUMBERED = re.compile(rb"\d\w*")  # As in `v1beta2`.
_WORD = re.compile(rb"\w\w")
_MOST_GONE = 500  # Each is looked for in every changed child.
_FEWEST_WORDS = 5  # Two sides may well add the same shorter statement, each for a reason of its own.


class Slot(NamedTuple):
    """The versions of one child that stays."""

    old: Node | None
    ours: Node | None
    theirs: Node | None

    @property
    def latest(self) -> Node:
        return next(filter(None, reversed(self)))


class Clash(NamedTuple):
    """Runs of children that cannot be joined."""

    old: Sequence[Node]
    ours: Sequence[Node]
    theirs: Sequence[Node]


@dataclass
class _Edit:
    """One side put `new` in place of the old children from `start` up to `stop`."""

    start: int
    stop: int
    is_ours: bool
    new: list[Node]


@dataclass
class Lists:
    old: Sequence[Node]
    ours: Sequence[Node]
    theirs: Sequence[Node]
    order: Order
    is_tight: bool = False  # Edits that only touch clash too, as between the words of a line.
    orders_steps: bool = False  # Two new statements at one place both stay, where one order is plainly the safer.
    _twins: dict[Node, Node] = field(default_factory=dict)  # What both added, from theirs to ours.

    def merged(self) -> list[Slot | Clash]:
        to_ours, to_theirs = (paired(self.old, side, self.order) for side in (self.ours, self.theirs))
        self._ours = {i: self.ours[j] for i, j in to_ours.items()}
        self._theirs = {i: self.theirs[j] for i, j in to_theirs.items()}
        if self.order is Order.KEYED:
            slots = list(self._keyed(to_ours, to_theirs))
        else:
            slots = list(self._ordered([*self._edits(to_ours, is_ours=True), *self._edits(to_theirs, is_ours=False)]))
        self._hold_back_moves(slots)
        return slots

    def _edits(self, pairs: Pairs, is_ours: bool) -> Iterator[_Edit]:
        side = self.ours if is_ours else self.theirs
        for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs.items(), (len(self.old), len(side))]):
            if next_i > i + 1 or next_j > j + 1:
                yield _Edit(i + 1, next_i, is_ours, list(side[j + 1 : next_j]))

    def _find_twins(self, ours: Sequence[Node], theirs: Sequence[Node]) -> None:
        """A key stands once, and so does a whole item where the order means nothing."""
        waiting: defaultdict[object, list[Node]] = defaultdict(list)
        for node in reversed(ours):
            waiting[node.key or node.tokens].append(node)
        for node in theirs:
            is_unique = node.key and (self.order is not Order.STEPS or len(node.children) > 1 or len(node.tokens) > 2)
            if (is_unique or self.order is Order.KEYED) and (found := waiting.get(node.key or node.tokens)):
                self._twins[node] = found.pop()

    def _added(self, node: Node, is_ours: bool) -> Slot:
        return Slot(None, node, None) if is_ours else Slot(None, self._twins.get(node), node)

    def _kept(self, i: int) -> Iterator[Slot | Clash]:
        """Nothing for a child that one side deleted, unless the other changed it."""
        old, ours, theirs = self.old[i], self._ours.get(i), self._theirs.get(i)
        if ours and theirs:
            yield Slot(old, ours, theirs)
        elif (left := ours or theirs) and left.text != old.text and left.tokens != old.tokens:
            yield Clash([old], [ours] if ours else [], [theirs] if theirs else [])

    def _hold_back_moves(self, slots: list[Slot | Clash]) -> None:
        """What one side deleted and the other only moved, such as into a block, clashes at its new place."""
        gone = [each for i, each in enumerate(self.old) if i not in self._ours and i not in self._theirs]
        gone = [each for each in gone if _WORD.search(each.text)][:_MOST_GONE]
        for at, slot in enumerate(slots) if gone else ():
            if isinstance(slot, Clash) or len({each and each.text for each in slot}) == 1:
                continue
            runs = [[each] if each else [] for each in slot]
            was, *now = map(_spelt, runs)
            words = {word for run in runs[1:] for each in run for word in each.tokens}
            for old in (each for each in gone if words.issuperset(each.tokens)):
                fewer, more = sorted(each.count(_spelt([old])) for each in now)
                if more > max(fewer, was.count(_spelt([old]))) and self._is_kept_by_one(old):
                    slots[at] = Clash([*runs[0], old], *runs[1:])

    def _is_kept_by_one(self, old: Node) -> bool:
        before, *now = (each.count(_spelt([old])) for each in self._texts)
        return min(now) < before <= max(now)

    @property
    def _sides(self) -> tuple[Sequence[Node], ...]:
        return self.old, self.ours, self.theirs

    @cached_property
    def _texts(self) -> list[bytes]:
        return list(map(_spelt, self._sides))

    def _keyed(self, to_ours: Pairs, to_theirs: Pairs) -> Iterator[Slot | Clash]:
        """In their order, unless only we have changed it. What the other side has alone follows its neighbour."""
        origin = {node: i for side in (self._ours, self._theirs) for i, node in side.items()}
        self._find_twins(*([each for each in side if each not in origin] for side in (self.ours, self.theirs)))
        if self._has_two_heirs(origin):
            yield Clash(self.old, self.ours, self.theirs)
            return
        ours_lead = _is_in_order(to_theirs) and not _is_in_order(to_ours)
        leading, other = (self.ours, self.theirs) if ours_lead else (self.theirs, self.ours)
        mates = {**self._twins, **{self._theirs[i]: self._ours[i] for i in self._theirs.keys() & self._ours.keys()}}
        mates |= {ours: theirs for theirs, ours in mates.items()}
        after: defaultdict[Node | None, list[Node]] = defaultdict(list)
        anchor = None
        for node in other:
            anchor = mates.get(node, anchor)
            after[anchor] += [node] * (node not in mates)
        is_sorted = all(_is_sorted(side) for side in (self.ours, self.theirs))

        def slots(node: Node, is_ours: bool) -> Iterator[Slot | Clash]:
            if node in origin:
                return self._kept(origin[node])
            return iter([self._added(mates[node], False) if is_ours and node in mates else self._added(node, is_ours)])

        runs: list[tuple[Node | None, list[Node]]] = [(None, [])]
        for node in leading:
            runs.append((node, [])) if node in mates else runs[-1][1].append(node)
        for anchor, run in runs:
            yield from slots(anchor, ours_lead) if anchor else ()
            ours, theirs = (run, after[anchor]) if ours_lead else (after[anchor], run)
            if all(any(not each.key and each not in origin for each in side) for side in (ours, theirs)):
                yield Clash([self.old[origin[each]] for each in (*ours, *theirs) if each in origin], ours, theirs)
                continue
            both = [*((each, False) for each in theirs), *((each, True) for each in ours)]
            if ours and theirs:
                both.sort(key=lambda each: (_rank([each[0]]), _key(each[0]) if is_sorted else b""))
            for node, is_ours in both:
                yield from slots(node, is_ours)

    def _has_two_heirs(self, origin: Collection[Node]) -> bool:
        """Each side has put one setting, or one version of a package, under a key of its own. Only one may stay."""
        gone = [each for i, each in enumerate(self.old) if i not in self._ours and i not in self._theirs]
        if not gone:
            return False
        known = {*origin, *(node for pair in self._twins.items() if pair[0].tokens == pair[1].tokens for node in pair)}
        added = [[each for each in side if each not in known] for side in (self.ours, self.theirs)]
        if not gone[0].structure.is_data:
            was, ours, theirs = ({each.key for each in run if each.key and each.is_item} for run in (gone, *added))
            stems = ({_NUMBERED.sub(b"", key) for key in keys} for keys in (was, ours - theirs, theirs - ours))
            return bool(set.intersection(*stems))
        if gone[0].kind.endswith("pair") and all(len(each) == 1 for each in (gone, *added)):
            places = {side.index(run[0]) for side, run in zip(self._sides, (gone, *added), strict=True)}
            if len(places) == 1 and added[0][0].key != added[1][0].key:
                return True
        sides = [[{*each.words} for each in side] for side in added]
        return any(
            all(any(2 * len(new & {*old.words}) >= len({*old.words}) for new in side) for side in sides) for old in gone
        )

    def _ordered(self, edits: list[_Edit]) -> Iterator[Slot | Clash]:
        groups = self._overlapping(edits)
        if self.order is not Order.FIXED:
            self._drop_absorbed([each for group in groups if len(group) == 1 for each in group], edits)
        position = 0
        for group in groups:
            start, stop = group[0].start, max(each.stop for each in group)
            yield from (slot for i in range(position, start) for slot in self._kept(i))
            position, joined = stop, self._joined(group)
            if joined is None or any(slot for i in range(start, stop) for slot in self._kept(i)):
                ours, theirs = (self._run(group, start, stop, is_ours) for is_ours in (True, False))
                yield Clash(self.old[start:stop], ours, theirs)
            else:
                yield from joined
        yield from (slot for i in range(position, len(self.old)) for slot in self._kept(i))

    def _overlapping(self, edits: list[_Edit]) -> list[list[_Edit]]:
        groups, stop = list[list[_Edit]](), -1
        for edit in sorted(edits, key=lambda each: (each.start, each.stop)):
            last = groups[-1][-1] if groups else None
            is_beside = (
                last and edit.start == stop and (self.is_tight or last.start == edit.stop or _repeats(last, edit))
            )
            if edit.start < stop or is_beside:
                groups[-1].append(edit)
            else:
                groups.append([edit])
            stop = max(stop, edit.stop)
        return groups

    def _drop_absorbed(self, lone: list[_Edit], edits: list[_Edit]) -> None:
        """What we added and they added at another place stands once, at theirs."""
        theirs = [each for each in edits if not each.is_ours]
        self._find_twins(*([n for e in edits if e.is_ours == side for n in e.new] for side in (True, False)))
        known = {each.tokens for each in self.old} if theirs else set()
        starts = {node.tokens: (edit, at) for edit in theirs for at, node in enumerate(edit.new)}
        for edit in (each for each in lone if each.is_ours and each.new and theirs):
            said, (other, at) = [each.tokens for each in edit.new], starts.get(edit.new[0].tokens, (edit, 0))
            is_telling = (
                len({word for each in edit.new if each.tokens not in known for word in each.words}) >= _FEWEST_WORDS
            )
            if other is not edit and is_telling and said == [each.tokens for each in other.new[at : at + len(said)]]:
                self._twins |= zip(other.new[at:], edit.new, strict=False)
        self._absorbed = set(self._twins.values())

    _absorbed: set[Node] = field(default_factory=set)

    def _run(self, group: list[_Edit], start: int, stop: int, is_ours: bool) -> list[Node]:
        """What one side has in place of these old children. A twin from elsewhere is told of here too."""
        kept = self._ours if is_ours else self._theirs
        new = {each.start: each.new for each in group if each.is_ours == is_ours}
        return [
            node
            for i in range(start, stop + 1)
            for node in (*new.get(i, ()), kept.get(i) if i < stop else None)
            if node
        ]

    def _joined(self, group: list[_Edit]) -> list[Slot] | None:
        ours, theirs = ([n for e in group if e.is_ours == side for n in e.new] for side in (True, False))
        own = [each for each in ours if each not in self._absorbed]
        our_slots, their_slots = (
            [self._added(each, True) for each in own],
            [self._added(each, False) for each in theirs],
        )
        if len(group) == 1:
            return our_slots + their_slots
        if not (ours or theirs):  # Deletions of words that overlap may be one, which two diffs placed differently.
            return None if self.is_tight and len({(each.start, each.stop) for each in group}) > 1 else []
        pairs = common(*([each.tokens for each in side] for side in (ours, theirs)))
        is_same_place = len(group) == 2 and (group[0].start, group[0].stop) == (group[1].start, group[1].stop)
        is_loose = self.order is not Order.FIXED
        # One side may have all that the other has, and more. Among arguments that holds only for what replaces nothing.
        we_add, they_add = (
            is_loose or not (self.is_tight or any(e.start < e.stop for e in group if e.is_ours == side))
            for side in (True, False)
        )
        if ours and len(pairs) == len(ours) and (we_add or (is_same_place and len(pairs) == len(theirs))):
            twins = {theirs[j]: ours[i] for i, j in pairs.items()}
            return [Slot(None, twins.get(each), each) for each in theirs]
        if theirs and they_add and len(pairs) == len(theirs):
            return [Slot(None, each, theirs[pairs[i]] if i in pairs else None) for i, each in enumerate(ours)]
        if any(each.start < each.stop for each in group):
            return None
        if _flags(ours) and _flags(theirs) and _flags(ours).isdisjoint(_flags(theirs)):
            return their_slots + our_slots
        if not is_loose:  # Calls that follow a call, each of another function, are options.
            options = [*self.old[max(group[0].start - 1, 0) : group[0].start], *ours, *theirs]
            are_options = len({each.words[0] for each in options if each.text.endswith(b")")}) > len(ours + theirs)
            return their_slots + our_slots if are_options and self.orders_steps and not self.is_tight else None
        if not own:
            return their_slots
        if not all(each.starts_line for each in (*ours, *theirs)):
            return None
        if self.order is Order.LIST and not pairs and _rank(own) < _rank(theirs):
            return our_slots + their_slots
        if all(each.key for each in (*own, *theirs)) and (self.order is Order.LIST or self.orders_steps):
            is_sorted = _is_sorted(self.ours) and _is_sorted(self.theirs)
            return sorted(their_slots + our_slots, key=lambda s: _key(s.theirs or s.ours) if is_sorted else b"")
        if self.order is Order.LIST and not pairs:
            return their_slots + our_slots
        if not pairs and series.go_on(self.old, group[0].start, own, theirs):
            return their_slots + our_slots
        return self._in_safe_order(own, theirs, our_slots, their_slots) if self.orders_steps and not pairs else None

    def _in_safe_order(
        self, ours: list[Node], theirs: list[Node], our_slots: list[Slot], their_slots: list[Slot]
    ) -> list[Slot] | None:
        structure = ours[0].structure
        if likeness(*([token for each in side for token in each.tokens] for side in (ours, theirs))) > ALIKE * 1.5:
            return None  # Two forms of one patch.
        we_cling, they_cling = (bool(structure.clings.match(side[0].text)) for side in (ours, theirs))
        we_leave, they_leave = (bool(structure.leaves.match(side[-1].text)) for side in (ours, theirs))
        if (we_cling or they_leave) and (they_cling or we_leave):
            return None
        # A check of ours that may leave early is to hold back what they added too.
        is_gate = any(structure.leaves.fullmatch(token) for each in ours for token in each.tokens)
        go_first = we_cling or they_leave or (is_gate and not they_cling and not we_leave)
        return our_slots + their_slots if go_first else their_slots + our_slots


def _spelt(nodes: Sequence[Node]) -> bytes:
    return b"".join(b"\0%s\0" % token for each in nodes for token in each.tokens)


def _repeats(one: _Edit, other: _Edit) -> bool:
    """Edits side by side that add the same may be one edit, which the two diffs placed differently."""
    fewer, more = sorted(({each.tokens for each in edit.new} for edit in (one, other)), key=len)
    both = fewer & more
    return one.is_ours != other.is_ours and bool(both) and (both == fewer or max(map(len, both)) > 3)


def _flags(run: Sequence[Node]) -> set[bytes]:
    """Those of a run of words that begins with one. The order of a command's flags means nothing."""
    found = [None if each.children and each.kind != OPTION else _FLAG.match(each.text) for each in run]
    return {each[1] for each in found if each} if found and found[0] else set()


def _rank(run: Sequence[Node]) -> int:
    return max(each.structure.rank(each) for each in run)


def _key(node: Node | None) -> bytes:
    return (node and node.key) or b""


def _is_in_order(pairs: Pairs) -> bool:
    return all(one < other for one, other in pairwise(pairs.values()))


def _is_sorted(nodes: Sequence[Node]) -> bool:
    keys = [_key(each) for each in nodes if each.is_item]
    return bool(keys[1:]) and len(keys) > 1 + nodes[-2].starts_line and all(keys) and keys == sorted(keys)
