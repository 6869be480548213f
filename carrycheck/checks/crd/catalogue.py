"""Finds the CRDs of a tree by content. A document is parsed once, whichever files and trees hold it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, Protocol

from carrycheck.checks.crd.model import KIND, Crd, objects_in
from carrycheck.conventions import roles
from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import is_binary
from carrycheck.languages import layout
from carrycheck.languages.data import yaml, yaml_text
from carrycheck.languages.data.yaml_blocks import Loader

SUFFIXES = (".yaml", ".yml", ".json", ".tpl", ".tmpl", ".gotmpl", ".yaml.in")
_BUNDLE_MANIFEST = re.compile(r"(?i)clusterserviceversion|csv|(?:^|/)(?:manifests|bundle|olm)[^/]*/")
_DEFINES = re.compile(r"""\b(?:names|versions|conversion)["']?\s*:""")
_TEMPLATE_ACTION = re.compile(r"(?:^|[:-] )[ \t]*\{\{|\{\{-? *(?:\.[A-Z]|include\b|[\"`])", re.MULTILINE)


class Files(Protocol):
    """A snapshot, or a folder on disk."""

    def files(self, *suffixes: str) -> Iterator[str]: ...

    def read(self, path: str) -> bytes: ...

    def oid(self, path: str) -> str | None: ...

    def expect(self, paths: Iterable[str]) -> None: ...


class Standing(IntEnum):
    """How much a copy says of the product. Only the copies of a CRD's best standing are compared."""

    LIVE = 0
    RELEASE = 1  # Named after a version: the record of a release, or an OLM bundle.
    FIXTURE = 2  # Kept for tests or examples, and often another project's.


def standing(path: str) -> Standing:
    if roles.is_fixture(path):
        return Standing.FIXTURE
    return Standing.RELEASE if layout.is_in_release_folder(path) or layout.is_release_file(path) else Standing.LIVE


def own_files(files: Files, *suffixes: str) -> list[str]:
    return layout.without_old_releases(path for path in files.files(*suffixes) if not roles.is_vendored(path))


def names_kind(text: str, kind: str) -> bool:
    return re.search(rf"""kind["']?\s*:\s*["']?{re.escape(kind)}\b""", text) is not None


class Document:
    """One YAML document or JSON file."""

    def __init__(self, text: str, loader: Loader | None = None) -> None:
        self.text = text
        self._loader = loader or Loader()
        self._is_parsed = False

    @cached_property
    def _is_template(self) -> bool:
        return "{{" in self.text and _TEMPLATE_ACTION.search(self.text) is not None

    def may_define(self, name: str) -> bool:
        """Spares parsing the documents of other CRDs. A template may compute the name, but spells out the plural."""
        return self._is_parsed or name in self.text or (self._is_template and name.partition(".")[0] in self.text)

    @cached_property
    def _outcome(self) -> tuple[str, list[Any]] | ParseError:
        self._is_parsed = True
        try:
            return self.text, self._loader.load(self.text.encode(errors="replace"))
        except ParseError as error:
            if not self._is_template:
                return error
        plain = yaml_text.without_template(self.text)
        try:
            return plain, self._loader.load(plain.encode(errors="replace"))
        except ParseError as error:
            return ParseError(f"{error.cause}; render this template with `helm template` first", error.line)

    @property
    def _parsed(self) -> tuple[str, list[Any]]:
        if isinstance(self._outcome, ParseError):
            raise self._outcome
        return self._outcome

    @cached_property
    def locator(self) -> yaml_text.Locator:
        return yaml_text.Locator(self._parsed[0])

    @cached_property
    def objects(self) -> list[tuple[yaml_text.Keys, Any]]:
        """Raises `ParseError`."""
        return [found for data in self._parsed[1] for found in objects_in(data)]

    @cached_property
    def crds(self) -> list[Crd]:
        """Raises `ParseError`."""
        found = [Crd(raw, keys) for keys, raw in self.objects if raw.get("kind") == KIND]
        for crd in found:
            if not crd.is_patch and not crd.versions:
                line = self.locator.line((*crd.keys, "spec", "versions"))
                raise ParseError(f"the {KIND} {crd.name} has no list of versions under spec.versions", line)
        return found


