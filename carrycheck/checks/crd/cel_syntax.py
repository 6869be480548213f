"""The text of a CEL rule as tokens, and as a tree."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from carrycheck.errors import ParseError

Tokens = tuple[str, ...]

_QUOTES = ('"""', "'''", '"', "'")
_RAW = "|".join(f"{quote}.*?{quote}" for quote in _QUOTES)
_COOKED = "|".join(rf"{quote}(?:\\.|[^\\])*?{quote}" for quote in _QUOTES)
_TOKEN = re.compile(
    rf"[bB]?(?:[rR](?:{_RAW})|{_COOKED})|//[^\n]*|(?:\d*\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?|\w+|&&|\|\||[=!<>]=|\S",
    re.DOTALL,
)
_STRING = re.compile(rf"[bB]?([rR]?)({'|'.join(_QUOTES)})(.*)\2", re.DOTALL)
_BACKSLASH = re.compile(r"\\(?:[xX](\w{2})|u(\w{4})|U(\w{8})|([0-3][0-7]{2})|(.))", re.DOTALL)
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
# How a rule spells a field whose name is no identifier, or a reserved word.
_ESCAPE = re.compile(r"__([a-z]+)__")
_ESCAPED = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}
_LEVELS = (("||",), ("&&",), ("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}


def tokens(rule: str) -> Tokens:
    """The rule without its layout and comments. A string is its value in single quotes, however it was spelled."""
    return tuple(_plain(token) for token in _TOKEN.findall(rule) if not token.startswith("//"))


def _plain(token: str) -> str:
    if string := _STRING.fullmatch(token):
        return f"'{string[3] if string[1] else _BACKSLASH.sub(_character, string[3])}'"
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), token)


def _character(escape: re.Match[str]) -> str:
    if escape[5]:
        return _CONTROLS.get(escape[5], escape[5])
    try:
        return chr(int(escape[escape.lastindex or 0], 8 if escape[4] else 16))
    except (ValueError, OverflowError):
        return escape[0]


class Node(NamedTuple):
    """`kind` is name, string, constant, field, call, method, list or map. An operator is a call of its sign."""

    kind: str
    text: str = ""
    parts: tuple[Node, ...] = ()


@lru_cache(maxsize=1024)
def parse(rule: str) -> Node:
    """Raises `ParseError`."""
    parser = _Parser(tokens(rule))
    try:
        tree = parser.expression()
    except RecursionError:
        raise ParseError("is nested too deeply") from None
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, words: Tokens) -> None:
        self._rest = ["", *reversed(words)]  # The next one last, and "" for the end.

    def expression(self) -> Node:
        test = self._binary(0)
        if not self._take("?"):
            return test
        yes = self._binary(0)
        self.expect(":")
        return Node("call", "?", (test, yes, self.expression()))

    def expect(self, token: str) -> None:
        if not self._take(token):
            raise self._stuck()

    def _stuck(self) -> ParseError:
        return ParseError(f"has an unexpected {self._rest[-1]}" if self._rest[-1] else "ends too early")

    def _take(self, token: str) -> bool:
        if is_next := self._rest[-1] == token:
            self._rest.pop()
        return is_next

    def _binary(self, least: int) -> Node:
        left = self._unary()
        while (level := _PRECEDENCE.get(self._rest[-1], -1)) >= least:
            left = Node("call", self._rest.pop(), (left, self._binary(level + 1)))
        return left

    def _unary(self) -> Node:
        if self._rest[-1] in ("!", "-"):
            sign, operand = self._rest.pop(), self._unary()
            return operand if (sign, operand.kind) == ("-", "constant") else Node("call", sign, (operand,))
        node = self._primary()
        while self._rest[-1] in (".", "[", "{"):
            if self._take("["):
                node = Node("call", "[]", (node, *self._items("]")))
            elif self._take("{"):  # A message, such as `Object{...}`.
                node = Node("map", parts=self._items("}"))
            else:
                self.expect(".")
                self._take("?")
                name = self._name()
                node = (
                    Node("method", name, (node, *self._items(")"))) if self._take("(") else Node("field", name, (node,))
                )
        return node

    def _primary(self) -> Node:
        if self._take("("):
            inner = self.expression()
            self.expect(")")
            return inner
        for kind, opening, closing in (("list", "[", "]"), ("map", "{", "}")):
            if self._take(opening):
                return Node(kind, parts=self._items(closing))
        if len(self._rest[-1]) > 1 and self._rest[-1][0] == "'":
            return Node("string", self._rest.pop()[1:-1])
        if re.match(r"\.?\d|(?:true|false|null)$", self._rest[-1]):
            return Node("constant", self._rest.pop())
        self._take(".")
        name = self._name()
        return Node("call", name, self._items(")")) if self._take("(") else Node("name", name)

    def _name(self) -> str:
        if not re.match(r"[./-]*\w", self._rest[-1]):
            raise self._stuck()
        return self._rest.pop()

    def _items(self, closing: str) -> tuple[Node, ...]:
        items = []
        while not self._take(closing):
            self._take("?")
            items.append(self.expression())
            if self._rest[-1] != closing and not (closing == "}" and self._take(":")):
                self.expect(",")
        return tuple(items)
