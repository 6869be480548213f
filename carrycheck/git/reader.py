"""One long-lived `git cat-file`, which can be asked ahead of need."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from carrycheck import limits
from carrycheck.errors import ParseError
from carrycheck.git import process

MISSING = "its content is not in this clone; pass --fetch, or clone again without --filter"

_PIPE_BYTES = 1024 * 1024


def too_large(size: int) -> ParseError:
    return ParseError(f"it has {size:,} bytes, and the limit is {limits.FILE_BYTES:,}")


class Reader:
    """Replies come in the order of `pending`. After some failures it has stopped, and is of no more use."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.pending: dict[str, None] = {}
        self.has_died = False
        self._process = process.start(folder, "cat-file", "--batch", env=env)
        self._owner: int | None = os.getpid()
        streams = self._process.stdin, self._process.stdout, self._process.stderr
        self._requests, self._replies, self._warnings = cast(tuple[IO[bytes], IO[bytes], IO[bytes]], streams)
        os.set_blocking(self._warnings.fileno(), False)
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # It only lets git work further ahead.
                fcntl.fcntl(self._replies, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def is_usable(self) -> bool:
        """A forked worker must not share its parent's pipes."""
        return self._owner == os.getpid()

    def ask(self, oids: Iterable[str]) -> None:
        if not (new := [oid for oid in dict.fromkeys(oids) if oid not in self.pending]):
            return
        self.pending |= dict.fromkeys(new)
        with suppress(BrokenPipeError):  # The reply tells that git has died.
            self._requests.write("".join(f"{oid}\n" for oid in new).encode())
            self._requests.flush()

    def reply(self) -> tuple[str, bytes | ParseError]:
        oid = next(iter(self.pending))
        del self.pending[oid]
        self._warnings.read()  # Warnings that filled their pipe would stop git for good.
        header = self._replies.readline().split()
        if header[1:] == [b"missing"]:
            return oid, ParseError(MISSING)
        if len(header) != 3:  # In a partial clone, git may die instead.
            self.has_died, failure = True, ParseError(MISSING)
        elif (size := int(header[2])) > limits.FILE_BYTES:
            failure = too_large(size)
        else:
            data = self._replies.read(size)
            if self._replies.read(1) == b"\n":
                return oid, data
            failure = ParseError("its object is damaged; `git fsck` tells more")
        self.close()
        return oid, failure

    def close(self) -> None:
        if self.is_usable:
            self._owner = None
            self._process.kill()
            with suppress(OSError), self._process:
                pass
