"""Patches of npm packages, as patch-package and pnpm name them: each is for one version."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.checks.references import rules
from carrycheck.findings import Finding, Impact
from carrycheck.git.snapshot import Snapshot

_PATCH = re.compile(
    r"((?:.*/)?)patches/(?:.*\+\+)?(@[\w.-]+(?:\+|__))?([\w.-]+)[+@](\d+\.\d+\.[\w.-]+?)(?:\+.*)?(?:\.dev)?\.patch"
)
# Where the first of these files that exists says which version is installed.
_VERSIONS = {
    "package-lock.json": r'["/]NAME": ?\{\s*(?:"name": "[^"]*",\s*)?"version": ?"([^"]+)"',
    "yarn.lock": r'(?m)^"?NAME@.*:\n +version:? "?([^"\s]+)',
    "pnpm-lock.yaml": r"(?m)^  '?/?NAME[@/](\d[\w.+-]*).*:\n +resolution",
    "package.json": r'"NAME": ?"(\d+\.\d+\.\d[\w.-]*)"',
}


def subjects(tree: Snapshot, touched: list[str]) -> list[str]:
    return [path for path in touched if path.endswith(".patch") and path in tree and _PATCH.fullmatch(path)]


def faults(tree: Snapshot, base: Snapshot, file: str) -> Iterator[Finding]:
    [(folder, scope, name, version)] = _PATCH.findall(file)
    package = re.sub(r"(?:\+|__)$", "/", scope) + name
    for lock in [lock for lock in _VERSIONS if folder + lock in tree][:1]:
        installed = sorted(
            set(re.findall(_VERSIONS[lock].replace("NAME", re.escape(package)), tree.text(folder + lock)))
        )
        if installed and version not in installed:
            message = f"It patches {package} {version}, and {lock} now has {', '.join(installed)}."
            yield rules.PATCH_OUTDATED.finding(
                file, message, symbol=package, impact=Impact.BUILD, old=version, new=installed[-1]
            )
