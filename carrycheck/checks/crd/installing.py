"""What a CRD that the API server accepts may still do to an installer. Only what is new is reported."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

from carrycheck.checks.crd import rules, schemas
from carrycheck.checks.crd.model import Change, Crd, FieldPath, Version, abridged
from carrycheck.findings import Severity

# All annotations of an object together, and client-side apply keeps the whole object in one of them.
ANNOTATION_BYTES = 262_144


def is_too_large(crd: Crd) -> bool:
    return crd.applied_size > ANNOTATION_BYTES


def growth(old: Crd | None, new: Crd, needed_server_side: Callable[[], bool]) -> Iterator[Change]:
    """Where another CRD was past the limit before, the installer copes already."""
    if not (old and is_too_large(old)) and is_too_large(new):
        severity = None if old else Severity.WARNING
        if needed_server_side():
            severity = Severity.NOTE
        size = new.applied_size
        text = f"takes {size:,} bytes, past the {ANNOTATION_BYTES:,} that client-side `kubectl apply` can store"
        yield Change(rules.TOO_LARGE, text, old=old.applied_size if old else None, new=size, severity=severity)


def under_olm(change: Change) -> Change:
    """OLM holds every stored object against the new schema before it starts the new controller."""
    is_required = change.rule is rules.FIELD_REQUIRED
    cause = change.text.rpartition(", so ")[0] or change.text
    text = f"{cause}, so OLM stops the upgrade at the first stored object whose status "
    text += "lacks it" if is_required else "does not fit"
    return replace(change, text=text, severity=Severity.ERROR)


def disagreements(old: Crd | None, new: Crd) -> Iterator[Change]:
    """With no webhook, conversion only changes `apiVersion`, and then prunes by the other version's schema."""
    if new.has_webhook or (old and old.has_webhook):  # A lost webhook is a finding of its own.
        return
    live = [version for version in new.versions.values() if version.served or version.storage]
    for one, other in combinations(live, 2):
        found = list(schemas.shape_differences(one.schema, other.schema))
        known = _known_differences(old, one, other) if found else set()
        fresh = [(path, a, b) for path, a, b in found if path not in known]
        if not fresh:
            continue
        retyped = any(a and b for _, a, b in fresh)
        lines = [
            f"{path} is {a} in {one.name} and {b} in {other.name}"
            if a and b
            else f"{path} is only in {one.name if a else other.name}"
            for path, a, b in fresh
        ]
        effect = "objects of one do not fit the other" if retyped else "a write through one drops the other's fields"
        severity = None
        if known and not retyped:  # A frozen old version falls further behind: the project already lives with that.
            severity = Severity.NOTE
        elif one.is_alpha or other.is_alpha:
            severity = Severity.WARNING
        yield Change(
            rules.VERSIONS_DISAGREE,
            f"newly differs between {one.name} and {other.name} with no conversion webhook, so {effect}",
            keyword="versions",
            detail=f"{one.name} {other.name}",
            severity=severity,
            evidence=abridged(lines),
        )


def _known_differences(old: Crd | None, one: Version, other: Version) -> set[FieldPath]:
    pair = [old.versions.get(version.name) for version in (one, other)] if old else []
    live = [version.schema for version in pair if version and (version.served or version.storage)]
    return {path for path, _, _ in schemas.shape_differences(live[0], live[1])} if len(live) == 2 else set()
