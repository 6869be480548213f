"""One unit in its four versions, compared in order: what each side changed, and where the head is no merge of that."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import compress, count

from rapidfuzz.distance import LCSseq, Levenshtein

from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located, Track, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import COMMENT, WORD, Fact, Kind, loosened

Facts = tuple[Fact, ...]
Alignment = dict[int, int]  # From a fact's position in one version to that in another.

# The longest common subsequence takes a bit for each pair of facts. Past this, a leaner method gives nearly the same.
_MOST_PAIRS = 400_000_000
_POSITIONS: list[int] = []  # Alignments share these numbers, which would else be half of their memory.


class Side(StrEnum):
    """How the head differs from a right merge."""

    MISSING = "missing"  # The fork added it, and the head lacks it.
    RETURNED = "returned"  # The fork removed it, and the head has it.
    UNMERGED = "unmerged"  # Upstream has it, and the head lacks it.
    STALE = "stale"  # Upstream removed it, and the head has it.
    FRESH = "fresh"  # Only the head has it.

    @property
    def is_lacking(self) -> bool:
        return self in (Side.MISSING, Side.UNMERGED)

    @property
    def is_forks(self) -> bool:
        return self in (Side.MISSING, Side.RETURNED)

    def tree(self, trees: Trees) -> Snapshot:
        """The one in which such facts stand."""
        return {Side.MISSING: trees.base, Side.UNMERGED: trees.upstream}.get(self, trees.head)


class Version:
    """Versions that read alike share their keys, so most are never parsed."""

    def __init__(self, located: Located | None, alike: Version | None = None) -> None:
        self.located = located
        self.keys: list[str] = alike.keys if alike else [fact.key for fact in facts_of(located)]
        self.counts: Counter[str] = alike.counts if alike else Counter(self.keys)
        self._loose: list[str] = alike._loose if alike else list(map(loosened, self.keys))

    @cached_property
    def facts(self) -> list[Fact]:
        return facts_of(self.located)

    @cached_property
    def by_line(self) -> list[Fact]:
        return sorted(self.facts, key=lambda fact: fact.line)

    @cached_property
    def slots(self) -> set[str]:
        return {fact.slot for fact in self.facts} - {""}

    def aligned(self, other: Version) -> Alignment:
        """Whatever the locals are called."""
        _POSITIONS.extend(range(len(_POSITIONS), max(len(self.keys), len(other.keys))))
        if self.keys is other.keys:
            return dict(zip(here := _POSITIONS[: len(self.keys)], here, strict=True))
        method, found = LCSseq if len(self.keys) * len(other.keys) <= _MOST_PAIRS else Levenshtein, Alignment()
        for block in method.editops(self._loose, other._loose).as_matching_blocks():
            found.update(zip(*(_POSITIONS[at : at + block.size] for at in (block.a, block.b)), strict=True))
        return found

    def exactly(self, alignment: Alignment, other: Version) -> Alignment:
        """The pairs that are the same to the letter."""
        ours, theirs = self.keys, other.keys
        found = {at: there for at, there in alignment.items() if ours[at] == theirs[there]}
        return alignment if len(found) == len(alignment) else found

    def pick(self, amounts: Mapping[str, int], *settled: Collection[int]) -> Facts:
        """That many facts of each key. Of several alike, those that are last to be in each of `settled`."""
        alike: defaultdict[str, list[int]] = defaultdict(list)
        for at in compress(count(), map(amounts.__contains__, self.keys)) if amounts else ():
            alike[self.keys[at]].append(at)
        for key, places in alike.items():
            if len(places) > amounts[key]:
                places.sort(key=lambda at: (*(at in each for each in settled), -at))
        chosen = sorted(at for key, places in alike.items() for at in places[: amounts[key]])
        return tuple(sorted((self.facts[at] for at in chosen), key=lambda fact: fact.line))


class Edit:
    """What one side did to the old upstream's unit, and where its facts are in the head."""

    def __init__(self, old: Version, version: Version, head: Version) -> None:
        self.old, self.version, self.head = old, version, head
        self.counts = version.counts

    @cached_property
    def to_old(self) -> Alignment:
        return self.version.aligned(self.old)

    @cached_property
    def to_head(self) -> Alignment:
        return self.version.aligned(self.head)

    @cached_property
    def held(self) -> Alignment:
        return self.version.exactly(self.to_head, self.head)

    @cached_property
    def held_counts(self) -> Counter[str]:
        return Counter(self.version.keys[at] for at in self.held)

    @cached_property
    def inherited(self) -> Alignment:
        return self.version.exactly(self.to_old, self.old)

    @cached_property
    def inherited_by_line(self) -> dict[int, list[Fact]]:
        """The old upstream's facts, by the line on which this side has them."""
        found: dict[int, list[Fact]] = {}
        for at, was in self.inherited.items():
            found.setdefault(self.version.facts[at].line, []).append(self.old.facts[was])
        return found

    @cached_property
    def gained(self) -> list[Fact]:
        """The head's facts of which this side has more than the old upstream."""
        return [fact for fact in self.head.facts if self.counts[fact.key] > self.old.counts[fact.key]]

    @cached_property
    def gained_by_line(self) -> list[Fact]:
        return sorted(self.gained, key=lambda fact: fact.line)

    @cached_property
    def added(self) -> Facts:
        amounts = _surplus(self.counts, self.old.counts)
        return self.version.pick(amounts, self.inherited) if amounts else ()

    @cached_property
    def removed(self) -> Facts:
        amounts = _surplus(self.old.counts, self.counts)
        return self.old.pick(amounts, set(self.inherited.values())) if amounts else ()

    @cached_property
    def lines_in_head(self) -> list[tuple[int, int]]:
        return _landmarks(self.version, self.head, self.to_head)

    @cached_property
    def lines_in_old(self) -> list[tuple[int, int]]:
        return _landmarks(self.version, self.old, self.to_old)

    def arrived(self) -> set[int]:
        """The places in the head of the facts that this side added."""
        return {now for at, now in self.held.items() if at not in self.inherited}


