"""Waivers that list no facts and are older than the sync: whoever wrote them never saw what they now hide."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from datetime import date

from carrycheck.checks import Context
from carrycheck.config.history import Change
from carrycheck.config.model import Waiver
from carrycheck.model.findings import Finding, Severity
from carrycheck.prose import count
from carrycheck.waivers.matching import covers, in_force, is_bound
from carrycheck.waivers.rules import WAIVER_UNBOUND
from carrycheck.waivers.staleness import about, is_sync

_LISTED = 10


def unbound_waivers(
    context: Context, change: Change | None, findings: Sequence[Finding], today: date
) -> Iterator[Finding]:
    """With no `change`, the file has no history, and any of its waivers may be old."""
    config = context.config
    earlier = {str(each) for each in (*change.seen.waivers, *change.base.waivers) if not each.facts} if change else None
    for waiver in dict.fromkeys(config.waivers) if is_sync(context.sync) else ():
        if waiver.facts or not in_force(waiver, today) or (earlier is not None and str(waiver) not in earlier):
            continue
        covered = (each for each in findings if each.severity is not Severity.NOTE and covers(waiver, each))
        if hidden := [each for each in covered if not is_bound(each, config.waivers, today)]:
            yield _warning(context, waiver, sorted(hidden, key=lambda each: each.severity.order), bool(change))


def _warning(context: Context, waiver: Waiver, hidden: list[Finding], is_dated: bool) -> Finding:
    first = hidden[0]
    what = f"{count(len(hidden), 'finding')}, among them" if hidden[1:] else "this"
    age = "is older" if is_dated else "may be older"
    told = f"{age} than this sync and lists no facts, so it hides {what}: {first.message}"
    evidence = [f"hides {x.severity} {x.id} in {x.symbol or x.path}: {x.message}" for x in hidden[:_LISTED]]
    evidence += [f"and {len(hidden) - _LISTED:,} more"] if hidden[_LISTED:] else []
    ids = [each.id for each in hidden]
    # The warning's own id stands for them all.
    names = [about(waiver, context.config, WAIVER_UNBOUND, "").id] if hidden[_LISTED:] else ids
    remedy = f"Restore what should be there. To accept the rest and no more: {_command(context, waiver, names)}"
    return about(waiver, context.config, WAIVER_UNBOUND, told, evidence=evidence, remedy=remedy, new=ids)


def _command(context: Context, waiver: Waiver, ids: list[str]) -> str:
    """With the revisions, since a developer's clone may suggest others than CI's."""
    words = ["carrycheck", "waive", *ids, "--reason", " ".join(waiver.reason.split())]
    words += ["--until", str(waiver.until)] if waiver.until else []
    words += [] if context.config.in_tree else ["--config", context.config.path]
    for tree, revision in context.sync.revisions.items():
        words += [f"--{tree.replace('_', '-')}", revision.sha[:12]] if tree != "head" else []
    return shlex.join(words)
