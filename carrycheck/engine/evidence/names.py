"""What a change's names say: one is left dangling, unused or never set, or one that it needs is gone."""

from __future__ import annotations

import posixpath
import re
from functools import cache, lru_cache
from itertools import chain, permutations

from carrycheck.conventions.names import closeness
from carrycheck.conventions.roles import is_governance
from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Side, Version
from carrycheck.engine.evidence.words import acts, parts_of, words_of
from carrycheck.engine.word_index import WordIndex
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name, language_of
from carrycheck.matching.likeness import likeness
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, Fact, Kind, telling

# More functions of one name than this are methods of unrelated types.
_MOST_NAMESAKES = 8
_TESTED = re.compile(r"^if .* after .*?(\w+)\(\)$")
_NO_MEMBER = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_ATTRIBUTE = re.compile(r"(?:self|this)\.(\w+)")
# An assignment, or a declaration that is more than TypeScript's `name: Type;`.
_SETS_ATTRIBUTE = r"(?m)\.{0}\b[^=\n()]*(?<![!<>])=(?![=>])|^\s*(?:\w+ )*{0}\b(?![^=\n]*;$)"
_MOST_ARGUMENTS = 50
_DISTINCT = 8  # Unrelated code shares shorter names.
_ALIKE = 0.6
_FEWEST_PARTS = 2


