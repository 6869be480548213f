"""All that an explanation may read: every ledger as it stands, the trees and the history."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

from carrycheck.engine.history import History
from carrycheck.engine.ledger import Ledger
from carrycheck.engine.renames import Renames
from carrycheck.matching.trees import Trees

T = TypeVar("T")


class Books:
    def __init__(self, ledgers: Iterable[Ledger], trees: Trees, history: History) -> None:
        self.ledgers = {ledger.track: ledger for ledger in ledgers}
        self.trees = trees
        self.history = history
        self._indexes: dict[object, Any] = {}

    @cached_property
    def renames(self) -> Renames:
        return Renames(self.ledgers, self.trees)

    def index(self, build: Callable[[Books], T]) -> T:
        """What an explanation needs of all ledgers, built when it first asks."""
        if build not in self._indexes:
            self._indexes[build] = build(self)
        return cast(T, self._indexes[build])

    def ask(self, answer: Callable[..., T], *question: Hashable) -> T:
        """`answer(books, *question)`, worked out once however many ledgers ask."""
        if (key := (answer, *question)) not in self._indexes:
            self._indexes[key] = answer(self, *question)
        return cast(T, self._indexes[key])
