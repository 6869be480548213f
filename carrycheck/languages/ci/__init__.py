"""Pipeline files, read as jobs. A format is one module here and one line in `reader_for`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from carrycheck.languages.ci import buildkite, github, gitlab, prow, tekton
from carrycheck.languages.ci.jobs import Job, Need
from carrycheck.languages.data import yaml

Reader = Callable[[yaml.Node], Iterator[Job]]

_BY_PATH: tuple[tuple[re.Pattern[str], Reader], ...] = (
    (re.compile(r"\.github/workflows/[^/]+\.ya?ml"), github.workflow),
    (re.compile(r"(?:.*[./])?gitlab-ci[^/]*\.ya?ml|\.gitlab(?:-ci|/ci)[^/]*/.*\.ya?ml"), gitlab.jobs),
    (re.compile(r"\.?buildkite(?:/.*)?\.ya?ml"), buildkite.jobs),
)
# Tekton, Prow and ci-operator have no fixed place. These names spare reading every manifest of the repository.
_MAY_BE_PIPELINE = re.compile(r"(?i)tekton|konflux|prow|ci-operator|pipeline|(?:^|/)(?:\.?ci|tasks?|jobs)/")
_BY_CONTENT: tuple[tuple[re.Pattern[bytes], Reader], ...] = (
    (re.compile(rb"""\napiVersion: *["']?tekton\.dev/"""), tekton.jobs),
    (re.compile(rb"\n(?:presubmits|postsubmits|periodics):"), prow.jobs),
    (re.compile(rb"\n(?:build_root|build_root_image|zz_generated_metadata):"), prow.ci_operator),
)


def reader_for_path(path: str) -> Reader | None:
    folder, _, name = path.rpartition("/")
    if name in ("action.yml", "action.yaml") and folder != ".github/workflows":
        return partial(github.action, folder)
    return next((reader for pattern, reader in _BY_PATH if pattern.fullmatch(path)), None)


def may_be_pipeline(path: str) -> bool:
    return path.endswith((".yml", ".yaml")) and bool(reader_for_path(path) or _MAY_BE_PIPELINE.search(path))


def reader_for(path: str, data: bytes) -> Reader | None:
    lines = b"\n" + data  # A search for a line break is many times quicker than one for `^`.
    by_content = (reader for pattern, reader in _BY_CONTENT if pattern.search(lines))
    reader = reader_for_path(path) or next(by_content, None)
    # Only there is a run surely this repository's own, so that its tasks are read from this very commit.
    return partial(tekton.jobs, need=Need.DECLARED) if reader is tekton.jobs and path.startswith(".tekton/") else reader
