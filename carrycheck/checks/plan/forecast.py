"""Holds every carry against upstream's change, and against the merge that `sync` would make."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from posixpath import dirname

from carrycheck.checks import Context
from carrycheck.checks.plan import misfits, needs, risks, rules
from carrycheck.checks.plan.risks import Carried, Risk, Sign
from carrycheck.conventions.roles import is_bulky, vendored_root
from carrycheck.engine import vendored
from carrycheck.languages.registry import language_of, vendor_manifest
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Outlines, Trees
from carrycheck.merge import generated
from carrycheck.merge.conflicts import Conflict, conflicts_in, unmarked
from carrycheck.merge.namesakes import namesakes
from carrycheck.merge.trees import File, Merge
from carrycheck.model.carry import Fate
from carrycheck.model.facts import telling


class Forecast:
    """`carried` are the units that were read, by address, and `risks` has those of them that are at risk."""

    def __init__(self, trees: Trees, outlines: Outlines, context: Context) -> None:
        self._trees, (old, base, _, _) = trees, trees.all
        for root in sorted({root for path in base.differs_from(old) if (root := vendored_root(path))}):
            trees.unpatched.update(vendored.patches(trees, root))
        self.merge, self.conflicts = Merge(trees, context.parallel), cache(self._conflicts)
        self.files: dict[str, File] = {each.origin: each for each in self.merge.files.values() if any(each.stages[1:])}
        self.own: list[str] = []  # Only the fork changed them.
        self.same: list[str] = []  # Both sides changed them alike.
        self.contested: list[str] = []
        self.derived: dict[str, str] = {}  # Both changed them, with a command. A vendored folder counts as one.
        self.deleted: list[str] = []  # By the fork, and upstream changed them.
        for path in base.differs_from(old):
            self._sort(path)
        tracker = Tracker(trees)
        tracks = [each for each in tracker.tracks(self.contested) if self._is_readable(each)]
        found = [Carried(each) for each in tracks if _source(each.old) != _source(each.base)]
        self.absorbed = [located for located, fate in tracker.settled if fate is Fate.ABSORBED]
        self.absorbed += [each.home for each in found if self._is_absorbed(each)]
        self.carried = {each.home.address: each for each in found if each.facts and not self._is_absorbed(each)}
        shared = list(self.carried.values())
        self.carried |= {each.address: self._own(each) for each in self._own_units()}
        self.risks: defaultdict[Carried, list[Risk]] = defaultdict(list)
        for each in shared:
            if risk := risks.to_its_code(each, trees, self.conflicts(each.home.path)):
                self.risks[each].append(risk)
        for each, risk in (*self._to_names(), *self._to_uses(), *self._to_patches()):
            self.risks[each] += [risk] * (
                risk.rule not in (known.rule for known in self.risks[each]) or risk.rule is rules.NEED_CHANGED
            )
        self.stray: dict[str, Risk] = {}  # In files of which no carried unit was read.
        for address, risk in (*self._to_new_files(), *misfits.risks(self.merge, trees, outlines, context.misfits)):
            self._add_misfit(address, risk)

    def _add_misfit(self, address: tuple[str, str], risk: Risk) -> None:
        """Unless its file is known to need what upstream changed."""
        in_file = [each for (path, _), each in self.carried.items() if path == address[0]]
        if not in_file:
            self.stray[address[0]] = risk
        elif all(known.rule is not rules.NEED_CHANGED for each in in_file for known in self.risks.get(each, ())):
            self.risks[self.carried.get(address, in_file[0])].insert(0, risk)

    def _sort(self, path: str) -> None:
        trees, (old, base, upstream, _) = self._trees, self._trees.all
        root = None if path in trees.unpatched else vendored_root(path)
        if upstream.oid(path) == base.oid(path) != old.oid(path):
            self.same += [] if root else [path]
        elif old.oid(path) in (upstream.oid(path), base.oid(path)):
            self.own += [] if root else [path]
        elif (command := generated.command_for(trees, upstream, path, data := trees.read(base, path))) is not None:
            self.derived[root or path] = command
        elif language_of(path).is_data and is_bulky(data):
            self.derived[path] = ""
        else:
            (self.contested if path in base else self.deleted).append(path)

    def _conflicts(self, path: str) -> list[Conflict]:
        """git's."""
        git = self.files[path].git if path in self.files else None
        has_markers = git and git.conflict and git.is_text
        return (
            conflicts_in(unmarked(self._trees.repo.objects.read(git.result.oid)))
            if has_markers and git and git.result
            else []
        )

    def _is_readable(self, track: Track) -> bool:
        if broken := next((each for each in track.versions if each and each.unit.error), None):
            self._trees.skip(broken.path, str(broken.unit.error))
        return not broken

    def _is_absorbed(self, carried: Carried) -> bool:
        """Upstream has all of its facts, or the merge gives upstream's file."""
        old, base, upstream, _ = carried.track.versions
        file = self.files.get(carried.home.path)
        is_theirs = file and file.is_text and not (file.conflict or file.texts) and file.result == file.theirs
        is_carried = not (old and base) or any(
            not f.is_incidental and f.key not in old.unit.counts for f in base.unit.facts
        )
        return bool(is_carried and upstream and (is_theirs or not carried.facts))

    def _own_units(self) -> Iterator[Located]:
        """The carried units of code files that upstream left alone."""
        trees = self._trees
        paths = [
            path for path in self.own if (language_of(path).is_code or path in trees.unpatched) and path in trees.base
        ]
        trees.base.expect(paths)
        for path in (path for path in paths if needs.is_readable(trees, trees.base, path)):
            if generated.command_for(trees, trees.base, path, trees.read(trees.base, path)) is None:
                units = trees.units(trees.base, [path])
                yield from (each for each in units if _source(trees.find(trees.old, *each.address)) != _source(each))

    def _own(self, located: Located) -> Carried:
        old = self._trees.find(self._trees.old, *located.address)
        return Carried(Track(old, located, old, located))

    def _to_names(self) -> Iterator[tuple[Carried, Risk]]:
        for ours, theirs in namesakes(self._trees):
            if ours.path != theirs.path and ours.address in self.carried:
                clause = f"Upstream added its own {ours.unit.name} in {theirs.path}"
                yield (
                    self.carried[ours.address],
                    Risk(rules.COLLISION, clause, Sign.NONE, (theirs.path, theirs.unit.line)),
                )
        hosts = (each for each in self.carried.values() if each.home.unit.is_function and all(each.track.versions))
        stayed = [each for each in hosts if each.track.latest.address == each.home.address]
        yield from ((each, risk) for each, risk in risks.unused(self._trees, stayed) if telling(each.facts))

    def _to_uses(self) -> Iterator[tuple[Carried, Risk]]:
        by_file = needs.changed(self._trees, dict.fromkeys(path for path, _ in self.carried))
        for carried in self.carried.values():
            user, told = carried.home, set()
            wanted = (each for each in by_file.get(user.path, ()) if each.name in user.unit.words)
            # Of several members with one name, those of a `FakeClient` only stand in for those of a `Client`.
            for need in sorted(wanted, key=lambda each: len(each.declaration.unit.name.partition(".")[0])):
                if need.name in told or need.declaration.address == user.address:
                    continue
                if any(need.is_used_by(fact, user) for fact in carried.added) and (risk := need.risk()):
                    told.add(need.name)
                    yield carried, risk

    def _to_new_files(self) -> Iterator[tuple[tuple[str, str], Risk]]:
        for origin, file in self.files.items():
            if origin != file.path and origin in self._trees.base and origin not in self._trees.old:
                clause = f"Upstream moved the files beside it to {dirname(file.path)}"
                yield (origin, ""), Risk(rules.MOVED, clause, Sign.NONE)

    def _to_patches(self) -> Iterator[tuple[Carried, Risk]]:
        trees = self._trees
        for (path, _), carried in self.carried.items():
            if path in trees.unpatched and path in self.own and carried.facts:
                source = vendor_manifest(vendored_root(path) or "")[0]
                if trees.old.oid(source) != trees.upstream.oid(source):
                    yield (
                        carried,
                        Risk(rules.OVERWRITTEN, f"Upstream changed {source}, so this is vendored anew", Sign.NONE),
                    )


def _source(located: Located | None) -> str | None:
    return located and located.language.without_layout(located.unit.source)
