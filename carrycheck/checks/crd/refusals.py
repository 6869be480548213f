"""What the API server refuses in a CRD. Only what the old state did not have is reported."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from carrycheck.checks.crd import cel_compiler, cel_syntax, defaults, rules
from carrycheck.checks.crd.defaults import TYPES
from carrycheck.checks.crd.model import (
    CEL_RULES,
    EMBEDDED,
    INT_OR_STRING,
    ITEMS,
    KEEPS_UNKNOWN,
    LIST_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    Change,
    Crd,
    FieldPath,
    Schema,
    Version,
    brief,
    children,
    is_templated,
    mapping,
    properties,
    sequence,
    strings,
    type_of,
)
from carrycheck.errors import ParseError
from carrycheck.findings import Severity
from carrycheck.languages import regex

# The keyword to point to, and what is wrong, as a clause.
Faults = Iterator[tuple[str, str]]

_UNSUPPORTED = ("$ref", "id", "definitions", "dependencies", "patternProperties", "additionalItems", "uniqueItems")
_LIMITS = (f"{side}{of}" for side in ("min", "max") for of in ("imum", "Length", "Items", "Properties"))
_VALUE_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys((*_LIMITS, "multipleOf"), ((int, float), "a number")),
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum", "nullable"), ((bool,), "true or false")),
    **dict.fromkeys(("enum", "required"), ((list,), "a list")),
    **dict.fromkeys(("properties", "items"), ((dict,), "a mapping")),
}
_WORDS = {LIST_TYPE: ("atomic", "set", "map"), MAP_TYPE: ("atomic", "granular")}
_REASONS = ("FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate")
_COLUMN_TYPES = ("integer", "number", "string", "boolean", "date")
_SCALE_ROOTS = {"specReplicasPath": ".spec.", "statusReplicasPath": ".status."}
_MOST_SELECTABLE = 8
_LABEL = re.compile(r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?")
_ONLY_FOR = {LIST_TYPE: "array", MAP_TYPE: "object", EMBEDDED: "object"}
_PROTECTED_GROUP = re.compile(r"(?:.*\.)?(?:k8s|kubernetes)\.io")
_APPROVAL = "api-approved.kubernetes.io"


def newly(old: Crd | None, new: Crd) -> Iterator[Change]:
    yield from _changes(_definition_faults(old) if old else None, _definition_faults(new), None)
    yield from _left_unpruned(old, new)
    if new.is_legacy:
        return
    sound: dict[tuple[str, bool], Schema] = {}
    for name, version in new.versions.items():
        was = old.versions.get(name) if old else None
        changes = list(_changes(_version_faults(was) if was else None, _version_faults(version), None))
        before = was.schema if was else None
        if version.schema and version.schema != before:
            changes += _in_schema(before, version.schema, FieldPath(), sound, paired=True)
            changes += _costly(before, version.schema)
        yield from (replace(change, version=name, even_in_alpha=True) for change in changes)


def _left_unpruned(old: Crd | None, new: Crd) -> Iterator[Change]:
    """v1beta1 stores `preserveUnknownFields: true`, and an apply leaves a key alone that neither manifest has."""
    if "preserveUnknownFields" in new.spec and not (new.is_legacy and new.spec["preserveUnknownFields"]):
        return
    if not new.is_legacy and not (old and old.is_legacy and "preserveUnknownFields" not in old.spec):
        return
    if not (need := _needs_pruning(new)) or (new.is_legacy and old and _needs_pruning(old)):
        return
    text = f"has {need} and does not set spec.preserveUnknownFields to false, so the API server refuses "
    text += "the CRD" if new.is_legacy else "the upgrade where it was installed as v1beta1"
    severity = None if new.is_legacy else Severity.WARNING
    yield Change(rules.NOT_INSTALLABLE, text, keyword="preserveUnknownFields", severity=severity)


def _needs_pruning(crd: Crd) -> str | None:
    def defaulted(schema: Schema, path: FieldPath) -> Iterator[str]:
        yield from [f"a default for {path}"] * (schema.get("default") is not None)
        for step, child in children(schema).items():
            yield from defaulted(child, path / step)

    found = (each for version in crd.versions.values() for each in defaulted(version.schema, FieldPath()))
    return "a conversion webhook" if crd.has_webhook else next(found, None)


def _costly(old: Schema | None, new: Schema) -> Iterator[Change]:
    """A walk of its own, since a limit that goes from a list raises the cost of unchanged rules below it."""
    faults = list(cel_compiler.over_budget(new))
    known = {(path, rule) for path, rule, _ in cel_compiler.over_budget(old)} if faults and old else set()
    advice = ("maxItems, maxProperties and maxLength, on what a rule reads and on the lists above it, lower its cost.",)
    for path, rule, fault in faults:
        if (path, rule) not in known:
            text = f"{fault}, so the API server refuses the CRD"
            yield Change(rules.NOT_INSTALLABLE, text, path, keyword=CEL_RULES, detail=f"cost {rule}", evidence=advice)


def _version_faults(version: Version) -> Faults:
    for selector in (each for each in version.selectable if not is_templated(each)):
        field = version.schema
        for name in selector.split(".")[1:]:
            field = children(field).get(f".{name}") or mapping(field.get("additionalProperties"))
        if selector.startswith(".metadata.") or type_of(field) not in ("string", "boolean", "integer"):
            yield (
                "selectableFields",
                f"has the selectable field {selector}, which is no string, boolean or integer of its own schema",
            )
    if len(version.selectable) > _MOST_SELECTABLE or len(set(version.selectable)) < len(version.selectable):
        yield "selectableFields", f"has a selectable field twice, or more than {_MOST_SELECTABLE}"
    scale = version.subresources.get("scale")
    for key, root in _SCALE_ROOTS.items() if isinstance(scale, dict) else ():
        if not str(path := mapping(scale).get(key)).startswith(root) and not is_templated(path):
            yield "subresources", f"has a scale subresource whose {key} is not under {root[:-1]}"
    for column in map(mapping, version.columns):
        if column.get("type") not in _COLUMN_TYPES and not is_templated(column.get("type")):
            yield "additionalPrinterColumns", f"has a printer column of the unknown type {brief(column.get('type'))}"


def _name_faults(crd: Crd) -> Faults:
    group, names = str(crd.spec.get("group")), crd.names
    if "." not in group and not is_templated(group):
        yield "group", f"has the group {group}, which has no dot"
    yield from (("names", f"has no spec.names.{key}") for key in ("plural", "kind") if not names.get(key))
    listed = [
        names.get("plural"),
        names.get("singular"),
        *strings(names.get("shortNames")),
        *strings(names.get("categories")),
    ]
    for keyword, name in (
        *(("names", each) for each in listed if each),
        *(("versions", each) for each in crd.versions),
    ):
        if not _LABEL.fullmatch(str(name)) and not is_templated(name):
            yield keyword, f"has the name {name}, which is no lower-case DNS label"


def _changes(before: Faults | None, after: Faults, path: FieldPath | None) -> Iterator[Change]:
    if faults := list(after):
        known = set(before or ())
        for keyword, fault in (pair for pair in faults if pair not in known):
            text = f"{fault}, so the API server refuses the CRD"
            yield Change(rules.NOT_INSTALLABLE, text, path, keyword=keyword, detail=fault)


def _definition_faults(crd: Crd) -> Faults:
    if crd.own_name != crd.name and not is_templated(crd.own_name):
        yield "names", f"is named {crd.own_name or 'nothing'} and not {crd.name}"
    yield from _name_faults(crd)
    scope = crd.spec.get("scope") or ("Namespaced" if crd.is_legacy else None)
    if scope not in ("Namespaced", "Cluster") and not is_templated(scope):
        yield "scope", f"has the scope {scope}, which is not Namespaced or Cluster" if scope else "has no scope"
    if not crd.is_legacy:
        if _PROTECTED_GROUP.fullmatch(str(crd.spec.get("group"))) and not crd.annotations.get(_APPROVAL):
            yield "group", f"is in a group of Kubernetes and lacks the annotation {_APPROVAL}"
        if crd.spec.get("preserveUnknownFields") is True:
            yield "preserveUnknownFields", "sets spec.preserveUnknownFields, which a new installation may not"
    entries = [mapping(entry) for entry in sequence(crd.spec.get("versions"))]
    if any(is_templated(entry.get("storage")) for entry in entries):
        return
    if len(entries) > len(crd.versions):
        yield "versions", "lists a version twice"
    elif (count := sum(version.storage for version in crd.versions.values())) != 1:
        yield "versions", f"has {count} storage versions and not one"
    for entry in entries:
        if not isinstance(entry.get("served"), bool) and not is_templated(entry.get("served")):
            yield "versions", f"does not say true or false for whether {entry.get('name')} is served"
    for version in crd.versions.values():
        if not version.schema:
            yield "versions", f"has no schema for {version.name}"


def _in_schema(
    old: Schema | None, new: Schema, path: FieldPath, sound: dict[tuple[str, bool], Schema], *, paired: bool
) -> Iterator[Change]:
    """`sound` holds the last faultless new subtree of each name: an embedded type need not be walked twice.

    `paired` says that an update can tell which old value belongs to a new one here.
    """
    yield from _changes(None if old is None else _faults(old, path, paired), _faults(new, path, paired), path)
    before = children(old or {})
    for step, child in children(new).items():
        below = paired and (step != ITEMS or new.get(LIST_TYPE) == "map")
        newly_unpaired = paired and not below and (old or {}).get(LIST_TYPE) == "map"
        counterpart = None if newly_unpaired else before.get(step)
        if child != counterpart and child != sound.get((step, below)):
            changes = list(_in_schema(counterpart, child, path / step, sound, paired=below))
            yield from changes
            if not changes and counterpart is None:
                sound[step, below] = child


def _faults(schema: Schema, path: FieldPath, paired: bool) -> Faults:
    if not path.steps:
        yield from _root_faults(schema)
    yield from _type_faults(schema)
    yield from _value_faults(schema)
    if LIST_TYPE in schema or LIST_KEYS in schema:
        yield from _list_faults(schema)
    for entry in map(mapping, sequence(schema.get(CEL_RULES))):
        rule = str(entry.get("rule"))
        looks_back = "oldSelf" in rule and "oldSelf" in cel_syntax.tokens(rule)
        if looks_back and not paired:
            yield CEL_RULES, f"uses oldSelf in {brief(rule)}, inside a list that is not of type map"
        elif "optionalOldSelf" in entry and not looks_back and not is_templated(rule):
            yield CEL_RULES, f"sets optionalOldSelf for {brief(rule)}, which does not use oldSelf"
        if entry.get("reason") not in (None, *_REASONS) and not is_templated(entry["reason"]):
            yield CEL_RULES, f"gives {brief(rule)} the unknown reason {entry['reason']}"
        for source in (str(entry[key]) for key in ("rule", "messageExpression") if entry.get(key)):
            yield from () if is_templated(source) else _compile_faults(source, schema, path)


def _compile_faults(source: str, schema: Schema, path: FieldPath) -> Faults:
    try:
        undefined = cel_compiler.compiled(source, schema, not path.steps).undefined
    except ParseError as error:
        yield CEL_RULES, f"has the rule {brief(source)}, which {error.cause}"
        return
    for name in dict.fromkeys(undefined):
        yield CEL_RULES, f"has the rule {brief(source)}, which names the field {name} that its schema lacks"


def _root_faults(schema: Schema) -> Faults:
    if type_of(schema) in TYPES.keys() - {"object"}:
        yield "type", "is not an object at its root"
    for keyword in ("nullable", "additionalProperties"):
        if schema.get(keyword):
            yield keyword, f"has {keyword} at its root"
    if extra := sorted(properties(mapping(properties(schema).get("metadata"))).keys() - {"name", "generateName"}):
        yield "properties", f"describes metadata.{extra[0]}, where only name and generateName may be"


def _type_faults(schema: Schema) -> Faults:
    kind = type_of(schema)
    if is_templated(kind):
        return
    if not kind and not schema.get(KEEPS_UNKNOWN):
        yield "type", "has no type"
    elif kind and kind not in TYPES:
        yield "type", f"has the unknown type {brief(kind)}"
    if kind == "array" and "items" not in schema:
        yield "type", "is an array with no schema for its items"
    for keyword, needed in _ONLY_FOR.items():
        if schema.get(keyword) and kind != needed:
            yield keyword, f"has {keyword} and is no {needed}"
    for keyword, words in _WORDS.items():
        if schema.get(keyword) not in (None, *words) and not is_templated(schema[keyword]):
            yield keyword, f"has {keyword} {brief(schema[keyword])}, which is none of {', '.join(words)}"
    if properties(schema) and schema.get("additionalProperties") not in (None, True):
        yield "additionalProperties", "has both properties and additionalProperties"
    if schema.get(KEEPS_UNKNOWN) is False:
        yield KEEPS_UNKNOWN, f"has {KEEPS_UNKNOWN} false, which may only be true or left out"
    if schema.get(KEEPS_UNKNOWN) and schema.get(INT_OR_STRING):
        yield KEEPS_UNKNOWN, f"has both {KEEPS_UNKNOWN} and {INT_OR_STRING}"
    if schema.get(EMBEDDED) and not schema.get(KEEPS_UNKNOWN) and not properties(schema):
        yield EMBEDDED, "is an embedded resource that neither lists nor keeps any field"


def _value_faults(schema: Schema) -> Faults:
    for keyword in sorted(schema.keys() & _VALUE_KINDS.keys()):
        value, (kinds, noun) = schema[keyword], _VALUE_KINDS[keyword]
        if value is not None and type(value) not in kinds and not is_templated(value):
            yield keyword, f"has {keyword} {brief(value)}, which is not {noun}"
    for keyword in _UNSUPPORTED:
        if schema.get(keyword):
            yield keyword, f"uses {keyword}"
    if "pattern" in schema and (syntax := regex.unsupported(str(schema["pattern"]))):
        yield "pattern", f"has a pattern with {syntax}, which Go's regular expressions lack"
    if "default" in schema and (misfit := next(defaults.misfits(schema["default"], schema), None)):
        yield "default", f"defaults to {brief(schema['default'])}, {misfit}"


def _list_faults(schema: Schema) -> Faults:
    kind, items, keys = schema.get(LIST_TYPE), mapping(schema.get("items")), strings(schema.get(LIST_KEYS))
    if kind in ("map", "set") and items.get("nullable"):
        yield LIST_TYPE, f"is a list of type {kind} whose items may be null"
    if kind == "set" and items.get("type") == "object" and items.get(MAP_TYPE) != "atomic":
        yield LIST_TYPE, "is a list of type set whose items are objects that are not atomic"
    if kind != "map":
        if keys and not is_templated(kind):
            yield LIST_KEYS, "has list-map keys and is no list of type map"
        return
    if not keys:
        yield LIST_KEYS, "is a list of type map with no keys"
    for key in keys:
        field = mapping(properties(items).get(key))
        if not field:
            yield LIST_KEYS, f"has the list-map key {key}, which its items lack"
        elif key not in strings(items.get("required")) and field.get("default") is None:
            yield LIST_KEYS, f"has the list-map key {key}, which is neither required nor defaulted"
        elif field.get("nullable"):
            yield LIST_KEYS, f"has the list-map key {key}, which is nullable"
        elif field.get("type") in ("object", "array"):
            yield LIST_KEYS, f"has the list-map key {key}, which is no scalar"
