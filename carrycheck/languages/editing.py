"""What a repair may ask of a language. The answers here are those for indented text."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

T = TypeVar("T")


class Files(Hashable, Protocol):
    """One tree. Reading raises `Unreadable`."""

    @property
    def entries(self) -> Mapping[str, object]: ...

    def read(self, path: str) -> bytes: ...

    def parsed(self, path: str, parser: Callable[[bytes], T]) -> T: ...


class Site(NamedTuple):
    """A file in its tree, and one unit of it or, with None, all."""

    files: Files
    path: str
    unit: str | None = None


class Row(NamedTuple):
    """How one line nests. It is inside the nearest line above that has a lower `level`."""

    level: int
    continues: bool = False  # It closes the statement above it, or opens that statement's next part.
    is_comment: bool = False
    is_literal: bool = False  # It begins within a string, so its indentation is content.


class Editor:
    comments: tuple[str, ...] = ("#",)
    closer = re.compile(r"[)\]}]|(?:fi|done|esac|else|elif|endif|endef)\b")
    token = re.compile(r"[\w./@:+-]*\w|\S")
    joint: re.Pattern[str] | None = re.compile(r" *(?:&&|\|\||;)? *\\$")  # Ends each line of a list but the last.
    separator = ""  # The line between two units.
    is_ordered = True  # The order of statements is a part of their meaning.
    follow_up = ""  # What to run after any edit.
    _setting = re.compile(r"(?:(?:export|override|readonly|ARG|ENV|LABEL) )?([\w.-]+) *[?:]?=")

    def rows(self, lines: Sequence[str]) -> list[Row]:
        return [self.row(line) for line in lines]

    def row(self, line: str) -> Row:
        """Levels are doubled, so that a language can put a line half a step deeper."""
        text = line.lstrip()
        level = 2 * len(line[: len(line) - len(text)].expandtabs(4))
        return Row(level, bool(self.closer.match(text)), text.startswith(self.comments))

    def squeezed(self, lines: Sequence[str]) -> str:
        """A statement without its layout."""
        return "".join("".join(lines).split())

    def slot(self, line: str) -> str:
        """What a stripped line sets or declares. Lines with different slots are never two forms of one."""
        return found[1] if (found := self._setting.match(line)) else ""

    def clings(self, line: str) -> bool:
        """Nothing may come between this line and the statement before it."""
        return False

    def only_defines(self, line: str) -> bool:
        """The statement does no more than give new locals their values."""
        return False

    def is_ordered_within(self, line: str) -> bool:
        """Of what a stripped line holds."""
        return self.is_ordered

    def renamed(self, source: str, names: Mapping[str, str]) -> str:
        """With other names for some locals. Every line keeps its number."""
        return re.sub(r"(?<![\w.])\w+", lambda word: names.get(word[0], word[0]), source)

    def adapted(self, source: str, donor: Site, head: Site) -> str:
        """A file's source as it must read in the head, where that has one reading. Every line keeps its number."""
        return source

    def finished(self, lines: list[str], changed: Collection[int], head: Site, donors: Sequence[Site]) -> list[str]:
        """With the imports that the changed rows need, and in the shape that the language's formatter gives."""
        return lines

    def objections(self, repaired: Site, head: Site, donor: Site, names: Collection[str]) -> Iterable[str]:
        """Why the repaired code would not build, or would not mean what it did. `names` are those that came back."""
        return ()
