"""Reads blobs, and remembers what was read and parsed."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from carrycheck.caching import Recent
from carrycheck.errors import ParseError
from carrycheck.git import process
from carrycheck.git.reader import MISSING, Reader

T = TypeVar("T")

_BLOB_CACHE_BYTES = 32 * 1024 * 1024
# Counted in bytes of source. A syntax tree takes some thirty times its source.
_PARSED_CACHE_BYTES = 8 * 1024 * 1024
# After so many new processes for missing blobs, it is cheaper to list what the clone holds.
_MOST_DEATHS = 20
# Twice this many requests fit in the smallest pipe, so writing them never waits for a git that waits to be read.
_AHEAD = 100


class Objects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env: dict[str, str] = {}  # For every git that reads objects.
        self._reader: Reader | None = None
        self._expected: list[str] = []  # Not yet asked for, the next one last.
        self._deaths = 0
        self._blobs = Recent(_BLOB_CACHE_BYTES)
        self._parsed = Recent(_PARSED_CACHE_BYTES)
        self._refused: dict[str, str] = {}  # Asking again may cost a new process.
        self._outside: dict[str, Callable[[], bytes]] = {}

    def add(self, oid: str, read: Callable[[], bytes]) -> None:
        """Makes a blob known that git does not hold, such as an uncommitted file."""
        self._outside[oid] = read

    def expect(self, oids: Iterable[str]) -> None:
        """These will be read soon and in this order, so git can unpack them while the caller works."""
        known = (self._blobs, self._outside, self._refused)
        if not self._deaths and (new := [oid for oid in oids if not any(oid in each for each in known)]):
            self._expected = new[::-1]
            self._ask_ahead(self._running())

    def read(self, oid: str) -> bytes:
        """Raises `ParseError` for a blob that is missing or too large."""

        def load() -> tuple[bytes, int]:
            data = self._outside[oid]() if oid in self._outside else self._fetch(oid)
            return data, len(data)

        if oid in self._refused:
            raise ParseError(self._refused[oid])
        try:
            return self._blobs.get(oid, load)
        except ParseError as error:
            self._refused[oid] = error.cause
            raise

    def parsed(self, oid: str, parser: Callable[[bytes], T]) -> T:
        def parse() -> tuple[T | ParseError, int]:
            data = self.read(oid)
            try:
                return parser(data), len(data)
            except ParseError as error:
                return error, 0

        result = self._parsed.get((oid, parser), parse)
        if isinstance(result, ParseError):
            raise result
        return result

    def forget_parsed(self) -> None:
        self._parsed.clear()

    def is_committed(self, oid: str) -> bool:
        """git holds it. An uncommitted file's blob is known only here."""
        return oid not in self._outside

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    @cached_property
    def _held(self) -> bytes:
        """The id of every object in the clone, one a line, in order."""
        return process.run(self.folder, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")

    def _holds(self, oid: str) -> bool:
        held, line = self._held, f"{oid}\n".encode()
        at = bisect_left(range(0, len(held), len(line)), line, key=lambda start: held[start : start + len(line)])
        return held.startswith(line, at * len(line))

    def _fetch(self, oid: str) -> bytes:
        if self._deaths >= _MOST_DEATHS and not self._holds(oid):
            raise ParseError(MISSING)
        while True:
            reader = self._running()
            reader.ask([oid])
            self._ask_ahead(reader)
            answered, reply = reader.reply()
            self._deaths += reader.has_died
            if isinstance(reply, ParseError):
                self._refused[answered] = reply.cause
                if answered == oid:
                    raise reply
            elif answered == oid:
                return reply
            else:
                self._blobs.put(answered, reply, len(reply))

    def _running(self) -> Reader:
        if self._reader is None or not self._reader.is_usable:
            self._reader = Reader(self.folder, self.env)
        return self._reader

    def _ask_ahead(self, reader: Reader) -> None:
        if self._expected and not self._deaths and len(reader.pending) < _AHEAD:
            batch, self._expected[-_AHEAD:] = self._expected[-_AHEAD:], []
            reader.ask(oid for oid in reversed(batch) if oid not in self._blobs)
