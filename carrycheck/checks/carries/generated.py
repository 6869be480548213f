"""Generated files in which the sync undid a change of the fork's. They are compared by their words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from posixpath import dirname

from carrycheck.checks.carries import quoting, rules
from carrycheck.conventions.names import is_compound
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.phrases import listing
from carrycheck.engine.word_index import WordIndex
from carrycheck.files import decode
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Finding, Impact, Place, Severity

# No numbers or encoded bytes, which change with each run of a generator.
_WORD = re.compile(r"\b[A-Za-z_][a-z_]{2}[A-Za-z_]{1,60}\d{0,3}\b")
_MOST_SEARCHED = 30


def _words(data: bytes) -> set[str]:
    return set(_WORD.findall(decode(b" ".join(set(data.split())))))  # They repeat themselves.


def _absent(words: set[str], data: bytes) -> set[str]:
    """A few are quicker to look for than a large file is to take apart."""
    if len(words) > _MOST_SEARCHED:
        return words - _words(data)
    return {word for word in words if not re.search(rb"%s\b(?<!\w%s)" % ((word.encode(),) * 2), data)}


def findings(trees: Trees, index: WordIndex, generated: Iterable[str]) -> Iterator[Finding]:
    @cache
    def brought(path: str) -> set[str]:
        before, after = (trees.read(tree, path) for tree in (trees.old, trees.base))
        return _absent(_words(b" ".join(set(after.split(b"\n")).difference(before.split(b"\n")))), before)

    skipped = list(generated)
    sources = [p for p in trees.changed(trees.old, trees.base) if p not in skipped and impact_of(p) <= Impact.BUILD]
    carried = [path for path in skipped if trees.is_carried(path) and path in trees.base and path in trees.head]
    trees.head.expect(carried, beside=[trees.old, trees.base])
    for path in carried:
        is_taken = trees.head.oid(path) in (trees.upstream.oid(path), trees.old.oid(path))
        lost = _absent(brought(path), trees.read(trees.head, path))
        # A generator that ran again may word things otherwise, but keeps the names that the fork coined.
        if not (lost := {x for x in lost if is_taken or (is_compound(x) and not index.has(trees.old, x))}):
            continue
        # A file in another folder may only use the names.
        near = (each for each in sources if is_taken or dirname(each) == dirname(path))
        shared = ((each, lost & brought(each)) for each in near)
        kept = (x for x, words in shared if 2 * len(words - _absent(words, trees.read(trees.head, x))) > len(lost))
        if not ((source := next(kept, None)) or is_taken):
            continue
        lines = dict.fromkeys(map(str.strip, trees.lines(trees.base, path)))
        shown = [("-", each) for each in lines if not lost.isdisjoint(_WORD.findall(each))]
        why = f"Its source {source} still has that, so it is out of date." if source else "It is a generated file."
        start = "The sync took upstream's generated file, which" if is_taken else "The merged generated file"
        yield rules.LOST.finding(
            path,
            f"{start} lacks the fork's {listing(sorted(lost))}.",
            severity=None if source and impact_of(path) <= Impact.DEPLOYMENT else Severity.WARNING,
            evidence=[why, *quoting.shorten(shown)],
            remedy="Run its generator again, once its sources have the carry.",
            places=(Place("its source", source),) if source else (),
            impact=impact_of(path),
        )
