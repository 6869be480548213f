"""A forecast as findings: the places at risk, the files to resolve by hand, and the notes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from posixpath import dirname

from carrycheck.checks import Context
from carrycheck.checks.plan import places, rules
from carrycheck.checks.plan.forecast import Forecast
from carrycheck.checks.plan.places import Draft
from carrycheck.checks.plan.stakes import Stake
from carrycheck.checks.plan.threats import is_named
from carrycheck.conventions.roles import impact_of, is_governance
from carrycheck.engine.patch_files import PatchFiles, State
from carrycheck.engine.phrases import listing
from carrycheck.matching.trees import Trees
from carrycheck.model.carry import Fate
from carrycheck.model.findings import Finding, Impact, Result, Severity, Tally
from carrycheck.prose import count

_MOST_LISTED = 20


def results(context: Context) -> Iterator[Result]:
    sync = context.sync
    assert sync.old_upstream and sync.base and sync.upstream
    trees = Trees(sync.repo, sync.old_upstream, sync.base, sync.upstream, sync.head)
    forecast = Forecast(context, trees)
    written = {stake.home.path for stake in forecast.stakes if _is_derived(stake)}
    derived = [
        *forecast.files.derived,
        *sorted(written - {s.home.path for s in forecast.stakes if s.facts and not _is_derived(s)}),
    ]
    threats = {stake: found for stake, found in forecast.threats.items() if stake.home.path not in derived}
    risks = list(places.at_risk(trees, threats))
    drafts = [
        *risks,
        *_unmerged(forecast, trees, [path for path in sync.unmerged if not _is_among(path, derived)]),
        *_by_file(forecast, trees, {*derived, *sync.unmerged}),
        *_deleted(forecast, trees),
        *_absorbed(forecast, trees),
        *_patch_files(trees),
    ]
    for path in derived:
        message = "Both sides changed it, and a tool writes it. Regenerate it, and do not merge it."
        drafts.append(Draft(rules.REGENERATE.finding(path, message, impact=impact_of(path))))
    yield from places.by_carry(drafts)
    yield from _tally(forecast, drafts)
    yield from trees.not_checked.values()


def _patch_files(trees: Trees) -> Iterator[Draft]:
    """git merges these without a word, and the build then fails to apply them."""
    told = {
        State.GONE: (rules.DELETED, "Upstream moved or deleted {}, which this patch changes."),
        State.REJECTED: (rules.REWRITTEN, "This patch does not apply to upstream's new {}."),
        State.ABSORBED: (rules.ABSORBED, "Upstream's {} has what this patch does."),
    }
    for path, patch in PatchFiles(trees.base, trees.head).found.items():
        if patch.now.state in told and trees.base.oid(path) != trees.old.oid(path):
            rule, message = told[patch.now.state]
            yield Draft(rule.finding(path, message.format(patch.now.target), impact=impact_of(patch.now.target)))


def _is_derived(stake: Stake) -> bool:
    return bool(stake.facts and stake.track.old) and stake.home.language.is_derived(stake.home.unit, stake.facts)


def _is_among(path: str, derived: list[str]) -> bool:
    return any(path == each or (each.endswith("/") and path.startswith(each)) for each in derived)


def _unmerged(forecast: Forecast, trees: Trees, paths: list[str]) -> Iterator[Draft]:
    """Each file in which the merge or rebase under way has a conflict."""
    for path in paths:
        if group := forecast.in_file(path):
            message = f"git has a conflict in this file, which holds {places.holding(group)}."
            draft = places.told(rules.CONFLICTED, message, trees, group)
            line = draft.finding.line if draft.finding.path == path else None
            yield Draft(replace(draft.finding, path=path, line=line, weight=10_000), group)
        elif path in forecast.files.deleted:
            message = "git has a conflict in this file, which the fork deleted."
            yield Draft(rules.CONFLICTED.finding(path, message, remedy=rules.COMES_BACK.remedy, impact=impact_of(path)))
        elif path in trees.not_checked:
            message = "git has a conflict in this file, whose carries could not be read."
            yield Draft(rules.CONFLICTED.finding(path, message, impact=impact_of(path)))
        else:
            yield Draft(_free(path, "has"))


def _free(path: str, verb: str) -> Finding:
    message = f"git {verb} a conflict in this file, but upstream has all that the fork carries there."
    return rules.FREE.finding(path, message, impact=impact_of(path))


def _by_file(forecast: Forecast, trees: Trees, told: Collection[str]) -> Iterator[Draft]:
    """The carries that nothing threatens but their neighbours."""
    safe: defaultdict[str, list[Stake]] = defaultdict(list)
    for stake in forecast.stakes:
        if stake.facts and stake not in forecast.threats:
            safe[stake.home.path].append(stake)
    for path in (path for path in forecast.files.contested if path not in told):
        has_conflict, group = bool(forecast.overlaps.conflicts(path)), safe[path]
        if group and has_conflict:
            shared = list(filter(_is_in_a_changed_function, group))
            for stake in shared:
                name = stake.home.unit.name
                message = f"Upstream changed other lines of {name}, and the file will have a conflict."
                message += f" At stake: {places.held(stake)}."
                yield places.told(rules.BESIDE, message, trees, [stake])
            if rest := [stake for stake in group if stake not in shared]:
                message = f"The file will have a conflict elsewhere. At stake: {places.holding(rest)}."
                yield places.told(rules.BESIDE, message, trees, rest)
        elif has_conflict and not forecast.in_file(path) and path not in trees.not_checked:
            yield Draft(_free(path, "will show"))
        else:
            for stake in filter(_is_in_a_changed_function, group):
                message = f"Upstream changed other lines of {stake.home.unit.name}. git will merge the two."
                yield places.told(rules.NEARBY, message, trees, [stake])


def _is_in_a_changed_function(stake: Stake) -> bool:
    old, _, upstream, _ = stake.track.versions
    return bool(places.address(stake)[1] and old and upstream and old.unit.source != upstream.unit.source)


def _deleted(forecast: Forecast, trees: Trees) -> Iterator[Draft]:
    """One finding for each folder that the fork deleted, and one for each file that it moved."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for path in forecast.files.deleted:
        top = path
        while dirname(top) not in trees.base.folders:
            top = dirname(top)
        groups[top].append(path)
    for top, paths in groups.items():
        impact, moves = min(map(impact_of, paths)), trees.moves(trees.old, trees.base)
        # Files of ownership are all alike. git follows a file that only moved.
        moved = None if is_governance(top) else moves.successor(top)
        is_slight = impact is Impact.DOCS or bool(moved and all(map(moves.copy_of, paths)))
        what = f"{count(len(paths), 'file')} of this folder" if top != paths[0] else "this file"
        message = f"Upstream changed {what}, which the fork {f'moved to {moved}' if moved else 'deleted'}."
        yield Draft(
            (rules.MOVED if moved else rules.COMES_BACK).finding(
                top,
                message,
                severity=Severity.NOTE if is_slight else None,
                evidence=[listing(paths, _MOST_LISTED, 200)] * (top != paths[0]),
                impact=impact,
            )
        )


