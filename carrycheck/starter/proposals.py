"""Turns the fork's discovered carries into requirements that might pin them, the most valuable first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from posixpath import dirname

from carrycheck import config
from carrycheck.conventions.roles import impact_of, is_go_test, is_governance, is_vendored
from carrycheck.engine import catalogue, titles
from carrycheck.engine.history.authors import plain_subject
from carrycheck.engine.inventory import inventory
from carrycheck.errors import Unreadable
from carrycheck.findings import Impact
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.go.program import Declaration, Kind
from carrycheck.languages.go.syntax import line, text
from carrycheck.languages.registry import language_of
from carrycheck.model.facts import Kind as FactKind
from carrycheck.model.inventory import CarriedUnit, Change, Inventory
from carrycheck.netpol.kinds import SUFFIXES
from carrycheck.prover.code import Code
from carrycheck.starter import scripts, settings, wiring
from carrycheck.starter.settings import Item

# Leftovers that nobody would miss, and files that a tool rewrites whole.
_NOT_WORTH_A_PIN = re.compile(r"\.(?:out|log|orig|rej|bak|swp|DS_Store)$|(?:swagger|openapi)[^/]*\.(?:json|ya?ml)$")
_KIND = re.compile(rb"\nkind: (\w+)")


class Worth(IntEnum):
    """What a merge can lose without a sound comes first: a few lines of the fork's inside a file of upstream's."""

    WIRING = auto()
    FIELDS = auto()
    VALUES = auto()
    REPLACEMENTS = auto()
    SETTINGS = auto()
    OTHER_CALLS = auto()
    POLICIES = auto()
    OWN_PRODUCT = auto()
    TESTS = auto()
    BUILD = auto()
    OWN_TESTS = auto()
    OWN_FILES = auto()
    DELETIONS = auto()
    IGNORE_LISTS = auto()


_WHOLE_FILES = (Worth.OWN_PRODUCT, Worth.OWN_FILES, Worth.DELETIONS)


@dataclass
class Proposal:
    """Each of `options` yields ways to say one thing, the strictest first."""

    title: str
    worth: Worth
    carry: CarriedUnit
    options: list[Iterable[Item]] = field(default_factory=list)
    weight: int = 0
    fallbacks: Iterable[Iterable[Item]] = ()  # For a place that no option pins.
    feature: str = ""  # The title of its carry, where that speaks for all of its places, or else its own.

    def rank(self) -> tuple[Worth, int, str, str]:
        return self.worth, -self.weight, self.carry.path, self.title


def pinnable(repository: Repository, fork: Snapshot, upstream: Snapshot) -> Inventory:
    """The carries in the files that a draft can pin."""

    def can_pin(path: str) -> bool:
        impact = impact_of(path)
        if impact is Impact.DOCS or (impact is Impact.TESTS and not language_of(path).is_test_file(path)):
            return False
        return not (path in config.NAMES or is_vendored(path) or is_governance(path) or _NOT_WORTH_A_PIN.search(path))

    paths = set(filter(can_pin, fork.differs_from(upstream)))
    definitions = [path for path in paths if _holds_only_crds(fork, path)]
    return inventory(repository, fork, upstream, paths, unread=definitions, may_count=True)


def _origin(proposal: Proposal) -> str:
    return proposal.carry.commits[0].sha if proposal.carry.commits else proposal.title


def _holds_only_crds(tree: Snapshot, path: str) -> bool:
    """They are generated, and slow to take apart. Their Go fields are pinned instead."""
    try:
        return path.endswith(SUFFIXES) and set(_KIND.findall(tree.read(path))) == {b"CustomResourceDefinition"}
    except Unreadable:
        return False


class Proposer:
    def __init__(self, fork: Snapshot, upstream: Snapshot, code: Code) -> None:
        self._fork, self._upstream, self._code = fork, upstream, code
        self._own: set[tuple[str, str]] = set()

    def proposals(self, units: Sequence[CarriedUnit]) -> list[Proposal]:
        """In the product, each commit's best place comes first and then each file's, so a limit leaves none bare."""
        self._own = {(unit.path, unit.symbol) for unit in units if unit.change is Change.ADDED}
        merged: dict[tuple[str, Worth, str], Proposal] = {}
        for _, title, group in catalogue.named(units):
            is_subject = any(title == plain_subject(each.subject) for unit in group for each in unit.commits)
            for proposal in (each for unit in group for each in self._of(unit)):
                proposal.feature = title if is_subject else titles.title((), [proposal.carry])
                name = (
                    f"{_origin(proposal)} {proposal.carry.impact}" if proposal.worth in _WHOLE_FILES else proposal.title
                )
                if (first := merged.setdefault((name, proposal.worth, title), proposal)) is not proposal:
                    first.options += proposal.options
                    first.weight += proposal.weight
        seen, turns = set[str](), []
        for proposal in sorted(merged.values(), key=Proposal.rank):
            covered = [_origin(proposal), proposal.carry.path] * (proposal.carry.impact <= Impact.DEPLOYMENT)
            turns.append((next((turn for turn, each in enumerate(covered) if each not in seen), 2), proposal))
            seen.update(covered)
        return [proposal for _, proposal in sorted(turns, key=lambda turn: turn[0])]

    def _of(self, carry: CarriedUnit) -> Iterator[Proposal]:
        path, is_shared = carry.path, carry.path in self._upstream
        is_shipped, place = carry.impact <= Impact.DEPLOYMENT, dirname(path) or path
        lines = ([item] for item in settings.lines(self._fork, self._upstream, carry))
        found: list[Proposal] = []
        if path not in self._fork:
            if is_shared and carry.impact is not Impact.TESTS:
                yield Proposal(f"no {place}", Worth.DELETIONS, carry, [[{"absent": {"file": f"/{path}"}}]])
            return
        if path.endswith(".go") and not carry.is_derived:
            found += self._of_go(carry, is_shared)
        elif language_of(path).is_code and (is_shared or carry.impact is Impact.TESTS):
            found += filter(None, [self._of_script(carry, is_shared)])
        if carry.impact is Impact.TESTS or (carry.is_derived and is_shared):
            pass
        elif not is_shared and carry.change is not Change.CHANGED:
            worth = Worth.OWN_PRODUCT if is_shipped else Worth.OWN_FILES
            found.append(Proposal(place, worth, carry, [[{"file": path}]], 1))
        elif path.rpartition("/")[2] == "go.mod":
            found.append(Proposal(path, Worth.REPLACEMENTS, carry, [[x] for x in settings.modules(self._fork, carry)]))
        elif not found:
            worth = Worth.IGNORE_LISTS if path.endswith("ignore") else Worth.SETTINGS if is_shipped else Worth.BUILD
            worth = Worth.VALUES if language_of(path).is_code and is_shipped else worth
            found.append(
                Proposal(carry.symbol or path, worth, carry, [[x] for x in settings.values(self._fork, carry)])
            )
            found[0].options = found[0].options or list(lines)
        for proposal in found:
            proposal.fallbacks = lines if carry.impact is not Impact.TESTS else ()
            yield proposal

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
        worth = Worth.VALUES if not named else Worth.WIRING if carry.is_function else Worth.FIELDS
        worth = worth if carry.impact is Impact.PRODUCTION else Worth.BUILD
        return Proposal(carry.symbol, worth, carry, [*named], len(named))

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
            yield Proposal(
                title, worth, carry, [*gates, *own, *values, *other, *reader.removed_calls()], 2 * len(gates) + len(own)
            )
        elif found.kind is Kind.TYPE and carry.change is Change.CHANGED:
            names = dict.fromkeys(fact.name for fact in carry.added if fact.kind is FactKind.FIELD)
            fields = [each for each in unit.declarations if each.owner == found.name and each.name in names]
            yield Proposal(f"{found.name} fields", Worth.FIELDS, carry, list(map(self._symbol, fields)), len(fields))
        elif is_shared and carry.change is Change.ADDED and ".NetworkPolicy" not in text(found.node):
            yield Proposal(carry.path, Worth.OTHER_CALLS, carry, [self._symbol(found)], 1)
        elif ".NetworkPolicy" in text(found.node.child_by_field_name("result")):
            item = {"policy": self._code.names.lasting(found) or found.symbol}
            needs = (["dns", "kube-api"], ["dns"], ["kube-api"])
            yield Proposal(found.symbol, Worth.POLICIES, carry, [[item | {"allows-egress": each} for each in needs]])

    def _is_own(self, declaration: Declaration) -> bool:
        return (declaration.unit.path, declaration.symbol) in self._own

    def _symbol(self, declaration: Declaration) -> Iterator[Item]:
        yield {"symbol": self._code.names.lasting(declaration) or declaration.symbol}

    def _tests(self, carry: CarriedUnit, found: Declaration | None) -> list[str]:
        if found and carry.change is Change.ADDED and found.name.startswith("Test") and not found.owner:
            return [found.name]
        lines = {fact.line for fact in carry.added}
        specs = self._code.specs(self._code.program.unit(carry.path).file)
        return [spec.full_text for spec in specs if not spec.is_container and line(spec.node) in lines]
