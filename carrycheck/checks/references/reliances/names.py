"""Names that a file of the fork's needs, and that upstream's files no longer give. Most such faults are silent."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress
from itertools import chain

from rapidfuzz.distance import Indel

from carrycheck.checks.references import rules
from carrycheck.checks.references.reliances import mentions
from carrycheck.checks.references.reliances.mentions import Mention
from carrycheck.conventions import roles
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, Impact, NotChecked, Place, Severity
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of

_WORD = re.compile(rb"[A-Za-z][\w-]{2,}+")
_GIVEN = re.compile(rb"name: [\"']?([A-Z0-9]+_[A-Z0-9_]+)")  # To a container. A program reads no other variable.
_OF_TOOLS = re.compile(r"GO[A-Z0-9]+|CGO_\w+|\w+_PROXY")  # The toolchain reads these, whether or not the project does.
_SAME_LINE = 0.9  # The share of their characters that a line has in common before and after a rename.


def findings(old: Snapshot, base: Snapshot, upstream: Snapshot, head: Snapshot) -> Iterator[Finding | NotChecked]:
    users, given = defaultdict[bytes, list[str]](list), set[bytes]()
    for path in (x for x in base.differs_from(old) if x in head and _is_settings(x)):
        own = b"" if roles.is_bulky(_read(head, path)) else b"\n".join(_lines(head, path) - _lines(upstream, path))
        given.update(_GIVEN.findall(own))
        for word in set(_WORD.findall(own)):
            users[word].append(path)
    found = dict[str, Finding]()
    for path, words in _dropped_words(old, upstream, given) if users else ():
        for lost in _lost(path, words & users.keys(), old, base, head):
            try:
                found |= {x.id: x for x in _faults(lost, path, users.get(_last_word(lost), []), old, upstream, head)}
            except Unreadable as error:
                yield NotChecked(error.path, f"Not searched for names that are gone: {error.reason}.")
    yield from found.values()


def _faults(
    lost: Mention, path: str, users: list[str], old: Snapshot, upstream: Snapshot, head: Snapshot
) -> Iterator[Finding]:
    is_local = lost.use in mentions.IN_ONE_FILE
    needs = [(x, each) for x in users if x == path or not is_local for each in _needs(lost, x, upstream, head)]
    heir = _heir(lost, path, old, upstream) if needs else None
    if lost.use in (mentions.SET, mentions.READ) and not heir:
        return  # Whoever runs a build may set its variables, so only a rename tells.
    if needs and (is_local or not _is_given(lost, head)):
        yield from (_finding(file, need, path, heir) for file, need in needs)


def _dropped_words(old: Snapshot, upstream: Snapshot, given: set[bytes]) -> Iterator[tuple[str, set[bytes]]]:
    """For each file, those in the lines that upstream took out and in none that it put in."""
    changed = [x for x in upstream.differs_from(old) if x in old and (_is_settings(x) or (given and _is_program(x)))]
    old.expect(changed)
    for path in changed:
        data = _read(old, path)
        if not roles.is_bulky(data) and (_is_settings(path) or any(map(data.__contains__, given))):
            before, after = _lines(old, path), _lines(upstream, path)
            lines = filter(mentions.MAY_GIVE.search, before - after), after - before
            gone, new = ({*_WORD.findall(b" ".join(each))} for each in lines)
            yield path, (gone - new) if _is_settings(path) else (gone - new) & given


def _lost(path: str, words: Set[bytes], old: Snapshot, *later: Snapshot) -> list[Mention]:
    """What the file gave in the old upstream and the base, and does not in the head."""
    with suppress(Unreadable):  # The comparison of facts tells of a file that no longer parses.
        given = _gives(old, path) if words else []
        if suspects := [each for each in given if not words.isdisjoint(_WORD.findall(each.name.encode()))]:
            had, has = ({each.key for each in _gives(tree, path)} for tree in later)
            return [each for each in suspects if each.key in had - has and not _OF_TOOLS.fullmatch(each.name)]
    return []


def _needs(lost: Mention, file: str, upstream: Snapshot, head: Snapshot) -> list[Mention]:
    """The first place that upstream's own version of the file does not have."""
    ours, theirs = (
        [x for x in _mentions(tree, file) if x.is_needed and x.key == lost.key] for tree in (head, upstream)
    )
    known = {_line(upstream, file, each) for each in theirs}
    return [each for each in ours if _line(head, file, each) not in known][:1]


