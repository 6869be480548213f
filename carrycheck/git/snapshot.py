"""One tree of files: a commit, or the working tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar

from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.git import vendoring
from carrycheck.git.objects import Objects

T = TypeVar("T")

REGULAR, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode not in (SYMLINK, SUBMODULE)


class Snapshot:
    """Paths are relative to the repository's root. Reading raises `Unreadable`, and never follows a symlink."""

    def __init__(
        self, objects: Objects, commit: str, entries: Callable[[], Mapping[str, Entry]], *, uncommitted: bool = False
    ) -> None:
        self.commit = commit
        self.uncommitted = uncommitted
        self.folder = objects.folder  # The working tree, or the bare repository.
        self._objects = objects
        self._list = entries
        self._files: dict[tuple[str, ...], list[str]] = {}
        self._differences: dict[Snapshot, list[str]] = {}

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return self._list()

    @cached_property
    def folders(self) -> frozenset[str]:
        """Every folder that holds a file at any depth. The root is ""."""
        found = {""}
        for folder in {path.rpartition("/")[0] for path in self.entries}:
            while folder not in found:
                found.add(folder)
                folder = folder.rpartition("/")[0]
        return frozenset(found)

    @cached_property
    def unvendored(self) -> list[str]:
        """Pathspecs for all but vendored files, of this tree or a related one."""
        return vendoring.pathspecs(self.folders)

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def files(self, *suffixes: str) -> Iterator[str]:
        """Regular files with any of these endings, or all of them."""
        endings = suffixes or ("",)
        if endings not in self._files:
            self._files[endings] = [p for p, entry in self.entries.items() if p.endswith(endings) and entry.is_file]
        return iter(self._files[endings])

    def oid(self, path: str) -> str | None:
        entry = self.entries.get(path)
        return entry.oid if entry else None

    def differs_from(self, other: Snapshot) -> list[str]:
        """Paths added, removed or changed, by id alone."""
        if other not in self._differences:
            mine, theirs = self.entries, other.entries
            changed = [path for path, entry in mine.items() if theirs.get(path) != entry]
            self._differences[other] = other._differences[self] = sorted([*changed, *(theirs.keys() - mine.keys())])
        return list(self._differences[other])

    def expect(self, paths: Iterable[str], beside: Iterable[Snapshot] = ()) -> None:
        """These will be read soon, in this order, and each also in the trees `beside`. It only saves time."""
        listings = [each.entries for each in (*beside, self)]
        entries = (listing.get(path) for path in paths for listing in listings)
        self._objects.expect(dict.fromkeys(entry.oid for entry in entries if entry and entry.is_file))

    def read(self, path: str) -> bytes:
        try:
            return self._objects.read(self._blob(path))
        except ParseError as error:
            raise Unreadable(path, error.cause, error.line) from error

    def text(self, path: str) -> str:
        return decode(self.read(path))

    def parsed(self, path: str, parser: Callable[[bytes], T]) -> T:
        """`parser(content)`, shared by every path and snapshot that holds the same blob. Do not change the result."""
        try:
            return self._objects.parsed(self._blob(path), parser)
        except ParseError as error:
            raise Unreadable(path, error.cause, error.line) from error

    def _blob(self, path: str) -> str:
        entry = self.entries.get(path)
        if entry is None or entry.mode == SUBMODULE:
            raise ParseError("there is no such file")
        return entry.oid
