"""A value or a line that has a successor in the head. The difference is judged word by word."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from carrycheck.conventions.roles import vendored_root
from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, explanation
from carrycheck.engine.ledger import Claim, Ledger, Replacement, Side
from carrycheck.engine.successors import Pool, Succession, only_version_differs
from carrycheck.matching.tracks import facts_of
from carrycheck.model.facts import Kind, telling

_PROSE = (Kind.LINE, Kind.COMMENT)


def note_successors(ledger: Ledger, books: Books) -> Ledger:
    if not ledger.missing:
        return ledger
    arrived = [fact for fact in facts_of(ledger.track.head) if ledger.head[fact.key] > ledger.base[fact.key]]
    origins, new, fresh = Pool(ledger.removed), Pool(arrived), Pool(ledger.fresh, is_handwritten=True)
    written, returned = set(ledger.fresh), {fact.key for fact in ledger.returned}
    language = ledger.track.latest.language
    found, differs = {}, partial(only_version_differs, language=language)
    for fact in ledger.missing:
        if successor := fresh.nearest(fact) or new.nearest(fact):
            origin = origins.nearest(fact)
            is_version, is_bump = differs(fact, successor), bool(origin and differs(origin, successor))
            versioning = is_version, is_bump, is_version and language.is_downgrade(fact, successor)
            each = Succession(origin, fact, successor, successor in written, successor.key in returned, *versioning)
            # Where each side added an entry of its own to one list, neither succeeds the other.
            if fact.kind is not Kind.VALUE or fact.slot or each.origin or each.is_written:
                found[fact] = each
    undone = (Replacement(each.fact, each.successor, each.is_downgrade) for each in found.values() if _is_undone(each))
    return replace(ledger, successions=found, reverted=tuple(undone))


@explanation("requirement-lapsed", "Nothing needs the dependency any more, or the head requires what it pinned.")
def requirement_lapsed(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    track = ledger.track
    alone = [fact for fact in ledger.missing if fact.kind is Kind.REQUIREMENT and fact not in ledger.successions]
    trees = list(map(facts_of, track.versions)) if alone else []
    return claimed(side, (fact for fact in alone if track.latest.language.has_lapsed(fact, trees)))


@explanation("filled", "It was an empty mapping or list, and the head has put something in it.")
def filled(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    for fact in ledger.missing:
        if fact.key.endswith((" = {}", " = []")) and fact not in ledger.successions:
            inside = (f"{fact.slot}.", f"{fact.slot}[")
            yield from claimed(side, [fact] if any(key.startswith(inside) for key in ledger.head) else [])


@explanation("went-with-its-file", "It is a line that is only the path of a vendored file that is gone.")
def went_with_its_file(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    """As in an ignore file."""
    trees = books.trees
    for fact in (each for each in ledger.missing if each.kind is Kind.LINE and each not in ledger.successions):
        path = posixpath.join(posixpath.dirname(ledger.track.latest.path), fact.name.lstrip("!").lstrip("/"))
        is_one_path = vendored_root(path) and not any(sign in path for sign in " *?[")
        if is_one_path and path not in trees.head and path not in trees.head.folders:
            yield Claim(side, fact)


@explanation("superseded", "The head has another version of it, or upstream changed the same value.")
def superseded(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    return _where(ledger, _is_superseded)


@explanation("edit-kept", "Both sides edited its line, and the head's has the words that the fork added.")
def edit_kept(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    return _where(ledger, _holds_edit)


@explanation("follows-moved-path", "It names a file that has moved, and the head names the new place.")
def follows_moved_path(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    return _where(ledger, lambda s: s.is_written and books.renames.follows_move(s.fact.key, s.successor.key))


@explanation("edited", "The sync wrote another form of it.")
def value_rewritten(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    for claim in _where(ledger, lambda each: each.is_written):
        yield claim if telling([claim.fact]) else claim._replace(successor=None)


@explanation("set-aside", "The fork has a form of its own of upstream's change, or the sync wrote one.", Side.UNMERGED)
def set_aside(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    own = Pool([*ledger.fresh, *(fact for fact in ledger.added if ledger.head[fact.key])])
    rewritten, stale = Pool(fact for fact in ledger.removed if not ledger.head[fact.key]), Pool(ledger.stale)
    language = ledger.track.latest.language
    for fact in ledger.unmerged:
        form = own.nearest(fact)
        if form and fact.kind is Kind.REQUIREMENT and only_version_differs(fact, form, language):
            form = None if language.is_downgrade(fact, form) and not ledger.base[form.key] else form
        if form and (form.slot == fact.slot != "" or not stale.nearest(fact)):
            yield Claim(side, fact, form, covers=(form,))
        elif rewritten.nearest(fact):
            yield Claim(side, fact)


@explanation("older-form", "It is what a carried fact had replaced, and is told with that fact.", Side.RETURNED)
def older_form(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    keys = {each.successor.key for each in ledger.successions.values() if each.is_back}
    return claimed(side, (fact for fact in ledger.returned if fact.key in keys))


def _where(ledger: Ledger, holds: Callable[[Succession], bool]) -> list[Claim]:
    found = filter(None, map(ledger.successions.get, ledger.missing))
    return [Claim(Side.MISSING, each.fact, each.successor, covers=(each.successor,)) for each in found if holds(each)]


def _is_undone(each: Succession) -> bool:
    """The head has the form that the fork had replaced, or has overwritten what upstream does not decide."""
    if _is_superseded(each):
        return False
    return each.is_back or (each.shares_slot and not each.is_written and not _holds_edit(each))


def _is_superseded(each: Succession) -> bool:
    if each.is_back:  # An indirect requirement follows from the direct ones.
        return each.is_version and each.fact.kind is Kind.REQUIREMENT and each.fact.weak
    if each.is_version:
        return True
    # Upstream may only have raised a version in a value of which the fork changed more, such as an image's registry.
    return each.shares_slot and not (each.is_written or each.is_bump or _holds_edit(each)) and _is_setting(each)


def _holds_edit(each: Succession) -> bool:
    """The head's form has the words that the fork added and none that it took."""
    if each.fact.kind not in _PROSE and not (each.origin and each.is_written):
        return False
    before, ours, now = (Counter(form.words if form else ()) for form in each[:3])
    added, taken = ours - before, before - ours
    return (
        bool(added or taken)
        and all(now[word] >= ours[word] for word in added)
        and all(now[word] <= ours[word] for word in taken)
    )


def _is_setting(each: Succession) -> bool:
    """A value that one side or the other decides. Code, another module or an addition to a line is no such thing."""
    fact, origin = each.fact, each.origin
    if fact.kind is Kind.REQUIREMENT or (origin and set(origin.words) < set(fact.words)):
        return False
    return fact.kind is not Kind.CONTENT and ("()" not in fact.key or fact.kind in (Kind.VALUE, Kind.LINE))
