"""Groups repeated changes, and words each group as one finding."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace

from carrycheck.checks.crd import rules
from carrycheck.checks.crd.catalogue import Copy
from carrycheck.checks.crd.comparison import Comparison, Sighting
from carrycheck.checks.crd.model import Change, FieldPath, abridged
from carrycheck.findings import Finding, Impact, Place, Severity
from carrycheck.languages.data.yaml_text import Keys
from carrycheck.prose import count

# Says in a sentence whose change it is, or nothing.
Author = Callable[[Sighting], str]

# From this depth on, the same change in two CRDs comes from a type that both embed.
_EMBEDDED_DEPTH = 4
_DATA_LOSS = (rules.REMOVED, rules.VERSION_REMOVED, rules.FIELD_REMOVED, rules.UNKNOWN_FIELDS_PRUNED)


def findings(comparison: Comparison, author: Author = lambda sighting: "") -> Iterator[Finding]:
    writer = _Writer(comparison)
    for group in _groups(comparison.sightings(), author):
        group.sort(key=lambda sighting: (_depth(sighting), sighting.crd.name, sighting.change.identity))
        yield writer.finding(group, author(group[0]))


def _groups(sightings: Iterable[Sighting], author: Author) -> Iterable[list[Sighting]]:
    """One group for each decision: within a CRD, then across CRDs, and last a library's new defaults together."""
    in_one_crd: dict[tuple[str, Hashable], list[Sighting]] = {}
    for sighting in sightings:
        in_one_crd.setdefault((sighting.crd.name, (_kind_of_change(sighting), author(sighting))), []).append(sighting)
    across_crds: dict[Hashable, list[Sighting]] = {}
    for (name, kind), group in in_one_crd.items():
        # A project adds or drops a subresource for all of its kinds in one decision.
        shared = max(map(_depth, group)) >= _EMBEDDED_DEPTH or group[0].change.rule is rules.SUBRESOURCE_CHANGED
        across_crds.setdefault((kind, "" if shared else name), []).extend(group)
    groups: dict[Hashable, list[Sighting]] = {}
    for key, group in across_crds.items():
        together = (author(group[0]), group[0].severity) if _is_library_default(group) else key
        groups.setdefault(together, []).extend(group)
    return groups.values()


def _depth(sighting: Sighting) -> int:
    return len(sighting.change.path.steps) if sighting.change.path else 0


def _is_library_default(group: list[Sighting]) -> bool:
    """A new default in a type that is embedded more than once. A newer Kubernetes library brings many together."""
    change = group[0].change
    places = {(sighting.crd.name, sighting.change.path) for sighting in group}
    return change.rule is rules.DEFAULT_CHANGED and change.old is None and len(places) > 1


def _siblings(sighting: Sighting, copy: Copy | None) -> frozenset[str]:
    change = sighting.change
    version = copy.crd.versions.get(change.version) if copy else None
    return version.siblings(change.path) if version and change.path else frozenset()


def _kind_of_change(sighting: Sighting) -> Hashable:
    """Equal for one change to one Go type, wherever that type is embedded."""
    change, (old, new) = sighting.change, sighting.pairs[0]
    if change.path is None:
        return change.identity, change.text, sighting.severity
    same_words = change.rule.id, change.text, change.detail, sighting.severity
    if change.rule is rules.MERGE_CHANGED:  # A newer Kubernetes library marks dozens of types at once.
        return same_words
    own_steps = change.path.steps[max(len(change.path.named.steps) - 1, 0) :]
    return same_words, own_steps, _siblings(sighting, old or new)


def _keys(change: Change, copy: Copy, path: FieldPath | None) -> Keys:
    version = copy.crd.versions.get(change.version)
    keyword = (change.keyword,) if change.keyword else ()
    if version:
        return (*version.schema_keys, *path.keys, *keyword) if path else (*version.keys, *keyword)
    if change.version:
        return ("spec", "versions")
    return ("spec", *keyword) if keyword else ("metadata", "name")


