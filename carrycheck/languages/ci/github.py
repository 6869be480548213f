"""GitHub workflows and actions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.languages.ci.jobs import (
    CHECKED_OUT,
    ROOT,
    UNKNOWN,
    ImageBuild,
    Job,
    Mounts,
    NamedPath,
    Need,
    Output,
    Script,
    Step,
    Toolchain,
    absolute,
    may_download,
    settings,
    trigger,
)
from carrycheck.languages.ci.nodes import (
    EMPTY,
    MOST_MATRIX_ROWS,
    at,
    check_unrolling,
    combinations,
    is_shell,
    scalars,
    script,
    toolchain,
    variables,
)
from carrycheck.languages.data.yaml import Node

_EXPRESSION = re.compile(r"\$\{\{((?:(?!\$\{\{).)*?)\}\}", re.DOTALL)
_PATH_INPUT = re.compile(r"(?i)(?:file|files|path|paths|dir|dirs|directory|config|context|chart|folder)$")
# Actions that tell which files changed take YAML in a string, with a list of patterns for each answer.
_FILTER_ITEM = re.compile(r"""\s*- +["']?([^\s"'!]+/[^\s"']*)["']?\s*""")
_WRITING_ACTION = re.compile(r"(?i)artifact|cache|checkout|upload|download|release|report|coverage|codecov")
# These load the module with the job's Go, as `go vet` does.
_GO_ACTIONS = ("goreleaser/goreleaser-action", "golangci/golangci-lint-action")
_IMAGE_ACTIONS = ("docker/build-push-action", "redhat-actions/buildah-build")
_LOCAL_TOOLCHAIN_FROM = 6  # From this major version on, setup-go sets GOTOOLCHAIN=local.


