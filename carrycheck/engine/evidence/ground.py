"""The old upstream's code on which a change stands: is it still there, has it moved, or is it gone?"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from posixpath import splitext

from carrycheck.conventions.roles import impact_of, is_docs
from carrycheck.engine.changes import Change, between, within
from carrycheck.engine.comparison import Comparison, Edit, Side
from carrycheck.engine.evidence.settings import one_part_blanked
from carrycheck.engine.evidence.words import share
from carrycheck.engine.word_index import WordIndex
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.helpers import helpers
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, Fact, Kind, telling
from carrycheck.model.findings import Impact

# Both sides write shorter lines by chance.
_SHORTEST_LINE = 12
_SAME_SETTING = 0.5  # The share of its words that a line with the same literal must have.
_LITERAL = re.compile(r'"[^"]+"|\b[\w./-]+:[\w.-]+|\b[1-9]\d*\b')  # A string, an image or a number.
_LONG_STRING = re.compile(rf'"[^"]{{{_SHORTEST_LINE},}}"')
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|\d+")


class Ground:
    def __init__(self, units: Sequence[Comparison], trees: Trees, index: WordIndex) -> None:
        self._units, self._trees, self._index = units, trees, index
        self._gained = cache(self._read_gained)
        # A unit's changes are asked about in a row.
        self._set_by_both, self._new_settings = lru_cache(maxsize=2)(_set_by_both), lru_cache(maxsize=2)(_NewSettings)

    def edited(self, change: Change) -> list[Fact]:
        """What it took the place of, or else the rest of the statements that it added to."""
        edit = change.edit
        lines = {fact.line for fact in change.facts if change.source.language.is_code}
        replaced = telling(within(edit.removed, *between(edit.lines_in_old, change.facts)))
        # An edit of the line beside it, which the head has kept, is another change.
        replaced = [fact for fact in replaced if change.unit.head.counts[fact.key] >= change.other.counts[fact.key]]
        # So is one that both sides made.
        both = self._set_by_both(change.unit) - set(map(_subject, change.facts)) if replaced else set()
        replaced = [fact for fact in replaced if _subject(fact) not in both]
        return replaced or telling(fact for line in sorted(lines) for fact in edit.inherited_by_line.get(line, ()))

    def removed(self, change: Change) -> list[Fact]:
        """What it edited or, for an addition, what stood around it, if the other side has removed that."""
        unit, other = change.unit, change.other
        if not (unit.track.old and change.side.is_lacking):
            return []
        ground = edited = self.edited(change)
        if not edited:
            ground = telling(
                fact
                for line in between(change.edit.lines_in_old, change.facts)
                for fact in within(unit.old.by_line, line, line)
            )
            if other.version.located and len({fact.line for fact in ground}) < 2:
                return []
        if not change.source.language.is_code and unit.head.slots.intersection(each.slot for each in ground):
            return []  # Only their values have changed.
        counts = ((other.counts[each.key], unit.head.counts[each.key], unit.old.counts[each.key]) for each in ground)
        if not all(max(theirs, now) < before for theirs, now, before in counts):
            return []
        if change.side.is_forks and impact_of(change.source.path) <= Impact.BUILD:
            is_setting = change.source.language.is_data or all(fact.kind is Kind.ENTRY for fact in edited)
            if (is_setting and self._new_settings(other).reword(ground)) or self._has_old_value(change, edited):
                return []
            is_command = change.source.language.has_commands and [x.kind for x in edited] == [Kind.LINE]
            gained = telling(change.here(other.gained_by_line)) if is_command and not unit.written else ()
            if any(fact.kind is Kind.LINE for fact in gained):
                return []  # Upstream has only put another line of its own in place of the one that the fork changed.
        return ground

    def is_as_before(self, change: Change) -> bool:
        """The lines that it replaced are in the head word for word, and the other side had left them alone."""
        trees, old, other = self._trees, change.unit.track.old, change.other.version.located
        if not (old and other):
            return False
        replaced = within(change.edit.removed, *between(change.edit.lines_in_old, change.facts))
        before, now = trees.lines(trees.old, old.path), trees.lines(trees.head, change.unit.track.latest.path)
        was, back = (
            {lines[x.line - 1].strip() for x in facts} for lines, facts in ((before, replaced), (now, change.undone))
        )
        return back == was and was <= set(map(str.strip, other.unit.source.split("\n")))

    def _has_old_value(self, change: Change, edited: list[Fact]) -> bool:
        """A literal that it replaced is on a new line of the file, as in a constant or a function cut out of it."""
        own, head = {x for fact in change.facts for x in _LITERAL.findall(fact.shape)}, change.unit.track.head
        replaced = [(x, _parts(fact.shape)) for fact in edited for x in _LITERAL.findall(fact.shape) if x not in own]
        if not (head and own and replaced):
            return False
        had = set(map(str.strip, self._trees.lines(self._trees.base, change.source.path)))
        new = [line for line in self._trees.lines(self._trees.head, head.path) if line.strip() not in had]
        return all(
            any(value in _LITERAL.findall(line) and share(parts, _parts(line)) >= _SAME_SETTING for line in new)
            for value, parts in replaced
        )

    def new_home(self, change: Change, ground: list[Fact]) -> str:
        """The function or file to which the other side has moved those facts, or all of their object."""
        trees, old = self._trees, change.unit.track.old
        if not (old and ground) or old.path in trees.unpatched:
            return ""
        tree, source = trees.upstream if change.side.is_forks else trees.base, trees.lines(trees.old, old.path)
        if home := self._cut_out(change, ground, tree):
            return home
        gained = self._gained(trees.old, tree, splitext(old.path)[1])
        is_object = old.language.is_data and not change.other.version.located
        for facts in (ground, telling(old.unit.facts))[: 1 + is_object]:
            lines = {text for fact in facts if len(text := source[fact.line - 1].strip()) >= _SHORTEST_LINE}
            if len(facts) == 1 and _LONG_STRING.fullmatch(value := facts[0].value):  # Its name may have changed too.
                lines = {line for line in gained if line.endswith(f" = {value}")} or lines
            for path, number in Counter(gained[line] for line in sorted(lines) if line in gained).most_common(1):
                if 2 * number > len(lines) and path != old.path and impact_of(path) <= impact_of(old.path):
                    return path
        return ""

    def _cut_out(self, change: Change, ground: list[Fact], tree: Snapshot) -> str:
        """The unit that has gained them all: one of the same file, or a new helper of this one."""
        trees, other, old = self._trees, change.other.version.located, change.unit.track.old
        if not (old and change.side.is_forks) or old.language.is_data:
            return ""
        near = [x for x in trees.units(tree, [(other or old).path]) if x != other]
        for each in (*near, *(helpers(trees, other, tree, trees.old) if other else ())):
            was = trees.find(trees.old, *each.address)
            if not (was and was.unit.source == each.unit.source):
                gained = each.unit.shapes - was.unit.shapes if was else each.unit.shapes
                if all(gained[fact.shape] for fact in ground):
                    return each.unit.name or each.path
        return ""

    def _read_gained(self, before: Snapshot, after: Snapshot, ending: str) -> dict[str, str]:
        """Each line that is new to a file, with that file."""
        trees, found = self._trees, dict[str, str]()
        paths = [path for path in trees.changed(before, after) if splitext(path)[1] == ending and path in after]
        after.expect(paths, beside=[before])
        for path in paths:
            was, now = (set(map(str.strip, trees.text(each, path).split("\n"))) for each in (before, after))
            found |= dict.fromkeys(now - was, path)
        return found

    def follows_upstream(self, change: Change) -> bool:
        """In a unit that only the fork has, the sync took out lines of which upstream has rid its own files."""
        trees, track, ending = self._trees, change.unit.track, splitext(change.source.path)[1]
        if change.side is not Side.MISSING or track.old or track.upstream or not track.head:
            return False
        source = trees.lines(trees.base, change.source.path)
        lines = {source[fact.line - 1].strip() for fact in telling(change.facts)}
        if not lines or min(map(len, lines)) < _SHORTEST_LINE:
            return False
        if track.head.language.is_code and not all(
            self._index.has(trees.old, x) for x in NAME.findall(" ".join(lines))
        ):
            return False  # That is far quicker to learn.
        if not lines <= self._gained(trees.upstream, trees.old, ending).keys():
            return False
        others = (x for x in trees.changed(trees.old, trees.upstream) if splitext(x)[1] == ending and not is_docs(x))
        return all(lines.isdisjoint(map(str.strip, trees.lines(trees.upstream, path))) for path in others)

    def was_only_moved(self, change: Change) -> bool:
        """It is old code that its side moved here, from a place where the other side removed it."""
        facts = [] if telling(change.undone) else telling(change.facts)
        homes = [self._removed_by_both.get(fact.shape, set()) - {change.unit} for fact in facts]
        return change.side.is_lacking and bool(facts) and bool(set.intersection(*homes))

    @cached_property
    def _removed_by_both(self) -> dict[str, set[Comparison]]:
        found: dict[str, set[Comparison]] = {}
        for unit in self._units:
            for fact in unit.ours.removed:
                if unit.theirs.counts[fact.key] < unit.old.counts[fact.key]:
                    found.setdefault(fact.shape, set()).add(unit)
        return found


def _set_by_both(unit: Comparison) -> set[str]:
    return {_subject(fact) for fact in unit.ours.gained if unit.theirs.counts[fact.key] > unit.old.counts[fact.key]}


def _subject(fact: Fact) -> str:
    return fact.slot or fact.shape.partition(" = ")[0]


class _NewSettings:
    """Those that one side gave to a unit."""

    def __init__(self, edit: Edit) -> None:
        self._forms = {form for fact in edit.gained for form in one_part_blanked(fact)}
        self._lines = defaultdict[int, set[str]](set)
        for fact in edit.gained:
            self._lines[fact.line] |= _parts(fact.shape)

    def reword(self, ground: list[Fact]) -> bool:
        """Each old setting has only got a longer name, another parent or, with a telling value, another name."""
        return all(
            any(map(_parts(x.shape).issubset, self._lines.values())) or not self._forms.isdisjoint(one_part_blanked(x))
            for x in ground
        )


def _parts(text: str) -> set[str]:
    return set(map(str.lower, _PART.findall(text)))