def _subject(sighting: Sighting) -> str:
    change, crd = sighting.change, sighting.crd
    if change.path and change.path.steps:
        return f"{change.path} of {crd.kind} {change.version}"
    return f"{crd.kind} {change.version}" if change.version else f"The CRD {crd.name}"


def _repeats(first: Sighting, others: list[Sighting]) -> list[str]:
    """Each further place. Those that differ in words come first, and say how."""
    said = {first.change.text}
    differing, alike = [], []
    for sighting in others:
        if sighting.change.text in said:
            alike.append(f"also {_subject(sighting)}")
        else:
            differing.append(f"also {_subject(sighting)}, which {sighting.change.text.partition(', ')[0]}")
            said.add(sighting.change.text)
    return differing + alike


class _Writer:
    def __init__(self, comparison: Comparison) -> None:
        self._old, self._new = comparison.old, comparison.new
        self._old_usage, self._new_usage = comparison.old_usage, comparison.new_usage

    def finding(self, group: list[Sighting], whose: str) -> Finding:
        first, others = group[0], group[1:]
        change = first.change
        primary, *copies = dict.fromkeys(self._place(first.change, *pair) for pair in first.pairs)
        shown = first.severity is not Severity.NOTE
        go_field = self._go_field(first) if shown else None
        used = (place for s in group if shown for place in self._new_usage.manifests(s.crd, s.change))
        samples = list(dict.fromkeys(used))
        repeats = f" (and likewise in {count(len(others), 'more place')})" if others else ""
        also = [replace(self._place(s.change, *s.pairs[0]), label=f"also {_subject(s)}") for s in others]
        evidence = [
            *change.evidence,
            *([whose] if whose else []),
            *abridged(_repeats(first, others)),
            *abridged([f"{place.label} {place.path}:{place.line}" for place in copies]),
            *([f"{go_field.label} in {go_field.path}:{go_field.line}"] if go_field else []),
            *abridged([f"{place.label} {place.path}:{place.line}" for place in samples]),
        ]
        return change.rule.finding(
            primary.path,
            f"{_subject(first)} {change.text}{repeats}.",
            symbol=str(change.path or change.version or first.crd.name),
            key=" ".join((first.crd.name, *change.identity)),
            severity=first.severity,
            evidence=evidence,
            line=primary.line if primary.revision is None else None,
            old=change.old,
            new=change.new,
            places=(*self._former_place(first), *copies, *also, *([go_field] if go_field else []), *samples),
            impact=Impact.PRODUCTION if change.rule in _DATA_LOSS else Impact.DEPLOYMENT,
            weight=len(samples) + len(group),
        )

    def _place(self, change: Change, old: Copy | None, new: Copy | None) -> Place:
        if new:
            line = new.line(_keys(change, new, change.successor or change.path))
            return Place("same in", self._new.root + new.path, line)
        assert old is not None
        return Place("was in", self._old.root + old.path, old.line(_keys(change, old, change.path)), self._old.revision)

    def _former_place(self, sighting: Sighting) -> list[Place]:
        old = sighting.pairs[0][0]
        return [self._place(sighting.change, old, None)] if old and sighting.change.rule in _DATA_LOSS else []

    def _go_field(self, sighting: Sighting) -> Place | None:
        """The field or its successor in the new tree, or else where it was."""
        change, (old, new) = sighting.change, sighting.pairs[0]
        if change.path is None or not change.path.name:
            return None
        if change.rule is rules.FIELD_REMOVED and not change.successor:
            # A field that the Go type still has shows that the CRD is stale.
            kept = self._new_usage.go_field(change.path.name, change.version, _siblings(sighting, old))
            return kept or self._old_usage.go_field(change.path.name, change.version, _siblings(sighting, old))
        name = (change.successor or change.path).name
        return self._new_usage.go_field(name, change.version, _siblings(sighting, new))
