"""GitLab CI."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from carrycheck import limits
from carrycheck.errors import ParseError
from carrycheck.languages.ci.gitlab_files import local_includes
from carrycheck.languages.ci.jobs import (
    ELSEWHERE,
    LONGEST_VALUE,
    ROOT,
    SOMEWHERE,
    UNKNOWN,
    Job,
    NamedPath,
    Need,
    Output,
    Step,
    Toolchain,
    trigger,
)
from carrycheck.languages.ci.nodes import (
    EMPTY,
    MOST_MATRIX_ROWS,
    at,
    check_unrolling,
    combinations,
    scalars,
    script,
    toolchain,
    variables,
)
from carrycheck.languages.data.yaml import Node

_NO_JOBS = ("default", "include", "stages", "variables", "workflow", "spec", "image", "cache")
_NAME_PATHS = ("image", "before_script", "script", "after_script", "trigger", "rules", "only")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_INPUT = re.compile(r"\$\[\[[^][]*\]\]")
_MOST_ANCESTORS = 30  # Ends a circle of `extends`.
_DEEPEST_REFERENCE = 10  # GitLab's own limit.
_DEEPEST_VARIABLE = 20
_REFERENCE = "!reference"
# Stands for what a file outside the repository defines. As a command, that may have changed the folder.
_UNRESOLVED = Node("", ELSEWHERE, f"cd {SOMEWHERE}", ELSEWHERE)


def jobs(root: Node, include: Node | None = None) -> Iterator[Job]:
    """`root` may be merged from several files. `include` is then that of the file which is being read."""
    yield Job("include", tuple(_includes(include or at(root, "include"))))
    used = {name.text for job in root.mapping.values() for name in scalars(at(job, "extends"))}
    used |= {node.sequence[0].text for node in root.walk() if node.tag == _REFERENCE and node.sequence}
    for name, node in root.mapping.items():
        is_template = name.startswith(".")
        # A template that nothing here uses is for the jobs of other pipelines.
        if name in _NO_JOBS or not node.mapping or (is_template and name in used):
            continue
        job = _Job(root, node)
        if all(each.line < 0 for key in _NAME_PATHS for each in job.setting(key).walk()):
            continue
        # The rest of the job may bring a `before_script` that changes the folder.
        is_partial = is_template or any(each is EMPTY for each in job.lineage)
        cwd = SOMEWHERE if is_partial and job.find(job.lineage, "before_script") is EMPTY else ROOT
        rows = job.environments()
        check_unrolling(rows, node, job.lineage)
        for row in rows:
            # Whoever extends a template may choose another image.
            yield Job(name, tuple(s for s in _steps(job, row, cwd) if not (is_template and isinstance(s, Toolchain))))


def _includes(node: Node) -> Iterator[Step]:
    for entry, local in local_includes(node):
        if not any(rule.get("exists") for rule in at(entry, "rules").sequence):
            yield NamedPath(local.text.lstrip("/"), local.line, Need.DECLARED)


class _Job:
    """A job's settings, with `extends`, `default`, `inherit` and `!reference` applied."""

    def __init__(self, root: Node, node: Node) -> None:
        self._root = root
        self._resolved = 0
        self.lineage = self._lineage(node)
        self._defaults = self._inherited("default", Node(root.mapping | at(root, "default").mapping, root.line))

    def setting(self, *keys: str) -> Node:
        return self.find([*self.lineage, self._defaults], *keys)

    def find(self, nodes: list[Node], *keys: str, depth: int = 0) -> Node:
        """From the first of the nodes that has it."""
        for node in nodes:
            for key in keys:
                node = at(self._whole(node, depth) if node.tag == _REFERENCE else node, key)
            if node is not EMPTY:
                return self._whole(node, depth)
        return EMPTY

    def environments(self) -> list[dict[str, str]]:
        """One for each row of its matrix, and for each rule that sets variables. Values are not yet expanded."""
        shared = self._variables(self._inherited("variables", self.find([self._root], "variables")))
        own: dict[str, str] = {}
        for node in reversed(self.lineage):
            own |= self._variables(self.find([node], "variables"))
        matrix = []
        for entry in self.find(self.lineage, "parallel", "matrix").sequence[:MOST_MATRIX_ROWS]:
            matrix += combinations([[{name: v.text} for v in scalars(of)] for name, of in entry.mapping.items()])
        workflow, rules = self.find([self._root], "workflow", "rules"), self.find(self.lineage, "rules")
        return combinations([[shared], self._choices(workflow), [own], self._choices(rules), matrix or [{}]])

    def _choices(self, rules: Node) -> list[dict[str, str]]:
        taken = (rule for rule in _flat(rules) if at(rule, "when").text != "never")
        distinct = dict.fromkeys(tuple(self._variables(at(rule, "variables")).items()) for rule in taken)
        return list(map(dict, distinct)) or [{}]

    @staticmethod
    def _variables(node: Node) -> dict[str, str]:
        return {name: UNKNOWN if value == _UNRESOLVED.text else value for name, value in variables(node).items()}

    def _lineage(self, job: Node) -> list[Node]:
        """The job and what it extends, the strongest first. What the pipeline's files do not define is `EMPTY`."""
        found: list[Node] = []
        pending = [job]
        while pending and len(found) < _MOST_ANCESTORS:
            found.append(pending.pop())
            pending += [at(self._root, name.text) for name in scalars(at(found[-1], "extends"))]
        return found

    def _inherited(self, kind: str, given: Node) -> Node:
        """What `inherit` lets through of `default` or `variables`."""
        choice = self.find(self.lineage, "inherit", kind)
        if choice.value in (None, True):
            return given
        return Node({name.text: node for name in choice.sequence if (node := given.get(name.text))}, given.line)

    def _whole(self, node: Node, depth: int) -> Node:
        """With each reference in it replaced. Raises `ParseError`."""
        self._resolved += depth > 0
        if depth > _DEEPEST_REFERENCE or self._resolved > limits.YAML_ALIAS_NODES:
            raise ParseError(f"its {_REFERENCE} tags nest too deeply", node.line if node.line > 0 else None)
        if node.tag == _REFERENCE and node.sequence:
            name, *keys = (key.text for key in node.sequence)
            found = self.find(self._lineage(at(self._root, name)), *keys, depth=depth + 1)
            return _UNRESOLVED if found is EMPTY else found
        if node.mapping:
            return Node({key: self._whole(each, depth) for key, each in node.mapping.items()}, node.line)
        return Node([self._whole(each, depth) for each in node.sequence], node.line) if node.sequence else node


