"""What still describes the old tree: stale paths and names, tests that never run, old toolchains, pins and clashes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from carrycheck.checks import Context
from carrycheck.checks.references import old_version, pins, projects
from carrycheck.checks.references.companions import Companion
from carrycheck.checks.references.facts import Builder, DeadFilter, Missing
from carrycheck.checks.references.inspection import Inspection
from carrycheck.checks.references.paths import PathsFromOutside
from carrycheck.checks.references.rules import RULES
from carrycheck.checks.references.survey import Observation
from carrycheck.checks.references.verdicts import Trees
from carrycheck.conventions import versions
from carrycheck.errors import Unreadable
from carrycheck.findings import NotChecked, Remark, Result, Severity
from carrycheck.git.releases import Releases
from carrycheck.git.sync import Sync

__all__ = ["RULES", "run"]

# A pipeline named after a release probably builds that release's branch, which the sync does not touch.
_NAMES_A_RELEASE = re.compile(r"\d\.\d|v\d+-\d")


def run(context: Context) -> Iterator[Result]:
    sync = context.sync
    trees = Trees(sync)
    yield from trees.own_findings()
    yield from map(_not_checked, trees.head.unreadable.values())
    if sync.upstream:
        from carrycheck.checks.references import misfits

        yield from misfits.in_head(sync, trees.head.paths.tree)
    names = projects.names([*filter(None, [sync.old_upstream]), sync.head], context.config.upstream_url)
    for name, folder in sorted(context.companions.items()):
        yield from _companion(sync, Companion(name, folder, names))
    if sync.seen_base:
        yield from pins.reverted(sync, sync.seen_base, leave_carries="carries" in context.only)
    else:
        yield Remark("With no base, shrunken test selections and reverted pins were not looked for.")
    yield from _old_version(sync, names)


def _not_checked(error: Unreadable) -> NotChecked:
    return NotChecked(error.path, f"Not searched for stale references: {error.reason}.")


def _companion(sync: Sync, companion: Companion) -> Iterator[Result]:
    jobs = dict(companion.jobs())

    def observe(inspection: Inspection, file: str) -> list[Observation]:
        with inspection.survey.reading(file):
            return list(filter(concerns_us, inspection.survey.follow(file, jobs[file])))
        return []

    def concerns_us(seen: Observation) -> bool:
        """Not its own files, and not its builders: which branch those serve is not known."""
        fact = seen.fact
        is_its_own = isinstance(fact, DeadFilter) or (isinstance(fact, Missing) and companion.holds(fact.word))
        return not is_its_own and not isinstance(fact, Builder)

    trees = Trees(sync, PathsFromOutside)
    for finding in trees.findings(sorted(jobs), observe):
        if finding.path in jobs:  # A fault in what it calls here is reported at that place.
            if finding.severity is Severity.ERROR and _NAMES_A_RELEASE.search(finding.path.partition(":")[2]):
                finding = replace(finding, severity=Severity.WARNING)
            yield replace(finding, evidence=(*finding.evidence, f"This file is in the companion {companion.name}."))
    own = (error for error in trees.head.unreadable.values() if error.path in jobs)
    yield from map(_not_checked, (*companion.unreadable, *own))


def _old_version(sync: Sync, names: frozenset[str]) -> Iterator[Result]:
    if not sync.old_upstream or not sync.upstream:
        return
    releases = Releases(sync.repo)
    old, new = (releases.latest_in(sync, tree) for tree in ("old_upstream", "upstream"))
    if old is None or new is None:
        yield Remark("Upstream's release tags are not in this clone, so the old version was not looked for.")
    elif versions.is_older(old.version, new.version):
        yield from old_version.still_named(sync.head, sync.upstream, old.version, new.version, names)
