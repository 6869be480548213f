"""The names under which the audited project goes."""

from __future__ import annotations

import re
from contextlib import suppress

from carrycheck.conventions.roles import is_foreign
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.go import gomod

_FORGE = re.compile(r"(?:github\.com|gitlab\.[\w.]+|bitbucket\.org)[/:][\w.-]+/([\w-]+(?:\.(?!git\b)[\w-]+)*)")


def repositories_named(text: str) -> set[str]:
    return {name.lower() for name in _FORGE.findall(text)}


def names(trees: list[Snapshot], upstream_url: str | None) -> frozenset[str]:
    """From upstream's address and the paths of the outermost Go modules, which a fork keeps."""
    found = repositories_named(upstream_url or "")
    for tree in trees:
        files = [path for path in tree.files("go.mod") if path.count("/") <= 1 and not is_foreign(path)]
        for path in ["go.mod"] if "go.mod" in files else files:
            with suppress(Unreadable):
                module = tree.parsed(path, gomod.parse).value("module")
                found |= repositories_named(module) or {word.lower() for word in module.split("/")[1:2]}
    return frozenset(found)
