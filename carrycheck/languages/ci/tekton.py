"""Tekton tasks and pipelines, and the runs that Pipelines as Code and Konflux keep in `.tekton/`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.languages.ci import changed_paths
from carrycheck.languages.ci.jobs import (
    LONGEST_VALUE,
    SOMEWHERE,
    UNKNOWN,
    ImageBuild,
    Job,
    NamedPath,
    Need,
    Step,
    absolute,
    settings,
    trigger,
)
from carrycheck.languages.ci.nodes import EMPTY, at, container, scalars
from carrycheck.languages.data.yaml import Node

_SUBSTITUTION = re.compile(
    r"\$\(((?:params|workspaces|results|context|steps?|tasks|inputs|credentials|artifacts)[.\[][^()\s]*)\)|\{\{[^{}]*\}\}"
)
_PARAMETER = re.compile(r"""params(?:\.(.+)|\[["'](.+)["']\])""")
_ANNOTATION = "pipelinesascode.tekton.dev/"
_LISTED = re.compile(r"""[^][,\s"']+""")


def jobs(root: Node, need: Need = Need.INPUT) -> Iterator[Job]:
    """`need` is for the files that its annotations name."""
    name = at(root, "metadata", "name").text
    given = {at(item, "name").text: at(item, "value") for item in at(root, "spec", "params").sequence}
    yield Job(name, (*_annotated_paths(at(root, "metadata", "annotations"), need), *_build(given)))
    yield from _tasks(at(root, "spec"), name, {})


def _annotated_paths(annotations: Node, need: Need) -> Iterator[NamedPath]:
    """What triggers a run, and the tasks and pipelines that it takes from the repository."""
    for key, node in annotations.mapping.items():
        if key == f"{_ANNOTATION}on-cel-expression":
            yield from changed_paths.filters(node.text, node.line)
        elif key == f"{_ANNOTATION}on-path-change":
            yield from (trigger(path, node.line) for path in _LISTED.findall(node.text))
        elif key.startswith((f"{_ANNOTATION}task", f"{_ANNOTATION}pipeline")):
            files = (word for word in _LISTED.findall(node.text) if word.endswith((".yaml", ".yml")))
            yield from (NamedPath(file, node.line, need) for file in files)


def _build(given: dict[str, Node]) -> Iterator[Step]:
    """The parameters of the Konflux build pipelines."""
    context = given["path-context"].text if "path-context" in given else "."
    if (file := given.get("dockerfile")) and file.text and not _SUBSTITUTION.search(file.text + context):
        arguments = settings(word.text for word in scalars(given.get("build-args", EMPTY)))
        yield ImageBuild(file.text, context, file.line, arguments=arguments, file_in_context=True)


def _tasks(spec: Node, name: str, outer: dict[str, str]) -> Iterator[Job]:
    parameters = dict(outer)

    def expand(text: str) -> str:
        def value(match: re.Match[str]) -> str:
            reference = match[1] or ""
            if reference.startswith("workspaces.") and reference.endswith(".path"):
                return SOMEWHERE
            named = _PARAMETER.fullmatch(reference)
            return parameters.get(named[1] or named[2], UNKNOWN) if named else UNKNOWN

        return _SUBSTITUTION.sub(value, text)

    for item in at(spec, "params").sequence:
        if value := expand(at(item, "value").text):
            parameters[at(item, "name").text] = value[:LONGEST_VALUE]
        elif default := at(item, "default").text:
            parameters.setdefault(at(item, "name").text, expand(default)[:LONGEST_VALUE])
    template = at(spec, "stepTemplate")
    # A StepAction is one step by itself.
    for step in at(spec, "steps").sequence or ([spec] if spec.get("image") else []):
        folder = step.get("workingDir") or at(template, "workingDir")
        cwd = absolute(SOMEWHERE, expand(folder.text))
        yield Job(f"{name}/{at(step, 'name').text}", tuple(container(step, cwd, expand, template)))
    for key in ("pipelineSpec", "taskSpec"):
        if inner := spec.get(key):
            yield from _tasks(inner, name, parameters)
    for task in (*at(spec, "tasks").sequence, *at(spec, "finally").sequence):
        yield from _tasks(task, at(task, "name").text, parameters)
