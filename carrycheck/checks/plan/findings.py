"""A forecast as findings: the places at risk, the files to resolve by hand, and the notes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from posixpath import dirname

from carrycheck.checks import Context
from carrycheck.checks.plan import places, rules
from carrycheck.checks.plan.forecast import Forecast
from carrycheck.checks.plan.risks import Carried, Risk, Sign, is_named
from carrycheck.conventions.roles import impact_of, is_governance
from carrycheck.engine.patch_files import PatchFiles, State
from carrycheck.matching.trees import Outlines, Trees
from carrycheck.merge.conflicts import conflicts_in, unmarked
from carrycheck.merge.plain import Versions, at_merge_base
from carrycheck.model.carry import Fate
from carrycheck.model.findings import Finding, Impact, Remark, Result, Severity, Tally
from carrycheck.prose import count, listed

_MOST_LISTED = 20
Places = dict[tuple[str, str], tuple[list[Risk], list[Carried]]]


def results(context: Context) -> Iterator[Result]:
    sync = context.sync
    assert sync.old_upstream and sync.base and sync.upstream
    outlines: Outlines = {}
    trees = Trees(sync.repo, sync.old_upstream, sync.base, sync.upstream, sync.upstream, outlines)
    context.progress("Merging", 0, 2)
    forecast = Forecast(trees, outlines, context)
    context.progress("Naming carries", 1, 2)
    at_risk = _places(forecast, trees, set(sync.unmerged))
    writer = places.Writer(trees, {path for path, _ in at_risk}, outlines)
    found = [writer.finding(risks, group, symbol) for (_, symbol), (risks, group) in at_risk.items()]
    found = [replace(each, weight=10_000) if each.rule == rules.CONFLICTED.id else each for each in found]
    found += _without_carries(forecast, trees, set(sync.unmerged), {path for path, _ in at_risk})
    found += [*_deleted([path for path in forecast.deleted if path not in sync.unmerged], trees), *_absorbed(forecast)]
    found += [x.rule.finding(path, f"{x.clause}.", impact=impact_of(path)) for path, x in forecast.stray.items()]
    found += _patch_files(Trees(sync.repo, *trees.all[:3], sync.head))
    for path, command in forecast.derived.items():
        how = f" with `{command}`" * bool(command)
        message = f"Both sides changed it, and a tool writes it. Regenerate it{how}, and do not merge it."
        found.append(rules.REGENERATE.finding(path, message, impact=impact_of(path)))
    yield from places.by_carry(found)
    yield from _tally(forecast, found, at_risk)
    if trees.old is not trees.upstream:
        git, ours = at_merge_base(trees, forecast.merge.by_git).values(), forecast.merge.files.values()
        yield Remark(
            f"`git merge` will show {_conflicts(trees, git)}. `carrycheck sync` leaves {_conflicts(trees, ours)}."
        )
    yield from trees.not_checked.values()


def _conflicts(trees: Trees, files: Iterable[Versions]) -> str:
    left = [each for each in files if each.conflict]
    texts = (trees.repo.objects.read(each.result.oid) if each.result and each.is_text else b"" for each in left)
    number = sum(len(conflicts_in(unmarked(text))) or 1 for text in texts)
    return f"{count(number, 'conflict')} in {count(len(left), 'file')}" if left else "no conflict"


def _places(forecast: Forecast, trees: Trees, unmerged: set[str]) -> Places:
    """Each place once, with all that threatens it."""
    found: Places = defaultdict(lambda: ([], []))
    for carried in sorted(
        forecast.carried.values(), key=lambda e: -max((r.sign for r in forecast.risks.get(e, ())), default=0)
    ):
        (path, symbol), risks = places.address(carried.home), forecast.risks.get(carried, [])
        old, _, upstream, _ = carried.track.versions
        if carried.home.language.is_derived(carried.home.unit, carried.facts) if old and risks else False:
            forecast.derived.setdefault(path, "")
            continue
        is_changed = bool(symbol and old and upstream and old.unit.source != upstream.unit.source)
        if {path, carried.track.latest.path} & unmerged and carried.facts:
            risks, symbol = [Risk(rules.CONFLICTED, "git has a conflict in this file", Sign.CONFLICT), *risks], ""
        elif not risks and forecast.conflicts(path):
            clause = f"Upstream changed other lines of {symbol}, and the" if is_changed else "The"
            risks, symbol = (
                [Risk(rules.BESIDE, f"{clause} file will have a conflict elsewhere", Sign.NONE)],
                symbol * is_changed,
            )
        elif not risks and is_changed:
            risks = [
                Risk(rules.NEARBY, f"Upstream changed other lines of {symbol}, and git will merge the two", Sign.NONE)
            ]
        # What the fork added to a file goes where the file goes, so it is one matter.
        elif (not old and (path in trees.old) != (path in trees.upstream)) or all(
            e.sign is Sign.ADJACENT for e in risks
        ):
            symbol = ""
        if risks:
            found[path, symbol][0].extend(each for each in risks if each not in found[path, symbol][0])
            found[path, symbol][1].append(carried)
    return dict(found)


def _without_carries(forecast: Forecast, trees: Trees, unmerged: set[str], told: set[str]) -> Iterator[Finding]:
    conflicted = {*unmerged, *filter(forecast.conflicts, forecast.contested)} - told
    for path in sorted(
        path
        for path in conflicted
        if not any(path == e or (e[-1] == "/" and path.startswith(e)) for e in forecast.derived)
    ):
        start, impact = f"git {'has' if path in unmerged else 'will show'} a conflict in this file", impact_of(path)
        if path in forecast.deleted:
            yield rules.CONFLICTED.finding(
                path, f"{start}, which the fork deleted.", remedy=rules.COMES_BACK.remedy, impact=impact
            )
        elif path not in trees.not_checked:
            yield rules.FREE.finding(path, f"{start}, but upstream has all that the fork carries there.", impact=impact)
        elif path in unmerged:
            yield rules.CONFLICTED.finding(path, f"{start}, whose carries could not be read.", impact=impact)


def _patch_files(trees: Trees) -> Iterator[Finding]:
    """git merges these without a word, and the build then fails to apply them."""
    told = {
        State.GONE: (rules.DELETED, "Upstream moved or deleted {}, which this patch changes."),
        State.REJECTED: (rules.REWRITTEN, "This patch does not apply to upstream's new {}."),
        State.ABSORBED: (rules.ABSORBED, "Upstream's {} has what this patch does."),
    }
    for path, patch in PatchFiles(trees.base, trees.head).found.items():
        if patch.now.state in told and trees.base.oid(path) != trees.old.oid(path):
            rule, message = told[patch.now.state]
            yield rule.finding(path, message.format(patch.now.target), impact=impact_of(patch.now.target))


def _deleted(deleted: list[str], trees: Trees) -> Iterator[Finding]:
    """One finding for each folder that the fork deleted, and one for each file that it moved."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for path in deleted:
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
        yield (
            (rules.MOVED if moved else rules.COMES_BACK).finding(
                top,
                message,
                severity=Severity.NOTE if is_slight else None,
                evidence=[listed(paths, _MOST_LISTED)] * (top != paths[0]),
                impact=impact,
            )
        )