def _flat(node: Node) -> list[Node]:
    return [inner for item in node.sequence for inner in _flat(item) or [item]]


def _without_inputs(text: str) -> str:
    return _INPUT.sub(UNKNOWN, text)


def _expanded(given: Mapping[str, str]) -> dict[str, str]:
    """A variable may use one that is defined after it. One that leads back to itself is unknown there."""
    env = {"CI_PROJECT_DIR": ROOT}

    def value(name: str, depth: int = 0) -> str:
        if name in given and name not in env and depth < _DEEPEST_VARIABLE:
            env[name] = UNKNOWN
            text = _VARIABLE.sub(lambda match: value(match[1], depth + 1), _without_inputs(given[name]))
            env[name] = text[:LONGEST_VALUE]
        return env.get(name, UNKNOWN)

    return env | {name: value(name) for name in given}


def _steps(job: _Job, given: dict[str, str], cwd: str) -> Iterator[Step]:
    env = _expanded(given)

    def expand(text: str) -> str:
        return _VARIABLE.sub(lambda match: env.get(match[1], UNKNOWN), _without_inputs(text))

    image = job.setting("image")
    yield from toolchain(image.get("name") or image, env, expand)
    yield from (Output(expand(path.text)) for path in scalars(job.setting("artifacts", "paths")))
    yield script([*scalars(job.setting("before_script")), *scalars(job.setting("script"))], cwd, env, _without_inputs)
    yield script(scalars(job.setting("after_script")), ROOT, env, _without_inputs)
    yield from _includes(job.setting("trigger", "include"))
    for rule in (*_flat(job.setting("rules")), job.setting("only")):
        changes = rule.get("changes", "paths") or at(rule, "changes")
        yield from (trigger(expand(path.text), path.line) for path in scalars(changes))
