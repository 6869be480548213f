"""Finds the dependencies in each sort of manifest. All else in one is paths and values, as in YAML."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator

from packaging.utils import canonicalize_name

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.data import yaml
from carrycheck.languages.data.packages import requirements
from carrycheck.languages.data.yaml import Node
from carrycheck.languages.data.yaml_facts import doubled_in, facts_under
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.text.dialects import line_fact
from carrycheck.languages.units import Unit
from carrycheck.model.facts import Fact, Kind, comment

# Where dependencies stand, with the name of their group. Tools that have one group under two keys give it one name.
_LISTS = {
    "project.dependencies": "",
    "project.optional-dependencies.*": "the extra *",
    "dependency-groups.*": "*",
    "build-system.requires": "build",
    "tool.uv.dev-dependencies": "dev",
    "tool.uv.constraint-dependencies": "constraints",
    "tool.uv.override-dependencies": "overrides",
    "tool.pdm.dev-dependencies.*": "*",
    "tool.hatch.envs.*.dependencies": "the environment *",
}
_TABLES = {
    "tool.poetry.dependencies": "",
    "tool.poetry.dev-dependencies": "dev",
    "tool.poetry.group.*.dependencies": "*",
    "packages": "",
    "dev-packages": "dev",
}
_NPM = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "overrides", "resolutions")
_REMARK = re.compile(r"(?:^|\s)#(.*)")
_HASH = re.compile(r"\s--hash[= ]\S+")


def of_toml(data: bytes, language: Language) -> Outline:
    from carrycheck.languages.data import toml

    document, found = toml.parse(data), list[Fact]()
    doubled = list(doubled_in(document))
    for node, group in _groups(document, _LISTS):
        found += _taken(node, lambda _, item: requirements.of_text(item.text, group, item.line))  # noqa: B023
    for node, group in _groups(document, _TABLES):
        found += _taken(node, lambda name, item: _of_table(name, item, group))  # noqa: B023
    return _outline(data, language, [*found, *_settings(document)], doubled)


def of_package_json(data: bytes, language: Language) -> Outline:
    documents, found = yaml.parse(data), list[Fact]()
    if len(documents) != 1 or not isinstance(documents[0].value, dict):
        raise ParseError("it is no JSON object")
    doubled = list(doubled_in(document := documents[0]))
    for node, group in _groups(document, {key: key for key in _NPM} | {"dependencies": ""}):
        found += _taken(node, lambda name, item: _of_npm(name, item, group))  # noqa: B023
    return _outline(data, language, [*found, *_settings(document)], doubled)


def json_fault(data: bytes) -> ParseError | None:
    try:
        json.loads(decode(data))
    except json.JSONDecodeError as error:
        return ParseError("not valid JSON", error.lineno)
    except (RecursionError, ValueError):
        return ParseError("not valid JSON")
    return None


def of_requirements(data: bytes, language: Language, group: str) -> Outline:
    found, joined, first = list[Fact](), "", 0
    for number, line in enumerate([*decode(data).split("\n"), ""], 1):
        first, joined = first if joined else number, joined + _REMARK.sub("", line).rstrip()
        if joined.endswith("\\"):
            joined = f"{joined[:-1]} "
            continue
        if written := _HASH.sub("", joined).strip():
            option = line_fact(re.sub(r"^(--[\w-]+)=", r"\1 ", written), first)
            facts = requirements.of_text(written, group, first) or [option]
            found += [fact._replace(said_in=range(first, number + 1)) for fact in facts]
        joined = ""
    return _outline(data, language, found, [])


def _outline(data: bytes, language: Language, facts: list[Fact], doubled: list[tuple[str, int]]) -> Outline:
    source, seen = decode(data), Counter[str]()
    for fact in facts:
        seen[fact.slot] += 1
        if fact.kind is Kind.REQUIREMENT and seen[fact.slot] > 1 and fact.slot and not fact.slot.endswith(")"):
            doubled.append((fact.slot, fact.line))
    result = Outline(language, doubled=doubled)
    result.add(Unit("", 1, source, lambda: sorted(facts, key=lambda fact: fact.line)))
    lines = enumerate(map(str.strip, source.split("\n")), 1)
    if remarks := [comment(line.strip("#"), number) for number, line in lines if line[:1] == "#" and line.strip("# ")]:
        result.add(Unit("#", 1, "\n".join(fact.key for fact in remarks), lambda: remarks))
    return result


def _settings(document: Node) -> Iterator[Fact]:
    """A table or a list that its dependencies were taken out of says nothing."""
    return (fact for fact in facts_under(document) if not fact.key.endswith(" = null"))


def _groups(document: Node, places: dict[str, str]) -> Iterator[tuple[Node, str]]:
    for path, group in places.items():
        found = [(document, group)]
        for step in path.split("."):
            found = [
                (child, name.replace("*", canonicalize_name(key)) if step == "*" else name)
                for node, name in found
                for key, child in node.mapping.items()
                if step in (key, "*")
            ]
        yield from found


def _taken(holder: Node, read: Callable[[str, Node], list[Fact]]) -> list[Fact]:
    """The facts of the entries that are dependencies. The holder keeps the others."""
    found, kept = [], []
    for key, item in (*holder.mapping.items(), *(("", item) for item in holder.sequence)):
        found += (facts := read(key, item))
        kept += [(key, item)] if not facts or item.mapping else []
    if found:
        holder.value = (dict(kept) if holder.mapping else [item for _, item in kept]) or None
    return found


def _of_npm(name: str, item: Node, group: str) -> list[Fact]:
    return requirements.of_pair(name, item.text, group, item.line) if name and isinstance(item.value, str) else []


def _of_table(name: str, item: Node, group: str) -> list[Fact]:
    """Of a table, the version and the extras are taken. Its source and its markers stay as settings."""
    if not name or not isinstance(item.value, str | dict):
        return []
    version, extras = item.mapping.pop("version", item), item.mapping.pop("extras", item)
    wanted = f"=={version.text}" if version.text[:1].isdigit() else version.text
    names = [each.text for each in extras.sequence]
    return requirements.of_pair(canonicalize_name(name), wanted, group, version.line, names)
