"""Why restored Python or TypeScript would fail when it runs, as far as its facts tell."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from carrycheck.errors import Unreadable
from carrycheck.languages.editing import Files, Site
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.units import Unit, bare_name
from carrycheck.model.facts import LOCAL, SIGNATURE, Kind

_FREE_NAME = re.compile(rf'"[^"]*"|(?<![\w.{LOCAL}<])([A-Za-z_]\w*+)(?!=[^=]| = )')


def objections(language: Scripted, repaired: Site, donor: Site, names: Collection[str]) -> Iterator[str]:
    before, after = (_units(language, each.files, each.path) for each in (donor, repaired))
    if (was := before.get(donor.unit or "")) and (now := after.get(repaired.unit or "")):
        for name in sorted((was.locals & _free(now)) - _free(was)):
            yield f"the local {name} is not set there"
    for name in sorted(names):
        if change := _change(name, before, after, donor.unit):
            yield change
    for fact in before[""].facts if "" in before and "" in after else ():
        name = fact.slot.removeprefix("import ")
        if fact.kind is Kind.IMPORT and name in names and fact.key in after[""].counts:
            yield from _of_import(language, fact.name, repaired, donor)


def _of_import(language: Scripted, source: str, repaired: Site, donor: Site) -> Iterator[str]:
    for path, member in language.homes(source, donor.path, donor.files.entries)[:1]:
        if not language.homes(source, repaired.path, repaired.files.entries):
            yield f"it imports {path}, which is gone"
        elif member and path in repaired.files.entries and member.encode() in donor.files.read(path):
            before, after = (_units(language, each.files, path) for each in (donor, repaired))
            if member.encode() not in repaired.files.read(path):
                yield f"{path} no longer has {member}"
            elif member in after and (change := _change(member, before, after, None)):
                yield change


def _units(language: Scripted, files: Files, path: str) -> dict[str, Unit]:
    try:
        return files.parsed(path, language.outline).units
    except Unreadable:
        return {}


def _free(unit: Unit) -> set[str]:
    said = (fact.key for fact in unit.facts if fact.kind in (Kind.CALL, Kind.ARGUMENT, Kind.BRANCH))
    values = (fact.value for fact in unit.facts if fact.kind in (Kind.ASSIGNMENT, Kind.ENTRY) and fact.slot)
    return {name for key in (*said, *values) for name in _FREE_NAME.findall(key)}


def _change(name: str, before: dict[str, Unit], after: dict[str, Unit], own: str | None) -> str:
    """Of a function or a method in one file. Only a name that one unit has is known to mean it."""
    found = [unit for key, unit in before.items() if bare_name(key) == name and unit.is_function]
    if len(found) != 1 or found[0].name == own:
        return ""
    was, owner = found[0], found[0].name.rpartition(".")[0]
    if not (now := after.get(was.name)):
        is_own_method = bool(owner) and owner == (own or "").rpartition(".")[0] and name not in map(bare_name, after)
        return f"{was.name} is gone" if is_own_method else ""
    return (
        f"{was.name} takes other parameters now" if required(now) > required(was) or _count(now) < _count(was) else ""
    )


def _count(function: Unit) -> int:
    return sum(fact.name == SIGNATURE and fact.key.startswith("parameters ") for fact in function.facts)


def required(function: Unit) -> int:
    """How many of its parameters a call must give."""
    defaults = {fact.slot.removeprefix("default ") for fact in function.facts if fact.slot.startswith("default ")}
    names = (
        fact.key.split()[1] for fact in function.facts if fact.name == SIGNATURE and fact.key[:11] == "parameters "
    )
    return sum(name not in defaults and name[0] not in "*/." and name[-1] != "?" for name in names)
