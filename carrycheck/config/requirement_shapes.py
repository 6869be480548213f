"""The shape of an item of `require`."""

from __future__ import annotations

from typing import Any

from carrycheck.config import requirements as kinds
from carrycheck.config.shapes import SCALAR, Choice, Data, Items, Key, OneOf, Record, Table, Text
from carrycheck.languages.data import yaml_path


def _go_pattern(text: str) -> object:
    from carrycheck.languages.go import patterns

    return patterns.parse(text)


def _yaml_value(**values: Any) -> kinds.YamlValue:
    requirement = kinds.YamlValue(**values)
    for path in requirement.where:
        yaml_path.parse(path)
    return requirement


_NAME = Text("a name such as `pkg.Func` or `Type.Method`", r"(?:[^\s()*]*[./])?[^\s()*./]+")
_FUNCTION = "The function, as `Func`, `pkg.Func` or `Type.Method`."
_IN = Key(_NAME, _FUNCTION, attribute="within")
_ENTRY = Key(_NAME, "An entry point from which a chain of calls must lead there.")
_FILES = Key(Text("a path or pattern"), "The file, as a gitignore pattern.", required=True, attribute="within")
_LINE = Text("one line", r"[^\n]+", types=SCALAR)
_VERSIONS = Key(
    Choice({"exact": False, "at-least": True}),
    "With `at-least`, each version in it may be newer, and a digest may be another.",
    attribute="allows_newer",
)
TAGS = Items(Text("a build tag", r"[A-Za-z0-9_.]+"))

_PRESENT = {
    "call": Record(
        kinds.Call,
        {
            "call": Key(_NAME, "The function or method that must be called.", required=True),
            "in": _IN,
            "reachable-from": _ENTRY,
            "with": Key(
                Items(Text("a Go expression", check=_go_pattern, types=SCALAR)),
                "Its arguments in order, as Go patterns: `$_` is any one, and `$$$` any number.",
                attribute="arguments",
            ),
        },
    ),
    "gate": Record(
        kinds.Gate,
        {
            "gate": Key(_NAME, "The symbol on which the condition depends.", required=True),
            "in": Key(_NAME, _FUNCTION, required=True, attribute="within"),
            "before": Key(_NAME, "The call that the gate guards."),
            "reachable-from": _ENTRY,
        },
    ),
    "test": Record(
        kinds.GoTest,
        {
            "test": Key(Text(), "A test function, `Test/subtest`, `Suite.Test`, or the text of a spec.", required=True),
            "in": Key(Text(), "Its folder or file, where two tests share the name.", attribute="within"),
            "tags": Key(TAGS, "The build tags with which it is run."),
        },
    ),
    "symbol": Record(
        kinds.Symbol, {"symbol": Key(_NAME, "A function, type, constant, variable or `Type.Field`.", required=True)}
    ),
    "pattern": Record(
        kinds.Pattern,
        {
            "pattern": Key(Text("Go code", check=_go_pattern), "Go code with `$name`, `$_` and `$$$`.", required=True),
            "in": _IN,
            "reachable-from": _ENTRY,
        },
    ),
    "file": Record(kinds.File, {"file": Key(Text(), "A file, as a gitignore pattern.", required=True)}),
    "line": Record(
        kinds.Line,
        {
            "line": Key(_LINE, "A whole line of text.", required=True, attribute="text"),
            "in": _FILES,
            "versions": _VERSIONS,
        },
    ),
    "order": Record(
        kinds.Order,
        {
            "order": Key(
                Items(_LINE), "Whole lines, which must stand in this order.", required=True, attribute="lines"
            ),
            "in": _FILES,
        },
    ),
    "yaml": Record(
        _yaml_value,
        {
            "yaml": Key(
                Text("a YAML path", check=yaml_path.parse),
                "Such as `.spec.ports[name=web].port`.",
                required=True,
                attribute="path",
            ),
            "in": _FILES,
            "where": Key(Table(Data()), "Picks the document by the values at these paths, such as `kind: Role`."),
            "equals": Key(Data(), "The value that the path must have."),
            "contains": Key(Data(), "An item of the list, some keys of the mapping, or a part of the text."),
            "versions": _VERSIONS,
        },
    ),
}
_ABSENT = OneOf({kind: shape for kind, shape in _PRESENT.items() if kind not in ("gate", "test")})
REQUIREMENT = OneOf(
    {
        **_PRESENT,
        "policy": Record(
            kinds.PolicyAllows,
            {
                "policy": Key(_NAME, "The Go function that builds the NetworkPolicy.", required=True),
                "allows-egress": Key(
                    Items(Text("a destination", check=kinds.egress_target), at_least_one=True),
                    "dns, kube-api, internet, `ADDRESS:PORT`, or `POD:PORT` for a pod under `network`.",
                    required=True,
                ),
            },
        ),
        "absent": Record(kinds.Absent, {"absent": Key(_ABSENT, "A requirement that must not hold.", required=True)}),
    }
)
