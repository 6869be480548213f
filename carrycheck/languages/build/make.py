"""Makefiles: rules, and variables expanded as far as they are written out. Nothing is run."""

from __future__ import annotations

import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from itertools import islice

from carrycheck import files, limits
from carrycheck.languages.build import shell
from carrycheck.languages.build.shell_words import guessed_value, printed_by
from carrycheck.languages.ci.jobs import GO_SETTINGS, UNKNOWN, Script, absolute, check_size

_ASSIGNMENT = re.compile(r"((?:(?:export|override|private)\s+)*)([^\s:=?+!]+)\s*(\?=|\+=|!=|:{0,3}=)\s*(.*)", re.DOTALL)
_DIRECTIVE = re.compile(
    r"(?:(?:export|override)\s+)?(ifn?eq|ifn?def|else|endif|define|endef|[-s]?include)(?![\w:-])\s*(.*)"
)
_COMMENT = re.compile(r"(?<!\\)#.*")
_LOCATING = re.compile(r"pwd|dirname|realpath|show-toplevel|go list")
_BRACKETS = {"(": re.compile("[()]"), "{": re.compile("[{}]")}
# Variables that refer to each other can grow without bound. Past these, a value is unknown.
_MOST_EXPANSIONS = 20_000
_DEEPEST = 30
_LONGEST_VALUE = 8000
_MOST_SHELL_CALLS = 10  # In one value. Each may span all those after it.


@dataclass(frozen=True)
class Assignment:
    name: str
    operator: str
    value: str
    conditional: bool = False
    line: int = 1
    exported: bool = False
    overriding: bool = False  # It beats a value from the command line.


@dataclass(frozen=True)
class Include:
    words: str
    line: int
    optional: bool


@dataclass
class Rule:
    targets: str
    prerequisites: str
    line: int
    recipe: list[tuple[str, int]] = field(default_factory=list)
    setting: Assignment | None = None  # `target: NAME = value`


@dataclass(frozen=True)
class Generator:
    """A line such as `$(eval ...)`, which may define any rule."""

    line: int


@dataclass(frozen=True)
class Export:
    """With no names, it exports every variable."""

    names: tuple[str, ...]


Statement = Assignment | Include | Rule | Generator | Export


def parse(data: bytes) -> list[Statement]:
    """Both sides of a conditional are read. Raises `ParseError` past the size limit."""
    check_size(data, limits.BUILD_FILE_BYTES)
    statements: list[Statement] = []
    rule = None
    conditions = 0
    defining = 0  # `define` may nest.
    for text, line in _logical_lines(files.text(data)):
        if text.startswith("\t") and rule and not defining:
            rule.recipe.append((text[1:], line))
            continue
        code = _COMMENT.sub("", " ".join(text.replace("\\\n", " ").split())).strip()
        directive = _DIRECTIVE.fullmatch(code)
        word = directive[1] if directive else ""
        if defining:
            defining += {"define": 1, "endef": -1}.get(word, 0)
        elif directive:
            conditions += word.startswith("if") - (word == "endif")
            if word == "define":
                defining = 1
                statements.append(Assignment(directive[2].rstrip(":=?+ "), "=", UNKNOWN))
            elif word.endswith("include"):
                statements.append(Include(directive[2], line, word != "include" or conditions > 0))
        elif not code:  # Blank lines and comments do not end a recipe.
            continue
        elif assignment := _assignment(code, line, conditional=conditions > 0):
            rule = None
            statements.append(assignment)
        elif code.partition(" ")[0] == "export":
            statements.append(Export(tuple(code.split()[1:])))
        elif rule := _rule(code, line):
            statements.append(rule)
        elif code.startswith(("$(eval", "$(call", "$(foreach")):
            statements.append(Generator(line))
    return statements


def _assignment(code: str, line: int, *, conditional: bool) -> Assignment | None:
    if not (match := _ASSIGNMENT.fullmatch(code)):
        return None
    modifiers, name, operator, value = match.groups()
    if operator == "!=":
        operator, value = "=", f"$(shell {value})"
    return Assignment(name, operator, value, conditional, line, "export" in modifiers, "override" in modifiers)


def _logical_lines(text: str) -> Iterator[tuple[str, int]]:
    pending: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        pending.append(line)
        if (len(line) - len(line.rstrip("\\"))) % 2 == 0:  # Two backslashes are one, and continue nothing.
            yield "\n".join(pending), number - len(pending) + 1
            pending = []


def _first_colon(text: str) -> int:
    """Outside `$(...)`, or -1."""
    depth = 0
    for match in re.finditer(r"[(){}:]", text):
        if depth == 0 and match[0] == ":":
            return match.start()
        depth += (match[0] in "({") - (match[0] in ")}")
    return -1


def _rule(code: str, line: int) -> Rule | None:
    colon = _first_colon(code)
    if colon < 0:
        return None
    targets, rest = code[:colon].rstrip("& "), code[colon:].lstrip(": \t")
    if setting := _assignment(rest, line, conditional=False):
        return Rule(targets, "", line, setting=setting)
    prerequisites, _, recipe = rest.partition(";")
    return Rule(targets, prerequisites, line, [(recipe, line)] if recipe.strip() else [])


