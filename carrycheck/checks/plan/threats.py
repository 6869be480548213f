"""What upstream did to the code that holds a carry."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from carrycheck.checks.plan import rules
from carrycheck.checks.plan.stakes import Stake
from carrycheck.conventions.versions import without_versions
from carrycheck.engine.phrases import listing
from carrycheck.git.overlaps import Overlaps
from carrycheck.git.patches import tidied
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import telling
from carrycheck.model.findings import Rule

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
class Threat:
    rule: Rule
    clause: str  # A sentence, without its full stop.
    sign: Sign
    target: tuple[str, int | None] | None = None  # The file and line of upstream's to look at.


def is_named(located: Located) -> bool:
    return located.unit.name not in located.language.anonymous


def noun(located: Located) -> str:
    return located.unit.name if is_named(located) else "the file"


class Threats:
    def __init__(self, trees: Trees, overlaps: Overlaps) -> None:
        self._trees, self._overlaps = trees, overlaps

    def to(self, stake: Stake) -> Threat | None:
        old, base, upstream, _ = stake.track.versions
        path, trees = stake.home.path, self._trees
        is_gone = path in trees.old and path not in trees.upstream
        sign = Sign.DELETED_BY_THEM if is_gone else Sign.CONFLICT if self._is_hit(stake) else Sign.NONE
        successor = trees.moves(trees.old, trees.upstream).successor(path) if is_gone else None
        if successor and not stake.home.language.is_code:  # A bundle that has a copy of an object is not its new home.
            return Threat(rules.MOVED, f"Upstream moved the file to {successor}", sign, (successor, None))
        if old and upstream and old.address != upstream.address and not (base and base.address == upstream.address):
            return Threat(rules.MOVED, _move(old, upstream), sign, (upstream.path, upstream.unit.line))
        if is_gone:
            if successor and not (old and is_named(old)):
                return Threat(rules.MOVED, f"Upstream moved the file to {successor}", sign, (successor, None))
            rest = f"{noun(stake.home)}, and moved the rest of the file to {successor}" if successor else "the file"
            return Threat(rules.DELETED, f"Upstream deleted {rest}", sign, (successor, None) if successor else None)
        if old and not upstream and is_named(old):
            return Threat(rules.DELETED, f"Upstream deleted {noun(old)}", sign)
        if path not in trees.old and path in trees.upstream:
            return Threat(rules.COLLISION, "Upstream added a file of the same name", Sign.CONFLICT, (path, None))
        if upstream and not old and is_named(upstream):
            clause = f"Upstream added its own {noun(upstream)}"
            return Threat(rules.COLLISION, clause, sign, (upstream.path, upstream.unit.line))
        target = (upstream.path, upstream.unit.line) if upstream else None
        if rewrite := next(self._rewrites(stake, is_hit=sign is Sign.CONFLICT), None):
            return Threat(rules.REWRITTEN, rewrite, sign, target)
        if sign is Sign.CONFLICT:
            return Threat(rules.BESIDE, "Upstream changed the lines next to it", Sign.ADJACENT)
        return None

    def _is_hit(self, stake: Stake) -> bool:
        conflicts = self._overlaps.conflicts(stake.home.path)
        return any(fact.line in each.new for each in conflicts for fact in stake.added) or any(
            fact.line in each.old for each in conflicts for fact in stake.removed
        )

    def _rewrites(self, stake: Stake, is_hit: bool) -> Iterator[str]:
        """The gravest first."""
        old, base, upstream, _ = stake.track.versions
        if old and base and upstream and old.unit.source != upstream.unit.source:
            before, after = old.unit, upstream.unit
            dropped = (before.shapes - after.shapes).total()
            if before.is_function and dropped >= max(_FEWEST_FACTS, _REWRITTEN_SHARE * before.shapes.total()):
                yield f"Upstream rewrote {before.name}"
            if gone := {name for fact in stake.added for name in fact.locals} & (before.locals - after.words):
                yield f"Upstream removed {listing(sorted(gone))} from {before.name}, which the carry uses"
            if (before.is_function or not is_hit) and (heading := self._replaced_block(stake, base)):
                yield f'Upstream replaced the block "{listing([heading])}" around it'
            if is_hit:
                yield "Upstream changed the same lines" + f" of {noun(base)}" * is_named(base)
        elif old and upstream and not base and old.unit.source != upstream.unit.source:
            yield f"Upstream changed {noun(old)}, which the fork deleted"
        elif old and not upstream:
            yield "Upstream deleted the part of the file that holds it"

    def _replaced_block(self, stake: Stake, base: Located) -> str | None:
        """The heading of a block around the carry that upstream no longer has. Indentation tells the blocks."""
        path, trees = base.path, self._trees
        lines, first = trees.lines(trees.base, path), base.unit.line + is_named(base)
        for number in sorted(_headings(lines, first, {fact.line for fact in telling(stake.added)}), reverse=True):
            if (successors := self._overlaps.replacement(path, number)) is not None:
                theirs = trees.lines(trees.upstream, path)[successors.start - 1 : successors.stop - 1]
                if _plain(lines[number - 1]) not in map(_plain, theirs):
                    return tidied(lines[number - 1]).rstrip(" {:")
        return None


def namesake(trees: Trees, located: Located) -> Threat | None:
    """For a declaration of the fork's own: upstream has added one of that name to another file of its namespace."""
    name, language = located.unit.name, located.language
    if not language.is_code or name in language.anonymous or trees.find(trees.old, *located.address):
        return None
    for path in trees.declaring(bare_name(name), located, trees.old, trees.upstream, False):
        theirs = trees.find(trees.upstream, path, name) if path != located.path else None
        if (
            theirs
            and language.namespace(path) == language.namespace(located.path)
            and not trees.find(trees.old, path, name)
        ):
            files = {path: trees.read(trees.upstream, path), located.path: trees.read(trees.base, located.path)}
            if language.build_together(files):
                return Threat(
                    rules.COLLISION, f"Upstream added its own {name} in {path}", Sign.NONE, (path, theirs.unit.line)
                )
    return None


def _move(old: Located, new: Located) -> str:
    if old.unit.name == new.unit.name:
        return f"Upstream moved {noun(old)} to {new.path}"
    return f"Upstream renamed {noun(old)} to {noun(new)}" + f", in {new.path}" * (old.path != new.path)


def _plain(line: str) -> str:
    return without_versions(tidied(line))


def _headings(lines: list[str], first: int, numbers: set[int]) -> set[int]:
    """The lines, from `first` on, that open a block around any of these."""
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
