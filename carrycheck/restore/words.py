"""Three-way merges within a statement, and the locals that the head calls by other names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from merge3 import Merge3

_NAME = re.compile(r"[A-Za-z_]\w*")
_JOINERS = ("&&", "||", "and", "or")


def merged(old: str, ours: str, theirs: str, token: re.Pattern[str], takes_both: bool) -> str | None:
    """None if both changed the same words. `takes_both` allows both to add words at one place."""
    spaced = [_spaced(each, token) for each in (old, ours, theirs)]
    before, mine, now = ([word.strip() for word in each] for each in spaced)
    if both := _both_appended(before, mine, now, spaced):
        return both
    result, position = [], 0  # In `now`, whose spacing is kept where nothing changed.
    following: list[str] = []  # The word after one of our edits, with the space that we gave it.
    for verb, *span in Merge3(before, mine, now).merge_regions():
        if verb == "conflict":
            base, ours_, theirs_ = slice(*span[:2]), slice(*span[2:4]), slice(*span[4:])
            if (grown := _beside(before[base], now[theirs_], spaced[2][theirs_], spaced[1][ours_])) or (
                grown := _beside(before[base], mine[ours_], spaced[1][ours_], spaced[2][theirs_])
            ):
                result += grown
            elif takes_both and not before[base]:
                result += [*spaced[2][theirs_], *spaced[1][ours_]]
            else:
                return None
            position = span[5]
        elif verb == "a":
            result += spaced[1][span[0] : span[1]]
            following = spaced[1][span[1] : span[1] + 1]
            continue
        else:
            words = {"unchanged": before, "same": mine, "b": now}[verb][span[0] : span[1]]
            position = next(at for at in range(position, len(now) + 1) if now[at : at + len(words)] == words)
            kept = spaced[2][position : position + len(words)]
            result += [*following, *kept[1:]] if following and [following[0].strip()] == words[:1] else kept
            position += len(words)
        following = []
    return "".join(result)


def _both_appended(old: list[str], ours: list[str], theirs: list[str], spaced: list[list[str]]) -> str:
    """Each side added one more operand of one operator at one place, or one more option after the others."""
    for at in range(1, len(old) + 1):
        ends = [len(side) - len(old) + at for side in (ours, theirs)]
        if all(end > at and side[:at] + side[end:] == old for side, end in zip((ours, theirs), ends, strict=True)):
            mine, other = ours[at : ends[0]], theirs[at : ends[1]]
            is_option = mine[0] == "," and old[at - 1] == mine[-1] == other[-1] == ")"
            if mine != other and mine[0] == other[0] and (is_option or mine[0] in _JOINERS):
                return "".join([*spaced[2][: ends[1]], *spaced[1][at : ends[0]], *spaced[2][ends[1] :]])
    return ""


def _beside(old: list[str], grown: list[str], spaced: list[str], other: list[str]) -> list[str]:
    """One side added items next to the one that the other side changed."""
    if old and other and grown[: len(old) + 1] == [*old, ","] and "," not in other:
        return [*other, *spaced[len(old) :]]
    if old and other and grown[-len(old) - 1 :] == [",", *old] and "," not in other:
        return [*spaced[: -len(old)], " " + other[0].lstrip(), *other[1:]]
    return []


def _spaced(text: str, token: re.Pattern[str]) -> list[str]:
    """Each word with the space before it."""
    ends = [found.end() for found in token.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def renames(before: Iterable[str], after: Iterable[str], gone: Collection[str], new: Collection[str]) -> dict[str, str]:
    """Names of `gone` for which one name of `new` stands in every line that is otherwise the same."""
    shapes = defaultdict(list)
    for line in after:
        shapes[_shape(line, new)].append([name for name in _NAME.findall(line) if name in new])
    votes = defaultdict(set)
    for line in before:
        names = [name for name in _NAME.findall(line) if name in gone]
        for others in shapes.get(_shape(line, gone), []) if names else ():
            for name, other in zip(names, others, strict=True):
                votes[name].add(other)
    found = {name: min(others) for name, others in votes.items() if len(others) == 1}
    return {name: other for name, other in found.items() if list(found.values()).count(other) == 1}


def _shape(line: str, hidden: Collection[str]) -> str:
    return "".join(_NAME.sub(lambda name: "\0" if name[0] in hidden else name[0], line).split())
