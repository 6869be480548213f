"""What repairs of Python and of TypeScript share."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import ClassVar

from tree_sitter import Node

from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.languages.editing import Editor, Row, Site
from carrycheck.languages.scripted import Scripted, soundness
from carrycheck.languages.scripted.names import Import, Names

_DEEPEST = 10_000
_LOCAL = re.compile(r"(?<![\w.])\w++")
_OPENS, _CLOSES = re.compile(r"[(\[{]"), re.compile(r"[)\]}]")

Statement = tuple[Node, list[Import]]


class ScriptedEditor(Editor):
    joint = None
    declares: ClassVar[re.Pattern[str]]  # Its last group is the name or the key.
    holds_statements: ClassVar[re.Pattern[str]]

    def __init__(self, language: Scripted) -> None:
        self._language = language
        self.token = re.compile(
            r"""(?:"(?:[^\\"\n]|\\.)*"|'(?:[^\\'\n]|\\.)*')|\w+|[=!]==|[-+*/%<>=!]=|=>|&&|\|\||\S"""
        )

    def names(self, data: bytes) -> Names:
        raise NotImplementedError

    def statements(self, data: bytes) -> list[Statement]:
        """Those of the top level, each with what it imports. Raises `ParseError`."""
        raise NotImplementedError

    def written(self, imports: Sequence[Import], like: Node) -> str:
        """One statement for names of one module, in the style of another."""
        raise NotImplementedError

    def seen_from(self, module: str, donor: Site, head: Site) -> str:
        """How the head's file must name a module that the donor's imports. Empty if it cannot."""
        raise NotImplementedError

    def rows(self, lines: Sequence[str]) -> list[Row]:
        rows, source = [self.row(line) for line in lines], "\n".join(lines)
        for found in self._language.not_code.finditer(source):
            if breaks := found[0].count("\n"):
                first = source.count("\n", 0, found.start())
                rows[first + 1 : first + 1 + breaks] = [Row(_DEEPEST, is_literal=True)] * breaks
                rows[first] = rows[first]._replace(is_comment=rows[first].is_comment or found[0].startswith("/*"))
        # A decorator goes with the code below it, as a comment does.
        depth = 0
        for number, line in enumerate(self._language.code_of(source).split("\n")):
            if depth > 0 or (line.lstrip().startswith("@") and not rows[number].is_literal):
                rows[number] = Row(_DEEPEST, is_literal=True) if depth else rows[number]._replace(is_comment=True)
                depth += len(_OPENS.findall(line)) - len(_CLOSES.findall(line))
        return rows

    def slot(self, line: str) -> str:
        return found[found.lastindex or 0].strip("\"'") if (found := self.declares.match(line)) else ""

    def is_ordered_within(self, line: str) -> bool:
        return bool(self.holds_statements.search(line))

    def renamed(self, source: str, names: Mapping[str, str]) -> str:
        def name(word: re.Match[str]) -> str:
            is_keyword = word.string.startswith("=", word.end())
            return word[0] if is_keyword else names.get(word[0], word[0])

        pieces, position = [], 0
        for found in self._language.not_code.finditer(source):
            if not found["template"]:
                pieces += [_LOCAL.sub(name, source[position : found.start()]), found[0]]
                position = found.end()
        return "".join([*pieces, _LOCAL.sub(name, source[position:])])

    def finished(self, lines: list[str], changed: Collection[int], head: Site, donors: Sequence[Site]) -> list[str]:
        words = {word for row in changed if row < len(lines) for word in _LOCAL.findall(lines[row])}
        for donor in dict.fromkeys(each._replace(unit=None) for each in donors):
            try:
                for statement in self.statements(donor.files.read(donor.path)):
                    if any(each.name in words for each in statement[1]):
                        lines = self._with_imports(lines, statement, words, donor, head)
            except (ParseError, Unreadable):
                continue  # What stays undefined is an objection.
        with suppress(ParseError, Unreadable):
            return self._without_idle_imports(lines, head, donors)
        return lines

    def _without_idle_imports(self, lines: list[str], head: Site, donors: Sequence[Site]) -> list[str]:
        """Those whose last use the repair took out, and that no donor has."""
        data = "\n".join(lines).encode("utf-8", "surrogateescape")
        idle = head.files.parsed(head.path, self.names).used - self.names(data).used
        for donor in (each for each in donors if idle and each.path in each.files.entries):
            idle -= donor.files.parsed(donor.path, self.names).bound
        statements = self.statements(data) if idle else []
        gone = (node for node, imports in statements if imports and all(each.name in idle for each in imports))
        rows = {row for node in gone for row in range(node.start_point[0], node.end_point[0] + 1)}
        return [line for row, line in enumerate(lines) if row not in rows]

    def _with_imports(self, lines: list[str], model: Statement, words: set[str], donor: Site, head: Site) -> list[str]:
        data, (node, offered) = "\n".join(lines).encode("utf-8", "surrogateescape"), model
        names, present = self.names(data), self.statements(data)
        needed = [each for each in offered if each.name in words & names.used and each.name not in names.bound]
        if not needed or not (module := self.seen_from(needed[0].module, donor, head)):
            return lines
        source = decode(donor.files.read(donor.path)).split("\n")
        same = next(((at, has) for at, has in present if has and has[0].module == module and has[-1].member), None)
        same = same if same and all(each.member for each in (*needed, *same[1])) and same[1][0].name else None
        order = [each.name for each in offered]
        wanted = [each._replace(module=module) for each in (*(same[1] if same else ()), *needed)]
        wanted.sort(key=lambda each: order.index(each.name) if each.name in order else len(order))
        is_as_written = [each[1:] for each in wanted] == [each[1:] for each in offered]
        new = source[node.start_point[0] : node.end_point[0] + 1]
        new = new if is_as_written else self.written(wanted, same[0] if same else node).split("\n")
        if same:
            return [*lines[: same[0].start_point[0]], *new, *lines[same[0].end_point[0] + 1 :]]
        row, is_first = _place(node, self.statements(donor.files.read(donor.path)), present)
        gap = list(takewhile(lambda line: not line, source[node.end_point[0] + 1 :])) if is_first else []
        return [*lines[:row], *new, *gap, *lines[row:]]

    def objections(self, repaired: Site, head: Site, donor: Site, names: Collection[str]) -> Iterable[str]:
        if donor.path not in donor.files.entries or repaired.path not in repaired.files.entries:
            return
        before, after = (each.files.parsed(each.path, self.names) for each in (donor, repaired))
        for name in sorted(after.used - (before.used - before.bound)):
            was_bound = head.path in head.files.entries and name in head.files.parsed(head.path, self.names).bound
            if after.is_unbound(name) and (name in names or was_bound):
                yield f"{name} is not defined there"
        yield from soundness.objections(self._language, repaired, donor, names)


def _place(node: Node, donor: list[Statement], head: list[Statement]) -> tuple[int, bool]:
    """Beside the import that the donor has next to it. Also whether it is the file's only one."""

    def rows_of(statements: Iterable[Statement]) -> Iterator[Node]:
        modules = [has[0].module for _, has in statements if has]
        return (at for module in modules for at, has in head if has and has[0].module == module)

    above = next(rows_of(each for each in reversed(donor) if each[0].start_byte < node.start_byte), None)
    below = next(rows_of(each for each in donor if each[0].start_byte > node.start_byte), None)
    touches_below = any(has and at.start_point[0] == node.end_point[0] + 1 for at, has in donor)
    touches_above = any(has and at.end_point[0] == node.start_point[0] - 1 for at, has in donor)
    if below and (not above or (touches_below and not touches_above)):
        return below.start_point[0], False
    if last := above or next((at for at, has in reversed(head) if has), None):
        return last.end_point[0] + 1, False
    code = (at for at, _ in head if not (at.type == "expression_statement" and at.children[0].type == "string"))
    return next((at.start_point[0] for at in code), 0), True
