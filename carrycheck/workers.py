"""Runs the checks, on two cores where that pays, so that a crash in one keeps the others' findings."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Thread

from carrycheck import checks, forking
from carrycheck.checks import Context
from carrycheck.errors import CarrycheckError
from carrycheck.findings import Result

# Below this many changed files, all checks together are over before a second process has imported its own.
_FEWEST_CHANGES = 50


@dataclass
class Harvest:
    results: list[Result] = field(default_factory=list)
    crashes: list[str] = field(default_factory=list)
    refusal: str | None = None  # Bad input that a check met.


@contextmanager
def preparing(names: Sequence[str]) -> Iterator[None]:
    """To choose the trees is mostly to wait for git. Meanwhile a thread loads what both processes will need."""

    def prepare() -> None:
        with suppress(Exception):  # It comes again where it can be reported.
            if names and checks.NAMES[0] in names:
                checks.load(checks.NAMES[0])

    thread = Thread(target=prepare)
    thread.start()
    try:
        yield
    finally:
        thread.join()


def run(context: Context, for_rest: Context | None = None) -> Harvest:
    """The first check takes longer than all the others, so those go to one forked process. They may get other trees."""
    (first, *rest), others = context.only, for_rest or context
    if not (context.parallel and rest and forking.cores() > 1 and _is_large(context)):
        mine = _run(context, [first])
        return _reap([mine] if mine.refusal else [mine, _run(others, rest)])

    def run_rest() -> Harvest:
        os.nice(5)  # It has less to do than its parent. But if it starved on a busy machine, it would hold its memory.
        with context.sync.repo:
            return _run(replace(others, progress=Context.progress), rest)

    checks.load(first)  # Its parsers are then imported once, for both processes.
    with forking.forked(run_rest) as result:
        mine = _run(context, [first])
        return _reap([mine, result() or Harvest(crashes=[f"The process that ran {', '.join(rest)} died."])])


def _run(context: Context, names: Sequence[str]) -> Harvest:
    harvest = Harvest()
    for name in names:
        try:
            for result in checks.load(name).run(context):
                harvest.results.append(result)
        except CarrycheckError as error:
            harvest.refusal = str(error)
            break
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(frame.filename).name}:{frame.lineno}"
            harvest.crashes.append(f"The {name} check crashed at {where}: {error!r:.300}")
    return harvest


def _reap(harvests: list[Harvest]) -> Harvest:
    for each in harvests:
        if each.refusal:
            raise CarrycheckError(each.refusal)
    return Harvest([r for each in harvests for r in each.results], [c for each in harvests for c in each.crashes])


def _is_large(context: Context) -> bool:
    """Asking also lists the trees once, for both processes."""
    sync = context.sync
    if not (sync.seen_base and sync.upstream and sync.old_upstream):
        return False
    changes = sync.head.differs_from(sync.seen_base), sync.upstream.differs_from(sync.old_upstream)
    return max(map(len, changes)) >= _FEWEST_CHANGES
