"""The other lost code without which a piece would not build."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import dirname

from carrycheck.checks.carries import Draft, rules
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.engine.account import Account
from carrycheck.engine.explain import chosen
from carrycheck.engine.ledger import Ledger
from carrycheck.languages.registry import bare_name
from carrycheck.model.facts import SIGNATURE, Fact, Kind
from carrycheck.restore.pieces import Cutter, Piece


class Needs:
    def __init__(self, drafts: Iterable[Draft], cutter: Cutter, account: Account) -> None:
        """`drafts` are all that may be restored, warnings too."""
        self._cutter, self._trees = cutter, account.books.trees
        self._declaring: defaultdict[str, list[tuple[Draft, Outcome]]] = defaultdict(list)
        self._calling: defaultdict[str, list[tuple[Draft, Outcome]]] = defaultdict(list)
        for draft in drafts:
            for each in draft.outcomes:
                if each.rule in rules.UNDOABLE and each.source.language.is_code and each.tree is not self._trees.head:
                    for name in _declared(each):
                        self._declaring[name].append((draft, each))
                    for name in {bare_name(fact.name) for fact in each.facts if fact.kind is Kind.ARGUMENT}:
                        self._calling[name].append((draft, each))
        self._dependencies = [
            (ledger, claim.fact) for ledger in account.ledgers for claim in ledger.claims(chosen.went_with_its_code)
        ]
        self._manifests: dict[tuple[Ledger, Fact], Piece] = {}

    def closed(self, pieces: Iterable[Piece]) -> list[Piece]:
        found = list(pieces)
        for piece in found:
            found += [each for each in dict.fromkeys(self._of(piece)) if each not in found]
        return found

    def _of(self, piece: Piece) -> Iterator[Piece]:
        needed = [each for name in sorted(piece.names & self._declaring.keys()) for each in self._declaring[name]]
        needed = [(draft, each) for draft, each in needed if _is_visible(each, piece)]
        for each in piece.outcomes:  # A parameter comes back together with its arguments.
            if not each.is_whole and any(fact.name == SIGNATURE for fact in each.facts):
                needed += self._calling[bare_name(each.source.unit.name)]
        for draft, outcome in needed:
            yield from (each for each in self._cutter.pieces(draft) if outcome in each.outcomes)
        for ledger, fact in self._dependencies if piece.names else ():
            language, data = ledger.track.latest.language, self._trees.read(self._trees.base, piece.donor.path)
            if piece.path.startswith(dirname(ledger.track.latest.path)) and language.imports(data, fact):
                if (ledger, fact) not in self._manifests:
                    self._manifests[ledger, fact] = self._cutter.manifest_piece(ledger, [fact])
                yield self._manifests[ledger, fact]


def _declared(outcome: Outcome) -> set[str]:
    is_own = outcome.is_whole or any(fact.name == SIGNATURE for fact in outcome.facts)
    fields = {fact.name for fact in outcome.facts if fact.kind is Kind.FIELD}
    return fields | ({bare_name(outcome.source.unit.name)} - {*outcome.source.language.anonymous} if is_own else set())


def _is_visible(outcome: Outcome, user: Piece) -> bool:
    """From another namespace only by name of its own, which rules out most namesakes."""
    source, language = outcome.source, outcome.source.language
    if language.is_test_file(source.path) and not language.is_test_file(user.path):
        return False
    if language.namespace(source.path) == language.namespace(user.donor.path):
        return True
    home = language.namespace(source.path).rpartition("/")[2].partition(".")[0]
    return not language.is_private(bare_name(source.unit.name)) and home.encode() in user.donor.files.read(
        user.donor.path
    )
