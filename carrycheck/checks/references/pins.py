"""Pins that the head sets back to a value which the target branch had already replaced."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from carrycheck.checks.references import rules
from carrycheck.conventions import roles, versions
from carrycheck.conventions.roles import is_foreign
from carrycheck.errors import Unreadable
from carrycheck.files import decode, is_binary
from carrycheck.findings import Finding, Impact, NotChecked
from carrycheck.git.edits import Edit, edits
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync

_PIN = re.compile(
    r"(?<![\w.])v?\d+\.\d+(?:[\w.+-]*\w)?(?:@sha256:[0-9a-f]{64})?|@?sha256:[0-9a-f]{64}|\b[0-9a-f]{40}\b|(?<=@)v\d+\b"
)
_MAY_PIN = re.compile(r"[0-9@][0-9.v]")  # Far cheaper, and found in every pin.
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)")
# These keys say what they pin only together with the line above.
_NEEDS_LINE_ABOVE = ("value:", "newTag:", "tag:", "digest:", "version:")
_NO_VERSION = "-00010101000000-"  # The go command writes this for a module that a local folder replaces.
# A number with a dot is a pin only where something says so. Otherwise it is a ratio, a timeout or an address.
_SAYS_PIN = re.compile(r"(?i)image|version|tag|digest|from |uses:|ref\b|sha256|\w[:@=]=?v?\d|\bv\d+\.|^go |_ver\b")
_NOT_KEPT_BY_HAND = re.compile(r"(?i)\.(?:sum|html|map|js)$|changelog")
_LARGEST_FILE = 300_000  # Larger files are generated, from smaller ones that hold the same pins.
LONGEST_LINE = 500  # A longer one is embedded data, and no pin that a person keeps.
_MOST_SHOWN = 6

Pins = dict[str, dict[tuple[str, ...], int]]  # For each line with its pins masked: their values, and the line.


def may_hold_pins(path: str) -> bool:
    """A sample's pins count: people deploy from them."""
    is_aside = is_foreign(path) or roles.is_derived(path) or roles.is_go_test(path) or roles.is_prose(path)
    return not is_aside and not _NOT_KEPT_BY_HAND.search(path)


def impact_of(path: str) -> Impact:
    return Impact.TESTS if roles.is_named_for_tests(path) else Impact.DEPLOYMENT


def _pins_of(tree: Snapshot | None, path: str, skipped: Container[str] = ()) -> Pins:
    """`skipped` are lines not worth reading."""
    found: Pins = {}
    lines = _lines_of(tree, path)
    for index, line in enumerate(lines):
        if line not in skipped and len(line) <= LONGEST_LINE and _MAY_PIN.search(line):
            above = lines[index - 1] if index and line.lstrip().startswith(_NEEDS_LINE_ABOVE) else ""
            if pin := _pin(line, above):
                key, values = pin
                found.setdefault(key, {}).setdefault(values, index + 1)
    return found


@lru_cache(maxsize=10_000)  # The states of one file share most of their lines.
def _pin(line: str, above: str) -> tuple[str, tuple[str, ...]] | None:
    """The line with its pins masked, and their values."""
    code = _COMMENT.split(line)[0].strip()
    if _NO_VERSION in code or not (values := tuple(_PIN.findall(code))):
        return None
    label = _PIN.sub("", above.strip())
    return (f"{label}\n{_PIN.sub('', code).replace(':', '')}", values) if _SAYS_PIN.search(code + label) else None


def _lines_of(tree: Snapshot | None, path: str) -> list[str]:
    data = tree.read(path) if tree and path in tree else b""
    return [] if len(data) > _LARGEST_FILE or is_binary(data) else decode(data).split("\n")


def _rose(before: tuple[str, ...], after: tuple[str, ...]) -> bool:
    """Whether the versions plainly went up, which spares a look at the history."""
    orders = (
        versions.compare(new.partition("@")[0], old.partition("@")[0]) for old, new in zip(before, after, strict=False)
    )
    return next(filter(None, orders), 0) > 0


