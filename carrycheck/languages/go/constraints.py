"""Which files the go command compiles: `//go:build`, `// +build`, name suffixes and the folders that it skips."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from carrycheck import limits
from carrycheck.errors import ParseError
from carrycheck.files import decode

_UNIX = frozenset(
    {"aix", "android", "darwin", "dragonfly", "freebsd", "hurd", "illumos", "ios", "linux", "netbsd", "openbsd"}
    | {"solaris"}
)
SYSTEMS = _UNIX | {"js", "nacl", "plan9", "wasip1", "windows", "zos"}
ARCHITECTURES = frozenset(
    {"386", "amd64", "amd64p32", "arm", "armbe", "arm64", "arm64be", "loong64", "mips", "mipsle", "mips64", "mips64le"}
    | {"mips64p32", "mips64p32le", "ppc", "ppc64", "ppc64le", "riscv", "riscv64", "s390", "s390x", "sparc", "sparc64"}
    | {"wasm"}
)
_ALSO_MATCHES = {"android": "linux", "illumos": "solaris", "ios": "darwin"}

_RELEASE = re.compile(r"go1\.\d+")
_TOKEN = re.compile(r"&&|\|\||[\w.]+|\S")
_TAG = re.compile(r"[\w.]+")
_HEADER_PART = re.compile(r"\s+|//[^\n]*|/\*.*?\*/", re.DOTALL)


def tags(*extra: str) -> frozenset[str]:
    """The tags of a build with `-tags extra`. It is for linux/amd64, unless `extra` names another target."""
    given = set(extra)
    if not given & SYSTEMS:
        given.add("linux")
    if not given & ARCHITECTURES:
        given.add("amd64")
    implied = {_ALSO_MATCHES[tag] for tag in given if tag in _ALSO_MATCHES} | ({"unix"} if given & _UNIX else set())
    levels = {"amd64.v1"} if "amd64" in given else set()  # GOAMD64 is v1 unless it is set.
    return frozenset({"gc", "cgo", *given, *implied, *levels})


DEFAULT_TAGS = tags()


@dataclass(frozen=True)
class Constraint:
    """A file's build constraint, in the `//go:build` spelling."""

    expression: str
    line: int

    @property
    def names(self) -> frozenset[str]:
        return frozenset(_TAG.findall(self.expression))

    def holds(self, enabled: Iterable[str] = DEFAULT_TAGS) -> bool:
        """Release tags such as `go1.22` always hold. A malformed expression never does, since go refuses the file."""
        known = frozenset(enabled)
        try:
            return _Expression(self.expression, lambda tag: tag in known or bool(_RELEASE.fullmatch(tag))).value()
        except ParseError:
            return False


def parse(data: bytes) -> Constraint | None:
    """The constraint in the comments above the package clause. Never raises."""
    if b"build" not in data and b"\0" not in data[:4]:
        return None
    source = decode(data)
    counted: list[Constraint] = []
    pending: list[Constraint] = []  # `+build` counts only once a blank line follows it, before any block comment.
    position, line, after_block = 0, 1, False
    while part := _HEADER_PART.match(source, position):
        comment = part.group()
        if re.match(r"//go:build(\s|$)", comment):
            return Constraint(comment.removeprefix("//go:build").strip(), line)
        if (old := re.match(r"//\s*\+build(\s.*|$)", comment)) and not after_block:
            options = (" && ".join(option.split(",")) for option in old[1].split())
            pending.append(Constraint(" || ".join(options) or "ignore", line))
        elif comment.isspace() and comment.count("\n") > 1 and not after_block:
            counted += pending
            pending = []
        after_block = after_block or comment.startswith("/*")
        position, line = part.end(), line + comment.count("\n")
    if len(counted) > 1:
        return Constraint(" && ".join(f"({each.expression})" for each in counted), counted[0].line)
    return counted[0] if counted else None


def skipped_part(path: str) -> str | None:
    """The folder or file name that makes `./...` pass over this path."""
    return next((part for part in path.split("/") if part.startswith(("_", ".")) or part == "testdata"), None)


def name_tags(path: str) -> tuple[str, ...]:
    """The system and architecture that a name such as `poll_linux_arm64_test.go` asks for."""
    words = path.rpartition("/")[2].partition(".")[0].split("_")[1:]
    if words[-1:] == ["test"]:
        words.pop()
    if len(words) >= 2 and words[-2] in SYSTEMS and words[-1] in ARCHITECTURES:
        return (words[-2], words[-1])
    return (words[-1],) if words and words[-1] in SYSTEMS | ARCHITECTURES else ()


def exclusion(path: str, data: bytes, enabled: frozenset[str] = DEFAULT_TAGS) -> str | None:
    """Why a build with these tags leaves the file out, as a clause; None if it compiles it."""
    if part := skipped_part(path):
        return f"the go command passes over `{part}`"
    if not enabled.issuperset(wanted := name_tags(path)):
        return f"its name restricts it to {'/'.join(wanted)}"
    constraint = parse(data)
    if constraint and not constraint.holds(enabled):
        return f"`//go:build {constraint.expression}` excludes it"
    return None


class _Expression:
    """`||` binds weakest, then `&&`, then `!`."""

    def __init__(self, expression: str, is_set: Callable[[str], bool]) -> None:
        self._tokens = _TOKEN.findall(expression)[::-1]
        self._is_set = is_set

    def value(self) -> bool:
        result = self._either(0)
        if self._tokens:
            raise ParseError("text follows the expression")
        return result

    def _take(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _either(self, depth: int) -> bool:
        values = [self._both(depth)]
        while self._take("||"):
            values.append(self._both(depth))
        return any(values)

    def _both(self, depth: int) -> bool:
        values = [self._term(depth)]
        while self._take("&&"):
            values.append(self._term(depth))
        return all(values)

    def _term(self, depth: int) -> bool:
        negated = self._take("!")
        if depth < limits.GO_DEPTH and self._take("("):
            value = self._either(depth + 1)
            if not self._take(")"):
                raise ParseError("a parenthesis is not closed")
        elif self._tokens and _TAG.fullmatch(self._tokens[-1]):
            value = self._is_set(self._tokens.pop())
        else:
            raise ParseError("a tag is missing")
        return value != negated
