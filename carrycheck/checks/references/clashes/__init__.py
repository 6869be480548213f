"""One identifier, claimed by both sides: each added a member to a set whose keys must be unique."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from posixpath import dirname, splitext
from typing import NamedTuple

from carrycheck.checks.references import rules
from carrycheck.checks.references.clashes import constants, migrations, ports, registrations
from carrycheck.checks.references.clashes.claims import Claim, Kind, Reach
from carrycheck.conventions import roles
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, NotChecked, Place, Rule, Severity
from carrycheck.git.edits import first_to_write
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.prose import listed

_Reader = Callable[[bytes], list[Claim]]
# Among the members of an enum, a few may be aliases.
_MOST_ALIASES = 0.1
_SHORTEST_ROW = 3


def _reader(*readers: Callable[[bytes], Iterable[Claim]], language: str = "") -> _Reader:
    every: tuple[Callable[[bytes], Iterable[Claim]], ...] = (
        *readers,
        *([partial(registrations.of, language)] if language else []),
    )
    return lambda data: [] if roles.is_generated(data) else [x for read in every for x in read(data)]


_READERS = {
    ending: reader
    for endings, reader in {
        ".go": _reader(constants.of_go, language="go"),
        ".py": _reader(constants.of_python, language="python"),
        ".ts .tsx .js .mjs": _reader(constants.of_braces, language="script"),
        ".java .kt": _reader(constants.of_java, language="java"),
        ".c .h .cc .cpp .hpp .cs .rs": _reader(constants.of_braces),
        ".proto": _reader(constants.of_proto),
        ".yaml .yml": _reader(ports.of),
    }.items()
    for ending in endings.split()
}
# Each starts with plain text, which makes several searches far quicker than one for all.
_IN_A_NEW_LINE = {
    ".go": (
        rb"\n(?:\t|const )\w+(?: +[\w.]+)?(?: += |\s*(?:\n|//))",
        rb"lag(?<=[fF]lag)",
        rb'"(?:[\w.-]+",|(?:\w+ )?/)',
        rb'Name: +"',
    ),
    **dict.fromkeys((".yaml", ".yml"), (rb"ort: ",)),
}


class _Set(NamedTuple):
    kind: Kind
    area: str
    group: str


_Sets = defaultdict[_Set, list[Claim]]


def _area(reach: Reach, path: str) -> str:
    return {Reach.FILE: path, Reach.FOLDER: dirname(path), Reach.TREE: ""}[reach]


def _beyond(claims: list[Claim], others: list[Claim]) -> list[Claim]:
    known = {(each.key, each.member) for each in others}
    return [each for each in claims if (each.key, each.member) not in known]


class Claims:
    """The sets to which the fork added a member. Of upstream's files, only those that can hold one are read."""

    def __init__(self, repo: Repository, old: Snapshot, base: Snapshot, upstream: Snapshot, head: Snapshot) -> None:
        self._repo, self._trees = repo, (old, base, upstream, head)
        self._unreadable: dict[str, Unreadable] = {}
        ours, theirs = base.differs_from(old), upstream.differs_from(old)
        folders = set.intersection(*({migrations.folder_of(path) for path in side} for side in (ours, theirs)))
        self._folders = sorted(each for each in folders if each is not None and roles.is_shipped(f"{each}/"))
        changed = list(filter(_has_reader, dict.fromkeys((*theirs, *head.differs_from(base)))))
        self._paths = self._worth_reading(list(filter(_has_reader, ours)), changed)

    def _worth_reading(self, ours: list[str], changed: list[str]) -> list[str]:
        old, base, upstream, _ = self._trees
        shared, folders = set(changed), {dirname(path) for path in changed if path.endswith(".go")}

        def may_clash(path: str) -> bool:
            is_near = path in shared or (path.endswith(".go") and dirname(path) in folders)
            return is_near or (
                path.endswith((".go", ".py", ".ts", ".js")) and _holds(base, path, registrations.METRICS)
            )

        base.expect(ours)
        ours = [path for path in ours if may_clash(path) and _may_add(old, base, path)]
        added = [x for path in ours if (now := self._in(base, path)) for x in _beyond(now, self._in(old, path))]
        areas = {_area(each.kind.reach, each.path) for each in added if each.kind.reach is not Reach.TREE}
        words = {each.key.encode() for each in added if each.kind.reach is Reach.TREE}
        endings = {splitext(each.path)[1] for each in added}
        peers = (path for path in changed if splitext(path)[1] in endings)
        near = (x for x in peers if x in areas or dirname(x) in areas or (words and _holds(upstream, x, words)))
        return list(dict.fromkeys([*(each.path for each in added), *near]))

    def _in(self, tree: Snapshot, path: str) -> list[Claim]:
        try:
            found = tree.parsed(path, _READERS[splitext(path)[1]]) if path in tree else []
        except Unreadable as error:
            self._unreadable[path] = error
            return []
        return [each._replace(path=path) for each in found]

    def _sets(self, trees: Iterable[Snapshot]) -> list[_Sets]:
        claims = []
        for tree in trees:
            claims.append([("", each) for path in self._paths for each in self._in(tree, path)])
            for folder in self._folders:
                try:
                    claims[-1] += [(folder, each) for each in migrations.of(tree, folder)]
                except Unreadable as error:
                    self._unreadable[folder] = error
        found: list[_Sets] = [defaultdict(list) for _ in claims]
        for sets, side in zip(found, claims, strict=True):
            for folder, each in side:
                if (folder or each.path) not in self._unreadable:
                    sets[_Set(each.kind, folder or _area(each.kind.reach, each.path), each.group)].append(each)
        return found

    def in_head(self) -> Iterator[Finding | NotChecked]:
        old, base, upstream, head = self._sets(self._trees)
        for name, now in head.items():
            yield from self._clashes(rules.CLAIMED_TWICE, old[name], base[name], upstream[name], now)
            yield from _shifted(old[name], base[name], upstream[name], now)
        yield from self._gaps()

    def ahead(self) -> Iterator[Finding | NotChecked]:
        """In a merge that keeps what each side added."""
        old, base, upstream = self._sets(self._trees[:3])
        for name, ours in base.items():
            known = {each.member for each in (*old[name], *upstream[name])}
            own = [each for each in ours if each.member not in known]
            yield from self._clashes(rules.WILL_CLASH, old[name], ours, upstream[name], upstream[name] + own)
        yield from self._gaps()

    def _gaps(self) -> Iterator[NotChecked]:
        for error in self._unreadable.values():
            yield NotChecked(error.path, f"Not searched for what both sides claim: {error.reason}.")

    def _clashes(self, rule: Rule, *sides: list[Claim]) -> Iterator[Finding]:
        old, base, upstream, head = map(_by_key, sides)
        # What neither upstream had is the fork's, also under a name or a number that the sync gave it.
        own = {each.member for each in sides[3]} - {each.member for each in (*sides[0], *sides[2])}
        for key, claims in head.items():
            kind = claims[0].kind
            if not upstream[key] or len(claims) <= max(len(base[key]), len(upstream[key])):
                continue
            if kind.is_named:
                ours = [each for each in claims if each.member in own]
            else:  # The fork's line is the one that upstream lacks, or else the one in a file that upstream lacks.
                ours = sorted(claims, key=lambda x: (not _beyond([x], upstream[key]), x.path in self._trees[2]))
                ours = ours[:1] if base[key] and not old[key] else []
            theirs = [each for each in claims if each not in ours and (not kind.is_named or each.member not in own)]
            if ours and theirs and _is_a_set(kind, sides[1], sides[2]):
                yield self._finding(rule, ours[0], theirs[0])

    def _finding(self, rule: Rule, ours: Claim, theirs: Claim) -> Finding:
        (old, base, upstream, _), kind = self._trees, ours.kind
        where = f" in {ours.group}" if ours.group and kind.is_named and not ours.group.startswith(".") else ""
        subject = (
            f"The fork's {ours.member} and upstream's {theirs.member}" if kind.is_named else "The fork and upstream"
        )
        credits = []
        for label, claim, tip in (("the fork's added by", ours, base), ("upstream's added by", theirs, upstream)):
            word = claim.member.rpartition("/")[2] if kind.is_named else claim.key.split()[-1].lstrip("-")
            word = "" if claim.member in claim.path else word  # A migration is the whole file.
            commit = first_to_write(self._repo, tip.commit, old.commit, claim.path, word)
            credits += [commit.credit(label)] if commit else []
        # Two packages may be in two programs.
        is_sure = kind.is_sure and (kind.reach is not Reach.TREE or dirname(ours.path) == dirname(theirs.path))
        return rule.finding(
            ours.path,
            f"{subject} both take the {kind.noun} {ours.key}{where}, {kind.effect}.",
            symbol=ours.member if kind.is_named else ours.key,
            key=ours.key,
            line=ours.line,
            severity=None if is_sure else Severity.WARNING,
            evidence=[] if kind.is_named else [f"+ {each.member}" for each in (ours, theirs)],
            places=(Place("upstream's", theirs.path, theirs.line, upstream.commit if rule.check == "plan" else None),),
            commits=tuple(credits),
            impact=roles.impact_of(ours.path),
            group="Identifiers that both sides claim" if rule.check == "plan" else "",
        )


