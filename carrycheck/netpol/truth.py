"""Yes, no, or "cannot decide" with the reason."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn

from carrycheck.languages.go.values import Unknown


@dataclass(frozen=True)
class Maybe:
    reason: str  # A clause.

    def __bool__(self) -> NoReturn:
        raise TypeError("Compare with `is True` or `is False`: a doubt is neither.")


Truth = bool | Maybe


def at_run_time(value: Unknown) -> Maybe:
    return Maybe(f"`{value.text}` is known only at run time")


def equal(one: object, other: object) -> Truth:
    if isinstance(one, Unknown):
        return at_run_time(one)
    return at_run_time(other) if isinstance(other, Unknown) else one == other


def negated(truth: Truth) -> Truth:
    return truth if isinstance(truth, Maybe) else not truth


def every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        if result is True:
            result = truth
    return result


def some(truths: Iterable[Truth]) -> Truth:
    return negated(every(map(negated, truths)))