# Each takes its words and the working directory.
_FUNCTIONS: dict[str, Callable[[list[str], str], list[str]]] = {
    "abspath": lambda words, cwd: [absolute(cwd, word) for word in words],
    "realpath": lambda words, cwd: [absolute(cwd, word) for word in words],
    "dir": lambda words, _: [UNKNOWN if UNKNOWN in word else f"{posixpath.dirname(word) or '.'}/" for word in words],
    "firstword": lambda words, _: words[:1],
    "lastword": lambda words, _: words[-1:],
    "strip": lambda words, _: words,
}


class Variables:
    """The variables of one run of make, in the folder `cwd` of the imagined file system."""

    def __init__(self, cwd: str, root: str, overrides: Mapping[str, str], env: Mapping[str, str]) -> None:
        self._cwd = cwd
        self._root = root
        self._overrides = dict(overrides)
        self._values: MutableMapping[str, str] = {"CURDIR": cwd, "PWD": cwd, "MAKE": "make", **env}
        self._exported = {*overrides, *env}
        self._budget = _MOST_EXPANSIONS

    def scoped(self, assignments: list[Assignment]) -> Variables:
        inner = Variables(self._cwd, self._root, self._overrides, {})
        inner._values, inner._exported = ChainMap({}, self._values), set(self._exported)
        for assignment in assignments:
            inner.assign(assignment)
        return inner

    def export(self, names: Iterable[str]) -> None:
        self._exported.update(names)

    def go_settings(self) -> dict[str, str]:
        """Those that the environment of a recipe holds."""
        defined = (name for name in GO_SETTINGS if name in self._values or name in self._overrides)
        return {name: self.expand(f"$({name})").strip() for name in defined if name in self._exported}

    def assign(self, assignment: Assignment) -> None:
        name, operator, value = assignment.name, assignment.operator, assignment.value
        if assignment.exported:
            self._exported.add(name)
        if assignment.overriding and name in self._overrides:
            self._values[name] = self._overrides.pop(name)
        known = self._values.get(name)
        if operator.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        elif operator == "+=":
            value = f"{known or ''} {UNKNOWN if assignment.conditional else value}"
        if known is None or operator == "+=":
            self._values[name] = value
        elif operator != "?=":
            self._values[name] = UNKNOWN if assignment.conditional and known != value else value

    def recipe(self, rule: Rule) -> list[tuple[str, int]]:
        """The lines as the shell gets them."""
        return [(self.expand(text).lstrip("@+- \t"), line) for text, line in rule.recipe]

    def expand(self, text: str) -> str:
        self._budget = _MOST_EXPANSIONS
        return self._expand(text, 0)

    def _expand(self, text: str, depth: int) -> str:
        if "$" not in text:
            return text
        parts, at = [], 0
        while (dollar := text.find("$", at)) >= 0:
            self._budget -= 1
            if depth > _DEEPEST or self._budget < 0:
                return UNKNOWN
            parts.append(text[at:dollar])
            opener = text[dollar + 1 : dollar + 2]
            if opener not in ("(", "{"):
                parts.append("$" if opener == "$" else self._lookup(opener, depth))
                at = dollar + 2
                continue
            end = _closing(text, dollar + 1)
            parts.append(self._reference(text[dollar + 2 : end], depth) + "\\\n" * text.count("\n", dollar, end))
            at = end + 1
        value = "".join([*parts, text[at:]])
        return value if depth == 0 or len(value) <= _LONGEST_VALUE else UNKNOWN

    def _lookup(self, name: str, depth: int) -> str:
        if name in self._overrides:
            return self._overrides[name]
        value = self._expand(self._values.get(name, UNKNOWN), depth + 1)
        return guessed_value(name) if value == UNKNOWN else value

    def _reference(self, inside: str, depth: int) -> str:
        name, _, argument = inside.partition(" ")
        if not argument or "$" in name:
            return self._lookup(self._expand(inside, depth + 1), depth)
        if name == "shell":
            # Only the commands that say where things are can be known, and most others are not worth parsing.
            if not _LOCATING.search(argument):
                return UNKNOWN
            script = Script(f"echo $({self._expand(argument, depth + 1)})", (1,), self._cwd)
            found = shell.commands(script, self._root)
            return printed_by(found[-1].words, self._cwd, self._root) if found else UNKNOWN
        if name == "patsubst" and argument.startswith("%/,%,"):
            return self._expand(argument.removeprefix("%/,%,"), depth + 1).strip().removesuffix("/")
        if name not in _FUNCTIONS:
            return UNKNOWN
        return " ".join(_FUNCTIONS[name](self._expand(argument, depth + 1).split(), self._cwd))


def shell_calls(text: str) -> list[str]:
    """The commands in each `$(shell ...)`."""
    starts = [match.start() for match in islice(re.finditer(r"\$[({]shell ", text), _MOST_SHELL_CALLS)]
    return [text[start + len("$(shell ") : _closing(text, start + 1)] for start in starts]


def _closing(text: str, opening: int) -> int:
    depth = 0
    for match in _BRACKETS[text[opening]].finditer(text, opening):
        depth += 1 if match[0] == text[opening] else -1
        if depth == 0:
            return match.start()
    return len(text)
