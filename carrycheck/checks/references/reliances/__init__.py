"""A name that a file of the fork's relies on is gone: it resolved before the sync, and does not in the head."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from carrycheck.checks.references.reliances import (
    linker,
    locks,
    names,
    overlays,
    patches,
    replaces,
    substitutions,
    values,
)
from carrycheck.conventions import roles
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding, NotChecked
from carrycheck.git.snapshot import Snapshot

# Each has `subjects(tree, touched)`, the files to read, and `faults(tree, base, subject)`, which raises `Unreadable`.
_FORMATS = (overlays, values, linker, locks, patches, replaces, substitutions)


def findings(old: Snapshot, base: Snapshot, upstream: Snapshot, head: Snapshot) -> Iterator[Finding | NotChecked]:
    """What is just as broken in the base or in upstream is no work of the sync."""
    differing = dict.fromkeys((*base.differs_from(old), *head.differs_from(upstream)))
    touched = [path for path in differing if not roles.is_foreign(path) or path.endswith("vendor/modules.txt")]
    yield from names.findings(old, base, upstream, head)
    for each in _FORMATS:
        for subject in each.subjects(head, touched):
            try:
                found = {fault.id: fault for fault in each.faults(head, base, subject)}
            except Unreadable as error:
                yield NotChecked(error.path, f"Not searched for names that are gone: {error.reason}.")
                continue
            for tree in (base, upstream):
                with suppress(Unreadable):
                    for fault in each.faults(tree, base, subject) if found and subject in tree else ():
                        found.pop(fault.id, None)
            left = list(found.values())
            yield from [locks.merged(left)] if each is locks and left else left
