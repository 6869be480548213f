"""Does the other side have the same thing in a form of its own, or did upstream once have it?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from carrycheck.conventions.names import is_compound
from carrycheck.conventions.roles import is_source, is_test
from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Edit
from carrycheck.engine.evidence.words import parts_of, share, words_of
from carrycheck.engine.history import History, probes
from carrycheck.engine.history.authors import differing_lines
from carrycheck.engine.word_index import WordIndex
from carrycheck.git.repository import Commit
from carrycheck.languages.registry import bare_name
from carrycheck.matching.helpers import helpers
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, WORD, Fact, Kind, telling

# The share, and the least number, of a change's own words that make other code about the same matter.
_SAME_MATTER, _FEWEST = 0.5, 2
# The share for the names that a whole commit coined. Upstream's own work on a like feature shares up to a quarter.
_SAME_FEATURE = 0.4
_MOST_FILES = 60  # A larger commit is no one feature.
_UNQUALIFIED = re.compile(r"(?<![\w.])(?:self\.|this\.)?([A-Za-z_]\w*)")  # Behind a dot it may be a library's.


class OtherSide:
    def __init__(self, trees: Trees, index: WordIndex, history: History) -> None:
        self._trees, self._index, self._history = trees, index, history
        self.adopted = cache(self._find_adopted)
        self._parts = lru_cache(maxsize=2)(_parts)  # A unit's changes are asked about in a row.
        self._old_parts = lru_cache(maxsize=2)(lambda path: parts_of(trees.words(trees.old, path)))

    def own_form(self, change: Change, words: set[str]) -> list[Fact]:
        """Its new facts in this unit that are about the same matter as these words.

        One word tells that, if both sides brought it to this very place and the file never had it.
        """
        (old, new), gained = self._parts(change.other), change.other.gained
        ours = parts_of(words) - old
        shared = ours & new
        if len(shared) < _FEWEST or share(ours, shared) < _SAME_MATTER:
            if not (shared and change.unit.track.old) or telling(change.undone):
                return []
            shared -= self._old_parts(change.unit.track.old.path)
            gained = list(change.here(change.other.gained_by_line))
        found = [fact for fact in gained if shared & parts_of(words_of([fact]))]
        return list(self._without_old_code(change, found, shared)) if found else []

    def _without_old_code(self, change: Change, facts: list[Fact], matter: set[str]) -> Iterator[Fact]:
        """Not what came from a helper that was inlined, nor the call of one that was cut out, whatever its name."""
        trees, other, old = self._trees, change.other.version.located, change.unit.track.old
        tree, cut_out, inlined = trees.upstream if change.side.is_forks else trees.base, set(), list[Located]()
        if other and old:
            inlined = helpers(trees, old, trees.old, tree)
            for helper in (each.unit for each in helpers(trees, other, tree, trees.old)):
                body = [x for x in helper.facts if x.kind is not Kind.DECLARATION and not old.unit.shapes[x.shape]]
                is_old = any(old.unit.shapes[each.shape] for each in telling(helper.facts) if each.name != SIGNATURE)
                cut_out |= {bare_name(helper.name)} if is_old and not matter & parts_of(words_of(body)) else set()
        for fact in (each for each in facts if not any(helper.unit.shapes[each.shape] for helper in inlined)):
            yield from [fact] * cut_out.isdisjoint(WORD.findall(fact.key))

    def _find_adopted(self, commit: Commit) -> list[str]:
        """The names that a commit of the fork's coined and upstream has now, if those are many of them."""
        trees, has = self._trees, self._index.has
        files = [
            each for path, each in self._history.changed_by(commit).items() if is_source(path) and not is_test(path)
        ]
        if len(files) > _MOST_FILES:
            return []
        coined = {name for each in files for name in self._coined(*map(self._history.authors.read, each))}
        taken = sorted(name for name in coined if has(trees.upstream, name))
        return taken if len(taken) >= max(_FEWEST, _SAME_FEATURE * len(coined)) else []

    def _coined(self, before: bytes, after: bytes) -> Iterator[str]:
        trees, has = self._trees, self._index.has
        was, now = (each.split(b"\n") for each in differing_lines(before, after))
        added = b" ".join(set(now).difference(was)).decode(errors="replace")
        names = (x for x in set(_UNQUALIFIED.findall(added)) if is_compound(x) and not has(trees.old, x))
        return (name for name in names if has(trees.base, name) and name.encode() not in before)

    def once_had(self, change: Change, verbatim: bool) -> Commit | None:
        """Its commit that had most of the change's lines or, with `verbatim`, that side's whole unit or file.

        It has changed them since, or they would be there. The fork counts only if it had them before upstream did.
        """
        trees, history, own = self._trees, self._history, change.edit.version.located
        if not own or not (verbatim or change.side.is_lacking):
            return None
        is_forks = change.side.is_forks
        tree, other = (trees.base, trees.upstream) if is_forks else (trees.upstream, trees.base)
        if verbatim:
            texts = [own.unit.source if own.unit.is_function else trees.text(tree, own.path)]
        else:
            texts = probes(telling(change.facts), trees.lines(tree, own.path))
        for path in dict.fromkeys((own.path, change.unit.track.latest.path)):
            had = trees.read(trees.old, path), trees.read(other, path)
            if not (new := [x for x in texts if x and not any(x.encode(errors="replace") in each for each in had)]):
                continue
            theirs = history.upstream_authors.first_with(path, new, len(new) // 2 + 1)
            ours = None if is_forks or not theirs else history.authors.first_with(path, new, len(new) // 2 + 1)
            if theirs and (is_forks or (ours and ours.time < theirs.time)):
                return ours or theirs
        return None


def _parts(edit: Edit) -> tuple[set[str], set[str]]:
    return parts_of(WORD.findall(" ".join(edit.old.counts))), parts_of(words_of(edit.gained))
