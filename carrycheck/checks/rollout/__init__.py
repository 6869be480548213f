"""What changes for those who run the software: permissions, gates, flags, variables, webhooks, images and Go."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.rollout import environment, flags, gates, go_version, images, permissions, webhooks
from carrycheck.checks.rollout.changes import Changes
from carrycheck.checks.rollout.rules import RULES
from carrycheck.git.snapshot import Snapshot
from carrycheck.model.findings import Finding, NotChecked, Result

__all__ = ["RULES", "compare", "run"]

_TOPICS = (permissions, gates, flags, environment, webhooks, images, go_version)


def run(context: Context) -> Iterator[Result]:
    # What the target gained since the head last saw it survives the merge, so it is no change.
    if base := context.sync.seen_base:
        yield from compare(base, context.sync.head, context.deployed, context.sync.old_upstream)


def compare(
    old: Snapshot, new: Snapshot, deployed: Snapshot | None = None, origin: Snapshot | None = None
) -> Iterator[Finding | NotChecked]:
    """`deployed` holds the manifests that will start the new programs, if those are not `new`'s own."""
    changes = Changes(old, new, deployed or new, origin)
    for topic in _TOPICS:
        yield from topic.findings(changes)
    for path, error in changes.unreadable.items():
        yield NotChecked(path, f"Not read for what it changes in a rollout: {error.reason}.")
