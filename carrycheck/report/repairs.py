"""What `restore` did: as JSON, and for a person."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from carrycheck.model.findings import TREES
from carrycheck.model.repairs import Repair, Restoration, Status
from carrycheck.prose import count
from carrycheck.report import escaping
from carrycheck.report.escaping import visible

_MOST_LINES = 30


def as_json(done: Restoration) -> str:
    document = {
        "schema_version": 1,
        "revisions": {tree: done.revisions[tree].sha if tree in done.revisions else None for tree in TREES},
        "repairs": [asdict(each) for each in done.repairs],
        "not_checked": [asdict(each) for each in done.not_checked],
        "files": done.files,
        "commits": done.commits,
    }
    return escaping.as_json(document)


def as_text(done: Restoration) -> str:
    lines = [
        line for each in sorted(done.repairs, key=lambda each: each.status is Status.MANUAL) for line in _repair(each)
    ]
    lines += [f"not checked  {each.path}{': ' * bool(each.path)}{each.reason}" for each in done.not_checked]
    commands = dict.fromkeys(c for each in done.repairs if each.status is Status.RESTORED for c in each.commands)
    lines += [f"{'Or, for the whole commit' if c.startswith('git ') else 'Then run'}: {c}" for c in commands]
    restored, errors = len(done.repairs) - len(done.manual), count(len(done.repairs), "error")
    total = (
        f"Restored {restored} of {errors}, in {count(len(done.files), 'file')}."
        if done.repairs
        else "Found nothing to restore."
    )
    return "".join(f"{visible(line)}\n" for line in (*lines, total))


def _repair(repair: Repair) -> Iterator[str]:
    place = f"{repair.path}:{repair.line}" if repair.line else repair.path
    yield f"{repair.status:8}  {place}  {repair.symbol}".rstrip()
    if repair.status is Status.MANUAL:
        yield from (f"  {text}" for text in (repair.message, repair.reason, *repair.commits))
        yield from (f"  {line.expandtabs(2)}" for line in repair.lines[:_MOST_LINES])
        if len(repair.lines) > _MOST_LINES:
            yield "  … The JSON has more lines."
        yield from (f"  Run: {command}" for command in repair.commands)
