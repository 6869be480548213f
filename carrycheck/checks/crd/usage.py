"""Where else the repository speaks of what changed: the Go field, and manifests that still use it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from carrycheck.checks.crd import rules
from carrycheck.checks.crd.catalogue import Catalogue, Document, Standing, names_kind, own_files, standing
from carrycheck.checks.crd.model import ITEMS, VALUES, Change, Crd, mapping, sequence, spelled
from carrycheck.conventions import roles
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.findings import Place
from carrycheck.languages.data import yaml_text

# API types live in such files by convention, which spares a search of all Go code.
_API_FILE = re.compile(r"(?:^|/)(?:apis?|v\d+(?:(?:alpha|beta)\d+)?)/|types[^/]*$")
_JSON_NAME = re.compile(r'json:"([^",]*)')
# A struct is the field's own when the schema's object has most of its fields. Others only share the field's name.
_LEAST_OVERLAP = 0.6


class _GoField(NamedTuple):
    symbol: str
    line: int
    siblings: frozenset[str]


class Usage:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._fields: dict[str, dict[str, list[_GoField]]] = {}
        self._manifests: dict[str, list[tuple[str, int, Document]]] = {}

    def _contents(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            with suppress(Unreadable):  # These places only add to a finding.
                yield path, self._catalogue.files.read(path)

    @cached_property
    def _go_sources(self) -> dict[str, bytes]:
        paths = [path for path in own_files(self._catalogue.files, ".go") if _API_FILE.search(path)]
        handwritten = [
            p for p in paths if not (roles.is_go_test(p) or roles.is_derived(p) or "applyconfiguration" in p)
        ]
        return {path: data for path, data in self._contents(handwritten) if b'json:"' in data}

    def defines(self, crd: Crd) -> bool:
        """Whether the repository has the Go type of the CRD's kind, which makes the CRD its own."""
        declaration = f"\ntype {crd.kind} struct".encode(errors="replace")
        own = (data for path, data in self._go_sources.items() if standing(path) is not Standing.FIXTURE)
        return any(declaration in data for data in own)

    def go_field(self, name: str, version: str, siblings: frozenset[str]) -> Place | None:
        """The best match in the version's own folder, or else in any."""
        tag = f'json:"{name}'.encode(errors="replace")
        holders = [path for path, data in self._go_sources.items() if tag + b'"' in data or tag + b"," in data]
        own = [path for path in holders if f"/{version}/" in f"/{path}"]
        for paths in (own, holders):
            if ranked := [row for path in paths for row in self._matches(path, name, siblings)]:
                _, path, line, symbol = min(ranked)
                return Place(f"Go field {symbol}", self._catalogue.root + path, line, self._catalogue.revision)
        return None

    def _matches(self, path: str, name: str, siblings: frozenset[str]) -> Iterator[tuple[int, str, int, str]]:
        if path not in self._fields:
            try:
                self._fields[path] = _fields_of(self._go_sources[path])
            except ParseError:  # The place only adds to a finding.
                self._fields[path] = {}
        for field in self._fields[path].get(name, ()):
            shared = len(field.siblings & siblings)
            if shared >= _LEAST_OVERLAP * len(field.siblings):
                yield -shared, path, field.line, field.symbol

    def manifests(self, crd: Crd, change: Change) -> Iterator[Place]:
        """Objects of the CRD's kind that use what the change took away."""
        gone = (rules.REMOVED, rules.VERSION_REMOVED, rules.VERSION_UNSERVED, rules.FIELD_REMOVED, rules.ENUM_NARROWED)
        if change.rule not in gone:
            return
        word = change.path.name if change.path else change.version
        allowed = set(map(spelled, change.new)) if change.rule is rules.ENUM_NARROWED else set()
        for path, first_line, document in self._of_kind(crd.kind):
            if word not in document.text:
                continue
            with suppress(ParseError):
                for keys, manifest in document.objects:
                    group, _, version = str(manifest.get("apiVersion")).partition("/")
                    ours = (group, manifest.get("kind")) == (crd.spec.get("group"), crd.kind)
                    if ours and change.version in ("", version):
                        used = _values_at(manifest, change.path.steps if change.path else (".apiVersion",), keys)
                        if where := next((at for at, value in used if spelled(value) not in allowed), None):
                            line = first_line - 1 + document.locator.line(where)
                            yield Place("still used in", self._catalogue.root + path, line)

    def _of_kind(self, kind: str) -> list[tuple[str, int, Document]]:
        if kind not in self._manifests:
            paths = [path for path in self._catalogue.paths if not self._catalogue.documents(path)]
            self._manifests[kind] = [
                (path, line, Document(text))
                for path, data in self._contents(paths)
                if kind.encode(errors="replace") in data
                for line, text in yaml_text.documents(decode(data))
                if names_kind(text, kind)
            ]
        return self._manifests[kind]


def _values_at(value: Any, steps: tuple[str, ...], keys: yaml_text.Keys) -> Iterator[tuple[yaml_text.Keys, Any]]:
    if not steps:
        yield keys, value
        return
    below: list[tuple[str | int, Any]] = [*enumerate(sequence(value))]
    if steps[0] != ITEMS:
        below = [(key, item) for key, item in mapping(value).items() if steps[0] in (VALUES, f".{key}")]
    for key, item in below:
        yield from _values_at(item, steps[1:], (*keys, key))


def _fields_of(source: bytes) -> dict[str, list[_GoField]]:
    """The fields of the file's structs, by their JSON name."""
    from carrycheck.languages.go import syntax

    found: dict[str, list[_GoField]] = {}
    declarations = [node for node in syntax.parse(source).root.named_children if node.type == "type_declaration"]
    for spec in (spec for declaration in declarations for spec in syntax.children(declaration)):
        members = [member for body in syntax.children(spec.child_by_field_name("type")) for member in body.children]
        tags = [(member, _JSON_NAME.search(syntax.text(member.child_by_field_name("tag")))) for member in members]
        named = {tag[1]: member for member, tag in tags if tag and tag[1] not in ("", "-")}
        for name, member in named.items():
            symbol = ".".join(syntax.text(node.child_by_field_name("name")) or name for node in (spec, member))
            found.setdefault(name, []).append(_GoField(symbol, syntax.line(member), frozenset(named)))
    return found
