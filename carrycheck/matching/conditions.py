"""The conditions under which each fact of one unit stands."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property

from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.facts import SIGNATURE, Fact, Guard, Kind

_NEGATION = re.compile(r"!|\bnot\b")
_ALTERNATIVE = re.compile(r" or(?: after |$)")
_ACTS = (Kind.CALL, Kind.ARGUMENT, Kind.ASSIGNMENT, Kind.VALUE, Kind.PERMISSION, Kind.LINE)


class Nesting:
    def __init__(self, located: Located | None) -> None:
        self.facts = facts_of(located)
        self.conditions = [fact for fact in self.facts if fact.reach]
        named = {key for fact in self.facts for key, _ in fact.guards}
        self.guards = {fact.key: fact for fact in self.facts if fact.key in named}
        self._is_script = located is not None and located.language.nests_declarations
        self.counts = Counter(map(self._identity, self.facts))

    def _identity(self, fact: Fact) -> str:
        """An exit's key names its innermost condition, which is the very thing in question."""
        return fact.shape if fact.kind is Kind.EXIT and self._is_script else fact.key

    @cached_property
    def once(self) -> dict[str, Fact]:
        """What acts, and is known in another version because it stands once."""
        found: dict[str, Fact | None] = {}
        for fact in self.facts:
            is_known = fact.name != SIGNATURE if fact.kind is Kind.ARGUMENT else not fact.weak
            is_watched = self._is_script and (fact.kind is Kind.EXIT or fact.is_logging)
            if (fact.kind in _ACTS and not fact.noise and is_known) or is_watched:
                key = self._identity(fact)
                found[key] = None if key in found else fact
        return {key: fact for key, fact in found.items() if fact}

    def around(self, fact: Fact | None) -> dict[Guard, Fact]:
        found = {guard: self.guards[guard[0]] for guard in fact.guards if guard[0] in self.guards} if fact else {}
        for condition in self.conditions if fact else ():
            first, last, end = condition.reach or (0, 0, 0)
            if fact and first <= (offset := fact.line - condition.line) <= end:
                found[condition.key, offset <= last] = condition
        return found

    def needs(self, fact: Fact) -> list[tuple[str, bool]]:
        """The shape of each condition around it, and whether that must hold, however the condition is negated."""
        return [_need(*each) for each in self.around(fact).items()]

    def senses(self, fact: Fact) -> dict[str, bool]:
        """The same by shape. Of two with one shape, neither tells."""
        needs = self.needs(fact)
        shapes = Counter(shape for shape, _ in needs)
        return {shape: holds for shape, holds in needs if shapes[shape] == 1}

    def under(self, condition: Fact) -> tuple[set[str], set[str]]:
        """The shapes of what runs where it holds, and of the other conditions for that."""
        guarded = [fact for fact in self.facts if self.around(fact).get((condition.key, True)) == condition]
        others = self.around(guarded[0]).values() if guarded else ()
        return {fact.shape for fact in guarded if fact.kind is not Kind.COMMENT}, {each.shape for each in others}

    def implies(self, guard: Guard, condition: Fact, fact: Fact) -> bool:
        """Something is as good as the guard: an earlier `&&`, another value of its subject, or an exit above."""
        key, holds = guard
        tests = [each for each in self.facts if each.kind is Kind.BRANCH and each.key.startswith("if ")]
        is_operand = holds and any(each.span.holds(fact.span) for each in tests)
        if is_operand and any(_is_operand_before(each, fact) for each in tests if each.key == key):
            return True
        subject, is_equality, _ = key.partition(" == ")
        others = (other for other, is_met in self.around(fact) if is_met and other != key)
        if not holds and is_equality and any(other.startswith(f"{subject} == ") for other in others):
            return True
        exits = (each for each in self.facts if each.kind is Kind.EXIT and each.line < fact.line)
        own = ({k: v for k, v in self.around(each).items() if k not in self.around(fact)} for each in exits)
        leaving = [_need(*each.popitem()) for each in own if len(each) == 1]
        return _need((key, not holds), condition) in leaving

    def runs_with(self, fact: Fact, other: Fact) -> bool:
        """It stands under no condition that the other does not."""
        return self.around(fact).items() <= self.around(other).items()

    def is_stored(self, condition: Fact) -> bool:
        """It guards nothing itself: a variable holds its value."""
        forms = [fact for fact in self.facts if fact.key == condition.key]
        return bool(forms) and condition.key not in self.guards and not any(each.reach for each in forms)

    def held(self, guard: Guard) -> set[str]:
        return {key for key, fact in self.once.items() if guard in self.around(fact)}


def _need(guard: Guard, condition: Fact) -> tuple[str, bool]:
    return condition.shape, guard[1] != sense(condition)[0]


def _is_operand_before(condition: Fact, fact: Fact) -> bool:
    body = condition.line + (condition.reach[0] if condition.reach else 1)
    return position(condition) < position(fact) and fact.line < body and not sense(condition)[1]


def sense(condition: Fact) -> tuple[int, bool]:
    """Whether it is negated, and whether it is one of several alternatives."""
    return len(_NEGATION.findall(condition.key)) % 2, bool(_ALTERNATIVE.search(condition.key))


def position(fact: Fact) -> tuple[int, int, str]:
    return fact.line, fact.extent[0], fact.key
