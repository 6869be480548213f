"""The code that a finding shows. `-` marks what the head lacks, and `+` what it has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.engine.comparison import Side
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, Kind
from carrycheck.prose import open_brackets

MOST_LINES = 20
_LONGEST_STATEMENT, _WIDEST_LINE = 10, 240


def excerpt(outcomes: Sequence[Outcome], trees: Trees) -> Iterator[str]:
    rows: list[tuple[str, str]] = []
    for outcome in outcomes:
        track, code = outcome.unit.track, outcome.facts
        if outcome.is_whole and len(outcomes) > 1:
            code = code[:1]
        elif len({fact.line for fact in code}) > MOST_LINES:
            quiet = {fact.line for fact in code if fact.is_logging}
            code = [fact for fact in code if fact.line not in quiet] or code
        sides = [("+" if outcome.tree is trees.head else "-", outcome.tree, outcome.source, code)]
        if outcome.side is Side.STALE and track.upstream:
            sides.insert(0, ("-", trees.upstream, track.upstream, upstreams_form(outcome)))
        if track.head:
            sides.append(("+", trees.head, track.head, [*outcome.successors.values(), *outcome.undone]))
        if form := outcome.new_form:
            sides.append(("+", trees.head, *form))
        for sign, tree, home, facts in sides:
            shown = {(mark, text.strip()) for mark, text in rows}
            texts = _statements(trees.lines(tree, home.path), home, facts)
            rows += [(sign, text) for text in texts] * any((sign, text.strip()) not in shown for text in texts)
    yield from shorten(rows)


def upstreams_form(stale: Outcome) -> list[Fact]:
    """What upstream has in place of facts that it removed and the head kept."""
    roles = {(fact.kind, fact.slot) for fact in stale.facts}
    news = (fact for fact in stale.unit.theirs.added if (fact.kind, fact.slot) in roles)
    return [fact for fact in news if not stale.unit.head.counts[fact.key]]


def at_lines(source: list[str], facts: Iterable[Fact]) -> list[str]:
    return _texts(source, {fact.line for fact in facts})


def shorten(rows: list[tuple[str, str]]) -> Iterator[str]:
    for sign, text in rows[:MOST_LINES]:
        yield f"{sign} {text[:_WIDEST_LINE]}{'…' * (len(text) > _WIDEST_LINE)}"
    if len(rows) > MOST_LINES:
        yield f"{rows[MOST_LINES][0]} … and {len(rows) - MOST_LINES} more lines"


def _statements(source: list[str], home: Located, facts: Iterable[Fact]) -> list[str]:
    """A statement that goes on over a few lines is shown whole."""
    numbers = {fact.line for fact in facts if fact.kind is not Kind.CONTENT and fact.line <= len(source)}
    for number in sorted(numbers) if home.language.is_code and len(numbers) <= MOST_LINES else ():
        starts = range(max(1, home.unit.line, number - _LONGEST_STATEMENT), number + 1)
        for start in (each for each in starts if open_brackets(source[each - 1]) > 0):
            ends = range(start, min(len(source), start + _LONGEST_STATEMENT) + 1)
            end = next((each for each in ends if open_brackets("\n".join(source[start - 1 : each])) <= 0), 0)
            # A call that takes a function holds whole statements, which stand for themselves.
            if end >= number and not source[start - 1].rstrip().endswith(") {"):
                numbers.update(range(start, end + 1))
                break
    return _texts(source, numbers)


def _texts(source: list[str], numbers: set[int]) -> list[str]:
    texts = [source[line - 1].expandtabs(2).rstrip() for line in sorted(numbers) if line <= len(source)]
    margin = min((len(text) - len(text.lstrip()) for text in texts if text), default=0)
    return [text[margin:] for text in texts]
