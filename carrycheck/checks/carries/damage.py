"""What a merge does to a file as such: conflict markers, broken syntax, doubled names, run bits."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any

from carrycheck.checks.carries import rules
from carrycheck.conventions.roles import impact_of, vendored_root
from carrycheck.engine.comparison import Comparison
from carrycheck.engine.phrases import listing
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import EXECUTABLE, REGULAR, Snapshot
from carrycheck.git.sync import Sync
from carrycheck.languages.registry import Outline, language_of
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Finding, Impact, Lines, NotChecked, Place, Severity
from carrycheck.prose import count

_SCRIPTS = (".sh", ".bash", ".py")
_OPENS, _CLOSES = re.compile(rb"(?m)^<{7,}(?: |\r?$)"), re.compile(rb"(?m)^>{7,}(?: |\r?$)")


def conflicts(sync: Sync) -> Iterator[Finding]:
    """A file that either side already had as it is cannot hold this sync's markers."""
    head, sides = sync.head, [tree for tree in (sync.base, sync.upstream) if tree]
    if not sides and head.uncommitted:
        sides = [sync.repo.snapshot(head.commit)]
    changed = head.differs_from(sides[0]) if sides else []
    suspects = [path for path in changed if path in head and all(side.oid(path) != head.oid(path) for side in sides)]
    head.expect(path for path in suspects if not vendored_root(path))
    for path in dict.fromkeys([*sync.unmerged, *suspects]):
        markers = [] if vendored_root(path) and path not in sync.unmerged else _markers(head, path)
        if markers and len(markers) > max((len(_markers(side, path)) for side in sides), default=0):
            message = f"The file still has the markers of {count(len(markers), 'conflict')}."
            yield rules.CONFLICT.finding(path, message, line=markers[0], impact=Impact.PRODUCTION, weight=10_000)
        elif path in sync.unmerged:
            remedy = "Once it is resolved, mark it with `git add` or `git rm`."
            yield rules.CONFLICT.finding(
                path, "git still lists the file as unmerged.", remedy=remedy, impact=Impact.PRODUCTION
            )


def _markers(tree: Snapshot, path: str) -> list[int]:
    try:
        data = tree.read(path)
    except Unreadable:
        return []  # Where its content matters, the comparison of facts names it as not checked.
    if b"<<<<<<<" not in data or not _CLOSES.search(data):
        return []
    return [data.count(b"\n", 0, found.start()) + 1 for found in _OPENS.finditer(data)]


def undecided(trees: Trees) -> Iterator[NotChecked]:
    for path, found in trees.conflicts.items():
        if path not in trees.not_checked:
            lines = listing((f"{region[0]} to {region[-1]}" for region in found.regions), 6)
            yield NotChecked(
                path, f"lines {lines} stand between conflict markers; the rest was compared for lost lines only"
            )


def broken(trees: Trees, paths: Iterable[str]) -> Iterator[Finding]:
    """What a side could not parse either is the parser's limit, and stays not checked."""
    for path in paths:
        language, sides = language_of(path), [tree for tree in (trees.base, trees.upstream) if path in tree]
        if (
            path in trees.conflicts
            or path not in trees.head
            or not (path in trees.not_checked or trees.language(path).is_lenient)
        ):
            continue
        if not sides or any(side.oid(path) == trees.head.oid(path) for side in sides):
            continue
        fault = language.fault(trees.read(trees.head, path))
        if fault and not any(language.fault(trees.read(side, path)) for side in sides):
            # A grammar knows less than the language's own tools, so a line that somebody wrote anew may be sound.
            line = [each.strip() for each in trees.lines(trees.head, path)[(fault.line or 1) - 1 :][:1]]
            is_new = not any(set(line) <= set(map(str.strip, trees.lines(side, path))) for side in sides)
            if is_new and not language.is_data and not language.importers:
                trees.skip(path, f"{fault}; the parser may not know this form")
                continue
            message = f"The file parsed before the sync, and no longer does: {fault.cause}."
            severity = Severity.WARNING if impact_of(path) is Impact.DOCS else None
            yield rules.BROKEN.finding(path, message, line=fault.line, severity=severity, impact=impact_of(path))


