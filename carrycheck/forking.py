"""Work in a forked process, which sees all that its parent has read and sends back only its result."""

from __future__ import annotations

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar, cast

T = TypeVar("T")

_TICKETS = 256  # Each is one byte, and any pipe holds them all.


def cores() -> int:
    """How many processes can work at once. One, where this one cannot fork."""
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def shared(items: Sequence[T]) -> Iterator[Iterator[T]]:
    """An iterator for this process and those that it forks within the block. Each item goes to the first that asks."""
    reading, writing = os.pipe()
    os.write(writing, bytes(range(_TICKETS)))
    os.close(writing)
    with open(reading, "rb", buffering=0) as tickets:
        yield (item for ticket in iter(lambda: tickets.read(1), b"") for item in items[ticket[0] :: _TICKETS])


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
