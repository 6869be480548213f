"""The rules about waivers themselves, and the table of all rules."""

from functools import cache

from carrycheck import checks
from carrycheck.findings import Rule, Severity

WAIVER_ADDED = Rule(
    id="waiver-added",
    check="declared",
    severity=Severity.NOTE,
    summary="The pull request adds or changes a waiver.",
    remedy="Read the reason, and the findings that it accepts, before you merge.",
)
GATE_LOOSENED = Rule(
    id="gate-loosened",
    check="declared",
    severity=Severity.WARNING,
    summary="The pull request ignores more paths, or lowers a rule's severity. An error if that hides an error.",
    remedy="Waive the single findings with a reason instead, or change the configuration in a pull request of its own.",
)
WAIVER_EXPIRED = Rule(
    id="waiver-expired",
    check="declared",
    severity=Severity.WARNING,
    summary="A waiver is past its end date, and accepts nothing any more.",
    remedy="Fix what it accepted and delete it, or set a later `until`.",
)
WAIVER_UNUSED = Rule(
    id="waiver-unused",
    check="declared",
    severity=Severity.WARNING,
    summary="A waiver matches no finding, and could hide a later one.",
    remedy="Delete it, as `carrycheck waive --prune` does, or correct its `match`.",
)
WAIVER_UNBOUND = Rule(
    id="waiver-unbound",
    check="declared",
    severity=Severity.WARNING,
    summary="A waiver from before this sync lists no facts, and so accepts whatever this sync lost at its place.",
    remedy="Read what it hides. Restore what should be there, and bind the waiver to the rest with `carrycheck waive`.",
)
WAIVER_UNEXPLAINED = Rule(
    id="waiver-unexplained",
    check="declared",
    severity=Severity.WARNING,
    summary="A waiver's reason is still the placeholder that a report offered.",
    remedy="Say in its `reason` why the finding is acceptable.",
)
RULES: tuple[Rule, ...] = (
    WAIVER_ADDED,
    GATE_LOOSENED,
    WAIVER_EXPIRED,
    WAIVER_UNUSED,
    WAIVER_UNBOUND,
    WAIVER_UNEXPLAINED,
)


@cache
def all_rules() -> dict[str, Rule]:
    defined = [rule for name in (*checks.NAMES, checks.PLAN) for rule in checks.load(name).RULES]
    return {rule.id: rule for rule in (*defined, *RULES)}


def needs_no_sync(rule: str) -> bool:
    """Whether it judges what carries.yaml declares, for which the head alone is enough."""
    return rule.startswith(("declared-", "flow-"))
