"""`fleet`: several forks side by side, each in a process of its own, so that one's failure leaves the others alone."""

from __future__ import annotations

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from carrycheck import checks, forking
from carrycheck.config.fleet import Fork
from carrycheck.fleet.standing import Options, expected_work, standing
from carrycheck.model.fleet import Standing

__all__ = ["Options", "survey"]


def survey(forks: Sequence[Fork], options: Options, progress: Callable[[str, int, int], None]) -> list[Standing]:
    """The worst first."""
    waiting, rows = _largest_first(forks), list[Standing]()
    running: dict[Connection, tuple[Fork, BaseProcess]] = {}
    try:
        while waiting or running:
            # Two fetches into one clone would contend for its refs.
            busy = {fork.repo.resolve() for fork, _ in running.values() if options.fetch}
            fork = next((each for each in waiting if each.repo.resolve() not in busy), None)
            if fork and len(running) < forking.cores():
                waiting.remove(fork)
                ours, theirs = multiprocessing.Pipe(duplex=False)
                running[ours] = fork, multiprocessing.Process(target=_work, args=(fork, options, theirs))
                running[ours][1].start()
                theirs.close()
                continue
            progress(f"Reading {', '.join(fork.name for fork, _ in running.values())}", len(rows), len(forks))
            ready = wait(list(running), timeout=1)
            rows += [_result(each, *running.pop(each)) for each in list(running) if each in ready]
    finally:
        for _, process in running.values():
            process.terminate()
            process.join()
    names = [fork.name for fork in forks]
    return sorted(rows, key=lambda row: (row.rank, -names.index(row.name)), reverse=True)


def _largest_first(forks: Sequence[Fork]) -> list[Fork]:
    """A large fork that started last would keep one core busy and the others idle."""
    number = forking.cores()
    with ThreadPoolExecutor(number) as threads:
        sizes = threads.map(expected_work, forks) if 1 < number < len(forks) else [0] * len(forks)
        for name in (*checks.NAMES, checks.PLAN):  # Once for all processes, while git works.
            checks.load(name)
    return [fork for _, fork in sorted(zip(sizes, forks, strict=True), key=lambda pair: -pair[0])]


def _work(fork: Fork, options: Options, parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        parent.send(standing(fork, options))


def _result(answer: Connection, fork: Fork, process: BaseProcess) -> Standing:
    row = None
    with answer, suppress(EOFError, OSError):
        row = answer.recv()
    process.join()
    return row or Standing(fork.name, error=f"Its process ended with status {process.exitcode}, perhaps out of memory.")
