"""YAML and JSON as paths and values. Lists are matched by their keys, and RBAC rules by what they grant."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import product

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.data import templates, yaml
from carrycheck.languages.data.yaml import Node
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.text.dialects import DIALECTS, line_fact
from carrycheck.languages.units import Unit
from carrycheck.model.facts import Fact, Kind, comment, extent_of
from carrycheck.model.span import LINE_END

# What tells one entry of a list from the next, the most telling first.
_LIST_KEYS = (
    *("mountPath", "name", "id", "key", "containerPort", "port", "alert", "record", "label", "uses", "repo"),
    *("path", "package-ecosystem", "target", "type", "kind"),
)
# Lists in which Kubernetes or kustomize refuses a repeated entry, or lets the later one win unseen.
_UNIQUE_LISTS = frozenset(
    {"env", "containers", "initContainers", "volumes", "volumeMounts", "webhooks", "versions", "params", "resources"}
)
# By what holds them, keys that say one thing in different ways. Kubernetes and GitHub refuse two of a set.
_ONE_OF = {
    holder: frozenset(keys.split())
    for holders, keys in {
        "env": "value valueFrom",
        "valueFrom": "secretKeyRef configMapKeyRef fieldRef resourceFieldRef",
        "envFrom": "secretRef configMapRef",
        "livenessProbe readinessProbe startupProbe preStop postStart": "exec httpGet tcpSocket grpc sleep",
        "volumes": "emptyDir hostPath secret configMap persistentVolumeClaim projected downwardAPI csi nfs ephemeral",
        "volumeMounts": "subPath subPathExpr",
        "steps": "run uses",
        "push pull_request pull_request_target": "paths paths-ignore",
    }.items()
    for holder in holders.split()
}
# Steps, and the words of a command. A flag that holds its own value may stand anywhere.
_IN_ORDER = re.compile(r"\.(?:initContainers|steps)\[\]\.name = |\.(?:args|command|script)\[\] = [^-]")
_PROSE_KEYS = frozenset({"description", "x-kubernetes-description"})
_PRINTED_EMPTY = re.compile(r"\.status\b|\.(resources|strategy|metadata|annotations|labels)$")
_FLAG = re.compile(r"(--?[\w.-]+|[A-Za-z_][\w.-]*)=")
_NAMED = re.compile(rb"\n(?: {2,4}|metadata: \{[^}\n]*?)name: [\"']?([\w.:-]+)")
_TYPES = {str: "a string", bool: "a boolean", int: "a number", float: "a number", type(None): "null"}
_COMMENT = re.compile(r"\s*#+(.*\w.*)")


class _Yaml(Language):
    name = "yaml"
    is_data = has_commands = True
    endings = (".yaml", ".yml")

    def read(self, data: bytes) -> Outline:
        return _outline(data, self)

    outline = read  # UTF-16 is no sign of a binary file here.

    def fault(self, data: bytes) -> ParseError | None:
        # Only its values tell what a template gives.
        return templates.fault(decode(data)) if b"{{" in data else super().fault(data)

    def has_place(self, fact: Fact) -> bool:
        return fact.kind is Kind.VALUE and bool(_IN_ORDER.search(fact.shape))

    def declared_names(self, data: bytes, functions: bool) -> set[str]:
        return {name.decode().lower() for name in _NAMED.findall(data)}

    def is_derived(self, unit: Unit, facts: Sequence[Fact]) -> bool:
        is_definition = unit.name.startswith("CustomResourceDefinition/")
        return is_definition and all(".openAPIV3Schema." in fact.key for fact in facts)


class _Template(_Yaml):
    """YAML with Go template actions, as in a Helm chart."""

    name = "template"
    is_lenient = True
    fallback = DIALECTS["config"]

    def read(self, data: bytes) -> Outline:
        text = yaml.source(data)
        if "{{" not in text:
            return _outline(data, self)
        masked = templates.mask(text)
        plain, result = _outline(masked.text.encode(errors="replace"), self), Outline(self)
        for unit in plain.units.values():  # Each branch of an `if` may set one key, so nothing counts as doubled.
            result.add(templates.unmasked(unit))
        homes = [(unit.line, unit.name) for unit in result.units.values() if unit.name != "#"]
        for unit in masked.actions(homes):
            result.add(unit)
        return result

    outline = read


YAML = _Yaml()
YAML.fallback = _Template()


def _outline(data: bytes, language: Language) -> Outline:
    result = Outline(language)
    text = yaml.source(data)
    lines = text.split("\n")
    documents = [document for document in yaml.parse(data) if document.value is not None]
    if any(not isinstance(document.value, dict | list) for document in documents):
        raise ParseError("it is plain text")
    for document in documents:
        name = _object_name(document)
        if name in result.units and name and document.get("apiVersion"):
            result.doubled.append((name, document.line))
        source = "\n".join(lines[document.line - 1 : document.end_line + 1])
        result.add(Unit(name, document.line, source, partial(facts_under, document)))
        result.doubled.extend(doubled_in(document))
    marked = ((number, _COMMENT.match(line)) for number, line in enumerate(lines, 1) if "#" in line)
    remarks = [(found[1], number) for number, found in marked if found]
    if remarks or not documents:
        remarks = remarks or [("an empty file", 1)]
        result.add(Unit("#", 1, "\n".join(text for text, _ in remarks), lambda: [comment(*each) for each in remarks]))
    return result


def permissions(
    groups: Iterable[str], resources: Iterable[str], verbs: Iterable[str], names: Iterable[str]
) -> Iterator[str]:
    """One grant each, so that merging, splitting and sorting rules changes nothing."""
    for group, resource, verb, name in product(groups, resources, verbs, list(names) or [""]):
        yield f"{verb} {resource}{f'.{group}' if group else ''}{f' named {name}' if name else ''}"


def _object_name(document: Node) -> str:
    kind, name = document.get("kind"), document.get("metadata", "name")
    return f"{kind.text}/{name.text}" if kind and name else ""


def _label(item: Node) -> str:
    for key in _LIST_KEYS:
        if (node := item.mapping.get(key)) and node.text:
            return node.text.partition("@")[0] if key == "uses" else node.text
    return ""


def facts_under(node: Node, path: str = "", shape: str = "", in_list: bool = False) -> Iterator[Fact]:
    """`shape` is the path without the labels of list entries."""
    if node.mapping:
        if in_list and "verbs" in node.mapping and (grants := list(_grants(node, path))):
            yield from grants
            return
        for key, child in (*node.doubled, *node.mapping.items()):
            if key in _PROSE_KEYS and isinstance(child.value, str):
                yield comment(child.text, child.line)
            else:
                yield from facts_under(child, f"{path}.{key}", f"{shape}.{key}")
    elif node.sequence:
        for item in node.sequence:
            yield from facts_under(item, f"{path}[{_label(item)}]", f"{shape}[]", in_list=True)
    elif "\n" in node.text.strip():
        for offset, line in enumerate(node.text.split("\n")):
            number = min(node.text_line + offset, node.end_line)
            if line.lstrip().startswith("#"):
                yield comment(line.strip("# "), number)
            elif line.strip():
                yield line_fact(line, number, f"{path}: ")
    else:
        yield _scalar(node, path, shape, in_list)


def _scalar(node: Node, path: str, shape: str, in_list: bool) -> Fact:
    is_text = isinstance(node.value, str | int | float) and not isinstance(node.value, bool)
    value = node.text.strip() if is_text else json.dumps(node.value)
    key, path, shape = map(sys.intern, (f"{path} = {value}", path, f"{shape} = {value}"))  # Versions share them.
    slot, name = path, path
    if in_list:
        flag = _FLAG.match(value)
        slot, name = f"{path} = {flag[1]}" if flag else "", f"{value} in {path.removesuffix('[]') or 'the list'}"
    # `emptyDir: {}` says something. A null does not, nor do the empty values that generators print.
    is_blank = not value or node.value is None or (not node.text and bool(_PRINTED_EMPTY.search(path)))
    extent = extent_of(0, max(0, node.end_line - node.line), LINE_END)
    read_as = _TYPES.get(type(node.value), "")
    return Fact(Kind.VALUE, key, node.line, shape, slot, name, is_blank, extent=extent, read_as=read_as)


def _grants(rule: Node, path: str) -> Iterator[Fact]:
    def texts(key: str) -> list[str]:
        return [item.text for item in rule.mapping[key].sequence] if key in rule.mapping else []

    holder = path.rpartition("[")[0]
    for key in ("resources", "nonResourceURLs"):
        for resource in rule.mapping[key].sequence if key in rule.mapping else ():
            for grant in permissions(
                texts("apiGroups") or [""], [resource.text], texts("verbs"), texts("resourceNames")
            ):
                said, lines = f"{holder}: {grant}", range(rule.line, rule.end_line + 1)
                yield Fact(Kind.PERMISSION, said, resource.line, f"may {grant}", name=grant, said_in=lines)


def doubled_in(document: Node) -> Iterator[tuple[str, int]]:
    for node in (each for each in document.walk() if isinstance(each.value, dict)):
        for key, _ in node.doubled:
            yield f"the key {key}", node.mapping[key].line
        for key in _UNIQUE_LISTS.intersection(node.mapping) if "verbs" not in node.mapping else ():
            seen = set()
            for item in node.mapping[key].sequence:
                label = item.text or _label(item)
                if label and label in seen:
                    yield f"{label} in {key}", item.line
                seen.add(label)
        for key in sorted(_ONE_OF.keys() & node.mapping.keys()):
            for holder in node.mapping[key].sequence or [node.mapping[key]]:
                given = sorted(
                    x for x in _ONE_OF[key].intersection(holder.mapping) if holder.mapping[x].value not in (None, "")
                )
                if given[1:]:
                    yield f"one setting, as {' and '.join(given)},", holder.mapping[given[0]].line
