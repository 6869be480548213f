"""Folds findings that say the same of many files into one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from posixpath import commonpath, dirname

from carrycheck.checks.carries import rules, wording
from carrycheck.checks.carries.drafts import Draft
from carrycheck.engine import level
from carrycheck.engine.phrases import listing
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Impact, Place

# Up to this many files are quicker to read one by one.
_MOST_APART = 5
# One commit that leaves out more of upstream than this has not slipped in each file: it has one cause.
_MOST_OMISSIONS = 25
_FEWEST_OF_A_FOLDER = 3
_RULES = {rule.id: rule for rule in rules.RULES}


def fold(drafts: Iterable[Draft], trees: Trees) -> Iterator[Draft]:
    alike: defaultdict[tuple[str, ...], list[Draft]] = defaultdict(list)
    given_up: defaultdict[str, list[Draft]] = defaultdict(list)
    drafts = _with_callers(list(drafts))
    floods = {cause for cause, number in Counter(map(_omission, drafts)).items() if cause and number > _MOST_OMISSIONS}
    for cause in sorted(floods):
        yield _flood([each for each in drafts if _omission(each) == cause])
    for draft in (each for each in drafts if _omission(each) not in floods):
        finding = draft.finding
        if finding.rule == rules.LOST.id and (folder := _given_up(finding.path, trees)):
            given_up[folder].append(draft)
        elif draft.is_file:
            alike[
                finding.rule, finding.severity, finding.message, _topmost(finding.path, trees) if draft.outcomes else ""
            ].append(draft)
        elif finding.impact >= Impact.TESTS and finding.commits and not language_of(finding.path).is_code:
            # One commit that rewrites a folder of test data or docs is one event.
            alike[finding.rule, finding.severity, finding.commits[-1].sha, dirname(finding.path)].append(draft)
        else:
            yield draft
    for (*_, folder), group in alike.items():
        yield from group if len(group) <= _MOST_APART else [_merged(group, folder)]
    for folder, group in given_up.items():
        yield from group if len(group) < _FEWEST_OF_A_FOLDER else [_went_with(folder, group)]


def _with_callers(drafts: list[Draft]) -> list[Draft]:
    """A function that lost a parameter of the fork's names the calls that lost the argument."""
    callers: defaultdict[str, list[Place]] = defaultdict(list)
    for draft in drafts:
        verdicts = (verdict for each in draft.outcomes for verdict in each.verdicts if verdict.row is level.NEEDS_GONE)
        for name in dict.fromkeys(name for verdict in verdicts for name in verdict.evidence.changed_callees):
            callers[name].append(Place("its argument went here too", draft.finding.path, draft.finding.line))
    for at, draft in enumerate(drafts):
        if (finding := draft.finding).rule == rules.LOST.id and (places := callers.get(bare_name(finding.symbol))):
            drafts[at] = draft._replace(finding=replace(finding, places=(*finding.places, *places)))
    return drafts


def _given_up(path: str, trees: Trees) -> str:
    """The highest folder around the path that upstream has removed, and the sync with it."""
    top, folder = "", dirname(path)
    while folder and folder not in trees.upstream.folders and folder not in trees.head.folders:
        top, folder = folder if folder in trees.old.folders else top, dirname(folder)
    return top


def _went_with(folder: str, drafts: list[Draft]) -> Draft:
    """To port or to give up a whole component is one decision."""
    merged = _merged(sorted(drafts, key=lambda each: each.finding.severity.order), folder)
    message = f"Upstream removed {folder}, and the fork's changes to {len(drafts):,} files there went with it."
    severity = min((each.finding.severity for each in drafts), key=lambda each: each.order)
    remedy = "Port what the fork still needs of them, or give them up."
    finding = replace(merged.finding, message=message, severity=severity, remedy=remedy, restorable=False)
    return Draft(finding, merged.outcomes)


def _omission(draft: Draft) -> tuple[str, str] | None:
    finding = draft.finding
    is_omission = finding.rule == rules.UPSTREAM_LOST.id and finding.commits
    return (finding.severity, finding.commits[0].sha) if is_omission else None


def _flood(drafts: list[Draft]) -> Draft:
    merged = _merged(drafts, drafts[0].finding.commits[0].subject)
    message = f"The head lacks upstream's changes to {len(drafts):,} files, though git counts them as merged."
    advice = "If an earlier sync was reverted, revert that revert and merge again."
    return merged._replace(finding=replace(merged.finding, message=message, remedy=advice))


def _merged(drafts: list[Draft], folder: str) -> Draft:
    lead, group = min(drafts, key=lambda each: each.finding.impact), [each.finding for each in drafts]
    first, is_whole, paths = lead.finding, lead.is_file, [each.path for each in group]
    if is_whole and lead.outcomes:
        message = wording.message(lead.outcomes[:1], f"{len(group)} whole files")
    else:
        message = f"{first.message.removesuffix('.')}, and the like in {len(group) - 1} more files."
    merged = _RULES[first.rule].finding(
        commonpath(paths) or ".",
        message,
        key=f"{folder} {first.severity} {is_whole}",
        severity=first.severity,
        evidence=[*map(str, first.commits), f"They are {listing(paths, 12, widest=200)}."],
        places=tuple(each.places[0] if each.places else Place("file", each.path) for each in group),
        commits=first.commits,
        impact=first.impact,
        weight=sum(each.weight for each in group),
        group=first.group,
        restorable=first.restorable,
        lines=tuple(lines for each in group for lines in each.lines),
        facts=tuple(sorted({mark for each in group for mark in each.facts})),
        lesser=tuple(sorted({mark for each in group for mark in each.lesser})),
        copies=tuple(sorted({mark for each in group for mark in each.copies})),
    )
    return Draft(merged, [*lead.outcomes, *(o for each in drafts if each is not lead for o in each.outcomes)], is_whole)


def _topmost(path: str, trees: Trees) -> str:
    """The highest folder that came or went whole. Failing that, files fold by name (`OWNERS`) or by their folder."""
    name, top = path.rpartition("/")[2], ""
    folder = dirname(path)
    while folder and not all(folder in tree.folders for tree in (trees.base, trees.head)):
        top, folder = folder, dirname(folder)
    return top or (name if name.isupper() else folder)
