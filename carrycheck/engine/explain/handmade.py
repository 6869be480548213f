"""Code in which the sync wrote by hand. Whoever did so had the carry before them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from carrycheck.engine.books import Books
from carrycheck.engine.explain import chosen, noise, ported, rewritten, superseded
from carrycheck.engine.explanation import claimed, doubt
from carrycheck.engine.history import Origin
from carrycheck.engine.landmarks import passages
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.engine.vocabulary import names_in
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import RELATIONS, Fact, Kind, telling

_OWN_COMMITS = (Origin.TARGET, Origin.SYNC_BRANCH, Origin.TIDYING)
_FEWEST_REWORKED = 3  # A touch-up after a review is less.
_FEWEST_SWEPT = 3  # Files, and commits that added the setting. Two can be one slip.
_REWRITES = (rewritten.rewritten, superseded.value_rewritten, ported.ported, chosen.retired)


@doubt("own-code-edited", "The sync edited this declaration of the fork's own, which no merge does unasked.")
def own_code_edited(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    old, _, upstream, head = ledger.track.versions
    # A rebase that leaves a commit out does change the fork's own code.
    if old or upstream or not (head and head.language.is_code) or books.history.blame.is_rebase:
        return
    is_edited = any(not fact.noise and fact.kind is not Kind.COMMENT for fact in ledger.opening[Side.FRESH])
    for passage in passages(fact for fact in ledger.missing if is_edited and fact.kind is not Kind.UNGUARDED):
        if not _leaves_uncalled(passage, head, books):
            yield from claimed(side, passage)


@doubt("swept", "The sync took the same setting out of several files of the fork's own, which no merge does unasked.")
def swept(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    facts = ledger.missing if _is_own(ledger) else ()
    yield from claimed(side, (fact for fact in facts if books.ask(_is_swept, fact.slot or fact.key)))


def _is_own(ledger: Ledger) -> bool:
    old, base, upstream, head = ledger.track.versions
    return bool(base and head and base.language.is_data and not (old or upstream))


def _lost_from_own_files(books: Books) -> dict[str, dict[str, tuple[Ledger, Fact]]]:
    found: defaultdict[str, dict[str, tuple[Ledger, Fact]]] = defaultdict(dict)
    for ledger in filter(_is_own, books.ledgers.values()):
        for fact in telling(ledger.missing):
            found[fact.slot or fact.key][ledger.track.latest.path] = ledger, fact
    return found


def _is_swept(books: Books, what: str) -> bool:
    """What one commit added to them all, a sync from an older state of the fork takes from them all by accident."""
    places = books.index(_lost_from_own_files).get(what, {}).values()
    if len(places) < _FEWEST_SWEPT or books.history.blame.is_rebase:
        return False
    authors = {books.history.author(ledger, Side.MISSING, [fact]) for ledger, fact in places}
    return len(authors - {None}) >= _FEWEST_SWEPT


@doubt("argument-rewritten", "In its place the sync passes a variable that neither side passes.")
def argument_rewritten(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    unpaired = (claim.fact for claim in ledger.claims(noise.common, side=Side.FRESH))
    callees = {fact.name for fact in unpaired if fact.kind is Kind.ARGUMENT and fact.locals}
    callees -= {fact.name for fact in ledger.opening[Side.RETURNED]}
    for argument in (each for each in ledger.missing if each.kind is Kind.ARGUMENT and each.name in callees):
        yield from claimed(side, (fact for fact in ledger.missing if argument.span.holds(fact.span)))


@doubt("reworked-since", "Commits of the fork's own have since written at least as much in this declaration.")
def reworked_since(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    """Counts tell which commit took a fact, but not which one changed an order or a nesting."""
    if not (ledger.track.head and ledger.track.head.language.is_code):
        return
    fresh = telling(claim.fact for claim in ledger.claims(chosen.not_by_the_sync, side=Side.FRESH))
    causes = books.history.causes(ledger, Side.FRESH, fresh) if fresh else {}
    own = sum(len(group) for cause, group in causes.items() if cause.origin in _OWN_COMMITS)
    own += sum(why in (chosen.retired, chosen.forks_own_change) and bool(c.commit) for why, c in ledger.explained)
    counted = [fact for fact in ledger.missing if fact.kind not in RELATIONS]
    if own >= max(_FEWEST_REWORKED, len(counted)) and not _leaves_uncalled(counted, ledger.track.head, books):
        yield from claimed(side, ledger.missing)


@doubt("users-rewritten", "The code that used this declaration has been rewritten to do without it.")
def users_rewritten(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    old, base, _, head = ledger.track.versions
    if not base or old or head or not base.language.is_code:
        return
    # Methods of many types share a name, and a test needs no user.
    name = books.trees.gone_with(base) or base.unit.name
    if "." not in name and not (base.unit.is_registered or base.language.is_test(name)):
        still_lost, replaced = books.index(_former_uses)
        yield from claimed(side, ledger.missing if name in replaced and name not in still_lost else ())


def _former_uses(books: Books) -> tuple[set[str], set[str]]:
    """The names in what is lost from code that is still there, and in what somebody has written anew."""
    lost: set[str] = set()
    replaced: set[str] = set()
    for ledger in (each for each in books.ledgers.values() if each.track.head and each.track.head.language.is_code):
        lost |= names_in(ledger.missing)
        claims = (claim for why, claim in ledger.explained if why in _REWRITES and claim.side is Side.MISSING)
        replaced |= names_in(claim.fact for claim in claims if not ledger.head[claim.fact.key])
    return lost, replaced


def _leaves_uncalled(facts: list[Fact], head: Located, books: Books) -> bool:
    return any(_is_left_uncalled(fact, head, books) for fact in facts)


def _is_left_uncalled(fact: Fact, head: Located, books: Books) -> bool:
    """It called a function of the fork's that is still there."""
    name, trees = bare_name(fact.name), books.trees
    if fact.kind is not Kind.CALL or name in head.unit.words or not books.renames.is_unknown(name):
        return False
    return bool(trees.declaring(name, head, trees.upstream, trees.head, is_wide=True))
