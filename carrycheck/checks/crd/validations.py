"""The keywords that relate several values: CEL rules, and `oneOf` and its relatives."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from carrycheck.checks.crd import cel, rules
from carrycheck.checks.crd.cel_syntax import Tokens, tokens
from carrycheck.checks.crd.model import (
    CEL_RULES,
    INT_OR_STRING,
    PROSE,
    Change,
    Schema,
    brief,
    children,
    is_templated,
    mapping,
    properties,
    sequence,
    spelled,
    strings,
    takes_any_key,
)
from carrycheck.findings import Severity

_RULES_REACH = 3  # Rules seldom look more levels down.


def _new_fields(old: Schema, new: Schema, depth: int = _RULES_REACH) -> set[str]:
    """Dotted paths of fields that no stored object can have."""
    found = set()
    for name, child in properties(new).items():
        if name not in properties(old):
            if "default" not in mapping(child) and not takes_any_key(old):
                found.add(name)
        elif depth > 1:
            below = _new_fields(mapping(properties(old)[name]), mapping(child), depth - 1)
            found |= {f"{name}.{path}" for path in below}
    return found


def _new_values(old: Schema, new: Schema, prefix: str = "self", depth: int = _RULES_REACH) -> Iterator[tuple[str, str]]:
    """Values that an enum has gained, which no stored object can have, each with the way to its field."""
    if before := strings(old.get("enum")):
        yield from ((prefix, value) for value in strings(new.get("enum")) if value not in before)
    old_children = children(old) if depth else {}
    for step, child in children(new).items():
        if step in old_children:
            yield from _new_values(old_children[step], child, prefix + step, depth - 1)


def _is_optional(old: Schema, new: Schema, field: str) -> bool:
    """A default is filled in before rules run. To a rule, null is absent, and `required` is content with a null."""
    *parents, name = field.split(".")
    for parent in parents:
        old, new = (mapping(properties(each).get(parent)) for each in (old, new))
    before, after = (mapping(properties(each).get(name)) for each in (old, new))
    if before.get("nullable") and after.get("nullable"):
        return True
    return name not in strings(old.get("required")) and after.get("default") is None


def _cel_rules(schema: Schema) -> dict[tuple[Tokens, bool], str]:
    """`optionalOldSelf` makes a transition rule apply on creation too, so it is part of the rule."""
    entries = [mapping(entry) for entry in sequence(schema.get(CEL_RULES))]
    texts = [(str(entry.get("rule") or ""), bool(entry.get("optionalOldSelf"))) for entry in entries]
    return {(tokens(text), optional): " ".join(text.split()) for text, optional in texts if text}


def cel_rules(old: Schema, new: Schema) -> Iterator[Change]:
    if old.get(CEL_RULES) == new.get(CEL_RULES):
        return
    before, after = _cel_rules(old), _cel_rules(new)
    fresh, values = _new_fields(old, new), set(_new_values(old, new))
    replaced = [text for key, text in before.items() if key not in after]
    for (rule, optional), source in (item for item in after.items() if item[0] not in before):
        # A transition rule is skipped on creation, so it says nothing of what a plain rule meets there.
        held = [each for each, flag in before if "oldSelf" not in each or (flag == optional and "oldSelf" in rule)]
        known = cel.Known(held, fresh, values, partial(_is_optional, old, new))
        verdict = known.judge(rule)
        if verdict.always_holds or is_templated(source):
            continue
        unsure = not verdict.never_holds and (bool(replaced) or known.is_about_the_new(rule))
        what = "updates that were allowed" if "oldSelf" in rule else "values that were valid"
        effect = f"may reject {what}" if unsure else f"rejects {what}"
        if verdict.unguarded:
            effect = f"reads {verdict.unguarded} without has(), so an object that leaves it out is rejected"
        yield Change(
            rules.VALIDATION_TIGHTENED,
            f"has the {'changed' if replaced else 'new'} rule {brief(source)}, which {effect}",
            keyword=CEL_RULES,
            detail=source,
            old=replaced or None,
            new=source,
            severity=Severity.WARNING if unsure else None,
            evidence=(*(f"- {text}" for text in replaced), f"+ {source}") if replaced else (),
        )


def _essence(value: Any) -> Any:
    """A schema without its prose and the order of its lists."""
    if isinstance(value, list):
        return sorted(map(_essence, value), key=spelled)
    if not isinstance(value, dict):
        return value
    kept = {key: _essence(item) for key, item in value.items() if key not in PROSE and key != "properties"}
    return kept | {f".{name}": _essence(child) for name, child in properties(value).items()}


def _branches(schema: Schema, keyword: str) -> dict[str, Schema]:
    listed = [schema[keyword]] if keyword == "not" and keyword in schema else sequence(schema.get(keyword))
    branches = {spelled(_essence(branch)): mapping(branch) for branch in listed}
    either = {'{"type": "integer"}', '{"type": "string"}'}
    if schema.get(INT_OR_STRING):  # These spellings only repeat the type.
        branches.pop(spelled({"anyOf": [{"type": "integer"}, {"type": "string"}]}), None)
        return {} if branches.keys() == either else branches
    return branches


def combinators(old: Schema, new: Schema) -> Iterator[Change]:
    for keyword in ("oneOf", "anyOf", "allOf", "not"):
        if keyword not in new:
            continue
        before, after = _branches(old, keyword), _branches(new, keyword)
        added, gone = after.keys() - before.keys(), before.keys() - after.keys()
        fresh = _new_fields(old, new, 1)
        unmatched = all(fresh & set(strings(after[branch].get("required"))) for branch in added)
        harmless = {
            "oneOf": bool(before) and not gone and unmatched,
            "anyOf": bool(before) and not gone,
            "allOf": not added,
            "not": unmatched,
        }
        if not after or harmless[keyword]:
            continue
        certain = not before or (not gone if keyword == "allOf" else not added)
        text = f"has a {'changed' if before else 'new'} {keyword}, which "
        yield Change(
            rules.VALIDATION_TIGHTENED,
            text + f"{'rejects' if certain else 'may reject'} values that were valid",
            keyword=keyword,
            old=old.get(keyword),
            new=new[keyword],
            severity=None if certain else Severity.WARNING,
        )
