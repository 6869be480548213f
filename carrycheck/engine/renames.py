"""Names that changed in the sync. Code that follows a rename has lost nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.tracks import Track
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import WORD, Fact

_PATH = re.compile(r"(?<![\w.-])[\w.-]+(?:/[\w.-]+)+")
_SPACED = re.sub(rb"\W", b" ", bytes(range(256)))  # For `translate`: only words stay.
_MOST_SEARCHES = 100  # To count every word costs as much as these, and a large sync asks for thousands.
_SEVERAL = 3  # A declaration and two uses.


class Renames:
    def __init__(self, tracks: Iterable[Track], trees: Trees) -> None:
        self._trees = trees
        self._final: dict[str, str] = {}
        self._uses: dict[tuple[Snapshot, str, int | None], int] = {}
        self._words: dict[Snapshot, Counter[bytes]] = {}
        self._searches = Counter[Snapshot]()
        self._spread: dict[tuple[Snapshot, Snapshot], Counter[bytes]] = {}
        self._listings: dict[Snapshot, str] = {}
        for track in tracks:
            if (head := track.head) and head.language.is_code:
                names = {bare_name(each.unit.name) for each in track.versions if each}
                self._final |= dict.fromkeys(names - {bare_name(head.unit.name)}, bare_name(head.unit.name))
                # A type with no fields has nothing to be followed by, except its methods.
                receivers = {
                    each.unit.name.partition(".")[0] for each in track.versions if each and "." in each.unit.name
                }
                if head.unit.is_function and "." in head.unit.name:
                    receiver = head.unit.name.partition(".")[0]
                    self._final |= dict.fromkeys(receivers - {receiver}, receiver)

    def was_renamed(self, name: str) -> bool:
        return name in self._final or name in self._final.values()

    def shape(self, fact: Fact) -> str:
        """The fact's shape, with each followed declaration under the name that it has in the head."""
        if self._final.keys().isdisjoint(WORD.findall(fact.shape)):
            return fact.shape
        return WORD.sub(lambda word: self._final.get(word[0], word[0]), fact.shape)

    def one_for_other(self, fact: Fact, other: Fact) -> bool:
        """Two facts differ only in names that upstream replaced, one by the other."""
        before, after = WORD.findall(fact.shape), WORD.findall(other.shape)
        pairs = [(old, new) for old, new in zip(before, after, strict=False) if old != new]
        return len(before) == len(after) and 1 <= len(pairs) <= 2 and all(self._by_upstream(*pair) for pair in pairs)

    def is_used_less(self, word: str) -> bool:
        return self._count(self._trees.upstream, word) < self._count(self._trees.old, word)

    def is_given_up(self, word: str) -> bool:
        """Upstream had it in several places, and has it in none of the files that it changed."""
        return (
            not self._count(self._trees.upstream, word, 1) and self._count(self._trees.old, word, _SEVERAL) == _SEVERAL
        )

    def is_unknown(self, word: str) -> bool:
        return not (self._count(self._trees.old, word, 1) or self._count(self._trees.upstream, word, 1))

    def is_forks_idiom(self, word: str) -> bool:
        """The head has it in several more files than upstream has."""
        trees = self._trees
        return self._files(trees.head, trees.upstream)[word.encode()] >= (
            self._files(trees.upstream, trees.head)[word.encode()] + _SEVERAL
        )

    def is_given_up_by_fork(self, word: str) -> bool:
        """The fork took it out of several files, and left it in few of those that it changed."""
        trees = self._trees
        had, has = (self._files(*pair)[word.encode()] for pair in ((trees.old, trees.base), (trees.base, trees.old)))
        return had - has >= _SEVERAL and had >= _SEVERAL * has

    def _files(self, tree: Snapshot, other: Snapshot) -> Counter[bytes]:
        """For each word, how many of the files of code that differ from `other` have it."""
        if (tree, other) not in self._spread:
            paths = (path for path in self._trees.changed(other, tree) if language_of(path).is_code)
            words = (set(self._trees.read(tree, path).translate(_SPACED).split()) for path in paths)
            self._spread[tree, other] = Counter(chain.from_iterable(words))
        return self._spread[tree, other]

    def _by_upstream(self, old: str, new: str) -> bool:
        """Upstream mostly stopped using one word and took up the other, in the files that it changed."""
        before, after = self._trees.old, self._trees.upstream
        had = self._count(before, old)
        if not had or 2 * self._count(after, old, had // 2 + 1) > had:
            return False
        return self._count(after, new, (then := self._count(before, new)) + 1) > then

    def follows_move(self, old: str, new: str) -> bool:
        """Two lines differ only in paths, and the head has each new path where it no longer has the old one."""
        before, after = _PATH.findall(old), _PATH.findall(new)
        if _PATH.sub("", old) != _PATH.sub("", new) or before == after:
            return False
        pairs = [(a, b) for a, b in zip(before, after, strict=False) if a != b]
        return all(
            self._exists(self._trees.base, a)
            and not self._exists(self._trees.head, a)
            and self._exists(self._trees.head, b)
            for a, b in pairs
        )

    def _exists(self, tree: Snapshot, path: str) -> bool:
        """A script may name a path from any folder."""
        if tree not in self._listings:
            self._listings[tree] = "".join(f"/{each}\0" for each in (*tree.entries, *tree.folders))
        return f"/{path.strip('./')}\0" in self._listings[tree]

    def _count(self, tree: Snapshot, word: str, most: int | None = None) -> int:
        """In the code that upstream changed. `tree` is one of upstream's two. The search ends at `most`."""
        if (key := (tree, word, most)) not in self._uses:
            question = ("uses", str(tree is self._trees.old), word, str(most))
            self._uses[key] = self._trees.of_upstream(partial(self._search, tree, word.encode(), most), *question)
        return self._uses[key]

    def _search(self, tree: Snapshot, word: bytes, most: int | None) -> int:
        self._searches[tree] += 1
        if self._searches[tree] <= _MOST_SEARCHES or word.translate(_SPACED).split() != [word]:
            pattern = re.compile(rb"%s(?<!\w%s)(?!\w)" % (re.escape(word), re.escape(word)))
            return len(list(islice(chain.from_iterable(map(pattern.findall, self._sources(tree))), most)))
        if tree not in self._words:
            self._words[tree] = Counter(chain.from_iterable(d.translate(_SPACED).split() for d in self._sources(tree)))
        count = self._words[tree][word]
        return min(count, most or count)

    def _sources(self, tree: Snapshot) -> Iterator[bytes]:
        changed = self._trees.changed(self._trees.old, self._trees.upstream)
        paths = [path for path in changed if language_of(path).is_code]
        tree.expect(paths)
        return (self._trees.read(tree, path) for path in paths)
