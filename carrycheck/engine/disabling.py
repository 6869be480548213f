"""Carries that are all there, under a switch that neither side has: a skipped test, a step that may fail."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from carrycheck.conventions.commit_marks import is_marked_to_drop
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.comparison import Comparison, squeezed
from carrycheck.engine.history import Cause, Origin
from carrycheck.engine.verdicts import Audit
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import WORD
from carrycheck.model.findings import Impact

_SPEC = r"(?:It|Specify|Describe|DescribeTable|Context|When|Entry|it|test|describe)\("
# Added to a line, it switches off that line and what is indented below it.
_IN_A_LINE = re.compile(
    rf"\|\| *(?:true\b|:|exit 0|echo\b.*)|(?<=^\t)-(?=\S)|^\s*echo +|\b[XPx](?={_SPEC})|\.(?:skip|todo)(?=\()"
)
# On a line of its own, it switches off the rest of its block. A key does that to the lines before it too.
_KEY = r"(?:- +)?(?:if: *(?:\$\{\{ *)?false\b.*|(?:continue-on-error|allow_failure|soft_fail): *true)"
_A_LINE = re.compile(
    rf"\s*(?:(?P<key>{_KEY})|(?:\w+\.)?(?:Skip|Skipf|SkipNow|skipTest)\(.*|@?(?:pytest|unittest)\.(?:mark\.)?"
    r"(?:skip|xfail)\b.*|set \+e|exit 0|if false;.*)\s*"
)
_ENDS = re.compile(r"\s*(?:fi\b|else\b|set -e|;;)")


class Disabled(NamedTuple):
    home: Located  # In the head.
    line: int
    switch: str
    carried: list[str]  # The fork's lines that it covers.
    is_mostly_own: bool  # Of all that it covers.
    cause: Cause

    @property
    def is_meant(self) -> bool:
        commit = self.cause.own_commit
        return self.cause.origin is Origin.TARGET or bool(commit and is_marked_to_drop(commit.subject))


def disabled(audit: Audit) -> Iterator[Disabled]:
    trees = audit.trees
    for unit in audit.units:
        if (head := unit.track.head) and head.path not in trees.conflicts and _has_new_switch(unit):
            rows = trees.lines(trees.head, head.path) if impact_of(head.path) < Impact.DOCS else []
            for at, carried, is_own in islice(_switches(unit, head, rows), 1):
                cause = audit.history.blame.causes([head.path], [rows[at]], are_missing=False)[rows[at]]
                yield Disabled(head, at + 1, rows[at].strip(), carried, is_own, cause)


def _has_new_switch(unit: Comparison) -> bool:
    """There are more of them too, or else the sync has only reworded one."""
    texts = [each.unit.source.split("\n") if each else [] for each in unit.track.versions]
    if not any(map(_is_switch, set(texts[3]).difference(*texts[1:3]))):
        return False
    old, ours, theirs, now = (sum(map(_is_switch, each)) for each in texts)
    return now > max(ours, theirs, ours + theirs - old)


def _is_switch(row: str) -> bool:
    return bool(_A_LINE.fullmatch(row) or _IN_A_LINE.search(row))


def _switches(unit: Comparison, head: Located, rows: list[str]) -> Iterator[tuple[int, list[str], bool]]:
    old, ours, theirs, now = unit.lines
    new, carried = now - ours - theirs, ours - old - theirs
    for at in (at for at in range(head.unit.line - 1, len(rows)) if squeezed(rows[at]) in new):
        row, plain = rows[at], _IN_A_LINE.sub("", rows[at])
        if found := _A_LINE.fullmatch(row):
            covered = _block(rows[at + 1 :], _depth(row))
            covered += _entry(rows[:at], _depth(row)) if found["key"] and not row.lstrip().startswith("-") else []
        elif ours[squeezed(plain)] > now[squeezed(plain)]:
            covered = [plain, *_block(rows[at + 1 :], _depth(row) + 1)]
        else:
            continue
        covered = [each.strip() for each in covered if WORD.search(each) and squeezed(each) in ours]
        if own := [each for each in covered if squeezed(each) in carried]:
            yield at, own, 2 * len(own) >= len(covered)


def _depth(row: str) -> int:
    return len(row) - len(row.lstrip(" \t-"))


def _block(rows: list[str], depth: int) -> list[str]:
    return list(takewhile(lambda x: not x.strip() or (len(x) - len(x.lstrip()) >= depth and not _ENDS.match(x)), rows))


def _entry(above: list[str], depth: int) -> list[str]:
    """The lines of a mapping before a key of it, with the one that begins with its dash."""
    found = _block(above[::-1], depth)
    return [*found, *(each for each in above[::-1][len(found) :][:1] if _depth(each) == depth)]
