"""What one run keeps for the next, in the user's cache folder. It only ever saves time."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, reduce
from pathlib import Path
from typing import Any

from carrycheck import files, limits

_STARTED = time.time()
_SUFFIX = ".shelf"


class Shelf:
    """JSON data by key. A key must hold all that its value is computed from. This one holds nothing."""

    is_kept = False

    def get(self, key: str) -> Any:
        """None if it is unknown."""

    def __contains__(self, key: str) -> bool:
        return False

    def put(self, key: str, value: Any) -> None:
        """It may be dropped at once."""

    def before_saving(self, put: Callable[[], None]) -> None:
        """For values that are not yet known."""


class _FileShelf(Shelf):
    """One file: a key and its value on each line, then a seal. It is replaced whole, so runs need no lock."""

    is_kept = True

    def __init__(self, file: Path, tool: bytes) -> None:
        self._file, self._tool = file, tool
        self._stored: dict[str, bytes] = {}
        self._used: dict[str, bytes] = {}
        self._last: list[Callable[[], None]] = []
        self._room = limits.SHELF_BYTES
        with suppress(OSError), file.open("rb", buffering=1 << 20) as stream:
            *lines, seal = stream.readlines() or [b""]
            if seal == self._seal(lines):
                self._stored = {line[: line.index(b" ")].decode(): line for line in lines}
                os.utime(file)

    def get(self, key: str) -> Any:
        return json.loads(self._used[key][len(key) :]) if key in self else None

    def __contains__(self, key: str) -> bool:
        if key in self._stored and key not in self._used:
            self._use(key, self._stored[key])
        return key in self._used

    def put(self, key: str, value: Any) -> None:
        if not self.is_full and key not in self:
            self._use(key, f"{key} {_encode(value)}\n".encode())

    def before_saving(self, put: Callable[[], None]) -> None:
        self._last.append(put)

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def _use(self, key: str, line: bytes) -> None:
        self._used[key] = line
        self._room -= len(line)

    def save(self) -> None:
        for put in self._last:
            if not self.is_full:
                put()
        if self._used.keys() <= self._stored.keys() or not _is_as_loaded():
            return
        # What this run did not use may serve another command, but must not pile up: every run reads it.
        room, lines = min(2 * sum(map(len, self._used.values())), limits.SHELF_BYTES), []
        for line in (self._used | self._stored).values():
            if len(line) <= room:
                room -= len(line)
                lines.append(line)
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It quotes the repository's source.
        files.replace(self._file, b"".join([*lines, self._seal(lines)]))
        _trim(self._file.parent)

    def _seal(self, lines: list[bytes]) -> bytes:
        """It breaks if the file is damaged, or was written by other code."""
        return b"%s %d" % (self._tool, reduce(lambda check, line: zlib.crc32(line, check), lines, 0))


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def key_of(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass")
        digest.update(b"%d " % len(data))
        digest.update(data)
    return digest.hexdigest()[:40]


@contextmanager
def shelf(*name: str) -> Iterator[Shelf]:
    """The name only groups what is used together. What was put on the shelf is saved if no error ends the block."""
    from platformdirs import user_cache_path

    try:
        file = user_cache_path("carrycheck", appauthor=False) / f"{key_of(*name)}{_SUFFIX}"
        # A relative folder might lie in the audited checkout, whose files are a stranger's.
        is_usable = file.is_absolute() and (not file.exists() or _is_as_loaded())
        opened = _FileShelf(file, tool()) if is_usable else Shelf()
    except (OSError, RuntimeError):  # The latter: there is no home folder.
        opened = Shelf()
    yield opened
    with suppress(OSError):
        if isinstance(opened, _FileShelf):
            opened.save()


@cache
def _sources() -> list[str]:
    found = os.walk(os.path.dirname(__file__))
    return sorted(f"{folder}/{name}" for folder, _, names in found for name in names if name.endswith((".py", ".json")))


@cache
def tool() -> bytes:
    """This code, Python and the libraries. A version number alone would miss every edit between two releases."""
    installed = sorted(name for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder))
    libraries = (name for name in installed if name.endswith((".dist-info", ".egg-info")))
    return key_of(sys.version, *libraries, *(Path(file).read_bytes() for file in _sources())).encode()


def _is_as_loaded() -> bool:
    """After an edit or an upgrade under a running program, the code on disk is not the code that computes."""
    return all(os.stat(file).st_mtime < _STARTED for file in _sources())


def _trim(folder: Path) -> None:
    """Removes the least recently used shelves, and drafts that a killed run left."""
    found = [(file.stat(), file) for file in folder.glob(f"*{_SUFFIX}*")]
    room = limits.CACHE_BYTES
    for status, file in sorted(found, key=lambda each: -each[0].st_mtime):
        room -= status.st_size
        if room < 0:
            file.unlink(missing_ok=True)