def squeezed(line: str) -> str:
    return "".join(line.split())


def _surplus(one: Counter[str], other: Counter[str]) -> dict[str, int]:
    """`one - other`, in a fraction of the time where they are nearly the same."""
    return {key: more for key, number in one.items() - other.items() if (more := number - other[key]) > 0}


def _landmarks(one: Version, other: Version, alignment: Alignment) -> list[tuple[int, int]]:
    """The line in each version of the facts that both have. A common fact is aligned by chance as often as not."""
    pairs = ((one.facts[at], other.facts[there]) for at, there in alignment.items())
    return sorted((ours.line, theirs.line) for ours, theirs in pairs if not ours.weak and ours.kind is not Kind.COMMENT)


@dataclass(frozen=True, eq=False)
class Comparison:
    track: Track
    old: Version
    head: Version
    ours: Edit
    theirs: Edit

    @cached_property
    def differing(self) -> dict[Side, Facts]:
        found, track = _differences(self.old, self.ours, self.theirs, self.head), self.track
        if track.old and not track.base and track.head:  # It is back, however much upstream has changed it meanwhile.
            found |= {Side.RETURNED: tuple(self.head.facts), Side.STALE: (), Side.FRESH: ()}
        return found

    @property
    def lines(self) -> list[Counter[str]]:
        """Of each version, without their layout."""
        texts = (each.unit.source if each else "" for each in self.track.versions)
        return [Counter(filter(None, map(squeezed, text.split("\n")))) for text in texts]

    @cached_property
    def is_picked(self) -> bool:
        """The head only picks among the two sides' lines of code, as whoever takes one side of each conflict does."""
        old, base, upstream, now = self.lines
        return not (self.track.latest.language.is_data or now - ((base + upstream - old) | base | upstream))

    @cached_property
    def written(self) -> Facts:
        """What only the head has. Beside a lost line, a kept one may say something new though nobody wrote it."""
        if not ((fresh := self.differing[Side.FRESH]) and self.is_picked):
            return fresh
        old, base, upstream, now = self.lines
        return () if (base | upstream) - old - now else fresh

    def edit(self, side: Side) -> Edit:
        return self.ours if side.is_forks else self.theirs

    def other(self, side: Side) -> Edit:
        return self.theirs if side.is_forks else self.ours

    def seen_from(self, side: Side) -> Comparison:
        """With that side in the fork's place."""
        if side.is_forks:
            return self
        old, base, upstream, head = self.track.versions
        return Comparison(Track(old, upstream, base, head), self.old, self.head, self.theirs, self.ours)

    def home(self, side: Side) -> Located:
        """The version in which the facts of a side stand."""
        found = {Side.MISSING: self.track.base, Side.UNMERGED: self.track.upstream}.get(side, self.track.head)
        return found or self.track.latest

    def fresh_with(self, value: str) -> list[Fact]:
        return self._fresh_by_value.get(value, [])

    @cached_property
    def _fresh_by_value(self) -> dict[str, list[Fact]]:
        found: dict[str, list[Fact]] = {}
        for fact in self.differing[Side.FRESH]:
            found.setdefault(fact.value, []).append(fact)
        return found

    @cached_property
    def old_words(self) -> set[str]:
        return set(WORD.findall(" ".join(self.old.counts)))

    @cached_property
    def is_upstreams(self) -> bool:
        """The head has upstream's form of it, fact for fact, whatever its comments say."""
        differing = self.head.counts.items() ^ self.theirs.counts.items()
        return bool(self.track.head) and all(key.startswith(COMMENT) for key, _ in differing)

    @cached_property
    def is_carried(self) -> bool:
        return any(not fact.is_incidental for fact in (*self.ours.added, *self.ours.removed))

    @property
    def is_absorbed(self) -> bool:
        ours, theirs = self.ours.counts, self.theirs.counts
        has_added = all(theirs[fact.key] >= ours[fact.key] for fact in self.ours.added if not fact.is_incidental)
        return has_added and all(theirs[fact.key] <= ours[fact.key] for fact in self.ours.removed)

    @property
    def host_is_gone(self) -> bool:
        """The fork had changed a unit of upstream's, and upstream has removed that unit."""
        return bool(self.track.old and not self.track.upstream and not self.track.head)


