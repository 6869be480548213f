"""Where manifests pass a flag or set a gate, and to which program. Read as text, so that templates count too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import dirname

from carrycheck.checks.rollout.changes import Changes
from carrycheck.files import decode
from carrycheck.languages.go import gomod

_FLAG = re.compile(r"""(?:(?<![\w-])--|(?:^\s*- +["']?|["']|[\[,] *)-)([A-Za-z][\w.-]*)""")
_COMMENT = re.compile(r"(?:^|\s)#.*|\{\{-? */\*.*")
_ENTRY = re.compile(r" *- +\w+:(?: |$)")
_PROGRAM = re.compile(r"(?:image|command):\s*(?:-\s+|\[)?([^\n]+)")
_PROSE = re.compile(r"\s*(?:- )?(?:description|summary|message|help):")
_NO_NAME = frozenset({"", "cmd", "app", "pkg", "internal", "options", "flags", "config", "main"})
# What kubebuilder and its like call a project's one program.
_SCAFFOLDED = ("manager", "controller")


@dataclass(frozen=True)
class Use:
    path: str
    line: int
    beside: frozenset[str] = frozenset()  # The container's other flags.
    program: str = ""  # Its image and command, without their folders.

    def starts(self, changes: Changes, source: str, known: set[str], rivals: set[str]) -> bool:
        """Whether it starts the program of a Go file. That defines `known`, and `rivals` define a flag of this name."""
        own = _folders(source)
        if named := [rival for rival in rivals if self._names(_folders(rival) - own)]:
            return not named
        if self._names(own - {name for rival in rivals for name in _folders(rival)}):
            return True
        if rivals:
            return False
        if self._names({*_module_names(changes, source), *_SCAFFOLDED}) and not self._is_foreign(known):
            return True
        shared = len(self.beside & known)
        return 2 * shared >= len(self.beside) and bool(shared or not self.program)

    def _is_foreign(self, known: set[str]) -> bool:
        """One or two flags may come from a library, such as a logger's."""
        return len(self.beside) > 2 and not self.beside & known

    def _names(self, names: set[str]) -> bool:
        return any(re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z-])", self.program) for name in names)


def _folders(path: str) -> set[str]:
    return set(dirname(path).lower().split("/")) - _NO_NAME


def _module_names(changes: Changes, source: str) -> Iterator[str]:
    above = (path for path in changes.new.files("go.mod") if source.startswith(path.removesuffix("go.mod")))
    for _, data in changes.contents(changes.new, above):
        yield from filter(None, [re.sub(r"/v\d+$", "", gomod.parse(data).value("module")).rpartition("/")[2].lower()])


def _lines(changes: Changes, word: str) -> Iterator[tuple[str, list[str]]]:
    for path, data in changes.live_manifests(changes.deployed):
        if word.encode() in data:
            yield path, ["" if _PROSE.match(line) else _COMMENT.sub("", line) for line in decode(data).split("\n")]


def of_flag(changes: Changes, name: str) -> Iterator[Use]:
    for path, lines in _lines(changes, f"-{name}"):
        for index, line in enumerate(lines):
            if name in _FLAG.findall(line):
                container = _container(lines, index)
                beside = frozenset(flag for each in container for flag in _FLAG.findall(each)) - {name}
                named = (each for each in _PROGRAM.findall("\n".join(container)) if "{{" not in each)
                program = " ".join(re.split(r"[\s,]", each)[0].rpartition("/")[2].lower() for each in named)
                yield Use(path, index + 1, beside, program)


def of_gate(changes: Changes, name: str, value: str = "") -> Iterator[Use]:
    """To this value, or to any. A chart's values may list it as `name`, with `enabled` on the next line."""
    gate = re.escape(name)
    given, listed = (f"(?i:{value})", rf"""["']?,?\s+enabled: {value}""") if value else (r"(?:true|false|\{\{)", "")
    setting = re.compile(rf"""(?<![\w.]){gate}["']? *[=:] *["']?{given}|name: ["']?{gate}\b{listed}""")
    for path, lines in _lines(changes, name):
        if re.search(r"(?i)feature[-_]?gates", source := "\n".join(lines)):
            numbers = (source.count("\n", 0, found.start()) + 1 for found in setting.finditer(source))
            yield from (Use(path, number) for number in dict.fromkeys(numbers))


def _indent(line: str) -> int | None:
    text = line.lstrip()
    return len(line) - len(text) if text and not text.startswith("{{") else None


def _container(lines: list[str], index: int) -> list[str]:
    """The entry of a list that holds the line, or else its document."""
    start, depth = index, len(lines[index]) - len(lines[index].lstrip()) + 1
    while start > 0 and not lines[start].startswith("---"):
        indent = _indent(lines[start])
        if indent is not None and indent < depth:
            if _ENTRY.match(lines[start]):
                break
            depth = indent
        start -= 1
    margin = (_indent(lines[start]) or 0) if _ENTRY.match(lines[start]) else -1
    after = ((at, _indent(lines[at])) for at in range(index + 1, len(lines)))
    ends = (at for at, indent in after if lines[at].startswith("---") or (indent is not None and indent <= margin))
    return lines[start : next(ends, len(lines))]
