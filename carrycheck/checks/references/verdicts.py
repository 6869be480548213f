"""Looks for each fault of the head in the other trees, which tells whether the sync made it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from carrycheck.checks.references import never_run, rules, selections, toolchains
from carrycheck.checks.references.facts import Builder, Fault
from carrycheck.checks.references.inert import InertScripts
from carrycheck.checks.references.inspection import Inspection
from carrycheck.checks.references.outputs import Outputs
from carrycheck.checks.references.paths import Paths
from carrycheck.checks.references.selections import Shrinkage
from carrycheck.checks.references.survey import Observation
from carrycheck.conventions.paths import ancestors
from carrycheck.errors import Unreadable
from carrycheck.files import decode
from carrycheck.findings import Finding, Place, Severity
from carrycheck.git.edits import deleted_files
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.prose import plural

# Lists what a file's jobs do in the tree under inspection.
Observer = Callable[[Inspection, str], list[Observation]]
# For the key of each fault: its instances, each with the files that lead to it.
_Found = dict[tuple[str, ...], dict[Fault, list[str]]]

# These compare the head with the base, so they are never in the base too.
_COMPARATIVE = (rules.SELECTION_SHRANK, rules.TOOLCHAIN_UNDECIDED)


def _as_merged(sync: Sync) -> Snapshot:
    """The head with the files that only the target branch has changed since: merging will keep those."""
    base, seen, head = sync.base, sync.seen_base, sync.head
    if base is None or seen is None or seen is base:
        return head
    pending = {path for path in base.differs_from(seen) if head.entries.get(path) == seen.entries.get(path)}
    entries = {path: entry for path, entry in head.entries.items() if path not in pending}
    entries |= {path: base.entries[path] for path in sorted(pending) if path in base}
    return Snapshot(sync.repo.objects, head.commit, lambda: entries, uncommitted=True)


class Trees:
    """An inspection of each tree. `view` says how paths are resolved."""

    def __init__(self, sync: Sync, view: type[Paths] = Paths) -> None:
        head = _as_merged(sync)
        bases = [tree for tree in dict.fromkeys((sync.seen_base, sync.base)) if tree]
        known = [*bases, head, *filter(None, (sync.old_upstream, sync.upstream))]
        if not bases:  # Only the history can tell which words were once paths.
            known.append(deleted_files(sync.repo, head.commit))

        def inspection(tree: Snapshot) -> Inspection:
            return Inspection(view(tree, [other for other in known if other is not tree]))

        self._old_upstream = sync.old_upstream
        self.head = inspection(head)
        self.bases = [inspection(tree) for tree in bases]
        self.upstream = inspection(sync.upstream) if sync.upstream else None

    def own_findings(self) -> Iterator[Finding]:
        tree = self.head.paths.tree
        # What upstream or the base holds unchanged is no work of the sync, and reading every Go file would be slow.
        reference = self.upstream or next(iter(self.bases), None)
        changed = tree.differs_from(reference.paths.tree) if reference else list(tree.entries)
        workflows = [path for path in tree.entries if path.startswith(".github/workflows/")]
        misnamed = [path for path in (*changed, *workflows) if never_run.is_candidate(path)]
        tree.expect(misnamed)
        files = self.head.survey.files
        inert = InertScripts(self.head.paths, files if self.bases else ())
        worth_reading = sorted({*(file for file in files if file not in inert), *misnamed})
        return self.findings(worth_reading, lambda inspection, file: inspection.survey.observe(file), inert.may_create)

    def findings(
        self, files: list[str], observe: Observer, unread: Callable[[str], Iterable[str]] = lambda path: ()
    ) -> Iterator[Finding]:
        """`unread` is for `Outputs`."""
        observed = {file: observe(self.head, file) for file in files}
        builders = [seen.fact for listed in observed.values() for seen in listed if isinstance(seen.fact, Builder)]
        outputs = Outputs(self.head.survey, unread)
        for file, observations in observed.items():
            outputs.add(file, observations)

        @cache
        def keys_in(inspection: Inspection, file: str) -> set[tuple[str, ...]]:
            return {fault.key for fault in inspection.faults(file, observe(inspection, file), outputs.cover)}

        def is_also_in(inspection: Inspection | None, fault: Fault, callers: list[str]) -> bool:
            return inspection is not None and any(fault.key in keys_in(inspection, file) for file in callers)

        found = self._faults(observed, observe, outputs)
        for instances in found.values():
            fault, *repeats = sorted(instances, key=lambda each: (each.level.order, each.site, each.message))
            if any((rules.STALE_PATH.id, fault.site.file, up, "") in found for up in ancestors(fault.symbol) if up):
                continue  # The folder above it is reported.
            callers = sorted({file for files in instances.values() for file in files})
            if callers == [fault.site.file]:
                fault = toolchains.unless_overridden(fault, builders)
            comparative = fault.rule in _COMPARATIVE
            if not self.bases:  # Nothing tells who broke it, and it may have been so for years.
                fault = replace(fault, severity=Severity.WARNING)
            elif not comparative and any(is_also_in(base, fault, callers) for base in self.bases):
                fault = _lowered(fault, Severity.NOTE, "It was already so before the sync.")
            elif self._is_upstreams(fault) and (comparative or is_also_in(self.upstream, fault, callers)):
                fault = _lowered(fault, _when_inherited(fault), "It is the same in upstream.")
            yield _finding(fault, repeats)

    def _faults(self, observed: dict[str, list[Observation]], observe: Observer, outputs: Outputs) -> _Found:
        shrinkage = Shrinkage(self.bases[0].packages, self.head.packages) if self.bases else None
        found: _Found = {}
        for file, observations in observed.items():
            faults = self.head.faults(file, observations, outputs.cover)
            if shrinkage:
                since = self.head.guarded(self._since_base(file, observed, observe, shrinkage))
                faults = selections.merged(faults, since)
            for fault in faults:
                found.setdefault(fault.key, {}).setdefault(fault, []).append(file)
        return found

    def _since_base(
        self, file: str, observed: dict[str, list[Observation]], observe: Observer, shrinkage: Shrinkage
    ) -> Iterator[Fault]:
        base, observations, is_pipeline = self.bases[0], observed[file], self.head.survey.is_pipeline

        def others() -> list[Observation]:
            """A make target that no pipeline calls does not stand in for a pipeline's job."""
            files = (other for other in observed if is_pipeline(other) or not is_pipeline(file))
            return [seen for other in files for seen in observed[other]]

        for seen in observations:
            if isinstance(seen.fact, Builder):
                yield from toolchains.undecided(base.paths.tree, self.head.paths.tree, seen.fact)
        if shrinkage.could_affect(observations):
            yield from shrinkage.faults(file, observe(base, file), observations)
        if shrinkage.may_have_other_tags(file, observations):
            yield from shrinkage.by_tags(file, observe(base, file), observations, cache(others))

    def _is_upstreams(self, fault: Fault) -> bool:
        """Whether upstream has the very line. The fork may have changed the file elsewhere."""
        file, line = fault.site
        if self.upstream is None or file not in self.upstream.paths.tree or file not in self.head.paths.tree:
            return False
        try:
            if fault.rule is rules.SELECTION_SHRANK and self._loses_the_forks(fault, self.upstream.paths.tree):
                return False
            text = "".join(self.head.paths.tree.parsed(file, _lines)[0][line - 1 : line])
            return text in self.upstream.paths.tree.parsed(file, _lines)[1]
        except Unreadable:
            return False

    def _loses_the_forks(self, fault: Fault, upstream: Snapshot) -> bool:
        """Upstream chose neither for the fork's own tests, nor for a tag that it never gave."""
        old, file = self._old_upstream, fault.site.file
        given = old.text(file) if old and file in old else ""
        return any(each.path not in upstream for each in fault.places) or any(x not in given for x in fault.lost_tags)