class Names:
    def __init__(self, trees: Trees, index: WordIndex) -> None:
        self._trees, self._index = trees, index
        self.twins, self._new_upstream = cache(self._find_twins), lru_cache(maxsize=64)(self._read_new_upstream)
        self._is_idle = cache(self._judge_idle)
        self._has_other_parameters = cache(self._judge_parameters)

    def own(self, change: Change) -> set[str]:
        """The names that its side brought into the code."""
        if not change.source.language.is_code:
            return set()
        return {
            word
            for word in words_of(change.facts)
            if not (word.isdigit() or word.lower() in ("true", "false") or self._index.has(self._trees.old, word))
        }

    def orphans(self, change: Change) -> tuple[list[str], set[str]]:
        """The fork's names that the head still has: those that nothing sets or declares now, and the unused ones."""
        trees, index = self._trees, self._index
        left = {
            word for word in self.own(change) if index.has(trees.head, word) and not index.has(trees.upstream, word)
        }
        found = set[str]()
        for fact in change.facts:
            if (name := bare_name(fact.name)) in left and index.is_mentioned(trees.head, name, 1):
                is_set = fact.kind in (Kind.ASSIGNMENT, Kind.ENTRY) and fact.slot and not self._is_set(name)
                is_used = fact.kind is Kind.DECLARATION or (fact.kind is Kind.FIELD and self._is_member(name))
                if (is_set or is_used) and index.is_declared(trees.head, name) == bool(is_set):
                    found.add(name)
        unused = {name for name in left if self._is_idle(name) and not self._is_replaced(name, change)}
        return sorted(found | _unbound(change) | self._unset_attributes(change)), unused

    def _is_replaced(self, name: str, change: Change) -> bool:
        """The same call or assignment now has a name that the sync has declared anew."""
        trees, index = self._trees, self._index
        places = {(fact.kind, fact.name) for fact in change.facts if name in words_of([fact])}
        new = words_of(fact for fact in change.written if (fact.kind, fact.name) in places)
        return any(
            not any(index.has(x, word) for x in trees.all[:3]) and index.is_declared(trees.head, word) for word in new
        )

    def _unset_attributes(self, change: Change) -> set[str]:
        """The fork's own, which their file still reads. Other classes may have one of the same name."""
        trees, path = self._trees, change.unit.track.latest.path
        setters = (_ATTRIBUTE.fullmatch(fact.name) for fact in change.facts if fact.kind is Kind.ASSIGNMENT)
        names = {each[1] for each in setters if each and each[0].encode() not in trees.read(trees.upstream, path)}
        code = change.source.language.code_of(trees.text(trees.head, path)) if names else ""
        read = (name for name in names if re.search(rf"\b(?:self|this)\.{name}\b", code))
        return {name for name in read if not re.search(_SETS_ATTRIBUTE.format(name), code)}

    def _judge_idle(self, name: str) -> bool:
        return not self._index.is_mentioned(self._trees.head, name, 2) and self._index.is_declared(
            self._trees.head, name
        )

    def _is_member(self, name: str) -> bool:
        """Something reads or sets a field of that name, and not just a local or a package."""
        head, use = self._trees.head, re.compile(rb"\.%s\b|\b%s:(?!=)" % ((name.encode(),) * 2))
        return any(use.search(self._trees.read(head, path)) for path in self._index.files(head, name))

    def _is_set(self, name: str) -> bool:
        head, setting = (
            self._trees.head,
            re.compile(rb"\b%s\b(?:[\w., ]*[^\s=!<>]? ?=(?!=)|:)|&[\w.]*\b%s\b" % ((name.encode(),) * 2)),
        )
        return any(setting.search(self._trees.read(head, path)) for path in self._index.files(head, name))

    def is_unused(self, change: Change) -> bool:
        """A declaration that did nothing on its side, or a private one that does nothing in the head."""
        source, trees = change.source, self._trees
        name, language = source.unit.name, source.language
        if not change.side.is_lacking and all(map(language.is_dependency, change.facts)):
            return True
        if not (change.is_whole and language.is_code) or source.unit.is_registered or language.is_test(name):
            return False
        if name in language.entry_points or name in language.anonymous:
            return not any(fact.kind is Kind.CALL and acts(fact) for fact in change.facts) and name == "_"
        if not change.side.is_lacking:
            owner = trees.find(trees.head, source.path, name.rpartition(".")[0])
            return not ("." in name and owner and any(fact.key.startswith("base ") for fact in owner.unit.facts))
        is_mentioned = self._index.is_mentioned
        # What had called a helper of upstream's is judged where it stood.
        is_helper = not change.side.is_forks and is_mentioned(trees.upstream, bare_name(name), 2)
        is_inner = source.path in trees.head and (is_helper or language.is_private(name))
        return is_inner and not is_mentioned(trees.head, bare_name(name), 1)

    def gone(self, change: Change) -> list[str]:
        """The names that it uses, and that the other side has removed."""
        if not change.source.language.is_code:
            return []
        trees, index = self._trees, self._index
        other = trees.upstream if change.side.is_forks else trees.base
        owner = change.source.unit.name.split(".")[:-1] if change.is_whole else []
        words = {*words_of(change.facts), *owner}
        absent = {word for word in words if not (index.has(trees.head, word) or index.has(other, word))}
        nearby = (word for word in words - absent if self._has_left(word, change.unit.track.latest, other))
        return sorted([*filter(self._was_declared, absent), *nearby])

    def _has_left(self, name: str, user: Located, side: Snapshot) -> bool:
        """The side has removed it from the user's package, and not moved it. Other packages may have a namesake."""
        trees, index, namespace = self._trees, self._index, user.language.namespace

        def near(tree: Snapshot) -> list[str]:
            return [path for path in index.files(tree, name) if namespace(path) == namespace(user.path)]

        if namespace(user.path) == user.path or not (before := near(trees.old)):
            return False
        if any(index.mentions(tree, path, name) for tree in (side, trees.head) for path in near(tree)):
            return False
        arrived = set(index.files(side, name)).difference(index.files(trees.old, name))
        return index.declares(trees.old, name, before) and arrived.isdisjoint(
            x.path for x in index.declarations(side, name)
        )

    def changed_callees(self, change: Change) -> list[str]:
        """If it only passes to functions, or tests what they give: those, if their signatures differ in the head."""
        side = self._trees.base if change.side.is_forks else self._trees.upstream
        facts = [fact for fact in change.facts if acts(fact)] if change.source.language.is_code else []
        tested = _TESTED.search(facts[0].key) if facts and facts[0].weak else None
        if tested and self._has_other_parameters(tested[1], side):
            return [tested[1]]
        arguments = [fact for fact in facts if fact.kind in (Kind.ARGUMENT, Kind.POSITION)]
        if len(arguments) > _MOST_ARGUMENTS or not _hold_all(arguments, facts):
            return []
        passed = [
            x for x in arguments if _is_passed_no_more(x, change) or self._has_other_parameters(bare_name(x.name), side)
        ]
        return sorted({bare_name(fact.name) for fact in passed}) if _hold_all(passed, facts) else []

    def _was_declared(self, name: str) -> bool:
        return self._index.is_declared(self._trees.old, name) or self._index.is_mentioned(self._trees.old, name, 3)

    def _judge_parameters(self, name: str, side: Snapshot) -> bool:
        before, after = (
            self._index.declarations(tree, name, other) for tree, other in permutations((side, self._trees.head))
        )
        if not all(0 < len(each) <= _MOST_NAMESAKES for each in (before, after)):
            return False
        for each in before:
            namesakes = [(closeness(x.path, each.path), _parameters(x)) for x in after if x.unit.name == each.unit.name]
            if namesakes and _are_other(_parameters(each), max(namesakes)[1]):
                return True
        return False

    def are_upstreams_now(self, change: Change) -> bool:
        """Upstream has each name that the fork brought with it, or its twin, or a declaration much like this one."""
        trees, source = self._trees, change.source
        if change.is_whole and source.language.is_code:
            found = self._index.declarations(trees.head, bare_name(source.unit.name))
            namesakes = (
                x for x in found if trees.find(trees.upstream, *x.address) or not trees.find(trees.base, *x.address)
            )
            return any(x.unit.name == source.unit.name and likeness(source.unit, x.unit) >= _ALIKE for x in namesakes)
        own, head = {name for name in self.own(change) if len(name) >= _DISTINCT}, change.unit.track.head

        def is_in_reach(name: str) -> bool:
            if not head or name in head.unit.words:
                return True
            paths = (x for x in self._index.files(trees.upstream, name) if language_of(x) is source.language)
            users = (each.unit for each in trees.units(trees.upstream, paths))
            callees = {bare_name(each.name) for each in users if name in each.source} - {bare_name(head.unit.name)}
            return not callees.isdisjoint(head.unit.words)

        forms = [[name] if self._index.has(trees.upstream, name) else self.twins(name) for name in own]
        return bool(own) and all(forms) and all(any(map(is_in_reach, each)) for each in forms)

    def _find_twins(self, name: str) -> list[str]:
        """Upstream's new names, in the files that have this one of the fork's, with one qualifier more or less."""
        trees, ours = self._trees, parts_of([name])
        new = (word for path in self._index.files(trees.base, name) for word in self._new_upstream(path))
        alike = (word for word, parts in new if len(ours ^ parts) <= 1 and len(ours & parts) >= _FEWEST_PARTS)
        return sorted(word for word in set(alike) if not any(self._index.has(each, word) for each in trees.all[:2]))

    def _read_new_upstream(self, path: str) -> list[tuple[str, set[str]]]:
        trees = self._trees
        before, after = (trees.words(each, path) for each in (trees.base, trees.upstream))
        return [(word, parts_of([word])) for word in after - before]

    def unknown_upstream(self, change: Change) -> set[str]:
        return {name for name in self.own(change) if not self._index.has(self._trees.upstream, name)}

    def vanished(self, change: Change) -> set[str]:
        """What it called, or the fork had declared for it, and the head names nowhere."""
        trees, called = self._trees, {bare_name(fact.name) for fact in change.facts if fact.kind is Kind.CALL}
        absent = (name for name in self.own(change) if not self._index.has(trees.head, name))
        return {name for name in absent if name in called or self._index.is_declared(trees.base, name)}

    def is_unwanted(self, change: Change) -> bool:
        """Of upstream's change: the fork has deleted the declaration, the file, or all files of that folder."""
        track, trees, path = change.unit.track, self._trees, change.source.path
        if (track.old and not track.base) or is_governance(path):
            return True
        if path in trees.head or path in trees.base:
            return False
        if path in trees.old:
            return not self._was_moved(path)
        folder = posixpath.dirname(path)
        while folder not in trees.old.folders:
            folder = posixpath.dirname(folder)
        theirs = trees.folder(trees.old, folder)
        return folder not in trees.base.folders or (bool(theirs) and not any(each in trees.base for each in theirs))

    def _was_moved(self, path: str) -> bool:
        """The fork has a new file with its content, or with most of the names that it declares."""
        trees = self._trees
        names = [
            bare_name(x.unit.name) for x in trees.units(trees.old, [path]) if x.language.is_code and x.unit.is_function
        ]
        homes = ([each.path for each in self._index.declarations(trees.base, name)] for name in names)
        is_declared = 2 * sum(any(home not in trees.old for home in each) for each in homes) > len(names)
        return is_declared or bool(trees.moves(trees.old, trees.base).copy_of(path))

    def serves_fork(self, change: Change) -> bool:
        """Of what upstream removed: the fork has built on it, in this unit or with its dependencies."""
        unit, language = change.unit, change.source.language
        if unit.ours.added and not unit.track.upstream:
            return True
        carried = {fact.key for fact in telling(unit.ours.added) if not unit.old.counts[fact.key]}
        lines = {fact.line for fact in unit.head.facts if fact.key in carried}
        return all(fact.line in lines or language.is_dependency(fact) for fact in telling(change.facts) or change.facts)


