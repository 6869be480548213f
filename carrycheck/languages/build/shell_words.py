"""The value of a shell word, as far as it can be known without running anything."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from tree_sitter import Node

from carrycheck.languages.ci.jobs import LONGEST_VALUE, SOMEWHERE, UNKNOWN, absolute
from carrycheck.languages.grammars import text as text_of

BREAK = "\ue003"  # Parts the words of an array or of an unquoted value.
POSITIONAL = tuple("123456789@*")

_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
_EXPANSION = re.compile(r"\$\{?(\w+|[@*])(?:\[[@*0]\])?(?:(:?[-=?]|%%?|##?)(.*))?\}?", re.DOTALL)
# A variable of such a name, set by the caller or a sourced file, holds some folder of the repository.
_ROOT_NAME = re.compile(r"(?i)(?:\w+_)?(?:root|(?:repo|project|root|src|source|base|top)_?(?:dir|path|root))")
_FOREIGN_ROOT = re.compile(r"(?i)go_?root|te?mp|install|cache|out|build|dest|sys")
_ESCAPE = re.compile(r"\\(.)")
_WINDOWS_SLASH = re.compile(r"(?<=[\w.])\\(?=\w)")  # Nobody escapes a letter, so the step is for another shell.
_BLANKS = re.compile(r"\s+")


def positional(arguments: Sequence[str]) -> dict[str, str]:
    """`$1` to `$9`, `$@` and `$*`."""
    return dict(zip("123456789", arguments, strict=False)) | dict.fromkeys("@*", BREAK.join(arguments))


def guessed_value(name: str) -> str:
    """Of a variable that something unread has set."""
    return SOMEWHERE if _ROOT_NAME.fullmatch(name) and not _FOREIGN_ROOT.search(name) else UNKNOWN


class Words:
    """`output_of` runs the inside of a `$(...)`, and says what it prints."""

    def __init__(self, variable: Callable[[str], str | None], output_of: Callable[[Node], str]) -> None:
        self._variable = variable
        self._output_of = output_of

    def split(self, node: Node) -> list[str]:
        value = self.value(node)
        return [word for word in value.split(BREAK) if word] if BREAK in value or node.type in _EXPANSIONS else [value]

    def value(self, node: Node, *, quoted: bool = False) -> str:
        value = self._value(node, quoted)
        return value if len(value) <= LONGEST_VALUE else UNKNOWN

    def _value(self, node: Node, quoted: bool) -> str:
        kind = node.type
        if kind in ("word", "number", "variable_name", "test_operator", "==", "="):
            text = text_of(node)
            return _ESCAPE.sub(r"\1", _WINDOWS_SLASH.sub("/", text)) if "\\" in text else text
        if kind == "raw_string":
            return text_of(node)[1:-1]
        if kind == "string":
            return self._string(node)
        if kind in ("concatenation", "command_name"):
            return "".join(self.value(child, quoted=quoted) for child in node.children)
        if kind == "array":
            return BREAK.join(self.value(child) for child in node.named_children if child.type != "comment")
        if kind in _EXPANSIONS:
            value = self._output_of(node) if kind == "command_substitution" else self._expansion(node)
            return value if quoted else _BLANKS.sub(BREAK, value)
        if kind == "process_substitution":
            self._output_of(node)
        return UNKNOWN

    def _string(self, node: Node) -> str:
        source, at, parts = node.text or b"", 1, []
        for child in node.named_children:
            if child.type != "string_content":
                # The grammar counts blanks before an expansion as part of it.
                start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
                parts += [_unescaped(source[at:start]), self.value(child, quoted=True)]
                at = child.end_byte - node.start_byte
        return "".join([*parts, _unescaped(source[at:-1])])

    def _expansion(self, node: Node) -> str:
        text = text_of(node).strip()
        match = _EXPANSION.fullmatch(text.removesuffix("}") if text.startswith("${") else text)
        if not match:
            return UNKNOWN
        name, operator, operand = match[1], match[2] or "", match[3] or ""
        value = self._variable(name)
        if operator.endswith(("-", "=")) and not value:
            defaults = node.named_children[1:]
            return "".join(self.value(child, quoted=True) for child in defaults) if defaults else operand
        if value is None:
            return guessed_value(name)
        if operator.startswith(("%", "#")):
            return UNKNOWN if UNKNOWN in value or "$" in operand else _trimmed(value, operator, operand)
        return value


def _unescaped(raw: bytes) -> str:
    text = raw.decode("utf-8", "replace")
    return re.sub(r'\\(["$`\\])', r"\1", text.replace("\\\n", "")) if "\\" in text else text


def _trimmed(value: str, operator: str, pattern: str) -> str:
    """`${value%pattern}` and its three relatives."""
    lengths = range(len(value), -1, -1) if len(operator) == 2 else range(len(value) + 1)
    for length in lengths:
        cut = length if operator[0] == "#" else len(value) - length
        part, rest = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatchcase(part, pattern):
            return rest
    return value


def printed_by(words: tuple[str, ...], cwd: str, root: str) -> str:
    """What the few commands print with which scripts find their way around."""
    name, operands = words[0], [word for word in words[1:] if not word.startswith("-")]
    if name == "pwd":
        return cwd
    if name == "git" and "--show-toplevel" in words:
        return root
    if name == "echo":
        return " ".join(operands)
    if name == "go" and operands[:1] == ["list"] and len(operands) == len(words) - 1:
        return " ".join(operands[1:])
    if len(operands) == 1 and not operands[0].endswith(UNKNOWN):
        if name == "dirname":
            return posixpath.dirname(operands[0].rstrip("/")) or "."
        if name in ("realpath", "readlink"):
            return absolute(cwd, operands[0])
    return UNKNOWN
