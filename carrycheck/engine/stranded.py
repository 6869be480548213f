"""Files that hold a carry and are still there, but that nothing loads any more."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import eq
from posixpath import basename, dirname

from carrycheck.conventions.paths import module_of, resolved
from carrycheck.conventions.roles import impact_of, is_generated, is_library_code, is_lock_file, is_source, is_vendored
from carrycheck.engine.evidence.words import acts, share
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import kustomization
from carrycheck.languages.registry import language_of
from carrycheck.matching.neighbours import gone_neighbours, new_folder
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import WORD, Kind, telling
from carrycheck.model.findings import Impact

_PATH = re.compile(r"[\w.@+-]+(?:/[\w.@+-]+)*")
_QUOTED = re.compile(r"""["']([\w.@+-]*+[./][\w./@+-]+)""")
_NAME_A_FOLDER = (*kustomization.NAMES, "Chart.yaml")
_PORTED_SHARE = 0.6
_LEAST_KEPT = 0.3  # Of its lines. Unrelated files share brackets and a licence.


@dataclass(frozen=True)
class Stranded:
    paths: tuple[str, ...]
    loader: str  # The file that led to them in the base. Empty where only their folder tied them in.
    successor: str | None  # The file or folder that upstream has in their place.

    @property
    def cause(self) -> str:
        if self.loader:
            return (
                f"{self.loader} now loads {self.successor}"
                if self.successor
                else f"upstream took it out of {self.loader}"
            )
        if self.successor is None:
            return "upstream removed the files beside it"
        return f"upstream moved the files beside it to {self.successor or 'the root'}"


def stranded(trees: Trees) -> Iterator[Stranded]:
    kept: defaultdict[str, list[str]] = defaultdict(list)
    left: defaultdict[str, list[str]] = defaultdict(list)
    for path in trees.changed(trees.old, trees.base):
        if _is_used(path) and path in trees.base and trees.head.oid(path) not in (None, trees.upstream.oid(path)):
            if path in trees.old or not gone_neighbours(trees, path, trees.upstream):
                kept[_handle(path)].append(path)
            elif impact_of(path) <= Impact.DEPLOYMENT and (_handle(path) != path or dirname(path)):
                left[dirname(path)].append(path)
    yield from (each for paths in left.values() for each in _left_behind(trees, paths))
    yield from _given_up(trees, kept)


def _left_behind(trees: Trees, paths: list[str]) -> Iterator[Stranded]:
    """Upstream has left their folder, so only a file that differs from upstream's can lead there."""
    own = trees.changed(trees.upstream, trees.head)
    gone = {x for path in paths for x in gone_neighbours(trees, path, trees.upstream)}
    if gone.isdisjoint(trees.base.entries) or not gone.isdisjoint(trees.head.entries):
        return
    if any(each.unit.name == "main" for each in trees.units(trees.head, paths)):
        return
    if idle := [path for path in paths if not _is_loaded(trees, _handle(path), own)]:
        yield Stranded(tuple(idle), "", new_folder(trees, idle[0], trees.upstream))


def _given_up(trees: Trees, kept: dict[str, list[str]]) -> Iterator[Stranded]:
    """Upstream has taken out the last line that led to them."""
    told = set()
    for loader, handle in _dropped_leads(
        trees, [x for x in kept if x in trees.upstream or x in trees.upstream.folders]
    ):
        is_code, successor = language_of(kept[handle][0]).is_code, _successor(trees, loader, handle)
        # A script or a linter's settings name files for many reasons.
        is_loader = language_of(loader).is_code if is_code else successor or basename(loader) in kustomization.NAMES
        if is_loader and handle not in told:
            told.add(handle)
            if not _is_loaded(trees, handle, [*trees.changed(trees.old, trees.head), *trees.head.files()]):
                yield from _judged(trees, kept[handle], loader, successor)


def _dropped_leads(trees: Trees, handles: list[str]) -> Iterator[tuple[str, str]]:
    """Each file that led to one of them, and no longer does in upstream or in the head."""
    by_word = defaultdict(list)
    for handle in handles:
        by_word[_last_word(handle)].append(handle)
    changed = trees.changed(trees.old, trees.upstream) if handles else []
    loaders = [path for path in changed if all(path in tree for tree in trees.all) and _may_load(path)]
    trees.repo.objects.expect(oid for path in loaders for x in (trees.old, trees.upstream) if (oid := x.oid(path)))
    for loader in loaders:
        for handle in (
            each for word in sorted(by_word.keys() & _dropped_words(trees, loader)) for each in by_word[word]
        ):
            leads = (_leads_to(trees, tree, loader, handle) for tree in trees.all)
            if not _is_inside(loader, handle) and all(map(eq, leads, (True, True, False, False))):
                yield loader, handle