def _unbound(change: Change) -> set[str]:
    """Parameters that went, though the function still reads them."""
    head = change.unit.track.head
    if not head or all(fact.name != SIGNATURE for fact in change.facts):
        return set()
    keys = (fact.key for fact in change.unit.differing[Side.FRESH] if acts(fact))
    read = (_NO_MEMBER.findall(key.partition("(")[2] or key) for key in keys)
    return set(change.source.unit.locals - head.unit.locals).intersection(chain.from_iterable(read))


def _is_passed_no_more(argument: Fact, change: Change) -> bool:
    """A new call is kept without it, and the other side has taken it out of its own calls, as a library may ask."""

    def takers(version: Version) -> set[str]:
        value = argument.shape.partition("(")[2]
        return {x.name for x in version.facts if x.kind is Kind.ARGUMENT and x.shape.partition("(")[2] == value}

    old, other = change.unit.old, change.other.version
    was, theirs, now = ({x.name for x in each.facts if x.kind is Kind.CALL} for each in (old, other, change.unit.head))
    return argument.name in now - was - theirs and bool(takers(old) & theirs) and not takers(other)


def _parameters(function: Located) -> list[str]:
    return [fact.shape for fact in function.unit.facts if fact.name == SIGNATURE]


def _hold_all(arguments: list[Fact], facts: list[Fact]) -> bool:
    return all(any(each.span.holds(fact.span) for each in arguments) for fact in facts)


def _are_other(one: list[str], other: list[str]) -> bool:
    """Parameters that are more, fewer or shuffled."""
    return len(one) != len(other) or (one != other and sorted(one) == sorted(other))
