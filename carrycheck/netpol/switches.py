"""The values of a chart that switch its policies on, read from the conditions in a template."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from carrycheck.files import decode

_EVENT = re.compile(
    r"\{\{-?\s*(?P<verb>else\s+(?:if|with)|if|with|range|define|block|else|end)\b(?P<condition>[^}]*)"
    r"|\{\{-?\s*(?P<variable>\$\w+)\s*:=(?P<value>[^}]*)"
    r"|^\s*kind:\s*[\"']?(?P<kind>\w+)",
    re.MULTILINE,
)
_TERM = re.compile(
    r"""(?:\b(?P<operator>not|eq|ne)\b[\s(]*(?:"(?P<before>[\w.-]+)"\s+)?)?"""
    r"""\$?\.Values\.(?P<name>[\w.]+)\)?(?:\s+"(?P<after>[\w.-]+)")?"""
)
_NAME = re.compile(r"\$\w+|(?<![\w$)])\.(?!Values\b)(?=\w)")

Value = bool | str


class Switches(NamedTuple):
    """By their dotted names."""

    of_policies: dict[str, Value]  # Without these, a policy is not rendered.
    of_rules: dict[str, Value]  # These add something within one.


def in_template(path: str, template: bytes) -> Switches:
    """`path` is within the chart. The values of a subchart stand under its name."""
    prefix = "".join(f"{name}." for name in re.findall(r"(?:^|/)charts/([\w-]+)(?=/)", path))
    found, names, is_in_policy = Switches({}, {}), dict[str, str](), False
    blocks: list[tuple[dict[str, Value], str]] = []  # What each open block needs, and what `.` stands for in it.
    # `(.Values.a).b` is `.Values.a.b` that does not fail without `a`.
    for event in _EVENT.finditer(decode(template).replace(").", ".")):
        verb, dot = event["verb"], blocks[-1][1] if blocks else "."
        if event["kind"]:
            is_in_policy = event["kind"] == "NetworkPolicy"
            for needs, _ in blocks if is_in_policy else ():
                found.of_policies.update(needs | found.of_policies)
        elif event["variable"]:
            names[event["variable"]] = _spelled_out(event["value"], names, dot).strip(" -")
        elif verb in ("else", "end"):
            needs, _ = blocks.pop() if blocks else ({}, "")
            opposite: dict[str, Value] = {name: not value for name, value in needs.items() if isinstance(value, bool)}
            blocks += [(opposite if len(needs) == 1 else {}, blocks[-1][1] if blocks else ".")] * (verb == "else")
        else:
            del blocks[len(blocks) - verb.startswith("else") :]
            condition = _spelled_out(event["condition"], names, dot)
            needs = dict(_needs(condition, prefix)) if verb.endswith(("if", "with")) else {}
            blocks.append((needs, f"{condition.strip(' -')}." if verb.endswith("with") else dot))
            found.of_rules.update({name: True for name, value in needs.items() if is_in_policy and value is True})
    return found


def _spelled_out(expression: str, names: dict[str, str], dot: str) -> str:
    return _NAME.sub(lambda name: dot if name[0] == "." else names.get(name[0], name[0]), expression)[:1000]


def _needs(condition: str, prefix: str) -> Iterator[tuple[str, Value]]:
    for term in _TERM.finditer(condition):
        name = term["name"] if term["name"].startswith("global.") else prefix + term["name"]
        if term["operator"] != "ne":
            word = term["operator"] == "eq" and (term["before"] or term["after"])
            yield name, word or term["operator"] != "not"


def to_set(wanted: dict[str, Value], defaults: list[dict[str, Any]]) -> tuple[str, ...]:
    """As `--set` takes them. `defaults` are the values of each version of the chart.

    A list, a mapping or a number cannot be made up, and to replace one would only break the template.
    """

    def is_switch(name: str, value: Value) -> bool:
        given = [_at(each, name) for each in defaults] or [None]
        is_parent = any(other.startswith(f"{name}.") for other in wanted)
        is_off = any((each if isinstance(value, str) else bool(each)) != value for each in given)
        return is_off and not is_parent and all(each is None or type(each) is type(value) for each in given)

    settings = ((name, value) for name, value in sorted(wanted.items()) if is_switch(name, value))
    return tuple(f"{name}={value if isinstance(value, str) else str(value).lower()}" for name, value in settings)


def _at(values: Any, name: str) -> Any:
    for key in name.split("."):
        values = values.get(key) if isinstance(values, dict) else None
    return values
