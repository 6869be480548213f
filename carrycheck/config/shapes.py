"""What a YAML value may look like. One shape both reads the value, with line numbers, and gives its JSON Schema."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from carrycheck.config.errors import ConfigError
from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml
from carrycheck.languages.data.yaml import Node

Problems = list[tuple[int, str]]
SCALAR = ("string", "number", "boolean")  # The types of JSON Schema that read as text.
_HINTED = 15  # More valid names than this are no help on one line.


def nearest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    return next((by_folded[name] for name in get_close_matches(word.casefold(), sorted(by_folded), 1)), None)


def hint(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or else the valid ones."""
    names = sorted(known)
    if match := nearest(word, names):
        return f"Did you mean `{match}`?"
    more = ", ..." if len(names) > _HINTED else ""
    return f"Valid here: {', '.join(names[:_HINTED])}{more}." if names else ""


class Shape(Protocol):
    def read(self, node: Node, name: str, problems: Problems) -> Any:
        """The value. It is worthless if this call added to `problems`."""

    def schema(self) -> dict[str, Any]: ...


def document(path: str, data: bytes, shape: Shape) -> Any:
    """Reads a file of one document. Raises `ConfigError`."""
    try:
        documents = [node for node in yaml.parse(data) if node.value is not None] or [Node({}, 1)]
    except ParseError as error:
        raise ConfigError(path, [(error.line or 1, error.cause)]) from error
    problems = [(extra.line, "a second YAML document begins here, and only one is read.") for extra in documents[1:]]
    value = shape.read(documents[0], "the file", problems)
    if problems:
        raise ConfigError(path, problems)
    return value


def _mismatch(node: Node, name: str, wanted: str, problems: Problems) -> None:
    if isinstance(node.value, dict | list):
        found = "a mapping" if isinstance(node.value, dict) else "a list"
    else:
        found = f"`{node.text[:60]}`" if node.value is not None and node.text.strip() else "empty"
    problems.append((node.line, f"{name} must be {wanted}, but is {found}."))


def _entries(node: Node, name: str, problems: Problems) -> dict[str, Node]:
    if not isinstance(node.value, dict):
        _mismatch(node, name, "a mapping", problems)
    for key, earlier in node.doubled:
        problems.append((node.mapping[key].line, f"the key `{key}` is already given on line {earlier.line}."))
    return node.mapping


def _repeats(items: list[Node], key: str) -> Iterator[tuple[int, str]]:
    first_lines: dict[str, int] = {}
    for value in (found for item in items if (found := item.get(key)) and found.text):
        if value.text in first_lines:
            yield value.line, f"the {key} `{value.text}` is already used on line {first_lines[value.text]}."
        first_lines.setdefault(value.text, value.line)


@dataclass(frozen=True)
class Text:
    """A scalar as written, so that `1.20` and `on` stay text. `check` and `convert` raise `ValueError`."""

    wanted: str = "text"
    pattern: str | None = None
    convert: Callable[[str], Any] = str
    types: tuple[str, ...] = ("string",)
    may_be_empty: bool = False
    check: Callable[[str], object] = str  # A parser whose result is not kept.

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        text = node.text.strip() if node.value is not None else ""
        fits = (text or self.may_be_empty) and (not self.pattern or re.fullmatch(self.pattern, text))
        if isinstance(node.value, dict | list) or not fits:
            return _mismatch(node, name, self.wanted, problems)
        try:
            self.check(text)
            return self.convert(text)
        except (ValueError, ParseError) as error:
            return problems.append((node.line, f"{name} must be {self.wanted}: {error}."))

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": list(self.types) if len(self.types) > 1 else self.types[0]}
        if self.pattern:
            schema["pattern"] = f"^(?:{self.pattern})$"
        elif not self.may_be_empty:
            schema["minLength"] = 1
        return schema


@dataclass(frozen=True)
class Choice:
    """One of a few words, in any case."""

    values: Mapping[str, Any]

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        for word, value in self.values.items():
            if word.casefold() == node.text.strip().casefold():
                return value
        _mismatch(node, name, " or ".join(f"`{word}`" for word in self.values), problems)
        if match := nearest(node.text, self.values):
            problems[-1] = (node.line, f"{problems[-1][1]} Did you mean `{match}`?")
        return None

    def schema(self) -> dict[str, Any]:
        words: list[object] = [*self.values]
        return {"enum": words + [word == "true" for word in self.values if word in ("true", "false")]}


