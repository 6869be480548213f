"""Caches that are bounded by the size of what they hold, and the release of what they held."""

import gc
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Recent:
    """Keeps the most recently used values, up to a total cost."""

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._items: OrderedDict[object, tuple[Any, int]] = OrderedDict()

    def __contains__(self, key: object) -> bool:
        return key in self._items

    def get(self, key: object, make: Callable[[], tuple[T, int]]) -> T:
        if key in self._items:
            self._items.move_to_end(key)
            return cast(T, self._items[key][0])
        value, cost = make()
        self.put(key, value, cost)
        return value

    def clear(self) -> None:
        self._room += sum(cost for _, cost in self._items.values())
        self._items.clear()

    def put(self, key: object, value: object, cost: int) -> None:
        self._room += self._items.pop(key, (None, 0))[1] - cost
        self._items[key] = value, cost
        while self._room < 0 and len(self._items) > 1:
            self._room += self._items.popitem(last=False)[1][1]


def release() -> None:
    """Frees cycles. glibc keeps the pages of freed syntax trees unless it is asked, and Python cannot reuse them."""
    import ctypes

    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
