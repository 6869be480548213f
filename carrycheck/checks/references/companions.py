"""Pipelines that are kept in another repository and name this one's paths."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from carrycheck import files
from carrycheck.checks.references import projects, sources
from carrycheck.checks.references.sources import Kind
from carrycheck.conventions import roles
from carrycheck.errors import CarrycheckError, ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.languages.build import dockerfile, make
from carrycheck.languages.ci.jobs import SOMEWHERE, Job, NamedPath, Need, Script, script_of


class Companion:
    """A folder as it is on disk, whether or not it is a git repository. Its files are shown as `name:path`."""

    def __init__(self, name: str, folder: Path, project_names: frozenset[str]) -> None:
        if not folder.is_dir():
            raise CarrycheckError(f"The companion {name} is not a folder: {folder}. Clone it there first.")
        self.name = name
        self.unreadable: list[Unreadable] = []
        self._folder = folder
        self._projects = project_names

    def holds(self, word: str) -> bool:
        """Whether the word may name a file of the companion's own."""
        return not word.startswith(("/", "..")) and os.path.lexists(self._folder / word.replace("\0", ""))

    def jobs(self) -> Iterator[tuple[str, list[Job]]]:
        for path in self._files():
            kind = sources.kind_of(path) or (Kind.PIPELINE if path.endswith((".yml", ".yaml")) else None)
            shown = f"{self.name}:{path}"
            try:
                if kind and self._concerns_us(path, data := files.read(self._folder / path)):
                    yield shown, list(_jobs(kind, path, data))
            except (ParseError, Unreadable) as error:
                self.unreadable.append(Unreadable(shown, error.cause, error.line))

    def _files(self) -> Iterator[str]:
        found = files.under(self._folder, roles.VENDOR_FOLDERS)
        return (file.relative_to(self._folder).as_posix() for file in found if not file.is_symlink())

    def _concerns_us(self, path: str, data: bytes) -> bool:
        """A central repository holds the pipelines of many projects, whose paths are much alike."""
        text = f"{path}\n{decode(data)}".lower()
        if not self._projects or any(name in text for name in self._projects):
            return True
        own_name = {self.name.lower(), self._folder.name.lower()}
        return not (projects.repositories_named(text) - own_name or re.search(r"(?m)^ +repo: ", text))


def _jobs(kind: Kind, path: str, data: bytes) -> Iterator[Job]:
    if kind is Kind.DOCKERFILE:
        for stage in dockerfile.stages(dockerfile.parse(data), {}):
            named = (s if isinstance(s, Script) else NamedPath(s.source, s.line, Need.INPUT) for s in stage.steps)
            yield Job(stage.name, tuple(named))
    elif kind is Kind.MAKEFILE:
        statements = make.parse(data)
        variables = make.Variables(SOMEWHERE, SOMEWHERE, {}, {})
        for assignment in (statement for statement in statements if isinstance(statement, make.Assignment)):
            variables.assign(assignment)
        for rule in (statement for statement in statements if isinstance(statement, make.Rule)):
            yield Job(rule.targets, tuple(script_of([line], SOMEWHERE, {}) for line in variables.recipe(rule)))
    elif kind in (Kind.PIPELINE, Kind.SCRIPT):
        yield from sources.jobs(kind, path, data)
