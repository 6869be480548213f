"""A quick look, with no parser, at what a Python module has stopped offering."""

from __future__ import annotations

import re

from carrycheck.files import decode
from carrycheck.model.facts import NAME

_OFFER = re.compile(
    rb"\n(?:class (\w+)|(\w++)(?= *[:=])|from \S+ import (\([^()]*+|.*)"
    rb"|([ \t]*+)(?:async )?def (\w+)(\((?:[^()]++|\([^()]*+\))*+))"
)
_ASIDE = re.compile(rb"#.*|\[(?:[^][]++|\[(?:[^][]++|\[[^][]*+\])*+\])*+\]")
_PARAMETER = re.compile(rb"[(,]\s*+([*\w]++)[^,=]*+(=?)")


def withdrawn(before: bytes, after: bytes, is_package: bool) -> set[tuple[str, str]]:
    was, now = (_offers(each, is_package) for each in (before, after))
    changed = (name for name, heading in was.items() - now.items() if not _takes_all(now.get(name), heading))
    return {(decode(owner), decode(name)) for owner, name in changed}


def _offers(data: bytes, is_package: bool) -> dict[tuple[bytes, bytes], bytes]:
    """With the parameters of each function. Only a package is taken to pass on what it imports."""
    found, owner = {}, b""
    for kind, value, imported, indent, function, heading in _OFFER.findall(b"\n" + data):
        if function:
            found[owner if indent else function, function] = heading
        elif not imported:
            found[kind or value, kind or value], owner = b"", kind or owner
        elif is_package:
            found.update(((x.encode(), x.encode()), b"") for x in NAME.findall(decode(imported)) if x != "as")
    return found


def _takes_all(now: bytes | None, before: bytes) -> bool:
    """Only its annotations have changed, or it has more optional parameters at the end."""
    if now is None:
        return False
    old, new = (_PARAMETER.findall(_ASIDE.sub(b"", each)) for each in (before, now))
    return new[: len(old)] == old and all(default or name[:1] == b"*" for name, default in new[len(old) :])
