"""Waivers that have expired, match nothing, or give no reason."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from carrycheck import checks
from carrycheck.checks import Context
from carrycheck.config.model import Config, Waiver
from carrycheck.findings import Finding, NotChecked, Result, Rule
from carrycheck.git.sync import Sync
from carrycheck.waivers.binding import PLACEHOLDER
from carrycheck.waivers.filters import findings_of
from carrycheck.waivers.matching import covers, fits, in_force
from carrycheck.waivers.rules import WAIVER_EXPIRED, WAIVER_UNEXPLAINED, WAIVER_UNUSED, all_rules, needs_no_sync


def stale_waivers(context: Context, results: Sequence[Result], today: date) -> Iterator[Finding]:
    config, findings = context.config, findings_of(results)
    unchecked = [result.path for result in results if isinstance(result, NotChecked) and result.path]
    for waiver in dict.fromkeys(config.waivers):
        if not in_force(waiver, today):
            yield about(waiver, config, WAIVER_EXPIRED, f"ended on {waiver.until}.")
        elif not is_used(waiver, findings) and was_judged(waiver, context, unchecked):
            yield about(waiver, config, WAIVER_UNUSED, "matches no finding.")
        if PLACEHOLDER.rstrip(".").casefold() in " ".join(waiver.reason.casefold().split()):
            yield about(waiver, config, WAIVER_UNEXPLAINED, "still has the placeholder for its reason.")


def about(waiver: Waiver, config: Config, rule: Rule, what: str, **details: Any) -> Finding:
    message, key = f"The waiver of {waiver} {what}", f"{waiver.until} {waiver.reason}"
    return rule.finding(config.path, message, symbol=str(waiver), key=key, line=waiver.line, **details)


def is_used(waiver: Waiver, findings: Sequence[Finding]) -> bool:
    return any(covers(waiver, finding) for finding in findings)


def is_sync(sync: Sync) -> bool:
    return bool(sync.base and sync.upstream and sync.old_upstream) and sync.upstream is not sync.old_upstream


def was_judged(waiver: Waiver, context: Context, unchecked: Sequence[str]) -> bool:
    """Whether this run could have produced the finding that the waiver is for."""
    ran = set(context.only)
    if any(fits(waiver.path or waiver.match or "", path) for path in unchecked):
        return False
    if waiver.rule is None:
        return is_sync(context.sync) and ran >= set(checks.NAMES)
    return all_rules()[waiver.rule].check in ran and (is_sync(context.sync) or needs_no_sync(waiver.rule))
