"""A CustomResourceDefinition as the API server sees it, and a change to one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from carrycheck.findings import Rule, Severity
from carrycheck.languages.data.yaml_text import PLACEHOLDER, Keys

Schema = Mapping[str, Any]

KIND = "CustomResourceDefinition"
KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
INT_OR_STRING = "x-kubernetes-int-or-string"
EMBEDDED = "x-kubernetes-embedded-resource"
LIST_TYPE, LIST_KEYS, MAP_TYPE = "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type"
CEL_RULES = "x-kubernetes-validations"
PROSE = frozenset({"description", "title", "example", "externalDocs", "$schema", "id"})
ITEMS, VALUES = "[*]", ".*"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_NAMES_A_VARIANT = re.compile(r"(?i)/(?:channel|feature-?set)$")
_WIDEST_VALUE = 70
_MOST_SHOWN = 8


def mapping(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: Any) -> list[str]:
    return [str(item) for item in sequence(value)]


def properties(schema: Schema) -> Schema:
    return mapping(schema.get("properties"))


def type_of(schema: Schema) -> str:
    return "int-or-string" if schema.get(INT_OR_STRING) else str(schema.get("type") or "")


def takes_any_key(schema: Schema) -> bool:
    return bool(schema.get(KEEPS_UNKNOWN)) or schema.get("additionalProperties") not in (None, False)


def is_templated(value: Any) -> bool:
    """Helm decides the value at install time, so nothing can be said of it."""
    return isinstance(value, str) and PLACEHOLDER in value


def spelled(value: Any) -> str:
    """One spelling for equal JSON values."""
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return json.dumps(whole, sort_keys=True, ensure_ascii=False)


def brief(value: Any) -> str:
    text = spelled(value)
    return text if len(text) <= _WIDEST_VALUE else text[: _WIDEST_VALUE - 3] + "..."


def abridged(lines: list[str]) -> tuple[str, ...]:
    more = len(lines) - _MOST_SHOWN
    return (*lines[:_MOST_SHOWN], f"and {more} more") if more > 1 else tuple(lines)


@dataclass(frozen=True)
class FieldPath:
    """Each step is `.name`, `ITEMS` or `VALUES`."""

    steps: tuple[str, ...] = ()

    def __truediv__(self, step: str) -> FieldPath:
        return FieldPath((*self.steps, step))

    def __str__(self) -> str:
        return "".join(self.steps) or "."

    @property
    def is_in_status(self) -> bool:
        return self.steps[:1] == (".status",)

    @property
    def named(self) -> FieldPath:
        """The path up to its last field, without the list items or map values below that."""
        steps = self.steps
        while steps and steps[-1] in (ITEMS, VALUES):
            steps = steps[:-1]
        return FieldPath(steps)

    @property
    def name(self) -> str:
        return "".join(self.named.steps[-1:])[1:]

    @property
    def keys(self) -> Keys:
        """The YAML keys that lead here from the root of the schema."""
        special = {ITEMS: ("items",), VALUES: ("additionalProperties",)}
        return tuple(key for step in self.steps for key in special.get(step, ("properties", step[1:])))


def children(schema: Schema) -> dict[str, Schema]:
    """The schemas right below one, by their step."""
    found = {f".{name}": mapping(child) for name, child in properties(schema).items()}
    for step, keyword in ((ITEMS, "items"), (VALUES, "additionalProperties")):
        if isinstance(schema.get(keyword), dict):
            found[step] = schema[keyword]
    if ITEMS in found and schema.get(KEEPS_UNKNOWN) and type_of(found[ITEMS]) in ("object", "array"):
        found[ITEMS] = {**found[ITEMS], KEEPS_UNKNOWN: True}  # On a list, the mark is for its items.
    return found


@dataclass(frozen=True)
class Version:
    name: str
    served: bool
    storage: bool
    schema: Schema
    subresources: Schema
    selectable: tuple[str, ...]
    keys: Keys  # Where it is in the document.
    schema_keys: Keys
    columns: tuple[Any, ...] = ()

    @property
    def is_alpha(self) -> bool:
        return re.fullmatch(r"v\d+alpha\d*", self.name) is not None

    def siblings(self, path: FieldPath) -> frozenset[str]:
        """The fields of the object that holds a field. They stand for its Go type."""
        node: Any = self.schema
        for key in FieldPath(path.named.steps[:-1]).keys:
            node = mapping(node).get(str(key))
        return frozenset(properties(mapping(node)))


@dataclass(frozen=True, eq=False)
class Crd:
    raw: Schema
    keys: Keys = ()  # Where it is in a document that lists several objects.

    @property
    def spec(self) -> Schema:
        return mapping(self.raw.get("spec"))

    @property
    def names(self) -> Schema:
        return mapping(self.spec.get("names"))

    @property
    def own_name(self) -> str:
        return str(mapping(self.raw.get("metadata")).get("name") or "")

    @property
    def name(self) -> str:
        """The name that the API server insists on, which holds when `metadata.name` is wrong or templated."""
        plural, group = self.names.get("plural"), self.spec.get("group")
        known = plural and group and not is_templated(plural) and not is_templated(group)
        return f"{plural}.{group}" if known else self.own_name

    @property
    def kind(self) -> str:
        return str(self.names.get("kind") or self.name)

    @property
    def is_patch(self) -> bool:
        """A kustomize patch has the kind and the name, but defines nothing."""
        return not self.names and not self.spec.get("group")

    @property
    def is_legacy(self) -> bool:
        """That API asks for no structural schema, and prunes nothing by default."""
        return str(self.raw.get("apiVersion")).endswith("/v1beta1")

    @property
    def annotations(self) -> Schema:
        return mapping(mapping(self.raw.get("metadata")).get("annotations"))

    @property
    def variant(self) -> frozenset[str]:
        """A project may ship one CRD in several editions, such as a standard and an experimental one."""
        return frozenset(str(value) for key, value in self.annotations.items() if _NAMES_A_VARIANT.search(key))

    @property
    def has_webhook(self) -> bool:
        return mapping(self.spec.get("conversion")).get("strategy") == "Webhook"

    @property
    def storage(self) -> Version | None:
        return next((version for version in self.versions.values() if version.storage), None)

    @property
    def stored_versions(self) -> frozenset[str]:
        listed = strings(mapping(self.raw.get("status")).get("storedVersions"))
        return frozenset([*listed, *(version.name for version in self.versions.values() if version.storage)])

    @cached_property
    def applied_size(self) -> int:
        """The bytes of its annotations after a client-side apply. Go's JSON spends six on each of `<`, `>` and `&`."""
        text = json.dumps(self.raw, separators=(",", ":"), ensure_ascii=False, check_circular=False) + "\n"
        annotations = {**self.annotations, _LAST_APPLIED: text}
        size = sum(len(f"{key}{value}".encode(errors="replace")) for key, value in annotations.items())
        return size + 5 * sum(map(text.count, "<>&"))

    @cached_property
    def versions(self) -> dict[str, Version]:
        """`apiextensions.k8s.io/v1beta1` may give one version, schema and set of subresources for all."""
        spec = self.spec
        entries = [mapping(entry) for entry in sequence(spec.get("versions"))]
        if not entries and spec.get("version"):
            entries = [{"name": spec["version"], "served": True, "storage": True}]
        unpruned = spec.get("preserveUnknownFields", self.is_legacy) is True
        found = {}
        for index, entry in enumerate(entries):
            keys: Keys = ("spec", "versions", index)
            holder, holder_keys = entry.get("schema"), (*keys, "schema")
            if not holder and "validation" in spec:
                holder, holder_keys = spec["validation"], ("spec", "validation")
            schema = mapping(mapping(holder).get("openAPIV3Schema"))
            found[str(entry.get("name"))] = Version(
                name=str(entry.get("name")),
                served=entry.get("served") is not False,  # Only a plain no may silence the comparison.
                storage=bool(entry.get("storage")),
                schema=_never_pruned(schema) if unpruned else schema,
                subresources=mapping(entry.get("subresources") or spec.get("subresources")),
                selectable=tuple(str(mapping(f).get("jsonPath")) for f in sequence(entry.get("selectableFields"))),
                keys=keys,
                schema_keys=(*holder_keys, "openAPIV3Schema"),
                columns=tuple(sequence(entry.get("additionalPrinterColumns"))),
            )
        return found


