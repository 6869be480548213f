"""Feature gates, as Kubernetes' `featuregate` package declares them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from carrycheck.checks.rollout import go_text, passing, rules
from carrycheck.checks.rollout.changes import Changes, paired
from carrycheck.checks.rollout.go_text import Constants
from carrycheck.files import decode
from carrycheck.model.findings import Finding, Impact, Place

_TABLE = re.compile(r"\](?:\w+\.)?(?:FeatureSpec|VersionedSpecs)\{")
_INNERMOST = re.compile(r"\{([^{}]*)\}")
_FIELD = re.compile(r"(\w+):\s*([^,\s]+)")


@dataclass(frozen=True)
class Gate:
    name: str
    path: str
    line: int
    default: str
    is_locked: bool

    @property
    def state(self) -> str:
        return {"true": "on", "false": "off"}.get(self.default, self.default)


def _gates(path: str, data: bytes) -> Iterator[Gate]:
    """Their names and defaults are still expressions. Of a gate's versions, the last one counts."""
    if b"FeatureSpec{" not in data and b"VersionedSpecs{" not in data:
        return
    source = decode(data)
    for table in go_text.in_code(_TABLE, source):
        for position, entry in go_text.items(source, table.end()):
            name, _, value = entry.partition(":")
            fields = dict(_FIELD.findall("".join(_INNERMOST.findall(value)[-1:])))
            default = fields.get("Default", "false") if "{" in value else value.strip()
            line = go_text.line_of(source, position)
            yield Gate(name.strip(), path, line, default, fields.get("LockToDefault") == "true")


def _resolved(gates: list[Gate], constants: Constants) -> Iterator[Gate]:
    for gate in gates:
        name = go_text.string(constants.resolved(gate.path, gate.name)) or gate.name.rpartition(".")[2]
        yield replace(gate, name=name, default=constants.resolved(gate.path, gate.default))


def findings(changes: Changes) -> Iterator[Finding]:
    old, new = changes.declared(changes.code, _gates)
    after = Constants(changes.new)
    kept, gone, added = paired(
        _resolved(old, Constants(changes.old)), _resolved(new, after), lambda g: (g.path, g.name), lambda g: g.name
    )
    known = {now.name for _, now in kept}
    for was, now in kept:
        if was.default != now.default:
            locked = ", and cannot be changed" if now.is_locked else ""
            yield _changed(now, f"is now {now.state} by default{locked}. It was {was.state}", was)
        elif now.is_locked and not was.is_locked:
            yield _changed(now, f"is now locked {now.state}, and a program that is told otherwise will not start", was)
    yield from (
        _changed(gate, "is new, and on by default") for gate in added if gate.state == "on" and gate.name not in known
    )
    was_locked = {(was.name, was.default) for was, _ in kept if was.is_locked}
    for gate in (*(now for _, now in kept), *added):
        if gate.is_locked and (gate.name, gate.default) not in was_locked:
            yield from _contradicted(changes, gate)
    for gate in gone:
        holders = changes.code_holding([gate.name], gate.path) if gate.name not in known else ()
        others = (each for path, data in holders for each in _resolved(list(_gates(path, data)), after))
        if gate.name not in known and all(each.name != gate.name for each in others):
            yield from _removed(changes, gate)


def _changed(gate: Gate, what: str, was: Gate | None = None) -> Finding:
    return rules.GATE_DEFAULT.finding(
        gate.path,
        f"The feature gate {gate.name} {what}.",
        symbol=gate.name,
        line=gate.line,
        old=was and was.state,
        new=gate.state,
        weight=1,
    )


def _contradicted(changes: Changes, gate: Gate) -> Iterator[Finding]:
    other = {"true": "false", "false": "true"}.get(gate.default)
    for use in passing.of_gate(changes, gate.name, other) if other else ():
        message = f"It sets the feature gate {gate.name} to {other}, which is now locked {gate.state}"
        yield rules.STILL_PASSED.finding(
            use.path,
            f"{message}, so the program will not start.",
            symbol=gate.name,
            line=use.line,
            places=(Place("locked in", gate.path, gate.line),),
            impact=Impact.PRODUCTION,
        )


def _removed(changes: Changes, gate: Gate) -> Iterator[Finding]:
    was = (Place("was in", gate.path, gate.line, changes.old.commit),)
    message = f"The feature gate {gate.name} is gone. It was {gate.state} by default."
    yield rules.GATE_REMOVED.finding(gate.path, message, symbol=gate.name, places=was, old=gate.state)
    for use in passing.of_gate(changes, gate.name):
        message = f"It still sets the feature gate {gate.name}, which is gone, so the program will not start."
        yield rules.STILL_PASSED.finding(
            use.path, message, symbol=gate.name, line=use.line, places=was, impact=Impact.PRODUCTION
        )
