"""A JSON patch names an entry of a list by its position, so it hits another once upstream puts one before it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from carrycheck.languages.data.yaml import Node


def pointers(roots: Sequence[Node]) -> Iterator[str]:
    """To what the operations change. The last step of an `add` is only a place to insert at."""
    for operation in (each for root in roots for each in root.sequence):
        path = operation.text_at("path")
        yield path.rpartition("/")[0] if operation.text_at("op") == "add" else path


def shifted(pointer: str, before: Node, now: Node) -> tuple[str, str] | None:
    """The entry that it meant and the one that it hits now, if the first is still in that list."""
    for step in pointer.split("/")[1:]:
        if step.isdecimal() and int(step) < min(len(before.sequence), len(now.sequence)):
            meant, labels = _label(before.sequence[int(step)]), list(map(_label, now.sequence))
            if meant and meant in labels and labels[int(step)] != meant:
                return meant, labels[int(step)]
            before, now = before.sequence[int(step)], now.sequence[int(step)]
        elif (key := step.replace("~1", "/").replace("~0", "~")) in before.mapping and key in now.mapping:
            before, now = before.mapping[key], now.mapping[key]
        else:
            break
    return None


def _label(entry: Node) -> str:
    """A name, a flag, or the resources of a rule."""
    resources = entry.mapping["resources"].sequence if "resources" in entry.mapping else ()
    return entry.text_at("name") or entry.text.partition("=")[0] or ", ".join(each.text for each in resources)