def _absorbed(forecast: Forecast) -> Iterator[Finding]:
    by_file: dict[str, dict[str, None]] = {path: {} for path in forecast.same}
    for each in forecast.absorbed:
        by_file.setdefault(each.path, {}).update(dict.fromkeys([each.unit.name] * is_named(each)))
    for path, names in by_file.items():
        where = f"in {listed(names, 3)}" if names else "here"
        message = f"Upstream has what the fork carries {where}, or a newer form of it."
        yield rules.ABSORBED.finding(path, message, symbol="".join(names) * (len(names) == 1), impact=impact_of(path))


def _tally(forecast: Forecast, findings: list[Finding], at_risk: Places) -> Iterator[Result]:
    """A place counts once, by the worst that is said of it."""
    read = {
        places.address(each.home) for each in forecast.carried.values() if is_named(each.home) or each in forecast.risks
    }
    fates = dict.fromkeys(
        [*((path, "") for path in forecast.same), *map(places.address, forecast.absorbed)], Fate.ABSORBED
    )
    fates |= dict.fromkeys([*read, *((path, "") for path in {*forecast.own} - {path for path, _ in read})], Fate.KEPT)
    groups = [group for _, group in at_risk.values()]
    for finding, group in zip_longest(findings, groups):
        if finding.severity is Severity.WARNING:
            fates |= dict.fromkeys(
                [places.address(each.home) for each in group] if group else [(finding.path, "")], Fate.AT_RISK
            )
    counts = Counter(fates.values())
    yield Tally({fate: counts[fate] for fate in Fate if counts[fate]})
    message = f"Upstream's change leaves {counts[Fate.KEPT]:,} of {count(len(fates), 'carried place')} untouched."
    yield rules.UNTOUCHED.finding("", message, impact=Impact.DOCS, weight=-1, new=counts[Fate.KEPT])
