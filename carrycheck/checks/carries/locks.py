"""Lock files in which the sync undid an upgrade of the fork's. A fix of a vulnerability is often made there alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from posixpath import basename, dirname

from carrycheck.checks.carries import rules
from carrycheck.conventions import versions
from carrycheck.conventions.roles import is_foreign, is_test
from carrycheck.engine.phrases import listing
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Finding, Impact, NotChecked, Severity

# Each finds a package and its version. The first that finds any reads the file. Each starts with plain text, which
# lets a search skip the rest: these files have megabytes.
_ENTRIES = (
    r'node_modules/(?![^"\n]*node_modules/)([^"\n]+)": ?\{\s*(?:"name": ?"[^"\n]*",\s*)?"version": ?"([^"\n]+)"',  # npm
    r'\n"?(@?[^@\s"]+)@[^\n]*:\r?\n  version:? "?([^\s"]+)',  # Yarn
    r'name(?<!\wname)"? ?[=:] "?([^\s",]+)"?,?\s+(?:repository: \S+\s+)?"?version"? ?[=:] "?([^\s",]+)',  # Cargo, Helm
    r'"([^"\n]+)": ?\{[^{}]{0,20000}?"version": ?"=*([^"\n]+)"',  # Pipenv
    r"\n +(?:\"[^\"\n]+\": \[)?['\"/]*(@?[\w./-]+)@(\d[\w.+-]*)",  # pnpm, Bun
    r"\n {4}([\w-]+) \((\d[\w.]*)\)",  # Bundler
)
# More upgrades than this come of generating the file anew, and none of them need have been meant.
_MOST_TARGETED = 20


def findings(trees: Trees, paths: Iterable[str]) -> Iterator[Finding | NotChecked]:
    for path in paths:
        is_changed = all(path in tree for tree in trees.all) and trees.head.oid(path) != trees.base.oid(path)
        # Go takes no version from `go.sum`.
        if trees.is_carried(path) and is_changed and not (path.endswith(".sum") or is_foreign(path) or is_test(path)):
            try:
                yield from _downgrades(trees, path)
            except Unreadable as error:
                yield NotChecked(path, error.reason)


def _downgrades(trees: Trees, path: str) -> Iterator[Finding | NotChecked]:
    old, base, head = (_lowest(tree, path) for tree in (trees.old, trees.base, trees.head))
    if not base:
        yield NotChecked(path, "the fork and the sync changed this lock file, whose form carrycheck does not read")
    raised = [
        name for name in base if name in old and old[name] != base[name] and versions.is_older(old[name], base[name])
    ]
    beside = (each for each in trees.folder(trees.base, dirname(path)) if each != path and language_of(each).importers)
    told = "\n".join(
        line for each in beside for line in set(trees.lines(trees.base, each)) - set(trees.lines(trees.old, each))
    )
    lowered = (name for name in raised if name in head and versions.is_older(head[name], base[name]))
    if lost := [name for name in lowered if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", told)]:
        yield rules.LOST.finding(
            path,
            f"The sync undid the fork's upgrade of {listing(lost)}, which only {basename(path)} had.",
            severity=None if len(raised) <= _MOST_TARGETED else Severity.WARNING,
            evidence=[f"{name} went from {base[name]} to {head[name]}." for name in lost[:_MOST_TARGETED]],
            remedy="Upgrade again with the package manager.",
            impact=Impact.BUILD,
            names=tuple(lost[:4]),
        )


def _lowest(tree: Snapshot, path: str) -> dict[str, str]:
    text, found = f"\n{tree.text(path)}", dict[str, str]()
    for name, version in next(filter(None, (re.findall(pattern, text) for pattern in _ENTRIES)), []):
        if name not in found or versions.is_older(version, found[name]):
            found[name] = version
    return found
