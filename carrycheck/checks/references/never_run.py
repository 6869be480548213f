"""Tests and workflows that their runner never sees, because of their file's name."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from carrycheck.checks.references import rules
from carrycheck.checks.references.facts import Fault, Site, listed
from carrycheck.conventions.roles import is_foreign, is_go_test
from carrycheck.errors import Unreadable
from carrycheck.findings import Impact
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.go import functions

_WORKFLOW_KEYS = (re.compile(r"""(?m)^["']?on["']?:"""), re.compile(r"(?m)^jobs:"))
# Names by which people switch a workflow off, or keep a template of one.
_SWITCHED_OFF = re.compile(r"(?i)\.ya?ml[._~-]|disable|\.(?:md|txt|off|bak|old|in|j2|tmpl|tpl|template|example)$")


def _is_invisible(letter: str) -> bool:
    return unicodedata.category(letter)[0] in "CZ" or unicodedata.category(letter) == "Mn"


def _escaped(name: str) -> str:
    """What is not plain ASCII is spelled out, since it may be invisible or look like another letter."""
    return "".join(letter if "!" <= letter <= "~" else f"<U+{ord(letter):04X}>" for letter in name)


def _visible(path: str) -> str:
    return path if path.isascii() and path[-1:].isalnum() else "".join(c for c in path if not _is_invisible(c))


def is_candidate(path: str) -> bool:
    if posixpath.dirname(path) == ".github/workflows":
        return not path.endswith((".yml", ".yaml"))
    return _visible(path).endswith(".go") and not is_go_test(path) and not is_foreign(path)


def faults(tree: Snapshot, path: str) -> Iterator[Fault]:
    """Raises `Unreadable`."""
    if path in tree and tree.entries[path].is_file and is_candidate(path):
        yield from _tests(tree, path) if _visible(path).endswith(".go") else _workflow(tree, path)


def _workflow(tree: Snapshot, path: str) -> Iterator[Fault]:
    name = posixpath.basename(path)
    if not _SWITCHED_OFF.search(name) and all(key.search(tree.text(path)) for key in _WORKFLOW_KEYS):
        message = f"GitHub never runs this workflow, because its name, {_escaped(name)}, does not end in .yml or .yaml."
        yield Fault(rules.WORKFLOW_NEVER_RUNS, Site(path, 1), _escaped(name), message, impact=Impact.TESTS)


def _tests(tree: Snapshot, path: str) -> Iterator[Fault]:
    data = tree.read(path)
    if b"*testing.T" not in data or not functions.tests(data):
        return
    from carrycheck.languages.go import syntax, testing

    found = testing.test_functions(tree.parsed(path, syntax.parse))
    lines = {function.name: syntax.line(function.node) for function in found if function.name.startswith("Test")}
    if unused := _unused(tree, path, list(lines)):
        name = _escaped(posixpath.basename(path))
        message = f"go test never runs {listed(unused)}, because the file's name, {name}, does not end in _test.go."
        site = Site(path, lines[unused[0]])
        yield Fault(rules.TEST_NEVER_RUNS, site, unused[0], message, impact=Impact.TESTS, weight=len(unused))


def _unused(tree: Snapshot, path: str, names: list[str]) -> list[str]:
    """A suite that others share is written this way on purpose, and something then calls or lists its functions."""
    folder = posixpath.dirname(path)
    imported = f'/{posixpath.basename(folder)}"'.encode(errors="replace")
    for other in tree.files(".go"):
        nearby = posixpath.dirname(other) == folder
        if not names or is_foreign(other) or not (nearby or "test" in other or "e2e" in other):
            continue
        with suppress(Unreadable):
            data = tree.read(other)
            if nearby or imported in data:
                code = (
                    re.sub(rb'//.*|"(?:[^"\\\n]|\\.)*"', b"", functions.without_names(data)) if b"Test" in data else b""
                )
                used = set(re.findall(rb"\bTest\w*", code))
                names = [name for name in names if name.encode() not in used]
    return names
