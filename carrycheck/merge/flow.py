"""A merged function must run what a side added between the same steps, under the same conditions, and as often.

That holds however the merge came about, so it catches a wrong pairing of statements that compiles.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.matching.conditions import Nesting
from carrycheck.matching.helpers import helpers
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, Fact, Kind, readable

_LOOP, _DEFER = "range ", "defer "


class _Step(NamedTuple):
    fact: Fact
    at: tuple[int, ...] = ()  # Its line, after those of the calls that lead to it.
    needs: frozenset[tuple[str, bool]] = frozenset()  # The conditions around it, and whether each must hold.
    exits: frozenset[str] = frozenset()  # Those that may skip it.
    within: frozenset[str] = frozenset()  # The loops, closures and helpers that hold it.
    closures: frozenset[str] = frozenset()  # Of those.

    def runs_with(self, other: _Step) -> bool:
        return (self.needs, self.exits) == (other.needs, other.exits)

    @property
    def told(self) -> str:
        return f"call to {self.fact.name}" if self.fact.kind is Kind.CALL else f"`{self.fact.name}`"


class _Flow:
    """The steps of a function, with those of its helpers in the place of their calls."""

    def __init__(self, function: Located, helpers: Sequence[Located]) -> None:
        start, by_name = _Step(function.unit.facts[0]), {bare_name(each.unit.name): each for each in helpers}
        steps = sorted(_steps(function, by_name, start), key=lambda each: each.at)
        self.counts = Counter(each.fact.shape for each in steps)
        self.once = {each.fact.shape: each for each in steps if self.counts[each.fact.shape] == 1}
        self.exits = {each.fact.key: each for each in steps if each.fact.is_silent_exit}
        facts = [fact for each in (function, *helpers) for fact in each.unit.facts if not fact.noise]
        self.conditions = {fact.shape for fact in facts if fact.kind is Kind.BRANCH and not fact.weak}
        self.passed = {x.shape: x.name for x in facts if x.kind is Kind.ARGUMENT and x.name != SIGNATURE}


def _steps(function: Located, helpers: dict[str, Located], call: _Step) -> Iterator[_Step]:
    """A helper that is called again is not entered again, so that there are no more steps than facts."""
    nesting = Nesting(function)
    entries = "\n".join(line for line in function.unit.source.split("\n") if line.endswith(","))  # In no order.
    closures = [x for x in nesting.facts if x.kind is Kind.ARGUMENT and x.shape.endswith("(func)")]
    exits = [(x.key, range(x.line + 1, x.skips[1] + 1)) for x in nesting.facts if x.skips]
    for fact in filter(_is_step, nesting.facts):
        loops = (each.shape for each in nesting.around(fact).values() if each.key.startswith(_LOOP))
        enclosed = call.closures.union(each.name for each in closures if each.span.holds(fact.span))
        step = _Step(
            fact,
            (*call.at, fact.line),
            call.needs.union(nesting.senses(fact).items()),
            call.exits.union(key for key, skipped in exits if fact.line in skipped),
            call.within.union(loops, enclosed),
            enclosed,
        )
        if fact.kind is Kind.CALL and (helper := helpers.pop(bare_name(fact.name), None)):
            yield from _steps(helper, helpers, step._replace(within=step.within | {helper.unit.name}))
        elif f"{fact.name}(" not in entries:
            yield step


def _is_step(fact: Fact) -> bool:
    is_deferred = fact.kind is Kind.KEYWORD and fact.shape.startswith(_DEFER)
    return (fact.kind is Kind.CALL and not fact.noise) or is_deferred or bool(fact.skips)


def slips(trees: Trees, merged: Snapshot, paths: Sequence[str], earlier: Snapshot | None = None) -> Iterator[str]:
    """In the functions of these files that both sides changed. What an `earlier` tree has too is left out."""
    versions = [*trees.all[:3], merged, *filter(None, [earlier])]
    functions = [{x.unit.name: x for x in trees.units(tree, paths) if x.unit.is_function} for tree in versions]
    known = {each.unit.source for side in (*functions[1:3], *functions[4:]) for each in side.values()}
    new = {name for name, each in functions[3].items() if each.unit.source not in known}
    common = set.intersection(*map(set, functions))
    new_helpers = set(map(bare_name, new - common))
    for name in sorted(common) if new else ():
        forms = [each[name] for each in functions]
        is_reached = name in new or bool(new_helpers and new_helpers & forms[3].unit.words - {bare_name(name)})
        if not (is_reached and len({x.unit.source for x in forms}) > 1 and all(x.unit.facts for x in forms)):
            continue
        pairs = ((0, 1), (1, 0), (0, 2), (2, 0))
        places = {x.address for i, j in pairs for x in helpers(trees, forms[i], versions[i], versions[j])}
        found = ([x for place in sorted(places) if (x := trees.find(tree, *place))] for tree in versions)
        old, base, upstream, *results = map(_Flow, forms, found)
        now, *before = ([*_slips(old, base, upstream, each)] for each in results)
        yield from (f"in {name}, {each}" for each in now if not any(each in said for said in before))


def _slips(old: _Flow, base: _Flow, upstream: _Flow, merged: _Flow) -> Iterator[str]:
    allowed = (base.counts + upstream.counts - old.counts) | base.counts | upstream.counts
    for shape in (each for each in merged.counts - allowed if allowed[each] and each.startswith("call ")):
        yield f"the {shape} would run twice"
    yield from _of_arguments(old, base, upstream, merged)
    for side, other in ((base, upstream), (upstream, base)):
        kept = {x: merged.once[k] for k, x in side.once.items() if k in old.once and k in merged.once}
        own = side.conditions - old.conditions - other.conditions
        for was, now in kept.items():
            if entered := own & {shape for shape, _ in now.needs} - {shape for shape, _ in was.needs}:
                yield f"the {was.told} would come under `{readable(min(entered))}`"
        replaced = {x: other.once[k] for k, x in old.once.items() if k in other.once and not side.counts[k]}
        kept |= {x: merged.exits[k] for k, x in side.exits.items() if k in old.exits and k in merged.exits}
        for shape, step in side.once.items():
            if shape in merged.once and not old.counts[shape] + other.counts[shape]:
                changes = _changes(step, merged.once[shape], kept, replaced)
                yield from (f"the new {step.told} would {each}" for each in changes)


def _of_arguments(old: _Flow, base: _Flow, upstream: _Flow, merged: _Flow) -> Iterator[str]:
    """A side's new argument has gone to the call of a helper, and not to the call within it that was meant."""
    sides = base.passed | upstream.passed
    lacking = {shape.partition("(")[2]: sides[shape] for shape in sides.keys() - old.passed - merged.passed.keys()}
    for shape in sorted(merged.passed.keys() - sides):
        meant = lacking.get(shape.partition("(")[2])
        if meant and meant != merged.passed[shape] and meant in merged.passed.values():
            yield f"{merged.passed[shape]} would get an argument that was meant for {meant}"


