"""Test commands that select nothing, or less than they did."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from carrycheck.checks.references import rules
from carrycheck.checks.references.facts import Fault, Package, Selection, Site, listed
from carrycheck.checks.references.packages import Packages, alternatives, matches
from carrycheck.checks.references.paths import Paths
from carrycheck.checks.references.survey import Observation
from carrycheck.conventions.paths import joined
from carrycheck.conventions.roles import is_foreign, is_go_test
from carrycheck.errors import Unreadable
from carrycheck.findings import Impact, Place, Severity


def _spelled(package: Package) -> str:
    return joined(package.folder, "...") if package.recursive else package.folder or "."


def _tags(selection: Selection) -> str:
    return f"the tags {','.join(selection.tags)}" if selection.tags else "no tags"


def _selections(observations: list[Observation]) -> dict[Selection, Observation]:
    """Each with the first job that leads to it."""
    found: dict[Selection, Observation] = {}
    for seen in observations:
        if isinstance(seen.fact, Selection):
            found.setdefault(seen.fact, seen)
    return found


def empty(packages: Packages, selection: Selection) -> Iterator[Fault]:
    """Raises `Unreadable`."""

    def fault(symbol: str, message: str, severity: Severity | None = None, new: str | None = None) -> Fault:
        rule = rules.SELECTION_EMPTY
        return Fault(rule, selection.site, symbol, message, severity=severity, impact=Impact.TESTS, new=new)

    if selection.partly_known:
        return
    paths = packages.paths
    reached = []
    for package in selection.packages:
        name, holder = _spelled(package), paths.former_holder(package.folder)
        files = list(packages.test_files(package))
        if not paths.exists(package.folder):
            moved = paths.successor(package.folder) if holder else None
            hint = f"; it seems to have moved to {moved}" if moved else ""
            state = "is gone" if holder else "does not exist"
            yield fault(name, f"It tests {name}, which {state}{hint}.", None if holder else Severity.WARNING, moved)
        elif not files:
            # A sweep over code that has no tests is common, and harmless.
            if package.recursive and len(selection.packages) > 1:
                continue
            had_tests = any(any(Packages(Paths(tree, ())).test_files(package)) for tree in paths.others)
            if had_tests and package.folder in paths.tree.folders:
                yield fault(name, f"It tests {name}, which no longer has tests, so it passes without running any.")
        elif all(packages.exclusion(file, selection.tags) for file in files):
            why = packages.exclusion(files[0], selection.tags)
            yield fault(name, f"It tests {name} with {_tags(selection)}, which reaches no test: in {files[0]}, {why}.")
        else:
            reached += files
    for pattern in filter(None, alternatives(selection.pattern) if reached else ()):
        names = (name for f in reached if not packages.exclusion(f, selection.tags) for name in packages.tests_in(f))
        seen = []
        for name in names:
            seen.append(name)
            if name[0] != '"' and matches(pattern, name):
                break
        else:
            close = "".join(get_close_matches(pattern.strip("^$"), seen, n=1))
            where = listed([_spelled(package) for package in selection.packages])
            hint = f"; the closest is {close}" if close else ""
            yield fault(pattern, f"Its -run pattern {pattern} matches no test of {where}{hint}.", new=close or None)


def merged(faults: list[Fault], further: list[Fault]) -> list[Fault]:
    """A selection that is now empty has shrunk too. That is one fault, which also says where the tests went."""
    found = list(faults)
    for fault in further:
        same = [n for n, other in enumerate(found) if other.rule is rules.SELECTION_EMPTY and other.site == fault.site]
        if same and fault.rule is rules.SELECTION_SHRANK:
            found[same[0]] = replace(found[same[0]], evidence=fault.evidence, places=fault.places)
        else:
            found.append(fault)
    return found


@dataclass(frozen=True)
class _Test:
    name: str
    before: str  # Its file in the base.
    after: str


class Shrinkage:
    """Compares what a file's jobs selected in the base with what they select now."""

    def __init__(self, before: Packages, after: Packages) -> None:
        self._before = before
        self._after = after

    @cached_property
    def _displaced(self) -> list[_Test]:
        """Tests of both trees that changed their package or their build constraint. Only changed files are read."""
        changed = self._after.paths.tree.differs_from(self._before.paths.tree)
        changed = [path for path in changed if is_go_test(path) and not is_foreign(path)]
        old, new = (self._homes(packages, changed) for packages in (self._before, self._after))
        found = []
        for name in sorted(old.keys() & new.keys()):
            arrivals = [file for folder, file in new[name].items() if folder not in old[name]]
            for folder, file in old[name].items():
                if folder not in new[name]:
                    found += [_Test(name, file, arrival) for arrival in arrivals[:1]]
                elif self._before.constraint(file) != self._after.constraint(new[name][folder]):
                    found.append(_Test(name, file, new[name][folder]))
        return found

    @staticmethod
    def _homes(packages: Packages, files: list[str]) -> dict[str, dict[str, str]]:
        homes: dict[str, dict[str, str]] = {}
        packages.paths.tree.expect(files)
        for file in files:
            try:
                for name in packages.tests_in(file) if file in packages.paths.tree else ():
                    homes.setdefault(name, {})[posixpath.dirname(file)] = file
            except Unreadable as error:
                packages.unreadable[file] = error
        return homes

    def could_affect(self, now: list[Observation]) -> bool:
        """Spares reading the base's jobs: a displaced test has left what these select."""
        selections = list(_selections(now))
        return bool(selections) and any(self._left_behind(selections, test) for test in self._displaced)

    def _left_behind(self, selections: list[Selection], test: _Test) -> Selection | None:
        """The selection that still names the test's old package, unless any of them runs the test where it is now."""
        folder = posixpath.dirname(test.before)
        naming = (s for s in selections if any(self._after.contains(package, folder) for package in s.packages))
        found = next(naming, None)
        if found and any(self._after.selects(selection, test.after, test.name) for selection in selections):
            return None
        return found

    def faults(self, file: str, then: list[Observation], now: list[Observation]) -> Iterator[Fault]:
        """A test that any job of the file still runs is not lost."""
        earlier, current = [each for each in _selections(then) if not each.partly_known], _selections(now)
        lost: dict[Selection, list[_Test]] = {}
        for test in self._displaced:
            selection = self._left_behind(list(current), test)
            if selection and any(self._before.selects(other, test.before, test.name) for other in earlier):
                lost.setdefault(selection, []).append(test)
        for selection, tests in lost.items():
            yield self._fault(file, current[selection], selection, tests)

    def may_have_other_tags(self, file: str, now: list[Observation]) -> bool:
        """Spares reading the base's jobs: the file has changed, or one with a test command that it leads to."""
        holders = {path for each in _selections(now) for path in (file, each.site.file)}
        return any(self._before.paths.tree.oid(path) != self._after.paths.tree.oid(path) for path in holders)

    def by_tags(
        self, file: str, then: list[Observation], now: list[Observation], others: Callable[[], list[Observation]]
    ) -> Iterator[Fault]:
        """Tests that are as they were, and that a command still names but with other tags. `others` may run them."""
        current, after = _selections(now), self._after
        unchanged = {(each.packages, each.tags) for each in current}
        lost: dict[tuple[Selection, Selection], dict[_Test, None]] = {}
        for old in (each for each in _selections(then) if (each.packages, each.tags) not in unchanged):
            retagged = [each for each in current if each.tags != old.tags]
            if old.tags is None or old.partly_known or not retagged:
                continue
            for path in (path for package in old.packages for path in after.test_files(package)):
                folder = posixpath.dirname(path)
                naming = (s for s in retagged if any(after.contains(package, folder) for package in s.packages))
                if not (selection := next(naming, None)) or not after.exclusion(path, selection.tags):
                    continue
                for name in after.tests_in(path) if path in self._before.paths.tree else ():
                    if not self._before.selects(old, path, name) or not after.selects(old, path, name):
                        continue
                    if not any(after.selects(each, path, name) for each in _selections([*now, *others()])):
                        lost.setdefault((selection, old), {})[_Test(name, path, path)] = None
        for (selection, old), tests in lost.items():
            why = f"because it has {_tags(selection)} where it had {_tags(old)}"
            fault = self._fault(file, current[selection], selection, list(tests), why)
            yield replace(fault, lost_tags=tuple(x for x in old.tags or () if x not in (selection.tags or ())))

    def _fault(self, file: str, seen: Observation, selection: Selection, tests: list[_Test], why: str = "") -> Fault:
        homes: dict[str, list[_Test]] = {}
        for test in tests:
            homes.setdefault(posixpath.dirname(test.after), []).append(test)
        left = sorted({posixpath.dirname(test.before) for test in tests})
        moved = sorted(homes.keys() - set(left))
        count = f"{len(tests)} tests" if len(tests) > 1 else "1 test"
        why = why or (f"which moved to {listed(moved)}" if moved else "which now need other build tags")
        direct = selection.site.file == file
        return Fault(
            rules.SELECTION_SHRANK,
            selection.site if direct else Site(file, seen.line),
            seen.job,
            f"The job {seen.job} no longer runs {count} of {listed(left)}, {why}.",
            detail=" ".join(left),
            evidence=(
                *(
                    f"{'now in' if moved else 'in'} {folder}: {listed([t.name for t in homes[folder]], 20)}"
                    for folder in sorted(homes)
                ),
                *([] if direct else [f"selected in {selection.site.file}:{selection.site.line}"]),
            ),
            places=tuple(
                Place("moved to" if moved else "not run", path) for path in sorted({test.after for test in tests})
            ),
            impact=Impact.TESTS,
            weight=len(tests),
        )
