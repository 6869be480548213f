"""Is a change in another unit now: word for word, or written anew with its own names?"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.evidence.normalise import Pair, pairs
from carrycheck.engine.evidence.words import share, words_of
from carrycheck.languages.registry import bare_name
from carrycheck.model.facts import SIGNATURE, WORD, Fact, Kind, telling
from carrycheck.model.findings import Impact

# New code elsewhere shares a few facts with any lost code. It is the same code only if it has this share of them.
_MOVED_SHARE = 0.6
_MOST_HOSTS = 5
_PAST_CHANCE = 4  # Words.


class NewCode:
    """What only the head has, in all units."""

    def __init__(self, units: Iterable[Comparison], plain: Callable[[Fact], str]) -> None:
        self._units, self._plain = [unit for unit in units if unit.differing[Side.FRESH]], plain
        self.words = cache(self._words)
        self._is_related = cache(self._judge)

    @staticmethod
    def _words(unit: Comparison) -> set[str]:
        """All on the lines that were written: a port reuses much of what the unit had."""
        written = [fact for fact in unit.written if fact.kind is not Kind.COMMENT]
        lines, facts = {fact.line for fact in telling(written)}, unit.head.facts if written else ()
        is_new = not unit.track.base or any(x.name == SIGNATURE for x in written)  # To edit a body is not to call it.
        return words_of(x for x in facts if x.line in lines or (is_new and x.kind is Kind.DECLARATION))

    @cached_property
    def _by_shape(self) -> dict[str, dict[Comparison, None]]:
        return self._index(lambda unit: map(self._plain, unit.differing[Side.FRESH]))

    @cached_property
    def _by_word(self) -> dict[str, dict[Comparison, None]]:
        """A manifest, a script or `carries.yaml` can name code, but cannot do its work."""
        return self._index(lambda x: self.words(x) if x.track.latest.language.is_code and not x.is_picked else ())

    def _index(self, keys: Callable[[Comparison], Iterable[str]]) -> dict[str, dict[Comparison, None]]:
        found: defaultdict[str, dict[Comparison, None]] = defaultdict(dict)
        for unit in self._units:
            for key in keys(unit):
                found[key][unit] = None
        return found

    def _hosts(self, source: Comparison, side: Side, holders: Iterable[Iterable[Comparison]]) -> Iterator[Comparison]:
        votes = Counter(host for each in holders for host in each if host is not source)
        return (host for host, _ in votes.most_common(_MOST_HOSTS) if self._is_related(source, side, host))

    def moved(
        self, source: Comparison, side: Side, facts: Sequence[Fact], free: Callable[[Comparison], Sequence[Fact]]
    ) -> Iterator[tuple[Comparison, list[Pair]]]:
        """`free` gives the new facts of a unit that stand for nothing yet."""
        # A decorator on another function does nothing for this one.
        facts = [fact for fact in facts if fact.kind is not Kind.DECORATOR or not source.track.head]
        wanted = telling(facts) or [x for x in facts if not source.track.head and x.kind is not Kind.DECLARATION]
        for host in self._hosts(source, side, (self._by_shape.get(self._plain(fact), ()) for fact in wanted)):
            found = pairs(facts, free(host), self._plain)
            number = len(telling(fact for fact, _ in found)) or len(found) * (not telling(wanted))
            is_all_it_holds = number >= 3 and number >= _MOVED_SHARE * len(telling(host.differing[Side.FRESH]))
            if number and (number >= _MOVED_SHARE * len(wanted) or is_all_it_holds or _share_code(source, side, host)):
                yield host, found
                taken = {id(fact) for fact, _ in found}
                facts = [fact for fact in facts if id(fact) not in taken]

    def ported(self, source: Comparison, side: Side, words: set[str]) -> tuple[float, Comparison | None]:
        """The share of the words that are in the new code of this unit and of one more, with the latter."""
        here = self.words(source)
        hosts = self._hosts(source, side, (self._by_word.get(word, ()) for word in sorted(words - here)))
        host = max(hosts, key=lambda each: share(words, here | self.words(each)), default=None)
        return share(words, here | (self.words(host) if host else set())), host

    def variable_with(self, source: Comparison, fact: Fact, successor: Fact) -> Comparison | None:
        """The unit in which the sync gave a setting's value to the variable that now stands in its place."""
        names = set(WORD.findall(successor.value))
        hosts = self._by_value.get(fact.value, ()) if fact.slot == successor.slot != "" else ()
        settings = ((unit, each) for unit in hosts if _is_as_near(source, unit) for each in unit.fresh_with(fact.value))
        return next((unit for unit, each in settings if names.intersection(WORD.findall(each.slot)[-1:])), None)

    @cached_property
    def _by_value(self) -> dict[str, dict[Comparison, None]]:
        return self._index(lambda unit: (each.value for each in unit.differing[Side.FRESH] if each.slot))

    def has_all(self, words: set[str]) -> bool:
        """In one unit of the product."""
        hosts = set.intersection(*(set(self._by_word.get(word, ())) for word in words))
        return any(impact_of(each.track.latest.path) is Impact.PRODUCTION and self._is_used(each) for each in hosts)

    def _judge(self, source: Comparison, side: Side, host: Comparison) -> bool:
        """Whether code in the host can do the work that it did in the source."""
        origin, target = source.track.latest, host.track.latest
        if not (_is_as_near(source, host) and self._is_used(host)):
            return False
        own = bare_name(origin.unit.name)
        if any(
            fact.name == own and fact.key.endswith(" = func") and fact.locals for fact in host.differing[Side.FRESH]
        ):
            return len(re.findall(rf"(?<![\w.]){re.escape(own)}\b", target.unit.source)) > 1  # It is a local now.
        if not source.track.head or (origin.language.shares_preamble and not origin.unit.name):
            return True
        if not origin.language.is_code:
            is_new_home = not host.edit(side).version.located and origin.path == target.path
            return is_new_home or _share_code(source, side, host)
        names_other = (
            bare_name(origin.unit.name) in target.unit.words or bare_name(target.unit.name) in origin.unit.words
        )
        is_beside = not source.track.old and origin.path == target.path
        return names_other or is_beside or _share_code(source, side, host) or _share_words(source, side, host)

    def _is_used(self, host: Comparison) -> bool:
        """A private function that only the head has is dead, unless some other new code names it."""
        track, place = host.track, host.track.latest
        name = bare_name(place.unit.name)
        is_new = place.unit.is_function and not place.unit.is_registered and not track.base and not track.upstream
        is_named = any(each is not host for each in self._by_word.get(name, ()))
        return not is_new or is_named or name in place.language.entry_points or place.language.is_exported(name)


def _is_as_near(source: Comparison, host: Comparison) -> bool:
    """What survives only in a script, a test or a doc is gone from the product."""
    return impact_of(host.track.latest.path) <= max(impact_of(source.track.latest.path), Impact.DEPLOYMENT)


def _share_code(source: Comparison, side: Side, host: Comparison) -> bool:
    """The other side has moved code of the old upstream's from the source to the host."""
    left = {fact.shape for fact in telling(source.other(side).removed)}
    return bool(left) and any(fact.shape in left for fact in telling(host.other(side).added))


def _share_words(source: Comparison, side: Side, host: Comparison) -> bool:
    """The same, where it has written that code anew."""
    left = words_of(source.other(side).removed)
    moved = left & words_of(host.other(side).added)
    return len(moved) >= max(_PAST_CHANCE, _MOVED_SHARE * len(left))
