"""Statements whose facts differ though their lines show that they do the same."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, explanation, pairs, swapped
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.git.patches import tidied
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, Fact, Kind

# Both sides write `{` and `return nil, err` by chance.
_SHORTEST_LINE = 20
_GETTER = re.compile(r"\w+(?:\.\w+(?:\(\))?)+")
_SENTENCE = re.compile(r'"[^" ]+ [^"]+"')


@explanation("absorbed", "Upstream has added this very line, and removed a like one elsewhere.")
def same_lines_upstream(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    base, trees = ledger.track.base, books.trees
    if not (base and _is_code(ledger)):
        return ()
    old, ours, theirs, now = map(_lines, ledger.track.versions)
    taken = {line for line in ours if not old[line] and ours[line] <= min(theirs[line], now[line])}
    taken = {line for line in taken if len(line) >= _SHORTEST_LINE}
    on_them = [fact for fact in base.unit.facts if _text(trees, trees.base, base, fact) in taken] if taken else []
    return claimed(side, (fact for fact, _ in pairs(ledger.missing, on_them)))


@explanation("logged-another-way", "The head logs the same message through another library.")
def logged_another_way(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    calls = {fact.line for fact in ledger.missing if fact.kind is Kind.CALL and fact.is_logging}
    if not (calls and _is_code(ledger)):
        return ()
    before, after = (_messages(each) for each in (ledger.track.base, ledger.track.head))
    ported = {line for message, lines in before.items() if len(after[message]) >= len(lines) for line in lines} & calls
    return claimed(side, (fact for fact in ledger.missing if fact.line in ported and fact.is_logging))


@explanation("inlined", "In place of a local that is set once, the head has the expression that it was set to.")
def inlined(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    base, head, trees = ledger.track.base, ledger.track.head, books.trees
    if not (base and head and _is_code(ledger)):
        return
    source, new_lines = trees.lines(trees.base, base.path), _lines(head) - _lines(base)
    definitions = defaultdict(list)
    for name, value in base.language.definitions(base.unit.source):
        definitions[name].append(value)
    for fact in ledger.missing:
        for name in fact.locals:
            if len(values := definitions[name]) == 1:
                line = tidied(values[0].join(re.split(rf"(?<![\w.]){name}\b", source[fact.line - 1])))
                if line in new_lines:
                    yield Claim(side, fact)
                    back = (each for each in ledger.returned if _text(trees, trees.head, head, each) == line)
                    yield from claimed(Side.RETURNED, back)


@explanation("hoisted", "In place of an expression, the head has a local that is set to it.")
def hoisted(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    base, head, trees = ledger.track.base, ledger.track.head, books.trees
    if not (base and head and _is_code(ledger)):
        return
    # With arguments it may do some work, which once is not the same as twice.
    getters = [each for each in head.language.definitions(head.unit.source) if _GETTER.fullmatch(each[1])]
    new_lines = _lines(head) - _lines(base) if getters else Counter()
    for fact in ledger.missing if getters else ():
        line = trees.lines(trees.base, base.path)[fact.line - 1]
        if any(value in line and tidied(line.replace(value, name)) in new_lines for name, value in getters):
            yield Claim(side, fact)


@explanation("spelled-out", "The head has a constant's value in place of its name, or the reverse.")
def spelled_out(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    if not (_is_code(ledger) and (ledger.fresh or ledger.returned)):
        return
    values = books.index(_constants)

    def with_values(fact: Fact) -> str:
        return NAME.sub(lambda name: values.get(name[0], name[0]), fact.shape)

    facts = ledger.missing
    for other_side in (Side.FRESH, Side.RETURNED):
        found = pairs(facts, ledger.open(other_side), with_values, lambda one, other: one.shape != other.shape)
        yield from swapped(side, other_side, found)
        facts = tuple(fact for fact in facts if fact not in dict(found))


def _constants(books: Books) -> dict[str, str]:
    """In the files that the fork has changed. A name with two values, as in two packages or two trees, is left out."""
    trees, found = books.trees, defaultdict(set)
    for path in (path for path in trees.changed(trees.old, trees.base) if language_of(path).is_code):
        for tree in {tree.oid(path): tree for tree in (trees.base, trees.head)}.values():
            for name, value in language_of(path).constants(trees.read(tree, path)).items():
                found[name].add(value)
    return {name: min(values) for name, values in found.items() if len(values) == 1}


def _is_code(ledger: Ledger) -> bool:
    return bool(ledger.track.head and ledger.track.head.language.is_code)


def _messages(located: Located | None) -> defaultdict[str, list[int]]:
    found = defaultdict(list)
    for fact in facts_of(located):
        for message in _SENTENCE.findall(fact.key) if fact.is_logging else ():
            found[message].append(fact.line)
    return found


def _text(trees: Trees, tree: Snapshot, located: Located, fact: Fact) -> str:
    return tidied(trees.lines(tree, located.path)[fact.line - 1])


def _lines(located: Located | None) -> Counter[str]:
    return Counter(map(tidied, located.unit.source.split("\n"))) if located else Counter()
