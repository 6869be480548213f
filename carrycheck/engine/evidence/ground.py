"""The old upstream's code on which a change stands: is it still there, has it moved, or is it gone?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from posixpath import splitext

from carrycheck.conventions.roles import impact_of, is_docs
from carrycheck.engine.changes import Change, between, within
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, telling

# Both sides write shorter lines by chance.
_SHORTEST_LINE = 12


class Ground:
    def __init__(self, units: Sequence[Comparison], trees: Trees) -> None:
        self._units, self._trees = units, trees
        self._gained = cache(self._read_gained)

    def edited(self, change: Change) -> list[Fact]:
        """What it took the place of, or else the rest of the statements that it added to."""
        edit = change.edit
        lines = {fact.line for fact in change.facts if change.source.language.is_code}
        replaced = telling(within(edit.removed, *between(edit.lines_in_old, change.facts)))
        # An edit of the line beside it, which the head has kept, is another change.
        replaced = [fact for fact in replaced if change.unit.head.counts[fact.key] >= change.other.counts[fact.key]]
        return replaced or telling(fact for line in sorted(lines) for fact in edit.inherited_by_line.get(line, ()))

    def removed(self, change: Change) -> list[Fact]:
        """What it edited or, for an addition, what stood around it, if the other side has removed that."""
        unit, other = change.unit, change.other
        if not (unit.track.old and change.side.is_lacking):
            return []
        if not (ground := self.edited(change)):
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
        return ground if all(max(theirs, now) < before for theirs, now, before in counts) else []

    def new_home(self, change: Change, ground: list[Fact]) -> str:
        """The other file to which the other side has moved those facts."""
        trees, old = self._trees, change.unit.track.old
        if not (old and ground) or old.path in trees.unpatched:
            return ""
        tree, source = trees.upstream if change.side.is_forks else trees.base, trees.lines(trees.old, old.path)
        lines = {text for fact in ground if len(text := source[fact.line - 1].strip()) >= _SHORTEST_LINE}
        gained = self._gained(trees.old, tree, splitext(old.path)[1])
        homes = Counter(gained[line] for line in sorted(lines) if line in gained)
        found = (path for path, number in homes.most_common(1) if 2 * number > len(lines))
        return next((path for path in found if path != old.path and impact_of(path) <= impact_of(old.path)), "")

    def _read_gained(self, before: Snapshot, after: Snapshot, ending: str) -> dict[str, str]:
        """Each line that is new to a file, with that file."""
        trees, found = self._trees, dict[str, str]()
        for path in trees.changed(before, after):
            if splitext(path)[1] == ending:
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
