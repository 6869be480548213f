"""Text that a build replaces with `sed`, which says nothing when it finds none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import dirname

from carrycheck.checks.references import rules
from carrycheck.conventions import roles
from carrycheck.conventions.paths import resolved
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, Impact, Place
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of

_COMMAND = re.compile(r"(?m)^[^#\n]*?\bsed (?:\\\n|.)*")
_SUBSTITUTION = re.compile(r"""["' ]s([/|#@,])((?:\\.|(?!\1)[^\\\n])++)\1((?:\\.|(?!\1)[^\\\n])*+)\1""")
_FILE = re.compile(r"(?<![^\s\"'])[\w.][\w./-]*+(?![^\s\"';)])")
_ESCAPED = re.compile(r"""\\([./"])""")
# All of a pattern but plain text and dots: variables, classes, groups, anchors and whatever may be repeated.
_NOT_PLAIN = re.compile(r"\$+(?:\{.*?\}|\(.*?\)|\w*)|\[.*?\]+[*+?]?|\\?.?(?:\\?[*+?]|\\?\{.*?\})|\\.|[()^\"']")
_SHORTEST = 5


def subjects(tree: Snapshot, touched: list[str]) -> list[str]:
    builds = (path for path in touched if language_of(path).has_commands and roles.impact_of(path) is Impact.BUILD)
    return [path for path in builds if path in tree]


def faults(tree: Snapshot, base: Snapshot, file: str) -> Iterator[Finding]:
    source = ""
    with suppress(Unreadable):  # The search for stale paths names it.
        source = tree.text(file) if tree is not base and b"sed " in tree.read(file) else ""
    for command in _COMMAND.finditer(source):
        named = (resolved(folder, x) for x in _FILE.findall(command[0]) for folder in ("", dirname(file)))
        targets = [path for path in dict.fromkeys(named) if path and path in base and path in tree]
        for _, pattern, replacement in _SUBSTITUTION.findall(command[0]) if targets else ():
            wanted, given = _longest_text(pattern), _longest_text(replacement)
            had = [path for path in targets if wanted in base.text(path)]
            is_done = len(given) >= _SHORTEST and all(given in tree.text(x) and given not in base.text(x) for x in had)
            is_gone = had and not any(wanted in tree.text(path) for path in targets)
            if len(wanted) >= _SHORTEST and "|" not in pattern and is_gone and not is_done:
                yield rules.NAME_GONE.finding(
                    file,
                    f"It replaces `{wanted.strip()}` with sed, which {had[0]} no longer has, so nothing is replaced.",
                    symbol=wanted.strip(),
                    line=source.count("\n", 0, command.start()) + 1,
                    places=(Place("its target", had[0]),),
                    impact=Impact.BUILD,
                    old=wanted,
                )


def _longest_text(pattern: str) -> str:
    return max(_NOT_PLAIN.split(_ESCAPED.sub(r"\1", pattern)), key=len)
