"""How alike two units are."""

from __future__ import annotations

from carrycheck.conventions.names import closeness, name_words
from carrycheck.conventions.roles import impact_of
from carrycheck.languages.registry import Unit, bare_name
from carrycheck.matching.tracks import Located
from carrycheck.model.findings import Impact

# How many candidates, the nearest by their words, are compared by their facts.
_MOST_READ = 3


def likeness(one: Unit, other: Unit) -> float:
    total = one.shapes.total() + other.shapes.total()
    return 2 * (one.shapes & other.shapes).total() / total if total else 0.0


def most_alike(lost: Located, candidates: list[Located], threshold: float) -> Located | None:
    def score(each: Located) -> float:
        return 1.0 if each.unit.source == lost.unit.source else likeness(lost.unit, each.unit)

    def shared_words(each: Located) -> float:
        return len(lost.unit.words & each.unit.words) / (min(len(lost.unit.words), len(each.unit.words)) or 1)

    candidates = [each for each in candidates if shared_words(each) >= threshold]
    if len(candidates) == 1 and _is_near_copy(lost.unit, candidates[0].unit):
        return candidates[0]
    candidates.sort(key=lambda each: (len(lost.unit.words ^ each.unit.words), -closeness(each.path, lost.path)))
    best = max(candidates[:_MOST_READ], key=lambda each: (score(each), closeness(each.path, lost.path)), default=None)
    return best if best and score(best) >= threshold else None


def _is_near_copy(one: Unit, other: Unit) -> bool:
    """So many words in common that the facts need no reading."""
    shared = len(one.words & other.words)
    return shared >= 20 and shared >= 0.8 * len(one.words | other.words)


def is_respelt(one: Located, other: Located) -> bool:
    """A short function that followed a rename: in its place, under a like name, and the same but for its words."""
    if one.path != other.path or not one.unit.is_function:
        return False
    is_like_name = name_words(bare_name(one.unit.name)) & name_words(bare_name(other.unit.name))
    return bool(is_like_name) and [fact.kind for fact in one.unit.facts] == [fact.kind for fact in other.unit.facts]


def has_same_body(one: Located, other: Located) -> bool:
    """A renamed target, stage or shell function. Its heading may be half of its lines."""
    bodies = {each.unit.source.partition("\n")[2] for each in (one, other)}
    is_by_lines = not (one.language.is_code or one.language.is_data)
    return (
        is_by_lines and one.path == other.path and all((one.unit.name, other.unit.name, *bodies)) and len(bodies) == 1
    )


def is_of_size(one: Unit, other: Unit) -> bool:
    return len(one.source) <= 3 * len(other.source) + 200 and len(other.source) <= 3 * len(one.source) + 200


def is_same_value(one: Unit, other: Unit) -> bool:
    """A renamed constant: the same string, or the same anything under a like name."""
    return one.shapes == other.shapes and (any('"' in key for key in one.shapes) or _share_words(one.name, other.name))


def _share_words(one: str, other: str) -> bool:
    first, second = (name_words(name.rpartition(".")[0] or name) - {"test"} for name in (one, other))
    return 2 * len(first & second) >= max(len(first), len(second), 1)


def can_become(lost: Located, other: Located) -> bool:
    """A test's stand-in for a function has its name and its signature, and is not that function."""
    is_stand_in = other.language.is_test_file(other.path) and impact_of(lost.path) is Impact.PRODUCTION
    return other.language is lost.language and not is_stand_in
