"""What to say of a repair: why it is left to do by hand, and what to run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from carrycheck.git.sync import Sync
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Credit, Finding
from carrycheck.model.repairs import Repair, Status
from carrycheck.prose import listed
from carrycheck.restore.parts import Part

_NEVER = {
    "carry-unwired": "upstream no longer calls it, so somebody must choose where it is called now",
    "carry-stranded": "the carry must be fitted to upstream's new place",
    "carry-narrowed": "the carry must be fitted to upstream's new code around it",
    "carry-disabled": "it was switched off because something fails, so that must be mended first",
    "conflict-unresolved": "the conflict must be resolved first",
    "syntax-broken": "the file must parse first",
}
_MOST_LINES = 200
_WIDEST_GAP = 5  # Lines that are nearer to each other are shown as one passage.


def repair(finding: Finding, parts: Sequence[Part], left: str, trees: Trees | None = None) -> Repair:
    """`left` is why the finding is not gone, if it is not."""
    live, refused = [each for each in parts if not each.refusal], [each for each in parts if each.refusal]
    after = (structure_of(path).after_edits for part in live for path in sorted(part.paths))
    commands = tuple(filter(None, dict.fromkeys((*(each.command for each in parts), *after))))
    done = Repair(
        finding.id, finding.path, finding.symbol, Status.RESTORED, "", finding.carry, finding.line, finding.message
    )
    done = replace(done, commits=origins(finding), commands=commands)
    if not left:
        needed = sorted({line.path for part in live for line in part.needed} - {finding.path})
        more = f" It needed lines of {listed(needed, 4)}." * bool(needed)
        return replace(done, reason=f"Put back, and the audit of the result no longer finds it.{more}")
    if refused:
        where = f"in {refused[0].name}, " * (len(parts) > 1)
        left = where + refused[0].refusal.removeprefix(where)
    elif trees and not parts:
        left = _NEVER.get(finding.rule, "this sync lost no lines whose return would mend it")
    start = "Put back in part. For the rest," if any(each.paths for each in live) else "Not put back:"
    lines = tuple(_passages(refused or parts, trees)) if trees else ()
    return replace(
        done,
        status=Status.MANUAL,
        reason=f"{start} {left}.",
        lines=lines[:_MOST_LINES] + ("…",) * (len(lines) > _MOST_LINES),
    )


def origins(finding: Finding) -> tuple[Credit, ...]:
    return tuple(each for each in finding.commits if each.label in ("added by", "deleted by"))


def _passages(parts: Sequence[Part], trees: Trees) -> Iterator[str]:
    """Marked `+` to add them and `-` to take them out."""
    lines = sorted((line for part in parts for line in part.lines), key=lambda each: (each.is_surplus, *each[1:3]))
    for (donor, path, is_surplus), group in groupby(lines, lambda each: (each.donor, each.path, each.is_surplus)):
        source = trees.lines(trees.head if is_surplus else donor, path)
        for row, following in pairwise([*(each.number for each in group if each.number > 0), 0]):
            shown = source[row - 1 : following - 1 if 0 < following - row < _WIDEST_GAP else row]
            yield from (f"{'-' if is_surplus else '+'} {line}" for line in shown)


def with_kin(repairs: Sequence[Repair]) -> Iterator[Repair]:
    """A carry may have come back in one place, and not in another."""
    for each in repairs:
        kin = [e.symbol or e.path for e in repairs if e.status is Status.MANUAL and e.carry and e.carry == each.carry]
        is_partial = kin and each.status is Status.RESTORED
        yield replace(each, reason=f"{each.reason} Its carry still lacks {listed(kin, 4)}.") if is_partial else each


def with_dropped_commits(repairs: Iterator[Repair], sync: Sync) -> Iterator[Repair]:
    """A rebase keeps a commit's subject, so one that the head's own commits lack was left out."""
    base, upstream = sync.seen_base, sync.upstream
    is_rebase = base and upstream and not sync.tips[1:] and not sync.repo.is_ancestor(base.commit, sync.head.commit)
    replayed = (
        {each.subject for each in sync.repo.commits(sync.head.commit, f"^{upstream.commit}")}
        if is_rebase and upstream
        else None
    )
    for each in repairs:
        dropped = [
            commit.sha[:12] for commit in each.commits if replayed is not None and commit.subject not in replayed
        ]
        yield replace(each, commands=(f"git cherry-pick {' '.join(dropped)}", *each.commands)) if dropped else each
