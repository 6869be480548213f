"""One fork's row, from what `list`, `plan`, `sync --dry-run` and `verify` say of it."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from carrycheck import audit, config, inputs, waivers
from carrycheck.config.fleet import Fork
from carrycheck.errors import CarrycheckError
from carrycheck.git import fetch, history, upstream
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Repository
from carrycheck.model.findings import Finding, Report, Severity
from carrycheck.model.fleet import Ending, Listed, Size, Standing
from carrycheck.model.inventory import CarriedUnit, NamedCarry
from carrycheck.model.merges import Outcome

_NOTICE = timedelta(days=30)
_MOST_PLOTTED = 7  # Each point is one more `list`.
_READINGS_OF_A_CARRY = 3  # `list` reads each file of the fork's, and the other commands skim most of upstream's.
_ABSORBED = "plan-absorbed"


@dataclass(frozen=True)
class Options:
    fetch: bool = False
    history: bool = False  # Also take the carries' number and size at past syncs.


def standing(fork: Fork, options: Options) -> Standing:
    """What was learnt before a step failed is kept."""
    rows = [Standing(fork.name)]
    try:
        with Repository(fork.repo) as repo:
            for row in _steps(rows[0], fork, repo, options):
                rows.append(row)
                gc.collect(0)  # The command line runs without the collector, and a step leaves all that it read.
    except CarrycheckError as error:
        return replace(rows[-1], error=str(error).replace("with --repo", "as `repo`"))
    except Exception as error:
        return replace(rows[-1], error=f"carrycheck crashed with {error!r:.300}.")
    return rows[-1]


def expected_work(fork: Fork) -> int:
    """A quick guess, by the files that each side changed. What is wrong with a fork is for its row to say."""
    with suppress(Exception), Repository(fork.repo) as repo:
        head = _commit(repo, fork.branch, "branch")
        tip = _commit(repo, fork.upstream, "upstream") if fork.upstream else upstream.branches(Refs(repo), None)[0].sha
        if shared := repo.merge_base(head, tip):
            ours, theirs = history.unvendored_changes(repo, [(head, shared), (tip, shared)], repo.snapshot(head))
            return _READINGS_OF_A_CARRY * len(ours) + len(theirs)
    return 0


def _steps(row: Standing, fork: Fork, repo: Repository, options: Options) -> Iterator[Standing]:
    head = _commit(repo, fork.branch, "branch")
    settings = config.read_tree(repo.snapshot(head))
    if options.fetch and (url := Refs(repo).remotes.get("upstream") or settings.upstream_url):
        fetch.deepen(repo, [head])
        fetch.upstream(repo, url)
    soon = waivers.current_date() + _NOTICE
    ending = (
        Ending(each.until, str(each), each.reason) for each in settings.waivers if each.until and each.until <= soon
    )
    yield (row := replace(row, waivers_ending=tuple(sorted(ending, key=lambda each: each.until))))

    refs = Refs(repo)
    branches = upstream.branches(refs, settings.upstream_url)
    if not fork.upstream and not branches:
        raise CarrycheckError(
            "The clone has no branch of upstream. Add a remote `upstream` and fetch it, or name `upstream`."
        )
    name = fork.upstream or branches[0].name
    tips = [ref.sha for ref in branches]
    if not (tip := next((ref.sha for ref in branches if ref.name == name), "")):
        tips = [tip := _commit(repo, name, "upstream")]
    try:
        known = inputs.gather_ahead(repo, {"upstream": tip, "base": head}, None)[0].revisions["old_upstream"].sha
    except CarrycheckError as error:  # The fork may be ahead of a stale remote. `list` can do without.
        known, row = None, replace(row, not_checked=(f"the next sync: {error}",))
    found, revisions = audit.inventory(fork.repo, head=head, upstream=known, upstream_tips=tips)
    old = revisions["upstream"].sha
    releases = upstream.releases(repo, refs, tips)
    later, behind = upstream.later(repo, releases, old), upstream.commits_ahead(repo, tip, old)
    target, goal = (later[-1].name, later[-1].sha) if later else (name, tip)
    row = replace(
        row,
        behind=behind,
        newest=releases[-1].name if releases else None,
        target=target if known and (later or behind) else None,
    )
    yield (row := _with_gaps(row, Report(not_checked=found.not_checked)))

    plan = audit.plan(fork.repo, upstream=goal, base=head, old_upstream=old) if row.target else Report()
    yield (row := replace(_with_gaps(row, plan), carries=tuple(_listed(each, plan) for each in found.features)))
    scope = audit.Scope(fork.repo, {"upstream": goal, "base": head, "old_upstream": old})
    left = audit.sync(scope, dry_run=True).having(Outcome.CONFLICT) if row.target else []
    yield (row := replace(row, conflicts=tuple(each.path for each in left)))

    if syncs := upstream.past_syncs(repo, head, tips):
        merge, merged = syncs[-1]
        report = audit.verify(fork.repo, base=merge.parents[0], head=merge.sha, upstream=merged)
        errors = tuple(f"{each.path}: {each.message}" for each in report.active(Severity.ERROR))
        row = replace(row, last_sync=report.verdict.lower(), last_sync_commit=merge.sha, last_sync_errors=errors)
        yield (row := _with_gaps(row, report))
    if options.history:
        today = _size(head, repo.commits("--no-walk", head)[0].time, found.features)
        yield replace(row, history=(*_past(fork, [each for each in syncs if each.merge.sha != head]), today))


def _commit(repo: Repository, revision: str, key: str) -> str:
    if sha := Refs(repo).find(revision):
        return sha
    raise CarrycheckError(f"The clone has no commit {revision!r}, which is this fork's `{key}`.")


def _with_gaps(row: Standing, report: Report) -> Standing:
    if report.crashes:
        raise CarrycheckError(report.crashes[0])
    gaps = (f"{each.path}: {each.reason}" if each.path else each.reason for each in report.not_checked)
    return replace(row, not_checked=tuple(dict.fromkeys((*row.not_checked, *gaps))))


def _listed(carry: NamedCarry, plan: Report) -> Listed:
    risks = [each for each in plan.active(Severity.WARNING) if each.check == "plan"]
    absorbed = [each for each in plan.findings if each.rule == _ABSORBED]
    is_absorbed = all(any(_is_at(each, unit) for each in absorbed) for unit in carry.units)
    is_at_risk = any(_is_at(each, unit) for each in risks for unit in carry.units)
    can_go = bool(carry.absorbed_in) or (is_absorbed and not is_at_risk)
    units = tuple(replace(unit, added=(), removed=()) for unit in carry.units)
    return Listed(replace(carry, units=units), carry.lines, is_at_risk and not can_go, can_go)


def _is_at(finding: Finding, unit: CarriedUnit) -> bool:
    is_named = finding.symbol in ("", unit.symbol) or bool(unit.unread_lines)
    return f"{unit.path}/".startswith(f"{finding.path}/") and is_named


def _past(fork: Fork, syncs: Sequence[upstream.PastSync]) -> Iterator[Size]:
    """Evenly spread, with the first and the last."""
    for at in sorted({round(step * (len(syncs) - 1) / (_MOST_PLOTTED - 1)) for step in range(_MOST_PLOTTED) if syncs}):
        merge, merged = syncs[at]
        yield _size(merge.sha, merge.time, audit.inventory(fork.repo, head=merge.sha, upstream=merged)[0].features)


def _size(commit: str, time: int, carries: Sequence[NamedCarry]) -> Size:
    day = datetime.fromtimestamp(min(max(time, 0), 2**33), UTC).date()
    return Size(commit, day, len(carries), sum(each.lines for each in carries))
