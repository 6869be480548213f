"""A fact: one small thing that a file says."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from carrycheck.model.span import LINE_END, Span

# Within a key these mark a local name and an import path, so that `loosened` can take them out.
LOCAL, PACKAGE, END = "\x01", "\x02", "\x03"
COMMENT = "# "  # The start of a comment's key.
SIGNATURE = "the signature"  # The `name` of a parameter or result.
PACKAGE_NAME = "a package"  # The `read_as` of a requirement whose `name` is no directive.
GITLINK = "a commit"  # The `read_as` of a submodule.
WORD, NAME = re.compile(r"\w+"), re.compile(r"[A-Za-z_]\w*")
DEFINES_FLAG = re.compile(r"(?i)(?:flag\w*(?:\(\))?|\bfs)\.\w+$|\.(?:Flag|add_argument|option)$")  # A call's `name`.
LOCAL_NAME = re.compile(f"{LOCAL}(\\w+)")
_PACKAGE_PATH = re.compile(f"{PACKAGE}[^{END}]*{END}")
_SILENT_EXIT = re.compile(r"(?:return|break) (?:nil)?")
_TOKEN = re.compile(r"\w+|[^\w\s\"'`,;:(){}\[\]\\.\x01]+")


class Kind(StrEnum):
    DECLARATION = "declaration"
    CALL = "call"  # Its arguments follow it directly, in order and under its `name`.
    ARGUMENT = "argument"
    BRANCH = "branch"
    EXIT = "early exit"
    ASSIGNMENT = "assignment"
    FIELD = "field"
    ENTRY = "entry"
    MARKER = "marker"
    DECORATOR = "decorator"
    KEYWORD = "keyword"  # Such as `await` or `export`.
    IMPORT = "import"
    VALUE = "value"
    PERMISSION = "permission"
    REQUIREMENT = "requirement"
    LINE = "line"
    CONTENT = "content"
    COMMENT = "comment"
    # No reader yields the rest: only a comparison can tell. For the last two, `slot` is the condition.
    ORDER = "order"  # Of calls.
    SEQUENCE = "sequence"  # Of a list's entries, or a script's lines.
    POSITION = "position"  # Of arguments.
    UNGUARDED = "unguarded"
    CONFINED = "confined"


RELATIONS = (Kind.ORDER, Kind.SEQUENCE, Kind.POSITION, Kind.UNGUARDED, Kind.CONFINED)

Guard = tuple[str, bool]  # A condition's key, and whether it must hold or fail.


class Noise(StrEnum):
    """Why a call, or an argument of it, says little about what the code is for. Its language decides."""

    LOG = "log"
    TEXT = "text"  # It words an error or a sentence.
    PLUMBING = "plumbing"
    IDLE = "idle"  # It only sizes, converts or copies a value, which is a fact of its own where it is used.


class Fact(NamedTuple):
    """Two facts with one `key` say the same, however they are formatted."""

    kind: Kind
    key: str
    line: int
    shape: str  # The key without what a refactoring changes: local names, packages, position.
    slot: str = ""  # The key without its value, for a fact that sets something.
    name: str = ""  # What a reader would call it.
    weak: bool = False  # So common (`err != nil`) that a count which is off by one proves little.
    skips: tuple[int, int] | None = None  # For an ordinary early exit: its branch's line, and the last line it skips.
    extent: tuple[int, int, int] = (0, 0, LINE_END)  # Its first column, how many more lines it has, its last column.
    noise: Noise | None = None
    # For a condition, counted from `line`: the first and last line that it guards, and the last line of its `else`.
    reach: tuple[int, int, int] | None = None
    said_in: range | None = None  # The lines that together say it, where its own span is only the most telling part.
    read_as: str = ""  # The type, where the text does not tell it, such as a quoted `true` or a call's results.
    guards: tuple[Guard, ...] = ()  # In place of `reach`, where a condition may share a line with what it guards.

    @property
    def span(self) -> Span:
        column, more, end_column = self.extent
        return Span(self.line, column, self.line + more, end_column)

    @property
    def locals(self) -> list[str]:
        return LOCAL_NAME.findall(self.key)

    @property
    def packages(self) -> list[str]:
        return [path[1:-1] for path in _PACKAGE_PATH.findall(self.key)]

    @property
    def words(self) -> list[str]:
        return _TOKEN.findall(_PACKAGE_PATH.sub("", self.key) if PACKAGE in self.key else self.key)

    @property
    def value(self) -> str:
        return readable(self.key.removeprefix(self.slot)).lstrip(" =")

    @property
    def is_logging(self) -> bool:
        return self.noise is Noise.LOG

    @property
    def is_silent_exit(self) -> bool:
        """Whoever called cannot tell it from the end."""
        return self.kind is Kind.EXIT and bool(_SILENT_EXIT.fullmatch(self.shape))

    @property
    def is_incidental(self) -> bool:
        """An import that only follows the code that uses it."""
        return self.kind is Kind.IMPORT and self.weak


@lru_cache(maxsize=50_000)
def extent_of(column: int, more_lines: int, end_column: int) -> tuple[int, int, int]:
    """One tuple for all facts with these."""
    return column, more_lines, end_column


@lru_cache(maxsize=50_000)
def loosened(key: str) -> str:
    if LOCAL in key:
        key = LOCAL_NAME.sub(LOCAL, key).replace(f"{LOCAL}.", ".")  # A chain of calls may be cut by a local.
    return _PACKAGE_PATH.sub("", key) if PACKAGE in key else key


def readable(key: str) -> str:
    return _PACKAGE_PATH.sub(lambda path: path[0][1:-1].rpartition("/")[2] + ".", key).replace(LOCAL, "")


def telling(facts: Iterable[Fact]) -> list[Fact]:
    """The facts that are evidence on their own."""
    return [fact for fact in facts if not fact.weak and fact.kind not in (Kind.COMMENT, Kind.DECLARATION)]


def comment(text: str, line: int) -> Fact:
    key = COMMENT + " ".join(text.split())
    return Fact(Kind.COMMENT, key, line, key)
