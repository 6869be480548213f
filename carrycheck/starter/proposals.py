"""Turns the fork's discovered carries into requirements that might pin them, the most valuable first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from carrycheck.conventions.roles import is_go_test
from carrycheck.findings import Impact
from carrycheck.languages.go.program import Declaration, Kind
from carrycheck.languages.go.syntax import line, text
from carrycheck.languages.registry import language_of
from carrycheck.model.facts import Kind as FactKind
from carrycheck.model.inventory import CarriedUnit, Change
from carrycheck.netpol.kinds import SUFFIXES
from carrycheck.prover.code import Code
from carrycheck.starter import scripts, settings, wiring
from carrycheck.starter.settings import Item
from carrycheck.starter.stages import Stages


class Worth(IntEnum):
    """What a merge can lose without a sound comes first: a few lines of the fork's inside a file of upstream's."""

    WIRING = auto()
    FIELDS = auto()
    VALUES = auto()
    REPLACEMENTS = auto()
    SETTINGS = auto()
    TESTS = auto()
    OTHER_CALLS = auto()
    BUILD = auto()
    POLICIES = auto()
    OWN_TESTS = auto()
    OWN_MANIFESTS = auto()
    OWN_FILES = auto()
    DELETIONS = auto()


@dataclass
class Proposal:
    """Each of `options` yields ways to say one thing, the strictest first."""

    title: str
    worth: Worth
    carry: CarriedUnit
    options: list[Iterable[Item]] = field(default_factory=list)
    weight: int = 0

    def rank(self) -> tuple[Worth, int, str, str]:
        return self.worth, -self.weight, self.carry.path, self.title


class Proposer:
    def __init__(self, stages: Stages, code: Code) -> None:
        self._stages = stages
        self._fork, self._upstream = stages.fork, stages.upstream
        self._code = code
        self._own: set[tuple[str, str]] = set()

    def proposals(self, carries: Sequence[CarriedUnit]) -> list[Proposal]:
        self._own |= {(carry.path, carry.symbol) for carry in carries if carry.change is Change.ADDED}
        merged: dict[tuple[str, Worth], Proposal] = {}
        for carry in carries:
            for proposal in self._of(carry):
                if (first := merged.setdefault((proposal.title, proposal.worth), proposal)) is not proposal:
                    first.options += proposal.options
                    first.weight += proposal.weight
        return sorted(merged.values(), key=Proposal.rank)

    def _of(self, carry: CarriedUnit) -> Iterator[Proposal]:
        path, is_shared = carry.path, carry.path in self._upstream
        is_shipped = carry.impact in (Impact.PRODUCTION, Impact.DEPLOYMENT)
        folder = path.rpartition("/")[0]
        if path not in self._fork:
            if is_shared and carry.impact is not Impact.TESTS:
                yield Proposal(f"no {folder or path}", Worth.DELETIONS, carry, [[{"absent": {"file": f"/{path}"}}]])
        elif path.endswith(".go"):
            yield from self._of_go(carry, is_shared)
        elif (
            language_of(path).is_code
            and (is_shared or carry.impact is Impact.TESTS)
            and (found := self._of_script(carry, is_shared))
        ):
            yield found
        elif carry.impact is Impact.TESTS:
            return
        elif not is_shared:
            worth = Worth.OWN_MANIFESTS if is_shipped else Worth.OWN_FILES
            yield Proposal(folder or path, worth, carry, [[{"file": path}]], 1)
        elif path.rpartition("/")[2] == "go.mod":
            options: list[Iterable[Item]] = [[item] for item in settings.replacements(self._fork, carry)]
            yield Proposal(f"{path} replace", Worth.REPLACEMENTS, carry, options)
        elif carry.added:
            items = settings.values(self._fork, carry) if path.endswith(SUFFIXES) else settings.lines(self._fork, carry)
            yield Proposal(path, Worth.SETTINGS if is_shipped else Worth.BUILD, carry, [[item] for item in items])

    def _of_script(self, carry: CarriedUnit, is_shared: bool) -> Proposal | None:
        if carry.impact is Impact.TESTS:
            is_test = (
                carry.change is Change.ADDED and carry.is_function and language_of(carry.path).is_test(carry.symbol)
            )
            worth = Worth.TESTS if is_shared else Worth.OWN_TESTS
            return Proposal(carry.path, worth, carry, [scripts.test(carry)], 1) if is_test else None
        if not carry.symbol or carry.change is Change.DELETED:
            return None
        if carry.change is Change.ADDED:
            return Proposal(carry.path, Worth.OTHER_CALLS, carry, [scripts.symbol(carry)], 1)
        named = scripts.calls(carry) if carry.is_function else scripts.fields(carry)
        lines = ([item] for item in settings.lines(self._fork, carry))
        worth = Worth.VALUES if not named else Worth.WIRING if carry.is_function else Worth.FIELDS
        worth = worth if carry.impact is Impact.PRODUCTION else Worth.BUILD
        return Proposal(carry.symbol, worth, carry, [*(named or lines)], len(named))

    def _of_go(self, carry: CarriedUnit, is_shared: bool) -> Iterator[Proposal]:
        unit = self._code.program.unit(carry.path)
        found = next((each for each in unit.declarations if each.symbol == carry.symbol), None)
        if is_go_test(carry.path):
            tests = [[{"test": name}, {"test": name, "in": carry.path}] for name in self._tests(carry, found)]
            yield Proposal(carry.path, Worth.TESTS if is_shared else Worth.OWN_TESTS, carry, [*tests], len(tests))
        elif found is None or carry.impact is not Impact.PRODUCTION or self._code.program.exclusion(carry.path):
            return
        elif found.code and carry.change is Change.CHANGED:
            reader = wiring.Reader(self._code, found, carry, self._is_own)
            own, other = reader.calls()
            gates = reader.gates()
            title = found.symbol if found.owner else f"{unit.file.package}.{found.name}"
            values = reader.values()
            worth = Worth.WIRING if own or gates else Worth.VALUES if values else Worth.OTHER_CALLS
            yield Proposal(title, worth, carry, [*gates, *own, *values, *other], 2 * len(gates) + len(own))
        elif found.kind is Kind.TYPE and carry.change is Change.CHANGED:
            names = dict.fromkeys(fact.name for fact in carry.added if fact.kind is FactKind.FIELD)
            fields = [each for each in unit.declarations if each.owner == found.name and each.name in names]
            yield Proposal(f"{found.name} fields", Worth.FIELDS, carry, list(map(self._symbol, fields)), len(fields))
        elif ".NetworkPolicy" in text(found.node.child_by_field_name("result")):
            item = {"policy": self._code.names.lasting(found) or found.symbol}
            needs = (["dns", "kube-api"], ["dns"], ["kube-api"])
            yield Proposal(found.symbol, Worth.POLICIES, carry, [[item | {"allows-egress": each} for each in needs]])

    def _is_own(self, declaration: Declaration) -> bool:
        path = declaration.unit.path
        return self._stages.is_own_file(path) or (path, declaration.symbol) in self._own

    def _symbol(self, declaration: Declaration) -> Iterator[Item]:
        yield {"symbol": self._code.names.lasting(declaration) or declaration.symbol}

    def _tests(self, carry: CarriedUnit, found: Declaration | None) -> list[str]:
        if found and carry.change is Change.ADDED and found.name.startswith("Test") and not found.owner:
            return [found.name]
        lines = {fact.line for fact in carry.added}
        specs = self._code.specs(self._code.program.unit(carry.path).file)
        return [spec.full_text for spec in specs if not spec.is_container and line(spec.node) in lines]
