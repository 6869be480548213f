"""Is a fact the same as another but for its spelling: a local's name, a followed rename, a constant's name?"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate

from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.word_index import WordIndex
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.tracks import Track
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import LOCAL, PACKAGE, WORD, Fact, Kind

Pair = tuple[Fact, Fact]

# Kinds whose key also says where they stand (under which condition, in which entry), which may change freely.
_PLACED = (Kind.EXIT, Kind.ENTRY, Kind.VALUE, Kind.LINE, Kind.PERMISSION)
# Under which condition these stand is all that they say.
_VERDICTS = ("return true", "return false")
_EMBEDDED = re.compile(r"field (\*?(\w+)) = \1")
_PASSED_LOCAL = re.compile(rf"\((?:(\w+)=(?={LOCAL}\1\)))?{LOCAL}(\w+)\)$")
_EMPTY_RESULTS = re.compile(r'(?<=^return )(?:(?:nil|false|0|""|[^\s,]+\{\}), )+')
# In a table that was written anew, each of thousands of entries looks like every other. The unpaired stay open.
_MOST_REFUSALS = 100_000


class Spelling:
    def __init__(self, tracks: Iterable[Track], trees: Trees, index: WordIndex) -> None:
        self._trees, self._index = trees, index
        self._embedded = cache(self._find_embedded)
        self.renamed: dict[str, str] = {}  # To the name that a declaration has in the head.
        for track in tracks:
            if (head := track.head) and head.language.is_code:
                for each in filter(None, track.versions):
                    # A type with no fields has nothing to be followed by, except its methods.
                    parts = zip(each.unit.name.split(".")[::-1], head.unit.name.split(".")[::-1], strict=False)
                    self.renamed |= {was: now for was, now in parts if was != now}

    def plain(self, fact: Fact) -> str:
        """Its shape, with each declaration under the name that it has in the head."""
        return _replaced(fact.shape, self.renamed) if self.renamed else fact.shape

    def portable(self, fact: Fact) -> str:
        """The same without the empty results before the last, which follow from the function that it stands in."""
        return _EMPTY_RESULTS.sub("", self.plain(fact)) if fact.kind is Kind.EXIT else self.plain(fact)

    def folded(self, unit: Comparison, fact: Fact) -> str:
        """With each constant's value for its name, no step through an embedded type, and `f(a)` for `f(a=a)`."""
        shape, owner = self.plain(fact), unit.track.latest.unit.name.rpartition(".")[0]
        for embedded in self._embedded(owner) if owner else ():
            for member in re.findall(rf"\.{embedded}\.(\w+)", shape):
                namesakes = (x for tree in self._trees.all[1::2] for x in self._index.declarations(tree, member))
                if all(each.unit.name != f"{owner}.{member}" for each in namesakes):
                    shape = re.sub(rf"\.{embedded}(?=\.{member}\b)", "", shape)
        if passed := _PASSED_LOCAL.search(fact.key):
            return f"{shape.rpartition('(')[0]}({passed[2]})"
        return _replaced(shape, self._constants)

    def _find_embedded(self, owner: str) -> list[str]:
        types = (each.unit for tree in self._trees.all[1::2] for each in self._index.declarations(tree, owner))
        fields = (_EMBEDDED.fullmatch(fact.shape) for unit in types if not unit.is_function for fact in unit.facts)
        return sorted({each[2] for each in fields if each})

    @cached_property
    def _constants(self) -> dict[str, str]:
        """In the files that the fork changed. A name with two values, as in two packages or two trees, is left out."""
        trees, found = self._trees, defaultdict(set)
        for path in (path for path in trees.changed(trees.old, trees.base) if language_of(path).is_code):
            for tree in {tree.oid(path): tree for tree in (trees.base, trees.head)}.values():
                for name, value in language_of(path).constants(trees.read(tree, path)).items():
                    found[name].add(value)
        return {name: min(values) for name, values in found.items() if len(values) == 1}

    def follows_rename(self, side: Side, fact: Fact, other: Fact) -> bool:
        """Two facts differ only in a name or two that the other side has replaced throughout."""
        trees, has = self._trees, self._index.has
        theirs = trees.upstream if side.is_forks else trees.base
        changed = [
            pair for pair in zip(*(WORD.findall(x.shape) for x in (fact, other)), strict=True) if pair[0] != pair[1]
        ]
        is_replaced = (has(trees.old, was) and not has(theirs, was) and has(theirs, now) for was, now in changed)
        return 0 < len(changed) <= 2 and all(is_replaced)

    def follows_import(self, unit: Comparison, side: Side, fact: Fact, other: Fact) -> bool:
        """Two facts differ only in a package that the other side has replaced in this file, as by its next version."""
        trees, old, new = self._trees, unit.track.old, unit.other(side).version.located
        if not (old and new and PACKAGE in fact.key) or fact.locals != other.locals or unit.old.counts[fact.key]:
            return False
        theirs = trees.upstream if side.is_forks else trees.base
        gone = {key for _, key in trees.imports(trees.old, old.path) - trees.imports(theirs, new.path)}
        packages = set(fact.packages).difference(other.packages)
        return bool(packages) and packages <= {key.rpartition(" = ")[2] for key in gone}

    def is_renaming(self, fact: Fact) -> bool:
        name = bare_name(fact.name)
        return fact.kind is Kind.DECLARATION and (name in self.renamed or name in self.renamed.values())


