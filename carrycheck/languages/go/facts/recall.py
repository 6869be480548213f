"""The versions of one function share most of their statements, so each is read once and then recalled."""

from __future__ import annotations

from typing import NamedTuple

from carrycheck.languages.go.facts.wording import Wording
from carrycheck.model.facts import Fact

# A longer statement differs somewhere as a rule, and its parts are recalled.
LONGEST_BYTES = 6_000
_MOST_STATEMENTS = 8_000  # Those of the largest files. Each takes two kilobytes.

# A statement's source, the condition around it, the last stored call, and its column.
Setting = tuple[bytes | None, str, str, int]


class Statement(NamedTuple):
    facts: list[Fact]
    line: int
    imports: frozenset[tuple[str, str]]
    locals: frozenset[str]  # Before it.
    declared: frozenset[str]
    stored_call: str  # After it.

    def facts_at(self, line: int) -> list[Fact]:
        if not (shift := line - self.line):
            return self.facts
        return [tuple.__new__(Fact, (fact[0], fact[1], fact[2] + shift) + fact[3:]) for fact in self.facts]  # noqa: RUF005


_statements: dict[Setting, Statement] = {}


def remember(setting: Setting, statement: Statement) -> None:
    if len(_statements) >= _MOST_STATEMENTS:
        _statements.clear()
    _statements[setting] = statement


def recall(setting: Setting, words: Wording) -> Statement | None:
    """The statement, if each name in it means what it meant then."""
    if (known := _statements.get(setting)) is None:
        return None
    source = setting[0] or b""
    if known.locals != words.locals and any(name.encode() in source for name in known.locals ^ words.locals):
        return None
    others = known.imports ^ words.import_pairs
    return None if any(f"{alias}.".encode() in source for alias, _ in others) else known
