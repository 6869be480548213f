"""Which fact took another's place, and is it a newer version, a merge of both sides' edits, or just another value?"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from carrycheck.conventions import versions
from carrycheck.engine.changes import Found
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.languages.registry import Language
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import GITLINK, Fact, Kind, readable

# The share of words that two facts must have in common to be two forms of one.
_ALIKE = 0.6
# Past this many candidates the unit was rewritten, and looking for the nearest one is slow and tells nothing.
_MOST_CANDIDATES = 400
# The project's own version, which each release sets anew.
_RELEASE = re.compile(r"(?i)(?:^|/)_?version(?:\.\w+)? | \.?_*(?:app)?version(?:_info|_tuple|major|minor|patch)?_*$")
_MOST_JOINED = 100  # Each line that one side changed is tried with each of the other's.
_TOKEN, _ITEM = re.compile(r"\w+|\S"), re.compile(r"[^\s,\[\]]+")
_DIGITS = re.compile(r"\d+")
_DIGEST = re.compile(r"\b[0-9a-f]{40,64}\b")
_NUMBERED = re.compile(r"[:@]v?\d[\d.]*$")
_BY_PATH = (Kind.VALUE, Kind.ENTRY)  # A path is most of their words, so two are alike only under one path.
_BY_NAME_ALONE = (Kind.PERMISSION, Kind.REQUIREMENT, Kind.FIELD, Kind.IMPORT, Kind.DECLARATION)


class Pool:
    """Facts that may be another form of a given fact."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self._facts = list(facts)

    @cached_property
    def _by_place(self) -> dict[tuple[Kind, str], list[tuple[Fact, set[str]]]]:
        found: dict[tuple[Kind, str], list[tuple[Fact, set[str]]]] = {}
        for fact in self._facts if len(self._facts) <= _MOST_CANDIDATES else ():
            for place in _places(fact):
                found.setdefault(place, []).append((fact, set(fact.words)))
        return found

    @cached_property
    def _by_pattern(self) -> dict[str, Fact]:
        return {versions.without_versions(fact.key): fact for fact in self._facts}

    @cached_property
    def _by_slot(self) -> dict[str, list[Fact]]:
        found: dict[str, list[Fact]] = {}
        for fact in self._facts:
            found.setdefault(fact.slot, []).append(fact)
        return found

    def nearest(self, fact: Fact) -> Fact | None:
        if not self._facts:
            return None
        if (same := self._by_pattern.get(versions.without_versions(fact.key))) and same.key != fact.key:
            return same
        if fact.slot and len(alike := self._by_slot.get(fact.slot, [])) == 1:
            return alike[0] if alike[0].key != fact.key else None
        if fact.kind in _BY_NAME_ALONE or (fact.kind in _BY_PATH and " = " not in fact.key):
            return None
        best, best_share, words = None, _ALIKE, set(fact.words)
        for other, theirs in (each for place in _places(fact) for each in self._by_place.get(place, ())):
            if other.key != fact.key:
                share = 2 * len(words & theirs) / (len(words) + len(theirs) or 1)
                if share > best_share or (share == best_share and not best):
                    best, best_share = other, share
        return best


def _places(fact: Fact) -> Iterator[tuple[Kind, str]]:
    if fact.kind in _BY_PATH:  # In a list, a flag's slot has its name too.
        yield fact.kind, fact.slot if " = " in fact.slot else fact.key.partition(" = ")[0]
        return
    yield fact.kind, fact.name if fact.kind is Kind.ARGUMENT else ""
    if fact.kind is Kind.LINE and (path := fact.key.removesuffix(fact.shape)):  # A value may grow to several lines.
        yield Kind.VALUE, path.removesuffix(": ")


def is_release_number(unit: Comparison) -> bool:
    """A declaration of the project's own version, in which the base and the head differ by numbers alone."""
    base, head = unit.track.base, unit.track.head
    if not (base and head and _RELEASE.fullmatch(f" {head.unit.name}")) or unit.head.counts == unit.old.counts:
        return False
    return _DIGITS.sub("", base.unit.source) == _DIGITS.sub("", head.unit.source)


