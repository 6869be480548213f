"""The objects of a manifest or a template, of which only those that hold a word are parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml, yaml_text
from carrycheck.languages.data.yaml import Node

_DEFINITION = re.compile(r"(?m)^kind: CustomResourceDefinition\b")
_KIND = re.compile(r"(?m)^kind: *(\w+)")


@dataclass(frozen=True)
class Manifest:
    root: Node
    offset: int  # The lines before it in its file.
    kind: str

    @property
    def name(self) -> str:
        return shown(self.root.text_at("metadata", "name"))


def texts(node: Node, key: str) -> list[str]:
    found = node.get(key)
    return [each.text for each in found.sequence] if found else []


def shown(name: str) -> str:
    return name.replace(yaml_text.PLACEHOLDER, "{{...}}")


def is_source_of_copies(path: str) -> bool:
    """Charts and bundles are mostly made from the plain manifests, so a finding is placed in those."""
    return not re.search(r"templates/|bundle|clusterserviceversion|(?:^|/)install", path)


def holding(data: bytes, key: str, within: str) -> Iterator[Manifest]:
    """The documents with a key. Of a template that is no YAML, the blocks under `within`. Raises `ParseError`."""
    if key.encode() not in data and b"\0" not in data[:4]:  # UTF-16 hides the word from a search of the bytes.
        return
    for line, written in yaml_text.documents(yaml.source(data)):
        if key not in written or _DEFINITION.search(written):
            continue
        document = yaml_text.without_template(written) if "{{" in written else written
        try:
            roots = yaml.parse(document.encode())
        except ParseError as error:
            blocks = list(re.finditer(rf"(?m)^( *){within}:.*\n(?:\1[ -].*\n| *(?:#.*)?\n)*", document + "\n"))
            if document == written or not blocks:
                raise ParseError(error.cause, line - 1 + (error.line or 1)) from error
            for block in blocks:
                kind = "".join(_KIND.findall(document, 0, block.start())[-1:])
                offset = line - 1 + document.count("\n", 0, block.start())
                yield Manifest(yaml.parse(block[0].encode())[0], offset, kind)
            continue
        for root in roots:
            items = root.get("items") if root.text_at("kind").endswith("List") else None
            yield from (
                Manifest(each, line - 1, each.text_at("kind")) for each in (items.sequence if items else [root])
            )
