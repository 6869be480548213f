"""Files that hold a carry and are still there, but that nothing loads or builds any more."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from posixpath import dirname
from typing import NamedTuple

from carrycheck.conventions.roles import impact_of, is_generated, is_source
from carrycheck.engine.evidence.words import acts, share
from carrycheck.engine.loading import dropped_leads, handle_of, is_in_use, is_listing, is_loaded, leads
from carrycheck.errors import ParseError
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.neighbours import gone_neighbours, new_folder
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import WORD, telling
from carrycheck.model.findings import Impact

_PORTED_SHARE = 0.6
_LEAST_KEPT = 0.3  # Of its lines. Unrelated files share brackets and a licence.
_TAGS = re.compile(r"(?i)tags.*(?:\n\s*- .*)*")


class Stranded(NamedTuple):
    paths: list[str]
    cause: str
    is_needed: bool = True  # What it belonged to lives on.
    loader: str = ""  # The file that led to it in the base.
    line: int | None = None  # Where it is only a part of the file.


def stranded(trees: Trees) -> Iterator[Stranded]:
    kept, left = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    tags = cache(partial(_tags, trees))
    for path in (x for x in trees.changed(trees.old, trees.base) if is_in_use(x) and x in trees.base):
        yield from _out_of_the_build(trees, path, tags)
        yield from _out_of_the_image(trees, path) if language_of(path).name == "dockerfile" else ()
        if trees.head.oid(path) in (None, trees.upstream.oid(path)):
            continue
        if path in trees.old or not gone_neighbours(trees, path, trees.upstream):
            kept[handle_of(path)].append(path)
        elif impact_of(path) <= Impact.DEPLOYMENT and (handle_of(path) != path or dirname(path)):
            left[dirname(path)].append(path)
    yield from (each for paths in left.values() for each in _left_behind(trees, paths))
    yield from _given_up(trees, kept)


def _out_of_the_build(trees: Trees, path: str, tags: Callable[[], set[str]]) -> Iterator[Stranded]:
    """A package's file has a new constraint or name, or the sync has moved it to a package of its own."""
    language, (old, base, upstream, head) = language_of(path), trees.all
    is_taken = path in head and head.oid(path) in (base.oid(path), upstream.oid(path))
    if language.namespace(path) == path or is_taken:
        return
    now = path if path in head else None if path in old else trees.moves(base, head).proved(path)
    if not now or not is_in_use(now) or language.exclusion(path, trees.read(base, path)):
        return
    data, handle = trees.read(head, now), handle_of(now)
    if language.exclusion(now, data) and (why := language.exclusion(now, data, tags())):
        yield from _judged(trees, Stranded([now], why), handle if now == path else "")
    elif (
        handle != handle_of(path)
        and handle not in upstream.folders
        and not _has_main(trees, trees.folder(head, handle))
    ):
        is_cut_off = not is_loaded(trees, head, handle, trees.changed(upstream, head))
        if is_cut_off and is_loaded(trees, base, handle_of(path), base.files()):
            yield from _judged(trees, Stranded([now], f"it was in {handle_of(path)}, and nothing imports {handle}"), "")


def _out_of_the_image(trees: Trees, path: str) -> Iterator[Stranded]:
    """Upstream has put another stage last, and the one with the fork's lines no longer leads to the image."""
    is_synced = trees.head.oid(path) != trees.base.oid(path)
    if not (is_synced and all(path in tree for tree in trees.all)) or path in trees.conflicts:
        return
    from carrycheck.languages.build import dockerfile

    with suppress(ParseError):  # The `references` check tells of that.
        old, base, upstream, head = (dockerfile.parse(trees.read(tree, path)) for tree in trees.all)
        was, now = ({x.text for x in dockerfile.built(each)} for each in (base, head))
        idle = was - now - {x.text for x in (*old, *upstream)}
        if first := next((each for each in head if each.text in idle), None):
            stage = [each.text.split()[-1] for each in head if each.verb == "FROM" and each.line <= first.line][-1]
            target = re.compile(rf"""(?i)target(?:.stage)?["']?(?:\s+value)?[=: ]+["']?{re.escape(stage)}(?![\w-])""")
            builds = (x for x in trees.head.files() if impact_of(x) is Impact.BUILD and is_in_use(x))
            if not any(target.search(trees.text(trees.head, x)) for x in builds):
                yield Stranded([path], f"the image is no longer built from the stage {stage}", line=first.line)


