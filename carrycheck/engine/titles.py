"""A carry's title says what it does. A commit's subject serves only if it is about that code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from posixpath import basename, commonpath, dirname

from carrycheck.conventions.commit_marks import is_undoing
from carrycheck.languages.registry import language_of
from carrycheck.model.facts import telling
from carrycheck.model.inventory import CarriedUnit, Change
from carrycheck.prose import listed

_WORD = re.compile(r"\b[A-Za-z][A-Za-z]+\d?(?![\w]*\d)|(?<=_)[A-Za-z]{3,}")
_IDENTIFIER = re.compile(r"\b(?=[\w.-]{8})[A-Za-z][a-z]+(?:[A-Z][a-z]+|[_.][a-z]\w+|-[a-z]+\d+)+\b")
# Any commit could say these.
_EMPTY = re.compile(
    r"(?:add|updat|us|fix|chang|mak|remov|enabl|disabl|allow|support|creat|improv|address|handl|mov|bump|upgrad|test"
    r"|includ|need|correct|work|tweak|adjust|refactor|apply|implement|review|comment|issu|error|fail|file|code|task"
    r"|version|replac|drop|delet|set|get|feat|chore|bug|lint|clean|cleanup|commit|patch|carry|build)(?:e|e?s|ed|ing|ly)?"
    r"|the|and|for|from|with|when|not|into|that|this|are|was|all|new|our|its|via|only|also|more|some|wip|minor|potential"
    r"|initial|missing|instead|should|upstream|downstream|fork|unit|latest|\w\w"
)
_SAYS_NO_EFFECT = re.compile(r"(?i)(?:merg|sync|rebas|resolv|prepar|releas|cherry.?pick|squash)\w*\b")
_IS_UPKEEP = re.compile(r"(?i)\b(?:updat|upgrad|bump|fix|renam|mov|enhanc|improv|simplif|review|rewrit|chang|mak)")
_SAYS_REMOVAL = re.compile(r"(?i)\b(?:delet|remov|drop)")
_IS_REPAIR = re.compile(r"(?i)\W*(?:fix|tweak|adjust)")
# A good subject also has words for the purpose, which the code lacks.
_LEAST_SHARE = 0.4
_MOST_READ = 400  # Facts. In more of them, any word is there by chance.
_EDIT_WEIGHT = 3  # A line in upstream's code says more of a carry than a line in its own.
_WIDEST, _MOST_FILES_NAMED = 110, 3


def title(subjects: Iterable[str], units: Sequence[CarriedUnit], is_whole: bool = False) -> str:
    """`subjects` are those of the commits that brought the `leading` units. `is_whole`: they brought nothing else."""
    first = leading(units)
    is_focused = is_whole and first[0].is_function and len({unit.path for unit in first}) <= _MOST_FILES_NAMED
    text = next((each.lstrip("-|: ") for each in subjects if is_about(each, first, is_focused)), None) or _from_code(
        first, units
    )
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST - 1].rstrip()}…"


def leading(units: Sequence[CarriedUnit]) -> list[CarriedUnit]:
    """Those that are nearest to the product, the weightiest first. What a tool wrote only follows the others."""
    written = [unit for unit in units if not unit.is_derived] or units
    written = [unit for unit in written if unit.added or unit.removed or unit.change is not Change.CHANGED] or written
    nearest = min(unit.impact for unit in written)
    return sorted((unit for unit in written if unit.impact is nearest), key=_weight, reverse=True)


@lru_cache(maxsize=10_000)
def topic(subject: str) -> frozenset[str]:
    """The stems of the words that tell one subject from another."""
    words = (word.lower() for word in _WORD.findall(subject))
    return frozenset(word[: max(4, len(word) - 3)] for word in words if not _EMPTY.fullmatch(word))


def is_about(subject: str, units: Sequence[CarriedUnit], is_focused: bool = False) -> bool:
    """It spells a name of theirs, or enough of its words are in them. For a small change to code, one is."""
    words = topic(subject)
    if not words or is_undoing(subject.rpartition(": ")[2]) or _SAYS_NO_EFFECT.match(subject):
        return False
    if all(unit.change is Change.ADDED and not unit.is_function for unit in units) and _IS_UPKEEP.search(subject):
        return False  # What it kept up is the fork's own file, and the file is the carry.
    facts = islice((fact for unit in units for fact in (*unit.added, *unit.removed)), _MOST_READ)
    # Code lies in folders such as `controllers`, which any subject may name.
    places = (
        f"{unit.symbol} {basename(unit.path) if unit.is_function and not is_focused else unit.path}" for unit in units
    )
    code = " ".join((*places, *(fact.key for fact in facts))).lower()
    found = sum(word in code for word in words)
    if any(name.lower() in code for name in _IDENTIFIER.findall(subject)):
        return True
    if found and _SAYS_REMOVAL.search(subject) and any(unit.unread_lines for unit in units):
        return True
    if len(words) == 1:
        return bool(found) and not _IS_REPAIR.match(subject)
    return found >= (1 if is_focused else max(2, _LEAST_SHARE * len(words)))


def _weight(unit: CarriedUnit) -> int:
    facts = [fact for fact in telling(unit.added or unit.removed) if not fact.noise and fact.slot != ".PHONY"]
    return (len(facts) + unit.unread_lines) * (_EDIT_WEIGHT if unit.change is Change.CHANGED else 1 + unit.is_function)


def _is_named(unit: CarriedUnit) -> bool:
    """A function, a make target or an object says more than its file's name. A stage of an image says less."""
    is_telling = language_of(unit.path).is_code or "/" in unit.symbol or basename(unit.path) == "Makefile"
    return is_telling and 0 < len(unit.symbol) <= _WIDEST // 2


def _from_code(first: list[CarriedUnit], units: Sequence[CarriedUnit]) -> str:
    lead = first[0]
    if lead.change is Change.CHANGED:
        place = lead.symbol or "/".join(lead.path.rstrip("/").split("/")[-2:])
        if lead.is_derived or not lead.summary:
            return f"Changes {place}" + f" ({lead.summary})" * bool(lead.summary)
        says_place = f" {place} " in f"{lead.summary} "
        return lead.summary[0].upper() + lead.summary[1:] if says_place else f"{place}: {lead.summary}"
    verb = "Adds" if lead.change is Change.ADDED else "Deletes"
    paths = list(dict.fromkeys(unit.path for unit in (lead, *units) if unit.change is lead.change))
    names = [unit.symbol for unit in first if unit.change is lead.change and _is_named(unit)]
    if len(paths) > _MOST_FILES_NAMED:
        folder = commonpath(list(map(dirname, paths))) or dirname(lead.path)
        return (
            f"{verb} {len(paths):,} files, with {names[0] if names else basename(lead.path)}"
            + f" in {folder}" * bool(folder)
        )
    return (
        f"{verb} {listed(names, 1 + (len(names) == 2))} in {basename(lead.path)}"
        if names
        else f"{verb} {listed([paths[0], *map(basename, paths[1:])], _MOST_FILES_NAMED)}"
    )
