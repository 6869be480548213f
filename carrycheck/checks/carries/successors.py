"""Pairs a missing fact with the one that took its place, and judges the difference word by word."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from carrycheck.checks.carries import versions
from carrycheck.checks.carries.ledger import Ledger, Replacement, facts_of, telling
from carrycheck.checks.carries.renames import Renames
from carrycheck.languages.facts import Fact, Kind

# The share of words that two facts must have in common to be two forms of one.
_ALIKE = 0.6
# Past this many candidates the unit was rewritten, and looking for the nearest one is slow and tells nothing.
_MOST_CANDIDATES = 400
_PROSE = (Kind.LINE, Kind.COMMENT)


class _Pool:
    """Facts that may be another form of a given fact."""

    def __init__(self, facts: Iterable[Fact], is_handwritten: bool = False) -> None:
        self._is_handwritten = is_handwritten
        self._facts = list(facts)

    @cached_property
    def _words(self) -> list[set[str]]:
        return [set(fact.words) for fact in self._facts] if len(self._facts) <= _MOST_CANDIDATES else []

    @cached_property
    def _by_pattern(self) -> dict[str, Fact]:
        return {versions.without_versions(fact.key): fact for fact in self._facts}

    @cached_property
    def _by_slot(self) -> dict[str, list[Fact]]:
        found: dict[str, list[Fact]] = {}
        for fact in self._facts:
            found.setdefault(fact.slot, []).append(fact)
        return found

    def nearest(self, fact: Fact) -> Fact | None:
        if not self._facts:
            return None
        if same := self._by_pattern.get(versions.without_versions(fact.key)):
            return same
        if fact.slot and len(alike := self._by_slot.get(fact.slot, [])) == 1:
            return alike[0]
        if fact.kind in (Kind.PERMISSION, Kind.REQUIREMENT, Kind.FIELD, Kind.IMPORT, Kind.DECLARATION):
            return None
        best, best_share, words = None, _ALIKE, set(fact.words)
        for other, theirs in zip(self._facts, self._words, strict=False):
            is_other_call = fact.kind is Kind.ARGUMENT and fact.name != other.name and not self._is_handwritten
            if other.kind is fact.kind and _is_same_place(fact, other) and not is_other_call:
                share = 2 * len(words & theirs) / (len(words) + len(theirs) or 1)
                if share > best_share or (share == best_share and not best):
                    best, best_share = other, share
        return best


def _is_same_place(fact: Fact, other: Fact) -> bool:
    """A value's path is most of its words, so two values are alike only under one path."""
    if fact.kind in (Kind.VALUE, Kind.ENTRY):
        return fact.key.partition(" = ")[0] == other.key.partition(" = ")[0] and " = " in fact.key
    return True


def match(ledger: Ledger, renames: Renames) -> None:
    if ledger.missing:
        _match_carried(ledger, renames)
    if ledger.unmerged:
        _match_upstream(ledger)


def _match_carried(ledger: Ledger, renames: Renames) -> None:
    arrived = [fact for fact in facts_of(ledger.track.head) if ledger.head[fact.key] > ledger.base[fact.key]]
    origins, new, fresh = _Pool(ledger.removed), _Pool(arrived), _Pool(ledger.fresh, is_handwritten=True)
    written, returned = set(ledger.fresh), {fact.key for fact in ledger.returned}
    missing, used = [], set()
    for fact in ledger.missing:
        successor = fresh.nearest(fact) or new.nearest(fact)
        origin = origins.nearest(fact)
        if successor is None:
            if not _is_obsolete_requirement(fact, ledger) and not _is_filled(fact, ledger):
                missing.append(fact)
            continue
        is_version = fact.kind is not Kind.CONTENT and versions.only_version_differs(fact, successor)
        if fact.kind is Kind.VALUE and not (fact.slot or origin or successor in written):
            missing.append(fact)  # Each side added an entry of its own to one list.
            continue
        is_downgrade = is_version and versions.is_downgrade(fact.key, successor.key)
        if successor.key in returned:
            # An indirect requirement follows from the direct ones, and a pin that only held a version back may lapse.
            if is_version and fact.kind is Kind.REQUIREMENT and fact.weak:
                ledger.superseded.append(Replacement(fact, successor, is_downgrade))
            else:
                ledger.reverted.append(Replacement(fact, successor, is_downgrade))
                missing.append(fact)
        elif is_version:
            ledger.superseded.append(Replacement(fact, successor, is_downgrade))
        elif _holds_edit(origin, fact, successor, successor in written):
            pass
        elif successor in written:
            if telling([fact]) and not renames.follows_move(fact.key, successor.key):
                ledger.changed.append(Replacement(fact, successor))
        elif (
            fact.slot and fact.slot == successor.slot and not _is_bump(origin, successor) and _is_setting(fact, origin)
        ):
            ledger.superseded.append(Replacement(fact, successor))
        else:
            missing.append(fact)
            if fact.slot and fact.slot == successor.slot:
                ledger.reverted.append(Replacement(fact, successor))
            continue
        used.add(successor.key)
    ledger.missing[:] = missing
    ledger.accounted |= used
    ledger.returned[:] = [fact for fact in ledger.returned if fact.key not in used]


