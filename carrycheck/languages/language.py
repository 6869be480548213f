"""What the engine may ask of a language, and the outline that it reads. The answers here are those for plain text."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from carrycheck.conventions.versions import is_downgrade
from carrycheck.errors import ParseError
from carrycheck.files import is_binary
from carrycheck.languages.links import Attributes, Links
from carrycheck.languages.units import Unit, bare_name
from carrycheck.model.facts import Fact, Kind


class Language:
    """One instance stands for each. Only `read` has no default."""

    name: str
    fallback: Language | None = None  # Where a version of a file does not parse, all are compared as this.

    def read(self, data: bytes) -> Outline:
        """The units of a file. Raises `ParseError`, unless that can wait until a unit's facts are asked for."""
        raise NotImplementedError

    def outline(self, data: bytes) -> Outline:
        return OPAQUE.read(data) if is_binary(data) else self.read(data)

    has_commands = False  # Its lines are those of a script.
    is_lenient = False  # `read` takes anything, so only `fault` can tell that a file is broken.

    def fault(self, data: bytes) -> ParseError | None:
        """Why the language's own tools would refuse the whole file."""
        try:
            self.outline(data)
        except ParseError as error:
            return error
        return None

    # The identity of a symbol.

    is_code = False  # Its facts are calls, conditions and assignments, and its units use each other by name.
    is_data = False  # Its units are settings and objects.
    endings: tuple[str, ...] = ()  # Of the files in which a unit that has moved is looked for.
    anonymous: tuple[str, ...] = ("", "#")  # Names that any file may have, so they tell nothing.
    entry_points: tuple[str, ...] = ()  # Declarations that run without being named.
    shares_preamble = False  # What stands outside the declarations acts the same in any file.
    nests_declarations = False  # A method belongs to its class by where it stands.
    imports_folders = False  # Any folder is a module.

    def declared_names(self, data: bytes, functions: bool) -> set[str]:
        """A quick look at the bare names that a file may declare, in lower case: its functions, or its other units."""
        return set()

    def namespace(self, path: str) -> str:
        """Files with one answer cannot both declare a name, and use each other's names unqualified."""
        return path

    def declared_symbols(self, data: bytes) -> set[str]:
        """A quick look at the names, as units have them, that no other file of its namespace may declare."""
        return set()

    def build_together(self, files: Mapping[str, bytes]) -> bool:
        """Of files of one namespace."""
        return True

    def exclusion(self, path: str, data: bytes, tags: Iterable[str] = ()) -> str | None:
        """Why a build of its namespace leaves the file out, as a clause."""
        return None

    def is_exported(self, name: str) -> bool:
        """Other namespaces may use this bare name."""
        return True

    def is_private(self, name: str) -> bool:
        """This unit does nothing unless its own namespace names it."""
        return False

    def homes(self, source: str, importer: str, paths: Collection[str]) -> list[tuple[str, str]]:
        """The files that an import's fact may name, each with the member that it takes from there."""
        return []

    def needs_import(self, path: str, data: bytes, imported: Fact) -> bool:
        """The file lacks this import, and would still be built or loaded without it, only to fail later."""
        return False

    def unbound(self, data: bytes) -> frozenset[str]:
        """The names that a file reads and does not bind, where no compiler would say so. Raises `ParseError`."""
        return frozenset()

    def links(self, data: bytes) -> Links:
        """Raises `ParseError`."""
        return Links()

    def attributes(self, data: bytes) -> Attributes:
        """Where no compiler follows them. Raises `ParseError`."""
        return Attributes()

    def may_set(self, lines: str, from_outside: bool = False) -> set[str]:
        """A quick and generous look at the attributes that they give. From outside, a class's own do not count."""
        return set()

    def imported(self, source: str) -> set[str]:
        """A quick look at the last word of each module that a file may import. It is empty for `..` and the like."""
        return set()

    def withdrawn(self, path: str, before: str, after: str) -> set[tuple[str, str]]:
        """A quick look at what code that used one version may miss in the next: a name, and its method or itself."""
        return set()

    def changed_methods(self, before: str, after: str) -> set[tuple[str, str]]:
        """A quick look at those with other parameters, each behind its class, where no compiler checks overrides."""
        return set()

    def required_parameters(self, function: Unit) -> int:
        """How many a call must give."""
        return 0

    def definitions(self, source: str) -> Iterable[tuple[str, str]]:
        """Each local that a line sets, with the expression as it is written."""
        return ()

    def has_place(self, fact: Fact) -> bool:
        """Its order among its like is a part of what it means."""
        return fact.kind is Kind.CALL and not fact.noise

    def target(self, fact: Fact) -> str:
        """What it gives a value to, if that can hold only one: a variable, a field or a flag."""
        return fact.slot if fact.kind is Kind.ASSIGNMENT or " = -" in fact.slot else ""

    def wins_over(self, fact: Fact, other: Fact) -> bool:
        """Of two facts with one target."""
        return fact.line > other.line

    def constants(self, data: bytes) -> dict[str, str]:
        """A quick look at the names that a file gives to strings, each with its string as a fact words it."""
        return {}

    # Noise. A reader also marks it on each fact.

    def without_layout(self, source: str) -> str:
        """Units for which this is equal have equal facts."""
        return source

    def code_of(self, source: str) -> str:
        """Without comments and the insides of strings. Every line keeps its number."""
        return source

    def is_derived(self, unit: Unit, facts: Sequence[Fact]) -> bool:
        """A generator writes these facts from another file."""
        return False

    # Tests.

    def is_test_file(self, path: str) -> bool:
        """Only a test run builds it, so its declarations stand in for no others."""
        return False

    def is_test(self, name: str) -> bool:
        return False

    # Dependencies, for a language whose facts are of `Kind.REQUIREMENT`. Their slots name what they require.

    importers: tuple[str, ...] = ()  # Endings of the files that use them.

    def is_dependency(self, fact: Fact) -> bool:
        """It asks for a package at some version or later."""
        return False

    def is_minimum(self, fact: Fact) -> bool:
        """The package manager raises it to whatever another dependency needs."""
        return False

    def sets_version(self, fact: Fact) -> bool:
        """Any other value in its slot is another version of the same thing."""
        return False

    def imports(self, data: bytes, dependency: Fact) -> bool:
        return False

    def is_downgrade(self, old: Fact, new: Fact) -> bool:
        return is_downgrade(old.key, new.key)

    def has_lapsed(self, fact: Fact, trees: Sequence[Sequence[Fact]]) -> bool:
        """A requirement of the base that the head can do without, by the facts of all four trees."""
        return False

    def is_met_otherwise(self, fact: Fact, others: Sequence[Fact]) -> bool:
        """One of the others forces this requirement's version, or a later one."""
        return False

    def is_managed(self, fact: Fact) -> bool:
        """The package manager writes and removes it by itself."""
        return False

    def local_packages(self, data: bytes) -> list[str]:
        """Those that a manifest takes from a folder of the same repository."""
        return []