class _Scope:
    """What `${{ ... }}` and the environment hold at one place. The names in `known` are in lower case."""

    def __init__(self, known: dict[str, str], env: dict[str, str]) -> None:
        self.known = {"github.workspace": ROOT, **known}
        self.env = {"GITHUB_WORKSPACE": ROOT, **env}

    def below(self, node: Node) -> _Scope:
        own = {name: self.expand(value) for name, value in variables(at(node, "env")).items()}
        return _Scope(self.known, self.env | own)

    def expand(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            name = match[1].strip()
            known = self.env.get(name[4:]) if name.startswith("env.") else self.known.get(name.lower())
            return UNKNOWN if known is None else known

        return _EXPRESSION.sub(value, text) if "${{" in text else text


def workflow(root: Node) -> Iterator[Job]:
    events = at(root, "on").mapping.values()
    filters = [path for event in events for path in scalars(at(event, "paths")) if not path.text.startswith("!")]
    yield Job("on", tuple(trigger(path.text, path.line) for path in filters))
    for name, job in at(root, "jobs").mapping.items():
        defaults = Node(at(root, "defaults", "run").mapping | at(job, "defaults", "run").mapping, job.line)
        image = job.get("container", "image") or at(job, "container")
        listed = [inner for node in at(job, "steps").sequence for inner in at(node, "parallel").sequence or [node]]
        rows = _matrix(at(job, "strategy", "matrix"))
        check_unrolling(rows, job, listed)
        for row in rows:
            scope = _Scope(row, {}).below(root).below(job)
            if job.get("uses"):  # A reusable workflow takes inputs as an action does.
                yield Job(name, tuple(_step(job, scope, EMPTY)))
            steps = [step for node in listed for step in _step(node, scope.below(node), defaults)]
            yield Job(name, (*toolchain(image, scope.env, scope.expand), *steps), _mounts(listed, scope))


def action(folder: str, root: Node) -> Iterator[Job]:
    inputs = at(root, "inputs").mapping.items()
    own = absolute(ROOT, folder)
    defaults = {f"inputs.{name.lower()}": at(node, "default").text or UNKNOWN for name, node in inputs}
    scope = _Scope({"github.action_path": own, **defaults}, {"GITHUB_ACTION_PATH": own})
    steps = [step for node in at(root, "runs", "steps").sequence for step in _step(node, scope.below(node), EMPTY)]
    for key in ("main", "pre", "post", "image"):
        if (file := at(root, "runs", key)).text and "://" not in file.text:
            steps.append(NamedPath(file.text, file.line, Need.DECLARED, own))
    yield Job(at(root, "name").text or "action", tuple(steps))


def _matrix(matrix: Node) -> list[dict[str, str]]:
    """`exclude` drops rows. Then `include` adds to each row that it does not contradict, or else is a row itself."""
    axes = {key: node.sequence for key, node in matrix.mapping.items() if key not in ("include", "exclude")}
    rows = combinations([[_cells(f"matrix.{key}", v) for v in values or [EMPTY]] for key, values in axes.items()])
    for entry in at(matrix, "exclude").sequence[:MOST_MATRIX_ROWS]:
        excluded = _cells("matrix", entry).items()
        rows = [row for row in rows if not excluded <= row.items()]
    originals = [(row, dict(row)) for row in rows if axes]
    rows = [row for row, _ in originals]
    for entry in at(matrix, "include").sequence[:MOST_MATRIX_ROWS]:
        cells = _cells("matrix", entry)
        fitting = [row for row, given in originals if all(given.get(key, cells[key]) == cells[key] for key in cells)]
        for row in fitting:
            row.update(cells)
        if not fitting:
            rows.append(cells)
    return rows or [{}]


def _cells(name: str, node: Node) -> dict[str, str]:
    """Each scalar under its dotted name. What a run computes is `UNKNOWN`."""
    if node.mapping:
        return {k: v for key, child in node.mapping.items() for k, v in _cells(f"{name}.{key}", child).items()}
    return {name.lower(): UNKNOWN if node is EMPTY or node.sequence or "${{" in node.text else node.text}


def _mounts(steps: list[Node], scope: _Scope) -> Mounts:
    """Where `actions/checkout` puts this commit. Another repository or branch there hides it.

    A job with no such step is taken to get the commit some other way.
    """
    found: dict[str, str | None] = {}
    for step in steps:
        if at(step, "uses").text.startswith("actions/checkout"):
            repository, ref = (at(step, "with", key).text for key in ("repository", "ref"))
            ours = not repository or "github." in repository
            this_commit = not ref or ("${{" in ref and not re.search("base|tag|release", ref))
            folder = absolute(ROOT, scope.expand(at(step, "with", "path").text))
            found.setdefault(folder, "" if ours and this_commit else None)
    return tuple(found.items()) or CHECKED_OUT


def _step(node: Node, scope: _Scope, defaults: Node) -> Iterator[Step]:
    if (run := at(node, "run")).text:
        folder, shell = (node.get(key) or at(defaults, key) for key in ("working-directory", "shell"))
        if folder.text:
            yield NamedPath(scope.expand(folder.text), folder.line, Need.INPUT)
        if not shell.text or is_shell(shell.text):
            yield script([run], absolute(ROOT, scope.expand(folder.text)), scope.env, scope.expand)
        return
    uses, inputs = at(node, "uses"), at(node, "with")
    if uses.text.startswith("./"):
        yield NamedPath(uses.text, uses.line, Need.DECLARED)
    name, _, version = uses.text.partition("@")
    given = {key: scope.expand(value.text) for key, value in inputs.mapping.items()}
    if name in _IMAGE_ACTIONS:
        yield from _image_builds(given, inputs.line)
        return
    if name == "actions/setup-go":
        yield _setup_go(version, inputs, given, scope)
    elif name in _GO_ACTIONS:
        folder = inputs.get("workdir") or at(inputs, "working-directory")
        yield Script("go vet", (uses.line,), absolute(ROOT, scope.expand(folder.text)), scope.env)
    for key, value in given.items():
        if _PATH_INPUT.search(key):
            yield from _path_input(name, key, value, at(inputs, key).text_line)
        elif key == "filters":
            for line, text in enumerate(value.split("\n"), at(inputs, key).text_line):
                if item := _FILTER_ITEM.fullmatch(text):
                    yield NamedPath(item[1], line, Need.FILTER)


def _image_builds(given: dict[str, str], line: int) -> Iterator[ImageBuild]:
    context = given.get("context", ".")
    files = given.get("file") or given.get("containerfiles") or given.get("dockerfiles") or f"{context}/Dockerfile"
    arguments = settings(given.get("build-args", "").split())
    return (ImageBuild(file, context, line, ROOT, arguments) for file in files.split())


def _setup_go(version: str, inputs: Node, given: dict[str, str], scope: _Scope) -> Toolchain:
    major = re.match(r"v(\d{1,3})\b", version)
    file = "" if given.get("go-version") else given.get("go-version-file", "")
    return Toolchain(
        at(inputs, "go-version-file" if file else "go-version").line,
        version=given.get("go-version", ""),
        version_file=file and absolute(ROOT, file),
        may_download=may_download(scope.env, by_default=not major or int(major[1]) < _LOCAL_TOOLCHAIN_FROM),
    )


def _path_input(action_name: str, key: str, value: str, first_line: int) -> Iterator[Step]:
    if _WRITING_ACTION.search(action_name) or "cache" in key:
        need = Need.FILTER
    else:
        need = Need.INPUT if key.endswith("version-file") else Need.ARGUMENT
    for line, word in enumerate(map(str.strip, value.split("\n")), first_line):
        if "checkout" in action_name or "download" in action_name:
            yield Output(word)
        elif word:
            yield NamedPath(word, line, need)