def _judged(trees: Trees, paths: list[str], loader: str, successor: str | None) -> Iterator[Stranded]:
    """Only those that do more than upstream's, unless the sync has given that to the successor."""
    now = [successor, *trees.folder(trees.head, successor)] if successor else []
    ported = _shapes(trees, trees.head, now) - _shapes(trees, trees.upstream, now)
    own = {path: _shapes(trees, trees.head, [path]) - _shapes(trees, trees.upstream, [path]) for path in paths}
    idle = [path for path in paths if own[path] and share(own[path], ported) < _PORTED_SHARE]
    if idle := [path for path in idle if not is_generated(trees.read(trees.head, path), path)]:
        yield Stranded(tuple(idle), loader, successor)


def _shapes(trees: Trees, tree: Snapshot, paths: Iterable[str]) -> set[str]:
    return {fact.shape for each in trees.units(tree, paths) for fact in telling(each.unit.facts) if acts(fact)}


def _successor(trees: Trees, loader: str, handle: str) -> str | None:
    """Of the new files and folders that the loader leads to, the one that is most like it."""

    def lines(tree: Snapshot, place: str) -> set[str]:
        return {line.strip() for path in (place, *trees.folder(tree, place)) for line in trees.lines(tree, path)} - {""}

    new = (x for x in _leads(trees, trees.upstream, loader) if x not in trees.old and x not in trees.old.folders)
    before = lines(trees.old, handle)
    kept, best = max(((share(before, lines(trees.upstream, each)), each) for each in new), default=(0, None))
    return best if kept >= _LEAST_KEPT else None


def _handle(path: str) -> str:
    """What others name in order to load it."""
    return dirname(path) if basename(path) in _NAME_A_FOLDER else language_of(path).namespace(path)


def _last_word(handle: str) -> str:
    return "".join(WORD.findall(module_of(handle) or handle)[-1:])


def _is_inside(path: str, handle: str) -> bool:
    return handle in (path, _handle(path))


def _is_used(path: str) -> bool:
    return impact_of(path) <= Impact.BUILD and not is_vendored(path) and not is_lock_file(path)


def _may_load(path: str) -> bool:
    is_script = impact_of(path) is Impact.BUILD and not is_source(path)
    is_program = language_of(path).is_code and not is_library_code(path)
    return _is_used(path) and (is_program or is_script or basename(path) in kustomization.NAMES)


def _dropped_words(trees: Trees, path: str) -> set[str]:
    before, after = (trees.read(tree, path).split(b"\n") for tree in (trees.old, trees.upstream))
    language, dropped = language_of(path), b"\n".join({*before}.difference(after)).decode(errors="replace")
    return language.imported(dropped) if language.is_code else set(WORD.findall(dropped))


def _is_loaded(trees: Trees, handle: str, paths: Iterable[str]) -> bool:
    """What is no code may also be read with all of its folder, unless a kustomization lists that."""
    others = [each for each in dict.fromkeys(paths) if _is_used(each) and not _is_inside(each, handle)]
    is_named = handle not in trees.head or language_of(handle).is_code
    is_listed = any(basename(each) in kustomization.NAMES for each in trees.folder(trees.head, dirname(handle)))
    wanted = [handle] if is_named or is_listed else [handle, dirname(handle)]
    trees.head.expect(others)
    return any(_leads_to(trees, trees.head, path, each) for each in filter(None, wanted) for path in others)


def _leads_to(trees: Trees, tree: Snapshot, path: str, handle: str) -> bool:
    word = _last_word(handle)
    return word.encode(errors="replace") in trees.read(tree, path) and handle in _leads(trees, tree, path, word)


def _leads(trees: Trees, tree: Snapshot, path: str, word: str = "") -> set[str]:
    """The files and folders that a file imports or names, of those that have the word."""
    language, text = language_of(path), trees.text(tree, path)
    written = {each for each in (_QUOTED if language.is_code else _PATH).findall(text) if word in each}
    found = {place for each in written for place in _places(each, dirname(path), tree)}
    if language.nests_declarations and (not word or word in language.imported(text)):
        units = (each.unit for each in trees.units(tree, [path]) if word in each.unit.source)
        written |= {
            fact.name for unit in units if "import" in unit.source for fact in unit.facts if fact.kind is Kind.IMPORT
        }
    return found | {home for each in written for home, _ in language.homes(each, path, tree.entries)[:1]}


def _places(written: str, folder: str, tree: Snapshot) -> list[str]:
    """From the folder, or else by its longest end, as an import path or a path behind a variable has it."""
    steps = written.split("/")
    forms = [resolved(folder, written), *("/".join(steps[start:]) for start in range(len(steps)))]
    return [each for each in forms if each and (each in tree or each in tree.folders)][:1]
