"""Paths into a YAML document: `.spec.containers[name=manager].args[0]`, `.items[*]`, `.labels["a.example/b"]`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from carrycheck.languages.data.yaml import Node

_STEP = re.compile(
    r"""\.?\[(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<index>\d{1,9})|(?P<all>\*)"""
    r"""|(?P<field>[^\]=]+)=(?P<value>[^\]]*))\]|(?:\.|^)(?P<key>[^.\[\]]+)"""
)


@dataclass(frozen=True)
class Pick:
    """The items of a list whose `field` has this value. With no field, all of them."""

    field: str = ""
    value: str = ""

    def takes(self, item: Node) -> bool:
        found = item.get(*self.field.split("."))
        return not self.field or (found is not None and found.text == self.value)


Step = str | int | Pick


def parse(path: str) -> tuple[Step, ...]:
    """Raises `ValueError`."""
    steps: list[Step] = []
    position = 0
    while position < len(path) and path != ".":
        step = _STEP.match(path, position)
        if step is None:
            raise ValueError(f"the path `{path}` cannot be read from `{path[position:]}` on")
        if step["index"]:
            steps.append(int(step["index"]))
        elif step["all"] or step["field"]:
            steps.append(Pick((step["field"] or "").strip(), (step["value"] or "").strip(" \"'")))
        else:
            steps.append(step["key"] or step["double"] or step["single"] or "")
        position = step.end()
    return tuple(steps)


def select(document: Node, path: str) -> list[Node]:
    nodes = [document]
    for step in parse(path):
        if isinstance(step, Pick):
            nodes = [item for node in nodes for item in node.sequence if step.takes(item)]
        else:
            nodes = [found for node in nodes if (found := node.get(step))]
    return nodes
