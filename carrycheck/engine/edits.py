"""Says what one edit does, with its old and its new value."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from posixpath import commonprefix
from typing import NamedTuple

from carrycheck.engine.phrases import describe, listing
from carrycheck.languages.registry import bare_name
from carrycheck.model.facts import DEFINES_FLAG, SIGNATURE, Fact, Kind, Noise, readable, telling
from carrycheck.prose import plural

_FLAG = re.compile(r"(?<![\w-])--[a-z][\w.-]+")
_STRING = re.compile(r'"([^"\s]{3,60})"')
_IMAGE, _NAMED = re.compile(r"( *)  image: "), re.compile(r"(?:- |  )name: [\"']?([\w.-]+)")
_MEMBER = re.compile(r"\s*(\w+(?:\.\w+|\[[^]]+\])+) = ")
_SETTERS = (Kind.VALUE, Kind.ENTRY, Kind.ASSIGNMENT, Kind.REQUIREMENT)


class Replacement(NamedTuple):
    what: str
    old: str
    new: str


def summary(added: Sequence[Fact], removed: Sequence[Fact], source: Sequence[str], own: set[str]) -> str:
    """A clause such as "changes timeout from 120 to 600". `source` has the added lines; `own` names come first."""
    news, olds = ([f for f in telling(facts) if f.noise is not Noise.LOG] or list(facts) for facts in (added, removed))
    if not news or (olds and all(fact.weak or fact.kind is Kind.COMMENT for fact in news)):
        return f"removes {describe(olds)}"
    if containers := list(_containers(news, source)):
        return f"adds the {plural(len(containers), 'container')} {listing(containers)}"
    pairs = list(_pairs(news, olds))
    changed = [each for pair in pairs if (each := replacement(*pair, source))]
    if changed and 2 * len({new.line for _, new in pairs}) >= len({fact.line for fact in news}):
        more = f", and {len(changed) - 1} more" * (len(changed) > 1)
        return f"changes {changed[0].what} from {changed[0].old} to {changed[0].new}{more}"
    if flags := [flag for flag in flags_in(news) if flag not in flags_in(olds)]:
        return f"adds the {plural(len(flags), 'flag')} {listing(flags)}"
    is_plain = all(fact.kind in _SETTERS or fact.noise for fact in news)
    if is_plain and (settings := [fact for fact in news if fact.kind in _SETTERS and _is_literal(fact)]):
        return f"adds {listing((f'{_label(fact)} = {_brief(fact.value)}' for fact in settings), 2, 110)}"
    # Short of a call of the fork's own code, what it sets says more than how it gets there.
    targets = [_target(fact, source) for fact in news if fact.kind is Kind.ASSIGNMENT]
    if any(targets) and not any(fact.kind is Kind.CALL and bare_name(fact.name) in own for fact in news):
        return f"adds the setting of {listing(filter(None, targets), 2)}"
    return f"adds {describe(news, own)}"


def replacement(old: Fact, new: Fact, source: Sequence[str] = ()) -> Replacement | None:
    """None where the two are no plain values of one thing. `source` has the line of `new`."""
    if new.kind is Kind.LINE:
        return _in_line(old.name, new.name)
    if new.kind is Kind.ARGUMENT and old.name == new.name != SIGNATURE:
        before, after = (re.sub(r"^.*?(?:#\d+)?\((.*)\)$", r"\1", readable(each.key)) for each in (old, new))
        line = source[new.line - 1] if new.line <= len(source) else ""
        key = next((each for each in _STRING.findall(line) if each not in after + before), "")
        what = f'{new.name}("{key}")' if key else "the value" if new.noise else f"an argument of {new.name}"
        return Replacement(what, _brief(before), _brief(after))
    if new.slot and old.slot == new.slot and new.kind is not Kind.CONTENT and old.value != new.value:
        return _retagged(old.value, new.value) or Replacement(_label(new), _brief(old.value), _brief(new.value))
    return None


def flags_in(facts: Sequence[Fact]) -> list[str]:
    """The command-line flags that these facts define or pass."""
    found: list[str] = []
    defining = set()
    for fact in facts:
        if fact.kind is Kind.ARGUMENT and DEFINES_FLAG.search(fact.name) and fact.line not in defining:
            if (name := _STRING.search(fact.key)) and not fact.key.endswith("=", 0, name.start()):
                defining.add(fact.line)
                found.append(f"--{name[1].lstrip('-')}")
        elif fact.kind is Kind.VALUE or (fact.kind is Kind.LINE and fact.name.lstrip("-\"' ") != fact.name):
            found += _FLAG.findall(fact.name)[:1]
    return list(dict.fromkeys(found))


def _pairs(news: Sequence[Fact], olds: Sequence[Fact]) -> Iterator[tuple[Fact, Fact]]:
    """Each new fact with the old one that it replaces: by what it sets, or else by how it begins."""

    def role(fact: Fact) -> tuple[Kind, str]:
        begins = fact.name.partition(" ")[0] if len(olds) > 1 else ""
        return fact.kind, fact.slot or (begins if fact.kind is Kind.LINE else fact.name)

    replaced = {role(fact): fact for fact in reversed(olds)}
    return ((old, new) for new in news if (old := replaced.pop(role(new), None)))


def _in_line(old: str, new: str) -> Replacement | None:
    """Only the words that differ: a long line would be cut just there."""
    before, after = old.split(), new.split()
    start = len(commonprefix([before, after]))
    end = len(commonprefix([before[start:][::-1], after[start:][::-1]]))
    was, now = (" ".join(words[start : len(words) - end]) for words in (before, after))
    if retagged := _retagged(was, now):
        return retagged
    context = " ".join(before[:start][:3] or before[len(before) - end :][:3])
    what = f'the line with "{_brief(context)}"' if context else "a line"
    return Replacement(what, f'"{_brief(was) * bool(was)}"', f'"{_brief(now) * bool(now)}"') if was != now else None


def _retagged(old: str, new: str) -> Replacement | None:
    """An image or an action with a long name, of which only the tag or the digest differs."""
    (name, was), (other, now) = ([*re.split("[:@]", each, maxsplit=1), ""][:2] for each in (old, new))
    is_retagged = name == other and "/" in name and was and now and " " not in old + new
    short = (_brief(tag.partition("@")[0]) for tag in (was, now))
    found = Replacement(name.rpartition("/")[2], *short)
    return found if is_retagged and found.old != found.new else None


def _containers(facts: Sequence[Fact], source: Sequence[str]) -> Iterator[str]:
    """By the lines, so that a template's count too: a new item of a list, with a name and an image."""
    numbers = {fact.line - 1 for fact in facts if fact.line <= len(source)}
    for number in sorted(numbers):
        if image := _IMAGE.match(source[number].replace("- image:", "  image:")):
            margin = image[1]
            start = next((n for n in range(number, -1, -1) if source[n].startswith(f"{margin}- ")), number)
            names = (_NAMED.match(source[n], len(margin)) for n in sorted(numbers) if n >= start)
            if start in numbers and (name := next(filter(None, names), None)):
                yield name[1]


def _target(assignment: Fact, source: Sequence[str]) -> str:
    """The field or key that it sets. A local variable says nothing."""
    line = source[assignment.line - 1] if assignment.line <= len(source) else ""
    return found[1] if (found := _MEMBER.match(line)) else ""


def _is_literal(fact: Fact) -> bool:
    return bool(fact.slot and fact.value) and not fact.value.endswith(("()", "{}")) and "replace " not in fact.slot


def _label(fact: Fact) -> str:
    """Of a long path, the end from its last named entry on."""
    if fact.kind is Kind.REQUIREMENT:
        return fact.name.removeprefix("require ")
    name = fact.slot if fact.kind is Kind.IMPORT else fact.name
    short = re.sub(r"^\.(?:.*\.)?(?=\w+\[)|^\.(?:spec\.template\.spec\.)?", "", name)
    return listing([short or name])


def _brief(value: str) -> str:
    return listing([re.sub(r"(?<=[0-9a-f]{12})[0-9a-f]{28,}", "…", value) or '""'])
