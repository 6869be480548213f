"""Values of the fork's that the head still sets, and that a new line of upstream's sets again before they are used."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.engine.changes import within
from carrycheck.engine.comparison import Comparison
from carrycheck.matching.conditions import Nesting
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import LOCAL, WORD, Fact, Kind, telling

_STEP = re.compile(r"[.[]")


def overwritten(unit: Comparison, head: Located, trees: Trees) -> Iterator[tuple[Fact, Fact]]:
    """Each fact of the base, with upstream's in the head."""
    language, old, ours, theirs = head.language, unit.old.counts, unit.ours.counts, unit.theirs.counts
    carried = {x.key: x for x in unit.ours.added if language.target(x) and not (old[x.key] or theirs[x.key])}
    rivals = {language.target(x): x for x in unit.theirs.gained if not ours[x.key]} if carried else {}
    for now in (x for x in unit.ours.gained if x.key in carried and unit.head.counts[x.key] == 1) if rivals else ():
        target = language.target(now)
        holders = (target[: each.start()] for each in _STEP.finditer(target) if language.is_code)
        for rival in filter(None, map(rivals.get, (target, *holders))):
            is_later = language.wins_over(rival, now) and Nesting(head).runs_with(rival, now)
            if is_later and not _is_read(now, rival, unit, head, trees):
                yield carried[now.key], rival
                break


def _is_read(fact: Fact, rival: Fact, unit: Comparison, head: Located, trees: Trees) -> bool:
    if fact.kind is Kind.VALUE:  # A flag may take many values, unless each side has given it the one.
        is_switch = {fact.value, rival.value} == {"true", "false"}
        return not is_switch and any(
            sum(x.slot == fact.slot for x in y.facts) != 1 for y in (unit.old, unit.theirs.version)
        )
    language, (first, last) = head.language, sorted((fact, rival), key=lambda each: each.line)
    between = "\n".join(trees.lines(trees.head, head.path)[first.span.end_line : last.span.end_line])
    path = fact.name.partition("[")[0].split(".") if language.is_code else WORD.findall(language.target(fact))[-1:]
    mentions = re.findall(rf"(?<![\w.])({re.escape(path[0])}\b[\w.]*)(\(?)", between)
    if sum(_may_see(path, *each) for each in mentions) > 1:  # One is where the later line sets it.
        return True
    # Only what names a local can see it.
    others = within(telling(unit.head.by_line), first.line + 1, last.line - 1)
    return not fact.slot.startswith(f"set {LOCAL}") and not all(map(language.target, others))


def _may_see(path: list[str], mention: str, bracket: str) -> bool:
    """Another field of the same holder does not, but the holder's methods do."""
    steps = mention.split(".")[: -1 if bracket else None]
    return all(one == other for one, other in zip(path, steps, strict=False))
