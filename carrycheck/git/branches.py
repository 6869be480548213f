"""Several branches of a fork, by name or by pattern, and the order of their releases."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from carrycheck.conventions import versions
from carrycheck.errors import CarrycheckError
from carrycheck.git.refs import Refs

_VERSION = re.compile(r"(?<![\w.])v?\d+(?:\.\d+)+[\w.+-]*$")


def named(refs: Refs, patterns: Iterable[str]) -> list[str]:
    """A pattern stands for the branches that it matches, or else the tags, in version order."""
    found: list[str] = []
    for pattern in patterns:
        if not re.search(r"[*?\[]", pattern) or refs.find(pattern):
            found.append(pattern)
            continue
        matching = [ref for ref in refs.all if fnmatchcase(ref.name, pattern)]
        if not (names := sorted(ref.name for ref in [each for each in matching if each.is_branch] or matching)):
            hint = f"A remote's branches begin with its name, as in 'origin/{pattern}'."
            raise CarrycheckError(f"No branch or tag matches {pattern!r}. {hint}")
        found += in_release_order(names)
    return list(dict.fromkeys(found))


def in_release_order(names: Sequence[str]) -> list[str]:
    """Names with no version, such as the trunk's, come last and keep their order."""
    numbered = {name: found[0].removesuffix(".x") for name in names if (found := _VERSION.search(name))}
    return [*sorted(numbered, key=lambda name: versions.key(numbered[name])), *(n for n in names if n not in numbered)]
