"""Gives the facts that are still open, and those whose explanation a reviewer should see, a rule and a severity."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from carrycheck.checks.carries import rules, severities
from carrycheck.checks.carries.outcomes import Outcome, Port
from carrycheck.conventions.intent import is_meant_to_drop
from carrycheck.conventions.roles import impact_of
from carrycheck.engine.books import Books
from carrycheck.engine.explain import chosen, ported, rewritten, superseded
from carrycheck.engine.explanation import Explanation
from carrycheck.engine.history import Cause, Origin
from carrycheck.engine.ledger import Claim, Ledger, Replacement, Side
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located
from carrycheck.model.facts import SIGNATURE, Fact, Kind
from carrycheck.model.findings import Impact, Rule, Severity


class Judge:
    def __init__(self, books: Books) -> None:
        self._books, self._trees, self._history = books, books.trees, books.history

    def outcomes(self, ledger: Ledger) -> Iterator[Outcome]:
        track = ledger.track
        if track.base:
            yield from self._given_up(ledger, track.base)
            yield from self._missing(ledger, track.base)
            yield from self._replaced(ledger, track.base)
        if track.head:
            yield from self._returned(ledger, track.head)
        if track.upstream:
            yield from self._unmerged(ledger, Side.UNMERGED, track.upstream, ledger.unmerged)
        if track.head:
            yield from self._unmerged(ledger, Side.STALE, track.head, ledger.stale)
            yield from self._fresh(ledger, track.head)
        yield from self._doubtful(ledger)

    def _doubtful(self, ledger: Ledger) -> Iterator[Outcome]:
        groups: defaultdict[tuple[Explanation, Side], list[Claim]] = defaultdict(list)
        for why, claim in ledger.explained:
            if why.is_doubtful and claim.side is not Side.RETURNED:
                groups[why, claim.side].append(claim)
        for (why, side), claims in groups.items():
            facts, source, first = [claim.fact for claim in claims], ledger.home(side), claims[0]
            assert source
            if side is Side.MISSING:
                found = [
                    severities.weighed(each, self._books) for each in self._carried(rules.LOST, ledger, source, facts)
                ]
            else:
                found = list(self._unmerged(ledger, side, source, facts))
            for each in found:
                if first.host and each.rule is rules.LOST:
                    each = replace(each, rule=rules.CHANGED, replacements=[], port=Port(first.host, first.covers, why))
                yield (
                    replace(each, severity=Severity.WARNING, note=why.sentence)
                    if each.severity is Severity.ERROR
                    else each
                )

    def _carried(self, rule: Rule, ledger: Ledger, source: Located, facts: Sequence[Fact]) -> Iterator[Outcome]:
        """Facts of the base, by the commit that took them."""
        for cause, group in self._history.causes(ledger, Side.MISSING, facts).items():
            author = self._history.author(ledger, Side.MISSING, group)
            undone = [each for each in ledger.reverted if each.fact in group]
            yield Outcome(rule, rule.severity, ledger, group, source, self._trees.base, cause, author, undone)

    def _given_up(self, ledger: Ledger, source: Located) -> Iterator[Outcome]:
        taken = ledger.claims(chosen.absorbed_and_reworked)
        for commit in filter(None, dict.fromkeys(claim.commit for claim in taken)):
            facts = [claim.fact for claim in taken if claim.commit == commit]
            note = f"Upstream had it as of {commit.sha[:9]} {commit.subject}, and has reworked it since."
            yield Outcome(rules.ABSORBED, Severity.NOTE, ledger, facts, source, self._trees.base, note=note)
        for each in self._carried(rules.RETIRED, ledger, source, [c.fact for c in ledger.claims(chosen.retired)]):
            is_marked = each.origin is not Origin.TARGET
            yield replace(each, note="Its commit was marked to be dropped at the next sync.") if is_marked else each

    def _missing(self, ledger: Ledger, source: Located) -> Iterator[Outcome]:
        for loss in self._carried(rules.LOST, ledger, source, ledger.missing):
            outcome = severities.weighed(loss, self._books)
            yield self._with_history(outcome) if outcome.rule is rules.LOST else outcome

    def _with_history(self, loss: Outcome) -> Outcome:
        """Adds what became of the carry's own commit."""
        author, blame = loss.author, self._history.blame
        if author and (original := self._history.picked_from(author)):
            loss.note = f"Its commit was an early copy of upstream's {original.sha[:9]}, which was merged without this."
        if author and loss.cause and not loss.cause.commit and blame.is_rebase:
            loss.cause = Cause(Origin.SYNC, blame.replayed(author))
            if not loss.cause.commit and not loss.note:
                loss.note = "The head does not have the commit that added it."
        return loss

    def _replaced(self, ledger: Ledger, source: Located) -> Iterator[Outcome]:
        def replacements(*explanations: Explanation) -> list[Replacement]:
            return [Replacement(c.fact, c.successor) for c in ledger.claims(*explanations) if c.successor]

        newer = (ledger.successions[claim.fact] for claim in ledger.claims(superseded.superseded))
        versions = [Replacement(each.fact, each.successor, each.is_downgrade) for each in newer]
        yield from self._weighed(rules.SUPERSEDED, ledger, source, versions)
        edits = replacements(superseded.value_rewritten, rewritten.rewritten) + _unexported(ledger)
        yield from self._weighed(rules.CHANGED, ledger, source, edits)
        for claim in ledger.claims(ported.ported)[:1]:
            for each in self._weighed(rules.CHANGED, ledger, source, replacements(ported.ported)):
                yield replace(each, replacements=[], port=Port(claim.host or source, claim.covers, ported.ported))

    def _weighed(self, rule: Rule, ledger: Ledger, source: Located, found: list[Replacement]) -> Iterator[Outcome]:
        by_fact, impact = {each.fact: each for each in found}, impact_of(source.path)
        for outcome in self._carried(rule, ledger, source, list(by_fact)):
            told = [by_fact[fact] for fact in outcome.facts]
            downgrades = [each for each in told if each.is_downgrade and each.fact.kind is not Kind.COMMENT]
            told, origin, author = downgrades or told, outcome.origin, outcome.author
            facts = [each.fact for each in told]
            is_adapted = origin is Origin.REPLAY and impact > Impact.DEPLOYMENT
            is_edit = rule is rules.CHANGED and (origin is Origin.SYNC_BRANCH or is_adapted)
            is_choice = is_edit or origin is Origin.TARGET or (author and is_meant_to_drop(author.subject))
            is_harmless = is_choice or impact is Impact.DOCS or all(fact.name == SIGNATURE for fact in facts)
            is_doubtful = (rule is rules.CHANGED or downgrades) and not is_harmless
            yield replace(
                outcome, severity=Severity.WARNING if is_doubtful else Severity.NOTE, facts=facts, replacements=told
            )

    def _returned(self, ledger: Ledger, source: Located) -> Iterator[Outcome]:
        is_shipped = impact_of(source.path) <= Impact.DEPLOYMENT
        for cause, group in self._history.causes(ledger, Side.RETURNED).items():
            author = self._history.author(ledger, Side.RETURNED, group)
            is_slip = cause.origin is not Origin.SYNC_BRANCH and severities.comes_back_to_effect(
                ledger, group, self._trees
            )
            severity = Severity.ERROR if is_shipped and is_slip else Severity.WARNING
            yield Outcome(rules.RESURRECTED, severity, ledger, group, source, self._trees.head, cause, author)

    def _unmerged(self, ledger: Ledger, side: Side, source: Located, facts: Sequence[Fact]) -> Iterator[Outcome]:
        tree = self._trees.upstream if side is Side.UNMERGED else self._trees.head
        is_production = impact_of(source.path) is Impact.PRODUCTION
        for cause, group in self._history.causes(ledger, side, facts).items():
            outcome = Outcome(rules.UPSTREAM_LOST, Severity.ERROR, ledger, group, source, tree, cause)
            if cause.origin is not Origin.SYNC and not (cause.origin is Origin.REPLAY and is_production):
                outcome.severity = Severity.WARNING if is_production or cause.origin is Origin.REPLAY else Severity.NOTE
            elif severities.is_routine_omission(outcome, self._trees):
                outcome.severity = Severity.WARNING
            yield outcome

    def _fresh(self, ledger: Ledger, source: Located) -> Iterator[Outcome]:
        for cause, group in self._history.causes(ledger, Side.FRESH).items():
            is_harmless = severities.is_resolution(ledger, group) or impact_of(source.path) is Impact.DOCS
            severity = Severity.NOTE if is_harmless else Severity.WARNING
            yield Outcome(rules.DIVERGENCE, severity, ledger, group, source, self._trees.head, cause)


def _unexported(ledger: Ledger) -> list[Replacement]:
    """Undoing a rename loses nothing, unless the fork's name was the one that other packages could use."""
    old, base, _, head = ledger.track.versions
    if not (old and base and head and base.unit.name != head.unit.name == old.unit.name):
        return []
    if not head.language.is_exported(bare_name(base.unit.name)) or head.language.is_exported(bare_name(head.unit.name)):
        return []
    declarations = ([fact for fact in each.unit.facts if fact.kind is Kind.DECLARATION] for each in (base, head))
    return [Replacement(*pair) for pair in zip(*declarations, strict=False)]
