"""Gathers the misfits of one kind that start in one file, and says what is wrong."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from carrycheck.engine.misfits.model import Misfit, Mismatch
from carrycheck.engine.phrases import listing
from carrycheck.prose import count

_MESSAGES = {
    Mismatch.PARAMETERS: "Upstream's new code in {users} calls {name} with the parameters that the fork has changed.",
    Mismatch.NAME: "Upstream's new code in {users} uses {name}, which the fork has renamed or removed.",
    Mismatch.LOCAL: "The code in {users} reads {name}, for which the merge has left it no parameter or local.",
    Mismatch.UNBOUND: "The code in {users} reads {name}, which its file no longer imports or declares.",
    Mismatch.GONE: "Code in {files} still needs {name}, which the merged tree no longer has.",
    Mismatch.ATTRIBUTE: "The code in {users} uses {name}, which nothing in the merged tree sets or defines any more.",
    Mismatch.LOCK: "With both sides' changes, {users} returns after {name} and does not unlock.",
    Mismatch.OVERRIDE: "The override in {users} does not take the new parameters of {name}: {why}.",
    Mismatch.ARGUMENTS: "The call of {name} in {users} no longer fits its parameters: {why}.",
}


class Worded(NamedTuple):
    misfit: Misfit  # The first, with the uses and lines of all.
    names: tuple[str, ...]
    sentence: str


def worded(misfits: Iterable[Misfit]) -> Iterator[Worded]:
    by_file: defaultdict[tuple[Mismatch, str], list[Misfit]] = defaultdict(list)
    for each in misfits:
        by_file[each.kind, each.uses[0][0].path].append(each)
    for (kind, _), group in by_file.items():
        names = tuple(dict.fromkeys(each.name for each in group))
        uses = tuple(dict.fromkeys(use for each in group for use in each.uses))
        number = len({user.path for user, _ in uses})
        sentence = _MESSAGES[kind].format(
            name=listing(names),
            users=listing(dict.fromkeys(user.unit.name or user.path for user, _ in uses)),
            files=count(number, "file") if number > 1 else "this file",
            why="; ".join(list(dict.fromkeys(each.why for each in group))[:2]),
        )
        lines = tuple(dict.fromkeys(lines for each in group for lines in each.lines))
        yield Worded(replace(group[0], uses=uses, lines=lines), names, sentence)