def _is_given(lost: Mention, head: Snapshot) -> bool:
    word = _last_word(lost)
    programs = filter(_is_program, head.files()) if lost.use == mentions.SET else ()
    head.expect(paths := list(chain(filter(_is_settings, head.files()), programs)))
    holders = (x for x in paths if word in (data := _read(head, x)) and not roles.is_bulky(data))
    return any(each.key == lost.key for path in holders for each in _gives(head, path))


def _last_word(mention: Mention) -> bytes:
    return b"".join(_WORD.findall(mention.name.encode())[-1:])


def _heir(lost: Mention, path: str, old: Snapshot, upstream: Snapshot) -> Mention | None:
    """Upstream's new name in a line that is otherwise the old one."""

    def frame(tree: Snapshot, mention: Mention) -> bytes:
        parts = b"|".join(map(re.escape, mention.name.encode().split(b"=")))
        return re.sub(parts, b"", _line(tree, path, mention).strip())

    known = {each.key for each in _gives(old, path)}
    new = [each for each in _gives(upstream, path) if each.use == lost.use and each.key not in known]
    alike = (x for x in new if Indel.normalized_similarity(frame(old, lost), frame(upstream, x)) >= _SAME_LINE)
    return max(alike, key=lambda each: Indel.normalized_similarity(each.name, lost.name), default=None)


def _finding(file: str, need: Mention, path: str, heir: Mention | None) -> Finding:
    now = f"upstream has {heir.name} in its place in {path}" if heir else f"upstream took it out of {path}"
    lacks = {mentions.SET: "reads", mentions.READ: "sets"}.get(need.use, "has")
    return rules.NAME_GONE.finding(
        file,
        f"It {need.use} {need.name}, which no file {lacks} now: {now}.",
        symbol=need.name,
        line=need.line,
        severity=None if heir or need.use in mentions.IN_ONE_FILE else Severity.WARNING,
        places=(Place("upstream's", path, heir.line),) if heir else (),
        impact=roles.impact_of(file),
        old=need.name,
        new=heir.name if heir else None,
    )


def _is_settings(path: str) -> bool:
    return (language_of(path).has_commands or path.endswith(".tpl")) and not path.endswith(".json") and _is_used(path)


def _is_program(path: str) -> bool:
    return roles.is_source(path) and _is_used(path)


def _is_used(path: str) -> bool:
    is_copied = roles.is_foreign(path) or roles.is_library_code(path) or roles.is_lock_file(path)
    return roles.impact_of(path) <= Impact.BUILD and not is_copied


def _gives(tree: Snapshot, path: str) -> list[Mention]:
    return [each for each in _mentions(tree, path) if not each.is_needed]


def _mentions(tree: Snapshot, path: str) -> list[Mention]:
    parser = mentions.in_yaml if language_of(path).is_data else mentions.in_lines
    return tree.parsed(path, parser) if _read(tree, path) else []


def _line(tree: Snapshot, path: str, mention: Mention) -> bytes:
    return b"".join(_read(tree, path).splitlines()[mention.line - 1 : mention.line])


def _lines(tree: Snapshot, path: str) -> Counter[bytes]:
    return Counter(_read(tree, path).split(b"\n"))


def _read(tree: Snapshot, path: str) -> bytes:
    """The comparison of facts names a file that differs and cannot be read."""
    with suppress(Unreadable):
        return tree.read(path)
    return b""
