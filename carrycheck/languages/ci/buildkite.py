"""Buildkite pipelines."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.languages.ci.jobs import ROOT, Job, NamedPath
from carrycheck.languages.ci.nodes import at, scalars, script, toolchain, variables
from carrycheck.languages.data.yaml import Node


def jobs(root: Node) -> Iterator[Job]:
    shared = {"BUILDKITE_BUILD_CHECKOUT_PATH": ROOT, **variables(at(root, "env"))}
    for step in root.walk():
        if commands := scalars(step.get("commands") or at(step, "command")):
            env = shared | variables(at(step, "env"))
            images = [found for node in step.walk() if (found := node.get("image"))]  # Its own, or a plugin's.
            image = images[0] if images else at(root, "image")
            name = at(step, "label").text or at(step, "key").text or commands[0].text.partition("\n")[0]
            files = [file for node in at(step, "plugins").walk() for file in scalars(at(node, "config"))]
            named = (NamedPath(file.text, file.line) for file in files)
            yield Job(name, (*toolchain(image, env), *named, script(commands, ROOT, env, _unescaped)))


def _unescaped(text: str) -> str:
    """The upload leaves `$$` and `\\$` to the shell, as `$`."""
    return text.replace("$$", "$").replace("\\$", "$")
