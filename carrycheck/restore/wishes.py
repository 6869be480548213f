"""Which lines a repair is to put back, take out and leave alone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.engine.explain import chosen, equivalent, noise, restyled, superseded
from carrycheck.engine.ledger import Ledger, Side
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.model.facts import RELATIONS, Fact, Kind, Noise, telling

# What these explain is no choice of anybody's, so it comes back with the code around it.
_INCIDENTAL = (
    *(noise.comment, noise.miscounted, noise.common),
    *(restyled.style_undone, equivalent.inlined, superseded.older_form, superseded.filled),
)


@dataclass(frozen=True)
class Wish:
    """Rows, by what the ledger says of their facts."""

    wanted: frozenset[int]  # Of the donor: lost.
    needed: frozenset[int]  # Those of them that are more than wording.
    spared: frozenset[int] = frozenset()  # Absent for a reason.
    retired: frozenset[int] = frozenset()  # Those of them that stay out even of a block that comes back.
    present: frozenset[int] = frozenset()  # The head has them somewhere.
    unwanted: frozenset[int] = frozenset()  # Of the head: the donor had removed them.
    kept: frozenset[int] = frozenset()  # Back for a reason.
    is_thorough: bool = False  # Edits that are no facts, such as a `var` line, come back too.
    replaces: bool = False  # What stood in the place of lost lines goes, though it is no fact.
    is_code: bool = False


def rows(facts: Iterable[Fact]) -> frozenset[int]:
    return frozenset(line - 1 for fact in facts for line in fact.said_in or (fact.line,))


def of(ledger: Ledger, outcomes: list[Outcome], source: Located | None, is_upstreams: bool, is_narrow: bool) -> Wish:
    """A narrow one is for the lost lines alone, where more could not be put back."""
    lacking = Side.UNMERGED if is_upstreams else Side.MISSING
    head = ledger.track.head
    lost = [fact for each in outcomes if each.source is source for fact in each.facts]
    back = [fact for each in outcomes if each.source is head and not (is_narrow and lost) for fact in each.facts]
    back += [each.successor for outcome in outcomes for each in outcome.replacements]

    def with_reason(side: Side) -> list[Fact]:
        explained = (c.fact for why, c in ledger.explained if c.side is side and why not in _INCIDENTAL)
        return [*explained, *ledger.open(side)]

    wanted, unwanted = rows(lost), rows(back)
    if not is_upstreams:
        unwanted |= rows(claim.fact for claim in ledger.claims(superseded.older_form, side=Side.RETURNED))
    absent = rows(fact for fact in ledger.opening[lacking] if fact.kind not in RELATIONS)
    chosen_back = (claim.fact for claim in ledger.claims(chosen.forks_own_change, side=lacking.undone))
    is_code = ledger.track.latest.language.is_code
    is_body = is_code and bool(source and head and head.unit.name)
    return Wish(
        wanted,
        needed=rows(fact for fact in lost if not _is_wording(fact, head)),
        spared=rows(with_reason(lacking)) - wanted,
        retired=rows(claim.fact for claim in ledger.claims(chosen.retired, side=lacking)) - wanted,
        present=rows(telling(facts_of(source))) - absent,
        unwanted=unwanted,
        kept=rows((*chosen_back, *ledger.open(lacking.undone))) - unwanted,
        is_thorough=is_body and not is_narrow,
        replaces=is_body,
        is_code=is_code,
    )


def among(wish: Wish, unit: Located, neighbours: list[Located], present: set[str]) -> Wish:
    """A class holds its methods' lines, and each of those is a repair of its own, unless the class went too."""
    gone = [each.unit for each in neighbours if each.unit.name and each.unit.name not in present]
    whole = rows(fact for each in gone if unit.unit.name.startswith(f"{each.name}.") for fact in each.facts)
    others = rows(fact for each in neighbours if each.unit is not unit.unit for fact in each.unit.facts)
    is_thorough = wish.is_thorough and unit.unit.is_function
    spared = wish.spared | (others - whole - rows(unit.unit.facts))
    return replace(wish, wanted=wish.wanted | whole, spared=spared, is_thorough=is_thorough)


def with_copies(wish: Wish, lines: list[str], unit: Located) -> Wish:
    """Which of several like lines is the lost one was a guess. This leaves that to the merge."""
    texts = {lines[row].strip() for row in wish.wanted}
    copies = frozenset(row for row in rows(unit.unit.facts) if lines[row].strip() in texts)
    return replace(wish, wanted=wish.wanted | copies, present=wish.present - copies)


def _is_wording(fact: Fact, head: Located | None) -> bool:
    """Or an exit or a test that the head has, and that differs only in the call that it follows."""
    is_there = fact.kind in (Kind.EXIT, Kind.BRANCH) and head and head.unit.shapes[fact.shape]
    return fact.kind is Kind.COMMENT or fact.noise in (Noise.LOG, Noise.TEXT) or bool(is_there)
