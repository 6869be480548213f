"""`ignore` and `rules`: the findings that are left out, or get another severity."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from carrycheck.config import Config
from carrycheck.findings import Finding, Hotspot, NotChecked, Remark, Result, Severity
from carrycheck.prose import count
from carrycheck.waivers.rules import needs_no_sync


def filtered(results: Sequence[Result], config: Config) -> Iterator[Result]:
    ignores = ignorer([pattern for pattern, _ in config.ignore])
    left_out = 0
    for result in results:
        if ignores(result):
            left_out += isinstance(result, Finding)
        elif isinstance(result, Finding) and result.rule in config.rules:
            severity = config.rules[result.rule][0]
            if result.pinned:  # It can be raised, never lowered.
                yield replace(result, severity=min(severity or result.severity, result.severity, key=order))
            elif severity:
                yield replace(result, severity=severity)
            else:
                left_out += 1
        else:
            yield result
    if left_out:
        yield Remark(f"`ignore` and `rules` in {config.path} left out {counted(left_out)}.")


def without_own_edits(results: Sequence[Result], config: Config) -> Iterator[Result]:
    """The configuration is compared by meaning. Else each waiver that a sync adds or binds would be a finding."""
    from carrycheck.checks.carries import rules

    edits = {rule.id for rule in (rules.LOST, rules.CHANGED, rules.RETIRED, rules.DIVERGENCE)}
    for each in results:
        if isinstance(each, Finding) and each.path == config.path and each.rule in edits:
            yield Remark(f"{config.path} is compared with the base's by what it asks for, not line by line.")
        else:
            yield each


def ignorer(patterns: Sequence[str]) -> Callable[[Result], bool]:
    """What the file itself declares, and what changes the gate, is never ignored."""
    if not patterns:
        return lambda result: False
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(patterns)

    def ignores(result: Result) -> bool:
        if isinstance(result, Finding) and (result.pinned or needs_no_sync(result.rule)):
            return False
        return isinstance(result, Finding | NotChecked | Hotspot) and bool(result.path) and spec.match_file(result.path)

    return ignores


def order(severity: Severity | None) -> int:
    """0 for the worst. None, a rule that is off, comes last."""
    return severity.order if severity else len(Severity)


def findings_of(results: Iterable[Result]) -> list[Finding]:
    return [result for result in results if isinstance(result, Finding)]


def counted(findings: int) -> str:
    return count(findings, "finding")
