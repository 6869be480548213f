"""Variables that upstream renamed. One that is set and never read, or read and never set, fails silently."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from itertools import product
from typing import NamedTuple

from rapidfuzz.distance import Indel

from carrycheck.checks.references import rules
from carrycheck.conventions import roles
from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.findings import Finding, Impact, Place
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of

_NAME = r"([A-Z][A-Z0-9_]{2,}+)(?!\w)"
# The toolchain reads these, whether or not the project does.
_OF_TOOLS = re.compile(r"GO[A-Z0-9]+|CGO_\w+|\w+_PROXY")
_SAME_LINE = 0.9  # The share of their characters that a line has in common before and after a rename.


class _Mention(NamedTuple):
    name: str
    path: str
    number: int
    line: str


class _Use(Enum):
    SETS = re.compile(rf"(?<![\w${{(.-])(?:name: [\"']?{_NAME}|{_NAME}(?= *[?:+]*=|: )|(?<=^ARG ){_NAME})")
    READS = re.compile(rf"(?:\$[{{(]?|\benv\.|^ARG +|^ifn?def +|(?<!name: )[\"'`](?=\w+_\w+[\"'`,])){_NAME}")

    def mentions(self, tree: Snapshot, path: str, but: Container[str] = ()) -> Iterator[_Mention]:
        for number, line in enumerate(map(str.strip, decode(_read(tree, path)).split("\n")), 1):
            if line not in but and not line.startswith(("#", "//")):
                yield from (_Mention(x[x.lastindex or 0], path, number, line) for x in self.value.finditer(line))

    def is_in(self, tree: Snapshot, paths: Iterable[str], name: str) -> bool:
        holders = (path for path in paths if _is_used(path) and name.encode() in _read(tree, path))
        return any(each.name == name for path in holders for each in self.mentions(tree, path))


def findings(old: Snapshot, base: Snapshot, upstream: Snapshot, head: Snapshot) -> Iterator[Finding]:
    files = [x for x in base.differs_from(old) if x in head and _is_used(x) and language_of(x).has_commands]
    changed = [path for path in upstream.differs_from(old) if path in old and _is_used(path)]
    builds = [path for path in changed if language_of(path).has_commands and roles.impact_of(path) is Impact.BUILD]
    for use, other in ((_Use.SETS, _Use.READS), (_Use.READS, _Use.SETS)):
        own = {x.name: x for path in files[::-1] for x in _own(use, path, head, old, upstream)}
        # A program reads only what a container is given.
        given = [name for name, each in own.items() if use is _Use.SETS and "name: " in each.line]
        for names, paths in (([*own], builds), (given, list(filter(roles.is_source, changed)))):
            for name, path in _rarer(names, paths, old, upstream):
                heir = name in own and _heir(other, name, path, old, upstream)
                if heir and other.is_in(base, [path], name) and not other.is_in(head, [path, *head.files()], name):
                    yield _finding(own.pop(name), use, other, heir)


def _rarer(names: list[str], paths: list[str], old: Snapshot, upstream: Snapshot) -> Iterator[tuple[str, str]]:
    """Each name with a file in which upstream has it less often than it did."""
    old.expect(paths if names else ())
    for path in paths if names else ():
        for name in filter(_read(old, path).__contains__, map(str.encode, names)):
            before, after = (re.findall(rb"%s\b(?<!\w%s)" % (name, name), _read(x, path)) for x in (old, upstream))
            yield from [(name.decode(), path)] * (len(after) < len(before))


def _own(use: _Use, path: str, head: Snapshot, *upstreams: Snapshot) -> Iterator[_Mention]:
    if roles.is_bulky(_read(head, path)):
        return iter(())
    theirs = {line.strip() for tree in upstreams for line in decode(_read(tree, path)).split("\n")}
    return (each for each in use.mentions(head, path, theirs) if not _OF_TOOLS.fullmatch(each.name))


def _heir(use: _Use, name: str, path: str, old: Snapshot, upstream: Snapshot) -> _Mention | None:
    """Upstream's new name in a line that had the old one."""
    before = list(use.mentions(old, path))
    known = {each.name for each in before}
    new = [each for each in use.mentions(upstream, path) if each.name not in known]
    pairs = product((each for each in before if each.name == name), new)
    scores = ((Indel.normalized_similarity(was.line, now.line.replace(now.name, name)), now) for was, now in pairs)
    return max((each for each in scores if each[0] >= _SAME_LINE), key=lambda each: each[0], default=(0, None))[1]


def _finding(own: _Mention, use: _Use, other: _Use, heir: _Mention) -> Finding:
    does, lacks = use.name.lower(), other.name.lower()
    return rules.NAME_GONE.finding(
        own.path,
        f"It {does} {own.name}, which nothing {lacks} now; {heir.path} has {heir.name} instead.",
        symbol=own.name,
        line=own.number,
        places=(Place("upstream's", heir.path, heir.number),),
        impact=roles.impact_of(own.path),
        old=own.name,
        new=heir.name,
    )


def _is_used(path: str) -> bool:
    is_copied = roles.is_foreign(path) or roles.is_library_code(path) or roles.is_lock_file(path)
    return roles.impact_of(path) <= Impact.BUILD and not is_copied


def _read(tree: Snapshot, path: str) -> bytes:
    """The comparison of facts names a file that differs and cannot be read."""
    with suppress(Unreadable):
        return tree.read(path)
    return b""
