"""What a module takes from other code, and what it offers. With no compiler, a misfit shows only at run time."""

from __future__ import annotations

from dataclasses import dataclass, field
from inspect import Signature
from typing import NamedTuple


class Arguments(NamedTuple):
    positional: int
    keywords: tuple[str, ...]
    is_spread: bool  # There may be more.

    def misfit(self, signature: Signature) -> str:
        """Why the call would fail, if it would."""
        bind = signature.bind_partial if self.is_spread else signature.bind
        try:
            bind(*range(self.positional), **dict.fromkeys(self.keywords))
        except TypeError as error:
            return str(error)
        return ""


class Link(NamedTuple):
    source: str  # As an import names it. Empty for the module itself.
    name: str = ""  # Dotted, within that.
    arguments: Arguments | None = None  # Of a call.


@dataclass
class Links:
    uses: list[tuple[Link, int]] = field(default_factory=list)  # With their lines.
    is_open: bool = False  # It may offer names that it does not spell.
    sources: dict[str, str] = field(default_factory=dict)  # By the name that an import binds.
    # What takes a call, by its dotted name: without `self`, and None where a decorator or an assignment hides it.
    signatures: dict[str, Signature | None] = field(default_factory=dict)
    bases: dict[str, str] = field(default_factory=dict)  # The first of each class, if it has one.

    def link(self, dotted: str) -> Link:
        """To what the module means by a name. A class stands for its constructor, and may leave that to its base."""
        for _round in range(len(self.bases) + 1):  # Classes may name each other.
            first, _, rest = dotted.partition(".")
            if first not in self.bases or dotted in self.signatures:
                break
            dotted = f"{first}.__init__" if not rest else f"{self.bases[first] or '()'}.{rest}"
        first, _, rest = dotted.partition(".")
        return Link(self.sources[first], rest) if first in self.sources else Link("", dotted)


@dataclass
class Attributes:
    """By class and name. The class is empty where the holder is not `self`."""

    bases: dict[str, list[str]] = field(default_factory=dict)
    given: dict[tuple[str, str], int] = field(default_factory=dict)  # With a line.
    read: dict[tuple[str, str], dict[int, str]] = field(default_factory=dict)  # By line, the holder's first name.
    quoted: set[str] = field(default_factory=set)  # Words in strings, by which a call may set one.
