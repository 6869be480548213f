"""The one table that gives a change its level, be it the fork's or upstream's. The first row that holds counts.

Keep a row only if it holds on forks that it was not written from: `python -m benchmarks.corpus --rows` tells.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from carrycheck.conventions.roles import is_governance
from carrycheck.engine.changes import Found
from carrycheck.engine.comparison import Side
from carrycheck.engine.evidence import Evidence
from carrycheck.engine.evidence.succession import adds_items
from carrycheck.engine.evidence.weakening import is_downgrade
from carrycheck.engine.history import UNCOMMITTED, Origin
from carrycheck.model.carry import Fate
from carrycheck.model.facts import Fact, Kind, telling
from carrycheck.model.findings import Impact, Severity

ERROR, WARNING, NOTE = Severity
_CHECK = re.compile(r"(?i)expect|assert|require|should|fatal|\.error|\b(?:it|run|entry)$")

# A port reaches some things by another way, such as `w.chain` for `w.eth.BlockChain()`, but keeps most names.
_PORTED_SHARE, _PARTLY_PORTED_SHARE = 0.7, 0.3


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    sentence: str  # `{side}` is whose change it is, and `{other}` the other side.
    holds: Callable[[Evidence], object]
    level: Severity | None  # None: there is nothing to tell.
    fate: Fate = Fate.LOST  # Of a carry.
    upstreams_level: Severity | None = None

    def says(self, side: Side) -> str:
        ours, theirs = ("the fork", "upstream") if side.is_forks else ("upstream", "the fork")
        said = self.sentence.format(side=ours, other=theirs)
        return said if said.startswith("git ") else said[0].upper() + said[1:]


def _found(*kinds: Found) -> Callable[[Evidence], bool]:
    return lambda e: e.found in kinds


def _is_given_up(e: Evidence) -> bool:
    is_outside_sync = e.cause.origin is Origin.TARGET or e.sources.history.was_removed_on_target(e.change)
    return is_outside_sync or e.is_marked_to_drop


def _is_overridden(e: Evidence) -> bool:
    """The point of a carry is that the fork's text wins."""
    change, names = e.change, e.sources.names
    if e.side.is_forks:
        return False
    if names.is_unwanted(change) or e.sources.ground.was_only_moved(change):
        return True
    if not e.side.is_lacking:
        return names.serves_fork(change)
    own = [f for f, now in change.successors.items() if e.unit.ours.counts[now.key] > e.unit.old.counts[now.key]]
    if e.impact <= Impact.BUILD and any(adds_items(fact, e.unit) for fact in own):
        return False
    settings = [fact for fact in own if fact.slot or not change.source.language.is_code]
    return len(settings) >= len(telling(change.facts) or change.facts) and not change.undone


def _has_own_form(e: Evidence) -> bool:
    track, names = e.unit.track, e.sources.names
    is_twin = not track.old and track.base and track.upstream and track.base.language.is_code and track.base.unit.name
    moved = {f for f, now in e.change.successors.items() if f.kind is Kind.IMPORT and not e.unit.old.counts[now.key]}
    if moved.issuperset(e.change.facts) and not e.change.written:
        return True  # The name is still bound, to where the other side now takes it from.
    if e.adopted or (e.side is Side.MISSING and names.are_upstreams_now(e.change)):
        return True
    return bool(e.own_form or (is_twin and not names.unknown_upstream(e.change)))


def _lacks_ground(e: Evidence) -> bool:
    """A feature outlives the code that held it, and a value of the fork's outlives the one that it replaced."""
    change, names = e.change, e.sources.names
    if e.changed_callees or e.sources.ground.was_only_moved(change) or e.sources.ground.follows_upstream(change):
        return True
    is_homeless = bool(e.unit.track.old) and not change.other.version.located
    if not (e.gone or (e.removed_ground and not telling(change.undone)) or is_homeless):
        return False
    if not e.side.is_forks:
        return True
    is_value = any(
        f.slot == now.slot != "" or not change.source.language.is_code for f, now in change.successors.items()
    )
    is_value = is_value or any(fact.kind is Kind.REQUIREMENT for fact in change.facts)
    is_feature = names.vanished(change) if e.gone or is_homeless else names.unknown_upstream(change)
    if is_feature and e.sources.new_code.has_all(is_feature):
        return True  # The sync wrote its names anew, in a place that nothing ties to this one.
    return not (is_value or is_feature or e.new_home)


