"""Walks two schemas together. Equal subtrees are skipped whole."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product

from carrycheck.checks.crd import constraints, rules
from carrycheck.checks.crd.model import (
    EMBEDDED,
    INT_OR_STRING,
    ITEMS,
    KEEPS_UNKNOWN,
    PROSE,
    VALUES,
    Change,
    FieldPath,
    Schema,
    brief,
    children,
    is_templated,
    mapping,
    properties,
    strings,
    takes_any_key,
    type_of,
)
from carrycheck.findings import Severity

_ROOT = FieldPath()
_STRUCTURE = {"type", "properties", "items", "additionalProperties", "required", INT_OR_STRING, KEEPS_UNKNOWN}
_KNOWN = _STRUCTURE | PROSE | {keyword for keywords in constraints.JUDGES.values() for keyword in keywords}
_WIDER_TYPES = {("integer", "int-or-string"), ("string", "int-or-string"), ("integer", "number")}
# Half of the words in common, as in deletionPolicy and deletionStrategy, is enough to suggest a successor.
_ALIKE = 0.5
# Spelling counts only when it is nearly the same: unrelated short names share many letters.
_ALIKE_IN_SPELLING = 0.75
_MOST_PAIRED = 50  # Each removed field is compared with each added one.


def _implicit(schema: Schema, path: FieldPath) -> tuple[str, ...]:
    """The API server keeps these fields of a resource whether or not its schema lists them."""
    return ("apiVersion", "kind", "metadata") if not path.steps or schema.get(EMBEDDED) else ()


def compare(old: Schema, new: Schema, path: FieldPath = _ROOT) -> Iterator[Change]:
    if old == new:
        return
    before, after = type_of(old), type_of(new)
    if before != after and after and not is_templated(before + after):
        if (before, after) in _WIDER_TYPES:
            text = f"is now {after} instead of {before}, which older clients may fail to decode"
            yield Change(rules.TYPE_CHANGED, text, path, keyword="type", old=before, new=after, severity=Severity.NOTE)
        elif before or not (properties(old) or not path.steps):  # What has fields was an object all along.
            text = f"is now {after} instead of {before or 'any type'}, so stored values no longer fit"
            yield Change(rules.TYPE_CHANGED, text, path, keyword="type", old=before or None, new=after)
            return
    for judge, keywords in constraints.JUDGES.items():
        if any(old.get(keyword) != new.get(keyword) for keyword in keywords):
            yield from (_placed(change, path) for change in judge(old, new))
    yield from _other_keywords(old, new, path)
    yield from _free_form(old, new, path)
    removed = list(_removed_fields(old, new, path))
    yield from removed
    yield from _required_fields(old, new, path, {change.successor for change in removed})
    old_children, new_children = children(old), children(new)
    for step, child in old_children.items():
        # A field that became an entry of a map must fit the map's values.
        counterpart = new_children.get(step, None if step == ITEMS else new_children.get(VALUES))
        if counterpart is None:
            continue
        changes = compare(child, counterpart, path / step)
        if step == ".metadata" and _implicit(new, path):  # The server keeps it whole, whatever the schema lists.
            changes = (c for c in changes if c.rule not in (rules.FIELD_REMOVED, rules.UNKNOWN_FIELDS_PRUNED))
        yield from changes


def _placed(change: Change, path: FieldPath) -> Change:
    # The one controller that writes there knows what it may write. A value that left an enum, it has written.
    is_imposed = change.rule in (rules.ENUM_NARROWED, rules.PATTERN_CHANGED) and change.old is None
    if path.is_in_status and (is_imposed or change.rule is rules.LIMIT_TIGHTENED):
        return replace(change, path=path, severity=Severity.WARNING, awaits_controller=True)
    return replace(change, path=path)


def _other_keywords(old: Schema, new: Schema, path: FieldPath) -> Iterator[Change]:
    for keyword in sorted((old.keys() | new.keys()) - _KNOWN):
        before, after = old.get(keyword), new.get(keyword)
        if (before or None) != (after or None):
            text = f"has {keyword} {brief(after)} instead of {brief(before)}, whose effect is not known"
            yield Change(rules.KEYWORD_CHANGED, text, path, keyword=keyword, old=before, new=after)


def _empties_values(schema: Schema) -> bool:
    """The values of such a map have no schema, so all that is inside them is pruned."""
    return schema.get("additionalProperties") is True


def _has_nested_content(old: Schema, new: Schema) -> bool:
    """Whether a key that the new schema does not list may hold an object."""

    def holds_object(schema: Schema) -> bool:
        items = children(schema).get(ITEMS)
        return holds_object(items) if items else type_of(schema) in ("", "object")

    unlisted = (child for step, child in children(old).items() if step not in children(new))
    return bool(old.get(KEEPS_UNKNOWN)) or any(map(holds_object, unlisted))


def _free_form(old: Schema, new: Schema, path: FieldPath) -> Iterator[Change]:
    if type_of(new) not in ("", "object") and not (type_of(new) == "array" and ITEMS not in children(old)):
        return  # A list's mark is judged at its items.
    keyword = KEEPS_UNKNOWN if old.get(KEEPS_UNKNOWN) else "additionalProperties"
    if _empties_values(new) and not _empties_values(old) and _has_nested_content(old, new):
        text = "now has additionalProperties: true, which keeps unlisted keys but silently empties the objects in them"
        yield Change(rules.UNKNOWN_FIELDS_PRUNED, text, path, keyword="additionalProperties", old=True, new=False)
    elif not takes_any_key(old):
        return
    elif not takes_any_key(new):
        text = "no longer keeps keys that its schema does not list, so stored objects lose them silently"
        yield Change(rules.UNKNOWN_FIELDS_PRUNED, text, path, keyword=keyword, old=True, new=False)
    elif VALUES not in children(old):
        # What is newly described was free-form, and stored objects may already hold it.
        for step, child in children(new).items():
            if step in children(old) or step[1:] in _implicit(new, path):
                continue
            if step == VALUES and type_of(child):
                text = f"must now be {type_of(child)}, where any value was kept"
                yield Change(rules.TYPE_CHANGED, text, path / step, keyword="type", new=type_of(child))
            # Only the controller writes the status, and it describes a field there when it begins to write it.
            elif type_of(child) == "object" and not takes_any_key(child) and not path.is_in_status:
                text = "was free-form and now has a schema, so stored objects lose any key that it does not list"
                yield Change(rules.UNKNOWN_FIELDS_PRUNED, text, path / step, severity=Severity.WARNING)


def _removed_fields(old: Schema, new: Schema, path: FieldPath) -> Iterator[Change]:
    before, after = properties(old), properties(new)
    gone = sorted(before.keys() - after.keys() - set(_implicit(new, path)))
    if not gone or takes_any_key(new):  # Nothing is pruned, so stored objects stay whole.
        return
    added = sorted(after.keys() - before.keys())
    pairs = product(gone[:_MOST_PAIRED], added[:_MOST_PAIRED])
    scored = [(_likeness(a, mapping(before[a]), b, mapping(after[b])), a, b) for a, b in pairs]
    successors: dict[str, str] = {}
    for score, name, candidate in sorted(scored, key=lambda row: -row[0]):
        if score >= _ALIKE and name not in successors and candidate not in successors.values():
            successors[name] = candidate
    for name in gone:
        was = type_of(mapping(before[name]))
        successor = successors.get(name)
        text = "is gone, so stored objects lose it silently"
        if successor:
            now = type_of(mapping(after[successor]))
            how = f"renamed to {successor}" if now == was else f"replaced by {successor} ({was} to {now})"
            text = f"is gone, likely {how}, so stored objects lose it silently"
        yield Change(
            rules.FIELD_REMOVED,
            text,
            path / f".{name}",
            old=name,
            new=successor,
            successor=path / f".{successor}" if successor else None,
        )


def _likeness(old_name: str, old: Schema, new_name: str, new: Schema) -> float:
    """From 0 up, by name and by schema. A bare type says nothing: most fields are plain strings."""
    old_words, new_words = (
        {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|\d+", name)}
        for name in (old_name, new_name)
    )
    words = 2 * len(old_words & new_words) / (len(old_words) + len(new_words) or 1)
    spelling = SequenceMatcher(None, old_name.lower(), new_name.lower()).ratio()
    by_name = max(words, spelling if spelling >= _ALIKE_IN_SPELLING else 0)
    old_fields, new_fields = (set(properties(mapping(schema.get("items")) or schema)) for schema in (old, new))
    by_schema = len(old_fields & new_fields) / (len(old_fields | new_fields) or 1)
    if type_of(old) != type_of(new) and not by_name:
        return 0  # Objects of one library, such as containers, have their fields in common.
    if any(old.get(keyword) and old[keyword] == new.get(keyword) for keyword in ("enum", "pattern", "description")):
        by_schema = 1
    return max(by_name, by_schema) + min(by_name, by_schema) / 10


def _required_fields(old: Schema, new: Schema, path: FieldPath, successors: set[FieldPath | None]) -> Iterator[Change]:
    always_there = _implicit(new, path)
    for name in sorted(set(strings(new.get("required"))) - set(strings(old.get("required"))) - set(always_there)):
        if path / f".{name}" in successors or is_templated(name):
            continue
        severity, awaits_controller = Severity.WARNING, False
        if mapping(properties(new).get(name)).get("default") is not None:
            text = "is now required, which its default meets on the server but not in clients that validate first"
        elif path.is_in_status:  # Only the controller writes there, and it ships with the CRD.
            text, awaits_controller = "is now required, so a status without it is rejected", True
        else:
            text, severity = "is now required, so an object without it is rejected", Severity.ERROR
        yield Change(
            rules.FIELD_REQUIRED,
            text,
            path / f".{name}",
            old=False,
            new=True,
            severity=severity,
            awaits_controller=awaits_controller,
        )


def shape_differences(one: Schema, other: Schema, path: FieldPath = _ROOT) -> Iterator[tuple[FieldPath, str, str]]:
    """Fields that one schema prunes and the other keeps, or that differ in type: the path and each type, or ""."""
    if one == other:
        return
    types = type_of(one), type_of(other)
    if all(types) and types[0] != types[1] and not is_templated("".join(types)):
        yield path, *types
        return
    ones, others = children(one), children(other)
    for step in sorted(ones.keys() | others.keys()):
        if step[1:] in _implicit(one, path):
            continue
        if step in ones and step in others:
            yield from shape_differences(ones[step], others[step], path / step)
        elif step in ones and not takes_any_key(other):
            yield path / step, type_of(ones[step]) or "any", ""
        elif step in others and not takes_any_key(one):
            yield path / step, "", type_of(others[step]) or "any"


def constraint_differences(one: Schema, other: Schema, path: FieldPath = _ROOT) -> Iterator[str]:
    """Keywords that make the schemas accept different values, in the fields that both describe."""
    ones, others = children(one), children(other)
    left_free = bool(ones) != bool(others) and takes_any_key(other if ones else one)
    if one == other or left_free or type_of(one) != type_of(other):
        return
    for a, b in ((one, other), (other, one)):
        changes = [change for judge in constraints.JUDGES for change in judge(a, b)]
        yield from (f"{path} differs in {change.keyword}" for change in changes)
        yield from (f"{change.path} is required in one only" for change in _required_fields(a, b, path, set()))
    for step in ones.keys() & others.keys():
        yield from constraint_differences(ones[step], others[step], path / step)
