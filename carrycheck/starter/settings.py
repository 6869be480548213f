"""The values and lines that the fork put into one of upstream's other files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import yaml
from carrycheck.languages.data.yaml import Node
from carrycheck.languages.go import gomod
from carrycheck.model.inventory import CarriedUnit

Item = dict[str, Any]  # One item of `require`, as it is written.

# Versions, digests and images change with every release. Pinning one would fail the next routine update.
_VOLATILE = re.compile(r"\d+\.\d+|[0-9a-f]{12}|@v\d|:latest|[Ii]mage|newTag|newName|^FROM ", re.MULTILINE)
_SKIPPED_FILES = re.compile(r"(?:^|/)(?:go\.(?:mod|work)|OWNERS\w*|CODEOWNERS|PROJECT)$")
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+\d+")  # A patch is made anew for each version of what it patches.
_SHORTEST_LINE = 8  # A shorter one, such as `fi` or `done`, is in every file.


def lines(fork: Snapshot, carry: CarriedUnit) -> Iterator[Item]:
    try:
        written = [] if _SKIPPED_FILES.search(carry.path) else fork.text(carry.path).split("\n")
    except Unreadable:
        return
    if any(_HUNK.match(text) for text in written):
        return
    for number in sorted({fact.line for fact in carry.added if 0 < fact.line <= len(written)}):
        text = " ".join(written[number - 1].split())
        if len(text) >= _SHORTEST_LINE and text.isprintable() and not _VOLATILE.search(text):
            yield {"line": text, "in": carry.path}


def replacements(fork: Snapshot, carry: CarriedUnit) -> Iterator[Item]:
    """`replace` lines are how a fork fixes a flaw in a dependency, and there the version is the point."""
    try:
        written, module = fork.text(carry.path).split("\n"), fork.parsed(carry.path, gomod.parse)
    except Unreadable:
        return
    added = {fact.line for fact in carry.added}
    for each in module.directives:
        if each.verb == "replace" and each.line in added:
            yield {"line": " ".join(written[each.line - 1].partition("//")[0].split()), "in": carry.path}


def values(fork: Snapshot, carry: CarriedUnit) -> Iterator[Item]:
    if carry.symbol.startswith("CustomResourceDefinition/"):  # It is generated, and its Go fields are pinned.
        return
    try:
        documents = fork.parsed(carry.path, yaml.parse)
    except Unreadable:  # A template.
        yield from lines(fork, carry)
        return
    added = {fact.line for fact in carry.added}
    for document in documents:
        names = {key: node.plain() for key in ("kind", "metadata.name") if (node := document.get(*key.split(".")))}
        where = {"where": names} if len(documents) > 1 and names else {}
        for path, verb, node in _settings(document, "", added):
            is_lasting = not _VOLATILE.search(f"{path} {json.dumps(node.plain())}") and "\n" not in node.text
            if is_lasting and path not in (".apiVersion", ".kind"):
                yield {"yaml": path, "in": carry.path, **where, verb: node.plain()}


def _settings(node: Node, path: str, added: set[int]) -> Iterator[tuple[str, str, Node]]:
    """The path, `equals` or `contains`, and the value. A new entry of a list is pinned by its name alone."""
    for key, child in node.mapping.items():
        step = f".{key}" if re.fullmatch(r"[\w-]+", key) else f'["{key}"]'
        if isinstance(child.value, dict | list):
            yield from _settings(child, path + step, added)
        elif child.line in added and child.value is not None:
            yield path + step, "equals", child
    for item in node.sequence:
        name = item.get("name")
        if not isinstance(item.value, dict | list):
            yield from [(path, "contains", item)] if item.line in added else ()
        elif name and name.line in added:
            yield path, "contains", Node({"name": name}, item.line)
        elif item.get("verbs"):  # A grant means something only together with its resource.
            resources = item.get("resources") or item
            if new := [each for each in resources.sequence if each.line in added]:
                yield path, "contains", Node({"resources": Node(new[:1], item.line)}, item.line)
        else:
            yield from _settings(item, f"{path}[name={name.text}]" if name else f"{path}[*]", added)
