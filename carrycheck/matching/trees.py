"""The four trees of a sync, read as outlines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from posixpath import dirname
from typing import TypeVar

from carrycheck.cache import key_of
from carrycheck.conventions.roles import vendored_root
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.git.moves import Moves
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import SUBMODULE, Entry, Snapshot
from carrycheck.languages.registry import OPAQUE, Language, Outline, language_of
from carrycheck.matching import cached_outlines as shelved
from carrycheck.matching import markers as conflicts
from carrycheck.matching.tracks import Located
from carrycheck.model.findings import NotChecked

T = TypeVar("T")
Outlines = dict[tuple[str, Language], Outline]  # By blob id.


class Trees:
    def __init__(
        self,
        repo: Repository,
        old: Snapshot,
        base: Snapshot,
        upstream: Snapshot,
        head: Snapshot,
        outlines: Outlines | None = None,
    ) -> None:
        """`outlines` may be shared with other trees."""
        self.repo = repo
        self.old, self.base, self.upstream, self.head = self.all = (old, base, upstream, head)
        self.not_checked: dict[str, NotChecked] = {}
        # For a vendored file, what the fork's patch was applied to. It stands in for the old upstream's version.
        self.unpatched: dict[str, Entry | None] = {}
        self.conflicts: dict[str, conflicts.Conflicts] = {}
        self._readable: dict[str, bytes] = {}  # By blob id, what is read in place of a file with conflicts.
        self._lines: dict[tuple[Snapshot, str], list[str]] = {}
        self._folders: dict[Snapshot, dict[str, list[str]]] = {}
        self._languages: dict[str, Language] = {}
        self._outlines = {} if outlines is None else outlines
        self._changed: dict[tuple[Snapshot, Snapshot], list[str]] = {}
        self._declared: dict[object, dict[str, list[str]]] = {}
        self._names = cache(self._read_names)
        self.moves = cache(Moves)  # Between two of the trees.

    def share(self, other: Trees) -> None:
        """Takes over what was parsed, which goes by blob id."""
        self._outlines, self._names = other._outlines, other._names

    def entry(self, tree: Snapshot, path: str) -> Entry | None:
        if path in self.unpatched and tree is self.old:
            return self.unpatched[path]
        return tree.entries.get(path)

    def entries(self, path: str) -> list[Entry | None]:
        return [self.entry(tree, path) for tree in self.all]

    def changed(self, one: Snapshot, other: Snapshot) -> list[str]:
        """The paths that differ, outside vendored folders."""
        if (one, other) not in self._changed:
            self._changed[one, other] = [path for path in other.differs_from(one) if not vendored_root(path)]
        return self._changed[one, other]

    def of_blobs(self, make: Callable[[], T], oids: Sequence[str], *question: str) -> T:
        """`make()`, through the cache, for an answer that depends on these blobs and the question alone."""
        is_fixed = all(map(self.repo.objects.is_committed, oids))
        return self.repo.remembered(make, *question, *oids) if is_fixed else make()

    def of_upstream(self, make: Callable[[], T], *question: str) -> T:
        """The same for one that depends on the two versions of the files that upstream changed."""
        return self.repo.remembered(make, *question, self._upstreams_change) if self.repo.shelf.is_kept else make()

    @cached_property
    def _upstreams_change(self) -> str:
        old, new = self.old.entries, self.upstream.entries
        return key_of(repr([(path, old.get(path), new.get(path)) for path in self.changed(self.old, self.upstream)]))

    def folder(self, tree: Snapshot, folder: str) -> list[str]:
        """The files directly in a folder."""
        if tree not in self._folders:
            self._folders[tree] = defaultdict(list)
            for path in tree.entries:
                self._folders[tree][dirname(path)].append(path)
        return self._folders[tree].get(folder, [])

    def skip(self, path: str, reason: str) -> None:
        self.not_checked.setdefault(path, NotChecked(path, reason))

    def note_conflicts(self, path: str) -> None:
        """From now on the head's file is read without what stands between its markers."""
        if (found := conflicts.read(self.read(self.head, path))).regions:
            self.conflicts[path], self._readable[self.head.entries[path].oid] = found, found.readable

    def read(self, tree: Snapshot, path: str) -> bytes:
        """For searches: a file that is absent or cannot be read holds nothing."""
        try:
            return tree.read(path)
        except Unreadable:
            return b""

    def lines(self, tree: Snapshot, path: str) -> list[str]:
        if (tree, path) not in self._lines:
            self._lines[tree, path] = decode(self.read(tree, path)).split("\n")
        return self._lines[tree, path]

    def outline(self, tree: Snapshot, path: str) -> Outline | None:
        """None where the file is absent. Raises `Unreadable`."""
        entry = self.entry(tree, path)
        try:
            return self._outline(entry, self.language(path), path) if entry else None
        except ParseError as error:
            raise Unreadable(path, error.cause, error.line) from error

    def version(self, path: str, oid: str) -> Outline | None:
        """The file as some commit in between had it, if that can be read."""
        entry = next(filter(None, self.entries(path)), None)
        try:
            return self._outline(Entry(entry.mode if entry else "", oid), self.language(path), path)
        except ParseError:
            return None

    def units(self, tree: Snapshot, paths: Iterable[str], bare: str | None = None) -> Iterable[Located]:
        """For searches: every unit that can be read in these files, or those with a bare name in lower case."""
        for path in paths:
            try:
                outline = self.outline(tree, path)
            except Unreadable:
                continue
            if outline:
                units = outline.units.values() if bare is None else outline.by_bare_name.get(bare, ())
                yield from (Located(path, unit, outline.language) for unit in units)

    def find(self, tree: Snapshot, path: str, name: str) -> Located | None:
        """For searches: one unit, if it is there and can be read."""
        try:
            outline = self.outline(tree, path)
        except Unreadable:
            return None
        return Located(path, outline.units[name], outline.language) if outline and name in outline.units else None

    def gone_with(self, member: Located) -> str:
        """The type or class that held it in the base's file, if the head's file has neither."""
        path, owner = member.path, member.unit.name.rpartition(".")[0]
        if not (owner and self.find(self.base, path, owner)):
            return ""
        return "" if any(self.find(self.head, path, name) for name in (owner, member.unit.name)) else owner

    def declaring(self, name: str, like: Located, origin: Snapshot, tree: Snapshot, is_wide: bool) -> list[str]:
        """The files changed from `origin` to `tree` that may declare a name. Moved code can be nowhere else.

        A search that is not wide looks only in the unit's own folder and, for data, in new files.
        """
        language, functions, folder = like.language, like.unit.is_function, dirname(like.path)
        is_wide = is_wide and not vendored_root(like.path)
        if (key := (origin, tree, language, functions, None if is_wide else folder)) not in self._declared:
            index = self._declared[key] = defaultdict(list)
            near = [
                path
                for path in self.changed(origin, tree)
                if path.endswith(language.endings)
                and path in tree
                and (is_wide or dirname(path) == folder or (language.is_data and path not in origin))
            ]
            if vendored_root(like.path):  # Its package may have been cut into other files.
                near = [path for path in self.folder(tree, dirname(like.path)) if path.endswith(language.endings)]
            oids = [tree.entries[path].oid for path in near]

            def read() -> list[list[str]]:
                tree.expect(near)
                return [self._names(oid, language, functions) for oid in oids]

            question = ("declared", type(language).__name__, language.name, str(functions))
            for path, names in zip(near, self.of_blobs(read, oids, *question), strict=True):
                for declared in names:
                    index[declared].append(path)
        return self._declared[key].get(name.lower(), [])

    def _read_names(self, oid: str, language: Language, functions: bool) -> list[str]:
        try:
            return list(language.declared_names(self.repo.objects.read(oid), functions))
        except ParseError:
            return []

    def _outline(self, entry: Entry, language: Language, path: str) -> Outline:
        if entry.mode == SUBMODULE:
            return OPAQUE.outline(entry.oid.encode())
        language = language if entry.is_file else OPAQUE
        if (entry.oid, language) not in self._outlines:
            data = self._readable.get(entry.oid) or self.repo.objects.read(entry.oid)
            shelf, oid = self.repo.shelf, entry.oid
            is_kept = shelf.is_kept and self.repo.objects.is_committed(oid) and oid not in self._readable
            found = shelved.outline(shelf, language, path, oid, data) if is_kept else language.outline(data)
            self._outlines[oid, language] = found
        return self._outlines[entry.oid, language]

    def language(self, path: str) -> Language:
        """One for all versions of a file: where one is a template or broken, all compare as its fallback."""
        if path not in self._languages:
            language = language_of(path)
            while language.fallback and not self._reads_all(language, path):
                language = language.fallback
            self._languages[path] = language
        return self._languages[path]

    def _reads_all(self, language: Language, path: str) -> bool:
        readable = False
        for tree, entry in zip(self.all, self.entries(path), strict=True):
            try:
                readable = bool(entry and self._outline(entry, language, path)) or readable
            except ParseError as error:
                if readable and tree is self.head and b"{{" not in self.read(tree, path):
                    self.skip(path, f"{error}; it was compared line by line only")
                return False
        return True
