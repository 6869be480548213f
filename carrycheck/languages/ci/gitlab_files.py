"""The files of a GitLab pipeline, and how they merge into one configuration."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce

from carrycheck.languages.ci.jobs import ELSEWHERE
from carrycheck.languages.ci.nodes import EMPTY, at
from carrycheck.languages.data import yaml
from carrycheck.languages.data.yaml import Node

ENTRY = ".gitlab-ci.yml"
_MOST_INCLUDES = 150  # GitLab's own limit.


def parse(data: bytes) -> Node:
    """Without the header that declares inputs. Raises `ParseError`."""
    return next((root for root in reversed(yaml.parse(data)) if root.mapping), EMPTY)


def parse_as_foreign(data: bytes) -> Node:
    """For reading another file of its pipeline. Raises `ParseError`."""

    def moved(node: Node) -> Node:
        value = {key: moved(each) for key, each in node.mapping.items()} or list(map(moved, node.sequence))
        return replace(node, value=value or node.value, line=ELSEWHERE, text_line=ELSEWHERE)

    return moved(parse(data))


def local_includes(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each entry of an `include` that names files of this repository, with the name."""
    for entry in node.sequence or [node]:
        local = entry.get("local") or entry
        if local.text and "://" not in local.text and "$" not in local.text:
            yield entry, local


def named_files(include: Node, paths: list[str]) -> Iterator[str]:
    """`*` stays within a folder, and `**` does not."""
    for _, local in local_includes(include):
        pattern = local.text.lstrip("/").removeprefix("./")
        if "*" not in pattern:
            yield from [pattern] * (pattern in paths)
        elif pattern.count("*") <= 4:  # More make a pattern slow to match.
            expression = re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
            yield from filter(re.compile(expression).fullmatch, paths)


def members(entry: str, load: Callable[[str], Node], paths: list[str]) -> list[str]:
    """The entry file and all that it includes, the weakest first."""
    seen, found = {entry}, []

    def visit(file: str) -> None:
        for inner in named_files(at(load(file), "include"), paths):
            if inner not in seen and len(seen) <= _MOST_INCLUDES:
                seen.add(inner)
                visit(inner)
        found.append(file)

    visit(entry)
    return found


def children(root: Node, paths: list[str]) -> Iterator[str]:
    """The entry files of the pipelines that its jobs trigger."""
    return (file for job in root.mapping.values() for file in named_files(at(job, "trigger", "include"), paths))


def merged(roots: Iterable[Node]) -> Node:
    """Mappings merge at any depth. Of anything else, the last one holds."""

    def over(weak: Node, strong: Node) -> Node:
        if not weak.mapping or not strong.mapping:
            return strong
        both = {key: over(weak.mapping[key], strong.mapping[key]) for key in weak.mapping.keys() & strong.mapping}
        return replace(strong, value=weak.mapping | strong.mapping | both)

    return reduce(over, filter(lambda root: root.mapping, roots), EMPTY)
