"""Packages that a program imports and its Dockerfile does not copy."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from carrycheck.checks.references import rules
from carrycheck.checks.references.facts import STOPS_THE_BUILD, Fault, PartialBuild
from carrycheck.checks.references.go_calls import folder_of_import
from carrycheck.checks.references.packages import Packages
from carrycheck.checks.references.paths import ancestors
from carrycheck.conventions.roles import is_go_test
from carrycheck.findings import Place

_FIRST_DECLARATION = re.compile(rb"\n(?:func|type|var|const)\b")
_IMPORT = re.compile(rb'\n(?:import)?[ \t]*(?:[\w.]+ )?"([^"\n]+)"')


def _imports(data: bytes) -> tuple[str, ...]:
    end = _FIRST_DECLARATION.search(data)
    return tuple(path.decode(errors="replace") for path in _IMPORT.findall(data, 0, end.start() if end else len(data)))


def faults(packages: Packages, build: PartialBuild) -> Iterator[Fault]:
    """Raises `Unreadable`."""
    tree = packages.paths.tree

    def is_copied(file: str) -> bool:
        return not build.copied.isdisjoint((file, *ancestors(file)))

    def sources(folder: str) -> list[str]:
        return [file for file in packages.sources.get(folder, ()) if not is_go_test(file)]

    pending = [build.package] if build.package in tree else list(filter(is_copied, sources(build.package)))
    seen = {posixpath.dirname(file) for file in pending}
    imported = set()
    while pending:
        file = pending.pop(0)
        if packages.exclusion(file, build.tags):
            continue
        for import_path in tree.parsed(file, _imports):
            if import_path in imported:
                continue
            imported.add(import_path)
            folder = folder_of_import(tree, build.go_mod, import_path)
            if folder is None or folder in seen or packages.paths.go_mod_of(folder) != build.go_mod:
                continue
            seen.add(folder)
            present = list(filter(is_copied, sources(folder)))
            pending += present
            if sources(folder) and not present:
                message = f"It builds {build.package or '.'} without copying {folder}, which {file} imports."
                places = (Place("imported by", file),)
                yield Fault(rules.NOT_COPIED, build.site, folder, message, places=places, weight=STOPS_THE_BUILD)