def skeleton(fact: Fact) -> str:
    return f"{fact.kind} {WORD.sub('w', fact.shape)}"


def regrouped(unit: Comparison, side: Side, facts: Sequence[Fact], respelt: set[int]) -> Iterator[Fact]:
    """What differs only in whether an expression is kept in a local. `respelt` are lines that the head has anew."""
    source, head = unit.home(side), unit.track.latest.unit
    values = dict(source.language.definitions(source.unit.source))
    written, ours = ("".join(each.source.split()) for each in (head, source.unit))
    inlined = {
        x
        for x, value in values.items()
        if x not in head.locals and written.count(v := "".join(value.split())) >= ours.count(v)
    }
    for fact in facts:
        is_hoisted = fact.line in respelt and fact.kind is Kind.CALL and unit.head.counts[fact.key]
        if is_hoisted or (fact.kind is not Kind.CALL and fact.locals and inlined.issuperset(fact.locals)):
            yield fact


def gathered(unit: Comparison, side: Side, facts: Sequence[Fact]) -> Iterator[Fact]:
    """Arguments of like calls of which the other side has made fewer, where each that is left has them."""
    arguments = [each for each in facts if each.kind is Kind.ARGUMENT and unit.head.counts[each.key]]
    versions = (unit.old, unit.other(side).version, unit.head) if arguments else ()
    calls = [Counter(each.name for each in version.facts if each.kind is Kind.CALL) for version in versions]
    for fact in arguments:
        before, theirs, now = (each[fact.name] for each in calls)
        yield from [fact] * (before > theirs >= now == unit.head.counts[fact.key])


def rewrapped(
    runs: Iterable[Sequence[Fact]], others: Sequence[Fact]
) -> Iterator[tuple[Sequence[Fact], Sequence[Fact]]]:
    """Each run of lines that some of the others spell with other line breaks, with those."""
    texts = list(map(_squeezed, others))
    whole, starts = "".join(texts), {at: n for n, at in enumerate(accumulate(map(len, texts), initial=0))}
    for run in runs:
        text = "".join(map(_squeezed, run))
        if (at := whole.find(text)) in starts and at + len(text) in starts:
            found = others[starts[at] : starts[at + len(text)]]
            yield from [(run, found)] * (len(found) != len(run))


def _squeezed(line: Fact) -> str:
    """A line's shape has no comma at its end."""
    return "".join(line.shape.replace(",", "").split())


def _replaced(text: str, words: dict[str, str]) -> str:
    if words.keys().isdisjoint(WORD.findall(text)):
        return text
    return WORD.sub(lambda word: words.get(word[0], word[0]), text)


def is_in_place(fact: Fact, other: Fact, unit: Comparison) -> bool:
    """Not if a setting stands under another entry of its list, though its own entry is still there."""
    if fact.kind is not Kind.VALUE or fact.key == other.key:
        return True
    fork = next((at for at, pair in enumerate(zip(fact.key, other.key, strict=False)) if pair[0] != pair[1]), 0)
    entry = fact.key[: fact.key.find("]", fork) + 1]
    return not entry or entry.endswith("[]") or not any(key.startswith(entry) for key in unit.head.counts)


def is_only_style(fact: Fact, other: Fact, unit: Comparison, side: Side) -> bool:
    """For a form that some version has. It is as good only if no more than names or place differ."""
    source, head = unit.home(side), unit.track.head
    if fact.shape != other.shape:
        return True
    changed = [(ours, theirs) for ours, theirs in zip(fact.locals, other.locals, strict=False) if ours != theirs]
    if not changed:
        return fact.kind in _PLACED and fact.shape not in _VERDICTS and PACKAGE not in fact.key.partition(" when ")[0]
    return bool(head) and all(
        a not in unit.track.latest.unit.locals and b not in source.unit.locals for a, b in changed
    )


def pairs(
    facts: Sequence[Fact],
    others: Sequence[Fact],
    shape: Callable[[Fact], str],
    allowed: Callable[[Fact, Fact], bool] = lambda fact, other: True,
) -> list[Pair]:
    """Facts with others of their shape. Each is in one pair at most."""
    if not facts or not others:
        return []
    waiting: defaultdict[str, list[Fact]] = defaultdict(list)
    for other in others:
        waiting[shape(other)].append(other)
    found, refusals = [], 0
    for fact in facts:
        candidates = waiting.get(shape(fact), [])
        tried = candidates if refusals < _MOST_REFUSALS else candidates[:1]
        match = next((at for at, other in enumerate(tried) if allowed(fact, other)), None)
        refusals += len(tried) if match is None else match
        if match is not None:
            found.append((fact, candidates.pop(match)))
    return found