@dataclass(frozen=True)
class _Step:
    key: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    line: int


def _steps(sync: Sync, base: Snapshot, path: str, leave_carries: bool) -> Iterator[_Step]:
    """Pins that changed and did not plainly rise, unless upstream chose the value."""
    unchanged = set(_lines_of(base, path)) & set(_lines_of(sync.head, path))
    old = _pins_of(base, path, unchanged)
    new = _pins_of(sync.head, path, unchanged) if old else {}
    upstreams: list[Pins] = []
    for key, values in new.items():
        gone = sorted(old.get(key, {}).keys() - values.keys())
        for value in sorted(values.keys() - old[key].keys()) if gone else ():
            if any(_rose(before, value) for before in gone):
                continue
            upstreams = upstreams or [_pins_of(tree, path, unchanged) for tree in (sync.old_upstream, sync.upstream)]
            was, now = (pins.get(key, {}) for pins in upstreams)
            followed_upstream = gone[0] in was
            if value not in now or not (followed_upstream or (leave_carries and sync.old_upstream)):
                yield _Step(key, gone[0], value, values[value])


def reverted(sync: Sync, base: Snapshot, *, leave_carries: bool) -> Iterator[Finding | NotChecked]:
    """`leave_carries`: the `carries` check reports a pin of the fork's that gave way to upstream's."""
    steps: dict[str, list[_Step]] = {}
    for path in sync.head.differs_from(base):
        in_both = all(path in tree and tree.entries[path].is_file for tree in (base, sync.head))
        upstream_ids = [tree.oid(path) if tree else None for tree in (sync.old_upstream, sync.upstream)]
        if in_both and may_hold_pins(path) and upstream_ids != [base.oid(path), sync.head.oid(path)]:
            try:
                if found := list(_steps(sync, base, path, leave_carries)):
                    steps[path] = found
            except Unreadable as error:
                yield NotChecked(path, f"Not searched for pins: {error.reason}.")
    history = edits(sync.repo, base.commit, steps)
    for path, candidates in steps.items():
        own = [edit for edit in history if edit.path == path]
        if proven := [(step, edit) for step in candidates if (edit := _replacing(own, step))]:
            yield _finding(sync.head, base, path, proven)


def _replacing(history: list[Edit], step: _Step) -> Edit | None:
    """The newest commit before which the file held the head's value."""
    for edit in history:
        with suppress(Unreadable):
            text = edit.before.text(edit.path)
            mentioned = all(value in text for value in step.after)
            if mentioned and step.after in _pins_of(edit.before, edit.path).get(step.key, {}):
                return edit
    return None


def _short(values: tuple[str, ...]) -> str:
    return re.sub(r"([0-9a-f]{12})[0-9a-f]{28,}", r"\1", " ".join(values)).lstrip("@")


def _finding(head: Snapshot, base: Snapshot, path: str, proven: list[tuple[_Step, Edit]]) -> Finding:
    old_lines, new_lines = base.text(path).split("\n"), head.text(path).split("\n")
    step, edit = proven[0]
    evidence = []
    for other, _ in proven[:_MOST_SHOWN]:
        before = old_lines[_pins_of(base, path)[other.key][other.before] - 1]
        evidence += [f"- {before.strip()}", f"+ {new_lines[other.line - 1].strip()}"]
    more = f", and likewise {len(proven) - 1} more" if len(proven) > 1 else ""
    return rules.PIN_REVERTED.finding(
        path,
        f"It sets {_short(step.before)} back to {_short(step.after)}, which the target branch had replaced{more}.",
        symbol=" ".join(re.findall(r"[\w./-]*\w", step.key))[:100],
        line=step.line,
        evidence=evidence,
        old=" ".join(step.before),
        new=" ".join(step.after),
        commits=(edit.commit.credit("replaced in"),),
        impact=impact_of(path),
        weight=len(proven),
    )
