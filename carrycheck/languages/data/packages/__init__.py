"""TOML, requirements files and `package.json`: settings by key, and dependencies by name within their group."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from carrycheck.conventions.versions import is_downgrade
from carrycheck.errors import ParseError
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.text.dialects import DIALECTS
from carrycheck.model.facts import Fact, Kind

_REQUIREMENTS = re.compile(r"(?i)(?:requirements|constraints)(?:[^/]*|/[^/]+)\.(?:txt|in)$")
_GROUP = re.compile(r"(?<![a-z])(dev|test|doc|lint|ci|build)(?:s|ing|elopment)?(?![a-z])")


class _Manifest(Language):
    is_data = True
    fallback: Language | None = DIALECTS["config"]

    def sets_version(self, fact: Fact) -> bool:
        from carrycheck.languages.data.packages import requirements

        return requirements.is_version(fact)

    def is_downgrade(self, old: Fact, new: Fact) -> bool:
        from carrycheck.languages.data.packages import requirements

        if old.kind is new.kind is Kind.REQUIREMENT:
            return requirements.is_downgrade(old, new, is_npm=self is _PACKAGE_JSON)
        return super().is_downgrade(old, new)

    def has_lapsed(self, fact: Fact, trees: Sequence[Sequence[Fact]]) -> bool:
        """The fork had only bounded a package that upstream has given up, or that it now needs past that bound."""
        old, _, upstream, head = (
            [each for each in facts if each.kind is Kind.REQUIREMENT and _package(each) == _package(fact)]
            for facts in trees
        )
        floors = (each.value for each in upstream if each.value.startswith((">=", "==")))
        is_passed = fact.value.startswith("<") and any(is_downgrade(floor, fact.value) for floor in floors)
        return is_passed or (bool(old) and not upstream and not head)


def _package(fact: Fact) -> str:
    return re.split(r"[ \[]", fact.key)[0]


class _Toml(_Manifest):
    name = "toml"
    endings = (".toml",)
    fallback = DIALECTS["sections"]
    is_lenient = True

    def read(self, data: bytes) -> Outline:
        from carrycheck.languages.data.packages import manifests

        return manifests.of_toml(data, self)

    def fault(self, data: bytes) -> ParseError | None:
        """A key that stands twice is told by its name."""
        from carrycheck.languages.data import toml

        found = toml.fault(data)
        return found if found and (super().fault(data) or not self.outline(data).doubled) else None


class _PackageJson(_Manifest):
    name = "package.json"
    is_lenient = True

    def read(self, data: bytes) -> Outline:
        from carrycheck.languages.data.packages import manifests

        return manifests.of_package_json(data, self)

    def fault(self, data: bytes) -> ParseError | None:
        from carrycheck.languages.data.packages import manifests

        return manifests.json_fault(data)


class _Requirements(_Manifest):
    name = "requirements"

    def __init__(self, group: str) -> None:
        self.group = group

    def read(self, data: bytes) -> Outline:
        from carrycheck.languages.data.packages import manifests

        return manifests.of_requirements(data, self, self.group)


_TOML, _PACKAGE_JSON, _requirements = _Toml(), _PackageJson(), cache(_Requirements)


def manifest_of(path: str) -> Language | None:
    name = path.rpartition("/")[2]
    if name.endswith(".toml") or name == "Pipfile":
        return _TOML
    if name == "package.json":
        return _PACKAGE_JSON
    if name.endswith((".txt", ".in")) and _REQUIREMENTS.search(path):
        group = _GROUP.search(name.lower())
        return _requirements(group[1] if group else "")
    return None
