"""Environment variables that Go code no longer reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from carrycheck.checks.rollout import go_text, rules
from carrycheck.checks.rollout.changes import MOST_NAMED, Changes, grouped
from carrycheck.checks.rollout.go_text import Constants
from carrycheck.files import decode
from carrycheck.model.findings import Finding, Place
from carrycheck.prose import listed, plural

# `os.Getenv`, `os.LookupEnv` and helpers named after them, or a field's tag. It starts with plain letters, for speed.
_READ = re.compile(
    r"""nv(?:(?:(?<=[gG]et[eE]nv)|(?<=ookupEnv)|(?<=[mM]ustEnv)|(?<=eadEnv))\w*\(\s*("\w+"|[\w.]+)\s*[,)]"""
    r"""|(?<=[` ]env)(?:config)?:("\w+)[",])"""
)
_HINTS = re.compile(rb'nv(?:(?<=etenv)|(?<=etEnv)|(?<=upEnv)|(?<=stEnv)|(?<=adEnv)|(?:config)?:")')


class Read(NamedTuple):
    name: str  # An expression.
    path: str
    line: int


def _reads(path: str, data: bytes) -> Iterator[Read]:
    if _HINTS.search(data):
        source = decode(data)
        for match in go_text.in_code(_READ, source):
            yield Read(match[1] or f'{match[2]}"', path, go_text.line_of(source, match.start()))


def findings(changes: Changes) -> Iterator[Finding]:
    old, new = changes.declared(changes.code, _reads)
    before, after = Constants(changes.old), Constants(changes.new)
    kept = {_name(read, after) for read in new}
    named = {name: read for read in reversed(old) if (name := _name(read, before)) and name not in kept}
    gone = [(name, read) for name, read in sorted(named.items()) if not _is_still_read(changes, name, read, after)]
    for group in grouped(gone, lambda each: each[1].path):
        names, first = [name for name, _ in group], group[0][1]
        yield rules.VARIABLE_UNREAD.finding(
            first.path,
            f"The environment {plural(len(names), 'variable')} {listed(names, MOST_NAMED)} "
            f"{'are' if names[1:] else 'is'} no longer read.",
            symbol=names[0],
            places=tuple(
                Place(f"{name} was read in", read.path, read.line, changes.old.commit) for name, read in group
            ),
            old=names,
        )


def _name(read: Read, constants: Constants) -> str | None:
    return go_text.string(constants.resolved(read.path, read.name))


def _is_still_read(changes: Changes, name: str, read: Read, constants: Constants) -> bool:
    """Elsewhere, or by a helper or a loop that is given its name."""
    spellings = {f'"{name}"', read.name.rpartition(".")[2]}
    mention = "|".join(rf"(?<!\w){re.escape(each)}(?!\w)" for each in spellings)
    given = re.compile(rf"""(?m)(?:[(\[{{,]\s*|^\s*)(?:\w+\.)?(?:{mention})\s*[,)}}\]]""")
    for path, data in changes.code_holding(spellings, read.path):
        reads = [_name(each, constants) for each in _reads(path, data)]
        if name in reads:
            return True
        source = decode(data)
        for match in go_text.in_code(given, source):
            line = source[source.rfind("\n", 0, match.start()) + 1 : match.end()]
            if None in reads or re.search(r"(?<!Set)(?<!Unset)[eE]nv[\w.]*\(", line):
                return True
    return False
