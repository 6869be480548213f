"""All that is known of one change. Each mechanism has a module, is asked only when needed, and reads no verdict."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from carrycheck.conventions.commit_marks import is_marked_to_drop
from carrycheck.conventions.concerns import is_about_security
from carrycheck.conventions.names import is_taken_back
from carrycheck.conventions.roles import impact_of, is_source
from carrycheck.engine.changes import Change
from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.evidence import weakening
from carrycheck.engine.evidence.ground import Ground
from carrycheck.engine.evidence.match import NewCode
from carrycheck.engine.evidence.names import Names
from carrycheck.engine.evidence.remerge import Remerge
from carrycheck.engine.evidence.settings import Settings
from carrycheck.engine.evidence.upstream import OtherSide
from carrycheck.engine.evidence.words import acts, words_of
from carrycheck.engine.history import Cause, History, Origin
from carrycheck.git.repository import Commit
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import WORD, Fact, Kind, comment, telling
from carrycheck.model.findings import Impact

# A library call can stand for a loop, but one new line does not stand for a page.
_LEAST_REWRITE = 0.2


@dataclass(frozen=True)
class Sources:
    trees: Trees
    new_code: NewCode
    names: Names
    settings: Settings
    ground: Ground
    remerge: Remerge
    history: History
    other_side: OtherSide


class Evidence:
    def __init__(self, change: Change, sources: Sources, cause: Cause) -> None:
        self.change, self.sources, self.cause = change, sources, cause
        self.side, self.found, self.unit = change.side, change.found, change.unit
        self.impact: Impact = impact_of(change.source.path)

    @cached_property
    def words(self) -> set[str]:
        """Those that it brought to its unit or, with none, all that it has."""
        words = words_of(self.change.facts)
        return words - self.unit.old_words or words

    @cached_property
    def own_names(self) -> set[str]:
        return self.sources.names.own(self.change)

    @cached_property
    def is_idle(self) -> bool:
        """It is wording, a capacity or a signature. A test for an error may guard nothing but a log line."""
        facts = self.change.facts
        shown = (x.shape for x in facts if x.is_logging and x.kind is Kind.ARGUMENT and '"' not in x.shape)
        if self.side is Side.RETURNED and is_about_security(shown):
            return False  # The fork had stopped it from logging a secret.
        is_logged = any(fact.is_logging for fact in facts)
        return not any(acts(fact) and not (is_logged and fact.weak) for fact in facts)

    @cached_property
    def is_common(self) -> bool:
        """Its facts stand all over its unit, and the head does not show that this very place was undone."""
        change = self.change
        if change.is_proved or change.is_whole or not all(x.weak and x.kind is not Kind.IMPORT for x in change.facts):
            return False
        if weakening.swallows_error(change):
            return False
        if all(fact.kind in (Kind.LINE, Kind.VALUE, Kind.REQUIREMENT) for fact in change.facts):
            return not weakening.is_downgrade(change)
        is_touched = any(change.other.counts[fact.key] != self.unit.old.counts[fact.key] for fact in change.facts)
        is_rewritten = bool(self.unit.written)
        return not change.undone and (is_touched or is_rewritten or not change.side.is_forks)

    @cached_property
    def is_hand_edit(self) -> bool:
        """In its place the head has text that neither side has."""
        is_older = self.cause.origin is Origin.SYNC and weakening.is_older(self.change)
        weakened = (weakening.is_downgrade, weakening.is_switched, weakening.swallows_error)
        if is_older or any(holds(self.change) for holds in weakened):
            return False
        if all(
            fact.kind is Kind.IMPORT and self.change.successors.get(fact) in self.change.written
            for fact in self.change.facts
        ):
            return not self.own_names  # No other module stands in for the fork's own.
        wanted = [fact for fact in telling(self.change.facts) if acts(fact)]
        written = [fact for fact in telling(self.change.written) if acts(fact) or not wanted]
        calls = {fact.name for fact in wanted if fact.kind is Kind.ARGUMENT}  # Another may now come from a local.
        written += (
            x for x in self.change.written if x.weak and x.locals and x.kind is Kind.ARGUMENT and x.name in calls
        )
        return bool(written) and len(written) >= _LEAST_REWRITE * len(wanted) and not telling(self.change.undone)

    @property
    def is_merged_by_hand(self) -> bool:
        """Anywhere in its unit the head has code that neither side has."""
        return any(map(acts, telling(self.unit.written)))

    @property
    def is_only_undone(self) -> bool:
        """Code is back to lines that the other side never touched, and its unit lacks a word that it brought."""
        change = self.change
        is_code = change.source.language.is_code
        return is_code and self.sources.ground.is_as_before(change) and not self.words <= words_of(self.unit.head.facts)

    @property
    def is_own_rework(self) -> bool:
        """An ordinary commit rewrote or deleted a declaration that only the fork has. No merge does that unasked."""
        change, track = self.change, self.unit.track
        is_reworked = change.is_whole or change.is_relation or bool(telling(change.written))
        return self.cause.origin is Origin.SYNC_BRANCH and not (track.old or track.upstream) and is_reworked

    @property
    def is_nested_anew(self) -> bool:
        """It only stands under other conditions, in a function of which the sync wrote a part anew."""
        written = (acts(fact) for fact in telling(self.unit.written) if fact.kind is not Kind.EXIT)
        return all(fact.kind in (Kind.UNGUARDED, Kind.CONFINED) for fact in self.change.facts) and any(written)

    @property
    def _is_commented_out(self) -> bool:
        trees, change = self.sources.trees, self.change
        line = trees.lines(change.tree(trees), change.source.path)[change.facts[0].line - 1 :][:1]
        return any(self.unit.head.counts[key] > change.edit.counts[key] for key in (comment(x, 0).key for x in line))

    @cached_property
    def port(self) -> tuple[float, Comparison | None]:
        """The share of its words that are in code which the sync wrote, and the other unit that has them, if any."""
        language, kinds = self.change.source.language, {fact.kind for fact in self.change.facts}
        forms = self.change.successors.items() if len(self.change.facts) == 1 and not language.is_code else ()
        if host := next((self.sources.new_code.variable_with(self.unit, *each) for each in forms), None):
            return 1.0, host
        if not self.side.is_lacking or language.is_data or kinds & {Kind.DECORATOR, Kind.REQUIREMENT}:
            return 0.0, None
        if self.change.is_relation or telling(self.change.undone) or self._is_commented_out:
            return 0.0, None
        if (
            all(map(str.isdigit, self.words))
            or weakening.is_switched(self.change)
            or weakening.has_other_operators(self.change)
        ):
            return 0.0, None
        if not language.is_code:
            return float(self.words <= words_of(self.change.written)), None
        if kinds == {Kind.ARGUMENT} and all(fact in self.change.successors for fact in self.change.facts):
            return 0.0, None  # The call is kept, and gets other values.
        # Where the call is kept, its name says nothing of what it gets.
        callees = {x.name for x in self.change.written if x.kind is Kind.ARGUMENT} if kinds == {Kind.ARGUMENT} else ()
        kept = set(WORD.findall(" ".join(callees)))
        words = self.own_names - kept or self.words - kept or self.words
        return self.sources.new_code.ported(self.unit, self.side, words)

    @cached_property
    def orphans(self) -> list[str]:
        """A name that is only unused tells nothing where upstream has taken the carry."""
        if self.side is not Side.MISSING or self.is_own_rework:
            return []
        names = self.sources.names
        found, unused = names.orphans(self.change)
        if (found or unused) and self.copy_of:
            return []  # They were upstream's names.
        if unused and not self.adopted:
            found = sorted({*found, *unused})
        return [name for name in found if not names.twins(name)]

    @cached_property
    def gone(self) -> list[str]:
        return self.sources.names.gone(self.change) if self.side.is_lacking else []

    @cached_property
    def changed_callees(self) -> list[str]:
        return self.sources.names.changed_callees(self.change)

    @cached_property
    def removed_ground(self) -> list[Fact]:
        return self.sources.ground.removed(self.change)

    @cached_property
    def new_home(self) -> str:
        """The function or file to which the other side has moved the code around it."""
        return self.sources.ground.new_home(self.change, self.removed_ground)

    @cached_property
    def own_form(self) -> list[Fact]:
        is_code = self.side.is_lacking and self.change.source.language.is_code
        is_code = is_code and any(x.kind is not Kind.MARKER for x in self.change.facts)  # Markers all begin alike.
        return self.sources.other_side.own_form(self.change, self.words) if is_code else []

    @cached_property
    def taken_by(self) -> Commit | None:
        """The other side's commit that had it too, unless that side has gone back to what it replaced."""
        commit = self.copy_of or self.sources.other_side.once_had(self.change, verbatim=False)
        pairs = product(self.change.edit.removed, self.change.successors.items()) if commit else ()
        is_back = any(was.slot == x.slot and is_taken_back(was.key, x.key, now.key) for was, (x, now) in pairs)
        return None if is_back else commit

    @cached_property
    def copy_of(self) -> Commit | None:
        """The other side's commit that had its whole function or file just so."""
        return self.sources.other_side.once_had(self.change, verbatim=True)

    @cached_property
    def adopted(self) -> list[str]:
        """The names by which upstream is known to have taken the commit that it came with. They tell of no deletion."""
        if not self.unit.differing[Side.MISSING] and self.side is not Side.MISSING:
            return []
        return (
            self.sources.other_side.adopted(self.author) if self.author and is_source(self.change.source.path) else []
        )

    @cached_property
    def author(self) -> Commit | None:
        """The fork's commit that made the change."""
        return self.sources.history.author(self.change) if self.side.is_forks else None

    @property
    def is_marked_to_drop(self) -> bool:
        return any(commit and is_marked_to_drop(commit.subject) for commit in (self.author, self.cause.own_commit))