def _match_upstream(ledger: Ledger) -> None:
    """Where the fork has a form of its own, or the sync wrote one, upstream's form was weighed and set aside."""
    own = _Pool([*ledger.fresh, *(fact for fact in ledger.added if ledger.head[fact.key])])
    rewritten = _Pool(fact for fact in ledger.removed if not ledger.head[fact.key])
    stale = _Pool(ledger.stale)
    unmerged, used = [], set()
    for fact in ledger.unmerged:
        form = own.nearest(fact)
        if form and fact.kind is Kind.REQUIREMENT and versions.only_version_differs(fact, form):
            form = None if versions.is_downgrade(fact.key, form.key) and not ledger.base[form.key] else form
        if form and (form.slot == fact.slot != "" or not stale.nearest(fact)):
            used.add(form.key)
        elif not rewritten.nearest(fact):
            unmerged.append(fact)
    ledger.unmerged[:] = unmerged
    ledger.accounted |= used


def _holds_edit(origin: Fact | None, fact: Fact, successor: Fact, is_written: bool) -> bool:
    """Both sides edited one line, and the head's line has the words that the fork added and none that it took."""
    if fact.kind not in _PROSE and not (origin and is_written):
        return False
    before, ours, now = (Counter(each.words if each else ()) for each in (origin, fact, successor))
    added, taken = ours - before, before - ours
    return (
        bool(added or taken)
        and all(now[word] >= ours[word] for word in added)
        and all(now[word] <= ours[word] for word in taken)
    )


def _is_bump(origin: Fact | None, successor: Fact) -> bool:
    """Upstream only raised a version in a value of which the fork had changed more, such as an image's registry."""
    return origin is not None and versions.only_version_differs(origin, successor)


def _is_filled(fact: Fact, ledger: Ledger) -> bool:
    """An empty mapping or list gives way to whatever is put in it."""
    inside = (f"{fact.slot}.", f"{fact.slot}[")
    return fact.key.endswith((" = {}", " = []")) and any(key.startswith(inside) for key in ledger.head)


def _is_setting(fact: Fact, origin: Fact | None) -> bool:
    """A value that one side or the other decides. Code, another module or an addition to a line is no such thing."""
    if fact.kind is Kind.REQUIREMENT or (origin and set(origin.words) < set(fact.words)):
        return False
    return fact.kind is not Kind.CONTENT and ("()" not in fact.key or fact.kind in (Kind.VALUE, Kind.LINE))


def _is_obsolete_requirement(fact: Fact, ledger: Ledger) -> bool:
    """`go mod tidy` drops what nothing imports, so an indirect `require` may go, and so may one that upstream gave up.

    A `replace` that pinned a version is obsolete once the module is required at that version or a later one.
    """
    if fact.kind is not Kind.REQUIREMENT:
        return False
    verb, _, module = fact.slot.partition(" ")
    if verb == "toolchain":
        module, verb = "", "go"
    elif verb == "replace" and fact.value.split()[0] == module.split()[0]:
        module, verb = module.split()[0], "require"
    else:
        was_upstreams = any(each.slot == fact.slot for each in facts_of(ledger.track.old))
        return verb == "require" and (fact.weak or was_upstreams)
    now = next((each for each in facts_of(ledger.track.head) if each.slot == f"{verb} {module}".strip()), None)
    if now is None:  # A module that was never listed may still be in the build, through another.
        return any(each.slot == f"{verb} {module}".strip() for each in facts_of(ledger.track.base))
    return not ledger.base[now.key] and not versions.is_downgrade(fact.value.split()[-1], now.value)
