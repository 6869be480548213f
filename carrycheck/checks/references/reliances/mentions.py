"""The names that a manifest, a pipeline or a script needs, and those that it gives."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from carrycheck.checks.references.clashes.claims import with_lines
from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.data import yaml, yaml_text
from carrycheck.languages.data.yaml import Node

SET, READ = "sets the variable", "reads the variable"
VOLUME, JOB, STEP = "mounts the volume", "needs the job", "reads the step"
IN_ONE_FILE = (VOLUME, JOB, STEP)
# A quick look at a line: a key with one word at most, a variable, a template or a function.
MAY_GIVE = re.compile(rb"^[\s-]*+[\w./-]++:\s*+\S*+\s*+(?:#|$)|[A-Z]{3}|[{,] ?name: |define |\(\)")

_NO_CODE = re.compile(r"(?m)^[ \t]*(?:#|//).*|^[ \t]+|\r")
_CAPITALS = r"([A-Z][A-Z0-9_]{2,}+)(?!\w)"
_SETS = rf"(?<![\w${{(.-])(?:name: [\"']?{_CAPITALS}|{_CAPITALS}(?= *[?:+]*=|: )|(?<=^ARG ){_CAPITALS})"
_READS = rf"(?:\$[{{(]?|\benv\.|^ARG +|^ifn?def +|(?<!name: )[\"'`](?=[A-Z0-9]++_\w++[\"'`,])){_CAPITALS}"
# By use, the lines that need a name and those that give it.
_IN_LINES = {
    use: [re.compile(each, re.MULTILINE) for each in patterns]
    for use, patterns in {
        SET: (_SETS, _READS),
        READ: (_READS, _SETS),
        JOB: (r"\bneeds\.([\w-]+)\.",),
        STEP: (r"\bsteps\.([\w-]+)\.", r"^(?:- )?id: [\"']?([\w-]+)"),
        "includes the template": (r'\b(?:include|template) "([^"]+)"', r'\bdefine "([^"]+)"'),
        "calls the function": (
            r"(?:^|\$\(|^if !? ?)([a-z]+[_:][\w:]+)(?= |\)|$)(?! *[(=:])",
            r"^(?:function )?([\w:]++) ?\(\)",
        ),
    }.items()
}
# Keys whose value, or whose `name`, is an object of a kind.
_OBJECTS = {
    "serviceAccountName": "ServiceAccount",
    "service": "Service",
    **dict.fromkeys(("secretName", "secretRef", "secretKeyRef"), "Secret"),
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), "ConfigMap"),
}
_GENERATORS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
_SELECTORS = ("selector", "podSelector")
_LABELS = ("labels", "commonLabels", "pairs")
_LABEL, _PORT, _SERVICE_PORT = "selects the label", "targets the port", "scrapes the port"


class Mention(NamedTuple):
    use: str  # What a file that needs the name does with it.
    name: str
    is_needed: bool
    line: int

    @property
    def key(self) -> tuple[str, str]:
        """The same for what needs a name and what gives it."""
        return self.use, self.name


def in_lines(data: bytes) -> list[Mention]:
    source = _NO_CODE.sub("", decode(data))
    matches = {each: list(with_lines(source, each.finditer(source))) for each in set(chain(*_IN_LINES.values()))}
    return [
        Mention(use, found[found.lastindex or 0], is_needed, line)
        for use, patterns in _IN_LINES.items()
        for is_needed, pattern in zip((True, False), patterns, strict=False)
        for found, line in matches[pattern]
    ]


def in_yaml(data: bytes) -> list[Mention]:
    """Raises `ParseError`, but not for a template."""
    found, is_template = in_lines(data), b"{{" in data.replace(b"${{", b"") and b"\n<<<<<<<" not in data
    with suppress(*[ParseError] * is_template):
        for root in yaml.parse(yaml_text.without_template(yaml.source(data)).encode()):
            for use, node, is_needed, start in _named(root):
                if node and node.text:
                    found.append(Mention(use, start + node.text, is_needed, node.line))
    return [each for each in found if yaml_text.PLACEHOLDER not in each.name]


def _named(root: Node) -> Iterator[tuple[str, Node | None, bool, str]]:
    """Each use, the node with the name, whether that is needed, and what comes before it in the name."""
    kind = root.text_at("kind")
    yield f"names the {kind}", root.get("metadata", "name"), False, ""
    if kind == "Certificate":
        yield "names the Secret", root.get("spec", "secretName"), False, ""
    for job, node in jobs.mapping.items() if (jobs := root.get("jobs")) else ():
        yield JOB, Node(job, node.line, job), False, ""
    for holder in root.walk():
        if holder is not root and (other := holder.text_at("kind")):
            yield f"names the {other}", holder.get("name"), True, ""
        if holder.get("rules"):  # OLM makes the account for which a bundle asks.
            yield "names the ServiceAccount", holder.get("serviceAccountName"), False, ""
        for key, node in holder.mapping.items():
            yield from ((*each, "") for each in _under(key, node, kind))
            if key in _LABELS or key in _SELECTORS:
                labels = (node.get("matchLabels") or node).mapping.items()
                yield from ((_LABEL, value, key in _SELECTORS, f"{label}=") for label, value in labels)


def _under(key: str, node: Node, kind: str) -> Iterator[tuple[str, Node | None, bool]]:
    if key in _OBJECTS:
        yield f"names the {_OBJECTS[key]}", node.get("name") or node, True
    elif key == "targetPort" and not node.text.isdigit():
        yield _PORT, node, True
    elif key == "needs":
        yield from ((JOB, each, True) for each in node.sequence or [node])
    elif key == "endpoints":
        yield from ((_SERVICE_PORT, each.get("port"), True) for each in node.sequence)
    elif key in ("volumes", "volumeMounts", "volumeClaimTemplates"):
        yield from ((VOLUME, x.get("name") or x.get("metadata", "name"), key == "volumeMounts") for x in node.sequence)
    elif key == "ports" or key in _GENERATORS:
        use = f"names the {_GENERATORS[key]}" if key in _GENERATORS else _SERVICE_PORT if kind == "Service" else _PORT
        yield from ((use, each.get("name"), False) for each in node.sequence)
