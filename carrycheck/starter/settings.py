"""The values, modules and lines that the fork put into upstream's files, or took out. A version may rise."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

from carrycheck.conventions.versions import without_versions
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import templates
from carrycheck.languages.data.yaml import Node
from carrycheck.languages.go import gomod
from carrycheck.model.facts import NAME, Fact, Kind, telling
from carrycheck.model.inventory import CarriedUnit

Item = dict[str, Any]  # One item of `require`, as it is written.

_VERSION = re.compile(r"\d+\.\d+|[0-9a-f]{40}|@v\d|\w/[\w.-]+:v?\d")
_YAML = re.compile(r"\.(?:ya?ml|json)(?:\.\w*t\w*pl|\.template)?$")
# What a workload is made of, the most telling first.
_TELLING = [
    re.compile(each) for each in (r"ontainers$", r"image$|newName$", r"(?:args|command)$", r"(?i)port", r"env\b")
]
_ACTION = re.compile("[\ue000-\ue0ff]")  # What `templates` has hidden.
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+\d+")  # A patch is made anew for each version of what it patches.
# Output, comments, and lines that only open a block or set a variable to nothing.
_SAYS_NOTHING = re.compile(r"@?(?:echo|printf|info|log)\b|#|//|\.PHONY|[\w.-]+ ?[:=]\W*$|\W*\w{,5}\W*$")
_PASSAGE_GAP = 3
T = TypeVar("T")
_LISTS_IN_ORDER = (".cfg", ".list", ".order")


def lines(fork: Snapshot, upstream: Snapshot, carry: CarriedUnit) -> Iterator[Item]:
    """Those with the most words that upstream's file lacks come first."""
    try:
        ours, theirs = (_spaced(tree, carry.path) for tree in (fork, upstream))
    except Unreadable:
        return
    if any(_HUNK.match(text) for text in ours):
        return
    known = set(NAME.findall("\n".join(theirs)))
    ranked = sorted(_said(ours, carry.added), key=lambda text: -len(set(NAME.findall(text)) - known))
    for text in _spread([(ours.index(text), text) for text in ranked]):
        following = (each for each in ours[ours.index(text) :] if each in theirs and not _SAYS_NOTHING.match(each))
        if carry.path.endswith(_LISTS_IN_ORDER) and text not in theirs and (below := next(following, None)):
            yield {"order": [text, below], "in": carry.path}
        else:
            yield {"line": text, "in": carry.path, **_newer(text)}
    for text in _said(theirs, carry.removed) if not telling(carry.added) else ():
        yield {"absent": {"line": text, "in": carry.path}}


def modules(fork: Snapshot, carry: CarriedUnit) -> Iterator[Item]:
    """`replace` lines come first: they are how a fork fixes a flaw in a dependency."""
    try:
        written, module = _spaced(fork, carry.path), fork.parsed(carry.path, gomod.parse)
    except Unreadable:
        return
    added = {fact.line for fact in carry.added}
    for each in sorted(module.directives, key=lambda each: (each.verb != "replace", each.indirect)):
        if each.verb in ("replace", "require") and each.line in added:
            text = written[each.line - 1].partition(" //")[0]
            yield {"line": text, "in": carry.path, **_newer(text)}


def values(fork: Snapshot, carry: CarriedUnit) -> list[Item]:
    """Of a manifest or its template: containers, images, flags, ports and variables before the rest."""
    try:
        documents = fork.parsed(carry.path, templates.documents) if _YAML.search(carry.path) else []
    except Unreadable:
        return []
    added, found = {fact.line for fact in carry.added}, list[tuple[int, Item]]()
    for document in documents:
        names = {key: node.text for key in ("kind", "metadata.name") if (node := document.get(*key.split(".")))}
        names = {key: name for key, name in names.items() if not _ACTION.search(name)}
        where = {"where": names} if len(documents) > 1 and names else {}
        for path, verb, node in _settings(document, "", added):
            is_literal = not _ACTION.search(path + json.dumps(node.plain(), ensure_ascii=False))
            if is_literal and "\n" not in node.text and path not in (".apiVersion", ".kind"):
                newer = _newer(node.text)
                item = {"yaml": path, "in": carry.path, **where, verb: node.text if newer else node.plain(), **newer}
                found.append((node.line, item))
    return _spread(sorted(found, key=lambda pair: [not each.search(pair[1]["yaml"]) for each in _TELLING]))


def _spread(ranked: list[tuple[int, T]]) -> list[T]:
    """Each comes with its line. Passages take turns, since each may be lost by itself."""
    starts: dict[int, int] = {}
    for line in sorted({line for line, _ in ranked}):
        starts[line] = next((starts[above] for above in range(line - _PASSAGE_GAP, line) if above in starts), line)
    turns = Counter[int]()
    numbered = []
    for line, item in ranked:
        turns[starts[line]] += 1
        numbered.append((turns[starts[line]], item))
    return [item for _, item in sorted(numbered, key=lambda pair: pair[0])]


def _spaced(tree: Snapshot, path: str) -> list[str]:
    return [" ".join(line.split()) for line in tree.text(path).split("\n")]


def _said(source: list[str], facts: tuple[Fact, ...]) -> list[str]:
    numbers = {
        fact.line for fact in facts if not fact.is_logging and not fact.is_incidental and fact.kind is not Kind.CONTENT
    }
    texts = dict.fromkeys(source[number - 1] for number in sorted(numbers) if 0 < number <= len(source))
    return [text for text in texts if text.isprintable() and not _SAYS_NOTHING.match(text)]


def _newer(text: str) -> Item:
    return {"versions": "at-least"} if _VERSION.search(text) and without_versions(text) != text else {}


def _settings(node: Node, path: str, added: set[int]) -> Iterator[tuple[str, str, Node]]:
    """The path, `equals` or `contains`, and the value."""
    for key, child in node.mapping.items():
        step = f".{key}" if re.fullmatch(r"[\w-]+", key) else f'["{key}"]'
        if isinstance(child.value, dict | list):
            yield from _settings(child, path + step, added)
        elif child.line in added and child.value is not None and not (key == "name" and path.endswith("]")):
            yield path + step, "equals", child
    for item in node.sequence:
        name = item.get("name")
        if not isinstance(item.value, dict | list):
            yield from [(path, "contains", item)] if item.line in added else ()
        elif item.get("verbs"):  # A grant means something only together with its resource.
            resources, verbs = item.get("resources") or item, item.mapping["verbs"]
            if new := [each for each in resources.sequence if each.line in added]:
                yield path, "contains", Node({"resources": Node(new[:1], item.line), "verbs": verbs}, item.line)
        else:
            if name and name.line in added:
                yield path, "contains", Node({"name": name}, item.line)
            yield from _settings(item, f"{path}[name={name.text}]" if name else f"{path}[*]", added)
