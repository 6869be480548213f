"""Applies `waivers`, `ignore` and `rules` of the configuration to what the checks found."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime

from carrycheck.checks import Context
from carrycheck.config import Config, ConfigError, history
from carrycheck.findings import Finding, Result
from carrycheck.waivers.binding import with_facts
from carrycheck.waivers.matching import covers, waived
from carrycheck.waivers.rules import RULES, WAIVER_UNUSED, all_rules

__all__ = ["RULES", "all_rules", "apply", "covers", "current_date", "heed", "validate"]


def apply(results: Iterable[Result], context: Context) -> list[Result]:
    """The configuration has passed `validate`."""
    config, raw = context.config, [with_facts(each) if isinstance(each, Finding) else each for each in results]
    if not config.path:
        return raw
    from carrycheck.waivers.filters import filtered, findings_of, without_own_edits
    from carrycheck.waivers.loosening import added_waivers, loosened
    from carrycheck.waivers.outlived import outlived
    from carrycheck.waivers.staleness import about, stale_waivers
    from carrycheck.waivers.unbound import unbound_waivers

    today = current_date()
    change = history.change(context.sync, config)
    own = change if change and change.head is config else None
    checked = list(without_own_edits(raw, config)) if own else raw
    kept, added = list(filtered(checked, config)), []
    if change and change.gap:
        kept.append(change.gap)
    if own:
        kept += map(with_facts, loosened(own, findings_of(checked), today))
        added = list(added_waivers(own, findings_of(kept)))
    spent = outlived(config, context.sync, findings_of(kept))
    live = replace(config, waivers=tuple(each for each in config.waivers if each not in spent))
    judged = [waived(each, live, today) if isinstance(each, Finding) else each for each in kept]
    stale = list(stale_waivers(replace(context, config=live), [*raw, *kept], today))
    stale += (about(each, config, WAIVER_UNUSED, "was written for an earlier sync.") for each in spent)
    stale += unbound_waivers(context, own, findings_of(kept), today)
    return [*judged, *added, *filtered(stale, replace(config, ignore=()))]


def heed(results: Iterable[Result], config: Config) -> list[Result]:
    """For a plan: `apply` without judging the configuration itself."""
    from carrycheck.waivers.filters import filtered

    kept, today = filtered(list(results), config), current_date()
    return [waived(with_facts(each), config, today) if isinstance(each, Finding) else each for each in kept]


def current_date() -> date:
    return datetime.now(UTC).date()


def validate(config: Config) -> None:
    """Raises `ConfigError` for a rule that does not exist."""
    if config.shared:
        validate(config.shared)
    named = [(waiver.rule, waiver.line) for waiver in config.waivers if waiver.rule]
    named += [(rule, line) for rule, (_, line) in config.rules.items()]
    if unknown := [(rule, line) for rule, line in named if rule not in all_rules()]:
        from carrycheck.config.shapes import hint

        problems = [(line, f"unknown rule `{rule}`. {hint(rule, all_rules())}") for rule, line in unknown]
        raise ConfigError(config.path, problems)
