"""Pairs the CRDs of two trees by name, wherever they moved, and gathers the changes of each."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property, partial

from carrycheck.checks.crd import definitions, installing, refusals, rules, schemas
from carrycheck.checks.crd.catalogue import Catalogue, Copy, Standing, standing
from carrycheck.checks.crd.model import Change, Crd, abridged
from carrycheck.checks.crd.usage import Usage
from carrycheck.findings import Severity


@dataclass
class Sighting:
    """One change of one CRD, and the old and new copy of each file that shows it."""

    change: Change
    pairs: list[tuple[Copy | None, Copy | None]] = field(default_factory=list)
    is_borrowed: bool = False  # Another project's CRD, kept for tests or examples.

    @property
    def copies(self) -> list[Copy]:
        return [copy for old, new in self.pairs if (copy := new or old)]

    @property
    def crd(self) -> Crd:
        return self.copies[0].crd

    @property
    def severity(self) -> Severity:
        change = self.change
        if self.is_borrowed:
            return Severity.NOTE
        severity = change.severity or change.rule.severity
        known = [copy.crd.versions for copy in self.pairs[0] if copy]
        alpha = any(versions[change.version].is_alpha for versions in known if change.version in versions)
        return Severity.WARNING if severity is Severity.ERROR and alpha and not change.even_in_alpha else severity


def closest(copies: list[Copy], path: str) -> Copy | None:
    return max(copies, key=lambda copy: SequenceMatcher(None, copy.path, path).ratio(), default=None)


class Comparison:
    def __init__(
        self, old: Catalogue, new: Catalogue, was_stored: Callable[[Copy, str], bool] = lambda copy, version: False
    ) -> None:
        self.old = old
        self.new = new
        self.old_usage, self.new_usage = Usage(old), Usage(new)
        self._was_stored = was_stored
        edited = {path for path in new.paths if old.files.oid(path) != new.files.oid(path)}
        self.changed_paths = edited | (set(old.paths) ^ set(new.paths))

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._touched(self.old, self.new) | self._touched(self.new, self.old))

    def _needed_server_side(self) -> bool:
        """Whether a CRD of the old tree was too large for client-side apply already."""
        return any(installing.is_too_large(copy.crd) for name in self._names for copy in self.old.copies(name))

    def sightings(self) -> Iterator[Sighting]:
        for name in self._names:
            found: dict[tuple[str, ...], Sighting] = {}
            for change, old, new in self._changes(name):
                found.setdefault(change.identity, Sighting(change)).pairs.append((old, new))
            for sighting in found.values():
                aside = standing(sighting.copies[0].path) is Standing.FIXTURE
                yield replace(sighting, is_borrowed=aside and not self.old_usage.defines(sighting.crd))

    def _touched(self, one: Catalogue, other: Catalogue) -> set[str]:
        """The CRDs whose text in one tree is not in the same file of the other."""
        names = set()
        in_other = set(other.paths)
        one.files.expect(changed := sorted(self.changed_paths.intersection(one.paths)))
        for path in changed:
            same = {document for _, document in other.documents(path)} if path in in_other else set()
            differing = [(line, document) for line, document in one.documents(path) if document not in same]
            names |= {copy.crd.name for copy in one.copies_in(path, differing) if not copy.crd.is_patch}
        return names

    def _changes(self, name: str) -> Iterator[tuple[Change, Copy | None, Copy | None]]:
        olds, news = self.old.copies(name), self.new.copies(name)
        olds = [copy for copy in olds if copy.path not in self.new.unreadable]
        news = [copy for copy in news if copy.path not in self.old.unreadable]
        if olds and news and standing(news[0].path) > standing(olds[0].path):
            # The record of an old release, or a fixture, does not stand in for a CRD that was removed.
            news = [copy for copy in news if copy.path not in self.old.paths]
        if olds and not news and not self._may_hide(name):
            text = "is gone, so new installations lack it and an installer that prunes deletes its objects"
            alpha = all(version.is_alpha for version in olds[0].crd.versions.values())
            change = Change(rules.REMOVED, text, old=name, severity=Severity.WARNING if alpha else None)
            yield from ((change, copy, None) for copy in olds)
        judged: dict[tuple[Crd | None, Crd], list[Change]] = {}
        for old, new in self._pairs(olds, news):
            key = old.crd if old else None, new.crd
            if key not in judged:
                judged[key] = [] if key[0] is key[1] else list(self._judge(old, new))
            yield from ((change, old, new) for change in judged[key])
        yield from self._disagreeing_copies(olds, news)

    def _may_hide(self, name: str) -> bool:
        """Whether a changed file that could not be read may hold the CRD."""
        for catalogue in (self.old, self.new):
            for path in self.changed_paths & catalogue.unreadable.keys():
                documents = catalogue.documents(path)
                if not documents or any(name in document.text for _, document in documents):
                    return True
        return False

    @staticmethod
    def _pairs(olds: list[Copy], news: list[Copy]) -> Iterator[tuple[Copy | None, Copy]]:
        """A file is compared with itself, and a new one with the old copy that it most likely came from."""
        by_path = {copy.path: copy for copy in olds}
        staying = {copy.path for copy in news}
        vanished = [copy for copy in olds if copy.path not in staying]
        for new in news:
            alike = [copy for copy in olds if copy.crd.variant == new.crd.variant]
            yield by_path.get(new.path) or closest(vanished or alike, new.path), new

    def _judge(self, old: Copy | None, new: Copy) -> Iterator[Change]:
        before = old.crd if old else None
        if old:
            for change in definitions.compare(old.crd, new.crd, partial(self._was_stored, old)):
                is_stopped = change.awaits_controller and self.new.is_in_olm_bundle(new.crd.name)
                yield installing.under_olm(change) if is_stopped else change
        yield from refusals.newly(before, new.crd)
        yield from installing.growth(before, new.crd, self._needed_server_side)
        disagreements = list(installing.disagreements(before, new.crd))
        if disagreements and not self.new.adds_webhook(new.crd.name):
            yield from disagreements

    def _disagreeing_copies(self, olds: list[Copy], news: list[Copy]) -> Iterator[tuple[Change, None, Copy]]:
        models: dict[frozenset[str], tuple[Copy | None, Copy]] = {}
        seen = set()
        for old, new in self._pairs(olds, news):
            first_old, first = models.setdefault(new.crd.variant, (old, new))
            lines = [] if new.crd in seen or new is first else _differences(first.crd, new.crd)
            seen.add(new.crd)
            if not lines:
                continue
            known = set(_differences(first_old.crd, old.crd)) if first_old and old else set()
            fresh = [line for line in lines if line not in known]
            change = Change(
                rules.COPIES_DISAGREE,
                f"differs here from its copy in {self.new.root}{first.path}, so it matters which one is installed",
                detail=new.path,
                evidence=abridged(fresh or lines),
            )
            yield change if fresh else replace(change, severity=Severity.NOTE), None, new


def _differences(model: Crd, copy: Crd) -> list[str]:
    """How a copy differs in what it accepts. A slim copy may leave a subtree free-form, and installers add webhooks."""
    lines = []
    if model.spec.get("scope") != copy.spec.get("scope"):
        lines.append("the scope differs")
    for name in sorted(model.versions.keys() | copy.versions.keys()):
        one, other = model.versions.get(name), copy.versions.get(name)
        if not one or not other:
            lines.append(f"{name} is {'missing' if one else 'only'} here")
            continue
        if (one.served, one.storage, one.subresources) != (other.served, other.storage, other.subresources):
            lines.append(f"{name} is served, stored or given subresources differently")
        for path, there, here in schemas.shape_differences(one.schema, other.schema):
            state = f"{here} here and {there} there" if here and there else "only here" if here else "missing here"
            lines.append(f"{name} {path} is {state}")
        lines += sorted({f"{name} {line}" for line in schemas.constraint_differences(one.schema, other.schema)})
    return lines
