"""The faults of one tree, file by file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from carrycheck.checks.references import copied, never_run, selections, stale, toolchains
from carrycheck.checks.references.facts import (
    Builder,
    DeadFilter,
    Fact,
    Fault,
    Missing,
    MissingTarget,
    PartialBuild,
    Selection,
)
from carrycheck.checks.references.packages import Packages
from carrycheck.checks.references.paths import Paths
from carrycheck.checks.references.survey import Observation, Survey
from carrycheck.errors import Unreadable


class Inspection:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.survey = Survey(paths)
        self.packages = Packages(paths)
        self._others = [Survey(Paths(tree, ())) for tree in paths.others]
        self._judged: dict[Fact, list[Fault]] = {}

    @property
    def unreadable(self) -> dict[str, Unreadable]:
        return self.survey.unreadable | self.packages.unreadable

    def guarded(self, faults: Iterable[Fault]) -> list[Fault]:
        try:
            return list(faults)
        except Unreadable as error:
            self.packages.unreadable[error.path] = error
            return []

    def faults(
        self, file: str, observations: Iterable[Observation], is_output: Callable[[str, str], bool]
    ) -> list[Fault]:
        """`is_output` is given a path that the tree lacks, and the file that names it."""
        found = self.guarded(never_run.faults(self.paths.tree, file))
        for fact in (seen.fact for seen in observations):
            if fact not in self._judged:
                self._judged[fact] = self.guarded(self._judge(fact, is_output))
            found += self._judged[fact]
        return found

    def _judge(self, fact: Fact, is_output: Callable[[str, str], bool]) -> Iterator[Fault]:
        paths = self.paths
        if isinstance(fact, Missing):
            if stale.is_stale(paths, fact) and not is_output(fact.path, fact.site.file):
                yield stale.path_fault(paths, fact)
        elif isinstance(fact, DeadFilter):
            yield stale.filter_fault(fact)
        elif isinstance(fact, MissingTarget):
            yield from stale.target_faults(self.survey, self._others, fact)
        elif isinstance(fact, Selection):
            absent = [package.folder for package in fact.packages if not paths.exists(package.folder)]
            if not any(is_output(folder, fact.site.file) for folder in absent):
                yield from selections.empty(self.packages, fact)
        elif isinstance(fact, Builder):
            yield from toolchains.older(paths.tree, fact)
        elif isinstance(fact, PartialBuild):
            yield from copied.faults(self.packages, fact)