def _tags(trees: Trees) -> set[str]:
    """All words that a build or its settings may mean as tags."""
    paths = [path for path in trees.head.files() if is_in_use(path) and not is_source(path)]
    trees.head.expect(paths)
    return {
        word for path in paths for each in _TAGS.findall(trees.text(trees.head, path)) for word in WORD.findall(each)
    }


def _left_behind(trees: Trees, paths: list[str]) -> Iterator[Stranded]:
    """Upstream has left their folder, so only a file that differs from upstream's can lead there."""
    own = trees.changed(trees.upstream, trees.head)
    gone = {x for path in paths for x in gone_neighbours(trees, path, trees.upstream)}
    if gone.isdisjoint(trees.base.entries) or not gone.isdisjoint(trees.head.entries) or _has_main(trees, paths):
        return
    if idle := [path for path in paths if not is_loaded(trees, trees.head, handle_of(path), own)]:
        if (folder := new_folder(trees, idle[0], trees.upstream)) is None:
            yield Stranded(idle, "upstream removed the files beside it", is_needed=False)
        else:
            yield Stranded(idle, f"upstream moved the files beside it to {folder or 'the root'}")


def _has_main(trees: Trees, paths: Iterable[str]) -> bool:
    return any(each.unit.name == "main" for each in trees.units(trees.head, paths))


def _given_up(trees: Trees, kept: dict[str, list[str]]) -> Iterator[Stranded]:
    """Upstream has taken out the last line that led to them."""
    told, upstream = set(), trees.upstream
    for loader, handle in dropped_leads(trees, [each for each in kept if each in upstream or each in upstream.folders]):
        is_code = language_of(kept[handle][0]).is_code
        # A script or a linter's settings name files for many reasons.
        if handle in told or (is_code and not language_of(loader).is_code):
            continue
        successor = _successor(trees, loader, handle)
        if not (is_code or successor or is_listing(loader)):
            continue
        told.add(handle)
        if not is_loaded(trees, trees.head, handle, (*trees.changed(trees.old, trees.head), *trees.head.files())):
            cause = f"{loader} now loads {successor}" if successor else f"upstream took it out of {loader}"
            yield from _judged(trees, Stranded(kept[handle], cause, bool(successor), loader), successor)


def _successor(trees: Trees, loader: str, handle: str) -> str:
    """Of the new files and folders that the loader leads to, the one that is most like it."""

    def lines(tree: Snapshot, place: str) -> set[str]:
        return {line.strip() for path in (place, *trees.folder(tree, place)) for line in trees.lines(tree, path)} - {""}

    new = (x for x in leads(trees, trees.upstream, loader) if x not in trees.old and x not in trees.old.folders)
    before = lines(trees.old, handle)
    kept, best = max(((share(before, lines(trees.upstream, each)), each) for each in new), default=(0, ""))
    return best if kept >= _LEAST_KEPT else ""


def _judged(trees: Trees, found: Stranded, successor: str) -> Iterator[Stranded]:
    """Only the files that do more than upstream's, unless the sync has given that to the successor."""

    def own(paths: list[str]) -> set[str]:
        ours, theirs = (
            {fact.shape for each in trees.units(tree, paths) for fact in telling(each.unit.facts) if acts(fact)}
            for tree in (trees.head, trees.upstream)
        )
        return ours - theirs

    others = [successor, *trees.folder(trees.head, successor)] if successor else []
    ported = own([path for path in others if path not in found.paths])
    written = (path for path in found.paths if not is_generated(trees.read(trees.head, path), path))
    if idle := [path for path in written if (carried := own([path])) and share(carried, ported) < _PORTED_SHARE]:
        yield found._replace(paths=idle)
