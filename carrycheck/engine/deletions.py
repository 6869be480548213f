"""What the fork had deleted and the head has again, in the form that upstream has given it since."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from carrycheck.conventions.names import is_compound
from carrycheck.conventions.roles import impact_of
from carrycheck.conventions.versions import without_versions
from carrycheck.engine.changes import Change, between, passages, within
from carrycheck.engine.comparison import Comparison, Facts, Side, compare
from carrycheck.engine.evidence.normalise import Spelling, skeleton
from carrycheck.engine.evidence.parents import Parents
from carrycheck.engine.evidence.succession import Pool
from carrycheck.engine.evidence.words import acts, words_of
from carrycheck.engine.word_index import WordIndex
from carrycheck.languages.registry import bare_name
from carrycheck.matching.likeness import likeness
from carrycheck.matching.tracks import Located, Track, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, Fact, Kind, telling
from carrycheck.model.findings import Impact

_ALIKE = 0.6
_LAYOUT = 3  # Steps of a path. Unrelated files often share the last two.
_MOST_PAIRS = 10_000  # Past this, the unit was written anew.
_PARTS_OF_OTHERS = (Kind.EXIT, Kind.IMPORT, Kind.KEYWORD, Kind.REQUIREMENT)


def moved_files(deleted: Iterable[str], trees: Trees) -> Iterator[Track]:
    """The units of files that both sides seem to have deleted, and that the head has under upstream's new name."""
    moves = trees.moves(trees.old, trees.upstream)

    def is_back(path: str | None) -> bool:
        return bool(path and path in trees.head and path not in trees.base and path not in trees.old)

    @cache
    def layouts() -> Counter[tuple[str, ...]]:
        """Upstream may add one file in several like folders, such as one for each release. None of those has moved."""
        return Counter(map(_layout, filter(is_back, trees.changed(trees.old, trees.upstream))))

    for path in (each for each in deleted if impact_of(each) <= Impact.BUILD):
        is_moved = any(map(is_back, moves.candidates(path, by_ending=False))) and is_back(new := moves.successor(path))
        if is_moved and layouts()[_layout(new or path)] == 1 and not trees.moves(trees.old, trees.base).successor(path):
            for head in trees.units(trees.head, [new or path]):
                if (old := trees.find(trees.old, path, head.unit.name)) and likeness(old.unit, head.unit) >= _ALIKE:
                    yield Track(old, None, trees.find(trees.upstream, *head.address), head)


def _layout(path: str) -> tuple[str, ...]:
    return tuple(path.split("/")[-_LAYOUT:])


class Deletions:
    """By their counts alone, both sides seem to have deleted these facts."""

    def __init__(self, units: Sequence[Comparison], trees: Trees, index: WordIndex, spelling: Spelling) -> None:
        self._units, self._trees, self._index, self._spelling = units, trees, index, spelling

    def undone(self) -> Iterator[Change]:
        for unit in self._units:
            if all(unit.track.versions) and impact_of(unit.track.latest.path) <= Impact.BUILD and (gone := _gone(unit)):
                new = [fact for fact in telling(unit.theirs.gained) if not unit.ours.counts[fact.key]]
                if len(gone) * len(new) <= _MOST_PAIRS:
                    back = self._edited(unit, gone, sorted(new, key=lambda fact: fact.line))
                    yield from (Change(unit, Side.RETURNED, each) for each in passages(back))
                for name in dict.fromkeys(bare_name(x.name) for x in new if x.kind is Kind.CALL and not x.noise):
                    yield from (x for helper in self._called(unit, name) for x in self._moved(unit, gone, helper))

    def _called(self, unit: Comparison, name: str) -> list[Located]:
        """Of several new functions of one name, a call is likelier to mean one of its own package."""
        found, caller = self._index.declarations(self._trees.head, name, self._trees.base), unit.track.latest
        namespace = caller.language.namespace
        return [each for each in found if namespace(each.path) == namespace(caller.path)] or found

    def _edited(self, unit: Comparison, gone: Facts, new: list[Fact]) -> list[Fact]:
        theirs = unit.theirs
        # What upstream still has as it was has no later form. A wildcard may grant it a second time.
        gone = tuple(fact for fact in gone if not theirs.counts[fact.key] or fact.kind is Kind.PERMISSION)
        in_old = defaultdict(list)  # Upstream's facts, by the old upstream's lines between which they stand.
        for fact in (each for each in theirs.added if not unit.ours.counts[each.key]):
            in_old[between(theirs.lines_in_old, [fact])].append(fact)
        beside = {
            now.key
            for lines, facts in in_old.items()
            for was in within(gone, *lines)
            for now in facts
            if now.kind is was.kind and self._is_next_form(was, now)
        }
        data = gone if unit.track.latest.language.is_data else ()
        beside |= set(map(Parents(theirs, unit.ours).key, data)) if data else set()
        return [x for x in new if x.key in beside or any(x.kind is y.kind and self._is_next_form(y, x) for y in data)]

    def _is_next_form(self, was: Fact, now: Fact) -> bool:
        if was.kind is Kind.PERMISSION:
            return fnmatchcase(was.name, now.name)
        if was.slot == now.slot != "" or without_versions(was.key) == without_versions(now.key):
            return True
        if was.kind is Kind.ARGUMENT:
            return was.shape == now.shape
        if was.kind is Kind.CALL:
            return skeleton(now) == skeleton(was) and self._spelling.follows_rename(Side.RETURNED, was, now)
        command = was.name.partition(" ")[0] if was.kind is Kind.LINE else ""
        is_same_command = (is_compound(command) or "/" in command) and now.name.startswith(f"{command} ")
        return bool(is_same_command) or Counter(was.words) <= Counter(now.words)

    def _moved(self, unit: Comparison, gone: Facts, helper: Located) -> Iterator[Change]:
        trees, shapes = self._trees, {fact.shape for fact in gone if fact.kind is not Kind.BRANCH and words_of([fact])}
        track = Track(*(trees.find(tree, *helper.address) for tree in trees.all))
        shapes &= {fact.shape for fact in facts_of(track.upstream)} & helper.unit.shapes.keys()
        if shapes := shapes - {fact.shape for each in (track.old, track.base) for fact in facts_of(each)}:
            host = next((each for each in self._units if each.track.head == helper), None) or compare(track, trees)
            lines = {fact.line for fact in helper.unit.facts if fact.shape in shapes}
            yield Change(
                host, Side.RETURNED, tuple(x for x in host.head.facts if x.line in lines), host=unit.track.base
            )


def _gone(unit: Comparison) -> Facts:
    """Not what the fork has in a form of its own, or put other code in place of."""
    ours = unit.ours
    gone = [
        x for x in telling(ours.removed) if acts(x) and not (x.noise or ours.counts[x.key] or unit.head.counts[x.key])
    ]
    dropped = {fact.name for fact in gone if fact.kind is Kind.CALL} | {SIGNATURE}  # Those stand for their arguments.
    gone = [x for x in gone if x.kind not in _PARTS_OF_OTHERS and not (x.kind is Kind.ARGUMENT and x.name in dropped)]
    if not gone:
        return ()
    own, written = Pool(ours.added), () if unit.track.latest.language.is_data else telling(ours.added)
    replaced = {x for lines in {between(ours.lines_in_old, [x]) for x in written} for x in within(gone, *lines)}
    return tuple(fact for fact in gone if fact not in replaced and not own.nearest(fact))
