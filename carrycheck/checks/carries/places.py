"""Gathers outcomes by place: a function of production code, or else a whole file."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from posixpath import dirname

from carrycheck.checks.carries import rules
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.comparison import Comparison
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME
from carrycheck.model.findings import Impact, Rule, Severity

Address = tuple[str, str]  # A path, and a function or "".
_SHORTEST_METHOD = 10


@dataclass
class Case:
    """What one finding will say."""

    address: Address
    rule: Rule
    outcomes: list[Outcome] = field(default_factory=list)
    helpers: list[Outcome] = field(default_factory=list)  # Declarations that went with their only use.
    unwired: list[str] = field(default_factory=list)
    beside: list[Outcome] = field(default_factory=list)  # What came back or was rewritten in the same place.

    @property
    def severity(self) -> Severity:
        return min((each.severity for each in self.outcomes), key=lambda severity: severity.order)

    @property
    def told(self) -> list[Outcome]:
        return [*self.outcomes, *self.helpers, *self.beside]

    @property
    def names(self) -> set[str]:
        facts = (fact for each in (*self.outcomes, *self.helpers) for fact in each.facts)
        return {word for fact in facts for word in NAME.findall(fact.shape)}


class Places:
    """Where each unit is reported."""

    def __init__(self, trees: Trees, units: list[Comparison]) -> None:
        self._trees = trees
        by_file: defaultdict[str, list[Track]] = defaultdict(list)
        for track in (unit.track for unit in units):
            if track.base and track.base.path not in trees.head:
                by_file[track.base.path].append(track)
        self.moved = {path: home for path, tracks in by_file.items() if (home := _new_home(tracks))}

    def address(self, located: Located) -> Address:
        path = self.moved.get(located.path, located.path)
        is_own_place = located.unit.is_function and impact_of(path) is Impact.PRODUCTION
        is_own_place = is_own_place and not (located.language.nests_declarations and self._trees.gone_with(located))
        is_whole_file = path not in self._trees.head or (
            path not in self._trees.old and path not in self._trees.upstream and path not in self._trees.base
        )
        return path, located.unit.name if is_own_place and not is_whole_file else ""

    def cases(self, outcomes: list[Outcome], unwired: list[str]) -> list[Case]:
        """`unwired` are functions that lost their last use. Each goes to the cases that name it."""
        by_place: dict[tuple[Address, Rule], Case] = {}
        for outcome in outcomes:
            address = self.address(outcome.unit.track.latest)
            is_back_whole = outcome.is_whole and outcome.rule is rules.RESURRECTED
            if is_back_whole or outcome.rule not in (rules.LOST, rules.RESURRECTED, rules.CHANGED):
                address = (address[0], "")
            by_place.setdefault((address, outcome.rule), Case(address, outcome.rule)).outcomes.append(outcome)

        cases = []
        for (address, rule), case in by_place.items():
            host = by_place.get((address, rules.LOST)) or by_place.get((address, rules.RETIRED))
            if host and rule in (rules.RESURRECTED, rules.CHANGED) and host.severity.order <= case.severity.order:
                host.beside += case.outcomes
            else:
                cases.append(case)
        self._gather_helpers([case for case in cases if case.rule in (rules.LOST, rules.CHANGED, rules.ABSORBED)])
        for case in cases if unwired else ():
            names = case.names if case.rule in (rules.LOST, rules.RETIRED, rules.ABSORBED) else set()
            case.unwired = [function for function in unwired if bare_name(function) in names]
        return [case for case in cases if case.outcomes]

    def _gather_helpers(self, losses: list[Case]) -> None:
        """A declaration that went together with its use belongs to the finding of that use."""
        cases = [
            case
            for case in losses
            if language_of(case.address[0]).is_code and impact_of(case.address[0]) is Impact.PRODUCTION
        ]
        loose = defaultdict(list)
        for case in cases:
            for each in case.outcomes if case.address[0] in self._trees.head else ():
                if each.is_whole and case.rule is rules.LOST:
                    loose[bare_name(each.source.unit.name)].append((case, each))
        for user in sorted(cases, key=lambda case: case.severity.order):
            hosts = [each.source.path for each in user.outcomes if not each.is_whole]
            folders = set(map(dirname, hosts))
            while hosts and (
                used := [
                    (name, case, each)
                    for name in sorted(user.names & loose.keys())
                    for case, each in loose[name]
                    if case is not user and (dirname(each.source.path) in folders or _is_named_from_afar(each.source))
                ]
            ):
                for name, case, each in used:
                    loose[name].remove((case, each))
                    case.outcomes.remove(each)
                    user.helpers.append(each)
                    folders.add(dirname(each.source.path))


def _new_home(tracks: list[Track]) -> str:
    """Of a file that is gone. One look-alike among a file of the fork's own declarations is chance."""
    found = [track for track in tracks if track.head]
    namesakes = (t for t in found if t.base and t.base.unit.is_function and t.base.unit.name == t.latest.unit.name)
    is_moved = any(track.old for track in found) or any(namesakes) or 2 * len(found) >= len(tracks)
    return Counter(track.latest.path for track in found).most_common(1)[0][0] if is_moved else ""


def _is_named_from_afar(declaration: Located) -> bool:
    """Methods of many types are called `Close`."""
    name = bare_name(declaration.unit.name)
    return declaration.language.is_exported(name) and (name == declaration.unit.name or len(name) >= _SHORTEST_METHOD)
