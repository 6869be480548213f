"""The four trees of a sync, read as outlines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache, partial
from posixpath import dirname

from carrycheck.conventions.roles import is_library_code, vendored_root
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.git.moves import Moves
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import SUBMODULE, Entry, Snapshot
from carrycheck.languages.registry import OPAQUE, Language, Outline, language_of
from carrycheck.matching import copies
from carrycheck.matching import markers as conflicts
from carrycheck.matching.outlines import Packed, packed, unpacked
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.facts import GITLINK, NAME, Kind
from carrycheck.model.findings import NotChecked

_PARSED_AT_ONCE = 8  # The four versions of a file, and of one that its code has moved to.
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
        self._folders: dict[Snapshot, dict[str, list[str]]] = {}
        self._languages: dict[str, Language] = {}
        self._outlines = {} if outlines is None else outlines
        self._changed: dict[tuple[Snapshot, Snapshot], list[str]] = {}
        self._declared: dict[object, dict[str, list[str]]] = {}
        self.declared_names = cache(self._read_names)
        self._parse = lru_cache(maxsize=_PARSED_AT_ONCE)(self._parse_anew)
        self.lines = lru_cache(maxsize=64)(self._lines)
        self.words = lru_cache(maxsize=8)(self._words)
        self.names = cache(self._read_all_names)
        self.imports = cache(self._imports)
        self.moves = cache(Moves)  # Between two of the trees.

    def forget(self) -> None:
        """Frees what was read. It is read again where it is needed."""
        self._outlines.clear()
        self.lines.cache_clear()
        self._parse.cache_clear()
        self.imports.cache_clear()

    def entry(self, tree: Snapshot, path: str) -> Entry | None:
        if path in self.unpatched and tree is self.old:
            return self.unpatched[path]
        return tree.entries.get(path)

    def entries(self, path: str) -> list[Entry | None]:
        return [self.entry(tree, path) for tree in self.all]

    def is_carried(self, path: str) -> bool:
        return self.base.oid(path) != self.old.oid(path)

    def changed(self, one: Snapshot, other: Snapshot) -> list[str]:
        """The paths that differ, but for vendored files and those that were set aside."""
        if (one, other) not in self._changed:
            aside = self.set_aside if self.head in (one, other) else ()
            self._changed[one, other] = [x for x in other.differs_from(one) if not (vendored_root(x) or x in aside)]
        return self._changed[one, other]

    @cached_property
    def set_aside(self) -> frozenset[str]:
        return frozenset(path for path in copies.set_aside(self.all, self.text, self.moves) if not vendored_root(path))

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

    def holding(self, tree: Snapshot, paths: Iterable[str], word: bytes) -> Iterator[str]:
        """For searches: those of these files that have the word."""
        tree.expect(paths := list(paths))
        return (path for path in paths if word in self.read(tree, path))

    def text(self, tree: Snapshot, path: str) -> str:
        return decode(self.read(tree, path))

    def _lines(self, tree: Snapshot, path: str) -> list[str]:
        return self.text(tree, path).split("\n")

    def _words(self, tree: Snapshot, path: str) -> frozenset[str]:
        """Every name in a file, also in its comments and strings."""
        return frozenset(NAME.findall(self.text(tree, path)))

    def outline(self, tree: Snapshot, path: str) -> Outline | None:
        """None where the file is absent. Raises `Unreadable`."""
        entry = self.entry(tree, path)
        try:
            return self._outline(entry, self.language(path), path) if entry else None
        except ParseError as error:
            raise Unreadable(path, error.cause, error.line) from error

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

    def _imports(self, tree: Snapshot, path: str) -> frozenset[tuple[str, str]]:
        """Each name that a file of code imports, with its source."""
        facts = facts_of(self.find(tree, path, ""))
        return frozenset((each.slot.rpartition(" ")[2], each.key) for each in facts if each.kind is Kind.IMPORT)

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
        is_wide, is_library = is_wide and not vendored_root(like.path), is_library_code(like.path)
        if (key := (origin, tree, language, functions, is_library if is_wide else folder)) not in self._declared:
            index = self._declared[key] = defaultdict(list)
            near = [
                path
                for path in self.changed(origin, tree)
                if path.endswith(language.endings)
                and path in tree
                and (is_library or not is_library_code(path))
                and (is_wide or dirname(path) == folder or (language.is_data and path not in origin))
            ]
            if vendored_root(like.path):  # Its package may have been cut into other files.
                near = [path for path in self.folder(tree, dirname(like.path)) if path.endswith(language.endings)]
            tree.expect(near)
            for path in near:
                for declared in self.declared_names(tree.entries[path].oid, language, functions):
                    index[declared].append(path)
        return self._declared[key].get(name.lower(), [])

    def _read_all_names(self, oid: str, path: str) -> frozenset[str]:
        """A quick look at the bare names that a blob may declare, in lower case."""
        return frozenset(
            name for functions in (True, False) for name in self.declared_names(oid, language_of(path), functions)
        )

    def _read_names(self, oid: str, language: Language, functions: bool) -> list[str]:
        try:
            return list(language.declared_names(self.repo.objects.read(oid), functions))
        except ParseError:
            return []

    def _outline(self, entry: Entry, language: Language, path: str) -> Outline:
        if entry.mode == SUBMODULE:
            return OPAQUE.read(entry.oid.encode(), GITLINK)
        language = language if entry.is_file else OPAQUE
        if (entry.oid, language) not in self._outlines:
            parse = partial(self._parse, entry.oid, language)
            self._outlines[entry.oid, language] = unpacked(packed(parse()), language, parse)
        return self._outlines[entry.oid, language]

    def _parse_anew(self, oid: str, language: Language) -> Outline:
        return language.outline(self._readable.get(oid) or self.repo.objects.read(oid))

    def has_read(self, path: str) -> bool:
        return all((entry.oid, language_of(path)) in self._outlines for entry in self.entries(path) if entry)

    def pack(self, path: str) -> dict[str, Packed]:
        """All that was read of a file's versions, by blob id, for another process. Not of one that needs a fallback."""
        found = {
            oid: each
            for tree in self.all
            if (each := self._outlines.get((oid := tree.oid(path) or "", language_of(path))))
        }
        return {oid: packed(x, x.repeated_keys() if oid == self.head.oid(path) else None) for oid, x in found.items()}

    def unpack(self, path: str, versions: dict[str, Packed]) -> None:
        language = language_of(path)
        for oid, content in versions.items():
            self._outlines.setdefault((oid, language), unpacked(content, language, partial(self._parse, oid, language)))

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