def judge(origin: Fact | None, fact: Fact, successor: Fact, unit: Comparison, side: Side) -> Found | None:
    """For three forms of one fact: the one that a side replaced, that side's, and the head's."""
    place, language = unit.track.latest, unit.track.latest.language
    is_release = _RELEASE.search(f"{place.path} {place.unit.name or fact.name}")
    is_back = origin and origin.key == successor.key
    is_bookkeeping = (is_release and not is_back) or versions.is_stamp(fact.key)
    if is_bookkeeping and _DIGITS.sub("", fact.shape) == _DIGITS.sub("", successor.shape):
        return Found.UNORDERED
    if not only_version_differs(fact, successor, language):
        is_gitlink = fact.kind is Kind.CONTENT and fact.read_as == GITLINK
        if is_back:
            return None
        return Found.UNORDERED if is_gitlink else Found.MERGED_LINE if _holds_edit(origin, fact, successor) else None
    if language.is_downgrade(fact, successor):
        return None
    own = versions.variant_of(fact.key) - versions.variant_of(origin.key if origin else "")
    if side.is_forks and not own <= versions.variant_of(successor.key):
        return None  # Upstream's next image is no later form of the fork's build.
    if language.is_downgrade(successor, fact):
        return None if is_back and side.is_forks and not fact.weak else Found.NEWER
    # A digest or a release gives way to a digest, but a tag that the fork chose, such as `stable`, is its own.
    is_pinned = _DIGEST.search(successor.key) and (_DIGEST.search(fact.key) or _NUMBERED.search(fact.key))
    is_overwritten = unit.theirs.counts[successor.key] and not is_pinned
    return None if side.is_forks and (is_back or is_overwritten) else Found.UNORDERED


def only_version_differs(one: Fact, other: Fact, language: Language) -> bool:
    if one.kind is Kind.REQUIREMENT and one.slot == other.slot and all(map(language.sets_version, (one, other))):
        return True
    before, after = (versions.without_versions(readable(each.key)) for each in (one, other))
    return readable(one.key) != readable(other.key) and one.kind is not Kind.CONTENT and before == after


def joined_lines(unit: Comparison, side: Side, trees: Trees) -> Iterator[tuple[int, int]]:
    """Each line of code that both sides edited, as this side has it and as the head has it with the tokens of both.

    Facts do not show that, where one side's call now stands within the other's.
    """
    if not (all(unit.track.versions) and unit.track.latest.language.is_code and unit.differing[Side.FRESH]):
        return

    def sums(at: int, facts: Iterable[Fact]) -> dict[int, int]:
        """Lines by a sum over their tokens, so that edits add up."""
        located, numbers = unit.track.versions[at] or unit.track.latest, {fact.line for fact in facts}
        lines = trees.lines(trees.all[at], located.path) if len(numbers) <= _MOST_JOINED else []
        return {sum(map(hash, _TOKEN.findall(lines[n - 1]))): n for n in sorted(numbers) if n <= len(lines)}

    old, head = sums(0, (*unit.ours.removed, *unit.theirs.removed)), sums(3, unit.differing[Side.FRESH])
    ours, theirs = sums(1, unit.ours.added), sums(2, unit.theirs.added)
    own, other = (ours, theirs) if side.is_forks else (theirs, ours)
    edits = {now - before for now in other for before in old if now != before}
    yield from ((own[mine], head[now]) for mine in own.keys() - old.keys() for now in head if now - mine in edits)


def adds_items(fact: Fact, unit: Comparison) -> bool:
    """Upstream only added to a line or a value that lists flags, packages or the like. The fork's edit has room."""
    origin = Pool(unit.theirs.removed).nearest(fact) if fact.kind in (Kind.LINE, Kind.VALUE) else None
    return bool(origin and {*_ITEM.findall(origin.key)} < {*_ITEM.findall(fact.key)})


def is_picked(fact: Fact, successor: Fact, unit: Comparison) -> bool:
    """The head's line has only a part of the fork's edit, and no word of its own: nobody wrote it, somebody chose."""
    origin = Pool(unit.ours.removed).nearest(fact) if fact.kind is Kind.LINE else None
    if not origin or {*fact.words} <= {*successor.words, *origin.words}:
        return False
    return {*successor.words} <= {*fact.words, *(Pool(unit.theirs.added).nearest(origin) or origin).words}


def _holds_edit(origin: Fact | None, fact: Fact, successor: Fact) -> bool:
    """The head's form has the words that the side added, and none that it took."""
    if not origin and fact.kind not in (Kind.LINE, Kind.COMMENT):
        return False
    before, ours, now = (Counter(form.words if form else ()) for form in (origin, fact, successor))
    added, taken = ours - before, before - ours
    has_added = all(now[word] >= ours[word] for word in added)
    return bool(added or taken) and has_added and all(now[word] <= ours[word] for word in taken)
