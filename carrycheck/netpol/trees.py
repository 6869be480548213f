"""Where sources are read from: a snapshot of a repository, or the disk."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from posixpath import dirname, join
from typing import TypeVar

from carrycheck.conventions.paths import resolved
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import read, under
from carrycheck.git.snapshot import SYMLINK, Snapshot
from carrycheck.languages.go.sources import Files

T = TypeVar("T")


class Tree(ABC):
    """The root is "". Reading raises `Unreadable`."""

    @abstractmethod
    def is_file(self, path: str) -> bool: ...

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def under(self, folder: str) -> list[str]:
        """The files at any depth, sorted."""

    @abstractmethod
    def read(self, path: str) -> bytes: ...

    def parsed(self, path: str, parser: Callable[[bytes], T]) -> T:
        try:
            return parser(self.read(path))
        except ParseError as error:
            raise Unreadable(path, error.cause, error.line) from error

    @abstractmethod
    def exported(self, path: str) -> str:
        """Where a copy of the file goes, relative to a scratch folder and never above it."""

    @abstractmethod
    def go_files(self, path: str) -> Files:
        """The Go code that this file may import."""


class Committed(Tree):
    """A link is followed only to a file of the same snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def is_file(self, path: str) -> bool:
        entry = self._snapshot.entries.get(self._followed(path))
        return entry is not None and entry.is_file

    def is_folder(self, path: str) -> bool:
        return path in self._snapshot.folders

    def under(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        return sorted(path for path in self._snapshot.entries if path.startswith(prefix) and self.is_file(path))

    def read(self, path: str) -> bytes:
        return self._snapshot.read(self._followed(path))

    def parsed(self, path: str, parser: Callable[[bytes], T]) -> T:
        return self._snapshot.parsed(self._followed(path), parser)

    def exported(self, path: str) -> str:
        if ".." in path.split("/") or path.startswith("/"):  # git can store such a name, though it never makes one.
            raise Unreadable(path, "its path leaves the repository")
        return path

    def go_files(self, path: str) -> Files:
        return self._snapshot

    def _followed(self, path: str) -> str:
        entry = self._snapshot.entries.get(path)
        if entry is None or entry.mode != SYMLINK:
            return path
        try:
            return resolved(dirname(path), os.fsdecode(self._snapshot.read(path)))
        except Unreadable:
            return path


class OnDisk(Tree):
    """Paths are as the user typed them. Nothing outside `boundary` is read, so a link cannot lead out of it."""

    def __init__(self, boundary: Sequence[Path], root: str = "") -> None:
        self._boundary = boundary
        self._root = root
        self._modules: dict[str, OnDisk] = {}

    @classmethod
    def around(cls, path: str, named: Sequence[str] = ()) -> OnDisk:
        """Bounded by the repository that holds the path, if one does, and by the further files that the user named."""
        start = Path(path).resolve()
        top = next((each for each in (start, *start.parents) if (each / ".git").exists()), Path(start.anchor))
        return cls([top, *(Path(each).resolve() for each in named)])

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path) and self._is_inside(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path or ".") and self._is_inside(path)

    def under(self, folder: str) -> list[str]:
        return sorted(filter(self.is_file, (resolved("", file.as_posix()) for file in under(folder or "."))))

    def files(self, *suffixes: str) -> Iterator[str]:
        return (path for path in self.under(self._root) if path.endswith(suffixes))

    def oid(self, path: str) -> None:
        return None

    def read(self, path: str) -> bytes:
        return read(path)

    def exported(self, path: str) -> str:
        return os.path.abspath(path).lstrip("/")

    def go_files(self, path: str) -> Files:
        """Its module, or with no go.mod its own folder."""
        above = (resolved(dirname(path), "../" * level) for level in range(len(Path(path).resolve().parents)))
        root = next((folder for folder in above if self.is_file(join(folder, "go.mod"))), dirname(path))
        return self._modules.setdefault(root, OnDisk(self._boundary, root))

    def _is_inside(self, path: str) -> bool:
        return any(map(Path(os.path.realpath(path)).is_relative_to, self._boundary))
