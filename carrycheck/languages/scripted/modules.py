"""Keeps the imports of Python and TypeScript pointing at the files that they meant."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from posixpath import basename, dirname, join
from typing import TYPE_CHECKING

from carrycheck.conventions.paths import module_of
from carrycheck.files import decode
from carrycheck.languages.scripted import Scripted
from carrycheck.languages.scripted.names import Import, source_of
from carrycheck.languages.structure import Files, Site

if TYPE_CHECKING:
    from carrycheck.languages.scripted.structure import ScriptedStructure

_STEP = re.compile(r"[\w-]+")
_MEMBER = re.compile(r"(?:^|[,({])\s*(?:type )?([\w$]+)")


def followed(
    structure: ScriptedStructure, data: bytes, donor: Site, side: Site, old: Files, moved: Callable[[str], str | None]
) -> bytes:
    """For the modules that a side has moved, which may be the importer."""

    def home(path: str, _: str) -> str | None:
        if path in side.files.entries:
            return path
        if path in old.entries:
            return moved(path)
        is_stranded = dirname(path) in _folders(old) - _folders(side.files)  # A new file goes where its folder goes.
        return join(folder, basename(path)) if is_stranded and (folder := moved(dirname(path))) else path

    return redirected(structure, data, donor, side, home, _gone(old, side.files) if donor.path == side.path else None)


@lru_cache(maxsize=8)
def _folders(files: Files) -> set[str]:
    return set(map(dirname, files.entries))


@lru_cache(maxsize=4)
def _gone(old: Files, side: Files) -> set[str]:
    """The last step of each module and folder that is no longer there."""
    steps = map(module_of, old.entries.keys() - side.entries.keys())
    return {word for each in (*steps, *_folders(old) - _folders(side)) for word in _STEP.findall(basename(each))[-1:]}


def redirected(
    structure: ScriptedStructure,
    data: bytes,
    donor: Site,
    target: Site,
    home: Callable[[str, str], str | None],
    steps: set[str] | None = None,
) -> bytes:
    """`home` tells which file now has a member of a file. With `steps`, only imports that name one of them are read.

    An import stays as it is unless one spelling fits all its members.
    """
    language, dotted = structure.language, dict[bytes, bytes]()

    def spellings(module: str, member: str) -> Iterator[str]:
        homes = language.homes(source_of(module, member), donor.path, donor.files.entries)
        for was, inner in [each for each in homes if each[1] in ("", member)][:1]:
            now = home(was, inner) or was
            if (now, donor.path) == (was, target.path):
                yield module
            elif now == was or now not in target.files.entries or inner.encode() in target.files.read(now):
                for each in (module, *structure.spellings(module, target.path, was, now)):
                    if (now, inner) in language.homes(source_of(each, member), target.path, {now}):
                        yield each

    def respelt(found: re.Match[bytes]) -> bytes:
        if steps is not None and steps.isdisjoint(_STEP.findall(decode(found[0]))):
            return found[0]
        module, members = decode(found["module"]), _MEMBER.findall(language.code_of(decode(found["members"] or b"")))
        new, *others = {next(spellings(module, each), module) for each in members or [""]}
        if others or new == module:
            return found[0]
        if found[0].split() == [b"import", found["module"]] and not data.startswith(b" as ", found.end()):
            dotted[found["module"]] = new.encode()  # The code spells it out too.
            return found[0]
        return data[found.start() : found.start("module")] + new.encode() + data[found.end("module") : found.end()]

    result = language.import_form.sub(respelt, data)
    for was, now in dotted.items():
        result = re.sub(rb"(?<![\w.])%s(?=\.\w)|(?<=import )%s(?![\w.])" % ((re.escape(was),) * 2), now, result)
    return result


def is_there(language: Scripted, wanted: Import, donor: Site, target: Site) -> bool:
    """The target's tree has what it names, or it is from another repository."""
    for path, member in language.homes(wanted.source, target.path, target.files.entries)[:1]:
        return member.encode() in target.files.read(path)
    return not wanted.module.startswith(".") and not language.homes(wanted.source, donor.path, donor.files.entries)
