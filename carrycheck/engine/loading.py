"""Which files lead to which: by an import, or by a path in a script or a kustomization."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import eq
from posixpath import basename, dirname

from carrycheck.conventions.paths import last_word, resolved
from carrycheck.conventions.roles import impact_of, is_library_code, is_lock_file, is_source, is_vendored
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import kustomization
from carrycheck.languages.registry import language_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import WORD, Kind
from carrycheck.model.findings import Impact

_PATH = re.compile(r"[\w.@+-]+(?:/[\w.@+-]+)*")
_QUOTED = re.compile(r"""["']([\w@+-]*+[./][\w./@+-]+)""")
_LONGEST_PATH = 300  # Encoded data has slashes too, and a path's ends grow with the square of its length.


def handle_of(path: str) -> str:
    """What others name in order to load it: the file, or its package, chart or kustomization's folder."""
    return dirname(path) if is_listing(path) or basename(path) == "Chart.yaml" else language_of(path).namespace(path)


def is_listing(path: str) -> bool:
    return basename(path) in kustomization.NAMES


def is_in_use(path: str) -> bool:
    """By the product or its build."""
    return impact_of(path) <= Impact.BUILD and not is_vendored(path) and not is_lock_file(path)


def is_loaded(trees: Trees, tree: Snapshot, handle: str, paths: Iterable[str]) -> bool:
    """By one of these files. What is no code may also be read with all of its folder, unless that has a listing."""
    others = [each for each in dict.fromkeys(paths) if is_in_use(each) and not _is_inside(each, handle)]
    is_named = (
        handle not in tree or language_of(handle).is_code or any(map(is_listing, trees.folder(tree, dirname(handle))))
    )
    tree.expect(others)
    wanted = filter(None, [handle] if is_named else [handle, dirname(handle)])
    return any(_leads_to(trees, tree, path, each) for each in wanted for path in others)


def dropped_leads(trees: Trees, handles: list[str]) -> Iterator[tuple[str, str]]:
    """Each file that led to one of them, and no longer does in upstream or in the head."""
    by_word = defaultdict(list)
    for handle in handles:
        by_word[last_word(handle)].append(handle)
    changed = trees.changed(trees.old, trees.upstream) if handles else []
    loaders = [path for path in changed if all(path in tree for tree in trees.all) and _may_load(path)]
    trees.upstream.expect(loaders, beside=[trees.old])
    for loader in loaders:
        for handle in (x for word in sorted(by_word.keys() & _dropped_words(trees, loader)) for x in by_word[word]):
            found = (_leads_to(trees, tree, loader, handle) for tree in trees.all)
            if not _is_inside(loader, handle) and all(map(eq, found, (True, True, False, False))):
                yield loader, handle


def leads(trees: Trees, tree: Snapshot, path: str, word: str = "") -> set[str]:
    """The files and folders that a file imports or names, of those that have the word."""
    language, text = language_of(path), trees.text(tree, path)
    written = {each for each in (_QUOTED if language.is_code else _PATH).findall(text) if word in each}
    written = {each for each in written if len(each) <= _LONGEST_PATH}
    found = {place for each in written for place in _places(each, dirname(path), tree)}
    if language.nests_declarations and (not word or word in language.imported(text)):
        units = (x.unit for x in trees.units(tree, [path]) if word in x.unit.source and "import" in x.unit.source)
        written |= {x.name for unit in units for x in unit.facts if x.kind is Kind.IMPORT and word in x.name}
    return found | {home for each in written for home, _ in language.homes(each, path, tree.entries)[:1]}


def _leads_to(trees: Trees, tree: Snapshot, path: str, handle: str) -> bool:
    word = last_word(handle)
    return word.encode(errors="replace") in trees.read(tree, path) and handle in leads(trees, tree, path, word)


def _is_inside(path: str, handle: str) -> bool:
    return handle in (path, handle_of(path))


def _may_load(path: str) -> bool:
    is_script = impact_of(path) is Impact.BUILD and not is_source(path)
    is_program = language_of(path).is_code and not is_library_code(path)
    return is_in_use(path) and (is_program or is_script or is_listing(path))


def _dropped_words(trees: Trees, path: str) -> set[str]:
    before, after = (trees.read(tree, path).split(b"\n") for tree in (trees.old, trees.upstream))
    language, dropped = language_of(path), b"\n".join({*before}.difference(after)).decode(errors="replace")
    return language.imported(dropped) if language.is_code else set(WORD.findall(dropped))


def _places(written: str, folder: str, tree: Snapshot) -> list[str]:
    """From the folder, or else by its longest end, as an import path or a path behind a variable has it."""
    steps = written.split("/")
    forms = [resolved(folder, written), *("/".join(steps[start:]) for start in range(len(steps)))]
    return [each for each in forms if each and (each in tree or each in tree.folders)][:1]
