"""From four trees to a verdict on each change that the head does not hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from carrycheck.engine import deletions, level, reading, scope
from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Comparison, Side, compare
from carrycheck.engine.counterparts import Sorter
from carrycheck.engine.evidence import Evidence, Sources
from carrycheck.engine.evidence.ground import Ground
from carrycheck.engine.evidence.match import NewCode
from carrycheck.engine.evidence.names import Names
from carrycheck.engine.evidence.normalise import Spelling
from carrycheck.engine.evidence.remerge import Remerge
from carrycheck.engine.evidence.settings import Settings
from carrycheck.engine.evidence.upstream import OtherSide
from carrycheck.engine.history import Cause, History, Origin
from carrycheck.engine.scope import Scope
from carrycheck.engine.word_index import WordIndex, is_program
from carrycheck.git.sync import Sync
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate
from carrycheck.model.findings import Severity

T = TypeVar("T")
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Verdict:
    evidence: Evidence
    row: level.Row
    level: Severity | None
    cap: str  # Why the level is below the row's.

    @property
    def change(self) -> Change:
        return self.evidence.change


@dataclass(frozen=True)
class Audit:
    trees: Trees
    history: History
    index: WordIndex
    files: Scope
    settled: list[tuple[Located, Fate]]  # Carried units that needed no reading.
    units: list[Comparison]
    verdicts: list[Verdict]


def judge(sync: Sync, trees: Trees, progress: Progress = lambda *_: None, may_fork: bool = False) -> Audit:
    files, tracker, index = scope.survey(trees), Tracker(trees), WordIndex(trees)
    reading.read(files.contested, trees, may_fork, progress, partial(_read_ahead, files, trees, index))
    rows = tracker.rows(files.contested)
    with ThreadPoolExecutor(2) as background:
        tracks = tracker.followed(rows, progress)
        absorbed = [path for path, fate in files.settled.items() if fate is Fate.ABSORBED and path not in trees.base]
        for track in deletions.moved_files(absorbed, trees):
            files.settled.pop((track.old or track.latest).path, None)
            tracks.append(track)
        history = History(sync, trees, tracks)
        asked = list(map(background.submit, history.ahead() if tracks else ()))
        units = list(_compared(_counted(tracks, "Comparing carries", progress), trees))
        spelling = Spelling(tracks, trees, index)
        sources = Sources(
            trees,
            NewCode((each for each in units if each.track.latest.path not in trees.set_aside), spelling.portable),
            Names(trees, index),
            Settings(trees),
            Ground(units, trees, index),
            Remerge(trees),
            history,
            OtherSide(trees, index, history),
        )
        sorter = Sorter(units, trees, index, spelling, sources.new_code)
        changes = list(sorter.changes())
        for each in asked:
            each.result()
    verdicts = list(_decided(changes, sources, progress))
    ports = {each.evidence.port[1] for each in verdicts if each.row is level.PORTED}
    fresh = [each for each in sorter.unclaimed(changes) if each.unit not in ports]
    verdicts += _decided(fresh, sources, progress)
    return Audit(trees, history, index, files, tracker.settled, units, verdicts)


def _read_ahead(files: Scope, trees: Trees, index: WordIndex) -> None:
    """What a sync of code is all but sure to need beyond the contested files."""
    if any(map(is_program, files.contested)):
        index.read_ahead()
    for path in sorted(set(scope.patched_programs(trees)).difference(files.contested)):
        for tree in (trees.old, trees.base):
            trees.find(tree, path, "")


def _decided(changes: list[Change], sources: Sources, progress: Progress) -> Iterator[Verdict]:
    """Facts of one change that different commits took are judged apart."""
    trees, written = sources.trees, sources.history.blame.written_by_sync if changes else set()
    # Of a vendored file, all but the fork's patch is its module's own.
    changes = [each for each in changes if each.side.is_forks or each.source.path not in trees.unpatched]
    open_changes = (x for x in changes if not x.found and (x.side is not Side.FRESH or x.source.path in written))
    causes = sources.history.causes(open_changes)
    for change in _counted(changes, "Weighing the evidence", progress):
        groups = causes.get(change) or {Cause(Origin.SYNC): list(change.facts)}
        for cause, facts in groups.items():
            evidence = Evidence(replace(change, facts=tuple(facts)) if len(groups) > 1 else change, sources, cause)
            yield Verdict(evidence, *level.decide(evidence))


def _counted(items: Sequence[T], task: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item


def _compared(tracks: Iterable[Track], trees: Trees) -> Iterator[Comparison]:
    for track in tracks:
        unit = compare(track, trees)
        read = (each for each in reversed(track.versions) if each and each.unit.is_read)
        if broken := next((each for each in read if each.unit.error), None):
            trees.skip(broken.path, f"{broken.unit.error}, in {broken.unit.name or 'the preamble'}")
        else:
            yield unit
