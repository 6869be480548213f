"""Work in a forked process, which sees all that its parent has read and sends back only its result."""

from __future__ import annotations

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar, cast

T = TypeVar("T")


def cores() -> int:
    """How many processes can work at once. One, where this one cannot fork."""
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def forked(work: Callable[[], T]) -> Iterator[Callable[[], T | None]]:
    """Yields a function that waits for the result, which is None if the process died. Leaving ends the process."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reading)
            # Unwinding, rather than dying, ends the programs that the work started and removes their files.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with open(writing, "wb") as stream:
                pickle.dump(work(), stream)
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> T | None:
        with suppress(EOFError, pickle.UnpicklingError):
            return cast(T, pickle.load(answer))
        return None

    try:
        with open(reading, "rb") as answer:
            yield result
    finally:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGTERM)
        os.waitpid(child, 0)
