"""What will merge without a conflict, and then fail when it runs or not be loaded at all."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks import Misfits
from carrycheck.checks.plan import rules
from carrycheck.checks.plan.risks import Risk, Sign
from carrycheck.engine.misfits import unresolved
from carrycheck.engine.misfits.wording import worded
from carrycheck.engine.stranded import stranded
from carrycheck.engine.word_index import WordIndex, is_script
from carrycheck.matching.trees import Outlines, Trees
from carrycheck.merge.trees import Merge
from carrycheck.model.findings import Finding, Severity

Risks = Iterator[tuple[tuple[str, str], Risk]]


def risks(merge: Merge, sides: Trees, outlines: Outlines, of_references: Misfits) -> Risks:
    trees = Trees(sides.repo, sides.old, sides.base, sides.upstream, merge.tree(), outlines)
    if scripts := [path for path in sides.changed(sides.old, sides.base) if is_script(path)]:
        yield from _unresolved(merge, trees, scripts)
    for each in stranded(trees):
        what = each.cause if each.line else f"nothing loads this file: {each.cause}"
        risk = Risk(rules.UNUSED, f"After the merge {what}", Sign.NONE)
        for path in (path for path in each.paths if not merge.file(path).conflict):
            if each.is_needed:
                merge.take_back(merge.file(path), f"{risk.clause}.")  # As `sync` will.
            yield (path, ""), risk
    for error in (x for x in of_references(trees.head) if isinstance(x, Finding) and x.severity is Severity.ERROR):
        if not merge.file(error.path).conflict:
            merge.take_back(merge.file(error.path), error.message)
            if error.rule != "claimed-by-both":  # That has a rule of its own in a plan.
                yield (error.path, ""), Risk(rules.MISFIT, f"After the merge, {_as_clause(error.message)}", Sign.NONE)
    sides.not_checked.update(trees.not_checked)


def _unresolved(merge: Merge, trees: Trees, scripts: list[str]) -> Risks:
    """Each at the fork's side of the matter: its use, or else the declaration that it changed."""
    for path in (path for path, file in merge.files.items() if file.conflict and is_script(path)):
        trees.note_conflicts(path)
    found = unresolved(trees, WordIndex(trees), scripts, ())
    for misfit, _, sentence in worded(each for each in found if not merge.file(each.uses[0][0].path).conflict):
        user, _ = misfit.uses[0]
        merge.take_back(merge.file(user.path), sentence)  # As `sync` will.
        is_own = trees.is_carried(user.path) and not (misfit.tree is trees.upstream and misfit.cause.path != user.path)
        where = "" if is_own else f", in {user.path}"
        risk = Risk(rules.MISFIT, f"After the merge{where}, {_as_clause(sentence)}", Sign.NONE)
        yield (user if is_own else misfit.cause).address, risk


def _as_clause(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:-1]
