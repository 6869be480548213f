"""What might pin a carry in Python or TypeScript. Each yields ways to say one thing, the shortest name first."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.model.facts import LOCAL, Kind
from carrycheck.model.inventory import CarriedUnit
from carrycheck.prover.script_code import words_of
from carrycheck.starter.settings import Item


def calls(carry: CarriedUnit) -> list[list[Item]]:
    """Decorators first, then the longest names, which say most of what the carry is for."""
    facts = (f for f in carry.added if f.kind in (Kind.CALL, Kind.DECORATOR) and not (f.noise or f.weak))
    named = (f for f in facts if "." in f.name or LOCAL not in f.key)
    ranked = sorted(named, key=lambda fact: (fact.kind is not Kind.DECORATOR, -len(fact.name.rpartition(".")[2])))
    names = dict.fromkeys(".".join(w for w in words_of(fact.name) if w not in ("self", "this")) for fact in ranked)
    return [[{"call": name, "in": place} for place in _names(carry)] for name in names if name]


def fields(carry: CarriedUnit) -> list[list[Item]]:
    names = dict.fromkeys(fact.name for fact in carry.added if fact.slot.startswith("field "))
    return [[{"symbol": f"{place}.{name}"} for place in _names(carry)] for name in names]


def symbol(carry: CarriedUnit) -> list[Item]:
    return [{"symbol": name} for name in _names(carry)]


def test(carry: CarriedUnit) -> list[Item]:
    name = carry.symbol.replace('"', "")
    return [{"test": name}, {"test": name, "in": carry.path}]


def _names(carry: CarriedUnit) -> Iterator[str]:
    module = [word for word in words_of(carry.path.rpartition(".")[0]) if word not in ("__init__", "index")]
    for kept in sorted({0, 1, 2, len(module)}):
        yield ".".join((*module[max(0, len(module) - kept) :], carry.symbol))
