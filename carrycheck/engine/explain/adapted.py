"""Code that could not stay as it was, because the other side changed what it stood on. Somebody has then decided."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import islice

from carrycheck.engine import signatures
from carrycheck.engine.books import Books
from carrycheck.engine.explain.relocated import new_home
from carrycheck.engine.explanation import LACKING, claimed, doubt
from carrycheck.engine.landmarks import passages
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.engine.successors import Pool
from carrycheck.engine.vocabulary import foreign_names, names_in
from carrycheck.git.patches import tidied
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Unit, bare_name
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, RELATIONS, Fact, Kind, readable, telling

_TESTS_A_RESULT = re.compile(r"!?\w+(?: (?:[!=]=+|is|is not) (?:nil|None|null|undefined))?")
# Both sides write shorter lines by chance.
_SHORTEST_LINE = 12
_FEWEST_REMOVALS = 2
_UNMISTAKABLE_LINE = 40  # One removal of a line this long is enough.


@doubt("follows-signature", "It is an argument of a function whose signature is another in the head.", *LACKING)
def follows_signature(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    source, head = ledger.home(side), ledger.track.head
    if not (source and head and head.language.is_code):
        return
    tree = books.trees.base if side is Side.MISSING else books.trees.upstream
    for order in (each for each in ledger.open(side) if each.kind is Kind.POSITION):
        yield from claimed(side, [order] * signatures.is_reordered(order.name, head, tree, books.trees))
    yield from claimed(side, signatures.forced(ledger.open(side), head, tree, books.trees))


@doubt("result-is-gone", "It took or tested a result that the function no longer gives.")
def result_is_gone(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    base, head = ledger.track.base, ledger.track.head
    for test in (each for each in ledger.missing if each.reach and _TESTS_A_RESULT.fullmatch(each.name)):
        calls = [fact for fact in facts_of(base) if fact.kind is Kind.CALL and 0 <= test.line - fact.line <= 2]
        names = (call.name for call in calls if not call.noise and ledger.head[call.key])
        if (
            head
            and test.reach
            and any(signatures.has_changed(name, head, books.trees.base, books.trees) for name in names)
        ):
            yield from claimed(side, (f for f in ledger.missing if test.line <= f.line <= test.line + test.reach[1]))
    for result in (each for each in ledger.missing if each.kind is Kind.ASSIGNMENT and each.key.endswith("()")):
        calls = [fact for fact in facts_of(base) if fact.kind is Kind.CALL and fact.line == result.line]
        names = (call.name for call in calls[:1] if ledger.head[call.key] >= ledger.base[call.key])
        if head and any(signatures.has_changed(name, head, books.trees.base, books.trees) for name in names):
            yield Claim(side, result)


@doubt("built-on-removed", "It brings no name of its own, and uses one that upstream has removed everywhere.")
def built_on_removed(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    head, trees, renames = ledger.track.head, books.trees, books.renames
    if not (head and head.language.is_code):
        return
    now = trees.read(trees.head, head.path)
    for passage in passages(ledger.missing):
        absent = sorted(name for name in names_in(passage) if name.encode() not in now)
        if absent and not any(map(renames.is_unknown, absent)) and any(map(renames.is_given_up, absent)):
            yield from claimed(side, passage)


@doubt("member-removed", "It only passed on a field that upstream has removed from its type.")
def member_removed(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    head, trees = ledger.track.head, books.trees
    for fact in ledger.missing if head and head.language.is_code else ():
        passed_on = (word.lower() for word in NAME.findall(fact.value))
        is_copy = fact.kind is Kind.ENTRY and fact.slot and fact.name.lower() in passed_on
        if head and is_copy:
            owner = bare_name(readable(fact.slot).rpartition(".")[0])
            had, has = (_has_field(owner, fact.name, head, tree, trees) for tree in (trees.old, trees.upstream))
            yield from claimed(side, [fact] if had and not has else ())


def _has_field(owner: str, name: str, user: Located, tree: Snapshot, trees: Trees) -> bool:
    like = user._replace(unit=Unit(owner, 0, "", list))
    other = trees.upstream if tree is trees.old else trees.old
    homes = trees.declaring(owner, like, other, tree, is_wide=True)
    types = (each.unit for each in trees.units(tree, homes) if each.unit.name == owner)
    return any(fact.slot == f"field {name}" for unit in types for fact in unit.facts)


@doubt("removed-alike", "Upstream has removed the same line throughout its own files.")
def removed_alike(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    base, trees = ledger.track.base, books.trees
    if not (base and ledger.track.head) or any(fact.kind in RELATIONS for fact in ledger.missing):
        return
    source, ending = trees.lines(trees.base, base.path), "." + base.path.rpartition(".")[2]
    # A manifest that is built from upstream's has the same entries, but not its quotes.
    lines = {tidied(source[fact.line - 1]).removeprefix("- ").strip("\"'") for fact in telling(ledger.missing)}
    if not lines or len(lines) > 3:
        return
    if all(len(line) >= _SHORTEST_LINE for line in lines):
        is_removed = trees.of_upstream(partial(_is_removed, trees, ending, lines), "removed", ending, *sorted(lines))
        yield from claimed(side, ledger.missing if is_removed else ())


def _is_removed(trees: Trees, ending: str, lines: set[str]) -> bool:
    paths = [p for p in trees.changed(trees.old, trees.upstream) if p.endswith(ending) and p in trees.upstream]
    needles = [line.encode() for line in lines]
    trees.old.expect(paths)
    holders = ((path for path in paths if needle in trees.read(trees.old, path)) for needle in needles)
    fewest = 1 if min(map(len, lines)) >= _UNMISTAKABLE_LINE else _FEWEST_REMOVALS
    if any(len(list(islice(each, fewest))) < fewest for each in holders):
        return False
    trees.upstream.expect(paths)
    return not any(needle in trees.read(trees.upstream, path) for path in paths for needle in needles)


@doubt("passage-replaced", "It brings no name of its own, and upstream has replaced the passage that held it.")
def passage_replaced(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    old, base, upstream, head = ledger.track.versions
    if not (old and base and upstream and head) or base.language.is_data:
        return
    for passage in passages(fact for fact in ledger.missing if fact.kind not in RELATIONS):
        if _is_replaced(passage, ledger) and not foreign_names(passage, ledger, books.trees):
            yield from claimed(side, () if new_home(ledger, passage, books) else passage)


@doubt("idiom-outlived", "It was the fork's usual form of a passage that upstream has since removed.")
def idiom_outlived(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    old, base = ledger.track.old, ledger.track.base
    if not (old and base and base.language.is_code) or all(ledger.upstream[f.key] for f in telling(ledger.removed)):
        return
    for passage in passages(fact for fact in ledger.missing if fact.kind not in RELATIONS):
        own = foreign_names(passage, ledger, books.trees)
        origins = _origins(passage, ledger, books.ask(_replacements, old.path, base.path)) if own else []
        is_outlived = origins and not any(ledger.upstream[fact.key] for fact in origins)
        if is_outlived and all(map(books.renames.is_forks_idiom, own)) and not new_home(ledger, passage, books):
            yield from claimed(side, passage)


def _replacements(books: Books, old: str, base: str) -> dict[int, range]:
    """For each line of the base that took the place of some of the old upstream's, those lines."""
    trees = books.trees
    before, ours = (list(map(tidied, trees.lines(*each))) for each in ((trees.old, old), (trees.base, base)))
    edits = (each[1:] for each in SequenceMatcher(None, before, ours).get_opcodes() if each[0] == "replace")
    return {row + 1: range(low + 1, high + 1) for low, high, first, last in edits for row in range(first, last)}


