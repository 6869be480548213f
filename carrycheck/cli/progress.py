"""Progress on stderr, for work that turns out to be long: a bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from carrycheck.cli.output import say
from carrycheck.report.escaping import visible

if TYPE_CHECKING:
    from carrycheck.checks import Progress

_PATIENCE_SECONDS = 0.7
_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 15.0


@contextmanager
def bar() -> Iterator[Progress]:
    drawn, is_terminal = None, sys.stderr is not None and sys.stderr.isatty()
    due = time.monotonic() + (_PATIENCE_SECONDS if is_terminal else _LOG_SECONDS)

    def advance(task: str, done: int, total: int) -> None:
        nonlocal due, drawn
        if time.monotonic() < due:
            return
        if not is_terminal:
            say(f"{task}: {done:,} of {total:,}")
            due = time.monotonic() + _LOG_SECONDS
            return
        from rich.markup import escape

        task = escape(visible(task))  # It may hold a fork's name.
        if drawn is None:
            from rich.console import Console
            from rich.progress import Progress as Bar

            # It is redrawn by hand: a thread for that would forbid forking.
            drawn = stack.enter_context(Bar(console=Console(stderr=True), transient=True, auto_refresh=False))
            drawn.add_task(task)
        drawn.update(drawn.task_ids[0], description=task, completed=done, total=total, refresh=True)
        due = time.monotonic() + _REDRAW_SECONDS

    with ExitStack() as stack:
        yield advance
