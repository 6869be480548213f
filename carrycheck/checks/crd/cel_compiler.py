"""What the API server finds when it compiles a CEL rule: fields that the schema lacks, and the estimated cost.

The cost is a lower bound of the server's. What is not modelled costs 1, and a value of unknown size is empty.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from carrycheck.checks.crd.cel_syntax import Node, parse
from carrycheck.checks.crd.model import (
    CEL_RULES,
    EMBEDDED,
    ITEMS,
    VALUES,
    FieldPath,
    Schema,
    brief,
    children,
    is_templated,
    mapping,
    properties,
    sequence,
    strings,
    type_of,
)
from carrycheck.errors import ParseError

# With no limit in its schema, a value is taken to fill the largest request.
_REQUEST_BYTES = 3 * 1024 * 1024
_RULE_BUDGET, _SCHEMA_BUDGET = 10_000_000, 100_000_000
_TEXT: Schema = {"type": "string"}
_NAMES = {"name": _TEXT, "generateName": _TEXT}
_SHORTEST = {"boolean": 4, "integer": 1, "number": 1, "int-or-string": 1}
_TIMES = {"duration": (3, 32), "date": (12, 12), "date-time": (21, 32)}  # The fewest and the most bytes.
# What a macro costs for each element, beside its own expressions.
_LOOPS = {"all": 3, "exists": 4, "exists_one": 2, "existsOne": 2, "map": 12, "filter": 13}
_BINDS = {*_LOOPS, "optMap", "optFlatMap", "sortBy", "transformList", "transformMap", "transformMapEntry"}
# How often a function reads its text. Ten bytes cost 1.
_READS = {
    **dict.fromkeys(("lowerAscii", "upperAscii", "substring", "trim", "url", "isIP", "ip", "isCIDR", "cidr"), 1),
    **dict.fromkeys(("quantity", "isQuantity", "indexOf", "lastIndexOf"), 1),
    **dict.fromkeys(("split", "replace"), 2),
}


@dataclass(frozen=True, slots=True)
class _Value:
    cost: int
    schema: Schema = field(default_factory=dict)
    size: int = 0


@dataclass
class Compiled:
    cost: int = 0
    undefined: list[str] = field(default_factory=list)


def compiled(rule: str, schema: Schema, is_root: bool) -> Compiled:
    """Raises `ParseError`."""
    result = Compiled()
    own = {**schema, EMBEDDED: True} if is_root else schema
    with suppress(RecursionError):  # A chain of a thousand operators. Nothing is then claimed of its cost.
        result.cost = _evaluate(parse(rule), {"self": own, "oldSelf": own}, result.undefined).cost
    return result


def over_budget(root: Schema) -> Iterator[tuple[FieldPath, str, str]]:
    """The field, the rule and a clause. The rule is "" where only all of them together cost too much."""
    total, is_named = 0, False
    for path, schema, repeats in _ruled(root, (), 1, {}):
        for rule in (str(mapping(entry).get("rule")) for entry in sequence(schema[CEL_RULES])):
            with suppress(ParseError):
                cost = 0 if is_templated(rule) else compiled(rule, schema, not path.steps).cost
                cost *= _REQUEST_BYTES // (_shortest(schema) + 1) if repeats is None else repeats
                total += cost
                if cost > _RULE_BUDGET:
                    is_named = True
                    yield path, rule, f"has the rule {brief(rule)}, which costs {_times(cost, _RULE_BUDGET)}"
    if total > _SCHEMA_BUDGET and not is_named:
        yield FieldPath(), "", f"has rules that together cost {_times(total, _SCHEMA_BUDGET)}"


def _times(cost: int, budget: int) -> str:
    return f"{'over 100' if cost > 100 * budget else f'{cost / budget:.2f}'} times the budget"


def _ruled(
    schema: Schema, steps: tuple[str, ...], repeats: int | None, plain: dict[int, Schema]
) -> list[tuple[FieldPath, Schema, int | None]]:
    """Each schema that has rules, with how often an object can hold it. None where no limit says.

    `plain` gathers those with none at any depth: an embedded type is one object, wherever it recurs.
    """
    found = [(FieldPath(steps), schema, repeats)] if CEL_RULES in schema else []
    for step, child in children(schema).items():
        below = repeats
        if step in (ITEMS, VALUES) and repeats is not None:
            limit = _limit(schema, "maxItems" if step == ITEMS else "maxProperties")
            below = None if limit is None else repeats * limit
        if (CEL_RULES in child or child.get("type") in ("object", "array")) and id(child) not in plain:
            found += _ruled(child, (*steps, step), below, plain)
    if not found:
        plain[id(schema)] = schema
    return found


def _limit(schema: Schema, keyword: str) -> int | None:
    value = schema.get(keyword)
    return None if value is None else max(value, 0) if isinstance(value, int) else 0


def _shortest(schema: Schema) -> int:
    """The bytes of the smallest JSON that fits."""
    kind, fields = type_of(schema), properties(schema)
    if kind == "string":
        return _TIMES.get(str(schema.get("format")), (2,))[0]
    needed = {name: mapping(fields[name]) for name in strings(schema.get("required")) if name in fields}
    sizes = (
        len(name) + _shortest(each) + 4 for name, each in needed.items() if "default" not in each and type_of(each)
    )
    return _SHORTEST.get(kind, 2) + sum(sizes)


def _largest(schema: Schema) -> int:
    """The most bytes of a string, or elements of a list or map."""
    kind, room = type_of(schema), _REQUEST_BYTES - 2
    if kind == "string" and str(schema.get("format")) in _TIMES:
        return _TIMES[schema["format"]][1]
    if kind in ("string", "int-or-string"):
        if (length := _limit(schema, "maxLength")) is not None:
            return length if schema.get("format") == "byte" else 4 * length
        return max(map(len, strings(schema.get("enum"))), default=room)
    for keyword, limit, frame in (("items", "maxItems", 1), ("additionalProperties", "maxProperties", 6)):
        if isinstance(schema.get(keyword), dict):
            most = _limit(schema, limit)
            return room // (_shortest(schema[keyword]) + frame) if most is None else most
    return int(kind in _SHORTEST)


def _of(cost: int, schema: Schema) -> _Value:
    return _Value(cost, schema, _largest(schema))


def _element(schema: Schema) -> Schema:
    return mapping(schema.get("items") or schema.get("additionalProperties"))


def _evaluate(node: Node, scope: Mapping[str, Schema], undefined: list[str]) -> _Value:
    if node.kind == "name":
        return _of(1, scope.get(node.text, {}))
    if node.kind in ("string", "constant"):
        return _Value(0, size=len(node.text) if node.kind == "string" else 1)
    if node.kind == "method" and node.text in _BINDS:
        return _loop(node, scope, undefined)
    parts = [_evaluate(part, scope, undefined) for part in node.parts]
    cost = sum(part.cost for part in parts)
    if node.kind == "field":
        return _of(cost + bool(parts[0].schema), _field(parts[0].schema, node.text, undefined))
    if node.kind in ("list", "map"):
        return _Value(cost + 10, size=len(parts)) if node.kind == "list" else _Value(cost + 30, size=len(parts) // 2)
    if node.text == "?":
        return _Value(cost - min(parts[1].cost, parts[2].cost))
    if node.text == "[]":
        return _of(cost + 1, _element(parts[0].schema))
    if node.text in ("has", "&&", "||"):
        return _Value(cost - (node.text == "has" and cost > 1), size=1)
    keeps_size = node.text in ("lowerAscii", "upperAscii", "substring", "trim", "split")
    return _Value(cost + _call_cost(node.text, parts), size=parts[0].size if keeps_size and parts else 1)


def _field(schema: Schema, name: str, undefined: list[str]) -> Schema:
    if type_of(schema) != "object" or schema.get("additionalProperties"):
        return mapping(schema.get("additionalProperties"))
    fields = dict(properties(schema))
    if schema.get(EMBEDDED):
        metadata = {"type": "object", "properties": {**_NAMES, **properties(mapping(fields.get("metadata")))}}
        fields = {"apiVersion": _TEXT, "kind": _TEXT, **fields, "metadata": metadata}
    if name not in fields and not any(map(is_templated, fields)):
        undefined.append(name)
    return mapping(fields.get(name))


def _loop(node: Node, scope: Mapping[str, Schema], undefined: list[str]) -> _Value:
    subject, *arguments = node.parts
    over = _evaluate(subject, scope, undefined)
    has_two = node.text.startswith("transform") or (len(arguments) == 3 and node.text != "map")
    names = [each.text for each in arguments[: 1 + has_two]]
    bound: dict[str, Schema] = {name: {} for name in names}
    if names and node.text in _LOOPS and (has_two or type_of(over.schema) == "array"):
        bound[names[-1]] = _element(over.schema)
    body = sum(_evaluate(each, {**scope, **bound}, undefined).cost for each in arguments[len(names) :])
    cost = over.cost + 1 + (over.size * (body + _LOOPS[node.text]) if node.text in _LOOPS else body)
    if node.text == "filter" and type_of(over.schema) == "array":
        return _Value(cost + 10, {"type": "array", "items": _shape(_element(over.schema))}, over.size)
    return _Value(cost, size=over.size if node.text in ("map", "filter") else 1)


def _shape(schema: Schema) -> Schema:
    """A computed list keeps its type, but not every release of the server keeps the sizes within it."""
    fields: dict[str, Schema] = {name: {} for name in properties(schema)}
    return {**schema, "properties": fields} if fields else {}


def _call_cost(name: str, parts: list[_Value]) -> int:
    first, last = (parts[0].size, parts[-1].size) if parts else (0, 0)
    if name in ("==", "!=", "<", "<=", ">", ">="):
        return _tenth(min(first, last))
    if name == "in":
        return 1 if type_of(parts[-1].schema) == "object" else last
    if name in ("matches", "find", "findAll") and len(parts) > 1:
        return _tenth(first + 1) * math.ceil(parts[1].size / 4)
    if name == "contains" and len(parts) == 2:
        return _tenth(first) * _tenth(last)
    if name in ("startsWith", "endsWith"):
        return _tenth(last)
    return _tenth(first * _READS[name]) if name in _READS else 1


def _tenth(size: int) -> int:
    return -(-size // 10)
