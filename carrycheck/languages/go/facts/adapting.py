"""Names as the head spells them: another import alias, a declaration in another package or under a new name."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from posixpath import dirname

from carrycheck.languages.editing import Site
from carrycheck.languages.go.facts.declarations import NOT_CODE
from carrycheck.languages.go.facts.packages import Declared, Package, top_level
from carrycheck.languages.go.facts.soundness import View

# A name, perhaps with what qualifies it. A key in a literal is no reference.
_REFERENCE = re.compile(r"(?<![\w.])(?<!func )(?:(\w+)\.)?([A-Za-z_]\w*+)(?!:[^=])")
_CALLED_METHOD = re.compile(r"(?<=\.)\w+(?=\()")


def in_code(source: str, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]) -> str:
    pieces = NOT_CODE.split(source)
    pieces[::2] = [pattern.sub(replacement, piece) for piece in pieces[::2]]
    return "".join(pieces)


def adapted(source: str, donor: Site, head: Site) -> str:
    origin, now = View(donor), View(head)
    aliases = {path: name for name, path in now.file.imports.items()}
    homes = [("", each) for each in now.unqualified]
    homes += [(name, found) for name in now.file.imports if (found := now.imported(name)) is not None]

    @cache
    def spelling(qualifier: str, name: str) -> str:
        path = origin.file.imports.get(qualifier)
        if qualifier and not path:
            return f"{spelling('', qualifier)}.{name}"
        folder = now.packages.folder_of(path) if path else None
        prefix = "" if folder == dirname(head.path) and name in now.own else aliases.get(path or "", qualifier)
        was = origin.imported(qualifier) if path else origin.own
        package = now.own if not prefix else now.packages.imported(folder) if folder is not None else None
        if was and package is not None and top_level(was, name) and not top_level(package, name):
            moved = {
                (home, spelt)
                for home, candidate in homes
                for spelt in (name, name[0].upper() + name[1:])
                if _fits(top_level(was, name), top_level(candidate, spelt), spelt == name)
                # One that another package had all along is a namesake.
                if (candidate is now.own or spelt[0].isupper()) and not _was_there(origin, was, spelt)
            }
            prefix, name = min(moved) if len(moved) == 1 else (prefix, _new_name(was, package, name))
        return f"{prefix}.{name}" if prefix else name

    source = in_code(source, _REFERENCE, lambda found: spelling(found[1] or "", found[2]))
    gone = origin.own.keys() - now.own.keys()
    return in_code(source, _CALLED_METHOD, lambda m: _new_name(origin.own, now.own, m[0]) if m[0] in gone else m[0])


def _fits(before: list[Declared], after: list[Declared], has_same_name: bool) -> bool:
    """A function that was exported may have had the types of its parameters exported with it."""

    def outline(each: Declared) -> object:
        return each.type if has_same_name or each.takes is None else (len(each.takes), each.type.rpartition(")")[2])

    return bool({*map(outline, before)} & {*map(outline, after)})


def _was_there(origin: View, home: Package, name: str) -> bool:
    return any(top_level(package, name) for package in origin.visible if package is not home)


def _new_name(before: Package, after: Package, name: str) -> str:
    """A function that is gone, if exactly one new one has its signature and its body."""
    forms = {each[1:] for each in before[name] if each.takes is not None}
    found = [new for new, all_ in after.items() if new not in before and any(each[1:] in forms for each in all_)]
    return found[0] if len(found) == 1 else name
