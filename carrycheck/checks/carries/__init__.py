"""The `carries` check: the fate of everything in which the fork differs from upstream."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.carries import (
    damage,
    folding,
    grouping,
    hotspots,
    overtaken,
    patch_files,
    pending,
    rules,
    statement,
    twice,
)
from carrycheck.checks.carries.evidence import Draft, Drafter
from carrycheck.checks.carries.judge import Judge
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.checks.carries.places import Address, Places
from carrycheck.checks.carries.rules import RULES
from carrycheck.conventions.roles import impact_of
from carrycheck.engine import vendored
from carrycheck.engine.account import Account, draw_up
from carrycheck.engine.phrases import listing
from carrycheck.engine.wiring import Wiring
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate
from carrycheck.model.findings import Finding, NotChecked, Remark, Result, Tally

__all__ = ["RULES", "Draft", "examine", "run"]


def run(context: Context) -> Iterator[Result]:
    return (
        each.finding if isinstance(each, Draft) else each for each in examine(context) if not isinstance(each, Account)
    )


def examine(context: Context, earlier: Account | None = None) -> Iterator[Result | Draft | Account]:
    """The check's results, with the facts behind them. What was read for an `earlier` head is not read again."""
    sync = context.sync
    conflicts = list(damage.conflicts(sync))
    yield from conflicts
    if sync.blind_spot:
        yield NotChecked("", f"No carry was checked: {sync.blind_spot}")
    if not (sync.base and sync.seen_base):
        return  # The choice of trees says why, and what would settle it.
    yield from () if sync.awaits_merge else patch_files.findings(sync, sync.seen_base)
    if sync.old_upstream and sync.upstream:
        trees = Trees(sync.repo, sync.old_upstream, sync.seen_base, sync.upstream, sync.head)
    elif overwritten := vendored.without_a_sync(sync.repo, sync.seen_base, sync.head):
        trees = overwritten
    else:
        return
    if earlier:
        trees.share(earlier.books.trees)
    for finding in conflicts:
        trees.note_conflicts(finding.path)
    account = draw_up(sync, trees, context.progress, context.parallel)
    yield account
    ledgers, files, judge = account.ledgers, account.files, Judge(account.books)

    outcomes = [outcome for each in ledgers for outcome in judge.outcomes(each)]
    kept = [located for located, fate in account.settled if fate is Fate.KEPT]
    unwired = list(Wiring(trees).unwired(ledgers, kept, files.settled))
    places = Places(trees, ledgers)
    doubled = list(damage.doubled(trees, files.contested, ledgers))
    of_files = [
        *doubled,
        *twice.findings(ledgers, trees, {each.path for each in doubled}),
        *damage.broken(trees, files.contested),
        *damage.run_bits(trees),
        *(() if sync.awaits_merge or sync.replayed_to or not sync.upstream else pending.findings(trees, sync.base)),
        *(rules.LOST.finding(root, "The sync lost the whole vendored folder.") for root in files.lost_vendor),
    ]

    fates = [((path, ""), fate) for path, fate in files.settled.items()]
    fates += [(places.address(located), fate) for located, fate in account.settled]
    fates += [(places.address(each.track.latest), each.fate) for each in ledgers if each.is_carried]
    fates += [(places.address(each.ledger.track.latest), each.fate) for each in outcomes if each.fate]
    fates += [(places.address(each.function), Fate.UNWIRED) for each in unwired]
    fates += [((each.path, ""), rules.FATES[each.rule]) for each in of_files if each.rule in rules.FATES]
    by_place = _worst(fates)

    folded = folding.fold([*Drafter(account.books, places).drafts(outcomes, unwired), *map(Draft, of_files)], trees)
    drafts, carries = grouping.with_carries(
        [*folded, *map(Draft, _absorbed(by_place, outcomes))], account.books.history
    )
    yield from drafts
    yield from carries
    yield from overtaken.findings(ledgers)
    yield from hotspots.find(ledgers)
    yield from damage.undecided(trees)
    yield from trees.not_checked.values()
    yield Tally({fate: count for fate in Fate if (count := Counter(by_place.values())[fate])})
    if files.generated:
        yield Remark(f"Generated files are judged by their sources, not compared: {listing(files.generated)}.")
    if context.explain_all:
        yield from statement.lines(account, drafts)


def _worst(fates: list[tuple[Address, Fate]]) -> dict[Address, Fate]:
    """A place counts once. Of one that is partly absorbed, the rest is still carried."""
    order = [fate for fate in Fate if fate is not Fate.ABSORBED] + [Fate.ABSORBED]
    return dict(sorted(fates, key=lambda each: -order.index(each[1])))


def _absorbed(by_place: dict[Address, Fate], outcomes: list[Outcome]) -> Iterator[Finding]:
    told = {each.ledger.track.latest.path for each in outcomes if each.rule is rules.ABSORBED}
    for (path, symbol), fate in sorted(by_place.items()):
        if fate is Fate.ABSORBED and path not in told:
            message = "Upstream now has what the fork carried here."
            yield rules.ABSORBED.finding(path, message, symbol=symbol, impact=impact_of(path))
