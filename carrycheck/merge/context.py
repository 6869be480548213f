"""Edits that do not overlap, where one changes what the other means. Together they would be a guess."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, pairwise, permutations

from carrycheck.languages.structure import OPTION, Node, Order
from carrycheck.merge.nesting import is_code
from carrycheck.merge.pairing import paired

_VALUE = re.compile(rb"-?\d[\w.]*|[Tt]rue|[Ff]alse")
_ARM = re.compile("case|^except")
_SENSE = {b"!", b"not", b"=", b"==", b"!=", b"<", b">", b"<=", b">="}


def is_changed(old: Node, ours: Node, theirs: Node) -> bool:
    if _is_another_label(old, ours, theirs) or _is_another_label(old, theirs, ours) or _is_regrouped(old, ours, theirs):
        return True
    if old.structure.is_data:
        tests = [_grants_more, _is_another_list]
    elif is_code(old) and old.order is Order.FIXED:
        tests = [_is_cross_named, _is_relabelled, _is_another_arm, _has_slid]
    else:
        return False
    return any(test(old, *sides) for test in tests for sides in ((ours, theirs), (theirs, ours)))


def _is_another_label(old: Node, one: Node, other: Node) -> bool:
    """One side has another flag or `case` in its place, and the other changed what stood under the old one."""
    was, now, kept = map(_labels, (old, one, other))
    return bool(was and now) and was.isdisjoint(now) and was == kept and old.tokens != other.tokens


def _labels(node: Node) -> set[bytes]:
    """Of a `case`, the last word of each, since a package may have got another name."""
    if node.kind == OPTION:
        return {node.key or b""}
    heading = node.tokens[: node.tokens.index(b":") + 1] if _ARM.search(node.kind) and b":" in node.tokens else ()
    return {word.lower() for word, after in pairwise(heading) if after in (b",", b"|", b":")}


def _is_regrouped(*versions: Node) -> bool:
    """A word that one version has in an option stands alone in another, so it is open which flags take a value."""
    grouped = [{part.tokens for x in each.children if x.kind == OPTION for part in x.children} for each in versions]
    alone = [{x.tokens for x in each.children} for each in versions] if any(grouped) else []
    return bool(alone) and any(
        (grouped[i] - alone[i]) & (alone[j] - grouped[j]) for i, j in permutations(range(len(versions)), 2)
    )


def _is_cross_named(old: Node, one: Node, other: Node) -> bool:
    """Of `a.b`, one side has `x.b` and the other `a.y`. Nothing says that there is an `x.y`."""
    if len(old.children) != len("a.b"):
        return False
    was, first, second = (each.tokens for each in (old, one, other))
    is_pair = all(each[1:2] == (b".",) and len(each) == len("a.b") for each in (was, first, second))
    return is_pair and was not in (first, second) and first[0] != second[0] and first[2] != second[2]


def _is_relabelled(old: Node, one: Node, other: Node) -> bool:
    """One side changed a number or a switch, and the other its key, callee, unit or operator."""
    if old.has_commas or not len(old.children) == len(one.children) == len(other.children):
        return False
    parts = list(zip(old.children, one.children, other.children, strict=True))
    has_value = any(_has_other_value(was, now) and now.tokens != rival.tokens for was, now, rival in parts)
    return has_value and any(_label(was) == _label(kept) != _label(now) for was, kept, now in parts)


def _label(node: Node) -> bytes:
    return b"".join(node.tokens[-1:]).strip(b"\"'")


def _has_other_value(old: Node, new: Node) -> bool:
    """It is one, or a list of arguments with one."""
    if "argument" in old.kind and old.has_commas and len(old.children) == len(new.children):
        return any(map(_has_other_value, old.children, new.children))
    return old.text != new.text and all(_VALUE.fullmatch(each.text) for each in (old, new))


def _is_another_arm(old: Node, one: Node, other: Node) -> bool:
    """One side has turned a condition round or put another arm first, and the other changed it or a branch."""
    was, now = list(_conditions(old)), list(_conditions(one))
    if not (was and now) or was[0] == now[0]:
        return False
    is_turned = _senses(was[0]) != _senses(now[0]) and _names(was[0]) == _names(now[0])
    before, after = _branches(old), _branches(one)
    is_another = now[0] in was or was[0] in now or (is_turned and before[:1] != after[:1])
    is_reworded = is_turned and is_another and next(_conditions(other), was[0]) not in (was[0], now[0])
    return is_reworded or (is_another and _branches(other) not in (before, after))


def _conditions(node: Node) -> Iterator[tuple[bytes, ...]]:
    """Of a chain of `if` and `else`."""
    for child in node.children:
        if child.key == b"condition":
            yield child.tokens
        elif child.key == b"alternative" or node.kind == "else_clause":
            yield from _conditions(child)


def _senses(tokens: tuple[bytes, ...]) -> list[bytes]:
    return [each for each in tokens if each in _SENSE]


def _names(tokens: tuple[bytes, ...]) -> set[bytes]:
    return {each for each in tokens if each[:1].isalpha()} - {b"not", b"and", b"or"}


def _branches(node: Node) -> list[tuple[bytes, ...]]:
    return [each.tokens for each in node.children if each.key in (b"consequence", b"alternative")]


def _has_slid(old: Node, one: Node, other: Node) -> bool:
    """One side has more or fewer of several like arguments in a row, so it is open which of them the other changed."""
    if not old.has_commas or not len(one.children) != len(old.children) == len(other.children):
        return False
    changed = (was.tokens for was, now in zip(old.children, other.children, strict=True) if was.tokens != now.tokens)
    return any(0 < _longest_row(one, each) != _longest_row(old, each) for each in changed)


def _longest_row(node: Node, tokens: tuple[bytes, ...]) -> int:
    rows = groupby(each.tokens for each in node.children)
    return max((len(list(row)) for said, row in rows if said == tokens), default=0)


def _is_another_list(old: Node, one: Node, other: Node) -> bool:
    """One side has kept none of the entries, so it may not want the other's new one either."""
    if old.order not in (Order.LIST, Order.STEPS):
        return False
    was, now, rival = ([x for x in each.children if x.is_item] for each in (old, one, other))
    is_extended = len(rival) > len(was) > 1 and not {x.tokens for x in rival} <= {x.tokens for x in (*was, *now)}
    return is_extended and not paired(was, now, old.order)


def _grants_more(old: Node, one: Node, other: Node) -> bool:
    """One side gave a rule more verbs and the other more resources, and neither granted those verbs on these."""
    if not any(each.key == b"verbs" for each in old.children):
        return False
    was, ours, theirs = ({x.key: {*x.words} for x in each.children} for each in (old, one, other))

    def adds(side: dict[bytes | None, set[bytes]], rival: dict[bytes | None, set[bytes]], key: bytes) -> bool:
        return bool(side.get(key, set()) - was.get(key, set()) - rival.get(key, set()))

    return adds(ours, theirs, b"verbs") and any(adds(theirs, ours, key) for key in (b"resources", b"apiGroups"))
