"""Spares parsing the scripts that nobody changed and whose words show that they cannot be at fault."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from string import ascii_lowercase, digits

from carrycheck.checks.references import sources
from carrycheck.checks.references.paths import Paths
from carrycheck.checks.references.sources import Kind
from carrycheck.conventions.paths import ancestors
from carrycheck.errors import Unreadable

Atoms = frozenset[bytes]

_COMMENT_LINE = re.compile(rb"\n[ \t]*#.*")
# Programs that the survey follows, and the endings of files that must exist even where no tree held them.
_LEADS_ON = frozenset(b"make gmake test ginkgo gotestsum build bud sh bash go py mk".split())
# Each blanks all other bytes, which is many times faster than a search.
_ONLY_LETTERS, _ONLY_DIGITS = (
    bytes(byte if chr(byte) in kept else ord(" ") for byte in range(256)) for kept in (ascii_lowercase, digits)
)


def _atoms(data: bytes) -> Atoms:
    """A name may be put together from variables, but each run of letters or digits in it is written somewhere."""
    return frozenset(data.lower().translate(_ONLY_LETTERS).split() + data.translate(_ONLY_DIGITS).split())


def _name(path: str) -> Atoms:
    return _atoms(path.rpartition("/")[2].encode(errors="replace"))


class InertScripts:
    """Those of `files` that every tree holds alike, that call nothing further, and that name nothing which is gone."""

    def __init__(self, paths: Paths, files: Iterable[str]) -> None:
        self._paths = paths
        self._scripts = [file for file in files if sources.kind_in(paths.tree, file) is Kind.SCRIPT]
        self._atoms: dict[str, Atoms] = {}
        for file in filter(self._is_untouched, self._scripts):
            try:
                text = paths.tree.text(file)
            except Unreadable:
                continue  # The survey says why.
            atoms = _atoms(_COMMENT_LINE.sub(b"", f"\n{text}".encode()))
            if atoms.isdisjoint(_LEADS_ON) and not self._names_a_suspect(atoms):
                self._atoms[file] = atoms

    def __contains__(self, file: str) -> bool:
        return file in self._atoms

    def may_create(self, path: str) -> list[str]:
        """Those that name the first part of the path which the tree lacks."""
        lacking = [part for part in (path, *ancestors(path)) if not self._paths.exists(part)]
        name = _name(lacking[-1] if lacking else path)
        return [file for file, atoms in self._atoms.items() if name <= atoms]

    def _is_untouched(self, file: str) -> bool:
        entry = self._paths.tree.entries[file]
        return all(other.entries.get(file) == entry for other in self._paths.others)

    def _names_a_suspect(self, atoms: Atoms) -> bool:
        return any(name <= atoms for atom in self._suspects.keys() & (atoms | {b""}) for name in self._suspects[atom])

    @cached_property
    def _suspects(self) -> dict[bytes, list[Atoms]]:
        """The names of what is gone, and of scripts that have no ending, by their longest atom."""
        tree = self._paths.tree
        paths = {file for file in self._scripts if not file.endswith(sources.SCRIPT_ENDINGS)}
        for other in self._paths.others:
            for gone in other.entries.keys() - tree.entries.keys():
                paths.update((gone, *(folder for folder in ancestors(gone) if folder not in tree.folders)))
        index: dict[bytes, list[Atoms]] = {}
        for name in set(map(_name, paths)):
            index.setdefault(max(name, key=len, default=b""), []).append(name)
        return index