def _is_hand_edit(e: Evidence) -> bool:
    """Upstream's change was also weighed if the sync wrote anything in its unit, or took the fork's form of it."""
    if e.is_hand_edit or (e.port[0] >= _PARTLY_PORTED_SHARE and not e.words <= e.unit.old_words):
        return True
    if e.side.is_forks:
        return e.is_nested_anew
    is_forks_form = e.change.undone and e.sources.trees.is_carried(e.change.source.path) and not e.is_only_undone
    return e.is_merged_by_hand or bool(is_forks_form and not e.sources.remerge.is_clean(e.change))


def _is_rearranged(e: Evidence) -> bool:
    if not e.change.is_proved or e.is_nested_anew or e.is_own_rework:
        return False
    return not (e.changed_callees or e.removed_ground or e.adopted or e.copy_of)


def _is_later_edit(e: Evidence) -> bool:
    """To take a carry out of upstream's code on the sync branch is what the sync itself does to lose one."""
    is_back_to_upstream = e.side.is_forks and e.unit.track.upstream and e.impact <= Impact.DEPLOYMENT
    if e.change.source.path in e.sources.trees.unpatched or is_downgrade(e.change):
        return False  # A package manager wipes out a patch or an upgrade unasked.
    return e.cause.origin is Origin.SYNC_BRANCH and not (is_back_to_upstream and not e.change.written)


UNDECIDED = Row(
    "in-conflict",
    "It stands between conflict markers, so it is not decided yet.",
    _found(Found.IN_CONFLICT),
    None,
    Fate.KEPT,
)
INCIDENTAL = Row(
    "incidental",
    "It is a comment beside code, an import that follows its use, a line that only the other side changed, "
    "a release number, or too common to tell.",
    lambda e: e.found is Found.INCIDENTAL or (not e.found and e.is_common),
    None,
    Fate.KEPT,
)
SAME = Row(
    "same",
    "The head has it under other names, or in a line that holds both sides' edits.",
    _found(Found.RESPELT, Found.MERGED_LINE),
    None,
    Fate.KEPT,
)
MOVED = Row("moved", "The head has it in another function, object or file.", _found(Found.MOVED), None, Fate.MOVED)
TAKEN = Row("both-sides", "{other} has added the same.", _found(Found.OTHER_SIDE), None, Fate.ABSORBED)
NEWER = Row("newer", "The head has a newer version.", _found(Found.NEWER), NOTE, Fate.SUPERSEDED)
OTHER_VERSION = Row(
    "other-version",
    "The head has another tag or digest, which is neither older nor newer.",
    _found(Found.UNORDERED),
    NOTE,
    Fate.SUPERSEDED,
)
GIVEN_UP = Row(
    "given-up",
    "The fork did this outside the sync, or marked the commit with `<drop>`.",
    _is_given_up,
    NOTE,
    Fate.RETIRED,
)
FOLLOWS = Row(
    "follows",
    "The file, key or dependency that it named has rightly gone.",
    lambda e: e.side.is_lacking and e.sources.settings.follows_removal(e.change),
    None,
    Fate.MOVED,
)
OVERRIDDEN = Row(
    "overridden", "The fork has its own value there, or has deleted that file or declaration.", _is_overridden, None
)
NO_EFFECT = Row(
    "no-effect",
    "It changes no behaviour: it is wording, a signature alone, or a declaration that nothing uses.",
    lambda e: e.is_idle or e.sources.names.is_unused(e.change),
    WARNING,
    Fate.LOST,
    WARNING,
)
ORPHANS = Row("orphans", "It leaves a name of the fork's dangling, unused or never set.", lambda e: e.orphans, ERROR)
REARRANGED = Row(
    "rearranged",
    "The head has its words, in an arrangement that means something else.",
    _is_rearranged,
    ERROR,
    Fate.LOST,
    ERROR,
)
PORTED = Row(
    "ported",
    "Code that the sync wrote by hand uses the same names.",
    lambda e: e.port[0] >= _PORTED_SHARE,
    NOTE,
    Fate.SUPERSEDED,
    NOTE,
)
REWORKED = Row(
    "reworked",
    "{other} had it too, and has reworked it since.",
    lambda e: not telling(e.change.undone) and e.taken_by,
    NOTE,
    Fate.ABSORBED,
    NOTE,
)
OWN_FORM = Row(
    "own-form",
    "{other} has built the same thing in its own way: port what is missing, or drop it.",
    _has_own_form,
    WARNING,
    Fate.SUPERSEDED,
    WARNING,
)
NEEDS_GONE = Row(
    "needs-gone",
    "{other} has removed what it stood on: port it, or drop it.",
    _lacks_ground,
    WARNING,
    Fate.LOST,
    WARNING,
)
HAND_EDIT = Row("hand-edit", "The sync put other code in its place.", _is_hand_edit, WARNING, Fate.SUPERSEDED, WARNING)
LATER_EDIT = Row(
    "later-edit", "A later commit on the sync branch did this.", _is_later_edit, WARNING, Fate.RETIRED, WARNING
)
CLEAN = Row(
    "clean-merge",
    "git merges this cleanly, yet the head does not have {side}'s change.",
    lambda e: e.sources.remerge.is_clean(e.change),
    ERROR,
    Fate.LOST,
    ERROR,
)
ONE_SIDE = Row(
    "one-side",
    "Both sides changed this file, and the sync kept nothing of {side}'s change here.",
    lambda e: True,
    ERROR,
    Fate.LOST,
    ERROR,
)

