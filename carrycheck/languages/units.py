"""Units: the named parts of a file, which hold its facts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import attrgetter

from carrycheck import limits
from carrycheck.errors import ParseError
from carrycheck.model.facts import LOCAL_NAME, Fact, Kind

_WITHIN = " > "


@dataclass(eq=False)
class Unit:
    """A declaration (`name`, `Type.method`), an object (`Kind/name`) or a make target. The rest of the file is "".

    Its facts are read only when asked for: most units are settled by comparing `source`.
    """

    name: str
    line: int
    source: str
    read: Callable[[], Iterable[Fact]]
    is_function: bool = False
    is_registered: bool = False  # It acts without being named: a route, a test, a default export.

    @cached_property
    def reading(self) -> list[Fact] | ParseError:
        if len(self.source) > limits.LINE_BYTES and max(map(len, self.source.split("\n"))) > limits.LINE_BYTES:
            return ParseError(f"a line is longer than the limit of {limits.LINE_BYTES:,} bytes", self.line)
        try:
            return list(self.read())
        except ParseError as error:
            return error

    @property
    def is_read(self) -> bool:
        return "reading" in vars(self)

    @property
    def error(self) -> ParseError | None:
        return self.reading if isinstance(self.reading, ParseError) else None

    @property
    def facts(self) -> list[Fact]:
        return [] if isinstance(self.reading, ParseError) else self.reading

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(map(attrgetter("key"), self.facts))

    @cached_property
    def shapes(self) -> Counter[str]:
        return Counter(fact.shape for fact in self.facts if fact.kind not in (Kind.COMMENT, Kind.DECLARATION))

    @cached_property
    def words(self) -> frozenset[str]:
        """Far quicker to get than facts, and enough to tell that two units are unlike."""
        return frozenset(re.findall(r"\w+", self.source))

    @cached_property
    def locals(self) -> frozenset[str]:
        return frozenset(name for key in self.counts for name in LOCAL_NAME.findall(key))


def titled(suite: str, title: str) -> str:
    """The name of a test or a suite that a string names."""
    return f'{suite}{_WITHIN if suite else ""}"{" ".join(title.split())}"'


@lru_cache(maxsize=50_000)
def bare_name(name: str) -> str:
    """A method without its type, an object without its kind, a test without its suite."""
    if name.endswith(('"', ")")):
        return name.rpartition(_WITHIN)[2]
    return name.partition("/")[2] if re.match(r"[A-Z]\w*/", name) else name.rpartition(".")[2]
