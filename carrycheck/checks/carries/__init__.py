"""The `carries` check: the fate of everything in which the fork differs from upstream."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.carries import (
    damage,
    disabled,
    folding,
    generated,
    grouping,
    hotspots,
    ledger,
    locks,
    misfits,
    narrowed,
    overtaken,
    patch_files,
    pending,
    rules,
    stranded,
    twice,
)
from carrycheck.checks.carries.drafts import Draft, Drafter
from carrycheck.checks.carries.outcomes import Outcome, outcomes
from carrycheck.checks.carries.places import Address, Places
from carrycheck.checks.carries.rules import RULES
from carrycheck.conventions.roles import impact_of
from carrycheck.engine import vendored
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.phrases import listing
from carrycheck.engine.unwired import unwired
from carrycheck.engine.verdicts import Audit, judge
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate
from carrycheck.model.findings import Finding, NotChecked, Remark, Result, Tally

__all__ = ["RULES", "run"]


def run(context: Context) -> Iterator[Result]:
    sync = context.sync
    conflicts = list(damage.conflicts(sync))
    yield from conflicts
    if sync.blind_spot:
        yield NotChecked("", f"No carry was checked: {sync.blind_spot}")
    if not (sync.base and sync.seen_base):
        return  # The choice of trees says why, and what would settle it.
    yield from () if sync.awaits_merge else patch_files.findings(sync, sync.seen_base)
    if sync.old_upstream and sync.upstream:
        trees = Trees(sync.repo, sync.old_upstream, sync.seen_base, sync.upstream, sync.head, context.outlines)
    elif overwritten := vendored.without_a_sync(sync.repo, sync.seen_base, sync.head):
        trees = overwritten
    else:
        return
    for finding in conflicts:
        trees.note_conflicts(finding.path)
    audit = judge(sync, trees, context.progress, context.parallel)
    units, files = audit.units, audit.files

    told, idle, places = list(outcomes(audit)), list(unwired(audit)), Places(trees, units)
    doubled = list(damage.doubled(trees, files.contested, units))
    modes = list(damage.run_bits(trees))
    of_locks = list(locks.findings(trees, (path for path in files.locks if path not in trees.conflicts)))
    yield from (each for each in of_locks if isinstance(each, NotChecked))
    of_files = [
        *(each for each in of_locks if isinstance(each, Finding)),
        *doubled,
        *twice.findings(units, trees, {each.path for each in doubled}),
        *damage.broken(trees, files.contested),
        *stranded.findings(trees, {each.declared.path for each in idle}),
        *narrowed.findings(audit),
        *disabled.findings(audit),
        *generated.findings(trees, audit.index, files.generated),
        *(() if sync.awaits_merge or sync.replayed_to or not sync.upstream else pending.findings(trees, sync.base)),
        *(rules.LOST.finding(root, "The sync lost the whole vendored folder.") for root in files.lost_vendor),
    ]

    fates = [((path, ""), fate) for path, fate in files.settled.items()]
    fates += [(places.address(located), fate) for located, fate in audit.settled]
    fates += [(places.address(unit.track.latest), fate) for unit, fate in _quiet_fates(audit)]
    fates += [(places.address(x.unit.track.latest), rules.FATES[x.rule.id]) for x in told if x.rule.id in rules.FATES]
    fates += [(places.address(each.declared), Fate.UNWIRED) for each in idle]
    fates += [((each.path, ""), rules.FATES[each.rule]) for each in (*of_files, *modes) if each.rule in rules.FATES]
    by_place = _worst(fates)

    folded = folding.fold(
        [*Drafter(audit, places).drafts(told, idle), *map(Draft, of_files), *(Draft(x, is_file=True) for x in modes)],
        trees,
    )
    drafts, carries = grouping.with_carries([*folded, *map(Draft, _absorbed(by_place, told))], audit)
    yield from (grouping.with_upstreams_commit(each, audit.history) for each in drafts)
    yield from carries
    yield from misfits.findings(audit)
    yield from overtaken.findings(units)
    yield from hotspots.find(units)
    yield from damage.undecided(trees)
    yield from (each for _, each in sorted(trees.not_checked.items()))  # Processes find them in any order.
    yield Tally({fate: count for fate in Fate if (count := Counter(by_place.values())[fate])})
    if files.generated:
        yield Remark(f"Generated files are judged by their sources, not compared: {listing(files.generated)}.")
    if context.explain_all:
        yield from ledger.lines(audit, drafts)


def _quiet_fates(audit: Audit) -> Iterator[tuple[Comparison, Fate]]:
    """Of the carried facts that no finding tells of."""
    quiet = (each for each in audit.verdicts if each.change.side is Side.MISSING and not each.level)
    found = {each.change.unit: each.row.fate for each in quiet if each.row.fate is not Fate.KEPT}
    left = {each.change.host for each in audit.verdicts if each.change.side is Side.RETURNED}
    for unit in (each for each in audit.units if each.is_carried):
        base, head = unit.track.base, unit.track.head
        usual = Fate.MOVED if base and head and base.address != head.address else Fate.KEPT
        yield unit, Fate.ABSORBED if unit.is_absorbed and not (base and base in left) else found.get(unit, usual)


def _worst(fates: list[tuple[Address, Fate]]) -> dict[Address, Fate]:
    """A place counts once. Of one that is partly absorbed, the rest is still carried."""
    order = [fate for fate in Fate if fate is not Fate.ABSORBED] + [Fate.ABSORBED]
    return dict(sorted(fates, key=lambda each: -order.index(each[1])))


def _absorbed(by_place: dict[Address, Fate], outcomes: list[Outcome]) -> Iterator[Finding]:
    told = {each.unit.track.latest.path for each in outcomes if each.rule is rules.ABSORBED}
    for (path, symbol), fate in sorted(by_place.items()):
        if fate is Fate.ABSORBED and path not in told:
            message = "Upstream now has what the fork carried here."
            yield rules.ABSORBED.finding(path, message, symbol=symbol, impact=impact_of(path))