TABLE = (
    *(UNDECIDED, INCIDENTAL, SAME, MOVED, TAKEN, NEWER, OTHER_VERSION, GIVEN_UP, FOLLOWS, OVERRIDDEN, ORPHANS),
    *(NO_EFFECT, REARRANGED, PORTED, REWORKED, OWN_FORM, NEEDS_GONE, HAND_EDIT, LATER_EDIT, CLEAN, ONE_SIDE),
)


def _is_own_work(e: Evidence) -> bool:
    commit = e.cause.commit
    return not (e.cause.origin is Origin.SYNC and commit and commit.sha != UNCOMMITTED and telling(e.change.facts))


def _is_resolution(e: Evidence) -> bool:
    unit, facts = e.unit, e.change.facts
    if any(fact.kind is Kind.PERMISSION for fact in facts):
        return False
    is_fitting = all(fact.kind is Kind.ARGUMENT for fact in telling(facts))
    return is_fitting or e.impact is Impact.DOCS or (unit.is_carried and unit.theirs.counts != unit.old.counts)


# For what only the head has.
OWN_WORK = Row("new-work", "It came with a commit of its own, or with uncommitted changes.", _is_own_work, None)
RESOLUTION = Row("resolution", "It joins code that both sides changed.", _is_resolution, NOTE, upstreams_level=NOTE)
STRAY = Row(
    "stray", "The sync commit brought it, and neither side has it.", lambda e: True, WARNING, upstreams_level=WARNING
)
NEW_TEXT = (UNDECIDED, SAME, INCIDENTAL, OWN_WORK, RESOLUTION, STRAY)


def decide(e: Evidence) -> tuple[Row, Severity | None, str]:
    """The row, the level, and why that is below the row's."""
    row = next(row for row in (NEW_TEXT if e.side is Side.FRESH else TABLE) if row.holds(e))
    level = row.level if e.side.is_forks else row.upstreams_level
    if level is ERROR and (why := _cap(e)):
        return row, WARNING, why
    return row, level, ""


def _is_check_or_case(fact: Fact) -> bool:
    return bool(_CHECK.search(fact.name)) if fact.kind is Kind.CALL else fact.kind is Kind.ENTRY and not fact.slot


def _cap(e: Evidence) -> str:
    """A file's role never raises a level."""
    change, source = e.change, e.change.source
    if e.impact is Impact.DOCS or is_governance(source.path):
        return "The file is no part of the product."
    if e.side.is_forks and e.sources.history.was_only_behind(source.path):
        return "No commit of the fork's changed the file: it was only behind the old upstream."
    if source.language.is_derived(source.unit, change.facts):
        return "A schema is generated: restore its source first."
    if all(map(source.language.is_managed, change.facts)):
        return "The package manager makes such changes by itself."
    language, forms = source.language, change.successors.items()
    raised = (x for x, now in forms if language.is_minimum(x) and language.is_downgrade(now, x))
    if set(raised).issuperset(change.facts):
        return "The head asks for a later version than the fork did, as another dependency may force it to."
    is_verbatim = e.unit.is_upstreams and not change.undone and any(map(_is_check_or_case, change.facts))
    is_helper = source.language.is_code and source.path in e.sources.trees.head and not source.unit.is_function
    is_test_gone = change.is_whole and (not is_helper or e.orphans)
    if e.impact is Impact.TESTS and not (e.side is Side.MISSING and (is_test_gone or change.is_proved or is_verbatim)):
        return "It is an edit to a test."
    if e.impact is Impact.BUILD and not e.side.is_forks and (e.unit.is_carried or source.path.startswith(".")):
        return "It is in the project's own tooling, which a fork sets up for itself."
    if e.side is Side.STALE and (change.is_whole or e.sources.trees.is_carried(source.path) or e.unit.is_carried):
        return "The head only keeps what upstream removed."
    return ""
