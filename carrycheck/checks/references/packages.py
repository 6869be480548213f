"""The Go packages of a tree, read only as far as a question needs."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from carrycheck.checks.references.facts import Package, Selection
from carrycheck.checks.references.paths import Paths
from carrycheck.conventions import roles
from carrycheck.conventions.paths import by_folder, is_under
from carrycheck.errors import Unreadable
from carrycheck.languages import regex
from carrycheck.languages.go import constraints, functions

_SPEC = re.compile(rb'\n[ \t]*(?:\w+\.)?(?:It|Specify|DescribeTable)\(\s*("(?:[^"\\\n]|\\.){8,}")')


def test_names(data: bytes) -> tuple[str, ...]:
    """Test functions by name, and Ginkgo specs by their text in quotes."""
    specs = _SPEC.findall(data) if b"ginkgo" in data else []
    return (*functions.tests(data), *(text.decode(errors="replace") for text in specs))


def alternatives(pattern: str) -> list[str]:
    """The patterns for top-level tests in a `-run`: it splits at `|` and `/` outside brackets."""
    found, start, depth, in_class, in_subtest = [], 0, 0, False, False
    for match in re.finditer(r"\\.|[][()|/]|\Z", pattern):
        mark = match[0]
        in_class = mark == "[" or (in_class and mark != "]")
        if not in_class:
            depth += (mark == "(") - (mark == ")")
        if not mark or (mark in ("|", "/") and depth == 0 and not in_class):
            if not in_subtest:
                found.append(pattern[start : match.start()])
            start, in_subtest = match.end(), mark == "/"
    return found


def matches(pattern: str, name: str) -> bool:
    """A pattern that cannot be read is taken to match."""
    try:
        return regex.search(pattern, name)
    except regex.Undecided:
        return True


class Packages:
    """Reading raises `Unreadable`."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.unreadable: dict[str, Unreadable] = {}

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """The Go files of each folder."""
        return by_folder(self.paths.tree.files(".go"))

    def contains(self, package: Package, folder: str) -> bool:
        """`./...` passes over other modules, `vendor` and `testdata`."""
        if not package.recursive or not is_under(folder, package.folder):
            return folder == package.folder
        below = folder[len(package.folder) :]
        if roles.is_vendored(below) or constraints.skipped_part(below):
            return False
        return self.paths.go_mod_of(folder) == self.paths.go_mod_of(package.folder)

    @cached_property
    def _test_files(self) -> dict[str, list[str]]:
        return by_folder(self.paths.tree.files("_test.go"))

    def test_files(self, package: Package) -> Iterator[str]:
        for folder in self._test_files if package.recursive else [package.folder]:
            if self.contains(package, folder):
                yield from self._test_files.get(folder, ())

    def tests_in(self, file: str) -> tuple[str, ...]:
        return self.paths.tree.parsed(file, test_names)

    def constraint(self, file: str) -> tuple[str, ...]:
        written = self.paths.tree.parsed(file, constraints.parse)
        return (written.expression if written else "", *constraints.name_tags(file))

    def exclusion(self, file: str, tags: tuple[str, ...] | None) -> str | None:
        """Why a build with these tags leaves the file out. Unknown tags leave out nothing."""
        if tags is None:
            return None
        return constraints.exclusion(posixpath.basename(file), self.paths.tree.read(file), constraints.tags(*tags))

    def selects(self, selection: Selection, file: str, test: str) -> bool:
        folder = posixpath.dirname(file)
        if not any(self.contains(package, folder) for package in selection.packages):
            return False
        is_spec = test.startswith('"')  # `-run` names the suite's function, not its specs.
        named = is_spec or any(matches(pattern, test) for pattern in alternatives(selection.pattern))
        return named and not self.exclusion(file, selection.tags)
