"""Holds every carry against upstream's change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from carrycheck.checks import Context
from carrycheck.checks.plan import files, needs, rules, stakes, threats
from carrycheck.checks.plan.stakes import Stake
from carrycheck.checks.plan.threats import Sign, Threat, Threats
from carrycheck.conventions.roles import is_generated, vendored_root
from carrycheck.engine.arithmetic import balance
from carrycheck.engine.history import History, probes
from carrycheck.engine.wiring import Wiring
from carrycheck.git.overlaps import Overlaps
from carrycheck.languages.registry import bare_name, language_of, vendor_manifest
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact


class Forecast:
    """`stakes` are the carried units that were read, and `threats` has those of them that are at risk."""

    def __init__(self, context: Context, trees: Trees) -> None:
        self._trees = trees
        self.files = found = files.sort(trees)
        self.overlaps = Overlaps(trees.repo, trees.old, trees.base, trees.upstream, found.contested)
        context.progress("Reading carries", 0, 3)
        tracker = Tracker(trees)
        tracks = tracker.tracks(found.contested)
        self.absorbed = [located for located, fate in tracker.settled if fate is Fate.ABSORBED]
        self._history = History(context.sync, trees, tracks, [*found.own, *found.patched])
        context.progress("Comparing carries", 1, 3)
        self.stakes = list(stakes.stakes(trees, tracks, self._history, context.parallel))
        self._by_address = {stake.home.address: stake for stake in self.stakes}
        self.threats: defaultdict[Stake, list[Threat]] = defaultdict(list)
        context.progress("Following what they use", 2, 3)
        for stake, threat in (*self._to_hosts(), *self._to_uses(), *self._to_patches()):
            self.threats[stake].append(threat)

    @cached_property
    def own(self) -> list[Located]:
        """The carried units of code files that upstream left alone."""
        trees = self._trees
        paths = [path for path in self.files.own if language_of(path).is_code and path in trees.base]
        trees.base.expect(paths)
        paths = [path for path in paths if files.is_readable(trees, trees.base, path)]
        units = trees.units(trees.base, (path for path in paths if not is_generated(trees.read(trees.base, path))))
        return [each for each in units if not (old := self._track(each).old) or old.unit.source != each.unit.source]

    def _track(self, located: Located) -> Track:
        """Of a unit in a file that upstream left alone."""
        old = self._trees.find(self._trees.old, *located.address)
        return Track(old, located, old, located)

    def _added(self, located: Located) -> tuple[Fact, ...]:
        if known := self._by_address.get(located.address):
            return known.added
        return tuple(fact for fact in balance(self._track(located)).added if not fact.is_incidental)

    def _stake(self, located: Located) -> Stake:
        if located.address not in self._by_address:
            trees, track = self._trees, self._track(located)
            added = self._added(located)
            commit = self._history.authors.of(located.path, probes(added, trees.lines(trees.base, located.path)))
            self._by_address[located.address] = Stake(track, added, commit=commit)
        return self._by_address[located.address]

    @cached_property
    def _units(self) -> list[Located]:
        return [*(stake.home for stake in self.stakes if stake.added), *self.own]

    def _to_hosts(self) -> Iterator[tuple[Stake, Threat]]:
        trees, judge = self._trees, Threats(self._trees, self.overlaps)
        yield from ((stake, threat) for stake in self.stakes if stake.facts and (threat := judge.to(stake)))
        yield from ((self._stake(each), threat) for each in self._units if (threat := threats.namesake(trees, each)))
        hosts = [each for each in self._units if all(trees.find(tree, *each.address) for tree in trees.all)]
        for unwired in Wiring(trees).unwired([], hosts, []):
            caller, stake = unwired.caller, self._stake(unwired.function)
            if stake.facts and (was := trees.find(trees.old, *caller.address)) and _names(was, stake.home):
                clause = f"Upstream no longer calls {stake.home.unit.name}, as {caller.unit.name} did"
                yield stake, Threat(rules.UNUSED, clause, Sign.NONE)

    def _to_uses(self) -> Iterator[tuple[Stake, Threat]]:
        by_file = needs.changed(self._trees, dict.fromkeys(each.path for each in self._units))
        for user in self._units:
            wanted = (each for each in by_file.get(user.path, ()) if each.name in user.unit.words)
            told = set()
            # Of several members with one name, those of a `FakeClient` only stand in for those of a `Client`.
            for need in sorted(wanted, key=lambda each: len(each.declaration.unit.name.partition(".")[0])):
                if need.name in told or need.declaration.address == user.address:
                    continue
                if any(need.is_used_by(fact, user) for fact in self._added(user)) and (threat := need.threat()):
                    told.add(need.name)
                    yield self._stake(user), threat

    def _to_patches(self) -> Iterator[tuple[Stake, Threat]]:
        trees = self._trees
        for path in self.files.patched:
            source = vendor_manifest(vendored_root(path) or "")[0]
            if trees.old.oid(source) != trees.upstream.oid(source):
                threat = Threat(rules.OVERWRITTEN, f"Upstream changed {source}, so this is vendored anew", Sign.NONE)
                units = (each for each in trees.units(trees.base, [path]) if self._stake(each).facts)
                yield from ((self._stake(each), threat) for each in units)

    def in_file(self, path: str) -> list[Stake]:
        """The carries of a file, or those that belong in it now that upstream has moved their code there."""
        trees = self._trees
        held = [each for each in self.stakes if each.facts and path in (each.home.path, each.track.latest.path)]
        if held or path not in self.files.own:
            return held
        return [stake for stake in map(self._stake, trees.units(trees.base, [path])) if stake.facts]


def _names(caller: Located, function: Located) -> bool:
    return bare_name(function.unit.name) in caller.unit.words
