"""Forgiving access to the YAML of a pipeline, where most keys are optional and many take a string or a list."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from itertools import islice, product

from carrycheck.errors import ParseError
from carrycheck.languages.ci.jobs import Script, Step, Toolchain, may_download, script_of
from carrycheck.languages.data.yaml import Node

EMPTY = Node(None, 1)
MOST_MATRIX_ROWS = 256  # GitHub's own limit. GitLab's is lower.

_MOST_UNROLLED = 100_000  # A full matrix of a job with fifty steps.
_SHELL = re.compile(r"\b(?:ba|da|a|k|z)?sh\b")
_COMMAND_FLAG = re.compile(r"-[a-z]*c")


def at(node: Node, *keys: str) -> Node:
    return node.get(*keys) or EMPTY


def scalars(node: Node) -> list[Node]:
    """The node itself, or those in its lists at any depth."""
    if node.sequence:
        return [scalar for item in node.sequence for scalar in scalars(item)]
    return [node] if node.text else []


def variables(node: Node) -> dict[str, str]:
    """A mapping, or a Kubernetes list of `name` and `value`."""
    pairs = [(at(item, "name").text, item) for item in node.sequence if item.get("value")] or node.mapping.items()
    return {name: value.text or at(value, "value").text for name, value in pairs}


def combinations(axes: list[list[dict[str, str]]]) -> list[dict[str, str]]:
    """The rows of a matrix: one choice of each axis, merged."""
    rows = islice(product(*axes), MOST_MATRIX_ROWS)
    return [{name: value for choice in row for name, value in choice.items()} for row in rows]


def check_unrolling(rows: Sized, job: Node, parts: Iterable[Node]) -> None:
    """Raises `ParseError`. `parts` are read once for each row of the job's matrix."""
    if len(rows) > 1 and len(rows) * sum(1 for part in parts for _ in part.walk()) > _MOST_UNROLLED:
        raise ParseError(f"its matrix unrolls to more than {_MOST_UNROLLED:,} values", job.line)


def script(nodes: list[Node], cwd: str, env: Mapping[str, str], expand: Callable[[str], str] = str) -> Script:
    return script_of(((expand(node.text), node.text_line) for node in nodes), cwd, env)


def toolchain(image: Node, env: Mapping[str, str], expand: Callable[[str], str] = str) -> list[Toolchain]:
    return [Toolchain(image.line, expand(image.text), may_download=may_download(env))] if image.text else []


def is_shell(program: str) -> bool:
    """`program` may be a path, a command line or a shebang."""
    return _SHELL.search(program) is not None


def container(node: Node, cwd: str, expand: Callable[[str], str] = str, template: Node = EMPTY) -> Iterator[Step]:
    """A Kubernetes container, or a Tekton step with its `script`. `template` supplies an image and variables."""
    given = variables(at(template, "env")) | variables(at(node, "env"))
    env = {name: expand(value) for name, value in given.items()}
    yield from toolchain(node.get("image") or at(template, "image"), env, expand)
    words = [*scalars(at(node, "command")), *scalars(at(node, "args"))]
    if (source := at(node, "script")).text:
        if not source.text.startswith("#!") or is_shell(source.text.partition("\n")[0]):
            yield script([source], cwd, env, expand)
    elif inline := _inline_script(words):
        yield script([inline], cwd, env, expand)
    elif words:
        yield Script(shlex.join(expand(word.text) for word in words), (words[0].line,), cwd, env)


def _inline_script(words: list[Node]) -> Node | None:
    """The word after `-c`, of a shell or of the image's own entry point."""
    for index, word in enumerate(words[:-1]):
        if _COMMAND_FLAG.fullmatch(word.text) and (index == 0 or any(is_shell(w.text) for w in words[:index])):
            return words[index + 1]
    return None