def _origins(passage: Sequence[Fact], ledger: Ledger, replacements: dict[int, range]) -> list[Fact]:
    """None if any of the passage is a plain addition."""
    spans = [replacements.get(fact.line, ()) for fact in telling(passage)]
    return [fact for fact in telling(ledger.removed) if all(spans) and any(fact.line in span for span in spans)]


@doubt("line-replaced", "The fork had changed a value in a line of text, and upstream has changed that line too.")
def line_replaced(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    origins = Pool(fact for fact in ledger.removed if not ledger.upstream[fact.key] and not ledger.head[fact.key])
    for fact in (each for each in ledger.missing if each.kind is Kind.LINE and each.slot):
        # What the fork only added to a line, it still needs.
        if (origin := origins.nearest(fact)) and origin.slot == fact.slot and not set(origin.words) < set(fact.words):
            yield from claimed(side, () if new_home(ledger, [fact], books) else [fact])


def _is_replaced(passage: Sequence[Fact], ledger: Ledger) -> bool:
    """What stood next to it on both sides, or what it had taken the place of, is gone from upstream."""
    theirs = [fact for fact in telling(facts_of(ledger.track.base)) if ledger.old[fact.key] == ledger.base[fact.key]]
    above = [fact for fact in theirs if fact.line < passage[0].line][-1:]
    below = [fact for fact in theirs if fact.line > passage[-1].line][:1]
    if above and below and all(ledger.upstream[fact.key] < ledger.old[fact.key] for fact in (*above, *below)):
        return True
    origins = Pool(fact for fact in ledger.removed if not ledger.upstream[fact.key] and not ledger.head[fact.key])
    return bool(telling(passage)) and all(map(origins.nearest, telling(passage)))
