"""Any file as units of facts, so that two versions compare by what they say and not by how it is written."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from functools import partial

from carrycheck.files import is_binary
from carrycheck.languages.facts import go, gomod, text, yaml
from carrycheck.languages.facts.model import SIGNATURE, Fact, Kind, Outline, Unit

Reader = Callable[[bytes], Outline]

__all__ = [
    "SIGNATURE",
    "Fact",
    "Kind",
    "Outline",
    "Reader",
    "Unit",
    "declared_names",
    "declared_symbols",
    "opaque",
    "readers_of",
]

_DECLARED = {
    "go function": re.compile(rb"\nfunc (?:\((?:\w+ )?\*?(\w+)[^)\n]*\) *)?(\w+)"),
    "go": re.compile(rb"\n(?:type |var |const |\t(?=\w+ +(?:[\w.]+ +)?= ))(\w+)"),
    "yaml": re.compile(rb"\n(?: {2,4}|metadata: \{[^}\n]*?)name: [\"']?([\w.:-]+)"),
    "make": re.compile(rb"\n([\w./-]+) *:"),
}


def readers_of(path: str) -> tuple[Reader, ...]:
    """The readers to try, the most exact first. The last one never refuses."""
    name = path.rpartition("/")[2]
    if name.endswith(".go"):
        return (_GO,)
    if name in ("go.mod", "go.work"):
        return (_GOMOD,)
    if name.endswith((".yaml", ".yml", ".json")) or name in ("Kustomization", "OWNERS", "OWNERS_ALIASES", "PROJECT"):
        return (yaml.outline, _TEXT["config"])
    return (_TEXT[text.dialect_of(name)],)


def opaque(data: bytes) -> Outline:
    """Content with no parts: a binary file, or a symlink's target."""
    key = f"content = {hashlib.sha256(data).hexdigest()}"
    return Outline("opaque", {"": Unit("", 1, key, lambda: [Fact(Kind.CONTENT, key, 1, key, "content")])})


def declared_names(language: str, data: bytes, functions: bool) -> set[str]:
    """A quick look at which bare names a file may declare, to know whether it is worth reading. In lower case."""
    pattern = _DECLARED.get(f"{language} function" if functions else language)
    found = pattern.findall(data) if pattern else []
    return {(each[1] if functions else each).decode().lower() for each in found}


def declared_symbols(data: bytes) -> set[str]:
    """The same for all of a Go file, as written, and with a method as `Type.name`."""
    functions = (b".".join(filter(None, each)) for each in _DECLARED["go function"].findall(data))
    return {name.decode() for name in (*functions, *_DECLARED["go"].findall(data))}


def _unless_binary(reader: Reader) -> Reader:
    return lambda data: opaque(data) if is_binary(data) else reader(data)


_GO, _GOMOD = _unless_binary(go.outline), _unless_binary(gomod.outline)
_TEXT = {dialect: _unless_binary(partial(text.outline, language=dialect)) for dialect in text.DIALECTS}
