"""Compares the CRDs of two files or folders, with no repository."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from carrycheck.checks.crd import wording
from carrycheck.checks.crd.catalogue import SUFFIXES, Catalogue, Document, Library
from carrycheck.checks.crd.comparison import Comparison
from carrycheck.checks.crd.model import KIND
from carrycheck.errors import CarrycheckError, ParseError, Unreadable
from carrycheck.files import read, under
from carrycheck.findings import Result
from carrycheck.languages.data import yaml, yaml_text


class _OnDisk:
    """A folder, or one file of any name. A file may be a pipe, as in `<(kubectl get crd -o yaml)`."""

    def __init__(self, path: Path) -> None:
        self.is_folder = path.is_dir()
        self._path = path
        folder = path if self.is_folder else path.parent
        self.root = "" if folder == Path() else f"{folder.as_posix().rstrip('/')}/"

    @cached_property
    def _names(self) -> list[str]:
        return sorted(file.relative_to(self._path).as_posix() for file in under(self._path))

    def files(self, *suffixes: str) -> Iterator[str]:
        if self.is_folder:
            return (name for name in self._names if name.lower().endswith(suffixes))
        return iter([self._path.name] if suffixes == SUFFIXES else [])

    def oid(self, path: str) -> str:
        return self.root + path

    def read(self, path: str) -> bytes:
        return self._load(path) if self.is_folder else self._only_file

    @cached_property
    def _only_file(self) -> bytes:
        return self._load(self._path.name)

    def expect(self, paths: Iterable[str]) -> None:
        """A disk needs no notice."""

    def _load(self, path: str) -> bytes:
        try:
            return read(self.root + path)
        except Unreadable as error:
            raise Unreadable(path, error.cause) from error


def compare(old: str | Path, new: str | Path) -> list[Result]:
    """Raises `CarrycheckError` for input that cannot be read or holds no CRD."""
    library = Library()
    before, after = (_catalogue(Path(path), library) for path in (old, new))
    return list(wording.findings(Comparison(before, after)))


def _catalogue(path: Path, library: Library) -> Catalogue:
    files = _OnDisk(path)
    catalogue = Catalogue(files, library, root=files.root)
    copies = [copy for name in catalogue.paths for copy in catalogue.copies_in(name, catalogue.documents(name))]
    for error in catalogue.unreadable.values():
        raise Unreadable(files.root + error.path, error.cause, error.line)
    if not files.is_folder:  # In a file that was named, a broken document may be the CRD that was meant.
        parsed = {line for line, _ in catalogue.documents(path.name)}
        for line, text in yaml_text.documents(yaml.source(files.read(path.name))):
            try:
                _ = line in parsed or Document(text).objects
            except ParseError as error:
                raise Unreadable(str(path), error.cause, line - 1 + (error.line or 1)) from error
    if all(copy.crd.is_patch for copy in copies):
        raise CarrycheckError(
            f"{path} holds no {KIND}. Name a YAML or JSON file that defines one, or a folder of them."
        )
    return catalogue