def _has_reader(path: str) -> bool:
    return splitext(path)[1] in _READERS and not (roles.is_foreign(path) or roles.is_test(path) or roles.is_docs(path))


def _may_add(old: Snapshot, base: Snapshot, path: str) -> bool:
    """Most of a fork's lines claim nothing, and that is far quicker to learn than what a file claims."""
    if path not in base or not (hints := _IN_A_NEW_LINE.get(splitext(path)[1])):
        return path in base
    try:
        before, after = old.read(path) if path in old else b"", base.read(path)
    except Unreadable:
        return True
    if not any(re.search(hint, b"\n%s\n" % after) for hint in hints):
        return False
    added = b"\n".join([b"", *set(after.split(b"\n")).difference(before.split(b"\n") if before else ()), b""])
    return any(re.search(hint, added) for hint in hints)


def _holds(tree: Snapshot, path: str, words: Iterable[bytes]) -> bool:
    try:
        return path in tree and any(map(tree.read(path).__contains__, words))
    except Unreadable:
        return True  # It is then reported as not checked.


def _by_key(claims: list[Claim]) -> defaultdict[str, list[Claim]]:
    found = defaultdict(list)
    for each in claims:
        found[each.key].append(each)
    return found


def _is_a_set(kind: Kind, base: list[Claim], upstream: list[Claim]) -> bool:
    if kind.is_row:
        values = sorted(int(each.key) for each in upstream)
        return len(values) >= _SHORTEST_ROW and values == list(range(values[0], values[0] + len(values)))
    repeats = (len(side) - len(_by_key(side)) > _MOST_ALIASES * len(side) for side in (base, upstream))
    return not (kind.is_by_habit and any(repeats))


def _shifted(old: list[Claim], base: list[Claim], upstream: list[Claim], head: list[Claim]) -> Iterator[Finding]:
    """The fork's members that take their value from their position, where upstream's have come before them."""
    theirs = {each.member for each in (*old, *upstream)}
    was = {each.member: each.key for each in base if each.member not in theirs}
    if moved := [each for each in head if each.is_counted and was.get(each.member, each.key) != each.key]:
        first, changes = moved[0], (f"{each.member} from {was[each.member]} to {each.key}" for each in moved)
        heir = "".join(f" {x.key} is now {x.member}." for x in _by_key(head)[was[first.member]][:1])
        yield rules.VALUE_SHIFTED.finding(
            first.path,
            f"The merge moved the fork's {listed(changes, 3)}.{heir}",
            symbol=first.member,
            line=first.line,
            old=was[first.member],
            new=first.key,
            impact=roles.impact_of(first.path),
        )