def doubled(trees: Trees, paths: Iterable[str], units: Iterable[Comparison]) -> Iterator[Finding]:
    twice: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    paths = [path for path in paths if path in trees.head and path not in (*trees.not_checked, *trees.conflicts)]
    for path in paths:
        now = trees.outline(trees.head, path)
        if repeats := _repeats(now):
            sides = [_repeats(trees.outline(tree, path)) for tree in (trees.base, trees.upstream)]
            for name, line in repeats:
                if _times(name, repeats) > max(_times(name, side) for side in sides):
                    twice[path].append((name, line))
    for path, name, line in (*_declared_twice(trees), *_fields_twice(units)):
        if path not in trees.conflicts:
            twice[path].append((name, line))
    for path, found in twice.items():
        message = f"The merge left {listing(name for name, _ in found)} twice."
        places = tuple(Place("also twice", path, line) for _, line in found[1:])
        lines = (Lines("head", path, tuple(line for _, line in found)),)
        yield rules.DOUBLED.finding(path, message, line=found[0][1], places=places, impact=impact_of(path), lines=lines)


def _repeats(outline: Outline | None) -> list[tuple[str, int]]:
    return [*outline.doubled, *outline.repeated_keys()] if outline else []


def _times(name: str, doubled: list[tuple[str, int]]) -> int:
    return sum(each == name for each, _ in doubled)


def _fields_twice(units: Iterable[Comparison]) -> Iterator[tuple[str, str, int]]:
    """Both sides added one field to a struct, and the head has both copies."""
    for unit in units:
        for fact in unit.ours.added if (head := unit.track.head) else ():
            counts = (unit.ours.counts[fact.key], unit.theirs.counts[fact.key], unit.head.counts[fact.key])
            # Where members nest, the outline has it among its repeated keys.
            is_struct = head and not head.unit.is_function and not head.language.nests_declarations
            if head and is_struct and fact.slot.startswith("field ") and counts == (1, 1, 2):
                yield head.path, f"the field {fact.name}", head.unit.line


def _declared_twice(trees: Trees) -> Iterator[tuple[str, str, int]]:
    """The fork and upstream each declare one name in one package, in files of their own."""
    names = cache(partial(_declared, trees))
    theirs: defaultdict[str, list[str]] = defaultdict(list)
    for path in trees.changed(trees.base, trees.head):
        if path in trees.head and language_of(path).is_code:
            theirs[language_of(path).namespace(path)].append(path)
    for path in (*trees.changed(trees.upstream, trees.head), *sorted(trees.set_aside)):
        language = language_of(path)
        if not language.is_code or path not in trees.head or not (others := theirs[language.namespace(path)]):
            continue
        own = names(trees.head, path) - names(trees.upstream, path)
        for other in others if own else ():
            twice = own & names(trees.head, other) & names(trees.upstream, other) if other != path else set()
            for each in trees.units(trees.head, [path] if twice else ()):
                name = each.unit.name
                if name in twice and trees.find(trees.head, other, name) and _compile_together(trees, path, other):
                    yield path, f"{name} (also in {other.rpartition('/')[2]})", each.unit.line


def _declared(trees: Trees, tree: Snapshot, path: str) -> set[str]:
    return language_of(path).declared_symbols(trees.read(tree, path))


def _compile_together(trees: Trees, *paths: str) -> bool:
    return language_of(paths[0]).build_together({path: trees.head.read(path) for path in paths})


def run_bits(trees: Trees) -> Iterator[Finding]:
    for path in sorted({*trees.changed(trees.base, trees.head), *trees.changed(trees.upstream, trees.head)}):
        old, base, upstream, head = (entry and entry.mode for entry in trees.entries(path))
        if head not in (REGULAR, EXECUTABLE):
            continue
        change = "is no longer executable" if head == REGULAR else "is executable again"
        details: dict[str, Any] = {"symbol": "run bit", "new": head, "impact": impact_of(path), "restorable": True}
        remedy = f"Run `git update-index --chmod={'+' if head == REGULAR else '-'}x` on it."
        is_ours = base in (REGULAR, EXECUTABLE) and head != base != old and (old or head == REGULAR)
        is_theirs = upstream == EXECUTABLE != old and head == REGULAR
        if (is_ours or is_theirs) and not _can_run(path, trees.read(trees.head, path)):
            details["severity"] = Severity.NOTE
        if is_ours:
            yield rules.LOST.finding(path, f"The file {change}.", remedy=remedy, old=base, **details)
        elif is_theirs:
            message = "Upstream's file is executable, and the head's is not."
            yield rules.UPSTREAM_LOST.finding(path, message, remedy=remedy, old=upstream, **details)


def _can_run(path: str, content: bytes) -> bool:
    """Data gets its run bit by accident. A shell also runs a script with no `#!` line."""
    return content.startswith((b"#!", b"\x7fELF")) or path.endswith(_SCRIPTS) or "." not in path.rpartition("/")[2]
