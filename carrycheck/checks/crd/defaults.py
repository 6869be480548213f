"""Whether a default fits its own schema. The API server checks it as it is written, with no default filled in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from carrycheck.checks.crd import constraints
from carrycheck.checks.crd.model import (
    EMBEDDED,
    ITEMS,
    VALUES,
    Schema,
    children,
    is_templated,
    sequence,
    spelled,
    strings,
    takes_any_key,
    type_of,
)
from carrycheck.languages import regex

TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int, float),  # JSON may spell one as 1.0.
    "number": (int, float),
    "boolean": (bool,),
    "int-or-string": (int, float, str),
}
_SIZES: dict[type, str] = {str: "Length", list: "Items", dict: "Properties"}


def misfits(value: Any, schema: Schema, at: str = "") -> Iterator[str]:
    """Each as a clause about the default."""
    kind, allowed, subject = type_of(schema), sequence(schema.get("enum")), f"whose {at.lstrip('.')}" if at else "which"
    if value is None or any(map(is_templated, (value, *allowed))):
        return
    if allowed and spelled(value) not in map(spelled, allowed):
        yield f"{subject} its enum lacks"
    elif kind in TYPES and (type(value) not in TYPES[kind] or (kind == "integer" and value % 1)):
        yield f"{subject} is no {kind}"
    else:
        yield from (f"{subject} {clause}" for clause in _own_misfits(value, schema))
        below = children(schema)
        if isinstance(value, dict):
            for key, item in value.items():
                yield from misfits(item, below.get(f".{key}") or below.get(VALUES, {}), f"{at}.{key}")
        for index, item in enumerate(sequence(value)):
            yield from misfits(item, below.get(ITEMS, {}), f"{at}[{index}]")


def _own_misfits(value: Any, schema: Schema) -> Iterator[str]:
    """A value breaks a limit if that limit narrows a schema which admits this value alone."""
    alone = {"type": type_of(schema), "enum": [value]}
    if type(value) in _SIZES:
        keywords = [each.keyword for each in constraints.sizes(alone, schema) if _SIZES[type(value)] in each.keyword]
    elif not isinstance(value, bool):
        keywords = [each.keyword for each in constraints.bounds(alone, schema)]
        keywords += [each.keyword for each in constraints.multiple({"multipleOf": value}, schema) if value]
    else:
        keywords = []
    yield from (f"breaks its {keyword} of {spelled(schema[keyword])}" for keyword in keywords)
    if isinstance(value, str) and (pattern := str(schema.get("pattern") or "")) and not is_templated(pattern):
        with suppress(regex.Undecided):
            if regex.newly_rejected(constraints.only([value]), pattern) is not None:
                yield "does not match its pattern"
    if isinstance(value, dict):
        yield from (f"lacks the required {name}" for name in strings(schema.get("required")) if name not in value)
        if type_of(schema) == "object" and not takes_any_key(schema) and not schema.get(EMBEDDED):
            yield from (f"has the unknown field {name}" for name in value if f".{name}" not in children(schema))
