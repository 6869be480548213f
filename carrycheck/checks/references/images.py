"""A Dockerfile as jobs: one for each stage, which sees the repository through what it copies."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from carrycheck.checks.references.paths import Paths, imagined
from carrycheck.conventions.paths import ancestors, joined
from carrycheck.languages.build import dockerfile
from carrycheck.languages.ci.jobs import (
    CHECKED_OUT,
    Job,
    NamedPath,
    Need,
    Step,
    Toolchain,
    absolute,
    fixed_part,
    may_download,
)

# As in images/operator/Dockerfile. One that lies deeper mostly came with a copy of another project.
_NEAR_MODULE = 2


def jobs(paths: Paths, file: str, context: str | None, arguments: Mapping[str, str]) -> Iterator[Job]:
    """Raises `Unreadable`. With no `context`, it is the folder in which most of the copied paths are."""
    stages = dockerfile.stages(paths.tree.parsed(file, dockerfile.parse), arguments)
    likely = _likely_context(paths, file, stages)
    if context is None:
        context = likely
    if context is None:
        return

    def named(copy: dockerfile.Copy) -> NamedPath:
        # A path that is in another folder than the build's context is no build output: the context is wrong.
        elsewhere = (
            likely is not None and likely != context and _source(paths, file, likely, copy) in paths.tree.entries
        )
        need = Need.DECLARED if elsewhere else Need.INPUT
        cause = f"it is built with the context {context or '.'} and written for {likely or '.'}" if elsewhere else ""
        return NamedPath(copy.source.lstrip("/"), copy.line, need, imagined(context), cause)

    for stage in stages:
        yield Job(stage.name, tuple(named(step) for step in stage.steps if isinstance(step, dockerfile.Copy)))
        mounts = tuple(mount for copy in stage.copies for mount in _mounts(paths, file, context, copy))
        scripts: list[Step] = [step for step in stage.steps if not isinstance(step, dockerfile.Copy)]
        # What the image runs later, such as tests, is built by its Go too.
        runs_later = stage is stages[-1] and stage.has_command
        builder = Toolchain(
            stage.image_line,
            stage.image,
            may_download=may_download(stage.env),
            builds=(stage.cwd,) if runs_later else (),
        )
        yield Job(stage.name, (builder, *scripts), mounts, in_image=True)


def _source(paths: Paths, file: str, context: str, copy: dockerfile.Copy) -> str | None:
    return paths.resolve(absolute(imagined(context), fixed_part(copy.source.lstrip("/")) or "."), CHECKED_OUT, file)


def _mounts(paths: Paths, file: str, context: str, copy: dockerfile.Copy) -> Iterator[tuple[str, str]]:
    source, destination = _source(paths, file, context, copy), copy.destination.rstrip("/")
    if source is None:
        return
    if fixed_part(copy.source) != copy.source:
        pattern = posixpath.normpath(joined(context, copy.source.lstrip("/")))
        for path in paths.matching(pattern):
            yield f"{destination}/{posixpath.basename(path)}" if path in paths.tree else destination, path
    elif copy.destination.endswith("/") and any(source in tree for tree in (paths.tree, *paths.others)):
        yield f"{destination}/{posixpath.basename(source)}", source
    else:
        yield destination, source


def _likely_context(paths: Paths, file: str, stages: list[dockerfile.Stage]) -> str | None:
    """The Dockerfile's folder or one above it. `COPY . .` alone points to the nearest module."""
    copies = [copy for stage in stages for copy in stage.copies]

    def score(context: str) -> tuple[int, int]:
        """How many of the sources any tree has there, and how many this one."""
        sources = [path for path in {_source(paths, file, context, copy) for copy in copies} - {context} if path]
        return sum(map(paths.is_known, sources)), sum(map(paths.exists, sources))

    def is_near(context: str) -> bool:
        return file[len(context) :].strip("/").count("/") <= _NEAR_MODULE

    best = max(ancestors(file), key=score)
    # Every Go project has these two, so they do not show that the Dockerfile is of this one.
    telling = any(copy.source.lstrip("./") not in ("", "go.mod", "go.sum") for copy in copies)
    if score(best)[0] and (telling or is_near(best)):
        return best
    if not any(_source(paths, file, "", copy) == "" for copy in copies):
        return None
    module = posixpath.dirname(paths.go_mod_of(posixpath.dirname(file)) or file)
    scripts = (step.text for stage in stages for step in stage.steps if not isinstance(step, dockerfile.Copy))
    words = (word for text in scripts for word in re.findall(r"[\w-]+(?:/[\w.-]+)+", text))
    return module if is_near(module) or any(paths.is_known(joined(module, word)) for word in words) else None
