"""Differences that history shows somebody to have chosen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from carrycheck.conventions.intent import is_meant_to_drop
from carrycheck.engine.books import Books
from carrycheck.engine.explanation import claimed, explanation
from carrycheck.engine.history import UNCOMMITTED, Origin, probes
from carrycheck.engine.kept_out import KeptOut
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.git.repository import Commit
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import RELATIONS, Fact, telling

# Upstream may write a line of a carry by chance, but not this share of it.
_TAKEN_SHARE = 0.5


@explanation("removed-on-target", "The target branch has removed it since the head left it.", outranks_proof=True)
def removed_on_target(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    trees, source, target = books.trees, ledger.track.base, books.history.target
    if not source or target.oid(source.path) == trees.base.oid(source.path):
        return ()
    now = trees.find(target, source.path, source.unit.name)
    return claimed(side, (fact for fact in ledger.missing if not (now and fact.key in now.unit.counts)))


@explanation("went-with-its-code", "It is a dependency, and the last code that imported it is gone.")
def went_with_its_code(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    trees, language = books.trees, ledger.track.latest.language

    def imports(fact: Fact, upstream: Snapshot, fork: Snapshot) -> bool:
        paths = (path for path in trees.changed(upstream, fork) if path.endswith(language.importers))
        return any(language.imports(trees.read(fork, path), fact) for path in paths)

    for fact in filter(language.is_dependency, ledger.missing):
        if imports(fact, trees.old, trees.base) and not imports(fact, trees.upstream, trees.head):
            yield Claim(side, fact)


@explanation("absorbed-and-reworked", "Upstream took it, and has reworked it since.", outranks_proof=True)
def absorbed_and_reworked(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    for cause, group in books.history.causes(ledger, side).items():
        source = ledger.track.base
        if source and cause.origin is not Origin.TARGET and (taken := _once_upstreams(group, source, ledger, books)):
            commit, shared = taken
            rest = [fact for fact in group if fact not in shared]
            yield from (Claim(side, fact, commit=commit) for fact in shared)
            yield from claimed(side, () if telling(rest) else rest)


def _once_upstreams(
    facts: list[Fact], source: Located, ledger: Ledger, books: Books
) -> tuple[Commit, list[Fact]] | None:
    """The facts that upstream took in and later changed, so that neither of its two trees has them."""
    trees, history = books.trees, books.history
    wanted = [fact for fact in telling(facts) if fact.kind not in RELATIONS]
    lines = probes(wanted, trees.lines(trees.base, source.path))
    author = history.author(ledger, Side.MISSING, facts)
    original = author and history.picked_from(author)
    for path in dict.fromkeys((source.path, ledger.track.latest.path)) if wanted else ():
        picked = (original, trees.repo.snapshot(original.sha).oid(path)) if original else None
        for commit, oid in filter(None, (picked, history.upstream_authors.fullest(path, lines))):
            outline = trees.version(path, oid) if oid else None
            if unit := outline and outline.units.get(source.unit.name):
                shared = [fact for fact in facts if unit.counts[fact.key] >= ledger.base[fact.key]]
                is_reworked = any(unit.counts[fact.key] > ledger.upstream[fact.key] for fact in shared)
                if is_reworked and (commit is original or len(telling(shared)) >= _TAKEN_SHARE * len(wanted)):
                    return commit, shared
    return None


@explanation("retired", "The fork removed it outside the sync, or marked it to be dropped.", outranks_proof=True)
def retired(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    for cause, group in books.history.causes(ledger, side).items():
        author = books.history.author(ledger, side, group)
        if cause.origin is Origin.TARGET or (author and is_meant_to_drop(author.subject)):
            yield from (Claim(side, fact, commit=cause.commit) for fact in group)


@explanation("kept-out", "It is in a file of a sort that the fork deletes.", Side.UNMERGED)
def kept_out(ledger: Ledger, side: Side, books: Books) -> Iterable[Claim]:
    theirs = ledger.track.upstream
    return claimed(side, ledger.unmerged) if theirs and theirs.path in books.index(_kept_out) else ()


def _kept_out(books: Books) -> KeptOut:
    return KeptOut(books.trees)


@explanation("forks-own-change", "The fork did it, outside the sync.", Side.RETURNED, Side.UNMERGED, Side.STALE)
def forks_own_change(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    for cause, group in books.history.causes(ledger, side).items():
        if cause.origin is Origin.TARGET:
            yield from (Claim(side, fact, commit=cause.commit) for fact in group)


@explanation("temporary-removal", "It was removed by a backport, or by a commit marked to be dropped.", Side.RETURNED)
def temporary_removal(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    for group in books.history.causes(ledger, side).values():
        author = books.history.author(ledger, side, group)
        if author and (is_meant_to_drop(author.subject) or books.history.picked_from(author)):
            yield from (Claim(side, fact, commit=author) for fact in group)


@explanation("new-work", "It came with a commit of its own, or with uncommitted changes.", Side.FRESH)
def not_by_the_sync(ledger: Ledger, side: Side, books: Books) -> Iterator[Claim]:
    if not telling(ledger.fresh) or ledger.track.latest.path not in books.history.blame.written_by_sync:
        yield from claimed(side, ledger.fresh)
        return
    for cause, group in books.history.causes(ledger, side).items():
        if not (cause.origin is Origin.SYNC and cause.commit and cause.commit.sha != UNCOMMITTED and telling(group)):
            yield from claimed(side, group)
