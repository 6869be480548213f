"""An inventory as named carries, each with its age, its upstream pull request and the release that absorbs it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from carrycheck.engine import carries, titles
from carrycheck.engine.history import authors
from carrycheck.git import history
from carrycheck.git.refs import Ref
from carrycheck.git.repository import Commit
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.trees import Trees
from carrycheck.model.inventory import CarriedUnit, Change, NamedCarry

_PULL_REQUEST = re.compile(r"^UPSTREAM: #?(\d{1,9}):|(?i:upstream)[^\n]{0,80}?(?:/pull/| PR #?)(\d{1,9})\b")
_SQUASHED = re.compile(r"\(#(\d{1,9})\)$")


def named(units: Sequence[CarriedUnit]) -> list[tuple[str, str, list[CarriedUnit]]]:
    """Each carry's id, title and units."""
    written = {authors.plain_subject(unit.commits[0].subject) for unit in units if unit.commits and not unit.is_derived}

    def member(unit: CarriedUnit) -> carries.Member:
        """What a tool wrote belongs to the first carry that made it run."""
        first = [each for each in unit.commits if unit.is_derived and authors.plain_subject(each.subject) in written]
        return carries.Member((unit,), commits=tuple(first[-1:]) or unit.commits[:1])

    gathered = carries.gather(list(map(member, units)), is_whole=True)
    return [(carry.id, carry.title, [member.units[0] for member in group]) for carry, group in gathered]


class Catalogue:
    """`trees` are those of the inventory, and `releases` upstream's later ones, oldest first."""

    def __init__(self, trees: Trees, releases: Sequence[Ref]) -> None:
        self._trees, self._repo, self._releases = trees, trees.repo, releases

    def carries(self, units: Sequence[CarriedUnit]) -> Iterator[NamedCarry]:
        for name, title, group in named(units):
            first = titles.leading(group)
            written = [unit for unit in group if not unit.is_derived]
            commits = tuple(dict.fromkeys(each for unit in (*first, *written) for each in unit.commits[:1]))
            shas = dict.fromkeys(each.sha for unit in first for each in unit.commits[:1])
            originals = [authors.picked_from(self._repo, each, self._upstreams) for each in commits if each.sha in shas]
            said = _PULL_REQUEST.search(history.message(self._repo, commits[0].sha)) if commits else None
            said = said or (_SQUASHED.search(originals[0].subject) if originals and originals[0] else None)
            yield NamedCarry(
                name,
                title,
                tuple(group),
                commits,
                history.explanation(self._repo, commits[0].sha) if commits else "",
                min(filter(None, (history.written_on(self._repo, each.sha) for each in commits)), default=None),
                int(said[said.lastindex or 0]) if said else None,
                self._absorbed_in(first, originals),
            )

    @cached_property
    def _upstreams(self) -> list[Commit]:
        return self._repo.commits(self._releases[-1].sha, f"^{self._trees.old.commit}") if self._releases else []

    def _absorbed_in(self, units: list[CarriedUnit], originals: list[Commit | None]) -> str | None:
        """By the commits that it is a copy of, or else by its lines."""
        repo, picked = self._repo, [each.sha for each in originals if each]
        if picked and len(picked) == len(originals):
            return self._first(lambda release: all(repo.is_ancestor(sha, release.sha) for sha in picked))
        return self._first(lambda release: all(self._has(repo.snapshot(release.sha), unit) for unit in units))

    def _first(self, has_it: Callable[[Ref], bool]) -> str | None:
        if not self._releases or not has_it(self._releases[-1]):
            return None
        return self._releases[bisect_left(self._releases, True, key=has_it)].name

    def _has(self, release: Snapshot, unit: CarriedUnit) -> bool:
        trees, path = self._trees, unit.path
        if path not in trees.base or path not in release:
            return path in trees.old and path not in trees.base and path not in release
        if release.oid(path) == trees.base.oid(path):
            return True
        is_added = bool(unit.added)
        lines = authors.probes(unit.added or unit.removed, trees.lines(trees.base if is_added else trees.old, path))
        old, new = trees.text(trees.old, path), trees.text(release, path)
        grown = [new.count(line) - old.count(line) for line in lines]
        return bool(grown) and all(
            each < 0 if unit.change is Change.DELETED or not is_added else each > 0 for each in grown
        )
