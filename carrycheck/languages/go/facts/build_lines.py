"""The older `// +build` form of a build constraint, which `go vet` wants in step with `//go:build`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import takewhile


def in_step(lines: list[str], changed: Collection[int], donors: Iterable[str]) -> list[str]:
    """A changed constraint gets the older form of the donor that has it. If none does, Go needs no older form."""
    row = next((row for row in changed if row < len(lines) and lines[row].startswith("//go:build ")), None)
    if row is None or not (stale := _older_form(lines, row)):
        return lines
    versions = (each.splitlines() for each in donors)
    fitting = next((_older_form(each, each.index(lines[row])) for each in versions if lines[row] in each), [])
    return [*lines[: row + 1], *fitting, *lines[row + 1 + len(stale) :]]


def _older_form(lines: list[str], row: int) -> list[str]:
    return list(takewhile(lambda line: line.startswith("// +build "), lines[row + 1 :]))
