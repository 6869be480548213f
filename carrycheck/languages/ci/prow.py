"""Prow jobs, and the configuration of OpenShift's ci-operator."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.languages.ci.jobs import ROOT, SOMEWHERE, UNKNOWN, ImageBuild, Job, NamedPath, Need, Step, Toolchain
from carrycheck.languages.ci.nodes import at, container, scalars, script
from carrycheck.languages.data.yaml import Node


def jobs(root: Node) -> Iterator[Job]:
    for kind in ("presubmits", "postsubmits", "periodics"):
        section = at(root, kind)
        for job in section.sequence or [job for listed in section.mapping.values() for job in listed.sequence]:
            if kind == "periodics":  # It has no repository of its own.
                cwd = SOMEWHERE
            else:
                elsewhere = any(at(ref, "workdir").value is True for ref in at(job, "extra_refs").sequence)
                cwd = UNKNOWN if elsewhere else ROOT
            for node in at(job, "spec", "containers").sequence:
                yield Job(at(job, "name").text, tuple(container(node, cwd)))


def ci_operator(root: Node) -> Iterator[Job]:
    steps: list[Step] = []
    if tag := root.get("build_root_image", "tag") or root.get("build_root", "image_stream_tag", "tag"):
        steps.append(Toolchain(tag.line, f"builder:{tag.text}", builds=(ROOT,)))
    for key in ("binary_build_commands", "test_binary_build_commands", "rpm_build_commands"):
        steps.append(script(scalars(at(root, key)), ROOT, {}))
    yield Job("build_root", tuple(steps))
    images = at(root, "images")
    for image in (*images.sequence, *at(images, "items").sequence, at(root, "build_root", "project_image")):
        context, file = at(image, "context_dir"), at(image, "dockerfile_path")
        if image.mapping and not image.get("dockerfile_literal"):
            folder = context.text or "."
            build = ImageBuild(f"{folder}/{file.text or 'Dockerfile'}", folder, max(file.line, image.line))
            yield Job(at(image, "to").text or "image", (NamedPath(folder, context.line, Need.DECLARED), build))
    for test in at(root, "tests").sequence:
        commands = [found for node in test.walk() if (found := node.get("commands"))]
        yield Job(at(test, "as").text, tuple(script([command], ROOT, {}) for command in commands))
