"""Go comments, and the markers among them that a generator or the compiler reads."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.languages.data.yaml_facts import permissions
from carrycheck.model.facts import Fact, Kind, comment

MARKER = re.compile(r"//\s*(\+[a-zA-Z][\w:./-]*.*)|//(go:\w+.*)")


def remark(source: str, line: int, subject: str = "") -> Iterator[Fact]:
    """A comment, or a marker that a generator or the compiler reads. `subject` is the field below it."""
    found = MARKER.match(source)
    if not found:
        for offset, words in enumerate(source.split("\n")):
            if words := words.strip("/* \t"):
                yield comment(words, line + offset)
        return
    marker = " ".join((found[1] or found[2]).split())
    if marker.startswith("+kubebuilder:rbac:"):
        pairs = (part.partition("=") for part in marker.removeprefix("+kubebuilder:rbac:").split(","))
        lists = {name.strip(): [item.strip('"{} ') for item in values.split(";")] for name, _, values in pairs}
        groups = ["" if group == "core" else group for group in lists.get("groups", [""])]
        resources = lists.get("resources") or lists.get("urls", [])
        for grant in permissions(groups, resources, lists.get("verbs", []), lists.get("resourceNames", [])):
            yield Fact(Kind.PERMISSION, f"marker {grant}", line, f"marker {grant}", name=grant)
    elif not marker.startswith("+build"):  # gofmt keeps that in step with `go:build`.
        key = f"{subject} {marker}"
        yield Fact(Kind.MARKER, key, line, key, key.partition("=")[0] if "=" in key else "", marker)
