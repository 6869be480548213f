"""The keywords that limit one value. Each judge yields a change only where less is valid than before."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from carrycheck.checks.crd import rules, validations
from carrycheck.checks.crd.model import (
    CEL_RULES,
    LIST_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    Change,
    Schema,
    brief,
    is_templated,
    sequence,
    spelled,
    strings,
    type_of,
)
from carrycheck.findings import Severity
from carrycheck.languages import regex

Judge = Callable[[Schema, Schema], Iterator[Change]]

_WARNING = Severity.WARNING
_ZERO_VALUES: tuple[Any, ...] = ("", 0, [], {})
_SECONDS = {"ms": Fraction(1, 1000), "s": Fraction(1), "m": Fraction(60), "h": Fraction(3600)}
_DURATION_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,9})?)(ms|s|m|h)")
_RELEASE = re.compile(r"(?<![\w.])(?:v\d+\.\d+(?:\.\d+)?|\d+\.\d+\.\d+)(?:-[\w.]+)?(?![\w.])")
_DURATION = re.compile(f"(?:{_DURATION_PART.pattern})+")
_SIZES = {"Length": ("character", "characters"), "Items": ("item", "items"), "Properties": ("entry", "entries")}
_WIDER_FORMATS = {("int32", "int64"), ("float", "double"), ("", "int64"), ("", "double")}
_WIDER_FORMATS |= {(f"uuid{version}", "uuid") for version in "345"}
# The API server ignores a format that it does not know for the type.
_CHECKED_FORMATS = {
    *("bsonobjectid", "byte", "cidr", "creditcard", "date", "datetime", "duration", "email", "hexcolor", "hostname"),
    *("ipv4", "ipv6", "isbn", "isbn10", "isbn13", "mac", "rgbcolor", "ssn", "uri", "uuid", "uuid3", "uuid4", "uuid5"),
    *("k8sshortname", "k8slongname"),
}
_CHECKED_BY_TYPE = {
    "integer": {"int32"},
    "number": {"float"},
    "string": _CHECKED_FORMATS,
    "int-or-string": _CHECKED_FORMATS,
}


def _number(value: Any) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value) else None


def enum(old: Schema, new: Schema) -> Iterator[Change]:
    before, after = sequence(old.get("enum")), sequence(new.get("enum"))
    allowed = set(map(spelled, after))
    if not after or any(map(is_templated, before + after)):
        return
    if not before:
        if not (type_of(old) == "boolean" and {"true", "false"} <= allowed):
            text = f"now takes only {brief(after)}, so objects with any other value are rejected"
            yield Change(rules.ENUM_NARROWED, text, keyword="enum", new=after)
    elif gone := [value for value in before if spelled(value) not in allowed]:
        text = f"no longer takes {', '.join(map(brief, gone))}, so objects that say so are rejected"
        yield Change(rules.ENUM_NARROWED, text, keyword="enum", old=before, new=after)


def _meaning(value: Any) -> str | Fraction:
    """A duration is its length, since Go spells `1h` as `1h0m0s`."""
    if isinstance(value, str) and _DURATION.fullmatch(value):
        return sum((Fraction(number) * _SECONDS[unit] for number, unit in _DURATION_PART.findall(value)), Fraction())
    return spelled(value)


def default(old: Schema, new: Schema) -> Iterator[Change]:
    before, after = old.get("default"), new.get("default")
    if _meaning(before) == _meaning(after) or is_templated(before) or is_templated(after):
        return
    severity = None
    if before is None:
        text, severity = f"now defaults to {brief(after)}, also in stored objects that leave it out", _WARNING
    elif after is None:
        text = f"no longer defaults to {brief(before)}, so new objects that leave it out have no value"
        severity = _WARNING if before in _ZERO_VALUES else None  # A Go client reads the same value as before.
    else:
        text = f"now defaults to {brief(after)} instead of {brief(before)}, so the same manifest means something else"
        # A default that names the current release moves on with every release.
        severity = _WARNING if _RELEASE.sub("", spelled(before)) == _RELEASE.sub("", spelled(after)) else None
    yield Change(rules.DEFAULT_CHANGED, text, keyword="default", old=before, new=after, severity=severity)


def _bound(schema: Schema, keyword: str) -> tuple[float, bool]:
    """A minimum or maximum as an upper bound, and whether it is inclusive. The smaller pair is the stricter."""
    sign = 1 if keyword == "maximum" else -1
    bounds = [(math.inf, True)]
    if (value := _number(schema.get(keyword))) is not None:
        inclusive = not schema.get(f"exclusive{keyword.title()}")
        if type_of(schema) == "integer":
            bounds.append((math.floor(sign * value) if inclusive else math.ceil(sign * value) - 1, True))
        else:
            bounds.append((sign * value, inclusive))
    return min(bounds)


def _implied_bound(schema: Schema, keyword: str) -> tuple[float, bool]:
    """The same, counting what the format and the enum allow."""
    sign = 1 if keyword == "maximum" else -1
    bounds = [_bound(schema, keyword)]
    if bits := {"int32": 31, "int64": 63}.get(str(schema.get("format"))):
        bounds.append((2**bits - (sign > 0), True))
    if values := [sign * value for value in sequence(schema.get("enum")) if _number(value) is not None]:
        bounds.append((max(values), True))
    return min(bounds)


def _comparison(schema: Schema, keyword: str) -> str:
    words = ("at most", "below") if keyword == "maximum" else ("at least", "above")
    return f"{words[bool(schema.get(f'exclusive{keyword.title()}'))]} {spelled(schema[keyword])}"


def bounds(old: Schema, new: Schema) -> Iterator[Change]:
    for keyword in ("minimum", "maximum"):
        if _bound(new, keyword) < _implied_bound(old, keyword) and not is_templated(old.get(keyword)):
            before = _comparison(old, keyword) if keyword in old else f"no {keyword}"
            text = f"must now be {_comparison(new, keyword)} (before: {before}), so other values are rejected"
            yield Change(rules.LIMIT_TIGHTENED, text, keyword=keyword, old=old.get(keyword), new=new[keyword])


def sizes(old: Schema, new: Schema) -> Iterator[Change]:
    lengths = [len(value) for value in sequence(old.get("enum")) if isinstance(value, str | list | dict)]
    for suffix, unit in _SIZES.items():
        least = len(set(strings(old.get("required")))) if suffix == "Properties" else 0
        implied = {"min": min(lengths, default=least), "max": max(lengths, default=math.inf)}
        for side, words, sign in (("min", "at least", -1), ("max", "at most", 1)):
            keyword = side + suffix
            before, after = _number(old.get(keyword)), _number(new.get(keyword))
            if after is None or is_templated(old.get(keyword)):
                continue
            if all(sign * after < sign * limit for limit in (before, implied[side]) if limit is not None):
                was = "no limit" if before is None else spelled(before)
                limit = f"{words} {spelled(after)} {unit[after != 1]}"
                text = f"must now have {limit} (before: {was}), so other values are rejected"
                yield Change(rules.LIMIT_TIGHTENED, text, keyword=keyword, old=before, new=after)


def multiple(old: Schema, new: Schema) -> Iterator[Change]:
    before, after = _number(old.get("multipleOf")), _number(new.get("multipleOf"))
    step = before or (1 if type_of(old) == "integer" else None)
    if after and not (step and Fraction(str(step)) % Fraction(str(after)) == 0):
        text = f"must now be a multiple of {spelled(after)}, so other values are rejected"
        yield Change(rules.LIMIT_TIGHTENED, text, keyword="multipleOf", old=before, new=after)


def only(values: list[str]) -> str:
    """A pattern that matches these and nothing else."""
    literals = ("".join(letter if letter.isalnum() else f"\\{letter}" for letter in value) for value in values)
    return f"^(?:{'|'.join(literals)})$"


def pattern(old: Schema, new: Schema) -> Iterator[Change]:
    before, after = str(old.get("pattern") or ""), str(new.get("pattern") or "")
    if not after or before == after or is_templated(before + after) or type_of(old) == "integer":
        return
    accepted = before
    if values := strings(old.get("enum")):
        accepted = only(values)
    elif not before:
        accepted = "(?:.|\n)" if old.get("minLength") else ""
    severity = None
    try:
        example = regex.newly_rejected(accepted, after)
        if example is None:
            return
        text = f"must now match {brief(after)}, which rejects values that were valid, such as {brief(example)}"
    except regex.Undecided:
        text = f"must now match {brief(after)}, which may reject values that were valid"
        severity = _WARNING if before else None
    yield Change(rules.PATTERN_CHANGED, text, keyword="pattern", old=before or None, new=after, severity=severity)


def nullable(old: Schema, new: Schema) -> Iterator[Change]:
    if old.get("nullable") and not new.get("nullable"):
        text = "may no longer be null, so a null is dropped, defaulted or rejected"
        yield Change(rules.NULLABLE_REMOVED, text, keyword="nullable", old=True, new=False)


def value_format(old: Schema, new: Schema) -> Iterator[Change]:
    before, after = (str(schema.get("format") or "").replace("-", "") for schema in (old, new))
    if not after or before == after or (before, after) in _WIDER_FORMATS or is_templated(before + after):
        return
    if after == "int32" and _implied_bound(old, "maximum")[0] < 2**31 and _implied_bound(old, "minimum")[0] <= 2**31:
        return
    # Naming the width of a plain integer mostly records the Go type that it always had.
    certain = after in _CHECKED_BY_TYPE.get(type_of(new), ()) and (before, after) != ("", "int32")
    effect = "so other values are rejected" if certain else "which clients may enforce"
    text = f"now has the format {new['format']} (before: {old.get('format') or 'none'}), {effect}"
    severity = None if certain else _WARNING
    yield Change(
        rules.FORMAT_CHANGED, text, keyword="format", old=old.get("format"), new=new["format"], severity=severity
    )


def merging(old: Schema, new: Schema) -> Iterator[Change]:
    before, after = (schema.get(LIST_TYPE) or "atomic" for schema in (old, new))
    old_keys, new_keys = (sorted(strings(schema.get(LIST_KEYS))) for schema in (old, new))
    if before != after:
        effect = "server-side apply replaces it whole" if after == "atomic" else "duplicate entries are rejected"
        text = f"has the list type {after} instead of {before}, so {effect}"
        yield Change(rules.MERGE_CHANGED, text, keyword=LIST_TYPE, old=before, new=after)
    elif old_keys != new_keys:
        collides = not set(old_keys) <= set(new_keys)
        effect = "entries that were distinct may be rejected" if collides else "server-side apply matches them anew"
        text = f"keys its entries by {', '.join(new_keys)} instead of {', '.join(old_keys)}, so {effect}"
        severity = Severity.ERROR if collides else None
        yield Change(rules.MERGE_CHANGED, text, keyword=LIST_KEYS, old=old_keys, new=new_keys, severity=severity)
    before, after = (schema.get(MAP_TYPE) or "granular" for schema in (old, new))
    if before != after:
        effect = "replaces it whole" if after == "atomic" else "merges it key by key"
        text = f"has the map type {after} instead of {before}, so server-side apply {effect}"
        yield Change(rules.MERGE_CHANGED, text, keyword=MAP_TYPE, old=before, new=after)


# Each judge, with the keywords that it answers for.
JUDGES: dict[Judge, tuple[str, ...]] = {
    enum: ("enum",),
    default: ("default",),
    bounds: ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    sizes: tuple(side + suffix for side in ("min", "max") for suffix in _SIZES),
    multiple: ("multipleOf",),
    pattern: ("pattern",),
    nullable: ("nullable",),
    value_format: ("format",),
    merging: (LIST_TYPE, LIST_KEYS, MAP_TYPE),
    validations.cel_rules: (CEL_RULES,),
    validations.combinators: ("oneOf", "anyOf", "allOf", "not"),
}
