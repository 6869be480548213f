"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which was a fifth of the time that a run spends on
imports. Here only `__init__` is compiled, and it is mypy that refuses an assignment. The public API has the real ones.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` would work out a signature to put there.
    made: Any = dataclass(cls, eq=False, repr=False)
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda one, other: one.__class__ is other.__class__ and key(one) == key(other)
    made.__hash__ = lambda one: hash(key(one))
    made.__repr__ = _shown
    return cls


def _shown(value: Any) -> str:
    parts = (f"{each.name}={getattr(value, each.name)!r}" for each in fields(value) if each.repr)
    return f"{type(value).__qualname__}({', '.join(parts)})"
