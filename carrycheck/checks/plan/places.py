"""One finding for each place at risk: a function of production code, or else a file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from carrycheck.checks.plan import rules
from carrycheck.checks.plan.risks import Carried, Risk, Sign, is_named, noun
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.catalogue import named
from carrycheck.engine.inventory import inventory
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Outlines, Trees
from carrycheck.model.carry import Carry, Fate
from carrycheck.model.facts import NAME, Kind, telling
from carrycheck.model.findings import Finding, Impact, Place, Severity
from carrycheck.prose import count, listed

_MOST_LINES, _WIDEST_LINE = 6, 160
_MOST_UNITS = 20
_MOST_NAMES, _SHORTEST_NAME = 12, 8
_SIGNS = {
    Sign.NONE: "git will not flag this.",
    Sign.DELETED_BY_THEM: 'git will show the file as "deleted by them", unless it detects a rename.',
    Sign.ADJACENT: "git will show a conflict here, in which both sides belong.",
    Sign.CONFLICT: "git will show a conflict here.",
}


def address(home: Located) -> tuple[str, str]:
    return home.path, home.unit.name if home.unit.is_function and impact_of(home.path) is Impact.PRODUCTION else ""


class Writer:
    """Words findings about the carries in these files, with the commits that brought them."""

    def __init__(self, trees: Trees, paths: set[str], outlines: Outlines) -> None:
        own = Trees(trees.repo, trees.old, trees.base, trees.old, trees.old, outlines)
        found = inventory(trees.repo, trees.base, trees.old, paths, trees=own).carries if paths else ()
        self._trees, self._listed = trees, {(each.path, each.symbol): each for each in found}
        self._carries = {(u.path, u.symbol): (name, title) for name, title, units in named(found) for u in units}

    def finding(self, risks: Sequence[Risk], group: Sequence[Carried], symbol: str = "") -> Finding:
        """The carries are in one file, and the first risk is the gravest."""
        lead, first, path, trees = group[0], risks[0], group[0].home.path, self._trees
        known = [self._listed[key] for each in group if (key := each.home.address) in self._listed]
        credits = tuple(dict.fromkeys(replace(each.commits[0], label="added by") for each in known if each.commits))
        rows = [f"{noun(each.home)}: {self._held(each)}" for each in group[:_MOST_UNITS]] * (len(group) > 1)
        instead = [line for each in risks for line in each.instead][:_MOST_LINES]
        # Words change no behaviour, and a test that merges cleanly says for itself whether it still fits.
        is_slight = impact_of(path) is Impact.DOCS or all(f.kind is Kind.COMMENT for each in group for f in each.facts)
        is_slight |= first.rule is rules.REWRITTEN and first.sign is Sign.NONE and impact_of(path) is Impact.TESTS
        name, title = self._carries[known[0].path, known[0].symbol] if known else (None, "")
        names = [each.home.unit.name for each in group if is_named(each.home)]
        held = f"the fork's work on {listed(names, 3)}" if len(names) > 1 else self._held(lead)
        return first.rule.finding(
            path,
            f"{first.clause}. At stake: {held}.",
            symbol=symbol or "".join(names) * (len(group) == 1),
            severity=Severity.NOTE if is_slight and first.rule is not rules.CONFLICTED else None,
            line=lead.added[0].line if lead.added else lead.home.unit.line if lead.track.base else None,
            evidence=[
                *(f"{each.clause}." for each in risks[1:_MOST_UNITS] if each.clause != first.clause),
                *[_SIGNS[first.sign]]
                * (first.rule not in (rules.CONFLICTED, rules.NEARBY) and not _is_of_the_file(first)),
                *rows,
                *self._excerpt(group),
                *(f"upstream has: {line[:_WIDEST_LINE]}" for line in instead),
                *map(str, credits[:3]),
            ],
            places=(Place("upstream's code", *first.target, trees.upstream.commit),) if first.target else (),
            new=first.target[0] if first.rule is rules.MOVED and first.target else None,
            commits=credits,
            carry=name,
            group=title,
            impact=impact_of(path),
            weight=1000 * first.sign * (not _is_of_the_file(first))
            + min(999, sum(len(telling(each.facts)) for each in group)),
        )

    def _held(self, carried: Carried) -> str:
        home, known = carried.home, self._listed.get(carried.home.address)
        if not carried.track.old and is_named(home):
            return f"the fork's {'test' if home.language.is_test(home.unit.name) else 'own'} {home.unit.name}"
        verb, _, what = (known.summary if known else "").partition(" ")
        return {"adds": what, "removes": f"the removal of {what}"}.get(verb, f"the fork's change to {noun(home)}")

    def _excerpt(self, group: Sequence[Carried]) -> Iterator[str]:
        lines = [line for each in group for line in each.lines(self._trees)]
        yield from (line[:_WIDEST_LINE] for line in lines[:_MOST_LINES])
        if later := lines[_MOST_LINES:]:
            yield f"{later[0][0]} … and {count(len(later), 'more line')}"
            # The names that upstream's file does not have tell what the carry is for.
            home, shown = group[0].home, "".join(lines[:_MOST_LINES]).encode("utf-8", "replace")
            known, code = shown + self._trees.read(self._trees.old, home.path), home.language.code_of("\n".join(later))
            if names := [
                name for name in NAME.findall(code) if len(name) >= _SHORTEST_NAME and name.encode() not in known
            ]:
                yield f"Those name {listed(names, _MOST_NAMES * min(len(group), 3))}."


def _is_of_the_file(risk: Risk) -> bool:
    return risk.rule is rules.BESIDE and risk.sign is Sign.NONE


def by_carry(findings: Sequence[Finding]) -> Iterator[Finding | Carry]:
    """A carry is at risk if any place of it is."""
    ranked, groups = sorted(findings, key=lambda e: (e.severity.order, e.impact, -e.weight)), defaultdict(list)
    for each in ranked:
        groups[each.carry].append(each)
    yield from ranked
    for name, group in groups.items():
        fate = Fate.AT_RISK if group[0].severity is Severity.WARNING else Fate.KEPT
        commits = tuple(dict.fromkeys(commit.sha for each in group for commit in each.commits[:1]))
        yield from [Carry(name, group[0].group, fate, commits)] if name else ()
