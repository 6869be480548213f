"""The head has a change in nearly its own words, and without its effect. Whoever wrote that has ported nothing."""

from __future__ import annotations

import re
from itertools import product

from carrycheck.conventions.versions import without_versions
from carrycheck.engine.changes import Change
from carrycheck.model.facts import WORD, Kind

_SWITCH = re.compile(r"\b(?i:true|false)\b|(?<=[A-Z]=)[01](?![\w.])")


def is_downgrade(change: Change) -> bool:
    """Of a dependency that the fork had raised, however indirect."""
    language, forms = change.source.language, change.successors.items()
    return change.side.is_forks and any(language.is_minimum(x) and language.is_downgrade(x, now) for x, now in forms)


def is_older(change: Change) -> bool:
    """The head has the fork's settings with earlier versions, as after a rebase from a stale branch."""
    language, forms = change.source.language, change.successors.items()
    if not change.side.is_forks or language.is_code:
        return False
    alike = ((x, now) for x, now in forms if without_versions(x.key) == without_versions(now.key))
    return {x for x, now in alike if language.is_downgrade(x, now)}.issuperset(change.facts)


def is_switched(change: Change) -> bool:
    """Each fact of the fork's was written anew, with a switch set the other way."""
    if not (change.side.is_forks and all(_SWITCH.search(each.key) for each in change.facts)):
        return False
    written = {_SWITCH.sub("?", each.key) for each in change.written}
    return all(_SWITCH.sub("?", each.key) in written for each in change.facts)


def has_other_operators(change: Change) -> bool:
    """Its conditions were written anew with the very same names."""
    written = [WORD.findall(each.shape) for each in change.written if each.kind is Kind.BRANCH]
    return all(each.kind is Kind.BRANCH and WORD.findall(each.shape) in written for each in change.facts)


def swallows_error(change: Change) -> bool:
    """An exit passed an error on, and under the same condition now reports none, or there is only a log line."""
    exits = [[each for each in facts if each.kind is Kind.EXIT] for facts in (change.facts, change.written)]
    if change.written and all(each.is_logging for each in change.written) and len(exits[0]) == len(change.facts):
        return change.side.is_forks
    for fact, now in product(*exits):
        (was, _, guard), (gives, _, same) = (each.key.partition(" when ") for each in (fact, now))
        if guard == same and "!= nil" in guard and was.endswith(tuple(fact.locals)) and gives.endswith(" nil"):
            return True
    return False