class Data:
    """Any YAML value."""

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        return node.plain()

    def schema(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Items:
    """A list. `unique` names a key whose value no two items may share."""

    item: Shape
    at_least_one: bool = False
    unique: str | None = None

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        if not isinstance(node.value, list):
            return _mismatch(node, name, "a list", problems)
        if self.at_least_one and not node.value:
            problems.append((node.line, f"{name} is empty, and needs at least one item."))
        items = tuple(self.item.read(item, f"an item of {name}", problems) for item in node.value)
        if self.unique:
            problems += _repeats(node.value, self.unique)
        return items

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": self.item.schema(), **({"minItems": 1} if self.at_least_one else {})}


@dataclass(frozen=True)
class Table:
    """A mapping whose keys are the user's own."""

    value: Shape

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        entries = _entries(node, name, problems) if node.value is not None else {}
        return {key: self.value.read(value, f"`{key}`", problems) for key, value in entries.items()}

    def schema(self) -> dict[str, Any]:
        return {"type": ["object", "null"], "additionalProperties": self.value.schema()}


@dataclass(frozen=True)
class Located:
    """A value together with its line."""

    inner: Shape

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        return self.inner.read(node, name, problems), node.line

    def schema(self) -> dict[str, Any]:
        return self.inner.schema()


@dataclass(frozen=True)
class Key:
    shape: Shape
    description: str
    required: bool = False
    attribute: str = ""  # By default the key, with `_` for `-`.
    may_be_null: bool = True  # And then means the same as no key.


@dataclass(frozen=True)
class Record:
    """A mapping with known keys. `build` gets them and `line`, and raises `ValueError` for keys that do not agree."""

    build: Callable[..., Any]
    keys: Mapping[str, Key]
    extra_schema: Mapping[str, Any] = field(default_factory=dict)

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        before = len(problems)
        entries = _entries(node, name, problems)
        values, meant = {}, set()
        for word, value in entries.items():
            if key := self.keys.get(word):
                if value.value is not None or key.required or not key.may_be_null or isinstance(key.shape, Data):
                    values[key.attribute or word.replace("-", "_")] = key.shape.read(value, f"`{word}`", problems)
            elif not word.startswith("x-"):  # A place for anchors.
                problems.append((value.line, f"unknown key `{word}`. {hint(word, self.keys)}"))
                meant.add(nearest(word, self.keys))
        for word, key in self.keys.items():
            if key.required and isinstance(node.value, dict) and word not in entries and word not in meant:
                problems.append((node.line, f"{name} lacks `{word}`. {key.description}"))
        if len(problems) > before:
            return None
        try:
            return self.build(**values, line=node.line)
        except ValueError as error:
            return problems.append((node.line, f"{error}."))

    def schema(self) -> dict[str, Any]:
        properties = {}
        for word, key in self.keys.items():
            properties[word] = {"description": key.description, **key.shape.schema()}
            if properties[word].get("type") == "array" and key.may_be_null and not key.required:
                properties[word]["type"] = ["array", "null"]
        required = [word for word, key in self.keys.items() if key.required]
        return {
            "type": "object",
            "properties": properties,
            **({"required": required} if required else {}),
            "patternProperties": {"^x-": {}},
            "additionalProperties": False,
            **self.extra_schema,
        }


@dataclass(frozen=True)
class OneOf:
    """A mapping whose kind is told by which of these keys it has."""

    kinds: Mapping[str, Record]

    def read(self, node: Node, name: str, problems: Problems) -> Any:
        present = [word for word in node.mapping if word in self.kinds]
        if len(present) == 1:
            return self.kinds[present[0]].read(node, f"this `{present[0]}`", problems)
        if not node.mapping:
            return _mismatch(node, name, f"a mapping with one of {', '.join(self.kinds)}", problems)
        if present:
            cause = f"`{present[0]}` and `{present[1]}` cannot share an item. Begin each with its own `-`."
            return problems.append((node.mapping[present[1]].line, cause))
        known = {word for kind in self.kinds.values() for word in kind.keys}
        for word, value in node.mapping.items():
            if word not in known:
                return problems.append((value.line, f"unknown key `{word}`. {hint(word, self.kinds)}"))
        return problems.append((node.line, f"{name} needs one of {', '.join(self.kinds)}."))

    def schema(self) -> dict[str, Any]:
        return {"oneOf": [kind.schema() for kind in self.kinds.values()]}
