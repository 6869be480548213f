"""Why a fact that the head lacks, or has too many of, is no loss. The first row that claims a fact explains it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from carrycheck.engine import proofs
from carrycheck.engine.books import Books
from carrycheck.engine.explain import (
    adapted,
    chosen,
    declined,
    equivalent,
    followed,
    handmade,
    moved,
    noise,
    overruled,
    patches,
    ported,
    rebuilt,
    relocated,
    renamed,
    restyled,
    rewritten,
    superseded,
)
from carrycheck.engine.explanation import Explanation
from carrycheck.engine.ledger import Claim, Ledger, Side
from carrycheck.matching.tracks import Track

# Between the explanations stand steps that explain nothing: they add what later rows need to know, or prove a loss.
Step = Explanation | Callable[[Ledger, Books], Ledger]

# From the surest to the most lenient. These need the trees alone.
BY_CONTENT: tuple[Step, ...] = (
    overruled.vendored_module,
    overruled.in_conflict,
    patches.patch_absorbed,
    restyled.restyled,
    restyled.from_the_forks_module,
    restyled.reflowed,
    restyled.style_undone,
    renamed.renamed,
    renamed.renamed_upstream,
    followed.follows_upstream,
    renamed.reached_another_way,
    renamed.declaration_renamed,
    renamed.absorbed_under_another_name,
    restyled.in_the_forks_style,
    rewritten.note_what_was_written,
    moved.removed_by_both,
    relocated.relocated,
    relocated.removed_at_its_old_place,
    moved.moved,
    moved.went_along,
    equivalent.same_lines_upstream,
    equivalent.logged_another_way,
    equivalent.inlined,
    equivalent.hoisted,
    equivalent.spelled_out,
    superseded.note_successors,
    superseded.requirement_lapsed,
    superseded.filled,
    superseded.went_with_its_file,
    superseded.superseded,
    superseded.edit_kept,
    superseded.follows_moved_path,
    superseded.value_rewritten,
    superseded.set_aside,
    superseded.older_form,
    moved.absorbed_nearby,
    overruled.forks_own_unit,
    overruled.kept_for_the_carry,
    overruled.beside_a_removal,
    rewritten.rewritten,
    restyled.merged_by_hand,
    noise.note_edits,
    noise.stands_in,
    noise.copied_case,
    noise.declared_once,
    noise.comment,
    noise.follows_its_use,
    noise.miscounted,
    noise.common,
    *proofs.PROOFS,
    ported.ported,
    renamed.imported_another_way,
    renamed.import_redirected,
)
# These ask who made the difference.
BY_HISTORY: tuple[Step, ...] = (
    chosen.removed_on_target,
    chosen.went_with_its_code,
    chosen.absorbed_and_reworked,
    chosen.retired,
    chosen.kept_out,
    chosen.forks_own_change,
    chosen.temporary_removal,
    chosen.not_by_the_sync,
)
# The evidence for these is mixed. What they claim is a warning in place of an error.
BY_DOUBT: tuple[Step, ...] = (
    rebuilt.own_form,
    rebuilt.added_by_both,
    rebuilt.backport_arrived,
    rebuilt.moved_back,
    adapted.follows_signature,
    adapted.result_is_gone,
    adapted.built_on_removed,
    adapted.member_removed,
    adapted.passage_replaced,
    adapted.idiom_outlived,
    adapted.line_replaced,
    adapted.removed_alike,
    rebuilt.test_adapted,
    handmade.own_code_edited,
    handmade.swept,
    handmade.argument_rewritten,
    handmade.reworked_since,
    handmade.users_rewritten,
    declined.feature_kept,
    declined.built_on_forks_removal,
    declined.diverged,
)
EXPLANATIONS = tuple(step for step in (*BY_CONTENT, *BY_HISTORY, *BY_DOUBT) if isinstance(step, Explanation))


def apply(steps: Iterable[Step], books: Books) -> None:
    """The one place where a ledger gives way to its next state."""
    ledgers = books.ledgers
    for step in steps:
        for track in ledgers:
            if not isinstance(step, Explanation):
                ledgers[track] = step(ledgers[track], books)
                continue
            for side in step.sides:
                if ledgers[track].open(side):
                    for owner, claims in _by_owner(step, ledgers[track], side, books).items():
                        ledgers[owner] = ledgers[owner].closing(step, claims)


def _by_owner(explanation: Explanation, ledger: Ledger, side: Side, books: Books) -> dict[Track, list[Claim]]:
    proved = () if explanation.outranks_proof else {each.fact for each in ledger.reverted}
    found: defaultdict[Track, list[Claim]] = defaultdict(list)
    for claim in explanation.find(ledger, side, books):
        if not (proved and claim.side is Side.MISSING and claim.fact in proved):
            found[claim.track or ledger.track].append(claim)
    return found
