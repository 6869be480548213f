"""Whether one requirement asks for all that another does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields

from carrycheck.config import requirements as kinds
from carrycheck.config.requirements import UNSET, Requirement
from carrycheck.conventions import versions

_GO_NAMES = ("call", "gate", "within", "before", "reachable_from", "policy", "symbol")
_GO_KINDS = (kinds.Call, kinds.Gate, kinds.Pattern, kinds.PolicyAllows, kinds.Symbol)
# Leaving one of these out asks for less. For any other field, every change may.
_NARROWING = ("within", "before", "reachable_from", "arguments", "equals", "contains", "where")

Same = Callable[[str, str], bool]


def implies(new: Requirement, old: Requirement, same: Same = str.__eq__) -> bool:
    """Whether `old` holds wherever `new` does. `same` says whether two Go names mean one thing."""
    if isinstance(new, kinds.Absent) and isinstance(old, kinds.Absent):
        return implies(old.absent, new.absent, lambda one, other: same(other, one))
    if type(new) is not type(old):
        return False
    for name in (field.name for field in fields(old) if field.compare):
        now, before = getattr(new, name), getattr(old, name)
        if name == "allows_egress":
            kept = set(now) >= set(before)
        elif name == "allows_newer":
            kept = before or not now
        elif name == "lines":
            later = iter(now)
            kept = all(line in later for line in before)
        elif name in ("text", "equals", "contains") and getattr(old, "allows_newer", False) and before is not UNSET:
            kept = versions.is_at_least(str(now), str(before))
        elif name in _GO_NAMES and isinstance(old, _GO_KINDS) and now and before:
            kept = same(now, before)
        else:
            kept = repr(now) == repr(before) or (
                name in _NARROWING and (before is None or before is UNSET or before == {})
            )
        if not kept:
            return False
    return True