@dataclass
class Outline:
    """The units of one file, and the names that it holds twice though they must be unique."""

    language: Language
    units: dict[str, Unit] = field(default_factory=dict)
    doubled: list[tuple[str, int]] = field(default_factory=list)
    repeated_keys: Callable[[], list[tuple[str, int]]] = list  # More of them, which take a search to find.
    _readers: dict[str, list[Callable[[], Iterable[Fact]]]] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def by_bare_name(self) -> dict[str, list[Unit]]:
        """In lower case. Ask only once all units are added."""
        found: dict[str, list[Unit]] = {}
        for unit in self.units.values():
            found.setdefault(bare_name(unit.name).lower(), []).append(unit)
        return found

    def add(self, unit: Unit) -> None:
        """Units of one name, such as several `init` functions, count as one."""
        readers = self._readers.setdefault(unit.name, [])
        readers.append(unit.read)
        if first := self.units.get(unit.name):
            unit = Unit(
                first.name,
                first.line,
                first.source + unit.source,
                lambda: [fact for read in readers for fact in read()],
                first.is_function,
                first.is_registered,
            )
        self.units[unit.name] = unit


class _Opaque(Language):
    """Content with no parts: a binary file, a symlink's target, a submodule's commit."""

    name = "opaque"

    def read(self, data: bytes, read_as: str = "") -> Outline:
        key = f"content = {hashlib.sha256(data).hexdigest()}"
        return Outline(
            self, {"": Unit("", 1, key, lambda: [Fact(Kind.CONTENT, key, 1, key, "content", read_as=read_as)])}
        )

    outline = read


OPAQUE = _Opaque()
