"""Edits of code that change what stands within what, so that its parts no longer answer to the old ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from carrycheck.languages.parsed_structure import ParsedStructure
from carrycheck.languages.structure import Node, Order
from carrycheck.merge.pairing import ALIKE, likeness

_AND, _OR = {b"&", b"&&", b"and"}, {b"|", b"||", b"or"}
_ARITHMETIC = {b"+", b"-", b"*", b"/", b"//", b"<<", b">>"}
_GROUPING = {b"(", b")", b",", b"!", b"not", *_AND, *_OR}


def inner_form(old: Node, new: Node) -> Node | None:
    """What a side has made of a node, if that is within `new` and not `new`."""
    if not is_code(old) or not old.children or (_heading(old) == _heading(new) and old.kind == new.kind):
        return None
    if not (_is_whole(old) or b"\0".join(old.tokens) in b"\0".join(new.tokens)):
        return None  # The search below would take all of it apart.
    was_inside = {_heading(each) for each in _below(old) if each.kind == old.kind} - {_heading(old)}
    found = [x for x in _below(new) if x.kind == old.kind and _heading(x) not in was_inside]
    found = [x for x in found if _is_whole(old) or (x.tokens == old.tokens and (_is_operand(x) or _is_enclosed(x)))]
    scores = [likeness(old.words, each.words) for each in found]
    best = max(scores, default=0)
    is_clear = scores.count(best) == 1 and best >= ALIKE and best > likeness(old.words, new.words)
    return found[scores.index(best)] if is_clear else None


def fits(old: Node, outer: Node, inner: Node, other: Node) -> bool:
    """The other side's version stays one operand in the place of `inner`, and does not have the wrapper already."""
    wrapper = {*outer.words} - {*inner.words}
    if wrapper and wrapper <= {*other.words}:
        return False
    if any(map(bytes.isdigit, wrapper)) and _ARITHMETIC.intersection(_operators(outer)):
        return False  # Both have adjusted one quantity.
    is_alike = _operators(old) == _operators(other) and not _is_mixed(old, outer, other)
    return _is_whole(old) or _is_enclosed(inner) or is_alike


def is_regrouped(old: Node, ours: Node, theirs: Node) -> bool:
    """A side has moved words from one part of an expression to another, or changed its operator under a new one."""
    if not (is_code(old) and _is_operand(old)):
        return False
    is_rebound = _operators(ours) != _operators(theirs) and _is_mixed(old, ours, theirs)
    return is_rebound or _has_moved_words(old, ours) or _has_moved_words(old, theirs)


def is_ambiguous(old: Node, ours: Node, theirs: Node) -> bool:
    """Of a line of code, words do not tell whether one side's edit is inside the other's brackets or operator."""
    return is_code(old) and len({_grouping(old), _grouping(ours), _grouping(theirs)}) > 2


def is_code(node: Node) -> bool:
    return isinstance(node.structure, ParsedStructure) and not node.structure.is_data


def _is_whole(node: Node) -> bool:
    return "call" in node.kind or node.kind.endswith("statement")


def _is_operand(node: Node) -> bool:
    return node.order is Order.FIXED and node.kind.endswith(("expression", "operator", "attribute", "call"))


def _is_enclosed(node: Node) -> bool:
    """No operator beside it can bind more tightly than one of its own."""
    is_opened = node.source.endswith((b"(", b"[", b", "), 0, node.start)
    return is_opened and node.source.startswith((b")", b"]", b","), node.end)


def _is_mixed(old: Node, ours: Node, theirs: Node) -> bool:
    """One side added an `and`, and the other an `or`."""
    one, other = ((Counter(each.tokens) - Counter(old.tokens)).keys() for each in (ours, theirs))
    return bool((_AND & one and _OR & other) or (_OR & one and _AND & other))


def _has_moved_words(old: Node, new: Node) -> bool:
    if len(old.children) != len(new.children):
        return False
    parts = [({*was.words}, {*now.words}) for was, now in zip(old.children, new.children, strict=True) if was.is_item]
    return bool({word for was, now in parts for word in was - now} & {word for was, now in parts for word in now - was})


def _heading(node: Node) -> tuple[bytes, ...]:
    """The callee, the condition or the like."""
    return next((each.tokens for each in node.children if each.is_item), ())


def _operators(node: Node) -> list[bytes]:
    return [each.text for each in node.children if not each.is_item]


def _grouping(node: Node) -> tuple[bytes, ...]:
    return tuple(each for each in node.tokens if each in _GROUPING)


def _below(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield child
        yield from _below(child)