def _changes(step: _Step, now: _Step, kept: Mapping[_Step, _Step], replaced: Mapping[_Step, _Step]) -> Iterator[str]:
    """`kept` leads from the side's old steps to the merged ones, and `replaced` from those that it has taken out to the
    other side's, whose way a new step may follow."""
    if any((shape, not holds) in now.needs - step.needs for shape, holds in step.needs):
        yield "run under the opposite condition"
    if step.fact.kind is Kind.CALL:
        for was, leaving in (each for each in kept.items() if each[0].fact.is_silent_exit):
            if (was.fact.key in step.exits) != (leaving.fact.key in now.exits):
                yield f"{'no longer ' * (was.fact.key in step.exits)}be skipped by the {was.told}"
    else:
        # The audit tells whether an exit that is now in a helper holds back as much as before. An error is handed on.
        entered = {each for each in now.within - step.within if each.startswith(_LOOP) or not step.fact.skips}
        entered |= now.closures - step.closures if step.fact.is_silent_exit else set()
        if len(now.within) > len(step.within) and entered:
            yield f"stand within `{min(entered)}`"
        if len(now.within) < len(step.within):
            yield f"no longer stand within `{min(step.within - now.within)}`"
        return
    # Of two arms, either may stand first.
    near = [x for x in kept if x.fact.kind is Kind.CALL and (x.needs <= step.needs or x.needs >= step.needs)]
    before, after = (
        _on_first_line([x for x in near[::-1] if x.at < step.at]),
        _on_first_line([x for x in near if x.at > step.at]),
    )
    if all(kept[x].at <= kept[y].at for x in before for y in after):  # Else the other side has reordered them.
        yield from (f"come before the {x.told}" for x in before if kept[x].at > now.at)
        yield from (f"come after the {x.told}" for x in after if kept[x].at < now.at)
    beside = [] if step.runs_with(now) else [x for x in before + after if x.runs_with(step)]
    company = [*(kept[x] for x in beside), *(then for was, then in replaced.items() if was.runs_with(step))]
    if beside and not any(each.runs_with(now) for each in company):
        yield f"no longer run together with the {beside[0].told}"


def _on_first_line(steps: list[_Step]) -> list[_Step]:
    return [each for each in steps if each.at == steps[0].at]
