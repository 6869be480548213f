"""Judges a new CEL rule on the objects that are stored, from its boolean structure alone. It never runs one."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from itertools import combinations, pairwise
from operator import eq, ge, gt, le, lt

from carrycheck.checks.crd.cel_syntax import Tokens

_COUNT = re.compile(
    r"exists_one\((\w+),\1(?:==true)?\)|filter\((\w+),\2(?:==true)?\)\.size\(\)(?P<operator>[<>]=?|==)(?P<limit>[0-9]{1,9})"
)
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {"<": lt, "<=": le, "==": eq, ">=": ge, ">": gt}
_DEEPEST = 40  # Real rules nest a few levels, and Python's stack is finite.


# Each doubles the cases. A further one leaves what reads it undecided.
_MOST_OPTIONAL = 6


class Outcome(Enum):
    TRUE = auto()
    FALSE = auto()
    ERROR = auto()  # It reads a field that is absent, which rejects the object too.
    UNKNOWN = auto()

    @staticmethod
    def of(truth: bool) -> Outcome:
        return Outcome.TRUE if truth else Outcome.FALSE


TRUE, FALSE, ERROR, UNKNOWN = Outcome
_OPPOSITE = {TRUE: FALSE, FALSE: TRUE}


@dataclass(frozen=True)
class Verdict:
    outcomes: frozenset[Outcome]
    unguarded: str = ""  # A field without which the rule ends in an error.

    @property
    def always_holds(self) -> bool:
        return self.outcomes <= {TRUE}

    @property
    def never_holds(self) -> bool:
        return self.outcomes <= {FALSE, ERROR}


class Known:
    """What holds for every stored object: the old rules, and none of the new fields and values.

    A field is a dotted path below `self`. A value comes with the expression for its field, such as `self.type`.
    `is_optional` says whether an object that has a field's parent may lack the field.
    """

    def __init__(
        self,
        old_rules: Collection[Tokens],
        new_fields: Collection[str],
        new_values: Collection[tuple[str, str]],
        is_optional: Callable[[str], bool],
    ) -> None:
        self._old_rules = old_rules
        self._new_fields = frozenset(new_fields)
        self._new_values = frozenset((field, f"'{value}'") for field, value in new_values)
        self._is_optional = is_optional

    def is_about_the_new(self, rule: Tokens) -> bool:
        names = {path.rpartition(".")[2] for path in self._new_fields}
        names_a_field = any(before in (".", "?") and token in names for before, token in pairwise(rule))
        return names_a_field or any(value in rule for _, value in self._new_values)

    def judge(self, rule: Tokens) -> Verdict:
        """Tries the rule with and without each optional field that it names."""
        facts = frozenset(_bare(part) for old in self._old_rules for part in (old, *_conjuncts(_bare(old))))
        named = dict.fromkeys(each for at in range(len(rule)) for each in _with_parents(_field_at(rule, at)))
        tried = [each for each in named if each not in self._new_fields and self._is_optional(each)][:_MOST_OPTIONAL]
        outcomes, unguarded = set(), ""
        for absent in (each for size in range(len(tried) + 1) for each in combinations(tried, size)):
            present = {each for each in named if each in tried or not self._is_optional(each)} - set(absent)
            case = _Case(frozenset(), self._new_fields, self._new_values, frozenset(absent), frozenset(present))
            if any(case.value(old) in (FALSE, ERROR) for old in self._old_rules):
                continue  # No such object was valid.
            outcomes.add(outcome := replace(case, facts=facts).value(rule))
            if outcome is ERROR and not unguarded:
                unguarded = next((each for each in named if each in (absent or self._new_fields)), "")
        return Verdict(frozenset(outcomes), unguarded)


@dataclass(frozen=True)
class _Case:
    """The stored objects that lack some optional fields and have some others."""

    facts: frozenset[Tokens]
    new_fields: frozenset[str]
    new_values: frozenset[tuple[str, str]]
    absent: frozenset[str]
    present: frozenset[str]

    def value(self, rule: Tokens, depth: int = 0) -> Outcome:
        rule = _bare(rule)
        if rule in self.facts or rule in (("true",), ("false",)):
            return Outcome.of(rule != ("false",))
        if depth > _DEEPEST:
            return UNKNOWN
        if len(choice := _split(rule, "?")) > 1:
            # Only the last arm may hold a further choice without brackets.
            rest = rule[len(choice[0]) + 1 :]
            first_arm = _split(rest, ":")[0]
            test, yes, no = (self.value(part, depth + 1) for part in (choice[0], first_arm, rest[len(first_arm) + 1 :]))
            return {TRUE: yes, FALSE: no, ERROR: ERROR, UNKNOWN: yes if yes is no else UNKNOWN}[test]
        for operator, decisive in (("||", TRUE), ("&&", FALSE)):
            if len(parts := _split(rule, operator)) > 1:
                values = [self.value(part, depth + 1) for part in parts]
                if decisive is TRUE and self._widens_choice(parts):
                    return TRUE
                return next((each for each in (decisive, UNKNOWN, ERROR) if each in values), _OPPOSITE[decisive])
        if count := _count_in(rule):
            return self._counted(*count, depth)
        for operator in ("==", "!="):
            if len(parts := _split(rule, operator)) == 2:
                return self._compared(parts, operator == "==", depth)
        if rule[:1] == ("!",):
            inner = self.value(rule[1:], depth + 1)
            return _OPPOSITE.get(inner, inner)
        if tested := re.fullmatch(r"has\((self|oldSelf)\.([\w./-]+)\)", "".join(rule)):
            return self._has(tested[2], is_old=tested[1] == "oldSelf")
        if any(self._lacks(field) for field in _always_read(rule)):
            return ERROR
        return TRUE if self._widens_list(rule) else UNKNOWN

    def _lacks(self, field: str) -> bool:
        return any(each in self.absent or each in self.new_fields for each in _with_parents(field))

    def _has(self, field: str, is_old: bool) -> Outcome:
        if is_old:
            return UNKNOWN if self.new_fields.isdisjoint(_with_parents(field)) else FALSE
        if self._lacks(field.rpartition(".")[0]):
            return ERROR  # Only the last step is tested. The others are read.
        return FALSE if self._lacks(field) else TRUE if self.present.issuperset(_with_parents(field)) else UNKNOWN

    def _compared(self, parts: list[Tokens], wants_equal: bool, depth: int) -> Outcome:
        left, right = (self.value(part, depth + 1) for part in parts)
        if ERROR in (left, right):
            return ERROR
        one, other = map("".join, parts)
        for field, _ in self.new_values & {(one, other), (other, one)}:
            if self.present.issuperset(_with_parents(field.partition(".")[2])):
                return Outcome.of(not wants_equal)
        return UNKNOWN if UNKNOWN in (left, right) else Outcome.of((left is right) == wants_equal)

    def _counted(self, conditions: list[Tokens], operator: str, limit: int, depth: int) -> Outcome:
        values = [self.value(condition, depth + 1) for condition in conditions]
        if ERROR in values:
            return ERROR
        possible = range(values.count(TRUE), len(values) - values.count(FALSE) + 1)
        outcomes = {_COMPARISONS[operator](number, limit) for number in possible}
        if len(outcomes) == 1:
            return Outcome.of(outcomes.pop())
        # A union that gains a member counts the same as before in every stored object.
        for old, *test in filter(None, map(_count_in, self.facts)):
            kept = [each for each, value in zip(conditions, values, strict=True) if each in old or value is not FALSE]
            if (sorted(old), *test) == (sorted(kept), operator, limit):
                return TRUE
        return UNKNOWN

    def _widens_choice(self, parts: list[Tokens]) -> bool:
        offered = set(map(_bare, parts))
        return any(not _is_ternary(fact) and set(map(_bare, _split(fact, "||"))) <= offered for fact in self.facts)

    def _widens_list(self, rule: Tokens) -> bool:
        """`x in [a, b, c]` follows from `x in [a, b]`."""
        subject, allowed = _membership(rule)
        known = map(_membership, self.facts)
        return bool(allowed) and any(other == subject and values and values <= allowed for other, values in known)


def _field_at(rule: Tokens, at: int) -> str:
    """The field that `self.a.b` at this place names. It ends before a method, and before a step like `.?c`."""
    if rule[at] != "self" or rule[at - 1 : at] == (".",):
        return ""
    steps = []
    while (
        rule[at + 1 : at + 2] == (".",)
        and rule[at + 2 : at + 3] not in ((), ("?",))
        and rule[at + 3 : at + 4] != ("(",)
    ):
        at += 2
        steps.append(rule[at])
    return ".".join(steps)


def _with_parents(field: str) -> list[str]:
    steps = field.split(".") if field else []
    return [".".join(steps[: count + 1]) for count in range(len(steps))]


def _always_read(rule: Tokens) -> Iterator[str]:
    """The fields that are read whatever the values. Within brackets there may be a guard, or a loop over nothing."""
    is_plain = {"||", "&&", "?", ",", "has"}.isdisjoint(rule)
    depth = 0
    for at, token in enumerate(rule):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if is_plain or not depth:
            yield _field_at(rule, at)


def _count_in(rule: Tokens) -> tuple[list[Tokens], str, int] | None:
    """For a rule on how many of some conditions hold: those, the comparison and its number."""
    listed, *rest = _split(rule, ".")
    test = _COUNT.fullmatch(".".join(map("".join, rest)))
    if not test or listed[:1] != ("[",) or len(_split(listed, "]")) != 2 or listed[-1] != "]":
        return None
    return _split(listed[1:-1], ","), test["operator"] or "==", int(test["limit"] or 1)


def _membership(rule: Tokens) -> tuple[Tokens, set[Tokens]]:
    parts = _split(rule, "in")
    if len(parts) != 2 or parts[1][:1] != ("[",) or parts[1][-1] != "]" or {"||", "&&", "?", "!"} & set(rule):
        return rule, set()
    return parts[0], set(_split(parts[1][1:-1], ","))


def _is_ternary(rule: Tokens) -> bool:
    return len(_split(rule, "?")) > 1


def _conjuncts(rule: Tokens) -> list[Tokens]:
    return [] if _is_ternary(rule) or len(_split(rule, "||")) > 1 else _split(rule, "&&")


@lru_cache(maxsize=4096)  # A rule is taken apart once for each case.
def _split(rule: Tokens, operator: str) -> list[Tokens]:
    """At each use of an operator outside brackets. The `?` of `self.?field` is none."""
    parts, start, depth = [], 0, 0
    for index, token in enumerate(rule):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == operator and depth == 0 and rule[index - 1] != ".":
            parts.append(rule[start:index])
            start = index + 1
    return [*parts, rule[start:]]


def _bare(rule: Tokens) -> Tokens:
    """Without brackets that enclose it all."""
    for _ in range(_DEEPEST):
        if rule[:1] != ("(",) or len(_split(rule, ")")) != 2 or rule[-1] != ")":
            break
        rule = rule[1:-1]
    return rule
