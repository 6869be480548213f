"""What one side has renamed or moved, spelt anew in the other side's code."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import pairwise, takewhile
from posixpath import splitext

from carrycheck.conventions.names import closeness, name_words
from carrycheck.conventions.roles import is_library_code
from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Language, Unit, bare_name, language_of
from carrycheck.languages.structure import Site, Structure
from carrycheck.languages.structures import structure_of
from carrycheck.matching.likeness import can_become, is_same_value, likeness, most_alike
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.merge.pairing import common
from carrycheck.model.facts import NAME, WORD

_MOST_HOMES = 12  # Hundreds of files may declare a method called `String`.
_ALIKE = 0.6  # The share of facts that a renamed declaration keeps.
_MOST_COMPARED = 10  # Tokens of the declaration of a local.
_FEWEST_FACTS = 3  # Smaller declarations look alike by chance.


def successor(trees: Trees, old: Located, side: Snapshot) -> Located | None:
    """What a declaration of the old upstream has become, if the side no longer has it in its place."""

    def arrivals(paths: Iterable[str]) -> list[Located]:
        found = (each for each in trees.units(side, paths) if each.unit.is_function == old.unit.is_function)
        return [each for each in found if can_become(old, each) and not trees.find(trees.old, *each.address)]

    bare, namespace = bare_name(old.unit.name), old.language.namespace
    is_small = old.unit.shapes.total() < _FEWEST_FACTS
    for is_wide in (False, True):
        homes = trees.declaring(bare, old, trees.old, side, is_wide)
        homes = sorted(homes, key=lambda path: -closeness(path, old.path))[:_MOST_HOMES]
        named = [each for each in arrivals(homes) if bare_name(each.unit.name).lower() == bare.lower()]
        exact = [each for each in named if each.unit.name == old.unit.name]
        is_lone = len(exact) == 1 and (is_small or likeness(old.unit, exact[0].unit) > 0)
        near = [each for each in exact if namespace(each.path) == namespace(old.path) or is_lone]
        if found := next(iter(near), None) or most_alike(old, named, _ALIKE / 2):
            return found
    new = arrivals([old.path])
    if is_small:
        new = [each for each in new if is_same_value(each.unit, old.unit)]
    return most_alike(old, new, _ALIKE)


def surviving(trees: Trees, side: Snapshot, path: str) -> frozenset[str]:
    """By a quick look, the names of a file that the side has deleted and that its other changes declare."""
    return trees.names(trees.old.entries[path].oid, path) & _declared(trees, side, language_of(path))


@lru_cache(maxsize=16)
def _declared(trees: Trees, side: Snapshot, language: Language) -> set[str]:
    own = filter(_is_own_code, trees.changed(trees.old, side))
    paths = [path for path in own if path in side and language_of(path) is language]
    side.expect(paths)
    return {name for path in paths for name in trees.names(side.entries[path].oid, path)}


def _is_own_code(path: str) -> bool:
    """A copied SDK is replaced whole, and thousands of its names come and go."""
    return language_of(path).is_code and not is_library_code(path)


def import_words(path: str) -> list[str]:
    """Those by which an import names the file's namespace."""
    namespace = language_of(path).namespace(path)
    return WORD.findall(splitext(namespace)[0] if namespace == path else namespace)


def added_lines(old: bytes, new: bytes) -> Counter[bytes]:
    return Counter(new.split(b"\n")) - Counter(old.split(b"\n"))


def new_words(old: bytes, new: bytes) -> set[str]:
    return set(NAME.findall(decode(b"\n".join(added_lines(old, new)))))