def _lines(data: bytes) -> tuple[list[str], set[str]]:
    lines = decode(data).split("\n")
    return lines, set(lines)


def _when_inherited(fault: Fault) -> Severity:
    """One step milder. But upstream chose which of its own tests to run, and what is undecided stays so."""
    if fault.rule is rules.TOOLCHAIN_UNDECIDED:
        return fault.level
    return Severity.WARNING if fault.level is Severity.ERROR and fault.rule not in _COMPARATIVE else Severity.NOTE


def _lowered(fault: Fault, severity: Severity, why: str) -> Fault:
    return replace(fault, severity=severity, evidence=(*fault.evidence, why))


def _finding(fault: Fault, repeats: list[Fault]) -> Finding:
    lines = sorted({other.site.line for other in repeats} - {fault.site.line})
    again = [f"also in {plural(len(lines), 'line')} {', '.join(map(str, lines))}"] if lines else []
    return fault.rule.finding(
        fault.site.file,
        fault.message,
        symbol=fault.symbol,
        key=fault.detail,
        severity=fault.severity,
        line=fault.site.line,
        evidence=(*again, *fault.evidence),
        places=(*fault.places, *(Place("also here", fault.site.file, line) for line in lines)),
        impact=fault.impact,
        weight=int(fault.weight),
        old=fault.old,
        new=fault.new,
    )