def _absorbed(forecast: Forecast, trees: Trees) -> Iterator[Draft]:
    by_file: dict[str, list[Stake]] = {
        path: [] for path in (*forecast.files.same, *(e.path for e in forecast.absorbed))
    }
    for stake in (stake for stake in forecast.stakes if not stake.facts):
        by_file.setdefault(stake.home.path, []).append(stake)
    for path, group in by_file.items():
        units = [*(each for each in forecast.absorbed if each.path == path), *(each.home for each in group)]
        names = list(dict.fromkeys(each.unit.name for each in units if each.unit.name not in each.language.anonymous))
        finding = rules.ABSORBED.finding(
            path,
            f"Upstream has what the fork carries {f'in {listing(names)}' if names else 'here'}, or a newer form of it.",
            symbol=names[0] if len(names) == 1 else "",
            evidence=dict.fromkeys(str(each.original.credit("upstream has")) for each in group if each.original),
            commits=tuple(dict.fromkeys(each.commit.credit("added by") for each in group if each.commit)),
            impact=impact_of(path),
        )
        yield Draft(finding, group)


def _tally(forecast: Forecast, drafts: list[Draft]) -> Iterator[Result]:
    """A place counts once, by the worst that is said of it."""
    files = forecast.files
    read = {places.address_of(each) for each in forecast.own if is_named(each)}
    whole = {*files.own, *files.patched} - {path for path, _ in read}
    fates = dict.fromkeys([*read, *((path, "") for path in whole)], Fate.KEPT)
    fates |= dict.fromkeys(
        [*((path, "") for path in files.same), *map(places.address_of, forecast.absorbed)], Fate.ABSORBED
    )
    for stake in sorted(forecast.stakes, key=lambda each: bool(each.facts)):
        fates[places.address(stake)] = Fate.KEPT if stake.facts else Fate.ABSORBED
    for finding, group in drafts:
        if finding.severity is Severity.WARNING:
            fates |= dict.fromkeys(map(places.address, group) if group else [(finding.path, "")], Fate.AT_RISK)
    counts = Counter(fates.values())
    yield Tally({fate: counts[fate] for fate in Fate if counts[fate]})
    message = f"Upstream's change leaves {counts[Fate.KEPT]:,} of {count(len(fates), 'carried place')} untouched."
    yield rules.UNTOUCHED.finding("", message, impact=Impact.DOCS, weight=-1, new=counts[Fate.KEPT])