class Renames:
    """Those of `side`, for the code of `other`."""

    def __init__(self, trees: Trees, side: Snapshot, other: Snapshot) -> None:
        self._trees, self._side, self._other = trees, side, other
        self._changes = cache(self._changes_of)

    def followed(self, path: str, place: str, old: bytes, other: bytes) -> tuple[bytes, bytes]:
        """The old and the other version of a file that the side has at `place`. Every line keeps its number."""
        if not language_of(path).is_code:
            return old, other
        try:
            return self._followed(path, place, old, other)
        except Unreadable as error:
            self._trees.skip(error.path, error.reason)
            return old, other

    def _followed(self, path: str, place: str, old: bytes, other: bytes) -> tuple[bytes, bytes]:
        trees, structure, language = self._trees, structure_of(path), language_of(path)
        sites = Site(trees.old, path), Site(self._side, place)
        words = new_words(old, other) if _is_own_code(path) else set()
        versions, donor = [old, other], Site(self._other, path)
        present = cache(lambda: set(NAME.findall(language.code_of(decode(sites[1].data)))))
        homes = dict[tuple[str, str], str]()
        for was, now in (change for word in sorted(words & self.gone.keys()) for change in self._changes(word)):
            name, new, module = bare_name(was.unit.name), bare_name(now.unit.name), "".join(import_words(was.path)[-1:])
            is_near = language.namespace(was.path) == language.namespace(path)
            if was.language is not language or not (is_near or module.encode() in other):
                continue
            if language.namespace(was.path) != language.namespace(now.path):
                homes |= {was.address: now.path} if (name, new) == (was.unit.name, now.unit.name) else {}
            elif name != new and name not in present() and self._is_respelt(was, now, path):
                is_bare = is_near or language.namespace(path) == path
                prefixes = (f"{each}.".encode() for each in structure.qualifiers(donor, was.path, module))
                for after in [b"."] if name != was.unit.name else [*prefixes, *[b""] * is_bare]:
                    versions = [structure.renamed(each, {name.encode(): new.encode()}, after) for each in versions]
        versions = [structure.following_imports(each, *sites, self._other, self._folder) for each in versions]
        if homes or language.namespace(path) != language.namespace(place):
            versions = [structure.adapted(each, donor, sites[1], trees.old, homes) for each in versions]
        for was, own, now in (
            self._functions(path, place, words) if self._side.oid(place) not in (None, trees.old.oid(path)) else ()
        ):
            if names := new_locals(structure, was.unit, own.unit, now.unit):
                versions = [
                    _in_unit(structure, text, unit, names)
                    for text, unit in zip(versions, (was.unit, own.unit), strict=True)
                ]
        return versions[0], versions[1]

    def _is_respelt(self, was: Located, now: Located, path: str) -> bool:
        """The new name alone serves where this file has the old one. A method is known only by the dot before it."""
        name = bare_name(was.unit.name)
        (owner, _, _), (new_owner, _, new) = (each.unit.name.rpartition(".") for each in (was, now))
        if bool(owner) != bool(new_owner) or (owner != new_owner and self._trees.find(self._side, was.path, owner)):
            return False
        is_hidden = was.language.is_private(new) and not was.language.is_private(name)
        if is_hidden and was.language.namespace(was.path) != was.language.namespace(path):
            return False
        imported = (alias for alias, _ in self._trees.imports(self._other, path) if name != was.unit.name)
        qualifiers = re.findall(rf"(?<![\w.])(\w+)\.{name}\b", self._trees.text(self._other, path))
        return set(qualifiers).isdisjoint(imported)

    def _functions(self, path: str, place: str, words: set[str]) -> Iterator[tuple[Located, Located, Located]]:
        """Old, the other's and the side's, where the side has taken out a word that the other's new lines have."""
        trees = self._trees
        for was in (each for each in trees.units(trees.old, [path]) if each.unit.is_function):
            own = trees.find(self._other, *was.address)
            if not own or own.unit.source == was.unit.source:
                continue
            now = trees.find(self._side, place, was.unit.name) or successor(trees, was, self._side)
            if now and now.unit.source != was.unit.source and words & was.unit.words - now.unit.words:
                yield was, own, now

    def _folder(self, folder: str) -> str | None:
        return self._trees.moves(self._trees.old, self._side).proved(folder)

    @cached_property
    def gone(self) -> dict[str, list[str]]:
        """By a quick look, the names that the side's files no longer declare."""
        trees, found = self._trees, defaultdict(list)
        paths = [path for path in trees.changed(trees.old, self._side) if _is_own_code(path) and path in trees.old]
        self._side.expect(paths, beside=[trees.old])
        for path in paths:
            language, before, after = language_of(path), trees.read(trees.old, path), trees.read(self._side, path)
            if lost := b"\n" + b"\n".join({*before.split(b"\n")} - {*after.split(b"\n")}):
                names = {name for kind in (True, False) for name in language.declared_names(lost, kind)}
                names &= names if path in self._side else surviving(trees, self._side, path)
                if names and (
                    names := names.difference(*(language.declared_names(after, kind) for kind in (True, False)))
                ):
                    for word in {word for word in NAME.findall(decode(lost)) if word.lower() in names}:
                        found[word].append(path)
        return found

    def _changes_of(self, word: str) -> list[tuple[Located, Located]]:
        trees = self._trees
        found = [
            each for each in trees.units(trees.old, self.gone[word], word.lower()) if bare_name(each.unit.name) == word
        ]
        # The type of what stands before a dot is not known. Many have a `Close`, and few an `InitClient`.
        found = [each for each in found if each.unit.name == word or (len(name_words(word)) > 1 and len(found) == 1)]
        found = [
            each
            for each in found
            if trees.find(self._other, *each.address) and not trees.find(self._side, *each.address)
        ]
        return [(was, now) for was in found if (now := successor(trees, was, self._side))]


def new_locals(structure: Structure, old: Unit, other: Unit, side: Unit) -> dict[bytes, bytes]:
    """The locals that a side has renamed throughout a function, from where they are declared on."""
    gone = (old.words & other.words) - side.words
    # Words come first, since to know the locals takes the facts.
    if not any(NAME.fullmatch(decode(new)) for new in _respelt(structure, old, other, side, gone).values()):
        return {}
    found = _respelt(structure, old, other, side, gone & {*old.locals, old.name.partition(".")[0]})  # Or its type.
    return {name: new for name, new in found.items() if decode(new) in side.locals}


def _respelt(structure: Structure, old: Unit, other: Unit, side: Unit, words: Iterable[str]) -> dict[bytes, bytes]:
    gone = {name.encode() for name in words}
    before, after = (structure.tokens(each.source.encode("utf-8", "replace")) if gone else () for each in (old, side))
    became: dict[int, int] = {}
    for (i, j), (next_i, next_j) in pairwise(
        [(-1, -1), *sorted(common(before, after).items()), (len(before), len(after))]
    ):
        became |= zip(range(i + 1, next_i), range(j + 1, next_j), strict=True) if next_i - i == next_j - j else {}
    names = {}
    for name in gone & {*before}:
        votes = {after[j] for i, j in became.items() if before[i] == name}
        if (start := before.index(name)) not in became:
            continue
        new, following = decode(after[became[start]]), after[became[start] + 1 :]
        # It must hold the same: what follows its first mention, up to any call, is as it was.
        rest = takewhile(lambda token: token not in b"(){}", before[start + 1 : start + _MOST_COMPARED])
        is_same = all(was == now or was in gone for was, now in zip(rest, following, strict=False))
        if len(votes) == 1 and new not in old.words | other.words and is_same:
            names[name] = new.encode()
    return names


def _in_unit(structure: Structure, data: bytes, unit: Unit, names: dict[bytes, bytes]) -> bytes:
    source = unit.source.encode("utf-8", "replace")
    return data.replace(source, structure.renamed(source, names), 1)
