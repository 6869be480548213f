"""Says in one sentence what became of some facts."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from carrycheck.checks.carries import quoting, rules
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.conventions.roles import impact_of, is_vendored
from carrycheck.engine import edits, level
from carrycheck.engine.comparison import Side
from carrycheck.engine.phrases import describe, listing
from carrycheck.matching.tracks import facts_of
from carrycheck.model.facts import SIGNATURE, Fact, Kind, readable, telling
from carrycheck.model.findings import Impact
from carrycheck.prose import plural

_CASE = re.compile(r'(?:It|Entry|Specify|\.Run)\((".*")\)|\[(".* .*")\] ')
_NOW = {
    Kind.UNGUARDED: "took {} out of the condition {}, under which the fork had it",
    Kind.CONFINED: "put {} under the condition {}, outside which the fork had it",
}
# Facts whose keys are no text that a reader knows.
_CODE = (Kind.CALL, Kind.BRANCH, Kind.EXIT, Kind.ARGUMENT, Kind.ASSIGNMENT, Kind.ENTRY)
WHOLE_FILE = "the whole file"


def subject(outcomes: Sequence[Outcome], leading: Collection[str] = ()) -> str:
    """What the facts are, as a noun phrase. Names in `leading` come first."""
    units = [each.source for each in outcomes if each.is_whole and each.source.unit.name not in ("", "#")]
    whole = [each.unit.name for each in units]
    facts = [fact for each in outcomes if not each.is_whole for fact in each.facts]
    facts = [] if whole and all(fact.kind is Kind.COMMENT for fact in facts) else facts
    if tests := [each.unit.name for each in units if each.language.is_test(each.unit.name)]:
        return f"the {plural(len(tests), 'test')} {listing(tests)}"
    whole = [name for name in whole if name.rpartition(".")[0] not in whole]  # A class stands for its members.
    if whole and not (facts and impact_of(outcomes[0].source.path) is Impact.PRODUCTION):
        return listing(whole) + (" and other changes" if facts else "")
    facts = facts or [fact for each in outcomes for fact in each.facts]
    if impact_of(outcomes[0].source.path) is Impact.TESTS and (cases := _test_cases(facts)):
        return f"the {plural(len(cases), 'test case')} {listing(cases, 2)}"
    if flags := edits.flags_in(facts):
        return f"the {plural(len(flags), 'flag')} {listing(flags)}" + " and other changes" * (
            len({f.line for f in facts}) > 3 * len(flags)
        )
    return describe(facts, leading)


def _test_cases(facts: list[Fact]) -> list[str]:
    named = (_CASE.match(fact.shape) for fact in facts if fact.kind in (Kind.ARGUMENT, Kind.ENTRY))
    return [found[1] or found[2] for found in named if found]


def message(outcomes: Sequence[Outcome], what: str) -> str:
    first = outcomes[0]
    replacements = [each for outcome in outcomes for each in outcome.successors.items()]
    if first.rule is rules.LOST and is_vendored(first.source.path):
        return f"The new vendored copy lacks {what}, which the fork had patched in."
    if first.rule is rules.LOST:
        facts = [fact for each in outcomes for fact in each.facts if fact.name != SIGNATURE]
        if all(fact.kind is facts[0].kind in _NOW for fact in facts) and facts:
            names = listing(dict.fromkeys(fact.name for fact in facts if fact.slot == facts[0].slot))
            return f"The sync {_NOW[facts[0].kind].format(names, listing([facts[0].slot]))}."
        if len(replacements) == 1 == len(facts) and (change := _change(*replacements[0])):
            return f"The sync undid the fork's change: {change}."
        if len(replacements) == len(facts) > 1 and all(
            first.source.language.is_downgrade(*each) for each in replacements
        ):
            return f"The sync went back to older versions in {what}."
        return f"The sync lost {what}."
    if first.rule is rules.SUPERSEDED:
        others = f", and so were {len(replacements) - 1} more" if len(replacements) > 1 else ""
        return f"The fork's value was replaced: {_change(*replacements[0]) or what}{others}."
    if first.rule is rules.UPSTREAM_LOST:
        return _upstream_lost(first, what)
    if first.rule is rules.DIVERGENCE:
        return _divergence(outcomes, what)
    if (form := first.new_form) and form[0] is not first.unit.track.head:
        return f"The sync moved {what} to {form[0].unit.name or form[0].path}, in another form."
    if first.row is level.OWN_FORM:
        return f"Upstream's own code on the same matter replaced {what}."
    is_own = first.cause.own_commit
    return {
        rules.RETIRED: f"The fork itself removed {what}{', on the sync branch' if first.severity != 'note' else ''}.",
        rules.RESURRECTED: f"The sync brought back {what}, which the fork had deleted.",
        rules.CHANGED: f"The {'fork itself' if is_own else 'sync'} rewrote {what}.",
        rules.ABSORBED: f"Upstream now has {what}, in a form of its own.",
    }[first.rule]


def values(old: Fact, new: Fact) -> tuple[str, str]:
    if old.kind in (Kind.LINE, Kind.DECLARATION):
        return old.name, new.name
    return (old.value, new.value) if old.slot and old.slot == new.slot else (readable(old.key), readable(new.key))


def _change(fact: Fact, successor: Fact) -> str:
    old, new = (listing([value or '""']) for value in values(fact, successor))
    if old == new and (unset := sorted({*fact.locals} - {*successor.locals})):
        return f"the line is there, but {listing(unset)} is no longer set"
    if old == new and fact.read_as != successor.read_as:
        return f"{listing([fact.name])} was {fact.read_as}, and is {successor.read_as} now"
    if fact.kind is Kind.CONTENT or old == new:
        return ""
    if fact.slot and fact.slot == successor.slot and fact.kind is not Kind.LINE:
        return f"{listing([f'the {fact.slot}' if fact.kind is Kind.IMPORT else fact.name])} went from {old} to {new}"
    if fact.kind is Kind.ARGUMENT and (change := edits.replacement(fact, successor)):
        return f"{fact.name} gets {change.new} in place of {change.old}"
    if fact.kind is Kind.LINE and "…" in old + new and (change := edits.replacement(fact, successor)):
        return f"{change.what} went from {change.old} to {change.new}"
    if fact.kind is Kind.BRANCH and fact.name == successor.name:
        how = "tests another call" if fact.weak else "is joined to the others in another way"
        return f"the condition {listing([fact.name])} {how}"
    if fact.kind in _CODE and fact.name != successor.name:
        return f"{describe([fact])} became {describe([successor])}"
    return "" if fact.kind in _CODE else f'"{old}" became "{new}"'


def _upstream_lost(first: Outcome, what: str) -> str:
    has_it, facts = first.source is first.unit.track.head, telling(first.facts) or first.facts
    kept = facts if has_it else first.unit.differing[Side.STALE] or first.undone
    theirs = quoting.upstreams_form(first) if has_it else facts
    if all(fact.kind is Kind.PERMISSION for fact in facts) and (
        broad := _broader_grants(first.unit.head.facts, theirs)
    ):
        return f"The head keeps {describe(broad)}, which upstream narrowed to {listing(f.name for f in theirs)}."
    pairs = [(old, new) for old in kept for new in theirs if old.slot == new.slot and old.kind is new.kind]
    if len(facts) == 1 == len(pairs) and facts[0].kind is not Kind.KEYWORD and (change := edits.replacement(*pairs[0])):
        return f"The head has the old form of {change.what}: {change.old}, which upstream changed to {change.new}."
    slots = {fact.slot for fact in (facts_of(first.unit.track.upstream) if has_it else kept)} - {""}
    if all(fact.slot in slots for fact in facts):
        return f"The head has the old form of {what}, which upstream changed."
    return (
        f"The head still has {what}, which upstream removed."
        if has_it
        else f"The head lacks {what}, which upstream has."
    )


def _broader_grants(held: Sequence[Fact], wanted: Sequence[Fact]) -> list[Fact]:
    """Those that cover the wanted ones, if each of these is covered."""
    grants = [fact for fact in held if fact.kind is Kind.PERMISSION]
    covers = [[x for x in grants if any(fnmatchcase(f.name, x.name + end) for end in ("", " named *"))] for f in wanted]
    return [each for found in covers for each in found] if all(covers) else []


def _divergence(outcomes: Sequence[Outcome], what: str) -> str:
    facts = ((each.unit, fact.key) for each in outcomes for fact in each.facts)
    if all(unit.ours.counts[key] or unit.theirs.counts[key] for unit, key in facts):
        return f"The sync commit left another copy of {what}, beside the one that was there."
    return f"The sync commit added {what}, which neither side has."
