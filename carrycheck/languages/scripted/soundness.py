"""Why restored Python or TypeScript would fail when it runs, as far as its facts tell."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.structure import Objection, Site
from carrycheck.languages.units import Unit, bare_name
from carrycheck.model.facts import NAME, SIGNATURE, Kind

_FREE_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*+")
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"


def _binder(name: str) -> re.Pattern[str]:
    """Finds a line that gives the name a value, or is one of several parameters or imports."""
    word = rf"(?<![\w.]){re.escape(name)}\b"
    return re.compile(
        rf"\b(?:import|class|const|let|var|type|interface|enum|as|for|lambda|catch|global)\b[^=]*{word}"
        rf"|\b(?:def|function)\b.*{word}|{word}.*(?:=>|:=)"
        rf"|[(,] *{word} *[:=](?!=)|^[\w\s,*()\[\]]*{word}[\w\s,*()\[\]]*=(?!=)|^\s*\**{word} *(?:\??:|,?$)"
    )


def binding(name: str, repaired: Site, head: Site, donor: Site) -> list[tuple[str, int]]:
    """The donor's line that binds a name: the last before a use that came back, or else the first."""
    after, before, lines = (list(map(str.strip, decode(e.data).split("\n"))) for e in (repaired, head, donor))
    found = [at for at, line in enumerate(lines, 1) if name in line and _binder(name).search(line)]
    uses = {line for line in {*after} - {*before} if name in NAME.findall(line)}
    use = next((at for at, line in enumerate(lines, 1) if line in uses), 0)
    return [(donor.path, at) for at in [each for each in found if each < use][-1:] or found[:1]]


def objections(
    language: Scripted, repaired: Site, head: Site, donor: Site, names: Collection[str]
) -> Iterator[Objection]:
    """`names` are those in the lines that came or went."""
    before, present, after = (_units(language, each.data) for each in (donor, head, repaired))
    whole = _as_unit(donor), _as_unit(head), _as_unit(repaired)
    for was, then, now in (*((before.get(k), present.get(k), e) for k, e in after.items() if e.is_function), whole):
        if then and then.source == now.source:
            continue
        sides = [each for each in (was, then) if each]
        for name in sorted(now.words.intersection(names)):
            if (not now.name or any(name in each.locals for each in sides)) and _is_early(language, name, now, sides):
                wants = tuple(binding(name, repaired, head, donor))
                yield Objection(f"{'the local ' * bool(now.name)}{name} is not set there", wants)
        if then and now.name and _is_narrower(then, now):
            yield from _of_callers(language, now, repaired, donor)
    names = {name for name in names if name in whole[2].words}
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
        elif member and repaired.files.oid(path) not in (None, donor.files.oid(path)):
            yield from _of_member(language, member, path, donor.files.read(path), repaired.files.read(path))


@lru_cache(maxsize=256)  # Each try of a repair asks again.
def _of_member(language: Scripted, member: str, path: str, donors: bytes, repaired: bytes) -> list[Objection]:
    if member.encode() not in donors:
        return []
    before, after = _units(language, donors), _units(language, repaired)
    if member.encode() not in repaired:
        wants = ((path, before[member].line),) if member in before else ()
        return [Objection(f"{path} no longer has {member}", wants)]
    return list(_change(member, before, after, path)) if member in after else []


@lru_cache(maxsize=8)  # Each holds its syntax tree.
def _units(language: Scripted, data: bytes) -> dict[str, Unit]:
    try:
        return language.outline(data).units
    except ParseError:
        return {}


def _as_unit(site: Site) -> Unit:
    return Unit("", 1, decode(site.data), tuple)


def _is_early(language: Scripted, name: str, now: Unit, sides: Sequence[Unit]) -> bool:
    """Each side sets it before it reads it, and the result does not."""
    first, *earlier = (_first_lines(language, each.source).get(name) for each in (now, *sides))
    if first and not now.name and first[0].isspace():
        return False  # A function's body runs later.
    return bool(first and first not in earlier and not _binder(name).search(first) and any(earlier)) and all(
        map(_binder(name).search, filter(None, earlier))
    )


@lru_cache(maxsize=8)
def _first_lines(language: Scripted, source: str) -> dict[str, str]:
    """For each name that is no member, the first line that has it."""
    return {name: line for line in reversed(language.code_of(source).split("\n")) for name in _FREE_NAME.findall(line)}


def _of_callers(language: Scripted, function: Unit, repaired: Site, donor: Site) -> Iterator[Objection]:
    """With the donor's parameters, it may only be called as the donor calls it."""
    name = re.sub(r"\.(?:__init__|constructor)$", "", function.name).rpartition(".")[2]
    call = re.compile(rf"\b{re.escape(name)}{_ARGUMENTS}")
    for path in (
        each for each in repaired.files.files(*language.endings) if repaired.files.oid(each) != donor.files.oid(each)
    ):
        if f"{name}(".encode() in (data := repaired.files.read(path)) and call.search(decode(data)):
            source = language.code_of(decode(Site(donor.files, donor.path if path == repaired.path else path).data))
            known = {
                "".join(each[0].split()): source.count("\n", 0, each.start()) + 1 for each in call.finditer(source)
            }
            if any("".join(each.split()) not in known for each in call.findall(language.code_of(decode(data)))):
                yield Objection(
                    f"a call of {name} in {path} may no longer fit", tuple((path, at) for at in known.values())
                )


def _is_narrower(was: Unit, now: Unit) -> bool:
    required = Scripted().required_parameters
    return was.source != now.source and (required(now) > required(was) or _count(now) < _count(was))


def _change(name: str, before: dict[str, Unit], after: dict[str, Unit], path: str) -> Iterator[Objection]:
    """Of a function or a method in one file. Only a name that one unit has is known to mean it."""
    found = [unit for key, unit in before.items() if bare_name(key) == name and unit.is_function]
    for was in found if len(found) == 1 else ():
        if not (now := after.get(was.name)):
            if was.name.rpartition(".")[0] in after.keys() - {""} and name not in map(bare_name, after):
                yield Objection(f"{was.name} is gone", _heading(was, path))
        elif _is_narrower(was, now):
            yield Objection(f"{was.name} takes other parameters now", _heading(was, path))


def _heading(function: Unit, path: str) -> tuple[tuple[str, int], ...]:
    return tuple((path, fact.line) for fact in function.facts if fact.name == SIGNATURE) or ((path, function.line),)


def _count(function: Unit) -> int:
    return sum(fact.name == SIGNATURE and fact.key.startswith("parameters ") for fact in function.facts)