def _never_pruned(schema: Schema) -> Schema:
    """Spells out `preserveUnknownFields: true` on each object, so that one comparison serves both API versions."""
    marked = dict(schema)
    if type_of(schema) in ("", "object") and "additionalProperties" not in schema:
        marked[KEEPS_UNKNOWN] = True
    if properties(schema):
        marked["properties"] = {name: _never_pruned(mapping(child)) for name, child in properties(schema).items()}
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            marked[keyword] = _never_pruned(schema[keyword])
    return marked


def objects_in(document: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Schema]]:
    """The Kubernetes objects of a document: itself, or those of a JSON array, a `List` or an OpenShift `Template`."""
    if isinstance(document, list):
        for index, item in enumerate(document):
            yield from objects_in(item, (*keys, index))
    elif isinstance(document, dict):
        holder = "objects" if document.get("kind") == "Template" else "items"
        if isinstance(document.get(holder), list):
            yield from objects_in(document[holder], (*keys, holder))
        else:
            yield keys, document


@dataclass(frozen=True)
class Change:
    """One difference that matters. `text` is the sentence after its subject, which is a field, version or CRD."""

    rule: Rule
    text: str
    path: FieldPath | None = None
    version: str = ""
    keyword: str = ""  # The key to point to, which also tells apart changes of one rule in one place.
    detail: str = ""  # Tells apart changes of one keyword.
    old: Any = None
    new: Any = None
    severity: Severity | None = None  # Where it is not the rule's.
    even_in_alpha: bool = False
    awaits_controller: bool = False  # Stored objects fit again once the new controller has written to them.
    successor: FieldPath | None = None  # The field that seems to replace a removed one.
    evidence: tuple[str, ...] = ()

    @property
    def identity(self) -> tuple[str, ...]:
        return self.rule.id, self.version, str(self.path or ""), self.keyword, self.detail
