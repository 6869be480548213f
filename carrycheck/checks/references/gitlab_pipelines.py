"""Reads each GitLab CI file of a tree within its pipeline, since its jobs use what the other files define."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from carrycheck.conventions.roles import is_foreign
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages import ci
from carrycheck.languages.ci import gitlab, gitlab_files
from carrycheck.languages.ci.jobs import Job
from carrycheck.languages.ci.nodes import EMPTY, at
from carrycheck.languages.data.yaml import Node


class GitLabPipelines:
    def __init__(self, tree: Snapshot) -> None:
        self._tree = tree

    def __contains__(self, file: str) -> bool:
        return file in self._pipelines

    def jobs(self, file: str) -> Iterator[Job]:
        """Raises `Unreadable` and `ParseError`."""
        own = self._tree.parsed(file, gitlab_files.parse)
        roots = (own if each == file else self._foreign(each) for each in self._pipelines[file])
        return gitlab.jobs(gitlab_files.merged(roots), at(own, "include"))

    @cached_property
    def _pipelines(self) -> dict[str, list[str]]:
        """For each file, all those of its pipeline. One that the usual entry file leads to is read as part of that."""
        paths = list(self._tree.files(".yml", ".yaml"))
        named = (path for path in paths if "gitlab" in path and ci.reader_for_path(path) is gitlab.jobs)
        pending = sorted((path for path in named if not is_foreign(path)), key=gitlab_files.ENTRY.__eq__)
        found: dict[str, list[str]] = {}
        while pending:
            if (entry := pending.pop()) not in found:
                members = gitlab_files.members(entry, self._foreign, paths)
                found |= {file: members for file in members if file not in found}
                pending += (child for file in members for child in gitlab_files.children(self._foreign(file), paths))
        return found

    def _foreign(self, file: str) -> Node:
        with suppress(Unreadable):  # It is named as not checked when its own turn comes.
            return self._tree.parsed(file, gitlab_files.parse_as_foreign)
        return EMPTY
