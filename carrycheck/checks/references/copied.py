"""Packages that a program imports and its Dockerfile does not copy."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from carrycheck.checks.references import rules
from carrycheck.checks.references.facts import STOPS_THE_BUILD, Fault, PartialBuild
from carrycheck.checks.references.go_calls import folder_of_import
from carrycheck.checks.references.packages import Packages
from carrycheck.conventions.paths import ancestors
from carrycheck.conventions.roles import is_go_test
from carrycheck.findings import Place
from carrycheck.languages.go import functions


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
        for _, import_path in tree.parsed(file, functions.imports):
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
