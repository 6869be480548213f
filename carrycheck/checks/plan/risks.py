"""What upstream did to the code that holds a carry."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from posixpath import dirname

from carrycheck.checks.plan import rules
from carrycheck.conventions.roles import is_vendored
from carrycheck.conventions.versions import without_versions
from carrycheck.files import decode
from carrycheck.git.patches import tidied
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.tracks import Located, Track, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.merge.conflicts import Conflict
from carrycheck.model.facts import NAME, Fact, Kind, telling
from carrycheck.model.findings import Rule
from carrycheck.prose import listed

# With this share of its facts gone, a function no longer does what the carry was written into.
_REWRITTEN_SHARE = 0.5
_FEWEST_FACTS = 6


class Sign(IntEnum):
    """What git will show. The higher, the easier it is to lose the carry."""

    ADJACENT = 0  # A conflict in which both sides are to be kept.
    CONFLICT = 1
    DELETED_BY_THEM = 2
    NONE = 3


@dataclass(frozen=True)
class Risk:
    rule: Rule
    clause: str  # A sentence, without its full stop.
    sign: Sign
    target: tuple[str, int | None] | None = None  # The file and line of upstream's to look at.
    instead: tuple[str, ...] = ()  # Upstream's lines in the carry's place.


@dataclass(frozen=True, eq=False)
class Carried:
    """A unit that the fork has changed."""

    track: Track

    @property
    def home(self) -> Located:
        """Where it is in the fork today, or was before the fork deleted it."""
        return self.track.base or self.track.old or self.track.latest

    @cached_property
    def added(self) -> list[Fact]:
        """By the fork, and not by upstream too."""
        old, base, upstream, _ = self.track.versions
        return _beyond(facts_of(base), _counts(old) | _counts(upstream))

    @cached_property
    def removed(self) -> list[Fact]:
        """By the fork, and still upstream's."""
        old, base, upstream, _ = self.track.versions
        return [
            fact
            for fact in _beyond(facts_of(old), _counts(base))
            if _counts(upstream)[fact.key] > _counts(base)[fact.key]
        ]

    @property
    def facts(self) -> list[Fact]:
        return self.added or self.removed

    def lines(self, trees: Trees) -> list[str]:
        """`+` marks what the fork added, and `-` what it removed."""
        sign, tree, unit = ("+", trees.base, self.track.base) if self.added else ("-", trees.old, self.track.old)
        source = trees.lines(tree, unit.path) if unit else []
        facts = [fact for fact in telling(self.facts) if not fact.is_logging] or self.facts
        numbers = sorted({fact.line for fact in facts if fact.kind is not Kind.CONTENT and fact.line <= len(source)})
        return [f"{sign} {tidied(source[number - 1])}" for number in numbers]


def _counts(unit: Located | None) -> Counter[str]:
    return unit.unit.counts if unit else Counter()


def _beyond(facts: Sequence[Fact], known: Counter[str]) -> list[Fact]:
    seen = Counter[str]()
    return [f for f in facts if not f.is_incidental and not seen.update([f.key]) and seen[f.key] > known[f.key]]


def is_named(located: Located) -> bool:
    return located.unit.name not in located.language.anonymous


def noun(located: Located) -> str:
    return located.unit.name if is_named(located) else "the file"


def to_its_code(carried: Carried, trees: Trees, conflicts: Sequence[Conflict]) -> Risk | None:
    """`conflicts` are git's, in its file."""
    (old, base, upstream, _), path = carried.track.versions, carried.home.path
    hit, is_gone = _hit(carried, trees, conflicts), path in trees.old and path not in trees.upstream
    sign = Sign.DELETED_BY_THEM if is_gone else Sign.CONFLICT if hit else Sign.NONE
    successor = trees.moves(trees.old, trees.upstream).successor(path) if is_gone else None
    target = (upstream.path, upstream.unit.line) if upstream else (successor, None) if successor else None
    has_moved = old and upstream and old.address != upstream.address and not (base and base.address == upstream.address)
    # A bundle that has a copy of an object is not its new home.
    if successor and (not carried.home.language.is_code or not (has_moved or (old and is_named(old)))):
        return Risk(rules.MOVED, f"Upstream moved the file to {successor}", sign, (successor, None))
    if has_moved and old and upstream:
        where = f"renamed {noun(old)} to {noun(upstream)}" + f", in {upstream.path}" * (old.path != upstream.path)
        what = f"moved {noun(old)} to {upstream.path}" if old.unit.name == upstream.unit.name else where
        return Risk(rules.MOVED, f"Upstream {what}", sign, target)
    if is_gone:
        rest = f"{noun(carried.home)}, and moved the rest of the file to {successor}" if successor else "the file"
        return Risk(rules.DELETED, f"Upstream deleted {rest}", sign, target)
    if old and not upstream and is_named(old):
        return Risk(rules.DELETED, f"Upstream deleted {noun(old)}", sign)
    if path not in trees.old and path in trees.upstream:
        return Risk(rules.COLLISION, "Upstream added a file of the same name", Sign.CONFLICT, (path, None))
    if upstream and not old and is_named(upstream):
        return Risk(rules.COLLISION, f"Upstream added its own {noun(upstream)}", sign, target)
    theirs = tuple(line for line in _lines(hit.theirs) if line not in _lines(hit.old)) if hit else ()
    if rewrite := next(_rewrites(carried, trees, is_hit=bool(hit)), None):
        return Risk(rules.REWRITTEN, rewrite, sign, target, theirs)
    return Risk(rules.BESIDE, "Upstream changed the lines next to it", Sign.ADJACENT, None, theirs) if hit else None


