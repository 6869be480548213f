"""Why restored Python or TypeScript would fail when it runs, as far as its facts tell."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from carrycheck.errors import Unreadable
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.structure import Files, Objection, Site
from carrycheck.languages.units import Unit, bare_name
from carrycheck.model.facts import LOCAL, SIGNATURE, Kind

_FREE_NAME = re.compile(rf'"[^"]*"|(?<![\w.{LOCAL}<])([A-Za-z_]\w*+)(?!=[^=]| = )')


def objections(language: Scripted, repaired: Site, donor: Site, names: Collection[str]) -> Iterator[Objection]:
    """`names` are those in the lines that came back."""
    before, after = (_units(language, each.files, each.path) for each in (donor, repaired))
    for was, now in (
        (was, after[key]) for key, was in before.items() if key in after and was.source != after[key].source
    ):
        for name in sorted(was.locals.intersection(names, _free(now)) - _free(was)):
            lines = tuple((donor.path, fact.line) for fact in was.facts if name in fact.locals)
            yield Objection(f"the local {name} is not set there", lines[:1])
    for name in sorted(names):
        yield from _change(name, before, after, donor.path)
    for fact in before[""].facts if "" in before and "" in after else ():
        name = fact.slot.removeprefix("import ")
        if fact.kind is Kind.IMPORT and name in names and fact.key in after[""].counts:
            yield from _of_import(language, fact.name, repaired, donor)


def _of_import(language: Scripted, source: str, repaired: Site, donor: Site) -> Iterator[Objection]:
    for path, member in language.homes(source, donor.path, donor.files.entries)[:1]:
        if not language.homes(source, repaired.path, repaired.files.entries):
            yield Objection(f"it imports {path}, which is gone", ((path, 0),))
        elif member and path in repaired.files.entries and member.encode() in donor.files.read(path):
            before, after = (_units(language, each.files, path) for each in (donor, repaired))
            if member.encode() not in repaired.files.read(path):
                yield Objection(
                    f"{path} no longer has {member}", ((path, before[member].line),) if member in before else ()
                )
            elif member in after:
                yield from _change(member, before, after, path)


def _units(language: Scripted, files: Files, path: str) -> dict[str, Unit]:
    try:
        return files.parsed(path, language.outline).units
    except Unreadable:
        return {}


def _free(unit: Unit) -> set[str]:
    said = (fact.key for fact in unit.facts if fact.kind in (Kind.CALL, Kind.ARGUMENT, Kind.BRANCH))
    values = (fact.value for fact in unit.facts if fact.kind in (Kind.ASSIGNMENT, Kind.ENTRY) and fact.slot)
    return {name for key in (*said, *values) for name in _FREE_NAME.findall(key)}


def _change(name: str, before: dict[str, Unit], after: dict[str, Unit], path: str) -> Iterator[Objection]:
    """Of a function or a method in one file. Only a name that one unit has is known to mean it."""
    required = Scripted().required_parameters
    found = [unit for key, unit in before.items() if bare_name(key) == name and unit.is_function]
    for was in found if len(found) == 1 else ():
        wants = tuple((path, fact.line) for fact in was.facts if fact.name == SIGNATURE) or ((path, was.line),)
        if not (now := after.get(was.name)):
            if was.name.rpartition(".")[0] in after.keys() - {""} and name not in map(bare_name, after):
                yield Objection(f"{was.name} is gone", wants)
        elif required(now) > required(was) or _count(now) < _count(was):
            yield Objection(f"{was.name} takes other parameters now", wants)


def _count(function: Unit) -> int:
    return sum(fact.name == SIGNATURE and fact.key.startswith("parameters ") for fact in function.facts)
