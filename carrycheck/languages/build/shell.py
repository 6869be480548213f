"""Lists the commands of a shell script, each with its expanded words and working directory. Nothing is run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from carrycheck import limits
from carrycheck.errors import ParseError
from carrycheck.languages import grammars
from carrycheck.languages.build.shell_words import BREAK, POSITIONAL, Words, positional, printed_by
from carrycheck.languages.ci.jobs import ROOT, SOMEWHERE, UNKNOWN, Script, absolute, check_size, go_settings
from carrycheck.languages.grammars import text as text_of

_DEEPEST = 100
# Loops and calls repeat statements. These bounds keep the work near the size of the script.
_MOST_ROUNDS = 24
_MOST_CALLS = 6
_MOST_STATEMENTS = 50_000
_UNROLL_UNTIL = 5_000  # Past so many statements, a loop is read once.
# Half of a script's commands only print, and their words are not worth expanding.
_MESSAGE = re.compile(rb"(?:echo|printf|log_\w+|exit|return)(?:\s(?:[^$`<>]|\$(?!\())*+)?")
_BRANCHES = ("if_statement", "case_statement", "while_statement", "c_style_for_statement")
_BUILTINS = ("cd", "pushd", "popd", "read", "mapfile", "readarray", "shift")  # Those that change the state.
_CLAUSES = ("elif_clause", "else_clause", "case_item")


@dataclass(frozen=True)
class Command:
    """A redirection is listed as a command named `<` or `>`, and a `[ ... ]` as one named `test`.

    An exported path is listed as `export`, with the variable in `env`.
    """

    words: tuple[str, ...]
    cwd: str
    line: int
    env: Mapping[str, str]


@dataclass
class _State:
    cwd: str
    variables: dict[str, str]
    stack: tuple[str, ...] = ()
    previous: str = UNKNOWN
    printed: str = UNKNOWN
    functions: dict[str, Node] = field(default_factory=dict)

    def copy(self) -> _State:
        return _State(self.cwd, dict(self.variables), self.stack, self.previous, UNKNOWN, self.functions)


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


@lru_cache(maxsize=2048)
def _tree(text: str) -> Node:
    check_size(text, limits.SHELL_BYTES)
    root = grammars.parse(_parser(), text.encode("utf-8", "replace") + b"\n").root_node
    if root.descendant_count > limits.SHELL_NODES:
        raise ParseError(f"its shell code has more than {limits.SHELL_NODES:,} parts")
    return root


def commands(script: Script, root: str = ROOT) -> list[Command]:
    """`root` is what `git rev-parse --show-toplevel` prints. Raises `ParseError` past the limits."""
    reader = _Reader(script, root)
    try:
        reader.read(_tree(script.text))
    except RecursionError as error:
        raise ParseError(f"its shell code nests deeper than {_DEEPEST} levels", script.lines[0]) from error
    return reader.found


class _Reader:
    def __init__(self, script: Script, root: str) -> None:
        self.found: list[Command] = []
        self._lines = script.lines
        self._knows_its_arguments = UNKNOWN not in script.env.get("@", UNKNOWN)
        self._root = root
        self._state = _State(script.cwd, dict(script.env))
        self._words = Words(self._variable, self._output_of)
        self._calls: dict[str, set[tuple[str, ...]]] = {}
        self._depth = 0
        self._capturing = False  # Inside `$(...)`, where it matters what a command prints.
        self._statements = 0

    def read(self, program: Node) -> None:
        self._run(program)
        if self._knows_its_arguments:
            return
        for name, body in list(self._state.functions.items()):
            if name not in self._calls:  # Another script calls it, from who knows where.
                self._state.cwd = SOMEWHERE
                self._apart([body])

    def _line(self, node: Node) -> int:
        return self._lines[min(node.start_point[0], len(self._lines) - 1)]

    def _variable(self, name: str) -> str | None:
        return self._state.cwd if name == "PWD" else self._state.variables.get(name)

    def _output_of(self, node: Node) -> str:
        outer = self._capturing
        self._capturing = outer or node.type != "subshell"
        printed = self._apart(node.named_children).printed
        self._capturing = outer
        return printed

    def _apart(self, nodes: Iterable[Node]) -> _State:
        """Runs statements as a subshell would, and returns the state that they end in."""
        outer, self._state = self._state, self._state.copy()
        for node in nodes:
            self._run(node)
        inner, self._state = self._state, outer
        return inner

    def _emit(self, words: Iterable[str], node: Node, env: dict[str, str] | None = None) -> None:
        state = self._state
        self.found.append(
            Command(tuple(words), state.cwd, self._line(node), go_settings(state.variables) | (env or {}))
        )

    def _run(self, node: Node) -> None:
        self._depth += 1
        self._statements += 1
        if self._depth > _DEEPEST:
            raise ParseError(f"its shell code nests deeper than {_DEEPEST} levels", self._line(node))
        if self._statements > _MOST_STATEMENTS:
            raise ParseError(f"its shell code unrolls to more than {_MOST_STATEMENTS:,} statements", self._line(node))
        self._dispatch(node)
        self._depth -= 1

    def _dispatch(self, node: Node) -> None:
        kind, state = node.type, self._state
        if kind == "command":
            self._command(node)
        elif kind == "variable_assignment":
            name, value = self._assignment(node)
            state.variables[name] = value
            if node.parent and node.parent.children[0].type == "export" and "/" in value:
                self._emit(["export"], node, {name: value})
        elif kind in ("list", "redirected_statement"):
            for part in _chain(node):
                self._run(part)
        elif kind in ("subshell", "command_substitution"):
            state.printed = self._output_of(node)
        elif kind == "pipeline":
            for part in node.named_children:
                self._apart([part])
            state.printed = UNKNOWN
        elif kind == "file_redirect":
            self._redirect(node)
        elif kind == "test_command":
            self._emit(["test", *self._operands(node)], node)
        elif kind == "function_definition":
            if body := node.child_by_field_name("body"):
                state.functions[text_of(node.child_by_field_name("name"))] = body
        elif kind == "for_statement":
            self._loop(node)
        elif kind in _BRANCHES:
            parts = node.named_children
            first = [part for part in parts if part.type not in _CLAUSES]
            arms = [first, *([part] for part in parts if part.type in _CLAUSES)]
            self._join([self._apart(arm) for arm in arms])
        elif kind == "ERROR":
            state.cwd = UNKNOWN if b"cd " in (node.text or b"") else state.cwd
        elif kind != "heredoc_body":
            for child in node.named_children:
                self._run(child)

    def _join(self, outcomes: list[_State]) -> None:
        """Keeps what holds whichever way the branches went. A variable that only one of them sets takes that value."""
        state = self._state
        if any(outcome.cwd != state.cwd for outcome in outcomes):
            state.cwd = UNKNOWN
        outcomes = [outcome for outcome in outcomes if outcome.variables != state.variables]
        for name in {name for outcome in outcomes for name, _ in outcome.variables.items() - state.variables.items()}:
            values = {other.variables[name] for other in (state, *outcomes) if other.variables.get(name)}
            state.variables[name] = values.pop() if len(values) == 1 else UNKNOWN

    def _loop(self, node: Node) -> None:
        name = text_of(node.child_by_field_name("variable"))
        values = [word for value in node.children_by_field_name("value") for word in self._words.split(value)]
        if patterns := [value for value in values if "*" in value]:
            self._emit(["ls", *patterns], node)
        outcomes = []
        rolled = not values or len(values) > _MOST_ROUNDS or self._statements > _UNROLL_UNTIL
        for value in [UNKNOWN] if rolled else values:
            self._state.variables[name] = UNKNOWN if "*" in value or not value else value
            outcomes.append(self._apart(node.children_by_field_name("body")))
        self._join(outcomes)

    def _operands(self, node: Node) -> list[str]:
        if node.type == "test_command" or node.type.endswith("_expression"):
            return [word for child in node.named_children for word in self._operands(child)]
        return self._words.split(node)

    def _assignment(self, node: Node) -> tuple[str, str]:
        name, given = text_of(node.child_by_field_name("name")), node.child_by_field_name("value")
        value = self._words.value(given, quoted=True) if given else ""
        if "[" in name:  # One element is set, so the array is no longer what it was given as.
            return name.partition("[")[0], UNKNOWN
        if node.children[1].type == "+=":
            between = BREAK if given and given.type == "array" else ""
            value = self._state.variables.get(name, "") + between + value
        return name, value

    def _redirect(self, node: Node) -> None:
        operator = next((child.type for child in node.children if not child.is_named), "")
        for target in node.children_by_field_name("destination")[:1]:
            if target.type != "number":
                self._emit(["<" if operator == "<" else ">", self._words.value(target, quoted=True)], node)

    def _command(self, node: Node) -> None:
        if not self._capturing and _MESSAGE.fullmatch(node.text or b""):
            return
        words: list[str] = []
        env = {}
        for child in node.named_children:
            if child.type == "variable_assignment":
                name, value = self._assignment(child)
                env[name] = value
            elif child.type.endswith("_redirect") or child.type == "subshell":
                self._run(child)
            elif child.type != "comment":
                words += self._words.split(child)
        if not words or node.has_error:
            return
        state = self._state
        if words[0] in state.functions:
            self._call(words)
            return
        self._emit(words, node, env)
        if self._capturing:
            state.printed = printed_by(tuple(words), state.cwd, self._root)
        if words[0] in _BUILTINS:
            self._builtin(words)

    def _builtin(self, words: list[str]) -> None:
        state = self._state
        operands = [word for word in words[1:] if word == "-" or not word.startswith("-")]
        if words[0] in ("cd", "pushd"):
            target = operands[0] if operands and not operands[0].startswith("~") else UNKNOWN
            state.stack += (state.cwd,) if words[0] == "pushd" else ()
            state.previous, state.cwd = state.cwd, state.previous if target == "-" else absolute(state.cwd, target)
        elif words[0] == "popd":
            state.cwd, state.stack = (state.stack or (UNKNOWN,))[-1], state.stack[:-1]
        else:
            state.variables.update(dict.fromkeys(POSITIONAL if words[0] == "shift" else operands, UNKNOWN))

    def _call(self, words: list[str]) -> None:
        state = self._state
        state.printed = UNKNOWN
        earlier, call = self._calls.setdefault(words[0], set()), (state.cwd, *words)
        if call in earlier or len(earlier) >= _MOST_CALLS:
            return
        earlier.add(call)
        outer = {name: state.variables.pop(name) for name in POSITIONAL if name in state.variables}
        state.variables.update(positional(words[1:]))
        self._run(state.functions[words[0]])
        for name in POSITIONAL:
            state.variables.pop(name, None)
        state.variables.update(outer)
        state.printed = UNKNOWN


def _chain(node: Node) -> list[Node]:
    """The parts of `a && b > file || c`, which the grammar nests to the left without bound."""
    parts: list[Node] = []
    while node.type in ("list", "redirected_statement") and node.named_children:
        node, *rest = node.named_children
        parts += reversed(rest)
    return [node, *reversed(parts)] if node.named_children else parts[::-1]


def fault(text: str) -> ParseError | None:
    try:
        line = grammars.error_line(grammars.parse(_parser(), text.encode("utf-8", "replace") + b"\n").root_node)
    except ParseError as error:
        return error
    return ParseError("not a valid shell script", line) if line else None
