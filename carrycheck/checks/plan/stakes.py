"""What the fork would lose in each unit if the merge took upstream's side."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from carrycheck.engine import explain, parallel_reading
from carrycheck.engine.account import balanced
from carrycheck.engine.books import Books
from carrycheck.engine.explain import equivalent, moved, renamed, restyled, superseded
from carrycheck.engine.history import History
from carrycheck.engine.ledger import Facts, Ledger, Side
from carrycheck.git import history as past
from carrycheck.git.repository import Commit
from carrycheck.matching.tracks import Located, Track
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, Kind, telling

# Of all explanations, those which say that upstream has the fact, or has no use for it.
_UPSTREAM_HAS_IT: tuple[explain.Step, ...] = (
    restyled.restyled,
    restyled.reflowed,
    renamed.absorbed_under_another_name,
    moved.removed_by_both,
    equivalent.same_lines_upstream,
    superseded.note_successors,
    superseded.requirement_lapsed,
    moved.absorbed_nearby,
)


@dataclass(frozen=True, eq=False)
class Stake:
    track: Track
    added: Facts  # By the fork, with their lines in the base.
    removed: Facts = ()  # With their lines in the old upstream.
    commit: Commit | None = None
    original: Commit | None = None  # The upstream commit of which that is an early copy.

    @property
    def home(self) -> Located:
        """Where it is in the fork today, or was before the fork deleted it."""
        return self.track.base or self.track.old or self.track.latest

    @property
    def facts(self) -> Facts:
        return self.added if self.is_addition else self.removed

    @property
    def is_addition(self) -> bool:
        """Whether what the fork added says more than what it removed."""
        return any(fact.kind is not Kind.COMMENT for fact in self.added) or not self.removed

    @property
    def is_only_words(self) -> bool:
        return all(fact.kind is Kind.COMMENT for fact in (*self.added, *self.removed))


def stakes(trees: Trees, tracks: list[Track], history: History, may_fork: bool) -> Iterator[Stake]:
    """One with no facts is a carry that upstream has absorbed."""
    with parallel_reading.reading([list(each.versions) for each in tracks], may_fork) as read_facts:
        read_facts()
    books = Books(balanced(tracks, trees, []), trees, history)
    explain.apply(_UPSTREAM_HAS_IT, books)
    return (_stake(ledger, trees, history) for ledger in books.ledgers.values() if ledger.is_carried)


def _stake(ledger: Ledger, trees: Trees, history: History) -> Stake:
    newer = [
        each for each in ledger.successions.values() if each.is_version and not (each.is_back or each.is_downgrade)
    ]
    outdone = {each.fact for each in newer}
    added = [fact for fact in ledger.missing if fact not in outdone and not fact.is_incidental]
    back = {fact.key for fact in ledger.returned if not fact.is_incidental}
    # Where upstream deleted the unit, what the fork took out of it is gone too.
    removed = tuple(fact for fact in ledger.removed if fact.key in back)
    if added or ledger.added:
        commit = history.author(ledger, Side.MISSING, added or ledger.added)
    else:
        commit = history.author(ledger, Side.RETURNED, ledger.returned)
    original = history.picked_from(commit) if commit else None
    beyond = _beyond(original, added, ledger, trees) if original else added
    if original and not telling(beyond) and (len(beyond) < len(added) or not added):
        return Stake(ledger.track, (), (), commit, original)
    return Stake(ledger.track, tuple(added), removed, commit)


def _beyond(original: Commit, facts: list[Fact], ledger: Ledger, trees: Trees) -> list[Fact]:
    """The facts that did not come with a backport. Upstream may have reworked those that did."""
    home = ledger.track.base
    if not (home and facts and original.parents):
        return facts
    change = past.changes(trees.repo, [(original.sha, original.parents[0])], [home.path])[0].get(home.path)
    outline = trees.version(home.path, change.after) if change and change.after else None
    unit = outline.units.get(home.unit.name) if outline else None
    return [fact for fact in facts if not unit or unit.counts[fact.key] < ledger.base[fact.key]]