@dataclass(frozen=True)
class Copy:
    """One CRD in one file."""

    crd: Crd
    path: str
    document: Document
    first_line: int

    def line(self, keys: yaml_text.Keys) -> int:
        return self.first_line - 1 + self.document.locator.line((*self.crd.keys, *keys))


@dataclass
class Library:
    """What the catalogues of one run share."""

    documents: dict[str, Document] = field(default_factory=dict)
    loader: Loader = field(default_factory=Loader)
    by_blob: dict[str | None, list[tuple[int, Document]]] = field(default_factory=dict)


class Catalogue:
    """The CRDs of one tree. Files that cannot be read are left out, and kept in `unreadable`."""

    def __init__(self, files: Files, library: Library, *, root: str = "", revision: str | None = None) -> None:
        self.files = files
        self.root = root  # Goes before a path in reports.
        self.revision = revision
        self.unreadable: dict[str, Unreadable] = {}
        self._library = library

    @cached_property
    def paths(self) -> list[str]:
        return layout.without_old_release_files(own_files(self.files, *SUFFIXES))

    def documents(self, path: str) -> list[tuple[int, Document]]:
        """Those that look like a CRD, each with its first line."""
        library, oid = self._library, self.files.oid(path)
        if oid not in library.by_blob:
            try:
                data = self.files.read(path)
                # UTF-16 hides the word from a search of the bytes.
                pieces = yaml_text.documents(yaml.source(data)) if is_binary(data) or KIND.encode() in data else ()
            except (ParseError, Unreadable) as error:
                self.unreadable[path] = Unreadable(path, error.cause, error.line)
                return []
            library.by_blob[oid] = [
                (line, library.documents.setdefault(text, Document(text, library.loader)))
                for line, text in pieces
                if names_kind(text, KIND) and _DEFINES.search(text)
            ]
        return library.by_blob[oid]

    def copies_in(self, path: str, documents: Iterable[tuple[int, Document]]) -> Iterator[Copy]:
        """Patches included."""
        for line, document in documents:
            try:
                yield from (Copy(crd, path, document, line) for crd in document.crds)
            except ParseError as error:
                self.unreadable[path] = Unreadable(path, error.cause, line - 1 + (error.line or 1))

    def named(self, name: str, paths: Iterable[str]) -> Iterator[Copy]:
        """Patches included."""
        for path in paths:
            likely = [(line, document) for line, document in self.documents(path) if document.may_define(name)]
            yield from (copy for copy in self.copies_in(path, likely) if copy.crd.name == name)

    @cached_property
    def _holders(self) -> dict[Standing, list[str]]:
        self.files.expect(path for path in self.paths if self.files.oid(path) not in self._library.by_blob)
        holders = [path for path in self.paths if self.documents(path)]
        return {level: [path for path in holders if standing(path) is level] for level in Standing}

    def copies(self, name: str) -> list[Copy]:
        """The copies of the best standing, the generator's own output first."""
        for paths in self._holders.values():
            if found := [copy for copy in self.named(name, paths) if not copy.crd.is_patch]:
                return sorted(found, key=lambda copy: ("/crd/" not in f"/{copy.path}", copy.first_line > 2, copy.path))
        return []

    def adds_webhook(self, name: str) -> bool:
        """Whether a kustomize patch or another copy supplies the conversion webhook."""
        return any(copy.crd.has_webhook for copy in self.named(name, self._holders[Standing.LIVE]))

    def is_in_olm_bundle(self, name: str) -> bool:
        """Whether a ClusterServiceVersion lists the CRD."""
        for path in filter(_BUNDLE_MANIFEST.search, self.paths):
            with suppress(Unreadable, ParseError):
                if names_kind(text := yaml.source(self.files.read(path)), "ClusterServiceVersion") and name in text:
                    return True
        return False
