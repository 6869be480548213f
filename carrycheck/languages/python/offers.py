"""A quick look, with no parser, at what a Python module has stopped offering."""

from __future__ import annotations

import re

from carrycheck.model.facts import NAME

_OFFER = re.compile(
    r"\n(?:class (\w+)|(\w++)(?= *[:=])|from \S+ import (\([^()]*+|.*)"
    r"|([ \t]*+)(?:async )?def (\w+)(\((?:[^()]++|\([^()]*+\))*+))"
)
_ASIDE = re.compile(r"#.*|\[(?:[^][]++|\[(?:[^][]++|\[[^][]*+\])*+\])*+\]")
_PARAMETER = re.compile(r"[(,]\s*+([*\w]++)[^,=]*+(=?)")


def withdrawn(before: str, after: str, is_package: bool) -> set[tuple[str, str]]:
    was, now = (_offers(each, is_package) for each in (before, after))
    return {name for name, heading in was.items() - now.items() if not _takes_all(now.get(name), heading)}


def changed_methods(before: str, after: str) -> set[tuple[str, str]]:
    was, now = (_offers(each, is_package=False) for each in (before, after))
    changed = (
        key
        for key, heading in was.items() - now.items()
        if key in now and _parameters(heading) != _parameters(now[key])
    )
    return {(owner, name) for owner, name in changed if name not in (owner, "__init__")}


def _offers(source: str, is_package: bool) -> dict[tuple[str, str], str]:
    """With the parameters of each function. Only a package is taken to pass on what it imports."""
    found, owner = {}, ""
    for kind, value, imported, indent, function, heading in _OFFER.findall("\n" + source):
        if function:
            found[owner if indent else function, function] = heading
        elif not imported:
            found[kind or value, kind or value], owner = "", kind or owner
        elif is_package:
            found.update(((x, x), "") for x in NAME.findall(imported) if x != "as")
    return found


def _parameters(heading: str) -> list[tuple[str, str]]:
    return _PARAMETER.findall(_ASIDE.sub("", heading))


def _takes_all(now: str | None, before: str) -> bool:
    """Only its annotations have changed, or it has more optional parameters at the end."""
    if now is None:
        return False
    old, new = map(_parameters, (before, now))
    return new[: len(old)] == old and all(default or name[:1] == "*" for name, default in new[len(old) :])
