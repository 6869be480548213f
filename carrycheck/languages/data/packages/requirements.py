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
_ALIAS = re.compile(r"npm:(@?[^@]+)(?:@(.*))?")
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
    return _bounds(fact)[1] is not None


def is_downgrade(old: Fact, new: Fact, is_npm: bool) -> bool:
    """By the least version that each allows. Another package under the same name is never a later version."""
    (was, before), (now, after) = _bounds(old), _bounds(new)
    if before is None or after is None or was != now:
        return was != now
    if is_npm:
        return min(map(_semantic, after)) < min(map(_semantic, before))
    try:
        return min(map(Version, after)) < min(map(Version, before))
    except InvalidVersion:
        return versions.is_older(min(after, key=versions.key), min(before, key=versions.key))


def _bounds(fact: Fact) -> tuple[str, list[str] | None]:
    """The package behind an npm alias, and the lower bound of each range that `||` joins."""
    alias = _ALIAS.fullmatch(wanted := fact.key.rpartition(" = ")[2])
    package, wanted = (alias[1], alias[2] or _ANY) if alias else ("", wanted)
    ranges = [each.partition(" - ")[0].strip() for each in wanted.split("||")]
    if not all(each == _ANY or _RANGE.fullmatch(each) for each in ranges):
        return package, None
    is_upper = fact.slot.endswith("(upper bound)")
    least = ([v for sign, v in _CLAUSE.findall(each) if is_upper or sign[:1] not in ("<", "!")] for each in ranges)
    return package, [re.sub(r"(?:^|\.)[*xX].*", "", "".join(each[:1])) or "0" for each in least]


def _semantic(version: str) -> tuple[list[int], bool, list[tuple[bool, int, str]]]:
    """Whatever follows a hyphen is a pre-release, and in it numbers come first. A key may spell `-1` as `.post1`."""
    numbers, early = [*re.split(r"\.?(?=[^\d.])", version.partition("+")[0], maxsplit=1), ""][:2]
    words = [{"a": "alpha", "b": "beta"}.get(x, x) for x in re.findall(r"\d+|[A-Za-z]+", early.removeprefix("post"))]
    release = [int(each[:20] or 0) for each in [*numbers.split("."), "0", "0"][:3]]
    return release, not words, [(False, int(x[:20]), "") if x.isdigit() else (True, 0, x) for x in words]
