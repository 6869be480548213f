"""Code that is in another unit now: moved by the sync, or taken in by upstream."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from posixpath import dirname

from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.explain.relocated import new_home
from carrycheck.engine.explanation import LACKING, claimed, explanation, pairs
from carrycheck.engine.ledger import PAST_CHANCE, Claim, Ledger, Side
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Track, facts_of
from carrycheck.model.carry import Fate
from carrycheck.model.facts import WORD, Fact, Kind, telling
from carrycheck.model.findings import Impact

# New code elsewhere shares a few facts with any lost code. It is the same code only if it has this share of them.
_MOVED_SHARE = 0.6
# Upstream's new code gets less benefit of the doubt: nobody put it there to keep the carry.
_ABSORBED_SHARE = 0.9
_MOST_HOLDERS = 5
_NAME = re.compile(r"[A-Za-z_]\w{3,}")


@explanation("removed-by-both", "It is upstream's code, which the fork had only moved and upstream has since removed.")
def removed_by_both(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    if ledger.track.base and (package := books.index(_given_up).get(dirname(ledger.track.base.path))):
        gone, neighbours = package
        used = {claim.successor for track in neighbours for claim in books.ledgers[track].claims(removed_by_both)}
        for fact, other in pairs(ledger.missing, [fact for fact in gone if fact not in used]):
            yield Claim(side, fact, other)
    if ledger.removed and ledger.track.upstream and not new_home(ledger, ledger.missing, books):
        # The same where the fork recast it, say from an argument to an entry of a list.
        before, after = (_names(facts_of(each)) for each in (ledger.track.old, ledger.track.upstream))
        if given_up := (before - after) & _names(ledger.removed):
            yield from claimed(side, (f for f in ledger.missing if _names([f]) <= before and _names([f]) & given_up))


def _given_up(books: Books) -> dict[str, tuple[list[Fact], list[Track]]]:
    """By folder: what both sides removed there, and the units that may hold it."""
    found: defaultdict[str, tuple[list[Fact], list[Track]]] = defaultdict(lambda: ([], []))
    for track, ledger in books.ledgers.items():
        if track.old:
            both = (fact for fact in ledger.removed if ledger.upstream[fact.key] < ledger.old[fact.key])
            found[dirname(track.old.path)][0].extend(both)
        if track.base and ledger.missing:
            found[dirname(track.base.path)][1].append(track)
    return {folder: package for folder, package in found.items() if package[0]}


def _names(facts: Iterable[Fact]) -> set[str]:
    return {word for fact in facts if fact.kind is not Kind.COMMENT for word in _NAME.findall(fact.shape)}


@explanation("moved", "The sync put it in another function, object or file.", *LACKING, fate=Fate.MOVED)
def moved(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    holders, named = books.index(_new_code)
    # A decorator on another function does nothing for this one.
    facts = [fact for fact in ledger.open(side) if fact.kind is not Kind.DECORATOR or not ledger.track.head]
    # A lone `nil` or `err` of code that is still there has its like in any new code.
    stays = ledger.track.head and ledger.track.head.language.is_code
    clues = telling(facts) or [fact for fact in facts if not (stays and fact.weak)]
    votes = Counter(holder for fact in clues for holder in holders.get(fact.shape, ()))
    for track, _ in votes.most_common(_MOST_HOLDERS):
        holder = books.ledgers[track]
        if holder is ledger or not _is_used(holder, named) or not _is_move(facts, ledger, holder):
            continue
        for fact, other in pairs(facts, holder.fresh):
            facts.remove(fact)
            yield Claim(side, fact, other, track.head)
            yield Claim(Side.FRESH, other, track=track)
        if not telling(facts):
            rest = [fact for fact in facts if fact.kind is Kind.DECLARATION or fact.weak]
            yield from (Claim(side, fact, host=track.head) for fact in rest)
            return


@explanation("went-along", "It is the exit of a passage that moved, whose new home gives other results.")
def went_along(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    hosts = {claim.fact.line: claim.host for claim in ledger.claims(moved) if claim.fact.kind is Kind.CALL}
    if all(fact.kind is Kind.EXIT for fact in telling(ledger.missing)):
        for fact in (each for each in ledger.missing if each.kind is Kind.EXIT and each.line in hosts):
            exits = (each for each in facts_of(hosts[fact.line]) if each.kind is Kind.EXIT)
            if any(_names([fact]) <= _names([each]) for each in exits):
                yield Claim(side, fact, host=hosts[fact.line])


def _new_code(books: Books) -> tuple[dict[str, dict[Track, None]], set[str]]:
    """The units that hold each shape which only the head has, and every word in those shapes."""
    holders: defaultdict[str, dict[Track, None]] = defaultdict(dict)
    for track, ledger in books.ledgers.items():
        for fact in ledger.fresh:
            holders[fact.shape][track] = None
    return holders, {word for shape in holders for word in WORD.findall(shape)}


def _is_used(holder: Ledger, named: set[str]) -> bool:
    """A private function that only the head has is dead, unless some new code names it."""
    track, place = holder.track, holder.track.latest
    name = bare_name(place.unit.name)
    is_new = place.unit.is_function and not place.unit.is_registered and not track.base and not track.upstream
    return not is_new or name in named or name in place.language.entry_points or place.language.is_exported(name)


def _is_move(facts: Sequence[Fact], source: Ledger, holder: Ledger) -> bool:
    origin, target = source.track.latest, holder.track.latest
    if impact_of(target.path) > max(impact_of(origin.path), Impact.DEPLOYMENT):
        return False  # What survives only in a script, a test or a doc is gone from the product.
    if not holder.track.base and target.unit.is_function and source.track.head:
        name = bare_name(target.unit.name)
        if any(fact.kind is Kind.CALL and fact.name.endswith(name) for fact in source.fresh):
            return True  # A new helper, called from the old place.
    wanted = telling(facts) or facts
    if origin.language is target.language and origin.language.shares_preamble and not origin.unit.name:
        return True
    is_named = origin.unit.is_function or (origin.language.nests_declarations and origin.unit.name)
    if is_named and source.track.old and source.track.head and not _is_connected(source, holder):
        return False  # The sync gave the same carry to another function or class, and this one still needs it.
    own = bare_name(origin.unit.name)
    if any(fact.name == own and fact.key.endswith(" = func") for fact in holder.fresh if fact.locals):
        return len(re.findall(rf"(?<![\w.]){re.escape(own)}\b", target.unit.source)) > 1  # It is a local now.
    found = len(pairs(wanted, holder.fresh))
    if found == 1 and not origin.language.is_code and source.track.head and origin.path != target.path:
        return False  # One setting or line in another file is there for its own reasons.
    is_all_it_holds = found >= 3 and found >= _MOVED_SHARE * len(telling(holder.fresh))
    return bool(found) and (found >= _MOVED_SHARE * len(wanted) or is_all_it_holds)


def _is_connected(source: Ledger, holder: Ledger) -> bool:
    """One names the other, or upstream has moved code from the first to the second."""
    one, other = source.track.latest.unit, holder.track.latest.unit
    if bare_name(one.name) in other.words or bare_name(other.name) in one.words:
        return True
    left = {
        fact.shape for fact in telling(facts_of(source.track.old)) if source.upstream[fact.key] < source.old[fact.key]
    }
    return any(fact.shape in left for fact in holder.gained())


@explanation("absorbed-nearby", "Upstream took it, into another unit of the same file.", fate=Fate.ABSORBED)
def absorbed_nearby(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    wanted, trees, path = telling(ledger.missing), books.trees, ledger.track.latest.path
    if not wanted or not ledger.track.base:
        return ()
    names = {word for fact in wanted for word in WORD.findall(fact.name)}
    # A unit that the fork had renamed or split is not upstream's new work when it comes back.
    before = {each.unit.name: each.unit for tree in (trees.old, trees.base) for each in trees.units(tree, [path])}
    called = {bare_name(fact.name) for fact in ledger.gained() if fact.kind is Kind.CALL}
    for each in trees.units(trees.head, [path]):
        unit, was = each.unit, before.get(each.unit.name)
        is_related = bare_name(unit.name) in called or not ledger.track.head or len(wanted) >= PAST_CHANCE
        is_new = (was is None or was.source != unit.source) and each != ledger.track.head
        if is_related and is_new and len(names & unit.words) >= _MOVED_SHARE * len(names):
            arrived = unit.shapes - was.shapes if was else unit.shapes
            if (Counter(fact.shape for fact in wanted) & arrived).total() >= _ABSORBED_SHARE * len(wanted):
                return [Claim(side, fact, host=each) for fact in ledger.missing]
    return ()