def compare(track: Track, trees: Trees) -> Comparison:
    versions: dict[int, Version] = {}
    for tree, twin in readings(track, trees).items():
        versions[tree] = Version(track.versions[tree], versions.get(twin))
    old, base, upstream, head = (versions[tree] for tree in range(4))
    return Comparison(track, old, head, Edit(old, base, head), Edit(old, upstream, head))


def readings(track: Track, trees: Trees) -> dict[int, int]:
    """For each tree, the one whose version is read in its place: the same text, with the same meaning of its names."""
    found: dict[int, int] = {}
    for tree in (1, 3, 2, 0):
        alike = (each for each in found if found[each] == each and _read_alike(track, tree, each, trees))
        found[tree] = next(alike, tree)
    return found


def _read_alike(track: Track, one: int, other: int, trees: Trees) -> bool:
    first, second = track.versions[one], track.versions[other]
    if not (first and second and first.unit.source == second.unit.source and first.language is second.language):
        return False
    if not first.language.is_code or not first.unit.name:
        return True
    ours, theirs = (trees.imports(trees.all[at], each.path) for at, each in ((one, first), (other, second)))
    return all(name not in first.unit.words for name, _ in ours ^ theirs)


def _differences(old: Version, ours: Edit, theirs: Edit, head: Version) -> dict[Side, Facts]:
    """Counts tell how many facts differ, and the order tells which, and whether two like additions are one."""
    amounts: dict[Side, dict[str, int]] = {side: {} for side in Side}
    others = {id(each): each for each in (ours.counts, theirs.counts, head.counts) if each is not old.counts}
    keys = {key for each in others.values() for key, _ in each.items() ^ old.counts.items()}
    shared: Counter[str] | None = None
    for key in keys:
        before, now = old.counts[key], head.counts[key]
        mine, other = ours.counts[key] - before, theirs.counts[key] - before
        short = max(0, before + mine + other) - now
        extra = -short - max(0, min(-mine, -other))  # What both removed may be one fact or two.
        if short <= 0 and extra <= 0:
            continue
        if short > 0 and ours.counts[key] and theirs.counts[key]:
            if shared is None:
                shared = Counter(head.keys[at] for at in ours.arrived() & theirs.arrived())
            short -= shared[key]
            # Among like facts the pairing is chance, but a side all of whose facts stand in order has lost none.
            short *= any(edit.held_counts[key] < edit.counts[key] for edit in (ours, theirs))
        missing, returned = max(0, min(short, mine)), max(0, min(extra, -mine, now - ours.counts[key]))
        if missing and now >= ours.counts[key]:
            missing = min(missing, ours.counts[key] - ours.held_counts[key])
        stale = max(0, min(extra - returned, -other))
        unmerged = min(short - missing, theirs.counts[key])
        found = missing, returned, unmerged, stale, extra - returned - stale
        for of_side, amount in zip(amounts.values(), found, strict=True):
            if amount > 0:
                of_side[key] = amount
    if not any(amounts.values()):
        return dict.fromkeys(Side, ())
    missing_facts = ours.version.pick(amounts[Side.MISSING], ours.held, ours.inherited)
    of_base, of_upstream = (set(each.held.values()) for each in (ours, theirs))
    return {
        Side.MISSING: without(missing_facts, _removed_upstream(missing_facts, ours, theirs)),
        Side.RETURNED: head.pick(amounts[Side.RETURNED], of_base),
        Side.UNMERGED: theirs.version.pick(amounts[Side.UNMERGED], theirs.held, theirs.inherited),
        Side.STALE: head.pick(amounts[Side.STALE], of_upstream),
        Side.FRESH: head.pick(amounts[Side.FRESH], of_base | of_upstream),
    }


def _removed_upstream(facts: Facts, ours: Edit, theirs: Edit) -> Iterator[Fact]:
    """Old facts on lines that upstream removed. The counts hide that where it also took a like one of the fork's."""
    if not facts:
        return
    inherited = [ours.version.facts[at] for at in ours.inherited]
    lines = {fact.line for fact in inherited if theirs.counts[fact.key] < ours.old.counts[fact.key]}
    yield from (fact for fact in inherited if fact.line in lines)


def without(facts: Iterable[Fact], taken: Iterable[Fact]) -> Facts:
    """By identity: one line can say the same twice."""
    gone = set(map(id, taken))
    return tuple(fact for fact in facts if id(fact) not in gone) if gone else tuple(facts)
