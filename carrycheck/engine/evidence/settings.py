"""What a setting or a line of text names, and whether that has rightly gone: a file, a key, a flag, a dependency."""

from __future__ import annotations

import posixpath
import re
from functools import cache, cached_property

from carrycheck.conventions.paths import is_under
from carrycheck.conventions.roles import impact_of, is_bulky, is_library_code, vendored_root
from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Side
from carrycheck.engine.evidence.parents import LONGEST_PATH, STEP
from carrycheck.engine.patch_files import PatchFiles, State
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.tracks import facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, Kind, telling
from carrycheck.model.findings import Impact

_PATH = re.compile(r"[\w.+-]+(?:/[\w.+-]+)*")
_COMMON = re.compile(r"(?i)true|false|null|\W*+\d?\W*+")
_OPTION = re.compile(r"(?<![\w-])--([a-z]\w*(?:-\w+)+)|\[([A-Z0-9]+(?:_[A-Z0-9]+)+)\]")  # A flag, or a variable.


class Settings:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._is_imported = cache(self._judge_imported)
        self._is_withdrawn = cache(self._judge_withdrawn)

    def follows_removal(self, change: Change) -> bool:
        """Each setting or line names a file, a key or a dependency that has rightly gone."""
        if change.source.language.is_code:
            return all(self._loads_gone_module(fact, change) for fact in change.facts)
        if change.source.path in self._absorbed_patches:
            return True
        facts = telling(change.facts) or change.facts
        reasons = (self._names_gone_file, self._has_lapsed, self._is_regrouped, self._names_gone_option)
        return all(any(holds(fact, change) for holds in reasons) for fact in facts)

    def _loads_gone_module(self, fact: Fact, change: Change) -> bool:
        """An import for its effect alone, of a module that upstream has removed and not moved."""
        if fact.kind is not Kind.IMPORT or fact.slot or not change.side.is_forks:
            return False
        trees, (path, _, language) = self._trees, change.source
        homes = (home for home, _ in language.homes(fact.name, path, trees.base.entries))
        gone = (x for x in homes if x in trees.old and x not in trees.upstream and x not in trees.head)
        return any(not trees.moves(trees.old, trees.upstream).successor(x) for x in gone)

    def _names_gone_option(self, fact: Fact, change: Change) -> bool:
        found = _OPTION.search(fact.key) if change.side.is_forks and change.unit.track.head else None
        return bool(found and self._is_withdrawn((found[1] or found[2]).encode()))

    def _judge_withdrawn(self, name: bytes) -> bool:
        """Upstream had it, and has it nowhere now."""
        trees = self._trees
        changed = [path for path in trees.changed(trees.old, trees.upstream) if impact_of(path) <= Impact.DEPLOYMENT]
        own = [path for path in changed if not is_library_code(path)]
        if not (had := next(trees.holding(trees.old, own, name), None)):
            return False
        others = (p for p in trees.head.files() if impact_of(p) is Impact.PRODUCTION and not vendored_root(p))
        places = ((trees.upstream, [had]), (trees.upstream, changed), (trees.head, others))
        return not any(any(trees.holding(tree, paths, name)) for tree, paths in places)

    def _names_gone_file(self, fact: Fact, change: Change) -> bool:
        if fact.kind not in (Kind.LINE, Kind.VALUE) or not change.unit.track.head:
            return False
        trees, folder = self._trees, posixpath.dirname(change.source.path)
        for written in _PATH.findall(fact.name if fact.kind is Kind.LINE else fact.key.partition(" = ")[2]):
            for path in {posixpath.normpath(posixpath.join(root, written)) for root in ("", folder)}:
                is_removed = _exists(trees.old, path) and not _exists(trees.upstream, path)
                is_path = "/" in written or "." in written
                is_rightly_gone = path in self._absorbed_patches or vendored_root(path) or (is_removed and is_path)
                if is_rightly_gone and _exists(trees.base, path) and not _exists(trees.head, path):
                    return True
        return False

    @cached_property
    def _absorbed_patches(self) -> set[str]:
        found = PatchFiles(self._trees.base, self._trees.head).found
        return {path for path, each in found.items() if each.now.state is State.ABSORBED}

    def _has_lapsed(self, fact: Fact, change: Change) -> bool:
        """A dependency that nothing needs any more, or a mapping that was empty and is not."""
        language, trees = change.source.language, self._trees
        if fact.key.endswith((" = {}", " = []")):
            return any(key.startswith((f"{fact.slot}.", f"{fact.slot}[")) for key in change.unit.head.counts)
        if fact.kind is Kind.REQUIREMENT and language.is_met_otherwise(fact, change.unit.head.facts):
            return True
        if fact.kind is not Kind.REQUIREMENT or fact in change.successors:
            return False
        if not change.side.is_forks:
            return language.is_dependency(fact)  # The build says so, if anything imports it.
        if language.has_lapsed(fact, list(map(facts_of, change.unit.track.versions))):
            return True
        was_used, is_used = (
            self._is_imported(fact, change.source.path, *each) for each in (trees.all[:2], trees.all[2:])
        )
        return was_used and not is_used

    def _judge_imported(self, fact: Fact, manifest: str, upstream: Snapshot, fork: Snapshot) -> bool:
        language = language_of(manifest)
        changed = (path for path in self._trees.changed(upstream, fork) if path.endswith(language.importers))
        paths = (path for path in changed if is_under(path, posixpath.dirname(manifest)))
        return language.is_dependency(fact) and any(language.imports(self._trees.read(fork, p), fact) for p in paths)

    def _is_regrouped(self, fact: Fact, change: Change) -> bool:
        """The head sets the value under another path, and upstream has moved that key in a file of its own."""
        listed, is_item, value = fact.key.partition("[] = ")
        if is_item and not any(key.startswith(listed + "[") for key in change.other.counts):  # The list is another now.
            fresh = change.unit.differing[Side.FRESH]
            return bool(change.other.removed) and any(each.key.endswith(f" = {value}") for each in fresh)
        if fact.kind is not Kind.VALUE or not fact.slot or "[" in fact.slot:
            return False
        trees, key = self._trees, fact.slot.rpartition(".")[2]
        new = {each.slot for each in change.unit.fresh_with(fact.value)} - {fact.slot, ""}
        for path in trees.changed(trees.old, trees.upstream) if new else ():
            if (
                language_of(path).is_data
                and key.encode() in (data := trees.read(trees.old, path))
                and not is_bulky(data)
            ):
                was, now = ({f.slot for x in trees.units(t, [path]) for f in x.unit.facts} for t in trees.all[::2])
                if fact.slot in was - now and new & (now - was):
                    return True
        return False


def one_part_blanked(fact: Fact) -> set[tuple[str, ...]]:
    """Forms that a setting shares with itself under one other key."""
    steps = STEP.findall(fact.slot) if len(fact.slot) <= LONGEST_PATH else []
    # Many settings are `true` or `0`, so only their own name tells them apart.
    places = range(len(steps) - bool(_COMMON.fullmatch(fact.value)))
    return {(*steps[:at], "", *steps[at + 1 :], fact.value) for at in places}


def _exists(tree: Snapshot, path: str) -> bool:
    return path in tree or path in tree.folders