def _lines(text: bytes) -> dict[str, None]:
    return dict.fromkeys(filter(None, map(tidied, decode(text).split("\n"))))


def _hit(carried: Carried, trees: Trees, conflicts: Sequence[Conflict]) -> Conflict | None:
    lines = {line[2:] for line in carried.lines(trees)} if conflicts else set()
    for each in conflicts:
        ours, old = _lines(each.ours).keys(), _lines(each.old).keys()
        if lines & (ours - old if carried.added else old - ours):
            return each
    return None


def _rewrites(carried: Carried, trees: Trees, is_hit: bool) -> Iterator[str]:
    """The gravest first."""
    old, base, upstream, _ = carried.track.versions
    if old and base and upstream and old.unit.source != upstream.unit.source:
        before, after = old.unit, upstream.unit
        dropped = (before.shapes - after.shapes).total()
        if before.is_function and dropped >= max(_FEWEST_FACTS, _REWRITTEN_SHARE * before.shapes.total()):
            yield f"Upstream rewrote {before.name}"
        if gone := {name for fact in carried.added for name in fact.locals} & (before.locals - after.words):
            yield f"Upstream removed {listed(sorted(gone), 3)} from {before.name}, which the carry uses"
        lines, first = trees.lines(trees.base, base.path), base.unit.line + is_named(base)
        then, now = ({without_versions(tidied(line)) for line in each.source.split("\n")} for each in (before, after))
        for number in sorted(_headings(lines, first, {fact.line for fact in telling(carried.added)}), reverse=True):
            if without_versions(tidied(lines[number - 1])) in then - now and (before.is_function or not is_hit):
                yield f'Upstream replaced the block "{tidied(lines[number - 1]).rstrip(" {:")[:80]}" around it'
        if is_hit:
            yield "Upstream changed the same lines" + f" of {noun(base)}" * is_named(base)
    elif old and upstream and not base and old.unit.source != upstream.unit.source:
        yield f"Upstream changed {noun(old)}, which the fork deleted"
    elif old and not upstream:
        yield "Upstream deleted the part of the file that holds it"


def _headings(lines: list[str], first: int, numbers: set[int]) -> set[int]:
    """The lines, from `first` on, that open a block around any of these. Indentation tells the blocks."""
    found: set[int] = set()
    opened: list[tuple[int, int]] = []  # Each with its indentation.
    for number, line in enumerate(lines[first - 1 : max(numbers, default=0)], first):
        if line.strip():
            indent = len(line) - len(line.lstrip())
            while opened and opened[-1][1] >= indent:
                opened.pop()
            found.update(above for above, _ in opened if number in numbers)
            opened.append((number, indent))
    return found


def unused(trees: Trees, functions: Sequence[Carried]) -> Iterator[tuple[Carried, Risk]]:
    """Functions of upstream's that it has stopped naming, in files that it changed and in their own namespace."""
    by_name = {bare_name(each.home.unit.name): each for each in functions}
    changed = [path for path in trees.changed(trees.old, trees.upstream) if by_name and language_of(path).is_code]
    changed = [path for path in changed if not language_of(path).is_test_file(path)]
    for path in changed:
        lost = "\n".join({*trees.lines(trees.old, path)} - {*trees.lines(trees.upstream, path)})
        for name in sorted(by_name.keys() & set(NAME.findall(language_of(path).code_of(lost)))):
            home, word = (carried := by_name.pop(name)).home, re.compile(rb"\b%s\b" % name.encode())
            others = (each for each in trees.upstream.files(*home.language.endings) if not is_vendored(each))
            near = [
                *trees.folder(trees.upstream, dirname(home.path)),
                *changed,
                *(others if home.language.is_exported(name) else ()),
            ]
            texts = (
                (each, trees.read(trees.upstream, each))
                for each in dict.fromkeys(near)
                if not home.language.is_test_file(each)
            )
            own = len(word.findall(carried.track.latest.unit.source.encode("utf-8", "replace")))
            if not any(
                name.encode() in text and len(word.findall(text)) > own * (each == home.path) for each, text in texts
            ):
                yield (
                    carried,
                    Risk(rules.UNUSED, f"Upstream no longer calls {home.unit.name}, as {path} did", Sign.NONE),
                )
