"""One dependency as facts. Its version, its upper bound and each extra are apart, since two sides may each set one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, canonicalize_version
from packaging.version import InvalidVersion, Version

from carrycheck.conventions import versions
from carrycheck.model.facts import PACKAGE_NAME, Fact, Kind

_ANY = "any"
_CLAUSE = re.compile(r"(===|[<>=!~]=|[<>=^~]?)\s*v?(\d[\w.*+!-]*|\*)")
_VERSION = re.compile(rf"{_ANY}|{_CLAUSE.pattern}")
_RANGE = re.compile(rf"(?:{_CLAUSE.pattern}(?:[ ,]+|$))*+")


def of_text(written: str, group: str, line: int) -> list[Fact]:
    """As PEP 508 has it. Nothing, if it is no such requirement."""
    try:
        found = Requirement(written)
    except (InvalidRequirement, RecursionError):
        return []
    where = f"{_within(group)}{f' if {found.marker}' if found.marker else ''}"
    name = canonicalize_name(found.name)
    return [*_facts(name, where, found.url or str(found.specifier), line), *_extras(name, where, found.extras, line)]


def of_pair(name: str, wanted: str, group: str, line: int, extras: Iterable[str] = ()) -> list[Fact]:
    """As npm and Poetry have it."""
    return [*_facts(name, _within(group), wanted.strip(), line), *_extras(name, _within(group), extras, line)]


def _within(group: str) -> str:
    return f" in {group}" if group else ""


def _facts(name: str, where: str, wanted: str, line: int) -> Iterator[Fact]:
    def fact(slot: str, value: str) -> Fact:
        key = f"{slot} = {value}"
        return Fact(Kind.REQUIREMENT, key, line, key, slot, slot, read_as=PACKAGE_NAME)

    if not _RANGE.fullmatch(wanted):  # An address, a tag, or one of several ranges.
        yield fact(name + where, " ".join(wanted.split()))
        return
    least = []
    for operator, version in sorted(_CLAUSE.findall(wanted)):
        # With these, the number of parts says how far a version may rise.
        clause = operator + (version if operator in ("~", "~=", "^", "", "=") else canonicalize_version(version))
        if operator == "!=":
            yield fact(f"{name}{where} (not {clause[2:]})", "excluded")
        elif operator.startswith("<"):
            yield fact(f"{name}{where} (upper bound)", clause)
        elif version != "*":
            least.append(clause)
    yield fact(name + where, ",".join(least) or _ANY)


def _extras(name: str, where: str, extras: Iterable[str], line: int) -> Iterator[Fact]:
    for extra in sorted(map(canonicalize_name, extras)):
        key = f"{name}[{extra}]{where}"
        yield Fact(Kind.REQUIREMENT, key, line, key, name=key, read_as=PACKAGE_NAME)


def is_version(fact: Fact) -> bool:
    """Not an address, which a release does not stand in for."""
    return bool(_VERSION.fullmatch(_wanted(fact)))


def is_downgrade(old: Fact, new: Fact) -> bool:
    before, after = (_CLAUSE.fullmatch(_wanted(each)) for each in (old, new))
    if not (before and after):
        return bool(before) and _wanted(new) == _ANY
    first, second = (each[2].removesuffix(".*").removesuffix(".x") for each in (before, after))
    try:
        return Version(second) < Version(first)
    except InvalidVersion:
        return versions.is_older(second, first)


def _wanted(fact: Fact) -> str:
    return fact.key.rpartition(" = ")[2]
