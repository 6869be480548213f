"""The few identifiers by which a maintainer knows a loss."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, zip_longest

from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.checks.carries.places import Case
from carrycheck.engine import edits
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, RELATIONS, SIGNATURE, Fact, Kind, telling

_STRING = re.compile(r'"[^"]*"')
_KEY = re.compile(r'"([A-Za-z][\w./-]{5,60})"')  # A string that is a name, not a sentence.
_OPTION = re.compile(
    r"(?<![\w$-])(?:-tags[ =][\w,\"]+|--?[a-z][\w-]{2,}(?:=[\w./-]+)?|[A-Z][A-Z0-9_]{2,}(?:=[\w./-]+|(?= ?[?:+]?=)))"
)
_MOST, _WIDEST = 4, 60
_SHORTEST_LINE = 10  # Shorter ones, such as `- get`, stand in any file.


class Namer:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees

    def names(self, case: Case, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
        """What it does and what it is about, in turns: calls, and constants or keys."""
        whole = [bare_name(each.source.unit.name) for each in outcomes if each.is_whole]
        partial = [each for each in outcomes if not each.is_whole]
        facts = [fact for each in partial for fact in telling(each.facts) if not fact.noise and fact.name != SIGNATURE]
        flags = edits.flags_in([fact for each in outcomes for fact in each.facts])
        if not outcomes[0].source.language.is_code:
            options = [word for each in partial for word in _options(each)]
            facts.sort(key=lambda fact: fact.kind is Kind.LINE and len(fact.name) < _SHORTEST_LINE)
            settings = (_setting(fact).removeprefix("- ") for fact in facts if fact.kind is not Kind.CONTENT)
            found = [*whole, *options, *(name for name in settings if not name.endswith(":"))]
        else:
            own = {*map(bare_name, case.unwired), *(bare_name(each.source.unit.name) for each in case.helpers)}
            told = set(facts)
            acts = [fact for each in partial for fact in each.facts if fact in told and _is_new_act(fact, each)]
            acts.sort(
                key=lambda fact: (bare_name(fact.name) not in own, bare_name(fact.name).lower() not in self._calls)
            )
            values = [value for each in partial for value in (*self.own_values(each), *_keys(each))]
            turns = zip_longest(dict.fromkeys(bare_name(fact.name) for fact in acts), dict.fromkeys(values))
            found = [*whole, *filter(None, chain(*turns))]
        return tuple(name for name in dict.fromkeys((*flags, *found)) if 1 < len(name) <= _WIDEST)[:_MOST]

    def own_values(self, outcome: Outcome) -> list[str]:
        """The fork's own constants and types that a function used and now does not. They tell what the code was for."""
        head = outcome.unit.track.head
        if not head or not head.unit.is_function:
            return []
        called = {bare_name(fact.name) for fact in outcome.facts if fact.kind is Kind.CALL}
        words = dict.fromkeys(word for fact in outcome.facts for word in NAME.findall(_STRING.sub("", fact.shape)))
        exported = (word for word in words if head.language.is_exported(word) and word not in called)
        gone = (word for word in exported if word in outcome.source.unit.words and word not in head.unit.words)
        return [word for word in gone if not word.islower() and word.lower() in self._values]

    @cached_property
    def _values(self) -> set[str]:
        return self._declared(functions=False)

    @cached_property
    def _calls(self) -> set[str]:
        return self._declared(functions=True)

    def _declared(self, functions: bool) -> set[str]:
        trees = self._trees
        paths = [path for path in trees.changed(trees.old, trees.base) if language_of(path).is_code]
        ours, theirs = (
            {
                name
                for x in paths
                if (oid := tree.oid(x))
                for name in trees.declared_names(oid, language_of(x), functions)
            }
            for tree in (trees.base, trees.old)
        )
        return ours - theirs


def _is_new_act(fact: Fact, outcome: Outcome) -> bool:
    is_act = fact.kind in (Kind.CALL, Kind.FIELD) and not outcome.unit.old.counts[fact.key]
    return is_act or fact.kind in RELATIONS


def _keys(outcome: Outcome) -> Iterator[str]:
    head = outcome.unit.track.head
    for fact in (each for each in outcome.facts if not each.noise and each.kind is not Kind.COMMENT):
        yield from (key for key in _KEY.findall(fact.key) if not (head and key in head.unit.source))


def _options(outcome: Outcome) -> Iterator[str]:
    """The switches and variables in lost lines of a script or a build file, which the head's unit has nowhere."""
    head = outcome.unit.track.head
    for fact in (each for each in outcome.facts if each.kind is Kind.LINE):
        yield from (word for word in _OPTION.findall(fact.name) if not (head and word in head.unit.source))


def _setting(fact: Fact) -> str:
    """The end of a path, and of a directive its subject."""
    if fact.kind is Kind.REQUIREMENT:
        return next((word.rpartition("/")[2] for word in fact.name.split()[1:2]), fact.name)
    if fact.kind is Kind.VALUE and fact.slot:
        labels = re.findall(r"\[([^]]+)\]", fact.slot)
        return labels[-1] if labels and fact.slot.endswith(("].name", "].value")) else fact.slot.rpartition(".")[2]
    return fact.name
